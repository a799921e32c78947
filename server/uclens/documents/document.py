"""The model of a requirements document in any shape, and the numbers that something new in it may take."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

from uclens.base.ids import mentions, uc_key
from uclens.base.markdown import Line
from uclens.base.memo import Latest
from uclens.base.text import clean
from uclens.documents.chunk import Chunk, Chunks, Definition, Field, citing_lines
from uclens.documents.general import GeneralRequirement, GeneralRequirements
from uclens.documents.labels import Part, status_of, version_of
from uclens.documents.links import Requirement, Requirements, Scope
from uclens.documents.outline import Outline, UseCase
from uclens.documents.shared_text import SharedText, read_shared_text
from uclens.documents.statements import loose_sentences
from uclens.documents.words import Words


@dataclass(frozen=True, slots=True)
class Screen:
    """One screen of the wireframe, and what it cites."""

    text: str
    use_cases: frozenset[str]
    """The numbers of the use cases that the screen names."""
    cites: frozenset[Requirement]


class LineRange(NamedTuple):
    """A range of a document's lines, stored as `(chunk, first, last)` for each chunk that it overlaps.

    Unedited chunks are reused, so a cache can compare a range with that of the previous reading without
    comparing any text.
    """

    parts: tuple[tuple[Chunk, int, int], ...]

    def narrative(self) -> str:
        """Give what the lines say outside definitions and lists of criteria, without ids."""
        parts = [chunk.remembered(Chunk.narrative, first, last) for chunk, first, last in self.parts]
        return " ".join(filter(None, parts))

    def words(self) -> list[Words]:
        """Give every word and id that the lines have outside definitions."""
        return [chunk.remembered(Chunk.words, first, last) for chunk, first, last in self.parts]


class Refusal(NamedTuple):
    """Why a document cannot be worked from, as when it is too large or in the middle of a merge."""

    cause: str = ""
    line: int = 0


class Document:
    """A document's use cases and their requirements.

    Any text can be read as a document; one that is no requirements document has an empty `ticket`. Only the
    outline is read at once, since lenses need no more, and the rest is computed on demand.
    """

    def __init__(
        self,
        text: str = "",
        outline: Outline | None = None,
        chunks: Chunks | None = None,
        with_criteria: Callable[[Chunks], Chunks] | None = None,
        *,
        latest: Latest | None = None,
        is_foreign: bool = False,
        numbered: "Document | None" = None,
        refusal: Refusal = Refusal(),  # noqa: B008 - a tuple.
    ) -> None:
        """Make a document of `text`, which must have LF line ends.

        `with_criteria` adds to the `chunks` the criteria that a shape's reader found. `latest` is the cache
        shared with earlier readings of the same file.
        """
        self.text, self.outline = text, outline or Outline()
        self.typed_chunks, self._with_criteria = chunks or [], with_criteria
        self.latest = latest or Latest()
        self.general = GeneralRequirements(self.outline, self.typed_chunks, self.latest)
        self.derived = Latest()
        """Keeps what other modules work out from this reading alone."""
        self.is_foreign = is_foreign
        """Whether it is in another tool's shape or a team's own, which uclens reads and never rewrites."""
        self.numbered = numbered
        """The same PRD with only the ids that are typed, if uclens gave ids to some of its criteria."""
        self.refusal, self.refusal_line = refusal

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def line_count(self) -> int:
        return self.text.count("\n") + bool(self.text and not self.text.endswith("\n"))

    @cached_property
    def chunks(self) -> Chunks:
        return self._with_criteria(self.typed_chunks) if self._with_criteria else self.typed_chunks

    @cached_property
    def requirements(self) -> Requirements:
        summaries = [(top, chunk.summary) for top, chunk in self.chunks]
        return self.latest.of("links", Requirements, self.outline, summaries)

    @cached_property
    def shared_text(self) -> SharedText:
        """What the document says outside its use cases and requirements."""
        return read_shared_text(self.outline, self.chunks, self.requirements, self.general.lines, self.latest)

    @cached_property
    def unread_sentences(self) -> list[tuple[int, str]]:
        """The line and the text of each sentence with must or shall that lies outside every requirement."""
        loose = (own for own in loose_sentences(self.chunks) if own[0] not in self.general.lines)
        return [(line, sentence) for line, sentence in loose if not self.outline.is_history(line)]

    def definition(self, item: Requirement) -> Definition:
        """Give a requirement's words."""
        if isinstance(item, GeneralRequirement):
            return item.definition
        chunk, index = item.address
        return self.chunks[chunk][1].definitions[index]

    def text_of(self, item: Requirement) -> str:
        return self.definition(item).text

    @property
    def ticket(self) -> str:
        return self.outline.ticket

    @property
    def use_cases(self) -> list[UseCase]:
        return self.outline.use_cases

    @cached_property
    def all_use_cases(self) -> list[UseCase]:
        """All that may have a feature: the use cases, and last the one for any general requirements."""
        return [*self.use_cases, general] if (general := self.general.use_case) else self.use_cases

    def is_general(self, use_case: UseCase) -> bool:
        """Tell whether a use case is the one that stands for the general requirements."""
        return use_case.number.startswith("0") and use_case == self.general.use_case

    @cached_property
    def version(self) -> str:
        return version_of(self.outline.metadata.get("version", ""))

    @property
    def status(self) -> str:
        return status_of(self.outline.metadata.get("status", ""))

    def is_own_ticket(self, use_case: UseCase) -> bool:
        """Tell whether the ticket in a use case's id is this document's.

        In a document that is read as stories, any id with a module passes too, as does a plain prefix such as
        `RIDER` if neither it nor the document's ticket has a digit.
        """
        story = self.outline.stories.get(use_case)
        if story and (story.module or not re.search(r"\d", self.ticket + use_case.ticket)):
            return True
        return use_case.ticket.casefold() == self.ticket.casefold()

    def find(self, uc_id: str) -> UseCase | None:
        """Find a use case, or the one for the general requirements, by its id with or without the ticket."""
        if use_case := self.outline.find(uc_id):
            return use_case
        ticket, number = uc_key(uc_id)
        general = self.general.use_case if number.startswith("0") else None
        return (
            general
            if general and number == general.number and ticket in ("", self.ticket.casefold())
            else None
        )

    def use_case_at(self, line: int) -> UseCase | None:
        return self.outline.use_case_at(line)

    def scope(self, use_case: UseCase) -> Scope:
        if self.is_general(use_case):
            return Scope(list(self.general.by_id.values()), [], [], [])
        return self.requirements.scope(use_case)

    def open_to(self, use_case: UseCase) -> dict[str, Requirement]:
        """Give all that a use case's scenarios may cover, by id: its own requirements and general ones."""
        scope = self.requirements.scope(use_case)
        return {item.id: item for item in scope.rules + scope.criteria} | self.general.by_id

    def source(self, first: int, last: int) -> str:
        """Return the typed lines from `first` to `last`, cleaned and with no space at their ends."""
        return clean("\n".join(line.rstrip() for line in self.lines[first : last + 1]))

    def chunks_between(self, first: int, last: int) -> Chunks:
        return self.chunks[max(0, bisect_right(self._tops, first) - 1) : bisect_right(self._tops, last)]

    def read_between(self, first: int, last: int) -> Iterator[tuple[int, Line]]:
        """Yield each parsed line from `first` to `last`, with its number in the document."""
        for top, chunk in self.chunks_between(first, last):
            yield from ((top + line.number, line) for line in chunk.between(first - top, last - top))

    def line_range(self, first: int, last: int) -> LineRange:
        parts = []
        for top, chunk in self.chunks_between(first, last):
            parts.append((chunk, max(0, first - top), min(last - top, chunk.height - 1)))
        return LineRange(tuple(parts))

    def defined_in(self, section: UseCase) -> list[tuple[int, Definition]]:
        """List the definitions in a section, each with its line number.

        Unlike `requirements.all`, this includes duplicates and works under a malformed heading.
        """
        found = []
        for top, chunk in self.chunks_between(section.first, section.last):
            for item in chunk.definitions_between(section.first + 1 - top, section.last - top):
                found.append((top + item.first, item))
        return found

    def fields(self, use_case: UseCase, part: Part) -> list[tuple[int, Field]]:
        """List a use case's values that are labelled as `part`, each with the line that it starts on."""
        found = []
        for top, chunk in self.chunks_between(use_case.first, use_case.last):
            for field in chunk.fields_between(use_case.first + 1 - top, use_case.last - top):
                if field.part == part:
                    found.append((top + field.first, field))
        return found

    def places(self, part: Part) -> list[tuple[int, int]]:
        """List the first and last line of each passage outside the use cases that holds `part`.

        These are the chapters with that heading or, if there are none, the fields with that label.
        """
        if chapters := [(item.first, item.last) for item in self.outline.chapters if item.part == part]:
            return chapters
        end = self.use_cases[0].first if self.use_cases else self.line_count
        found = []
        for top, chunk in self.chunks_between(0, end):
            for field in chunk.fields:
                if field.part == part and not self.use_case_at(top + field.first):
                    found.append((top + field.first, top + field.last))
        return found

    @cached_property
    def conventions(self) -> list[LineRange]:
        """The lines of the conventions, less their heading, whose number changes when chapters move."""
        headings = {chapter.first for chapter in self.outline.chapters}
        return [
            self.line_range(first + (first in headings), last) for first, last in self.places("conventions")
        ]

    @cached_property
    def conventions_narrative(self) -> str:
        return " ".join(lines.narrative() for lines in self.conventions)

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
        return [self._screen(text) for text in texts]

    def _screen(self, text: str) -> Screen:
        found = mentions(text)
        use_cases = frozenset(mention.number for mention in found if mention.kind == "UC")
        return Screen(text, use_cases, frozenset(self.requirements.resolve_all(found, None)))

    @property
    def without_requirements(self) -> list[UseCase]:
        """The use cases that have neither a criterion nor a rule."""
        scopes = zip(self.use_cases, map(self.scope, self.use_cases), strict=True)
        return [use_case for use_case, scope in scopes if not (scope.criteria or scope.rules)]

    @cached_property
    def duplicate_use_cases(self) -> list[tuple[UseCase, UseCase]]:
        """Each use case that repeats a number, with the first to have it."""
        pairs = []
        for first, *later in self.outline.by_number.values():
            pairs += [(repeat, first) for repeat in later]
        return pairs

    @cached_property
    def repeated_use_cases(self) -> set[UseCase]:
        """All the use cases that share their number with another."""
        return set[UseCase]().union(*self.duplicate_use_cases)

    @cached_property
    def _tops(self) -> list[int]:
        return [top for top, _chunk in self.chunks]


