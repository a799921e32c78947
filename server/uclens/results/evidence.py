"""Selects the results that count towards each scenario's verdict, given today's text and code.

A doubtful result may keep a scenario from passing, but never makes it pass.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple, Protocol

from uclens.base.i18n import _
from uclens.base.text import letters
from uclens.features.feature import Scenario
from uclens.features.ledger import RESULTS, Ledger, Row, read_result, readings, result_meant
from uclens.features.ledger_rows import scenario_of
from uclens.features.reader import title_of
from uclens.features.status import FeatureStatus
from uclens.results.code_tags import FeatureCode
from uclens.results.facts import (
    LEDGER,
    Result,
    Results,
    Subject,
    changed_since,
    day_of,
    now,
    present_wording,
    row_key,
    stored_wording,
)
from uclens.results.links import (
    LinkState,
    TestFile,
    file_of,
    link_states,
    linked_result,
    result_of_test,
    runs_of_test,
)
from uclens.results.owner import Owner
from uclens.results.probes import Probes
from uclens.results.runs import Attempt, CodeState, RecordedRun, Runs, Tested, combined

QC, AUTOMATED = "qc_status", "dev_selftest"
Ran = list[tuple[RecordedRun, Tested]]
_COUNTING = ("proves", "partly")
"""The relations of the links whose tests' results bear on a scenario."""


class Evidence(NamedTuple):
    """A result, with the reason why it has expired if it is a pass that no longer counts.

    `lapse` is `wording` if a requirement changed, `code` if the code changed, `age` if the pass is from
    before `uclens.manual_since`, `part` if linked tests prove only a part, and otherwise empty.
    """

    result: Result
    lapse: Literal["", "wording", "code", "age", "part"] = ""

    def counts_as(self, outcome: str) -> bool:
        """Tell whether the result has this outcome and has not expired."""
        return not self.lapse and self.result.outcome == outcome

    def as_json(self) -> dict[str, Any]:
        result = self.result
        known = {
            "date": result.day,
            "time": result.at and result.at.isoformat(timespec="seconds"),
            "commit": result.commit,
            "source": result.source,
            "tester": result.tester,
            "note": result.note,
        }
        kind = "run" if result.is_automated else "person"
        entry = {"kind": kind, "outcome": result.outcome, "counts": not self.lapse, "flaky": result.is_flaky}
        return entry | {name: value or None for name, value in known.items()}


class Records(Protocol):
    """The evidence that a project has stored. Each part is read when it is first asked for."""

    def results(self) -> Results: ...

    def runs(self) -> Runs: ...

    def probes(self) -> Probes: ...

    def code(self) -> CodeState | None:
        """Return the state of the code, or None while the editor is still reading it."""

    def manual_since(self) -> datetime | None: ...

    def test_file(self, name: str) -> TestFile:
        """Return the tests in a file, by its path from the project's root."""

    def stored_message(self, subject: Subject) -> str:
        """Return the message of a failure that was recorded in format 2, or an empty text."""


