"""Runs the project's own command, and stores test reports as runs, whether from it or from elsewhere."""

import textwrap
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Protocol

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob
from uclens.agents.verify import CommandResult, Verifier
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.commands.recording.ledgers import Candidates, Recording, candidates_in, update_ledgers
from uclens.commands.runners import how_to_get_a_report
from uclens.features.status import few
from uclens.results.evidence import FeatureEvidence
from uclens.results.facts import day_of, now
from uclens.results.matching import Placed, Target, place
from uclens.results.runs import CodeState, Kind, RecordedRun, Test, Tested, combined
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.project import Project
from uclens.workspace.report_files import (
    ReportFile,
    env_file_secrets,
    load_report,
    report_patterns,
    report_stamps,
)
from uclens.workspace.tested import Earlier, WorkingCopy

_LINES_SHOWN = 15


class Origin(Protocol):
    """Tells what is known of the code and the scenarios that a report is about."""

    code: CodeState
    commit: str

    def objection(self, service: str) -> str:
        """Return why the report may not have tested the service's `code`, or an empty string if it did."""

    def wording_of(
        self, ref: FeatureRef, today: FeatureEvidence, target: Target, *, has_its_steps: bool
    ) -> tuple[str, ...] | None:
        """Return the fingerprints of a scenario's requirements as they were when the tests ran.

        Return None if the scenario's own text may have changed since.
        """