def free_numbers(prd: Document, kind: str) -> Iterator[int]:
    """Return an endless iterator of the numbers that a new `UC`, `AC`, `BR` or `Q` may take.

    It starts above every number of that kind that is defined, withdrawn, under a malformed heading or named
    in the change log.
    """
    outline = prd.outline
    taken = [item.id for item in prd.requirements.all] + list(prd.requirements.withdrawn)
    taken += [f"UC{section.number}" for section in outline.use_cases + outline.withdrawn + outline.unread]
    for line, _read, found in citing_lines(prd.chunks):
        if outline.is_set_aside(line):
            for mention in found:
                if not prd.requirements.is_foreign(mention):
                    taken += [mention.id, f"UC{mention.uc}"]
    numbers = (re.match(rf"{kind}(\d+)", name) for name in taken)
    return count(max((int(number[1]) for number in numbers if number), default=0) + 1)


def restarts(prd: Document, kind: str, *, besides: UseCase | None = None) -> bool:
    """Tell whether the numbers of `kind`, such as `AC` or `BR`, restart from 1 in each use case.

    They do if more than one use case, not counting `besides`, defines number 1.
    """
    firsts = prd.requirements.named(f"{kind}1")
    return len({item.home.number for item in firsts if item.home and item.home != besides}) > 1


def number_in_rules(prd: Document, section: UseCase) -> str:
    """Return the use case number most often found in the full ids of the requirements that a section defines.

    For `SHOP-12-UC3-BR1` it is "3". Return "" if no id has one, or if a use case already has that number,
    even a withdrawn one.
    """
    defined = [item.mention for _line, item in prd.defined_in(section)]
    own = {mention.id for mention in defined}
    cited = (
        mention
        for mention in prd.requirements.ids_in(section)
        if not prd.requirements.is_foreign(mention, section)
    )
    named = Counter(mention.uc for mention in defined if mention.uc) or Counter(
        mention.uc for mention in cited if mention.uc and mention.id in own
    )
    number = max(named, key=named.__getitem__, default="")
    is_withdrawn = any(use_case.number == number for use_case in prd.outline.withdrawn)
    return "" if is_withdrawn or prd.find(f"UC{number}") else number
