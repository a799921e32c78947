"""Matches each test in a report to the scenarios that it tests. An ambiguous test is matched to none."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from uclens.base.ids import mentions, uc_key
from uclens.base.text import clean, digest, one_line, spaced
from uclens.features.feature import Feature, Pickle, Scenario, rows_of
from uclens.features.state import version_key
from uclens.results.code_tags import Site
from uclens.results.reports import Report, ReportedTest
from uclens.results.runs import Test

# How the runners mark the rows of an outline.
_ROW = re.compile(
    r"(?s)\[.*\]$| -- @\d+\.\d+.*| - (?:(?:(?! - ).)* - )?(?:Example )?#\d+\.\d+.*| › Example #\d+.*"
)
_ROW_OF_UNNAMED_EXAMPLES = re.compile(r"(?s) - (?:Example )?#\d+\.\d+.*")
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


def row_named_by(test: ReportedTest, target: Target) -> str:
    """Return the part of a test's name that identifies a row of an outline, or an empty string.

    That is a number such as `#1.2`, or the row's values in a pytest id. Other parameters, such as a browser,
    are left out if the values match a row.
    """
    mark = _ROW.search(test.name)
    if not mark or not mark[0].startswith("["):
        return " ".join(re.findall(r"[#@]\d+(?:\.\d+)?", mark[0])[:1]) if mark else ""
    # pytest joins the values with dashes, and escapes what is not ASCII.
    given = f"-{mark[0][1:-1]}-"
    rows = sorted(("-".join(row.values()) for row in rows_of(target.scenario)), key=len, reverse=True)
    fitting = (
        row for row in rows if f"-{row}-" in given or f"-{row.encode('unicode_escape').decode()}-" in given
    )
    return next(fitting, given)


class Matcher:
    """An index of scenarios by id, by name, and by the names of their tagged tests."""

    def __init__(
        self, targets: Iterable[Target], is_plain: Callable[[ReportedTest], bool], others: Iterable[Scenario]
    ) -> None:
        """Index the scenarios that tests can be matched to.

        `is_plain` tells whether a test is an ordinary one, written in source code and not run from a feature.
        `others` are the scenarios that belong to no use case, whose tests must not be mistaken for a
        target's.
        """
        self._others: dict[str, set[str]] = defaultdict(set)
        for scenario in others:
            self._others[_plain(scenario.name)].add(scenario.body)
        self._is_plain = is_plain
        self._by_id: dict[tuple[str, str, str], list[Target]] = defaultdict(list)
        self._by_name: dict[str, list[Target]] = defaultdict(list)
        self._by_feature: dict[tuple[str, str], list[Target]] = defaultdict(list)
        self._by_test: dict[str, list[tuple[Site, Target]]] = defaultdict(list)
        self._by_module: dict[str, list[tuple[Site, Target]]] = defaultdict(list)
        for target in targets:
            self._add(target)

    def _add(self, target: Target) -> None:
        ticket, number = uc_key(target.uc_id)
        self._by_id[ticket, number, target.scenario.id].append(target)
        names = {_plain(target.scenario.name), *(_plain(pickle.name) for pickle in target.pickles)}
        for name in names:
            self._by_feature[_plain(target.feature.name), name].append(target)
        # pytest-bdd drops a name's leading digits.
        for name in names | {_plain(re.sub(r"^\d+", "", target.scenario.name))}:
            self._by_name[name].append(target)
        for site in target.tests:
            self._by_test[_spaced(site.title) or site.method].append((site, target))
            self._by_module[site.path.stem].append((site, target))

    def match(self, test: ReportedTest) -> Match:
        """Find a test's scenarios by the ids that it carries, by tags in the code, or else by name."""
        if ids := _ids_in((*test.labels, test.name)):
            return self._by_ids(test, ids)
        if test.steps is None and (tagged := self._tagged(test)):
            return _through_tags(tagged)
        named = self._named(test)
        if named and test.steps is None and self._is_plain(test):
            return Match([])
        # A runner may load a copy that was left behind, and such a report would not show that.
        namesakes = [(target, self._others.get(_plain(target.scenario.name), set())) for target in named]
        if test.steps is None and any(
            bodies - {target.scenario.body} and not _is_from(test, target) for target, bodies in namesakes
        ):
            return Match([], is_ambiguous=True)
        return _only_one(_narrowed(test, named))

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
            if found := [pair for pair in named if _is_path_of(module, pair[0].path.with_suffix(""))]:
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

    def _named(self, test: ReportedTest) -> list[Target]:
        if test.steps is None and test.name.startswith("test_"):
            return self._by_name.get(_plain(_ROW.sub("", test.name[5:])), [])
        # A dash may part the examples' name from the scenario's, or be part of the scenario's.
        names = (test.name, _ROW_OF_UNNAMED_EXAMPLES.sub("", test.name), _ROW.sub("", test.name))
        for name in dict.fromkeys(names):
            for feature, own in _splits(test.group, name):
                if found := self._by_feature.get((_plain(feature), _plain(own))):
                    return found
        # The feature may have been given another title since, or the report may name none.
        found = self._by_name.get(_plain(_ROW.sub("", test.name)), [])
        return [target for target in found if _is_from(test, target) or not (test.group or test.file)]


