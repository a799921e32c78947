"""Counts the requirements that tests prove, prove in part or contradict, and says what to do next."""

from collections import Counter
from pathlib import Path
from typing import Literal

from uclens.base.i18n import _
from uclens.features.goal_reader import goals_of
from uclens.features.goals import CoverageGoals, Goal
from uclens.features.status import few
from uclens.report.model import PrdReport
from uclens.report.summary import KINDS, Kind, totals_of
from uclens.results.verdicts import (
    RequirementVerdict,
    Verdicts,
    verdict_words,
    why_contradicted,
)

Standing = Literal["contradicted", "failing", "untested", "partly", "proven", "waived"]
_WORST_FIRST: tuple[Standing, ...] = ("contradicted", "failing", "untested", "partly", "proven", "waived")


def _standing(own: RequirementVerdict, verdicts: Verdicts) -> Standing:
    if own.verdict in ("passing", "waived"):
        return "proven" if own.verdict == "passing" else "waived"
    if any(verdicts.is_linked_as(scenario, "contradicts") for scenario in own.scenarios):
        return "contradicted"
    if own.verdict == "failing":
        return "failing"
    for scenario in own.scenarios:
        if verdicts.scenarios[scenario] == "passing" or verdicts.is_linked_as(scenario, "partly"):
            return "partly"
    return "untested"


class Proof:
    """Where each requirement of some PRDs stands. On several platforms, its worst standing counts."""

    def __init__(self, prds: list[PrdReport]) -> None:
        self._standings: dict[str, Standing] = {}
        """Each requirement's standing, by its name."""
        self._totals: Counter[Kind] = Counter()
        self._names: dict[tuple[Path, str, int | str], str] = {}
        self._contradictions: list[str] = []
        for prd in prds:
            self._add(prd)
        self.counts = Counter(self._standings.values())

    def _add(self, prd: PrdReport) -> None:
        self._totals += totals_of(prd)
        for use_case, features in prd.use_cases:
            goals = goals_of(prd.prd, use_case, ())
            for goal in () if features else goals.items.values():
                self._note(self._name(prd, goals, goal), "untested")
            for verdicts in (feature.verdicts for feature in features):
                for own in verdicts.requirements.values():
                    self._judge(self._name(prd, goals, own.goal), own, verdicts)
        left_out = [key for key, own in prd.general.items() if not own.sources]
        for key in left_out + [key for key, _text in prd.unassigned]:
            self._note(f"{prd.prd.ticket} {key}", "untested")

    def _name(self, prd: PrdReport, goals: CoverageGoals, goal: Goal) -> str:
        """Name a requirement. One that several use cases share is named after the first."""
        item = prd.prd.open_to(goals.use_case).get(goal.id)
        return self._names.setdefault(
            (prd.path, goal.id, item.first if item else goal.text), goals.name_of(goal)
        )

    def _judge(self, name: str, own: RequirementVerdict, verdicts: Verdicts) -> None:
        self._note(name, _standing(own, verdicts))
        for scenario in own.scenarios:
            states = (state for state in verdicts.links.get(scenario, ()) if state.stands_as("contradicts"))
            self._contradictions += [f"❌ {name}: {why_contradicted(state)}" for state in states]

    def _note(self, name: str, standing: Standing) -> None:
        self._standings[name] = min(standing, self._standings.get(name, standing), key=_WORST_FIRST.index)

    def as_json(self) -> dict[str, int]:
        return {standing: self.counts[standing] for standing in _WORST_FIRST}

    @property
    def headline(self) -> str:
        """Count the requirements by their verdicts, as `trace` and the page do."""
        parts = [f"{self._totals[kind]} {verdict_words(kind)}" for kind in KINDS if self._totals[kind]]
        return _("Requirements: {counts}.").format(counts=", ".join(parts) or "0")

    def describe(self) -> str:
        """Give the counts, each contradiction, and what to do about the requirements that are not proven."""
        advice: dict[Standing, str] = {
            "failing": _("Mend the code or the test of {ids}, and run the tests (`uclens test`)."),
            "partly": _("Have the tests of {ids} assert the rest (`uclens trace` says what is missing)."),
            "untested": _("Write tests for {ids}, run them, and link again (`uclens test`, `uclens link`)."),
        }
        lines = [self.headline, *dict.fromkeys(self._contradictions)]
        for standing, message in advice.items():
            ids = [name for name, own in self._standings.items() if own == standing]
            lines += [message.format(ids=few(ids))] if ids else []
        return "\n".join(lines)
