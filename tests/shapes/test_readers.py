"""Each shape of document, as people write it."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from uclens.base.ids import mentions, uc_key
from uclens.documents.chunk_cache import ChunkCache
from uclens.documents.reader import read_document, read_numbered, ticket_of
from uclens.features.goal_reader import goals_of

SAMPLES = Path(__file__).parents[1] / "data" / "shapes"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def read(text, path="docs/hire.md"):
    """The texts of each use case's criteria, by its id."""
    document = read_document(text, None, path)
    return {
        item.id: list(map(document.text_of, document.scope(item).criteria)) for item in document.use_cases
    }


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", EXPECTED)
def test_the_samples(name):
    one_flow = 1
    counts = [one_flow if count is None else count for count in EXPECTED[name]]
    assert list(map(len, read(sample(name), name).values())) == counts


@pytest.mark.parametrize("name", EXPECTED)
def test_as_windows_or_a_mac_saves_them(name):
    saved = "\ufeff" + unicodedata.normalize("NFD", sample(name)).replace("\n", "\r\n")
    assert read(saved, name) == read(sample(name), name)


@pytest.mark.parametrize(
    ("path", "heading", "use_case"),
    [
        ("specs/001-hire/spec.md", "User Story 10234 - Hire (Priority: P1)", "UC10234"),
        (".kiro/specs/hire/requirements.md", "Requirement 10234", "UC10234"),
        ("docs/epics.md", "Story 10234.1: Hire", "UC10234.1"),
    ],
)
def test_a_story_may_have_a_trackers_number(path, heading, use_case):
    text = f"### {heading}\n\n**Acceptance Criteria**:\n\n1. The dock SHALL open\n"
    found = {uc_id.rpartition("-")[2]: criteria for uc_id, criteria in read(text, path).items()}
    assert found == {use_case: ["The dock SHALL open"]}


@pytest.mark.parametrize("name", EXPECTED)
def test_an_edit_to_words_links_no_document_anew(name):
    cache, text = ChunkCache(), sample(name) + "\n\nThe end"
    before = read_document(text, cache, name).requirements
    assert read_document(text + "ing", cache, name).requirements is before


def test_a_year_is_no_number_of_a_kiro_requirement():
    assert read("### Roadmap 2027\n\n1. The dock SHALL open\n", ".kiro/specs/hire/requirements.md") == {}


def test_spec_kit_with_translated_labels():
    text = "### Historia 2 - Devolver (Prioridad: P1)\n\n**Casos**:\n\n1. Uno\n2. Dos\n\n### Y\n\n- ¿Y?\n"
    assert read(text, "specs/004-bike/spec.md") == {"004-bike-UC2": ["Uno", "Dos"]}


def test_kiro_counts_each_item_and_names_a_requirement_after_its_story():
    text = sample(name := ".kiro/specs/bike-hire/requirements.md") + "4. AND it SHALL beep\n   - twice\n"
    assert read(text, name)["bike-hire-UC1"][3:] == ["AND it SHALL beep\ntwice"]
    assert read_document(text, None, name).use_cases[0].name == "Hire a bike"


def test_an_openspec_requirement_keeps_its_id_when_another_comes_before_it():
    text = sample(name := "openspec/specs/bike-hire/spec.md")
    more = text.replace("### Req", "### Requirement: Docks\nThey SHALL lock.\n\n### Req")
    removed = "\n## REMOVED Requirements\n\n### Requirement: Coins\n"
    assert list(read(more + removed, name))[1:] == list(read(text, name))


def test_bmad_with_a_lettered_story_and_a_list_under_a_step():
    text = sample(name := "_bmad-output/planning-artifacts/epics.md").replace("1.1", "1.4b")
    (criteria,) = read(
        text + "**And** I see:\n- why\n- where to go\n\n**Technical Notes:**\n- a table\n", name
    ).items()
    assert criteria[0] == "epics-UC1.4b"
    assert criteria[1][1:] == [
        "Given a broken bike\nWhen I scan it\nThen it stays locked\nAnd I see:\nwhy\nwhere to go"
    ]


