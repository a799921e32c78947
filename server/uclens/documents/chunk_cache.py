"""Cuts a document into chunks at its headings, and reuses those that an edit left as they were."""

import re
from collections.abc import Iterator

from uclens.base.markdown import front_matter_length, read_markdown
from uclens.base.memo import Latest
from uclens.documents.chunk import Chunk

_CUT = re.compile(r"\n(?=#{1,6}[ \t\xa0]|\n\*\*AC-?\d{0,5}[05]\b)")


class ChunkCache:
    """What one reading of a document hands on to the next: its chunks, and what was worked out from them."""

    def __init__(self) -> None:
        self._known: dict[str, Chunk] = {}
        self._first: dict[str, Chunk] = {}
        """The document's first chunk. It is kept apart, since only the top can have front matter."""
        self.latest = Latest()

    @property
    def is_empty(self) -> bool:
        return not self._first

    def read(self, text: str) -> Iterator[tuple[int, Chunk]]:
        """Cut a text into chunks, and read those that the last text did not have."""
        top = front_matter_length(text)
        cuts = _CUT.split(text[top:] if top else text)
        cuts[0] = text[:top] + cuts[0]
        first: dict[str, Chunk] = {}
        others: dict[str, Chunk] = {}
        index = line = 0
        while index < len(cuts):
            known, used = (self._known, others) if index else (self._first, first)
            part, count = cuts[index], 1
            while True:
                chunk = (
                    known.get(part) or used.get(part) or Chunk(part, read_markdown(part, at_top=not index))
                )
                used[chunk._text] = chunk
                if chunk.markdown.closed or index + count >= len(cuts):
                    break
                # The cut fell inside a code block or a comment. Doubling keeps the work linear.
                count *= 2
                part = "\n".join(cuts[index : index + count])
            yield line, chunk
            index += count
            line += chunk.height
        self._first, self._known = first, others
