"""A sheet's columns. Their names are part of the format, and are read in both languages."""

import re
from collections.abc import Sequence
from enum import Enum

from uclens.formats.text import label
from uclens.i18n import current_language


class Column(Enum):
    """Each with its English name, its Vietnamese name, and its width in characters."""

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
_OWN_NAMES = {label(name): column for column in Column for name in (column.english, column.vietnamese)}
_NAMES = _OWN_NAMES | {name: column for column, names in _OTHER_NAMES.items() for name in names.split("|")}
_RESULT_OF_A_ROUND = re.compile(r"(?:result|ket qua) ?(?:round |run |lan |vong |dot )?\d+")


def header_in(row: Sequence[str]) -> dict[Column, list[int]] | None:
    """Where each column is, those under the exported names first. None unless the row is a header."""
    names = [label(cell) for cell in row]
    places: dict[Column, list[int]] = {}
    for index, name in sorted(enumerate(names), key=lambda named: named[1] not in _OWN_NAMES):
        if column := Column.RESULT if _RESULT_OF_A_ROUND.fullmatch(name) else _NAMES.get(name):
            places.setdefault(column, []).append(index)
    return places if Column.ID in places and Column.RESULT in places else None


def results_to_pick() -> tuple[str, str, str]:
    """For a pass, a failure and a block."""
    return ("Đạt", "Không đạt", "Bị chặn") if current_language() == "vi" else ("Pass", "Fail", "Blocked")
