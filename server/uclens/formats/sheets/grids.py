"""From a file's bytes to rows of text, however a spreadsheet saved it."""

import codecs
import csv
import io
from contextlib import suppress
from itertools import islice, product

from uclens.formats.packages import COMPOUND_FILE, ZIP, Unreadable
from uclens.formats.sheets.columns import header_in
from uclens.formats.sheets.size import SheetSize
from uclens.i18n import _

Grid = dict[int, list[str]]
"""The rows that hold anything, by the number that a spreadsheet shows."""

_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument"
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DELIMITERS, _QUOTES = ",;\t|: ", "\"'"
_ROWS_SAMPLED, _CHARACTERS_SAMPLED = 200, 500_000


def read_grids(data: bytes) -> dict[str, Grid]:
    """By worksheet; that of a CSV has no name. Raises `Unreadable`."""
    if data.startswith(COMPOUND_FILE) or (data.startswith(ZIP) and _OPEN_DOCUMENT in data[:100]):
        raise Unreadable(_("an .xls or .ods file; open it, and save it as .xlsx"))
    if data.startswith(ZIP + b"\3\4"):
        # openpyxl takes a while to import, and few commands need it.
        from uclens.formats.sheets.workbook import read_workbook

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
    """How many columns these marks find in the header, and what share of the rows they make as wide.

    `csv.Sniffer` is misled by a title, and by the commas and line ends in steps.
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
