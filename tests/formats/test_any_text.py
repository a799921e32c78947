import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.library import BORROW, HEAD, RETURN, RULES
from uclens.agents.payload import references, shared_references
from uclens.agents.scenarios.criterion_steps import split_criterion
from uclens.base.errors import InputError
from uclens.base.markdown import read_markdown
from uclens.documents.checks.outline import Complexity, document_diagnostics
from uclens.documents.chunk_cache import ChunkCache
from uclens.documents.definitions import lines_of_row
from uclens.documents.design_spec import read_design_spec
from uclens.documents.dictionary import Dictionary, read_dictionary
from uclens.documents.reader import read_numbered
from uclens.documents.words import visible
from uclens.features.goal_reader import goals_with_design
from uclens.workspace.settings import read_settings

START = (
    f"{HEAD}**AC1:** One (BR1).\n\n**AC10:** Ten.\n\n"
    f"{BORROW}Related AC: AC1\n\n{RULES}| BR1 | A rule |\n\n{RETURN}"
)
FRAGMENTS = [
    "\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "\u00a0", "\u2028", "\ufeff", "\0", "😀",
    "e\u0302\u0301", "#", "## ", "\n```\n", "\n```js\n", "<!--", "-->", "\n---\n", "---\nid: x\n", "~~",
    "**", "> ", "- ", "|", ": ", "<s>", "</s>", "\n| x |\n|-|\n| y |\n", RULES, BORROW, RETURN, "UC3",
    "AC1", "AC7–AC9", "BR1", "PAY-UC1-BR2", "Q1", "AC-UI1", "basket", "\n## Change Log\n",
    "\n## Wireframe\n", "\n## Banned Terms\n", "\n## Screen 1\n", "\nRelated AC: ", "\n**AC20:** ",
    "when ", " → ", "; ", "Given ", "otherwise", ", ",
]  # fmt: skip
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)
edits = st.lists(st.tuples(st.integers(0, len(START)), st.integers(0, 12), texts), min_size=1, max_size=6)
DICTIONARY = Dictionary({"basket": "cart"})
DESIGN = read_design_spec("| ID | Criterion |\n|-|-|\n| AC-UI1 | Shows BR1 |\n| AC-UI2 | Shows BR2 |")
LINKED = (
    f"{HEAD}## Conventions\n\nDays count.\n\n**AC1:** One (BR1).\n\n**AC5:** Five (BR2, Q1).\n\n"
    f"**AC6:** Six.\n\n{BORROW}Related AC: AC1, AC6\n\nSee BR3.\n\n{RULES}| BR1 | A rule, as BR2 |\n\n"
    f"{RETURN}**AC7:** Own.\n\n{RULES}| BR2 | Another |\n\n## Rules\n\n**BR3:** Shared.\n\n"
    "## Assumptions\n\n- **Q1:** Guessed.\n\n## Change Log\n\n**BR4:** Old.\n"
)
keystrokes = st.lists(
    st.tuples(st.integers(0, len(LINKED)), st.integers(0, 1), st.sampled_from(["", *"a2 \n#*|~:"])),
    min_size=4,
    max_size=12,
)


def analysis(prd):
    diagnostics = document_diagnostics(prd, Complexity(len(prd.use_cases), prd.line_count, 1, 9), DICTIONARY)
    for span in (diagnostic.span for diagnostic in diagnostics):
        assert 0 <= span.start <= span.end <= len(prd.lines[span.line])
    shared = shared_references(prd, DICTIONARY, "web")
    per_use_case = [
        (goals_with_design(prd, one, DESIGN), references(prd, one, shared, DICTIONARY, "web"))
        for one in prd.use_cases
    ]
    return prd.outline, diagnostics, per_use_case


@settings(max_examples=250)
@given(st.tuples(st.just(START), edits) | st.tuples(st.just(LINKED), keystrokes))
def test_reading_after_any_edits_equals_reading_afresh(case):
    (text, changes), cache = case, ChunkCache()
    analysis(read_numbered(text, cache))
    for start, length, typed in changes:
        text = text[:start] + typed + text[start + length :]
        assert analysis(read_numbered(text, cache)) == analysis(read_numbered(text))


@settings(max_examples=150)
@given(st.lists(texts, max_size=4).map("".join))
def test_any_text_can_be_read(text):
    assert all(one.first <= one.last for one in read_numbered(HEAD + text).use_cases)
    analysis(read_numbered(text + BORROW + text))
    assert all(item.id for item in read_design_spec(text).items)
    assert all(read_dictionary(text).banned)
    assert split_criterion(text)
    with suppress(InputError):
        read_settings(text, "context.yaml")


@given(st.lists(st.sampled_from(["<!--", "-->", "<!-->", "a", " ", "-"]), max_size=12).map("".join))
def test_only_a_comment_that_ends_is_unseen(text):
    assert visible(text) == re.sub("<!--.*?-->", " ", text)


def test_an_edit_rereads_only_its_own_piece():
    cache = ChunkCache()
    before = {chunk for _top, chunk in read_numbered(START, cache).chunks}
    after = [chunk for _top, chunk in read_numbered(START.replace("A rule", "A new\nrule"), cache).chunks]
    assert [chunk.lines[0].text for chunk in after if chunk not in before] == ["LIB-4-UC1: Borrow"]


@pytest.mark.parametrize(
    ("old", "new", "relinked"),
    [
        ("A rule,", "A new rule,", False),
        ("Days", "Nights and days", False),
        ("Days", "Nights\n\nand days", True),
        ("as BR2", "as BR3", True),
    ],
)
def test_only_an_edit_to_ids_or_to_the_number_of_lines_links_the_requirements_anew(old, new, relinked):
    cache = ChunkCache()
    analysis(before := read_numbered(LINKED, cache))
    prd = read_numbered(LINKED.replace(old, new), cache)
    goals = goals_with_design(prd, prd.use_cases[0], DESIGN)
    assert (prd.requirements is not before.requirements) == relinked
    assert goals == analysis(read_numbered(prd.text))[2][0][0] != analysis(read_numbered(LINKED))[2][0][0]


@settings(max_examples=400)
@given(st.sampled_from(["", "- ", " - "]), st.text("aĐ", min_size=1, max_size=1), texts)
def test_a_line_in_a_cell_reads_the_same_with_and_without_the_parser(bullet, letter, rest):
    typed = bullet + letter + re.sub("[\r\n]", "", rest)
    lines = read_markdown(typed.strip()).lines
    assert lines_of_row(f"| BR1 | {typed.replace('|', chr(92) + '|')} |") == [line.text for line in lines]
