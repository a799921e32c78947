import unicodedata

import pytest

from tests.checks.marked import check, problems_in
from tests.support.command import edit, ledger_of
from tests.support.library import BORROW, HEAD, RULES, write

PRD = (
    f"{HEAD}**AC1:** A reader asks → a loan starts. (BR1)\n\n"
    f"{BORROW}**Pre-condition:** A card\n\n{RULES}| BR1 | Five |\n"
)
FEATURE = """\
# @trace.id: LIB-4-UC1
# @trace.platform: web

Feature: Mượn sách 📚

  # Covers: AC1
  # @trace.scenario: LIB-4-UC1-SC1
  # @trace.business_rules: LIB-4-UC1-BR1
  Scenario: A loan
    Given a card
    Then a loan starts
"""
SECOND = "  # Covers: AC1\n  # @trace.scenario: LIB-4-UC1-SC2\n"

LEDGER = "sc_id\tspec_ver\timplemented_by\nLIB-4-UC1-SC1\t1.0\t—\n"


@pytest.fixture
def prd(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(
        tmp_path / "specs/domain-knowledge/business-dictionary.md", "| ❌ | ✅ |\n|-|-|\n| độc giả | reader |"
    )
    return write(tmp_path / "prd.md", PRD)


@pytest.fixture
def feature(prd):
    return write(prd.parent / "bdd/web/borrow.feature", FEATURE)


@pytest.fixture
def drafted(prd, uclens):
    uclens("generate-bdd", prd, "--offline", "--platform", "web")
    (path,) = prd.parent.glob("bdd/web/*")
    return path


def marking(text, line):
    assert line in text
    return text.replace(line, f"«{line}»", 1)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("old", "new", "code", "fixed"),
    [
        ("  # Covers: AC1\n", "", None, None),
        ("Then a", "# độc giả, BR9\n    Then a", None, None),
        ("Then a loan starts", "«Thne một 📚»", "gherkin-syntax", None),
        ("Covers: AC1", "Covers: AC1 📚 mượn, «AC11»", "unknown-reference", "n, AC1\n"),
        ("UC1-BR1", "UC1-BR1, «LIB-4-UC1-BR2»", "unknown-reference", "BR1, LIB-4-UC1-BR1"),
        ("a card", "📚 một «Độc giả»", "banned-term", " Reader\n"),
        ("# @trace.id: LIB-4-UC1", "«# @trace.id: LIB-4-UC9»", "orphaned-feature", None),
        (
            "starts\n",
            "starts\n\n  «# @trace.scenario: LIB-4-UC1-SC1»\n"
            "  # Covers: AC1\n  Scenario: A copy\n    Then it ends\n",
            "duplicate-id",
            None,
        ),
        (
            "starts\n",
            "starts\n\n  # Covers: AC1\n  «Scenario: Mới 📚»\n    Then it ends\n",
            "ledger-out-of-date",
            None,
        ),
        (
            "starts\n",
            f"starts\n\n{SECOND}  «Scenario: Mới»\n    Given: a\n    Then: b\n",
            "incomplete-scenario",
            None,
        ),
        ("starts\n", f"starts\n\n{SECOND}  «Scenario: Mới»\n    When it runs\n", "incomplete-scenario", None),
        (
            "starts\n",
            f"starts\n\n{SECOND}  «Scenario: A  LOAN»\n    Then it ends\n",
            "duplicate-scenario",
            None,
        ),
        (
            "starts\n",
            f"starts\n\n{SECOND}  «Scenario: Mới»\n    Given a card\n    Then a loan starts\n",
            "duplicate-scenario",
            None,
        ),
        (
            "starts\n",
            "starts\n\n  # @trace.scenario: LIB-4-UC1-SC2\n  «Scenario: Mới»\n    Then it ends\n",
            "unlinked-scenario",
            "  # Covers: AC1\n  # @trace.scenario: LIB-4-UC1-SC2",
        ),
        ("web\n", "web\n«# @uclens.question: BR1 — Mấy cuốn?»\n", "open-question", None),
    ],
)
def test_a_feature_from_another_tool(feature, form, old, new, code, fixed):
    check(feature, unicodedata.normalize(form, FEATURE.replace(old, new)), code, fixed=fixed)


