"""Writes and reads the testers' sheet as an .xlsx file. Only this module knows openpyxl."""

import io
import textwrap
import warnings
from datetime import date
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from uclens.base.i18n import _
from uclens.base.packages import Unreadable, refuse_unfit
from uclens.results.sheets.columns import TO_FILL_IN, Column, SheetSize, results_to_pick

MAX_ELEMENTS = 2_000_000
_LETTERS = {column: get_column_letter(number) for number, column in enumerate(Column, 1)}
_RESULT_COLOURS = ("C6EFCE", "FFC7CE", "D9D9D9")
_TO_FILL_IN_COLOUR = "FFF9E5"
_TEXT = "@"
_LINE_HEIGHT, _PADDING, _TALLEST_ROW = 15, 4, 409
"""The measures of a row, in points. Excel allows no taller row than the last."""
_OUR_NAME = "uclens"
_COLUMNS_READ = 256
_LAST_ROW = 1_048_576


def write_workbook(rows: list[list[str]]) -> bytes:
    """Write rows as a workbook for testers to fill in. The first row is the header."""
    workbook, data = Workbook(), io.BytesIO()
    workbook.properties.creator = workbook.properties.lastModifiedBy = _OUR_NAME
    sheet = workbook.worksheets[0]
    sheet.title = _("Test cases")
    for style in _styles():
        workbook.add_named_style(style)
    for number, row in enumerate(rows, 1):
        for index, (column, text) in enumerate(zip(Column, row, strict=True), 1):
            cell = sheet.cell(number, index, text or None)
            # Or openpyxl makes a formula of `=1+1`, and an error of `#N/A`.
            cell.data_type = "s" if text else "n"
            cell.style = "Column name" if number == 1 else _style_of(column)
        sheet.row_dimensions[number].height = _height_of(row)
    _lay_out(sheet)
    _offer_results(sheet, f"{_LETTERS[Column.RESULT]}2:{_LETTERS[Column.RESULT]}{len(rows)}")
    workbook.save(data)
    return data.getvalue()


def _styles() -> list[NamedStyle]:
    line = Side(style="thin", color="BFBFBF")

    def style(name: str, fill: str = "", ink: str = "000000", number_format: str = _TEXT) -> NamedStyle:
        return NamedStyle(
            name,
            font=Font(name="Calibri", size=11, color=ink, bold=name == "Column name"),
            fill=PatternFill("solid", fgColor=fill) if fill else PatternFill(),
            border=Border(left=line, right=line, top=line, bottom=line),
            alignment=Alignment(horizontal="left", vertical="top", wrap_text=True),
            number_format=number_format,
        )

    return [
        style("Column name", fill="1F3864", ink="FFFFFF"),
        style("Case"),
        style("Fingerprint", ink="767676"),
        style("To fill in", fill=_TO_FILL_IN_COLOUR),
        # A CSV gets a date as it is shown, and this way of showing it has one reading.
        style("Day", fill=_TO_FILL_IN_COLOUR, number_format="yyyy-mm-dd"),
    ]


def _style_of(column: Column) -> str:
    special = {Column.DATE: "Day", Column.FINGERPRINT: "Fingerprint"}
    return special.get(column, "To fill in" if column in TO_FILL_IN else "Case")


def _height_of(row: list[str]) -> int:
    """Work out a row's height, since LibreOffice does not fit a row to its wrapped text on opening."""
    lines = max(_wrapped_lines(text, column) for column, text in zip(Column, row, strict=True))
    return min(lines * _LINE_HEIGHT + _PADDING, _TALLEST_ROW)


def _wrapped_lines(text: str, column: Column) -> int:
    count = 0
    for line in text.split("\n"):
        count += 1 if len(line) < column.width else len(textwrap.wrap(line, column.width - 1)) or 1
    return count


def _lay_out(sheet: Worksheet) -> None:
    for column, letter in _LETTERS.items():
        sheet.column_dimensions[letter].width = column.width
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = sheet.dimensions
    sheet.print_title_rows = "1:1"
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToHeight = 0
    sheet.page_margins = PageMargins(left=0.3, right=0.3, top=0.4, bottom=0.4, header=0.2, footer=0.2)
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)


def _offer_results(sheet: Worksheet, cells: str) -> None:
    """Give the cells a list of results to pick from, with colours. Other words may still be typed."""
    words = results_to_pick()
    choice = DataValidation(type="list", formula1=f'"{",".join(words)}"', allow_blank=True)
    choice.add(cells)
    sheet.add_data_validation(choice)
    for word, colour in zip(words, _RESULT_COLOURS, strict=True):
        look = DifferentialStyle(fill=PatternFill(bgColor=colour))
        sheet.conditional_formatting.add(
            cells, Rule("cellIs", operator="equal", formula=[f'"{word}"'], dxf=look)
        )


def was_last_saved_by_us(data: bytes) -> bool:
    """Tell whether uclens was the last to save a workbook. It must be one that `read_workbook` reads."""
    with warnings.catch_warnings(action="ignore"):
        workbook = load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
    return bool(workbook.properties.lastModifiedBy == _OUR_NAME)


def read_workbook(data: bytes) -> dict[str, dict[int, list[str]]]:
    """Read each worksheet's rows that hold anything, by their number. A formula gives its last value."""
    try:
        with ZipFile(io.BytesIO(data)) as package:
            refuse_unfit(package, MAX_ELEMENTS)
        # openpyxl warns of what it would lose on saving.
        with warnings.catch_warnings(action="ignore"):
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            size = SheetSize()
            return {sheet.title: _rows(sheet, size) for sheet in workbook.worksheets}
    except Unreadable:
        raise
    except Exception as error:  # Damage shows as whatever zipfile, zlib, expat or openpyxl happens to raise.
        raise Unreadable(_("damaged, or no Excel workbook; open it, and save it as .xlsx")) from error


def _rows(sheet: Worksheet, size: SheetSize) -> dict[int, list[str]]:
    # With limits of our own, since some programs state a worksheet's size wrongly.
    rows = sheet.iter_rows(max_row=_LAST_ROW, max_col=_COLUMNS_READ, values_only=True)
    found = {}
    for number, row in enumerate(rows, 1):
        if any(row):
            last = max(index for index, value in enumerate(row) if value is not None)
            found[number] = size.counted(list(map(_text, row[: last + 1])))
    return found


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    return "" if value is None else unescape(str(value))
