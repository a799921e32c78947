"""Writes the results that count into a ledger's result cells."""

from dataclasses import replace

from uclens.features.feature import Scenario
from uclens.features.ledger import Ledger, Row, result_meant
from uclens.features.ledger_rows import updated
from uclens.results.evidence import AUTOMATED, QC, FeatureEvidence, shows
from uclens.results.runs import CodeState


def with_results(evidence: FeatureEvidence, today: str, code: CodeState | None = None) -> Ledger:
    """Return a feature's ledger with the manual results filled in and, given `code`, the runs on that code.

    The ledger must already be in sync with the feature.
    """
    rows = {}
    for scenario in evidence.status.feature.scenarios:
        if row := evidence.rows.get(scenario.number):
            row = _with_runs(evidence, row, scenario, code) if code else row
            rows[row.number] = _with_manual_result(evidence, row, scenario)
    return updated(evidence.ledger, rows, today)


def _with_runs(evidence: FeatureEvidence, row: Row, scenario: Scenario, code: CodeState) -> Row:
    """Return a ledger row with its automated cells set to the result of the runs on this code.

    The cells change only if the outcome differs, or if the tests fail again after a manual pass
    superseded the failure in the row.
    """
    if (present := evidence.on_this_code(scenario, code)) is None:
        is_rejected = scenario.links and all(link.relation == "unrelated" for _line, link in scenario.links)
        return without_runs(row) if is_rejected and not evidence.is_tagged(scenario) else row
    cell = evidence.automated_cell(scenario)
    results = [own.result for own in evidence.of(scenario)] if cell or not code.has_source else [present]
    failures = [own for own in results if own.is_automated and own.outcome == "fail"]
    passes = [own for own in results if not own.is_automated and own.outcome == "pass"]
    result = [*failures, replace(present, outcome="not_run") if present.is_partial else present][0]
    is_back = cell and failures and any(own.takes_back(cell) for own in passes)
    if result_meant(row.get(AUTOMATED)) == result.outcome and not is_back:
        return row
    day = "" if result.outcome == "not_run" else result.day
    return row.changed(dev_selftest=result.outcome, dev_selftest_at=day)


def without_runs(row: Row) -> Row:
    """Return a ledger row with no automated result, for a scenario that has lost the tests that gave one."""
    return row.changed(dev_selftest="not_run", dev_selftest_at="") if AUTOMATED in row.results else row


def _with_manual_result(evidence: FeatureEvidence, row: Row, scenario: Scenario) -> Row:
    """Return a ledger row with its manual cells set to the result that counts.

    A cell with an unknown word stays, for a person to correct.
    """
    meant = result_meant(row.get(QC)) if row.get(QC) else "not_run"
    weighed = evidence.manual(scenario)
    counting = {own.result.outcome: own.result for own in weighed if own.lapse != "wording"}
    result = counting.get("fail") or counting.get("blocked") or counting.get("pass")
    if meant is None or (shows(row, QC, result) if result else meant == "not_run"):
        return row
    if result is None:
        return row.changed(qc_status="not_run", qc_run_at="")
    return row.changed(
        qc_status=result.outcome, qc_run_at=result.day, qc_owner=result.tester, qc_blocked_by=result.note
    )
