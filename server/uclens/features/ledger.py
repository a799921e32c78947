"""The ledger, with a row for each scenario; and the words and dates in which results are typed."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from itertools import pairwise
from sys import intern
from typing import Literal

from uclens.base.codes import Code
from uclens.base.conflicts import conflict_to_sync, first_marker
from uclens.base.diagnostics import Diagnostic, whole_line
from uclens.base.i18n import _
from uclens.base.packages import Unreadable
from uclens.base.text import fold, label, one_line

_TIME = re.compile(r"(?:t|,? )\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_PATTERNS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y",
    "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %d %y",
    "ngay %d thang %m nam %Y", "%d thang %m nam %Y", "%d thang %m %Y", "%d thg %m %Y",
)  # fmt: skip
_SERIAL = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
"""Matches a spreadsheet's count of days, which is what is left of a date whose cell lost its format."""
_DAY_ZERO = date(1899, 12, 30)
RecordedResult = Literal["pass", "fail", "blocked", "not_run"]

_PASS = "pass|passed|passing|ok|p|success|dat|da dat|thanh cong|✅|✓|✔"
_FAIL = "fail|failed|failing|failure|ng|nok|not ok|f|❌|✗|✘|khong dat|chua dat|that bai|khong thanh cong|loi"
_BLOCKED = "blocked|block|bi chan|bi block|chan"
_NOT_RUN = (
    "not run|untested|not tested|skip|skipped|pending|todo|in progress|n a|na"
    "|chua chay|chua test|chua kiem thu|bo qua"
)
_MEANINGS: dict[str, RecordedResult] = {
    **dict.fromkeys(_PASS.split("|"), "pass"),
    **dict.fromkeys(_FAIL.split("|"), "fail"),
    **dict.fromkeys(_BLOCKED.split("|"), "blocked"),
    **dict.fromkeys(_NOT_RUN.split("|"), "not_run"),
}
_BEFORE_A_REMARK = re.compile(r"[(:;,]|\s[-–—]|[-–—]\s")
_HEDGE = re.compile(r"\b(?:fail\w*|not|no|but|except|only|partly|partial\w*|bug|khong|chua|nhung|tru|loi)\b")
EMPTY = "—"
COLUMNS = (
    "sc_id", "sc_title", "spec_ver", "gen_ver", "implemented_by", "test_count", "test_classes",
    "dev_selftest", "dev_selftest_at", "qc_status", "qc_run_at", "qc_owner", "qc_blocked_by",
    "prd_version", "bdd_version", "tech_doc_revision", "fe_tech_doc_revision", "prd_status", "uc_status",
    "fe_phase", "status", "last_updated", "service", "design_spec_version",
)  # fmt: skip

RESULTS = {"dev_selftest": "dev_selftest_at", "qc_status": "qc_run_at"}
"""The columns that hold results, each with the column of its date."""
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


def day_meant(text: str, today: date, exported: date | None = None) -> date:
    """Parse a date that a tester typed. Raise `Unreadable` if it is invalid, ambiguous or in the future.

    For a text such as `03/04/2026`, a reading between `exported` (the day of the sheet's export) and today is
    preferred. Tomorrow is accepted and returned as today, since the tester's time zone may be ahead.
    """
    days = readings(text)
    days = tuple(day for day in days if (exported or date.min) <= day <= today + timedelta(days=1)) or days
    if not days:
        raise Unreadable(_("“{text}” is no date; write it like {today}").format(text=text, today=today))
    if len(days) > 1:
        message = _("“{text}” may be {one} or {other}; write the one that is meant")
        raise Unreadable(message.format(text=text, one=days[0], other=days[1]))
    if days[0] > today + timedelta(days=1):
        raise Unreadable(_("{day} is in the future").format(day=days[0]))
    return min(days[0], today)


