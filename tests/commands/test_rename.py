"""An id changes in every file, or in none."""

import shutil
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.features.desk import Desk, record
from tests.support.command import EXAMPLE, PAY, edit, feature_of, ledger_of, rows_of, snapshot
from tests.support.editor import editor_on
from tests.support.extension import extension_on
from tests.support.library import write
from uclens.base.errors import InputError
from uclens.commands.rename import finish
from uclens.identity.rename_plan import plan_rename
from uclens.identity.rename_undo import RenameHistory
from uclens.workspace import transaction
from uclens.workspace.transaction import all_locked
from uclens.workspace.workspace import Workspace

TAGGED = "# @trace.implements=SHOP-12-UC2-SC1\ndef apply():\n    return 'SHOP-12-UC2'\n"


@pytest.fixture
def desk(shop, service, uclens):
    desk = Desk(shop, service, uclens, PAY, "SHOP-12-UC2")
    desk.run("generate-bdd", PAY, "--yes")
    write(shop / "src/shop/codes.py", TAGGED)
    desk.passed("SC1")
    desk.sync()
    return desk


def assert_nothing_is_left_to_do(desk):
    before = snapshot(desk.root)
    assert desk.run("generate-bdd", "specs/checkout", "--yes").requests == []
    desk.sync()
    assert snapshot(desk.root) == before


@pytest.mark.parametrize(
    ("old", "new", "uc_id"), [("SHOP-12", "PAY-7", "PAY-7-UC2"), ("shop-12-uc2", "UC9", "SHOP-12-UC9")]
)
def test_a_feature_its_results_and_its_tags_get_the_new_id(desk, old, new, uc_id):
    desk.run("rename", old, new)
    row = rows_of(ledger_of(desk.root, uc_id))["SC1"]
    assert (row["sc_id"], row["qc_status"], row["dev_selftest"]) == (f"{uc_id}-SC1", "pass", "pass")
    assert f"@trace.id: {uc_id}\n" in feature_of(desk.root, uc_id).read_text(encoding="utf-8")
    code = (desk.root / "src/shop/codes.py").read_text(encoding="utf-8")
    assert code == TAGGED.replace("=SHOP-12-UC2", f"={uc_id}")
    files = snapshot(desk.root / "specs") | snapshot(desk.root / ".trace/checkout")
    assert [name for name, data in files.items() if "SHOP-12-UC2" in name + data.decode()] == []
    assert_nothing_is_left_to_do(desk)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("tests/test_codes.py", 'scenarios("../specs/checkout/pay/bdd/web/{}")'),
        ("tests/Codes.cs", 'Load("bdd\\\\web\\\\{}");'),
        ("package.json", '{{"scripts": {{"test": "cucumber-js specs/checkout/pay/bdd/web/{}:12"}}}}'),
        (".github/workflows/test.yml", "run: behave -i {}"),
    ],
)
def test_a_path_to_the_feature_follows_it(desk, name, line):
    path = write(desk.root / name, line.format(desk.feature.name))
    assert name in desk.run("rename", "SHOP-12-UC2", "UC9").out
    assert path.read_text(encoding="utf-8") == line.format("SHOP-12-UC9-apply-a-discount-code.feature")


def test_the_demo_passes_its_tests_after_a_rename(shop, uclens):
    shutil.copytree(EXAMPLE.with_name("shop-cart"), shop, dirs_exist_ok=True)
    edit(
        ".agent/project-context.yaml",
        'test_command: "python',
        f'test_command: "{Path(sys.executable).as_posix()}',
    )
    assert uclens("rename", "SHOP-12-UC1", "UC9").code == 0
    recorded = uclens("test", "--yes", "--json").json["recorded"]
    assert {row["sc_id"]: row["result"] for row in recorded} == {
        f"SHOP-12-UC9-SC{n}": "pass" if n < 9 else "not_run" for n in range(1, 12)
    }


def test_what_cannot_follow_is_named_and_stays(desk):
    built = write(
        desk.root / "tests/load.py", '\nglob("SHOP-12-UC2-*.feature")\nglob("SHOP-12-UC21-*.feature")\n'
    )
    script = desk.root / "test.ps1"
    script.write_bytes(f"behave {desk.feature.name}".encode("utf-16"))
    before = built.read_bytes(), script.read_bytes()
    said = desk.run("rename", "SHOP-12-UC2", "UC9").out
    assert said.endswith("change them by hand: test.ps1:1, src/shop/codes.py:3, tests/load.py:2\n")
    assert (built.read_bytes(), script.read_bytes()) == before


def test_a_report_says_what_was_and_stays(desk):
    report = write(
        desk.root / "junit.xml", f'<testsuite><testcase name="a" file="{desk.feature.name}"/></testsuite>'
    )
    before = report.read_bytes()
    assert "junit.xml" not in desk.run("rename", "SHOP-12-UC2", "UC9").out
    assert report.read_bytes() == before