@pytest.mark.parametrize(
    ("heading", "uc_id"),
    [
        ("AUTH-001: Sign in", "hire-AUTH-UC001"),
        ("TS007: Sign in", "hire-TS-UC007"),
        ("A1 — Sign in", "hire-A-UC1"),
        ("🔑 US-12 Sign in", "hire-UC12"),
        ("3.1 FR-001: Sign in", "hire-UC001"),
        ("UC-9.1. Sign in", "hire-UC9.1"),
        ("UC-RO-001: Sign in", "hire-RO-UC001"),
        ("Use case 4: Sign in", "hire-UC4"),
        ("Sign in (UC12)", "hire-UC12"),
        ("2.2.1. Sign in", "hire-UC2.2.1"),
    ],
)
def test_headings(heading, uc_id):
    document = read_document(
        f"# Stories\n\n### {heading}\n\n**Acceptance Criteria**\n- It works\n", None, "hire.md"
    )
    assert [(item.id, item.name) for item in document.use_cases] == [(uc_id, "Sign in")]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "Acceptance criteria:\n- [x] One\n  - detail\n- [ ] Two\n\n**Priority:** high",
            ["One\ndetail", "Two"],
        ),
        ("**AC:**\n\n**Success:**\n- One\n\n**Errors:**\n- Two\n\n**Notes:**\n- no", ["One", "Two"]),
        ("### Acceptance Criteria\n\n1. One\n\n### Tasks\n\n- no", ["One"]),
        ("**Acceptance Criteria**\n\n| Case | Result |\n|-|-|\n| a | b |\n| c | d |", ["a | b", "c | d"]),
        (
            "```gherkin\nFeature: f\nScenario: A\n  When a\n  Then b\n\nScenario: B\n  When c\n  Then d\n```",
            ["Scenario: A\nWhen a\nThen b", "Scenario: B\nWhen c\nThen d"],
        ),
        (
            "**Main flow:**\n1. Scan\n2. Ride\n\n**Extensions:**\n\n1a. No code\n1a1. Type it\n2a. Flat tyre",
            ["Main flow:\nScan\nRide", "1a. No code 1a1. Type it", "2a. Flat tyre"],
        ),
        (
            "| Mục | Nội dung |\n|-|-|\n| Luồng chính | 1. Quét<br>2. Đi |\n"
            "| Luồng lỗi | E1: Hỏng<br>E2: Hết pin |",
            ["Luồng chính:\nQuét\nĐi", "E1: Hỏng", "E2: Hết pin"],
        ),
        ("**Main flow:**\n1. Scan\n\n**Alternative flows:** None", ["Main flow:\nScan"]),
    ],
)
def test_criteria_and_flows(body, expected):
    assert read(f"### UC-01: Hire\n\n{body}\n") == {"hire-UC01": expected}


def test_criteria_keep_the_numbers_that_are_typed():
    document = read_document(
        "## US-2: Hire\n\n**Acceptance Criteria**\n- AC4: One\n- AC5: Two\n", None, "hire.md"
    )
    assert [item.id for item in document.requirements.all] == ["AC4", "AC5"]


def test_a_flow_is_no_part_of_the_precondition_above_it():
    document = read_numbered(sample("docs/flow-after-precondition.md"))
    ((_line, field),) = document.fields(document.use_cases[0], "precondition")
    assert field.values == ("The rider is signed in",)


def test_numbered_criteria_are_read_as_ever_beside_a_flow():
    text = sample("docs/flow-after-precondition.md") + "\n**AC1:** It opens.\n"
    assert not read_document(text).outline.stories


@pytest.mark.parametrize(
    "text",
    [
        "# Tool\n\n## Use case 1: Logging\n\nCall `log`.\n",
        "## [1.2.0]\n\n### Fixed\n\n- UC-12: a crash\n",
        "### User Story 1 - [Brief Title] (Priority: P1)\n\n**Acceptance Scenarios**:\n\n1. [state]\n",
        "# Plan\n\n## Acceptance criteria\n\n- It is fast\n",
    ],
)
def test_other_markdown_has_no_use_case(text):
    assert read(text) == {}


@pytest.mark.parametrize(
    ("path", "ticket"),
    [
        ("docs/Câu chuyện.md", "cau-chuyen"),
        ("docs/shop/stories.md", "shop-stories"),
        ("UC-07_Pay.md", "07-pay"),
    ],
)
def test_tickets(path, ticket):
    assert ticket_of(path) == ticket


@given(st.lists(st.sampled_from([*"/-_. 7需", "uc", "AC", "br", "docs", "spec", "x" * 20])).map("".join))
def test_any_path_gives_ids_that_are_read_back(path):
    ticket = ticket_of(f"{path}.md")
    (mention,) = mentions(f"{ticket}-UC1.4b-SC2")
    assert (mention.ticket, mention.uc) == uc_key(f"{ticket}-UC1.4b") == (ticket, "1.4b")


LINES = sorted(
    {line for name in EXPECTED for line in sample(name).splitlines()} | {"| Main flow | a<br>b |", "|-|-|"}
)


@given(st.lists(st.sampled_from(LINES), max_size=30).map("\n".join), st.sampled_from(sorted(EXPECTED)))
def test_any_mixture_is_read(text, path):
    document = read_document(text, None, path)
    for use_case in document.use_cases:
        assert use_case.first <= use_case.last < len(document.lines)
        assert all(goal.id.startswith("AC") for goal in goals_of(document, use_case, []).items.values())


@pytest.mark.parametrize("label", ["**AC:**", "### Akzeptanzkriterien", "AC:", "__AC__"])
def test_a_story_with_no_number_is_read_under_any_label_of_criteria(label):
    document = read_document(f"# Bikes\n\n## Hire\n\n{label}\n\n- The dock opens\n", None, "docs/bikes.md")
    assert list(map(document.text_of, document.requirements.all)) == ["The dock opens"]
