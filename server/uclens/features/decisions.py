"""How an answer to an open question is worded in the PRD, and known again there."""

import re

from uclens.formats.ids import without_ids
from uclens.formats.text import one_line

_ENGLISH, _VIETNAMESE = "Decided", "Đã chốt"
_DECISION = re.compile(rf"(?:{_ENGLISH}|{_VIETNAMESE})(?: \(([^()]*)\))?:")


def decision(sentence: str, question: str, *, vietnamese: bool) -> str:
    """The question is given where the sentence alone would not tell which one it answers."""
    which = f" ({_bare(question)})" if question else ""
    return f"{_VIETNAMESE if vietnamese else _ENGLISH}{which}: {one_line(sentence)}"


def has_decision(text: str) -> bool:
    return bool(_DECISION.search(text))


def decides(text: str, question: str = "") -> bool:
    """It holds the answer to this question. With none, an answer that names no question."""
    wanted = _bare(question).casefold()
    return any(one_line(named).casefold() == wanted for named in _DECISION.findall(text))


def _bare(question: str) -> str:
    """An id would become one that the requirement cites."""
    text = re.sub(r"\(\W*\)", "", without_ids(question))
    return one_line(re.sub(r"[()]", " ", text)).rstrip("? ")
