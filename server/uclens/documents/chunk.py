"""Reads a chunk, the text under one heading, for its labelled values, definitions and ids.

A chunk depends on nothing but its text, so an edit rereads only the chunk that it is in.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from uclens.base.conflicts import first_marker
from uclens.base.ids import (
    TWO_PART_ID,
    Mention,
    ids_in_ranges,
    mentions,
    only_ids,
    text_fingerprint,
    without_ids,
)
from uclens.base.markdown import Line, Markdown
from uclens.base.memo import Latest
from uclens.base.text import clean, label
from uclens.documents.definitions import (
    OF_A_USE_CASE,
    Clause,
    clauses_of,
    continuation,
    leading_id,
    opening_of,
)
from uclens.documents.labels import Part, block_named, labelled, part_named, read_metadata
from uclens.documents.use_case_heading import UseCaseHeading, lacks_a_space, use_case_heading
from uclens.documents.words import Words, bare_line, words_fingerprint, words_of

T = TypeVar("T")

MODULE_HEADING = re.compile(
    r"(?P<id>(?:[^\W_][\w.-]{0,47}?-)?UC-(?P<module>[A-Z]{2,15})(?:-(?P<number>\d{1,6}))?)\s?[:：–—]\s?(?P<name>\S.*)"
)
"""Matches a use case heading whose id names a module: `UC-PAY-01: Pay`, or `BIKE-7-UC-RETURN: Return`."""
Role = Literal["", "criterion", "flow", "statement", "sentence"]
"""How a requirement was found. It is empty for one that has a typed id such as `AC1`.

A `statement` is an item of a list of requirements, such as `FR-001`. A `sentence` says must or shall in a use
case's description, and stays a part of that.
"""
_MAY_HAVE_TWO_PARTS = re.compile(r"AC[-\u2011]\d+[-\u2011]\d")
_STEP_COLUMNS = ("given", "when", "then", "khi", "thì")

_USUAL_COLUMN = re.compile(
    r"|id|ma|ac|br|(?:business )?(?:rules?|logic)|(?:acceptance )?criteri(?:a|on)|description"
)


@dataclass(frozen=True, eq=False)
class Definition:
    """A criterion, a rule or an assumption. Its lines count from the start of its chunk."""

    mention: Mention
    first: int
    last: int
    parts: tuple[str, ...]
    """The first paragraph of its text, and then each sub-bullet or further cell."""
    withdrawn: bool
    weak: bool
    """Whether it may only repeat an id that is defined elsewhere, as a summary table does."""
    table: tuple[str, ...]
    source: tuple[str, ...]
    """The lines of the definition as they were typed."""
    role: Role = ""
    heading: int | None = None
    """The line of its use case's heading, if uclens gave it its id."""

    @cached_property
    def words_fingerprint(self) -> str:
        """A hash of the parsed text and the typed words, so that link targets and the like count too.

        Changing the layout or renumbering ids does not change it.
        """
        return words_fingerprint(self.text, self.words.text)

    @cached_property
    def words(self) -> Words:
        return words_of(
            (*self.source, *(name for name in self.table if not _USUAL_COLUMN.fullmatch(label(name))))
        )

    @cached_property
    def text(self) -> str:
        return (" — " if self.table else "\n").join(self.parts)

    @cached_property
    def cites(self) -> tuple[Mention, ...]:
        return mentions(self.text)

    @cached_property
    def wording(self) -> str:
        """A hash of the parsed text alone. It ignores the layout and the numbers of cited ids."""
        return text_fingerprint(self.text)

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        """The parts that each need a scenario. A flow has none, nor has a requirement that says one thing."""
        if self.role == "flow":
            return ()
        has_step_columns = any(name.lower() in _STEP_COLUMNS for name in self.table)
        row = self.source[0] if self.table and not has_step_columns else ""
        return clauses_of(self.parts, row, is_rule=self.mention.kind == "BR")


@dataclass(frozen=True)
class Field:
    """A labelled value, such as `**Pre-condition:**` and the bullets under it."""

    part: Part
    first: int
    last: int
    values: tuple[str, ...]

    @cached_property
    def cites(self) -> tuple[Mention, ...]:
        return mentions("\n".join(self.values))


class DefinitionSummary(NamedTuple):
    """A `Definition` without its words."""

    mention: Mention
    first: int
    last: int
    cites: tuple[Mention, ...]
    withdrawn: bool
    weak: bool
    table: tuple[str, ...]
    role: str
    heading: int | None


