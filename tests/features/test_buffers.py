"""Runs as an editor starts them: with unsaved text, twice at once, and to approve."""

import asyncio

import pytest

from tests.features.desk import MINE, record
from uclens.cli.terminal import Terminal
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.commands.settle import approve
from uclens.commands.sync import sync
from uclens.workspace.workspace import Workspace


class Editor(Terminal):
    """It takes edits, and like a real one reports the buffer's new text only later."""

    def __init__(self, desk):
        super().__init__()
        self.desk, self.workspace = desk, Workspace([desk.root])
        self.edits, self.accepts = [], lambda: True

    def type(self, path, old, new):
        text = path.read_text(encoding="utf-8")
        self.workspace.open(path, text)
        self.workspace.edit(path, text.replace(old, new, 1))

    async def edit(self, change):
        assert change.before == self.workspace.buffers[change.path].text
        self.edits.append(change)
        return self.accepts()

    async def generate(self):
        run = await generate_bdd(self.workspace, [self.desk.prd], BddOptions(["UC2"], yes=True), self)
        return run.jobs[0].result


@pytest.fixture
def editor(desk):
    editor = Editor(desk)
    editor.type(desk.prd, "subtotal of at least 200,000", "subtotal of at least 250,000")
    return editor


async def test_an_unsaved_prd_is_what_counts(desk, editor):
    assert (await editor.generate()).outcome == "written"
    assert "250,000" in desk.blocks["SC7"]


async def test_an_unsaved_feature_is_changed_in_the_editor(desk, editor):
    on_disk = desk.text
    editor.type(desk.feature, "# === PRD", f"{MINE}\n# === PRD")
    editor.accepts = lambda: record(desk.ledger, "SC1", qc_status="pass") or True
    result = await editor.generate()
    (change,) = editor.edits
    assert MINE in change.after
    assert "250,000" in change.after
    assert desk.text == on_disk
    assert any("save it" in warning for warning in result.warnings)
    assert (desk.rows["SC7"]["spec_ver"], desk.rows["SC1"]["qc_status"]) == ("1.0", "pass")
    desk.feature.write_text(change.after, encoding="utf-8")
    await sync(Workspace([desk.root]), [desk.root], editor)
    assert (desk.rows["SC7"]["spec_ver"], desk.rows["SC1"]["qc_status"]) == ("1.1", "pass")


async def test_an_unsaved_prd_resets_no_result_on_disk(desk, editor):
    record(desk.ledger, "SC7", qc_status="fail")
    before = desk.rows
    result = await editor.generate()
    assert desk.rows == before
    assert any("results stay as they are until" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Scenario: Case", "Scenario: Typed"), ("  # GROUP 1", "  Background:\n    Given rain\n  #")],
)
async def test_a_sync_of_an_edit_that_is_then_reverted_loses_nothing(desk, old, new):
    record(desk.ledger, "SC1", qc_status="fail")
    before, editor = (desk.text, desk.rows), Editor(desk)
    editor.type(desk.feature, old, new)
    await sync(editor.workspace, [desk.feature], editor)
    await sync(Workspace([desk.root]), [desk.root], editor)
    assert (desk.text, desk.rows) == before


async def test_an_edit_that_the_editor_refuses_is_set_aside(desk, editor):
    before = desk.text, desk.rows
    editor.type(desk.feature, "As a shopper", "As a reader")
    editor.accepts = lambda: False
    result = await editor.generate()
    assert (result.outcome, (desk.text, desk.rows)) == ("failed", before)
    assert "250,000" in (desk.root / result.files_created[0]).read_text(encoding="utf-8")


async def test_an_unsaved_ledger_is_changed_in_the_editor(desk, editor):
    before = desk.rows
    editor.type(desk.ledger, "\tdraft\t", "\tready\t")
    await editor.generate()
    (change,) = editor.edits
    assert "\tready\t" in change.after
    assert "\t1.1\t" in change.after
    assert desk.rows == before


async def test_a_double_click_spends_once(desk, editor):
    desk.service.requests.clear()
    results = await asyncio.gather(editor.generate(), editor.generate())
    assert sorted(result.outcome for result in results) in (["skipped", "written"], ["unchanged", "written"])
    assert len(desk.service.requests) == 1


@pytest.mark.parametrize("saved", [True, False])
async def test_approving_syncs_and_sets_the_status_in_one_edit(desk, saved):
    editor = Editor(desk)
    desk.append(MINE) if saved else editor.type(desk.feature, "# === PRD", f"{MINE}\n# === PRD")
    await approve(editor.workspace, desk.feature, None, None, editor, yes=True)
    (text,) = [change.after for change in editor.edits] or [desk.text]
    assert "# @trace.status: approved\n" in text
    assert "UC2-SC12\n" in text
