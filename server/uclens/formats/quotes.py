"""Finds a quote in a text by its words, whatever the Markdown, wrapping, punctuation and Unicode form."""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from uclens.diagnostics import Span
from uclens.formats.text import clean, one_line, raw_columns, with_lf

_BLOCK_MARKS = re.compile(r"^[\s>]*(?:[-+*] )?")
# What is struck through is withdrawn, and so can be quoted no longer.
_NO_WORDS = re.compile(
    _BLOCK_MARKS.pattern + r"|~~.*?~~|\]\([^()\s]*\)|</?(?:br|b|i|u|em|strong|code|ul|li) ?/?>|[-=]>|&nbsp;"
)
# A sign says as much as a word, and 1.5 is not 1,5.
_WORD = re.compile(r"(?<![\w-])-(?=\d)|\d+(?:[.,]\d+)+|[^\W_]+|[<>≤≥=≠%+×$€£₫]")


class Stretch(NamedTuple):
    """Some words of a text: their first and last lines, and their offsets among all its words."""

    first: int
    last: int
    start: int
    end: int

    def overlaps(self, other: "Stretch") -> bool:
        return self.start < other.end and other.start < self.end

    def lies_in(self, first: int, last: int) -> bool:
        return first <= self.first and self.last <= last


def _matches(line: str) -> list[re.Match[str]]:
    blanked = _NO_WORDS.sub(lambda match: " " * len(match[0]), clean(line))
    return list(_WORD.finditer(blanked))


@lru_cache(maxsize=32_768)  # A keystroke leaves all lines but one as they were.
def bare_words(line: str) -> str:
    """Each with a space after it."""
    return "".join(f"{match[0].casefold()} " for match in _matches(line))


def unwrapped(text: str) -> str:
    """A quote of several lines as one, with the same words."""
    first, *others = with_lf(text).split("\n")
    return one_line(" ".join([first, *(_BLOCK_MARKS.sub("", line) for line in others)]))


class Quotable:
    """A text to look for quotes in. It does no work until one is looked for."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _words(self) -> tuple[str, list[int]]:
        """All the words, after a space, and where each line's begin."""
        by_line = list(map(bare_words, self.lines))
        return " " + "".join(by_line), list(accumulate(map(len, by_line), initial=1))

    def find(self, quote: str) -> list[Stretch]:
        """Every place of a quote that is on one line."""
        wanted, found = bare_words(quote), []
        words, starts = self._words
        start = words.find(f" {wanted}") + 1 if wanted else 0
        while start:
            end = start + len(wanted) - 1
            found.append(Stretch(bisect_right(starts, start) - 1, bisect_right(starts, end) - 1, start, end))
            start = words.find(f" {wanted}", start) + 1
        return found

    def around(self, stretch: Stretch) -> str:
        """The whole of its lines, as a quote."""
        return unwrapped("\n".join(self.lines[stretch.first : stretch.last + 1]))

    def span(self, stretch: Stretch) -> Span:
        """The part that is on its first line."""
        words, starts = self._words
        line = self.lines[stretch.first]
        before = words.count(" ", starts[stretch.first], stretch.start)
        count = words.count(" ", stretch.start, stretch.end) + 1
        quoted, columns = _matches(line)[before : before + count], raw_columns(line)
        end = min(quoted[-1].end(), len(columns) - 1)
        return Span(stretch.first, columns[min(quoted[0].start(), end)], columns[end])
