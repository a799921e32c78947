"""What a run of the test command proves, after `dev-gen-test`."""

from uclens.codegen.agent import Handover
from uclens.codegen.record import recorded, tested
from uclens.codegen.task import CodeTask
from uclens.features.status import few
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.report_files import report_patterns
from uclens.results.runs import combined
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording.candidates import features_of
from uclens.runs.recording.reported_run import ReportedRun, how_to_get_a_report, no_report_message
from uclens.runs.recording.summary import totals, troubles
from uclens.runs.writer import put


async def record_tests(
    job: FeatureJob, task: CodeTask, handover: Handover, run: ReportedRun | None, frontend: Frontend
) -> None:
    project = task.ref.project
    has_failed = run and run.result.failure and not run.reports
    await put(
        job,
        frontend,
        task.ref.ledger_path,
        recorded(task, handover, "fail" if has_failed else "not_run").render(),
    )
    if run is None:
        return
    job.result.warnings += run.unread
    if run.reports:
        await _record_reports(job, task, handover, run, frontend)
    elif not report_patterns(project):
        message = _("an exit status proves no scenario; for a result of each, {advice}")
        job.notes.append(message.format(advice=how_to_get_a_report(project)))
    elif not run.unread:
        job.result.warnings.append(no_report_message(project))


def fails_only_for_others(task: CodeTask, run: ReportedRun) -> bool:
    """A runner fails while any feature has an undefined step, which is not this use case's to mend."""
    results = {test.result for file in run.reports for test in file.report.tests}
    if (
        not (task.runner and run.result.failure and run.witness)
        or run.unread
        or results != {"pass", "not_run"}
    ):
        return False
    passed = {
        target.scenario.number
        for target, runs in run.witness.runs_of(run)[0].tested.items()
        if target.path == task.ref.feature_path and (own := combined(runs)) and own.outcome == "pass"
    }
    return bool(passed) and passed >= {*task.wanted, *tested(task, task.sites)}


def tested_together(task: CodeTask) -> list[FeatureRef]:
    own = task.ref
    return [
        ref
        for ref in features_of(own.project)
        if ref.code_folder == own.code_folder
        and (ref.use_case != own.use_case or ref.platform == own.platform)
    ]


async def _record_reports(
    job: FeatureJob, task: CodeTask, handover: Handover, run: ReportedRun, frontend: Frontend
) -> None:
    """Those of other use cases too: their tests ran as well."""
    assert run.witness
    maker, runs = run.witness.runs_of(run)
    recording = await maker.store(runs, frontend, job)
    job.result.warnings += recording.errors + recording.warnings
    results = [pair for pair in recording.results if pair[0].path == task.ref.feature_path]
    job.notes += [totals(recording), *troubles(results)]
    ran = {target.scenario.number for target, result in results if result.outcome != "not_run"}
    if left_out := [f"SC{number}" for number in tested(task, handover.sites) if number not in ran]:
        job.result.warnings.append(_("the report does not show that {ids} ran").format(ids=few(left_out)))
    if not run.result.failure and troubles(results):
        job.finish("failed", _("the report shows a failure, though the command ended well"))
