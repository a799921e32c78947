"""What testers filled in, wherever they moved the rows and the columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from uclens.formats.packages import Unreadable
from uclens.formats.result_words import RecordedResult, read_result
from uclens.formats.sheets.columns import TO_FILL_IN, Cells, Column, header_in, results_to_pick
from uclens.formats.sheets.grids import Grid
from uclens.formats.sheets.writer import FORMULA_SIGNS
from uclens.formats.text import one_line
from uclens.i18n import _

_DASHES = ("-", "–", "—")


@dataclass(frozen=True)
class Entry:
    """A row with something under `Result`."""

    worksheet: str
    """Empty where the file has only one."""
    row: int
    cells: Cells
    """Each on one line. Only the columns that the sheet has."""

    def get(self, column: Column) -> str:
        return self.cells.get(column, "")

    @property
    def note(self) -> str:
        """With the remark in `Fail (BUG-7)`."""
        return "; ".join(filter(None, [read_result(self.get(Column.RESULT))[1], self.get(Column.NOTE)]))

    def result(self) -> RecordedResult:
        """Raises `Unreadable`, also for `Pass?` and `Pass (fail on Safari)`."""
        text = self.get(Column.RESULT)
        if (result := read_result(text)[0]) is None:
            message = _("“{text}” is no result; write one of {words}")
            raise Unreadable(message.format(text=text[:60], words=", ".join(results_to_pick())))
        return result


def entries_in(grids: dict[str, Grid]) -> list[Entry]:
    """Worksheets without a header are passed over. Raises `Unreadable` if none has one."""
    rows = [row for grid in grids.values() for row in grid.values()]
    if not any(map(header_in, rows)):
        _refuse_lost_letters(cell for row in rows for cell in row)
        raise Unreadable(_("no row names the columns ID and Result, as that of `uclens export` does"))
    entries = [
        Entry(name if len(grids) > 1 else "", number, cells)
        for name, grid in grids.items()
        for number, cells in _under_a_header(grid)
        if cells[Column.RESULT]
    ]
    _refuse_lost_letters(entry.get(column) for entry in entries for column in TO_FILL_IN)
    return entries


def _refuse_lost_letters(cells: Iterable[str]) -> None:
    if any("\N{REPLACEMENT CHARACTER}" in cell for cell in cells):
        message = _(
            "not UTF-8: a plain “CSV” is saved in a legacy code page, which loses letters. "
            "Save the workbook as .xlsx, or as “CSV UTF-8”"
        )
        raise Unreadable(message)


def _under_a_header(grid: Grid) -> Iterator[tuple[int, Cells]]:
    """A header holds until the next one."""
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
