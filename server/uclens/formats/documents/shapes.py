"""The shapes of document that uclens reads, and which of them a text is."""

import re
from typing import Protocol

from uclens.formats.conflicts import conflict_message, first_marker
from uclens.formats.documents.chunk import Chunk
from uclens.formats.documents.chunk_cache import ChunkCache
from uclens.formats.documents.document import MAX_USE_CASES, Document, too_many_use_cases
from uclens.formats.documents.others import bmad, kiro, openspec, spec_kit, story_list, ticketed
from uclens.formats.documents.others.page import Page, Story
from uclens.formats.documents.others.reading import Reading
from uclens.formats.documents.oversize import excerpt, is_too_large, too_large
from uclens.formats.documents.paths import ticket_of
from uclens.formats.documents.prd import Prd
from uclens.formats.ids import MAX_IDS_IN_RANGES, too_many_ids


class Shape(Protocol):
    """A module of `others`."""

    USUAL_PATH: str
    """A regular expression for its path from the project's root."""

    def stories(self, page: Page) -> list[Story]: ...


SHAPES: tuple[Shape, ...] = (openspec, spec_kit, bmad, kiro)
"""Tried in turn: those at whose usual path a text lies, then a story list, then the rest."""

_MAY_HAVE_STORIES = re.compile(
    r"^#[^\n]*\d|UC|^#[^\n]*(?i:requirement)|(?i:acceptance|criteri|flow|scenario)|[^\x00-\x7f\W]", re.M
)
"""Only saves time on Markdown that plainly has none."""
_PLACEHOLDER = re.compile(r"^\[[^\[\]]*\](?: \(.*\))?$|\{\{|^<[^<>]*>$|^\{[^{}]*\}$")


def read_document(text: str, cache: ChunkCache | None = None, path: str = "") -> Document:
    """`path` is from the project's root. It gives a document with no ticket one."""
    if is_too_large(text):
        return _past_the_limit(text, path)
    cache = cache or ChunkCache()
    prd = Prd(text, cache)
    if prd.refusal or (prd.use_cases and not ticketed.has_more(prd)):
        return prd
    if prd.use_cases:
        stories = list(ticketed.stories(Page(prd.chunks, prd.lines), prd))
        return Reading(prd, prd.chunks, prd.ticket, stories)
    if not _MAY_HAVE_STORIES.search(prd.text):
        return prd
    return _of_another_shape(prd, cache, path)


def _past_the_limit(text: str, path: str) -> Document:
    """Refused if it is a document of any shape. Other Markdown may be of any size."""
    unread = Document(text)
    sample = read_document(excerpt(unread.text), None, path)
    if sample.ticket or sample.refusal:
        unread.refusal = too_large()
        unread.is_foreign = sample.is_foreign
    return unread


def _of_another_shape(plain: Prd, cache: ChunkCache, path: str) -> Document:
    chunks = list(cache.read(plain.text))
    stories = _stories(Page(chunks, plain.lines), path)
    if not stories:
        return plain
    marker = first_marker(plain.text)
    if refusal := _past_a_limit(stories, chunks) if marker is None else conflict_message():
        refused = Document(plain.text)
        refused.is_foreign = not plain.ticket
        refused.refusal = refusal
        refused.refusal_line = marker or 0
        return refused
    return Reading(plain, chunks, plain.ticket or stories[0].ticket or ticket_of(path), stories)


def _past_a_limit(stories: list[Story], chunks: list[tuple[int, Chunk]]) -> str:
    if len(stories) > MAX_USE_CASES:
        return too_many_use_cases()
    return too_many_ids() if sum(chunk.ids_in_ranges for _top, chunk in chunks) > MAX_IDS_IN_RANGES else ""


def shapes_at(path: str) -> list[Shape]:
    """Those whose usual path this is."""
    return [shape for shape in SHAPES if re.search(shape.USUAL_PATH, path, re.I)]


def _stories(page: Page, path: str) -> list[Story]:
    readers = [
        *(shape.stories for shape in shapes_at(path)),
        story_list.stories,
        *(shape.stories for shape in SHAPES),
    ]
    for read in dict.fromkeys(readers):
        if stories := [story for story in read(page) if not _PLACEHOLDER.search(story.name)]:
            return stories
    return []
