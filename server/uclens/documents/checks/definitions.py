"""Finds the lines that were meant to define a requirement, but are not read as one or have the wrong id.

Such a line is recognised by being at a gap in the numbering and starting with roughly the missing id.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.base.i18n import _
from uclens.base.ids import Mention, only_ids
from uclens.base.markdown import Line, placed_ids
from uclens.base.text import CELL_EDGE, slipped_start, within_a_slip
from uclens.documents.checks.citations import change_to, id_span, is_another_label
from uclens.documents.chunk import Chunk, cited_ids
from uclens.documents.definitions import leading_id
from uclens.documents.document import Document, restarts
from uclens.documents.links import Requirement

_DASHES = re.compile(r"\s*:?-+:?\s*")
_KINDS = ("AC", "BR", "Q")
_MAY_OPEN = re.compile(r"\W{0,6}(?:\w{1,2}\W{1,4})?(?:\S{0,60}(?:\d|BR|AC)|[ABQ]\w?\b|\S+ \S*(?:UC|BR))")
_MARKS = re.compile(r"[\s*_|>#+\[-]*")
_AFTER_ID = re.compile(r"(?:[\s*_|:;.：)\]–—-]|[^\w\s](?=[\s*])|(?<=[\s*:])\w(?=[*|]))*")
_LABEL = re.compile(r"\W*([A-Z]{1,3})-?\d")
_LONGEST_LEAD = 8


def cells_of(raw: str) -> list[str]:
    cells = CELL_EDGE.split(raw.strip())
    return cells[cells[0] == "" : len(cells) - (cells[-1] == "")]


def broken_table(prd: Document, row: int) -> Diagnostic | None:
    """Report a table that Markdown takes for a paragraph. `row` is its first row with an id."""
    first = row
    while first > 0 and "|" in prd.lines[first - 1]:
        first -= 1
    width = len(cells_of(prd.lines[row]))
    if row - first != 2:
        message = _("These rows are not read: a table starts with a header row and a row of dashes.")
        return Diagnostic(Code.MALFORMED_REQUIREMENT, whole_line(prd.lines, row), message)
    dashes = cells_of(prd.lines[first + 1])
    are_dashes_whole = len(dashes) == width and all(map(_DASHES.fullmatch, dashes))
    number = first if are_dashes_whole else first + 1
    span = whole_line(prd.lines, number)
    names = [cell.strip() for cell in cells_of(prd.lines[first]) if re.search(r"\w", cell)]
    if are_dashes_whole:
        text = f"| {' | '.join(names)} |" if len(names) == width else ""
    else:
        text = "|---" * len(cells_of(prd.lines[first])) + "|"
    message = _("This table is not read: its header and its row of dashes each need {count} cells.")
    fixes = change_to(span, text) if text else ()
    return Diagnostic(Code.MALFORMED_REQUIREMENT, span, message.format(count=width), fixes)


def overfull_row(prd: Document, number: int, width: int) -> Iterator[Diagnostic]:
    """Report a row with words in more than `width` cells. Markdown drops those that have no column."""
    raw = prd.lines[number]
    cells = cells_of(raw)
    if not any(re.search(r"\w", re.sub(r"<!--.*?-->", "", cell)) for cell in cells[width:]):
        return
    filled = [cell.strip() for cell in cells if cell.strip()]
    span = whole_line(prd.lines, number)
    fixes = (
        (Fix(_("Remove the empty cells"), span, f"| {' | '.join(filled)} |"),) if len(filled) == width else ()
    )
    message = _(
        "The table has {count} columns, so the end of this row is not read. Write a | in a cell as \\|."
    )
    yield Diagnostic(Code.MALFORMED_REQUIREMENT, span, message.format(count=width), fixes)


class Slip(NamedTuple):
    """A diagnostic for a malformed definition, and the ids that the mistake leaves undefined."""

    diagnostic: Diagnostic
    hides: tuple[str, ...] = ()


def slipped_definitions(prd: Document) -> Iterator[list[Slip]]:
    """Find, a chunk at a time, the lines and tables that were meant to be definitions and are not."""
    places = _Places(prd)
    for top, chunk in prd.chunks:
        yield list(_slips_in(prd, places, top, chunk))
    yield list(_misnumbered(prd, places))


def _slips_in(prd: Document, places: "_Places", top: int, chunk: Chunk) -> Iterator[Slip]:
    loose, rows, overfull = chunk.remembered(_suspects)
    for table in rows:
        yield from _unread_table(prd, [(top + number, mention) for number, mention in table])
    for line in loose:
        number = top + line.number
        if not (number in places.defining or prd.outline.is_set_aside(number)):
            yield from _unread_line(prd, places, number, line)
    for number, width in overfull:
        if top + number in places.defining:
            yield from map(Slip, overfull_row(prd, top + number, width))


_Table = list[tuple[int, Mention]]


def _suspects(chunk: Chunk) -> tuple[list[Line], list[_Table], list[tuple[int, int]]]:
    """List the lines that may open with an id, the rows outside any table, and the rows with extra cells."""
    # A weak one that repeats an id is dropped, as `**AC1;:**` is where AC12 was meant.
    opening = {item.first for item in chunk.definitions if item.table or not item.weak}
    loose: list[Line] = []
    tables: list[_Table] = []
    for line in chunk.lines:
        if line.number in opening or not line.is_prose or line.kind == "head":
            continue
        mention = leading_id(line.text) if line.text.startswith("|") and not line.cells else None
        if mention and mention.kind in _KINDS and not line.quoted and not only_ids(line.text):
            if not tables or tables[-1][-1][0] < line.number - 1:
                tables.append([])
            tables[-1].append((line.number, mention))
        elif _MAY_OPEN.match(line.text) and not only_ids(line.text):
            loose.append(line)
    rows = (item for item in chunk.definitions if item.table)
    return (
        loose,
        tables,
        [(item.first, len(item.table)) for item in rows if len(cells_of(item.source[0])) > len(item.table)],
    )


class _Places:
    """Works out which id a line would have, going by the definitions above and below it."""

    def __init__(self, prd: Document) -> None:
        self.prd = prd
        self.by_kind: dict[str, list[Requirement]] = defaultdict(list)
        for item in prd.requirements.all:
            self.by_kind[item.kind].append(item)

    @cached_property
    def defining(self) -> set[int]:
        return {item.first for item in self.prd.requirements.all}

    @cached_property
    def _dangling(self) -> dict[str, set[int]]:
        """The lines that cite each id which is not defined."""
        found = defaultdict(set)
        for number, ids in self.prd.requirements.unresolved.items():
            for mention in () if self.prd.outline.is_history(number) else ids:
                found[mention.id].add(number)
        return found

    def beside(self, number: int) -> Requirement | None:
        """Return a requirement that is defined within two lines of line `number`, or None."""
        items = self.prd.requirements.all
        index = bisect_left(items, number, key=lambda item: item.first)
        around = items[max(0, index - 1) : index + 1]
        return next((item for item in around if item.first - 2 <= number <= item.last + 2), None)

    def is_cited(self, name: str, number: int) -> bool:
        return bool(self._dangling.get(name, set()) - {number})

    def missing_at(self, number: int, kind: str) -> Iterator[tuple[str, Requirement | None]]:
        """Yield each undefined id that would fit the numbering at line `number`, such as AC3 after AC2.

        Each comes with the nearest definition of that kind, if any, whose formatting a fix can copy.
        """
        items, home = self.by_kind[kind], self.prd.use_case_at(number)
        index = bisect_left(items, number, key=lambda item: item.first)
        above = items[index - 1] if index else None
        below = next((item for item in items[index : index + 2] if item.first > number), None)
        is_local = home is not None and restarts(self.prd, kind)
        if is_local:
            above, below = (item if item and item.home == home else None for item in (above, below))
        counts = (_count(above) + 1 if above else 1, _count(below) - 1 if below else 0)
        for name in dict.fromkeys(f"{kind}{count}" for count in counts if count > 0):
            taken = [item for item in self.prd.requirements.named(name) if not is_local or item.home == home]
            if not taken and name not in self.prd.requirements.withdrawn:
                nearest = min(
                    filter(None, (above, below)), key=lambda item: abs(item.first - number), default=None
                )
                yield name, nearest


def _count(item: Requirement) -> int:
    number = item.summary.mention.number
    return int(number) if number.isdigit() else -1


def _unread_table(prd: Document, rows: _Table) -> Iterator[Slip]:
    first = rows[0][0]
    if prd.outline.is_set_aside(first):
        return
    near = prd.use_case_at(first)
    lost = []
    for _line, mention in rows:
        defined = prd.requirements.candidates(mention, near)
        if not any(item.home in (near, None) or near is None for item in defined):
            lost.append(mention.id)
    if lost and (diagnostic := broken_table(prd, first)):
        yield Slip(diagnostic, tuple(lost))


def _unread_line(prd: Document, places: _Places, number: int, line: Line) -> Iterator[Slip]:
    raw, home, beside = prd.lines[number], prd.use_case_at(number), places.beside(number)
    for name, neighbour in chain.from_iterable(places.missing_at(number, kind) for kind in _KINDS):
        if not (places.is_cited(name, number) or (neighbour and beside)):
            continue
        start = next(_starts(raw, [f"{home.id}-{name}", name] if home else [name]), None)
        if start is None:
            continue
        stands_out = start.has_a_mark or bool(line.cells) or line.bold or "**" in raw[: start.end]
        # A sentence may start with an id too, so it takes a citation or the look of the definitions around.
        if places.is_cited(name, number):
            is_meant = stands_out or line.kind == "item"
        else:
            is_meant = bool(stands_out and beside and _takes_after(prd, raw, beside))
        if is_meant:
            model = beside if beside and neighbour and abs(neighbour.first - number) > 2 else neighbour
            span, head = Span(number, 0, start.end), _head(prd, start.name, model, is_row=bool(line.cells))
            fixes = change_to(span, head) if head != raw[: start.end] else ()
            message = _("This is not read as {id}.").format(id=start.name)
            own = Diagnostic(Code.MALFORMED_REQUIREMENT, span, message, fixes)
            yield Slip(_lost_marker(prd, number, line, neighbour) or own, (name,))
            return


def _takes_after(prd: Document, raw: str, beside: Requirement) -> bool:
    """Tell whether a line starts with about the same markup as the neighbouring definition `beside`.

    A line whose id belongs to another series, such as FR1, FR2, does not count.
    """
    marks = _MARKS.match(prd.lines[beside.first])
    label = _LABEL.match(raw)
    has_its_marks = marks and marks[0].strip() and slipped_start(raw, marks[0])
    return bool(has_its_marks) and not (label and is_another_label(prd, label[1]))


def _lost_marker(prd: Document, number: int, line: Line, above: Requirement | None) -> Diagnostic | None:
    """Report a numbered list whose first marker is mistyped: its `2.` starts no item unless its `1.` does."""
    is_second = line.continues and prd.lines[number].startswith(("2. ", "2) "))
    if not (is_second and above and above.first < number <= above.last):
        return None
    span = Span(above.first, 0, id_span(prd, above.first).start)
    marker = "1" + prd.lines[number][1 : id_span(prd, number).start]
    message = _("This is not read as the start of a list, so the items under it are part of it.")
    return Diagnostic(Code.MALFORMED_REQUIREMENT, span, message, change_to(span, marker))


class _Start(NamedTuple):
    """A match of the id `name`, give or take one typo, at the start of a line.

    `end` is the column where the text after the id begins. `has_a_mark` says whether punctuation or markup,
    and not just space, separates the two.
    """

    name: str
    end: int
    has_a_mark: bool


def _starts(raw: str, names: list[str]) -> Iterator[_Start]:
    """Yield each way in which a typed line almost starts with one of `names`, the likeliest first."""
    leads = [lead for lead in range(min(len(raw), _LONGEST_LEAD)) if _is_a_lead(raw[:lead])]
    for name in names:
        places = []
        for lead in leads:
            for length in slipped_start(raw[lead:], name):
                places.append(slice(lead, lead + length))
        for place in sorted(places, key=lambda place: (raw[place] != name, not raw[place.start].isalnum())):
            after = _AFTER_ID.match(raw, place.stop)
            if not (after and after[0] and after.end() < len(raw)):
                continue
            # `AC:` may lack its number, but `AC liên quan` is other words.
            if after[0].strip() or re.search(r"\d", raw[place]):
                yield _Start(name, after.end(), bool(after[0].strip()))


def _is_a_lead(text: str) -> bool:
    """Tell whether text may lead up to an id: a list's marker, emphasis and at most one stray letter."""
    return sum(map(str.isalpha, text)) <= 1


