"""Finds the tests in a project's source that each outcome in a report counts for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from uclens.results.definitions import HOLE, TestDefinition
from uclens.results.finder import TestClass
from uclens.results.reports import Report, ReportedTest
from uclens.results.sources import SCRIPTS, Member, Sources, path_parts
from uclens.results.titles import Fit, Titles, own_titles, squashed, squashed_for_go, whole_titles

_SOURCE_PATH = re.compile(r"[^\n]{1,500}?\.(?:py|[cm]?[jt]sx?|java|kt|cs|go|rb|php)(?=$|::)")
_FEATURE_PATH = re.compile(r"\.feature(?:\.spec)?(?:\.[cm]?[jt]s|\.cs|:\d+)?$")
_CLASS_NAME = re.compile(r"[\w.$+:\\-]+")
_GO_TEST = re.compile(r"(?:Test|Fuzz|Example)\w*(?=/|$)")
_ARGUMENTS = re.compile(r"(?s)[\[({].*| with data set .*")
_ROW_NUMBER = re.compile(r"\[\d+\]")
_MINITEST_NUMBER = re.compile(r"test_\d{4}_")
_OF_THE_CLASS = ("", "initializationError", "classMethod", "executionError", "setUpClass", "tearDownClass")
_OF_THE_PACKAGE = ("TestMain", "[build failed]", "[setup failed]")
# The start of each title in a script, up to anything that may be escaped or filled in.
_TITLE_START = re.compile(
    r"""(?:(?:\b[xf]?(?:it|test|specify|describe|context|suite)|Test)(?:\.\w+){0,3}|[)`])\(\s*+"""
    r"""["'`]([^"'`\\$%>›:]{0,200})"""
)
_FilesWithTitles = Callable[[tuple[str, ...]], tuple[str, ...]]
"""Lists the files with some extensions that a report which names no files may be about."""


class Located(NamedTuple):
    """Where a reported test is written."""

    members: tuple[Member, ...] = ()
    """The tests that its outcome counts for. A pass that may be any of several tests counts for none."""
    is_plain: bool = False
    """Whether it is an ordinary test, and not the run of a scenario that has the same name."""
    doubted: tuple[Member, ...] = ()
    """The tests that such a pass may be."""
    is_whole: bool = False
    """Whether it stands for all the tests of a file, a class or a block that could not run."""


def _file_of(test: ReportedTest) -> str:
    """Return the path of the source file that a report gives for a test, if it gives one."""
    # jest-junit repeats the title as the class, and a test or its block may be named after a file.
    group = test.group if test.group != test.name else ""
    suite = test.suite if test.group != "test" and test.suite not in test.name else ""
    found = map(_SOURCE_PATH.match, (test.file, group, suite))
    return next((match[0] for match in found if match), "")


def _is_from_a_feature(test: ReportedTest) -> bool:
    return bool(_FEATURE_PATH.search(test.file) or _FEATURE_PATH.search(test.group))


def method_readings(name: str) -> list[str]:
    """List the ways to read a name as a method's: whole, without its arguments, and without its class."""
    bare = _ARGUMENTS.sub("", name).strip()
    readings = (name, name.removesuffix("()"), bare, re.split(r"\.|::", bare)[-1])
    return [squashed(own) for own in dict.fromkeys(readings) if own]


def _title_readings(test: ReportedTest, *, has_a_file: bool) -> list[str]:
    """List the ways to read a test's names as the titles of its blocks, followed by its own."""
    name = test.name.partition(" with data set ")[0] if ".php" in test.file else test.name
    name, group = squashed(_MINITEST_NUMBER.sub("", name, count=1)), squashed(test.group)
    if test.group == "test":
        # node:test has each block as a suite, and calls every class "test".
        return [squashed(" ".join(test.blocks)) + name, group + name]
    if group == name or _SOURCE_PATH.match(test.group):
        return [name]
    is_in_the_name = name.startswith(group) or name.endswith(group)
    return [group + name, name] if has_a_file or is_in_the_name else [group + name]


class Locator:
    """Finds reported tests among the source files, and parses only those that a report may be about."""

    def __init__(self, sources: Sources, folders: Iterable[str] = ()) -> None:
        """`folders` are those of the services under test, and settle which of two namesakes has run."""
        self.sources, self._folders = sources, tuple(f"{folder}/" for folder in folders)
        self._in_files, self._in_classes = cache(self._index_files), cache(self._index_classes)
        self._unparsed = cache(self._texts_with_errors)
        self._in_group, self._in_package = cache(self._index_group), cache(self._index_package)

    def locate(self, report: Report, loosely: Callable[[ReportedTest, set[str]], Fit]) -> list[Located]:
        """Locate each test of one report.

        `loosely` finds a test whose names are of no known form. It is given the files that need no such help.
        """
        tests = report.tests
        plain = [test for test in tests if test.steps is None and not _is_from_a_feature(test)]
        anywhere = cache(lambda suffixes: self._files_with_titles(plain, suffixes))
        wholes = {test: members for test in plain if test.result != "pass" and (members := self._whole(test))}
        fits = {test: self._fit(test, anywhere) for test in plain if test not in wholes}
        understood = {fit.best[0].test.file for fit in fits.values() if fit}
        fits = {test: fit or loosely(test, understood) for test, fit in fits.items()}
        tally = _Tally(
            [test for test in plain if fits.get(test)], fits, self._folders, report.unlisted_failures
        )
        found = []
        for test in tests:
            if test in wholes:
                found.append(Located(tuple(wholes[test]), is_plain=True, is_whole=True))
            elif fit := fits.get(test):
                is_plain = _file_of(test).endswith(SCRIPTS) or not all(
                    own.test.runs_scenarios for own in fit.best
                )
                counted = tally.counts_for(test)
                found.append(Located(counted, is_plain, doubted=() if counted else fit.best))
            else:
                found.append(Located(is_plain=test in fits and self._seems_plain(test, anywhere)))
        return found

    def _seems_plain(self, test: ReportedTest, anywhere: _FilesWithTitles) -> bool:
        """Tell whether a test that was not found comes from a source file that runs no scenarios."""
        if not test.name.startswith("test_"):
            if _file_of(test) or (test.file and ".feature" not in test.file):
                return True
            return any(test.name in text and test.group in text for text in self._unparsed(anywhere(SCRIPTS)))
        module = test.group.replace(".", "/")
        files = self.sources.at(f"{module}.py") or self.sources.at(f"{module.rpartition('/')[0]}.py")
        return any(not re.search(r"bdd|scenarios?\(", self.sources.text(file)) for file in files)

    def _texts_with_errors(self, files: tuple[str, ...]) -> list[str]:
        return [self.sources.text(file) for file in files if self.sources.parsed(file).has_errors]

    def _fit(self, test: ReportedTest, anywhere: _FilesWithTitles) -> Fit:
        path = _file_of(test)
        files = tuple(self.sources.at(path)) if path else ()
        is_a_class = (
            test.group != test.name and _CLASS_NAME.fullmatch(test.group) and not path.endswith(SCRIPTS)
        )
        if is_a_class and (fit := self._in_group(test.group, files).fitting(method_readings(test.name))):
            return fit
        if (function := _GO_TEST.match(test.name)) and (fit := self._go_fit(test, function[0])):
            return fit
        if path:
            return self._fit_in_files(test, files) or self._in_a_block(test, anywhere)
        suffixes = (".rb",) if _MINITEST_NUMBER.match(test.name) else SCRIPTS
        return self._titled(test, anywhere(suffixes), has_a_file=False)

    def _in_a_block(self, test: ReportedTest, anywhere: _FilesWithTitles) -> Fit:
        """Find a test whose group looks like a file, and is the title of its block."""
        if test.file or not test.group.endswith(SCRIPTS):
            return Fit()
        fit = self._in_files(anywhere(SCRIPTS), False)[0].fitting([squashed(f"{test.group} {test.name}")])
        return fit if fit.is_literal else Fit()

    def _fit_in_files(self, test: ReportedTest, files: tuple[str, ...]) -> Fit:
        if fit := self._titled(test, files, has_a_file=True):
            return fit
        classes: list[TestClass] = []
        imported: list[str] = []
        for file in files:
            classes += self.sources.parsed(file).classes
            imported += self.sources.imported_by(file)
        if fit := self._in_classes(tuple(classes)).fitting(method_readings(test.name)):
            return fit
        # A helper in another file may declare tests for several suites.
        helpers = tuple(
            file for file in imported if re.search(r"\b(?:it|test)[ (.]", self.sources.text(file))
        )
        return self._titled(test, helpers, has_a_file=False)

    def _titled(self, test: ReportedTest, files: tuple[str, ...], *, has_a_file: bool) -> Fit:
        whole, own = self._in_files(files, has_a_file)
        fit = whole.fitting(_title_readings(test, has_a_file=has_a_file))
        if fit.is_literal or test.group == "test":
            return fit
        # Some reporters give a test's own title, and leave out its blocks.
        alone = own.fitting([squashed(test.name)])
        if not (has_a_file or test.group in ("", test.name)):
            alone = alone._replace(best=tuple(one for one in alone.best if test.group in one.test.names))
        in_its_suite = tuple(one for one in alone.best if test.suite in one.test.names)
        alone = alone._replace(best=in_its_suite or alone.best)
        if not (fit and alone.is_literal):
            return fit or alone
        # It is a row of a template, or a test in some block. A failure counts for both.
        return fit._replace(weaker=fit.weaker + alone.best)

    def _go_fit(self, test: ReportedTest, function: str) -> Fit:
        files = tuple(self.sources.go_files(test.group or test.suite, function))
        index, parts = self._in_package(files), test.name.split("/")[:20]
        # A subtest that has no definition of its own is a row of the test around it.
        for count in range(len(parts), 0, -1):
            name = squashed_for_go("/".join(parts[:count]))
            if fit := index.fitting([name, re.sub(r"#\d\d+$", "", name)]):
                beside = (own for own in fit.best if f"func {function}(" in self.sources.text(own.test.file))
                return fit._replace(best=tuple(beside) or fit.best)
        return Fit()

    def _files_with_titles(self, tests: Sequence[ReportedTest], suffixes: tuple[str, ...]) -> tuple[str, ...]:
        """List the files that have the start of a title in a report that names no files."""
        names = "\n".join(squashed(" ".join((*test.blocks, test.group, test.name))) for test in tests)
        found = []
        for file in self.sources.with_tests(suffixes):
            starts = (match[1] for match in _TITLE_START.finditer(self.sources.text(file)))
            if file.endswith(".rb") or any(squashed(start) in names for start in starts):
                found.append(file)
        return tuple(found)

    def _index_files(self, files: tuple[str, ...], is_named: bool) -> tuple[Titles, Titles]:
        """Index the titled tests of some files, by all their titles and by their own.

        A title that is nothing but holes would fit any test, and so counts only if the file `is_named`.
        """
        whole, own = Titles(), Titles()
        for file in files:
            for test in (test for test in self.sources.parsed(file).tests if not test.is_method):
                whole.add(
                    Member(test), (title for title in whole_titles(test) if is_named or title.strip(HOLE))
                )
                own.add(Member(test), (title for title in own_titles(test) if title.strip(HOLE)))
        return whole, own

    def _index_package(self, files: tuple[str, ...]) -> Titles:
        return self._in_files(files, True)[0]

    def _classes(self, group: str) -> list[TestClass]:
        return self.sources.python_classes(group) or self.sources.classes(group)

    def _index_group(self, group: str, files: tuple[str, ...]) -> Titles:
        classes = self._classes(group)
        return self._in_classes(tuple([own for own in classes if own.file in files] or classes))

    def _index_classes(self, classes: tuple[TestClass, ...]) -> Titles:
        index, taken = Titles(), set()
        for owner in classes:
            # A module's own function hides one that it imports.
            is_imported = (
                not owner.names and owner.file.rpartition("/")[2] != classes[0].file.rpartition("/")[2]
            )
            for member in self.sources.members(owner):
                if member.test.is_method and not (is_imported and member.test.names in taken):
                    index.add(member, own_titles(member.test))
                    taken.add(member.test.names)
        return index

    def _whole(self, test: ReportedTest) -> list[Member]:
        """List the tests of the file, package, class or block that a report has in place of a test."""
        sources, path = self.sources, _SOURCE_PATH.fullmatch(test.name)
        if test.name in _OF_THE_PACKAGE:
            return self._all_in(sources.go_files(test.group or test.suite))
        if path and (test.group in ("", "test", test.name) or "failed to run" in test.group):
            return self._all_in(sources.at(path[0]))
        if not test.group or test.group.endswith("_FailedTest"):
            return self._all_in(sources.at(test.name.replace(".", "/") + ".py"))
        members: list[Member] = []
        if _CLASS_NAME.fullmatch(test.group) and test.name in (*_OF_THE_CLASS, test.group):
            for owner in self._classes(test.group):
                members += sources.members(owner)
        # Vitest reports a block whose hook failed.
        for file in sources.at(test.group) if test.group.endswith(SCRIPTS) else ():
            tests = [own for own in sources.parsed(file).tests if " > ".join(own.names).startswith(test.name)]
            if all(" > ".join(own.names).startswith(f"{test.name} > ") for own in tests):
                members += map(Member, tests)
        return members

    def _all_in(self, files: Iterable[str]) -> list[Member]:
        members: list[Member] = []
        for file in files:
            for owner in self.sources.parsed(file).classes:
                members += self.sources.members(owner)
        return members


def _identity(test: TestDefinition) -> object:
    """Return what tells a test from others. The overloads of a method are one test."""
    return test.key if test.is_method else test


def _label(test: ReportedTest) -> tuple[object, ...]:
    """Return what a report shows of a test, less the values after the number of one of Gradle's rows."""
    row = _ROW_NUMBER.match(test.name)
    return test.suite, test.blocks, test.file, test.group, row[0] if row else test.name


class _Tally:
    """Weighs the whole of a report, to settle the names in it that fit several tests."""

    def __init__(
        self,
        tests: list[ReportedTest],
        fits: dict[ReportedTest, Fit],
        folders: tuple[str, ...],
        unlisted_failures: int,
    ) -> None:
        self._fits, self._times, self._folders = fits, Counter(map(_label, tests)), folders
        self._files_run: set[str] = set()
        self._roots: set[tuple[str, ...]] = set()
        for test in tests:
            if len(files := set(map(_running_file, fits[test].best))) == 1:
                self._files_run.update(files)
                self._roots.add(_root(test, *files))
        self._best = {test: self._narrowed(test) for test in tests}
        sharing: dict[tuple[Member, ...], list[ReportedTest]] = defaultdict(list)
        for test in tests:
            sharing[self._best[test]].append(test)
        self._passed = {members for members, own in sharing.items() if self._have_all_passed(members, own)}
        failed_parents: set[Member] = set()
        for test in tests:
            failed_parents.update(_parents(self._best[test][:1]) if test.result == "fail" else ())
        # A test may fail after its subtests have passed, and node:test does not say which one has.
        self._may_pass_parents = unlisted_failures <= len(failed_parents)

    def _narrowed(self, test: ReportedTest) -> tuple[Member, ...]:
        """Of namesakes in several files that cannot all have run, keep those in the files that did."""
        members = self._fits[test].best
        # With no path or class, the rows of two templates may be in one report under different names.
        if len(members) == 1 or not (self._fits[test].is_literal or _file_of(test)):
            return members
        signs: list[Callable[[str], bool]] = [
            self._files_run.__contains__,
            lambda file: bool(_file_of(test) or members[0].owner) and _root(test, file) in self._roots,
            lambda file: file.startswith(self._folders),
        ]
        for sign in signs:
            if len(set(map(_running_file, members))) > self._times[_label(test)]:
                members = tuple(own for own in members if sign(_running_file(own))) or members
        return members

    def _have_all_passed(self, members: tuple[Member, ...], tests: list[ReportedTest]) -> bool:
        """Tell whether a pass among `tests` is certain to be a pass of each of `members`."""
        count = len({_identity(own.test) for own in members})
        if count == 1:
            return True
        is_repeated = any(own.test.is_repeated for own in members)
        if any(test.result != "pass" for test in tests) or (is_repeated and self._fits[tests[0]].is_literal):
            return False
        runs_once = not (is_repeated or members[0].test.is_method)
        if runs_once and len(tests) == count and len({test.suite for test in tests}) == 1:
            return True
        return any(self._times[_label(test)] == count for test in tests)

    def counts_for(self, test: ReportedTest) -> tuple[Member, ...]:
        fit, members = self._fits[test], self._best[test]
        if test.result == "pass":
            members = members if members in self._passed else ()
        elif not fit.is_literal or self._times[_label(test)] > len(members):
            members += fit.weaker
        parents = _parents(members) if test.result != "pass" or self._may_pass_parents else []
        return tuple(dict.fromkeys((*members, *parents)))


def _parents(members: Iterable[Member]) -> list[Member]:
    """List the tests that some tests are subtests of, at any depth."""
    found = []
    for test, _owner in members:
        while test.parent:
            test = test.parent
            found.append(Member(test))
    return found


def _running_file(member: Member) -> str:
    return member.owner.file if member.owner else member.test.file


def _root(test: ReportedTest, file: str) -> tuple[str, ...]:
    """Return the folder in which the runner was started, if a reported test is from `file`."""
    named, own = set(re.split(r"[./\\]", _file_of(test) or test.group)), path_parts(file)[:-1]
    while own and own[-1] in named:
        own.pop()
    return tuple(own)
