"""The `Document` that a reader's stories make."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count

from uclens.formats.documents.chunk import Chunk, Definition, paragraphs
from uclens.formats.documents.document import Document
from uclens.formats.documents.others.page import Criterion, Story
from uclens.formats.documents.outline import UseCase, outline_around
from uclens.formats.documents.prd import Prd
from uclens.formats.documents.requirements import Requirement, Requirements
from uclens.formats.ids import TWO_PART_ID, Mention, plain_number, uc_key
from uclens.formats.labels import opening_step
from uclens.formats.text import label

_OWN_ID = re.compile(r"\W{0,3}(?:AC[ ._#-]?[\w.-]{0,12}\d|\d{1,3}\.\d{1,3}\.?(?= ))[\s\]):：.|–—-]*", re.I)


class Reading(Document):
    """Criteria with no id are numbered by their place. Features know them by their words, and follow."""

    def __init__(
        self, plain: Prd, chunks: list[tuple[int, Chunk]], ticket: str, stories: list[Story]
    ) -> None:
        """`plain` is what the first shape made of the text."""
        super().__init__(plain.text)
        self.is_foreign = not (plain.use_cases or plain.outline.malformed)
        self.as_released = plain if plain.use_cases else None
        stories = _without_repeats(stories)
        self._stories = dict(zip(_use_cases(stories, ticket), stories, strict=True))
        self.outline = outline_around(chunks, self.lines, ticket, list(self._stories))
        if self.as_released:
            self.outline.withdrawn = plain.outline.withdrawn
            self.outline.malformed = [
                entry for entry in plain.outline.malformed if entry[0] not in self._starts
            ]
            self.outline.unread = [part for part in plain.outline.unread if part.first not in self._starts]
        self.chunks = chunks
        self._homes: dict[Definition, UseCase] = {}
        self.chunks = self._with_criteria()

    def is_own_ticket(self, use_case: UseCase) -> bool:
        """A module or a prefix is, and a ticket with another number is not."""
        has_a_prefix = not re.search(r"\d", self.ticket + use_case.ticket)
        return bool(self._stories[use_case].module) or has_a_prefix or super().is_own_ticket(use_case)

    def find(self, uc_id: str) -> UseCase | None:
        """Also by the id that its heading has."""
        return self._by_id.get(uc_key(uc_id)) or super().find(uc_id)

    @cached_property
    def _by_id(self) -> dict[tuple[str, str], UseCase]:
        named = reversed(self._stories.items())
        return {
            uc_key(name): use_case
            for use_case, story in named
            for name in (story.typed_id, use_case.id)
            if name
        }

    @cached_property
    def requirements(self) -> Requirements:
        found = []
        for top, chunk in self.chunks:
            for definition in chunk.definitions:
                line, uc = top + definition.first, definition.mention.uc
                home = (
                    self._homes.get(definition)
                    or self._home_at(line)
                    or (self.find(f"UC{uc}") if uc else None)
                )
                if home or not (self.is_history(line) or self.is_unread(line)):
                    found.append(Requirement(top, definition, home))
        return self._indexed(found)

    def _home_at(self, line: int) -> UseCase | None:
        again = (
            use_case
            for use_case, story in self._stories.items()
            for section in story.again
            if section.heading.number < line <= section.last
        )
        return self.use_case_at(line) or next(again, None)

    def _with_criteria(self) -> list[tuple[int, Chunk]]:
        numbered = {
            top + item.first: item
            for top, chunk in self.chunks
            for item in chunk.definitions
            if item.mention.kind == "AC" and not TWO_PART_ID.search(item.source[0])
        }
        taken = {item.mention.number for item in numbered.values()} if self.as_released else set()
        added: dict[int, list[Definition]] = defaultdict(list)
        for use_case, story in self._stories.items():
            free = _numbers(story, numbered, taken)
            for criterion in story.criteria:
                first = criterion.lines[0].number
                if first not in numbered or not self.as_released:
                    index = bisect_right(self._tops, first) - 1
                    definition = _definition(criterion, free, self._tops[index])
                    self._homes[definition] = use_case
                    added[index].append(definition)
        return [
            (top, chunk.defining(added[index]) if added[index] else chunk)
            for index, (top, chunk) in enumerate(self.chunks)
        ]


def _without_repeats(stories: list[Story]) -> list[Story]:
    """A story that is headed again is one. Two with one id and their own names and criteria stay two."""
    kept: list[Story] = []
    first_with: dict[tuple[str, str, str], Story] = {}
    for story in stories:
        first = first_with.setdefault(
            (story.ticket.casefold(), story.module, plain_number(story.number)), story
        )
        is_the_same = label(first.name) == label(story.name) or not (first.criteria and story.criteria)
        if first is not story and story.may_repeat and is_the_same:
            first.criteria += story.criteria
            first.again.append(story.section)
        else:
            kept.append(story)
    return kept


def _use_cases(stories: list[Story], ticket: str) -> Iterator[UseCase]:
    tickets = [story.ticket or "-".join(filter(None, (ticket, story.module))) for story in stories]
    numbers = [plain_number(story.number) for story in stories]
    users = Counter(number for _ticket, number in set(zip(tickets, numbers, strict=True)))
    for story, own, number in zip(stories, tickets, numbers, strict=True):
        key = number if users[number] == 1 or own == ticket else f"{own.casefold()} {number}"
        section = story.section
        yield UseCase(f"{own}-UC{story.number}", key, story.name, own, section.heading.number, section.last)


def _numbers(story: Story, numbered: dict[int, Definition], taken: set[str]) -> Iterator[str]:
    """Those that are typed, if each criterion has one of its own. Else they go by place."""
    typed = [
        numbered[first].mention.number
        for lines, _role in story.criteria
        if (first := lines[0].number) in numbered
    ]
    if len(set(typed)) == len(story.criteria):
        return iter(typed)
    return (str(number) for number in count(1) if str(number) not in taken)


def _definition(criterion: Criterion, free: Iterator[str], top: int) -> Definition:
    first, *rest = criterion.lines
    two_part = TWO_PART_ID.match(first.text)
    number = ".".join(map(plain_number, two_part.groups())) if two_part else next(free)
    own_id = _OWN_ID.match(first.text)
    opening = first.text[own_id.end() :] if own_id else first.text
    # Steps on lines that follow one another are one paragraph to Markdown.
    rest = [
        replace(line, continues=False) if opening_step(line.text) and line.bold else line for line in rest
    ]
    parts = tuple(filter(None, paragraphs(opening, rest)))
    last = criterion.lines[-1].number
    mention = Mention("AC", number, 0, 0, implied=True)
    return Definition(mention, first.number - top, last - top, parts, False, False, (), parts, criterion.role)