@pytest.mark.parametrize(("old", "new"), [("SHOP-12-UC2-BR6", "BR60"), ("SHOP-12-AC5", "AC50")])
def test_a_requirement_keeps_its_scenarios_and_their_results(desk, old, new):
    desk.run("rename", old, new)
    assert new in desk.prd.read_text(encoding="utf-8")
    assert new in desk.text
    assert desk.rows["SC1"]["qc_status"] == "pass"
    assert_nothing_is_left_to_do(desk)


def test_a_range_is_split_around_the_id(desk):
    desk.run("rename", "SHOP-12-AC5", "AC50")
    assert "**Related AC:** AC4, AC50, AC6" in desk.prd.read_text(encoding="utf-8")


def test_there_and_back_restores_the_documents(desk):
    before = snapshot(desk.root)
    desk.run("rename", "SHOP-12", "PAY-7")
    desk.run("rename", "PAY-7", "SHOP-12")
    assert snapshot(desk.root) == before


def test_what_was_out_of_date_stays_so(desk):
    desk.change_rule()
    desk.run("rename", "SHOP-12-UC2-BR6", "BR60")
    assert "BR60 changed" in desk.state


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("SHOP-12-UC2", "SHOP-12-UC3", "in use already"),
        ("SHOP-12", "SHOP-15", "in use already"),
        ("SHOP-12-UC8", "UC9", "no PRD of this project defines"),
        ("AC1", "AC90", "ambiguous"),
        ("SHOP-12-UC2", "BR9", "that of a rule"),
        ("SHOP-12-UC2", "SHOP-15-UC9", "only the last part"),
        ("SHOP-12", "../up", "is not the id"),
    ],
)
def test_a_refusal_changes_nothing(desk, old, new, reason):
    before = snapshot(desk.root)
    assert reason in desk.run("rename", old, new, code=2).err
    assert snapshot(desk.root) == before


def test_a_file_that_cannot_be_written_undoes_the_others(desk, monkeypatch):
    replace_file = transaction.replace_file

    def full_disk(path, *arguments):
        if path.name == "PAY-7-UC2-web.tsv":
            raise OSError(28, "No space left on device", str(path))
        replace_file(path, *arguments)

    before = snapshot(desk.root)
    monkeypatch.setattr(transaction, "replace_file", full_disk)
    assert "No space left" in desk.run("rename", "SHOP-12", "PAY-7", code=2).err
    assert snapshot(desk.root) == before


def test_a_file_keeps_its_line_ends(desk):
    desk.prd.write_bytes(before := b"\xef\xbb\xbf" + desk.prd.read_bytes().replace(b"\n", b"\r\n"))
    desk.run("rename", "SHOP-12-UC2", "UC9")
    assert desk.prd.read_bytes() == before.replace(b"SHOP-12-UC2", b"SHOP-12-UC9")


def test_a_conflict_in_a_feature_stops_it(desk):
    edit(desk.feature, "Feature:", "<<<<<<< HEAD\n=======\n>>>>>>> other\nFeature:")
    assert "merge conflict" in desk.run("rename", "SHOP-12", "PAY-7", code=2).err


async def test_the_editor_gets_one_edit_for_all_files(desk):
    async with editor_on(desk.root) as editor:
        editor.open(PAY)
        place = editor.at(PAY, "| SHOP-12-UC2-BR$6 |")
        params = types.RenameParams(editor.named(PAY), place, "BR60")
        changes = (await editor.client.text_document_rename_async(params)).changes
    assert {desk.root / PAY, desk.feature} <= {Path(to_fs_path(uri)) for uri in changes}
    assert any(change.new_text.startswith("| SHOP-12-UC2-BR60 |") for change in changes[editor.uri(PAY)])


@pytest.mark.parametrize(
    ("old", "new"), [("loans-UC1", "UC7"), ("loans", "lending"), ("loans-UC1-AC2", "AC9")]
)
def test_an_id_that_no_document_writes_is_explained(tmp_path, monkeypatch, uclens, old, new):
    monkeypatch.chdir(shutil.copytree(EXAMPLE.with_name("library"), tmp_path / "library"))
    refused = uclens("rename", old, new)
    assert refused.code == 2
    assert f"{old} is not written in" in refused.err
    assert "no PRD of this project defines" in uclens("rename", "loans-UC9", "UC7").err


class Undoer:
    """Does to the disk what an editor does that applies, undoes and redoes renames, and saves."""

    def __init__(self, root):
        self.root, self.history = root, RenameHistory()

    def rename(self, old, new):
        plan = plan_rename(Workspace([self.root]).of_folder(self.root), old, new)
        rename = self.history.add(self.root, plan)
        self.turn(rename)
        rename.flip()
        return rename

    def turn(self, rename, only="", *, moves=True):
        for here, there in map(rename.sides, rename.files):
            path = here.path.rename(there.path) if moves else here.path
            if path.name.endswith(only) and here.text != there.text:
                assert self.history.note(write(path, there.text), there.text) is rename

    def step(self, rename, only="", *, moves=True):
        self.turn(rename, only, moves=moves)
        finish(rename, Workspace([self.root]))
        rename.flip()


