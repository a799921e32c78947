"""What a run has to do for one feature, and which scenarios it may touch."""

from dataclasses import dataclass

from uclens.features.status import Standing


@dataclass(frozen=True)
class Work:
    standing: Standing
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


def work_for(standing: Standing, *, is_new: bool = False, offline: bool = False, force: bool = False) -> Work:
    feature, items = standing.feature, standing.needs.items
    flagged = [scenario for scenario, _note in feature.flagged()]
    moved = {one: standing.moved_under(one) for one in feature.scenarios}
    ours = [one for one in feature.scenarios if (feature.is_draft if offline else feature.is_untouched)(one)]
    editable = [one for one in ours if standing.context or moved[one] or one in flagged]
    disposable = [one for one in ours if force or (one in editable if offline else feature.is_draft(one))]
    excused = [item_id for item_id in items if item_id in standing.waived and not standing.covering[item_id]]
    excused += [] if force else standing.deleted
    freed = {cite.id for one in disposable for cite in one.cites}
    wanted = {*standing.missing, *standing.changed, *freed}
    return Work(
        standing,
        offline,
        [item_id for item_id in items if item_id in wanted and item_id not in excused],
        excused,
        frozenset(one.number for one in editable + disposable),
        frozenset(one.number for one in disposable),
        {one.number: ids for one, ids in moved.items() if ids and not feature.is_untouched(one)},
        bool(is_new or standing.context or (force and not feature.scenarios) or (disposable and not offline)),
    )
