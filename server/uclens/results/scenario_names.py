"""Finds the scenarios that a Gherkin runner's tests are runs of, by the names that each runner gives them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from uclens.base.text import clean, digest, spaced
from uclens.features.feature import Feature, Pickle, Scenario, pickles_of, rows_of
from uclens.results.definitions import scenarios_as_tests
from uclens.results.reports import ReportedTest


class _RowMark(NamedTuple):
    """What a runner puts after an outline's name for one of its rows."""

    pattern: re.Pattern[str]
    is_distinct: bool = True
    """Whether nothing but a runner would end a name so. Otherwise the mark counts only after an outline's."""
    is_dotnet: bool = False


_ROW_MARKS = (
    # pytest-bdd
    _RowMark(re.compile(r"(?s)\[.*\]$")),
    # behave
    _RowMark(re.compile(r"(?s) -- @\d+\.\d+.*")),
    # cucumber-js and Cucumber-JVM. A dash may part the examples' name from the outline's, or be part of that.
    _RowMark(re.compile(r"(?s) - (?:Example )?#\d+\.\d+.*")),
    _RowMark(re.compile(r"(?s) - (?:(?! - ).)* - (?:Example )?#\d+\.\d+.*")),
    # playwright-bdd
    _RowMark(re.compile(r"(?s) › Example #\d+.*")),
    # Cypress
    _RowMark(re.compile(r" \(example #\d+\)$")),
    # Ruby's Cucumber
    _RowMark(re.compile(r"(?s) \(outline example : .*\)$")),
    # Behat and godog
    _RowMark(re.compile(r" #\d+$"), is_distinct=False),
    # Reqnroll and SpecFlow: a method's arguments, or with MSTest a method for each row
    _RowMark(re.compile(r"(?s)\((?:\"|\w+: ).*\)$"), is_distinct=False, is_dotnet=True),
    _RowMark(re.compile(r"\([^()]*\)$"), is_distinct=False, is_dotnet=True),
    _RowMark(re.compile(r"(?:_ExampleSet\d+)?_[^\W_]+$"), is_distinct=False, is_dotnet=True),
)
_DOTNET_CLASS = re.compile(r"(?:[\w.]+\.)?(\w+)Feature")
_CAMEL_CASE = re.compile(r"[a-z]\w*(?:\(|$)")
_WITHOUT_STROKES = str.maketrans("đłø", "dlo")
_SOME_ROW = "?"
"""Stands for a row that the report does not tell from others. Any number of them make no whole outline."""


class Written(Protocol):
    """A scenario in its feature file."""

    path: Path
    feature: Feature
    scenario: Scenario
    pickles: list[Pickle]


@dataclass(eq=False, repr=False)
class HandWritten:
    """A scenario of a feature that belongs to no use case. It is one of the team's own tests."""

    key: str
    """The key of its `TestDefinition`."""
    path: Path
    feature: Feature
    scenario: Scenario
    pickles: list[Pickle]


def hand_written(path: Path, file: str, feature: Feature) -> list[HandWritten]:
    """List the scenarios of a feature that names no use case. `file` is its path from the project's root."""
    pairs = zip(scenarios_as_tests(file, feature), feature.scenarios, strict=True)
    return [HandWritten(test.key, path, feature, own, pickles_of(own)) for test, own in pairs]


class _Title(NamedTuple):
    """One way to read a test's name as a title and a row's mark."""

    text: str
    mark: str = ""
    needs_an_outline: bool = False


class _Reading(NamedTuple):
    """One way to read a title and a test's group as a feature's name and a scenario's."""

    feature: str
    name: str


_W = TypeVar("_W", bound=Written)


class Named(NamedTuple, Generic[_W]):
    """The scenarios that have the name of a test, and what is left of that name."""

    scenarios: list[_W]
    name: str = ""
    """The scenario's name as the report spells it."""
    mark: str = ""


