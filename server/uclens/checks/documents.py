"""What can be wrong in a PRD. Each function is named after the code that it reports."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from uclens.checks.thresholds import Complexity
from uclens.checks.words import banned_term, change_to, unknown_id
from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.formats.design_spec import DesignSpec
from uclens.formats.dictionary import Dictionary
from uclens.formats.documents.chunk import Field
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.ids import Mention, only_ids
from uclens.formats.labels import METADATA, labelled
from uclens.formats.source_line import id_spans
from uclens.i18n import _

_NAMES_A_PRD = re.compile(r"(?<![\w-])(?!(?:AC|BR|UC|SC|Q)-)[A-Z][A-Za-z]{1,15}-\d{1,6}\b|\.md\b")


def document_diagnostics(prd: Document, size: Complexity, dictionary: Dictionary) -> list[Diagnostic]:
    prose = (
        top + line.number
        for top, chunk in prd.chunks
        for line in chunk.with_banned_terms(dictionary)
        if (labelled(line) or ("",))[0] not in METADATA
    )
    of_any_shape = [
        *too_many_use_cases(prd, size),
        *prd_too_long(prd, size),
        *banned_term(prd.lines, (number for number in prose if not prd.is_history(number)), dictionary),
    ]
    if prd.is_foreign:
        return [*of_any_shape, *no_criteria(prd), *repeated_use_case(prd)]
    return [
        *of_any_shape,
        *malformed_use_case_heading(prd),
        *duplicate_id(prd),
        *wrong_ticket(prd),
        *unknown_reference(prd),
        *unassigned_criterion(prd),
        *unassigned_rule(prd),
        *criteria_list_mismatch(prd),
    ]


def id_span(prd: Document, number: int, wanted: Mention | None = None) -> Span:
    """Where an id stands in a line; by default its first."""
    spans = id_spans(prd.lines[number], number)
    same = spans.get(wanted.written) if wanted else next(iter(spans.values()), None)
    return same[0] if same else whole_line(prd.lines, number)


def too_many_use_cases(prd: Document, size: Complexity) -> Iterator[Diagnostic]:
    if "uc_count" in size.exceeded:
        message = _("This PRD has {count} use cases, more than {limit}: each gets its own sub-agent.")
        span = whole_line(prd.lines, prd.use_cases[size.max_use_cases].first)
        yield Diagnostic(
            Code.TOO_MANY_USE_CASES, span, message.format(count=size.use_cases, limit=size.max_use_cases)
        )


def prd_too_long(prd: Document, size: Complexity) -> Iterator[Diagnostic]:
    if "line_count" in size.exceeded:
        message = _("This PRD has {count} lines, more than {limit}: each use case gets its own sub-agent.")
        span = whole_line(prd.lines, prd.outline.title_line)
        yield Diagnostic(Code.PRD_TOO_LONG, span, message.format(count=size.lines, limit=size.max_lines))


def no_criteria(prd: Document) -> Iterator[Diagnostic]:
    message = _("No list of criteria and no flow was found here, so nothing checks what its scenarios cover.")
    for use_case in prd.without_requirements:
        yield Diagnostic(Code.NO_CRITERIA, whole_line(prd.lines, use_case.first), message)


def repeated_use_case(prd: Document) -> Iterator[Diagnostic]:
    """A `duplicate-id` in a shape whose ids uclens cannot spell, and so has no fix for."""
    for later, first in prd.duplicate_use_cases:
        message = _("{id} is already defined on line {line}.").format(id=later.id, line=first.first + 1)
        yield Diagnostic(Code.DUPLICATE_ID, whole_line(prd.lines, later.first), message)


def malformed_use_case_heading(prd: Document) -> Iterator[Diagnostic]:
    causes = {
        "no-space": _("a heading needs one to six # and then a space"),
        "not-a-heading": _("it is not a heading; start the line with ####"),
        "indented": _("a line that is indented by four spaces is code"),
        "unclosed": _("a code block or a comment above it is never closed"),
    }
    spelling = _("write it as “{ticket}-UC1: name”").format(ticket=prd.ticket)
    free = _next_number(use_case.number for use_case in prd.use_cases + prd.outline.withdrawn)
    for number, heading in prd.outline.malformed:
        span = Span(number, 0, len(prd.lines[number].rstrip()))
        fixes: tuple[Fix, ...] = ()
        if heading.name and heading.mistake != "unclosed":
            hashes = re.match(r"\s*(#{1,6})(?!#)", prd.lines[number])
            ticket = prd.ticket if heading.ticket.casefold() in prd.ticket.casefold() else heading.ticket
            fixes = change_to(
                span, f"{hashes[1] if hashes else '####'} {ticket}-UC{heading.digits or free}: {heading.name}"
            )
        message = _("This is not read as a use case: {cause}.").format(
            cause=causes.get(heading.mistake or "", spelling)
        )
        yield Diagnostic(Code.MALFORMED_USE_CASE_HEADING, span, message, fixes)


def _next_number(numbers: Iterable[str]) -> str:
    return str(max((int(number) for number in numbers if number.isdigit()), default=0) + 1)


def duplicate_id(prd: Document) -> Iterator[Diagnostic]:
    message = _("{id} is already defined on line {line}.")
    free = _next_number(use_case.number for use_case in prd.use_cases + prd.outline.withdrawn)
    for later, first in prd.duplicate_use_cases:
        span = id_span(prd, later.first)
        text = message.format(id=later.id, line=first.first + 1)
        yield Diagnostic(Code.DUPLICATE_ID, span, text, change_to(span, f"{later.ticket}-UC{free}"))
    known = prd.requirements
    taken = [item.id for item in known.all] + list(known.withdrawn) if known.duplicates else []
    unused = {
        kind: _next_number(name[2:] for name in taken if name.startswith(kind)) for kind in ("AC", "BR")
    }
    for item, earlier in known.duplicates:
        if item.kind in unused:
            span = id_span(prd, item.first)
            renumbered = item.definition.mention.written.removesuffix(item.id) + item.kind + unused[item.kind]
            text = message.format(id=item.id, line=earlier.first + 1)
            yield Diagnostic(Code.DUPLICATE_ID, span, text, change_to(span, renumbered))


def defined_twice(other: UseCase, path: str) -> str:
    message = _("{id} is also defined in {path}, on line {line}. A copied PRD needs a ticket of its own.")
    return message.format(id=other.id, path=path, line=other.first + 1)


def wrong_ticket(prd: Document) -> Iterator[Diagnostic]:
    for use_case in prd.use_cases:
        if not prd.is_own_ticket(use_case):
            span = id_span(prd, use_case.first)
            message = _("This PRD's ticket is {ticket}, not {other}.").format(
                ticket=prd.ticket, other=use_case.ticket
            )
            yield Diagnostic(
                Code.WRONG_TICKET,
                span,
                message,
                change_to(span, prd.ticket + use_case.id[len(use_case.ticket) :]),
            )
    for item in prd.requirements.all:
        mention, home = item.definition.mention, item.home
        if home and (prd.requirements.is_foreign(mention, home) or mention.uc not in ("", home.number)):
            span = id_span(prd, item.first)
            message = _("{id} is defined in {use_case}.").format(id=mention.written, use_case=home.id)
            yield Diagnostic(Code.WRONG_TICKET, span, message, change_to(span, f"{home.id}-{item.id}"))


def unknown_reference(prd: Document) -> Iterator[Diagnostic]:
    known, outline = prd.requirements, prd.outline
    defined = known.all + [pair[0] for pair in known.duplicates]
    defining = {item.first: item.definition.mention for item in defined}
    not_cites = {line for line, _heading in outline.malformed} | {
        use_case.first for use_case in prd.use_cases
    }
    unread = {use_case.number for use_case in outline.withdrawn} | {
        heading.number for _line, heading in outline.malformed
    }
    highest = {item.kind: item for item in known.all}
    for top, chunk in prd.chunks:
        for line, found in chunk.cites:
            number = top + line.number
            near = prd.use_case_at(number)
            unknown = [mention for mention in found if _is_unknown(prd, mention, near, unread)]
            if not unknown or number in not_cites or prd.is_history(number):
                continue
            # Next to another PRD's name, a bare id is probably that PRD's.
            names = {name.casefold() for name in _NAMES_A_PRD.findall(prd.lines[number])}
            elsewhere = names - {prd.ticket.casefold()} and line.number not in chunk.listing_lines
            spans = {name: iter(same) for name, same in id_spans(prd.lines[number], number).items()}
            whole = whole_line(prd.lines, number)
            for mention in unknown:
                defines = number in defining and defining[number].written == mention.written
                if (mention.ticket or not elsewhere) and not defines:
                    span = next(spans.get(mention.written, iter(())), None)
                    diagnostic = _unknown(prd, span or whole, mention, near, highest.get(mention.kind))
                    yield diagnostic if span else replace(diagnostic, fixes=())


def _is_unknown(prd: Document, mention: Mention, near: UseCase | None, unread: set[str]) -> bool:
    if mention.implied or (mention.ticket and prd.requirements.is_foreign(mention, near)):
        return False
    if mention.kind == "UC":
        return bool(mention.ticket) and not prd.find(mention.id) and mention.number not in unread
    return mention.kind in ("AC", "BR") and not prd.requirements.candidates(mention, near)


def _unknown(
    prd: Document, span: Span, mention: Mention, near: UseCase | None, last: Requirement | None
) -> Diagnostic:
    known = prd.requirements
    if mention.id in known.withdrawn and not known.named(mention.id):
        return unknown_id(span, mention.written, None, _("{id} is withdrawn."))
    alike = [mention.kind + number for number in _slips(mention.number)]
    if mention.kind == "UC":
        names = [use_case.id for use_case in (*map(prd.find, alike), *prd.use_cases[-1:]) if use_case]
    else:
        home = (prd.find(f"UC{mention.uc}") if mention.uc else near) if mention.kind == "BR" else None
        close = [
            item for name in alike for item in known.candidates(Mention(name[:2], name[2:], 0, 0), home)[:1]
        ]
        own = prd.scope(home).rules[-1:] if home else []
        pool = known.named(mention.id) or close or own or ([last] if last else [])
        names = [item.full_id if mention.uc else item.id for item in pool[:1]]
    return unknown_id(span, mention.written, next(iter(names), None), _("{id} is not defined in this PRD."))


def _slips(number: str) -> list[str]:
    """The numbers that may have been meant, likeliest first. There are few, however many ids the PRD has."""
    beside = [str(int(number) + step) for step in (-1, 1)] if number.isdigit() else []
    return [number[::-1], *beside, *(number[:at] + number[at + 1 :] for at in range(len(number)))]


def unassigned_criterion(prd: Document) -> Iterator[Diagnostic]:
    for item in prd.unassigned_criteria:
        message = _("No use case has {id}: list it under Related AC, or cite a rule in it.")
        yield Diagnostic(Code.UNASSIGNED_CRITERION, id_span(prd, item.first), message.format(id=item.id))


def unassigned_rule(prd: Document) -> Iterator[Diagnostic]:
    for item in prd.unassigned_rules:
        message = _("No use case has {id}: move it into one's section, or cite it there.")
        yield Diagnostic(Code.UNASSIGNED_RULE, id_span(prd, item.first), message.format(id=item.id))


def criteria_list_mismatch(prd: Document) -> Iterator[Diagnostic]:
    known = prd.requirements
    for use_case in prd.use_cases:
        if not (fields := prd.fields(use_case, "related")):
            continue
        number, field = fields[0]
        listed, scope = dict.fromkeys(known.listed(use_case)), prd.scope(use_case)
        if left_out := [item.id for item in scope.criteria if item not in listed and item.home != use_case]:
            names = ", ".join(left_out)
            title = _("Add {ids} to the list").format(ids=names)
            fixes = tuple(Fix(title, end, f", {names}") for end in _list_end(prd, number, field))
            message = _("The list lacks {ids}, where a rule of this use case is cited.").format(ids=names)
            yield Diagnostic(Code.CRITERIA_LIST_MISMATCH, whole_line(prd.lines, number), message, fixes)
        rules = set(scope.rules)
        cited = {item.id: {rule for rule in known.cited[item] if rule.kind == "BR"} for item in listed}
        strays = [name for name, own in cited.items() if own and rules and rules.isdisjoint(own)]
        places = _list_spans(prd, number, field) if strays else {}
        for name in strays:
            message = _("{id} is listed here, but cites only rules of other use cases.").format(id=name)
            yield Diagnostic(
                Code.CRITERIA_LIST_MISMATCH, places.get(name) or whole_line(prd.lines, number), message
            )


def _list_spans(prd: Document, first: int, field: Field) -> dict[str, Span]:
    numbers = range(first, first + field.last - field.first + 1)
    return {name: same[0] for at in numbers for name, same in id_spans(prd.lines[at], at).items()}


def _list_end(prd: Document, first: int, field: Field) -> list[Span]:
    """Where a list of bare ids goes on, if it is one."""
    spans = _list_spans(prd, first, field).values() if only_ids(" ".join(field.values)) else ()
    ends = sorted((span.line, span.end) for span in spans)
    return [Span(line, end, end) for line, end in ends[-1:]]


def design_spec_outdated(prd: Document, name: str, design: DesignSpec) -> Iterator[Diagnostic]:
    if design.built_from and prd.version and design.built_from != prd.version:
        labels = ((number, labelled(line)) for number, line in prd.read_between(0, prd.line_count))
        number = next(
            (number for number, named in labels if named and named[0] == "version"), prd.outline.title_line
        )
        message = _("{name} was built from version {built}, and this PRD is now {version}.")
        text = message.format(name=name, built=design.built_from, version=prd.version)
        yield Diagnostic(Code.DESIGN_SPEC_OUTDATED, whole_line(prd.lines, number), text)
