"""Matches each test in a report to the scenarios that it tests. An ambiguous test is matched to none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from uclens.base.i18n import _
from uclens.base.ids import mentions, uc_key
from uclens.base.text import one_line
from uclens.features.feature import Feature, Pickle, Scenario
from uclens.features.state import version_key
from uclens.results.code_tags import Site
from uclens.results.locating import Located, Locator
from uclens.results.reports import Report, ReportedTest
from uclens.results.runs import Test
from uclens.results.scenario_names import (
    HandWritten,
    Row,
    Rows,
    ScenarioNames,
    comparable,
    has_its_steps,
    is_from_another_feature,
    is_shown_to_run,
    narrowed,
    plain,
    ran_whole,
)
from uclens.results.sources import Member, Sources
from uclens.results.tagged_tests import TaggedTests


@dataclass(eq=False, repr=False)
class Target:
    """A scenario that a result can be recorded for."""

    uc_id: str
    platform: str
    path: Path
    feature: Feature
    scenario: Scenario
    pickles: list[Pickle]
    tests: list[Site]
    """The tests that are tagged with the scenario's id."""

    @property
    def sc_id(self) -> str:
        return f"{self.uc_id}-{self.scenario.id}"


class Match(NamedTuple):
    """The scenarios that one reported test is about."""

    targets: list[Target]
    sites: tuple[Site, ...] = ()
    """The tags through which the test was matched, if it is a plain test."""
    is_ambiguous: bool = False
    hand_written: tuple[HandWritten, ...] = ()
    """The scenarios of no use case that the test may be a run of."""


class Matcher:
    """An index of scenarios by id, by name, and by the tags on their tests."""

    def __init__(
        self,
        targets: Iterable[Target],
        others: Iterable[HandWritten],
        root: Path,
        sources: Sources,
        services: Iterable[str] = (),
    ) -> None:
        """Index the scenarios that tests can be matched to.

        `others` are the scenarios that belong to no use case. `sources` are the code under `root`, and
        `services` are the folders of the targets' code.
        """
        targets, others = list(targets), list(others)
        self._names, self._other_names = ScenarioNames(targets), ScenarioNames(others)
        self.scenarios_by_key = Counter(own.key for own in others)
        """How many hand-written scenarios have each key."""
        self._by_id: dict[tuple[str, str, str], list[Target]] = defaultdict(list)
        self._by_tag: dict[Site, list[Target]] = defaultdict(list)
        for target in targets:
            self._by_id[*uc_key(target.uc_id), target.scenario.id].append(target)
            for site in target.tests:
                self._by_tag[site].append(target)
        self._locator, self._tagged = Locator(sources, services), TaggedTests(root, sources, self._by_tag)

    def locate(self, report: Report) -> list[Located]:
        """Find where each test of a report is written."""
        return self._locator.locate(report, self._tagged.loosely)

    def match(self, test: ReportedTest, located: Located) -> Match:
        """Find a test's scenarios by the ids that it carries and the tags in the code, or else by name."""
        tagged = self.through_tags(located.members)
        if ids := _ids_in((*test.labels, test.name)):
            named = self._by_ids(test, ids)
            more = [target for target in tagged.targets if target not in named.targets]
            sites = tuple(site for site in tagged.sites if any(site in target.tests for target in more))
            theirs = () if located.is_plain else self._hand_written_with(test, ids)
            return Match(named.targets + more, sites, named.is_ambiguous, theirs)
        return tagged if tagged.targets or tagged.is_ambiguous or located.is_plain else self._by_name(test)

    def through_tags(self, members: Iterable[Member]) -> Match:
        """Match some tests to the scenarios that their tags name, unless an id is on several platforms."""
        sites = tuple(dict.fromkeys(chain.from_iterable(map(self._tagged.sites_of, members))))
        targets = list(dict.fromkeys(chain.from_iterable(self._by_tag[site] for site in sites)))
        platforms = {(target.sc_id, target.platform) for target in targets}
        return (
            Match([], is_ambiguous=True) if len(platforms) > len(dict(platforms)) else Match(targets, sites)
        )

    def expected(self, target: Target) -> list[str]:
        """List the keys of the tests that are tagged for a scenario's present version."""
        keys: list[str] = []
        for site in target.tests:
            if _is_for_its_version([site], target):
                keys += (test.key for test in self._tagged.expected(site))
        return list(dict.fromkeys(keys))

    def _by_name(self, test: ReportedTest) -> Match:
        ours, theirs = _narrowed(test, self._names.find(test).scenarios), self._hand_written(test)
        if not (ours or theirs):
            return Match([])
        theirs = [own for own in theirs if not any(is_shown_to_run(test, target, own) for target in ours)]
        # A copy with the same steps tests what the target says. Any other namesake may have run in its place.
        rivals = [own for own in theirs if any(own.scenario.body != target.scenario.body for target in ours)]
        if not rivals or all(has_its_steps(test, target) for target in ours):
            return _only_one(ours)._replace(hand_written=tuple(theirs))
        is_theirs = any(is_shown_to_run(test, own, ours[0]) for own in rivals)
        return Match([], is_ambiguous=not is_theirs, hand_written=tuple(theirs))

    def _hand_written(self, test: ReportedTest) -> list[HandWritten]:
        named = self._other_names.find(test).scenarios
        return narrowed(test, [own for own in named if not is_from_another_feature(test, own)])

    def _hand_written_with(
        self, test: ReportedTest, ids: list[tuple[str, str, str]]
    ) -> tuple[HandWritten, ...]:
        """Find a test's hand-written scenarios, of those whose features have the ids that it carries."""
        return tuple(own for own in self._hand_written(test) if set(ids) <= set(_ids_in(own.feature.lines)))

    def _by_ids(self, test: ReportedTest, ids: list[tuple[str, str, str]]) -> Match:
        found = [self._by_id.get(key, []) for key in ids]
        if test.steps is not None:
            # A scenario that was deleted may have left its id to this one.
            return _only_one(_narrowed(test, list(chain(*found))))
        found = [_narrowed(test, targets) for targets in found]
        if any(len(targets) > 1 for targets in found):
            return Match([], is_ambiguous=True)
        return Match(list(chain(*found)))


