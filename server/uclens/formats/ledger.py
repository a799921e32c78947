"""The ledger: a tab-separated row for each scenario, with results that cannot be regenerated."""

import re
from collections.abc import Container
from dataclasses import dataclass
from sys import intern

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, whole_line
from uclens.formats.conflicts import conflict_to_sync, first_marker
from uclens.formats.text import one_line
from uclens.i18n import _

EMPTY = "—"
COLUMNS = (
    "sc_id", "sc_title", "spec_ver", "gen_ver", "implemented_by", "test_count", "test_classes",
    "dev_selftest", "dev_selftest_at", "qc_status", "qc_run_at", "qc_owner", "qc_blocked_by",
    "prd_version", "bdd_version", "tech_doc_revision", "fe_tech_doc_revision", "prd_status", "uc_status",
    "fe_phase", "status", "last_updated", "service", "design_spec_version",
)  # fmt: skip

RESULTS = {"dev_selftest": "dev_selftest_at", "qc_status": "qc_run_at"}
"""The columns of results, each with that of its date."""
_WORK = ("gen_ver", "implemented_by", "test", "dev_", "qc_")
_NUMBER = r"v?\d[\d.]*"
_SHAPES = {
    "spec_ver": _NUMBER,
    "gen_ver": _NUMBER,
    "test_count": _NUMBER,
    "status": r"\D.*",
    "last_updated": r".*\d.*",
}
_SCENARIO_ID = re.compile(r"SC-?(\d{1,6})$", re.I)

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Row:
    """One scenario's line of a ledger."""

    cells: dict[str, str]
    """By the column's name in lower case, as they stand in the file."""
    line: int = 0

    def get(self, column: str) -> str:
        """Empty where the cell is."""
        value = _unquoted(self.cells.get(column, ""))
        return "" if value in (EMPTY, "-", "–") else value

    @property
    def number(self) -> int:
        match = _SCENARIO_ID.search(self.get("sc_id"))
        return int(match[1]) if match else 0

    @property
    def results(self) -> dict[str, str]:
        return {column: self.get(column) for column in RESULTS if self.get(column) not in ("", "not_run")}

    @property
    def has_work(self) -> bool:
        """It records code, tests or QC, or something in a column of the team's own."""
        ours = (name for name in self.cells if name.startswith(_WORK))
        theirs = (name for name in self.cells if name not in COLUMNS)
        return any(self.get(name) not in ("", "0", "not_run") for name in ours) or any(map(self.get, theirs))

    def changed(self, **values: str) -> "Row":
        """Only the columns that the file has take a value."""
        new = {
            name: cell(value)
            for name, value in values.items()
            if name in self.cells and value != self.get(name)
        }
        return Row(self.cells | new, self.line)


@dataclass(frozen=True)
class Ledger:
    """The rows of one feature, under the file's own header."""

    header: tuple[str, ...] = COLUMNS
    rows: tuple[Row, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    def empty_row(self) -> Row:
        return Row(dict.fromkeys(_names(self.header), EMPTY))

    def version_of(self, number: int) -> str:
        return next((row.get("spec_ver") for row in self.rows if row.number == number), "")

    def render(self) -> str:
        lines = [self.header, *(row.cells.values() for row in self.rows)]
        return "".join("\t".join(line) + "\n" for line in lines)


def cell(text: str) -> str:
    """One cell that a spreadsheet neither runs as a formula nor reads as a quoted field."""
    text = one_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text or EMPTY


def _unquoted(text: str) -> str:
    """A spreadsheet may put any cell in quotes."""
    text = text.strip()
    return text[1:-1].replace('""', '"') if text.startswith('"') and _QUOTED_CELL.fullmatch(text) else text


def read_ledger(text: str, *, repeats: bool = False) -> Ledger:
    """With `repeats`, a scenario may have several rows, as it does where a merge kept both sides."""
    lines = text.split("\n")
    filled = [(number, line) for number, line in enumerate(lines) if line.strip()]
    if not filled:
        return Ledger()

    def malformed(number: int, message: str) -> Diagnostic:
        return Diagnostic(Code.MALFORMED_LEDGER, whole_line(lines, number), message)

    if (marker := first_marker(text)) is not None:
        return Ledger(diagnostics=(conflict_to_sync(Code.MALFORMED_LEDGER, lines, marker),))
    header = tuple(filled[0][1].split("\t"))
    names = _names(header)
    if not {"sc_id", "spec_ver"} <= set(names):
        message = _("the first line must name the columns, sc_id and spec_ver among them, with tabs between")
        return Ledger(diagnostics=(malformed(filled[0][0], message),))
    rows: list[Row] = []
    numbers: set[int] = set()
    diagnostics = []
    for number, line in filled[1:]:
        cells = line.split("\t")
        while len(cells) > len(names) and not cells[-1].strip():
            cells.pop()
        row = Row(dict(zip(names, map(intern, cells), strict=False)), number)
        if len(cells) != len(names):
            message = _("the row has {found} cells and the header {expected}")
            diagnostics.append(malformed(number, message.format(found=len(cells), expected=len(names))))
        elif fault := _row_fault(row, () if repeats else numbers):
            diagnostics.append(malformed(number, fault))
        else:
            rows.append(row)
            numbers.add(row.number)
    return Ledger(header, tuple(rows), tuple(diagnostics))


def _row_fault(row: Row, earlier: Container[int]) -> str:
    if not row.number:
        return _("the row's sc_id is not a scenario id")
    if row.number in earlier:
        return _("{id} has a row already").format(id=row.get("sc_id"))
    for column, shape in _SHAPES.items():
        if row.get(column) and not re.fullmatch(shape, row.get(column), re.I):
            message = _("{column} cannot hold “{value}”: the row's cells may have shifted")
            return message.format(column=column, value=one_line(row.get(column)))
    return ""


def _names(header: tuple[str, ...]) -> list[str]:
    """A name that repeats is told apart by its position, so that its cells are kept too."""
    names = [_unquoted(name).lower() for name in header]
    return [name if names.index(name) == index else f"{name} {index}" for index, name in enumerate(names)]
