"""Splits Markdown into passages, such as paragraphs and list items, and recognises labels like `Rules`.

Each line that has text is in exactly one passage, except a table's header, which is kept with each row.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, Literal

import pyromark

from uclens.base.ids import mentions
from uclens.base.markdown import read_markdown, split_front_matter
from uclens.base.text import CELL_EDGE, label
from uclens.documents.definitions import OF_A_USE_CASE
from uclens.documents.labels import part_named

Role = Literal["criteria", "rules", "flow", "branches"]

STEP = re.compile(r"(?:given|when|then|and|but|cho|biết|khi|thì|và|nhưng)\b", re.I)
LATER_STEP = re.compile(r"(?:When|Then|And|But|WHEN|THEN|AND|Khi|Thì|Và|Nhưng)\b")
NAME_LABEL = re.compile(r"(?:use[ -]?case name|tên (?:use[ -]?case|uc|chức năng))", re.I)

_ROLES: dict[Role, str] = {
    "criteria": r"acs?|(?:acceptance )?criteri(?:a|on)|acceptance(?: scenarios| tests)?|done when"
    r"|(?:tieu chi|dieu kien) (?:chap nhan|nghiem thu)|tieu chi",
    "rules": r"(?:business |validation )?rules?|(?:quy tac|quy dinh|rang buoc)(?: nghiep vu)?",
    "flow": r"(?:main|basic|normal)(?: success)? (?:flow|scenario|course)|flow of events"
    r"|luong (?:su kien |xu ly )?(?:chinh|co ban)",
    "branches": r"(?:alternative|alternate|exception|error) flows?|extensions|exceptions"
    r"|luong (?:su kien )?(?:thay the|re nhanh|loi|ngoai le|phu)|ngoai le",
}
_CHAPTER_OF_USE_CASES = re.compile(
    r"use cases|user stories|(?:key |main )?features|functional requirements"
    r"|(?:cac |danh sach |dac ta |yeu cau )(?:use case|chuc nang|tinh nang)|chuc nang"
)
Kind = Literal["heading", "paragraph", "item", "row", "code"]
BOLD_HEADING = 7
"""The level of a paragraph that is all bold, as headings are in a Word file without styles."""

_BLOCKS = ("Paragraph", "Heading", "Item", "TableHead", "TableRow", "CodeBlock", "HtmlBlock")
_MARKER = re.compile(r"(?:([-*+•·▪●]|\d{1,9}[.)])(?:\s+|$))(?:\[[ xX]\]\s+)?")
_OWN_LINE = re.compile(r"\*\*|[•·▪●]|[^\W\d][\w -]{0,30}:\s|\d{1,2}[a-z][.)]\s")
_ALL_BOLD = re.compile(r"\*\*((?:(?!\*\*).){0,100}[^.:*])\*\*")
_CELL_BREAK = re.compile(r"<br\s*/?>", re.I)
_FENCE = re.compile(r"\s*+(?:`{3,}+|~{3,}+)\s*+[\w+-]*+\s*+")
_HEADING_MARKS = re.compile(r"^#++(?:\s+|$)|(?<!\s)\s++#++\s*+$")
_RULER = re.compile(r"[\s>|:=*_-]*")


@dataclass(frozen=True)
class Converted:
    """Holds a document converted to Markdown, with warnings about content that was lost or moved."""

    markdown: str
    warnings: list[str] = field(default_factory=list)


def role_named(text: str) -> Role | None:
    """Return the role that a heading or a label names, such as `criteria` for `Done when`, or else None."""
    name = label(text)
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), None)


def heads_use_cases(text: str) -> bool:
    return bool(_CHAPTER_OF_USE_CASES.fullmatch(label(text)))


@dataclass(frozen=True)
class Passage:
    """Holds a heading, a paragraph, a list item, a table's row or a block of code."""

    line: int
    kind: Kind
    text: str
    """The passage's Markdown, without a heading's `#`, a bullet or a fence. Only code has several lines."""
    level: int = 0
    """The level of a heading or, from 1, the depth of a list item."""
    marker: str = "-"
    cells: tuple[str, ...] = ()
    header: tuple[str, ...] = ()

    @cached_property
    def words(self) -> str:
        """Return the passage's text without markup."""
        if self.kind == "code":
            return " ".join(self.text.split())
        return plain(self.text)


