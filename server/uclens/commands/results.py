"""The `test` and `results` commands and the editor's Mark action, which all record test results."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob, Run
from uclens.agents.writer import perform_locked
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.commands.recording.ledgers import (
    Recording,
    features_named,
    features_of,
    features_to_come,
    refusals_of,
    update_ledger,
)
from uclens.commands.recording.reports import RunMaker, has_news, record_reports
from uclens.commands.recording.running import (
    ReportedRun,
    Suite,
    ask_to_run,
    excused,
    features_for,
    no_report_message,
    run_command,
    suite_of,
    with_output,
)
from uclens.commands.recording.sheets import record_sheets
from uclens.commands.sync import sync
from uclens.documents.platforms import known_platform
from uclens.features.feature import Scenario
from uclens.features.status import few
from uclens.features.sync import edited, unnumbered
from uclens.results.facts import Outcome, Result, day_of, now
from uclens.workspace.feature_ref import FeatureRef, ref_of_feature
from uclens.workspace.files import not_saved, shown
from uclens.workspace.finding import find_prds
from uclens.workspace.git import commit_named, user_name
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.project import Project
from uclens.workspace.report_files import (
    ReportFile,
    Sheet,
    env_file_secrets,
    is_a_sheet,
    load_report,
    load_sheet,
    report_stamps,
)
from uclens.workspace.workspace import Workspace


async def run_tests(
    workspace: Workspace, paths: Sequence[Path], frontend: Frontend, *, yes: bool
) -> Recording:
    """Run the tests of the services that the paths choose, and record all that their reports say."""
    suites = list(dict.fromkeys(map(suite_of, _chosen(workspace, paths))))
    verifiers = [suite.verifier for suite in suites]
    await ask_to_run(verifiers, frontend, yes=yes)
    # The runner should see the ids of scenarios that were typed by hand.
    synced = await sync(workspace, paths, frontend)
    recording = Recording()
    for job in synced.jobs:
        recording.warnings += job.result.warnings
    for job in synced.failures:
        recording.errors += job.result.errors
    for suite, verifier in zip(suites, verifiers, strict=True):
        refs = features_for(suite, _chosen(workspace, paths))
        run = excused(suite.project, await run_command(suite.project, verifier, frontend, refs))
        assert run.witness
        maker, runs = run.witness.runs_of(run)
        own = await maker.store(runs, frontend)
        own.warnings += _expected_in_vain(maker)
        own.errors += run.unread + _unexplained(suite, run, own)
        recording.add(own)
    return recording


def _chosen(workspace: Workspace, paths: Sequence[Path]) -> list[FeatureRef]:
    """List the features that the paths choose or, if there is none yet, those that their PRDs may get."""
    refs = features_named(workspace, paths, by_service=True)
    for path, prd in () if refs else find_prds(workspace, paths):
        refs += features_to_come(workspace.of(path), [(path, prd)])
    return refs


def _unexplained(suite: Suite, run: ReportedRun, recording: Recording) -> list[str]:
    """List what went wrong with the test command that no failed scenario shows."""
    command, result = suite.verifier.command, run.result
    errors = []
    if result.failure and not recording.has_failures:
        message = _("`{command}` failed: {cause}").format(command=command, cause=result.failure)
        errors.append(with_output(message, result))
    if not (run.reports or run.unread):
        errors.append(no_report_message(suite.project))
    return errors


def _expected_in_vain(maker: RunMaker) -> list[str]:
    """Name the linked tests, and the scenarios with a tagged test or an earlier run, that this run lacks."""
    ids = []
    for target in maker.candidates.targets:
        row = maker.candidates.evidence[target.path].rows.get(target.scenario.number)
        if (target.tests or (row and "dev_selftest" in row.results)) and target not in maker.named:
            ids += [] if target.scenario.links else [target.sc_id]
    absent = {
        _("no test ran for {ids}, though there was one before, or one is tagged"): ids,
        _("no report names these linked tests: {ids}"): [f"“{key}”" for key in maker.unreported_links()],
    }
    return [message.format(ids=few(names)) for message, names in absent.items() if names]


async def mark(
    workspace: Workspace,
    feature_path: Path,
    sc_id: str,
    result: Literal["pass", "fail", "blocked"],
    note: str,
    frontend: Frontend,
) -> Run:
    """Record a person's result as today's QC result of a scenario, whose id is such as `SC3`.

    The scenario's text must be saved and synced.
    """
    project = workspace.of(feature_path)
    ref = ref_of_feature(project, feature_path)
    if ref is None or not ref.platform:
        message = _("{path}: belongs to no use case and platform (`uclens check` says why)")
        raise InputError(message.format(path=shown(feature_path)))
    scenario = _settled_scenario(ref, sc_id)
    job = FeatureJob(ref)
    await perform_locked(job, _write(job, frontend, scenario, result, note))
    return Run([job])


async def _write(
    job: FeatureJob, frontend: Frontend, scenario: Scenario, outcome: Outcome, note: str
) -> None:
    ref, project = job.ref, job.project
    if (status := ref.status()) is None:
        raise InputError(ref.fault())
    today = ref.evidence(status, ref.load_ledger())
    project.records.add_results(today.typed())
    moment = now()
    result = Result(
        today.subject(scenario),
        outcome,
        moment,
        day_of(moment),
        moment,
        tester=one_line(user_name(project.root)),
        note=one_line(note),
        commit=commit_named(project.root, "HEAD"),
    )
    project.records.add_results([today.for_a_row(scenario, result)])
    await update_ledger(job, frontend)
    words = {"pass": _("passed"), "fail": _("failed"), "blocked": _("blocked")}
    job.notes.append(f"{scenario.id} {scenario.name} — {words[outcome]}")


def _settled_scenario(ref: FeatureRef, sc_id: str) -> Scenario:
    """Find a scenario by its id, and raise unless its text is saved and synced."""
    path = shown(ref.feature_path)
    if ref.project.workspace.is_unsaved(ref.feature_path):
        raise not_saved(ref.feature_path)
    if refusal := refusals_of(ref.project, [ref]).get(ref.feature_path):
        raise InputError(refusal)
    feature, _ledger = ref.load()
    scenarios = [scenario for scenario in feature.scenarios if scenario.id == sc_id] if feature else []
    if feature is None or not scenarios:
        raise InputError(_("{path}: has no scenario {id}").format(path=path, id=sc_id))
    if {*edited(feature), *unnumbered(feature)}.intersection(scenarios):
        message = _("“{name}” was edited by hand; run `uclens sync`, then mark it again")
        raise InputError(message.format(name=scenarios[0].name))
    return scenarios[0]


async def record_results(
    workspace: Workspace,
    files: Sequence[Path],
    platform: str | None,
    near: Project,
    frontend: Frontend,
    commit: str | None = None,
    *,
    rerun: bool = False,
) -> Recording:
    """Record the results in test reports and testers' sheets.

    All files are read before anything is written. A file outside any project is recorded in the project
    `near`.
    """
    platform = known_platform(platform) if platform else None
    report_paths: dict[Project, list[Path]] = defaultdict(list)
    sheets: dict[Project, list[Sheet]] = defaultdict(list)
    for path in dict.fromkeys(files):
        own = workspace.of(path)
        project = own if (own.root / CONTEXT_FILE).exists() else near
        if is_a_sheet(path):
            sheets[project].append(load_sheet(path))
        else:
            report_paths[project].append(path)
    features = {project: features_of(project) for project in {**report_paths, **sheets}}
    reports = {
        project: _load_reports(project, features[project], paths) for project, paths in report_paths.items()
    }
    recording = Recording()
    for project, all_refs in features.items():
        refs = [ref for ref in all_refs if platform in (None, ref.platform)]
        if not (all_refs or project in sheets):
            refs = features_to_come(project, project.readable_prds(project.index.markdown))
        if not refs:
            message = _("{path}: has no feature to record results for")
            raise InputError(
                message.format(path=shown(project.root) + (f" ({platform})" if platform else ""))
            )
        if project in reports:
            recording.add(await record_reports(refs, reports[project], frontend, commit, rerun=rerun))
        if project in sheets:
            recording.add(await record_sheets(refs, sheets[project], platform, frontend))
    return recording


def _load_reports(project: Project, refs: list[FeatureRef], paths: list[Path]) -> list[ReportFile]:
    """Read reports, masking the secrets of every folder that their tests may have run in."""
    folders = {*filter(None, (ref.code_folder for ref in refs)), *(path.parent for path in paths)}
    secrets = env_file_secrets(project.root, folders)
    return [load_report(path, secrets) for path in paths]


def new_reports(project: Project, seen: dict[Path, object]) -> dict[Path, object]:
    """Return the file stamps, by path, of the configured reports that are new or changed since `seen`.

    Return none unless recording those reports would change a result.
    """
    refs = features_of(project)
    folders = {project.root, *(ref.code_folder for ref in refs if ref.code_folder)}
    stamps: dict[Path, object] = {}
    for folder in sorted(folders):
        stamps |= report_stamps(project, folder)
    unseen = {path: stamp for path, stamp in stamps.items() if seen.get(path) != stamp}
    return unseen if unseen and refs and has_news(refs, list(map(load_report, unseen))) else {}