def _head(prd: Document, name: str, neighbour: Requirement | None, *, is_row: bool) -> str:
    """Return the start of a definition of `name`, such as `**AC3:** `.

    It copies the formatting of `neighbour` if possible.
    """
    if neighbour and bool(neighbour.summary.table) == is_row:
        raw, span = prd.lines[neighbour.first], id_span(prd, neighbour.first)
        after = _AFTER_ID.match(raw, span.end)
        return raw[: span.start] + name + (after[0] if after else "")
    return f"| {name} | " if is_row else f"**{name}:** "


def _misnumbered(prd: Document, places: _Places) -> Iterator[Slip]:
    """Report a mistyped number, as `AC33` between AC2 and AC4 where something cites AC3 and nothing AC33."""
    for items in places.by_kind.values():
        for above, item in zip([None, *items], items, strict=False):
            if _count(item) == (_count(above) if above else 0) + 1 or item.summary.role:
                continue
            for name, _neighbour in places.missing_at(item.first, item.kind):
                if (
                    within_a_slip(item.id, name)
                    and places.is_cited(name, item.first)
                    and _is_out_of_turn(prd, items, item)
                ):
                    for mention, span in placed_ids(prd.lines[item.first], item.first)[:1]:
                        meant = mention.written.removesuffix(mention.id) + name
                        message = _("{id} stands in the place of {missing}, which is cited and not defined.")
                        text = message.format(id=item.id, missing=name)
                        yield Slip(Diagnostic(Code.MALFORMED_REQUIREMENT, span, text, change_to(span, meant)))
                    break


def _is_out_of_turn(prd: Document, items: list[Requirement], item: Requirement) -> bool:
    """Tell whether a requirement's number is out of sequence with its neighbours' in `items`.

    A gap such as a deleted requirement leaves, as in AC1, AC3, AC4, is not out of sequence.
    """
    index = bisect_left(items, item.first, key=lambda other: other.first)
    below = items[index + 1 : index + 2]
    above = _count(items[index - 1]) if index else 0
    if below and _count(below[0]) > above:
        return not above < _count(item) < _count(below[0])
    is_cited = sum(mention.id == item.id for mention in cited_ids(prd.chunks)) > 1
    return not (is_cited and above < _count(item) <= above + 2)
