"""Finds a project's suites of tests, in whichever folders they lie, and joins their commands into one."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from uclens.commands.runners import BEHAVE, CUCUMBER_JS, JUNIT, PLAYWRIGHT, PYTEST, Runner
from uclens.commands.stack import PLAIN_PATH, PYTHON, Manifests, quoted
from uclens.commands.suite_commands import RunnerCall, calls_in
from uclens.workspace.files import glimpse
from uclens.workspace.index import walk
from uclens.workspace.project import Project

_MANIFEST = re.compile(
    r"package\.json|pyproject\.toml|requirements.*\.txt|setup\.(?:py|cfg)|Pipfile|pytest\.ini|manage\.py|go\.mod"
    r"|pom\.xml|build\.gradle.*|.*\.(?:slnx?|csproj)|pubspec\.yaml|Gemfile|composer\.json"
)
_TEST_FILES = {
    "python": re.compile(r"/(?:test_[^/]*|tests|[^/]*_test)\.py$"),
    "node": re.compile(r"(?:[._-](?:test|spec)|/(?:__tests__|tests?)/.*)\.[cm]?[jt]sx?$"),
    "jvm": re.compile(r"/src/test/.*\.(?:java|kt|groovy|scala)$"),
    "dotnet": re.compile(r"(?:Test|Spec).*\.[cf]s$"),
    "go": re.compile(r"_test\.go$"),
    "dart": re.compile(r"_test\.dart$"),
    "ruby": re.compile(r"_spec\.rb$"),
    "php": re.compile(r"Test\.php$"),
}
_NOT_ITS_OWN = {
    "example",
    "examples",
    "samples",
    "fixtures",
    "templates",
    "testdata",
    "third_party",
    "vendor",
}
_BUILDS_ITS_MODULES = ("jvm", "dotnet")
_DEEPEST = 2
_MOST_SUITES = 4


class Part(NamedTuple):
    """One of the commands that make up a test command."""

    folder: str
    command: str
    runs_features: bool


@dataclass(eq=False)
class Suite:
    """The tests that one runner runs in one folder."""

    files: Manifests
    call: RunnerCall
    has_tests: bool
    report: str
    """The path of its report, from its folder."""

    @property
    def runner(self) -> Runner:
        return self.call.runner

    @property
    def folder(self) -> str:
        return self.files.folder.relative_to(self.files.root).as_posix()

    @property
    def part(self) -> Part:
        return Part(self.folder, self.call.command(self.report), self.runner.runs_features)

    @property
    def report_path(self) -> str:
        """Return the path of its report from the project's root."""
        return f"{self.folder}/{self.report}".removeprefix("./")

    def runs(self, other: "Suite") -> bool:
        """Tell whether it runs another suite's tests too, as the same runner in a folder above."""
        return self.runner is other.runner and self.files.holds(other.files.folder)

    @property
    def label(self) -> str:
        return self.runner.name if self.folder == "." else f"{self.runner.name} ({self.folder})"


@dataclass
class Suites:
    """All the suites of a project, and those of them that its test command is to run."""

    parts: list[Manifests]
    """The root, and each folder that has a build of its own."""
    found: list[Suite]
    chosen: list[Suite]
    has_tests: bool

    @property
    def left_out(self) -> list[Suite]:
        """List the suites with tests that the command does not run."""
        others = [suite for suite in self.found if suite.has_tests and suite not in self.chosen]
        return [suite for suite in others if not any(own.runs(suite) for own in self.chosen)]

    @property
    def reports(self) -> list[str]:
        return [suite.report_path for suite in self.chosen]

    @property
    def command(self) -> str:
        """Return a command that runs each chosen suite, even after one has failed, and fails if any did."""
        return joined([suite.part for suite in self.chosen])


def joined(parts: list[Part]) -> str:
    """Return a command that runs each part, even after one has failed, and fails if any did.

    A runner of features fails over a step that is merely undefined. So that this hides no other failure, the
    other parts, which come after it, end the command with status 2.
    """
    has_features = any(part.runs_features for part in parts)
    runs = []
    for folder, command, runs_features in parts:
        status = 2 if has_features and not runs_features else 1
        in_folder = command if folder == "." else f"cd {quoted(folder)} && {command}"
        if len(parts) == 1:
            return in_folder
        on_windows = f'(pushd {quoted(folder)} && {command} || set "s={status}") & popd'
        runs.append(on_windows if os.name == "nt" else f"({in_folder}) || s={status}")
    if not runs:
        return ""
    if os.name == "nt":
        return " & ".join(['set "s=0"', *runs, "call exit %^s%"])
    return "; ".join(["s=0", *runs, "exit $s"])


