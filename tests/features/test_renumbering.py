"""A requirement is known by its words, so a new number needs no model."""

import pytest

from tests.features.desk import MINE, renumbered, rewrite
from tests.support.authors import tasks
from tests.support.command import edit


def _references(text):
    return [line for line in text.split("\n") if "@uclens." not in line or "waive" in line]


@pytest.mark.parametrize("command", ["generate", "sync"])
@pytest.mark.parametrize(
    "names",
    [
        {f"BR{n}": f"BR{n + 1}" for n in range(4, 17)},
        {"BR5": "BR6", "BR6": "BR5"},
        {"AC4": "AC7", "AC7": "AC40", "AC-UI2": "AC-UI9"},
    ],
    ids=["shift", "swap", "criteria and design"],
)
def test_every_reference_follows(desk, names, command):
    desk.delete("SC6")
    desk.waive("BR5")
    desk.edit_scenario("SC7")
    desk.sync()
    desk.passed("SC7")
    text, rows = desk.text, desk.rows
    desk.renumber(**names)
    assert desk.state.endswith("renumbered")
    assert not getattr(desk, command)().requests
    assert _references(desk.text) == _references(renumbered(text, names))
    assert desk.rows["SC7"]["qc_status"] == "pass"
    assert [row["spec_ver"] for row in desk.rows.values()] == [row["spec_ver"] for row in rows.values()]
    assert desk.state == "10 scenarios · nothing to change"
    desk.assert_at_rest()
    desk.change_rule()
    assert desk.state == f"{names.get('BR6', 'BR6')} changed"


def test_a_screen_that_moves_takes_its_states_along(desk):
    edit(desk.design, "Screen 1: Cart", "Screen 7: Cart")
    assert not desk.generate().requests
    assert "# Covers: S7:error" in desk.blocks["SC9"]


@pytest.mark.parametrize(
    ("typed", "now"),
    [("BR6–BR7", "BR6, BR20"), ("BR6 through BR7", "BR6, BR20"), ("BR5-7", "BR5, BR6, BR20")],
)
def test_a_range_is_spelt_out_when_its_end_moves(desk, typed, now):
    desk.append(f"  # @trace.business_rules: {typed}  # not BR4\n{MINE}")
    desk.sync()
    desk.renumber(BR7="BR20")
    desk.sync()
    assert f"business_rules: {now}  # not BR4" in desk.blocks["SC12"]
    assert "BR4 → SC5\n" in desk.text


@pytest.mark.parametrize("in_between", [None, "generate", "sync"])
@pytest.mark.parametrize("kept_by", ["nobody", "edit", "waiver"])
def test_a_removed_id_that_is_given_out_again_inherits_nothing(desk, kept_by, in_between):
    if kept_by == "edit":
        desk.edit_scenario("SC7")
    elif kept_by == "waiver":
        desk.delete("SC7")
        desk.waive("BR6")
    desk.sync()
    desk.drop_rule("BR6", "AC6")
    if in_between:
        getattr(desk, in_between)()
    desk.renumber(BR7="BR6")
    desk.generate()
    assert "BR6 → SC8\n" in desk.text
    assert "waive: BR6" not in desk.text
    assert ("SC7" in desk.blocks, "scenario-needs-review" in desk.findings()) == (kept_by == "edit",) * 2
    desk.assert_at_rest()


def test_a_new_rule_under_an_old_number_is_not_covered_by_the_old_scenario(desk):
    desk.edit_scenario("SC8")
    desk.drop_rule("BR7", "AC7")
    desk.generate()
    edit(desk.prd, "| SHOP-12-UC2-BR6", "| SHOP-12-UC2-BR7 | Staff get no code | |\n| SHOP-12-UC2-BR6")
    assert desk.state == "BR7 added"
    desk.generate()
    assert "BR7 → SC12\n" in desk.text


def test_a_rule_that_comes_back_finds_its_waiver(desk):
    prd = desk.prd.read_bytes()
    desk.delete("SC8")
    desk.waive("BR7")
    desk.drop_rule("BR7", "AC7")
    desk.generate()
    desk.prd.write_bytes(prd)
    desk.generate()
    assert "BR7 → waived" in desk.text


def test_removing_a_rule_that_has_no_scenario_leaves_nothing_to_do(desk):
    desk.delete("SC4")
    desk.delete("SC8")
    desk.sync()
    desk.drop_rule("BR7", "AC7")
    assert not desk.generate().requests
    assert desk.state == "9 scenarios · nothing to change"
    assert "MISSING" not in desk.text


def test_a_criterion_that_now_cites_another_rule_has_changed(desk):
    rewrite(
        desk.prd, lambda text: text.replace("BR6 |", "BR# |").replace("BR7 |", "BR6 |").replace("BR#", "BR7")
    )
    (request,) = desk.generate().requests
    assert tasks(request)[desk.uc_id]["Changed since"] == ["AC6", "AC7"]
    desk.assert_at_rest()


@pytest.mark.parametrize("how", ["waiver", "cite"])
def test_a_new_rule_that_a_person_dealt_with_is_followed_too(desk, how):
    edit(desk.prd, "| SHOP-12-UC2-BR6", "| SHOP-12-UC2-BR20 | Staff get no code | |\n| SHOP-12-UC2-BR6")
    desk.waive("BR20") if how == "waiver" else desk.edit_scenario("SC7", "UC2-BR6", "UC2-BR6, BR20")
    assert not desk.generate().requests
    desk.renumber(BR20="BR21")
    assert desk.state == "BR20 → BR21 renumbered"


def test_a_review_flag_follows(desk):
    desk.edit_scenario("SC7")
    desk.change_rule()
    desk.generate()
    desk.renumber(BR6="BR20")
    assert "SC7 needs review, because BR20 changed" in desk.generate().out
