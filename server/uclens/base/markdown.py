"""Reads Markdown as lines of plain text with their CommonMark roles, and finds the ids in a typed line."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pyromark

from uclens.base.diagnostics import Span
from uclens.base.ids import Mention, mentions
from uclens.base.text import clean, raw_columns, spaced, with_lf

_UNSEEN = r"~~[^~]*~~|\]\([^()]*\)|<!--.*?(?:-->|$)|<\w+\s+[\w-]+=[^<>]*>"
_MARKUP = re.compile(_UNSEEN)
_NOT_PROSE = re.compile(rf"{_UNSEEN}|`[^`]*`|https?://\S+|(?<![\w./-])[\w./-]+\.(?:md|png|jpg|svg|pdf)\b")
_MAY_HAVE_MARKUP = re.compile(r"~~|\]\(|[<`]|://|\.[mpjs]")
"""A quick test that spares most lines the search for `_NOT_PROSE`."""
Kind = Literal["heading", "paragraph", "item", "head", "row", "fenced", "indented", "html", "meta"]

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=(?:#[^\n]*\n){0,20}[\w \"'-]{1,60}:)")
_FRONT_MATTER_END = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.M)
_OPENER = re.compile(rb" {0,3}(`{3,}|~{3,}|<!--)")
_STRIKE = re.compile(r"<(/?)(?:s|del|strike)>", re.I)
_LAYOUT = re.compile(
    r"</?(br|a|b|i|u|em|strong|span|font|mark|sub|sup|img|ul|ol|li|p)(?=[/>]|\s+[/>]|\s+[\w-]+=)", re.I
)
_VERBATIM = ("fenced", "indented", "html")


def _masked(raw: str, hidden: re.Pattern[str]) -> str:
    return hidden.sub(lambda found: "\0" * len(found[0]), clean(raw))


def prose_of(raw: str) -> str:
    """Return a cleaned source line with its code, URLs, file names, comments and struck-out text masked.

    Each masked character becomes NUL, so that the rest keeps its columns.
    """
    line = clean(raw)
    return _masked(line, _NOT_PROSE) if _MAY_HAVE_MARKUP.search(line) else line


def id_spans(raw: str, number: int) -> dict[str, list[Span]]:
    """Map each id in the source line `raw`, by its `written` form, to its spans on line `number`.

    Ids in struck-out text, link targets, comments and HTML attributes are left out.
    """
    found: dict[str, list[Span]] = {}
    for mention, span in _placed(raw, number):
        found.setdefault(mention.written, []).append(span)
    return found


def placed_ids(raw: str, number: int) -> list[tuple[Mention, Span]]:
    """List each id that is typed in line `number`, with its place. Those inside a range are left out."""
    return [(mention, span) for mention, span in _placed(raw, number) if not mention.implied]


def _placed(raw: str, number: int) -> list[tuple[Mention, Span]]:
    columns, seen = raw_columns(raw), mentions(_masked(raw, _MARKUP))
    return [(mention, Span(number, columns[mention.start], columns[mention.end])) for mention in seen]


class Line(NamedTuple):
    """One line of a document, without its markup."""

    number: int
    kind: Kind
    text: str
    """The words as a reader sees them, less those struck through."""
    full: str
    """The words of the line, including those struck through."""
    level: int = 0
    """The level of a heading. For any other kind of line, how deep it is in lists."""
    cells: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    quoted: bool = False
    continues: bool = False
    """Whether the line goes on with the paragraph or the item of the line before it."""
    bold: bool = False
    """Whether the line starts in bold."""

    @property
    def is_prose(self) -> bool:
        """Whether the line is running text, and not code, HTML or front matter."""
        return self.kind not in _VERBATIM and self.kind != "meta"

    @property
    def opens_a_section(self) -> bool:
        """Whether the line is a heading of the document's own, and not one in a quotation."""
        return self.kind == "heading" and not self.quoted


@dataclass(frozen=True, slots=True)
class Markdown:
    """A parsed Markdown text: its non-blank lines, and any code blocks or comments that were left open."""

    lines: tuple[Line, ...]
    closed: bool
    """Whether every code block and comment is closed by the end of the text."""
    swallowed: frozenset[int]
    """The line numbers inside an unclosed code block or comment, which runs on into later text."""


def front_matter_length(text: str) -> int:
    """Count the characters of the YAML front matter that the text starts with, or return 0."""
    start = _FRONT_MATTER.match(text)
    end = start and _FRONT_MATTER_END.search(text, start.end())
    return end.end() if end else 0


def split_front_matter(text: str) -> tuple[list[str], str]:
    """Return the lines inside a text's front matter, and the text with blank lines in place of it."""
    length = front_matter_length(text)
    matter = text[:length].split("\n")
    return matter[1:-1], "\n" * (len(matter) - 1) + text[length:]


def read_markdown(text: str, *, at_top: bool = True) -> Markdown:
    """Parse Markdown into lines. Front matter is looked for only if the text is `at_top` of its document."""
    text = clean(with_lf(text)).replace("\ufeff", "")
    matter, body = split_front_matter(text) if at_top else ([], text)
    meta = [Line(number, "meta", line, line) for number, line in enumerate(matter, 1)]
    # A heading after the text is a heading only if every block before it was closed.
    reader = _Reader(body + "\n\n# end")
    lines = reader.read()
    closed = lines[-1].kind == "heading"
    last = text.count("\n")
    kept = (line for line in lines if line.number <= last)
    return Markdown((*meta, *kept), closed, frozenset(reader.swallowed))


def _tidy(parts: list[str]) -> str:
    return spaced("".join(parts))


