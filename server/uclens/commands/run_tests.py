"""`test`: runs the project's own test command, and records the reports that it writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uclens.commands.sync import sync
from uclens.errors import InputError
from uclens.features.status import few
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.project.index import MARKDOWN
from uclens.project.project import Project, Projects
from uclens.project.report_files import report_patterns
from uclens.runs.frontend import Declined, Frontend
from uclens.runs.recording.candidates import features_of
from uclens.runs.recording.ledgers import Recording
from uclens.runs.recording.reported_run import (
    ReportedRun,
    how_to_get_a_report,
    no_report_message,
    run_command,
    with_output,
)
from uclens.runs.recording.reports import RunMaker
from uclens.runs.selection import expand
from uclens.runs.verify import Verifier


@dataclass(frozen=True)
class _Suite:
    """The tests of one folder: a project's, or one of its services'."""

    project: Project
    folder: Path

    @property
    def verifier(self) -> Verifier:
        settings = self.project.settings
        if not settings.conventions.test_command:
            raise InputError(_("tests are run by conventions.test_command; set it in the project context"))
        if not report_patterns(self.project):
            message = _("no test report is named, and only a report shows which scenarios ran: {advice}")
            raise InputError(message.format(advice=how_to_get_a_report(self.project)))
        return Verifier(settings.conventions.test_command, self.folder, settings.uclens.max_verify_seconds)


async def run_tests(projects: Projects, paths: Sequence[Path], frontend: Frontend, *, yes: bool) -> Recording:
    """The paths choose the services to test. All that their reports say is recorded."""
    suites = list(dict.fromkeys(map(_suite_of, _features_in(projects, paths))))
    verifiers = [suite.verifier for suite in suites]
    if not yes:
        await _ask(verifiers, frontend)
    # The runner should see the ids of scenarios that were typed by hand.
    synced = await sync(projects, paths, frontend)
    recording = Recording(warnings=[warning for job in synced.jobs for warning in job.result.warnings])
    recording.errors += [error for job in synced.failures for error in job.result.errors]
    for suite, verifier in zip(suites, verifiers, strict=True):
        refs = _features_for(suite, _features_in(projects, paths))
        run = await run_command(suite.project, verifier, frontend, refs)
        projects.refresh()
        assert run.witness
        maker, runs = run.witness.runs_of(run)
        own = await maker.store(runs, frontend)
        own.warnings += _expected_in_vain(maker)
        own.errors += run.unread + _unexplained(suite, run, own)
        recording.add(own)
    return recording


def _features_in(projects: Projects, paths: Sequence[Path]) -> list[FeatureRef]:
    """Those that are named, or whose PRDs or services are."""
    files = set(expand(projects, paths, (*MARKDOWN, ".feature")))
    named = [projects.of_folder(path) for path in paths if path.is_dir()]
    every = [
        ref
        for project in dict.fromkeys([*named, *map(projects.of, sorted(files))])
        for ref in features_of(project)
    ]
    refs = [ref for ref in every if {ref.feature_path, ref.prd_path} & files or ref.code_folder in paths]
    if not refs:
        message = _("{path}: has no feature to test; run generate-bdd first")
        raise InputError(message.format(path=", ".join(map(shown, paths))))
    return refs


def _suite_of(ref: FeatureRef) -> _Suite:
    return _Suite(ref.project, ref.code_folder or ref.project.root)


def _features_for(suite: _Suite, chosen: list[FeatureRef]) -> list[FeatureRef]:
    """A use case has the same scenario ids on each platform. Naming one of its features says which ran."""
    wanted = {(ref.use_case.id, ref.platform) for ref in chosen}
    named = {uc_id for uc_id, _platform in wanted}
    return [
        ref
        for ref in features_of(suite.project)
        if _suite_of(ref) == suite
        and (ref.use_case.id not in named or (ref.use_case.id, ref.platform) in wanted)
    ]


async def _ask(verifiers: list[Verifier], frontend: Frontend) -> None:
    for verifier in verifiers:
        details = {"folder": verifier.folder, "command": verifier.command}
        if (verifier.folder, verifier.command) in frontend.memory.accepted:
            continue
        if not frontend.can_ask():
            raise Declined(_("nobody can agree here to running `{command}`; --yes does").format(**details))
        if not await frontend.confirm(_("Run this command in {folder}?\n{command}").format(**details)):
            raise Declined(_("the tests were not run"))
        frontend.memory.accepted.add((verifier.folder, verifier.command))


def _unexplained(suite: _Suite, run: ReportedRun, recording: Recording) -> list[str]:
    """What went wrong with the command that no failed scenario shows."""
    command, result = suite.verifier.command, run.result
    errors = []
    if result.failure and not recording.has_failures:
        message = _("`{command}` failed: {cause}").format(command=command, cause=result.failure)
        errors.append(with_output(message, result))
    if not (run.reports or run.unread):
        errors.append(no_report_message(suite.project))
    return errors


def _expected_in_vain(maker: RunMaker) -> list[str]:
    """Name the scenarios that have a tagged test or an earlier run, and that this run did not report."""
    ids = []
    for target in maker.candidates.targets:
        row = maker.candidates.evidence[target.path].rows.get(target.scenario.number)
        if (target.tests or (row and "dev_selftest" in row.results)) and target not in maker.named:
            ids.append(target.sc_id)
    return (
        [_("no test ran for {ids}, though there was one before, or one is tagged").format(ids=few(ids))]
        if ids
        else []
    )
