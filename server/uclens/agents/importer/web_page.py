"""Turns HTML into Markdown. The page is first tidied of what markdownify would lose or run together."""

import copy
import email
import re
import warnings
from itertools import count, filterfalse, islice
from typing import Any

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from uclens.agents.importer.passages import Converted
from uclens.base.i18n import _
from uclens.base.packages import (
    MAX_DEPTH,
    MAX_MARKUP_MB,
    MEGABYTE,
    Unreadable,
    too_large,
    too_many_elements,
)
from uclens.base.text import is_vietnamese
from uclens.documents import reader

MAX_ELEMENTS = 200_000
"""The most elements that a page may have. It also limits its tables once their spans are filled out."""
_START_TAG = re.compile(rb"<\0?[A-Za-z]")
_CELLS = ("td", "th"), ("tr", "table")
_SIBLINGS_AND_HOLDERS = {
    "p": (("p",), ("div", "blockquote", "li", "td", "th")),
    "li": (("li",), ("ul", "ol")),
    "tr": (("tr",), ("table",)),
    "td": _CELLS,
    "th": _CELLS,
}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NOT_CONTENT = "head, script, style, template, .toc-macro"
_CONFLUENCE_FRAME = "#breadcrumb-section, #footer, .page-metadata"
_NUMBER = "uclens-number"
_BREAK = "\ue000"
"""Stands for a line end in a cell, which markdownify would make a space."""
_WIDEST = 100


class _Page(BeautifulSoup):
    """An HTML parser that closes an open `p`, `li`, `tr`, `td` or `th` when its next sibling starts.

    HTML allows these end tags to be left out, but Python's parser would nest the elements.
    """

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


