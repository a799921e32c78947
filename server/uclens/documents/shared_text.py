"""Gathers a document's shared text: what it says outside its use cases and definitions.

Each passage is assigned to the use cases that it concerns. Text about the document itself, such as its
metadata, history and references, is left out.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from uclens.base.ids import Mention
from uclens.base.markdown import Line
from uclens.base.memo import Latest
from uclens.base.text import digest, label, without_numbering
from uclens.documents.chunk import Chunk, ChunkHeading, Chunks
from uclens.documents.labels import METADATA, Part, labelled, read_metadata
from uclens.documents.links import Requirements
from uclens.documents.outline import Outline
from uclens.documents.words import Words, has_words, words_of

_LINK_TO_A_HEADING = re.compile(r"\[[^\[\]]*\]\(#[^()]*\)")
_SHORT_FIELD = re.compile(r"[^:：]{1,30}[:：].{0,60}")
Kind = Literal["overview", "conventions", "wireframe", "chapters"]
KINDS: tuple[Kind, ...] = ("overview", "conventions", "wireframe", "chapters")
_KIND_OF: dict[Part | None, Kind] = {
    "summary": "overview",
    "story": "overview",
    "scope": "overview",
    "dependencies": "overview",
    "conventions": "conventions",
    "wireframe": "wireframe",
}
_ABOUT_THE_DOCUMENT = re.compile(
    r"metadata|document (?:info\w*|control)|thong tin tai lieu|(?:table of )?contents|muc luc|references"
    r"|related documents|tai lieu (?:tham khao|lien quan)|traceability(?: matrix)?|ma tran truy vet"
    r"|approvals?|sign off|phe duyet|(?:appendix|phu luc)(?: \w)?|input goc(?: tu po)?|original input"
)


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a list item, a row, or a stretch of code or HTML."""

    words: Words
    follows: Mention | None
    """The definition above it, if there is one under the same heading."""
    source: str
    line: int = field(compare=False)
    """The number of the block's first line in its chunk."""


@dataclass(frozen=True, slots=True)
class HeadedBlocks:
    """The blocks between one heading and the next."""

    heading: str
    blocks: tuple[Block, ...]
    general: tuple[Block, ...] = ()
    """Those of the blocks that are general requirements, or parts of one."""


def _headed_blocks(chunk: Chunk) -> tuple[HeadedBlocks, ...]:
    """Group a chunk's blocks: first those above its first heading, and then those under each heading."""
    return tuple(
        HeadedBlocks(heading.text if heading else "", _blocks(chunk, heading, end))
        for heading, end in chunk.sections()
    )


def _blocks(chunk: Chunk, heading: Line | None, end: int) -> tuple[Block, ...]:
    first = heading.number + 1 if heading else 0
    lines = chunk.between(first, end - 1)
    is_front = bool({"prd_id", "version", "ticket"} & read_metadata(lines).keys())
    starts = [line for before, line in pairwise((None, *lines)) if line and _opens_a_block(line, before)]
    defined = {item.first: item.mention for item in chunk.definitions}
    blocks, follows, header = [], None, ""
    ends = [line.number for line in starts[1:]] + [end]
    for line, stop in zip(starts, ends, strict=False):
        numbers = range(line.number, stop)
        follows = defined.get(line.number, follows)
        typed = [chunk.bare_lines[number] for number in numbers if number not in chunk.defining_lines]
        if line.kind == "head":
            header = chunk.bare_lines[line.number]
        elif has_words(" ".join(typed)) and not _is_about_the_document(line, typed, is_front=is_front):
            # A row means little without its header.
            typed = [header, *typed] if line.kind == "row" else typed
            blocks.append(Block(words_of(typed), follows, "\n".join(typed).strip(), line.number))
    return tuple(blocks)


def _opens_a_block(line: Line, before: Line | None) -> bool:
    goes_on = before is not None and not line.is_prose and line.kind == before.kind
    return not (line.continues or goes_on)


