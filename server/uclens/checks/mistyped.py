"""Citations that a slip has turned into another PRD's id, or into no id at all."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from uclens.checks.citations import lacking
from uclens.checks.words import unknown_id
from uclens.diagnostics import Diagnostic, Span
from uclens.formats.documents.chunk import Chunk
from uclens.formats.documents.document import Document
from uclens.formats.documents.requirements import Requirement
from uclens.formats.ids import Mention, mentions
from uclens.formats.slips import Spellings, slipped_start
from uclens.formats.source_line import prose_of
from uclens.formats.text import raw_columns
from uclens.i18n import _

_WORD = re.compile(r"[^\W_](?:[^\s\0]{0,70}[^\W_])?")
_LABELS = re.compile(r"UC|BR|AC", re.I)
_SHORT = re.compile(r"(?<![\w-])[A-Z]{1,3}[^\w\s,]?\d{1,3}[A-Z]?(?![\w-])", re.I)
_NO_OTHER_WORD = re.compile(r"(?:RB|BBR|BRR)\d+")
_OTHER_LABELS = ("TC", "US", "FR", "UI", "UX", "EC", "AF")
_LAST_LABEL = re.compile(r"(?<![^\W\d])([A-Z]{1,3})-?\d+$")
_GAPS = (",", ", ")
"""Between the ids of a list."""
_LONGEST_ID = 150


class _Suspect(NamedTuple):
    """Characters of a line that may be a mistyped id."""

    line: int
    start: int
    typed: str


def mistyped_reference(
    prd: Document, reported: set[int], is_elsewhere: Callable[[str], bool]
) -> Iterator[Diagnostic]:
    """`reported` are the lines whose first id has a finding already."""
    headings = {line for line, _heading in prd.outline.malformed} | {uc.first for uc in prd.use_cases}
    for top, chunk in prd.chunks:
        done = (-1, 0)
        for suspect in chunk.remembered(_suspects, prd.ticket):
            number = top + suspect.line
            if number in headings or number in reported or prd.is_history(number):
                continue
            if (number, suspect.start) >= done and (
                meant := _meant(prd, number, suspect.typed, is_elsewhere)
            ):
                raw = prd.lines[number]
                columns, start = raw_columns(raw), prose_of(raw).find(suspect.typed)
                if start >= 0:
                    done = number, suspect.start + len(suspect.typed)
                    span = Span(number, columns[start], columns[start + len(suspect.typed)])
                    yield unknown_id(span, suspect.typed, meant, _("{id} is not defined in this PRD."))


def _suspects(chunk: Chunk, ticket: str) -> tuple[_Suspect, ...]:
    return tuple(
        _Suspect(line.number, start, typed)
        for line in chunk.lines
        if line.is_prose
        for start, typed in sorted([*_long(line.text, ticket), *_short(line.text)], key=_longest_first)
    )


def _longest_first(found: tuple[int, str]) -> tuple[int, int]:
    return found[0], -len(found[1])


def _long(text: str, ticket: str) -> Iterator[tuple[int, str]]:
    """Words, and pairs of them, that hold a label and are no whole id of this PRD."""
    if not _LABELS.search(text):
        return
    ids = reversed(mentions(text))  # Of a range, its first id counts.
    own = {mention.start: mention for mention in ids if mention.ticket.casefold() == ticket.casefold()}
    words = [word.span() for word in _WORD.finditer(text)]
    # One slip leaves one half of the ticket as it is.
    head, tail = ticket[: len(ticket) // 2].lower(), ticket[len(ticket) // 2 + 1 :].lower()
    for index, (start, _end) in enumerate(words):
        opening = text[start : start + len(ticket) + 1].lower()
        if not (opening.startswith(head) or tail in opening):
            continue
        for _start, end in words[index : index + 2]:
            typed = text[start:end]
            if _may_be_a_full_id(typed, ticket) and not _is_whole(own.get(start), end, text):
                yield start, typed


def _may_be_a_full_id(typed: str, ticket: str) -> bool:
    return len(ticket) + 2 < len(typed) < _LONGEST_ID and bool(slipped_start(typed, ticket))


def _is_whole(first: Mention | None, end: int, text: str) -> bool:
    """`SHOP-12-UC2` is whole, and so is `SHOP-12-UC2 BR4`. `SHOP-12-UC2-B4` is not."""
    if first is None:
        return False
    rest = text[first.end : end]
    return not rest or first.kind != "UC" or any(mention.start == 1 for mention in mentions(rest))


def _short(text: str) -> Iterator[tuple[int, str]]:
    """`B4` may be anything, but not in a list of rules."""
    ids = [mention for mention in mentions(text) if mention.kind in ("AC", "BR")]
    if not (ids or _NO_OTHER_WORD.search(text)):
        return
    taken = {at for other in mentions(text) for at in range(other.start, other.end)}
    after = {other.end + len(gap) for other in ids for gap in _GAPS if text.startswith(gap, other.end)}
    before = {other.start - len(gap) for other in ids for gap in _GAPS if text.endswith(gap, 0, other.start)}
    for word in _SHORT.finditer(text):
        is_in_a_list = word.start() in after or word.end() in before
        if word.start() not in taken and (is_in_a_list or _NO_OTHER_WORD.fullmatch(word[0])):
            yield word.start(), word[0]


def is_another_label(prd: Document, label: str) -> bool:
    """`TC` is no slip, and nor is any label that the PRD has more than once."""
    if label in ("AC", "BR", "UC", "Q"):
        return False
    return label in _OTHER_LABELS or len(re.findall(rf"(?<![^\W\d]){label}-?\d", prd.text)) > 1


def _meant(prd: Document, number: int, typed: str, is_elsewhere: Callable[[str], bool]) -> str | None:
    names = prd.by_shape(None, "spellings", lambda: Spellings(_ids(prd))).near(typed)
    if not names or not _is_a_slip(prd, number, typed, names, is_elsewhere):
        return None
    citer, near = _requirement_at(prd, number), prd.use_case_at(number)
    wanted = lacking(prd, None if citer else near, citer) or (prd.scope(near).rules if near else [])
    likely = {name for item in wanted for name in (item.id, item.full_id)}
    beside = {mention.written for mention in mentions(prd.lines[number])}
    return min(names, key=lambda name: (name in beside, _digits(name) != _digits(typed), name not in likely))


def _requirement_at(prd: Document, number: int) -> Requirement | None:
    items = prd.requirements.all
    index = bisect_right(items, number, key=lambda item: item.first) - 1
    return items[index] if index >= 0 and number <= items[index].last else None


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _ids(prd: Document) -> Iterator[str]:
    yield from (use_case.id for use_case in prd.use_cases)
    for item in prd.requirements.all:
        if item.kind != "Q":
            yield item.id
            yield f"{item.home.id}-{item.id}" if item.home else f"{prd.ticket}-{item.id}"


def _is_a_slip(
    prd: Document, number: int, typed: str, names: list[str], is_elsewhere: Callable[[str], bool]
) -> bool:
    """`names` are the ids within a slip of what is typed."""
    if read := next(
        (mention for mention in mentions(typed) if mention.end - mention.start == len(typed)), None
    ):
        return _has_a_slipped_ticket(prd, number, read) and not is_elsewhere(read.ticket)
    label = _LAST_LABEL.search(typed)
    # `SHOP-12 UC2` is as clear as with a dash, and `SHOP-12-UCn` in a sentence may stand for any.
    dashed = prd.ticket + re.sub(r"[\W_]", "-", typed.removeprefix(prd.ticket))
    is_only_parted = dashed in names
    is_a_pattern = len(_digits(typed)) < len(_digits(names[0])) and not _requirement_at(prd, number)
    return not (is_only_parted or is_a_pattern or (label and is_another_label(prd, label[1])))


def _has_a_slipped_ticket(prd: Document, number: int, read: Mention) -> bool:
    """`SHOP-13-UC1` may well be of a PRD that is kept elsewhere, or is not yet written."""
    item = _requirement_at(prd, number)
    defines = item and item.first == number and item.definition.mention.written == read.written
    if defines or not prd.requirements.is_foreign(read, prd.use_case_at(number)):
        return False
    heads_a_use_case = any(use_case.ticket == read.ticket for use_case in prd.use_cases)
    if heads_a_use_case or re.search(rf"(?<![\w-]){re.escape(read.ticket)}(?![\w-])", prd.text):
        return False
    if read.kind == "BR" and item and item.kind == "AC":
        return True
    is_swapped = sorted(read.ticket) == sorted(prd.ticket)
    keeps_its_number = _digits(read.ticket) == _digits(prd.ticket) != []
    return keeps_its_number or (is_swapped and read.kind != "UC")
