"""The PRD of the SDD Framework: `#### TICKET-UC1:` headings, with numbered criteria and rules."""

import re
from bisect import bisect_right
from functools import cached_property
from operator import attrgetter

from uclens.formats.conflicts import conflict_message, first_marker
from uclens.formats.documents.chunk import Definition
from uclens.formats.documents.chunk_cache import ChunkCache, Memos
from uclens.formats.documents.document import MAX_USE_CASES, Address, Document, too_many_use_cases
from uclens.formats.documents.outline import read_outline
from uclens.formats.documents.requirements import Requirement, Requirements
from uclens.formats.ids import MAX_IDS_IN_RANGES, Mention, too_many_ids

_MAY_BE_A_PRD = re.compile(r"(?i)uc[ _-]?[\d:]|prd[\W_]{0,3}id|m[aã]\W{0,2}prd")


class Prd(Document):
    """Read chunk by chunk, so that a keystroke costs only the chunk that it is in."""

    def __init__(self, text: str, cache: ChunkCache | None = None) -> None:
        super().__init__(text)
        self._cache = cache or ChunkCache()
        if not _MAY_BE_A_PRD.search(self.text):
            return
        chunks, headings, ids = [], 0, 0
        for top, chunk in self._cache.read(self.text):
            chunks.append((top, chunk))
            ids += chunk.ids_in_ranges
            # Some of these headings only refer to a use case, so this is no exact count.
            if (headings := headings + chunk.use_case_count) > 3 * MAX_USE_CASES:
                break
        outline = read_outline(chunks, self.lines)
        if len(outline.use_cases) > MAX_USE_CASES or (outline.ticket and headings > 3 * MAX_USE_CASES):
            self.refusal = too_many_use_cases()
        elif outline.ticket and ids > MAX_IDS_IN_RANGES:
            self.refusal = too_many_ids()
        elif outline.ticket and (marker := first_marker(self.text)) is not None:
            self.refusal, self.refusal_line = conflict_message(), marker
        elif outline.ticket:
            self.chunks, self.outline = chunks, outline

    def address(self, item: Requirement) -> Address:
        """The index of its chunk, and its own index there."""
        index = bisect_right(self._tops, item.top) - 1
        definitions = self.chunks[index][1].definitions
        return index, bisect_right(definitions, item.definition.first, key=attrgetter("first")) - 1

    def definitions(self, addresses: list[Address]) -> tuple[Definition, ...]:
        return tuple([self.chunks[chunk][1].definitions[index] for chunk, index in addresses])

    @cached_property
    def requirements(self) -> Requirements:
        found = []
        for top, chunk in self.chunks:
            for definition in chunk.definitions:
                line, mention = top + definition.first, definition.mention
                if (home := self.use_case_at(line)) is None:
                    if self._only_speaks_of(line, mention):
                        continue
                    home = self.find(f"UC{mention.uc}") if mention.uc else None
                found.append(Requirement(top, definition, home))
        known = self._indexed(found)
        for use_case in self.outline.withdrawn:
            for top, chunk in self.chunks_between(use_case.first, use_case.last):
                inside = chunk.definitions_between(use_case.first - top, use_case.last - top)
                known.withdrawn.update(item.mention.id for item in inside)
        return known

    def _only_speaks_of(self, line: int, mention: Mention) -> bool:
        """Outside the use cases, another PRD's id, history, remarks and unread sections define nothing."""
        if mention.ticket and mention.ticket.casefold() != self.ticket.casefold():
            return True
        part = self.outline.part_at(line)
        is_remark = mention.kind != "Q" and part in ("notes", "wireframe")
        return is_remark or self.is_history(line) or self.is_unread(line)

    @cached_property
    def _memos(self) -> Memos:
        return self._cache.memos(self.ticket, [chunk for _top, chunk in self.chunks])