class ScenarioNames(Generic[_W]):
    """An index of scenarios by their names and those of their features."""

    def __init__(self, scenarios: Iterable[_W]) -> None:
        self._by_name: dict[str, list[_W]] = defaultdict(list)
        self._by_feature: dict[tuple[str, str], list[_W]] = defaultdict(list)
        titles: dict[Feature, set[str]] = {}
        for own in scenarios:
            if own.feature not in titles:
                titles[own.feature] = _titles_of(own.feature)
            names = {plain(own.scenario.name), *(plain(pickle.name) for pickle in own.pickles)}
            for title in titles[own.feature]:
                for name in names:
                    self._by_feature[title, name].append(own)
            # pytest-bdd drops a name's leading digits.
            for name in names | {plain(re.sub(r"^\d+", "", own.scenario.name))}:
                self._by_name[name].append(own)

    @cached_property
    def _without_accents(self) -> dict[tuple[str, str], list[_W]]:
        found: dict[tuple[str, str], list[_W]] = defaultdict(list)
        for (feature, name), scenarios in self._by_feature.items():
            found[_unaccented(feature), _unaccented(name)] += scenarios
        return found

    def find(self, test: ReportedTest) -> Named[_W]:
        """Find the scenarios that have a test's name, in the feature that the report puts it in.

        Of several ways to read the name, the first that spells a scenario's exactly wins, or else the first.
        """
        first: Named[_W] = Named([])
        for title in _titles(test) if self._by_name else ():
            for name, scenarios in self._titled(test, title.text):
                fitting = [own for own in scenarios if own.scenario.examples or not title.needs_an_outline]
                named = Named(list(dict.fromkeys(fitting)), name, title.mark)
                if any(_is_spelled(name, own) for own in fitting):
                    return named
                first = first if first.scenarios else named
        return first

    def _titled(self, test: ReportedTest, title: str) -> Iterator[tuple[str, list[_W]]]:
        if test.steps is None and title.startswith("test_"):
            yield title, self._by_name.get(plain(title[5:]), [])
            return
        for feature, name in _readings(test, title):
            yield name, self._by_feature.get((plain(feature), plain(name)), [])
        if feature := _dotnet_feature(test):
            yield title, self._without_accents.get((_unaccented(feature), _unaccented(title)), [])
        # The feature may have been given another title since, or the report may name none.
        is_nowhere = not (test.group or test.file or test.suite)
        yield title, [own for own in self._by_name.get(plain(title), ()) if is_nowhere or is_from(test, own)]


def _titles_of(feature: Feature) -> set[str]:
    """Return a feature's plain name, alone and followed by that of each Gherkin `Rule`, as Cypress has it."""
    rules = (part.name for part in feature.body.parts if part.kind == "rule")
    return {plain(feature.name + rule) for rule in ("", *rules)}


def _titles(test: ReportedTest) -> Iterator[_Title]:
    """Yield a test's name whole, and then without each row's mark that it may end with."""
    if not (test.steps is None and test.name.startswith("test_") and test.name.endswith("]")):
        yield _Title(test.name)
    is_dotnet = bool(_dotnet_feature(test))
    for row in _ROW_MARKS:
        if (is_dotnet or not row.is_dotnet) and (mark := row.pattern.search(test.name)):
            yield _Title(test.name[: mark.start()], mark[0], not row.is_distinct)


def _readings(test: ReportedTest, title: str) -> Iterator[_Reading]:
    """Yield each place in which a runner may have put the feature's name, with the scenario's name then."""
    # behave puts its file's name before the feature's. Behat and godog name the feature only as the suite.
    parts = (test.group or test.suite).split(".")
    for start in range(len(parts)):
        yield _Reading(".".join(parts[start:]), title)
        if " - " in title:
            yield _Reading(".".join(parts[start:]), title.partition(" - ")[2])  # After the name of a Rule.
    if " › " in title:
        yield _Reading(title.partition(" › ")[0], title.rpartition(" › ")[2])
    if test.steps is not None:
        return
    # Cucumber-JVM's long names
    for dash in re.finditer(" - ", title[:1000]):
        yield _Reading(title[: dash.start()], title[dash.end() :])
    if around := _blocks_around(test):
        yield _Reading(around, title[len(around) + 1 :])


