"""The clauses of a requirement: its statement, and each bullet, branch or sentence of its logic."""

import re
from functools import lru_cache
from typing import NamedTuple

from uclens.formats.ids import only_ids, without_ids
from uclens.formats.markdown import read_markdown
from uclens.formats.text import CELL_EDGE, digest

CELL_BREAK = re.compile(r"<br\s*/?>|<li[^<>]*>", re.I)
_BULLET = re.compile(r"^(?:[•·]|[-–*+] |\d{1,2}[.)] )\s*")
_OUTCOME_STEP = re.compile(r"(?:then|thì)\b", re.I)
_ARROW = re.compile(r"→|->|=>|⇒")
_REMARK = re.compile(r"\(.*\)\.?")
_ENCLOSED = re.compile(r'"[^"]{0,300}"|“[^“”]{0,300}”|\([^()]{0,300}\)')
# A short word before the stop may be an abbreviation: `e.g.`, `TP.`, `Mr.`
_SENTENCE_END = re.compile(r"(?:(?<=\w{3}\.)|(?<=[\d%]\.)|(?<=_\.)) (?=\w)")
_BRANCH_END = re.compile(r"(?<=;) ")
_FEWEST_WORDS = 3


class Clause(NamedTuple):
    """A part of a requirement that needs a scenario."""

    text: str
    fingerprint: str
    """Of its words and of those that it leans on: its own paragraph, the statement and any remark."""


@lru_cache(maxsize=256)  # A keystroke reads all the requirements of its chunk again.
def clauses_of(parts: tuple[str, ...], row: str, *, is_rule: bool) -> tuple[Clause, ...]:
    """None for a requirement that says one thing. `row` is the typed row of one that stands in a table."""
    lines = lines_of_row(row) if CELL_BREAK.search(row) else parts
    pieces = [_BULLET.sub("", line) for line in lines]
    if any(map(_OUTCOME_STEP.match, pieces)):
        return ()
    remarks = [piece for piece in pieces[1:] if _REMARK.fullmatch(piece) or only_ids(piece)]
    paragraphs = _whole([piece for piece in pieces if piece not in remarks])
    branches = [branch for paragraph in paragraphs for branch in _branches(paragraph)]
    statement = [branch for branch in branches[:1] if not _ARROW.search(branch)]
    # A remark that only cites rules comes and goes with them.
    frame = statement + [remark for remark in remarks if not only_ids(remark)]
    clauses = [
        Clause(sentence, _fingerprint([*frame, branch, sentence]))
        for branch in branches
        for sentence in (_sentences(branch) if is_rule else [branch])
    ]
    return tuple(clauses) if len(clauses) > 1 else ()


def lines_of_row(row: str) -> list[str]:
    """The lines of the cells after the id, which the parsed row runs together."""
    pieces: list[str] = []
    for cell in CELL_EDGE.split(row.strip().removeprefix("|"))[1:]:
        for index, typed in enumerate(CELL_BREAK.split(cell.replace("\\|", "|"))):
            lines = read_markdown(f"<span>{typed}" if typed.startswith("<") else typed.strip()).lines
            text = " ".join(line.text for line in lines)
            wraps = index > 0 and pieces and text[:1].islower() and lines[0].kind != "item"
            if wraps:
                pieces[-1] += f" {text}"
            elif text:
                pieces.append(text)
    return pieces


def _whole(pieces: list[str]) -> list[str]:
    """A word or two, such as a priority or one field of a list, goes with what stands before it."""
    joined: list[str] = []
    for piece in pieces:
        is_short = len(piece.split()) < _FEWEST_WORDS and not _ARROW.search(piece)
        if joined and is_short:
            joined[-1] += f" · {piece}"
        else:
            joined.append(piece)
    return joined


def _cut(text: str, at: re.Pattern[str]) -> list[str]:
    """Not inside a quotation or brackets."""
    masked = _ENCLOSED.sub(lambda match: "_" * len(match[0]), text)
    starts = [0, *(match.end() for match in at.finditer(masked))]
    return [text[start:end].strip() for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def _branches(paragraph: str) -> list[str]:
    """`a → b; c → d`. What has no arrow of its own goes on from the branch before it."""
    branches: list[str] = []
    for part in _cut(paragraph, _BRANCH_END):
        if branches and not (_ARROW.search(part) and _ARROW.search(branches[-1])):
            branches[-1] += f" {part}"
        else:
            branches.append(part)
    return [branch.removesuffix(";") for branch in branches]


def _sentences(branch: str) -> list[str]:
    sentences: list[str] = []
    for part in _cut(branch, _SENTENCE_END):
        if sentences and part[0].islower():
            sentences[-1] += f" {part}"
        else:
            sentences.append(part)
    return _whole(sentences)


def _fingerprint(texts: list[str]) -> str:
    return digest("|".join("".join(without_ids(text).split()) for text in texts), 5)
