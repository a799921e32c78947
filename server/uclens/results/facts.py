"""A result is a fact about one text of a scenario. It never changes, and only a later one takes it back."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime

from uclens.formats.text import letters

Outcome = Literal["pass", "fail", "blocked", "not_run", "unclear"]
"""`unclear` may be a failure: an unknown word, an ambiguous date, or a report that is too old."""

LEDGER = "ledger"
"""The source of a result that was typed into a ledger."""


def now() -> datetime:
    return datetime.now(UTC)


def day_of(moment: datetime) -> str:
    return moment.astimezone().date().isoformat()


@dataclass(frozen=True, slots=True)
class Subject:
    """What was tested. With no `content`, nobody knows."""

    platform: str = ""
    content: str = ""
    """The fingerprint of the scenario's text."""
    sc_id: str = ""
    use_case: str = ""
    """Its name. It and the id only tell copies of one text apart."""
    wording: tuple[str, ...] = ()
    """Fingerprints of the requirements that it covered then. See `results.wording`."""

    @property
    def text(self) -> tuple[str, str]:
        return self.platform, self.content

    @property
    def uc_id(self) -> str:
        return self.sc_id.rpartition("-SC")[0]

    @property
    def short_id(self) -> str:
        return "SC" + self.sc_id.rpartition("-SC")[2]


@dataclass(frozen=True, slots=True)
class Result:
    """What a person, or the tests of one state of the code, found for one scenario."""

    subject: Subject
    outcome: Outcome
    recorded: AwareDatetime
    day: str = ""
    at: AwareDatetime | None = None
    """The instant of the test, where that is known."""
    earliest_day: str | None = None
    """For a row with no date, whose `day` is only that of its file: the day of the export, or empty."""
    tester: str = ""
    note: str = ""
    source: str = ""
    """The sheet or the report, `LEDGER`, or nothing for the editor."""
    commit: str = ""
    """Ends in `+` if the code differed from it."""
    is_automated: bool = False
    is_flaky: bool = False
    step: str = ""
    step_index: int | None = None
    """Of the step that failed, among the scenario's own."""
    title: str = ""
    version: str = ""
    """With the title, tells the ledger's row that shows this result from one that somebody typed."""
    sheet_row: str = ""
    """A fingerprint of the row, which tells it when its sheet is recorded again."""
    saved: AwareDatetime | None = None
    """When its sheet was saved."""

    @property
    def order(self) -> tuple[str, datetime]:
        return self.day, self.at or self.recorded

    def takes_back(self, failure: "Result") -> bool:
        """Tell whether this pass is clearly later than a failure, or is its own tester's later word."""
        if self.at and failure.at:
            return self.at > failure.at
        first_day = self.day if self.earliest_day is None else self.earliest_day
        last_day = failure.day or day_of(failure.recorded)
        if self.recorded == failure.recorded:
            return self.earliest_day is None and first_day > last_day
        if first_day > last_day or (self.at and self.at > failure.recorded):
            return True
        # Who types over a nameless result has seen it.
        is_known = bool(self.tester) or self.source == LEDGER
        is_later = (self.saved or self.recorded) > (failure.saved or failure.recorded)
        is_older = bool(self.day) and self.day < failure.day
        return is_known and letters(self.tester) == letters(failure.tester) and is_later and not is_older


@dataclass(frozen=True)
class ResultFile:
    """One recording, as it is committed."""

    recorded: AwareDatetime
    settles: tuple[str, ...] = ()
    """The `sheet_row` of each unclear result whose sheet it read again."""
    results: tuple[Result, ...] = ()


@dataclass
class Results:
    """All of a project's committed results, indexed."""

    by_text: dict[tuple[str, str], list[Result]] = field(default_factory=lambda: defaultdict(list))
    by_row: dict[tuple[str, str, str], list[Result]] = field(default_factory=lambda: defaultdict(list))
    """By platform, short id and the letters of the title."""
    unclear: list[Result] = field(default_factory=list)

    def add(self, file: ResultFile) -> None:
        """Take in a recording that is later than those so far."""
        for settled in [result for result in self.unclear if result.sheet_row in file.settles]:
            self.unclear.remove(settled)
            self.by_text[settled.subject.text].remove(settled)
        for result in file.results:
            subject = result.subject
            self.unclear += [result] if result.outcome == "unclear" else []
            self.by_text[subject.text].append(result)
            self.by_row[subject.platform, subject.short_id, letters(result.title)].append(result)