@dataclass
class RunMaker:
    """Turns the reports of one recording into runs, and notes what does not count."""

    candidates: Candidates
    code: CodeState
    """The state of the code as it is now."""
    kind: Kind
    recording: Recording

    def __post_init__(self) -> None:
        self._matcher, self.recorded = self.candidates.matcher(), now()
        self._features = digest(" ".join(own.sc_id + own.scenario.content for own in self.candidates.targets))
        self.tested: dict[Target, list[tuple[RecordedRun, Tested]]] = defaultdict(list)
        """The runs that count, by scenario."""
        self.named: set[Target] = set()
        self._remarks: dict[str, list[str]] = defaultdict(list)
        """The ids or names that each warning is about, by its message."""

    def run_of(self, file: ReportFile, origin: Origin, services: set[str]) -> RecordedRun:
        """Convert one report to a run, matching its tests to scenarios.

        The run is for the services of the matched scenarios or, if none matched, for `services`.
        """
        placed, refs = place(file.report, self._matcher), self.candidates.refs
        self._note(placed)
        services = {refs[target.path].service for target in placed.tests} or services
        objections = {service: origin.objection(service) for service in sorted(services)}
        scenarios = {}
        for target in placed.tests:
            is_too_old = bool(objections[refs[target.path].service])
            scenarios[target] = self._tested(target, placed, None if is_too_old else origin, file)
        run = RecordedRun(
            self.candidates.project.relative(file.path),
            datetime.fromtimestamp(file.time, UTC),
            self.recorded,
            {service: origin.code.fingerprint(service) for service in objections},
            self.kind,
            file.fingerprint,
            origin.commit,
            origin.code.untracked,
            tuple(scenarios.values()),
            tuple(placed.others),
            any(objections.values()),
            self._features,
        )
        for target, tested in scenarios.items():
            self.tested[target] += [] if tested.is_too_old else [(run, tested)]
        self._object(run, sorted(filter(None, set(objections.values()))))
        return run

    def _note(self, placed: Placed) -> None:
        """Add messages for the user about tests that are unmatched, ambiguous or tagged for another version.

        Tests of a feature in `Candidates.refusals` are moved to `placed.others`, so their failures still
        count against the project as a whole.
        """
        self.named.update(placed.tests, placed.with_old_tags)
        self.recording.unmatched += placed.unmatched
        for target in [target for target in placed.tests if target.path in self.candidates.refusals]:
            self.recording.errors.append(self.candidates.refusals[target.path])
            placed.others += placed.tests.pop(target)
        message = _("nothing was recorded for {ids}: its test is tagged for another version of the scenario")
        self._remarks[message] += [own.sc_id for own in placed.with_old_tags if own not in placed.tests]
        message = _(
            "more than one scenario fits {ids}; "
            "name the platform, give each its own name, update any copy of the feature, or set uclens.id_tags"
        )
        self._remarks[message] += [f"“{name}”" for name in placed.ambiguous]

    def _tested(self, target: Target, placed: Placed, origin: Origin | None, file: ReportFile) -> Tested:
        """Return a report's tests of one scenario, with the wording of the requirements that they tested.

        `origin` is None if the report may be about other code. In that case, or if the scenario may have
        changed since, the tests are marked `is_too_old`.
        """
        ref, today = self.candidates.refs[target.path], self.candidates.evidence[target.path]
        steps_match, wording = placed.steps_match.get(target), None
        if origin and steps_match is not False:
            wording = origin.wording_of(ref, today, target, has_its_steps=bool(steps_match))
        if origin and wording is None:
            message = _("nothing was recorded for {ids}: the report is from before the scenario last changed")
            self._remarks[message].append(target.sc_id)
        cell, day = today.automated_cell(target.scenario), day_of(datetime.fromtimestamp(file.time, UTC))
        failed_on = cell.day if cell and cell.outcome == "fail" and cell.day <= day else None
        subject = today.subject(target.scenario, wording or ())
        return Tested(subject, tuple(placed.tests[target]), wording is None, failed_on)

    def _object(self, run: RecordedRun, objections: list[str]) -> None:
        """Add messages for the user about a run's passes that do not count and failures that block a release.

        `objections` are the reasons why the run may be about other code. The failures are those that match no
        scenario, or that may be about other code or text.
        """
        remarks = self.recording.errors if self.kind == "test" else self.recording.warnings
        for objection in objections:
            remarks.append(_("no pass in {path} counts: {cause}").format(path=run.report, cause=objection))
        failures = [own.failure.name for own in run.scenarios if own.is_too_old and own.failure]
        strays = [test.name for test in run.others if test.outcome == "fail"]
        if run.is_too_old:
            failures += strays
        else:
            message = _("{ids} failed, and no scenario has it; the project's gate is shut until it passes")
            self._remarks[message] += [f"“{name}”" for name in strays]
        if failures:
            message = _(
                "{tests} failed in {path}, perhaps on other code or text; "
                "the gate is shut until a later pass, or until the report is recorded with --commit"
            )
            self.recording.errors.append(message.format(tests=few(failures), path=run.report))

    async def store(
        self, runs: list[RecordedRun], frontend: Frontend, own_job: FeatureJob | None = None
    ) -> Recording:
        """Store the runs, update the ledgers, and return the recorded results with any warnings and errors.

        `own_job` is the caller's job, if it already holds the lock of its use case.
        """
        candidates, records, news = self.candidates, self.candidates.project.records, []
        named = [target for target in candidates.targets if self.tested.get(target)]
        candidates.keep_typed_results({target.path for target in named})
        records.add_runs(runs)
        for target in named:
            today, scenario = candidates.evidence[target.path], target.scenario
            whole = today.on_this_code(scenario, self.code)
            if result := combined(self.tested[target]) or whole:
                self.recording.add_result(candidates.refs[target.path], target, result)
            else:
                message = _("nothing was recorded for {ids}: only some rows of the outline ran")
                self._remarks[message].append(target.sc_id)
            if whole and not self.code.has_source and today.is_news(scenario, whole):
                news.append(today.for_a_row(scenario, replace(whole, note="", step="", step_index=None)))
        records.add_results(news)
        for message, ids in self._remarks.items():
            self.recording.warnings += [message.format(ids=few(list(dict.fromkeys(ids))))] if ids else []
        await update_ledgers(candidates, self.recording, frontend, own_job, code=self.code)
        return self.recording