def _splits(group: str, name: str) -> Iterator[tuple[str, str]]:
    """Yield each way to read a test's group and name as a feature's name and a scenario's.

    It allows for behave, which puts its file's name before the feature's.
    """
    parts = group.split(".")
    for start in range(len(parts)):
        yield ".".join(parts[start:]), name
        if " - " in name:
            yield ".".join(parts[start:]), name.partition(" - ")[2]  # After the name of a Rule.
    if " › " in name:
        yield name.partition(" › ")[0], name.rpartition(" › ")[2]


def _ids_in(texts: Iterable[str]) -> list[tuple[str, str, str]]:
    ids = []
    for text in texts:
        for mention in mentions(text[:1000]) if "SC" in text.upper() else ():
            if mention.kind == "SC" and all(key := (mention.ticket.casefold(), mention.uc, mention.id)):
                ids.append(key)
    return list(dict.fromkeys(ids))


def _narrowed(test: ReportedTest, targets: list[Target]) -> list[Target]:
    """Return the candidate scenarios that fit a test best.

    They are filtered by feature file, exact name, steps and the test's group, in that order. A filter that
    would leave no candidate is skipped.
    """
    name = _spaced(_ROW.sub("", test.name))
    group = _plain(test.group)
    signs: list[Callable[[Target], bool]] = [
        lambda target: _is_from(test, target),
        lambda target: _spaced(target.scenario.name) == name,
        lambda target: test.steps is not None and comparable(test.steps) in _steps_of_rows(target),
        lambda target: group.endswith(
            (_plain(target.uc_id), _plain(target.feature.name), _plain(target.path.stem))
        ),
    ]
    for sign in signs:
        if len(targets) > 1:
            targets = list(filter(sign, targets)) or targets
    return targets


def comparable(steps: Iterable[str]) -> tuple[str, ...]:
    """Normalise step texts, so that those in a report can be compared with those in a feature.

    Trailing full stops are dropped, since JUnit output pads each step with dots. Doubled backslashes, which
    behave leaves in, become single.
    """
    return tuple(spaced(clean(step)).replace("\\\\", "\\").rstrip(". ") for step in steps)


def _steps_of_rows(target: Target) -> set[tuple[str, ...]]:
    """Return the comparable steps of each row of an outline, or those of a plain scenario."""
    return {comparable(pickle.steps) for pickle in target.pickles}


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


def _is_from(test: ReportedTest, target: Target) -> bool:
    """Tell whether a test comes from the target's feature file.

    In behave's JUnit report, the file is named only in the class, with dots for slashes.
    """
    dotted = ".".join(target.path.with_suffix("").parts[-2:])
    return _is_path_of(test.file, target.path) or f".{dotted}." in f".{test.group}"


def _is_path_of(reported: str, path: Path) -> bool:
    """Tell whether a reported path names a file. It may start at any folder, and on another machine."""
    parts = [part for part in re.split(r"[/\\:]", clean(reported)) if part not in ("", ".", "..")][-2:]
    return bool(parts) and parts == [clean(part) for part in path.parts[-len(parts) :]]


def _is_in(test: ReportedTest, site: Site) -> bool:
    """Tell whether the report puts a test in the site's class or file or, as Go does, in its folder."""
    words = _PATH_WORD.findall(f"{test.group} {test.file} {test.name.rpartition('.')[0]}")
    if site.path.suffix == ".go":
        return not words or site.path.parent.name in words
    is_in_its_file = site.path.suffix != ".py" or not words or site.path.stem in words
    return not words or (site.owner in words and is_in_its_file)


def _is_elsewhere(test: ReportedTest, site: Site) -> bool:
    file = test.file or (test.group if test.group.endswith(site.path.suffix) else "")
    return bool(file) and not _is_path_of(file, site.path)


def _spaced(text: str) -> str:
    return " ".join(clean(text).split())


def _plain(text: str) -> str:
    """Reduce a name to its letters and digits, since each runner makes identifiers in its own way."""
    return "".join(re.findall(r"[^\W_]+", clean(text).casefold()))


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
    rows = _steps_of_rows(target)
    if reported.steps and (steps := comparable(reported.steps)) in rows:
        return replace(test, row="=" + digest("\n".join(steps)), rows=len(rows))
    row = row_named_by(reported, target)
    return replace(test, row=f"#{digest(row)}", rows=len(target.pickles)) if row else test


def _has_its_steps(test: ReportedTest, target: Target) -> bool | None:
    """Tell whether a test ran the scenario's present steps.

    Return None if the report does not show them all. Few reports have a step's table or doc string.
    """
    if test.steps is None or _stopped_early(test, target):
        return None
    scenario = target.scenario
    known = _steps_of_rows(target)
    known.add(comparable(text for _kind, text in scenario.steps) if scenario.examples else ())
    if comparable(test.steps) not in known:
        return False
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
