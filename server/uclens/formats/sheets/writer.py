"""Test cases as a workbook or as CSV, in which every cell is text."""

import csv
import io
import re

from uclens.formats.sheets.columns import Cells, Column
from uclens.formats.text import printable

FORMULA_SIGNS = ("=", "+", "-", "@")
_LONGEST_CELL = 32_767
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def as_csv(cases: list[Cells]) -> bytes:
    """With a BOM, without which Excel takes UTF-8 for a legacy code page."""
    text = io.StringIO()
    rows = ([f"'{cell}" if cell.startswith(FORMULA_SIGNS) else cell for cell in row] for row in _rows(cases))
    # A spreadsheet may split at semicolons too, and so start a cell in the middle of one without quotes.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def as_workbook(cases: list[Cells]) -> bytes:
    # openpyxl takes a while to import, and few commands need it.
    from uclens.formats.sheets.workbook import write_workbook

    return write_workbook(_rows(cases))


def cell_text(text: str) -> str:
    """What a cell can hold of it."""
    text = _NOT_IN_XML.sub(" ", "\n".join(map(printable, text.split("\n")))).strip()
    return text if len(text) <= _LONGEST_CELL - 1 else text[: _LONGEST_CELL - 4] + "..."


def _rows(cases: list[Cells]) -> list[list[str]]:
    body = ([cell_text(case.get(column, "")) for column in Column] for case in cases)
    return [[column.heading for column in Column], *body]
