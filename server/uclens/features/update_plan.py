"""What a run has to do for one feature, and which scenarios it may touch."""

from dataclasses import dataclass
from itertools import filterfalse

from uclens.features.status import FeatureStatus
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import in_order


@dataclass(frozen=True)
class UpdatePlan:
    """What an author is asked to do to a feature."""

    status: FeatureStatus
    offline: bool
    wanted: list[str]
    """Requirements that need scenarios, or whose scenarios need a second look."""
    excused: list[str]
    """Requirements that a person waived, or left without a scenario on purpose."""
    editable: frozenset[int]
    disposable: frozenset[int]
    """The editable scenarios that go unless they are replaced."""
    to_review: dict[int, list[str]]
    """People's scenarios under a changed requirement, with its ids."""
    broad: bool
    """Something changed that may bear on any scenario."""

    @property
    def needs_author(self) -> bool:
        return bool(self.wanted or self.editable or self.to_review or self.broad)

    @property
    def left_alone(self) -> list[str]:
        """The excused requirements and clauses."""
        return self.status.gaps(self.excused) + sorted(self.status.waived_clauses, key=in_order)

    @property
    def must_cover(self) -> list[str]:
        """By clause, for a requirement that has clauses."""
        left_alone = set(self.left_alone)
        goals = (
            goal
            for goal in self.status.goals.items.values()
            if goal.required or goal.id in self.status.missing
        )
        return [
            key
            for goal in goals
            if goal.id not in left_alone
            for key in goal.to_cover
            if key not in left_alone
        ]


def plan_update(
    status: FeatureStatus,
    *,
    is_new: bool = False,
    offline: bool = False,
    force: bool = False,
    restore: bool = False,
) -> UpdatePlan:
    """`restore` asks again for the scenarios that a person deleted. `force` does so too."""
    feature = status.feature
    ours = _rewritable(feature, offline=offline)
    affected = _affected(status, ours)
    if force:
        disposable = ours
    elif offline:
        disposable = affected
    else:
        disposable = list(filter(feature.is_draft, ours))
    excused = _excused(status, restore=force or restore)
    starts_afresh = (
        is_new or ((force or restore) and not feature.scenarios) or (bool(disposable) and not offline)
    )
    return UpdatePlan(
        status=status,
        offline=offline,
        wanted=_wanted(status, disposable, excused),
        excused=excused,
        editable=frozenset(scenario.number for scenario in affected + disposable),
        disposable=frozenset(scenario.number for scenario in disposable),
        to_review=_to_review(status),
        broad=starts_afresh or bool(status.context),
    )


def _rewritable(feature: Feature, *, offline: bool) -> list[Scenario]:
    """Nobody rewrites a person's scenario, and the drafter never rewrites a model's."""
    may_rewrite = feature.is_the_drafters if offline else feature.is_untouched
    return list(filter(may_rewrite, feature.scenarios))


def _affected(status: FeatureStatus, scenarios: list[Scenario]) -> list[Scenario]:
    """Those under which something changed."""
    if status.context:
        return scenarios
    flagged = [scenario for scenario, _note in status.feature.flagged()]
    return [scenario for scenario in scenarios if scenario in flagged or status.moved_under(scenario)]


def _excused(status: FeatureStatus, *, restore: bool) -> list[str]:
    waived = [key for key in status.goals.items if key in status.waived and not status.covering[key]]
    return waived if restore else waived + status.deleted


def _wanted(status: FeatureStatus, disposable: list[Scenario], excused: list[str]) -> list[str]:
    freed = {cite.id for scenario in disposable for cite in scenario.cites}
    wanted = {*status.missing, *status.changed, *freed}.difference(excused)
    return [key for key in status.goals.items if key in wanted]


def _to_review(status: FeatureStatus) -> dict[int, list[str]]:
    theirs = filterfalse(status.feature.is_untouched, status.feature.scenarios)
    return {scenario.number: ids for scenario in theirs if (ids := status.moved_under(scenario))}