def _ids_in(texts: Iterable[str]) -> list[tuple[str, str, str]]:
    ids = []
    for text in texts:
        for mention in mentions(text[:1000]) if "SC" in text.upper() else ():
            if mention.kind == "SC" and all(key := (mention.ticket.casefold(), mention.uc, mention.id)):
                ids.append(key)
    return list(dict.fromkeys(ids))


def _narrowed(test: ReportedTest, targets: list[Target]) -> list[Target]:
    """Return the scenarios that fit a test best. If nothing else tells, its group may name their use case."""

    def is_its_group(target: Target) -> bool:
        return plain(test.group).endswith(
            tuple(map(plain, (target.uc_id, target.feature.name, target.path.stem)))
        )

    return narrowed(test, targets, is_its_group)


def _only_one(targets: list[Target]) -> Match:
    return Match([], is_ambiguous=True) if len(targets) > 1 else Match(targets)


@dataclass
class Placed:
    """The tests of one report, sorted by the scenarios that they are about."""

    tests: dict[Target, list[Test]] = field(default_factory=lambda: defaultdict(list))
    steps_match: dict[Target, bool] = field(default_factory=dict)
    """Whether the reported steps match each scenario's present steps.

    It has no entry where that is unknown.
    """
    others: list[Test] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    """The unmatched tests that fit several scenarios."""
    with_old_tags: list[Target] = field(default_factory=list)
    """The scenarios whose tests are tagged for another version of them."""


def place(report: Report, matcher: Matcher) -> Placed:
    """Match each test of a report to its scenarios, and mask the secrets in its names."""
    placed, shown = Placed(), report.masking()
    places, rows = matcher.locate(report), Rows(report.tests)
    matches = list(map(matcher.match, report.tests, places))
    whole = _whole_keys(report.tests, matches, rows, matcher)
    for reported, located, match in zip(report.tests, places, matches, strict=True):
        test = _as_recorded(reported, located, shown)
        if match.hand_written:
            test = replace(test, sources=test.sources + _hand_written_sources(reported, match, whole))
        targets = [target for target in match.targets if _is_for_its_version(match.sites, target)]
        placed.with_old_tags += [target for target in match.targets if target not in targets]
        placed.others += [] if targets else [test]
        placed.unmatched += [] if match.targets else [test.label]
        placed.ambiguous += [test.label] if match.is_ambiguous else []
        for target in targets:
            placed.tests[target].append(_as_a_test_of(target, test, reported, match, rows))
            if (is_same := _ran_its_steps(reported, target)) is not None:
                placed.steps_match[target] = placed.steps_match.get(target, True) and is_same
    doubted = set(chain.from_iterable(located.doubted for located in places))
    _add_absent_tests(placed, matcher, doubted, shown)
    return placed


