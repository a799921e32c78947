"""The testers' sheet: test cases written as text, and read back wherever rows and columns were moved."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, product

from uclens.base.i18n import _
from uclens.base.packages import COMPOUND_FILE, ZIP, Unreadable
from uclens.base.text import one_line, printable
from uclens.features.ledger import RecordedResult, read_result
from uclens.results.sheets.columns import TO_FILL_IN, Cells, Column, SheetSize, header_in, results_to_pick

Grid = dict[int, list[str]]
"""The rows that hold anything, by the number that a spreadsheet shows."""

_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument"
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DELIMITERS, _QUOTES = ",;\t|: ", "\"'"
_ROWS_SAMPLED, _CHARACTERS_SAMPLED = 200, 500_000
FORMULA_SIGNS = ("=", "+", "-", "@")
_LONGEST_CELL = 32_767
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
_DASHES = ("-", "–", "—")


def read_grids(data: bytes) -> dict[str, Grid]:
    """Read a workbook or a CSV into a grid for each worksheet, by name.

    The one grid of a CSV has an empty name. Raises `Unreadable`.
    """
    if data.startswith(COMPOUND_FILE) or (data.startswith(ZIP) and _OPEN_DOCUMENT in data[:100]):
        raise Unreadable(_("an .xls or .ods file; open it, and save it as .xlsx"))
    if data.startswith(ZIP + b"\3\4"):
        # openpyxl takes a while to import, and few commands need it.
        from uclens.results.sheets.workbook import read_workbook

        return read_workbook(data)
    # Ids and fingerprints are ASCII. `entries_in` refuses the file if a letter that it needs is lost.
    return {"": _read_csv(data.decode("utf-16" if data.startswith(_UTF_16) else "utf-8-sig", "replace"))}


def _read_csv(text: str) -> Grid:
    start = text[:_CHARACTERS_SAMPLED]
    delimiter, quote = max(product(_DELIMITERS, _QUOTES), key=lambda marks: _fit(start, *marks))
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quotechar=quote, strict=True)
    grid, number, size = {}, 0, SheetSize()
    try:
        for number, row in enumerate(rows, 1):
            if any(row):
                grid[number] = size.counted(row)
    except csv.Error:
        message = _("row {row} is cut off, or has a stray quotation mark; save the sheet again")
        raise Unreadable(message.format(row=number + 1)) from None
    return grid


def _fit(text: str, delimiter: str, quote: str) -> tuple[int, float]:
    """Score how well a delimiter and a quote character parse the start of a CSV; higher is better.

    The score is the number of known columns in the header, then the share of rows as wide as the header.
    `csv.Sniffer` is not used, since a title row, or commas and line breaks in steps, mislead it.
    """
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quotechar=quote)
    sample: list[list[str]] = []
    with suppress(csv.Error):
        sample.extend(islice(filter(any, rows), _ROWS_SAMPLED))
    for index, row in enumerate(sample):
        if header := header_in(row):
            widths = [len(below) for below in sample[index:]]
            is_quoted_otherwise = row[header[next(iter(header))][0]].startswith(tuple(_QUOTES))
            return len(header), 0 if is_quoted_otherwise else widths.count(len(row)) / len(widths)
    return 0, 0


def as_csv(cases: list[Cells]) -> bytes:
    return _csv(map(_without_formulas, _rows(cases)))


def _without_formulas(row: list[str]) -> list[str]:
    """Put an apostrophe before each cell that a spreadsheet would take for a formula."""
    return [f"'{cell}" if cell.startswith(FORMULA_SIGNS) else cell for cell in row]


def as_workbook(cases: list[Cells]) -> bytes:
    # openpyxl takes a while to import, and few commands need it.
    from uclens.results.sheets.workbook import write_workbook

    return write_workbook(_rows(cases))


def is_as_exported(data: bytes) -> bool:
    """Tell whether a sheet is untouched since its export.

    Nothing may be filled in, and no spreadsheet may have saved it, since that may have added comments,
    colours or corrections. Raises `Unreadable`.
    """
    from uclens.results.sheets.workbook import was_last_saved_by_us

    grids = list(read_grids(data).values())
    if len(grids) != 1 or not _is_unused(grids[0]):
        return False
    return was_last_saved_by_us(data) if data.startswith(ZIP) else data == _csv(grids[0].values())


def _is_unused(grid: Grid) -> bool:
    columns = list(Column)
    header, *rows = grid.values() or [[]]
    if header not in ([column.english for column in columns], [column.vietnamese for column in columns]):
        return False
    filled: set[int] = set()
    for row in rows:
        filled.update(index for index, cell in enumerate(row) if cell)
    return all(index < len(columns) and columns[index] not in TO_FILL_IN for index in filled)


def cell_text(text: str) -> str:
    """Make a text fit for a cell: blank the characters that a cell cannot hold, and cut it if too long."""
    text = _NOT_IN_XML.sub(" ", "\n".join(map(printable, text.split("\n")))).strip()
    return text if len(text) <= _LONGEST_CELL - 1 else text[: _LONGEST_CELL - 4] + "..."


def _rows(cases: list[Cells]) -> list[list[str]]:
    rows = [[column.heading for column in Column]]
    for case in cases:
        rows.append([cell_text(case.get(column, "")) for column in Column])
    return rows


def _csv(rows: Iterable[list[str]]) -> bytes:
    """Write rows as CSV, with a BOM, without which Excel takes UTF-8 for a legacy code page."""
    text = io.StringIO()
    # A spreadsheet may split at semicolons too, and so start a cell in the middle of one without quotes.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


@dataclass(frozen=True)
class Entry:
    """A row with something under `Result`."""

    worksheet: str
    """The name of the row's worksheet. It is empty where the file has only one."""
    row: int
    cells: Cells
    """The row's cells, each on one line, for only the columns that the sheet has."""

    def get(self, column: Column) -> str:
        return self.cells.get(column, "")

    @property
    def note(self) -> str:
        """The row's note, after the remark of a result such as `Fail (BUG-7)`."""
        return "; ".join(filter(None, [read_result(self.get(Column.RESULT))[1], self.get(Column.NOTE)]))

    def result(self) -> RecordedResult:
        """Return the outcome in the row's `Result` cell.

        Raises `Unreadable` for an unknown word or a qualified pass, such as `Pass?` or
        `Pass (fail on Safari)`.
        """
        text = self.get(Column.RESULT)
        if (result := read_result(text)[0]) is None:
            message = _("“{text}” is no result; write one of {words}")
            raise Unreadable(message.format(text=text[:60], words=", ".join(results_to_pick())))
        return result


