"""Stores the results in testers' sheets, and has the ledgers show them."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from uclens.agents.frontend import Frontend
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.packages import Unreadable
from uclens.base.text import digest, letters, one_line
from uclens.commands.recording.ledgers import Candidates, Recording, candidates_in, update_ledgers
from uclens.documents.platforms import PLATFORMS
from uclens.features.ledger import day_meant, result_meant
from uclens.features.state import version_key
from uclens.results.facts import Result, Subject, day_of, now, present_wording, short_wording, stored_wording
from uclens.results.matching import Target
from uclens.results.sheets.columns import SCENARIO_TEXT, Column, case_of
from uclens.results.sheets.sheet import Entry, cell_text
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import shown
from uclens.workspace.git import commit_named
from uclens.workspace.report_files import Sheet

_SCENARIO_ID = re.compile(r"(.+)-SC-?(\d{1,6})", re.I)
_WORST_FIRST = ("fail", "blocked", "pass")


class Fingerprint(NamedTuple):
    """A row's parsed `Fingerprint` cell, which identifies the exported scenario text and requirements.

    Sheets in format 2 have only `platform` and `content`.
    """

    platform: str
    """The platform. It comes first so that a spreadsheet does not read a cell like `1234e567` as a number."""
    content: str
    wording: str = ""
    exported: date | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Fingerprint":
        platform, _dash, rest = entry.get(Column.FINGERPRINT).lower().rpartition("-")
        content, wording, day, *_more = [*rest.split("."), "", ""]
        with suppress(ValueError):
            return cls(platform, content, wording, date.fromisoformat(day))
        return cls(platform, content, wording)

    def __str__(self) -> str:
        return f"{self.platform}-{self.content}.{self.wording}.{self.exported:%Y%m%d}"


def platform_of(entry: Entry) -> str:
    """Return the platform that a row is for, or nothing if the row does not say."""
    named = entry.get(Column.PLATFORM), Fingerprint.of(entry).platform
    return next((name.lower() for name in named if name.lower() in PLATFORMS), "")


class Scenarios:
    """Looks up the scenarios that the rows of a sheet may be about."""

    def __init__(self, candidates: Candidates) -> None:
        self._evidence = candidates.evidence
        self._by_id: dict[tuple[tuple[str, str], int], list[Target]] = defaultdict(list)
        self._by_text: dict[tuple[str, str], list[Target]] = defaultdict(list)
        for target in candidates.targets:
            self._by_id[uc_key(target.uc_id), target.scenario.number].append(target)
            self._by_text[target.platform, target.scenario.content].append(target)

    def named_by(self, entry: Entry) -> Target | None:
        """Find a row's scenario by its text, which outlasts a new id, or else by its id.

        Raises `Unreadable` if several fit.
        """
        match = _SCENARIO_ID.fullmatch(entry.get(Column.ID))
        named = self._by_id.get((uc_key(match[1]), int(match[2])), []) if match else []
        fitting = [target for target in named if platform_of(entry) in ("", target.platform)]
        same_text = self._by_text.get((platform_of(entry), Fingerprint.of(entry).content), [])
        if len(same_text) == 1:
            return same_text[0]
        if len(fitting) > 1:
            message = _("it has scenarios for {platforms}; name one under Platform (or with `--platform`)")
            raise Unreadable(message.format(platforms=", ".join(target.platform for target in fitting)))
        return fitting[0] if fitting else None

    def wording_tested(self, entry: Entry, target: Target, *, is_a_pass: bool) -> tuple[str, ...]:
        """Give the wording that a row was tested for. Raises `Unreadable` if it may be about another text."""
        printed, scenario, status = Fingerprint.of(entry), target.scenario, self._evidence[target.path].status
        match = _SCENARIO_ID.fullmatch(entry.get(Column.ID))
        if not match or int(match[2]) != scenario.number:
            raise Unreadable(_("its fingerprint is that of {id}").format(id=target.sc_id))
        if not printed.content:
            self._refuse_another_text(entry, target)
        elif printed.content != scenario.content:
            raise Unreadable(_("the scenario changed since the export; export it again, and test it again"))
        if is_a_pass and printed.wording not in ("", short_wording(status, scenario)):
            raise Unreadable(
                _("its requirement changed since the export; export it again, and test it again")
            )
        return present_wording(status, scenario) if printed.wording else stored_wording(status, scenario)

    def _refuse_another_text(self, entry: Entry, target: Target) -> None:
        """Raise `Unreadable` unless a row without a fingerprint is certainly for the scenario's present text.

        The row's text columns must match the scenario. If some of them are missing, the scenario must also
        still be at version 1.0.
        """
        case = case_of(target.scenario)
        kept = [column for column in SCENARIO_TEXT if column in entry.cells]
        if any(entry.get(column) != one_line(cell_text(case[column])) for column in kept):
            raise Unreadable(
                _("the row has no fingerprint, and its text is not the scenario's; export it again")
            )
        is_whole = all(column in kept for column in SCENARIO_TEXT if case[column])
        if not is_whole and version_key(target.scenario.version or "1.0") != version_key("1.0"):
            raise Unreadable(
                _("the row has no fingerprint to show which version was tested; export it again")
            )


async def record_sheets(
    refs: list[FeatureRef], sheets: list[Sheet], platform: str | None, frontend: Frontend
) -> Recording:
    """Store the results in some sheets. With a `platform`, the rows for other platforms are passed over."""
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
    """Tell whether a sheet is a new copy of the one that gave an `unclear` result, and so resolves it.

    The file names must match, apart from the extension and a suffix as in `cases (1).csv`. If the result
    names a tester, a sheet with results must name that tester too, since another tester's may have the same
    name.
    """
    names = {re.sub(r" ?\(\d+\)$", "", path.stem) for path in (sheet.path, Path(unclear.source))}
    testers = {letters(entry.get(Column.TESTER)) for entry in sheet.entries}
    return len(names) == 1 and (not testers or letters(unclear.tester) in testers or not unclear.tester)


@dataclass
class _Reading:
    """Converts the rows of sheets to results, and reports each row that cannot be recorded."""

    candidates: Candidates
    scenarios: Scenarios
    recording: Recording
    rows: dict[Target, list[tuple[str, Result]]] = field(default_factory=dict)
    """The results for each scenario's present text, each with its file and row for messages."""
    others: list[Result] = field(default_factory=list)
    """The other results to store: failures of a scenario's earlier text, and unclear rows."""

    def __post_init__(self) -> None:
        self._blank = Result(
            Subject(), "unclear", now(), commit=commit_named(self.candidates.project.root, "HEAD")
        )

    def take(self, sheet: Sheet, entry: Entry) -> None:
        """Make a result of one row, or say why it was not recorded."""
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
        """File a row's result under its scenario, or note why it does not count.

        Raises `Unreadable` for a row that may not be about the scenario as it reads now.
        """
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
        """Add each scenario's deciding row to the recording, and return all rows' results for storing."""
        for target in filter(self.rows.__contains__, self.candidates.targets):
            rows = self.rows[target]
            place, chosen = _row_that_counts(rows)
            if len({result.outcome for _place, result in rows}) > 1:
                message = _("{id} has rows with different results; {place} counts")
                self.recording.warnings.append(message.format(id=target.sc_id, place=place))
            self.recording.add_result(self.candidates.refs[target.path], target, chosen)
        return [result for _place, result in chain.from_iterable(self.rows.values())] + self.others


def _row_that_counts(rows: list[tuple[str, Result]]) -> tuple[str, Result]:
    """Return the row that decides a scenario's result: the worst one that no pass supersedes.

    `fail` is worse than `blocked`, which is worse than `pass`. Of equally bad rows, the last is chosen.
    """
    passes = [result for _place, result in rows if result.outcome == "pass"]
    standing = []
    for place, result in reversed(rows):
        if not any(own.takes_back(result) for own in passes):
            standing.append((place, result))
    return min(standing, key=lambda row: _WORST_FIRST.index(row[1].outcome))


def _dated(found: Result, entry: Entry, saved: datetime) -> Result:
    """Return the result with its date, and a fingerprint that detects the same row being recorded again.

    A row without a date gets the day that its sheet was saved. An undated failure gets no fingerprint, since
    it may be a new failure.
    """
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
