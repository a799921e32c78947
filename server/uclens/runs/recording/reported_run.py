"""Runs the project's test command, and picks up the reports that it writes."""

import re
import textwrap
import time
from dataclasses import dataclass, replace

from uclens.errors import InputError
from uclens.i18n import _
from uclens.project.env_files import env_file_secrets
from uclens.project.project import Project
from uclens.project.report_files import load_report, report_patterns, report_stamps
from uclens.results.tally import DatedReport
from uclens.runs.frontend import Frontend
from uclens.runs.verify import CommandResult, Verifier

_LINES_SHOWN = 15
# How each runner is made to write a report, and where that then is. The first that fits counts.
_REPORT_FLAGS = (
    ("behave", "--junit --junit-directory reports", "reports/*.xml"),
    ("pytest|py\\.test", "--junitxml=reports/junit.xml", "reports/junit.xml"),
    ("playwright|bddgen", "--reporter=junit > reports/junit.xml", "reports/junit.xml"),
    ("mvn|maven", "", "target/surefire-reports/TEST-*.xml"),
    ("gradle", "", "build/test-results/test/*.xml"),
    ("dotnet", "--logger junit", "**/TestResults/TestResults.xml"),
    ("cucumber", "--format message:reports/cucumber.ndjson", "reports/cucumber.ndjson"),
    ("vitest", "--reporter=junit --outputFile=reports/junit.xml", "reports/junit.xml"),
    ("jest", "--reporters=default --reporters=jest-junit", "junit.xml"),
    ("mocha", "--reporter xunit --reporter-option output=reports/junit.xml", "reports/junit.xml"),
    ("phpunit", "--log-junit reports/junit.xml", "reports/junit.xml"),
)


@dataclass(frozen=True)
class ReportedRun:
    """How a command ended, and the reports that it wrote."""

    result: CommandResult
    reports: list[DatedReport]
    unread: list[str]
    """What is wrong with each of the others that it wrote."""
    is_excused: bool = False
    """It failed, but not over what it was run for."""


async def run_command(project: Project, verifier: Verifier, frontend: Frontend) -> ReportedRun:
    """A report that was there before, and that the command left alone, is not its own."""
    before, started = report_stamps(project, verifier.folder), time.time()
    frontend.say(_("Running in {folder}: {command}").format(folder=verifier.folder, command=verifier.command))
    secrets = (await frontend.connection()).secrets()
    its_secrets = env_file_secrets(project.root, [verifier.folder])
    run = ReportedRun(await verifier.run(secrets, also_masked=its_secrets), [], [])
    for path, stamp in report_stamps(project, verifier.folder).items():
        try:
            if before.get(path) != stamp:
                run.reports.append(replace(load_report(path, its_secrets), time=started))
        except InputError as error:
            run.unread.append(str(error))
    return run


def with_output(message: str, result: CommandResult) -> str:
    ending = textwrap.indent("\n".join(result.output.split("\n")[-_LINES_SHOWN:]), "  ")
    return f"{message}\n{ending}".strip()


def no_report_message(project: Project) -> str:
    message = _("the command wrote no report to {places}: {advice}")
    return message.format(places=", ".join(report_patterns(project)), advice=how_to_get_a_report(project))


def how_to_get_a_report(project: Project) -> str:
    settings = project.settings
    for said in (settings.conventions.test_command, settings.tech_stack.test_framework):
        for runner, flag, place in _REPORT_FLAGS:
            if re.search(runner, said, re.I):
                return _advice(flag, place)
    return _(
        "have conventions.test_command write JUnit XML or Cucumber JSON, as pytest does with --junitxml=FILE "
        "and cucumber-js with --format json:FILE, and name the file under uclens.test_reports"
    )


def _advice(flag: str, place: str) -> str:
    setting = _("set uclens.test_reports to “{place}”").format(place=place)
    if not flag:
        return setting
    return _("add `{flag}` to conventions.test_command, and {setting}").format(flag=flag, setting=setting)
