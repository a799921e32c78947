"""The read-only report model, which traces each use case to its scenarios, code, tests and results."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from uclens.base.codes import Code
from uclens.base.i18n import _
from uclens.documents.changes import open_change_at
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Note, Scenario
from uclens.features.goal_reader import goals_of
from uclens.features.goals import Goal
from uclens.features.ledger import Row
from uclens.features.ledger_rows import reconcile, synced
from uclens.features.state import FORMAT
from uclens.features.status import FeatureStatus, StateName, feature_status
from uclens.features.sync import Changes, is_behind
from uclens.identity.retire import left_beside
from uclens.report.check import check
from uclens.report.gate import GateAnswer, gate_answer, without_a_use_case
from uclens.report.general import GeneralVerdict, general_verdicts, overall
from uclens.results.code_tags import as_in_the_repository
from uclens.results.evidence import Evidence
from uclens.results.ledger_cells import with_results
from uclens.results.links import LinkState
from uclens.results.probes import ProbeState
from uclens.results.verdicts import WORST_FIRST, RequirementVerdict, Verdict, Verdicts, state_words
from uclens.workspace.feature_ref import FeatureRef, existing_refs, uncovered_design, use_case_lost_by
from uclens.workspace.finding import expand, find_prds, no_prd_in, prd_among
from uclens.workspace.git import commit_named
from uclens.workspace.index import MARKDOWN
from uclens.workspace.project import Project
from uclens.workspace.workers import shared_out
from uclens.workspace.workspace import Workspace

T = TypeVar("T")


class _AfterASync(NamedTuple):
    """A feature and its ledger as a sync would leave them, so that an edited scenario shows no old `pass`."""

    rows: tuple[Row, ...]
    covering: dict[str, list[Scenario]]
    scenarios: dict[int, Scenario]
    """The scenarios as they are in the file, by the number that a sync gives them."""


@dataclass(frozen=True)
class FeatureReport:
    """Where one feature stands. Lenses, the view, `trace`, the page and the MCP tools all show this."""

    ref: FeatureRef

    @property
    def use_case(self) -> UseCase:
        return self.ref.use_case

    @property
    def platform(self) -> str:
        return self.ref.platform

    @property
    def relative_path(self) -> str:
        return self.ref.project.relative(self.ref.feature_path)

    @cached_property
    def status(self) -> FeatureStatus | None:
        return self.ref.status()

    @cached_property
    def verdicts(self) -> Verdicts:
        return self.ref.verdicts()

    @property
    def state(self) -> StateName:
        return self.status.state if self.status else "invalid"

    @property
    def headline(self) -> str:
        """Give the feature's one state: the sign and the words of its verdict, and the reason."""
        return state_words(self.verdicts.feature, self.reason)

    @property
    def reason(self) -> str:
        """Say in a few words what the verdict comes from, or why the feature or its ledger cannot be read."""
        if self.status is None:
            return self.ref.fault() or self.verdicts.reason
        for fault in self.ref.ledger().diagnostics[:1]:
            in_a_line = _("the ledger cannot be read (line {line})").format(line=fault.span.line + 1)
            return fault.message if fault.code == Code.MALFORMED_FILE else in_a_line
        return self.verdicts.reason

    @property
    def rows(self) -> tuple[Row, ...]:
        """Give the rows of the ledger as a sync would leave them."""
        return self._synced.rows

    @property
    def scenarios(self) -> dict[int, Scenario]:
        return self._synced.scenarios

    @cached_property
    def _synced(self) -> _AfterASync:
        ref, status = self.ref, self.status
        if status is None:
            return _AfterASync((), {}, {})
        feature, ledger = status.feature, ref.ledger()
        if ledger.diagnostics or feature.diagnostics:
            return _AfterASync(ledger.rows, {}, {})
        provenance = ref.provenance()
        if status.state == "out-of-date" or feature.state.format != FORMAT or is_behind(feature):
            after = synced(feature, ledger, status.goals, provenance)
            status, ledger = feature_status(after.feature, status.goals), after.ledger
        else:
            ledger = reconcile(ledger, feature, provenance, Changes())
        ledger = with_results(ref.evidence(status, ledger), provenance.today)
        rows = as_in_the_repository(ledger, ref.code(), provenance.today).rows
        pairs = zip(status.feature.scenarios, feature.scenarios, strict=True)
        return _AfterASync(rows, status.covering, {new.number: old for new, old in pairs})

    def verdict_of(self, row: Row) -> Verdict | None:
        """Give the verdict on a row's scenario, or None if that scenario is gone."""
        if row.is_orphaned:
            return None
        scenario = self.scenarios.get(row.number)
        return self.verdicts.scenarios.get(scenario, "not-run") if scenario else "not-run"

    def title_of(self, row: Row) -> str:
        """Return the name of a row's scenario, or the ledger's title if the scenario is not available.

        The name is preferred, since the ledger's title may be escaped so that a spreadsheet does not run it
        as a formula.
        """
        scenario = self.scenarios.get(row.number)
        return scenario.name if scenario else row.get("sc_title")

    def evidence_of(self, row: Row) -> list[Evidence]:
        scenario = self.scenarios.get(row.number)
        return self.verdicts.evidence.get(scenario, []) if scenario else []

    def links_of(self, row: Row) -> list[LinkState]:
        scenario = self.scenarios.get(row.number)
        return self.verdicts.links.get(scenario, []) if scenario else []

    def probe_of(self, row: Row) -> ProbeState | None:
        scenario = self.scenarios.get(row.number)
        return self.verdicts.probes.get(scenario) if scenario else None

    def why(self, row: Row) -> str:
        """Say what a row's scenario passed on, or why it does not pass."""
        scenario = self.scenarios.get(row.number)
        return self.verdicts.why.get(scenario, "") if scenario else ""

    def steps_of(self, scenario: Scenario) -> str:
        """Give a scenario's steps as they stand in the file, with their tables."""
        lines = self.status.feature.lines if self.status else []
        return _dedented(lines[scenario.line + 1 : scenario.last + 1])

    @property
    def background(self) -> str | None:
        """Give the steps of the Background as they stand in the file, or None if it has none."""
        if self.status and self.status.feature.background:
            return _dedented(self.status.feature.background_text.split("\n")[1:])
        return None

    @property
    def question_notes(self) -> list[Note]:
        return self.status.feature.notes["question"] if self.status else []

    @property
    def questions(self) -> list[str]:
        return [note.question for note in self.question_notes]

    @property
    def missing(self) -> list[str]:
        """List the ids of the requirements that have no scenario, or a clause with none."""
        return self.status.missing if self.status else []

    def untested_clauses(self, item_id: str) -> list[str]:
        """Give the text of each clause that has no scenario, for a requirement that is partly covered."""
        if (status := self.status) is None:
            return []
        return [status.goals.clause(gap).text for gap in status.missing_clauses.get(item_id, ())]

    @property
    def changed(self) -> list[str]:
        """List the ids of the requirements that changed after their scenarios were written."""
        return self.status.changed if self.status else []

    @property
    def changes(self) -> str:
        """Say what changed in the use case since the feature was written. Empty if it is not stale."""
        return self.status.changes() if self.status and self.status.is_stale else ""

    @property
    def stale_waivers(self) -> list[str]:
        """List the ids of the requirements that changed after they were waived."""
        return self.status.stale_waivers if self.status else []

    @property
    def proposed_waivers(self) -> list[str]:
        """List the ids of the requirements whose waivers wait for a person."""
        return list(self.status.proposed) if self.status else []

    @property
    def coverage(self) -> tuple[int, int]:
        """Count the requirements that have scenarios, and those that need them. A waived one needs none."""
        if self.status is None or self.status.feature.diagnostics:
            return 0, sum(item.required for item in self.ref.goals().items.values())
        needing = [
            key
            for key, goal in self.status.goals.items.items()
            if goal.required and key not in self.status.waived
        ]
        return sum(key not in self.status.missing for key in needing), len(needing)

    @property
    def is_approved(self) -> bool:
        return bool(self.status and self.status.feature.is_approved)

    def rows_covering(self, item_id: str) -> list[Row]:
        numbers = {scenario.number for scenario in self._synced.covering.get(item_id, ())}
        return [row for row in self.rows if row.number in numbers and self.verdict_of(row)]

    def covered_by(self, number: int) -> list[str]:
        """List the ids of the requirements that the scenario with this number covers."""
        ids = []
        for key, scenarios in self._synced.covering.items():
            if any(scenario.number == number for scenario in scenarios):
                ids.append(key)
        return ids

    def as_json(self) -> dict[str, Any]:
        return {
            "platform": self.platform,
            "path": self.relative_path,
            "state": self.state,
            "missing": [self.status.goals.full_id(key) for key in self.status.missing] if self.status else [],
            "open_questions": self.questions,
            "verdict": self.verdicts.feature,
            "requirements": list(map(self._requirement, self.verdicts.requirements.values())),
            "scenarios": list(map(self._scenario, self.rows)),
        }

    def _scenario(self, row: Row) -> dict[str, Any]:
        evidence = [own.as_json() for own in self.evidence_of(row)]
        judged: dict[str, Any] = {
            "verdict": self.verdict_of(row),
            "why": self.why(row) or None,
            "evidence": evidence,
        }
        if links := self.links_of(row):
            judged["links"] = [state.as_json() for state in links]
        if probe := self.probe_of(row):
            judged["probe"] = probe.as_json()
        return {column: row.get(column) or None for column in row.cells} | judged

    def _requirement(self, own: RequirementVerdict) -> dict[str, Any]:
        numbers = [number for number, scenario in self.scenarios.items() if scenario in own.scenarios]
        entry = {
            "id": own.goal.full_id,
            "text": own.goal.text,
            "scenarios": [f"{self.use_case.id}-SC{number}" for number in numbers],
            "verdict": own.verdict,
            "why": own.why or None,
        }
        return entry | ({"reason": own.reason} if own.verdict == "waived" else {})


