"""Tables of requirements that a slip has broken, or whose rows lose words."""

import re
from collections.abc import Iterator

from uclens.checks.words import change_to
from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Fix, whole_line
from uclens.formats.documents.document import Document
from uclens.formats.text import CELL_EDGE
from uclens.i18n import _

_DASHES = re.compile(r"\s*:?-+:?\s*")


def cells_of(raw: str) -> list[str]:
    cells = CELL_EDGE.split(raw.strip())
    return cells[cells[0] == "" : len(cells) - (cells[-1] == "")]


def broken_table(prd: Document, row: int) -> Diagnostic | None:
    """`row` is the first row with an id of a table that Markdown takes for a paragraph."""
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
    """Markdown drops the cells that the header has no column for."""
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
