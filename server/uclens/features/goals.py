"""What the scenarios of one use case have to cover, with a fingerprint of each item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from uclens.formats.design_spec import DesignItem, DesignSpec
from uclens.formats.documents.chunk import Definition
from uclens.formats.documents.document import MAX_USE_CASES, Address, Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.ids import mentions, text_fingerprint
from uclens.formats.text import digest

DesignGoal = tuple[str, str, bool]
"""The id and the text of a design item, and whether it must be covered."""


class Goal(NamedTuple):
    """A criterion, a rule or a design item, as one use case's scenarios have to cover it."""

    id: str
    full_id: str
    text: str
    wording: str
    links: tuple[str, ...]
    """The other needs of this use case that its text cites."""
    required: bool = True
    """A design item that cites no rule may be covered by whichever use case it fits."""

    @property
    def is_rule(self) -> bool:
        return self.id.startswith("BR")

    @property
    def is_criterion(self) -> bool:
        """Of the PRD, and not of a design spec."""
        return self.id.startswith("AC") and not self.id.startswith("AC-UI")

    def fingerprint(self, earlier_ids: Mapping[str, str] | None = None) -> str:
        """With `earlier_ids`, as it would be had nothing been renumbered."""
        links = [earlier_ids.get(link, link) for link in self.links] if earlier_ids else self.links
        return f"{self.wording}.{digest(' '.join(sorted(links)), 4)}" if links else self.wording


@dataclass(frozen=True, slots=True)
class CoverageGoals:
    """All the goals of one use case on one platform."""

    use_case: UseCase
    items: dict[str, Goal]
    context: dict[str, str]
    """Fingerprints of what bears on every scenario."""
    design_known: bool = True
    """False when a payload says nothing of the design, whose items are then neither wanted nor gone."""

    def is_unknown(self, item_id: str) -> bool:
        return not self.design_known and item_id.startswith(("S", "AC-UI"))

    def asks_the_same(self, other: "CoverageGoals") -> bool:
        """In the same order, wherever the use case now stands in its PRD."""
        same_items = list(self.items.values()) == list(other.items.values())
        return same_items and (self.context, self.design_known) == (other.context, other.design_known)

    def full_id(self, item_id: str) -> str:
        return self.items[item_id].full_id if item_id in self.items else item_id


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


@dataclass(frozen=True, eq=False)
class _Frame:
    """A use case's needs, less the PRD's words."""

    requirements: list[tuple[str, str, tuple[str, ...]]]
    """The id, the full id and the links of each."""
    design: dict[str, Goal]
    addresses: list[Address]
    """Of the requirements, and then of the assumptions."""


def _frame(prd: Document, use_case: UseCase, design: Iterable[DesignGoal]) -> _Frame:
    scope, known = prd.scope(use_case), prd.requirements
    own = dict.fromkeys(scope.criteria + scope.rules)
    frame = _Frame([], {}, [prd.address(item) for item in (*own, *scope.assumptions)])
    for item in own:
        links = tuple(target.id for target in known.cited[item] if target in own and target is not item)
        frame.requirements.append((item.id, item.full_id, links))
    for item_id, text, required in design:
        links = tuple(target.id for target in known.resolve_all(mentions(text), None) if target in own)
        frame.design[item_id] = Goal(item_id, item_id, text, text_fingerprint(text), links, required)
    return frame


@lru_cache(maxsize=MAX_USE_CASES)
def _filled(
    frame: _Frame, definitions: tuple[Definition, ...], section: str, conventions: str
) -> tuple[Mapping[str, Goal], Mapping[str, str]]:
    """The items and the context. After a keystroke, nearly every use case asks as it did before."""
    items = {
        item_id: Goal(item_id, full_id, definition.text, definition.wording, links)
        for (item_id, full_id, links), definition in zip(frame.requirements, definitions, strict=False)
    }
    assumptions = " ".join(
        sorted(definition.wording for definition in definitions[len(frame.requirements) :])
    )
    words = {"section": section, "conventions": conventions, "assumptions": assumptions}
    return items | frame.design, {name: digest(text) for name, text in words.items()}


def goals_of(
    prd: Document,
    use_case: UseCase,
    design: Iterable[DesignGoal] | None,
    told: Mapping[str, str] | None = None,
) -> CoverageGoals:
    """`told` has criteria as a payload words them."""
    given = tuple(design or ())
    frame = prd.by_shape(use_case, ("frame", given), lambda: _frame(prd, use_case, given))
    section = prd.narrative(use_case.first, use_case.last)
    shared, context = _filled(frame, prd.definitions(frame.addresses), section, prd.conventions)
    items = dict(shared)
    for item_id, text in (told or {}).items():
        if item_id in items and item_id not in frame.design:
            items[item_id] = items[item_id]._replace(text=text, wording=text_fingerprint(text))
    return CoverageGoals(use_case, items, dict(context), design is not None)


def goals_with_design(prd: Document, use_case: UseCase, design: DesignSpec | None) -> CoverageGoals:
    def own() -> list[DesignGoal]:
        return [(item.id, item.text, required) for item, required in design_items(prd, use_case, design)]

    return goals_of(prd, use_case, prd.by_shape(use_case, ("design", design.items), own) if design else ())