def _blocks_around(test: ReportedTest) -> str:
    """Return the titles before a test's own, if that is given as the group, as Cypress and Mocha do."""
    is_swapped = test.group and test.name.endswith(f" {test.group}")
    return test.name[: -len(test.group) - 1] if is_swapped else ""


def _dotnet_feature(test: ReportedTest) -> str:
    """Return the feature's name in the class that Reqnroll or SpecFlow made for a test, if it is in one."""
    match = _DOTNET_CLASS.fullmatch(test.group) if test.group.endswith("Feature") else None
    return match[1] if match and not _CAMEL_CASE.match(test.name) else ""


def narrowed(test: ReportedTest, scenarios: list[_W], *last_signs: Callable[[_W], bool]) -> list[_W]:
    """Return the candidate scenarios that fit a test best.

    They are filtered by feature file, exact name, steps and `last_signs`, in that order. A filter that would
    leave no candidate is skipped.
    """
    if len(scenarios) < 2:
        return scenarios
    spellings: set[str] = set()
    for title in _titles(test):
        spellings.update(_single_spaced(reading.name) for reading in _readings(test, title.text))
    signs: list[Callable[[_W], bool]] = [
        lambda own: is_from(test, own),
        lambda own: _single_spaced(own.scenario.name) in spellings,
        lambda own: has_its_steps(test, own),
        *last_signs,
    ]
    for sign in signs:
        if len(scenarios) > 1:
            scenarios = list(filter(sign, scenarios)) or scenarios
    return scenarios


def is_shown_to_run(test: ReportedTest, own: Written, namesake: Written) -> bool:
    """Tell whether a report shows, by the file or else by the steps, that `own` ran and not its namesake."""
    if is_from(test, own) != is_from(test, namesake):
        return is_from(test, own)
    return has_its_steps(test, own) and not has_its_steps(test, namesake)


def is_from(test: ReportedTest, own: Written) -> bool:
    """Tell whether a test comes from a scenario's feature file.

    In behave's JUnit report, the file is named only in the class, with dots for slashes.
    """
    dotted = ".".join(own.path.with_suffix("").parts[-2:])
    return is_path_of(test.file, own.path) or f".{dotted}." in f".{test.group}"


def is_from_another_feature(test: ReportedTest, own: Written) -> bool:
    """Tell whether the report gives a test a feature file with another name than the scenario's."""
    name = re.split(r"[/\\:]", test.file)[-1]
    return name.endswith(".feature") and not is_path_of(name, own.path)


def is_path_of(reported: str, path: Path) -> bool:
    """Tell whether a reported path names a file. It may start at any folder, and on another machine."""
    parts = [part for part in re.split(r"[/\\:]", clean(reported)) if part not in ("", ".", "..")][-2:]
    return bool(parts) and parts == [clean(part) for part in path.parts[-len(parts) :]]


def comparable(steps: Iterable[str]) -> tuple[str, ...]:
    """Normalise step texts, so that those in a report can be compared with those in a feature.

    Trailing full stops are dropped, since JUnit output pads each step with dots. Doubled backslashes, which
    behave leaves in, become single.
    """
    return tuple(spaced(clean(step)).replace("\\\\", "\\").rstrip(". ") for step in steps)


def _steps_of_rows(own: Written) -> set[tuple[str, ...]]:
    """Return the comparable steps of each row of an outline, or those of a plain scenario."""
    return {comparable(pickle.steps) for pickle in own.pickles}


def has_its_steps(test: ReportedTest, own: Written) -> bool:
    """Tell whether the report shows a test's steps, and they are the scenario's, with or without values."""
    if test.steps is None:
        return False
    ran, scenario = comparable(test.steps), own.scenario
    is_unfilled = bool(scenario.examples) and ran == comparable(text for _kind, text in scenario.steps)
    return is_unfilled or ran in _steps_of_rows(own)


def plain(text: str) -> str:
    """Reduce a name to its letters and digits, since each runner makes identifiers in its own way."""
    return "".join(re.findall(r"[^\W_]+", clean(text).casefold()))


