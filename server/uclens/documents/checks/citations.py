"""Finds the ids that a PRD cites and does not define or has mistyped, and the banned terms that it uses.

Each finding suggests what was likeliest meant. The checks of features build theirs with the same functions.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.base.i18n import _
from uclens.base.ids import Mention, mentions
from uclens.base.markdown import id_spans, prose_of
from uclens.base.text import raw_columns, slipped_start, within_a_slip
from uclens.documents.chunk import Chunk, citing_lines
from uclens.documents.definitions import leading_id
from uclens.documents.dictionary import Dictionary, plural, terms_of
from uclens.documents.document import Document
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase

_NAMES_A_PRD = re.compile(r"(?<![\w-])(?!(?:AC|BR|UC|SC|Q)-)[A-Z][A-Za-z]{1,15}-\d{1,6}\b|\.md\b")
_NAMES_AN_ASSUMPTION = re.compile(r"\b(?:assumptions?|open questions?|giả định(?: AI)?|câu hỏi mở):? $", re.I)
_POINTS = re.compile(r"(?:\b(?:see|xem)(?: thêm| also)?|\b(?:AC|BR)-?\d+(?:,| and| và)) $", re.I)
_OTHER_Q = re.compile(r"\b(?:quarters?|quý|districts?|quận)\b|\bQ\d+\W{1,2}(?:FY)?\d{2}", re.I)
_WORD = re.compile(r"[^\W_](?:[^\s\0]{0,70}[^\W_])?")
_LABELS = re.compile(r"UC|BR|AC", re.I)
_SHORT = re.compile(r"(?<![\w-])[A-Z]{1,3}[^\w\s,]?\d{1,3}[A-Z]?(?![\w-])", re.I)
_NO_OTHER_WORD = re.compile(r"(?:RB|BBR|BRR)\d+")
_OTHER_LABELS = ("TC", "US", "FR", "UI", "UX", "EC", "AF")
_LAST_LABEL = re.compile(r"(?<![^\W\d])([A-Z]{1,3})-?\d+$")
_GAPS = (",", ", ", "–")
"""What stands between the ids of a list, or the ends of a range."""
_LONGEST_ID = 150


def id_span(prd: Document, number: int, wanted: Mention | None = None) -> Span:
    """Return the span of the id `wanted` on line `number`, or by default of the line's first id.

    If the line has no such id, return the span of the whole line.
    """
    spans = id_spans(prd.lines[number], number)
    same = spans.get(wanted.written) if wanted else next(iter(spans.values()), None)
    return same[0] if same else whole_line(prd.lines, number)


def change_to(span: Span, text: str) -> tuple[Fix, ...]:
    """Offer one quick fix, which puts `text` in place of `span`."""
    return (Fix(_("Change to “{text}”").format(text=text), span, text),)


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """Pick the known id that ends as `typed` does, or else the one that is spelt most like it."""
    short = typed.rpartition("-")[2]

    def likeness(name: str) -> tuple[bool, float]:
        return name.rpartition("-")[2] == short, SequenceMatcher(None, typed, name).ratio()

    return max(known, key=likeness, default=None)


def unknown_id(span: Span, typed: str, suggestion: str | None, message: str) -> Diagnostic:
    """Report an unknown id, with any suggestion as a hint and a quick fix. `message` has an `{id}` field."""
    hint = " " + _("Did you mean {id}?").format(id=suggestion) if suggestion else ""
    return Diagnostic(
        Code.UNKNOWN_REFERENCE,
        span,
        message.format(id=typed) + hint,
        change_to(span, suggestion) if suggestion else (),
    )


def banned_term(lines: list[str], numbers: Iterable[int], dictionary: Dictionary) -> Iterator[Diagnostic]:
    message = _("“{term}” is a banned term; the dictionary says “{instead}”.")
    for number in numbers:
        for match in dictionary.banned_in(prose_of(lines[number])):
            columns, instead = raw_columns(lines[number]), dictionary.replacement(match[0])
            fixes: list[Fix] = []
            for choice in terms_of(instead):
                start, end, text = _in_its_place(match, choice, is_plural=dictionary.is_plural(match[0]))
                fixes += change_to(Span(number, columns[start], columns[end]), text)
            span = Span(number, columns[match.start()], columns[match.end()])
            yield Diagnostic(
                Code.BANNED_TERM, span, message.format(term=match[0], instead=instead), tuple(fixes)
            )


def _in_its_place(term: re.Match[str], choice: str, *, is_plural: bool) -> tuple[int, int, str]:
    """Return the start, end and new text of the edit that replaces a banned term with `choice`.

    The text keeps the term's plural and initial capital. Words of `choice` that are already next to the term
    are included in the range, so that they are not doubled.
    """
    line, (start, end), words = term.string, term.span(), choice.split()
    for cut in range(1, len(words)):
        head, tail = " ".join(words[:cut]), " ".join(words[cut:])
        if before := re.search(rf"\b{re.escape(head)} $", line[: term.start()], re.I):
            start = before.start()
        after = re.match(rf" (?:{re.escape(tail)}|({re.escape(plural(tail))}))\b", line[term.end() :], re.I)
        if after and term.end() + after.end() > end:
            end, is_plural = term.end() + after.end(), bool(after[1])
    text = plural(choice) if is_plural else choice
    return start, end, text[0].upper() + text[1:] if line[start].isupper() else text


def unknown_reference(prd: Document, unread: set[str]) -> Iterator[Diagnostic]:
    """Report each id that the PRD cites, and that is withdrawn or not defined.

    The ids in `unread` are skipped: a fault that is already reported, such as a malformed heading, hides
    them.
    """
    known = prd.requirements
    defining = {item.first: item for item in known.with_duplicates}
    headings = _heading_lines(prd)
    excused = unread | {f"UC{use_case.number}" for use_case in prd.outline.withdrawn}
    highest = {item.kind: item for item in known.all}
    for top, chunk in prd.chunks:
        for line, found in chunk.cites:
            if (number := top + line.number) not in known.unresolved:
                continue
            near = prd.use_case_at(number)
            unknown = [
                mention
                for mention in found
                if _is_unknown(prd, mention, near)
                and mention.id not in excused
                and (mention.kind != "Q" or _cites_an_assumption(prd, line.text, mention, "Q" in highest))
            ]
            if not unknown or number in headings or prd.outline.is_history(number):
                continue
            is_listing = line.number in chunk.listing_lines
            # Next to another PRD's name, a bare id is probably that PRD's.
            names = {name.casefold() for name in _NAMES_A_PRD.findall(prd.lines[number])}
            elsewhere = names - {prd.ticket.casefold()} and not is_listing
            spans = {name: iter(same) for name, same in id_spans(prd.lines[number], number).items()}
            item = defining.get(number)
            wanted = lacking(prd, near if is_listing and not item else None, item)
            beside = {mention.id for mention in set(found).difference(unknown) if not mention.implied}
            for mention in unknown:
                if (mention.ticket or not elsewhere) and not (
                    item and item.summary.mention.written == mention.written
                ):
                    span = next(spans.get(mention.written, iter(())), None)
                    meant = _likeliest(prd, mention, near, wanted, beside, highest.get(mention.kind))
                    diagnostic = _unknown(prd, span or whole_line(prd.lines, number), mention, meant)
                    yield diagnostic if span else replace(diagnostic, fixes=())


def _heading_lines(prd: Document) -> set[int]:
    """Collect the lines that head a use case, or were meant to."""
    return {line for line, _heading in prd.outline.malformed}.union(prd.outline.starts)


def unlisted(prd: Document, use_case: UseCase) -> list[Requirement]:
    """List the criteria that a use case's `Related AC` list lacks.

    These are defined outside the use case and cite one of its rules.
    """
    listed = set(prd.requirements.listed(use_case))
    return [item for item in prd.scope(use_case).criteria if item not in listed and item.home != use_case]


def _is_unknown(prd: Document, mention: Mention, near: UseCase | None) -> bool:
    if mention.implied or (mention.ticket and prd.requirements.is_foreign(mention, near)):
        return False
    if mention.kind == "UC":
        return bool(mention.ticket) and not prd.find(mention.id)
    return mention.kind in ("AC", "BR", "Q") and not prd.requirements.candidates(mention, near)


def _cites_an_assumption(prd: Document, text: str, mention: Mention, has_assumptions: bool) -> bool:
    """Tell whether an id like `Q3` means an assumption. It may be a quarter, a district or a product."""
    before, after = text[: mention.start], text[mention.end :]
    is_bracketed = before.endswith("(") and re.match(r"\)|, ?(?:Q|AC|BR)-?\d", after)
    listed_after = re.search(r"(?:\(|see |xem |giả định (?:AI )?)(?:Q\d+, ?)+$", before, re.I)
    points = is_bracketed or listed_after or _POINTS.search(before)
    if not (mention.ticket or _NAMES_AN_ASSUMPTION.search(before) or (has_assumptions and points)):
        return False
    # One that opens a line is there for people, even where it is not read.
    openings = (leading_id(line.text) for _number, line, _found in citing_lines(prd.chunks))
    return not _OTHER_Q.search(text) and all(not first or first.id != mention.id for first in openings)


@lru_cache(maxsize=1)  # Each line of a list asks in turn.
def lacking(prd: Document, lister: UseCase | None, citer: Requirement | None) -> list[Requirement]:
    """List the requirements that a line is expected to cite, as suggestions for an unknown id on it.

    For the `Related AC` list of use case `lister`, return the criteria that the list lacks, or else those
    that belong to no use case. For the criterion `citer`, return the rules of its use cases that no criterion
    cites.
    """
    if lister:
        return unlisted(prd, lister) or prd.requirements.unassigned("AC")
    if citer is None or citer.kind != "AC":
        return []
    uncited = []
    for scope in map(prd.scope, prd.use_cases):
        for rule in scope.rules if citer in scope.criteria else ():
            if all(item.kind != "AC" for item in prd.requirements.citing(rule)):
                uncited.append(rule)
    return uncited


def _likeliest(
    prd: Document,
    mention: Mention,
    near: UseCase | None,
    wanted: list[Requirement],
    beside: set[str],
    last: Requirement | None,
) -> str | None:
    """Return the known id that the unknown `mention` most likely meant, or None if there is no candidate.

    The requirements in `beside`, which the same line already cites, are never suggested.
    """
    known = prd.requirements
    alike = _slips(mention.number)
    if mention.kind == "UC":
        use_cases = (*(prd.find(f"UC{number}") for number in alike), *prd.use_cases[-1:])
        return next((use_case.id for use_case in use_cases if use_case), None)
    home = (prd.find(f"UC{mention.uc}") if mention.uc else near) if mention.kind == "BR" else None
    wanted = [item for item in wanted if item.kind == mention.kind]
    pool = [item for item in wanted if within_a_slip(mention.id, item.id)]
    pool += known.named(mention.id) + wanted[:1]
    for number in alike:
        pool += known.candidates(Mention(mention.kind, number, 0, 0), home)[:1]
    if home:
        pool += prd.scope(home).rules[-1:]
    if last and mention.kind != "Q":
        pool.append(last)
    return next((item.full_id if mention.uc else item.id for item in pool if item.id not in beside), None)


def _unknown(prd: Document, span: Span, mention: Mention, meant: str | None) -> Diagnostic:
    if mention.id in prd.requirements.withdrawn and not prd.requirements.named(mention.id):
        return unknown_id(span, mention.written, None, _("{id} is withdrawn."))
    return unknown_id(span, mention.written, meant, _("{id} is not defined in this PRD."))


def _slips(number: str) -> list[str]:
    """List the numbers that `number` may be a typo for, likeliest first.

    They are its reverse, the numbers before and after it, and itself less one digit, so the list is short
    however large the PRD is.
    """
    beside = [str(int(number) + step) for step in (-1, 1)] if number.isdigit() else []
    return [number[::-1], *beside, *(number[:at] + number[at + 1 :] for at in range(len(number)))]


class _Suspect(NamedTuple):
    """Characters of a line that may be a mistyped id."""

    line: int
    start: int
    typed: str


def mistyped_reference(
    prd: Document, reported: set[int], is_elsewhere: Callable[[str], bool]
) -> Iterator[Iterable[Diagnostic]]:
    """Report, a chunk at a time, each word that is one typo away from one of the PRD's ids.

    The lines in `reported` are skipped, as they already have a finding about a malformed definition.
    """
    skipped = reported.union(_heading_lines(prd))
    for top, chunk in prd.chunks:
        yield _mistyped_in(prd, top, chunk.remembered(_suspects, prd.ticket), skipped, is_elsewhere)


def _mistyped_in(
    prd: Document,
    top: int,
    suspects: tuple[_Suspect, ...],
    skipped: set[int],
    is_elsewhere: Callable[[str], bool],
) -> Iterator[Diagnostic]:
    done = (-1, 0)
    for suspect in suspects:
        number = top + suspect.line
        if number in skipped or prd.outline.is_history(number) or (number, suspect.start) < done:
            continue
        if meant := _meant(prd, number, suspect.typed, is_elsewhere):
            raw = prd.lines[number]
            columns, start = raw_columns(raw), prose_of(raw).find(suspect.typed)
            if start >= 0:
                done = number, suspect.start + len(suspect.typed)
                span = Span(number, columns[start], columns[start + len(suspect.typed)])
                yield unknown_id(span, suspect.typed, meant, _("{id} is not defined in this PRD."))


def _suspects(chunk: Chunk, ticket: str) -> tuple[_Suspect, ...]:
    found = []
    for line in chunk.lines:
        if line.is_prose:
            for start, typed in sorted([*_long(line.text, ticket), *_short(line.text)], key=_longest_first):
                found.append(_Suspect(line.number, start, typed))
    return tuple(found)


def _longest_first(found: tuple[int, str]) -> tuple[int, int]:
    return found[0], -len(found[1])


def _long(text: str, ticket: str) -> Iterator[tuple[int, str]]:
    """Yield the column and text of each word, or pair of words, that may be a mistyped full id.

    A candidate starts with the ticket, give or take one typo, and is not a well-formed id of this PRD. Only
    lines that contain `UC`, `BR` or `AC` are searched.
    """
    # One slip leaves one half of the ticket as it is.
    head, tail = ticket[: len(ticket) // 2].lower(), ticket[len(ticket) // 2 + 1 :].lower()
    if not ((head in text.lower() or tail in text.lower()) and _LABELS.search(text)):
        return
    ids = reversed(mentions(text))  # Of a range, its first id counts.
    own = {mention.start: mention for mention in ids if mention.ticket.casefold() == ticket.casefold()}
    rest = text
    for mention in (mention for mention in own.values() if mention.kind != "UC" and not mention.implied):
        rest = rest[: mention.start] + rest[mention.end :]
    if not (head in rest.lower() or tail in rest.lower()):
        return
    words = [word.span() for word in _WORD.finditer(text)]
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
    """Tell whether the text from the id `first` up to column `end` is well formed, so not a mistyped id.

    `SHOP-12-UC2` and `SHOP-12-UC2 BR4` are well formed. `SHOP-12-UC2-B4` is not.
    """
    if first is None:
        return False
    rest = text[first.end : end]
    return not rest or first.kind != "UC" or any(mention.start == 1 for mention in mentions(rest))


def _short(text: str) -> Iterator[tuple[int, str]]:
    """Yield the column and text of each word that may be a mistyped short id.

    A word like `B4` counts only in a comma-separated list, next to a criterion's or a rule's id. One like
    `RB4`, which can mean little else, counts anywhere.
    """
    ids = [mention for mention in mentions(text) if mention.kind in ("AC", "BR")]
    if not (ids or _NO_OTHER_WORD.search(text)):
        return
    taken: set[int] = set()
    for other in mentions(text):
        taken.update(range(other.start, other.end))
    if not (words := [word for word in _SHORT.finditer(text) if word.start() not in taken]):
        return
    after, before = set(), set()
    for other, gap in product(ids, _GAPS):
        if text.startswith(gap, other.end):
            after.add(other.end + len(gap))
        if text.endswith(gap, 0, other.start):
            before.add(other.start - len(gap))
    for word in words:
        is_in_a_list = word.start() in after or word.end() in before
        if is_in_a_list or _NO_OTHER_WORD.fullmatch(word[0]):
            yield word.start(), word[0]


def is_another_label(prd: Document, label: str) -> bool:
    """Tell whether an id's letters are a prefix in their own right, and not a typo for `AC` or the like.

    That holds for common prefixes such as `TC`, and for any other that the PRD uses more than once.
    """
    if label in ("AC", "BR", "UC", "Q"):
        return False
    return label in _OTHER_LABELS or len(re.findall(rf"(?<![^\W\d]){label}-?\d", prd.text)) > 1


def _meant(prd: Document, number: int, typed: str, is_elsewhere: Callable[[str], bool]) -> str | None:
    names = prd.requirements.spellings.near(typed)
    if not names or not _is_a_slip(prd, number, typed, names, is_elsewhere):
        return None
    citer, near = _requirement_at(prd, number), prd.use_case_at(number)
    wanted = lacking(prd, None if citer else near, citer) or (prd.scope(near).rules if near else [])
    likely = {item.id for item in wanted} | {item.full_id for item in wanted}
    beside = {mention.written for mention in mentions(prd.lines[number])}
    return min(names, key=lambda name: (name in beside, _digits(name) != _digits(typed), name not in likely))


def _requirement_at(prd: Document, number: int) -> Requirement | None:
    items = prd.requirements.all
    index = bisect_right(items, number, key=lambda item: item.first) - 1
    return items[index] if index >= 0 and number <= items[index].last else None


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _is_a_slip(
    prd: Document, number: int, typed: str, names: list[str], is_elsewhere: Callable[[str], bool]
) -> bool:
    """Tell whether `typed` is a mistyped id, and not something that the author meant to write.

    `names` are the PRD's ids that are within one typo of it.
    """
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
    """Tell whether the id `read` has another ticket only because this PRD's ticket was mistyped.

    A similar ticket is not enough: in PRD `SHOP-12`, `SHOP-13-UC1` may refer to a PRD that is kept elsewhere
    or not yet written.
    """
    item = _requirement_at(prd, number)
    defines = item and item.first == number and item.summary.mention.written == read.written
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
