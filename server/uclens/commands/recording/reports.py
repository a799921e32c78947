"""Stores test reports as runs, and notes what became of each test and scenario."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Protocol

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.commands.recording.ledgers import Candidates, Recording, candidates_in, update_ledgers
from uclens.features.status import few
from uclens.results.evidence import FeatureEvidence
from uclens.results.facts import Result, day_of, now
from uclens.results.links import file_of
from uclens.results.matching import Placed, Target, place
from uclens.results.runs import CodeState, Kind, RecordedRun, Tested, combined
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.report_files import (
    ReportFile,
)
from uclens.workspace.tested import Earlier, WorkingCopy


class Origin(Protocol):
    """Tells what is known of the code and the scenarios that a report is about."""

    code: CodeState
    commit: str

    def objection(self, service: str) -> str:
        """Return why the report may not have tested the service's `code`, or an empty string if it did."""

    def differs(self, name: str) -> bool:
        """Tell whether a file may have had another text when the tests ran."""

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
        self._linked: dict[str, list[Target]] = defaultdict(list)
        """The scenarios that each test's result bears on through a link, by the test's key."""
        for target in self.candidates.targets:
            for state in self.candidates.evidence[target.path].links(target.scenario):
                if state.stands_as("proves", "partly") and target.path not in self.candidates.refusals:
                    self._linked[state.link.test].append(target)
        self._reported: set[str] = set()
        """The keys of the tests in the source that the reports name."""

    def run_of(self, file: ReportFile, origin: Origin, services: set[str]) -> RecordedRun:
        """Convert one report to a run, matching its tests to scenarios.

        The run is for the services of the matched scenarios or, if none matched, for `services`.
        """
        placed, refs = place(file.report, self._matcher), self.candidates.refs
        self._note(placed)
        sources = _sources_in(placed)
        reached = [target for target in self._linked_to(sources) if target not in placed.tests]
        self._reported.update(sources)
        services = {refs[target.path].service for target in (*placed.tests, *reached)} or services
        objections = {service: origin.objection(service) for service in sorted(services)}
        scenarios = {}
        # One that only links reach gets no tests here, and is kept for the failure that its ledger shows.
        for target in (*placed.tests, *filter(self._shows_a_failure, reached)):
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
            self._hand_written(sources, origin),
        )
        for target, tested in scenarios.items():
            self.tested[target] += [] if tested.is_too_old else [(run, tested)]
        self._object(run, sorted(filter(None, set(objections.values()))))
        return run

    def _linked_to(self, sources: Iterable[str]) -> list[Target]:
        """List the scenarios that are linked to any of the tests with these keys."""
        targets: list[Target] = []
        for key in sources:
            targets += self._linked.get(key, ())
        return list(dict.fromkeys(targets))

    def _shows_a_failure(self, target: Target) -> bool:
        cell = self.candidates.evidence[target.path].automated_cell(target.scenario)
        return bool(cell and cell.outcome == "fail")

    def _hand_written(self, sources: list[str], origin: Origin) -> dict[str, str]:
        """Fingerprint each hand-written feature that ran, by its path. One that changed since gets none."""
        records = self.candidates.project.records
        names = dict.fromkeys(name for name in map(file_of, sources) if name.endswith(".feature"))
        return {name: "" if origin.differs(name) else records.test_file(name).fingerprint for name in names}

    def _note_unmatched(self, placed: Placed) -> None:
        """Add the tests that are neither matched nor linked to a scenario to the recording."""
        recording, unmatched = self.recording, set(placed.unmatched)
        for test in placed.others:
            if test.label in unmatched and not self._linked_to(test.sources):
                recording.unmatched.append(test.label)
                recording.unmatched_failures += [test.label] if test.outcome == "fail" else []
                recording.hand_written += [
                    name for name in map(file_of, test.sources) if name.endswith(".feature")
                ]
                recording.is_worth_linking |= bool(test.sources)

    def _note(self, placed: Placed) -> None:
        """Add messages for the user about tests that are unmatched, ambiguous or tagged for another version.

        Tests of a feature in `Candidates.refusals` are moved to `placed.others`, so their failures still
        count against the project as a whole.
        """
        self.named.update(placed.tests, placed.with_old_tags)
        self._note_unmatched(placed)
        for target in [target for target in placed.tests if target.path in self.candidates.refusals]:
            self.recording.errors.append(self.candidates.refusals[target.path])
            placed.others += placed.tests.pop(target)
        message = _(
            "nothing was recorded for {ids}: its test is tagged for another version of the scenario; "
            "check the test against it, and give the tag the scenario's @trace.sc_version"
        )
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
        return Tested(subject, tuple(placed.tests.get(target, ())), wording is None, failed_on)

    def _object(self, run: RecordedRun, objections: list[str]) -> None:
        """Add messages for the user about a run's passes that do not count and failures that block a release.

        `objections` are the reasons why the run may be about other code. The failures are those that match no
        scenario, or that may be about other code or text.
        """
        remarks = self.recording.errors if self.kind == "test" else self.recording.warnings
        for objection in objections:
            remarks.append(_("no pass in {path} counts: {cause}").format(path=run.report, cause=objection))
        failures = [own.failure.name for own in run.scenarios if own.is_too_old and own.failure]
        failed = [test for test in run.others if test.outcome == "fail"]
        if run.is_too_old:
            failures += [test.name for test in failed]
        else:
            strays = [test.name for test in failed if not self._linked_to(test.sources)]
            message = _("{ids} failed, and no scenario has it; the project's gate is shut until it passes")
            self._remarks[message] += [f"“{name}”" for name in strays]
        if failures:
            message = _(
                "{tests} failed in {path}, perhaps on other code or text; "
                "the gate is shut until a later pass (or until the report is recorded with `--commit`)"
            )
            self.recording.errors.append(message.format(tests=few(failures), path=run.report))

    async def store(
        self, runs: list[RecordedRun], frontend: Frontend, own_job: FeatureJob | None = None
    ) -> Recording:
        """Store the runs, update the ledgers, and return the recorded results with any warnings and errors.

        `own_job` is the caller's job, if it already holds the lock of its use case.
        """
        candidates, records, news = self.candidates, self.candidates.project.records, []
        reached = set(self._linked_to(self._reported))
        named = [target for target in candidates.targets if self.tested.get(target) or target in reached]
        candidates.keep_typed_results({target.path for target in named})
        records.add_runs(runs)
        for target in named:
            today, scenario = candidates.evidence[target.path], target.scenario
            whole = today.on_this_code(scenario, self.code)
            if result := self._result_of(target, today, is_linked=target in reached) or whole:
                self.recording.add_result(candidates.refs[target.path], target, result)
            elif target not in reached:
                message = _("nothing was recorded for {ids}: only some rows of the outline ran")
                self._remarks[message].append(target.sc_id)
            if whole and not self.code.has_source and today.is_news(scenario, whole):
                news.append(today.for_a_row(scenario, replace(whole, note="", step="", step_index=None)))
        records.add_results(news)
        # A ledger may still show the result of a test whose link a person has rejected.
        for target in candidates.targets:
            if any(link.relation == "unrelated" for _line, link in target.scenario.links):
                self.recording.recorded.setdefault(candidates.refs[target.path], [])
        self.recording.is_worth_linking &= self._awaits_linking(named)
        for message, ids in self._remarks.items():
            self.recording.warnings += [message.format(ids=few(list(dict.fromkeys(ids))))] if ids else []
        await update_ledgers(candidates, self.recording, frontend, own_job, code=self.code)
        self.recording.is_worth_probing = self.kind == "test" and any(map(self._awaits_a_probe, named))
        return self.recording

    def _awaits_a_probe(self, target: Target) -> bool:
        tests = chain.from_iterable(tested.tests for _run, tested in self.tested[target])
        if not any(test.outcome == "pass" and not test.sources for test in tests):
            return False
        probes = self.candidates.refs[target.path].verdicts().probes
        probed = (scenario.content for scenario, state in probes.items() if state.is_on_this_code)
        return target.scenario.content not in probed

    def _result_of(self, target: Target, today: FeatureEvidence, *, is_linked: bool) -> Result | None:
        """Combine what this recording says of a scenario, through its own tests and any linked ones."""
        runs = self.tested[target]
        own = combined(runs)
        # An earlier report may have the tagged test that this one lacks.
        if any(test.is_absent for _run, tested in runs for test in tested.tests):
            own = today.of_its_own_tests(target.scenario, self.code) or own
        return today.with_links(target.scenario, own, self.code) if is_linked else own

    def _awaits_linking(self, named: list[Target]) -> bool:
        """Tell whether a link has lapsed or, where there is none yet, whether something has no test.

        That is a scenario which is not among those `named`, or a use case with no feature.
        """
        evidence, refs = self.candidates.evidence, self.candidates.refs.values()
        if states := [
            evidence[own.path].links(own.scenario) for own in self.candidates.targets if own.scenario.links
        ]:
            return any(state.needs_renewing for state in chain(*states))
        having = {ref.use_case.id for ref in refs}
        if len(named) < len(self.candidates.targets) or not refs:
            return True
        return any(use_case.id not in having for ref in refs for use_case in ref.prd.use_cases)

    def unreported_links(self) -> list[str]:
        """List the keys of the linked tests that are in none of this recording's reports."""
        return [key for key in self._linked if key not in self._reported]


def _sources_in(placed: Placed) -> list[str]:
    """List the keys of all the tests in the source that a report names."""
    keys: list[str] = []
    for test in chain(placed.others, *placed.tests.values()):
        keys += test.sources
    return list(dict.fromkeys(keys))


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
        remarks = maker.recording.errors if any(map(has_failures, runs)) else maker.recording.warnings
        remarks.append(message.format(commit=origins[0].commit, paths=few(sorted(changed))))
    return maker, runs


def has_failures(run: RecordedRun) -> bool:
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
