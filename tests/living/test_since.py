"""What `trace --since` says changed, and got better or worse."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.features.desk import Desk, record, rewrite, without_lines
from tests.general.loans import GENERAL, SPEC_KIT, STORIES, pass_all
from tests.living.project import MARKUP, Page, sections
from tests.support.command import LOYALTY, PAY, edit, snapshot
from tests.support.library import write
from tests.support.system import needs_git
from uclens.report.word_diff import word_diff

pytestmark = needs_git
UNKNOWN = "Not known to be better"


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


def commit_to_main():
    git("add", ".")
    git("commit", "-m", "more")
    git("branch", "--force", "main")


@pytest.fixture
def desk(shop, service, uclens):
    """On a branch. SC3 and SC7 rest on BR6, which only SC7 covers."""
    desk = Desk(shop, service, uclens, PAY, "SHOP-12-UC2")
    desk.generate()
    git("init", "--initial-branch=work")
    write(shop / ".git/info/exclude", "junit.xml\n")
    commit_to_main()
    return desk


def since(desk, *flags):
    return sections(desk.uclens("trace", "--since", "main", *flags))


def change(desk):
    return since(desk)["What changed since main"]


def shifts(desk):
    """The moves under each heading, without their places."""
    said, found = since(desk), {}
    for title in said.keys() & {"Worse", "Better", UNKNOWN}:
        found[title] = [line.partition("** — ")[2] for line in said[title].split("\n") if line[:2] == "- "]
    return found


def run(desk, **outcomes):
    cases = ""
    for key, passes in outcomes.items():
        cases += f'<testcase name="{desk.uc_id}-{key}">{"" if passes else "<failure/>"}</testcase>'
    desk.run("results", write(desk.root / "junit.xml", f"<testsuite>{cases}</testsuite>"))


def by_hand(desk, key, outcome, day):
    record(desk.ledger, key, qc_status=outcome, qc_run_at=day, qc_owner="mai")
    desk.sync()


def test_a_changed_rule_before_and_after_its_scenarios_follow(desk):
    title = desk.rows["SC7"]["sc_title"]
    desk.change_rule()
    said = change(desk)
    assert "Changed: BR6: A code needs a subtotal of at least ~~200,000~~ **250,000** VND" in said
    assert "Scenarios that have not followed:\n    - SC3 " in said
    assert f"    - SC7 {title}\n" in said
    assert shifts(desk) == {"Worse": ["no recorded result → out of date: AC6, BR6"]}
    desk.generate()
    git("commit", "-am", "second")
    title = desk.rows["SC7"]["sc_title"]
    assert change(desk).endswith(f"Scenarios changed: SC7 {title}\n  - To be tested again: SC7 {title}\n\n")
    desk.passed("SC7")
    assert "To be tested again" not in change(desk)


def test_a_change_at_the_end_of_a_long_rule_is_shown_as_text(desk):
    edit(PAY, "A code needs a subtotal", "Whatever the cart holds, " * 20 + "a code needs a subtotal")
    commit_to_main()
    edit(PAY, "subtotal of at least 200,000", f"subtotal of at least `{MARKUP}`")
    ran = desk.uclens("trace", "--since", "main", "--html", "page.html")
    assert "BR6: … needs a subtotal of at least ~~200,000~~ **\\<img src=x" in ran.out
    page = Page(desk.root / "page.html")
    assert "at least <del>200,000</del> <ins>&lt;img src=x" in page.html
    assert ("<img" in page.html, page.broken_links()) == (False, [])


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("a b", "a b", "a b"),
        ("a b", "a b c", "a b +c"),
        ("a b c", "b c", "-a b c"),
        ("a 1 or 2 b", "a 3 or 4 b", "a -1 or 2 +3 or 4 b"),
        (f"1 {'a b c d e ' * 4}2", f"3 {'a b c d e ' * 4}4", "-1 +3 a b c d e a … e a b c d e -2 +4"),
    ],
)
def test_the_words_around_each_difference(old, new, shown):
    signs = {"both": "", "old": "-", "new": "+"}
    assert " ".join(signs[words.side] + words.text for words in word_diff(old, new)) == shown


def test_a_renumbering_or_a_move_is_no_change(desk):
    by_hand(desk, "SC7", "fail", "2026-01-03")
    desk.waive("BR4")
    commit_to_main()
    desk.renumber(BR6="BR60", BR4="BR40")
    desk.sync()
    git("mv", "specs/checkout/pay", "specs/checkout/buy")
    assert "No requirement and no scenario changed." in change(desk)
    assert (shifts(desk), "New waivers" in since(desk)) == ({}, False)


def test_what_main_did_meanwhile_is_no_part_of_it(desk):
    git("switch", "main")
    desk.change_rule()
    git("commit", "-am", "on main")
    git("switch", "work")
    before = snapshot(desk.root)
    assert "No requirement" in change(desk)
    assert snapshot(desk.root) == before


def test_use_cases_and_rules_that_come_and_go(desk):
    Path(LOYALTY).unlink()
    desk.drop_rule("BR7", "AC7")
    edit(PAY, "## 4. UI", "#### SHOP-12-UC6: Gift wrap\n\n**BR20:** It is free.\n\n## 4. UI")
    said = change(desk)
    assert "Removed: BR7: A cart has one discount code" in said
    assert "Added: BR20: It is free.\n  - Not covered: BR20" in said
    assert "SHOP-15-UC2" in said


def test_only_new_waivers_and_newly_unassigned_criteria_are_listed(desk):
    desk.waive("BR4")
    edit(PAY, "**AC16:", "**AC30:** An old stray.\n\n**AC16:")
    commit_to_main()
    desk.waive("BR5")
    edit(PAY, "**AC16:", "**AC31:** A gift is wrapped.\n\n**AC16:")
    said = since(desk, "--html", "page.html")
    waivers, unassigned = said["New waivers"], said["Requirements that now have no use case"]
    assert ("BR5: " in waivers, "tested in system" in waivers, "BR4" in waivers) == (True, True, False)
    assert ("AC31: A gift is wrapped." in unassigned, "AC30" in unassigned) == (True, False)
    page = Page(desk.root / "page.html")
    assert "BR5: " in page.text("since-waived")
    assert "AC31: " in page.text("since-not-covered")


def test_peoples_results_make_it_better_and_worse(desk):
    by_hand(desk, "SC7", "fail", "2026-01-03")
    by_hand(desk, "SC8", "pass", "2026-01-03")
    commit_to_main()
    by_hand(desk, "SC7", "pass", "2026-01-05")
    by_hand(desk, "SC8", "fail", "2026-01-05")
    assert shifts(desk) == {"Better": ["failing → passing: BR6"], "Worse": ["passing → failing: BR7"]}
    tally = since(desk, "--html", "page.html")["Since main"]
    assert "worse: 1. Requirements that got better: 1, of which 1 now pass." in tally
    page = Page(desk.root / "page.html")
    assert "failing → passing: BR6" in page.text("since-better")
    assert "Test runs are not committed" in page.text("since")


def test_a_run_is_compared_with_the_ledger_and_no_result_is_no_failure(desk):
    run(desk, SC6=True, SC7=False, SC8=True)
    commit_to_main()
    write(desk.root / "src/more.py", "LIMIT = 5\n")
    assert shifts(desk) == {}
    run(desk, SC5=True, SC7=True, SC8=False)
    assert shifts(desk) == {
        "Better": ["failing → passing: BR6"],
        "Worse": ["a recorded pass → failing: BR7"],
        UNKNOWN: ["no recorded result → passing: BR4"],
    }


@pytest.mark.parametrize(
    ("hide", "move"),
    [
        (lambda desk: desk.delete("SC7"), "not covered"),
        (lambda desk: (desk.delete("SC7"), desk.waive("BR6")), "waived"),
        (lambda desk: desk.edit_scenario("SC7"), "not run"),
    ],
)
def test_a_failure_that_was_only_put_out_of_sight_is_no_improvement(desk, hide, move):
    run(desk, SC7=False)
    commit_to_main()
    hide(desk)
    assert shifts(desk) == {UNKNOWN: [f"failing → {move}: BR6"]}


def test_deleting_the_one_failing_scenario_of_several_is_no_improvement(desk):
    copy = without_lines(desk.blocks["SC7"], "@trace.scenario|@uclens").replace("goes on", "waits")
    desk.append(copy + "\n")
    desk.sync()
    last = list(desk.rows)[-1]
    run(desk, SC7=False, **{last: True})
    commit_to_main()
    desk.delete("SC7")
    assert shifts(desk) == {UNKNOWN: ["failing → passing: BR6"]}


def test_a_feature_that_comes_is_better_and_one_that_goes_is_worse(desk):
    text = desk.text
    desk.feature.rename(away := desk.root / "away.txt")
    assert shifts(desk)["Worse"][0].startswith("no recorded result → not covered: AC4")
    assert "Scenarios removed" in since(desk, "--html", "page.html")["What changed since main"]
    assert Page(desk.root / "page.html").broken_links() == []
    git("commit", "-am", "gone")
    git("branch", "--force", "main")
    write(desk.prd.parent / "bdd/web/SHOP-12-UC2-back.feature", text)
    away.unlink()
    assert shifts(desk)["Better"][0].startswith("not covered → not run: AC4")


def test_a_general_requirement_is_compared_once(tmp_path, monkeypatch, uclens):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / ".agent/project-context.yaml", "uclens:\n  platform: web\n")
    write(tmp_path / SPEC_KIT, STORIES + GENERAL)
    git("init", "--initial-branch=work")
    commit_to_main()
    uclens("generate-bdd", SPEC_KIT, "--offline")
    desk = Desk(tmp_path, None, uclens, SPEC_KIT, "001-loans-UC0")
    rewrite(desk.feature, lambda text: text.replace("TODO", "it is so"))
    uclens("sync")
    pass_all(tmp_path)
    edit(SPEC_KIT, "be hashed", "be salted")
    assert [move for move in shifts(desk)["Better"] if "FR" in move] == [
        "not covered → passing: EC2, FR-001, SC-001"
    ]
    assert "Changed: FR-002: Passwords MUST be ~~hashed.~~ **salted.**" in change(desk)
    since(desk, "--html", "page.html")
    assert Page(tmp_path / "page.html").broken_links() == []


def test_waiving_the_untested_part_of_a_rule_is_no_improvement(desk):
    block = desk.blocks["SC7"]
    edit(desk.feature, block, re.sub(r"(clauses=\w+),\w+", r"\1", block))
    by_hand(desk, "SC7", "pass", "2026-01-03")
    commit_to_main()
    desk.waive("BR6/2")
    assert "BR6/2: Below that" in since(desk)["New waivers"]
    assert shifts(desk) == {UNKNOWN: ["not covered → passing: BR6"]}


def test_a_broken_ledger_removes_no_scenario(desk):
    rewrite(desk.ledger, lambda text: text + "one\tcell\n")
    assert "No requirement and no scenario changed." in change(desk)


def test_what_git_has_no_history_of_is_named(desk):
    git("rm", "--cached", desk.feature)
    write(desk.root / ".git/info/exclude", "*.feature\n")
    commit_to_main()
    by_hand(desk, "SC7", "pass", "2026-01-03")
    assert "Not compared, as git ignores them" in since(desk)["Since main"]
    assert shifts(desk) == {}


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", ""])
def test_an_unknown_ref_is_bad_input(desk, ref):
    ran = desk.uclens("trace", f"--since={ref}")
    assert (ran.code, "git knows no commit" in ran.err) == (2, True)


def test_json_refuses_it(shop, uclens):
    ran = uclens("trace", "--since", "main", "--json")
    assert (ran.code, "--json cannot be used with" in ran.err) == (2, True)