def _is_about_the_document(line: Line, typed: list[str], *, is_front: bool) -> bool:
    """Tell whether a block is metadata, or a line of a table of contents."""
    named = labelled(line)
    if line.kind == "meta" or _LINK_TO_A_HEADING.fullmatch(typed[0]):
        return True
    if named and not line.cells:
        return named[0] in METADATA
    return is_front and bool(line.cells or _SHORT_FIELD.fullmatch(line.text))


class _Place(NamedTuple):
    """The position of one `HeadedBlocks` (its chunk's index, and its index there), and its kind of text."""

    chunk: int
    position: int
    kind: Kind


class _Said(NamedTuple):
    """The blocks under one heading that concern one use case, or all of them, with a hash of their words."""

    heading: str
    blocks: list[Block]
    digest: str


class SharedText:
    """A document's shared text, indexed by kind and by the number of the use case that it concerns.

    Text that concerns every use case has the number "".
    """

    def __init__(self, parts: list[tuple[HeadedBlocks, Kind]], title: str, known: Requirements) -> None:
        self._said: dict[tuple[Kind, str], list[_Said]] = defaultdict(list)
        self._digests: dict[str, tuple[str, ...]] = {}
        self._whole_chapters: dict[str, list[str]] = defaultdict(list)
        self._whole_digests: dict[str, str] = {}
        for part, kind in _whole(parts):
            # The title has the ticket in it, and says nothing of behaviour.
            name = "" if part.heading == title else without_numbering(part.heading)
            heading = plain_words(words_of([name]), known)
            general = {block.source for block in part.general}
            for number, blocks in _by_use_case(part, kind, known).items():
                said = _digest_of(heading, blocks, known)
                if kind == "chapters":
                    self._whole_chapters[number].append(said)
                if rest := [block for block in blocks if block.source not in general]:
                    said = said if len(rest) == len(blocks) else _digest_of(heading, rest, known)
                    self._said[kind, number].append(_Said(part.heading, rest, said))

    def digests(self, number: str) -> tuple[str, ...]:
        """Return a hash for each of `KINDS` of the shared text that concerns use case `number`.

        Text that concerns every use case is included. Reordering chapters does not change the hashes.
        """
        if number not in self._digests:
            common = self.digests("") if number else ("",) * len(KINDS)
            digests = []
            for kind, of_all in zip(KINDS, common, strict=True):
                own = sorted(said.digest for said in self._said.get((kind, number), ()))
                digests.append(digest(" ".join((of_all, *own))))
            self._digests[number] = tuple(digests)
        return self._digests[number]

    def whole_chapters_digest(self, number: str) -> str:
        """Return the hash that `digests` would give for `chapters` if general requirements were part of them.

        That is the one which formats 1 and 2 stored.
        """
        if number not in self._whole_digests:
            of_all = self.whole_chapters_digest("") if number else ""
            own = sorted(self._whole_chapters.get(number, ()))
            self._whole_digests[number] = digest(" ".join((of_all, *own)))
        return self._whole_digests[number]

    def chapters(self, number: str) -> str:
        """Return the shared text outside the overview, conventions and wireframe, for a request to a model.

        Given a use case's number, return only the text specific to it. Given "", return the text that
        concerns every use case.
        """
        found = self._said.get(("chapters", number), ())
        return "\n\n".join(f"{said.heading}\n{_source(said.blocks)}".strip() for said in found)


def _digest_of(heading: str, blocks: list[Block], known: Requirements) -> str:
    return digest(" ".join([heading, *(plain_words(block.words, known) for block in blocks)]))