def plain(markdown: str) -> str:
    """Remove the markup from a line of Markdown."""
    # With a word in front, `1. Sign in` is no list.
    return " ".join(line.text for line in read_markdown(f"x {markdown}").lines)[2:]


def read_passages(markdown: str) -> list[Passage]:
    matter, body = split_front_matter(markdown)
    found = [Passage(0, "code", "\n".join(matter))] if matter else []
    lines = body.split("\n")
    starts = {0: ("Paragraph", 0)} | _block_starts(body)
    for first, end in pairwise([*sorted(starts), len(lines)]):
        found += _passages_of(*starts[first], first, lines[first:end])
    return list(_with_tables(found))


def _block_starts(markdown: str) -> dict[int, tuple[str, int]]:
    """Map the first line of each Markdown block to its type and its heading level or list depth.

    The line after a block is mapped as a paragraph, unless another block starts there.
    """
    source = markdown.encode(errors="replace")
    breaks = [match.end() for match in re.finditer(b"\n", source)]
    events: Any = pyromark.events_with_range(source.decode(), options=pyromark.Options.ENABLE_TABLES)
    starts: dict[int, tuple[str, int]] = {}
    after: dict[int, tuple[str, int]] = {}
    depth = 0
    for event, place in events:
        edge, value = next(iter(event.items())) if isinstance(event, dict) else (event, "")
        tag, details = next(iter(value.items())) if isinstance(value, dict) else (value, None)
        if tag == "List" and edge in ("Start", "End"):
            depth += 1 if edge == "Start" else -1
        elif edge == "Start" and tag in _BLOCKS:
            level = int(details["level"][1]) if tag == "Heading" and details else depth
            starts.setdefault(bisect_right(breaks, place["start"]), (tag, level))
            after[min(bisect_right(breaks, place["end"] - 1) + 1, len(breaks))] = "Paragraph", 0
    return {line: block for line, block in after.items() if line < len(breaks)} | starts


def _passages_of(tag: str, level: int, first: int, lines: list[str]) -> Iterator[Passage]:
    if tag in ("CodeBlock", "HtmlBlock"):
        yield from _code(first, lines)
        return
    worded = [
        (number, line.lstrip("> \t"))
        for number, line in enumerate(lines, first)
        if not _RULER.fullmatch(line)
    ]
    if tag == "Heading" and worded:
        title = " ".join(_HEADING_MARKS.sub("", line).strip() for _number, line in worded)
        yield from [Passage(first, "heading", title, level)] if title else []
    elif tag in ("TableHead", "TableRow"):
        row = lines[0].lstrip("> \t").strip().removeprefix("|")
        cells = tuple(cell.strip() for cell in CELL_EDGE.split(re.sub(r"(?<!\\)\|$", "", row)))
        yield Passage(
            first, "row", " | ".join(cells), cells=cells, header=cells if tag == "TableHead" else ()
        )
        yield from (_line(number, line, 0) for number, line in worded if number > first)
    else:
        yield from _paragraphs(worded, level, is_item=tag == "Item")


def _paragraphs(lines: list[tuple[int, str]], depth: int, *, is_item: bool) -> Iterator[Passage]:
    """Yield the passages of a paragraph or a list item, joining the lines that were merely wrapped.

    A line starts a new passage after a hard line break, or if it begins with a label, a bullet or a step's
    keyword. People put several labelled values, or several criteria, on adjacent lines.
    """
    joined: list[tuple[int, list[str]]] = []
    for number, line in lines:
        stands_alone = not joined or joined[-1][1][-1].endswith("  ") or _OWN_LINE.match(line)
        if stands_alone or LATER_STEP.match(line.lstrip("*")):
            joined.append((number, [line]))
        else:
            joined[-1][1].append(line)
    for index, (number, parts) in enumerate(joined):
        text = " ".join(map(str.rstrip, parts))
        passage = _line(number, text, depth if is_item and not index else depth + bool(depth))
        if passage.text:
            yield passage


