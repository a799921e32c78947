"""`trace`: the way from each use case to its scenarios, code, tests and results. It only reads."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from uclens.commands.check import check, file_gate, is_all_of, project_gate
from uclens.errors import InputError
from uclens.features.goal_reader import goals_of
from uclens.features.goals import Goal
from uclens.features.ledger_rows import synced
from uclens.features.status import FeatureStatus, StateName, feature_status
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.ledger import Ledger, Row
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, existing_refs, ref_of_feature, uncovered_design
from uclens.project.git import commit_named
from uclens.project.index import identity
from uclens.project.project import Project, Projects
from uclens.results.evidence import Evidence
from uclens.results.tagged_code import as_in_the_repository
from uclens.results.verdicts import RequirementVerdict, Verdict, Verdicts
from uclens.runs.preflight import expand, find_prds


@dataclass(frozen=True)
class FeatureTrace:
    """One feature's status and ledger rows."""

    ref: FeatureRef
    status: FeatureStatus | None
    detail: str
    rows: tuple[Row, ...] = ()
    covering: dict[str, list[Scenario]] = field(default_factory=dict)
    """Both as they are after a sync, so that a scenario that was edited by hand shows no old `pass`."""
    scenarios: dict[int, Scenario] = field(default_factory=dict)
    """As they are in the file, by the number that a sync gives them."""

    @property
    def state(self) -> StateName:
        return self.status.state if self.status else "invalid"

    @cached_property
    def verdicts(self) -> Verdicts:
        return self.ref.verdicts()

    def verdict_of(self, row: Row) -> Verdict | None:
        """None for a row whose scenario is gone."""
        if row.get("status") == "ORPHANED":
            return None
        scenario = self.scenarios.get(row.number)
        return self.verdicts.scenarios.get(scenario, "not-run") if scenario else "not-run"

    def title_of(self, row: Row) -> str:
        """The ledger's may have a mark that keeps a spreadsheet from running it."""
        scenario = self.scenarios.get(row.number)
        return scenario.name if scenario else row.get("sc_title")

    def evidence_of(self, row: Row) -> list[Evidence]:
        scenario = self.scenarios.get(row.number)
        return self.verdicts.evidence.get(scenario, []) if scenario else []

    def why(self, row: Row) -> str:
        scenario = self.scenarios.get(row.number)
        return self.verdicts.why.get(scenario, "") if scenario else ""

    @property
    def questions(self) -> list[str]:
        return [note.remark for note in self.status.feature.notes["question"]] if self.status else []

    @property
    def coverage(self) -> tuple[int, int]:
        """How many requirements have scenarios, and how many need them. One that is waived does not."""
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
        numbers = {scenario.number for scenario in self.covering.get(item_id, ())}
        return [row for row in self.rows if row.number in numbers and self.verdict_of(row)]

    def covered_by(self, number: int) -> list[str]:
        return [
            key
            for key, scenarios in self.covering.items()
            if any(scenario.number == number for scenario in scenarios)
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "platform": self.ref.platform,
            "path": self.ref.project.relative(self.ref.feature_path),
            "state": self.state,
            "missing": [self.status.goals.full_id(key) for key in self.status.missing] if self.status else [],
            "open_questions": self.questions,
            "verdict": self.verdicts.feature,
            "requirements": list(map(self._requirement, self.verdicts.requirements.values())),
            "scenarios": list(map(self._scenario, self.rows)),
        }

    def _scenario(self, row: Row) -> dict[str, Any]:
        evidence = [own.as_json() for own in self.evidence_of(row)]
        judged = {"verdict": self.verdict_of(row), "why": self.why(row) or None, "evidence": evidence}
        return {column: row.get(column) or None for column in row.cells} | judged

    def _requirement(self, own: RequirementVerdict) -> dict[str, Any]:
        numbers = [number for number, scenario in self.scenarios.items() if scenario in own.scenarios]
        entry = {
            "id": own.goal.full_id,
            "text": own.goal.text,
            "scenarios": [f"{self.ref.use_case.id}-SC{number}" for number in numbers],
            "verdict": own.verdict,
            "why": own.why or None,
        }
        return entry | ({"reason": own.reason} if own.verdict == "waived" else {})