IdsOnLine = tuple[int, tuple[Mention, ...]]


class ChunkSummary(NamedTuple):
    """All that linking reads of a chunk: ids with their lines, and no words or columns."""

    definitions: tuple[DefinitionSummary, ...]
    cites: tuple[IdsOnLine, ...]
    related: tuple[IdsOnLine, ...]
    """The ids in each `Related AC` list, with the list's first line."""


class ChunkHeading(NamedTuple):
    """A heading, or another line that looks like a use case's."""

    line: Line
    use_case: UseCaseHeading | None
    part: Part | None


class Skeleton(NamedTuple):
    """All that an outline reads of a chunk. Typing in a sentence leaves it as it is."""

    headings: list[ChunkHeading]
    has_words: list[bool]
    """For each line, whether it is neither blank nor a horizontal rule."""


class Chunk:
    """A run of a document's lines, usually from one heading to the next, that is parsed on its own.

    It can therefore be reused when another part of the document is edited.
    """

    def __init__(self, text: str, markdown: Markdown) -> None:
        self._text, self.markdown, self.lines = text, markdown, markdown.lines
        self.height = text.count("\n") + 1
        self.latest = Latest()
        """Caches what other modules compute from this chunk, alone or together with the chunks after it."""
        self._remembered: dict[Hashable, Any] = {}

    @cached_property
    def headings(self) -> list[ChunkHeading]:
        found = []
        for line in self.lines:
            use_case = use_case_heading(line, unclosed=line.number in self.markdown.swallowed)
            is_heading = line.opens_a_section
            if use_case or is_heading or lacks_a_space(line):
                found.append(ChunkHeading(line, use_case, part_named(line.text) if is_heading else None))
        return found

    def sections(self) -> Iterator[tuple[Line | None, int]]:
        """Yield each heading with the line at which its section ends. None stands for the text above them."""
        headings = [line for line, _use_case, _part in self.headings if line.opens_a_section]
        return zip([None, *headings], [*(line.number for line in headings), self.height], strict=True)

    @cached_property
    def use_case_count(self) -> int:
        return sum(bool(uc and not (uc.mistake or uc.withdrawn)) for _line, uc, _part in self.headings)

    @cached_property
    def typed(self) -> list[str]:
        """The chunk's lines as they were typed."""
        return self._text.split("\n")

    @cached_property
    def conflict_marker(self) -> int | None:
        """The line of the first marker of a merge conflict, if there is one."""
        return first_marker(self._text)

    @cached_property
    def skeleton(self) -> Skeleton:
        return Skeleton(self.headings, [bool(line.strip().strip("-*_ ")) for line in self.typed])

    @cached_property
    def summary(self) -> ChunkSummary:
        definitions = []
        for item in self.definitions:
            mention, *cites = _without_columns((item.mention, *item.cites))
            roles = item.withdrawn, item.weak, item.table, item.role, item.heading
            definitions.append(DefinitionSummary(mention, item.first, item.last, tuple(cites), *roles))
        cites_by_line = [(line.number, _without_columns(ids)) for line, ids in self.cites]
        lists = [
            (field.first, _without_columns(field.cites)) for field in self.fields if field.part == "related"
        ]
        return ChunkSummary(tuple(definitions), tuple(cites_by_line), tuple(lists))

    @cached_property
    def ids_in_ranges(self) -> int:
        return ids_in_ranges(self._text)

    @cached_property
    def metadata(self) -> dict[Part, str]:
        """The metadata that stands above the chunk's first use case."""
        opening = (line.number for line, uc, _ in self.headings if uc and not uc.mistake)
        return read_metadata(self.between(0, next(opening, self.height) - 1))

    def between(self, first: int, last: int) -> tuple[Line, ...]:
        """Return the parsed lines from `first` to `last`, both included."""
        return _between(self.lines, first, last, lambda line: line.number)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        found = []
        for index, line in enumerate(self.lines):
            if line.is_prose and not line.quoted and (named := labelled(line)):
                rest = self._following(index, loose=not named[1])
                values = tuple(filter(None, paragraphs(named[1], rest)))
                found.append(Field(named[0], line.number, (rest or [line])[-1].number, values))
        return tuple(found)

    def fields_between(self, first: int, last: int) -> tuple[Field, ...]:
        return _between(self.fields, first, last, lambda field: field.first)

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        found = []
        for index, line in enumerate(self.lines):
            if not (opening := opening_of(line)):
                continue
            mention, words, weak = opening
            rest = self._following(index, loose=not words or line.kind == "heading")
            parts = tuple(filter(None, (words, *_cells(line)) if line.cells else paragraphs(words, rest)))
            withdrawn = leading_id(line.text) is None or (not parts and line.text != line.full)
            if not withdrawn and only_ids(" ".join(parts)):
                continue  # `AC1 | BR1, BR2` is a line of a traceability table.
            last = (rest or [line])[-1].number
            weak = weak or line.number in self.listing_lines
            source = tuple(self.bare_lines[line.number : last + 1])
            found.append(Definition(mention, line.number, last, parts, withdrawn, weak, line.header, source))
        return tuple(found)

    def definitions_between(self, first: int, last: int) -> tuple[Definition, ...]:
        return _between(self.definitions, first, last, lambda item: item.first)

    @cached_property
    def block_labels(self) -> tuple[int, ...]:
        """The numbers of the lines that may head a flow, or criteria with no ids."""
        marked = (
            line for line in self.lines if line.kind == "heading" or line.bold or line.text.endswith(":")
        )
        return tuple(
            line.number for line in marked if line.is_prose and block_named(line.text.partition(" | ")[0])
        )

    @cached_property
    def has_other_ids(self) -> bool:
        """Whether the chunk has a use case id with a module (`UC-PAY-01`) or a two-part id (`AC-01-02`)."""
        if any(MODULE_HEADING.fullmatch(line.text) for line, *_ in self.headings if line.kind == "heading"):
            return True
        # Looking at the text first spares the first lens the reading of every definition.
        definitions = self.definitions if _MAY_HAVE_TWO_PARTS.search(self._text) else ()
        return any(
            TWO_PART_ID.search(item.source[0], 0, 40) for item in definitions if item.mention.kind == "AC"
        )

    @cached_property
    def listing_lines(self) -> frozenset[int]:
        """The numbers of the lines that `Related AC` lists take up."""
        return frozenset(_lines_of(field for field in self.fields if field.part == "related"))

    def narrative(self, first: int, last: int) -> str:
        """Return what some lines say outside definitions and lists of criteria, without ids."""
        return without_ids(" ".join(" ".join(self.narrative_lines(first, last)).split()))

    def narrative_lines(self, first: int, last: int) -> list[str]:
        """Return the text of each line outside definitions and `Related AC` lists, with its ids kept.

        A field's label with no value on its line ends in a space, which format 1 fingerprints depend on.
        """
        kept = (line for line in self.between(first, last) if line.number not in self._told_elsewhere)
        return [_meaning(line) for line in kept if line.text and line.kind not in ("html", "head")]

    @cached_property
    def bare_lines(self) -> list[str]:
        """Every line as it was typed, less the marks at its start."""
        parsed = {line.number: line for line in self.lines}
        return [
            bare_line(raw, parsed.get(number)) for number, raw in enumerate(clean(self._text).split("\n"))
        ]

    def words(self, first: int, last: int) -> Words:
        """Collect every word and id that some lines have outside definitions."""
        said = {number: self.bare_lines[number] for number in range(first, last + 1)}
        said |= {line.number: _without_label(line, said[line.number]) for line in self.between(first, last)}
        for number in self.listing_lines.intersection(said):
            said[number] = re.sub(r"§|\b(?:and|và)\b", "", without_ids(said[number]))
        return words_of(text for number, text in said.items() if number not in self.defining_lines)

    @cached_property
    def defining_lines(self) -> frozenset[int]:
        """The lines that definitions take up, and their tables' headers, which count as part of each row."""
        numbers = self._lines_apart
        heads = {line.number for line in self.lines if line.kind == "head" and line.number + 2 in numbers}
        return frozenset(numbers | heads)

    @cached_property
    def _told_elsewhere(self) -> frozenset[int]:
        return self.listing_lines | self._lines_apart

    @cached_property
    def _lines_apart(self) -> set[int]:
        """The lines of the definitions that are no part of a use case's description."""
        return _lines_of(item for item in self.definitions if item.role != "sentence")

    @cached_property
    def requirement_lines(self) -> frozenset[int]:
        """The lines of every definition."""
        return frozenset(_lines_of(self.definitions))

    @cached_property
    def cites(self) -> tuple[tuple[Line, tuple[Mention, ...]], ...]:
        """Each line of prose that holds ids, with those ids."""
        return tuple((line, ids) for line in self.lines if line.is_prose and (ids := mentions(line.text)))

    def remembered(self, work_out: Callable[..., T], *arguments: Hashable) -> T:
        """Return `work_out(chunk, *arguments)`, worked out only once while the chunk stays unedited."""
        key = work_out, arguments
        found: T | None = self._remembered.get(key)
        if found is None:
            found = self._remembered[key] = work_out(self, *arguments)
        return found

    def _following(self, index: int, *, loose: bool) -> list[Line]:
        later = (self.lines[position] for position in range(index + 1, len(self.lines)))
        return continuation(self.lines[index], later, loose=loose)


