"""What a document says outside its use cases and definitions, and which use cases each part bears on.

All of it counts, but for what is about the document itself: its metadata, history and references.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from uclens.formats.documents.chunk import Chunk
from uclens.formats.documents.document import Address, Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.documents.words import Words, has_words, words_of
from uclens.formats.ids import Mention
from uclens.formats.labels import METADATA, Part, labelled, read_metadata
from uclens.formats.markdown import Line
from uclens.formats.text import digest, label, without_numbering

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
    """In its chunk."""


@dataclass(frozen=True, slots=True)
class Passages:
    """The blocks between one heading and the next."""

    heading: str
    blocks: tuple[Block, ...]


def passages_of(chunk: Chunk) -> tuple[Passages, ...]:
    """One for the lines above the chunk's first heading, and one for each heading."""
    headings = [line for line, _uc, _part in chunk.headings if line.kind == "heading" and not line.quoted]
    ends = [line.number for line in headings] + [chunk.height]
    return tuple(
        Passages(heading.text if heading else "", _blocks(chunk, heading, end))
        for heading, end in zip([None, *headings], ends, strict=True)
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
    """Metadata, or a table of contents."""
    named = labelled(line)
    if line.kind == "meta" or _LINK_TO_A_HEADING.fullmatch(typed[0]):
        return True
    if named and not line.cells:
        return named[0] in METADATA
    return is_front and bool(line.cells or _SHORT_FIELD.fullmatch(line.text))


class Meanings:
    """Resolves ids without the document, so that it can be kept from one keystroke to the next."""

    def __init__(self, document: Document) -> None:
        self._known = document.requirements
        self._numbers = {use_case.number for use_case in document.use_cases}
        self.names = document.ticket, [use_case.id for use_case in document.use_cases]
        self.addresses = {item: document.address(item) for item in self._known.all}
        self._users: dict[Requirement, set[str]] = defaultdict(set)
        for use_case in document.use_cases:
            scope = document.scope(use_case)
            for item in scope.criteria + scope.rules:
                self._users[item].add(use_case.number)

    @cached_property
    def definitions(self) -> set[tuple[str, int, Address, str, str]]:
        """All that decides which requirement an id means."""
        return {
            (
                item.id,
                rank,
                self.addresses[item],
                item.home.id if item.home else "",
                item.definition.mention.uc,
            )
            for same in self._known.by_id.values()
            for rank, item in enumerate(same)
        }

    def requirement(self, mention: Mention, near: UseCase | None) -> Requirement | None:
        found = self._known.candidates(mention, near)
        return found[0] if len(found) == 1 else None

    def use_case(self, mention: Mention) -> str:
        """The number of the use case that the id is, or is a scenario of. Empty for any other id."""
        number = {"UC": mention.number, "SC": mention.uc}.get(mention.kind, "")
        return number if number in self._numbers and not self._known.is_foreign(mention) else ""

    def users(self, mention: Mention) -> set[str]:
        """The numbers of the use cases that the id is about."""
        if number := self.use_case(mention):
            return {number}
        return {user for item in self._known.candidates(mention, None) for user in self._users.get(item, ())}

    def is_reference(self, mention: Mention) -> bool:
        """It points into this document, if only to a criterion or a rule that has left it."""
        if mention.kind in ("AC", "BR"):
            return not self._known.is_foreign(mention)
        return bool(self.use_case(mention) or self._known.candidates(mention, None))


def meanings_of(document: Document) -> Meanings:
    return document.by_shape(None, "meanings", lambda: Meanings(document))


def mean_the_same(ids: set[str], earlier: Meanings, later: Meanings) -> bool:
    """`requirement`, `use_case` and `is_reference` give what they gave for any mention of these short ids."""
    changed = _changed_ids(earlier, later)
    return changed is not None and changed.isdisjoint(ids)


@lru_cache(maxsize=1)  # Each use case of a document asks in turn.
def _changed_ids(earlier: Meanings, later: Meanings) -> set[str] | None:
    """None if any may have changed."""
    if earlier.names != later.names:
        return None
    return {short_id for short_id, *_rest in earlier.definitions ^ later.definitions}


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
