"""Reads the goals of a use case from its document and its design spec."""

from collections.abc import Iterable
from dataclasses import replace

from uclens.features.goal_frame import DesignGoal, frame_of
from uclens.features.goals import CoverageGoals
from uclens.formats.design_spec import DesignItem, DesignSpec
from uclens.formats.documents.document import Address, Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.ids import text_fingerprint


def design_items(
    prd: Document, use_case: UseCase, design: DesignSpec | None
) -> list[tuple[DesignItem, bool]]:
    """The items that this use case must cover (true) or may cover (false)."""
    found = []
    for item in design.items if design else ():
        rules = [target for target in prd.requirements.resolve_all(item.cites, None) if target.kind == "BR"]
        if not rules or any(rule in prd.scope(use_case).rules for rule in rules):
            found.append((item, bool(rules)))
    return found


def goals_of(
    prd: Document,
    use_case: UseCase,
    design: Iterable[DesignGoal] | None,
    *,
    screens: bool = True,
    examples: frozenset[str] = frozenset(),
) -> CoverageGoals:
    """Without `screens`, as for the `system` platform, the wireframe does not count."""
    given = tuple(design or ())
    items, context, cited, format_1 = frame_of(prd, use_case, given).filled(prd, use_case)
    if not screens:
        context = {name: passage for name, passage in context.items() if name != "wireframe"}
    outside = {name: _wording_outside(prd, name, address) for name, address in cited.items()}
    goals = CoverageGoals(use_case, items, context, outside, format_1, design is not None, examples)
    released = prd.as_released
    if released and (same := released.use_case_at(use_case.first)) and same.id == use_case.id:
        earlier = goals_of(
            released, same, None if design is None else given, screens=screens, examples=examples
        )
        if earlier.context["section"] != context["section"]:
            goals = replace(goals, as_released=earlier)
        if unnumbered := frozenset(items.keys() - earlier.items.keys()):
            goals = replace(goals, unnumbered=unnumbered)
    return goals


def _wording_outside(prd: Document, name: str, address: Address | None) -> str:
    if address is not None:
        return prd.definitions([address])[0].wording
    use_case = prd.find(name.removeprefix("~"))
    return text_fingerprint(use_case.name) if use_case else name


def goals_with_design(
    prd: Document, use_case: UseCase, design: DesignSpec | None, *, screens: bool = True
) -> CoverageGoals:
    def own() -> list[DesignGoal]:
        return [(item.id, item.text, required) for item, required in design_items(prd, use_case, design)]

    items = prd.by_shape(use_case, ("design", design.items), own) if design else ()
    examples = design.examples if design else frozenset()
    return goals_of(prd, use_case, items, screens=screens, examples=examples)
