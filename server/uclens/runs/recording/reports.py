"""Puts the results of test reports into the ledgers."""

from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from uclens.errors import InputError
from uclens.features.ledger_rows import updated
from uclens.features.status import few
from uclens.formats.ledger import Row
from uclens.i18n import _
from uclens.project.failures import FailureFiles
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.project.project import Project
from uclens.project.report_files import is_plain_module
from uclens.results.matching import Matcher, Target
from uclens.results.tagged_code import as_in_the_repository
from uclens.results.tally import DatedReport, Outcome, Tally, tally
from uclens.results.verdicts import present_rows
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording.candidates import Candidates, candidates_in
from uclens.runs.recording.manual_results import ManualResult
from uclens.runs.turns import let_requests_in
from uclens.runs.writer import locked, put, write_synced

Outcomes = dict[Target, Outcome]
Results = list[tuple[Target, Outcome | ManualResult]]


@dataclass
class Recording:
    """What became of some reports and sheets."""

    recorded: dict[FeatureRef, Results] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Why results that were matched could not be written, or why tests gave none."""

    @property
    def results(self) -> Results:
        return [result for own in self.recorded.values() for result in own]

    @property
    def outcomes(self) -> Outcomes:
        """Those of automated tests."""
        return {target: outcome for target, outcome in self.results if isinstance(outcome, Outcome)}

    @property
    def has_failures(self) -> bool:
        return any(outcome.result == "fail" for _target, outcome in self.results)

    def add(self, other: "Recording") -> None:
        for ref, results in other.recorded.items():
            self.recorded.setdefault(ref, []).extend(results)
        self.unmatched += other.unmatched
        self.warnings += other.warnings
        self.errors += other.errors

    def as_json(self) -> dict[str, Any]:
        recorded = [
            {"sc_id": target.sc_id, "platform": target.platform, "result": outcome.result}
            for target, outcome in self.results
        ]
        return {"recorded": recorded, "unmatched": self.unmatched, "warnings": self.errors + self.warnings}


async def record_reports(
    project: Project,
    refs: list[FeatureRef],
    reports: list[DatedReport],
    frontend: Frontend,
    own_job: FeatureJob | None = None,
) -> Recording:
    """`own_job` is the caller's, which holds the lock of its use case already."""
    candidates = candidates_in(project, refs)
    found = _tally(project, candidates, reports)
    recording = Recording(unmatched=found.unmatched, warnings=candidates.unread + _warnings(found))
    writer = _Writer(frontend, FailureFiles(project), recording)
    for path, outcomes in _by_feature(candidates, found).items():
        ref = candidates.refs[path]
        is_own = own_job is not None and own_job.ref.feature_path == path
        if refusal := candidates.refusals.get(path):
            recording.errors.append(refusal)
        else:
            await writer.write(own_job if own_job and is_own else FeatureJob(ref), outcomes, is_own=is_own)
        await let_requests_in()
    recording.errors = list(dict.fromkeys(recording.errors))
    return recording


def has_news(project: Project, refs: list[FeatureRef], reports: list[DatedReport]) -> bool:
    """Recording these reports would change a result."""
    candidates = candidates_in(project, refs)
    for target, outcome in _tally(project, candidates, reports).outcomes.items():
        row = candidates.ages[target.path].rows.get(target.scenario.number)
        if outcome.result != ((row and row.get("dev_selftest")) or "not_run"):
            return True
    return False


def outcomes_in(project: Project, refs: list[FeatureRef], reports: list[DatedReport]) -> Outcomes:
    """What recording these reports would give. Nothing is written."""
    return _tally(project, candidates_in(project, refs), reports).outcomes


def _tally(project: Project, candidates: Candidates, reports: list[DatedReport]) -> Tally:
    folders = {project.root, *(ref.code_folder for ref in candidates.refs.values() if ref.code_folder)}
    matcher = Matcher(candidates.targets, cache(partial(is_plain_module, project.root, folders)))
    return tally(reports, matcher, candidates.changed_since)


