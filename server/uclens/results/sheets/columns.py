"""Defines the columns of the testers' sheet, its size limits, and how a scenario becomes a row.

The column names are part of the file format. Numbering and separators added to a scenario's text are ASCII
without words, so they survive any encoding and need no translation.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from enum import Enum

from uclens.base.i18n import _, current_language
from uclens.base.packages import MAX_MARKUP_MB, MEGABYTE, Unreadable
from uclens.base.text import label
from uclens.features.feature import Background, Scenario, rows_of

MAX_CELLS = 1_000_000
MAX_CHARACTERS = MAX_MARKUP_MB * MEGABYTE


class SheetSize:
    """Counts the cells and characters that have been read from one file, to keep them within the limits."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def counted(self, row: list[str]) -> list[str]:
        """Count a row and return it. Raises `Unreadable` once the file is past a limit."""
        self._cells += len(row)
        self._characters += sum(map(len, row))
        if self._cells > MAX_CELLS or self._characters > MAX_CHARACTERS:
            message = _("has more than {cells:,} cells or {characters:,} characters; split it")
            raise Unreadable(message.format(cells=MAX_CELLS, characters=MAX_CHARACTERS))
        return row


class Column(Enum):
    """A column of the sheet, with its English name, its Vietnamese name, and its width in characters."""

    ID = "ID", "ID", 20
    PLATFORM = "Platform", "Nền tảng", 12
    TITLE = "Title", "Tiêu đề", 26
    REQUIREMENTS = "Requirements", "Yêu cầu", 16
    PRECONDITIONS = "Pre-conditions", "Điều kiện trước", 36
    STEPS = "Steps", "Các bước", 30
    EXPECTED = "Expected result", "Kết quả mong đợi", 36
    DATA = "Test data", "Dữ liệu test", 26
    RESULT = "Result", "Kết quả", 12
    TESTER = "Tester", "Người test", 14
    DATE = "Date", "Ngày", 12
    NOTE = "Note", "Ghi chú", 30
    USE_CASE = "Use case", "Use case", 24
    FINGERPRINT = "Fingerprint", "Mã nội dung", 32

    def __init__(self, english: str, vietnamese: str, width: int) -> None:
        self.english, self.vietnamese, self.width = english, vietnamese, width

    @property
    def heading(self) -> str:
        return self.vietnamese if current_language() == "vi" else self.english


Cells = dict[Column, str]

TO_FILL_IN = (Column.RESULT, Column.TESTER, Column.DATE, Column.NOTE)
SCENARIO_TEXT = (Column.TITLE, Column.PRECONDITIONS, Column.STEPS, Column.EXPECTED, Column.DATA)

_OTHER_NAMES = {
    Column.ID: "scenario id|test case id|ma kich ban",
    Column.RESULT: "results|test result|ket qua test|ket qua kiem thu",
    Column.TESTER: "tested by|nguoi kiem thu|nguoi thuc hien",
    Column.DATE: "test date|ngay test|ngay kiem thu|ngay thuc hien",
    Column.NOTE: "notes|comment|comments",
}
_RESULT_OF_A_ROUND = re.compile(r"(?:result|ket qua) ?(?:round |run |lan |vong |dot )?\d+")


def _columns_by_name() -> tuple[dict[str, Column], dict[str, Column]]:
    """Index the columns by the names that are exported, and then by all the names that are understood."""
    own, others = {}, {}
    for column in Column:
        own[label(column.english)] = own[label(column.vietnamese)] = column
    for column, names in _OTHER_NAMES.items():
        for name in names.split("|"):
            others[name] = column
    return own, own | others


_OWN_NAMES, _NAMES = _columns_by_name()


def header_in(row: Sequence[str]) -> dict[Column, list[int]] | None:
    """Read a row as a header, and return the indexes of each column, or None if it is no header.

    Where a column occurs several times, those under the exported names come first.
    """
    names = [label(cell) for cell in row]
    places: dict[Column, list[int]] = {}
    for index, name in sorted(enumerate(names), key=lambda named: named[1] not in _OWN_NAMES):
        if column := Column.RESULT if _RESULT_OF_A_ROUND.fullmatch(name) else _NAMES.get(name):
            places.setdefault(column, []).append(index)
    return places if Column.ID in places and Column.RESULT in places else None


def results_to_pick() -> tuple[str, str, str]:
    """Return the words for Pass, Fail and Blocked that a tester is offered, in the user's language."""
    return ("Đạt", "Không đạt", "Bị chặn") if current_language() == "vi" else ("Pass", "Fail", "Blocked")


def case_of(scenario: Scenario) -> Cells:
    """Return a scenario's cells for the sheet: title, pre-conditions, steps, expected results and test data.

    A `Given` that follows a `When` or a `Then` is listed as a step, not as a pre-condition.
    """
    given = []
    for background in scenario.backgrounds:
        given += [text for _kind, text in _steps(background)]
    actions: list[str] = []
    outcomes: dict[int, list[str]] = {}
    kind = "Action"
    for own_kind, text in _steps(scenario):
        kind = kind if own_kind in ("Conjunction", "Unknown") else own_kind
        if kind == "Outcome":
            outcomes.setdefault(len(actions), []).append(text)
        elif kind == "Context" and not (actions or outcomes):
            given.append(text)
        else:
            actions.append(text)
    # In a journey, 2.1 is the first thing to expect after step 2.
    is_journey = set(outcomes) != {len(actions)}
    expected = (_numbered(texts, f"{after}." if is_journey else "") for after, texts in outcomes.items())
    return {
        Column.TITLE: scenario.name,
        Column.PRECONDITIONS: _numbered(given),
        Column.STEPS: _numbered(actions),
        Column.EXPECTED: "\n".join(expected),
        Column.DATA: _numbered(map(_example, rows_of(scenario))),
    }


def _numbered(texts: Iterable[str], prefix: str = "") -> str:
    return "\n".join(f"{prefix}{number}. {text}" for number, text in enumerate(texts, 1))


def _steps(owner: Scenario | Background) -> list[tuple[str, str]]:
    """List each step's kind, and its text with its table or doc string under it."""
    steps = []
    for (kind, text), data in zip(owner.steps, owner.step_data, strict=True):
        under = "\n".join(map(" | ".join, data.table)) or data.doc_string
        steps.append((kind, f"{text}\n{textwrap.indent(under, '    ')}".rstrip()))
    return steps


def _example(row: dict[str, str]) -> str:
    return "; ".join(f"<{name}> = " + (value or '""') for name, value in row.items())
