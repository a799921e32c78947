"""What can be wrong in a PRD. Each function is named after the code that it reports."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from uclens.analysis.thresholds import Complexity
from uclens.i18n import _
from uclens.specs.design_spec import DesignSpec
from uclens.specs.dictionary import Dictionary
from uclens.specs.ids import Mention, mentions
from uclens.specs.labels import labelled
from uclens.specs.outline import UseCase
from uclens.specs.prd import Prd
from uclens.specs.problem import Fix, Problem, Span, whole_line
from uclens.specs.text import clean, raw_column

_NOT_PROSE = re.compile(r"~~[^~]*~~|`[^`]*`|\]\([^()]*\)|https?://\S+|<!--.*")
_NAMES_A_PRD = re.compile(r"(?<![\w-])(?!AC|BR|UC|SC|Q\d)[A-Z][A-Za-z]{1,15}-\d{1,6}\b|\.md\b")


def prd_problems(prd: Prd, size: Complexity, dictionary: Dictionary) -> list[Problem]:
    prose = (
        number
        for number, line in prd.read_between(0, prd.line_count)
        if line.is_prose and dictionary.banned_in(line.text)
    )
    return [
        *too_many_use_cases(prd, size),
        *prd_too_long(prd, size),
        *malformed_use_case_heading(prd),
        *duplicate_id(prd),
        *wrong_ticket(prd),
        *unknown_reference(prd),
        *unassigned_criterion(prd),
        *criteria_list_mismatch(prd),
        *banned_term(prd.lines, (number for number in prose if not prd.is_history(number)), dictionary),
    ]


def id_span(prd: Prd, number: int, wanted: Mention | None = None) -> Span:
    """Where an id stands in a line; by default its first."""
    for found in mentions(prd.lines[number]):
        if wanted is None or (found.id, found.uc, found.ticket) == (wanted.id, wanted.uc, wanted.ticket):
            return Span(number, found.start, found.end)
    return whole_line(prd.lines, number)


def too_many_use_cases(prd: Prd, size: Complexity) -> Iterator[Problem]:
    if "uc_count" in size.exceeded:
        message = _("This PRD has {count} use cases, more than {limit}: each gets its own sub-agent.")
        span = whole_line(prd.lines, prd.use_cases[size.max_use_cases].first)
        yield Problem(
            "too-many-use-cases", span, message.format(count=size.use_cases, limit=size.max_use_cases)
        )


def prd_too_long(prd: Prd, size: Complexity) -> Iterator[Problem]:
    if "line_count" in size.exceeded:
        message = _("This PRD has {count} lines, more than {limit}: each use case gets its own sub-agent.")
        span = whole_line(prd.lines, prd.outline.title_line)
        yield Problem("prd-too-long", span, message.format(count=size.lines, limit=size.max_lines))


def malformed_use_case_heading(prd: Prd) -> Iterator[Problem]:
    causes = {
        "no-space": _("a heading needs one to six # and then a space"),
        "not-a-heading": _("it is not a heading; start the line with ####"),
        "indented": _("a line that is indented by four spaces is code"),
        "unclosed": _("a code block or a comment above it is never closed"),
        "spelling": _("write it as “{ticket}-UC1: name”").format(ticket=prd.ticket),
    }
    for number, heading in prd.outline.malformed:
        span = Span(number, 0, len(prd.lines[number].rstrip()))
        fixes: tuple[Fix, ...] = ()
        if heading.name and heading.fault != "unclosed":
            digits = heading.digits or _next_number(use_case.number for use_case in prd.use_cases)
            hashes = re.match(r"\s*(#{1,6})(?!#)", prd.lines[number])
            line = (
                f"{hashes[1] if hashes else '####'} {heading.ticket or prd.ticket}-UC{digits}: {heading.name}"
            )
            fixes = (Fix(_("Change to “{text}”").format(text=line), span, line),)
        message = _("This is not read as a use case: {cause}.").format(
            cause=causes[heading.fault or "spelling"]
        )
        yield Problem("malformed-use-case-heading", span, message, fixes)


def _next_number(numbers: Iterable[str]) -> str:
    return str(max((int(number) for number in numbers if number.isdigit()), default=0) + 1)


def _change(span: Span, text: str) -> tuple[Fix, ...]:
    return (Fix(_("Change to “{text}”").format(text=text), span, text),)


def duplicate_id(prd: Prd) -> Iterator[Problem]:
    message = _("{id} is already defined on line {line}.")
    free = _next_number(use_case.number for use_case in prd.use_cases + prd.outline.withdrawn)
    for later, first in prd.duplicate_use_cases:
        span = id_span(prd, later.first)
        text = message.format(id=later.id, line=first.first + 1)
        yield Problem("duplicate-id", span, text, _change(span, f"{later.ticket}-UC{free}"))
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
            yield Problem("duplicate-id", span, text, _change(span, renumbered))


def wrong_ticket(prd: Prd) -> Iterator[Problem]:
    for use_case in prd.use_cases:
        if use_case.ticket.casefold() != prd.ticket.casefold():
            span = id_span(prd, use_case.first)
            message = _("This PRD's ticket is {ticket}, not {other}.").format(
                ticket=prd.ticket, other=use_case.ticket
            )
            yield Problem(
                "wrong-ticket", span, message, _change(span, prd.ticket + use_case.id[len(use_case.ticket) :])
            )
    for item in prd.requirements.all:
        mention, home = item.definition.mention, item.home
        if home and (prd.requirements.is_foreign(mention, home) or mention.uc not in ("", home.number)):
            span = id_span(prd, item.first)
            message = _("{id} is defined in {use_case}.").format(id=mention.written, use_case=home.id)
            yield Problem("wrong-ticket", span, message, _change(span, f"{home.id}-{item.id}"))


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """The id that ends the same, or else the one that is spelt most alike."""
    short = typed.rpartition("-")[2]

    def likeness(name: str) -> tuple[bool, float]:
        return name.rpartition("-")[2] == short, SequenceMatcher(None, typed, name).ratio()

    return max(known, key=likeness, default=None)


def unknown_id(span: Span, typed: str, suggestion: str | None, message: str) -> Problem:
    hint = " " + _("Did you mean {id}?").format(id=suggestion) if suggestion else ""
    return Problem(
        "unknown-reference",
        span,
        message.format(id=typed) + hint,
        _change(span, suggestion) if suggestion else (),
    )


def unknown_reference(prd: Prd) -> Iterator[Problem]:
    known = prd.requirements
    defining = {
        item.first: item.definition.mention for item in known.all + [pair[0] for pair in known.duplicates]
    }
    not_cites = {line for line, _heading in prd.outline.malformed} | {
        use_case.first for use_case in prd.use_cases
    }
    for top, piece in prd.pieces:
        for line, found in piece.cites:
            number = top + line.number
            near = prd.use_case_at(number)
            unknown = [one for one in found if _is_unknown(prd, one, near) and one != defining.get(number)]
            if not unknown or number in not_cites or prd.is_history(number):
                continue
            # Next to another PRD's name, a bare id is probably that PRD's.
            others = [
                name
                for name in _NAMES_A_PRD.findall(prd.lines[number])
                if name.casefold() != prd.ticket.casefold()
            ]
            for mention in unknown:
                if mention.ticket or not others or line.number in piece.listing_lines:
                    yield _unknown(prd, number, mention, near)


def _is_unknown(prd: Prd, mention: Mention, near: UseCase | None) -> bool:
    if mention.implied or prd.requirements.is_foreign(mention, near):
        return False
    if mention.kind == "UC":
        others = [one.number for one in prd.outline.withdrawn] + [
            one.number for _line, one in prd.outline.malformed
        ]
        return bool(mention.ticket) and not prd.find(mention.id) and mention.number not in others
    return mention.kind in ("AC", "BR") and not prd.requirements.candidates(mention, near)


def _unknown(prd: Prd, number: int, mention: Mention, near: UseCase | None) -> Problem:
    span = id_span(prd, number, mention)
    if mention.id in prd.requirements.withdrawn and not prd.requirements.named(mention.id):
        return unknown_id(span, mention.written, None, _("{id} is withdrawn."))
    if mention.kind == "UC":
        names = [use_case.id for use_case in prd.use_cases[:100]]
    else:
        home = near or (prd.find(f"UC{mention.uc}") if mention.uc else None)
        close = prd.scope(home).criteria + prd.scope(home).rules if home and mention.kind == "BR" else []
        pool = prd.requirements.named(mention.id) or close or prd.requirements.all[:200]
        names = [item.full_id if mention.uc else item.id for item in pool if item.kind == mention.kind]
    return unknown_id(
        span, mention.written, nearest(mention.written, names), _("{id} is not defined in this PRD.")
    )


def unassigned_criterion(prd: Prd) -> Iterator[Problem]:
    assigned = {item for use_case in prd.use_cases for item in prd.scope(use_case).criteria}
    for item in prd.requirements.all if prd.use_cases else ():
        if item.kind == "AC" and item not in assigned:
            message = _("No use case has {id}: list it under Related AC, or cite a rule in it.")
            yield Problem("unassigned-criterion", id_span(prd, item.first), message.format(id=item.id))


def criteria_list_mismatch(prd: Prd) -> Iterator[Problem]:
    known = prd.requirements
    for use_case in prd.use_cases:
        if not (fields := prd.fields(use_case, "related")):
            continue
        number, field = fields[0]
        listed, scope = known.listed(use_case), prd.scope(use_case)
        if left_out := [item.id for item in scope.criteria if item not in listed and item.home != use_case]:
            names = ", ".join(left_out)
            last = mentions(prd.lines[number])[-1:] if field.first == field.last else ()
            title = _("Add {ids} to the list").format(ids=names)
            fixes = tuple(Fix(title, Span(number, one.end, one.end), f", {names}") for one in last)
            message = _("The list lacks {ids}, where a rule of this use case is cited.").format(ids=names)
            yield Problem("criteria-list-mismatch", whole_line(prd.lines, number), message, fixes)
        for item in listed:
            cited = [rule for rule in known.cited[item] if rule.kind == "BR"]
            if cited and scope.rules and not set(cited) & set(scope.rules):
                message = _("{id} is listed here, but cites only rules of other use cases.").format(
                    id=item.id
                )
                yield Problem(
                    "criteria-list-mismatch", id_span(prd, number, Mention("AC", item.id[2:], 0, 0)), message
                )


def banned_term(lines: list[str], numbers: Iterable[int], dictionary: Dictionary) -> Iterator[Problem]:
    for number in numbers:
        raw = lines[number]
        for match in dictionary.banned_in(_NOT_PROSE.sub(lambda found: "\0" * len(found[0]), clean(raw))):
            span = Span(number, raw_column(raw, match.start()), raw_column(raw, match.end()))
            instead = dictionary.replacement(match[0])
            message = _("“{term}” is a banned term; the dictionary says “{instead}”.").format(
                term=match[0], instead=instead
            )
            choices = [choice.strip() for choice in instead.split("/") if re.search(r"\w", choice)]
            cased = (
                choice[0].upper() + choice[1:] if match[0][0].isupper() else choice for choice in choices
            )
            yield Problem(
                "banned-term", span, message, tuple(fix for choice in cased for fix in _change(span, choice))
            )


def design_spec_outdated(prd: Prd, name: str, design: DesignSpec) -> Iterator[Problem]:
    if design.built_from and prd.version and design.built_from != prd.version:
        labels = ((number, labelled(line)) for number, line in prd.read_between(0, prd.line_count))
        number = next(
            (number for number, named in labels if named and named[0] == "version"), prd.outline.title_line
        )
        message = _("{name} was built from version {built}, and this PRD is now {version}.")
        text = message.format(name=name, built=design.built_from, version=prd.version)
        yield Problem("design-spec-outdated", whole_line(prd.lines, number), text)
