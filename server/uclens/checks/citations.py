"""Ids that a PRD cites and does not define, and what was likeliest meant."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from uclens.checks.words import unknown_id
from uclens.diagnostics import Diagnostic, Span, whole_line
from uclens.formats.documents.definitions import leading_id
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.ids import Mention
from uclens.formats.slips import within_a_slip
from uclens.formats.source_line import id_spans
from uclens.i18n import _

_NAMES_A_PRD = re.compile(r"(?<![\w-])(?!(?:AC|BR|UC|SC|Q)-)[A-Z][A-Za-z]{1,15}-\d{1,6}\b|\.md\b")
_NAMES_AN_ASSUMPTION = re.compile(r"\b(?:assumptions?|open questions?|giả định(?: AI)?|câu hỏi mở):? $", re.I)
_POINTS = re.compile(r"(?:\b(?:see|xem)(?: thêm| also)?|\b(?:AC|BR)-?\d+(?:,| and| và)) $", re.I)
_OTHER_Q = re.compile(r"\b(?:quarters?|quý|districts?|quận)\b|\bQ\d+\W{1,2}(?:FY)?\d{2}", re.I)


def unknown_reference(prd: Document, unread: set[str]) -> Iterator[Diagnostic]:
    """`unread` are the ids that are missing because of a fault with a finding of its own."""
    known = prd.requirements
    defined = known.all + [pair[0] for pair in known.duplicates]
    defining = {item.first: item for item in defined}
    headings = {line for line, _heading in prd.outline.malformed} | {uc.first for uc in prd.use_cases}
    excused = unread | {f"UC{use_case.number}" for use_case in prd.outline.withdrawn}
    highest = {item.kind: item for item in known.all}
    for top, chunk in prd.chunks:
        for line, found in chunk.cites:
            number = top + line.number
            near = prd.use_case_at(number)
            unknown = [
                mention
                for mention in found
                if _is_unknown(prd, mention, near)
                and mention.id not in excused
                and (mention.kind != "Q" or _cites_an_assumption(prd, line.text, mention, "Q" in highest))
            ]
            if not unknown or number in headings or prd.is_history(number):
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
                    item and item.definition.mention.written == mention.written
                ):
                    span = next(spans.get(mention.written, iter(())), None)
                    meant = _likeliest(prd, mention, near, wanted, beside, highest.get(mention.kind))
                    diagnostic = _unknown(prd, span or whole_line(prd.lines, number), mention, meant)
                    yield diagnostic if span else replace(diagnostic, fixes=())


def unlisted(prd: Document, use_case: UseCase) -> list[Requirement]:
    """The criteria that cite a use case's rules, and that its `Related AC` lacks."""
    listed = set(prd.requirements.listed(use_case))
    return [item for item in prd.scope(use_case).criteria if item not in listed and item.home != use_case]


def _is_unknown(prd: Document, mention: Mention, near: UseCase | None) -> bool:
    if mention.implied or (mention.ticket and prd.requirements.is_foreign(mention, near)):
        return False
    if mention.kind == "UC":
        return bool(mention.ticket) and not prd.find(mention.id)
    return mention.kind in ("AC", "BR", "Q") and not prd.requirements.candidates(mention, near)


def _cites_an_assumption(prd: Document, text: str, mention: Mention, has_assumptions: bool) -> bool:
    """`Q3` may also be a quarter, a district or a product."""
    before, after = text[: mention.start], text[mention.end :]
    is_bracketed = before.endswith("(") and re.match(r"\)|, ?(?:Q|AC|BR)-?\d", after)
    listed_after = re.search(r"(?:\(|see |xem |giả định (?:AI )?)(?:Q\d+, ?)+$", before, re.I)
    points = is_bracketed or listed_after or _POINTS.search(before)
    if not (mention.ticket or _NAMES_AN_ASSUMPTION.search(before) or (has_assumptions and points)):
        return False
    # One that opens a line is there for people, even where it is not read.
    openings = (leading_id(line.text) for _top, chunk in prd.chunks for line, _found in chunk.cites)
    return not _OTHER_Q.search(text) and all(not first or first.id != mention.id for first in openings)


@lru_cache(maxsize=1)  # Each line of a list asks in turn.
def lacking(prd: Document, lister: UseCase | None, citer: Requirement | None) -> list[Requirement]:
    """What a list of criteria lacks; or for a criterion, the uncited rules of the use cases that have it."""
    if lister:
        return unlisted(prd, lister) or prd.unassigned_criteria
    if citer is None or citer.kind != "AC":
        return []
    known = prd.requirements
    scopes = (prd.scope(use_case) for use_case in prd.use_cases)
    rules = [rule for scope in scopes if citer in scope.criteria for rule in scope.rules]
    return [rule for rule in rules if all(item.kind != "AC" for item in known.citing(rule))]


def _likeliest(
    prd: Document,
    mention: Mention,
    near: UseCase | None,
    wanted: list[Requirement],
    beside: set[str],
    last: Requirement | None,
) -> str | None:
    """Never an id that is `beside` it on its line."""
    known = prd.requirements
    alike = _slips(mention.number)
    if mention.kind == "UC":
        use_cases = (*(prd.find(f"UC{number}") for number in alike), *prd.use_cases[-1:])
        return next((use_case.id for use_case in use_cases if use_case), None)
    home = (prd.find(f"UC{mention.uc}") if mention.uc else near) if mention.kind == "BR" else None
    wanted = [item for item in wanted if item.kind == mention.kind]
    pool = [
        *(item for item in wanted if within_a_slip(mention.id, item.id)),
        *known.named(mention.id),
        *wanted[:1],
        *(
            item
            for number in alike
            for item in known.candidates(Mention(mention.kind, number, 0, 0), home)[:1]
        ),
        *(prd.scope(home).rules[-1:] if home else []),
        *([last] if last and mention.kind != "Q" else []),
    ]
    return next((item.full_id if mention.uc else item.id for item in pool if item.id not in beside), None)


def _unknown(prd: Document, span: Span, mention: Mention, meant: str | None) -> Diagnostic:
    if mention.id in prd.requirements.withdrawn and not prd.requirements.named(mention.id):
        return unknown_id(span, mention.written, None, _("{id} is withdrawn."))
    return unknown_id(span, mention.written, meant, _("{id} is not defined in this PRD."))


def _slips(number: str) -> list[str]:
    """The numbers that may have been meant, likeliest first. There are few, however many ids the PRD has."""
    beside = [str(int(number) + step) for step in (-1, 1)] if number.isdigit() else []
    return [number[::-1], *beside, *(number[:at] + number[at + 1 :] for at in range(len(number)))]
