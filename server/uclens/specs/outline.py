"""The headings of a PRD: its title, its use cases and its chapters."""

import re
from dataclasses import dataclass, field

from uclens.specs.labels import Part
from uclens.specs.markdown import Line
from uclens.specs.piece import Piece
from uclens.specs.use_case_heading import UseCaseHeading

_TICKET = re.compile(r"[^\W_][\w.-]{0,46}")


@dataclass(frozen=True, slots=True)
class UseCase:
    id: str
    number: str
    name: str
    ticket: str
    first: int
    last: int
    """Lines are 0-based and inclusive, here and in every other model."""


@dataclass(frozen=True, slots=True)
class Chapter:
    part: Part
    first: int
    last: int


@dataclass
class Outline:
    metadata: dict[Part, str] = field(default_factory=dict)
    ticket: str = ""
    title: str = ""
    title_line: int = 0
    use_cases: list[UseCase] = field(default_factory=list)
    withdrawn: list[UseCase] = field(default_factory=list)
    malformed: list[tuple[int, UseCaseHeading]] = field(default_factory=list)
    chapters: list[Chapter] = field(default_factory=list)


_Heading = tuple[int, Line, UseCaseHeading | None, Part | None]


def read_outline(pieces: list[tuple[int, Piece]], lines: list[str]) -> Outline:
    headings = [
        (top + line.number, line, uc, part) for top, piece in pieces for line, uc, part in piece.headings
    ]
    candidates = [(number, line, uc) for number, line, uc, _ in headings if uc]
    outline = Outline()
    start = next((number for number, _, uc in candidates if not uc.fault), len(lines))
    for top, piece in reversed([entry for entry in pieces if entry[0] < start or entry[0] == 0]):
        if top < start or piece.lines[:1] != (candidates[0][1],):
            outline.metadata.update(piece.metadata)
    named = [_TICKET.search(outline.metadata.get(part, "")) for part in ("prd_id", "ticket")]
    tickets = [uc.ticket for _, _, uc in candidates if uc.ticket and _proves_a_prd(uc)]
    if not (named[0] or tickets):
        return outline
    # `PRD ID` and `Ticket` may differ, and the headings say which of them the ids are built on.
    known = [name[0].rstrip(".-") for name in named if name]
    in_use = {ticket.casefold() for ticket in tickets}
    outline.ticket = next((name for name in known if name.casefold() in in_use), (known + tickets)[0])
    _read_sections(outline, headings, lines)
    found = {use_case.number for use_case in outline.use_cases + outline.withdrawn}
    logs = [chapter for chapter in outline.chapters if chapter.part == "changelog"]
    outline.malformed = [
        (number, uc)
        for number, _, uc in candidates
        if uc.fault
        and not (uc.fault in ("not-a-heading", "spelling") and uc.number in found)
        and not (
            uc.fault == "not-a-heading" and uc.ticket and uc.ticket.casefold() != outline.ticket.casefold()
        )
        and not any(log.first <= number <= log.last for log in logs)
    ]
    return outline


def _proves_a_prd(heading: UseCaseHeading) -> bool:
    return heading.fault not in ("not-a-heading", "indented")


def _read_sections(outline: Outline, candidates: list[_Heading], lines: list[str]) -> None:
    headings = [entry for entry in candidates if entry[1].kind == "heading" and not entry[1].quoted]
    ticketed = {uc.number: line.level for _, line, uc, _ in headings if uc and uc.ticket and not uc.fault}
    # `UC1: error screen` at another level than the real heading of UC1 only refers to it.
    opens = [
        bool(uc and not uc.fault and (uc.ticket or ticketed.get(uc.number, line.level) == line.level))
        for _, line, uc, _ in headings
    ]
    log_ends = -1
    for index, (number, line, uc, part) in enumerate(headings):
        if not outline.title and line.level == 1 and not opens[index] and not outline.use_cases:
            outline.title, outline.title_line = line.text, number
        if number <= log_ends or not (opens[index] or part):
            continue
        end = len(lines)
        for later in range(index + 1, len(headings)):
            if headings[later][1].level <= line.level or (opens[later] and part != "changelog"):
                end = headings[later][0]
                break
        last = end - 1
        while last > number and not lines[last].strip().strip("-*_ "):
            last -= 1
        if uc and opens[index]:
            ticket = uc.ticket or outline.ticket
            use_case = UseCase(f"{ticket}-UC{uc.digits}", uc.number, uc.name, ticket, number, last)
            (outline.withdrawn if uc.withdrawn else outline.use_cases).append(use_case)
        elif part and not (outline.use_cases and number <= outline.use_cases[-1].last):
            outline.chapters.append(Chapter(part, number, last))
            # A change log above the use cases, at a higher level, does not hold them.
            if part == "changelog" and outline.use_cases:
                log_ends = last
            elif part == "changelog":
                until = next((h[0] for i, h in enumerate(headings) if i > index and opens[i]), end)
                outline.chapters[-1] = Chapter(part, number, min(last, until - 1))
