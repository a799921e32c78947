"""One slip in a clean PRD is read rightly or underlined on its line, and no fix adds to the problems."""

import random
import re

import pytest

from tests.checks.marked import applied
from tests.support.command import EXAMPLE
from tests.support.library import HEAD
from uclens.base.ids import mentions
from uclens.documents.checks.outline import Complexity, document_diagnostics
from uclens.documents.chunk_cache import ChunkCache
from uclens.documents.dictionary import Dictionary
from uclens.documents.reader import read_document

LISTS = f"""{HEAD}## Use cases

### LIB-4-UC1: Borrow

**Related AC:** AC1, AC2

- **AC1:** A reader borrows a book (LIB-4-UC1-BR1).
- **AC2:** A sixth loan is refused (LIB-4-UC1-BR2).

Rules:

- **BR1:** A loan lasts three weeks.
- **BR2:** A reader has at most five loans.

### LIB-4-UC2: Return

**Related AC:** AC3, AC4

1. AC3: A reader returns a book (LIB-4-UC2-BR1).
2. AC4: A late reader pays (LIB-4-UC2-BR2).

Rules:

* BR1: Any branch takes a book back.
* BR2: Each late day costs the same.

### LIB-4-UC3: Renew

- **AC5:** A reader renews a loan (LIB-4-UC3-BR1).
- **BR1:** A loan is renewed once.
"""
CLEAN = {
    "English": (EXAMPLE / "specs/checkout/pay/SHOP-12-pay.md").read_text(encoding="utf-8"),
    "Vietnamese": (EXAMPLE / "specs/loyalty/tich-diem/SHOP-15-tich-diem.md").read_text(encoding="utf-8"),
    "lists": LISTS,
}
PLACES = {
    "heading": r"^(#+ \S+-UC\d+: )",
    "id": r"^(?:[-*] |\d\. )?(\*{0,2}(?:AC|BR|Q)\d+(?::\*\* |: | — ))|^\| (\S+-BR\d+)",
    "citation": r"(?<=[(:] )(\S+-BR\d+)(?=\))|\((\S+-BR\d+)\)|(?:Related AC|AC liên quan):\*\* (.*)",
    "marker": r"^([-*] |\d\. )\W*(?:AC|BR|Q)\d",
    "table": r"^(\| )(?:ID|\S+-BR\d+)( \| )[^|]*?( \| )[^|]*?( \|)$"
    r"|(?<=\|\n)(\|---\|---\|---\|)$(?=\n\| \S+-BR)",
}
WRONG = "x7 ;-:S"


def slips(text, place):
    """Each as the line that it is on, and the text with it."""
    for match in re.finditer(PLACES[place], text, re.M):
        for at in (at for group in range(1, len(match.groups()) + 1) for at in range(*match.span(group))):
            this, following = text[at], text[at + 1]
            typed = [following, this * 2 + following, *(wrong + following for wrong in WRONG)]
            for pair in dict.fromkeys([*typed, *([following + this] if following != "\n" else [])]):
                if pair != this + following:
                    yield text.count("\n", 0, at), text[:at] + pair + text[at + 2 :]


def reading(prd):
    """Which lines each use case has, what they end with, and which lines they cite."""
    known = prd.requirements

    def said(item):
        return (
            item.first,
            re.findall(r"\w\w+", prd.text_of(item))[-1:],
            [cited.first for cited in known.cited[item]],
        )

    scopes = [(use_case, prd.scope(use_case)) for use_case in prd.use_cases]
    return [
        (
            use_case.id,
            use_case.last,
            [said(item) for item in scope.criteria + scope.rules + scope.assumptions],
        )
        for use_case, scope in scopes
    ]


def problems(prd):
    return document_diagnostics(prd, Complexity(0, 0, 9, 999), Dictionary())


def cites_another(clean, slipped, line):
    """It names something else that exists, or a PRD that the clean text names too. Nothing could tell."""
    new = {one.written: one for one in mentions(slipped.lines[line])}
    for mention in mentions(clean.lines[line]):
        new.pop(mention.written, None)
    return any(
        mention.ticket == "SHOP-15" != clean.ticket
        or (
            mention.ticket == clean.ticket and clean.requirements.candidates(mention, clean.use_case_at(line))
        )
        for mention in new.values()
    )


def faults(clean, line, text, cache):
    slipped = read_document(text, cache)
    found = problems(slipped)
    is_underlined = any(diagnostic.span.line == line for diagnostic in found)
    if not (is_underlined or reading(slipped) == reading(clean) or cites_another(clean, slipped, line)):
        yield f"misread in silence: {slipped.lines[line]}"
    for fix in (fix for diagnostic in found for fix in diagnostic.fixes):
        if len(problems(read_document(applied(text, fix), cache))) > len(found):
            yield f"worse after {fix.title}: {slipped.lines[line]}"


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("name", CLEAN)
def test_one_slip(name, place):
    clean, cache = read_document(CLEAN[name]), ChunkCache()
    assert problems(clean) == []
    every = list(slips(clean.text, place))
    chosen = random.Random(1).sample(every, min(len(every), 60))
    assert [fault for line, text in chosen for fault in faults(clean, line, text, cache)] == []
