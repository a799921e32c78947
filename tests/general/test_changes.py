"""An OpenSpec change gets features, which go into the main spec when it is archived."""

import pytest

from tests.features.desk import record
from tests.general.loans import features, gate, pass_all
from tests.support.authors import tasks
from tests.support.command import edit, feature_of, ledger_of
from tests.support.library import write

MAIN, CHANGE = "openspec/specs/fees/spec.md", "openspec/changes/add-lost"
HEAD = "# Fees\n\n## Purpose\n\nFees keep books coming back.\n\n## Requirements\n\n"


def requirement(name, *events):
    scenarios = (
        f"#### Scenario: {event}\n- **WHEN** a book is {event}\n- **THEN** it costs\n\n" for event in events
    )
    return f"### Requirement: {name}\nThe library SHALL charge a {name.lower()}.\n\n{''.join(scenarios)}"


LATE, LATER = requirement("Late fee", "late"), requirement("Late fee", "late", "very late")
LOST = requirement("Lost fee", "lost")


def id_of(uclens, path, name):
    return next(
        own["uc_id"] for own in uclens("plan", path, "--json").json["use_cases"] if own["uc_name"] == name
    )


@pytest.fixture
def proposed(root, service, uclens):
    """A passing main spec, and a change that adds one requirement and modifies another."""
    write(root / MAIN, HEAD + LATE)
    uclens("generate-bdd", ".", "--yes")
    pass_all(root)
    delta = f"## ADDED Requirements\n\n{LOST}## MODIFIED Requirements\n\n{LATER}"
    removed = "## REMOVED Requirements\n\n### Requirement: Old fee\n**Reason**: Unused\n"
    write(root / CHANGE / "proposal.md", "## Why\n\nBooks get lost.\n")
    return write(root / CHANGE / "specs/fees/spec.md", delta + removed)


def archive(root, text=HEAD + LATER + LOST):
    """Do what `openspec archive` does: apply the change, and move its whole folder."""
    write(root / MAIN, text)
    (root / "openspec/changes/archive").mkdir(exist_ok=True)
    (root / CHANGE).rename(root / "openspec/changes/archive/2026-01-05-add-lost")


def test_the_gate_is_for_the_main_specs_and_names_the_open_change(root, proposed, uclens):
    assert gate(uclens) == []
    assert uclens("check", "--require-features", "--strict").code == 0
    assert "The change add-lost is open" in uclens("check", "--require-passing").out
    summary = uclens("trace", "--markdown").out
    assert "Open changes, which this leaves out: add-lost." in summary
    assert "pass: 2 of 2" in summary
    assert len(gate(uclens, CHANGE)) == 5


def test_a_project_with_only_a_change_is_not_ready(root, proposed, uclens):
    for path in (*root.glob("openspec/specs/**/*.*"), *root.glob(".trace/**/*.tsv")):
        path.unlink()
    assert "No PRD with use cases" in gate(uclens)[0]


def test_a_modified_requirement_starts_from_the_main_specs_feature(root, proposed, service, uclens):
    main = feature_of(root, id_of(uclens, MAIN, "Late fee"))
    edit(main, "  @happy", "  @smoke @happy")
    before = main.read_bytes()
    assert uclens("generate-bdd", CHANGE, "--yes").code == 0
    late = id_of(uclens, proposed, "Late fee")
    task = tasks(service.requests[-1])[late]
    assert (task["Not covered"], "Changed since" in task) == (["AC2"], False)
    assert "@smoke" in feature_of(root, late).read_text(encoding="utf-8")
    assert main.read_bytes() == before


@pytest.mark.parametrize("command", [("sync",), ("sync", MAIN), ("generate-bdd", MAIN, "--yes")])
def test_features_and_passes_follow_when_it_is_archived(root, proposed, service, uclens, command):
    uclens("generate-bdd", CHANGE, "--yes")
    pass_all(root)
    lost, late = id_of(uclens, proposed, "Lost fee"), id_of(uclens, MAIN, "Late fee")
    code = write(
        root / "fees.py",
        f"# @trace.implements={lost}-SC1\n# @trace.implements={late}-SC1\ndef charge(): ...\n",
    )
    archive(root)
    assert any("Its change is archived" in error for error in gate(uclens))
    service.requests.clear()
    assert uclens(*command).code == 0
    assert [(own["state"], own["verdict"]) for own in features(uclens).values()] == [
        ("up-to-date", "passing")
    ] * 2
    assert (gate(uclens), service.requests) == ([], [])
    assert code.read_text(encoding="utf-8").count("implements=fees-UC") == 2
    assert not list(root.glob("openspec/changes/**/*.feature"))


def test_a_failure_follows_too(root, proposed, uclens):
    uclens("generate-bdd", CHANGE, "--yes")
    pass_all(root)
    record(ledger_of(root, id_of(uclens, proposed, "Lost fee")), "SC1", qc_status="fail")
    assert gate(uclens) == []
    archive(root)
    uclens("sync")
    assert "is failing" in gate(uclens)[0]


def test_tags_of_a_scenario_that_the_change_never_had_do_not_pass_to_another(root, proposed, uclens):
    uclens("generate-bdd", CHANGE, "--yes")
    late = id_of(uclens, MAIN, "Late fee")
    mine = "  # Covers: AC1\n  Scenario: Mine\n    When it rains\n    Then it costs\n"
    write(path := feature_of(root, late), path.read_text(encoding="utf-8") + "\n" + mine)
    uclens("sync")
    code = write(root / "test_fees.py", f"# @trace.verifies={late}-SC3\ndef test_rain(): ...\n")
    archive(root)
    uclens("sync")
    assert "fees-retired-UC" in code.read_text(encoding="utf-8")
    assert any("Scenario: Mine" in path.read_text(encoding="utf-8") for path in root.glob(".trace/retired/*"))


def test_a_change_that_was_archived_without_its_specs_replaces_nothing(root, proposed, uclens):
    uclens("generate-bdd", CHANGE, "--yes")
    main = feature_of(root, id_of(uclens, MAIN, "Late fee"))
    before = main.read_bytes()
    archive(root, HEAD + LATE)
    assert uclens("sync", "--retire").code == 0
    assert (len(features(uclens)), gate(uclens)) == (1, [])
    assert main.read_bytes().count(b"Scenario:") == before.count(b"Scenario:")
