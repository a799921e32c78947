"""A project's test runner, with a command that makes it write a report that uclens reads."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from uclens.onboarding.manifests import DOTNET, GRADLE, PYTHON, Manifests

_JUNIT = "reports/junit.xml"
_NPX = "npx --no --"
"""Without `--no`, npx would fetch whatever package has the program's name."""
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")
_CONFTESTS = ("conftest.py", "*/conftest.py", "*/*/conftest.py")
_STRICT = re.compile(
    r"--strict-markers|(?:addopts|pytest).*--strict(?![\w-])|^\s*strict_markers\s*=\s*true"
    r"|^\[(?:tool[.:])?pytest[^\n]*\](?:\n(?!\[).*)*?\n\s*strict\s*=\s*true"
    r"|^\s*filterwarnings\s*=[\s\[\"']*error[\"']?\s*(?:[,\]]|$)|-W\s?error(?![\w:])",
    re.I | re.M,
)
_REPORT_IN_A_COMMAND = re.compile(
    r"(?:--(?:junit-?xml|cucumber-?json|junitfile|outputFile|log-junit|outfile)[= ]"
    r"|(?:--format|-f)[= ]\"?(?:junit|json|message)\"?:|-f json -o )\"?([\w./-]+)"
)
_PLAIN_PATH = re.compile(r"\w[\w ./-]*")


class Runner(NamedTuple):
    """One way to run a project's tests."""

    name: str
    ecosystem: str
    command: str
    report: str
    needs: str = ""
    """What must be installed for the report, unless the project is seen to have it."""


def find_runners(files: Manifests, feature_folders: list[str]) -> list[Runner]:
    """Those that run features come first. `feature_folders` are where uclens puts this project's."""
    # A name that a shell would act on stays out of the command.
    folders = [folder for folder in feature_folders if _PLAIN_PATH.fullmatch(folder)]
    return [*_feature_runners(files, folders), *_build_tools(files), *_unit_runners(files)]


def _feature_runners(files: Manifests, folders: list[str]) -> Iterator[Runner]:
    if files.name("pytest[-_]bdd", *PYTHON):
        yield Runner("pytest-bdd", "python", f"{_python(files)} -m pytest --junitxml={_JUNIT}", _JUNIT)
    if files.name("behave", *PYTHON) or files.has("behave.ini", ".behaverc"):
        report = "reports/behave.json"
        command = f"{_python(files)} -m behave{_behave_paths(files, folders)} -f json -o {report} -f progress"
        yield Runner("behave", "python", command, report)
    if files.has_package("playwright-bdd"):
        command = f"{_NPX} bddgen && {_NPX} playwright test --reporter=junit > junit.xml"
        yield Runner("playwright-bdd", "node", command, "junit.xml")
    if files.has_package("@cucumber/cucumber"):
        report = "reports/cucumber.ndjson"
        command = f"{_NPX} cucumber-js{_cucumber_paths(files, folders)} --format message:{report}"
        yield Runner("cucumber-js", "node", command, report)


def _build_tools(files: Manifests) -> Iterator[Runner]:
    if files.name("flutter", "pubspec.yaml"):
        command = "flutter test --machine | dart pub global run junitreport:tojunit --output junit.xml"
        yield Runner("flutter test", "dart", command, "junit.xml", "junitreport")
    if files.has("pom.xml"):
        yield Runner(
            "Maven", "jvm", f"{_wrapped(files, 'mvn')} test", "**/target/surefire-reports/TEST-*.xml"
        )
    if files.has(*GRADLE):
        # Gradle writes no report for a task that it takes to be up to date.
        command = f"{_wrapped(files, 'gradle')} cleanTest test"
        yield Runner("Gradle", "jvm", command, "**/build/test-results/**/TEST-*.xml")
    if files.has(*DOTNET):
        needs = "" if files.name("JunitXml.TestLogger", *DOTNET) else "JunitXml.TestLogger"
        yield Runner(
            "dotnet test", "dotnet", "dotnet test --logger junit", "**/TestResults/TestResults.xml", needs
        )
    if files.has("go.mod"):
        yield Runner(
            "go test", "go", f"gotestsum --junitfile {_JUNIT} -- -count=1 ./...", _JUNIT, "gotestsum"
        )