@lru_cache(maxsize=256)  # A ledger's rows have few different dates, and each pattern is slow to try.
def readings(text: str) -> tuple[date, ...]:
    """List the days that a text may mean, in order."""
    if serial := _SERIAL.fullmatch(text):
        return (_DAY_ZERO + timedelta(days=int(serial[1])),)
    words = " ".join(re.findall(r"[^\W_]+", _WEEKDAY.sub("", _TIME.sub("", fold(text)))))
    days = set()
    for pattern in ("%Y%m%d",) if re.fullmatch(r"\d{8}", words) else _PATTERNS:
        with suppress(ValueError):
            days.add(datetime.strptime(words, pattern).date())
    return tuple(sorted(days))


@lru_cache(maxsize=256)
def read_result(text: str) -> tuple[RecordedResult | None, str]:
    """Split a cell such as `Fail - BUG-7` into its result and its remark.

    The result is None for an unknown word, and for a pass with a reservation: `Pass?`, `OK (not tested)`.
    """
    word = _BEFORE_A_REMARK.split(text, maxsplit=1)[0]
    remark = text[len(word) :].strip(" :;,-–—")
    remark = remark[1:-1] if remark.startswith("(") and remark.endswith(")") else remark
    result = _meaning(word)
    if result is None and _meaning(text.partition(" ")[0]) == "fail":
        result, remark = "fail", text.partition(" ")[2]
    words = re.findall(r"\w{2,}|[^\w\s]", text)
    others = set(map(_meaning, [*words, *map(" ".join, pairwise(words))])) - {None, result}
    if result == "pass" and (others or "?" in text or _HEDGE.search(fold(remark))):
        return None, remark
    return (None if result == "not_run" and "fail" in others else result), remark


def result_meant(text: str) -> RecordedResult | None:
    return read_result(text)[0]


def _meaning(word: str) -> RecordedResult | None:
    return _MEANINGS.get(label(word) or word.strip().rstrip("\ufe0f"))


@dataclass(frozen=True)
class Row:
    """One scenario's line of a ledger."""

    cells: dict[str, str]
    """The cells as they stand in the file, by their column's name in lower case."""
    line: int = 0

    def get(self, column: str) -> str:
        """Return a cell's value without any quotes. It is empty if the cell is missing, blank or a dash."""
        value = _unquoted(self.cells.get(column, ""))
        return "" if value in (EMPTY, "-", "–") else value

    @property
    def is_orphaned(self) -> bool:
        """Tell whether the row's scenario is gone."""
        return self.get("status") == "ORPHANED"

    @cached_property
    def number(self) -> int:
        match = _SCENARIO_ID.search(self.get("sc_id"))
        return int(match[1]) if match else 0

    @property
    def results(self) -> dict[str, str]:
        return {column: self.get(column) for column in RESULTS if self.get(column) not in ("", "not_run")}

    @property
    def has_work(self) -> bool:
        """Tell whether the row has data on code, tests or QC, or a value in a column that users added."""
        ours = (name for name in self.cells if name.startswith(_WORK))
        theirs = (name for name in self.cells if name not in COLUMNS)
        return any(self.get(name) not in ("", "0", "not_run") for name in ours) or any(map(self.get, theirs))

    def changed(self, **values: str) -> "Row":
        """Return a copy with new values. A value for a column that the file lacks is ignored."""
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
    """Write text as one cell that a spreadsheet neither runs as a formula nor reads as a quoted field."""
    text = one_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text or EMPTY


def _unquoted(text: str) -> str:
    """Take off the quotes that a spreadsheet may put around any cell."""
    text = text.strip()
    return text[1:-1].replace('""', '"') if text.startswith('"') and _QUOTED_CELL.fullmatch(text) else text


def read_ledger(text: str, *, repeats: bool = False) -> Ledger:
    """Read any text as a ledger, with a diagnostic for each fault.

    With `repeats`, a scenario may have several rows, as it does where a merge kept both sides.
    """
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
    """Name each column in lower case. A name that repeats gets its position, so its cells are kept too."""
    names = [_unquoted(name).lower() for name in header]
    return [name if names.index(name) == index else f"{name} {index}" for index, name in enumerate(names)]
