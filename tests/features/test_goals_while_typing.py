"""What is kept of the goals from one keystroke to the next is what a fresh reading gives."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.library import BORROW, HEAD, RETURN, RULES
from uclens.documents.chunk_cache import ChunkCache
from uclens.documents.design_spec import read_design_spec
from uclens.documents.reader import read_numbered
from uclens.features.goal_reader import goals_with_design

PRD = (
    f"{HEAD}## Scope\n\nAC1 comes first.\n\nBR3 and Q2 hold for members.\n\n"
    "## Criteria\n\n**AC1:** One (BR1).\n\n**AC2:** Two (BR3).\n\nA remark on it.\n\n"
    "**AC5:** Five (BR2, Q1).\n\n**AC6:** Six (UC3-BR1, BR4).\n\n"
    f"{BORROW}Related AC: AC1, AC2\n\nSee BR4, UC3 and Q3.\n\n{RULES}| BR1 | A rule, as BR2 |\n\n"
    f"{RETURN}```\nAC6 or BR5\n```\n\n**AC7:** Own.\n\n{RULES}| BR2 | Another |\n\n"
    f"#### LIB-4-UC3: Renew\n\n{RULES}| BR1 | A first one again |\n| BR4 | As AC7 |\n\n"
    "## Rules\n\n**BR3:** Shared.\n\n## Wireframe\n\n### Desk\n\nShows AC5.\n\n### Shelf\n\nShows BR3.\n\n"
    "## Assumptions\n\n- **Q1:** Guessed, like Q3.\n- **Q2:** Guessed for BR2.\n"
)
DESIGNS = [None, read_design_spec("| ID | Criterion |\n|-|-|\n| AC-UI1 | Shows BR2 |\n| AC-UI2 | As AC6 |")]
IDS = ["AC1", "AC2", "AC3", "AC5", "AC6", "AC7", "BR1", "BR2", "BR3", "BR4", "BR5", "Q1", "Q3", "UC2", "UC3"]


def another_id(text, place, short_id):
    found = list(re.finditer(r"(?:AC|BR|UC|Q)\d", text))
    start, end = found[place % len(found)].span()
    return text[:start] + short_id + text[end:]


def with_line(text, place, line):
    lines = text.split("\n")
    lines.insert(place % len(lines), line)
    return "\n".join(lines)


def a_definition(text, place, short_id):
    return with_line(text, place, f"\n**{short_id}:** New, as BR2.\n")


def a_citation(text, place, short_id):
    return with_line(text, place, f"As {short_id}.")


def a_word(text, place, _short_id):
    ends = [found.end() for found in re.finditer(r"[a-z]{3}", text)]
    end = ends[place % len(ends)]
    return f"{text[:end]}s{text[end:]}"


def a_line_less(text, place, _short_id):
    lines = text.split("\n")
    del lines[place % len(lines)]
    return "\n".join(lines)


def goals(prd, design, count=None):
    return [goals_with_design(prd, use_case, design) for use_case in prd.use_cases[:count]]


edits = st.tuples(
    st.sampled_from([another_id, a_definition, a_citation, a_word, a_line_less]),
    st.sampled_from(range(100)),
    st.sampled_from(IDS),
)
questions = st.tuples(st.sampled_from(DESIGNS), st.sampled_from([None, None, 1, 0]))
"""Not every use case has a feature, nor every feature a design spec."""


@settings(max_examples=150)
@given(st.lists(st.tuples(edits, questions), min_size=3, max_size=6))
def test_after_edits_to_ids_and_words_the_goals_equal_fresh_ones(steps):
    text, cache = PRD, ChunkCache()
    for design in DESIGNS:
        goals(read_numbered(text, cache), design)
    for (edit, place, short_id), question in steps:
        text = edit(text, place, short_id)
        assert goals(read_numbered(text, cache), *question) == goals(read_numbered(text), *question)


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("Another", "Yet another", [True, False, True]),
        ("One (BR1)", "One (BR1, Q1)", [False, True, True]),
        ("for BR2.\n", "for BR2.\n- **Q3:** Now defined.\n", [False, False, True]),
    ],
)
def test_an_edit_leaves_the_goals_of_other_use_cases_as_they_are(old, new, kept):
    cache = ChunkCache()
    before, after = (goals(read_numbered(text, cache), None) for text in (PRD, PRD.replace(old, new)))
    pairs = zip(before, after, strict=True)
    assert [one.items is other.items and one.context is other.context for one, other in pairs] == kept
