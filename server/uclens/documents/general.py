"""A document's general requirements: those that stand outside its use cases, and so belong to all of it.

Any use case's scenario may cover one. Those that none covers go to a feature of their own, whose use case
is `UC0`.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain
from operator import itemgetter

from uclens.base.ids import GENERAL, Mention
from uclens.base.markdown import Line
from uclens.base.memo import Latest
from uclens.base.text import is_vietnamese
from uclens.documents.chunk import Chunks, Definition, DefinitionSummary, paragraphs
from uclens.documents.links import Requirement
from uclens.documents.outline import Outline, UseCase
from uclens.documents.statements import HeadedStatements, Statement, passages_in

NAMES = ("General requirements", "Yêu cầu chung")
"""The name of the use case that stands for a document's general requirements, in English and Vietnamese."""


class GeneralRequirement(Requirement):
    """A requirement of the whole document. No id in the text is linked to it, so it has its own words."""

    __slots__ = ("definition",)

    def __init__(self, definition: Definition, top: int) -> None:
        first, last, role = definition.first, definition.last, definition.role
        summary = DefinitionSummary(definition.mention, first, last, (), False, False, (), role, None)
        super().__init__(summary, top, (0, 0), None)
        self.definition = definition


class GeneralRequirements:
    """Reads a document's general requirements, as far as they are asked for: a lens needs no ids."""

    def __init__(self, outline: Outline, chunks: Chunks, latest: Latest) -> None:
        """Take `chunks` as they are typed, without the criteria that a shape's reader found in them."""
        self._outline, self._chunks, self._latest = outline, chunks, latest

    @cached_property
    def use_case(self) -> UseCase | None:
        """The use case that stands for them, at the heading of the first. None if there are none."""
        for top, (heading, statements) in self._passages:
            if first := next((own for own in statements if not own.is_a_question), None):
                line, ticket = top + (heading or first.lines[0]).number, self._outline.ticket
                number = next(own for own in ("0", "0a", "0b", "0z") if own not in self._outline.by_number)
                return UseCase(
                    f"{ticket}-UC{number}", number, NAMES[is_vietnamese(first.text)], ticket, line, line
                )
        return None

    @cached_property
    def by_id(self) -> dict[str, GeneralRequirement]:
        """The requirements, in the document's order."""
        return self._latest.of("general requirements", _numbered, self._passages)

    @cached_property
    def questions(self) -> list[tuple[int, str]]:
        """The line and the text of each edge case that only asks a question."""
        found = []
        for top, passage in self._passages:
            found += [
                (top + own.lines[0].number, own.text) for own in passage.statements if own.is_a_question
            ]
        return found

    @cached_property
    def lines(self) -> frozenset[int]:
        """The numbers of the lines that the requirements and the questions take up."""
        return self._latest.of("general lines", _lines_of, self._passages)

    def at(self, line: int) -> GeneralRequirement | None:
        """Find the requirement that a line is part of."""
        found = (item for item in self.by_id.values() if item.first <= line <= item.last)
        return next(found, None) if line in self.lines else None

    @cached_property
    def _passages(self) -> list[tuple[int, HeadedStatements]]:
        """The passages that are neither a use case's, nor history, nor under a mistyped heading."""
        outline, found = self._outline, []
        chunks = self._outside_use_cases() if outline.use_cases else []
        for top, passage in self._latest.of("passages", passages_in, chunks):
            line = top + passage.statements[0].lines[0].number
            if not (outline.home_at(line) or outline.is_set_aside(line)):
                found.append((top, passage))
        return found

    def _outside_use_cases(self) -> Chunks:
        """List the chunks that have text outside the use cases, without looking at any other."""
        chunks, index, found = self._chunks, 0, []
        for line in chain([0], self._outline.other_headings):
            start = bisect_right(chunks, line, key=itemgetter(0)) - 1
            if start < index:
                continue
            index = start + 1
            while index < len(chunks) and not chunks[index][1].headings:
                index += 1
            found += chunks[start:index]
        return found


def _lines_of(passages: list[tuple[int, HeadedStatements]]) -> frozenset[int]:
    numbers: set[int] = set()
    for top, passage in passages:
        for statement in passage.statements:
            numbers.update(range(top + statement.lines[0].number, top + statement.lines[-1].number + 1))
    return frozenset(numbers)


def without_restatements(
    passages: list[tuple[int, HeadedStatements]],
) -> Iterator[tuple[int, Line | None, Statement]]:
    """Yield each statement with its chunk's first line and its heading, leaving out those that repeat one.

    Of several with one id, such as a row of a summary and the requirement itself, the longest has the id.
    Another is a requirement of its own, with no id, if it is set out in the same way in the same kind of
    chapter, as when a number was used twice.
    """
    owners: dict[str, Statement] = {}
    for _top, passage in passages:
        for own in passage.statements:
            known = owners.setdefault(own.typed_id, own)
            if not _are_alike(known, own) and len(own.text) > len(known.text):
                owners[own.typed_id] = own
    for top, (heading, statements) in passages:
        for own in statements:
            owner = owners[own.typed_id]
            if not own.typed_id or own is owner:
                yield top, heading, own
            elif _are_alike(owner, own) and own.text != owner.text:
                yield top, heading, own._replace(typed_id="")


def _are_alike(one: Statement, other: Statement) -> bool:
    first, second = one.lines[0], other.lines[0]
    return (one.topic, first.kind, first.header) == (other.topic, second.kind, second.header)


def _numbered(passages: list[tuple[int, HeadedStatements]]) -> dict[str, GeneralRequirement]:
    """Make a requirement of each statement. One with no id gets `EC1` or `GR1`, by its place.

    A question takes a number too, so that its answer renumbers nothing.
    """
    statements = list(without_restatements(passages))
    taken = {statement.typed_id for _top, _heading, statement in statements}
    counts: Counter[str] = Counter()
    found = {}
    for top, _heading, statement in statements:
        item_id, prefix = statement.typed_id, "EC" if statement.topic == "edge cases" else "GR"
        while not item_id or (item_id in taken and not statement.typed_id):
            counts[prefix] += 1
            item_id = f"{prefix}{counts[prefix]}"
        if not statement.is_a_question:
            found[item_id] = GeneralRequirement(_definition(statement.lines, item_id), top)
    return found


@lru_cache(maxsize=2048)  # An edit above a requirement moves it, and leaves its words as they are.
def _definition(lines: tuple[Line, ...], item_id: str) -> Definition:
    first, *rest = lines
    parts = tuple(filter(None, paragraphs(first.text, rest)))
    mention = Mention(GENERAL, item_id, 0, 0, implied=True)
    return Definition(mention, first.number, lines[-1].number, parts, False, False, (), parts, "statement")