@dataclass(frozen=True)
class FeatureEvidence:
    """One feature's results: those that are stored, and those that somebody typed into its ledger."""

    status: FeatureStatus
    platform: str
    service: str
    ledger: Ledger
    records: Records
    owner: Owner
    code: FeatureCode | None = None
    """The use case's tags in the code, where those have been read."""

    def subject(self, scenario: Scenario, wording: tuple[str, ...] | None = None) -> Subject:
        """Describe a scenario as it is today, or with an earlier wording of its requirements."""
        wording = present_wording(self.status, scenario) if wording is None else wording
        feature = self.status.feature
        return Subject(
            self.platform, scenario.content, f"{feature.uc_id}-{scenario.id}", title_of(feature), wording
        )

    def of(self, scenario: Scenario) -> list[Evidence]:
        """List the evidence for a scenario's verdict: the automated results first, then the manual ones.

        If the ledger cannot be read, an `unclear` result is added, since the ledger may hold a failure.
        """
        manual = self.manual(scenario)
        found = [*self._automated(scenario, [own.result for own in manual if own.counts_as("pass")]), *manual]
        if self.ledger.diagnostics:
            found.append(self._unclear(scenario, _("its ledger cannot be read, and may hold a failure")))
        return found

    def manual(self, scenario: Scenario) -> list[Evidence]:
        """List the manual results that decide a scenario's verdict."""
        return self._weigh(scenario, self._results(scenario, is_automated=False))

    def _unclear(self, scenario: Scenario, cause: str) -> Evidence:
        return Evidence(Result(self.subject(scenario), "unclear", now(), note=cause))

    # Committed and typed results

    def _committed(self, content: str) -> list[Result]:
        """List the committed results for a text on this platform, whichever feature they are for."""
        return self.records.results().by_text.get((self.platform, content), [])

    def _results(self, scenario: Scenario, *, is_automated: bool) -> list[Result]:
        own = list(self.owner.results_of(scenario, self.records.results()))
        for typed in self._typed_automated if is_automated else self._typed_by_people:
            if typed.subject.content == scenario.content and self.owner.owns(typed.subject, scenario):
                own.append(typed)
        # A failure that was typed beside another text, as in a ledger that was left behind, keeps its row.
        if self._committed(content=""):
            same_row = self._for_the_row(scenario.number, scenario.name, scenario.version)
            own += [result for result in same_row if result.outcome == "fail" and not result.subject.content]
        return [result for result in own if result.is_automated == is_automated]

    def _for_the_row(self, number: int, title: str, version: str) -> list[Result]:
        key = row_key(self.platform, f"SC{number}", title, version)
        return self.records.results().by_row.get(key, [])

    def _weigh(self, scenario: Scenario, results: list[Result]) -> list[Evidence]:
        """Reduce a scenario's results to those that decide its verdict.

        These are the latest `fail` and the latest `unclear` that no pass supersedes, one pass, and the last
        result if it is `blocked` or `not_run`. The pass is left out if a failure remains or the last result
        is `not_run`; it is the latest valid one, else the latest that is only too old, else the latest of
        all.
        """
        if not results:
            return []
        results = sorted(results, key=lambda result: result.order)
        passes = [result for result in results if result.outcome == "pass"]
        standing = {}
        for result in results:
            if result.outcome in ("fail", "unclear") and not any(own.takes_back(result) for own in passes):
                standing[result.outcome] = Evidence(result)
        found, last = list(standing.values()), results[-1]
        if passes and "fail" not in standing and last.outcome != "not_run":
            lapsed = [self._with_lapse(scenario, result) for result in reversed(passes)]
            found.append(min(lapsed, key=lambda own: ("", "age", "wording").index(own.lapse)))
        return found + ([Evidence(last)] if last.outcome in ("blocked", "not_run") else [])

    def _with_lapse(self, scenario: Scenario, result: Result) -> Evidence:
        if changed_since(self.status, scenario, result.subject.wording):
            return Evidence(result, "wording")
        since = self.records.manual_since()
        first_day = result.earliest_day or result.day
        is_old = since and (first_day < day_of(since) or (result.at or result.recorded) < since)
        return Evidence(result, "age" if is_old else "")

    def typed(self) -> list[Result]:
        """List the results that only the ledger has, to be stored before it or the feature changes."""
        found = [*self._typed_by_people, *(self._typed_automated if self._has_no_code else ())]
        return [result for result in found if result.outcome != "unclear"]

    @cached_property
    def _has_no_code(self) -> bool:
        """Whether the ledger has automated results although the project has no source files.

        The tested code is then kept elsewhere, such as in another repository.
        """
        code = self.records.code() if any(AUTOMATED in row.results for row in self.ledger.rows) else None
        return code is not None and not code.has_source

    @cached_property
    def _typed_by_people(self) -> list[Result]:
        return list(filter(None, (self._typed(row, QC) for row in self.ledger.rows)))

    @cached_property
    def _typed_automated(self) -> list[Result]:
        """The automated results that another tool wrote into the ledger.

        A pass is left out if uclens has recorded a run of the scenario on this project's source files. Such a
        pass is valid only for the code that it ran on, even after all of that code is deleted.
        """
        found = []
        for result in filter(None, (self._typed(row, AUTOMATED) for row in self.ledger.rows)):
            runs = self.records.runs().by_text.get(result.subject.text, ())
            if result.outcome != "pass" or not any(run.has_code for run, _tested in runs):
                found.append(result)
        return found

    def _typed(self, row: Row, column: str) -> Result | None:
        """Return the result that a person or another tool wrote into a ledger cell.

        Return None if the cell is empty, says `not_run`, has no scenario, or only shows a stored result. The
        result applies to the text recorded in the scenario's `@uclens.scenario` line, not to later edits.
        """
        if not row.get(column) or result_meant(row.get(column)) == "not_run":
            return None
        feature = self.status.feature
        scenario = scenario_of(row, feature)
        holder = scenario or next((own for own in feature.scenarios if own.number == row.number), None)
        if holder is None:
            return None
        content = (scenario.record or scenario).content if scenario else ""
        in_its_row = self._for_the_row(row.number, row.get("sc_title"), row.get("spec_ver"))
        known = in_its_row, self._committed(content) if content else []
        for own in chain(*known):
            is_shown = shows(row, column, own) and not self._is_a_twins(own, holder)
            # A failure that is typed again over a typed pass is a new one.
            if is_shown and not (own.outcome == "fail" and _was_retracted(own, chain(*known))):
                return None
        subject = self.subject(holder, stored_wording(self.status, holder))
        return _in_cell(row, column, replace(subject, content=content))

    def _is_a_twins(self, result: Result, scenario: Scenario) -> bool:
        """Tell whether a stored result belongs to a look-alike scenario, and not to this one's row.

        A look-alike is a duplicate in this feature, or a scenario of a use case with another name. Under the
        same name, the row is assumed to have been copied along with its feature, and the answer is False.
        """
        subject = result.subject
        if self.owner.is_anothers(subject):
            return subject.use_case != title_of(self.status.feature)
        return subject.content == scenario.content and not self.owner.owns(subject, scenario)

    # Runs

    def _automated(self, scenario: Scenario, peoples_passes: list[Result]) -> list[Evidence]:
        cell = self.automated_cell(scenario)
        stored = self._committed(scenario.content)
        if not (cell or self._runs(scenario) or any(own.is_automated for own in stored)):
            return []
        if (code := self.records.code()) is None:
            return [self._unclear(scenario, _("the code is still being read"))]
        present = self.on_this_code(scenario, code)
        doubts = self._failures_elsewhere(scenario, present, peoples_passes)
        if not code.has_source:
            found = self._weigh(scenario, self._results(scenario, is_automated=True))
            found = [own._replace(result=self._explained(own.result, scenario)) for own in found]
            return doubts + found + _as_evidence(self.with_links(scenario, None, code))
        if present and present.outcome == "fail":
            return [Evidence(present)]
        if cell and cell.outcome != "pass" and self._stands(cell, scenario, present, peoples_passes):
            doubts = [Evidence(self._explained(cell, scenario))]
        return doubts + (_as_evidence(present) or self._last_pass(scenario, cell, code))

    def links(self, scenario: Scenario) -> list[LinkState]:
        """List a scenario's links, each as it stands today."""
        if not scenario.links:
            return []
        if scenario not in self._links:
            self._links[scenario] = link_states(self.status, scenario, self.records.test_file)
        return self._links[scenario]

    @cached_property
    def _links(self) -> dict[Scenario, list[LinkState]]:
        return {}

    def is_tagged(self, scenario: Scenario) -> bool:
        return bool(self.code and self.code.sites("verifies", scenario.number))

    def has_a_test(self, scenario: Scenario) -> bool:
        """Tell whether one of the team's own tests is tagged for a scenario, or is linked as proving it."""
        return self.is_tagged(scenario) or any(state.stands_as("proves") for state in self.links(scenario))

    def _runs(self, scenario: Scenario, relations: tuple[str, ...] = _COUNTING) -> Ran:
        """List the runs of a scenario's own tests and of those linked in these ways, the oldest first."""
        runs = self.owner.runs_of(scenario, self.records.runs())
        for state in self.links(scenario):
            if state.stands_as(*relations):
                runs = sorted(runs + self._runs_of(state), key=lambda pair: pair[0].at)
        return runs

    def _runs_of(self, state: LinkState) -> Ran:
        key = state.link.test
        return runs_of_test(key, self.records.test_file(file_of(key)), self.records.runs().all)

    def on_this_code(self, scenario: Scenario, code: CodeState) -> Result | None:
        """Combine a scenario's runs on this state of the code into one result, or None if they give none.

        Linked tests are left out in a project with no source files, where this result is committed, and
        would outlive its links.
        """
        own = self.of_its_own_tests(scenario, code)
        return self.with_links(scenario, own, code) if code.has_source else own

    def with_links(self, scenario: Scenario, own: Result | None, code: CodeState) -> Result | None:
        """Combine the result of a scenario's `own` tests with those of its linked tests on this code."""
        states, linked = self.links(scenario), {}
        for state in (state for state in states if state.stands_as(*_COUNTING)):
            runs = [pair for pair in self._runs_of(state) if code.was_tested_by(pair[0], self.service)]
            linked[state] = result_of_test(runs, state.link.test)
        if not linked:
            return own
        is_whole = not any(state.needs_renewing and state.link.relation != "partly" for state in states)
        return linked_result(own, linked, is_whole=is_whole, is_tagged=self.is_tagged(scenario))

    def of_its_own_tests(self, scenario: Scenario, code: CodeState) -> Result | None:
        """Combine the runs of a scenario itself, and of its tagged tests, on this state of the code.

        A failure always counts. A pass counts only if the scenario's requirements have not changed since its
        run.
        """
        sound = ((run, tested) for run, tested in self._runs(scenario, ()) if not tested.is_too_old)
        own = [(run, tested) for run, tested in sound if code.was_tested_by(run, self.service)]
        result = combined(own)
        if result and result.outcome == "fail":
            return result
        worded = [pair for pair in own if not changed_since(self.status, scenario, pair[1].subject.wording)]
        return result if len(worded) == len(own) else combined(worded)

    def automated_cell(self, scenario: Scenario) -> Result | None:
        """Return the automated result in a scenario's ledger row, which may be from any machine and any code.

        Return None if the cell is empty, `not_run` or `blocked`, or if the row is not for the scenario's
        present text.
        """
        row = self.rows.get(scenario.number)
        if row is None or result_meant(row.get(AUTOMATED) or "not_run") in ("not_run", "blocked"):
            return None
        is_edited = scenario.record and not scenario.is_as_recorded
        if is_edited or scenario_of(row, self.status.feature) is not scenario:
            return None
        return _in_cell(row, AUTOMATED, Subject(self.platform, scenario.content))

    @cached_property
    def rows(self) -> dict[int, Row]:
        return {row.number: row for row in self.ledger.rows}

    def _explained(self, result: Result, scenario: Scenario) -> Result:
        """Return a committed failure with the time and message of the matching run on this machine.

        Those details are not committed, so without such a run only a message stored in format 2 is added. Any
        other outcome is returned unchanged.
        """
        if result.outcome != "fail":
            return result
        for run, tested in reversed(self._runs(scenario)):
            if tested.failure and run.day >= result.day and not tested.is_too_old:
                return replace(
                    Attempt(run, tested.failure).as_result(tested.subject, "fail"), source=result.source
                )
        return replace(result, note=self.records.stored_message(result.subject))

    def _stands(self, cell: Result, scenario: Scenario, present: Result | None, passes: list[Result]) -> bool:
        """Tell whether the failure in the ledger's automated cell still counts.

        The cell does not say which code failed, so it counts until a later pass supersedes it: `present`, the
        result on the current code, or one of the manual `passes`. An `unclear` cell always counts.
        """
        if cell.outcome == "unclear":
            return True
        failure = self._explained(cell, scenario)
        if present and present.outcome == "pass":
            was_seen = any(tested.ledger_failure == cell.day for _run, tested in self._runs(scenario))
            if was_seen or failure.at or "" < cell.day < present.day:
                return False
        return not any(own.takes_back(failure) for own in passes)

    def _failures_elsewhere(
        self, scenario: Scenario, present: Result | None, passes: list[Result]
    ) -> list[Evidence]:
        """Return, as `unclear` evidence, the first failed run that may have tested other code.

        Failures that a later pass supersedes are skipped. The list is empty if none is left.
        """
        runs = self._runs(scenario)
        for run, tested in runs:
            if not tested.failure or (present and present.outcome != "not_run" and not tested.is_too_old):
                continue
            if tested.is_too_old and self.records.runs().was_recorded_again(run):
                continue
            doubt = Attempt(run, tested.failure).as_result(tested.subject, "unclear")
            later = [combined([pair]) for pair in runs if not pair[1].is_too_old]
            if not any(own and own.outcome == "pass" and own.takes_back(doubt) for own in (*passes, *later)):
                return [
                    Evidence(replace(doubt, note=_("it failed in a report that may be about other code")))
                ]
        return []

    def _last_pass(self, scenario: Scenario, cell: Result | None, code: CodeState) -> list[Evidence]:
        """Return the scenario's latest automated pass, marked as expired, or an empty list if it has none.

        It is shown when no run counts for today's code and requirements. The ledger's `cell` is used if no
        run on this machine passed.
        """
        for run, tested in reversed(self._runs(scenario, ("proves",))):
            if not tested.is_too_old and (result := combined([(run, tested)])) and result.outcome == "pass":
                return [Evidence(result, "wording" if code.was_tested_by(run, self.service) else "code")]
        return [Evidence(cell, "code")] if cell and cell.outcome == "pass" else []

    # Results that are about to be stored

    def for_a_row(self, scenario: Scenario, result: Result) -> Result:
        """Return the result with the scenario's title and version added.

        They link it to the ledger row that shows it, so that the row is not later read as a hand-typed
        result.
        """
        return replace(result, title=scenario.name, version=scenario.version or "1.0")

    def has_recorded(self, scenario: Scenario, result: Result) -> bool:
        """Tell whether this row of a sheet was recorded before."""
        known = self._results(scenario, is_automated=False) if result.sheet_row else ()
        return any(own.sheet_row == result.sheet_row for own in known)

    def is_news(self, scenario: Scenario, result: Result) -> bool:
        """Tell whether an automated result should be committed, in a project that has no source files.

        It should if no committed result that still counts has its outcome. A `not_run` should only if a pass
        still counts.
        """
        known = self._results(scenario, is_automated=True)
        counting = {own.result.outcome for own in self._weigh(scenario, known) if not own.lapse}
        return "pass" in counting if result.outcome == "not_run" else result.outcome not in counting


