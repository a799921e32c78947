"""Which lines define a requirement, and which lines go on from such a line or from a label."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from uclens.formats.block_labels import block_named
from uclens.formats.ids import Mention, leading_mention
from uclens.formats.labels import Part, part_of
from uclens.formats.markdown import Line

OF_A_USE_CASE = ("actor", "description", "precondition", "postcondition", "related")
_BEFORE_ID = re.compile(r"^[^\w(\"“'‘]{1,4}")
_AFTER_ID = re.compile(
    r"\]?\s?(?:\([^()]{0,80}\))?\s?(?:[:：.)]|[–—-](?!\s?(?:AC|BR)-?\d)|(?<=\] ))\s?", re.I
)
_STEP = re.compile(r"(?:given|when|then|and|but|cho|biết|khi|thì|và)\b|\(BR\b", re.I)


class Opening(NamedTuple):
    """The start of a definition: its id, and the words after it."""

    mention: Mention
    words: str
    weak: bool


def leading_id(text: str) -> Mention | None:
    return leading_mention(_BEFORE_ID.sub("", text))


def opening_of(line: Line) -> Opening | None:
    if not line.is_prose or line.quoted or line.kind == "head":
        return None
    text = _text_from_id(line)
    mention = leading_mention(text)
    if mention is None or mention.kind not in ("AC", "BR", "Q"):
        return None
    separator = _AFTER_ID.match(text, mention.end)
    words = text[separator.end() if separator else mention.end :].strip()
    if line.cells:
        fills_its_cell = separator or not words
        return Opening(mention, words, weak=True) if fills_its_cell else None
    if separator and _separates(line, separator[0]):
        return Opening(mention, words, weak=False)
    return Opening(mention, words, weak=True) if _stands_out(line, words) else None


def _text_from_id(line: Line) -> str:
    """The text that would begin with the id. That of a withdrawn definition is struck through."""
    text = line.cells[0] if line.cells else line.text
    if line.bold or not line.continues:
        text = _BEFORE_ID.sub("", text)
    if line.text == line.full or leading_mention(text):
        return text
    # With the struck words, a row's cells run together.
    return re.sub(r"(?<=\d)(?=[^\W\d])", ": ", line.full, count=1) if line.cells else line.full


def _separates(line: Line, separator: str) -> bool:
    """Wrapping may bring `BR2.` to the start of a line."""
    return line.bold or not line.continues or separator.strip() == ":"


def _stands_out(line: Line, words: str) -> bool:
    is_marked = line.kind == "heading" or (line.bold and not line.continues)
    return is_marked and not words.startswith((",", "–", "-"))


def continuation(first: Line, later: Iterable[Line], *, loose: bool) -> list[Line]:
    """The lines that go on from a labelled one. With `loose`, so does the paragraph after it."""
    own = part_of(first)
    rest: list[Line] = []
    for line in () if first.cells else later:
        if _is_another_block(line) or _starts_another_value(first, own, line):
            break
        is_its_paragraph = loose and _opens_the_value(first, line, has_lines=bool(rest))
        if not (is_its_paragraph or _hangs_from(first, line) or _is_step(first, own, line)):
            break
        rest.append(line)
    return rest


def _is_another_block(line: Line) -> bool:
    return bool(line.cells) or not line.is_prose or line.quoted or line.kind == "heading"


def _is_deeper(first: Line, line: Line) -> bool:
    return line.level > (0 if first.kind == "heading" else first.level)


def _starts_another_value(first: Line, own: Part | None, line: Line) -> bool:
    if opening := opening_of(line):
        is_listed = own == "related" and line.kind == "item" and opening.mention.kind == "AC"
        if not is_listed:
            return True
    if own not in (None, "related") and (line.bold or line.text.endswith(":")) and block_named(line.text):
        return True
    if (part := part_of(line)) is None:
        return False
    return line.bold or part == own or (part in OF_A_USE_CASE and not _is_deeper(first, line))


def _opens_the_value(first: Line, line: Line, *, has_lines: bool) -> bool:
    """A heading takes every paragraph under it, and a bare label only the first."""
    return line.kind == "paragraph" and (first.kind == "heading" or not (has_lines or line.bold))


def _hangs_from(first: Line, line: Line) -> bool:
    in_same_item = first.kind == "item" and line.kind == "paragraph" and line.level == first.level
    return line.continues or in_same_item or _is_deeper(first, line)


def _is_step(first: Line, own: Part | None, line: Line) -> bool:
    return first.kind != "item" and own in (None, "description") and bool(_STEP.match(line.text))
