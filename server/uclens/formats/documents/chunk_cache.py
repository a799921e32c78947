"""What one reading of a document hands on to the next.

A chunk depends on nothing but its text, so an edit rereads only its own chunk. Which use case has which
requirement depends on nothing but the chunks' shapes, so an edit to words alone leaves that known too.
"""

import re
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from uclens.formats.documents.chunk import Chunk
from uclens.formats.ids import Mention
from uclens.formats.markdown import front_matter_length

_CUT = re.compile(r"\n(?=#{1,6}[ \t\xa0]|\n\*\*AC-?\d{0,5}[05]\b)")


class Memos(NamedTuple):
    """What was worked out for a document's shape, and for the shape that it had before."""

    now: dict[Hashable, Any]
    before: dict[Hashable, Any]


class ChunkCache:
    """The chunks of a document's last reading, by their text."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, bool], Chunk] = {}
        self._ticket = ""
        self._chunks: list[Chunk] = []
        self._memos = Memos({}, {})

    def read(self, text: str) -> Iterator[tuple[int, Chunk]]:
        """The chunks, each with the number of its first line."""
        top = front_matter_length(text)
        cuts = _CUT.split(text[top:] if top else text)
        cuts[0] = text[:top] + cuts[0]
        used: dict[tuple[str, bool], Chunk] = {}
        index = line = 0
        while index < len(cuts):
            count = 1
            while True:
                key = "\n".join(cuts[index : index + count]) if count > 1 else cuts[index], index == 0
                chunk = used[key] = self._known.get(key) or used.get(key) or Chunk(key[0], at_top=key[1])
                if chunk.closed or index + count >= len(cuts):
                    break
                # The cut fell inside a code block or a comment. Doubling keeps the work linear.
                count *= 2
            yield line, chunk
            index += count
            line += chunk.height
        self._known = used

    def memos(self, ticket: str, chunks: list[Chunk]) -> Memos:
        """The same for as long as the readings have one shape."""
        alike = (ticket, len(chunks)) == (self._ticket, len(self._chunks)) and all(
            old is new or _shape(old) == _shape(new) for old, new in zip(self._chunks, chunks, strict=True)
        )
        self._ticket, self._chunks = ticket, chunks
        if not alike:
            self._memos = Memos({}, self._memos.now)
        return self._memos


def _shape(chunk: Chunk) -> list[object]:
    """Its headings, definitions, lists of criteria and ids, in order: without words, lines or columns."""
    found: dict[int, list[object]] = {}
    for line, uc, part in chunk.headings:
        named = (uc.ticket, uc.digits, uc.withdrawn) if uc and not (uc.mistake or part) else line.text
        found[line.number] = [(line.kind, line.level, line.quoted, part, named)]
    for item in chunk.definitions:
        role = item.withdrawn, item.weak, item.table
        found.setdefault(item.first, []).append((role, _ids((item.mention, *item.cites))))
    for field in chunk.fields:
        if field.part == "related":
            found.setdefault(field.first, []).append((field.part, _ids(field.cites)))
    for line, cites in chunk.cites:
        found.setdefault(line.number, []).append(_ids(cites))
    return [found[number] for number in sorted(found)]


def _ids(found: tuple[Mention, ...]) -> list[tuple[str, ...]]:
    return [(mention.kind, mention.number, mention.uc, mention.ticket) for mention in found]
