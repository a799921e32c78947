"""Finds the ids that are taken already or belong somewhere else, which pasting and retyping leave behind."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Edit, Fix, Span, whole_line
from uclens.base.i18n import _
from uclens.base.ids import Mention
from uclens.base.markdown import placed_ids
from uclens.documents.checks.citations import change_to, id_span
from uclens.documents.chunk import cited_ids, citing_lines
from uclens.documents.document import Document, free_numbers, number_in_rules, restarts
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase

_MOST_FIXED = 20
"""How many findings get a fix that has to read the whole PRD. Those after the first few get none."""


def _duplicate(span: Span, name: str, other: int, fixes: tuple[Fix, ...]) -> Diagnostic:
    message = (
        _("{id} is already defined on line {line}.")
        if other < span.line
        else _("{id} is also defined on line {line}.")
    )
    return Diagnostic(Code.DUPLICATE_ID, span, message.format(id=name, line=other + 1), fixes)


def duplicate_id(prd: Document, resemblance: Callable[[UseCase], int]) -> Iterator[Diagnostic]:
    """Report each use case, criterion or rule with a duplicate id, with a quick fix that renumbers it.

    `resemblance` scores how well a section matches the feature files with its id, which helps to tell the
    original from the copy.
    """
    for index, (later, first) in enumerate(prd.duplicate_use_cases):
        if index >= _MOST_FIXED:
            yield _duplicate(id_span(prd, later.first), later.id, first.first, ())
            continue
        copy, original = (
            (first, later) if _first_is_the_copy(prd, first, later, resemblance) else (later, first)
        )
        span = id_span(prd, copy.first)
        if said := number_in_rules(prd, copy):
            fixes = change_to(span, f"{copy.ticket}-UC{said}")
        else:
            fixes = _own_ids(prd, copy, original.number, str(next(free_numbers(prd, "UC"))))
        yield _duplicate(span, copy.id, original.first, fixes)
    yield from _duplicate_requirements(prd)


def repeated_use_case(prd: Document) -> Iterator[Diagnostic]:
    """Report `duplicate-id` for the use cases of a document in another tool's or a team's own shape.

    There is no quick fix, as uclens does not know how to write that shape's ids.
    """
    for later, first in prd.duplicate_use_cases:
        yield _duplicate(whole_line(prd.lines, later.first), later.id, first.first, ())


def _first_is_the_copy(
    prd: Document, first: UseCase, later: UseCase, resemblance: Callable[[UseCase], int]
) -> bool:
    """Tell whether the earlier of two use cases with one id is the pasted one.

    Go by the ids of their rules, then by which is more like the feature, and last by their places.
    """
    if number_in_rules(prd, first) or number_in_rules(prd, later):
        return not number_in_rules(prd, later)
    if lead := resemblance(later) - resemblance(first):
        return lead > 0
    return _is_in_order(prd, later) and not _is_in_order(prd, first)


def _is_in_order(prd: Document, use_case: UseCase) -> bool:
    index = prd.use_cases.index(use_case)
    above = prd.use_cases[index - 1].number if index else "0"
    return above.isdigit() and use_case.number == str(int(above) + 1)


def _own_ids(prd: Document, copy: UseCase, old: str, new: str) -> tuple[Fix, ...]:
    """Offer a fix that turns a copy of use case `old` into use case `new`, and renumbers what it defines."""
    numbers = _new_numbers(prd, copy)
    edits = []
    for line, _read in prd.read_between(copy.first, copy.last):
        for mention, span in placed_ids(prd.lines[line], line):
            is_its_own = mention.uc in ("", old, new) and not prd.requirements.is_foreign(mention, copy)
            typed = prd.lines[line][span.start : span.end]
            if is_its_own and (text := _renumbered(typed, mention, old, new, numbers)) != typed:
                edits.append(Edit(span, text))
    title = _("Give this copy its own numbers, as {id}").format(id=f"{copy.ticket}-UC{new}")
    return _fix(title, edits)


def _new_numbers(prd: Document, copy: UseCase) -> dict[str, str]:
    """Map each id that `copy` defines, and that is also defined elsewhere, to an unused number.

    A kind of id that is numbered from 1 in each use case needs no new numbers, and is left out.
    """
    free = {
        kind: free_numbers(prd, kind) for kind in ("AC", "BR", "Q") if not restarts(prd, kind, besides=copy)
    }
    known = prd.requirements
    own = {item.first for item in known.with_duplicates}
    taken = {item.id for item in known.all if not copy.first < item.first <= copy.last}
    numbers: dict[str, str] = {}
    for line, item in prd.defined_in(copy):
        mention = item.mention
        if line in own and mention.id in taken and mention.kind in free and mention.id not in numbers:
            numbers[mention.id] = str(next(free[mention.kind]))
    return numbers


def _renumbered(typed: str, mention: Mention, old: str, new: str, numbers: dict[str, str]) -> str:
    """Return the id `typed` with its new numbers, spelt as it was typed.

    The use case's number changes from `old` to `new`, and a requirement's is looked up in `numbers`. In a
    range such as `BR4-6`, both ends are looked up.
    """
    if mention.kind == "UC":
        return re.sub(r"(?i)(?<=UC)(-?)\d[\w.]*$", rf"\g<1>{new}", typed) if mention.number == old else typed
    if mention.id not in numbers and mention.kind != "BR" and not mention.uc:
        return typed
    parts = re.fullmatch(rf"(?i)(.*{mention.kind}[- ]?)(\d[\w.]*)(?:([–-])(\d+))?", typed)
    if parts is None:
        return typed
    label, number, dash, last = parts.groups("")
    label = re.sub(r"(?i)(?<=UC)(-?)\d[\w.]*(?=-[A-Z]+[- ]?$)", rf"\g<1>{new}", label)
    return label + numbers.get(mention.id, number) + dash + numbers.get(mention.kind + last, last)


def _fix(title: str, edits: list[Edit]) -> tuple[Fix, ...]:
    return (Fix(title, edits[0].span, edits[0].text, also=tuple(edits[1:])),) if edits else ()


def _duplicate_requirements(prd: Document) -> Iterator[Diagnostic]:
    known = prd.requirements
    if not known.duplicates:
        return
    free = cache(lambda kind: str(next(free_numbers(prd, kind))))
    missing = _missing_numbers(prd)
    for later, first in known.duplicates:
        if later.kind in ("AC", "BR"):
            item, other = (first, later) if first in missing and later not in missing else (later, first)
            span = id_span(prd, item.first)
            number = missing.get(item) or free(item.kind)
            renumbered = item.summary.mention.written.removesuffix(item.id) + item.kind + number
            yield _duplicate(span, item.id, other.first, change_to(span, renumbered))


def _missing_numbers(prd: Document) -> dict[Requirement, str]:
    """Map each requirement that fills a gap in the numbering to the number that it should have.

    A gap is an id that is cited but neither defined nor withdrawn. In AC1, AC1, AC3, the second maps to "2"
    if something cites AC2.
    """
    known = prd.requirements
    cited = {mention.id for mention in cited_ids(prd.chunks)}
    above: dict[str, str] = {}
    missing = {}
    for item in sorted(known.with_duplicates, key=lambda item: item.first):
        number = above.get(item.kind, "0")
        expected = item.kind + str(int(number) + 1) if number.isdigit() else ""
        if expected in cited and not known.named(expected) and expected not in known.withdrawn:
            missing[item] = expected.removeprefix(item.kind)
        above[item.kind] = item.summary.mention.number
    return missing


def wrong_ticket(prd: Document) -> Iterator[Diagnostic]:
    """Report the use cases with another ticket, and the requirements whose ids belong somewhere else."""
    foreign = (use_case for use_case in prd.use_cases if not prd.is_own_ticket(use_case))
    for index, use_case in enumerate(foreign):
        message = _("This PRD's ticket is {ticket}, not {other}.")
        text = message.format(ticket=prd.ticket, other=use_case.ticket)
        fixes = _own_ticket(prd, use_case) if index < _MOST_FIXED else ()
        yield Diagnostic(Code.WRONG_TICKET, id_span(prd, use_case.first), text, fixes)
    misplaced: dict[UseCase, list[Requirement]] = defaultdict(list)
    for item in prd.requirements.all:
        mention, home = item.summary.mention, item.home
        if home and (prd.requirements.is_foreign(mention, home) or mention.uc not in ("", home.number)):
            misplaced[home].append(item)
    repeated = prd.repeated_use_cases
    for index, (home, items) in enumerate(misplaced.items()):
        if home not in repeated:
            yield from _misplaced(prd, home, items, thorough=index < _MOST_FIXED)


def _own_ticket(prd: Document, use_case: UseCase) -> tuple[Fix, ...]:
    """Offer the fix that puts the PRD's ticket in a use case's heading, and in every id built on it."""
    heading = id_span(prd, use_case.first)
    own = prd.ticket + use_case.id.removeprefix(use_case.ticket)
    # Where the ticket is a slip, an id with it outside this section is another PRD's.
    is_used = any(item.mention.ticket == use_case.ticket for _line, item in prd.defined_in(use_case))
    lines = [number for number, _line, _found in citing_lines(prd.chunks)] if is_used else []
    edits = [Edit(heading, own)]
    for line in lines:
        if line == use_case.first or prd.outline.is_history(line):
            continue
        for mention, span in placed_ids(prd.lines[line], line):
            named = mention.number if mention.kind == "UC" else mention.uc
            if mention.ticket == use_case.ticket and named == use_case.number:
                edits.append(Edit(span, prd.ticket + mention.written.removeprefix(mention.ticket)))
    return _fix(_("Change to “{text}”").format(text=own), edits)


def _misplaced(
    prd: Document, home: UseCase, items: list[Requirement], *, thorough: bool
) -> Iterator[Diagnostic]:
    """Report the requirements defined in `home` whose ids name another use case or ticket.

    With `thorough`, if they all name one other use case and repeat numbers that are in use, report the
    section once, as a pasted copy.
    """
    known, first = prd.requirements, items[0].summary.mention
    named = {item.mention.uc for _line, item in prd.defined_in(home)} - {""}
    if thorough and named == {first.uc} and first.uc != home.number:
        span = id_span(prd, home.first)
        other = f"{home.ticket}-UC{first.uc}"
        if all(len(known.named(item.id)) > 1 for item in items) and prd.find(other):
            message = _("This use case has the rules of {other}, with their numbers.").format(other=other)
            yield Diagnostic(Code.WRONG_TICKET, span, message, _own_ids(prd, home, first.uc, home.number))
            return
    for item in items:
        span = id_span(prd, item.first)
        message = _("{id} is defined in {use_case}.").format(
            id=item.summary.mention.written, use_case=home.id
        )
        yield Diagnostic(Code.WRONG_TICKET, span, message, change_to(span, f"{home.id}-{item.id}"))