class ChunkWithCriteria(Chunk):
    """A chunk whose definitions include the criteria that a shape's reader found in it.

    Such a criterion replaces any definition that starts on one of its lines.
    """

    def __init__(self, plain: Chunk, criteria: list[Definition]) -> None:
        super().__init__(plain._text, plain.markdown)
        self._plain, self._criteria = plain, criteria
        self.headings, self.fields = plain.headings, plain.fields

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        taken = _lines_of(self._criteria)
        kept = [item for item in self._plain.definitions if item.first not in taken]
        return tuple(sorted(kept + self._criteria, key=lambda item: item.first))

    @cached_property
    def cites(self) -> tuple[tuple[Line, tuple[Mention, ...]], ...]:
        """Each line of prose that holds ids, with those ids, except the first line of a two-part criterion.

        Its id, such as `AC-01-02`, would be misread as the range AC1 to AC2.
        """
        criteria = (item for item in self._criteria if item.mention.kind == "AC")
        two_part = {item.first for item in criteria if "." in item.mention.number}
        return tuple((line, ids) for line, ids in self._plain.cites if line.number not in two_part)


Chunks = list[tuple[int, Chunk]]
"""The chunks of one document, each with the number of its first line."""


def citing_lines(chunks: Chunks) -> Iterator[tuple[int, Line, tuple[Mention, ...]]]:
    """Yield each line of prose that holds ids, with its number in the document and those ids."""
    for top, chunk in chunks:
        for line, ids in chunk.cites:
            yield top + line.number, line, ids