def _placed(
    refs: list[FeatureRef], files: list[ReportFile], commit: str | None, kind: Kind
) -> tuple[RunMaker, list[RecordedRun]]:
    """Convert reports that were produced outside uclens to runs, and return them with their `RunMaker`.

    Nothing is stored yet. `commit` is the commit that the reports tested, if the user named one.
    """
    candidates = candidates_in(refs[0].project, refs)
    here, services = WorkingCopy(candidates.project), {ref.service for ref in refs}
    maker = RunMaker(candidates, here.code, kind, Recording(warnings=list(candidates.unread)))
    origins = [Earlier(here, file, commit) for file in files]
    runs = [maker.run_of(file, origin, services) for file, origin in zip(files, origins, strict=True)]
    tested = set().union(*(run.code for run in runs))
    changed: set[str] = set()
    for service in tested:
        changed.update(origins[0].code.changes_to(here.code, service))
    if changed:
        message = _("the results are for {commit}, and count once the code here is the same: {paths} differ")
        remarks = maker.recording.errors if any(map(_has_failures, runs)) else maker.recording.warnings
        remarks.append(message.format(commit=origins[0].commit, paths=few(sorted(changed))))
    return maker, runs


def _has_failures(run: RecordedRun) -> bool:
    return any(test.outcome == "fail" for test in run.tests)


async def record_reports(
    refs: list[FeatureRef], files: list[ReportFile], frontend: Frontend, commit: str | None, *, rerun: bool
) -> Recording:
    """Store reports that were made elsewhere as runs. `commit` says what they tested."""
    maker, runs = _placed(refs, files, commit, "rerun" if rerun else "report")
    return await maker.store(runs, frontend)


def has_news(refs: list[FeatureRef], files: list[ReportFile]) -> bool:
    """Tell whether recording these reports would change a scenario's outcome on the current code."""
    known = {run.fingerprint for run in refs[0].project.records.runs().all}
    if not (files := [file for file in files if file.fingerprint not in known]):
        return False
    maker, _runs = _placed(refs, files, None, "report")
    for target, runs in maker.tested.items():
        before = maker.candidates.evidence[target.path].on_this_code(target.scenario, maker.code)
        if (own := combined(runs)) and own.outcome != (before.outcome if before else "not_run"):
            return True
    return False


class Witness:
    """A snapshot of the code and the scenarios, taken before uclens runs the tests.

    The results are recorded against the snapshot, so that edits made during the run do not count as tested.
    """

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

    def runs_of(self, run: "ReportedRun") -> tuple[RunMaker, list[RecordedRun]]:
        """Convert the command's reports to runs, and return them with their `RunMaker`.

        One more run holds the command itself as a test. That test fails if a report is unreadable, or if the
        command failed and no reported test did.
        """
        project, service = self._project, self._refs[0].service
        project.workspace.changed()
        self._after = WorkingCopy(project).code
        candidates = candidates_in(project, self._refs)
        maker = RunMaker(candidates, self._after, "test", Recording(warnings=list(candidates.unread)))
        runs = [maker.run_of(file._replace(time=self.started), self, {service}) for file in run.reports]
        is_explained = not run.unread and any(map(_has_failures, runs))
        fault = "" if is_explained else run.result.failure or "; ".join(run.unread)
        command = Test("conventions.test_command", "fail" if fault else "pass", suite=service, message=fault)
        at, code = datetime.fromtimestamp(self.started, UTC), {service: self.code.fingerprint(service)}
        whole = RecordedRun(
            "", at, maker.recorded, code, "test", "", self.commit, self.code.untracked, others=(command,)
        )
        return maker, [*runs, whole]


@dataclass(frozen=True)
class ReportedRun:
    """Holds how a command ended, and the reports that it wrote."""

    result: CommandResult
    reports: list[ReportFile]
    unread: list[str]
    """The error for each report that the command wrote, and that could not be read."""
    witness: Witness | None
    """The code and the scenarios as they were before. None for a command that tests no feature."""
    is_excused: bool = False
    """Whether the command failed only because scenarios outside the task did not run."""


async def run_command(
    project: Project, verifier: Verifier, frontend: Frontend, refs: list[FeatureRef]
) -> ReportedRun:
    """Run a project's command for some features, and load the reports that it wrote.

    A report file that already existed and did not change during the run is ignored.
    """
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
    """Add the last lines that a command printed to a message."""
    ending = textwrap.indent("\n".join(result.output.split("\n")[-_LINES_SHOWN:]), "  ")
    return f"{message}\n{ending}".strip()


def no_report_message(project: Project) -> str:
    message = _("the command wrote no report to {places}: {advice}")
    return message.format(places=", ".join(report_patterns(project)), advice=how_to_get_a_report(project))
