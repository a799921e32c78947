"""Where ids and words stand in a line as it was typed, with its markup and its own form of accents."""

import re

from uclens.diagnostics import Span
from uclens.formats.ids import mentions
from uclens.formats.text import clean, raw_columns

_UNSEEN = r"~~[^~]*~~|\]\([^()]*\)|<!--.*?(?:-->|$)|<\w+\s+[\w-]+=[^<>]*>"
_MARKUP = re.compile(_UNSEEN)
_NOT_PROSE = re.compile(rf"{_UNSEEN}|`[^`]*`|https?://\S+|(?<![\w./-])[\w./-]+\.(?:md|png|jpg|svg|pdf)\b")


def _masked(raw: str, hidden: re.Pattern[str]) -> str:
    return hidden.sub(lambda found: "\0" * len(found[0]), clean(raw))


def prose_of(raw: str) -> str:
    """The clean line, with code, addresses and struck words blanked out."""
    return _masked(raw, _NOT_PROSE)


def id_spans(raw: str, number: int) -> dict[str, list[Span]]:
    """Each place where a reader sees an id, by its `written` form."""
    columns = raw_columns(raw)
    found: dict[str, list[Span]] = {}
    for mention in mentions(_masked(raw, _MARKUP)):
        found.setdefault(mention.written, []).append(
            Span(number, columns[mention.start], columns[mention.end])
        )
    return found
