"""What a person wrote stays, a model's work outranks a draft, and sync catches up with edits."""

import re

import pytest

from tests.features.desk import MINE, rewrite, without_lines
from tests.support.authors import covering, entry, reply, scenario, tasks
from tests.support.command import edit, snapshot

EDITS = {
    "step": ("the shopper goes on", "the shopper enters READ10"),
    "one of our tags": ("@happy", "@edge"),
    "comment": ("    When", "    # Flaky on Safari\n    When"),
    "comment above": ("  # Covers", "  # Agreed with Finance\n  # Covers"),
    "remark on the version": ("sc_version: 1.0", "sc_version: 1.0 (as tested in May)"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_scenario_is_kept_and_flagged_when_its_rule_changes(desk, name):
    desk.edit_scenario("SC7", *EDITS[name])
    desk.sync()
    block = desk.written["SC7"]
    assert desk.rows["SC7"]["spec_ver"] == ("1.1" if name == "step" else "1.0")
    desk.change_rule()
    report = desk.generate("--force").out
    assert desk.written["SC7"] == block
    assert re.search(r"SC7 was left as it is; the model suggests:\n.*Scenario(.*\n)+.*250,000", report)
    assert "SC7 needs review, because BR6 changed" in report
    assert (desk.state, desk.findings()) == ("SC7 to review", {"scenario-needs-review"})
    desk.assert_at_rest()


@pytest.mark.parametrize("how", ["edit", "mark reviewed"])
def test_a_flag_lasts_until_a_person_answers_it(desk, how):
    desk.edit_scenario("SC3")
    desk.change_rule()
    desk.generate()
    desk.sync()
    assert desk.state == "SC3 to review", "a criterion's scenario rests on the criterion's rule"
    if how == "edit":
        desk.edit_scenario("SC3", "READ10", "READ20")
    else:
        rewrite(desk.feature, lambda text: without_lines(text, "@uclens.review"))
    assert not desk.generate().requests
    assert desk.findings() == set()


def test_force_rewrites_only_what_is_untouched(desk):
    theirs = {
        "\nFeature: Apply a discount code": "\n# Team Checkout\n@checkout\nFeature: Discount codes",
        "  So that I can read\n": "  So that I save\n\n  Background:\n    Given the shop is open\n",
        "status: draft": "status: in-review  # since Monday",
        "GROUP 1: Main": "GROUP 1: Everything",
    }
    for old, new in theirs.items():
        edit(desk.feature, old, new)
    edit(desk.feature, desk.blocks["SC11"], desk.blocks["SC11"] + "\n    # And the cart is saved")
    desk.edit_scenario("SC2")

    def rewritten(request):
        task = tasks(request)[desk.uc_id]
        replace = {key: scenario(f"New {key}", task["existing"][key]) for key in task["Rewrite from"]}
        return reply(entry(desk.uc_id, [scenario("More", ["BR4"])], replace, story=["As a model"]))

    desk.service.respond = rewritten
    desk.generate("--force")
    assert [key for key, block in desk.blocks.items() if "Scenario: New" not in block] == ["SC2", "SC12"]
    assert [new for new in theirs.values() if new not in desk.text] == []
    assert desk.blocks["SC11"].endswith("# And the cart is saved")


def test_a_run_tells_its_own_changes_from_a_persons(desk):
    desk.edit_scenario("SC1")
    desk.delete("SC8")
    desk.append(MINE)
    desk.change_rule()
    said = "changed SC7; SC12 added by hand; SC1 edited by hand; SC8 deleted by hand; kept SC2–SC6, SC9–SC11"
    assert f"   {said}\n" in desk.generate().out


def test_a_deleted_scenario_stays_away_until_its_rule_changes_or_force(desk):
    for key in ("SC7", "SC8"):
        desk.delete(key)
    assert desk.findings() == {"missing-coverage", "ledger-out-of-date"}
    ran = desk.generate()
    assert not ran.requests
    assert "SC7, SC8 deleted by hand" in ran.out
    assert desk.state == "BR6, BR7 not covered"
    desk.change_rule()
    add = [scenario("Minimum", ["BR6"]), scenario("Unasked", ["BR7"])]
    desk.service.respond = lambda _: reply(entry(desk.uc_id, add, {"SC1": scenario("Sly", ["AC4", "BR7"])}))
    desk.generate()
    assert desk.state == "BR7 not covered"
    desk.service.respond = covering
    desk.generate("--force")
    assert "BR7 → SC13" in desk.text


def test_a_waiver_outlasts_changes_and_force(desk):
    desk.delete("SC7")
    desk.waive("BR6")
    desk.change_rule()
    assert "missing-coverage" not in desk.findings()
    desk.generate("--force")
    assert "BR6 → waived" in desk.text


@pytest.mark.parametrize("prefix", ["", "  # "], ids=["deleted", "commented out"])
def test_comments_left_without_their_scenario_are_not_the_next_one_s(desk, prefix):
    comments, tag, body = desk.blocks["SC7"].partition("  @happy")
    left = comments + "".join(f"{prefix}{line}\n" for line in (tag + body).split("\n") if prefix)
    edit(desk.feature, desk.blocks["SC7"] + "\n", left)
    desk.passed("SC8")
    assert "SC7 deleted by hand; kept SC1–SC6, SC8–SC11" in desk.sync().out
    assert desk.rows["SC8"]["qc_status"] == "pass"
    desk.generate("--force")
    assert left in desk.text


@pytest.mark.parametrize(
    ("version", "now"),
    [("1.1", "1.2"), ("1.0", "1.2"), ("3.0", "3.0"), ("draft", "1.2"), (None, "1.2")],
)
def test_a_manual_edit_never_keeps_a_pass(desk, version, now):
    desk.edit_scenario("SC7")
    desk.sync()
    desk.passed("SC7")
    desk.edit_scenario("SC7", "READ10", "READ20")
    desk.edit_scenario(
        "SC7", "  # @trace.sc_version: 1.1\n", f"  # @trace.sc_version: {version}\n" if version else ""
    )
    assert desk.findings() == {"ledger-out-of-date", "missing-code"}
    ran = desk.sync()
    assert "SC7 changed, so its manual result “pass” no longer counts" in ran.out
    assert (desk.rows["SC7"]["spec_ver"], desk.rows["SC7"]["qc_status"]) == (now, "not_run")
    assert "bdd_version: 1.2" in desk.text
    before = snapshot(desk.root)
    assert not ran.requests + desk.sync().requests
    assert (snapshot(desk.root), desk.findings()) == (before, {"missing-code"})


def test_a_pass_does_not_survive_another_edit_under_the_same_version(desk):
    first = desk.feature.read_bytes()
    desk.edit_scenario("SC7")
    desk.sync()
    desk.passed("SC7")
    desk.feature.write_bytes(first)
    desk.edit_scenario("SC7", new="the shopper gives up")
    desk.sync()
    assert desk.rows["SC7"]["qc_status"] == "not_run"


def test_a_pass_does_not_survive_an_edit_made_while_the_scenario_was_away(desk):
    block = desk.blocks["SC7"]
    desk.passed("SC7")
    desk.delete("SC7")
    desk.sync()
    desk.append(block.replace("goes on", "gives up") + "\n")
    desk.sync()
    assert (desk.rows["SC7"]["qc_status"], desk.rows["SC7"]["implemented_by"]) == ("not_run", "Cart.apply")


def test_sync_numbers_new_scenarios_and_copies(desk):
    original = desk.blocks["SC7"]
    desk.passed("SC7")
    edit(desk.feature, original, original.replace("goes on", "waits") + "\n\n" + original)
    desk.append(MINE)
    desk.append(original.replace("UC2-SC7", "UC1-SC2") + "\n")
    assert desk.findings() == {
        "duplicate-id",
        "duplicate-scenario",
        "ledger-out-of-date",
        "missing-code",
        "unlinked-scenario",
    }
    assert "SC12–SC14 added by hand" in desk.sync().out
    assert (desk.blocks["SC7"], desk.rows["SC7"]["qc_status"]) == (original, "pass")
    assert (
        desk.written["SC13"]
        == f"  # @trace.scenario: SHOP-12-UC2-SC13\n  # @trace.sc_version: 1.0\n{MINE}".rstrip()
    )
    assert desk.rows.keys() == desk.blocks.keys()


def test_approval_is_lost_only_when_a_run_changes_scenarios(desk):
    edit(desk.feature, "status: draft", "status: approved  # by the PO")
    desk.renumber(BR7="BR20")
    desk.generate()
    desk.generate("--force")
    assert "status: approved" in desk.text
    desk.change_rule()
    assert "its status is draft again" in desk.generate().out
    assert "status: draft  # by the PO" in desk.text


def test_a_model_replaces_untouched_drafts(empty):
    empty.generate("--offline")
    assert empty.state == "offline draft"
    empty.assert_at_rest("--offline")
    empty.edit_scenario("SC1", "When ", "When at last ")
    empty.sync()
    theirs = empty.blocks["SC1"]
    empty.generate()
    assert [key for key, block in empty.blocks.items() if "@draft" in block] == ["SC1"]
    assert empty.blocks["SC1"] == theirs
    assert "author: AI-generated" in empty.text
    assert "  As a shopper\n" in empty.text
    empty.assert_at_rest()


def test_offline_redrafts_only_the_changed_criterion(empty):
    empty.generate("--offline")
    edit(empty.prd, "then it replaces the first", "then it is refused")
    assert "changed SC5; kept SC1–SC4" in empty.generate("--offline").out
    empty.assert_at_rest("--offline")


@pytest.mark.parametrize("edited", [False, True])
def test_offline_never_replaces_a_model_s_work(desk, edited):
    if edited:
        desk.edit_scenario("SC7")
        desk.sync()
    before = desk.written
    desk.change_rule()
    assert "still out of date (BR6 changed)" in desk.generate("--offline", "--force").out
    assert desk.written == before
    desk.assert_at_rest("--offline")
    assert len(desk.generate().requests) == 1