class UseCaseState(NamedTuple):
    """The one state of a use case."""

    verdict: Verdict
    reason: str
    ref: FeatureRef | None
    """The feature that it comes from, if any."""


def use_case_state(project: Project, path: Path, prd: Document, use_case: UseCase) -> UseCaseState:
    """Give the state of a use case's worst feature, which is named if there are several.

    The general requirements are judged by whichever features cover them, as well as by their own.
    """
    refs = existing_refs(project, path, prd, use_case)
    states = []
    for ref in refs:
        reason = FeatureReport(ref).reason
        states.append(
            UseCaseState(ref.verdicts().feature, f"{ref.platform}, {reason}" if refs[1:] else reason, ref)
        )
    if prd.is_general(use_case):
        # A feature that has nothing left to cover has no say.
        states = [own for own in states if own.ref and (own.ref.verdicts().scenarios or not own.ref.status())]
        states.append(UseCaseState(*overall(general_verdicts(project, path, prd)), refs[0] if refs else None))
    missing = UseCaseState("not-covered", _("no feature yet"), None)
    return min(states, key=lambda own: WORST_FIRST.index(own.verdict), default=missing)


def _dedented(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines)).strip("\n")


@dataclass(frozen=True)
class PrdReport:
    """One PRD's use cases, each with its features."""

    project: Project
    path: Path
    prd: Document
    use_cases: list[tuple[UseCase, list[FeatureReport]]]
    """Its use cases and, last, the one for its general requirements if that has a feature."""
    uncovered_design: dict[str, list[str]]

    @cached_property
    def general(self) -> dict[str, GeneralVerdict]:
        return general_verdicts(self.project, self.path, self.prd)

    @property
    def change(self) -> str:
        """Give the name of the open OpenSpec change that the PRD is part of, if any."""
        return open_change_at(self.relative_path)

    @property
    def relative_path(self) -> str:
        return self.project.relative(self.path)

    @property
    def title(self) -> str:
        return self.prd.outline.title or self.prd.ticket

    @property
    def features(self) -> list[FeatureReport]:
        """List the features of all this PRD's use cases."""
        found = []
        for _use_case, features in self.use_cases:
            found += features
        return found

    @property
    def unassigned(self) -> list[tuple[str, str]]:
        """Give the id and the text of each criterion and rule that no use case has."""
        return [(item.id, self.prd.text_of(item)) for item in without_a_use_case(self.prd)]

    def requirements_of(self, use_case: UseCase) -> list[Goal]:
        """List the requirements of a use case that has no feature, and so no platform."""
        return list(goals_of(self.prd, use_case, ()).items.values())

    def as_json(self) -> dict[str, Any]:
        use_cases = []
        for use_case, features in self.use_cases:
            listed = [feature.as_json() for feature in features]
            use_cases.append({"uc_id": use_case.id, "uc_name": use_case.name, "features": listed})
        return {
            "ticket": self.prd.ticket,
            "path": self.relative_path,
            "use_cases": use_cases,
            "requirements": [own.as_json() for own in self.general.values()],
            "uncovered_design": self.uncovered_design,
        } | ({"change": self.change} if self.change else {})


