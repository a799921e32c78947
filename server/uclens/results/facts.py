"""Defines a result: an immutable record for one text of a scenario, which only a later result supersedes.

A result also records the wording of the requirements, since a test of "14 days" says nothing of "7 days". A
wording is a set of fingerprints of the requirements' text without ids, so renumbering does not change it.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import Literal

from pydantic import AwareDatetime

from uclens.base.text import digest, letters
from uclens.features.feature import Scenario
from uclens.features.goals import Goal, has_lost_a_clause, outdated, wording_of
from uclens.features.state import version_key
from uclens.features.status import FeatureStatus

RunResult = Literal["pass", "fail", "not_run"]
"""How a runner says that a test ended."""
Outcome = Literal["pass", "fail", "blocked", "not_run", "unclear"]
"""How a test ended. `unclear` may be a failure: an unknown word, an ambiguous date, or too old a report."""

LEDGER = "ledger"
"""The source of a result that was typed into a ledger."""


def _requirements(status: FeatureStatus, scenario: Scenario) -> Iterator[tuple[Goal, list[str]]]:
    """Yield each requirement that a scenario depends on, with fingerprints of the clauses it tests."""
    goals = status.goals
    remembered = scenario.record.clauses if scenario.record and not has_lost_a_clause(scenario, goals) else ()
    for goal in filter(None, map(goals.items.get, dict.fromkeys(status.resting_on(scenario)))):
        yield goal, [clause.fingerprint for clause in goal.parts if clause.fingerprint in remembered]


def _cited_elsewhere(status: FeatureStatus, goal: Goal) -> list[str]:
    """Fingerprint the assumptions and the other use cases' requirements that a requirement cites."""
    names = (name for name in chain.from_iterable(goal.passage.ids) if not name.startswith("~UC"))
    return list(filter(None, map(status.goals.outside.get, names)))


def present_wording(status: FeatureStatus, scenario: Scenario, but: Collection[str] = ()) -> tuple[str, ...]:
    """Fingerprint what a scenario's requirements say today, leaving out those in `but`."""
    found: set[str] = set()
    for goal, clauses in _requirements(status, scenario):
        found.update(_cited_elsewhere(status, goal), [] if goal.id in but else [goal.passage.words, *clauses])
    return tuple(sorted(found))


def stored_wording(status: FeatureStatus, scenario: Scenario) -> tuple[str, ...]:
    """Fingerprint what a scenario's requirements said when its `@uclens.scenario` line was written."""
    found = set(present_wording(status, scenario, but=status.changed + status.added))
    if status.is_stale and (record := scenario.record):
        found.update(wording_of(seen) for seen in record.seen.values() if seen != outdated(seen))
        found.update(record.clauses)
    return tuple(sorted(found))


def short_wording(status: FeatureStatus, scenario: Scenario) -> str:
    """Make one fingerprint of today's wording, for a sheet's cell."""
    parts = []
    for goal, clauses in _requirements(status, scenario):
        parts += (clauses or [goal.passage.words]) + _cited_elsewhere(status, goal)
    return digest(" ".join(sorted(parts)), 6)


def changed_since(status: FeatureStatus, scenario: Scenario, wording: Collection[str]) -> list[str]:
    """List the scenario's requirements that no longer say what they did in this wording."""
    changed = []
    for goal, clauses in _requirements(status, scenario):
        has_its_clauses = bool(clauses) and all(clause in wording for clause in clauses)
        is_the_same = has_its_clauses or goal.passage.words in wording or goal.wording in wording
        if not (is_the_same and all(cited in wording for cited in _cited_elsewhere(status, goal))):
            changed.append(goal.id)
    return changed


def now() -> datetime:
    return datetime.now(UTC)


def day_of(moment: datetime) -> str:
    """Return a moment's date in the local time zone, in ISO format."""
    return moment.astimezone().date().isoformat()


@dataclass(frozen=True)
class Subject:
    """The scenario that a result is about. With no `content`, nobody knows which text was tested."""

    platform: str = ""
    content: str = ""
    """The fingerprint of the scenario's text."""
    sc_id: str = ""
    use_case: str = ""
    """The use case's name. It and the id serve only to tell copies of one text apart."""
    wording: tuple[str, ...] = ()
    """The fingerprints of the requirements that the scenario covered when it was tested."""

    @property
    def text(self) -> tuple[str, str]:
        """The platform and the fingerprint of the text, by which results are looked up."""
        return self.platform, self.content

    @cached_property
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
    """The day of the export, or an empty text, for a sheet's row that has no date.

    The `day` of such a row is only that of its file. It is None for any other result.
    """
    tester: str = ""
    note: str = ""
    source: str = ""
    """Where the result came from: a sheet or a report, `LEDGER`, or an empty text for the editor."""
    commit: str = ""
    """The commit that was tested. It ends in `+` if the code differed from it."""
    is_automated: bool = False
    is_flaky: bool = False
    is_partial: bool = False
    """Whether it is a pass of linked tests that prove only a part of the scenario. It is never stored."""
    step: str = ""
    step_index: int | None = None
    """The index of the step that failed, among the scenario's own steps."""
    title: str = ""
    version: str = ""
    """The scenario's version.

    With the title, it tells the ledger's row that shows this result from one that somebody typed.
    """
    sheet_row: str = ""
    """A fingerprint of the row, which tells it when its sheet is recorded again."""
    saved: AwareDatetime | None = None
    """When the result's sheet was saved."""

    @property
    def order(self) -> tuple[str, datetime]:
        return self.day, self.at or self.recorded

    def takes_back(self, failure: "Result") -> bool:
        """Tell whether this pass supersedes a failure.

        It does if it was certainly tested later. If the times and dates leave that open, it does only if the
        same tester entered it after the failure.
        """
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
    """The `sheet_row` of each unclear result whose sheet this recording read again."""
    results: tuple[Result, ...] = ()


@dataclass(eq=False)
class Results:
    """All of a project's committed results, indexed."""

    by_text: dict[tuple[str, str], list[Result]] = field(default_factory=lambda: defaultdict(list))
    by_row: dict[Hashable, list[Result]] = field(default_factory=lambda: defaultdict(list))
    """The results by their `row_key`."""
    unclear: list[Result] = field(default_factory=list)
    file_count: int = 0

    def add(self, file: ResultFile) -> None:
        """Index the results of a file, and drop the earlier `unclear` results that the file resolves.

        Files must be added in the order in which they were recorded.
        """
        self.file_count += 1
        for settled in [result for result in self.unclear if result.sheet_row in file.settles]:
            self.unclear.remove(settled)
            self.by_text[settled.subject.text].remove(settled)
        for result in file.results:
            subject = result.subject
            self.unclear += [result] if result.outcome == "unclear" else []
            self.by_text[subject.text].append(result)
            row = row_key(subject.platform, subject.short_id, result.title, result.version)
            self.by_row[row].append(result)


def row_key(platform: str, short_id: str, title: str, version: str) -> Hashable:
    """Make the key that ties a result to a ledger's row, whatever a spreadsheet did to the row's cells."""
    return platform, short_id, letters(title), version_key(version)
