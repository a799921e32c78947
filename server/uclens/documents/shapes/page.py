"""A document as the reader of a shape sees it, with the criteria and flows in each of its sections."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from uclens.base.markdown import Line
from uclens.base.memo import Latest
from uclens.base.text import digest, label
from uclens.documents.chunk import Chunk, Chunks, Role
from uclens.documents.definitions import CELL_BREAK, lines_of_row
from uclens.documents.labels import BlockKind, block_named, has_outcome, labelled, opening_step, part_named
from uclens.documents.outline import last_with_words
from uclens.documents.statements import binding_sentences

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")
_UNDERLINE = re.compile(r" {0,3}-{3,}\s*")
TITLE = re.compile(r"(?:(?:scenario(?: outline)?|kịch bản)\b[^:\d]{0,3}[:\d]|AC[ ._#-]?[\w.-]{0,12}\d)", re.I)
_BRANCH = re.compile(
    r"(?:\d{1,2}|\*)[a-z][.):]?(?!\S)|(?-i:(?:[AE][A-Z]{0,2}|Alt)[ -]?\d{1,2}[a-z]?)\b(?!\.\d)", re.I
)
_NOTHING = re.compile(r"\W*+(?:none|n/?a|không|không có|tbd)?\W*+", re.I)
_A_FIELD = re.compile(r"[^:：]{1,40}[:：]")
_BARE_LABEL = re.compile(r"[^:：,.]{1,24}[:：]")
_OTHER_FIELD = re.compile(
    r"(?:\w+ ){0,2}(?:notes?|priority|points?|estimate|effort|dependencies|prerequisites|requirements?|rules?"
    r"|tasks?|done|tests?|details|considerations|frequency|ghi chú|ưu tiên|quy tắc|yêu cầu)\b",
    re.I,
)
_GHERKIN_FRAME = re.compile(r"(?:feature|background|tính năng|bối cảnh):|[#@]", re.I)


class Criterion(NamedTuple):
    """An acceptance criterion or a flow that a shape's reader found.

    It needs no id like `AC1` in the text.
    """

    lines: tuple[Line, ...]
    role: Role = "criterion"
    id: str = ""
    """Its id, if that is not to be `AC` and a number: a typed `FR-001`, or the `BR1` of a sentence."""


class Heading(NamedTuple):
    """A heading on a page, with the lines of its section."""

    line: Line
    first: int
    last: int
    chunk: int
    """The index of the chunk that it stands in."""


class Section:
    """A heading and all under it. Lines count from the heading, so it reads the same wherever it stands."""

    def __init__(self, heading: Line, chunks: tuple[Chunk, ...], last: int) -> None:
        """Make the section from `heading`, a line of `chunks[0]`, to `last` lines below it."""
        self._start, self._chunks, self.last = heading.number, chunks, last
        self.heading = heading._replace(number=0)

    @cached_property
    def body(self) -> list[Line]:
        lines, top = [], -self._start
        for chunk in self._chunks:
            for line in chunk.remembered(_as_seen):
                if 0 < top + line.number <= self.last:
                    lines.append(line._replace(number=top + line.number))
            top += chunk.height
        return lines

    def defines_a_criterion(self) -> bool:
        """Tell whether a criterion with a typed id is defined here, and not just repeated or withdrawn."""
        top = -self._start
        for chunk in self._chunks:
            for item in chunk.definitions_between(1 - top, self.last - top):
                if item.mention.kind == "AC" and not (item.weak or item.withdrawn):
                    return True
            top += chunk.height
        return False

    def subsections(self) -> Iterator[tuple[Line, list[Line]]]:
        """Give each heading in the section with the lines under it."""
        of_chunks = chain.from_iterable(chunk.skeleton.has_words for chunk in self._chunks)
        has_words = list(of_chunks)[self._start :]
        headings = [line for line in self.body if line.kind == "heading"]
        for index, heading in enumerate(headings):
            end = _section_end(headings, index)
            last = last_with_words(
                has_words, heading.number, headings[end].number if headings[end:] else self.last + 1
            )
            yield heading, [line for line in self.body if heading.number < line.number <= last]


class Story(NamedTuple):
    """A use case, whatever its document calls it. The lines of its criteria count from its heading."""

    number: str
    name: str
    """Its name. If that is empty, it is named after its document's folder."""
    criteria: Sequence[Criterion] = ()
    module: str = ""
    """The module that tells it from another story with its number: the `RO` of `UC-RO-001`."""
    ticket: str = ""
    """The ticket in its heading, if that has one."""
    typed_id: str = ""
    may_repeat: bool = True
    """Whether it may be the same use case as an earlier story with its id."""