def cited_ids(chunks: Chunks) -> Iterator[Mention]:
    """Yield every id in a document's prose, those that open a definition included."""
    for _top, chunk in chunks:
        for _line, ids in chunk.cites:
            yield from ids


def _lines_of(items: Iterable[Definition | Field]) -> set[int]:
    return set[int]().union(*[range(item.first, item.last + 1) for item in items])


def _without_columns(ids: tuple[Mention, ...]) -> tuple[Mention, ...]:
    return tuple(
        [Mention(kind, number, 0, 0, uc, ticket) for kind, number, _start, _end, uc, ticket, _implied in ids]
    )


def _between(items: tuple[T, ...], first: int, last: int, line_of: Callable[[T], int]) -> tuple[T, ...]:
    return items[bisect_left(items, first, key=line_of) : bisect_left(items, last + 1, key=line_of)]


def paragraphs(first: str, rest: list[Line]) -> list[str]:
    """Join wrapped lines into paragraphs. `first` is the text that the first paragraph starts with."""
    texts = [first]
    for line in rest:
        if line.continues:
            texts[-1] = f"{texts[-1]} {line.text}".strip()
        else:
            texts.append(line.text)
    return texts


def _meaning(line: Line) -> str:
    """Return a line's text, with the label of a use case's field spelt one way however it was typed."""
    named = labelled(line)
    return " ".join(named) if named and named[0] in OF_A_USE_CASE else line.text


def _without_label(line: Line, typed: str) -> str:
    """Return the typed line without its label, if it is a use case's field such as `Actor:`.

    The label still counts in the narrative, where `_meaning` normalises its spelling.
    """
    named = labelled(line)
    if not named or named[0] not in OF_A_USE_CASE:
        return typed
    return typed.lstrip("|").partition("|")[2] if line.cells else re.sub(r"^[^:：–—]*", "", typed)


def _cells(row: Line) -> list[str]:
    """List a row's cells after the id. In a column such as `Given`, the text gets that word as a prefix."""
    return [
        f"{name} {cell}" if cell and name.lower() in _STEP_COLUMNS else cell
        for name, cell in zip(row.header[1:], row.cells[1:], strict=False)
    ]
