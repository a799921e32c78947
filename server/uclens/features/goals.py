"""What the scenarios of one use case have to cover, with a fingerprint of each item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from uclens.features.fingerprints import Passage, is_of_format_1
from uclens.features.migrations import Format1Context
from uclens.formats.documents.clauses import Clause
from uclens.formats.documents.outline import UseCase
from uclens.formats.gherkin.feature import Feature
from uclens.formats.ids import text_fingerprint


class Goal(NamedTuple):
    """A criterion, a rule or a design item, as one use case's scenarios have to cover it."""

    id: str
    full_id: str
    text: str
    passage: Passage
    required: bool = True
    """A design item that cites no rule may be covered by whichever use case it fits."""
    parts: tuple[Clause, ...] = ()

    @property
    def clauses(self) -> dict[str, Clause]:
        """By ids such as `BR8/2`. None where it says one thing."""
        return {f"{self.id}/{number}": clause for number, clause in enumerate(self.parts, 1)}

    @property
    def to_cover(self) -> list[str]:
        """The ids of its clauses, or else its own."""
        return list(self.clauses) or [self.id]

    @property
    def wording(self) -> str:
        return self.passage.wording

    @property
    def links(self) -> tuple[str, ...]:
        """The other goals of this use case that its text cites."""
        return self.passage.links

    @property
    def is_rule(self) -> bool:
        return self.id.startswith("BR")

    @property
    def is_screen_state(self) -> bool:
        return self.id.startswith("S")

    @property
    def is_criterion(self) -> bool:
        """Of the PRD, and not of a design spec."""
        return self.id.startswith("AC") and not self.id.startswith("AC-UI")


@dataclass(frozen=True)
class CoverageGoals:
    """All the goals of one use case on one platform."""

    use_case: UseCase
    items: Mapping[str, Goal]
    context: Mapping[str, Passage]
    """What bears on every scenario."""
    outside: Mapping[str, str]
    """The wording of each use case, assumption and other use case's requirement that they cite."""
    format_1: Format1Context = field(compare=False)
    design_known: bool = True
    """False when a payload says nothing of the design, whose items are then neither wanted nor gone."""
    design_examples: frozenset[str] = frozenset()
    """As `DesignSpec.examples`. Scenarios that were written for them are not out of date."""
    unnumbered: frozenset[str] = frozenset()
    """The criteria that have their ids from uclens, in a PRD that format 1 read without them."""
    as_released: "CoverageGoals | None" = None
    """Without the criteria that have no id, which uclens 0.1 took for part of the description."""

    def for_feature(self, feature: Feature) -> "CoverageGoals":
        """One that was written before such criteria were read stays covered until its section changes."""
        earlier, recorded = self.as_released, feature.state.context.get("section")
        return earlier if earlier and recorded and earlier.is_unchanged("section", recorded, {}) else self

    def fingerprint(self, key: str) -> str:
        """Of a goal, or of a part of the context."""
        return self._passage(key).fingerprint(self.outside)

    def is_unchanged(self, key: str, recorded: str, earlier_ids: Mapping[str, str]) -> bool:
        if self._passage(key).is_unchanged(recorded, earlier_ids, self.outside):
            return True
        return is_of_format_1(recorded) and recorded == self.format_1.fingerprints.get(key)

    def fingerprints(self, keys: Iterable[str] | None = None) -> dict[str, str]:
        return {
            key: self.fingerprint(key) for key in ([*self.items, *self.context] if keys is None else keys)
        }

    def _passage(self, key: str) -> Passage:
        return self.items[key].passage if key in self.items else self.context[key]

    def is_unknown(self, item_id: str) -> bool:
        return not self.design_known and item_id.startswith(("S", "AC-UI"))

    def asks_the_same(self, other: "CoverageGoals") -> bool:
        """In the same order, wherever the use case now stands in its PRD."""
        same_items = self.items is other.items or list(self.items.values()) == list(other.items.values())
        same_context = (self.context, self.outside) == (other.context, other.outside)
        same_design = (self.design_known, self.design_examples) == (other.design_known, other.design_examples)
        return same_items and same_context and same_design

    def full_id(self, item_id: str) -> str:
        """Of a goal or of a clause."""
        goal_id, slash, number = item_id.partition("/")
        return self.items[goal_id].full_id + slash + number if goal_id in self.items else item_id

    def clause(self, clause_id: str) -> Clause:
        return self.items[clause_id.partition("/")[0]].clauses[clause_id]

    @cached_property
    def clause_fingerprints(self) -> frozenset[str]:
        return frozenset(clause.fingerprint for goal in self.items.values() for clause in goal.parts)


def as_told(goals: CoverageGoals, criteria: Mapping[str, str]) -> CoverageGoals:
    """With the criteria as a payload words them."""
    items = dict(goals.items)
    for key, text in criteria.items():
        if (
            (goal := items.get(key))
            and goal.is_criterion
            and (wording := text_fingerprint(text)) != goal.wording
        ):
            items[key] = goal._replace(
                text=text, passage=goal.passage._replace(wording=wording, words=wording), parts=()
            )
    return replace(goals, items=items)