def _by_feature(candidates: Candidates, found: Tally) -> dict[Path, Outcomes]:
    """In the order of the features and their scenarios."""
    grouped: dict[Path, Outcomes] = defaultdict(dict)
    for target in filter(found.outcomes.__contains__, candidates.targets):
        grouped[target.path][target] = found.outcomes[target]
    return grouped


def _warnings(found: Tally) -> list[str]:
    passed_over = {
        _(
            "nothing was recorded for {ids}: the report is from before the scenario last changed"
        ): found.too_old,
        _("nothing was recorded for {ids}: its test is tagged for an earlier version of the scenario"): [
            target for target in dict.fromkeys(found.old_tests) if target not in found.outcomes
        ],
        _("nothing was recorded for {ids}: only some rows of the outline ran"): found.in_part,
    }
    warnings = [message.format(ids=_listed(targets)) for message, targets in passed_over.items() if targets]
    if found.ambiguous:
        message = _("more than one scenario fits {tests}; name the platform, or set uclens.id_tags")
        warnings.append(message.format(tests=few([f"“{name}”" for name in dict.fromkeys(found.ambiguous)])))
    return warnings


def _listed(targets: list[Target]) -> str:
    return few([target.sc_id for target in targets])


@dataclass
class _Writer:
    """Writes one feature's results at a time, and notes how that went."""

    frontend: Frontend
    failures: FailureFiles
    recording: Recording

    async def write(self, job: FeatureJob, outcomes: Outcomes, *, is_own: bool) -> None:
        with nullcontext(True) if is_own else locked(job) as held:
            try:
                if held:
                    await self._write(job, outcomes)
            except InputError as error:
                self.recording.errors.append(str(error))
        if not is_own:
            self.recording.warnings += job.result.warnings
            self.recording.errors += [f"{job.subject}: {error}" for error in job.result.errors]

    async def _write(self, job: FeatureJob, outcomes: Outcomes) -> None:
        ref = job.ref
        provenance = ref.provenance()
        await write_synced(job, self.frontend, ref.goals(), provenance, only_if_due=True)
        feature, ledger = ref.load()
        tested = {
            (scenario.number, scenario.content)
            for scenario in (present_rows(feature, ledger) if feature else ())
        }
        if feature is None or any((t.scenario.number, t.scenario.content) not in tested for t in outcomes):
            raise InputError(
                _("conflict: {path} changed during the run").format(path=shown(ref.feature_path))
            )
        if "dev_selftest" not in ledger.empty_row().cells:
            message = _("{path}: has no column dev_selftest to record results in")
            raise InputError(message.format(path=shown(ref.ledger_path)))
        # Tests that are gone must not take back the result of those that ran in their place.
        rows = {row.number: row for row in as_in_the_repository(ledger, ref.code(), provenance.today).rows}
        outcomes = self._newer_than_the_ledger(outcomes, rows)
        changed = {
            target.scenario.number: _with_result(rows[target.scenario.number], outcome)
            for target, outcome in outcomes.items()
        }
        await put(job, self.frontend, ref.ledger_path, updated(ledger, changed, provenance.today).render())
        for target, outcome in outcomes.items():
            self.failures.record(target, outcome)
        self.failures.tidy(ref.use_case.id, ref.platform, feature)
        if outcomes:
            self.recording.recorded[ref] = list(outcomes.items())

    def _newer_than_the_ledger(self, outcomes: Outcomes, rows: dict[int, Row]) -> Outcomes:
        """A pass from last week takes back no failure of yesterday."""
        older = [
            target
            for target, outcome in outcomes.items()
            if _day_of(outcome) < rows[target.scenario.number].get("dev_selftest_at") <= str(date.today())
        ]
        if older:
            message = _("nothing was recorded for {ids}: the ledger has a later result")
            self.recording.warnings.append(message.format(ids=_listed(older)))
        return {target: outcome for target, outcome in outcomes.items() if target not in older}


def _day_of(outcome: Outcome) -> str:
    return date.fromtimestamp(max(outcome.time, 0)).isoformat()


def _with_result(row: Row, outcome: Outcome) -> Row:
    day = "" if outcome.result == "not_run" else _day_of(outcome)
    return row.changed(dev_selftest=outcome.result, dev_selftest_at=day)
