"""Stores the results in testers' sheets, and has the ledgers show them."""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path

from uclens.formats.packages import Unreadable
from uclens.formats.result_words import result_meant
from uclens.formats.sheets.columns import Column
from uclens.formats.sheets.dates import day_meant
from uclens.formats.sheets.reader import Entry
from uclens.formats.text import digest, letters
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.project.git import commit_named
from uclens.project.report_files import Sheet
from uclens.results.facts import Result, Subject, day_of, now
from uclens.results.matching import Target
from uclens.runs.frontend import Frontend
from uclens.runs.recording.candidates import Candidates, candidates_in
from uclens.runs.recording.ledgers import Recording, update_ledgers
from uclens.runs.recording.sheet_rows import Fingerprint, Scenarios, platform_of

_WORST_FIRST = ("fail", "blocked", "pass")


async def record_sheets(
    refs: list[FeatureRef], sheets: list[Sheet], platform: str | None, frontend: Frontend
) -> Recording:
    """With a `platform`, the rows for other platforms are passed over."""
    project = refs[0].project
    candidates = candidates_in(project, refs)
    reading = _Reading(candidates, Scenarios(candidates), Recording(warnings=list(candidates.unread)))
    settled = []
    for sheet in sheets:
        for entry in sheet.entries:
            if platform is None or platform_of(entry) in ("", platform):
                reading.take(sheet, entry)
        for earlier in project.records.results().unclear:
            if _is_settled_by(sheet, earlier) and (platform is None or earlier.subject.platform == platform):
                settled.append(earlier.sheet_row)
    results = reading.finish()
    candidates.keep_typed_results({target.path for target in reading.rows})
    project.records.add_results(results, tuple(settled))
    await update_ledgers(candidates, reading.recording, frontend)
    return reading.recording


def _is_settled_by(sheet: Sheet, unclear: Result) -> bool:
    """Tell the sheet that had an unclear row, also as `cases (1).csv`, from another tester's of that name."""
    names = {re.sub(r" ?\(\d+\)$", "", path.stem) for path in (sheet.path, Path(unclear.source))}
    testers = {letters(entry.get(Column.TESTER)) for entry in sheet.entries}
    return len(names) == 1 and (not testers or letters(unclear.tester) in testers or not unclear.tester)


@dataclass
class _Reading:
    """Makes a result of each row, and names each that does not count."""

    candidates: Candidates
    scenarios: Scenarios
    recording: Recording
    rows: dict[Target, list[tuple[str, Result]]] = field(default_factory=dict)
    """The results for each scenario's present text, each with its place."""
    others: list[Result] = field(default_factory=list)
    """Failures of earlier texts, and what is unclear."""

    def __post_init__(self) -> None:
        self._blank = Result(
            Subject(), "unclear", now(), commit=commit_named(self.candidates.project.root, "HEAD")
        )

    def take(self, sheet: Sheet, entry: Entry) -> None:
        sc_id, meant = entry.get(Column.ID), result_meant(entry.get(Column.RESULT))
        is_a_case = "-sc" in sc_id.lower() or entry.get(Column.FINGERPRINT) or entry.get(Column.TITLE)
        # What is no case is a total or a remark under the table.
        if meant == "not_run" or not (is_a_case or (meant and sc_id)):
            return
        root, target = self.candidates.project.root, None
        source = (
            sheet.path.relative_to(root).as_posix() if sheet.path.is_relative_to(root) else sheet.path.name
        )
        found = replace(self._blank, tester=entry.get(Column.TESTER), source=source, saved=sheet.saved)
        try:
            target = self.scenarios.named_by(entry)
            found = _dated(replace(found, outcome=entry.result(), note=entry.note), entry, sheet.saved)
            self._place(found, entry, target, _place(shown(sheet.path), entry))
        except Unreadable as error:
            message = _("{place}: {id} was not recorded: {cause}")
            message = message.format(place=_place(source, entry), id=sc_id or "—", cause=error)
            if meant in ("pass", "blocked"):
                self.recording.warnings.append(message)
                return
            self.recording.errors.append(message)
            if target:
                found = replace(
                    found, subject=self.candidates.evidence[target.path].subject(target.scenario, ())
                )
            key = digest(f"{found.recorded} {message}")
            self.others.append(replace(found, outcome="unclear", note=message, sheet_row=key))

    def _place(self, found: Result, entry: Entry, target: Target | None, place: str) -> None:
        """Raises `Unreadable` for a row that may not be about the scenario as it reads now."""
        printed, sc_id, warnings = Fingerprint.of(entry), entry.get(Column.ID), self.recording.warnings
        is_another_text = printed.content and (target is None or target.scenario.content != printed.content)
        if is_another_text and found.outcome == "fail":
            self.others.append(replace(found, subject=Subject(printed.platform, printed.content, sc_id)))
            message = _(
                "{place}: {id} failed with a text that it no longer has; export it again, and test it again"
            )
            warnings.append(message.format(place=place, id=sc_id))
        elif target is None and sc_id and found.outcome != "fail":
            self.recording.unmatched.append(f"{sc_id} ({place})")
        elif target is None:
            raise Unreadable(_("no scenario has this ID"))
        elif found.outcome != "fail" and (refusal := self.candidates.refusals.get(target.path)):
            self.recording.errors.append(refusal)
        else:
            today, scenario = self.candidates.evidence[target.path], target.scenario
            wording = self.scenarios.wording_tested(entry, target, is_a_pass=found.outcome == "pass")
            found = today.for_a_row(scenario, replace(found, subject=today.subject(scenario, wording)))
            if today.has_recorded(scenario, found):
                message = _(
                    "{place}: {id} was recorded before; if it was tested again, give it a new date or note"
                )
                warnings.append(message.format(place=place, id=sc_id))
            else:
                self.rows.setdefault(target, []).append((place, found))

    def finish(self) -> list[Result]:
        """Note the row that counts for each scenario, and give all that is to be stored."""
        for target in filter(self.rows.__contains__, self.candidates.targets):
            rows = self.rows[target]
            passes = [result for _place, result in rows if result.outcome == "pass"]
            standing = [row for row in reversed(rows) if not any(own.takes_back(row[1]) for own in passes)]
            place, chosen = min(standing, key=lambda row: _WORST_FIRST.index(row[1].outcome))
            if len({result.outcome for _place, result in rows}) > 1:
                message = _("{id} has rows with different results; {place} counts")
                self.recording.warnings.append(message.format(id=target.sc_id, place=place))
            self.recording.add_result(self.candidates.refs[target.path], target, chosen)
        return [result for rows in self.rows.values() for _place, result in rows] + self.others


def _dated(found: Result, entry: Entry, saved: datetime) -> Result:
    """Give a result its day, and a fingerprint by which its row is known again."""
    typed, exported = entry.get(Column.DATE), Fingerprint.of(entry).exported
    day = day_meant(typed, date.today(), exported).isoformat() if typed else day_of(saved)
    cells = entry.get(Column.FINGERPRINT), found.outcome, found.tester, found.note, day if typed else ""
    earliest = None if typed else exported.isoformat() if exported else ""
    # A failure with no date of its own may always be a new one.
    is_known_again = typed or found.outcome != "fail"
    return replace(
        found, day=day, earliest_day=earliest, sheet_row=digest("\n".join(cells)) if is_known_again else ""
    )


def _place(file: str, entry: Entry) -> str:
    name = file + (f" [{entry.worksheet}]" if entry.worksheet else "")
    return _("{path}, row {row}").format(path=name, row=entry.row)
