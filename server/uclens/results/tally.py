"""Adds up the tests of some reports to one result for each scenario."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from uclens.formats.gherkin.state import version_key
from uclens.formats.reports.report import Report, ReportedTest, RunResult
from uclens.formats.text import one_line
from uclens.results.matching import Match, Matcher, Target, comparable, is_a_row


@dataclass(frozen=True)
class DatedReport:
    """A report, with the latest moment at which its run may have begun."""

    report: Report
    time: float


@dataclass(frozen=True)
class Outcome:
    """A scenario's result. A failure has its message and, if the report tells, its step."""

    result: RunResult
    message: str = ""
    step: str = ""
    step_index: int | None = None
    """Among the scenario's own steps."""
    time: float = 0
    """Of the latest run that speaks for it."""


@dataclass
class Tally:
    """What some reports come to."""

    outcomes: dict[Target, Outcome] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    """Those of the unmatched that fit several scenarios."""
    too_old: list[Target] = field(default_factory=list)
    old_tests: list[Target] = field(default_factory=list)
    """Their tests are tagged for an earlier version."""
    in_part: list[Target] = field(default_factory=list)
    """Outlines of which only some rows ran."""


class _Attempt(NamedTuple):
    """A test that speaks for a scenario."""

    test: ReportedTest
    report: int
    time: float
    is_tagged: bool


def tally(
    reports: list[DatedReport], matcher: Matcher, changed_since: Callable[[Target, float], bool]
) -> Tally:
    """`changed_since` tells whether a scenario may have changed after some moment."""
    found = Tally()
    attempts: dict[Target, list[_Attempt]] = defaultdict(list)
    for index, dated in enumerate(sorted(reports, key=lambda dated: dated.time)):
        for test in dated.report.tests:
            match = matcher.match(test)
            found.unmatched += [] if match.targets else [dated.report.label_of(test)]
            found.ambiguous += [dated.report.label_of(test)] if match.is_ambiguous else []
            for target in match.targets:
                if _is_for_another_version(match, target):
                    found.old_tests.append(target)
                else:
                    attempts[target].append(_Attempt(test, index, dated.time, bool(match.sites)))
    retries = _retries(attempts)
    for target, own in attempts.items():
        if not (current := _of_its_present_text(target, own, changed_since)):
            found.too_old.append(target)
        elif outcome := _outcome(target, _last_attempts(target, current, retries)):
            found.outcomes[target] = replace(outcome, time=current[-1].time)
        else:
            found.in_part.append(target)
    found.unmatched = list(dict.fromkeys(found.unmatched))
    return found


def _is_for_another_version(match: Match, target: Target) -> bool:
    versions = [site.stated_version for site in match.sites if site in target.tests]
    present = version_key(target.scenario.version or "1.0")
    return bool(versions) and all(version and version_key(version) < present for version in versions)


def _of_its_present_text(
    target: Target, attempts: list[_Attempt], changed_since: Callable[[Target, float], bool]
) -> list[_Attempt]:
    """One row that is no longer there shows that its whole report is from before a change."""
    known = {comparable(pickle.steps) for pickle in target.pickles}
    known |= {steps[-len(target.scenario.steps) :] for steps in known if not target.scenario.background}
    known.add(comparable(text for _kind, text in target.scenario.steps) if target.scenario.examples else ())
    # Few reports have a step's table or doc string.
    steps_tell_all = not any(pickle.has_arguments for pickle in target.pickles)

    def is_current(attempt: _Attempt) -> bool:
        test = attempt.test
        if test.steps is None or _stopped_early(test, target):
            return not changed_since(target, attempt.time)
        return comparable(test.steps) in known and (steps_tell_all or not changed_since(target, attempt.time))

    old = {attempt.report for attempt in attempts if not is_current(attempt)}
    return [attempt for attempt in attempts if attempt.report not in old]


def _stopped_early(test: ReportedTest, target: Target) -> bool:
    if test.steps is None or (test.steps and not test.may_lack_steps):
        return False
    ran = comparable(test.steps)
    return any(
        len(ran) < len(pickle.steps) and comparable(pickle.steps)[: len(ran)] == ran
        for pickle in target.pickles
    )


def _identity(test: ReportedTest) -> tuple[object, ...]:
    return test.group, test.name, test.steps


def _retries(attempts: dict[Target, list[_Attempt]]) -> set[int]:
    """The reports that ran nothing but tests that had not passed in an earlier one.

    Any other is a shard or another browser, whose pass takes no failure back.
    """
    by_report: dict[int, list[ReportedTest]] = defaultdict(list)
    for own in attempts.values():
        for attempt in own:
            by_report[attempt.report].append(attempt.test)
    retries, not_passed = set(), set[tuple[object, ...]]()
    for index, tests in sorted(by_report.items()):
        if all(_identity(test) in not_passed for test in tests):
            retries.add(index)
        not_passed.update(_identity(test) for test in tests if test.result != "pass")
    return retries


def _last_attempts(target: Target, attempts: list[_Attempt], retries: set[int]) -> list[_Attempt]:
    """A report that skipped a test says nothing against one that ran it."""
    by_test: dict[tuple[object, ...], dict[object, _Attempt]] = defaultdict(dict)
    for position, attempt in enumerate(attempts):
        test, runs = attempt.test, by_test[_identity(attempt.test)]
        if attempt.report in retries:
            runs.clear()
        # Rows that nothing tells apart must not pass for retries.
        may_be_another_row = len(target.pickles) > 1 and test.steps is None and not is_a_row(test)
        runs[attempt.report, test.place, position if may_be_another_row else 0] = attempt
    last: list[_Attempt] = []
    for runs in by_test.values():
        last += [attempt for attempt in runs.values() if attempt.test.result != "not_run"] or runs.values()
    return last


def _outcome(target: Target, attempts: list[_Attempt]) -> Outcome | None:
    """None for an outline whose rows passed, as far as they ran."""
    tests = [attempt.test for attempt in attempts]
    if failure := next((test for test in tests if test.result == "fail"), None):
        return _failure(target, failure)
    if any(test.result == "not_run" or _stopped_early(test, target) for test in tests):
        return Outcome("not_run")
    return Outcome("pass") if _has_every_row(target, attempts) else None


def _has_every_row(target: Target, attempts: list[_Attempt]) -> bool:
    rows = {comparable(pickle.steps) for pickle in target.pickles}
    tests = [attempt.test for attempt in attempts if not attempt.is_tagged]
    if ran := rows & {comparable(test.steps) for test in tests if test.steps}:
        return ran == rows
    names = {test.name for test in tests if is_a_row(test)}
    return not names or len(names) >= len(target.pickles)


def _failure(target: Target, test: ReportedTest) -> Outcome:
    if test.steps is None or test.failed_step is None:
        return Outcome("fail", test.message)
    own_index = test.failed_step - (len(target.pickles[0].steps) - len(target.scenario.steps))
    return Outcome(
        "fail", test.message, one_line(test.steps[test.failed_step]), own_index if own_index >= 0 else None
    )