def _as_recorded(reported: ReportedTest, located: Located, shown: Callable[[str], str]) -> Test:
    proves_nothing = any(member.test.proves_nothing for member in located.members)
    return Test(
        shown(reported.name),
        "not_run" if proves_nothing and reported.result == "pass" else reported.result,
        shown(reported.group),
        shown(reported.suite),
        reported.message,
        is_flaky=reported.is_flaky,
        sources=tuple(dict.fromkeys(member.test.key for member in located.members)),
        is_whole=located.is_whole,
    )


def _add_absent_tests(
    placed: Placed, matcher: Matcher, doubted: set[Member], shown: Callable[[str], str]
) -> None:
    """Give each scenario in a report a test that has not run, for each tagged test that has no result there.

    `doubted` are the tests that may have passed, but cannot be told from their namesakes.
    """
    namesakes = {member.test.key for member in doubted}
    for target in dict.fromkeys((*placed.tests, *matcher.through_tags(doubted).targets)):
        named = set(chain.from_iterable(test.sources for test in placed.tests.get(target, ())))
        for key in (key for key in matcher.expected(target) if key not in named):
            if key in namesakes:
                message = _(
                    "The report does not tell its tagged test “{test}” from another of that name; "
                    "rename one of them, or have the runner name each test's file."
                )
            else:
                message = _(
                    "No report on this code names its tagged test “{test}”; "
                    "run that test too, or remove its tag."
                )
            note = message.format(test=shown(key))
            placed.tests[target].append(Test(key, "not_run", message=note, is_absent=True))


def _whole_keys(tests: list[ReportedTest], matches: list[Match], rows: Rows, matcher: Matcher) -> set[str]:
    """Return the keys of the hand-written scenarios that a report surely ran whole, as they are now."""
    runs: dict[HandWritten, list[tuple[ReportedTest, Row]]] = defaultdict(list)
    for test, match in zip(tests, matches, strict=True):
        if len(match.hand_written) == 1:
            runs[match.hand_written[0]].append((test, rows.of(test, match.hand_written[0])))
    whole = Counter(own.key for own in runs if ran_whole(runs[own], own))
    return {key for key, count in whole.items() if count == matcher.scenarios_by_key[key]}


def _hand_written_sources(test: ReportedTest, match: Match, whole: set[str]) -> tuple[str, ...]:
    """Return the keys of the hand-written scenarios that a test's outcome counts for.

    A failure or a skip counts for all that it may be a run of. A pass counts only where there is no doubt.
    """
    keys = [own.key for own in match.hand_written]
    if test.result == "pass" and not (len(keys) == 1 and keys[0] in whole):
        return ()
    return tuple(dict.fromkeys(keys))


def _is_for_its_version(sites: Iterable[Site], target: Target) -> bool:
    versions = {version_key(site.version) for site in sites if site in target.tests}
    return not versions or version_key(target.scenario.version or "1.0") in versions


def _as_a_test_of(target: Target, test: Test, reported: ReportedTest, match: Match, rows: Rows) -> Test:
    if test.outcome == "pass" and _stopped_early(reported, target):
        test = replace(test, outcome="not_run")
    if reported.steps is not None and reported.failed_step is not None:
        index = reported.failed_step - (len(target.pickles[0].steps) - len(target.scenario.steps))
        step = one_line(reported.steps[reported.failed_step])
        test = replace(test, step=step, step_index=index if index >= 0 else None)
    row = Row() if match.sites else rows.of(reported, target)
    return replace(test, row=row.id, rows=row.of) if row.id else test


def _ran_its_steps(test: ReportedTest, target: Target) -> bool | None:
    """Tell whether a test ran the scenario's present steps.

    Return None if the report does not show them all. Few reports have a step's table or doc string.
    """
    if test.steps is None or _stopped_early(test, target):
        return None
    if not has_its_steps(test, target):
        return False
    scenario = target.scenario
    step_data = list(scenario.step_data)
    for background in scenario.backgrounds:
        step_data += background.step_data
    return None if scenario.examples or any(map(any, step_data)) else True


def _stopped_early(test: ReportedTest, target: Target) -> bool:
    if test.steps is None or (test.steps and not test.may_lack_steps):
        return False
    ran = comparable(test.steps)
    return any(
        len(ran) < len(pickle.steps) and comparable(pickle.steps)[: len(ran)] == ran
        for pickle in target.pickles
    )
