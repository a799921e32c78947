"""What a document says outside its use cases and definitions, and which use cases each part bears on.

All of it counts, but for what is about the document itself: its metadata, history and references.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Literal, NamedTuple

from uclens.formats.documents.blocks import Block, Passages, passages_of
from uclens.formats.documents.document import Document
from uclens.formats.documents.meanings import Meanings, meanings_of
from uclens.formats.documents.words import Words, words_of
from uclens.formats.ids import Mention
from uclens.formats.labels import Part
from uclens.formats.text import digest, label, without_numbering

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


class _Place(NamedTuple):
    """Of some passages that count: their chunk, their index in it, and what they are part of."""

    chunk: int
    position: int
    kind: Kind


class _Said(NamedTuple):
    """The blocks under one heading that bear on the same use cases."""

    heading: str
    blocks: list[Block]
    digest: str


class SharedText:
    """The text of each kind, by the number of the use case that it is about, or by "" if it is about all."""

    def __init__(self, passages: tuple[Passages, ...], kinds: list[Kind], document: Document) -> None:
        self.passages, self._kinds, self._title = passages, kinds, document.outline.title
        self._said: dict[tuple[Kind, str], list[_Said]] = defaultdict(list)
        self._digests: dict[str, tuple[str, ...]] = {}
        meanings = meanings_of(document)
        self._cited = {mention: _sense(mention, meanings) for mention in _cited_in(passages)}
        for part, kind in _whole(passages, kinds):
            # The title has the ticket in it, and says nothing of behaviour.
            name = "" if part.heading == document.outline.title else without_numbering(part.heading)
            heading = plain_words(words_of([name]), meanings)
            for number, blocks in _by_use_case(part, kind, meanings).items():
                said = (plain_words(block.words, meanings) for block in blocks)
                self._said[kind, number].append(
                    _Said(part.heading, blocks, digest(" ".join((heading, *said))))
                )

    def outlives_an_edit_to_ids(self, kinds: list[Kind], document: Document) -> bool:
        """Its passages, if they are the same, still bear on the same use cases."""
        meanings = meanings_of(document)
        return (kinds, document.outline.title) == (self._kinds, self._title) and all(
            _sense(mention, meanings) == sense for mention, sense in self._cited.items()
        )

    def digests(self, number: str) -> tuple[str, ...]:
        """Of what bears on one use case, for each of `KINDS`. The order of chapters does not count."""
        if number not in self._digests:
            common = self.digests("") if number else ("",) * len(KINDS)
            own = (sorted(said.digest for said in self._said.get((kind, number), ())) for kind in KINDS)
            self._digests[number] = tuple(digest(" ".join((a, *b))) for a, b in zip(common, own, strict=True))
        return self._digests[number]

    def chapters(self, number: str) -> str:
        """The text for one use case alone, or for all, that no other part of a request has."""
        found = self._said.get(("chapters", number), ())
        return "\n\n".join(f"{said.heading}\n{_source(said.blocks)}".strip() for said in found)


@lru_cache(maxsize=2)  # Each use case asks in turn, of its document and of `as_released`.
def shared_text(document: Document) -> SharedText:
    places = document.by_shape(None, "shared places", lambda: _places(document))
    chunks = document.chunks
    passages = tuple([chunks[place.chunk][1].remembered(passages_of)[place.position] for place in places])
    if document.outline.unread:
        passages = tuple([_read_part(document, *pair) for pair in zip(places, passages, strict=True)])
    kinds, key = [place.kind for place in places], "latest shared text"

    def inherited() -> list[SharedText]:
        earlier = document.of_the_last_shape(None, key) or []
        return [text for text in earlier if text.outlives_an_edit_to_ids(kinds, document)]

    latest = document.by_shape(None, key, inherited)
    if not latest or latest[0].passages != passages:
        latest[:] = [SharedText(passages, kinds, document)]
    return latest[0]


def plain_words(words: Words, meanings: Meanings) -> str:
    """For text in which references only say whom it is about. What merely looks like one is a word."""
    typed = (cited.typed for run in words.runs for cited in run if not meanings.is_reference(cited.mention))
    return " ".join((words.text, *typed))


def _cited_in(passages: tuple[Passages, ...]) -> set[Mention]:
    blocks = [block for part in passages for block in part.blocks]
    headings = (name for part in passages for name in (part.heading, without_numbering(part.heading)))
    texts = [words_of([name]) for name in headings] + [block.words for block in blocks]
    cited = {cited.mention for words in texts for run in words.runs for cited in run}
    return cited | {block.follows for block in blocks if block.follows}


def _sense(mention: Mention, meanings: Meanings) -> tuple[set[str], bool]:
    """All that shared text asks of an id."""
    return meanings.users(mention), meanings.is_reference(mention)


def _read_part(document: Document, place: _Place, passages: Passages) -> Passages:
    top = document.chunks[place.chunk][0]
    blocks = (block for block in passages.blocks if not document.is_unread(top + block.line))
    return Passages(passages.heading, tuple(blocks))


def _places(document: Document) -> list[_Place]:
    """A chunk may start in the middle of a chapter, whose kind then goes on."""
    places = []
    kind: Kind | None = "overview"
    for index, (top, chunk) in enumerate(document.chunks):
        if kind:
            places.append(_Place(index, 0, kind))
        headings = (line for line, _uc, _part in chunk.headings if line.kind == "heading" and not line.quoted)
        for position, heading in enumerate(headings, 1):
            if kind := _kind(document, top + heading.number, heading.text):
                places.append(_Place(index, position, kind))
    return places


def _kind(document: Document, line: int, heading: str) -> Kind | None:
    if (
        document.use_case_at(line)
        or document.is_history(line)
        or _ABOUT_THE_DOCUMENT.fullmatch(label(heading))
    ):
        return None
    is_title = document.outline.title and line == document.outline.title_line
    return "overview" if is_title else _KIND_OF.get(document.outline.part_at(line), "chapters")


def _whole(passages: tuple[Passages, ...], kinds: list[Kind]) -> list[tuple[Passages, Kind]]:
    """Where chunks are cut must not count, so what has no heading joins what stands above it."""
    found: list[tuple[Passages, Kind]] = []
    for part, kind in zip(passages, kinds, strict=True):
        if found and not part.heading:
            above = found[-1][0]
            found[-1] = Passages(above.heading, above.blocks + part.blocks), kind
        else:
            found.append((part, kind))
    return found


def _by_use_case(passages: Passages, kind: Kind, meanings: Meanings) -> dict[str, list[Block]]:
    def users(words: Words) -> set[str]:
        return {user for run in words.runs for cited in run for user in meanings.users(cited.mention)}

    of_heading = users(words_of([passages.heading]))
    if kind == "wireframe":
        # A screen is about the use cases that any of its rows is.
        of_heading = of_heading.union(*(users(block.words) for block in passages.blocks))
    found: dict[str, list[Block]] = defaultdict(list)
    for block in passages.blocks:
        about = meanings.users(block.follows) if block.follows else set()
        for number in (users(block.words) | about) or of_heading or {""}:
            found[number].append(block)
    return found


def _source(blocks: list[Block]) -> str:
    """A table's header once, and not with each row."""
    lines: list[str] = []
    header = ""
    for block in blocks:
        first, *rest = block.source.split("\n")
        lines += rest if rest and first == header else [first, *rest]
        header = first
    return "\n".join(lines)