def trace(workspace: Workspace, paths: Sequence[Path]) -> list[PrdReport]:
    """Return a report for each PRD that is among `paths`, or in a folder among them."""
    return [_report_on(workspace.of(path), path, prd) for path, prd in find_prds(workspace, paths)]


def traced_as(
    workspace: Workspace, paths: Sequence[Path], form: Callable[[PrdReport], T], cores: int = 1
) -> list[T]:
    """Return the reports of `trace`, each converted by `form`, for example to JSON.

    For a large project, worker processes build and convert them.
    """
    documents, work = expand(workspace, paths, MARKDOWN), partial(_in_a_form, paths, form)
    done = shared_out(workspace, documents, work, cores)
    found = []
    for path in documents:
        found += done[path] if path in done else work(workspace, path)
    if not found:
        raise no_prd_in(paths)
    return found


def _in_a_form(
    named: Sequence[Path], form: Callable[[PrdReport], T], workspace: Workspace, path: Path
) -> list[T]:
    prd = prd_among(workspace, named, path)
    return [form(_report_on(workspace.of(path), path, prd))] if prd else []


@dataclass(frozen=True)
class ProjectReport:
    """All that the page and the summary for a pull request are made from."""

    name: str
    commit: str
    prds: list[PrdReport]
    orphans: list[tuple[str, str]]
    """The features whose use case no PRD has, each as that use case's id and its own path."""
    gate: GateAnswer

    @property
    def platforms(self) -> list[str]:
        """List the platforms that have any feature, in order of name."""
        found: set[str] = set()
        for prd in self.prds:
            found.update(feature.platform for feature in prd.features)
        return sorted(found - {""})