def _unit_runners(files: Manifests) -> Iterator[Runner]:
    has_pytest = files.name("pytest", *PYTHON) or files.has("pytest.ini", "conftest.py", "tests/conftest.py")
    if has_pytest and not files.name("pytest[-_]bdd", *PYTHON):
        yield Runner("pytest", "python", f"{_python(files)} -m pytest --junitxml={_JUNIT}", _JUNIT)
    if files.has_package("vitest"):
        command = f"{_NPX} vitest run --reporter=default --reporter=junit --outputFile={_JUNIT}"
        yield Runner("Vitest", "node", command, _JUNIT)
    if files.has_package("jest"):
        command = f"{_NPX} jest --reporters=default --reporters=jest-junit"
        yield Runner(
            "Jest", "node", command, "junit.xml", "" if files.has_package("jest-junit") else "jest-junit"
        )


def _python(files: Manifests) -> str:
    """An editor runs the command without the project's environment."""
    for tool in ("uv", "poetry"):
        if files.has(f"{tool}.lock"):
            return f"{tool} run python"
    environments = (
        ".venv/bin/python",
        ".venv/Scripts/python.exe",
        "venv/bin/python",
        "venv/Scripts/python.exe",
    )
    own = (name for name in environments if (files.root / name).exists())
    return next(own, "python").replace("/", os.sep)


def _wrapped(files: Manifests, tool: str) -> str:
    return f".{os.sep}{tool}w" if files.has(f"{tool}w") else tool


def _words(paths: list[str]) -> str:
    return "".join(f' "{path}"' if " " in path else f" {path}" for path in paths)


def _behave_paths(files: Manifests, folders: list[str]) -> str:
    """behave looks for `steps` from its first path upwards, and wants a feature there."""
    if re.search(
        r"(?m)^\[(?:tool\.)?behave\](?:\n(?!\[).*)*?\npaths\b", files.text("behave.ini", ".behaverc", *PYTHON)
    ):
        return ""
    with_steps = [
        name
        for name in ("features", "tests/features", "tests", *folders)
        if files.has(f"{name}/steps") and (name in folders or files.has(f"{name}/**/*.feature"))
    ]
    return _words(list(dict.fromkeys(with_steps[:1] + folders)))


def _cucumber_paths(files: Manifests, folders: list[str]) -> str:
    """Given paths, cucumber-js no longer looks for features or steps in `features`."""
    settings = files.text("cucumber.*")
    if not folders or re.search(r"\bpaths\b|\.feature\b", settings):
        return ""
    if not files.has("features"):
        return _words(folders)
    steps = (
        ""
        if re.search(r"\b(?:import|require)[\"']?\s*:|--(?:import|require)\b", settings)
        else " --import features"
    )
    return _words(list(dict.fromkeys(["features", *folders]))) + steps


def reports_written_by(command: str, runners: list[Runner]) -> list[str]:
    """For a command that the project already has."""
    if named := _REPORT_IN_A_COMMAND.findall(command):
        return named
    always = {"Maven": "mvn", "Gradle": "gradle"}
    return [
        runner.report
        for runner in runners
        if command == runner.command or (runner.name in always and always[runner.name] in command)
    ]


def refuses_unknown_tags(files: Manifests, command: str) -> bool:
    """pytest-bdd makes each tag a mark, and nobody can register a mark for every scenario."""
    is_strict = _STRICT.search(f"{files.text(*_PYTEST_SETTINGS)}\n{command}")
    return bool(is_strict) and "pytest_bdd_apply_tag" not in files.text(*_CONFTESTS)
