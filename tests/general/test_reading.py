"""What is read as a requirement outside the stories, and what is said to be unread."""

import unicodedata

import pytest

from tests.general.loans import GENERAL, OWN, SPEC_KIT, STORIES
from uclens.documents.checks.outline import Complexity, document_diagnostics
from uclens.documents.chunk_cache import ChunkCache
from uclens.documents.dictionary import Dictionary
from uclens.documents.reader import read_document

OPENSPEC = "openspec/specs/login/spec.md"
SCENARIO = "#### Scenario: Wrong\n- **WHEN** it is wrong\n- **THEN** it is refused\n"


def general(text, path=SPEC_KIT):
    prd = read_document(text, None, path)
    return {key: prd.text_of(item) for key, item in prd.general.by_id.items()}


def own(text, path):
    """The name of each use case, with the text of its criteria and rules by id."""
    prd = read_document(text, None, path)
    scopes = {use_case.name: prd.scope(use_case) for use_case in prd.use_cases}
    return {name: {one.id: prd.text_of(one) for one in s.criteria + s.rules} for name, s in scopes.items()}


def findings(text, path):
    prd = read_document(text, None, path)
    return document_diagnostics(prd, Complexity(0, 0, 3, 300), Dictionary())


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("\n- ", "\n* ")],
    ids=["plain", "on Windows", "with stars"],
)
def test_spec_kit_has_requirements_edge_cases_and_questions(saved):
    text = saved(STORIES + GENERAL)
    assert general(text) == {
        "EC2": "What happens when a membership has lapsed? Nothing is lent.",
        "FR-001": "Readers MUST be able to borrow a book.",
        "FR-002": "Passwords MUST be hashed.",
        "SC-001": "Membership grows by a tenth.",
    }
    prd = read_document(text, None, SPEC_KIT)
    assert prd.general.questions == [(18, "What happens when the library is closed?")]
    assert [use_case.id for use_case in prd.all_use_cases[-2:]] == ["001-loans-UC2", "001-loans-UC0"]


@pytest.mark.parametrize(
    ("chapter", "expected"),
    [
        (
            "## Inventory\n\nFR1: Lend books\nFR2 (Desk): Take them\nback\n\n"
            "## FR Coverage Map\n\nFR1: Epic 1 lends books",
            {"FR1": "Lend books", "FR2": "(Desk): Take them back"},
        ),
        (
            "## Non-functional\n\nThese apply.\n\n"
            "- **Speed:**\n  - Pages load in 2 s\n- Data is kept in Hanoi.",
            {"GR1": "Pages load in 2 s", "GR2": "Data is kept in Hanoi."},
        ),
        (
            "## 5. Yêu cầu phi chức năng\n\n| STT | Mã | Yêu cầu |\n"
            "|-|-|-|\n| 1 | NFR-01 | Mở trong 2 giây |",
            {"NFR-01": "Mở trong 2 giây"},
        ),
        ("## Quality\n\n### NFR-1: Speed\n\n- Pages load in 2 s", {"NFR-1": "Speed\nPages load in 2 s"}),
        ("## More\n\n**Constraints:**\n\n- It runs on a phone.", {"GR1": "It runs on a phone."}),
        (
            "## Security\n\nThe system shall log:\n\n- each loan\n- each fine",
            {"GR1": "The system shall log:\neach loan\neach fine"},
        ),
        ("## More\n\n- FR-1: Lend books\n- FR-1: Take fines", {"FR-1": "Lend books", "GR1": "Take fines"}),
        ("## More\n\n- CART-7: The cart must be kept.", {"GR1": "CART-7: The cart must be kept."}),
        ("## Requirements\n\n- ~~FR-1: Lend maps~~\n- None", {}),
        ("## Out of scope\n\n### Security\n\n- FR-9: Fingerprints", {}),
        ("## Change Log\n\n- FR-1: reworded", {}),
        ("## Constraints\n\n```\n- FR-1: An example\n```\n\n<!-- - FR-2: Later -->", {}),
    ],
)
@pytest.mark.parametrize("document", [STORIES, OWN], ids=["stories", "our own"])
def test_a_chapter_is_read_in_any_shape(document, chapter, expected):
    text = f"{document}\n{chapter}\n"
    assert general(text) == general(unicodedata.normalize("NFD", text)) == expected


def test_a_ticket_that_looks_like_a_requirement_is_none():
    assert general(OWN.replace("LIB-5", "REQ-5").replace("Returns\n", "Returns\n\nBooks come back.\n")) == {}


def test_a_real_use_case_0_keeps_its_id():
    prd = read_document(OWN.replace("UC1", "UC0") + "\n## Security\n\n- Passwords are hashed.\n")
    assert [use_case.id for use_case in prd.all_use_cases] == ["LIB-5-UC0", "LIB-5-UC0a"]


