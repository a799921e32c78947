"""Stores test reports as runs, and has the ledgers show what they come to."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal, Protocol

from uclens.features.status import few
from uclens.formats.result_words import result_meant
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.report_files import ReportFile
from uclens.project.tested import Earlier, WorkingCopy
from uclens.results.evidence import FeatureEvidence
from uclens.results.facts import day_of, now
from uclens.results.matching import Matcher, Target
from uclens.results.placing import Placed, place
from uclens.results.runs import CodeState, Run, Tested, combined
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording.candidates import Candidates, candidates_in
from uclens.runs.recording.ledgers import Recording, update_ledgers


class Origin(Protocol):
    """What is known of the code and the scenarios that a report is about."""

    code: CodeState
    commit: str

    def objection(self, service: str) -> str:
        """Say why the report may be about other code, if it may."""

    def wording_of(
        self, ref: FeatureRef, today: FeatureEvidence, target: Target, *, has_its_steps: bool
    ) -> tuple[str, ...] | None:
        """Give the wording that a scenario was tested for. None if it may have had another text then."""


@dataclass
class RunMaker:
    """Turns the reports of one recording into runs, and notes what does not count."""

    candidates: Candidates
    code: CodeState
    """As it is now."""
    kind: Literal["test", "rerun", "report"]
    recording: Recording

    def __post_init__(self) -> None:
        code = self.candidates.project.code
        self._matcher = Matcher(self.candidates.targets, code.is_plain if code else lambda _test: False)
        self.recorded = now()
        self.tested: dict[Target, list[tuple[Run, Tested]]] = defaultdict(list)
        """The runs that count, by scenario."""
        self.named: set[Target] = set()
        self._remarks: dict[str, dict[str, None]] = defaultdict(dict)

    def run_of(self, file: ReportFile, origin: Origin, service: str = "") -> Run:
        """`service` is the one that a report is for if it names no scenario."""
        placed, refs = place(file.report, self._matcher), self.candidates.refs
        self._note(placed)
        services = {refs[path].service for path in {target.path for target in placed.tests}} or {service}
        objections = {own: origin.objection(own) for own in services}
        name = self.candidates.project.relative(file.path)
        scenarios = {
            target: self._tested(
                target, placed, origin, file, is_too_old=bool(objections[refs[target.path].service])
            )
            for target in placed.tests
        }
        run = Run(
            name,
            datetime.fromtimestamp(file.time, UTC),
            self.recorded,
            {own: origin.code.fingerprint(own) for own in sorted(services)},
            self.kind,
            file.fingerprint,
            origin.commit,
            origin.code.untracked,
            tuple(scenarios.values()),
            tuple(placed.others),
            any(objections.values()),
        )
        for target, tested in scenarios.items():
            if not tested.is_too_old:
                self.tested[target].append((run, tested))
        self._object(run, sorted(filter(None, set(objections.values()))))
        return run

    def _note(self, placed: Placed) -> None:
        """A feature that cannot take a result leaves its failures with the project."""
        self.named.update(placed.tests, placed.with_old_tags)
        self.recording.unmatched += placed.unmatched
        for target in [target for target in placed.tests if target.path in self.candidates.refusals]:
            self.recording.errors.append(self.candidates.refusals[target.path])
            placed.others += placed.tests.pop(target)
        for target in (target for target in placed.with_old_tags if target not in placed.tests):
            message = _(
                "nothing was recorded for {ids}: its test is tagged for another version of the scenario"
            )
            self._remarks[message][target.sc_id] = None
        for name in placed.ambiguous:
            message = _("more than one scenario fits {ids}; name the platform, or set uclens.id_tags")
            self._remarks[message][f"“{name}”"] = None

    def _tested(
        self, target: Target, placed: Placed, origin: Origin, file: ReportFile, *, is_too_old: bool
    ) -> Tested:
        ref, today = self.candidates.refs[target.path], self.candidates.evidence[target.path]
        steps_match, wording = placed.steps_match.get(target), None
        if steps_match is not False and not is_too_old:
            wording = origin.wording_of(ref, today, target, has_its_steps=bool(steps_match))
        if wording is None and not is_too_old:
            message = _("nothing was recorded for {ids}: the report is from before the scenario last changed")
            self._remarks[message][target.sc_id] = None
        row, failed_on = today.rows.get(target.scenario.number), None
        if row and result_meant(row.get("dev_selftest")) == "fail":
            day = day_of(datetime.fromtimestamp(file.time, UTC))
            failed_on = (
                None if day < row.get("dev_selftest_at") <= day_of(now()) else row.get("dev_selftest_at")
            )
        return Tested(
            today.subject(target.scenario, wording or ()),
            tuple(placed.tests[target]),
            wording is None,
            failed_on,
        )

    def _object(self, run: Run, objections: list[str]) -> None:
        doubted = [test for own in run.scenarios if own.is_too_old for test in own.tests]
        failures = [
            test.name
            for test in (*doubted, *(run.others if run.is_too_old else ()))
            if test.outcome == "fail"
        ]
        remarks = self.recording.errors if self.kind == "test" else self.recording.warnings
        for objection in objections:
            remarks.append(_("no pass in {path} counts: {cause}").format(path=run.report, cause=objection))
        if failures:
            message = _(
                "{tests} failed in {path}, perhaps on other code or text; "
                "the gate is shut until a later pass, or until the report is recorded with --commit"
            )
            self.recording.errors.append(message.format(tests=few(failures), path=run.report))

    async def store(
        self, runs: list[Run], frontend: Frontend, own_job: FeatureJob | None = None
    ) -> Recording:
        """`own_job` is the caller's, which holds the lock of its use case already."""
        candidates, records = self.candidates, self.candidates.project.records
        named = [target for target in candidates.targets if target in self.tested]
        candidates.keep_typed_results({target.path for target in named})
        records.add_runs(runs)
        code, news = self.code, []
        for target in named:
            today = candidates.evidence[target.path]
            own, whole = combined(self.tested[target]), today.on_this_code(target.scenario, code)
            if result := own or whole:
                self.recording.add_result(candidates.refs[target.path], target, result)
            else:
                self._remarks[_("nothing was recorded for {ids}: only some rows of the outline ran")][
                    target.sc_id
                ] = None
            if whole and not code.has_source and today.is_news(target.scenario, whole):
                news.append(
                    today.for_a_row(target.scenario, replace(whole, note="", step="", step_index=None))
                )
        records.add_results(news)
        if strays := [
            test.label
            for run in runs
            if run.report and not run.is_too_old
            for test in run.others
            if test.outcome == "fail"
        ]:
            self._remarks[
                _("{ids} failed, and no scenario has it; the project's gate is shut until it passes")
            ] = dict.fromkeys(f"“{name}”" for name in strays)
        self.recording.warnings += [
            message.format(ids=few(list(ids))) for message, ids in self._remarks.items()
        ]
        await update_ledgers(candidates, self.recording, frontend, own_job, code=code)
        return self.recording


