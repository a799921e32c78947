"""How much a sheet may hold. A workbook can show one long text in any number of cells."""

from uclens.formats.packages import MAX_MARKUP_MB, MEGABYTE, Unreadable
from uclens.i18n import _

MAX_CELLS = 1_000_000
MAX_CHARACTERS = MAX_MARKUP_MB * MEGABYTE


class SheetSize:
    """Of the rows that have been read from one file."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def counted(self, row: list[str]) -> list[str]:
        """Raises `Unreadable`."""
        self._cells += len(row)
        self._characters += sum(map(len, row))
        if self._cells > MAX_CELLS or self._characters > MAX_CHARACTERS:
            message = _("has more than {cells:,} cells or {characters:,} characters; split it")
            raise Unreadable(message.format(cells=MAX_CELLS, characters=MAX_CHARACTERS))
        return row
