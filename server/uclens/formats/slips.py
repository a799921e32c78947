"""Texts that one slip of the fingers parts: a dropped, an added or a wrong character, or two swapped."""

from collections import defaultdict
from collections.abc import Iterable


def within_a_slip(typed: str, meant: str) -> bool:
    """In any letter case."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    typed, meant = typed.lower(), meant.lower()
    if len(meant) > 2 and typed[0] != meant[0] and typed[-1] != meant[-1]:
        return False  # One slip cannot be at both ends.
    same = next((at for at, letter in enumerate(typed) if letter != meant[at : at + 1]), len(typed))
    typed, meant = typed[same:], meant[same:]
    is_swapped = typed[:2] == meant[:2][::-1] and typed[2:] == meant[2:]
    return is_swapped or typed[1:] in (meant, meant[1:]) or typed == meant[1:]


def slipped_start(text: str, meant: str) -> list[int]:
    """Each length at which the start of the text is within a slip of `meant`, the longest first."""
    lengths = (len(meant) + 1, len(meant), len(meant) - 1)
    return [length for length in lengths if length <= len(text) and within_a_slip(text[:length], meant)]


class Spellings:
    """Finds the names within a slip of a text, in a time that does not grow with their number."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for key in _shortened(name):
                self._names[key].append(name)

    def near(self, typed: str) -> list[str]:
        alike = (name for key in _shortened(typed) for name in self._names.get(key, ()))
        return [name for name in dict.fromkeys(alike) if within_a_slip(typed, name)]


def _shortened(text: str) -> list[str]:
    """The text, and the text less each of its characters."""
    text = text.lower()
    return [text, *(text[:at] + text[at + 1 :] for at in range(len(text)))]
