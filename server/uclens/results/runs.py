"""Models recorded test runs and the code that each tested, and combines a scenario's runs into one result."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

from pydantic import AwareDatetime

from uclens.base.text import digest
from uclens.results.facts import Outcome, Result, RunResult, Subject, day_of
from uclens.results.probes import ProbeRun

Kind = Literal["test", "rerun", "report"]
"""How a run was recorded: by `uclens test`, by `results --rerun`, or by `results`."""
NO_CODE = ""
"""The fingerprint of a project that has no source file."""


@dataclass(frozen=True, slots=True)
class Test:
    """One test of a run, with its secrets masked."""

    name: str
    outcome: RunResult
    group: str = ""
    suite: str = ""
    message: str = ""
    step: str = ""
    step_index: int | None = None
    row: str = ""
    """Which row of an outline ran: `=` and a fingerprint of its steps, or `#` and what its name tells."""
    rows: int = 0
    """How many rows the outline has, told apart in the same way."""
    is_flaky: bool = False
    sources: tuple[str, ...] = ()
    """The `key` of each test in the project's source that this outcome counts for."""
    is_whole: bool = False
    """Whether it stands for all the tests of a file, a class or a block that could not run."""
    is_absent: bool = False
    """Whether it stands for a tagged test that the report has no result for. Its name is that test's key."""

    def is_same(self, other: "Test") -> bool:
        return (self.group, self.name, self.row) == (other.group, other.name, other.row)

    def ends(self, earlier: "Test") -> bool:
        """Tell whether this test's outcome supersedes that of an earlier test.

        It does if it is the same test in the same suite, or if the earlier entry was a file that failed to
        load and this test is in that file. A test that did not run never supersedes a failure.
        """
        if self.is_absent or (self.outcome == "not_run" and earlier.outcome == "fail"):
            return False
        if earlier.is_whole and not set(self.sources).isdisjoint(earlier.sources):
            return True
        is_again = (self.suite, self.group, self.name) == (earlier.suite, earlier.group, earlier.name)
        is_its_row = self.row == earlier.row or not earlier.row
        is_in_its_file = self.name != self.group and f"{self.group}.".startswith(f"{earlier.name}.")
        return (is_again and is_its_row) or is_in_its_file

    @property
    def label(self) -> str:
        return " › ".join(filter(None, (self.group, self.name)))


@dataclass(frozen=True, slots=True)
class Tested:
    """The tests of one scenario in one run."""

    subject: Subject
    tests: tuple[Test, ...]
    is_too_old: bool = False
    """Whether the code or the scenario may have changed between the run and its recording."""
    ledger_failure: str | None = None
    """The date of the failure that the scenario's ledger showed when the run was recorded."""

    @property
    def failure(self) -> Test | None:
        return next((test for test in self.tests if test.outcome == "fail"), None)


