"""The shapes of document that uclens reads, and which of them a text is."""

import re
from itertools import islice
from typing import Protocol

from uclens.formats.conflicts import conflict_message, first_marker
from uclens.formats.documents.chunk import Chunk
from uclens.formats.documents.chunk_cache import ChunkCache
from uclens.formats.documents.document import (
    MAX_BYTES,
    MAX_USE_CASES,
    Document,
    ticket_of,
    too_many_use_cases,
)
from uclens.formats.documents.others import bmad, kiro, openspec, spec_kit, story_list, ticketed
from uclens.formats.documents.others.page import Page, Story
from uclens.formats.documents.others.reading import Reading
from uclens.formats.documents.prd import Prd
from uclens.formats.ids import MAX_IDS_IN_RANGES, too_many_ids
from uclens.i18n import _

_CODE_BLOCK = re.compile(
    r"^ {0,3}(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?P<end>\n {0,3}(?P=fence)|\Z)", re.M
)
_SIGNS = (
    r"[^\w\n]{0,8}(?:prd[\W_]{0,3}id|m[aã]\W{0,2}prd)",
    r" {0,3}#.{0,120}?(?<![^\W_])uc[ _-]?[\d:]",
    r"#.{0,120}?(?:story|requirement|use.?case|ca sử dụng|câu chuyện)",
    r"#.{0,120}?\d",
)
"""How the lines start that may show it, the surest first."""
_PASSAGES = [re.compile(rf"^{sign}.*(?:\n.*){{0,40}}", re.I | re.M) for sign in _SIGNS]
_TOP = re.compile(r".*(?:\n.*){0,200}")
_PASSAGES_FOR_A_SIGN = 20
_LONGEST_LINE = 300


def is_too_large(text: str) -> bool:
    return len(text) * 4 > MAX_BYTES and len(text.encode(errors="replace")) > MAX_BYTES


def too_large() -> str:
    return _("the document is larger than 5 MB; split it")


def excerpt(text: str) -> str:
    """Its top, and what follows its first lines of each sign. A code block that ends is only an example."""
    text = _CODE_BLOCK.sub(lambda block: "" if block["end"] else block[0], text)
    passages = list(islice(_TOP.finditer(text), 1))
    for pattern in _PASSAGES:
        passages += islice(pattern.finditer(text), _PASSAGES_FOR_A_SIGN)
    lines: list[str] = []
    done = 0
    for start, end in sorted(passage.span() for passage in passages):
        lines += [line[:_LONGEST_LINE] for line in text[max(start, done) : end].split("\n")]
        done = max(done, end)
    return "\n".join(lines)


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
