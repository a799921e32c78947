"""Runs a document's checks, and holds those of its size, headings, lists of criteria and design specs."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.base.i18n import _, ngettext
from uclens.base.ids import only_ids
from uclens.base.markdown import Line, id_spans
from uclens.base.text import within_a_slip
from uclens.documents.checks.citations import (
    banned_term,
    change_to,
    id_span,
    mistyped_reference,
    unknown_reference,
    unlisted,
)
from uclens.documents.checks.copies import duplicate_id, repeated_use_case, wrong_ticket
from uclens.documents.checks.definitions import slipped_definitions
from uclens.documents.checks.unread import open_edge_cases, slipped_headings, spaced_ticket, unread_sentences
from uclens.documents.chunk import Field, cited_ids
from uclens.documents.design_spec import DesignSpec
from uclens.documents.dictionary import Dictionary
from uclens.documents.document import Document, free_numbers, number_in_rules
from uclens.documents.labels import METADATA, part_of
from uclens.documents.outline import UseCase
from uclens.documents.use_case_heading import UseCaseHeading

MANY_CRITERIA = 10


@dataclass(frozen=True, slots=True)
class Complexity:
    """A PRD's size against the project's thresholds."""

    use_cases: int
    lines: int
    max_use_cases: int
    max_lines: int

    @property
    def exceeded(self) -> list[str]:
        over = {"uc_count": self.use_cases > self.max_use_cases, "line_count": self.lines > self.max_lines}
        return [name for name, is_over in over.items() if is_over]

    @property
    def mode(self) -> Literal["single", "orchestrated"]:
        return "orchestrated" if self.exceeded else "single"

    @property
    def mode_name(self) -> str:
        return _("orchestrated") if self.exceeded else _("single")

    def summary(self) -> str:
        use_cases = ngettext("{count} UC", "{count} UCs", self.use_cases).format(count=self.use_cases)
        lines = ngettext("{count} line", "{count} lines", self.lines).format(count=self.lines)
        return f"{use_cases} · {lines} · {self.mode_name}"


def malformed_use_case_heading(prd: Document) -> Iterator[Diagnostic]:
    if not prd.outline.malformed:
        return
    causes = {
        "no-space": _("a heading needs one to six # and then a space"),
        "not-a-heading": _("it is not a heading; start the line with ####"),
        "indented": _("a line that is indented by four spaces is code"),
        "ticket": _("a ticket has no space in it"),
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
    """Report a use case heading whose number disagrees with the ids of the rules under it.

    Only the use cases that contain one of `findings` are checked, as one wrong heading may cause several of
    those.
    """
    repeated = prd.repeated_use_cases
    for use_case in dict.fromkeys(prd.use_case_at(finding.span.line) for finding in findings):
        said = number_in_rules(prd, use_case) if use_case and use_case not in repeated else ""
        if use_case and said and _is_believed(prd, use_case, said):
            span, other = id_span(prd, use_case.first), f"{use_case.ticket}-UC{said}"
            message = _("The rules under this heading say {other}.").format(other=other)
            yield Diagnostic(Code.WRONG_TICKET, span, message, change_to(span, other))


def _is_believed(prd: Document, use_case: UseCase, said: str) -> bool:
    """Tell whether `said`, the use case number in a section's rule ids, is right and its heading is wrong.

    No id in the section may use the heading's number. Also, `said` must occur in more than one of the PRD's
    ids, or match the use case's position in the PRD.
    """
    if any(mention.uc == use_case.number for mention in prd.requirements.ids_in(use_case)):
        return False
    ids = cited_ids(prd.chunks)
    return sum(mention.uc == said for mention in ids) > 1 or said == str(prd.use_cases.index(use_case) + 1)


def ids_under_malformed_headings(prd: Document) -> set[str]:
    """Collect the ids of malformed use case headings, and those defined or cited under them.

    Other checks skip these ids, since the finding on the heading already explains what is wrong.
    """
    ids = {f"UC{heading.number}" for _line, heading in prd.outline.malformed}
    for section in prd.outline.unread:
        for mention in prd.requirements.ids_in(section):
            ids |= {mention.id, f"UC{mention.uc}"}
    return ids


def _hashes(prd: Document, number: int) -> str:
    """Choose the `#` marks for a mended heading: its own if they are whole, and else the first use case's."""
    lines = [prd.lines[number], *(prd.lines[use_case.first] for use_case in prd.use_cases[:1])]
    marks = (re.match(r"\s*(#{1,6})(?!.?#|\S\s)", line) for line in lines)
    return next((mark[1] for mark in marks if mark), "####")


