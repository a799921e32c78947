"""Puts the results in testers' sheets into the ledgers."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

from uclens.formats.packages import Unreadable
from uclens.formats.result_words import result_meant
from uclens.formats.sheets.columns import Column
from uclens.formats.sheets.dates import day_meant
from uclens.formats.sheets.reader import Entry
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.project.project import Project
from uclens.project.report_files import Sheet
from uclens.results.matching import Target
from uclens.results.verdicts import present_rows
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording.candidates import candidates_in
from uclens.runs.recording.manual_results import ManualResult, write_manual_results
from uclens.runs.recording.reports import Recording
from uclens.runs.recording.sheet_rows import Scenarios, platform_of
from uclens.runs.writer import perform_locked

_WORST_FIRST = ("fail", "blocked", "pass")


class _Row(NamedTuple):
    """One that could be read."""

    place: str
    found: ManualResult
    is_dated: bool


async def record_sheets(
    project: Project, refs: list[FeatureRef], sheets: list[Sheet], platform: str | None, frontend: Frontend
) -> Recording:
    """With a `platform`, the rows for other platforms are passed over."""
    candidates = candidates_in(project, refs)
    recording = Recording(warnings=list(candidates.unread))
    reading = _Reading(Scenarios(candidates.targets), recording)
    for sheet in sheets:
        for entry in sheet.entries:
            if platform is None or platform_of(entry) in ("", platform):
                reading.take(sheet, entry)
    by_feature: dict[Path, dict[Target, _Row]] = defaultdict(dict)
    for target in filter(reading.rows.__contains__, candidates.targets):
        if row := reading.row_that_counts(target):
            by_feature[target.path][target] = row
    for path, rows in by_feature.items():
        if refusal := candidates.refusals.get(path):
            recording.errors.append(refusal)
            continue
        job = FeatureJob(candidates.refs[path])
        await perform_locked(job, _write(job, frontend, rows, recording))
        recording.warnings += job.result.warnings
        recording.errors += [f"{job.subject}: {error}" for error in job.result.errors]
    recording.errors = list(dict.fromkeys(recording.errors))
    return recording


@dataclass
class _Reading:
    """Sorts rows by their scenario, and names each that cannot be used."""

    scenarios: Scenarios
    recording: Recording
    rows: dict[Target, list[_Row]] = field(default_factory=dict)
    in_doubt: set[Target] = field(default_factory=set)
    """They have a row that could not be read, and that may be a failure."""

    def take(self, sheet: Sheet, entry: Entry) -> None:
        place, sc_id = _place(sheet, entry), entry.get(Column.ID)
        meant = result_meant(entry.get(Column.RESULT))
        if meant == "not_run":
            return
        try:
            if target := self.scenarios.named_by(entry):
                self.scenarios.refuse_another_text(entry, target)
                self._take(target, place, entry, sheet.saved)
            elif sc_id and (meant or "-sc" in sc_id.lower()):
                self.recording.unmatched.append(f"{sc_id} ({place})")
            elif meant:
                self.recording.warnings.append(_("{place}: has a result, and no ID").format(place=place))
            # What remains is a total or a remark under the table.
        except Unreadable as error:
            self.recording.warnings.append(_not_recorded(place, sc_id, str(error)))

    def _take(self, target: Target, place: str, entry: Entry, saved: date) -> None:
        typed = entry.get(Column.DATE)
        try:
            result, day = entry.result(), day_meant(typed, date.today()) if typed else saved
        except Unreadable:
            self.in_doubt.add(target)
            raise
        found = ManualResult(result, day, entry.get(Column.TESTER), entry.note)
        self.rows.setdefault(target, []).append(_Row(place, found, bool(typed)))

    def row_that_counts(self, target: Target) -> _Row | None:
        """The latest, and of one day's the worst. Where a date is missing, the worst of all."""
        rows = self.rows[target]
        latest = max(row.found.day for row in rows)
        are_dated = all(row.is_dated for row in rows)
        rivals = [row for row in reversed(rows) if row.found.day == latest or not are_dated]
        chosen = min(rivals, key=lambda row: _WORST_FIRST.index(row.found.result))
        if target in self.in_doubt and chosen.found.result == "pass":
            cause = _("another of its rows could not be read")
            self.recording.warnings.append(_not_recorded(chosen.place, target.sc_id, cause))
            return None
        if len({row.found.result for row in rows}) > 1:
            message = _("{id} has rows with different results; {place} counts")
            self.recording.warnings.append(message.format(id=target.sc_id, place=chosen.place))
        return chosen


async def _write(job: FeatureJob, frontend: Frontend, rows: dict[Target, _Row], recording: Recording) -> None:
    feature, ledger = job.ref.load()
    present = present_rows(feature, ledger) if feature else {}
    days = {scenario.number: row.get("qc_run_at")[:10] for scenario, row in present.items()}
    results = {}
    for target, row in rows.items():
        if str(row.found.day) < (day := days.get(target.scenario.number, "")) <= str(date.today()):
            cause = _("the ledger has a later result, of {day}").format(day=day)
            recording.warnings.append(_not_recorded(row.place, target.sc_id, cause))
        else:
            results[target] = row.found
    if results:
        await write_manual_results(job, frontend, {target.scenario: own for target, own in results.items()})
        recording.recorded[job.ref] = list(results.items())


def _place(sheet: Sheet, entry: Entry) -> str:
    name = shown(sheet.path) + (f" [{entry.worksheet}]" if entry.worksheet else "")
    return _("{path}, row {row}").format(path=name, row=entry.row)


def _not_recorded(place: str, sc_id: str, cause: str) -> str:
    return _("{place}: {id} was not recorded: {cause}").format(place=place, id=sc_id, cause=cause)
