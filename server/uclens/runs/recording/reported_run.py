"""Runs the project's test command, and picks up the reports that it writes."""

import re
import textwrap
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from uclens.errors import InputError
from uclens.features.status import few
from uclens.i18n import _
from uclens.project.env_files import env_file_secrets
from uclens.project.feature_ref import FeatureRef
from uclens.project.project import Project
from uclens.project.report_files import ReportFile, load_report, report_patterns, report_stamps
from uclens.project.tested import WorkingCopy
from uclens.results.evidence import FeatureEvidence
from uclens.results.matching import Target
from uclens.results.runs import Run, Test
from uclens.runs.frontend import Frontend
from uclens.runs.recording.candidates import candidates_in
from uclens.runs.recording.ledgers import Recording
from uclens.runs.recording.reports import RunMaker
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


class Witness:
    """Notes the code and the scenarios before a run of our own, so that its results are about those."""

    def __init__(self, refs: list[FeatureRef]) -> None:
        self._refs, self._project = refs, refs[0].project
        before, candidates = WorkingCopy(self._project), candidates_in(self._project, refs)
        self.code, self.commit, self._after, self.started = (
            before.code,
            before.commit,
            before.code,
            time.time(),
        )
        subjects = (
            candidates.evidence[target.path].subject(target.scenario) for target in candidates.targets
        )
        self._wordings = {(subject.text, subject.sc_id): subject.wording for subject in subjects}

    def objection(self, service: str) -> str:
        changed = self.code.changes_to(self._after, service) if self.code.has_source else []
        message = _(
            "{paths} changed during the run; if the tests write them, list them under uclens.not_code"
        )
        return message.format(paths=few(changed)) if changed else ""

    def wording_of(
        self, ref: FeatureRef, today: FeatureEvidence, target: Target, *, has_its_steps: bool
    ) -> tuple[str, ...] | None:
        subject = today.subject(target.scenario, ())
        return self._wordings.get((subject.text, subject.sc_id))

    def runs_of(self, run: "ReportedRun") -> tuple[RunMaker, list[Run]]:
        """Place its reports. The command is a test too, which fails if no other explains its status."""
        project, service = self._project, self._refs[0].service
        project.files.forget_changed()
        self._after = WorkingCopy(project).code
        candidates = candidates_in(project, self._refs)
        maker = RunMaker(candidates, self._after, "test", Recording(warnings=list(candidates.unread)))
        runs = [maker.run_of(file._replace(time=self.started), self, {service}) for file in run.reports]
        is_explained = not run.unread and any(test.outcome == "fail" for own in runs for test in own.tests)
        fault = "" if is_explained else run.result.failure or "; ".join(run.unread)
        command = Test("conventions.test_command", "fail" if fault else "pass", suite=service, message=fault)
        at, code = datetime.fromtimestamp(self.started, UTC), {service: self.code.fingerprint(service)}
        whole = Run(
            "", at, maker.recorded, code, "test", "", self.commit, self.code.untracked, others=(command,)
        )
        return maker, [*runs, whole]


@dataclass(frozen=True)
class ReportedRun:
    """How a command ended, and the reports that it wrote."""

    result: CommandResult
    reports: list[ReportFile]
    unread: list[str]
    """What is wrong with each of the others that it wrote."""
    witness: Witness | None
    """None for a command that tests no feature."""
    is_excused: bool = False
    """It failed, but not over what it was run for."""


async def run_command(
    project: Project, verifier: Verifier, frontend: Frontend, refs: list[FeatureRef]
) -> ReportedRun:
    """Run it for some features. A report that was there before, and that it left alone, is not its own."""
    frontend.say(_("Running in {folder}: {command}").format(folder=verifier.folder, command=verifier.command))
    secrets = (await frontend.connection()).secrets()
    its_secrets = env_file_secrets(project.root, [verifier.folder])
    before, witness = report_stamps(project, verifier.folder), Witness(refs) if refs else None
    run = ReportedRun(await verifier.run(secrets, also_masked=its_secrets), [], [], witness)
    for path, stamp in report_stamps(project, verifier.folder).items():
        try:
            if before.get(path) != stamp:
                run.reports.append(load_report(path, its_secrets))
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
