"""Gives each general requirement of a PRD one verdict, from all the features that have a say in it."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from uclens.base.i18n import _
from uclens.documents.document import Document
from uclens.features.goal_reader import general_goals
from uclens.features.goals import Goal
from uclens.features.status import few
from uclens.results.verdicts import WORST_FIRST, RequirementVerdict, Verdict, worst
from uclens.workspace.feature_ref import FeatureRef, existing_refs, naming_general
from uclens.workspace.project import Project

_WAIVED_LAST = (*WORST_FIRST, "waived")


class GeneralVerdict(NamedTuple):
    """Where one general requirement stands."""

    goal: Goal
    sources: list[tuple[FeatureRef, RequirementVerdict]]
    """Each feature that covers it, waives it or has to cover it, with its verdict there, the worst first."""

    @property
    def verdict(self) -> Verdict | Literal["waived"]:
        return self.sources[0][1].verdict if self.sources else "not-covered"

    @property
    def why(self) -> str:
        return self.sources[0][1].why if self.sources else not_taken_on()

    def as_json(self) -> dict[str, Any]:
        scenarios = []
        for ref, own in self.sources:
            scenarios += [f"{ref.use_case.id}-{scenario.id}" for scenario in own.scenarios if scenario.number]
        entry = {
            "id": self.goal.id,
            "text": self.goal.text,
            "scenarios": list(dict.fromkeys(scenarios)),
            "verdict": self.verdict,
            "why": self.why or None,
        }
        return entry | ({"reason": self.why} if self.verdict == "waived" else {})


def not_taken_on() -> str:
    return _("No scenario covers it; generate the feature for the general requirements.")


def general_verdicts(project: Project, path: Path, prd: Document) -> dict[str, GeneralVerdict]:
    """Judge a PRD's general requirements, and return them by id, in the document's order."""
    if (use_case := prd.general.use_case) is None:
        return {}
    found = {key: GeneralVerdict(goal, []) for key, goal in general_goals(prd).items()}
    for ref in naming_general(project, path, prd) + existing_refs(project, path, prd, use_case):
        for key, own in ref.verdicts().requirements.items():
            if own.goal.is_general:
                found[key].sources.append((ref, own))
    for verdict in found.values():
        verdict.sources.sort(key=lambda source: _WAIVED_LAST.index(source[1].verdict))
    return found


def overall(verdicts: dict[str, GeneralVerdict]) -> tuple[Verdict, str]:
    """Return the worst verdict of those that are not waived, and the requirements that have it."""
    counted = [own.verdict for own in verdicts.values() if own.verdict != "waived"]
    verdict = worst(counted) if counted else "passing"
    return verdict, few([key for key, own in verdicts.items() if own.verdict == verdict])
