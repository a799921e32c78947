"""What is out of date is known by content, and only that is regenerated."""

import difflib
import re

import pytest

from tests.features.desk import Desk, rewrite, without_lines
from tests.support.authors import covering, entry, reply, scenario, tasks
from tests.support.command import LOYALTY, PAY, edit, snapshot


@pytest.mark.parametrize(
    ("prd", "uc_id", "old", "new", "rule", "key"),
    [
        (
            PAY,
            "SHOP-12-UC2",
            "off the subtotal, up to 100,000",
            "off the subtotal, up to 90,000",
            "BR4",
            "SC5",
        ),
        (LOYALTY, "SHOP-15-UC2", "trừ được 500", "trừ được 600", "BR4", "SC4"),
    ],
    ids=["orchestrated", "single"],
)
def test_one_changed_rule_is_one_request_and_a_small_diff(
    shop, service, uclens, prd, uc_id, old, new, rule, key
):
    desk = Desk(shop, service, uclens, prd, uc_id)
    desk.run("generate-bdd", prd, "--yes")
    edit(prd, old, new)
    stale = {name: state for name, state in desk.states().items() if "nothing to change" not in state}
    assert stale == {uc_id: f"{rule} changed"}
    assert "stale-feature" in desk.findings()
    files, text, block, rows = snapshot(shop), desk.text, desk.blocks[key], desk.rows

    (request,) = desk.run("generate-bdd", prd, "--yes").requests

    assert tasks(request).keys() == {uc_id}
    assert tasks(request)[uc_id]["Changed since"] == [rule]
    assert block.splitlines()[-1] in request.text
    assert {shop / name for name, data in snapshot(shop).items() if files.get(name) != data} == {
        desk.feature,
        desk.ledger,
    }
    diff = [line[2:] for line in difflib.ndiff(text.split("\n"), desk.text.split("\n")) if line[0] in "+-"]
    own = block + desk.blocks[key]
    header = {line.split(":")[0] for line in diff if line not in own}
    # The criterion's scenario rests on the rule too, and records that it was looked at.
    assert header == {"# @trace.bdd_version", "  # @uclens.scenario"}
    old, new = (without_lines(whole, "@uclens").partition("Feature:")[2] for whole in (text, desk.text))
    assert old.replace(without_lines(block, "@uclens"), desk.written[key]) == new
    assert desk.rows.pop(key)["spec_ver"] == "1.1"
    for name in rows.keys() - {key}:
        assert desk.rows[name] == rows[name] | {"bdd_version": "1.1"}
    desk.assert_at_rest()


def test_growing_out_of_single_mode_makes_nothing_out_of_date(shop, service, uclens):
    desk = Desk(shop, service, uclens, LOYALTY, "SHOP-15-UC1")
    desk.run("generate-bdd", LOYALTY, "--yes")
    rewrite(desk.prd, lambda text: text + "\n## Phụ lục\n" + "\nGhi chú.\n" * 150)
    before = snapshot(shop)
    assert uclens("plan", LOYALTY, "--json").json["mode"] == "orchestrated"
    assert not desk.run("generate-bdd", LOYALTY, "--yes").requests
    assert snapshot(shop) == before


def _moved(text):
    section = text[text.index("#### SHOP-12-UC2") : text.index("#### SHOP-12-UC3")]
    return text.replace(section, "").replace("## 4. UI/UX", section + "## 4. UI/UX")


NO_CHANGE = {
    "wrapping": lambda text: re.sub(r"(?m)^(\*\*(?:AC\d+|Description):\*\* \S+ \S+) ", "\\1\n", text),
    "padding": lambda text: text.replace(" | ", "     |  "),
    "line ends": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "moved section": _moved,
    "moved rule": lambda text: re.sub(r"(\| SHOP-12-UC2-BR4.*\n)(.*\n)", r"\2\1", text),
    "metadata": lambda text: text.replace("| 1.2 |", "| 1.3 |").replace("| approved |", "| draft |"),
    "change log": lambda text: text + "| 1.3 | 2026-12-01 | Reworded BR5 and AC6. |\n",
    "another use case": lambda text: text.replace("takes 4 working days", "takes 3 working days"),
}


@pytest.mark.parametrize("name", NO_CHANGE)
def test_what_changes_nothing(desk, name):
    rewrite(desk.prd, NO_CHANGE[name])
    assert desk.state == "11 scenarios · nothing to change"
    desk.assert_at_rest()


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("then it replaces the first", "then it is refused", "AC7 changed"),
        ("from a newsletter", "from a leaflet", "description changed"),
        ("Monday to Friday", "Monday to Saturday", "conventions changed"),
        (
            "| SHOP-12-UC2-BR7 |",
            "| SHOP-12-UC2-BR20 | Staff get no code | |\n| SHOP-12-UC2-BR7 |",
            "BR20 added",
        ),
        ("applies the code (BR4)", "does nothing (BR4)", "AC-UI2 changed"),
    ],
)
def test_each_kind_of_change_is_named_and_takes_one_request(desk, old, new, change):
    edit(desk.design if "UI" in change else desk.prd, old, new)
    assert desk.state == change
    assert len(desk.generate().requests) == 1
    assert "nothing to change" in desk.state
    desk.assert_at_rest()


