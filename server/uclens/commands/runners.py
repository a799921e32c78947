"""The test runners that uclens knows, and how each is made to write a report."""

import os
import re
from typing import NamedTuple

from uclens.base.i18n import _
from uclens.workspace.project import Project

JUNIT = "reports/junit.xml"


class Runner(NamedTuple):
    """A test runner. In `flags` and `variables`, `{}` stands for the path of the report."""

    name: str
    ecosystem: str
    pattern: str
    """A regex that finds it in a command, or in the name of a test framework."""
    flags: str
    report: str = JUNIT
    variables: tuple[str, ...] = ()
    """The environment variables for what its reporter has no flag for."""
    runs_features: bool = False


_THEN, _DELETE = (" & ", "del") if os.name == "nt" else ("; ", "rm")
_PYTEST_FLAGS = "--junitxml={} --continue-on-collection-errors"
_PLAYWRIGHT_FLAGS, _PLAYWRIGHT_VARIABLES = "--reporter=list,junit", ("PLAYWRIGHT_JUNIT_OUTPUT_FILE={}",)

PYTEST_BDD = Runner("pytest-bdd", "python", "pytest[-_]bdd", _PYTEST_FLAGS, runs_features=True)
BEHAVE = Runner(
    "behave", "python", "behave", "-f json -o {} -f progress", "reports/behave.json", runs_features=True
)
PYTEST = Runner("pytest", "python", r"py\.?test", _PYTEST_FLAGS)
MAVEN = Runner("Maven", "jvm", "mvnw?|maven", "", "**/target/surefire-reports/TEST-*.xml")
GRADLE = Runner("Gradle", "jvm", "gradlew?", "", "**/build/test-results/**/TEST-*.xml")
DOTNET = Runner("dotnet test", "dotnet", "dotnet", "--logger junit", "**/TestResults/TestResults.xml")
GO = Runner("go test", "go", "gotestsum", "--junitfile {}")
# Flutter has no JUnit reporter. A converter reads what its JSON reporter wrote, which must not be read twice.
FLUTTER = Runner(
    "flutter test",
    "dart",
    "flutter",
    f"--file-reporter json:flutter-test.json{_THEN}"
    f"dart pub global run junitreport:tojunit --input flutter-test.json --output {{}}{_THEN}"
    f"{_DELETE} flutter-test.json",
    "junit.xml",
)
PLAYWRIGHT_BDD = Runner(
    "playwright-bdd", "node", "playwright-bdd|bddgen", _PLAYWRIGHT_FLAGS, JUNIT, _PLAYWRIGHT_VARIABLES, True
)
CUCUMBER_JS = Runner(
    "cucumber-js", "node", "cucumber(?:-js)?", "--format message:{}", "reports/cucumber.ndjson", (), True
)
VITEST = Runner("Vitest", "node", "vitest", "--reporter=default --reporter=junit --outputFile.junit={}")
JEST = Runner(
    "Jest",
    "node",
    "jest|(?:react-scripts|craco) test",
    "--reporters=default --reporters=jest-junit",
    variables=(
        "JEST_JUNIT_OUTPUT_FILE={}",
        "JEST_JUNIT_ADD_FILE_ATTRIBUTE=true",
        "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true",
    ),
)
MOCHA = Runner("Mocha", "node", "(?:ts-|_)?mocha", "--reporter xunit --reporter-option output={}")
# Node makes no folder for a report.
NODE_TEST = Runner(
    "node:test",
    "node",
    r"node:test|(?:node|tsx) (?:[^&|;]* )?--test",
    "--test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=junit --test-reporter-destination={}",
    "junit.xml",
)
PLAYWRIGHT = Runner("Playwright Test", "node", "playwright", _PLAYWRIGHT_FLAGS, JUNIT, _PLAYWRIGHT_VARIABLES)
RSPEC = Runner("RSpec", "ruby", "rspec", "--format progress --format RspecJunitFormatter --out {}")
PHPUNIT = Runner("PHPUnit", "php", "phpunit|pest|artisan test", "--log-junit {}")

RUNNERS = (
    *(PYTEST_BDD, BEHAVE, PYTEST, MAVEN, GRADLE, DOTNET, GO, FLUTTER),
    *(PLAYWRIGHT_BDD, CUCUMBER_JS, VITEST, JEST, MOCHA, NODE_TEST, PLAYWRIGHT, RSPEC, PHPUNIT),
)
"""All the runners. Where a command names several, the first counts."""

_REPORT_IN_A_COMMAND = re.compile(
    r"(?:--(?:junit-?xml|cucumber-?json|junitfile|outputFile(?:\.junit)?|log-junit|outfile)[= ]"
    r"|(?:--format|-f)[= ]\"?(?:junit|json|message)\"?:|-f json -o |JunitFormatter (?:--out|-o)[= ]"
    r"|--reporter-options?[= ](?:output|mochaFile)=|_JUNIT_OUTPUT_FILE="
    r"|--test-reporter[= ]junit --test-reporter-destination[= ](?!stdout))\"?([\w./-]+)"
)


def is_named_in(text: str, runner: Runner) -> bool:
    return bool(re.search(rf"(?<![\w-])(?:{runner.pattern})(?![\w-])", text, re.I))


def runner_named_in(*texts: str) -> Runner | None:
    """Find the runner in the first of some commands or names that has one."""
    for text in texts:
        for runner in RUNNERS:
            if is_named_in(text, runner):
                return runner
    return None


def reports_written_by(command: str) -> list[str]:
    """List the reports that a test command writes, judging by its text alone.

    They come from its flags, such as `--junitxml`, or else from a runner that always writes one.
    """
    if named := _REPORT_IN_A_COMMAND.findall(command):
        folder = re.match(r"cd ([\w./-]+) *&&(?!.*\bcd )", command)
        return [f"{folder[1].rstrip('/')}/{path}" for path in named] if folder else named
    return [runner.report for runner in RUNNERS if not runner.flags and is_named_in(command, runner)]


def with_variables(variables: list[str], command: str) -> str:
    """Put environment variables before a command, as this system's shell takes them."""
    return "".join(f'set "{one}" && ' if os.name == "nt" else f"{one} " for one in variables) + command


def how_to_get_a_report(project: Project, otherwise: str = "") -> str:
    """Advise how to make the project's runner write a report, or any runner if it is not known.

    `otherwise` is the name of the runner to assume where the settings show none.
    """
    command = project.settings.conventions.test_command
    runner = runner_named_in(command, project.settings.tech_stack.test_framework, otherwise)
    if runner is None:
        return _(
            "have conventions.test_command write JUnit XML or Cucumber JSON, as pytest does with "
            "--junitxml=FILE and cucumber-js with --format json:FILE, and name the file "
            "under uclens.test_reports"
        )
    setting = _("set uclens.test_reports to “{place}”").format(place=runner.report)
    if not runner.flags:
        return setting
    # npm keeps the flags that come before `--` for itself.
    flag = ("-- " if re.fullmatch(r"npm (?:run )?\S+", command) else "") + runner.flags.format(runner.report)
    if not runner.variables:
        return _("add `{flag}` to conventions.test_command, and {setting}").format(flag=flag, setting=setting)
    variables = with_variables([one.format(runner.report) for one in runner.variables], "").strip()
    message = _("start conventions.test_command with `{variables}`, add `{flag}` to it, and {setting}")
    return message.format(variables=variables, flag=flag, setting=setting)