def test_typing_gives_what_a_fresh_reading_does():
    cache, text = ChunkCache(), STORIES + GENERAL
    for old, new in [
        ("hashed", "salted"),
        ("closed?", "closed? It waits."),
        ("# Feature", "\n\n# Feature"),
        ("### Key Entities\n\n", ""),
    ]:
        text = text.replace(old, new)
        typed, fresh = read_document(text, cache, SPEC_KIT), read_document(text, None, SPEC_KIT)
        said = [
            [(key, item.first, prd.text_of(item)) for key, item in prd.general.by_id.items()]
            for prd in (typed, fresh)
        ]
        assert said[0] == said[1]
        assert typed.shared_text.digests("1") == fresh.shared_text.digests("1")


def test_each_binding_sentence_of_an_openspec_requirement_is_a_rule():
    statement = "It SHALL check the password. That is quick. It MUST lock\nthe account after 3 failures."
    found = own(f"### Requirement: Log in\n{statement}\n\n{SCENARIO}", OPENSPEC)["Log in"]
    assert (found["BR1"], found["BR2"]) == (
        "It SHALL check the password.",
        "It MUST lock the account after 3 failures.",
    )
    assert list(found) == ["AC1", "BR1", "BR2"]


@pytest.mark.parametrize("numbers", [("2.1 ", "2.2 ", "3.1 "), ("- ", "- ", "- ")])
def test_a_bugfix_has_its_expected_and_unchanged_behaviour_as_criteria(numbers):
    text = (
        "# Bugfix\n\n## Bug Analysis\n\n### Current Behavior (Defect)\n\n1.1 It charges a fee\n\n"
        "### Expected Behavior (Correct)\n\n{}It SHALL move\nthe date\n{}It SHALL say so\n\n"
        "### Unchanged Behavior (Regression Prevention)\n\n{}It SHALL keep a weekday\n"
    ).format(*numbers)
    assert own(text, ".kiro/specs/sunday-due/bugfix.md") == {
        "Sunday due": {
            "AC1": "It SHALL move the date",
            "AC2": "It SHALL say so",
            "AC3": "It SHALL keep a weekday",
        }
    }


def test_a_list_of_requirements_is_grouped_by_its_headings():
    text = (
        "# Requirements: Library\n\n## 2.1 Lending\n\n- FR-01: Lend books\n- FR-02: Renew them\n\n"
        "## 2.2 Fines\n\n| ID | Requirement |\n|-|-|\n| FR-03 | Take fines |\n| FINE-2 | Waive them |\n\n"
        "## Non-functional requirements\n\n- NFR-1: It is quick\n"
    )
    assert own(text, "docs/srs.md") == {
        "Lending": {"FR-01": "Lend books", "FR-02": "Renew them"},
        "Fines": {"FR-03": "Take fines", "AC1": "FINE-2 — Waive them"},
    }
    assert general(text, "docs/srs.md") == {"NFR-1": "It is quick"}


@pytest.mark.parametrize(
    "text",
    ["# Tool\n\n## Requirements\n\n- Python 3.11\n", "# Tool v2\n\n1. THE AUTHORS SHALL NOT BE LIABLE\n"],
)
def test_other_markdown_is_still_no_document(text):
    assert read_document(text, None, "docs/tool.md").use_cases == []


def test_sentences_outside_every_requirement_are_counted():
    loose = "## Purpose\n\nIt must be quick. It is new. It shall be cheap.\n\n"
    loose += "Priority: Must\n\nKhông phải bản cuối.\n"
    (found,) = (
        own for own in findings(STORIES + GENERAL + loose, SPEC_KIT) if own.code == "unread-sentences"
    )
    assert found.message == "2 sentences with must or shall lie outside every requirement (lines 38)."


@pytest.mark.parametrize(
    ("text", "path", "line", "mended"),
    [
        (f"###Requirement: Log in\nIt works.\n\n{SCENARIO}", OPENSPEC, 0, "### Requirement: Log in"),
        (f"### Requirement: A\n\n{SCENARIO}\n###Requirement: B\n", OPENSPEC, 6, "### Requirement: B"),
        (f"### Requirement: A\n\n{SCENARIO}\n#### Scenario: Late\n", OPENSPEC, 6, None),
        (OWN.replace("LIB-5-UC1", "LIB 5-UC1"), "specs/a.md", 2, "#### LIB-5-UC1: Return"),
        (OWN.replace("LIB-5-UC1", "LIB-5UC1"), "specs/a.md", 2, "#### LIB-5-UC1: Return"),
        ("# Returns\n\n**PRD ID:** LIB 5\n\n#### UC1: Return\n", "specs/a.md", 2, "LIB-5"),
    ],
)
def test_a_slip_that_hides_a_requirement_is_reported_on_its_line(text, path, line, mended):
    (found,) = (own for own in findings(text, path) if own.code.severity != "information")
    assert (found.span.line, [fix.text for fix in found.fixes]) == (line, [mended] if mended else [])
