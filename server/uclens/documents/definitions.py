"""Finds the lines that define a requirement and those that continue them, and cuts it into clauses."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from uclens.base.ids import Mention, leading_mention, only_ids, without_ids
from uclens.base.markdown import Line, read_markdown
from uclens.base.text import CELL_EDGE, clean, digest, spaced
from uclens.documents.labels import Part, block_named, part_of

CELL_BREAK = re.compile(r"<br\s*/?>|<li[^<>]*>", re.I)
_BULLET = re.compile(r"^(?:[•·]|[-–*+] |\d{1,2}[.)] )\s*")
_OUTCOME_STEP = re.compile(r"(?:then|thì)\b", re.I)
_ARROW = re.compile(r"→|->|=>|⇒")
_REMARK = re.compile(r"\(.*\)\.?")
_ENCLOSED = re.compile(r'"[^"]{0,300}"|“[^“”]{0,300}”|\([^()]{0,300}\)')
# A short word before the stop may be an abbreviation: `e.g.`, `TP.`, `Mr.`
_SENTENCE_END = re.compile(r"(?:(?<=\w{3}\.)|(?<=[\d%]\.)|(?<=_\.)) (?=\w)")
_BRANCH_END = re.compile(r"(?<=;) ")
_WITHOUT_MARKUP = re.compile(r"(- )?([^\W\d_][^*_`~\[<&\\\0\ufeff]*)")
"""Matches a line with no markup but a bullet. Most lines in cells are such, and need no parser."""
_FEWEST_WORDS = 3
OF_A_USE_CASE = ("actor", "description", "precondition", "postcondition", "related")
"""The parts that are labelled values of a use case, and not of the whole document."""
_BEFORE_ID = re.compile(r"^[^\w(\"“'‘]{1,4}")
_AFTER_ID = re.compile(
    r"\]?\s?(?:\([^()]{0,80}\))?\s?(?:[:：.)]|[–—-](?!\s?(?:AC|BR)-?\d)|(?<=\] ))\s?", re.I
)
_STEP = re.compile(r"(?:given|when|then|and|but|cho|biết|khi|thì|và)\b|\(BR\b", re.I)


class Clause(NamedTuple):
    """A part of a requirement that needs a scenario."""

    text: str
    fingerprint: str
    """A hash of the clause and its context: its paragraph, the opening statement and bracketed remarks."""


@lru_cache(maxsize=256)  # A keystroke reads all the requirements of its chunk again.
def clauses_of(parts: tuple[str, ...], row: str, *, is_rule: bool) -> tuple[Clause, ...]:
    """Cut a requirement into clauses. One that says only one thing has none.

    `row` is the typed row of a requirement that stands in a table.
    """
    lines = lines_of_row(row) if CELL_BREAK.search(row) else parts
    pieces = [_BULLET.sub("", line) for line in lines]
    if any(map(_OUTCOME_STEP.match, pieces)):
        return ()
    remarks = [piece for piece in pieces[1:] if _REMARK.fullmatch(piece) or only_ids(piece)]
    branches = []
    for paragraph in _whole([piece for piece in pieces if piece not in remarks]):
        branches += _branches(paragraph)
    statement = [branch for branch in branches[:1] if not _ARROW.search(branch)]
    # A remark that only cites rules comes and goes with them.
    frame = statement + [remark for remark in remarks if not only_ids(remark)]
    clauses = []
    for branch in branches:
        for sentence in sentences_of(branch) if is_rule else [branch]:
            clauses.append(Clause(sentence, _fingerprint([*frame, branch, sentence])))
    return tuple(clauses) if len(clauses) > 1 else ()


def lines_of_row(row: str) -> list[str]:
    """Split the cells after a table row's id at each `<br>` or `<li>`, and return the text of each line.

    It takes the row as it was typed, since parsing loses these breaks.
    """
    pieces: list[str] = []
    for cell in CELL_EDGE.split(row.strip().removeprefix("|"))[1:]:
        for index, typed in enumerate(CELL_BREAK.split(cell.replace("\\|", "|"))):
            text, is_an_item = _piece_of_a_cell(typed)
            wraps = index > 0 and pieces and text[:1].islower() and not is_an_item
            if wraps:
                pieces[-1] += f" {text}"
            elif text:
                pieces.append(text)
    return pieces


def _piece_of_a_cell(typed: str) -> tuple[str, bool]:
    """Give the words of one line in a cell, and whether it is a list item."""
    if plain := _WITHOUT_MARKUP.fullmatch(typed.strip()):
        return spaced(clean(plain[2])), bool(plain[1])
    lines = read_markdown(f"<span>{typed}" if typed.startswith("<") else typed.strip()).lines
    return " ".join(line.text for line in lines), bool(lines) and lines[0].kind == "item"


def _whole(pieces: list[str]) -> list[str]:
    """Join each piece of a word or two, such as a priority or one field of a list, to the piece before it."""
    joined: list[str] = []
    for piece in pieces:
        is_short = len(piece.split()) < _FEWEST_WORDS and not _ARROW.search(piece)
        if joined and is_short:
            joined[-1] += f" · {piece}"
        else:
            joined.append(piece)
    return joined


def _cut(text: str, at: re.Pattern[str]) -> list[str]:
    """Cut the text after each match of `at` that is not inside a quotation or brackets."""
    masked = _ENCLOSED.sub(lambda match: "_" * len(match[0]), text)
    starts = [0, *(match.end() for match in at.finditer(masked))]
    return [text[start:end].strip() for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def _branches(paragraph: str) -> list[str]:
    """Cut `a → b; c → d` into branches. A part with no arrow of its own goes on from the branch before it."""
    branches: list[str] = []
    for part in _cut(paragraph, _BRANCH_END):
        if branches and not (_ARROW.search(part) and _ARROW.search(branches[-1])):
            branches[-1] += f" {part}"
        else:
            branches.append(part)
    return [branch.removesuffix(";") for branch in branches]


def sentences_of(branch: str) -> list[str]:
    """Cut a text into sentences. One of a word or two stays with the one before it."""
    sentences: list[str] = []
    for part in _cut(branch, _SENTENCE_END):
        if sentences and part[0].islower():
            sentences[-1] += f" {part}"
        else:
            sentences.append(part)
    return _whole(sentences)


def _fingerprint(texts: list[str]) -> str:
    return digest("|".join("".join(without_ids(text).split()) for text in texts), 5)


class Opening(NamedTuple):
    """The start of a definition: its id, and the words after it."""

    mention: Mention
    words: str
    weak: bool


def leading_id(text: str) -> Mention | None:
    """Return the id that the text starts with, after any bullet or other mark."""
    return leading_mention(_BEFORE_ID.sub("", text))


def opening_of(line: Line) -> Opening | None:
    """Read a line as the start of a criterion, a rule or an assumption, or return None if it is none."""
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
    """Return the text that would begin with the id. A withdrawn definition's is struck through."""
    text = line.cells[0] if line.cells else line.text
    if line.bold or not line.continues:
        text = _BEFORE_ID.sub("", text)
    if line.text == line.full or leading_mention(text):
        return text
    # With the struck words, a row's cells run together.
    return re.sub(r"(?<=\d)(?=[^\W\d])", ": ", line.full, count=1) if line.cells else line.full


