"""Makes a `Document` of the stories that a shape's reader found.

Criteria with no id are numbered by position. Features identify them by their wording, so they can keep track
of a criterion whose number changes.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, filterfalse
from typing import NamedTuple

from uclens.base.ids import GENERAL, TWO_PART_ID, Mention, plain_number
from uclens.base.memo import Latest
from uclens.base.text import label
from uclens.documents.chunk import (
    Chunk,
    Chunks,
    ChunkWithCriteria,
    Definition,
    Skeleton,
    paragraphs,
)
from uclens.documents.chunk_cache import ChunkCache
from uclens.documents.document import Document
from uclens.documents.labels import Part, opening_step
from uclens.documents.outline import Outline, StoryHeadings, UseCase, metadata_above, read_around_use_cases
from uclens.documents.shapes.page import Criterion, Stories, Story

_OWN_ID = re.compile(r"\W{0,3}(?:AC[ ._#-]?[\w.-]{0,12}\d|\d{1,3}\.\d{1,3}\.?(?= ))[\s\]):：.|–—-]*", re.I)


def document_of(plain: Document, chunks: Chunks, ticket: str, found: Stories, cache: ChunkCache) -> Document:
    """Build the document whose use cases are the stories that were `found`.

    `plain` is the same text with only the use cases and requirements that have our own kind of id.
    """
    grouped, is_a_prd = _grouped(found), bool(plain.use_cases)
    heads, skeletons = list(map(_head, grouped)), [chunk.skeleton for _top, chunk in chunks]
    metadata, numbered = metadata_above(chunks, heads[0].first), plain.outline if is_a_prd else None
    outline = cache.latest.of("story outline", _outline, heads, skeletons, ticket, metadata, numbered)
    return Document(
        plain.text,
        outline,
        chunks,
        partial(_with_criteria, use_cases=grouped, is_a_prd=is_a_prd, latest=cache.latest),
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


class _Head(NamedTuple):
    """All that the outline has of a use case. Typing in a criterion leaves it as it is."""

    number: str
    name: str
    ticket: str
    first: int
    last: int
    headings: StoryHeadings


def _head(sections: Stories) -> _Head:
    heading, story = sections[0]
    again = tuple([(later.first, later.last) for later, _story in sections[1:]]) if sections[1:] else ()
    headings = StoryHeadings(story.module, story.typed_id, again)
    return _Head(story.number, story.name, story.ticket, heading.first, heading.last, headings)


def _outline(
    heads: list[_Head],
    skeletons: list[Skeleton],
    ticket: str,
    metadata: dict[Part, str],
    numbered: Outline | None,
) -> Outline:
    """Make the outline. `numbered` is that of the headings with our own kind of id, if there are any."""
    stories = dict(zip(_use_cases(heads, ticket), [head.headings for head in heads], strict=True))
    outline = Outline(metadata, ticket, use_cases=list(stories), stories=stories)
    read_around_use_cases(outline, skeletons)
    if numbered:
        starts = set(outline.starts)
        outline.withdrawn = numbered.withdrawn
        outline.malformed = [entry for entry in numbered.malformed if entry[0] not in starts]
        outline.unread = [part for part in numbered.unread if part.first not in starts]
    return outline


def _use_cases(heads: list[_Head], ticket: str) -> Iterator[UseCase]:
    """Give each story its id. Where modules share a number, the module becomes part of the number."""
    tickets = [head.ticket or "-".join(filter(None, (ticket, head.headings.module))) for head in heads]
    numbers = [plain_number(head.number) for head in heads]
    users = Counter(number for _ticket, number in set(zip(tickets, numbers, strict=True)))
    for head, own, number in zip(heads, tickets, numbers, strict=True):
        key = number if users[number] == 1 or own == ticket else f"{own.casefold()} {number}"
        yield UseCase(f"{own}-UC{head.number}", key, head.name, own, head.first, head.last)


_Placed = tuple[Criterion, str, int, int]
"""A criterion, its number, and the lines in its chunk of its section's heading and its use case's."""
_Sections = list[tuple[int, Sequence[Criterion]]]
"""The line of each of a use case's headings, and the criteria under it."""


def _with_criteria(chunks: Chunks, use_cases: list[Stories], *, is_a_prd: bool, latest: Latest) -> Chunks:
    """Number the stories' criteria, and put each among the definitions of its chunk."""
    taken = latest.of("taken", _as_a_set, list(_typed_in(chunks).values())) if is_a_prd else None
    tops = [top for top, _chunk in chunks]
    added: dict[int, list[_Placed]] = defaultdict(list)
    for stories in use_cases:
        if len(stories) == 1 and not stories[0][1].criteria:
            continue
        # Lines count from the use case's heading, so that an edit above it changes none of the inputs.
        origin, indexes = stories[0][0].first, list[int]()
        for heading, _story in stories:
            indexes += range(bisect_right(tops, heading.first) - 1, bisect_right(tops, heading.last))
        own = [(tops[index] - origin, chunks[index][1]) for index in indexes]
        sections = [(heading.first - origin, story.criteria) for heading, story in stories]
        for place, placed in (
            own[0][1].latest.of(("placed", own[0][0]), _placed, sections, own, taken).items()
        ):
            added[indexes[place]] += placed
    chunks = list(chunks)
    for index, criteria in added.items():
        top, chunk = chunks[index]
        chunks[index] = top, chunk.latest.of("criteria", _chunk_with, chunk, criteria)
    return chunks


def _as_a_set(numbers: list[str]) -> set[str]:
    """Make a set that `Latest` keeps, so that each use case can see at a glance that it is unchanged."""
    return set(numbers)


def _placed(sections: _Sections, chunks: Chunks, taken: set[str] | None) -> dict[int, list[_Placed]]:
    """Number one use case's criteria, and sort them by the index of the chunk that each stands in."""
    tops, placed = [top for top, _chunk in chunks], defaultdict(list)
    for criterion, number, heading, line in _numbered(sections, _typed_in(chunks), taken):
        index = bisect_right(tops, line) - 1
        placed[index].append((criterion, number, heading - tops[index], -tops[index]))
    return placed


def _typed_in(chunks: Chunks) -> dict[int, str]:
    """Return the numbers that criteria have in the text, by line."""
    return {top + line: number for top, chunk in chunks for line, number in chunk.remembered(_typed_numbers)}


def _typed_numbers(chunk: Chunk) -> list[tuple[int, str]]:
    criteria = (item for item in chunk.definitions if item.mention.kind == "AC")
    return [(item.first, item.mention.number) for item in criteria if not TWO_PART_ID.search(item.source[0])]


def _numbered(sections: _Sections, typed: dict[int, str], taken: set[str] | None) -> Iterator[_Placed]:
    """Yield each criterion of a use case with its number, its section's first line, and its own line.

    Typed numbers are used if every criterion has a different one. Otherwise the criteria are numbered in
    order. A PRD of our own shape has `taken` numbers, which are skipped, and its typed criteria are left out.
    """
    placed = []
    for heading, criteria in sections:
        for own in criteria:
            if own.id:
                yield own, "", heading, heading + own.lines[0].number
            else:
                placed.append((own, heading, heading + own.lines[0].number))
    own_numbers = [typed[line] for _criterion, _heading, line in placed if line in typed] if typed else []
    by_place = filterfalse((taken or ()).__contains__, map(str, count(1)))
    free = iter(own_numbers) if len(set(own_numbers)) == len(placed) else by_place
    for criterion, first, line in placed:
        if taken is None or line not in typed:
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
