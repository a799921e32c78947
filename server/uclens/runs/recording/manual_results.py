"""Puts what manual testers found into a ledger's QC columns."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from uclens.errors import InputError
from uclens.features.ledger_rows import updated
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.ledger import Row
from uclens.formats.result_words import RecordedResult
from uclens.i18n import _
from uclens.project.files import shown
from uclens.results.verdicts import present_rows
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.writer import put, write_synced


class ManualResult(NamedTuple):
    """What a person found when they tried one scenario."""

    result: RecordedResult
    day: date
    tester: str = ""
    note: str = ""


async def write_manual_results(
    job: FeatureJob, frontend: Frontend, results: Mapping[Scenario, ManualResult]
) -> None:
    """The caller holds the lock. Nothing is recorded unless each scenario still has that text."""
    ref = job.ref
    provenance = ref.provenance()
    await write_synced(job, frontend, ref.goals(), provenance, only_if_due=True)
    feature, ledger = ref.load()
    present = present_rows(feature, ledger) if feature else {}
    rows = {(scenario.number, scenario.content): row for scenario, row in present.items()}
    if any((scenario.number, scenario.content) not in rows for scenario in results):
        raise InputError(_("conflict: {path} changed during the run").format(path=shown(ref.feature_path)))
    if "qc_status" not in ledger.empty_row().cells:
        message = _("{path}: has no column qc_status to record results in")
        raise InputError(message.format(path=shown(ref.ledger_path)))
    changed = {
        scenario.number: with_manual_result(rows[scenario.number, scenario.content], found)
        for scenario, found in results.items()
    }
    await put(job, frontend, ref.ledger_path, updated(ledger, changed, provenance.today).render())


def with_manual_result(row: Row, found: ManualResult) -> Row:
    """A note goes with its result. The owner stays until another is named."""
    return row.changed(
        qc_status=found.result,
        qc_run_at=found.day.isoformat(),
        qc_owner=found.tester or row.get("qc_owner"),
        qc_blocked_by=found.note,
    )