def find_suites(project: Project, feature_folders: list[str]) -> Suites:
    """Find the runners in a project's root and in its subfolders, with those that run features first.

    `feature_folders` are where uclens puts this project's features.
    """
    paths = _own_files(project)
    tests = _tests_by_ecosystem(project.root, paths)
    parts = [Manifests(project.root, folder) for folder in _folders(project.root, paths, tests["python"])]
    features = [project.root / name for name in feature_folders if PLAIN_PATH.fullmatch(name)]
    found: list[Suite] = []
    for files in parts:
        for call in calls_in(files, features, [path for path in tests["node"] if files.holds(path)]):
            suite = Suite(files, call, False, call.runner.report)
            if not (call.runner.ecosystem in _BUILDS_ITS_MODULES and _is_covered(suite, found)):
                found.append(suite)
    for ecosystem, own in tests.items():
        _give_tests(own, [suite for suite in found if suite.runner.ecosystem == ecosystem])
    scan = project.index.complete()
    for suite in found:
        suite.has_tests |= suite.runner.runs_features and bool(scan.features or scan.other_features)
    found = [suite for suite in found if suite.has_tests or not suite.call.is_a_guess]
    found.sort(key=lambda suite: not suite.runner.runs_features)
    return Suites(parts, found, _chosen(found), any(tests.values()) or bool(scan.other_features))


def _own_files(project: Project) -> list[Path]:
    depth = len(project.root.parts)
    paths = walk(project.root, project.ignored, nested=False)
    return [path for path in paths if _NOT_ITS_OWN.isdisjoint(path.parts[depth : depth + _DEEPEST])]


def _tests_by_ecosystem(root: Path, paths: list[Path]) -> dict[str, list[Path]]:
    tests: dict[str, list[Path]] = defaultdict(list)
    start = len(root.as_posix().rstrip("/"))
    for path in paths:
        name = path.as_posix()[start:]
        for ecosystem, pattern in _TEST_FILES.items():
            if pattern.search(name) and not _is_a_stub(path, root):
                tests[ecosystem].append(path)
    return tests


def has_test_files(root: Path, paths: list[Path]) -> bool:
    """Tell whether any of a project's files is named like a test."""
    return any(_tests_by_ecosystem(root, [path]) for path in paths)


def _is_a_stub(path: Path, root: Path) -> bool:
    """Tell whether a file is the empty `tests.py` that Django gives each new app."""
    return path.name == "tests.py" and "def test" not in glimpse(path, root)


def _folders(root: Path, paths: list[Path], python_tests: list[Path]) -> list[Path]:
    """List the root and the folders with a manifest, the outermost first.

    Python needs no manifest. Where it has none, the folder that holds `tests` counts.
    """
    folders = {path.parent for path in paths if _MANIFEST.fullmatch(path.name)}
    with_python = [folder for folder in folders if Manifests(root, folder).has(*PYTHON, "manage.py")]
    for folder in {path.parent for path in python_tests}:
        if (
            folder != root
            and folder.name in ("test", "tests")
            and not any(map(folder.is_relative_to, with_python))
        ):
            folders.add(folder.parent)
    names = [folder.relative_to(root) for folder in folders]
    # A name that a shell would act on stays out of the command.
    usable = [
        name for name in names if 0 < len(name.parts) <= _DEEPEST and PLAIN_PATH.fullmatch(name.as_posix())
    ]
    return [root, *(root / name for name in sorted(usable, key=lambda name: (len(name.parts), name)))]


def _give_tests(tests: list[Path], suites: list[Suite]) -> None:
    """Note which suites have tests. A test belongs to the innermost folder that has a runner for it."""
    for folder in {path.parent for path in tests}:
        around = [suite for suite in suites if suite.files.holds(folder)]
        around = [suite for suite in around if suite.runner is not PYTEST or suite.files.is_python] or around
        for suite in around:
            suite.has_tests |= suite.files is around[-1].files


def _is_covered(suite: Suite, others: list[Suite]) -> bool:
    """Tell whether one of `others` runs a suite's tests too, or takes its place in its folder."""
    for other in others:
        is_beside = other.files is suite.files and other.runner.ecosystem == suite.runner.ecosystem
        # cucumber-js and behave run no plain tests.
        leaves_it_out = other.runner in (CUCUMBER_JS, BEHAVE) and not suite.runner.runs_features
        if (is_beside and not leaves_it_out) or other.runs(suite):
            return True
    return False


def _chosen(found: list[Suite]) -> list[Suite]:
    """Choose the suites that have tests, one for each ecosystem in a folder, and give each its own report.

    Playwright Test needs browsers and a running app, so it is chosen only where there is nothing else.
    """
    with_tests = [suite for suite in found if suite.has_tests]
    chosen: list[Suite] = []
    for suite in [own for own in with_tests if own.runner is not PLAYWRIGHT] or with_tests or found[:1]:
        if len(chosen) == _MOST_SUITES or _is_covered(suite, chosen):
            continue
        if suite.report == JUNIT and any(
            other.files is suite.files and other.report == JUNIT for other in chosen
        ):
            suite.report = f"reports/junit-{suite.runner.ecosystem}.xml"
        chosen.append(suite)
    return chosen