@pytest.mark.parametrize(
    ("old", "new", "only", "moves"),
    [
        ("SHOP-12-UC2", "UC19", "", True),
        ("SHOP-12-UC2", "UC19", ".feature", False),
        ("SHOP-12", "PAY-7", "pay.md", True),
        ("SHOP-12", "PAY-7", "pay.md", False),
        ("SHOP-12-UC2-BR4", "BR40", "pay.md", False),
    ],
)
def test_the_files_that_the_editor_leaves_out_follow(desk, old, new, only, moves):
    write(desk.root / "tests/test_codes.py", f'scenarios("{desk.feature.name}")\n')
    editor, before = Undoer(desk.root), snapshot(desk.root)
    rename = editor.rename(old, new)
    after = snapshot(desk.root)
    editor.step(rename, only, moves=moves)
    assert snapshot(desk.root) == before
    editor.step(rename, only, moves=moves)
    assert snapshot(desk.root) == after


def test_what_came_after_the_rename_is_kept_and_gets_the_old_id(desk):
    editor = Undoer(desk.root)
    rename = editor.rename("SHOP-12-UC2", "UC19")
    record(ledger_of(desk.root, "SHOP-12-UC19"), "SC2", qc_status="fail", qc_blocked_by="BUG-2")
    later = write(desk.root / "src/shop/later.py", TAGGED.replace("=SHOP-12-UC2", "=SHOP-12-UC19"))
    editor.turn(rename, "pay.md", moves=False)
    edit(PAY, "## 4. UI", "<!-- typed since -->\n## 4. UI")
    finish(rename, Workspace([desk.root]))
    rows = rows_of(ledger_of(desk.root, "SHOP-12-UC2"))
    assert (rows["SC1"]["qc_status"], rows["SC2"]["qc_blocked_by"]) == ("pass", "BUG-2")
    assert later.read_text(encoding="utf-8") == TAGGED
    assert "typed since" in Path(PAY).read_text(encoding="utf-8")
    assert desk.state.endswith("nothing to change")


def test_a_text_that_the_editor_drops_is_written_with_its_unsaved_edits(desk):
    workspace, history, prd = Workspace([desk.root]), RenameHistory(), desk.root / PAY
    workspace.open(prd, prd.read_text(encoding="utf-8") + "\nNot saved yet.\n")
    rename = history.add(desk.root, plan_rename(workspace.of(prd), "SHOP-12", "PAY-7"))
    for file in rename.files:
        history.note(file.source.path, file.text)
        file.source.path.rename(file.path)
    finish(rename, Workspace([desk.root]))
    assert all(file.path.read_text(encoding="utf-8") == file.text for file in rename.files)
    assert "Not saved yet." in prd.with_name("PAY-7-pay.md").read_text(encoding="utf-8")


def test_renames_are_taken_back_in_turn_and_other_steps_are_none(desk):
    editor, prd = Undoer(desk.root), desk.root / PAY
    start = prd.read_text(encoding="utf-8")
    editor.rename("SHOP-12-UC2", "UC19")
    back = editor.rename("SHOP-12-UC19", "UC2")
    assert editor.history.note(prd, start + "x") is None
    assert editor.history.note(prd, start) is None
    editor.step(back)
    assert feature_of(desk.root, "SHOP-12-UC19")


def test_nothing_more_changes_during_a_run(desk):
    editor = Undoer(desk.root)
    rename = editor.rename("SHOP-12-UC2", "UC19")
    editor.turn(rename, "pay.md", moves=False)
    before = snapshot(desk.root)
    with all_locked(desk.root, [("SHOP-12-UC19", "web")]), pytest.raises(InputError, match="another run"):
        finish(rename, Workspace([desk.root]))
    assert snapshot(desk.root) == before


async def test_the_extension_is_asked_to_save_and_the_rest_is_renamed_on_disk(desk):
    before, prd, unsaved, watched = snapshot(desk.root), desk.root / PAY, {}, []
    old_text = prd.read_text(encoding="utf-8")

    def change(texts):
        unsaved.update(texts)
        for path, text in texts.items():
            editor.client.protocol.notify("uclens/undoneOrRedone", {"uri": editor.uri(path), "text": text})

    def save(params):
        for path in [path for path in unsaved if editor.uri(path) in params.uris]:
            write(path, unsaved.pop(path))

    async with extension_on(desk.root) as editor:
        editor.on("uclens/renaming", lambda params: watched.extend(params.uris))
        editor.on("uclens/save", save)
        params = types.RenameParams(editor.named(PAY), editor.at(PAY, "| SHOP-12-UC2-BR$6 |"), "BR60")
        await editor.client.text_document_rename_async(params)
        assert editor.uri(desk.feature) in watched
        plan = plan_rename(Workspace([desk.root]).of_folder(desk.root), "SHOP-12-UC2-BR6", "BR60")
        change({file.path: file.text for file in plan.files})
        await editor.until(lambda: not unsaved)
        # The server has had the answer to its request by the time that it answers this one.
        await editor.lenses(PAY)
        change({prd: old_text})
        await editor.until(lambda: "BR60" not in desk.feature.read_text(encoding="utf-8"))
        await editor.lenses(PAY)
    assert snapshot(desk.root) == before
    assert editor.messages == []
