"""The outline of a document: its metadata, and where its use cases and chapters lie."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from uclens.base.ids import uc_key
from uclens.base.markdown import Line
from uclens.base.memo import Latest
from uclens.documents.chunk import Chunk, Chunks, Skeleton, cited_ids
from uclens.documents.labels import Part, read_metadata
from uclens.documents.use_case_heading import UseCaseHeading, garbled_heading, unlabelled_heading

_FIRST = attrgetter("first")
_TICKET = re.compile(r"[^\W_][\w.-]{0,46}")


class UseCase(NamedTuple):
    """A use case's heading, and the lines of its section."""

    id: str
    number: str
    name: str
    ticket: str
    first: int
    last: int
    """The section's last line. Lines are 0-based and inclusive, here and in every other model."""


@dataclass(frozen=True, slots=True)
class Chapter:
    """A section outside the use cases whose heading uclens knows, such as `Scope` or `Change Log`."""

    part: Part
    first: int
    last: int
    parent: "Chapter | None" = None


class StoryHeadings(NamedTuple):
    """Extra facts from a use case's headings, in a document whose use cases a shape's reader found.

    They are its module (the `PAY` of `UC-PAY-01`), its id as typed, and the sections that repeat its heading.
    """

    module: str
    typed_id: str
    again: tuple[tuple[int, int], ...]
    """The first and last lines of each further section with its heading, as in a chapter of criteria."""


@dataclass
class Outline:
    """A document's metadata, and where its use cases and chapters lie. It does not change once it is read."""

    metadata: dict[Part, str] = field(default_factory=dict)
    ticket: str = ""
    title: str = ""
    title_line: int = 0
    use_cases: list[UseCase] = field(default_factory=list)
    withdrawn: list[UseCase] = field(default_factory=list)
    malformed: list[tuple[int, UseCaseHeading]] = field(default_factory=list)
    unread: list[UseCase] = field(default_factory=list)
    """The sections under malformed use case headings. Their text is neither a use case's nor shared."""
    chapters: list[Chapter] = field(default_factory=list)
    other_headings: list[int] = field(default_factory=list)
    """The lines of the headings outside the use cases."""
    stories: dict[UseCase, StoryHeadings] = field(default_factory=dict)
    """What the headings say of each use case, in a document that is read as stories.

    It is empty for a PRD that has nothing but numbered criteria and rules under its `TICKET-UC1:` headings.
    """

    def find(self, uc_id: str) -> UseCase | None:
        """Find a use case by its id, with or without the ticket, or by the id that its heading has."""
        ticket, number = key = uc_key(uc_id)
        if key in self._by_typed_id:
            return self._by_typed_id[key]
        same = self.by_number.get(number, ())
        return next((use_case for use_case in same if ticket in ("", use_case.ticket.casefold())), None)

    @cached_property
    def _by_typed_id(self) -> dict[tuple[str, str], UseCase]:
        found: dict[tuple[str, str], UseCase] = {}
        for use_case, story in self.stories.items():
            for name in filter(None, (story.typed_id, use_case.id)):
                found.setdefault(uc_key(name), use_case)
        return found

    @cached_property
    def by_number(self) -> dict[str, list[UseCase]]:
        """The use cases with each number. More than one is a fault."""
        found: dict[str, list[UseCase]] = {}
        for use_case in self.use_cases:
            found.setdefault(use_case.number, []).append(use_case)
        return found

    def use_case_at(self, line: int) -> UseCase | None:
        """Find the use case whose section holds a line."""
        index = bisect_right(self.starts, line) - 1
        return self.use_cases[index] if index >= 0 and line <= self.use_cases[index].last else None

    @cached_property
    def starts(self) -> list[int]:
        """The line of each use case's heading."""
        return [use_case.first for use_case in self.use_cases]

    def home_at(self, line: int) -> UseCase | None:
        """Return the use case that a line belongs to, or None.

        Unlike `use_case_at`, this also looks in the later sections that repeat a use case's heading.
        """
        if use_case := self.use_case_at(line):
            return use_case
        return next((home for first, last, home in self._repeated if first < line <= last), None)

    @cached_property
    def _repeated(self) -> list[tuple[int, int, UseCase]]:
        """The first and last lines of each section that repeats a use case's heading, with that use case."""
        found = []
        for use_case, story in self.stories.items():
            if story.again:
                found += [(first, last, use_case) for first, last in story.again]
        return found

    def is_withdrawn(self, line: int) -> bool:
        """Tell whether a line is under a use case heading that is struck through."""
        return _holds(self.withdrawn, line)

    def is_history(self, line: int) -> bool:
        """Tell whether a line is in the change log or a withdrawn use case, where old ids are expected."""
        return self.part_at(line) == "changelog" or self.is_withdrawn(line)

    def is_unread(self, line: int) -> bool:
        """Tell whether a line is under a malformed use case heading."""
        return _holds(self.unread, line)

    def is_set_aside(self, line: int) -> bool:
        """Tell whether a line is in the change log, or under a withdrawn or malformed use case heading.

        Ids on such a line define nothing.
        """
        return self.is_history(line) or self.is_unread(line)

    def part_at(self, line: int) -> Part | None:
        """Name the innermost chapter that holds a line."""
        end = bisect_right(self.chapters, line, key=_FIRST)
        # Chapters nest, so those that hold a line are the nearest one or its parents.
        chapter = self.chapters[end - 1] if end else None
        while chapter and chapter.last < line:
            chapter = chapter.parent
        return chapter.part if chapter else None