def entries_in(grids: dict[str, Grid]) -> list[Entry]:
    """List the rows that have a result, passing over worksheets without a header.

    Raises `Unreadable` if none has one.
    """
    rows: list[list[str]] = []
    for grid in grids.values():
        rows += grid.values()
    if not any(map(header_in, rows)):
        _refuse_lost_letters(chain.from_iterable(rows))
        raise Unreadable(_("no row names the columns ID and Result, as that of `uclens export` does"))
    entries = []
    for name, grid in grids.items():
        for number, cells in _under_a_header(grid):
            if cells[Column.RESULT]:
                entries.append(Entry(name if len(grids) > 1 else "", number, cells))
    for column in TO_FILL_IN:
        _refuse_lost_letters(entry.get(column) for entry in entries)
    return entries


def _refuse_lost_letters(cells: Iterable[str]) -> None:
    if any("\N{REPLACEMENT CHARACTER}" in cell for cell in cells):
        message = _(
            "not UTF-8: a plain “CSV” is saved in a legacy code page, which loses letters. "
            "Save the workbook as .xlsx, or as “CSV UTF-8”"
        )
        raise Unreadable(message)


def _under_a_header(grid: Grid) -> Iterator[tuple[int, Cells]]:
    """Yield the number and the cells of each row below a header. A header holds until the next one."""
    places: dict[Column, list[int]] = {}
    for number, row in grid.items():
        if header := header_in(row):
            places = header
            if len(places[Column.RESULT]) > 1:
                names = ", ".join(f"“{one_line(row[index])}”" for index in sorted(places[Column.RESULT]))
                message = _(
                    "row {row} has several columns of results ({names}); keep one, and rename the others"
                )
                raise Unreadable(message.format(row=number, names=names))
        elif places:
            yield number, {column: _cell(row, indexes[0]) for column, indexes in places.items()}


def _cell(row: list[str], index: int) -> str:
    text = one_line(row[index]) if index < len(row) else ""
    text = text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_SIGNS) else text
    return "" if text in _DASHES else text
