"""Headings that were meant to open a use case, and open none or another."""

import re
from collections.abc import Iterable, Iterator

from uclens.checks.words import change_to, id_span
from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Fix, Span
from uclens.formats.documents.document import Document
from uclens.formats.documents.numbering import free_numbers, number_in_rules
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.use_case_heading import UseCaseHeading
from uclens.formats.ids import plain_number
from uclens.formats.slips import within_a_slip
from uclens.i18n import _


def malformed_use_case_heading(prd: Document) -> Iterator[Diagnostic]:
    if not prd.outline.malformed:
        return
    causes = {
        "no-space": _("a heading needs one to six # and then a space"),
        "not-a-heading": _("it is not a heading; start the line with ####"),
        "indented": _("a line that is indented by four spaces is code"),
        "unclosed": _("a code block or a comment above it is never closed"),
    }
    spelling = _("write it as “{ticket}-UC1: name”").format(ticket=prd.ticket)
    sections = {section.first: section for section in prd.outline.unread}
    free = str(next(free_numbers(prd, "UC")))
    for number, heading in prd.outline.malformed:
        span = Span(number, 0, len(prd.lines[number].rstrip()))
        fixes: tuple[Fix, ...] = ()
        if heading.name and heading.mistake != "unclosed":
            uc_id = f"{_ticket(prd, heading)}-UC{_digits(prd, heading, sections.get(number)) or free}"
            fixes = change_to(span, f"{_hashes(prd, number)} {uc_id}: {heading.name}")
        message = _("This is not read as a use case: {cause}.").format(
            cause=causes.get(heading.mistake or "", spelling)
        )
        yield Diagnostic(Code.MALFORMED_USE_CASE_HEADING, span, message, fixes)


def misnumbered_heading(prd: Document, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Several `findings` about ids in a use case may all come of one slip in its heading."""
    repeated = {use_case for pair in prd.duplicate_use_cases for use_case in pair}
    for use_case in dict.fromkeys(prd.use_case_at(finding.span.line) for finding in findings):
        said = number_in_rules(prd, use_case) if use_case and use_case not in repeated else ""
        if use_case and said and _is_believed(prd, use_case, said):
            span, other = id_span(prd, use_case.first), f"{use_case.ticket}-UC{said}"
            message = _("The rules under this heading say {other}.").format(other=other)
            yield Diagnostic(Code.WRONG_TICKET, span, message, change_to(span, other))


def _is_believed(prd: Document, use_case: UseCase, said: str) -> bool:
    """No rule bears the heading out, and more than one id contradicts it, or its place does."""
    if any(mention.uc == use_case.number for mention in prd.cites(use_case)):
        return False
    ids = (mention for _top, chunk in prd.chunks for _line, found in chunk.cites for mention in found)
    return sum(mention.uc == said for mention in ids) > 1 or said == str(prd.use_cases.index(use_case) + 1)


def ids_under_malformed_headings(prd: Document) -> set[str]:
    """What those sections define and cite. Their heading's finding speaks for them all."""
    found = (mention for section in prd.outline.unread for mention in prd.cites(section))
    numbers = (heading.number for _line, heading in prd.outline.malformed)
    ids = {name for mention in found for name in (mention.id, f"UC{mention.uc}")}
    return ids | {f"UC{number}" for number in numbers}


def _hashes(prd: Document, number: int) -> str:
    """Its own if they are whole, and else those of the first use case."""
    lines = [prd.lines[number], *(prd.lines[use_case.first] for use_case in prd.use_cases[:1])]
    marks = (re.match(r"\s*(#{1,6})(?!.?#|\S\s)", line) for line in lines)
    return next((mark[1] for mark in marks if mark), "####")


def _ticket(prd: Document, heading: UseCaseHeading) -> str:
    is_ours = heading.ticket.casefold() in prd.ticket.casefold() or within_a_slip(heading.ticket, prd.ticket)
    return prd.ticket if is_ours else heading.ticket


def _digits(prd: Document, heading: UseCaseHeading, section: UseCase | None) -> str:
    """What its rules say, or else what it says itself, or else the number that is missing at its place."""
    said = number_in_rules(prd, section) if section else ""
    if said and said != plain_number(heading.digits):
        return said
    if heading.digits or section is None:
        return heading.digits
    above = [use_case.number for use_case in prd.use_cases if use_case.first < section.first] or ["0"]
    if not above[-1].isdigit():
        return ""
    following = str(int(above[-1]) + 1)
    is_a_gap = prd.find(f"UC{int(following) + 1}") and not prd.find(f"UC{following}")
    is_withdrawn = any(use_case.number == following for use_case in prd.outline.withdrawn)
    return following if is_a_gap and not is_withdrawn else ""