def project_report(workspace: Workspace, paths: Sequence[Path]) -> ProjectReport:
    """Report on all the PRDs under some paths, with the release gate's answer."""
    prds = trace(workspace, paths)
    project = prds[0].project
    traced: set[Path] = set()
    for prd in prds:
        traced.update(feature.ref.feature_path for feature in prd.features)
    folders = [path if path.is_dir() else path.parent / "bdd" for path in paths]
    files = expand(workspace, [folder for folder in folders if folder.is_dir()], (".feature", *MARKDOWN))
    orphans = [
        (uc_id, project.relative(path))
        for path in files
        if path.suffix == ".feature"
        and path not in traced
        and (uc_id := use_case_lost_by(workspace.of(path), path))
    ]
    whole_check = partial(check, workspace, paths, require_passing=True)
    gated = [*traced, *(path for path in files if any(map(path.is_relative_to, paths)))]
    for prd in prds:
        gated += [prd.path, *left_beside(prd.project, prd.path, prd.prd)]
    gate = gate_answer(project, paths, {prd.path for prd in prds}, dict.fromkeys(gated), whole_check)
    name, commit = project.settings.project.name, commit_named(project.root, "HEAD")
    return ProjectReport(name, commit, prds, orphans, gate)


def _report_on(project: Project, path: Path, prd: Document) -> PrdReport:
    project.settings  # noqa: B018 - broken settings are bad input, with or without features.
    project.index.complete()
    project.read_code()
    use_cases = []
    for use_case in prd.all_use_cases:
        features = list(map(FeatureReport, existing_refs(project, path, prd, use_case)))
        if features or not prd.is_general(use_case):
            use_cases.append((use_case, features))
    return PrdReport(project, path, prd, use_cases, uncovered_design(project, path, prd))
