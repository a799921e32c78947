"""`trace`: the way from each use case to its scenarios, code, tests and results. It only reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uclens.errors import InputError
from uclens.features.ledger_rows import reconcile
from uclens.features.status import Standing, StateName
from uclens.features.sync import edited
from uclens.formats.documents.document import Prd
from uclens.formats.documents.outline import UseCase
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.state import next_version
from uclens.formats.ledger import Ledger, Row
from uclens.i18n import _
from uclens.project.feature_ref import Target, existing_targets
from uclens.project.project import Project, Projects
from uclens.runs.selection import find_prds


@dataclass(frozen=True)
class FeatureTrace:
    target: Target
    standing: Standing | None
    detail: str
    rows: tuple[Row, ...] = ()

    @property
    def state(self) -> StateName:
        return self.standing.state if self.standing else "invalid"

    @property
    def questions(self) -> list[str]:
        return [note.remark for note in self.standing.feature.notes["question"]] if self.standing else []

    @property
    def coverage(self) -> tuple[int, int]:
        """How many requirements have a scenario or a waiver, and how many there are."""
        if self.standing is None or self.standing.feature.problems:
            return 0, sum(item.required for item in self.target.needs().items.values())
        total = sum(item.required for item in self.standing.needs.items.values())
        return total - len(self.standing.missing), total

    def covered_by(self, number: int) -> list[str]:
        covering = self.standing.covering if self.standing else {}
        return [key for key, scenarios in covering.items() if any(one.number == number for one in scenarios)]

    def as_json(self) -> dict[str, Any]:
        return {
            "platform": self.target.platform,
            "path": self.target.project.relative(self.target.feature_path),
            "state": self.state,
            "missing": [self.standing.needs.full_id(key) for key in self.standing.missing]
            if self.standing
            else [],
            "open_questions": self.questions,
            "scenarios": [{column: row.get(column) or None for column in row.cells} for row in self.rows],
        }


@dataclass(frozen=True)
class PrdTrace:
    project: Project
    path: Path
    prd: Prd
    use_cases: list[tuple[UseCase, list[FeatureTrace]]]

    def as_json(self) -> dict[str, Any]:
        use_cases = [
            {"uc_id": use_case.id, "uc_name": use_case.name, "features": [one.as_json() for one in features]}
            for use_case, features in self.use_cases
        ]
        return {"ticket": self.prd.ticket, "path": self.project.relative(self.path), "use_cases": use_cases}


def trace(projects: Projects, paths: Sequence[Path]) -> list[PrdTrace]:
    found = []
    for path, prd in find_prds(projects, paths):
        projects.of(path).settings  # noqa: B018 - broken settings are bad input, with or without features.
        projects.of(path).index.complete()
        found.append(trace_prd(projects.of(path), path, prd))
    return found


def trace_prd(project: Project, path: Path, prd: Prd) -> PrdTrace:
    use_cases = [
        (one, list(map(_feature, existing_targets(project, path, prd, one)))) for one in prd.use_cases
    ]
    return PrdTrace(project, path, prd, use_cases)


def _feature(target: Target) -> FeatureTrace:
    try:
        standing = target.standing()
    except InputError as error:
        return FeatureTrace(target, None, str(error))
    detail = standing.describe() if standing else ""
    try:
        ledger = target.ledger() or Ledger()
    except InputError as error:
        return FeatureTrace(target, standing, f"{detail} · {error}")
    if ledger.problems:
        fault = _("the ledger cannot be read (line {line})").format(line=ledger.problems[0].span.line + 1)
        detail += f" · {fault}"
    elif standing and not standing.feature.problems:
        ledger = _as_after_a_sync(ledger, standing.feature, target)
    return FeatureTrace(target, standing, detail, ledger.rows)


def _as_after_a_sync(ledger: Ledger, feature: Feature, target: Target) -> Ledger:
    """So that a scenario that was edited by hand shows no old `pass`."""
    versions = {one.number: next_version(one.version) for one in edited(feature)}
    return reconcile(ledger, feature, target.facts(""), versions)[0]
