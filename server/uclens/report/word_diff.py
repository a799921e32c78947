"""Shows how a text changed: the old and the new words, with a few of those around them."""

from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from uclens.base.text import one_line

_AROUND = 6
"""How many unchanged words are kept on each side of a difference."""
_MOST_COMPARED = 500
"""The number of words past which common ones anchor no match, or the time would grow with their square."""


class Words(NamedTuple):
    """A run of words that both texts have, or only the old or the new one."""

    text: str
    side: Literal["both", "old", "new"] = "both"


def word_diff(old: str, new: str) -> list[Words]:
    """Compare two texts. Where their words are the same, the result is the whole text."""
    before, after = one_line(old).split(), one_line(new).split()
    found: list[Words] = []
    end = 0
    for old_start, old_end, start, stop in _differences(before, after):
        found.append(Words(_around(after[end:start], follows=bool(found), precedes=True)))
        found.append(Words(" ".join(before[old_start:old_end]), "old"))
        found.append(Words(" ".join(after[start:stop]), "new"))
        end = stop
    found.append(Words(_around(after[end:], follows=True, precedes=False) if found else " ".join(after)))
    return [words for words in found if words.text]


def _differences(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    """List each difference's range of old words and of new ones. Two that one word parts are joined."""
    found: list[tuple[int, int, int, int]] = []
    matcher = SequenceMatcher(None, before, after, autojunk=len(after) > _MOST_COMPARED)
    for kind, old_start, old_end, start, stop in matcher.get_opcodes():
        if kind == "equal":
            continue
        if found and start - found[-1][3] == 1:
            joined = found.pop()
            old_start, start = joined[0], joined[2]
        found.append((old_start, old_end, start, stop))
    return found


def _around(words: list[str], *, follows: bool, precedes: bool) -> str:
    """Shorten unchanged words to those that follow one difference and those that precede the next."""
    head = words[:_AROUND] if follows else []
    tail = words[-_AROUND:] if precedes else []
    return " ".join(words if len(words) <= len(head) + len(tail) + 2 else [*head, "…", *tail])
