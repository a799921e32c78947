"""Approval is for the scenarios that a person saw."""

import pytest

from tests.features.desk import MINE
from tests.support.command import edit, snapshot

CHANGES_BY_HAND = {
    "a step": lambda desk: desk.edit_scenario("SC7"),
    "a new scenario": lambda desk: desk.append(MINE),
    "a deleted scenario": lambda desk: desk.delete("SC7"),
}


def statuses(desk):
    return {row["uc_status"] for row in desk.rows.values()}


def flag_for_review(desk):
    desk.edit_scenario("SC7")
    desk.sync()
    desk.change_rule()
    desk.generate()


@pytest.mark.parametrize("by_file", [False, True])
def test_approval_reaches_the_feature_the_ledger_and_the_lens(desk, by_file):
    assert statuses(desk) == {"draft"}
    desk.run("approve", desk.feature if by_file else desk.uc_id)
    assert "# @trace.status: approved\n" in desk.text
    assert statuses(desk) == {"approved"}
    assert desk.state.endswith("· approved")
    desk.assert_at_rest()


@pytest.mark.parametrize(
    ("spoil", "doubt"),
    [
        (lambda desk: desk.change_rule(), "out of date (BR6 changed)"),
        (lambda desk: desk.delete("SC7"), "not covered"),
        (flag_for_review, "SC7 to review"),
    ],
)
def test_a_doubtful_feature_is_approved_only_after_a_yes(desk, spoil, doubt):
    spoil(desk)
    before = snapshot(desk.root)
    assert doubt in desk.run("approve", desk.uc_id, code=2).err
    assert snapshot(desk.root) == before
    desk.run("approve", desk.uc_id, "--yes")
    assert statuses(desk) == {"approved"}


@pytest.mark.parametrize("change", CHANGES_BY_HAND)
def test_a_change_by_hand_takes_approval_away(desk, change):
    desk.run("approve", desk.uc_id)
    CHANGES_BY_HAND[change](desk)
    assert "approved" not in desk.state
    assert "its status is draft again" in desk.sync().out
    assert "# @trace.status: draft\n" in desk.text
    assert statuses(desk) == {"draft"}


def test_a_tag_or_a_new_number_in_the_prd_keeps_approval(desk):
    desk.run("approve", desk.uc_id)
    edit(desk.feature, desk.blocks["SC7"], desk.blocks["SC7"].replace("  Scenario", "  @smoke\n  Scenario"))
    desk.renumber(BR7="BR20")
    desk.sync()
    assert statuses(desk) == {"approved"}


def test_a_use_case_with_no_feature_cannot_be_approved(empty):
    assert "has no feature" in empty.run("approve", empty.uc_id, code=2).err