@dataclass(frozen=True)
class PrdTrace:
    """One PRD's use cases, each with its features."""

    project: Project
    path: Path
    prd: Document
    use_cases: list[tuple[UseCase, list[FeatureTrace]]]
    uncovered_design: dict[str, list[str]]

    def requirements_of(self, use_case: UseCase) -> list[Goal]:
        """Of one that has no feature, and so no platform."""
        return list(goals_of(self.prd, use_case, ()).items.values())

    def as_json(self) -> dict[str, Any]:
        use_cases = [
            {
                "uc_id": use_case.id,
                "uc_name": use_case.name,
                "features": [feature.as_json() for feature in features],
            }
            for use_case, features in self.use_cases
        ]
        return {
            "ticket": self.prd.ticket,
            "path": self.project.relative(self.path),
            "use_cases": use_cases,
            "uncovered_design": self.uncovered_design,
        }


def trace(projects: Projects, paths: Sequence[Path]) -> list[PrdTrace]:
    found = []
    for path, prd in find_prds(projects, paths):
        projects.of(path).settings  # noqa: B018 - broken settings are bad input, with or without features.
        projects.of(path).index.complete()
        projects.of(path).read_code()
        found.append(trace_prd(projects.of(path), path, prd))
    return found


@dataclass(frozen=True)
class Standing:
    """All that a report for people says."""

    name: str
    commit: str
    prds: list[PrdTrace]
    orphans: list[tuple[str, str]]
    """The use case that each feature names and no PRD has, and its path."""
    part: str
    """The paths that it is about, unless they hold the whole project."""
    obstacles: list[str]
    """What shuts the gate, and is no requirement's verdict."""
    is_ready: bool
    """`check --require-passing` would pass."""


def standing(projects: Projects, paths: Sequence[Path]) -> Standing:
    prds = trace(projects, paths)
    project = prds[0].project
    traced = {feature.ref.feature_path for prd in prds for _use_case, own in prd.use_cases for feature in own}
    folders = [path if path.is_dir() else path.parent / "bdd" for path in paths]
    features = expand(projects, [folder for folder in folders if folder.is_dir()], (".feature", ".md"))
    orphans = [
        (uc_id, project.relative(path))
        for path in features
        if path.suffix == ".feature" and path not in traced and (uc_id := _orphaned(projects.of(path), path))
    ]
    prd_paths = {prd.path for prd in prds}
    part = "" if is_all_of(project, prd_paths) else ", ".join(map(project.relative, paths))
    # The whole check takes as long again, so it is spared where the gate is plainly shut.
    is_shut = any(any(file_gate(projects.of(path), path)) for path in (*traced, *prd_paths))
    findings = project_gate(project, prd_paths) if is_shut else check(projects, paths, require_passing=True)
    obstacles = [
        f"{project.relative(finding.path)}: {finding.diagnostic.message}"
        for finding in findings
        if finding.severity == "error"
    ]
    name, commit = project.settings.project.name, commit_named(project.root, "HEAD")
    return Standing(name, commit, prds, orphans, part, obstacles, not (is_shut or obstacles))


def _orphaned(project: Project, path: Path) -> str:
    """The id in a feature that no PRD has."""
    with suppress(InputError):
        if ref_of_feature(project, path) is None:
            return identity(path, project.files.read(path) or "")[0]
    return ""


def trace_prd(project: Project, path: Path, prd: Document) -> PrdTrace:
    use_cases = [
        (use_case, list(map(_feature, existing_refs(project, path, prd, use_case))))
        for use_case in prd.use_cases
    ]
    return PrdTrace(project, path, prd, use_cases, uncovered_design(project, path, prd))


def _feature(ref: FeatureRef) -> FeatureTrace:
    try:
        status = ref.status()
    except InputError as error:
        return FeatureTrace(ref, None, str(error))
    detail = status.describe() if status else ""
    try:
        ledger = ref.ledger() or Ledger()
    except InputError as error:
        return FeatureTrace(ref, status, f"{detail} · {error}")
    if ledger.diagnostics:
        fault = _("the ledger cannot be read (line {line})").format(line=ledger.diagnostics[0].span.line + 1)
        detail += f" · {fault}"
    elif status and not status.feature.diagnostics:
        provenance = ref.provenance()
        after = synced(status.feature, ledger, status.goals, provenance)
        synced_status = feature_status(after.feature, status.goals)
        ledger = ref.evidence(synced_status, after.ledger).shown(provenance.today)
        rows, covering = (
            as_in_the_repository(ledger, ref.code(), provenance.today).rows,
            synced_status.covering,
        )
        pairs = zip(after.feature.scenarios, status.feature.scenarios, strict=True)
        return FeatureTrace(ref, status, detail, rows, covering, {new.number: old for new, old in pairs})
    return FeatureTrace(ref, status, detail, ledger.rows)