@dataclass(frozen=True, eq=False)
class RecordedRun:
    """The tests of one report as they were recorded, with the code that they ran on."""

    report: str
    at: AwareDatetime
    recorded: AwareDatetime
    code: dict[str, str]
    """The fingerprint of the code, for each service that it tested."""
    kind: Kind = "report"
    fingerprint: str = ""
    """The fingerprint of the report."""
    commit: str = ""
    untracked: tuple[str, ...] = ()
    """The files that were there, and were no code yet. Committing them as they were is no change."""
    scenarios: tuple[Tested, ...] = ()
    others: tuple[Test, ...] = ()
    """The tests that belong to no scenario."""
    is_too_old: bool = False
    features: str = ""
    """A fingerprint of the scenarios that there were."""
    written: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each hand-written feature that ran, by its path. Empty if it changed meanwhile."""

    @cached_property
    def tests(self) -> list[Test]:
        tests = list(self.others)
        for tested in self.scenarios:
            tests += (test for test in tested.tests if not test.is_absent)
        return tests

    @cached_property
    def by_source(self) -> dict[str, tuple[Test, ...]]:
        """Its tests, by the key of each definition in the source that they count for."""
        found: dict[str, dict[Test, None]] = defaultdict(dict)
        for test in self.tests:
            for key in test.sources:
                found[key][test] = None
        return {key: tuple(tests) for key, tests in found.items()}

    @cached_property
    def day(self) -> str:
        return day_of(self.at)

    @property
    def has_code(self) -> bool:
        return NO_CODE not in self.code.values()

    def follows(self, earlier: "RecordedRun") -> bool:
        """Tell whether this run is later than another, and from a different recording."""
        return self.recorded != earlier.recorded and (self.at, self.recorded) > (earlier.at, earlier.recorded)

    def replaces(self, earlier: "RecordedRun") -> bool:
        """Tell whether this run repeats an earlier one, so that its tests supersede the same tests there.

        A later run is a repeat if it comes from `uclens test` or `results --rerun`, has the same report path,
        or is from a later day in a project with no source files. Otherwise the tests of both runs count.
        """
        # Code that lies elsewhere may have changed overnight.
        is_another_day = not self.has_code and self.day > earlier.day
        is_again = self.kind != "report" or self.report == earlier.report or is_another_day
        return is_again and self.follows(earlier)

    def ends(self, earlier: "RecordedRun", failure: Test) -> bool:
        """Tell whether this run clears `failure`, a failed test of an earlier run that matched no scenario.

        This run must repeat the earlier one or make it outdated, and must run the test again. Any test of the
        same suite is enough if the failed test may have been deleted since, and any `uclens test` is enough
        for a failure of a whole suite.
        """
        other_code = any(self.code.get(service, own) != own for service, own in earlier.code.items())
        is_outdated = (earlier.is_too_old or other_code) and self.follows(earlier)
        if not (is_outdated or self.replaces(earlier)):
            return False
        # Only then can a test that a suite no longer has be gone. Otherwise it was just left out.
        may_be_gone = is_outdated or not self.has_code or self.features != earlier.features
        if may_be_gone and any(test.suite == failure.suite for test in self.tests):
            return True
        is_a_file = failure.suite == failure.name and self.kind == "test"
        return is_a_file or any(test.ends(failure) for test in self.tests)


@dataclass(frozen=True)
class CodeState:
    """The files that count as code, each with a fingerprint of its path and its content."""

    files: dict[str, str]
    untracked: tuple[str, ...]
    has_source: bool
    services: frozenset[str]
    _fingerprints: dict[object, str] = field(default_factory=dict, compare=False)

    def files_of(self, service: str) -> dict[str, str]:
        """Return a service's files, which are all but those in other services' folders.

        With an empty `service`, return all files.
        """
        folders = [f"{other}/" for other in self.services] if service else []
        left_out = tuple(folder for folder in folders if not f"{service}/".startswith(folder))
        return {name: own for name, own in self.files.items() if not name.startswith(left_out)}

    def fingerprint(self, service: str, without: tuple[str, ...] = ()) -> str:
        """Fingerprint a service's code, less the files whose fingerprints are in `without`."""
        if not self.has_source:
            return NO_CODE
        if (service, without) not in self._fingerprints:
            own = set(self.files_of(service).values()).difference(without)
            self._fingerprints[service, without] = digest(" ".join(sorted(own)), 16)
        return self._fingerprints[service, without]

    def was_tested_by(self, run: RecordedRun | ProbeRun, service: str) -> bool:
        return run.code.get(service) == self.fingerprint(service, run.untracked)

    def changes_to(self, other: "CodeState", service: str) -> list[str]:
        """List the files of a service that differ between this state and another."""
        return sorted(
            {name for name, _own in self.files_of(service).items() ^ other.files_of(service).items()}
        )


class Attempt(NamedTuple):
    """A test with its run."""

    run: RecordedRun
    test: Test

    def as_result(self, subject: Subject, outcome: Outcome, *, is_flaky: bool = False) -> Result:
        run, test = self
        return Result(
            subject,
            outcome,
            run.recorded,
            run.day,
            run.at,
            note=test.message,
            source=run.report,
            commit=run.commit,
            is_automated=True,
            is_flaky=is_flaky,
            step=test.step,
            step_index=test.step_index,
        )


