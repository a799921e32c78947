"""What a run has to do for one feature, and which scenarios it may touch."""

from dataclasses import dataclass

from uclens.features.status import FeatureStatus


@dataclass(frozen=True)
class UpdatePlan:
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


def plan_update(
    status: FeatureStatus, *, is_new: bool = False, offline: bool = False, force: bool = False
) -> UpdatePlan:
    feature, items = status.feature, status.goals.items
    flagged = [scenario for scenario, _note in feature.flagged()]
    moved = {scenario: status.moved_under(scenario) for scenario in feature.scenarios}
    ours = [
        scenario
        for scenario in feature.scenarios
        if (feature.is_draft if offline else feature.is_untouched)(scenario)
    ]
    editable = [scenario for scenario in ours if status.context or moved[scenario] or scenario in flagged]
    disposable = [
        scenario
        for scenario in ours
        if force or (scenario in editable if offline else feature.is_draft(scenario))
    ]
    excused = [item_id for item_id in items if item_id in status.waived and not status.covering[item_id]]
    excused += [] if force else status.deleted
    freed = {cite.id for scenario in disposable for cite in scenario.cites}
    wanted = {*status.missing, *status.changed, *freed}
    return UpdatePlan(
        status,
        offline,
        [item_id for item_id in items if item_id in wanted and item_id not in excused],
        excused,
        frozenset(scenario.number for scenario in editable + disposable),
        frozenset(scenario.number for scenario in disposable),
        {
            scenario.number: ids
            for scenario, ids in moved.items()
            if ids and not feature.is_untouched(scenario)
        },
        bool(is_new or status.context or (force and not feature.scenarios) or (disposable and not offline)),
    )
