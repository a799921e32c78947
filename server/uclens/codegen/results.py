"""What a run of the test command proves, after `dev-gen-test`."""

from uclens.codegen.agent import Handover
from uclens.codegen.record import recorded, tested
from uclens.codegen.task import CodeTask
from uclens.features.status import few
from uclens.formats.reports.report import RunResult
from uclens.i18n import _
from uclens.project.report_files import report_patterns
from uclens.runs.candidates import features_of
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording import record_reports
from uclens.runs.reported_run import ReportedRun, how_to_get_a_report, no_report_message
from uclens.runs.results_report import failure_lines, totals
from uclens.runs.writer import put


async def record_tests(
    job: FeatureJob, task: CodeTask, handover: Handover, run: ReportedRun | None, frontend: Frontend
) -> None:
    project = task.ref.project
    ledger = recorded(task, handover, _by_exit_status(task, run))
    await put(job, frontend, task.ref.ledger_path, ledger.render())
    if run is None:
        return
    job.result.warnings += run.unread
    if run.reports:
        await _record_reports(job, task, handover, run, frontend)
    elif not report_patterns(project):
        message = _("the exit status stands for all tests of this use case; for a result of each, {advice}")
        job.notes.append(message.format(advice=how_to_get_a_report(project)))
    elif not run.unread:
        job.result.warnings.append(no_report_message(project))


def _by_exit_status(task: CodeTask, run: ReportedRun | None) -> RunResult:
    """Where a report is due, only it can say that a test passed."""
    if run is None or run.reports:
        return "not_run"
    if run.result.failure:
        return "fail"
    return "not_run" if report_patterns(task.ref.project) else "pass"


async def _record_reports(
    job: FeatureJob, task: CodeTask, handover: Handover, run: ReportedRun, frontend: Frontend
) -> None:
    """Those of other use cases too: their tests ran as well."""
    own = task.ref
    refs = [
        ref
        for ref in features_of(own.project)
        if ref.code_folder == own.code_folder
        and (ref.use_case != own.use_case or ref.platform == own.platform)
    ]
    recording = await record_reports(own.project, refs, run.reports, frontend, job)
    job.result.warnings += recording.errors + recording.warnings
    outcomes = {
        target: outcome for target, outcome in recording.outcomes.items() if target.path == own.feature_path
    }
    job.notes += [totals(recording), *failure_lines(outcomes)]
    ran = {target.scenario.number for target, outcome in outcomes.items() if outcome.result != "not_run"}
    if left_out := [f"SC{number}" for number in tested(task, handover.sites) if number not in ran]:
        job.result.warnings.append(_("the report does not show that {ids} ran").format(ids=few(left_out)))
    if not run.result.failure and any(outcome.result == "fail" for outcome in outcomes.values()):
        job.finish("failed", _("the report shows a failure, though the command ended well"))