def _separates(line: Line, separator: str) -> bool:
    """Tell whether the punctuation after a line's first id makes the line a definition.

    In the middle of a paragraph, only a colon or bold type does, since wrapping may put `BR2.` at the start
    of a line.
    """
    return line.bold or not line.continues or separator.strip() == ":"


def _stands_out(line: Line, words: str) -> bool:
    is_marked = line.kind == "heading" or (line.bold and not line.continues)
    return is_marked and not words.startswith((",", "–", "-"))


def continuation(first: Line, later: Iterable[Line], *, loose: bool) -> list[Line]:
    """Return the lines from `later` that continue the definition or the labelled value on line `first`.

    With `loose`, used for a heading or a label with no value, a separate paragraph below may count too.
    """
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
    """Tell whether a paragraph belongs to a label that has no value on its own line.

    A heading takes every paragraph under it, and a bare label only the first.
    """
    return line.kind == "paragraph" and (first.kind == "heading" or not (has_lines or line.bold))


def _hangs_from(first: Line, line: Line) -> bool:
    in_same_item = first.kind == "item" and line.kind == "paragraph" and line.level == first.level
    return line.continues or in_same_item or _is_deeper(first, line)


def _is_step(first: Line, own: Part | None, line: Line) -> bool:
    return first.kind != "item" and own in (None, "description") and bool(_STEP.match(line.text))
