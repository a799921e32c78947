"""Makes a `Document` of the stories that a shape's reader found.

Criteria with no id are numbered by position. Features identify them by their wording, so they can keep track
of a criterion whose number changes.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count, filterfalse

from uclens.base.ids import GENERAL, TWO_PART_ID, Mention, plain_number
from uclens.base.memo import Latest
from uclens.base.text import label
from uclens.documents.chunk import (
    Chunk,
    ChunkCache,
    Chunks,
    ChunkWithCriteria,
    Definition,
    paragraphs,
)
from uclens.documents.document import Document
from uclens.documents.labels import opening_step
from uclens.documents.outline import StoryHeadings, UseCase, outline_around
from uclens.documents.shapes.page import Criterion, Stories, Story

_OWN_ID = re.compile(r"\W{0,3}(?:AC[ ._#-]?[\w.-]{0,12}\d|\d{1,3}\.\d{1,3}\.?(?= ))[\s\]):：.|–—-]*", re.I)


def document_of(plain: Document, chunks: Chunks, ticket: str, found: Stories, cache: ChunkCache) -> Document:
    """Build the document whose use cases are the stories that were `found`.

    `plain` is the same text with only the use cases and requirements that have our own kind of id.
    """
    grouped = _grouped(found)
    stories = dict(zip(_use_cases([same[0] for same in grouped], ticket), grouped, strict=True))
    outline = outline_around(chunks, ticket, list(stories))
    for use_case, ((_heading, story), *later) in stories.items():
        again = tuple([(heading.first, heading.last) for heading, _story in later]) if later else ()
        outline.stories[use_case] = StoryHeadings(story.module, story.typed_id, again)
    if is_a_prd := bool(plain.use_cases):
        starts = set(outline.starts)
        outline.withdrawn = plain.outline.withdrawn
        outline.malformed = [entry for entry in plain.outline.malformed if entry[0] not in starts]
        outline.unread = [part for part in plain.outline.unread if part.first not in starts]
    return Document(
        plain.text,
        outline,
        chunks,
        partial(_with_criteria, use_cases=grouped, is_a_prd=is_a_prd),
        latest=cache.latest.of("stories", Latest),
        is_foreign=not (is_a_prd or plain.outline.malformed),
        numbered=plain if is_a_prd else None,
    )


def _grouped(found: Stories) -> list[Stories]:
    """Group the stories by use case, since several sections may have one use case's id.

    Two with the same id stay separate if their names differ and both have criteria, or if the later one's
    `may_repeat` is false.
    """
    groups: list[Stories] = []
    first_with: dict[tuple[str, str, str], Stories] = {}
    for heading, story in found:
        own = [(heading, story)]
        same = first_with.setdefault((story.ticket.casefold(), story.module, plain_number(story.number)), own)
        if same is not own and story.may_repeat and _goes_on(same, story):
            same += own
        else:
            groups.append(own)
    return groups


def _goes_on(earlier: Stories, story: Story) -> bool:
    both_have_criteria = story.criteria and any(other.criteria for _heading, other in earlier)
    return label(earlier[0][1].name) == label(story.name) or not both_have_criteria


def _use_cases(found: Stories, ticket: str) -> Iterator[UseCase]:
    """Give each story its id. Where modules share a number, the module becomes part of the number."""
    tickets = [story.ticket or "-".join(filter(None, (ticket, story.module))) for _heading, story in found]
    numbers = [plain_number(story.number) for _heading, story in found]
    users = Counter(number for _ticket, number in set(zip(tickets, numbers, strict=True)))
    for (heading, story), own, number in zip(found, tickets, numbers, strict=True):
        key = number if users[number] == 1 or own == ticket else f"{own.casefold()} {number}"
        yield UseCase(f"{own}-UC{story.number}", key, story.name, own, heading.first, heading.last)


_Placed = tuple[Criterion, str, int, int]
"""A criterion, its number, and the lines in its chunk of its section's heading and its use case's."""


def _with_criteria(chunks: Chunks, use_cases: list[Stories], *, is_a_prd: bool) -> Chunks:
    """Number the stories' criteria, and put each among the definitions of its chunk."""
    typed: dict[int, str] = {}
    for top, chunk in chunks:
        for line, number in chunk.remembered(_typed_numbers):
            typed[top + line] = number
    taken = set(typed.values()) if is_a_prd else set()
    tops = [top for top, _chunk in chunks]
    added: dict[int, list[_Placed]] = defaultdict(list)
    for sections in use_cases:
        for criterion, number, heading, line in _numbered(sections, typed, taken, keeps_typed=is_a_prd):
            index = bisect_right(tops, line) - 1
            added[index].append(
                (criterion, number, heading - tops[index], sections[0][0].first - tops[index])
            )
    chunks = list(chunks)
    for index, criteria in added.items():
        top, chunk = chunks[index]
        chunks[index] = top, chunk.latest.of("criteria", _chunk_with, chunk, criteria)
    return chunks


def _typed_numbers(chunk: Chunk) -> list[tuple[int, str]]:
    criteria = (item for item in chunk.definitions if item.mention.kind == "AC")
    return [(item.first, item.mention.number) for item in criteria if not TWO_PART_ID.search(item.source[0])]


def _numbered(
    sections: Stories, typed: dict[int, str], taken: set[str], *, keeps_typed: bool
) -> Iterator[_Placed]:
    """Yield each criterion of a use case with its number, its section's first line, and its own line.

    Typed numbers are used if every criterion has a different one. Otherwise the criteria are numbered in
    order, skipping the numbers in `taken`.
    """
    placed = []
    for heading, story in sections:
        for own in story.criteria:
            if own.id:
                yield own, "", heading.first, heading.first + own.lines[0].number
            else:
                placed.append((own, heading.first, heading.first + own.lines[0].number))
    own_numbers = [typed[line] for _criterion, _heading, line in placed if line in typed] if typed else []
    by_place = filterfalse(taken.__contains__, map(str, count(1)))
    free = iter(own_numbers) if len(set(own_numbers)) == len(placed) else by_place
    for criterion, first, line in placed:
        if not (keeps_typed and line in typed):
            two_part = TWO_PART_ID.match(criterion.lines[0].text)
            yield (
                criterion,
                ".".join(map(plain_number, two_part.groups())) if two_part else next(free),
                first,
                line,
            )


def _chunk_with(chunk: Chunk, criteria: list[_Placed]) -> Chunk:
    return ChunkWithCriteria(chunk, [_definition(*placed) for placed in criteria])


def _definition(criterion: Criterion, number: str, section: int, heading: int) -> Definition:
    first, *rest = criterion.lines
    own_id = None if criterion.id else _OWN_ID.match(first.text)
    opening = first.text[own_id.end() :] if own_id else first.text
    # Steps on lines that follow one another are one paragraph to Markdown.
    rest = [
        line._replace(continues=False) if opening_step(line.text) and line.bold else line for line in rest
    ]
    parts = tuple(filter(None, paragraphs(opening, rest)))
    lines = section + first.number, section + criterion.lines[-1].number
    mention = Mention("AC", number, 0, 0, implied=True)
    if criterion.role == "sentence":
        mention = mention._replace(kind="BR", number=criterion.id.removeprefix("BR"))
    elif criterion.id:
        mention = mention._replace(kind=GENERAL, number=criterion.id)
    return Definition(mention, *lines, parts, False, False, (), parts, criterion.role, heading)
