"""A document as a reader of a shape sees it, and what that reader gives back."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Literal, NamedTuple

from uclens.formats.block_labels import block_named
from uclens.formats.documents.chunk import Chunk
from uclens.formats.documents.clauses import CELL_BREAK, lines_of_row
from uclens.formats.documents.outline import last_with_words
from uclens.formats.labels import part_named
from uclens.formats.markdown import Line
from uclens.formats.text import digest, label

_UNDERLINE = re.compile(r" {0,3}-{3,}\s*")
_NUMBER = attrgetter("number")


class Criterion(NamedTuple):
    """Something to cover that has no id of uclens' own kind."""

    lines: tuple[Line, ...]
    role: Literal["criterion", "flow"] = "criterion"


class Section(NamedTuple):
    """A heading, and the lines under it."""

    heading: Line
    body: list[Line]
    last: int


@dataclass
class Story:
    """A use case, whatever its document calls it."""

    section: Section
    number: str
    name: str
    criteria: list[Criterion] = field(default_factory=list)
    module: str = ""
    """What tells it from another with its number: the `RO` of `UC-RO-001`."""
    ticket: str = ""
    """Where its heading has one."""
    typed_id: str = ""
    may_repeat: bool = True
    """If an earlier one has its id, this may be the same use case."""
    again: list[Section] = field(default_factory=list)
    """Where it is headed once more, as in a chapter of criteria."""


def number_of(name: str) -> str:
    """For a use case that has none. Its place would change whenever another is inserted."""
    return str(1000 + int(digest(label(name)), 16) % 9000)


class Page:
    """All the lines of a document, numbered from its top."""

    def __init__(self, chunks: list[tuple[int, Chunk]], typed: list[str]) -> None:
        self.typed = typed
        self.lines = [
            seen
            for top, chunk in chunks
            for line in chunk.lines
            for seen in self._as_seen(replace(line, number=top + line.number))
            if not (line.kind == "heading" and line.quoted)
        ]
        self.headings = [line for line in self.lines if line.kind == "heading"]

    def _as_seen(self, line: Line) -> list[Line]:
        """An underlined line is a heading, and a labelled row is a label with a list under it."""
        below = self.typed[line.number + 1 : line.number + 2]
        is_plain = line.kind == "paragraph" and not (line.continues or line.bold or line.level)
        if is_plain and below and _UNDERLINE.fullmatch(below[0]):
            return [replace(line, kind="heading", level=2)]
        if len(line.cells) != 2 or not (block_named(line.cells[0]) or part_named(line.cells[0])):
            return [line]
        row = self.typed[line.number]
        values = lines_of_row(row) if CELL_BREAK.search(row) else filter(None, line.cells[1:])
        name = f"{line.cells[0].rstrip(':')}:"
        items = (Line(line.number, "item", value, value, level=1) for value in values)
        return [Line(line.number, "paragraph", name, name, bold=True), *items]

    def sections(self) -> list[Section]:
        return [self._section(index) for index in range(len(self.headings))]

    def sections_in(self, outer: Section) -> list[Section]:
        start, stop = (
            bisect_left(self.headings, at + 1, key=_NUMBER) for at in (outer.heading.number, outer.last)
        )
        return [self._section(index) for index in range(start, stop)]

    def _section(self, index: int) -> Section:
        """It goes on through a heading such as `Acceptance Criteria` that was typed at its own level."""
        heading, end = self.headings[index], len(self.typed)
        for position in range(index + 1, len(self.headings)):
            later = self.headings[position]
            is_its_part = later.level == heading.level and _is_a_label(later) and not _is_a_label(heading)
            if later.level <= heading.level and not is_its_part:
                end = later.number
                break
        last = last_with_words(self.typed, heading.number, end)
        start, stop = (bisect_left(self.lines, at, key=_NUMBER) for at in (heading.number + 1, last + 1))
        return Section(heading, self.lines[start:stop], last)


def _is_a_label(heading: Line) -> bool:
    is_a_chapter = heading.level <= 2 or heading.text[:1].isdigit()
    return not is_a_chapter and bool(block_named(heading.text))