def _as_evidence(result: Result | None) -> list[Evidence]:
    return [Evidence(result, "part" if result.is_partial else "")] if result else []


def _was_retracted(failure: Result, known: Iterable[Result]) -> bool:
    """Tell whether a typed pass of the same date supersedes a failure, as when a tester corrects an entry."""
    passes = (own for own in known if own.source == LEDGER and own.outcome == "pass")
    return any(own.day == failure.day and own.takes_back(failure) for own in passes)


def _days(row: Row, column: str) -> list[str]:
    """List the ISO dates, none in the future, that the date cell beside a result may mean.

    There may be several, since a spreadsheet may have reformatted the date. Return `[""]` if there is none.
    """
    return [day.isoformat() for day in readings(row.get(RESULTS[column])) if day <= date.today()] or [""]


def shows(row: Row, column: str, result: Result) -> bool:
    """Tell whether a row has a result's outcome, tester and date, as far as it has columns for them."""
    if result.is_automated != (column == AUTOMATED) or result_meant(row.get(column)) != result.outcome:
        return False
    if column == QC and "qc_owner" in row.cells and letters(row.get("qc_owner")) != letters(result.tester):
        return False
    return RESULTS[column] not in row.cells or result.day in (*_days(row, column), row.get(RESULTS[column]))


def _in_cell(row: Row, column: str, subject: Subject) -> Result:
    """Read the result in a row's cell.

    Where its date has two readings, a pass takes the earlier and a failure the later.
    """
    outcome, remark = read_result(row.get(column))
    if outcome is None:
        remark = _("“{text}” in its ledger is no result").format(text=row.get(column)[:60])
    notes = [remark, row.get("qc_blocked_by") if column == QC and outcome else ""]
    return Result(
        subject,
        outcome or "unclear",
        now(),
        _days(row, column)[0 if outcome == "pass" else -1] if outcome else "",
        tester=row.get("qc_owner") if column == QC else "",
        note="; ".join(filter(None, notes)),
        source=LEDGER,
        is_automated=column == AUTOMATED,
        title=row.get("sc_title"),
        version=row.get("spec_ver"),
    )