def _ticket(prd: Document, heading: UseCaseHeading) -> str:
    is_ours = heading.ticket.casefold() in prd.ticket.casefold() or within_a_slip(heading.ticket, prd.ticket)
    has_the_number = not heading.digits and heading.ticket.startswith(f"{prd.ticket}-")  # `SHOP-12-3-UC`
    return prd.ticket if is_ours or has_the_number else heading.ticket


def _digits(prd: Document, heading: UseCaseHeading, section: UseCase | None) -> str:
    """Choose the use case number for the fix of a malformed heading, or return "" if nothing suggests one.

    Prefer the number in the ids of the section's rules, then the heading's own number, then a gap in the
    numbering at that position.
    """
    said = number_in_rules(prd, section) if section else ""
    if said and said != heading.number:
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


def document_diagnostics(prd: Document, size: Complexity, dictionary: Dictionary) -> list[Diagnostic]:
    """Find all that is wrong in a document by itself, with no regard to a project."""
    return list(chain.from_iterable(document_checks(prd, size, dictionary, lambda _: False, lambda _: 0)))


def document_checks(
    prd: Document,
    size: Complexity,
    dictionary: Dictionary,
    is_elsewhere: Callable[[str], bool],
    resemblance: Callable[[UseCase], int],
) -> Iterator[Iterable[Diagnostic]]:
    """Yield a document's diagnostics a batch at a time, so that the caller can pause between checks.

    `is_elsewhere` tells whether a ticket belongs to another PRD of the project. `resemblance` scores how well
    a section matches the feature files with its id.
    """
    yield too_many_use_cases(prd, size)
    yield prd_too_long(prd, size)
    yield banned_term(prd.lines, _lines_with_banned_terms(prd, dictionary), dictionary)
    yield [*unread_sentences(prd), *open_edge_cases(prd), *spaced_ticket(prd)]
    if prd.is_foreign:
        yield slipped_headings(prd)
        yield no_criteria(prd)
        yield repeated_use_case(prd)
        return
    yield malformed_use_case_heading(prd)
    slips = []
    for found in slipped_definitions(prd):
        slips += found
        yield [slip.diagnostic for slip in found]
    yield duplicate_id(prd, resemblance)
    unread = ids_under_malformed_headings(prd).union(*(slip.hides for slip in slips))
    wrong_ids = [*wrong_ticket(prd), *unknown_reference(prd, unread)]
    yield [*misnumbered_heading(prd, wrong_ids), *wrong_ids]
    for batch in mistyped_reference(prd, {slip.diagnostic.span.line for slip in slips}, is_elsewhere):
        mistyped = list(batch)
        wrong_ids += mistyped
        yield mistyped
    yield unassigned_criterion(prd, unread)
    yield unassigned_rule(prd, unread)
    to_retype = {finding.span.line for finding in wrong_ids if finding.fixes}
    for use_case in prd.use_cases:
        yield criteria_list_mismatch(prd, use_case, to_retype)


def _lines_with_banned_terms(prd: Document, dictionary: Dictionary) -> Iterator[int]:
    for top, chunk in prd.chunks:
        for line in chunk.latest.of("banned", _with_banned_terms, chunk.lines, dictionary):
            if part_of(line) not in METADATA and not prd.outline.is_history(top + line.number):
                yield top + line.number


def _with_banned_terms(lines: tuple[Line, ...], dictionary: Dictionary) -> list[Line]:
    return [line for line in lines if line.is_prose and dictionary.banned_in(line.text)]


def too_many_use_cases(prd: Document, size: Complexity) -> Iterator[Diagnostic]:
    if "uc_count" in size.exceeded:
        message = _(
            "This PRD has {count} use cases, more than {limit}: each gets its own sub-agent. "
            "Nothing needs doing."
        )
        span = whole_line(prd.lines, prd.use_cases[size.max_use_cases].first)
        yield Diagnostic(
            Code.TOO_MANY_USE_CASES, span, message.format(count=size.use_cases, limit=size.max_use_cases)
        )


def prd_too_long(prd: Document, size: Complexity) -> Iterator[Diagnostic]:
    if "line_count" in size.exceeded:
        message = _(
            "This PRD has {count} lines, more than {limit}: each use case gets its own sub-agent. "
            "Nothing needs doing."
        )
        span = whole_line(prd.lines, prd.outline.title_line)
        yield Diagnostic(Code.PRD_TOO_LONG, span, message.format(count=size.lines, limit=size.max_lines))


def no_criteria(prd: Document) -> Iterator[Diagnostic]:
    message = _("No list of criteria and no flow was found here, so nothing checks what its scenarios cover.")
    for use_case in prd.without_requirements:
        yield Diagnostic(Code.NO_CRITERIA, whole_line(prd.lines, use_case.first), message)


