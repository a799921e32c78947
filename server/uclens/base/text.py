"""Cleans, folds and hashes text, so that lines, words and labels can be compared, and finds typing slips."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

_NO_BREAK_SPACES = re.compile("[\u00a0\u2007\u202f]")
_LETTER = re.compile("(?s).[\u0300-\u036f\u1160-\u11ff\u3099\u309a]*")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\u202a-\u202e\u2066-\u2069]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_VIETNAMESE = re.compile("[ăđơưĂĐƠƯ\u1ea0-\u1ef9]")
_NUMBERING = re.compile(r"^(?:(?:\d+|[a-z]|[ivx]+)[.)]\s*)+(?:\d+\s+)?|^\d+\s+")
QUOTED = re.compile(r'["“]([^"“”]{1,300})["”]')
CELL_EDGE = re.compile(r"(?<!\\)\|")
"""Matches a `|` that parts the cells in a row of a Markdown table."""
TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_QUOTED_VALUE = re.compile(r'("[^"\n]{0,300}"|“[^“”\n]{0,300}”)')


def within_a_slip(typed: str, meant: str) -> bool:
    """Tell whether two texts differ by at most one slip, in any letter case.

    A slip is a character that is added, left out or changed, or two neighbours that are swapped.
    """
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
    """List the lengths of the prefixes of `text` that are at most one typo from `meant`, longest first."""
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
        alike: list[str] = []
        for key in _shortened(typed):
            alike += self._names.get(key, ())
        return [name for name in dict.fromkeys(alike) if within_a_slip(typed, name)]


def _shortened(text: str) -> list[str]:
    """List the text in lower case, and each text that it gives when one character is left out."""
    text = text.lower()
    return [text, *(text[:at] + text[at + 1 :] for at in range(len(text)))]


def with_lf(text: str) -> str:
    """Turn CRLF and CR into LF. Nothing else ends a line, not even the separators that Word pastes."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def clean(text: str) -> str:
    """Compose accents as NFC does, and turn no-break spaces and hyphens into plain ones."""
    if text.isascii():
        return text
    return _NO_BREAK_SPACES.sub(" ", unicodedata.normalize("NFC", text)).replace("\u2011", "-")


def printable(text: str) -> str:
    """Clean the text, and put a space for each character that could break a line, a cell or a terminal."""
    return clean(_UNPRINTABLE.sub(" ", text))


def one_line(text: str) -> str:
    """Make the text printable, with one space between words."""
    return " ".join(printable(text).split())


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def spaced(text: str) -> str:
    """Leave one space between words. Spaces inside a quoted value are data, and stay."""
    plain = " ".join(text.split())
    if plain == text or ('"' not in text and "“" not in text):
        return plain
    parts = _QUOTED_VALUE.split(text)
    parts[::2] = [re.sub(r"\s+", " ", outside) for outside in parts[::2]]
    return "".join(parts).strip()


def step_text(text: str) -> str:
    """Make a step's text printable, with one space between words and the spaces in quoted values kept."""
    return spaced(printable(text))


def raw_columns(raw: str) -> Sequence[int]:
    """Map each column of `clean(raw)` to its column in `raw`, whose accents may be separate characters."""
    if unicodedata.is_normalized("NFC", raw):
        return range(len(raw) + 1)
    columns = []
    for letter in _LETTER.finditer(raw):
        columns += [letter.start()] * len(clean(letter[0]))
    return [*columns, len(raw)]


def fold(text: str) -> str:
    """Put the text in lower case, and take off its accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.lower())).replace("đ", "d")


@lru_cache(maxsize=4096)
def letters(text: str) -> str:
    """Keep what no spreadsheet changes of a text: its letters and digits, folded."""
    return "".join(re.findall(r"[^\W_]", fold(text)))


@lru_cache(maxsize=4096)
def label(text: str) -> str:
    """Reduce a label to its bare words: `b. Phạm vi *(draft)*:` becomes `pham vi`."""
    words = _NUMBERING.sub("", fold(text[:120]).strip()).split("(")[0]
    return " ".join(re.findall(r"[^\W_]+", words))


def without_numbering(heading: str) -> str:
    return _NUMBERING.sub("", heading)


def is_vietnamese(text: str) -> bool:
    return len(_VIETNAMESE.findall(clean(text))) * 50 > len(text)


def digest(text: str, length: int = 8) -> str:
    """Return the first `length` hex digits of the text's SHA-256."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
