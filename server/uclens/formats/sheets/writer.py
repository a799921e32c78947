"""Test cases as a workbook or as CSV, in which every cell is text."""

import csv
import io
import re
from collections.abc import Iterable

from uclens.formats.packages import ZIP
from uclens.formats.sheets.columns import TO_FILL_IN, Cells, Column
from uclens.formats.sheets.grids import Grid, read_grids
from uclens.formats.text import printable

FORMULA_SIGNS = ("=", "+", "-", "@")
_LONGEST_CELL = 32_767
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def as_csv(cases: list[Cells]) -> bytes:
    return _csv(
        [f"'{cell}" if cell.startswith(FORMULA_SIGNS) else cell for cell in row] for row in _rows(cases)
    )


def as_workbook(cases: list[Cells]) -> bytes:
    # openpyxl takes a while to import, and few commands need it.
    from uclens.formats.sheets.workbook import write_workbook

    return write_workbook(_rows(cases))


def is_as_exported(data: bytes) -> bool:
    """Nothing is filled in, and no spreadsheet has saved it, with whatever comments, colours or corrections.

    Raises `Unreadable`.
    """
    from uclens.formats.sheets.workbook import was_last_saved_by_us

    grids = list(read_grids(data).values())
    if len(grids) != 1 or not _is_unused(grids[0]):
        return False
    return was_last_saved_by_us(data) if data.startswith(ZIP) else data == _csv(grids[0].values())


def _is_unused(grid: Grid) -> bool:
    columns = list(Column)
    header, *rows = grid.values() or [[]]
    if header not in ([column.english for column in columns], [column.vietnamese for column in columns]):
        return False
    filled = {index for row in rows for index, cell in enumerate(row) if cell}
    return all(index < len(columns) and columns[index] not in TO_FILL_IN for index in filled)


def cell_text(text: str) -> str:
    """What a cell can hold of it."""
    text = _NOT_IN_XML.sub(" ", "\n".join(map(printable, text.split("\n")))).strip()
    return text if len(text) <= _LONGEST_CELL - 1 else text[: _LONGEST_CELL - 4] + "..."


def _rows(cases: list[Cells]) -> list[list[str]]:
    body = ([cell_text(case.get(column, "")) for column in Column] for case in cases)
    return [[column.heading for column in Column], *body]


def _csv(rows: Iterable[list[str]]) -> bytes:
    """With a BOM, without which Excel takes UTF-8 for a legacy code page."""
    text = io.StringIO()
    # A spreadsheet may split at semicolons too, and so start a cell in the middle of one without quotes.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode("utf-8-sig")