class _Converter(MarkdownConverter):
    """Converts HTML to Markdown. It escapes only what would be read as markup, to keep the text readable."""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = re.sub(
            r"[\\*`~|]|(?<![^\W_])_|_(?![^\W_])|<(?=[A-Za-z/!?])|&(?=#?\w+;)|\](?=[(:])", r"\\\g<0>", text
        )
        return re.sub(r"(?m)^([^\S\n]*+)([#>=]|-(?=-))", r"\1\\\2", text)

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Convert a list item to Markdown, with the number that `_number_items` stored on it.

        markdownify numbers an item by counting its earlier siblings, which is slow in a long list. It is
        therefore given a one-item list that starts at the stored number.
        """
        if el.has_attr(_NUMBER):
            numbered, el = Tag(name="ol", attrs={"start": str(el[_NUMBER])}), Tag(name="li")
            numbered.append(el)
        return str(super().convert_li(el, text, parent_tags))  # type: ignore[misc]


class _Room:
    """Limits the elements and characters that a page's tables may expand to, raising `Unreadable` beyond.

    Filling out spanning cells and short rows can turn a small table into a huge one.
    """

    def __init__(self) -> None:
        self._elements, self._characters = MAX_ELEMENTS, reader.MAX_BYTES

    def take(self, elements: int, characters: int = 0) -> None:
        self._elements -= elements
        self._characters -= characters
        if self._elements < 0:
            raise Unreadable(too_many_elements(MAX_ELEMENTS))
        if self._characters < 0:
            raise Unreadable(reader.too_large())


def convert_mhtml(data: bytes) -> Converted:
    """Convert the page in an MHTML file, which is what Confluence calls an export to Word."""
    for part in email.message_from_bytes(data).walk():
        if part.get_content_type() == "text/html" and isinstance(
            page := part.get_payload(decode=True), bytes
        ):
            return convert_page(page, part.get_content_charset())
    raise Unreadable(_("has no text"))


def convert_page(html: str | bytes, encoding: str | None = None) -> Converted:
    page = parse_html(html, encoding)
    for tag in page.select(_NOT_CONTENT + (f", {_CONFLUENCE_FRAME}" if page.find(id="main-content") else "")):
        _make_text(tag, "")
    _number_items(page)
    is_vi = is_vietnamese(page.get_text())
    found = {
        _("pictures, which were left out and whose places are marked: {count}"): _mark_pictures(page, is_vi),
        _("footnotes, which are in the appendix: {count}"): _head_footnotes(page, is_vi),
    }
    for link in page.select("a[href^='#'], a[href^='data:'], a[href^='javascript:']"):
        link.name = "span"
    for raised in page.find_all("sup"):
        # Or else 10² would be 102.
        if raised.get_text().strip().isdigit():
            raised.insert(0, "^")
    room = _Room()
    for table in reversed(page.find_all("table")):
        _tidy_table(page, table, room)
    for stray in page.find_all(colspan=True):
        del stray["colspan"]
    converter = _Converter(heading_style="atx", bullets="-", table_infer_header=True)
    markdown = re.sub(rf"(?:(?<!\s)\s++)?{_BREAK}\s*", "<br>", converter.convert_soup(page))
    return Converted(markdown + "\n", [text.format(count=many) for text, many in found.items() if many])


def _make_text(tag: Tag, text: str) -> None:
    """Turn a tag into a `span` that holds only `text`, in place.

    This is faster than replacing or extracting the tag, for which Beautiful Soup searches its siblings.
    """
    tag.name, tag.attrs, tag.string = "span", {}, text


def _number_items(page: BeautifulSoup) -> None:
    for numbered in page.find_all("ol"):
        start = _number_in(numbered, "start")
        for number, item in enumerate(numbered.find_all("li", recursive=False), start):
            item[_NUMBER] = str(number)


def _number_in(tag: Tag, attribute: str) -> int:
    typed = str(tag.get(attribute, ""))
    return int(typed) if re.fullmatch(r"\d{1,9}", typed) else 1


def _mark_pictures(page: BeautifulSoup, is_vi: bool) -> int:
    for icon in page.select("img.emoticon"):
        _make_text(icon, str(icon.get("alt", "")))
    pictures = page.select("img, svg")
    for picture in pictures:
        words = ("hình" if is_vi else "picture", str(picture.get("alt", "")) or picture.get_text(" ").strip())
        _make_text(picture, f"[{': '.join(filter(None, words))}]")
    return len(pictures)


def _head_footnotes(page: BeautifulSoup, is_vi: bool) -> int:
    """Put a heading over the footnotes, and count them.

    mammoth lists them at the end, where they would belong to the last use case.
    """
    notes = page.select("li[id^='footnote-'], li[id^='endnote-']")
    for way_back in page.select("a[href^='#footnote-ref-'], a[href^='#endnote-ref-']"):
        way_back.extract()
    if notes and notes[0].parent:
        notes[0].parent.insert_before(page.new_tag("h1", string="Ghi chú" if is_vi else "Notes"))
    return len(notes)


def _tidy_table(page: BeautifulSoup, table: Tag, room: _Room) -> None:
    """Make a table a rectangle of one-line cells, as Markdown needs. One that is only layout is unwrapped."""
    rows = [list(row.find_all(("td", "th"), recursive=False)) for row in table.find_all("tr")]
    if table.find("table") or max(map(len, rows), default=0) < 2:
        for tag in [table, *(tag for tag in table.select("tr, td, th") if tag.find_parent("table") is table)]:
            tag.name = "div"
        return
    grid = _grid(page, rows, room)
    tidy = page.new_tag("table")
    for cells in grid:
        row = page.new_tag("tr")
        row.extend(cells)
        tidy.append(row)
    # What is left, such as a caption, goes above it.
    for row in table.find_all("tr"):
        row.name = "div"
    table.name = "div"
    table.append(tidy)


def _grid(page: BeautifulSoup, rows: list[list[Tag]], room: _Room) -> list[list[Tag]]:
    """Return a table's cells as rows of equal length, padded with empty cells.

    A cell that spans several rows is copied into each, because its text applies to each of them.
    """
    grid: list[dict[int, Tag]] = [{} for _row in rows]
    for top, cells in enumerate(rows):
        free = filterfalse(grid[top].__contains__, count())
        for cell, column in zip(cells, free, strict=False):
            height, width = _span(cell, "rowspan"), _span(cell, "colspan")
            flat = _on_one_line(cell.extract())
            for row in grid[top : top + height]:
                room.take(width + len(flat.find_all()), len(flat.get_text()))
                row[column] = copy.copy(flat)
                row.update({column + step: page.new_tag("td") for step in range(1, width)})
    columns = range(max(max(row) for row in grid if row) + 1)
    room.take(sum(len(columns) - len(row) for row in grid if row))
    rectangle = []
    for row in filter(None, grid):
        rectangle.append([row.get(column) or page.new_tag("td") for column in columns])
    return rectangle


def _span(cell: Tag, name: str) -> int:
    return min(max(_number_in(cell, name), 1), _WIDEST)


def _on_one_line(cell: Tag) -> Tag:
    for item in cell.find_all("li"):
        mark = f"{item[_NUMBER]}. " if item.has_attr(_NUMBER) else "- "
        if words := item.find(string=re.compile(r"\S")):
            words.replace_with(mark + str(words).lstrip())
    for block in cell.find_all(("p", "div", "li", "br", "pre", "ul", "ol", *_HEADINGS)):
        block.insert(0, _BREAK)
        block.append(_BREAK)
        block.name = "span"
    for code in cell.find_all(("code", "kbd", "samp")):
        code.name = "span"  # markdownify escapes nothing in these, and a `|` would end the cell.
    _drop_idle_breaks(cell)
    cell.name, cell.attrs = "td", {}
    return cell


def _drop_idle_breaks(cell: Tag) -> None:
    """Remove a cell's leading and trailing line breaks, and collapse repeated ones into one."""
    pending, has_words = [], False
    for text in list(cell.find_all(string=re.compile(r"\S"))):
        if text == _BREAK:
            pending.append(text)
            continue
        for idle in pending[1:] if has_words else pending:
            idle.extract()
        pending, has_words = [], True
    for idle in pending:
        idle.extract()