async def record_reports(
    refs: list[FeatureRef], files: list[ReportFile], frontend: Frontend, commit: str | None, *, rerun: bool
) -> Recording:
    """Record reports from elsewhere. `commit` says what they tested."""
    candidates = candidates_in(refs[0].project, refs)
    here = WorkingCopy(candidates.project)
    maker = RunMaker(
        candidates, here.code, "rerun" if rerun else "report", Recording(warnings=list(candidates.unread))
    )
    origins = [Earlier(here, file, commit) for file in files]
    runs = [maker.run_of(file, origin) for file, origin in zip(files, origins, strict=True)]
    if commit and (
        changed := {
            name for run in runs for own in run.code for name in origins[0].code.changes_to(here.code, own)
        }
    ):
        message = _("the results are for {commit}, and count once the code here is the same: {paths} differ")
        maker.recording.warnings.append(message.format(commit=origins[0].commit, paths=few(sorted(changed))))
    return await maker.store(runs, frontend)


def has_news(refs: list[FeatureRef], files: list[ReportFile]) -> bool:
    """Tell whether recording these reports would change what is known of the code as it is."""
    project = refs[0].project
    known = {run.fingerprint for run in project.records.runs().all}
    if not (files := [file for file in files if file.fingerprint not in known]):
        return False
    here = WorkingCopy(project)
    maker = RunMaker(candidates_in(project, refs), here.code, "report", Recording())
    for file in files:
        maker.run_of(file, Earlier(here, file))
    for target, runs in maker.tested.items():
        own, before = (
            combined(runs),
            maker.candidates.evidence[target.path].on_this_code(target.scenario, here.code),
        )
        if own and own.outcome != (before.outcome if before else "not_run"):
            return True
    return False
