"""HTML as a tree of bounded size and depth."""

import re
import warnings
from itertools import islice
from typing import Any

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag, UnusualUsageWarning

from uclens.formats.bounded_xml import MAX_DEPTH, too_many_elements
from uclens.formats.packages import MAX_MARKUP_MB, MEGABYTE, Unreadable, too_large
from uclens.i18n import _

MAX_ELEMENTS = 200_000
"""Of a page, and of its tables once they are rectangles."""
_START_TAG = re.compile(rb"<\0?[A-Za-z]")
_CELLS = ("td", "th"), ("tr", "table")
_SIBLINGS_AND_HOLDERS = {
    "p": (("p",), ("div", "blockquote", "li", "td", "th")),
    "li": (("li",), ("ul", "ol")),
    "tr": (("tr",), ("table",)),
    "td": _CELLS,
    "th": _CELLS,
}


class _Page(BeautifulSoup):
    """A paragraph, an item, a row or a cell may end where the next begins. Python's parser nests them."""

    def handle_starttag(self, name: str, *arguments: Any, **options: Any) -> Tag | None:
        if name in _SIBLINGS_AND_HOLDERS:
            self._end_open_sibling(*_SIBLINGS_AND_HOLDERS[name])
        if len(self.tagStack) > MAX_DEPTH:
            raise Unreadable(_("nested too deeply"))
        return super().handle_starttag(name, *arguments, **options)

    def _end_open_sibling(self, siblings: tuple[str, ...], holders: tuple[str, ...]) -> None:
        names = (tag.name for tag in reversed(self.tagStack))
        nearest = next((name for name in names if name in siblings or name in holders), "")
        if nearest in siblings:
            self.handle_endtag(nearest)


def parse_html(html: str | bytes, encoding: str | None) -> BeautifulSoup:
    if len(html) > MAX_MARKUP_MB * MEGABYTE:
        raise Unreadable(too_large(MAX_MARKUP_MB))
    tags = _START_TAG.finditer(html if isinstance(html, bytes) else html.encode(errors="replace"))
    if next(islice(tags, MAX_ELEMENTS, None), None):
        raise Unreadable(too_many_elements(MAX_ELEMENTS))
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        try:
            return _Page(html, "html.parser", from_encoding=encoding)
        except ParserRejectedMarkup:
            raise Unreadable(_("not Word (.docx), HTML or Markdown; save it as one of these")) from None