def _holds(sections: list[UseCase], line: int) -> bool:
    index = bisect_right(sections, line, key=_FIRST) - 1
    return index >= 0 and line <= sections[index].last


_Heading = tuple[int, Line, UseCaseHeading | None, Part | None]
_Malformed = tuple[int, UseCaseHeading]


def _joined(skeletons: list[Skeleton]) -> tuple[list[_Heading], list[bool]]:
    """Give the headings of a whole document and, for each of its lines, whether it has words."""
    headings: list[_Heading] = []
    has_words: list[bool] = []
    for skeleton in skeletons:
        for line, use_case, part in skeleton.headings:
            headings.append((len(has_words) + line.number, line, use_case, part))
        has_words += skeleton.has_words
    return headings, has_words


def read_outline(chunks: Chunks, latest: Latest) -> Outline:
    """Read the outline of a PRD with `TICKET-UC1:` headings. Any other text gets one with no ticket.

    That of the last keystroke is used again unless a heading, the metadata or a line's number has changed.
    """
    skeletons = [chunk.skeleton for _top, chunk in chunks]
    outline, suspects = latest.of("outline", _well_formed, skeletons, _metadata_of(chunks))
    malformed = []
    for number, heading in suspects:
        if not heading.doubtful or any(mention.uc == heading.number for mention in cited_ids(chunks)):
            malformed.append((number, heading))
    return _with_malformed(outline, malformed, skeletons) if malformed else outline


def _metadata_of(chunks: Chunks) -> dict[Part, str]:
    """Read the metadata above the first use case."""
    above = []
    for _top, chunk in chunks:
        if chunk.metadata:
            above.append(chunk.metadata)
        if chunk.headings and any(uc and not uc.mistake for _line, uc, _part in chunk.headings):
            break
    metadata: dict[Part, str] = {}
    # What stands beside the `PRD ID` counts for more than a banner before it.
    for found in sorted(above, key=lambda found: "prd_id" not in found):
        metadata = found | metadata
    return metadata


def _well_formed(skeletons: list[Skeleton], metadata: dict[Part, str]) -> tuple[Outline, list[_Malformed]]:
    """Give the outline that the well-formed headings make, and the headings that may be malformed."""
    headings, has_words = _joined(skeletons)
    outline = Outline(metadata)
    named = [_TICKET.search(metadata.get(part, "")) for part in ("prd_id", "ticket")]
    tickets = [uc.ticket for _number, _line, uc, _part in headings if uc and uc.ticket and _proves_a_prd(uc)]
    if not (named[0] or tickets):
        return outline, []
    # `PRD ID` and `Ticket` may differ, and the headings say which of them the ids are built on.
    known = [name[0].rstrip(".-") for name in named if name]
    in_use = {ticket.casefold() for ticket in tickets}
    outline.ticket = next((name for name in known if name.casefold() in in_use), (known + tickets)[0])
    _read_sections(outline, headings, has_words)
    return outline, list(_malformed(outline, headings))


