"""Sorts the tests of a report by the scenario that each is about."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from uclens.formats.gherkin.state import version_key
from uclens.formats.reports.report import Report, ReportedTest
from uclens.formats.text import digest, one_line
from uclens.results.matching import Match, Matcher, Target, comparable, row_named_by
from uclens.results.runs import Test


@dataclass
class Placed:
    """The tests of one report."""

    tests: dict[Target, list[Test]] = field(default_factory=lambda: defaultdict(list))
    steps_match: dict[Target, bool] = field(default_factory=dict)
    """Whether the report shows the scenario's present steps, for those of which it tells."""
    others: list[Test] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    """Those of the unmatched that fit several scenarios."""
    with_old_tags: list[Target] = field(default_factory=list)
    """Their tests are tagged for another version of them."""


def place(report: Report, matcher: Matcher) -> Placed:
    placed, shown = Placed(), report.masking()
    for reported in report.tests:
        names = shown(reported.name), reported.result, shown(reported.group), shown(reported.suite)
        test, match = Test(*names, reported.message, is_flaky=reported.is_flaky), matcher.match(reported)
        targets = [target for target in match.targets if _is_for_its_version(match, target)]
        placed.with_old_tags += [target for target in match.targets if target not in targets]
        placed.others += [] if targets else [test]
        placed.unmatched += [] if match.targets else [test.label]
        placed.ambiguous += [test.label] if match.is_ambiguous else []
        for target in targets:
            placed.tests[target].append(_as_a_test_of(target, test, reported, match))
            if (is_same := _has_its_steps(reported, target)) is not None:
                placed.steps_match[target] = placed.steps_match.get(target, True) and is_same
    return placed


def _is_for_its_version(match: Match, target: Target) -> bool:
    versions = {version_key(site.version) for site in match.sites if site in target.tests}
    return not versions or version_key(target.scenario.version or "1.0") in versions


def _as_a_test_of(target: Target, test: Test, reported: ReportedTest, match: Match) -> Test:
    is_unfinished = _stopped_early(reported, target) or any(site.proves_nothing for site in match.sites)
    if test.outcome == "pass" and is_unfinished:
        test = replace(test, outcome="not_run")
    if reported.steps is not None and reported.failed_step is not None:
        index = reported.failed_step - (len(target.pickles[0].steps) - len(target.scenario.steps))
        step = one_line(reported.steps[reported.failed_step])
        test = replace(test, step=step, step_index=index if index >= 0 else None)
    if len(target.pickles) == 1 or match.sites:
        return test
    rows = {comparable(pickle.steps) for pickle in target.pickles}
    if reported.steps and (steps := comparable(reported.steps)) in rows:
        return replace(test, row="=" + digest("\n".join(steps)), rows=len(rows))
    row = row_named_by(reported, target)
    return replace(test, row=f"#{digest(row)}", rows=len(target.pickles)) if row else test


def _has_its_steps(test: ReportedTest, target: Target) -> bool | None:
    """None where the report does not show them all. Few have a step's table or doc string."""
    if test.steps is None or _stopped_early(test, target):
        return None
    scenario = target.scenario
    known = {comparable(pickle.steps) for pickle in target.pickles}
    known.add(comparable(text for _kind, text in scenario.steps) if scenario.examples else ())
    if comparable(test.steps) not in known:
        return False
    step_data = [*scenario.step_data, *(data for own in scenario.backgrounds for data in own.step_data)]
    return None if scenario.examples or any(map(any, step_data)) else True


def _stopped_early(test: ReportedTest, target: Target) -> bool:
    if test.steps is None or (test.steps and not test.may_lack_steps):
        return False
    ran = comparable(test.steps)
    return any(
        len(ran) < len(pickle.steps) and comparable(pickle.steps)[: len(ran)] == ran
        for pickle in target.pickles
    )