Stories = list[tuple[Heading, Story]]


def number_of(name: str) -> str:
    """Make a number from the name of a use case that has none.

    A number from its place would change whenever another use case is inserted.
    """
    return str(1000 + int(digest(label(name)), 16) % 9000)


class Page:
    """The headings of a document, through which a shape's reader asks for one section at a time."""

    def __init__(self, chunks: Chunks, latest: Latest) -> None:
        self._chunks, self._tops = [chunk for _top, chunk in chunks], [top for top, _chunk in chunks]
        seen = [chunk.remembered(_headings_as_seen) for chunk in self._chunks]
        has_words = [chunk.skeleton.has_words for chunk in self._chunks]
        self.headings = latest.of("page", _with_sections, seen, has_words)

    def read(self, heading: Heading, reader: Callable[[Section, *Inputs], T], *inputs: *Inputs) -> T:
        """Give what `reader` makes of a section. It is asked again only once the section has been edited."""
        chunks = tuple(self._chunks[heading.chunk : bisect_right(self._tops, heading.last)])
        name, last = (reader, heading.line.number), heading.last - heading.first
        found: T = chunks[0].latest.of(name, _read_section, reader, heading.line, chunks, last, inputs)
        return found

    def stories(self, reader: Callable[[Section], Story | None]) -> Stories:
        """Give the stories that `reader` finds, one to a section."""
        return [(heading, story) for heading in self.headings if (story := self.read(heading, reader))]


def _with_sections(by_chunk: list[list[Line]], words_by_chunk: list[list[bool]]) -> list[Heading]:
    """Work out where the section of each heading ends, given which lines have words."""
    lines, places, has_words = [], [], list[bool]()
    for index, own in enumerate(by_chunk):
        lines += own
        places += [(len(has_words) + line.number, index) for line in own]
        has_words += words_by_chunk[index]
    places.append((len(has_words), 0))
    headings = []
    for index, line in enumerate(lines):
        (first, chunk_index), end = places[index], places[_section_end(lines, index)][0]
        headings.append(Heading(line, first, last_with_words(has_words, first, end), chunk_index))
    return headings


def _read_section(
    reader: Callable[..., Any], heading: Line, chunks: tuple[Chunk, ...], last: int, inputs: tuple[Any, ...]
) -> Any:
    return reader(Section(heading, chunks, last), *inputs)


def _as_seen(chunk: Chunk) -> list[Line]:
    """Return a chunk's lines, normalised for the shapes' readers.

    A line underlined with dashes becomes a heading, and a two-cell row with a known label becomes that label
    followed by list items. Headings inside quotations are dropped.
    """
    lines = []
    for line in chunk.lines:
        is_plain = line.kind == "paragraph" and not (line.continues or line.bold or line.level)
        if is_plain and any(map(_UNDERLINE.fullmatch, chunk.typed[line.number + 1 : line.number + 2])):
            lines.append(line._replace(kind="heading", level=2))
        elif len(line.cells) == 2 and (block_named(line.cells[0]) or part_named(line.cells[0])):
            row, name = chunk.typed[line.number], f"{line.cells[0].rstrip(':')}:"
            values = lines_of_row(row) if CELL_BREAK.search(row) else filter(None, line.cells[1:])
            lines.append(Line(line.number, "paragraph", name, name, bold=True))
            lines += [Line(line.number, "item", value, value, level=1) for value in values]
        elif not (line.kind == "heading" and line.quoted):
            lines.append(line)
    return lines


def _headings_as_seen(chunk: Chunk) -> list[Line]:
    return [line for line in chunk.remembered(_as_seen) if line.kind == "heading"]


def _section_end(headings: list[Line], index: int) -> int:
    """Find the index of the heading that ends a section.

    A section goes on through a heading such as `Acceptance Criteria` that was typed at its own level.
    """
    heading = headings[index]
    for position in range(index + 1, len(headings)):
        later = headings[position]
        if later.level < heading.level:
            return position
        if later.level == heading.level and (not _is_a_label(later) or _is_a_label(heading)):
            return position
    return len(headings)