def read_shared_text(
    outline: Outline, chunks: Chunks, known: Requirements, general: frozenset[int], latest: Latest
) -> SharedText:
    """Gather a document's shared text. That of the last keystroke is used again if none of it changed.

    `general` has the lines of the general requirements, which are watched and sent one by one.
    """
    headings = [(top, chunk.headings) for top, chunk in chunks]
    parts = []
    for place in latest.of("shared places", _places, outline, headings):
        top, chunk = chunks[place.chunk]
        passages = chunk.remembered(_headed_blocks)[place.position]
        if outline.unread:
            read = tuple(block for block in passages.blocks if not outline.is_unread(top + block.line))
            passages = HeadedBlocks(passages.heading, read)
        if general and place.kind == "chapters" and not general.isdisjoint(range(top, top + chunk.height)):
            apart = tuple(block for block in passages.blocks if top + block.line in general)
            passages = HeadedBlocks(passages.heading, passages.blocks, apart)
        parts.append((passages, place.kind))
    return latest.of("shared text", SharedText, parts, outline.title, known)


def plain_words(words: Words, known: Requirements) -> str:
    """Return the text of `words` for hashing, without the ids that refer to something in the document.

    Those only say what the text applies to. Anything that merely looks like an id is kept, at the end.
    """
    return " ".join(
        [words.text, *(cited.typed for cited in words.ids if not known.is_reference(cited.mention))]
    )


def _places(outline: Outline, headings: list[tuple[int, list[ChunkHeading]]]) -> list[_Place]:
    """Locate each `HeadedBlocks` that is shared text, and decide its kind.

    Text above a chunk's first heading continues the previous chunk's last section, and has the same kind.
    """
    places = []
    kind: Kind | None = "overview"
    for index, (top, own) in enumerate(headings):
        if kind:
            places.append(_Place(index, 0, kind))
        real = [line for line, _uc, _part in own if line.opens_a_section]
        for position, heading in enumerate(real, 1):
            if kind := _kind(outline, top + heading.number, heading.text):
                places.append(_Place(index, position, kind))
    return places


def _kind(outline: Outline, line: int, heading: str) -> Kind | None:
    if outline.use_case_at(line) or outline.is_history(line) or _ABOUT_THE_DOCUMENT.fullmatch(label(heading)):
        return None
    is_title = outline.title and line == outline.title_line
    return "overview" if is_title else _KIND_OF.get(outline.part_at(line), "chapters")


def _whole(parts: list[tuple[HeadedBlocks, Kind]]) -> list[tuple[HeadedBlocks, Kind]]:
    """Merge each part that has no heading into the part before it.

    The hashes then do not depend on where the document was cut into chunks.
    """
    found: list[tuple[HeadedBlocks, Kind]] = []
    for part, kind in parts:
        if found and not part.heading:
            above = found[-1][0]
            found[-1] = (
                HeadedBlocks(above.heading, above.blocks + part.blocks, above.general + part.general),
                kind,
            )
        else:
            found.append((part, kind))
    return found


def _by_use_case(passages: HeadedBlocks, kind: Kind, known: Requirements) -> dict[str, list[Block]]:
    """Sort blocks by the numbers of the use cases that they are about. Those about all go under ""."""

    def users(words: Words) -> set[str]:
        return set[str]().union(*[known.users(cited.mention) for cited in words.ids])

    of_heading = users(words_of([passages.heading]))
    of_blocks = [users(block.words) for block in passages.blocks]
    if kind == "wireframe":
        # A screen is about the use cases that any of its rows is.
        of_heading = of_heading.union(*of_blocks)
    found: dict[str, list[Block]] = defaultdict(list)
    for block, own in zip(passages.blocks, of_blocks, strict=True):
        about = known.users(block.follows) if block.follows else set()
        for number in (own | about) or of_heading or {""}:
            found[number].append(block)
    return found


def _source(blocks: list[Block]) -> str:
    """Join the blocks as they were typed, with a table's header once and not with each row."""
    lines: list[str] = []
    header = ""
    for block in blocks:
        first, *rest = block.source.split("\n")
        lines += rest if rest and first == header else [first, *rest]
        header = first
    return "\n".join(lines)
