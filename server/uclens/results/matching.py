"""Matches each test in a report to the scenarios that it tests. An ambiguous test is matched to none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from uclens.base.ids import mentions, uc_key
from uclens.base.text import clean, one_line
from uclens.features.feature import Feature, Pickle, Scenario
from uclens.features.state import version_key
from uclens.results.code_tags import Site
from uclens.results.reports import Report, ReportedTest
from uclens.results.runs import Test
from uclens.results.scenario_names import (
    HandWritten,
    Row,
    Rows,
    ScenarioNames,
    as_in_source,
    comparable,
    has_its_steps,
    is_from_another_feature,
    is_path_of,
    is_shown_to_run,
    narrowed,
    plain,
    ran_whole,
)

_ARGUMENTS = re.compile(r"(?s)[\[(/].*")
_PATH_WORD = re.compile(r"[^./\\:$+ ]+")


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
    """An index of scenarios by id, by name, and by the names of their tagged tests."""

    def __init__(
        self,
        targets: Iterable[Target],
        is_plain: Callable[[ReportedTest], bool],
        others: Iterable[HandWritten],
    ) -> None:
        """Index the scenarios that tests can be matched to.

        `is_plain` tells whether a test is an ordinary one, written in source code and not run from a feature.
        `others` are the scenarios that belong to no use case.
        """
        targets, others = list(targets), list(others)
        self._names, self._other_names = ScenarioNames(targets), ScenarioNames(others)
        self.scenarios_by_key = Counter(own.key for own in others)
        """How many hand-written scenarios have each key."""
        self._is_plain = is_plain
        self._by_id: dict[tuple[str, str, str], list[Target]] = defaultdict(list)
        self._by_test: dict[str, list[tuple[Site, Target]]] = defaultdict(list)
        self._by_module: dict[str, list[tuple[Site, Target]]] = defaultdict(list)
        for target in targets:
            self._add(target)

    def _add(self, target: Target) -> None:
        ticket, number = uc_key(target.uc_id)
        self._by_id[ticket, number, target.scenario.id].append(target)
        for site in target.tests:
            self._by_test[_spaced(site.title) or site.method].append((site, target))
            self._by_module[site.path.stem].append((site, target))

    def match(self, test: ReportedTest) -> Match:
        """Find a test's scenarios by the ids that it carries, by tags in the code, or else by name."""
        if ids := _ids_in((*test.labels, test.name)):
            return self._by_ids(test, ids)._replace(hand_written=self._hand_written_with(test, ids))
        if test.steps is None and (tagged := self._tagged(test)):
            return _through_tags(tagged)
        return self._by_name(test)

    def _by_name(self, test: ReportedTest) -> Match:
        ours, theirs = _narrowed(test, self._names.find(test).scenarios), self._hand_written(test)
        if not (ours or theirs) or self._is_no_scenario(test):
            return Match([])
        theirs = [own for own in theirs if not any(is_shown_to_run(test, target, own) for target in ours)]
        # A copy with the same steps tests what the target says. Any other namesake may have run in its place.
        rivals = [own for own in theirs if any(own.scenario.body != target.scenario.body for target in ours)]
        if not rivals or all(has_its_steps(test, target) for target in ours):
            return _only_one(ours)._replace(hand_written=tuple(theirs))
        is_theirs = any(is_shown_to_run(test, own, ours[0]) for own in rivals)
        return Match([], is_ambiguous=not is_theirs, hand_written=tuple(theirs))

    def _is_no_scenario(self, test: ReportedTest) -> bool:
        return test.steps is None and any(map(self._is_plain, dict.fromkeys((test, as_in_source(test)))))

    def _hand_written(self, test: ReportedTest) -> list[HandWritten]:
        named = self._other_names.find(test).scenarios
        return narrowed(test, [own for own in named if not is_from_another_feature(test, own)])

    def _hand_written_with(
        self, test: ReportedTest, ids: list[tuple[str, str, str]]
    ) -> tuple[HandWritten, ...]:
        """Find a test's hand-written scenarios, of those whose features have the ids that it carries."""
        found = [own for own in self._hand_written(test) if set(ids) <= set(_ids_in(own.feature.lines))]
        return () if found and self._is_no_scenario(test) else tuple(found)

    def _by_ids(self, test: ReportedTest, ids: list[tuple[str, str, str]]) -> Match:
        found = [self._by_id.get(key, []) for key in ids]
        if test.steps is not None:
            # A scenario that was deleted may have left its id to this one.
            return _only_one(_narrowed(test, list(chain(*found))))
        found = [_narrowed(test, targets) for targets in found]
        if any(len(targets) > 1 for targets in found):
            return Match([], is_ambiguous=True)
        return Match(list(chain(*found)))

    def _tagged(self, test: ReportedTest) -> list[tuple[Site, Target]]:
        if test.result == "fail" and not test.group:
            # pytest reports a module that cannot be imported in place of its tests.
            named = self._by_module.get(test.name.rpartition(".")[2], [])
            module = test.name.replace(".", "/")
            if found := [pair for pair in named if is_path_of(module, pair[0].path.with_suffix(""))]:
                return found
        method = _ARGUMENTS.sub("", test.name.rpartition("::")[2]).rpartition(".")[2].strip()
        named = [pair for pair in self._by_test.get(method, ()) if method and not pair[0].title]
        if found := [pair for pair in named if _is_in(test, pair[0])]:
            return found
        # A title may follow those of the blocks around it. The longest that fits is the test's own.
        words = _spaced(test.name).split(" ")
        for start in range(len(words)):
            titled = [pair for pair in self._by_test.get(" ".join(words[start:]), ()) if pair[0].title]
            if titled:
                return [pair for pair in titled if not _is_elsewhere(test, pair[0])]
        return []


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


