"""A requirements document. Any text reads as one; `ticket` is empty when it is none."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeVar, cast

from uclens.formats.documents.chunk import Chunk, Definition, Field
from uclens.formats.documents.chunk_cache import Memos
from uclens.formats.documents.outline import Outline, UseCase
from uclens.formats.documents.requirements import Requirement, Requirements
from uclens.formats.documents.words import Words
from uclens.formats.ids import Mention, mentions, uc_key
from uclens.formats.labels import Part, status_of, version_of
from uclens.formats.markdown import Line
from uclens.formats.text import clean, digest, fold, with_lf
from uclens.i18n import _

_SAYS_NOTHING = ("", "doc", "docs", "documentation", "spec", "specs", "requirements", "planning-artifacts")
_LONGEST_TICKET = 32
_A_COPY = re.compile(r"(?:^|/)openspec/changes/", re.I)
_ABOUT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:readme|change-?log|changes|history|contributing|claude|agents|todo|roadmap)(?:[.-]\w{2})?\.\w+$"
    r"|templates?(?![a-z])[^/]*$|(?:^|/)(?:templates?|archived?|examples?|samples?)/",
    re.I,
)
# Each tool keeps plans, tasks and copies of its stories beside the one file that counts.
_OF_A_TOOL = re.compile(
    r"(?:^|/)(?:\.kiro|openspec|_?bmad[\w-]*|specs/\d{3}-[^/]+)/|(?:^|/)stories/\d+[.-]\d", re.I
)
T = TypeVar("T")
Address = Any

MAX_BYTES = 5_000_000
MAX_USE_CASES = 1000
_FIRST = attrgetter("first")


def ticket_of(path: str) -> str:
    """From the file's name, and from its folder's where that says something."""
    file = PurePosixPath(path)
    names = [name for name in (file.parent.name, file.stem) if name.lower() not in _SAYS_NOTHING]
    said = " ".join(names or [file.stem])
    # What looks like an id would be read as one wherever the ticket is written.
    ticket = re.sub(r"\b(?:uc|ac|br|sc)-?(?=\d)", "", "-".join(re.findall(r"[a-z0-9]+", fold(said))))
    if not ticket or len(ticket) > _LONGEST_TICKET or not fold(said).isascii():
        return f"{ticket[: _LONGEST_TICKET - 5].rstrip('-') or 'doc'}-{digest(fold(said), 4)}"
    return ticket


def is_a_copy(path: str) -> bool:
    """OpenSpec's proposed and archived changes repeat the requirements of its specs."""
    return bool(_A_COPY.search(path))


def is_seldom_requirements(path: str) -> bool:
    """Unless it is at a shape's usual path."""
    return bool(_ABOUT_THE_PROJECT.search(path) or _OF_A_TOOL.search(path))


@dataclass(frozen=True, slots=True)
class Scope:
    """What one use case has to satisfy, and what it refers to."""

    criteria: list[Requirement]
    rules: list[Requirement]
    assumptions: list[Requirement]
    background: list[Requirement]
    """Rules of other use cases that it cites."""


@dataclass(frozen=True, slots=True)
class Screen:
    """One screen of the wireframe, and what it cites."""

    text: str
    use_cases: frozenset[str]
    """The numbers of those that it names."""
    cites: frozenset[Requirement]


class Stretch(NamedTuple):
    """Some lines, as each of their chunks with the first and the last line in it. Quick to compare."""

    parts: tuple[tuple[Chunk, int, int], ...]

    def narrative(self) -> str:
        return " ".join(filter(None, (chunk.narrative(first, last) for chunk, first, last in self.parts)))

    def words(self) -> list[Words]:
        return [chunk.words(first, last) for chunk, first, last in self.parts]