def metadata_above(chunks: Chunks, line: int) -> dict[Part, str]:
    """Read the metadata down to a line, which is that of the first use case that a shape's reader found."""
    metadata: dict[Part, str] = {}
    for top, chunk in chunks:
        if top >= line:
            break
        metadata = chunk.remembered(_metadata_down_to, min(line - top, chunk.height)) | metadata
    return metadata


def _metadata_down_to(chunk: Chunk, line: int) -> dict[Part, str]:
    return read_metadata(chunk.between(0, line))


def read_around_use_cases(outline: Outline, skeletons: list[Skeleton]) -> None:
    """Add the title and the chapters to an outline whose use cases a shape's reader found."""
    use_cases, (candidates, has_words) = outline.use_cases, _joined(skeletons)
    headings = [entry for entry in candidates if entry[1].opens_a_section]
    opens = _within(use_cases, [number for number, _line, _uc, _part in headings])
    for index, (number, line, _uc, part) in enumerate(headings):
        if opens[index]:
            continue
        outline.other_headings.append(number)
        if line.level == 1 and not outline.title and number < use_cases[0].first:
            outline.title, outline.title_line = line.text, number
        elif part:
            _add_chapter(outline, part, number, _section_end(headings, opens, index, has_words))


def _within(use_cases: list[UseCase], lines: list[int]) -> list[bool]:
    """Tell for each of some sorted lines whether a use case holds it. One use case may hold another."""
    inside = [False] * len(lines)
    for use_case in use_cases:
        for index in range(bisect_left(lines, use_case.first), bisect_right(lines, use_case.last)):
            inside[index] = True
    return inside


def _malformed(outline: Outline, headings: list[_Heading]) -> Iterator[_Malformed]:
    found = {use_case.number for use_case in outline.use_cases + outline.withdrawn}
    starts = {use_case.first for use_case in outline.use_cases}
    levels = {line.level for number, line, _uc, _part in headings if number in starts}
    for number, line, uc, part in headings:
        if uc is None or uc.mistake == "buried":
            uc = garbled_heading(line.text, outline.ticket) or uc
        # With no `UC` at all, only its likeness to the other headings shows what it was meant to be.
        if uc is None and line.opens_a_section and not part and (line.level in levels or not levels):
            uc = unlabelled_heading(line.text, outline.ticket)
            uc = replace(uc, doubtful=True) if uc and not levels else uc
        if uc and uc.mistake and not _only_refers(outline, number, uc, found):
            yield number, uc


def _with_malformed(plain: Outline, malformed: list[_Malformed], skeletons: list[Skeleton]) -> Outline:
    """Copy an outline, and add to its `unread` the section under each malformed heading.

    A use case whose section ran on past such a heading is cut short before it.
    """
    use_cases, withdrawn = list(plain.use_cases), list(plain.withdrawn)
    outline = replace(plain, use_cases=use_cases, withdrawn=withdrawn, malformed=malformed, unread=[])
    headings, has_words = _joined(skeletons)
    levels = {number: line.level for number, line, _uc, _part in headings if line.kind == "heading"}
    sections = sorted(outline.use_cases + outline.withdrawn, key=_FIRST)
    starts = [section.first for section in sections]
    usual = levels[starts[0]] if starts else 4
    # `##### Differences from UC7` may be part of the use case that it stands in.
    apart = {
        number: uc
        for number, uc in outline.malformed
        if uc.mistake != "buried" or levels.get(number, usual) <= usual
    }
    openers = {*starts, *apart}
    marks = sorted({*levels, *apart})
    for first, uc in apart.items():
        later = (marks[index] for index in range(bisect_right(marks, first), len(marks)))
        level = levels.get(first, usual)
        end = next((mark for mark in later if mark in openers or levels[mark] <= level), len(has_words))
        ticket, last = outline.ticket, last_with_words(has_words, first, end)
        outline.unread.append(UseCase(f"{ticket}-UC{uc.digits}", uc.number, uc.name, ticket, first, last))
    cuts = [*apart, len(has_words)]
    for own in (use_cases, withdrawn):
        for index, use_case in enumerate(own):
            if (end := cuts[bisect_right(cuts, use_case.first)]) <= use_case.last:
                own[index] = use_case._replace(last=last_with_words(has_words, use_case.first, end))
    return outline