def _through_tags(pairs: list[tuple[Site, Target]]) -> Match:
    """Match a test to the scenarios that its `@trace.verifies` tags name, of which there may be several.

    The match is ambiguous if a scenario id exists on several platforms, or if the test's name fits tagged
    tests in several files.
    """
    sites = tuple(dict.fromkeys(site for site, _target in pairs))
    is_one_file = len({site.path for site in sites}) == 1
    platforms = {(target.sc_id, target.platform) for _site, target in pairs}
    if not is_one_file or len(platforms) > len(dict(platforms)):
        return Match([], is_ambiguous=True)
    return Match(list(dict.fromkeys(target for _site, target in pairs)), sites)


def _is_in(test: ReportedTest, site: Site) -> bool:
    """Tell whether the report puts a test in the site's class or file or, as Go does, in its folder."""
    words = _PATH_WORD.findall(f"{test.group} {test.file} {test.name.rpartition('.')[0]}")
    if site.path.suffix == ".go":
        return not words or site.path.parent.name in words
    is_in_its_file = site.path.suffix != ".py" or not words or site.path.stem in words
    return not words or (site.owner in words and is_in_its_file)


def _is_elsewhere(test: ReportedTest, site: Site) -> bool:
    file = test.file or (test.group if test.group.endswith(site.path.suffix) else "")
    return bool(file) and not is_path_of(file, site.path)


def _spaced(text: str) -> str:
    return " ".join(clean(text).split())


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
    matches, rows = list(map(matcher.match, report.tests)), Rows(report.tests)
    whole = _whole_keys(report.tests, matches, rows, matcher)
    for reported, match in zip(report.tests, matches, strict=True):
        names = shown(reported.name), reported.result, shown(reported.group), shown(reported.suite)
        sources = _hand_written_sources(reported, match, whole)
        test = Test(*names, reported.message, is_flaky=reported.is_flaky, sources=sources)
        targets = [target for target in match.targets if _is_for_its_version(match, target)]
        placed.with_old_tags += [target for target in match.targets if target not in targets]
        placed.others += [] if targets else [test]
        placed.unmatched += [] if match.targets else [test.label]
        placed.ambiguous += [test.label] if match.is_ambiguous else []
        for target in targets:
            placed.tests[target].append(_as_a_test_of(target, test, reported, match, rows))
            if (is_same := _ran_its_steps(reported, target)) is not None:
                placed.steps_match[target] = placed.steps_match.get(target, True) and is_same
    return placed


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


def _is_for_its_version(match: Match, target: Target) -> bool:
    versions = {version_key(site.version) for site in match.sites if site in target.tests}
    return not versions or version_key(target.scenario.version or "1.0") in versions


def _as_a_test_of(target: Target, test: Test, reported: ReportedTest, match: Match, rows: Rows) -> Test:
    is_unfinished = _stopped_early(reported, target) or any(site.proves_nothing for site in match.sites)
    if test.outcome == "pass" and is_unfinished:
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