def _line(number: int, text: str, level: int) -> Passage:
    text = text.strip()
    if marker := _MARKER.match(text):
        mark = marker[1] if marker[1][0].isdigit() else "-"
        return Passage(number, "item", text[marker.end() :], max(level, 1), mark)
    if level:
        return Passage(number, "item", text, level)
    bold = _ALL_BOLD.fullmatch(text)
    if bold and not (role_named(bold[1]) or part_named(bold[1]) in OF_A_USE_CASE):
        numbering = re.match(r"\d+(?:\.\d+)*", bold[1])
        return Passage(
            number, "heading", bold[1], BOLD_HEADING + (numbering[0].count(".") if numbering else 0)
        )
    return Passage(number, "paragraph", text)


def _code(first: int, lines: list[str]) -> Iterator[Passage]:
    """Yield a code block as one passage or, if it holds Gherkin steps, as an item or a paragraph per line."""
    kept = [(number, line) for number, line in enumerate(lines, first) if not _FENCE.fullmatch(line)]
    if sum(bool(STEP.match(line.strip())) for _number, line in kept) < 2:
        text = "\n".join(line for _number, line in kept).strip("\n")
        yield from [Passage(first, "code", text)] if text.strip() else []
        return
    for number, line in kept:
        text = re.sub(r"[\\*`~<|#]", r"\\\g<0>", line.strip())
        if text:
            is_step = STEP.match(text) or text.startswith("\\|")
            yield Passage(number, "item", text, 1) if is_step else Passage(number, "paragraph", text)


def _with_tables(passages: list[Passage]) -> Iterator[Passage]:
    """Yield the passages, with each table's header attached to its rows.

    A table of labels and values is instead turned into passages such as `**Actor:** Reader`.
    """
    table = 0
    numbers = [table := table + bool(passage.header or not passage.cells) for passage in passages]
    for _table, pairs in groupby(zip(numbers, passages, strict=True), key=lambda pair: pair[0]):
        head, *rows = (passage for _number, passage in pairs)
        if not head.cells:
            yield from (head, *(Passage(row.line, "paragraph", row.text) for row in rows))
        elif _is_a_form([head, *rows]):
            for row in (head, *rows):
                yield from _form_field(row)
        elif rows := [row for row in rows if any(row.cells)]:
            width = max(len(row.cells) for row in (head, *rows))
            header = head.cells + ("",) * (width - len(head.cells))
            yield from (replace(row, header=header) for row in rows)
        elif any(head.cells):
            yield Passage(head.line, "paragraph", " — ".join(filter(None, head.cells)))


def _is_a_form(rows: list[Passage]) -> bool:
    """Tell whether a table is a use case's form, with a label and its value in each row."""
    names = [plain(row.cells[0]) for row in rows[1:]]
    has_labels = any(role_named(name) or part_named(name) in OF_A_USE_CASE for name in names)
    return has_labels and all(len(list(filter(None, row.cells))) <= 2 for row in rows)


def _form_field(row: Passage) -> Iterator[Passage]:
    name = row.cells[0].replace("**", "").strip(": ")
    lines = []
    for cell in row.cells[1:]:
        lines += [line.strip() for line in _CELL_BREAK.split(cell) if line.strip()]
    if len(lines) == 1 and NAME_LABEL.fullmatch(plain(name)):
        yield Passage(row.line, "heading", f"{name}: {lines[0]}", BOLD_HEADING)
    elif name and len(lines) == 1 and not role_named(plain(name)):
        yield Passage(row.line, "paragraph", f"**{name}:** {lines[0]}")
    else:
        yield from [Passage(row.line, "paragraph", f"**{name}:**")] if name else []
        yield from (_line(row.line, line, 1) for line in lines)


def ids_in(passages: Iterable[Passage]) -> set[str]:
    """Collect the ids that some passages mention."""
    ids: set[str] = set()
    for passage in passages:
        ids.update(mention.id for mention in mentions(passage.words))
    return ids


def section_end(passages: list[Passage], heading: int) -> int:
    """Return the number of the first passage that is no longer under a heading."""
    level = passages[heading].level
    later = range(heading + 1, len(passages))
    ends = (at for at in later if passages[at].kind == "heading" and passages[at].level <= level)
    return next(ends, len(passages))
