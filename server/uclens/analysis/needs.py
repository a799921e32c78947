"""What the scenarios of one use case have to cover, with a fingerprint of each item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from uclens.specs.design_spec import DesignItem, DesignSpec
from uclens.specs.ids import mentions, wording
from uclens.specs.outline import UseCase
from uclens.specs.prd import Prd
from uclens.specs.text import digest


class Need(NamedTuple):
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

    def fingerprint(self, earlier_ids: Mapping[str, str] | None = None) -> str:
        """With `earlier_ids`, as it would be had nothing been renumbered."""
        links = [earlier_ids.get(link, link) for link in self.links] if earlier_ids else self.links
        return f"{self.wording}.{digest(' '.join(sorted(links)), 4)}" if links else self.wording


@dataclass(frozen=True, slots=True)
class Needs:
    use_case: UseCase
    items: dict[str, Need]
    context: dict[str, str]
    """Fingerprints of what bears on every scenario."""
    design_known: bool = True
    """False when a payload says nothing of the design, whose items are then neither wanted nor gone."""

    def is_unknown(self, item_id: str) -> bool:
        return not self.design_known and item_id.startswith(("S", "AC-UI"))

    def asks_the_same(self, other: "Needs") -> bool:
        """In the same order, wherever the use case now stands in its PRD."""
        same_items = list(self.items.values()) == list(other.items.values())
        return same_items and (self.context, self.design_known) == (other.context, other.design_known)

    def full_id(self, item_id: str) -> str:
        return self.items[item_id].full_id if item_id in self.items else item_id


def design_items(prd: Prd, use_case: UseCase, design: DesignSpec | None) -> list[tuple[DesignItem, bool]]:
    """The items that this use case must cover (true) or may cover (false)."""
    found = []
    for item in design.items if design else ():
        rules = [target for target in prd.requirements.resolve_all(item.cites, None) if target.kind == "BR"]
        if not rules or any(rule in prd.scope(use_case).rules for rule in rules):
            found.append((item, bool(rules)))
    return found


def needs_of(
    prd: Prd,
    use_case: UseCase,
    design: Iterable[tuple[str, str, bool]] | None,
    told: Mapping[str, str] | None = None,
) -> Needs:
    """`design` has the id, text and obligation of each item. `told` has criteria as a payload words them."""
    scope = prd.scope(use_case)
    own, cited_by = dict.fromkeys(scope.criteria + scope.rules), prd.requirements.cited
    items = {}
    for item in own:
        text = told.get(item.id, item.text) if told else item.text
        said = item.definition.wording if text is item.text else wording(text)
        links = tuple([target.id for target in cited_by[item] if target in own and target is not item])
        items[item.id] = Need(item.id, item.full_id, text, said, links)
    for item_id, text, required in design or ():
        cited = prd.requirements.resolve_all(mentions(text), None)
        links = tuple(target.id for target in cited if target in own)
        items[item_id] = Need(item_id, item_id, text, wording(text), links, required)
    context = {
        "section": digest(prd.narrative(use_case.first, use_case.last)),
        "conventions": digest(prd.conventions),
        "assumptions": digest(" ".join(sorted(item.definition.wording for item in scope.assumptions))),
    }
    return Needs(use_case, items, context, design is not None)


def needs_with_design(prd: Prd, use_case: UseCase, design: DesignSpec | None) -> Needs:
    items = [(item.id, item.text, required) for item, required in design_items(prd, use_case, design)]
    return needs_of(prd, use_case, items)
