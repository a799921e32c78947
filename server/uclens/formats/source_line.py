"""Where ids and words stand in a line as it was typed, with its markup and its own form of accents."""

import re

from uclens.diagnostics import Span
from uclens.formats.ids import Mention, mentions
from uclens.formats.text import clean, raw_columns

_UNSEEN = r"~~[^~]*~~|\]\([^()]*\)|<!--.*?(?:-->|$)|<\w+\s+[\w-]+=[^<>]*>"
_MARKUP = re.compile(_UNSEEN)
_NOT_PROSE = re.compile(rf"{_UNSEEN}|`[^`]*`|https?://\S+|(?<![\w./-])[\w./-]+\.(?:md|png|jpg|svg|pdf)\b")
_MAY_HAVE_MARKUP = re.compile(r"~~|\]\(|[<`]|://|\.[mpjs]")
"""Only saves time."""


def _masked(raw: str, hidden: re.Pattern[str]) -> str:
    return hidden.sub(lambda found: "\0" * len(found[0]), clean(raw))


def prose_of(raw: str) -> str:
    """The clean line, with code, addresses and struck words blanked out."""
    line = clean(raw)
    return _masked(line, _NOT_PROSE) if _MAY_HAVE_MARKUP.search(line) else line


def id_spans(raw: str, number: int) -> dict[str, list[Span]]:
    """Each place where a reader sees an id, by its `written` form."""
    columns = raw_columns(raw)
    found: dict[str, list[Span]] = {}
    for mention in mentions(_masked(raw, _MARKUP)):
        found.setdefault(mention.written, []).append(
            Span(number, columns[mention.start], columns[mention.end])
        )
    return found


def placed_ids(raw: str, number: int) -> list[tuple[Mention, Span]]:
    """Each id that is typed in the line, with its place."""
    columns = raw_columns(raw)
    typed = (mention for mention in mentions(_masked(raw, _MARKUP)) if not mention.implied)
    return [(mention, Span(number, columns[mention.start], columns[mention.end])) for mention in typed]
