"""A PRD is cut into pieces that are each read alone, so that an edit rereads only its own piece.

A piece depends on nothing but its text. Reading with remembered pieces therefore equals reading afresh.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from uclens.specs.ids import Mention, leading_mention, mentions, without_ids, wording
from uclens.specs.labels import Part, labelled, part_named, read_metadata
from uclens.specs.markdown import Line, front_matter_length, read_markdown
from uclens.specs.use_case_heading import UseCaseHeading, use_case_heading

_CUT = re.compile(r"\n(?=#{1,6} |\n\*\*AC-?\d{0,5}0\b)")
_AFTER_ID = re.compile(r"\s?(?:\([^()]{0,80}\))?\s?(?:[:：.)]|[–—-](?!\s?(?:AC|BR)-?\d))\s?", re.I)
_STEP = re.compile(r"(?:given|when|then|and|but|cho|biết|khi|thì|và)\b|\(BR\b", re.I)


@dataclass(frozen=True)
class Definition:
    """A criterion, a rule or an assumption. Its lines count from the start of its piece."""

    mention: Mention
    first: int
    last: int
    parts: tuple[str, ...]
    """Its first paragraph, then each sub-bullet or further cell."""
    withdrawn: bool
    weak: bool
    """It may only repeat an id that is defined elsewhere, as a summary table does."""
    table: tuple[str, ...]

    @cached_property
    def text(self) -> str:
        return (" — " if self.table else "\n").join(self.parts)

    @cached_property
    def cites(self) -> tuple[Mention, ...]:
        return mentions(self.text)

    @cached_property
    def wording(self) -> str:
        return wording(self.text)


@dataclass(frozen=True)
class Field:
    """A labelled value, such as `**Pre-condition:**` and the bullets under it."""

    part: Part
    first: int
    last: int
    values: tuple[str, ...]

    @cached_property
    def cites(self) -> tuple[Mention, ...]:
        return mentions("\n".join(self.values))


class Piece:
    def __init__(self, text: str, *, at_top: bool) -> None:
        markdown = read_markdown(text, at_top=at_top)
        self.lines = markdown.lines
        self.closed = markdown.closed
        self.height = text.count("\n") + 1
        self._narratives: dict[tuple[int, int], str] = {}
        tail = () if self.closed else takewhile(lambda line: not line.is_prose, reversed(self.lines))
        unclosed = {line.number for line in tail}
        self.headings: list[tuple[Line, UseCaseHeading | None, Part | None]] = []
        """Headings, and other lines that look like a use case's."""
        for line in self.lines:
            use_case = use_case_heading(line, unclosed=line.number in unclosed)
            is_heading = line.kind == "heading" and not line.quoted
            if use_case or is_heading:
                self.headings.append((line, use_case, part_named(line.text) if is_heading else None))

    @cached_property
    def metadata(self) -> dict[Part, str]:
        return read_metadata(self.lines)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        found = []
        for index, line in enumerate(self.lines):
            if line.is_prose and not line.quoted and (named := labelled(line)):
                rest = self._following(index, loose=not named[1])
                values = tuple(filter(None, _paragraphs(named[1], rest)))
                found.append(Field(named[0], line.number, (rest or [line])[-1].number, values))
        return tuple(found)

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        found = []
        for index, line in enumerate(self.lines):
            if not (opening := _opening(line)):
                continue
            mention, words, weak = opening
            rest = self._following(index, loose=not words or line.kind == "heading")
            parts = tuple(filter(None, (words, *line.cells[1:]) if line.cells else _paragraphs(words, rest)))
            withdrawn = leading_mention(line.text) is None or (not parts and line.text != line.full)
            last = (rest or [line])[-1].number
            weak = weak or line.number in self.listing_lines
            found.append(Definition(mention, line.number, last, parts, withdrawn, weak, line.header))
        return tuple(found)

    @cached_property
    def listing_lines(self) -> frozenset[int]:
        """The lines of `Related AC` lists."""
        related = (field for field in self.fields if field.part == "related")
        return frozenset(number for field in related for number in range(field.first, field.last + 1))

    def narrative(self, first: int, last: int) -> str:
        """What some lines say outside definitions and lists of criteria, without ids."""
        key = max(first, 0), min(last, self.height)
        if key not in self._narratives:
            defined = {number for item in self.definitions for number in range(item.first, item.last + 1)}
            left_out = defined | self.listing_lines
            kept = (
                line for line in self.lines if first <= line.number <= last and line.number not in left_out
            )
            said = (line.text for line in kept if line.text and line.kind not in ("html", "head"))
            self._narratives[key] = without_ids(" ".join(said))
        return self._narratives[key]

    @cached_property
    def cites(self) -> tuple[tuple[Line, tuple[Mention, ...]], ...]:
        """Each line of prose that holds ids, with those ids."""
        return tuple((line, ids) for line in self.lines if line.is_prose and (ids := mentions(line.text)))

    def _following(self, index: int, *, loose: bool) -> list[Line]:
        """The lines that go on from a labelled one. With `loose`, so does the paragraph after it."""
        first = self.lines[index]
        listing = (labelled(first) or ("",))[0] == "related"
        rest: list[Line] = []
        for position in range(index + 1, len(self.lines)):
            line = self.lines[position]
            if first.cells or line.cells or not line.is_prose or line.quoted or line.kind == "heading":
                break
            if (_opening(line) and not (listing and line.kind == "item")) or (line.bold and labelled(line)):
                break
            deeper = line.level > (0 if first.kind == "heading" else first.level)
            inside_item = first.kind == "item" and line.kind == "paragraph" and line.level == first.level
            step = first.kind != "item" and _STEP.match(line.text)
            opens = (
                loose and line.kind == "paragraph" and (first.kind == "heading" or not (rest or line.bold))
            )
            if not (line.continues or deeper or inside_item or step or opens):
                break
            rest.append(line)
        return rest


