"""What became of a recording, and the ledgers that follow it."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from uclens.errors import InputError
from uclens.features.ledger_rows import rows_behind
from uclens.features.sync import is_behind
from uclens.formats.ledger import Ledger
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.results.evidence import AUTOMATED, QC
from uclens.results.facts import Result
from uclens.results.matching import Target
from uclens.results.runs import CodeState
from uclens.results.tagged_code import as_in_the_repository
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording.candidates import Candidates
from uclens.runs.turns import let_requests_in
from uclens.runs.writer import locked, put, write_synced

Results = list[tuple[Target, Result]]


@dataclass
class Recording:
    """What became of some reports and sheets."""

    recorded: dict[FeatureRef, Results] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Failures that could not be placed, ledgers that could not be written, and why tests gave no result."""

    @property
    def results(self) -> Results:
        return [result for own in self.recorded.values() for result in own]

    @property
    def has_failures(self) -> bool:
        return any(result.outcome == "fail" for _target, result in self.results)

    def add_result(self, ref: FeatureRef, target: Target, result: Result) -> None:
        self.recorded.setdefault(ref, []).append((target, result))

    def add(self, other: "Recording") -> None:
        for ref, results in other.recorded.items():
            self.recorded.setdefault(ref, []).extend(results)
        self.unmatched = list(dict.fromkeys(self.unmatched + other.unmatched))
        self.warnings = list(dict.fromkeys(self.warnings + other.warnings))
        self.errors = list(dict.fromkeys(self.errors + other.errors))

    def as_json(self) -> dict[str, Any]:
        recorded = [
            {"sc_id": target.sc_id, "platform": target.platform, "result": result.outcome}
            for target, result in self.results
        ]
        return {"recorded": recorded, "unmatched": self.unmatched, "warnings": self.errors + self.warnings}


async def update_ledgers(
    candidates: Candidates,
    recording: Recording,
    frontend: Frontend,
    own_job: FeatureJob | None = None,
    code: CodeState | None = None,
) -> None:
    """Have the ledgers show what was recorded. With `code`, that includes the runs on it."""
    for ref in (ref for ref in recording.recorded if ref.feature_path not in candidates.refusals):
        is_own = own_job is not None and own_job.ref.feature_path == ref.feature_path
        job = own_job if own_job and is_own else FeatureJob(ref)
        with nullcontext(True) if is_own else locked(job) as held:
            try:
                if held:
                    await update_ledger(job, frontend, code)
            except InputError as error:
                recording.errors.append(str(error))
        if not is_own:
            recording.warnings += job.result.warnings
            recording.errors += [f"{job.subject}: {error}" for error in job.result.errors]
        recording.warnings += _outweighed(ref, recording.recorded[ref])
        await let_requests_in()


def _outweighed(ref: FeatureRef, results: Results) -> list[str]:
    """Explain each scenario that has just got a pass, and that another result keeps from passing."""
    passed = {target.scenario.content for target, result in results if result.outcome == "pass"}
    verdicts, message = ref.verdicts(), _("{id} does not pass yet. {why}")
    held = [*verdicts.having("failing"), *verdicts.having("not-run")]
    return [
        message.format(id=f"{ref.use_case.id}-{scenario.id}", why=verdicts.why[scenario])
        for scenario in held
        if scenario.content in passed
    ]


async def update_ledger(job: FeatureJob, frontend: Frontend, code: CodeState | None = None) -> None:
    """The caller holds the lock. A run with no news changes no file."""
    ref, today = job.ref, date.today().isoformat()
    ref.project.files.forget_changed(ref.feature_path, ref.ledger_path)
    feature = ref.feature()
    if (
        feature is None
        or feature.diagnostics
        or is_behind(feature)
        or rows_behind(ref.ledger() or Ledger(), feature)
    ):
        await write_synced(job, frontend, ref.goals(), ref.provenance())
    if (status := ref.status()) is None:
        raise InputError(_("conflict: {path} changed during the run").format(path=shown(ref.feature_path)))
    before = ref.load_ledger()
    if (column := AUTOMATED if code else QC) not in before.empty_row().cells:
        message = _("{path}: has no column {column} to show results in")
        job.result.warnings.append(message.format(path=shown(ref.ledger_path), column=column))
    ref.project.records.add_results(ref.evidence(status, before).typed())
    ledger = ref.evidence(status, before).shown(today, code)
    if ledger != before:
        await put(job, frontend, ref.ledger_path, as_in_the_repository(ledger, ref.code(), today).render())