class Document:
    """Use cases and their requirements, whatever shape they are written in. A shape is a subclass."""

    def __init__(self, text: str) -> None:
        self.text = with_lf(text).removeprefix("\ufeff")
        self.lines = self.text.split("\n")
        self.line_count = len(self.lines) if self.lines[-1] else len(self.lines) - 1
        self.chunks: list[tuple[int, Chunk]] = []
        """Each with the number of its first line."""
        self.outline = Outline()
        self.refusal = ""
        """Why a document that is too large, or in the middle of a merge, cannot be worked from."""
        self.refusal_line = 0
        self.is_foreign = False
        """It is in another tool's shape or a team's own, which uclens reads and never rewrites."""
        self.as_released: Document | None = None
        """What uclens 0.1 read in it, where that is less."""
        self._scopes: dict[int, Scope] = {}

    @cached_property
    def requirements(self) -> Requirements:
        """Each shape has its own way of writing them."""
        return self._indexed([])

    def _indexed(self, found: list[Requirement]) -> Requirements:
        listed = {
            use_case.first: [
                mention for _, field in self.fields(use_case, "related") for mention in field.cites
            ]
            for use_case in self.use_cases
        }
        return Requirements(self.ticket, found, listed)

    def by_shape(self, use_case: UseCase | None, key: Hashable, work_out: Callable[[], T]) -> T:
        """A result that a shape may keep over edits to words. It must not depend on words or line numbers."""
        memo, key = self._memos.now, self._key(use_case, key)
        if (found := memo.get(key)) is None:
            # Keys go out of use while a design spec is typed in.
            if len(memo) > 32 * len(self.use_cases):
                memo.clear()
            found = memo[key] = work_out()
        return cast("T", found)

    def of_the_last_shape(self, use_case: UseCase | None, key: Hashable) -> Any:
        """What `by_shape` kept until the shape changed, if anything. It may no longer be true."""
        return self._memos.before.get(self._key(use_case, key))

    def _key(self, use_case: UseCase | None, key: Hashable) -> Hashable:
        return bisect_right(self._starts, use_case.first) if use_case else 0, key

    @cached_property
    def _memos(self) -> Memos:
        """For this reading alone, unless a shape hands them on."""
        return Memos({}, {})

    def address(self, item: Requirement) -> Address:
        """What `by_shape` may keep of a requirement, and `definitions` turns into its words of today."""
        return item.definition

    def definitions(self, addresses: list[Address]) -> tuple[Definition, ...]:
        return tuple(addresses)

    @property
    def ticket(self) -> str:
        return self.outline.ticket

    @property
    def use_cases(self) -> list[UseCase]:
        return self.outline.use_cases

    @cached_property
    def version(self) -> str:
        return version_of(self.outline.metadata.get("version", ""))

    @property
    def status(self) -> str:
        return status_of(self.outline.metadata.get("status", ""))

    def is_own_ticket(self, use_case: UseCase) -> bool:
        return use_case.ticket.casefold() == self.ticket.casefold()

    def find(self, uc_id: str) -> UseCase | None:
        """By its id, with or without the ticket."""
        ticket, number = uc_key(uc_id)
        same = self._by_number.get(number, ())
        return next((use_case for use_case in same if ticket in ("", use_case.ticket.casefold())), None)

    def use_case_at(self, line: int) -> UseCase | None:
        index = bisect_right(self._starts, line) - 1
        use_case = self.outline.use_cases[index] if index >= 0 else None
        return use_case if use_case and line <= use_case.last else None

    def is_history(self, line: int) -> bool:
        """The line is in the change log or in a withdrawn use case, where old ids are at home."""
        return self.outline.part_at(line) == "changelog" or bool(_holding(self.outline.withdrawn, line))

    def is_unread(self, line: int) -> bool:
        """The line is under a malformed use case heading."""
        return bool(_holding(self.outline.unread, line))

    def source(self, first: int, last: int) -> str:
        return clean("\n".join(line.rstrip() for line in self.lines[first : last + 1]))

    def chunks_between(self, first: int, last: int) -> list[tuple[int, Chunk]]:
        return self.chunks[max(0, bisect_right(self._tops, first) - 1) : bisect_right(self._tops, last)]

    def read_between(self, first: int, last: int) -> Iterator[tuple[int, Line]]:
        for top, chunk in self.chunks_between(first, last):
            yield from ((top + line.number, line) for line in chunk.between(first - top, last - top))

    def stretch(self, first: int, last: int) -> Stretch:
        chunks = self.chunks_between(first, last)
        return Stretch(tuple([(chunk, first - top, last - top) for top, chunk in chunks]))

    def narrative(self, first: int, last: int) -> str:
        return self.stretch(first, last).narrative()

    def fields(self, use_case: UseCase, part: Part) -> list[tuple[int, Field]]:
        """The labelled values of a use case, each with the line that it starts on."""
        return [
            (top + field.first, field)
            for top, chunk in self.chunks_between(use_case.first, use_case.last)
            for field in chunk.fields_between(use_case.first + 1 - top, use_case.last - top)
            if field.part == part
        ]

    def places(self, part: Part) -> list[tuple[int, int]]:
        """The first and last lines of a part outside the use cases, under a heading or a label."""
        chapters = [(item.first, item.last) for item in self.outline.chapters if item.part == part]
        return chapters or [
            (top + field.first, top + field.last)
            for top, chunk in self.chunks_between(0, self._starts[0] if self._starts else self.line_count)
            for field in chunk.fields
            if field.part == part and not self.use_case_at(top + field.first)
        ]

    @cached_property
    def conventions(self) -> list[Stretch]:
        """Their lines without the heading, whose number changes when chapters move."""
        headings = {chapter.first for chapter in self.outline.chapters}
        return [self.stretch(first + (first in headings), last) for first, last in self.places("conventions")]

    @cached_property
    def conventions_narrative(self) -> str:
        return " ".join(stretch.narrative() for stretch in self.conventions)

    def cites(self, use_case: UseCase) -> list[Mention]:
        return [
            mention
            for top, chunk in self.chunks_between(use_case.first, use_case.last)
            for mention in chunk.cites_between(use_case.first + 1 - top, use_case.last - top)
        ]

    def scope(self, use_case: UseCase) -> Scope:
        if use_case.first not in self._scopes:
            self._scopes[use_case.first] = self._scope(use_case)
        return self._scopes[use_case.first]

    def _scope(self, use_case: UseCase) -> Scope:
        known = self.requirements
        own = known.defined_for(use_case)
        cited = known.resolve_all(self.cites(use_case), use_case)
        criteria = [item for item in own if item.kind == "AC"] + known.listed(use_case)
        # A rule that stands outside every use case belongs to each one that cites it.
        reached = cited + [target for item in criteria for target in known.cited[item]]
        rules = [item for item in own + reached if item.kind == "BR" and item.home in (use_case, None)]
        citing = [item for rule in rules if rule.home for item in known.citing(rule)]
        criteria += [item for item in citing if item.kind == "AC"]
        criteria, rules = _in_order(criteria), _in_order(rules)
        citing += [item for target in criteria + rules for item in known.questioning(target)]
        reached += [target for item in criteria + rules for target in known.cited[item]]
        return Scope(
            criteria,
            rules,
            _in_order([item for item in own + reached + citing if item.kind == "Q"]),
            _in_order([item for item in reached if item.kind == "BR" and item.home not in (use_case, None)]),
        )

    @cached_property
    def screens(self) -> list[Screen]:
        """The wireframe's screens: one for each of its headings, or else for each of its lines."""
        texts = []
        for first, last in self.places("wireframe"):
            lines = list(self.read_between(first + 1, last))
            top = min((line.level for _number, line in lines if line.kind == "heading"), default=0)
            starts = [number for number, line in lines if line.kind == "heading" and line.level == top]
            texts += [self.source(start, end - 1).strip() for start, end in pairwise([*starts, last + 1])]
            texts += [] if starts else [line.text for _number, line in lines if line.kind != "head"]
        return [
            Screen(
                text,
                frozenset(mention.number for mention in found if mention.kind == "UC"),
                frozenset(self.requirements.resolve_all(found, None)),
            )
            for text, found in zip(texts, map(mentions, texts), strict=True)
        ]

    @property
    def unassigned_criteria(self) -> list[Requirement]:
        assigned = {item for use_case in self.use_cases for item in self.scope(use_case).criteria}
        criteria = (item for item in self.requirements.all if item.kind == "AC" and self.use_cases)
        return [item for item in criteria if item not in assigned]

    @property
    def unassigned_rules(self) -> list[Requirement]:
        assigned = {item for use_case in self.use_cases for item in self.scope(use_case).rules}
        rules = (item for item in self.requirements.all if item.kind == "BR" and self.use_cases)
        return [rule for rule in rules if rule not in assigned]

    @property
    def without_requirements(self) -> list[UseCase]:
        scopes = zip(self.use_cases, map(self.scope, self.use_cases), strict=True)
        return [use_case for use_case, scope in scopes if not (scope.criteria or scope.rules)]

    @cached_property
    def duplicate_use_cases(self) -> list[tuple[UseCase, UseCase]]:
        """Each use case that repeats a number, with the first to have it."""
        return [(later, same[0]) for same in self._by_number.values() for later in same[1:]]

    @cached_property
    def _by_number(self) -> dict[str, list[UseCase]]:
        found: dict[str, list[UseCase]] = {}
        for use_case in self.use_cases:
            found.setdefault(use_case.number, []).append(use_case)
        return found

    @cached_property
    def _starts(self) -> list[int]:
        return [use_case.first for use_case in self.use_cases]

    @cached_property
    def _tops(self) -> list[int]:
        return [top for top, _piece in self.chunks]


def too_many_use_cases() -> str:
    return _("the document has more than 1,000 use cases; split it")


def _holding(use_cases: list[UseCase], line: int) -> UseCase | None:
    index = bisect_right(use_cases, line, key=_FIRST) - 1
    return use_cases[index] if index >= 0 and line <= use_cases[index].last else None


def _in_order(items: list[Requirement]) -> list[Requirement]:
    """Several may stand in one cell of a table."""
    return sorted(dict.fromkeys(items), key=_FIRST)