class Runs:
    """The runs that were recorded on this machine, the oldest first."""

    def __init__(self, runs: Iterable[RecordedRun]) -> None:
        self.all = sorted(runs, key=lambda run: (run.at, run.recorded))
        self.by_text: dict[tuple[str, str], list[tuple[RecordedRun, Tested]]] = defaultdict(list)
        for run in self.all:
            for tested in run.scenarios:
                self.by_text[tested.subject.text].append((run, tested))

    def was_recorded_again(self, run: RecordedRun) -> bool:
        return any(
            other.fingerprint == run.fingerprint and other.recorded > run.recorded for other in self.all
        )

    def stray_failures(self, code: CodeState) -> list[Attempt]:
        """List the failed tests that match no scenario, and that no later run has cleared.

        They come from runs on the current code, and from runs for which the tested code is uncertain.
        """
        current = [run for run in self.all if _is_current(run, code)]
        sound = [run for run in current if not run.is_too_old]
        found = []
        for run in self.all:
            stands = not self.was_recorded_again(run) if run.is_too_old else run in current
            for test in run.others if stands else ():
                if test.outcome == "fail" and not any(later.ends(run, test) for later in sound):
                    found.append(Attempt(run, test))
        return found


def _is_current(run: RecordedRun, code: CodeState) -> bool:
    """Tell whether a run tested the present code of any of its services."""
    return any(code.was_tested_by(run, service) for service in run.code)


def combined(runs: list[tuple[RecordedRun, Tested]]) -> Result | None:
    """Combine one scenario's tests on one state of the code into a single result, ignoring superseded tests.

    Any failure gives `fail`. Else a skipped test that passed nowhere else, or a tagged one that no run has,
    gives `not_run`. Else it is `pass`. Return None if there are no tests, or if only some rows of an outline
    ran.
    """
    attempts = []
    for run, tested in runs:
        for test in tested.tests:
            attempts.append(Attempt(run, test))
    subject = runs[-1][1].subject if runs else Subject()
    named = set(chain.from_iterable(test.sources for _run, test in attempts))
    attempts = [
        attempt for attempt in attempts if not (attempt.test.is_absent and attempt.test.name in named)
    ]
    standing = [attempt for attempt in attempts if not _gave_way(attempt, attempts)]
    if failures := [attempt for attempt in standing if attempt.test.outcome == "fail"]:
        # pytest reports a scenario twice, and only its Cucumber JSON has the step.
        with_a_step = [attempt for attempt in failures if attempt.test.step]
        return (with_a_step or failures)[-1].as_result(subject, "fail")
    # A report that skipped a test says nothing against one that ran it.
    passes = [attempt for attempt in standing if attempt.test.outcome == "pass"]
    for skipped in standing:
        if skipped.test.outcome == "not_run" and not any(_ran_elsewhere(skipped, other) for other in passes):
            return skipped.as_result(subject, "not_run")
    if not passes or not _has_every_row([test for _run, test in passes]):
        return None
    is_flaky = any(test.is_flaky or test.outcome == "fail" for _run, test in attempts)
    return passes[-1].as_result(subject, "pass", is_flaky=is_flaky)


def _ran_elsewhere(skipped: Attempt, other: Attempt) -> bool:
    is_elsewhere = other.run is not skipped.run or other.test.suite != skipped.test.suite
    return is_elsewhere and other.test.is_same(skipped.test)


def _gave_way(attempt: Attempt, attempts: list[Attempt]) -> bool:
    """Tell whether a repeat of the attempt's run supersedes the attempt, normally by running the same test.

    In a project with no source files, uclens cannot see whether a test was renamed or deleted. There, any
    passing test of the same suite supersedes it too, unless that test is a row of an outline.
    """
    run, test = attempt
    for later, other in attempts:
        may_be_renamed = (
            not run.has_code and other.suite == test.suite and not other.row and other.outcome == "pass"
        )
        if later.replaces(run) and (other.ends(test) or may_be_renamed):
            return True
    return False


def _has_every_row(tests: list[Test]) -> bool:
    rows = {test.row: test.rows for test in tests if test.row}
    ran = Counter(row[0] for row in rows)
    return not rows or any(ran[row[0]] >= count for row, count in rows.items())