def _paragraphs(first: str, rest: list[Line]) -> list[str]:
    paragraphs = [first]
    for line in rest:
        if line.continues:
            paragraphs[-1] = f"{paragraphs[-1]} {line.text}".strip()
        else:
            paragraphs.append(line.text)
    return paragraphs


def _opening(line: Line) -> tuple[Mention, str, bool] | None:
    """The id that the line defines, the words after it, and whether the definition is weak."""
    if not line.is_prose or line.quoted or line.kind == "head":
        return None
    text = line.cells[0] if line.cells else line.text
    mention = leading_mention(text)
    if mention is None and line.text != line.full:
        text = re.sub(r"(?<=\d)(?=[^\W\d])", ": ", line.full, count=1) if line.cells else line.full
        mention = leading_mention(text)
    if mention is None or mention.kind not in ("AC", "BR", "Q"):
        return None
    separator = _AFTER_ID.match(text, mention.end)
    words = text[separator.end() if separator else mention.end :].strip()
    if line.cells:
        return (mention, words, True) if separator or not words else None
    if separator and (line.bold or not line.continues or separator[0].strip() == ":"):
        return mention, words, False
    standing_out = line.kind == "heading" or (line.bold and not line.continues)
    return (mention, words, True) if standing_out and not words.startswith((",", "–", "-")) else None


class PieceCache:
    """Remembers the pieces of one document from one reading to the next."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, bool], Piece] = {}

    def read(self, text: str) -> list[tuple[int, Piece]]:
        """The pieces, each with the number of its first line."""
        top = front_matter_length(text)
        cuts = _CUT.split(text[top:] if top else text)
        cuts[0] = text[:top] + cuts[0]
        used: dict[tuple[str, bool], Piece] = {}
        pieces = []
        index = line = 0
        while index < len(cuts):
            count = 1
            while True:
                key = "\n".join(cuts[index : index + count]), index == 0
                piece = used[key] = self._known.get(key) or Piece(key[0], at_top=key[1])
                if piece.closed or index + count >= len(cuts):
                    break
                # The cut fell inside a code block or a comment. Doubling keeps the work linear.
                count *= 2
            pieces.append((line, piece))
            index += count
            line += piece.height
        self._known = used
        return pieces
