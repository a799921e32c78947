"""The gate fails on what was not read, and a use case that is gone takes one step to retire."""

import os

import pytest

from tests.features.answers import answering
from tests.features.desk import record
from tests.general.loans import OWN, SPEC_KIT, STORIES, features, gate, pass_all
from tests.support.command import edit, feature_of, ledger_of, snapshot
from tests.support.editor import editor_on
from tests.support.library import write

RETURNS, SETTINGS = "specs/returns/LIB-5.md", ".agent/project-context.yaml"
RENEW = '\n#### LIB-5-UC2: Renew\n\n**AC2:** When a member extends a loan, they see "Done".\n'


@pytest.fixture
def green(root, service, uclens):
    write(root / RETURNS, OWN + RENEW)
    uclens("generate-bdd", ".", "--yes")
    pass_all(root)
    assert gate(uclens) == []
    return root


def list_documents(entry):
    edit(SETTINGS, "web\n", f"web\n  documents:\n    - {entry}\n")


@pytest.mark.parametrize("paths", [(), (RETURNS,)], ids=["the project", "its PRD"])
def test_a_feature_whose_use_case_is_gone_shuts_the_gate(green, uclens, paths):
    edit(SETTINGS, "web\n", "web\n  severity: {orphaned-feature: 'off', not-read: 'off'}\n")
    edit(RETURNS, RENEW, "")
    (error,) = gate(uclens, *paths)
    assert "Its use case LIB-5-UC2 is gone" in error


def test_the_page_says_why_although_a_scenario_fails_too(green, uclens):
    record(ledger_of(green, "LIB-5-UC1"), "SC1", qc_status="fail")
    edit(RETURNS, RENEW, "")
    write(green / SPEC_KIT, STORIES)
    uclens("trace", "--html", "page.html")
    page = (green / "page.html").read_text(encoding="utf-8")
    assert "Its use case LIB-5-UC2 is gone" in page
    assert f"{SPEC_KIT}: It has requirements that are not read" in page


@pytest.mark.parametrize("entry", [f'"!{SPEC_KIT}"', f"!{SPEC_KIT}", '"!specs/0*/"'])
def test_a_document_of_a_known_shape_is_listed_or_excluded(green, uclens, entry):
    write(green / SPEC_KIT, STORIES)
    write(green / "README.md", STORIES)
    write(green / "docs/architecture.md", "## Cache\n\n- FR-1: is met by the cache\n")
    assert [error.partition(":")[0] for error in gate(uclens)] == [SPEC_KIT]
    list_documents(entry)
    assert gate(uclens) == []
    edit(SETTINGS, entry, SPEC_KIT)
    assert all("is not covered" in error for error in gate(uclens))


def test_a_named_document_is_read_or_said_to_be_passed_over(green, uclens):
    write(green / SPEC_KIT, STORIES)
    write(green / "notes.md", "# Notes\n")
    assert "AC1 is not covered" in uclens("check", RETURNS, SPEC_KIT, "--require-passing").out
    assert "notes.md: It was passed over: no use cases" in gate(uclens, RETURNS, "notes.md")[0]
    (green / SPEC_KIT).unlink()
    assert gate(uclens) == []
    list_documents("notes.md")
    assert "notes.md: It was passed over" in gate(uclens)[0]
    edit(SETTINGS, "notes.md", "ntoes.md")
    assert "lists “ntoes.md”" in gate(uclens)[0]


def test_a_tools_spec_in_which_nothing_was_found_shuts_the_gate(green, uclens):
    write(green / ".kiro/specs/fines/requirements.md", "# Fines\n\nA fine is charged.\n")
    assert "It was passed over" in gate(uclens)[0]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_linked_folder_among_the_specs_shuts_the_gate(green, uclens, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (green / "vendor").symlink_to(elsewhere)
    (green / "specs/alias").symlink_to(green / "specs/returns")
    assert gate(uclens) == []
    (green / "specs/shared").symlink_to(elsewhere)
    assert gate(uclens)[0].startswith("specs/shared: This linked folder was not followed")
    list_documents('"!specs/shared"')
    assert gate(uclens) == []


def test_sync_says_what_is_left_and_retires_it_when_told_to(green, uclens):
    feature, ledger = feature_of(green, "LIB-5-UC2"), ledger_of(green, "LIB-5-UC2")
    texts = {feature.read_bytes(), ledger.read_bytes()}
    write(green / "renew.py", "# @trace.implements=LIB-5-UC2-SC1\ndef renew(): ...\n")
    edit(RETURNS, RENEW, "")
    assert "`uclens sync --retire`" in uclens("sync").out
    assert feature.exists()
    assert "code still names LIB-5-UC2: renew.py" in uclens("sync", RETURNS, "--retire").out
    assert {path.read_bytes() for path in (green / ".trace/retired").iterdir()} == texts
    assert (feature.exists(), ledger.exists(), gate(uclens)) == (False, False, [])
    assert [(own["path"], own["code"]) for own in uclens("check", "--format", "json").json] == [
        ("renew.py", "unknown-tag")
    ]


def test_a_persons_result_counts_again_when_the_use_case_comes_back(green, service, uclens):
    edit(RETURNS, RENEW, "")
    with answering(lambda _question, _choices: "yes"):
        assert uclens("sync").code == 0
    assert list(features(uclens)) == ["LIB-5-UC1"]
    write(green / RETURNS, OWN + RENEW)
    uclens("generate-bdd", ".", "--yes")
    assert features(uclens)["LIB-5-UC2"]["verdict"] == "passing"


@pytest.mark.parametrize("heading", ["LIB-5UC2:", "LIB 5-UC2:", "LIB-5-UC7:"])
def test_a_mistyped_or_renumbered_use_case_is_not_retired(green, uclens, heading):
    edit(RETURNS, "LIB-5-UC2:", heading)
    uclens("sync", "--retire")
    assert not any("retired" in name for name in snapshot(green))


async def test_the_editor_offers_to_retire(green):
    feature = feature_of(green, "LIB-5-UC2")
    edit(RETURNS, RENEW, "")
    async with editor_on(green) as editor:
        editor.open(feature)
        await editor.until(
            lambda: (
                editor.published.get(editor.uri(feature))
                and editor.published[editor.uri(feature)].diagnostics
            )
        )
        editor.answers.append("Continue")
        actions = await editor.actions(feature, "# @trace.i$d")
        await editor.click(actions["Retire this feature…"].command)
    assert not feature.exists()
