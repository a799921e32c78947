"""Every word of some lines as they were typed, less only what is known to be layout.

The parsed text leaves out addresses, HTML and more. Starting from the source, nothing is missed by accident.
"""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from uclens.base.ids import Mention, mentions, without_ids
from uclens.base.markdown import Line
from uclens.base.text import clean, digest

_QUOTE_MARKS = re.compile(r"^[\s>]*")
_LIST_MARKS = re.compile(r"^(?:[\s>]*(?:[-*+]|\d{1,9}[.)])(?!\S))*\s*(?:\[[ xX]\](?!\S))?")
_HEADING_MARKS = re.compile(r"^[\s#*]*(?:(?:\d{1,3}|[a-z])[.)])*(?:\d{1,3})?\s")
_UNSEEN = re.compile(r"<!--.*?-->|(?<!~)~~(?!~).{1,2000}?~~|<(s|del|strike)>.{0,2000}?</\1>", re.I)
_TAG = re.compile(
    r"</?(?:a|b|i|u|p|br|hr|em|strong|span|font|mark|sub|sup|code|pre|img|div|center|blockquote|h[1-6]|[uod]l|li"
    r"|d[td]|table|t(?:head|body|foot|[rdh])|col|colgroup|caption|details|summary)(?:\s[^<>]*)?/?>",
    re.I,
)
_ATTRIBUTE = re.compile(r"""\b(?:href|src|alt|title|colspan|rowspan|start)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_WORD = re.compile(r"(?<!\w)[-+](?=\d)|\d+(?:[.,]\d+)+|[^\W_]+|[^\w\s*~`|#:\\()\[\]\"'“”‘’.,;!/–—+-]")
_PADDED_VALUE = re.compile(r'"[^"|]{0,300}"|“[^“”|]{0,300}”')


class Cited(NamedTuple):
    """Something that looks like an id, parsed and as typed.

    It counts as a plain word unless it refers to something in the document.
    """

    mention: Mention
    typed: str


class Words(NamedTuple):
    """The words of some text with `§` in place of each run of ids, and those ids.

    The ids are kept apart so that they can be compared by what they refer to, and not by their numbers.
    """

    text: str
    runs: tuple[tuple[Cited, ...], ...] = ()
    """The ids, grouped into the runs that stand together. Their order within a run does not count."""

    @property
    def ids(self) -> tuple[Cited, ...]:
        """The ids of all the runs, one after another."""
        return tuple(chain.from_iterable(self.runs))


def bare_line(raw: str, line: Line | None) -> str:
    """Take off a typed line the marks that make it a quotation, a list item or a numbered heading."""
    if line is None or line.quoted:
        raw = _QUOTE_MARKS.sub("", raw)
    if line and line.kind == "item" and not line.continues:
        raw = _LIST_MARKS.sub("", raw)
    elif line and line.kind == "heading":
        raw = _HEADING_MARKS.sub("", raw)
    return raw.strip()


def words_of(lines: Iterable[str]) -> Words:
    return _words(" ".join(filter(None, lines)))


def visible(text: str) -> str:
    """Remove comments, struck words and HTML's tags. Addresses and picture descriptions stay."""
    text = _without_the_unseen(clean(text))
    if "<" in text:
        text = _TAG.sub(
            lambda tag: " ".join(["", *(v.strip("\"'") for v in _ATTRIBUTE.findall(tag[0])), ""]), text
        )
    return clean(html.unescape(text)) if "&" in text else text


def _without_the_unseen(text: str) -> str:
    """Replace each HTML comment and each run of struck-through words with a space.

    An unclosed `<!--` is masked first, or the pattern would scan to the end of the text for each one.
    """
    above, last_end, rest = text.rpartition("-->")
    return _UNSEEN.sub(" ", above + last_end + rest.replace("<!--", "<!\0--")).replace("<!\0--", "<!--")


def has_words(text: str) -> bool:
    return bool(_WORD.search(visible(text)))


@lru_cache(maxsize=512)
def _words(source: str) -> Words:
    text = visible(source).replace("*", "")
    words = [value for value in _PADDED_VALUE.findall(text) if "  " in value or " " in value[1] + value[-2]]
    runs: list[list[Cited]] = []
    done = 0
    for mention in mentions(text):
        gap = text[done : mention.start]
        if not runs or gap.strip(" ,;/–—-"):
            words += [*_WORD.findall(gap), "§"]
            runs.append([])
        typed = mention.id if mention.implied else text[mention.start : mention.end]
        runs[-1].append(Cited(mention._replace(start=0, end=0), typed))
        done = max(done, mention.end)
    words += _WORD.findall(text, done)
    # Labels and headings may be in any letter case. Elsewhere, a requirement's wording has it.
    return Words(" ".join(words).casefold(), tuple(map(tuple, runs)))


@lru_cache(maxsize=512)
def unspaced(text: str) -> str:
    """Return parsed text without whitespace and with `§` for each run of ids.

    Punctuation and case are kept.
    """
    return "".join(without_ids(text.replace(" — ", " ")).split())


def words_fingerprint(parsed: str, *typed: str) -> str:
    """Hash a text both as it was parsed and as its `Words`, so that nothing that either has is missed."""
    return digest(" ".join((unspaced(parsed), *filter(None, typed))))