def _only_refers(outline: Outline, line: int, heading: UseCaseHeading, found: set[str]) -> bool:
    if heading.mistake not in ("not-a-heading", "spelling", "buried"):
        return False
    foreign = heading.ticket.casefold() not in ("", outline.ticket.casefold())
    part = outline.part_at(line)
    return (
        heading.number in found
        or part == "changelog"
        or (foreign and (heading.mistake != "spelling" or bool(part)))
    )


def _proves_a_prd(heading: UseCaseHeading) -> bool:
    return heading.mistake not in ("not-a-heading", "indented", "buried") and bool(
        heading.digits or heading.name
    )


def _openers(headings: list[_Heading]) -> list[bool]:
    """Tell for each heading whether it opens a use case."""
    ticketed = {
        uc.number: line.level for _, line, uc, _ in reversed(headings) if uc and uc.ticket and not uc.mistake
    }
    opens = []
    seen: set[str] = set()
    level = log_level = 0
    for _, line, uc, part in headings:
        if line.level <= log_level or not log_level:
            log_level = line.level if part == "changelog" and seen else 0
        # `UC1: error screen` at another level than the real heading of UC1 only refers to it.
        real = uc and not uc.mistake and (uc.ticket or ticketed.get(uc.number, line.level) == line.level)
        # In the change log, only a new use case typed at the end of the file is no history.
        opens.append(bool(uc and real and (not log_level or (uc.number not in seen and line.level == level))))
        if uc and opens[-1]:
            seen.add(uc.number)
            level = line.level
    return opens


def _read_sections(outline: Outline, candidates: list[_Heading], has_words: list[bool]) -> None:
    headings = [entry for entry in candidates if entry[1].opens_a_section]
    opens = _openers(headings)
    use_case_end = -1
    for index, (number, line, uc, part) in enumerate(headings):
        if uc and opens[index]:
            use_case_end = _section_end(headings, opens, index, has_words)
            _add_use_case(outline, uc, number, use_case_end)
            continue
        if number > use_case_end:
            outline.other_headings.append(number)
        if line.level == 1 and not (outline.title or outline.use_cases):
            outline.title, outline.title_line = line.text, number
            if outline.ticket.casefold() in line.text.casefold():
                continue  # `SHOP-12: Notes` names the feature, not a chapter.
        if part and number > use_case_end:
            _add_chapter(outline, part, number, _section_end(headings, opens, index, has_words))


def _section_end(headings: list[_Heading], opens: list[bool], index: int, has_words: list[bool]) -> int:
    """Return the last line of the section under heading `index`, leaving out blank lines at its end.

    The section ends before the next use case, or the next heading of the same or a higher level.
    """
    first, level = headings[index][0], headings[index][1].level
    later = index + 1
    while later < len(headings) and not opens[later] and headings[later][1].level > level:
        later += 1
    return last_with_words(has_words, first, headings[later][0] if later < len(headings) else len(has_words))


def last_with_words(has_words: list[bool], first: int, end: int) -> int:
    """Return the last line before `end` that is neither blank nor a horizontal rule, or else `first`."""
    last = end - 1
    while last > first and not has_words[last]:
        last -= 1
    return last


def _add_use_case(outline: Outline, heading: UseCaseHeading, first: int, last: int) -> None:
    ticket = heading.ticket or outline.ticket
    use_case = UseCase(f"{ticket}-UC{heading.digits}", heading.number, heading.name, ticket, first, last)
    (outline.withdrawn if heading.withdrawn else outline.use_cases).append(use_case)


def _add_chapter(outline: Outline, part: Part, first: int, last: int) -> None:
    parent = outline.chapters[-1] if outline.chapters else None
    while parent and parent.last < first:
        parent = parent.parent
    if not (parent and parent.part in (part, "changelog")):
        outline.chapters.append(Chapter(part, first, last, parent))