def _is_a_label(heading: Line) -> bool:
    is_a_chapter = heading.level <= 2 or heading.text[:1].isdigit()
    return not is_a_chapter and bool(block_named(heading.text))


def criteria_in(body: list[Line], *, with_flows: bool = True) -> list[Criterion]:
    """Return the criteria and flows under a section's labels, such as `Acceptance Criteria` or `Main Flow`.

    If there are none, return the Given/When/Then scenarios that appear without such a label.
    """
    blocks = [(kind, name, lines) for kind, name, lines in _blocks(body) if lines]
    has_criteria = any(kind == "criteria" for kind, _name, _lines in blocks)
    # An exception alone is a remark on a use case that is written in prose.
    with_flows = with_flows and any(kind != "other flows" for kind, _name, _lines in blocks)
    found: list[Criterion] = []
    for kind, name, lines in blocks:
        only_illustrates = has_criteria and label(name.text) == "flow"
        if kind == "criteria":
            found += grouped(lines)
        elif with_flows and not only_illustrates:
            found += _flows(kind, name, lines)
    return found or grouped(_unlabelled_scenarios(body))


def rules_in(lines: list[Line]) -> list[Criterion]:
    """Make a rule of each sentence that says must or shall."""
    sentences = enumerate(binding_sentences(lines), 1)
    return [Criterion(sentence, "sentence", f"BR{number}") for number, sentence in sentences]


def _kind_of(line: Line) -> BlockKind | None:
    is_marked = line.kind == "heading" or line.bold or _A_FIELD.match(line.text)
    return block_named(line.text) if line.is_prose and is_marked and not line.cells else None


def _blocks(body: list[Line]) -> Iterator[tuple[BlockKind, Line, list[Line]]]:
    """Yield the kind, the label's line and the content of each labelled list of criteria or flows.

    If no lines follow a label, the text after its colon is the content.
    """
    for index, name in enumerate(body):
        if kind := _kind_of(name):
            under = _under(body, index)
            value = re.split("[:：]", name.text, maxsplit=1)[1:]
            if value and value[0].strip() and not under:
                under = [name._replace(kind="item", text=value[0].strip(), bold=False, continues=False)]
            yield kind, name, [line for line in under if not (line.quoted or _NOTHING.fullmatch(line.text))]


def _under(body: list[Line], index: int) -> list[Line]:
    name, start = body[index], index + 1
    # A list that opens with a label, such as `**Errors:**`, is one of groups.
    has_groups = start < len(body) and _is_a_field(body[start])
    for end in range(start, len(body)):
        if _ends(name, body[end], has_groups=has_groups):
            return body[start:end]
    return body[start:]


def _ends(name: Line, line: Line, *, has_groups: bool) -> bool:
    if _kind_of(line):
        return True
    opens_an_item = bool(TITLE.match(line.text) or _BRANCH.match(line.text) or opening_step(line.text))
    if line.kind == "heading":
        return line.level <= name.level if name.kind == "heading" else not opens_an_item
    if opens_an_item:
        return False
    if name.kind == "item" and line.kind == "item":
        is_a_label = line.bold or labelled(line) or _BARE_LABEL.fullmatch(line.text)
        return line.level <= name.level and not line.continues and bool(is_a_label)
    if line.kind == "paragraph" and not line.level and labelled(line):
        return True
    return _is_a_field(line) and (not has_groups or bool(_OTHER_FIELD.match(line.text)))


def _is_a_field(line: Line) -> bool:
    """Tell whether a line is a field like `**Priority:** high`.

    Markdown may take such a line for more of the list item above it.
    """
    is_outside_lists = line.continues or (line.kind == "paragraph" and not line.level)
    is_a_name = _A_FIELD.match(line.text) or (
        not line.continues and len(line.text) < 50 and line.text[-1:] != "."
    )
    if line.bold:
        return is_outside_lists and bool(is_a_name)
    return is_outside_lists and not line.continues and bool(_BARE_LABEL.fullmatch(line.text))


def _unlabelled_scenarios(body: list[Line]) -> list[Line]:
    """Pick out the steps that no label announces, each run of them with its title."""
    kept: list[Line] = []
    for line in body:
        goes_on = kept and line.number == kept[-1].number + 1 and (line.continues or not line.is_prose)
        if goes_on or opening_step(line.text) or TITLE.match(line.text):
            kept.append(line)
    is_gherkin = any(opening_step(line.text) == "given" or TITLE.match(line.text) for line in kept)
    return kept if is_gherkin and any(has_outcome(line.text) for line in kept) else []