def unassigned_criterion(prd: Document, unread: set[str]) -> Iterator[Diagnostic]:
    """Report each criterion that belongs to no use case.

    One that is in `unread`, or cites an id there, is skipped. Those ids are under a malformed heading or in a
    malformed definition, which is already reported and may be the only fault.
    """
    for item in prd.requirements.unassigned("AC"):
        if unread.isdisjoint((item.id, *(mention.id for mention in item.summary.cites))):
            message = _("No use case has {id}: list it under Related AC, or cite a rule in it.")
            yield Diagnostic(Code.UNASSIGNED_CRITERION, id_span(prd, item.first), message.format(id=item.id))


def unassigned_rule(prd: Document, unread: set[str]) -> Iterator[Diagnostic]:
    for item in prd.requirements.unassigned("BR"):
        if item.id not in unread:
            message = _("No use case has {id}: move it into one's section, or cite it there.")
            yield Diagnostic(Code.UNASSIGNED_RULE, id_span(prd, item.first), message.format(id=item.id))


def criteria_list_mismatch(prd: Document, use_case: UseCase, to_retype: set[int]) -> Iterator[Diagnostic]:
    """Report the criteria that a use case's list lacks, and those that do not belong in it.

    What a list lacks is not reported while it has a slip, since adding to it would leave the slip there.
    `to_retype` are the lines with an unknown id that a fix replaces.
    """
    if use_case in prd.repeated_use_cases or not (fields := prd.fields(use_case, "related")):
        return
    number, field = fields[0]
    lacking = [item.id for item in unlisted(prd, use_case)]
    strays = list(_strays(prd, use_case, number, field, lacking))
    lines = range(number, number + field.last - field.first + 1)
    if to_retype.isdisjoint(lines) and not any(stray.fixes for stray in strays):
        yield from _left_out(prd, number, field, lacking)
    yield from strays


def _left_out(prd: Document, number: int, field: Field, lacking: list[str]) -> Iterator[Diagnostic]:
    if names := ", ".join(lacking):
        title = _("Add {ids} to the list").format(ids=names)
        fixes = tuple(Fix(title, end, f", {names}") for end in _list_end(prd, number, field))
        message = _("The list lacks {ids}, where a rule of this use case is cited.").format(ids=names)
        yield Diagnostic(Code.CRITERIA_LIST_MISMATCH, whole_line(prd.lines, number), message, fixes)


def _strays(
    prd: Document, use_case: UseCase, number: int, field: Field, lacking: list[str]
) -> Iterator[Diagnostic]:
    known, rules = prd.requirements, set(prd.scope(use_case).rules)
    cited = {}
    for item in known.listed(use_case):
        cited[item.id] = {rule for rule in known.cited[item] if rule.kind == "BR"}
    strays = [name for name, own in cited.items() if own and rules and rules.isdisjoint(own)]
    if len(strays) == 1:
        span = _list_spans(prd, number, field).get(strays[0])
        message = _("{id} is listed here, but cites only rules of other use cases.").format(id=strays[0])
        fixes: tuple[Fix, ...] = ()
        if span and (meant := next((name for name in lacking if within_a_slip(strays[0], name)), None)):
            message += " " + _("Did you mean {id}?").format(id=meant)
            fixes = change_to(span, meant)
        yield Diagnostic(Code.CRITERIA_LIST_MISMATCH, span or whole_line(prd.lines, number), message, fixes)
    elif strays:
        message = _(
            "{ids} cite only rules of other use cases. List this one's own criteria, or cite its rules."
        )
        text = message.format(ids=", ".join(strays))
        yield Diagnostic(Code.CRITERIA_LIST_MISMATCH, whole_line(prd.lines, number), text)


def _list_spans(prd: Document, first: int, field: Field) -> dict[str, Span]:
    spans = {}
    for number in range(first, first + field.last - field.first + 1):
        for name, same in id_spans(prd.lines[number], number).items():
            spans[name] = same[0]
    return spans


def _list_end(prd: Document, first: int, field: Field) -> list[Span]:
    """Find the place where one more id can be added to a list. Only a list of bare ids has one."""
    spans = _list_spans(prd, first, field).values() if only_ids(" ".join(field.values)) else ()
    ends = sorted((span.line, span.end) for span in spans)
    return [Span(line, end, end) for line, end in ends[-1:]]


def design_spec_outdated(prd: Document, name: str, design: DesignSpec) -> Iterator[Diagnostic]:
    if design.built_from and prd.version and design.built_from != prd.version:
        lines = prd.read_between(0, prd.line_count)
        number = next((at for at, line in lines if part_of(line) == "version"), prd.outline.title_line)
        message = _("{name} was built from version {built}, and this PRD is now {version}.")
        text = message.format(name=name, built=design.built_from, version=prd.version)
        yield Diagnostic(Code.DESIGN_SPEC_OUTDATED, whole_line(prd.lines, number), text)
