"""The one verdict on a scenario, a requirement and a feature. Only `passing` is green."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from uclens.features.goals import CoverageGoals, Goal
from uclens.features.row_owners import has_title, has_version
from uclens.features.status import FeatureStatus, few
from uclens.features.sync import edited, unnumbered
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.ledger import RESULTS, Ledger, Row
from uclens.formats.result_words import result_meant
from uclens.i18n import _
from uclens.results.tagged_code import FeatureCode

Verdict = Literal["failing", "out-of-date", "not-covered", "not-run", "passing"]
WORST_FIRST: tuple[Verdict, ...] = ("failing", "out-of-date", "not-covered", "not-run", "passing")


class RequirementVerdict(NamedTuple):
    """A goal with its scenarios, and how it stands."""

    goal: Goal
    scenarios: list[Scenario]
    verdict: Verdict | Literal["waived"]
    reason: str = ""
    """Of a waiver."""


@dataclass(frozen=True)
class Verdicts:
    """Those of one feature."""

    feature: Verdict
    scenarios: dict[Scenario, Verdict]
    requirements: dict[str, RequirementVerdict]
    rows: dict[Scenario, Row]
    """For each scenario whose row is about its present text."""

    def having(self, verdict: Verdict) -> list[Scenario]:
        return [scenario for scenario, own in self.scenarios.items() if own == verdict]

    def requirements_by_verdict(self) -> dict[Verdict | Literal["waived"], list[str]]:
        """The ids of those that have each verdict, the worst first."""
        found: dict[Verdict | Literal["waived"], list[str]] = {verdict: [] for verdict in WORST_FIRST}
        for key, own in self.requirements.items():
            found.setdefault(own.verdict, []).append(key)
        return {verdict: ids for verdict, ids in found.items() if ids}

    @property
    def headline(self) -> str:
        return marked(self.feature, self.describe())

    def describe(self) -> str:
        """The feature's verdict, with what it comes from."""
        scenarios, words = self.having(self.feature), verdict_words(self.feature)
        if self.feature == "not-covered" or len(scenarios) == len(self.scenarios):
            return words
        names = few([scenario.id if scenario.number else scenario.name for scenario in scenarios])
        if requirements := self.requirements_by_verdict().get("failing"):
            return f"{words}: {few(requirements)} ({names})"
        return f"{words}: {names}"


def verdict_words(verdict: Verdict | Literal["waived"]) -> str:
    match verdict:
        case "failing":
            return _("failing")
        case "out-of-date":
            return _("out of date")
        case "not-covered":
            return _("not covered")
        case "not-run":
            return _("not run")
        case "passing":
            return _("passing")
        case "waived":
            return _("waived")


def marked(verdict: Verdict | Literal["waived"], text: str = "") -> str:
    """The verdict's words, or some of the caller's, behind its sign."""
    signs = {
        "failing": "❌",
        "out-of-date": "⚠️",
        "not-covered": "⚠️",
        "not-run": "○",
        "passing": "✅",
        "waived": "–",
    }
    return f"{signs[verdict]} {text or verdict_words(verdict)}"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """With nothing to judge, nothing is covered."""
    return min(verdicts, key=WORST_FIRST.index, default="not-covered")


def verdicts_of(status: FeatureStatus, ledger: Ledger, code: FeatureCode | None) -> Verdicts:
    """`code` is None where the code is not at hand, and the ledger's word has to be taken."""
    feature = status.feature
    if feature.diagnostics:
        return without_a_feature(status.goals)
    rows = present_rows(feature, ledger)
    flagged = {scenario for scenario, _note in feature.flagged()}
    scenarios: dict[Scenario, Verdict] = {}
    for scenario in feature.scenarios:
        is_behind = bool(status.context or scenario in flagged or _rests_on_a_change(status, scenario))
        scenarios[scenario] = _of_scenario(rows.get(scenario), code, is_behind=is_behind)
    requirements = {
        goal.id: _of_requirement(status, goal, scenarios)
        for goal in status.goals.items.values()
        if goal.required or status.covering[goal.id] or goal.id in status.waived
    }
    gaps: list[Verdict] = ["not-covered"] if status.missing else []
    return Verdicts(worst([*scenarios.values(), *gaps]), scenarios, requirements, rows)


def without_a_feature(goals: CoverageGoals) -> Verdicts:
    required = (goal for goal in goals.items.values() if goal.required)
    return Verdicts(
        "not-covered", {}, {goal.id: RequirementVerdict(goal, [], "not-covered") for goal in required}, {}
    )


def present_rows(feature: Feature, ledger: Ledger) -> dict[Scenario, Row]:
    """An edit takes a result away at once, and not only at the next sync."""
    by_number = {row.number: row for row in ledger.rows}
    in_doubt = {*unnumbered(feature), *edited(feature)}
    return {
        scenario: row
        for scenario in feature.scenarios
        if scenario not in in_doubt
        and (row := by_number.get(scenario.number))
        and has_version(row, scenario)
        and (row.get("sc_title") == scenario.name or not scenario.record or has_title(row, scenario))
    }


def _rests_on_a_change(status: FeatureStatus, scenario: Scenario) -> bool:
    return bool((status.changed or status.removed) and status.moved_under(scenario))


def _of_scenario(row: Row | None, code: FeatureCode | None, *, is_behind: bool) -> Verdict:
    if row and code:
        row = code.without_what_is_gone(row)
    results = {result_meant(row.get(column)) for column in RESULTS} if row else set()
    if "fail" in results:
        return "failing"
    if is_behind:
        return "out-of-date"
    return "passing" if "pass" in results else "not-run"


def _of_requirement(
    status: FeatureStatus, goal: Goal, scenarios: dict[Scenario, Verdict]
) -> RequirementVerdict:
    covering = status.covering[goal.id]
    if goal.id not in status.waived:
        gaps: list[Verdict] = ["not-covered"] if goal.id in status.missing else []
        return RequirementVerdict(
            goal, covering, worst([scenarios[scenario] for scenario in covering] + gaps)
        )
    notes = status.feature.notes["waive"]
    reason = next(
        note.remark for note in notes for cite in note.cites if status.current_id(cite.id) == goal.id
    )
    return RequirementVerdict(goal, covering, "waived", reason)
