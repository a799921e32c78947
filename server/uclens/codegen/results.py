"""What a run of the test command proves, after `dev-gen-test`."""

from uclens.codegen.agent import Handover
from uclens.codegen.record import recorded, tested
from uclens.codegen.task import CodeTask
from uclens.features.status import few
from uclens.formats.reports.report import RunResult
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.report_files import report_patterns
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording.candidates import features_of
from uclens.runs.recording.reported_run import ReportedRun, how_to_get_a_report, no_report_message
from uclens.runs.recording.reports import outcomes_in, record_reports
from uclens.runs.recording.summary import failure_lines, totals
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


def fails_only_for_others(task: CodeTask, run: ReportedRun) -> bool:
    """A runner fails while any feature has an undefined step, which is not this use case's to mend."""
    results = {test.result for dated in run.reports for test in dated.report.tests}
    if not (task.runner and run.result.failure) or run.unread or results != {"pass", "not_run"}:
        return False
    passed = {
        target.scenario.number
        for target, outcome in outcomes_in(task.ref.project, _tested_together(task), run.reports).items()
        if target.path == task.ref.feature_path and outcome.result == "pass"
    }
    return bool(passed) and passed >= {*task.wanted, *tested(task, task.sites)}


def _tested_together(task: CodeTask) -> list[FeatureRef]:
    own = task.ref
    return [
        ref
        for ref in features_of(own.project)
        if ref.code_folder == own.code_folder
        and (ref.use_case != own.use_case or ref.platform == own.platform)
    ]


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
    recording = await record_reports(own.project, _tested_together(task), run.reports, frontend, job)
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
