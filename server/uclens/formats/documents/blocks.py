"""A chunk's text outside definitions, as paragraphs, list items and rows under their headings."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from uclens.formats.documents.chunk import Chunk
from uclens.formats.documents.words import Words, has_words, words_of
from uclens.formats.ids import Mention
from uclens.formats.labels import METADATA, labelled, read_metadata
from uclens.formats.markdown import Line

_LINK_TO_A_HEADING = re.compile(r"\[[^\[\]]*\]\(#[^()]*\)")
_SHORT_FIELD = re.compile(r"[^:：]{1,30}[:：].{0,60}")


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