def list_items(lines: list[Line]) -> list[Criterion]:
    """Make a criterion of each item of the outermost list, with all that hangs from it."""
    top = min((line.level for line in lines if line.kind == "item"), default=0)
    groups: list[list[Line]] = []
    for line in lines:
        if line.kind == "item" and line.level == top and not line.continues:
            groups.append([line])
        elif groups and line.level and line.kind != "heading":
            groups[-1].append(line)
    return [Criterion(tuple(group)) for group in groups]


class _Group:
    """The lines gathered so far for one criterion, their step keywords, and whether they state an outcome."""

    def __init__(self, first: Line) -> None:
        self.lines = [first]
        self.steps = {opening_step(first.text)}
        self.is_whole = has_outcome(first.text)
        self.is_titled = bool(TITLE.match(first.text)) and not self.is_whole

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.steps.add(opening_step(line.text))
        self.is_whole = self.is_whole or has_outcome(line.text)


def grouped(lines: list[Line]) -> list[Criterion]:
    """Group lines into criteria, each of them a titled scenario, a run of steps, a list item or a row."""
    found: list[_Group] = []
    for line in lines:
        if line.kind == "head" or (not line.is_prose and _GHERKIN_FRAME.match(line.text)):
            continue
        if not found or _opens_another(found[-1], line):
            found.append(_Group(line))
        else:
            found[-1].add(line)
    groups = [group.lines for group in found]
    said = [group for group in groups if not _only_introduces(group)]
    criteria = []
    for group in said or groups[:1]:
        if any(line.text for line in group):
            criteria.append(Criterion(tuple(group)))
    return criteria


def _opens_another(current: _Group, line: Line) -> bool:
    first, steps, step = current.lines[0], current.steps, opening_step(line.text)
    hangs_from_it = first.kind == "item" and line.level > first.level
    if TITLE.match(line.text) or line.kind == "heading":
        return not hangs_from_it
    if hangs_from_it or (current.is_titled and (step or first.kind != "item")):
        return False
    if line.kind == "item" and first.kind != "item" and any(steps) and not step:
        return False  # A list that a step announces.
    if step == "when" and line.continues and "given" in steps:
        return False
    if step in ("given", "when"):
        is_a_title = len(current.lines) == 1 and first.kind != "item" and not first.text.endswith(":")
        return current.is_whole or "when" in steps or not (any(steps) or is_a_title)
    return not (step or line.continues or not line.is_prose)


def _only_introduces(group: list[Line]) -> bool:
    """Tell whether a group is only a sub-heading or a sentence above a list."""
    first = group[0]
    is_alone = all(line.continues and not opening_step(line.text) for line in group[1:])
    is_a_criterion = first.kind in ("item", "row") or TITLE.match(first.text) or has_outcome(first.text)
    return is_alone and not is_a_criterion


def _flows(kind: BlockKind, name: Line, lines: list[Line]) -> list[Criterion]:
    # `Alternative flow A1: the card is declined` heads one flow, and not a list of them.
    names_one = (
        bool(re.search(r"\d|[:：–—-] ?\w", name.text.partition(" ")[2])) and lines[0].number != name.number
    )
    if kind == "main flow" or names_one:
        return [Criterion((name, *lines), "flow")]
    return [Criterion(branch, "flow") for branch in _branches(lines)]


def _branches(lines: list[Line]) -> list[tuple[Line, ...]]:
    lines = [line for line in lines if line.kind != "head"] or lines
    for opens in (_is_marked, _is_a_subheading, _is_a_row):
        if starts := [index for index, line in enumerate(lines) if opens(line)]:
            # Some documents give each step of a branch the same kind of mark, but deeper.
            top = min(lines[index].level for index in starts)
            starts = [
                index for index in starts if lines[index].level == top or lines[index].kind == "heading"
            ]
            return [tuple(lines[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    # A sentence that says when is followed by the steps of one flow.
    is_a_list = lines[0].kind == "item"
    return [item.lines for item in list_items(lines)] if is_a_list else [tuple(lines)]


def _is_marked(line: Line) -> bool:
    return bool(_BRANCH.match(line.text))


def _is_a_subheading(line: Line) -> bool:
    return line.kind == "heading" or (line.kind == "paragraph" and line.bold and not line.level)


def _is_a_row(line: Line) -> bool:
    return line.kind == "row"