@dataclass
class _Open:
    """The line that is being read."""

    number: int
    kind: Kind
    level: int
    quoted: bool
    continues: bool
    bold: bool
    cells: list[list[str]] = field(default_factory=lambda: [[]])
    full: list[str] = field(default_factory=list)


class _Reader:
    """Turns the parser's events into lines."""

    def __init__(self, text: str) -> None:
        self.source = text.encode(errors="replace")
        self.breaks = [match.end() for match in re.finditer(b"\n", self.source)]
        self.lines: list[Line] = []
        self.swallowed: set[int] = set()
        self.open: _Open | None = None
        self.kind: Kind = "paragraph"
        self.level = 0
        self.header: tuple[str, ...] = ()
        self.depth = {"List": 0, "BlockQuote": 0, "Strong": 0, "Strikethrough": 0}

    def read(self) -> list[Line]:
        events: Any = pyromark.events_with_range(self.source.decode(), options=_OPTIONS)
        for event, place in events:
            name, value = _unpack(event)
            if value == "Emphasis" and name in ("Start", "End") and self._multiplies(place["start"]):
                self._add("*", place["start"] if name == "Start" else place["end"] - 1)
            elif name == "Start":
                self._start(*_unpack(value), place["start"], place["end"])
            elif name == "End":
                self._end(_unpack(value)[0])
            elif name in ("Text", "Code", "Html"):
                self._text(value, place["start"])
            elif name == "InlineHtml" and not value.startswith("<!--"):
                self._tag(value, place["start"])
        self._close()
        return self.lines

    def _multiplies(self, offset: int) -> bool:
        """Tell whether the star at `offset` is a multiplication sign.

        CommonMark takes the stars of `price*count*rate` for emphasis, and a formula needs them.
        """
        before = self.source[max(0, offset - 4) : offset + 1].decode(errors="ignore")
        return bool(re.search(r"(?:[^\W_]|[)%])\*$", before))

    def _tag(self, html: str, offset: int) -> None:
        if strike := _STRIKE.fullmatch(html):
            self.depth["Strikethrough"] = 0 if strike[1] else 1
        elif layout := _LAYOUT.match(html):
            self._add(" " if layout[1].lower() in ("br", "li", "p") else "", offset)
        else:
            # `<order id>` is a placeholder in a message, and part of what the PRD says.
            self._add(html, offset)

    def _note_swallowed(self, start: int, end: int) -> None:
        if opener := _OPENER.match(self.source, start):
            again = b"<!--" if opener[1] == b"<!--" else b"\n" + opener[1] + b"[A-Za-z]"
            if end == len(self.source) or re.search(again, self.source[opener.end() : end]):
                self.swallowed.update(range(bisect_right(self.breaks, start), bisect_right(self.breaks, end)))

    def _start(self, tag: str, details: Any, offset: int, end: int) -> None:
        if tag in self.depth:
            self.depth[tag] += 1
        if tag == "Heading":
            level = int(details["level"][1])
            # `---` typed right under a paragraph is meant as a rule.
            underlined = level == 2 and not self.source.startswith((b"## ", b"##\t"), offset)
            self._block("paragraph" if underlined else "heading", 0 if underlined else level)
        elif tag == "Item":
            self._block("item")
        elif tag == "Paragraph" and not (self.kind == "item" and self.open is None):
            self._block("paragraph")
        elif tag in ("TableHead", "TableRow"):
            self._block("head" if tag == "TableHead" else "row")
            self._add("", offset)
        elif tag == "CodeBlock":
            self._block("indented" if details == "Indented" else "fenced")
            self._note_swallowed(offset, end)
        elif tag == "HtmlBlock":
            self._block("html")
            self._note_swallowed(offset, end)

    def _end(self, tag: str) -> None:
        if tag in self.depth:
            self.depth[tag] = max(0, self.depth[tag] - 1)
        if tag == "TableCell" and self.open:
            self.open.cells.append([])
        elif tag in ("Paragraph", "Heading", "Item", "TableHead", "TableRow", "CodeBlock", "HtmlBlock"):
            self._block("paragraph")

    def _block(self, kind: Kind, level: int = 0) -> None:
        self._close()
        self.kind, self.level = kind, level or self.depth["List"]
        self.depth["Strikethrough"] = 0

    def _text(self, text: str, offset: int) -> None:
        if self.kind not in _VERBATIM:
            self._add(text, offset)
            return
        first = bisect_right(self.breaks, offset)
        for number, line in enumerate(text.split("\n"), first):
            if words := spaced(line):
                self.lines.append(Line(number, self.kind, words, words, self.level))

    def _add(self, text: str, offset: int) -> None:
        number = bisect_right(self.breaks, offset)
        if self.open is None or self.open.number != number:
            continues = self.open is not None
            self._close()
            quoted, bold = self.depth["BlockQuote"] > 0, self.depth["Strong"] > 0
            self.open = _Open(number, self.kind, self.level, quoted, continues, bold)
        self.open.full.append(text)
        if not self.depth["Strikethrough"]:
            self.open.cells[-1].append(text)

    def _close(self) -> None:
        line, self.open = self.open, None
        if line is None:
            return
        cells = tuple(map(_tidy, line.cells))
        text = " | ".join(filter(None, cells))
        cells = cells[:-1] if line.kind in ("head", "row") else ()
        if line.kind == "head":
            self.header = cells
        header = self.header if cells else ()
        roles = line.quoted, line.continues, line.bold
        if (full := _tidy(line.full)) == text:
            full = text  # Most lines have no struck words, and then keep one string for both.
        self.lines.append(Line(line.number, line.kind, text, full, line.level, cells, header, *roles))


def _unpack(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