def test_a_model_that_repeats_a_scenario_leaves_every_version(desk):
    same = scenario("Minimum", ["BR6"])
    desk.service.respond = lambda _request: reply(entry(desk.uc_id, replace={"SC7": same}))
    desk.change_rule()
    desk.generate()
    before = desk.written, desk.rows
    edit(desk.prd, "A code needs a subtotal", "Each code needs a subtotal")
    assert "BR6 changed, and the model found that its scenarios still hold" in desk.generate().out
    for key in ("SC3", "SC7"):
        before[1][key]["qc_status"] = "not_run"
    assert (desk.written, desk.rows) == before
    desk.assert_at_rest()


def test_silence_about_a_changed_rule_is_no_answer(desk):
    before = desk.written
    desk.change_rule()
    desk.service.respond = lambda _request: reply(entry(desk.uc_id))
    for _run in range(2):
        assert "SC7 needs review, because BR6 changed" in desk.generate().out
        assert desk.state == "SC3, SC7 to review"
    assert desk.written == before
    desk.service.respond = covering
    desk.generate()
    assert desk.state == "11 scenarios · nothing to change"


@pytest.mark.parametrize("remove", [[], [f"SC{number}" for number in range(1, 12)]])
def test_an_empty_reply_never_empties_a_feature(desk, remove):
    desk.service.respond = lambda _request: reply(entry(desk.uc_id, remove=remove))
    before = snapshot(desk.root)
    assert "nothing was written" in desk.generate("--force", code=1).out
    assert snapshot(desk.root) == before


def test_a_rewrite_that_falls_short_keeps_the_scenarios_that_it_left_out(desk):
    before = desk.written
    desk.service.respond = lambda _request: reply(
        entry(desk.uc_id, replace={"SC1": scenario("New", ["AC4"])})
    )
    assert "the reply gave nothing in place of SC2, SC3" in desk.generate("--force", code=1).out
    assert [key for key in before if desk.written.get(key) != before[key]] == ["SC1", "SC11"]


def test_a_model_can_neither_touch_nor_add_scenarios_of_other_rules(desk):
    before, other = desk.written, scenario("Other", ["BR4"])
    desk.change_rule()
    desk.service.respond = lambda _: reply(entry(desk.uc_id, [other], {"SC5": other}, ["SC6"]))
    assert "SC5 was left as it is" in desk.generate().out
    assert desk.written == before


def test_a_rewrite_sent_as_a_removal_and_an_addition_keeps_its_id(desk):
    desk.change_rule()
    desk.service.respond = lambda _: reply(entry(desk.uc_id, [scenario("Retitled", ["BR6"])], remove=["SC7"]))
    assert "changed SC7; kept SC1–SC6, SC8–SC11" in desk.generate().out
    assert (desk.rows["SC7"]["sc_title"], desk.rows["SC7"]["spec_ver"]) == ("Retitled", "1.1")


def test_what_was_never_covered_is_work_until_it_is_waived(empty):
    ids = ["AC5", "AC6", "AC7", "BR4", "BR5", "BR6", "BR7", "S1:error", "AC-UI2"]
    empty.service.respond = lambda _: reply(entry(empty.uc_id, [scenario("Most of it", ids)]))
    empty.generate(code=1)
    assert empty.state == "AC4 not covered"
    assert "#   AC4 → MISSING" in empty.text
    assert empty.generate(code=1).requests
    empty.waive("AC4")
    empty.assert_at_rest()
    empty.sync()
    assert "#   AC4 → waived" in empty.text


def test_ids_are_never_reused(desk):
    desk.delete("SC11")
    desk.sync()
    desk.ledger.unlink()
    desk.append(desk.blocks["SC1"] + "\n")
    desk.sync()
    assert list(desk.blocks)[-2:] == ["SC10", "SC12"]
    desk.feature.unlink()
    desk.generate()
    assert next(iter(desk.blocks)) == "SC13"


def test_questions_follow_what_the_model_looked_at(desk):
    asked = [(["BR6"], "Before tax?"), (["BR4"], "Rounded how?")]
    for questions in (asked, []):
        edit(desk.prd, "A code needs a subtotal", "A code needs a subtotal, really,")
        desk.service.respond = lambda _, questions=questions: reply(entry(desk.uc_id, questions=questions))
        desk.generate()
        assert ("BR6 — Before tax?" in desk.text) == bool(questions)
    assert desk.state == "SC3, SC7 to review · 1 open question"


def test_a_new_scenario_joins_its_group_and_an_empty_group_goes(empty):
    rest = ["AC4", "AC5", "AC6", "BR4", "BR5", "BR6", "S1:error", "AC-UI2"]
    groups = {"Codes (BR4)": rest, "Second codes": ["AC7", "BR7"], "Limits": ["BR6"]}
    add = [scenario(name, ids, group=name) for name, ids in groups.items()]
    empty.service.respond = lambda _: reply(entry(empty.uc_id, add))
    empty.generate()
    empty.drop_rule("BR7", "AC7")
    edit(empty.prd, "up to 100,000", "up to 90,000")
    empty.service.respond = lambda _: reply(
        entry(empty.uc_id, [scenario("More", ["BR4"], group="Codes (BR4)")])
    )
    assert "added SC4; removed SC2; kept SC1, SC3" in empty.generate().out
    assert re.findall(r"GROUP \d|UC2-SC\d", empty.text) == [
        "GROUP 1",
        "UC2-SC1",
        "UC2-SC4",
        "GROUP 3",
        "UC2-SC3",
    ]
