import pytest

from tests.support.library import BORROW, RETURN, RULES, library
from uclens.base.ids import mentions
from uclens.results.code_tags import read_code_tags


def scopes(text, part):
    prd = library(text)
    return [
        [item.full_id.removeprefix("LIB-4-") for item in getattr(prd.scope(one), part)]
        for one in prd.use_cases
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("AC-03, ac4; (BR 5)", "AC3 AC4 BR5"),
        ("AC1–AC3, BR1-BR3", "AC1 AC2 AC3 BR1 BR2 BR3"),
        ("AC1-3 and AC7 đến AC9", "AC1 AC2 AC3 AC7 AC8 AC9"),
        ("AC1 through AC3", "AC1 AC2 AC3"),
        ("BR3/BR4, AC9–AC2", "BR3 BR4 AC9 AC2"),
        ("R8.3-UC01-BR2, AC-UI4, S2:loading, AC1.2.", "R8.3-UC1-BR2 AC-UI4 S2:loading AC1.2"),
        ("MAC1, ABR2, AC220V, AC 220, BR 1,500, q1, <br>", ""),
    ],
)
def test_ids(text, found):
    assert [one.written for one in mentions(text)] == found.split()


@pytest.mark.parametrize(
    "criterion",
    [
        "**AC1:** A loan is free.",
        "**AC1**: A loan\nis free.",
        "**AC1: A loan is free.**",
        "AC-01. A loan is free.",
        "**AC 1** – A loan is free.",
        "**AC1** A loan is free.",
        "**AC1 (must):** A loan is free.",
        "**[AC1]** A loan is free.",
        "[AC1] A loan is free.",
        "✅ **AC1:** A loan is free.",
        "- [x] **AC1:** A loan is free.\n- Another point.",
        "1. AC1: A loan is ~~cheap~~ free.",
        "**AC1:**\n\nA loan is free.\n\nAnother point.",
        "### AC1\n\nA loan is free.",
        "| ID | Criterion |\n|-|-|\n| **AC1** | A loan<br>is free. |",
        "| AC | Rule |\n|-|-|\n| AC1 | BR1 |\n\nThen:\n\n"
        "| ID | Criterion |\n|-|-|\n| AC1 | A loan is free. |",
        "**AC1:** A loan is free.\n\n> **Note AC1:** for members.",
    ],
)
def test_a_criterion(criterion):
    prd = library(f"## Criteria\n\n{criterion}\n\n{BORROW}**Related AC:** AC1\n")
    assert [(item.id, prd.text_of(item)) for item in prd.scope(prd.use_cases[0]).criteria] == [
        ("AC1", "A loan is free.")
    ]


def test_a_criterion_keeps_its_bullets_and_placeholders():
    prd = library(f"{BORROW}**AC1:** The slip shows:\n- on <a due date>\n- at <p number>\n\n**AC2:** Next.")
    assert prd.text_of(prd.requirements.all[0]) == "The slip shows:\non <a due date>\nat <p number>"


@pytest.mark.parametrize(
    "listing",
    [
        "**Related AC:** AC1, AC2",
        "**AC LIÊN QUAN**: AC1–AC2",
        "**Acceptance Criteria:** AC1 and AC2",
        "Related ACs: [AC1](#ac1), [AC2](#ac2), ~~AC3~~",
        "**Related AC:**\n- AC1\n- AC2: in short",
        "##### Related AC\n\nAC1,\nAC2",
        "| Actor | Reader |\n|-|-|\n| Related AC | AC1<br>AC2 |",
    ],
)
def test_a_list_of_criteria(listing):
    text = f"**AC1:** One.\n\n**AC2:** Two.\n\n**AC3:** Three.\n\n{BORROW}{listing}\n\n- **BR1:** Unlike AC3."
    assert scopes(text, "criteria") == [["AC1", "AC2"]]


def test_criteria_are_listed_or_cite_a_rule_or_stand_inside():
    text = (
        "**AC1:** Listed twice.\n\n**AC2:** Cites. _(BR: LIB-4-UC2-BR1)_\n\n~~**AC3:** Gone. (BR1)~~\n\n"
        f"{BORROW}Related AC: AC1\n\n**AC4:** Inside.\n\n{RETURN}Related AC: AC1\n\n{RULES}| BR1 | Soon |"
    )
    assert scopes(text, "criteria") == [["AC1", "AC4"], ["AC1", "AC2"]]


@pytest.mark.parametrize("formula", ["2*3*4", "giá*số lượng*10%", "(a+b)*c*d", "a * b * c"])
def test_a_formula_keeps_its_stars(formula):
    prd = library(f"{BORROW}{RULES}| BR1 | The *whole* fee is {formula} |")
    assert prd.text_of(prd.scope(prd.use_cases[0]).rules[0]) == f"The whole fee is {formula}"


def test_rule_numbers_may_restart():
    rules = f"{RULES}| BR1 | One |\n| BR2 | Unlike BR1 |\n| BR3 | Three |\n\n"
    prd = library(f"**AC1:** Both. _(BR: LIB-4-UC2-BR1–BR2, BR3)_\n\n{BORROW}{rules}{RETURN}{rules}")
    first, second = map(prd.scope, prd.use_cases)
    assert (first.criteria, first.background, second.background) == ([], [], [])
    assert prd.requirements.cited[second.criteria[0]] == second.rules
    assert [rule.full_id for rule in second.rules] == [f"LIB-4-UC2-BR{number}" for number in (1, 2, 3)]


def test_rules_in_a_chapter_of_their_own():
    text = (
        f"## Rules\n\n{RULES}| LIB-4-UC2-BR1 | Named |\n"
        f"| BR2 | Shared |\n\n{BORROW}See BR2.\n\n{RETURN}See BR2."
    )
    assert scopes(text, "rules") == [["BR2"], ["UC2-BR1", "BR2"]]


@pytest.mark.parametrize(
    "chapter", ["Assumptions", "5. Ghi chú", "Wireframe", "Traceability matrix", "Change Log"]
)
def test_a_remark_on_a_rule_does_not_replace_it(chapter):
    prd = library(f"{BORROW}{RULES}| BR1 | Five loans |\n\n## {chapter}\n\n- **BR1:** ask the PO.\n")
    assert [prd.text_of(item) for item in prd.requirements.all] == ["Five loans"]
    assert not prd.requirements.duplicates


def test_assumptions_and_background_rules():
    text = (
        f"{BORROW}{RULES}| BR1 | As BR2 says (Q2) |\n\n{RETURN}{RULES}| BR2 | Two |\n| BR3 | Three |\n\n"
        "## Assumptions\n\n- **Q1 — Limit:** BR1 is open.\n- **Q2 — Cited.**\n- **Q3 — Other:** BR3."
    )
    assert scopes(text, "assumptions") == [["Q1", "Q2"], ["Q3"]]
    assert scopes(text, "background") == [["UC2-BR2"], []]


def test_tags_in_code():
    code = "# @trace.implements=LIB-4-UC01-SC2, SC3 @trace.prd_version=1.0\n/* @trace.verifies: LIB-4-UC2 */"
    tags = read_code_tags(code)
    assert [(tag.kind, *tag.use_case, tag.scenario) for tag in tags] == [
        ("implements", "lib-4", "1", 2),
        ("implements", "lib-4", "1", 3),
        ("verifies", "lib-4", "2", None),
    ]
    assert code[tags[0].span.start : tags[0].span.end] == "LIB-4-UC01-SC2"