def test_missing_coverage_can_be_waived(prd, feature):
    write(prd, f"{PRD}| BR2 | Two weeks |\n")
    text = marking(FEATURE, "Feature: Mượn sách 📚")
    (diagnostic,) = check(feature, text, "missing-coverage", fixed="# @uclens.waive: BR2 — ")
    assert diagnostic.message == "No scenario covers LIB-4-UC1-BR2."


def test_a_second_feature_for_the_same_platform(feature):
    check(feature.with_name("copy.feature"), marking(FEATURE, "# @trace.id: LIB-4-UC1"), "duplicate-id")


def test_a_use_case_may_move_to_another_file_of_its_ticket(prd, feature):
    write(prd.parent / "part-two/prd.md", PRD)
    write(prd, f"{HEAD}#### LIB-4-UC2: Return")
    check(feature, FEATURE)


def test_features_that_trace_to_nothing_are_left_alone(prd):
    check(prd.parent / "e2e/features/login.feature", "Not even Gherkin")


def test_stale_feature_is_shown_in_both_files(prd, drafted, uclens):
    changed = marking(PRD.replace("Five", "Six"), "#### LIB-4-UC1: Borrow")
    (in_prd,) = check(prd, changed, "stale-feature")
    (in_feature,) = check(drafted, marking(drafted.read_text("utf-8"), "Feature: Borrow"), "stale-feature")
    assert in_prd.message == in_feature.message == "The web feature needs an update: BR1 changed."
    (fix,) = in_prd.fixes
    assert (fix.command, fix.uc_id, fix.platform) == ("uclens.generateBdd", "LIB-4-UC1", "web")
    uclens("generate-bdd", prd, "--offline")
    assert problems_in(prd) == []
    assert [problem.code for problem in problems_in(drafted)] == ["scenario-needs-review"]


def test_an_edited_scenario_is_synced_and_later_reviewed(prd, drafted, uclens):
    title = "Scenario: A reader asks → a loan starts"
    text = marking(drafted.read_text("utf-8").replace("Then a loan", "Then one loan"), title)
    (diagnostic,) = check(drafted, text, "ledger-out-of-date")
    assert diagnostic.fixes[0].command == "uclens.sync"
    uclens("sync")
    assert problems_in(drafted) == []
    edit(prd, "Five", "Six")
    uclens("generate-bdd", prd, "--offline")
    check(drafted, marking(drafted.read_text("utf-8"), title), "scenario-needs-review", fixed=title)


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("LIB-4-UC1-SC2\t1.0\t—", None),
        ("«LIB-4-UC1-SC2»\t1.0\tLoans.renew", "orphaned-code"),
        ("«LIB-4-UC1-SC2\t1.0»", "malformed-ledger"),
        ("«<<<<<<< HEAD»", "malformed-ledger"),
    ],
)
def test_a_ledger(prd, feature, row, code):
    check(prd.parent / ".trace/general/prd/LIB-4-UC1-web.tsv", f"{LEDGER}{row}\n", code)


def test_a_lost_ledger(prd, drafted):
    ledger_of(prd.parent, "LIB-4-UC1").unlink()
    check(drafted, marking(drafted.read_text("utf-8"), "Feature: Borrow"), "ledger-out-of-date")


def test_a_new_rule_under_an_old_number_is_synced_before_it_can_be_waived(prd, drafted, uclens):
    def fixes():
        return [one.fixes[0] for one in problems_in(drafted) if one.code == "missing-coverage"]

    write(prd, PRD.replace("(BR1)", "(BR2)").replace("| BR1 | Five |", "| BR1 | No fines |\n| BR2 | Five |"))
    assert [fix.command for fix in fixes()] == ["uclens.sync"]
    uclens("sync")
    assert [fix.text.partition(" — ")[0] for fix in fixes()] == ["# @uclens.waive: BR1"]