def _unaccented(text: str) -> str:
    return plain("".join(filter(str.isalnum, unicodedata.normalize("NFD", text)))).translate(_WITHOUT_STROKES)


def _single_spaced(text: str) -> str:
    return " ".join(clean(text).split())


def _is_spelled(name: str, own: Written) -> bool:
    return _single_spaced(name) == _single_spaced(own.scenario.name)


class Row(NamedTuple):
    """Which row of an outline ran, and how many there are, as `Test.row` and `Test.rows` keep them."""

    id: str = ""
    of: int = 0


class Rows:
    """Tells apart the rows of outlines among the tests of one report. Ask once for each test, in order."""

    def __init__(self, tests: list[ReportedTest]) -> None:
        self._tests = tests
        self._seen: Counter[tuple[Written, str, str, str, str]] = Counter()
        self._names: dict[Written, ScenarioNames[Written]] = {}

    @cached_property
    def _repeats(self) -> Counter[tuple[str, str, str, str]]:
        return Counter(map(_identity, self._tests))

    def of(self, test: ReportedTest, own: Written) -> Row:
        """Identify the row that a test ran, by its steps or else by its name.

        The row is empty if the scenario has only one, or if the test is named neither as it nor as a row.
        """
        if len(own.pickles) == 1:
            return Row()
        count, steps = len(own.pickles), _steps_of_rows(own)
        if test.steps and len(steps) == count and (ran := comparable(test.steps)) in steps:
            return Row("=" + digest("\n".join(ran)), count)
        if own not in self._names:
            self._names[own] = ScenarioNames([own])
        named = self._names[own].find(test)
        if named.scenarios and not named.mark:
            return Row(self._unmarked(test, own, named.name), count)
        mark = named.mark or next((title.mark for title in _titles(test) if title.mark), "")
        return Row(f"#{digest(_row_marked(mark, named.name, own))}", count) if mark else Row()

    def _unmarked(self, test: ReportedTest, own: Written, name: str) -> str:
        """Identify a row by its name and its turn, if the report has as many of that name as the outline."""
        alike = sum(plain(pickle.name) == plain(name) for pickle in own.pickles) or len(own.pickles)
        if self._repeats[_identity(test)] < alike and test.result == "pass":
            return _SOME_ROW
        turn = self._seen[own, *_identity(test)] % alike
        self._seen[own, *_identity(test)] += 1
        return "#" + digest(f"{plain(name)} {turn}")


def _identity(test: ReportedTest) -> tuple[str, str, str, str]:
    return test.suite, test.file, test.group, test.name


def _row_marked(mark: str, name: str, own: Written) -> str:
    """Return what identifies a row in its mark: a number such as `#1.2`, or the row's values.

    Other parameters of a pytest id, such as a browser, are left out if the values match a row.
    """
    if mark.startswith("["):
        # pytest joins the values with dashes, and escapes what is not ASCII.
        given = f"-{mark[1:-1]}-"
        for row in sorted(("-".join(row.values()) for row in rows_of(own.scenario)), key=len, reverse=True):
            if f"-{row}-" in given or f"-{row.encode('unicode_escape').decode()}-" in given:
                return row
        return given
    if mark.startswith((" - ", " -- ", " › ")):
        return str(re.findall(r"[#@]\d+\.\d+|(?<=Example )#\d+", mark)[0])
    # godog counts the rows of each name apart.
    return plain(name) + mark


def ran_whole(runs: list[tuple[ReportedTest, Row]], own: Written) -> bool:
    """Tell whether a scenario's tests in one report show the steps in its file, and all of its rows."""
    if any(test.steps is not None and not has_its_steps(test, own) for test, _row in runs):
        return False
    rows = {row.id for _test, row in runs if row.id not in ("", _SOME_ROW)}
    kinds = Counter(row[0] for row in rows)
    return bool(runs) and (len(own.pickles) == 1 or len(own.pickles) <= max(kinds.values(), default=0))
