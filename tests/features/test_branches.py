"""After a real `git merge`, sync settles the conflicts that are ours."""

import pytest

from tests.features.desk import MINE, record
from tests.features.repository import Repository, seal_git
from tests.support.command import snapshot
from tests.support.system import needs_git

pytestmark = needs_git


@pytest.fixture
def merge(desk, monkeypatch):
    """Each branch does its work and syncs."""
    seal_git(monkeypatch)
    repository = Repository(desk.root)

    def merge(ours, theirs):
        repository.diverge(lambda: (ours(), desk.sync()), lambda: (theirs(), desk.sync()))
        return repository.merge()

    return merge


def test_edits_to_two_scenarios_are_both_kept(desk, merge):
    merge(lambda: desk.edit_scenario("SC1", new="ours"), lambda: desk.edit_scenario("SC6", new="theirs"))
    desk.sync()
    assert "When ours" in desk.blocks["SC1"]
    assert "When theirs" in desk.blocks["SC6"]
    assert desk.findings() == set()


def test_two_new_scenarios_under_one_number_keep_their_own_results(desk, merge):
    def adding(code, result):
        def work():
            desk.append(MINE.replace("A code", code).replace("READ10", code))
            desk.sync()
            record(desk.ledger, list(desk.rows)[-1], qc_status=result)

        return work

    assert merge(adding("OURS", "pass"), adding("THEIRS", "fail"))
    desk.sync()
    results = {row["sc_title"].split()[0]: row["qc_status"] for row in desk.rows.values()}
    assert (results["OURS"], results["THEIRS"]) == ("pass", "fail")
    assert desk.rows.keys() == desk.blocks.keys()


def test_results_in_neighbouring_rows_add_up(desk, merge):
    assert merge(
        lambda: record(desk.ledger, "SC1", qc_status="pass"),
        lambda: record(desk.ledger, "SC2", qc_status="fail"),
    )
    desk.sync()
    assert [desk.rows[key]["qc_status"] for key in ("SC1", "SC2")] == ["pass", "fail"]


def test_a_result_does_not_pass_to_steps_that_the_other_branch_changed(desk, merge):
    merge(lambda: record(desk.ledger, "SC1", qc_status="pass"), lambda: desk.edit_scenario("SC1"))
    desk.sync()
    assert desk.rows["SC1"]["qc_status"] == "not_run"


def test_a_conflict_in_one_scenarios_steps_is_left_by_file_and_line(desk, merge):
    assert merge(lambda: desk.edit_scenario("SC1", new="a"), lambda: desk.edit_scenario("SC1", new="b"))
    before = snapshot(desk.root / "specs"), desk.ledger.read_bytes()
    opening = desk.text.rindex("<<<<<<< HEAD", 0, desk.text.index("    When a\n"))
    line = desk.text[:opening].count("\n") + 1
    assert f"{desk.feature.name}:{line}: this merge conflict needs a person" in desk.sync(code=1).out
    assert (snapshot(desk.root / "specs"), desk.ledger.read_bytes()) == before
