"""The goals of a use case: what its scenarios have to cover, with a fingerprint of each item.

A clause is a part of a requirement, such as one bullet. A scenario stores the fingerprints of the clauses
that it covers, which renumbering does not change. If it stores none for a requirement, as when a person or an
earlier release wrote it, it covers the whole requirement.

A fingerprint starts with the wording: a hash of the parsed text without its ids. That identifies a
requirement after renumbering, and is nearly all that format 1 of the stored state kept. The rest detects
edits: it hashes every word, with each id resolved to what it refers to.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from uclens.base.ids import text_fingerprint
from uclens.base.text import digest
from uclens.documents.definitions import Clause
from uclens.documents.outline import UseCase
from uclens.features.feature import Cite, Feature, Scenario
from uclens.features.migrations import Format1

_WORDING = 8
UNKNOWN = ""
"""Stands in for a fingerprint that was deleted with the last scenario that had it."""


class GoalText(NamedTuple):
    """The text of a requirement, or of a part of its context, reduced to what its fingerprint needs."""

    wording: str
    words: str
    ids: tuple[tuple[str, ...], ...] = ()
    """Each run of ids: a goal's short id, `~` and an id from elsewhere in the PRD, or text as typed."""
    links: tuple[str, ...] = ()
    """The goals that it cites, which is what format 1 knew of its ids."""

    def fingerprint(self, outside: Mapping[str, str]) -> str:
        """Return the fingerprint to store for this text.

        `outside` maps ids from outside the use case to their wordings. A text that cites any is hashed twice,
        once with those ids and once with their wordings, so that a change to only one of them does not count
        as an edit.
        """
        if not (self.words or self.ids):
            return self.wording
        hashes = dict.fromkeys((self._hash({}), self._hash(outside)))
        return "-".join((self.wording, *hashes))

    def is_unchanged(self, recorded: str, earlier_ids: Mapping[str, str], outside: Mapping[str, str]) -> bool:
        """Tell whether this text still matches the `recorded` fingerprint.

        `earlier_ids` maps today's ids to those at the time of recording, so that renumbering is not a change.
        """
        # The hashes have all that the wording has, less a space that wrapping may put into it.
        hashes = recorded.split("-")[1:]
        return self._hash(earlier_ids) in hashes or self._hash({**earlier_ids, **outside}) in hashes

    def _hash(self, names: Mapping[str, str]) -> str:
        parts = [self.words]
        for run in self.ids:
            parts.append(" ".join(sorted(names.get(name, name) for name in run)))
        return digest("|".join(parts), 5)


def wording_of(fingerprint: str) -> str:
    """Return a fingerprint's first part, the hash that identifies a requirement whatever its number."""
    return fingerprint[:_WORDING]


def outdated(fingerprint: str) -> str:
    """Return a fingerprint that identifies the same requirement, but always makes it count as changed."""
    return f"{wording_of(fingerprint)}-outdated"


class Goal(NamedTuple):
    """A requirement or a design item, as one use case's scenarios have to cover it."""

    id: str
    full_id: str
    text: str
    passage: GoalText
    required: bool = True
    """Whether this use case must cover it. A design item that cites no rule may go to whichever it fits."""
    parts: tuple[Clause, ...] = ()
    is_stated: bool = False
    """Whether it is an item such as `FR-001` or a sentence with SHALL, which no test may be able to show."""
    is_general: bool = False
    """Whether it belongs to the whole document, so that a scenario of any use case may cover it."""

    @property
    def clauses(self) -> dict[str, Clause]:
        """Return its clauses by ids such as `BR8/2`. A goal that says only one thing has none."""
        return {f"{self.id}/{number}": clause for number, clause in enumerate(self.parts, 1)}

    @property
    def to_cover(self) -> list[str]:
        """List the ids that scenarios have to cover: those of its clauses, or else its own."""
        return list(self.clauses) or [self.id]

    @property
    def wording(self) -> str:
        return self.passage.wording

    @property
    def links(self) -> tuple[str, ...]:
        """Return the other goals of this use case that its text cites."""
        return self.passage.links

    @property
    def is_rule(self) -> bool:
        return self.id.startswith("BR")

    @property
    def is_screen_state(self) -> bool:
        return self.id.startswith("S") and ":" in self.id

    @property
    def is_a_sentence(self) -> bool:
        """Tell whether it is a sentence of its use case's description, which is watched as that too."""
        return self.is_stated and self.is_rule

    @property
    def is_criterion(self) -> bool:
        """Tell whether it is an acceptance criterion of the PRD, and not one of a design spec."""
        return self.id.startswith("AC") and not self.id.startswith("AC-UI")


@dataclass(frozen=True)
class CoverageGoals:
    """All the goals of one use case on one platform."""

    use_case: UseCase
    items: Mapping[str, Goal]
    context: Mapping[str, GoalText]
    """The texts that bear on every scenario, such as the description and the conventions, by name."""
    outside: Mapping[str, str]
    """The wording of each use case, assumption and other use case's requirement that the goals cite."""
    format_1: Format1 = field(compare=False)
    design_known: bool = True
    """Whether the design is known. If a payload says nothing of it, its items are neither wanted nor gone."""
    general: Mapping[str, Goal] = field(default_factory=dict)
    """The document's general requirements. `items` has those that a feature names or an author is offered."""
    are_general: bool = False
    """Whether these are the goals of the feature for the general requirements."""

    def including(self, ids: Iterable[str]) -> "CoverageGoals":
        """Return the goals with those general requirements that have these ids, none of them required."""
        more = {key: self.general[key] for key in ids if key in self.general and key not in self.items}
        return replace(self, items={**self.items, **more}) if more else self

    def named_by(self, feature: Feature) -> "CoverageGoals":
        """Return the goals with the general requirements that a feature names, whatever their ids now."""
        if not (self.general and (named := feature.general_requirements)):
            return self
        ids = list(named)
        lost = {
            wording_of(fingerprint)
            for key, fingerprint in named.items()
            if fingerprint
            and (key not in self.general or self.general[key].wording != wording_of(fingerprint))
        }
        if lost:
            ids += [key for key, goal in self.general.items() if goal.wording in lost]
        return self.including(ids)

    def leaving(self, ids: Container[str]) -> "CoverageGoals":
        """Return the goals with the general requirements that have these ids left to other features."""
        items = {key: self.general[key] if key in ids else goal for key, goal in self.items.items()}
        return replace(self, items=items)

    def fingerprint(self, key: str) -> str:
        """Return today's fingerprint of a goal, or of a part of the context."""
        return self._passage(key).fingerprint(self.outside)

    def is_unchanged(self, key: str, recorded: str, earlier_ids: Mapping[str, str]) -> bool:
        """Tell whether the goal or the part of the context named `key` still matches a stored fingerprint."""
        passage = self._passage(key)
        if "-" in recorded:
            return passage.is_unchanged(recorded, earlier_ids, self.outside)
        return recorded == UNKNOWN or self.format_1.matches(key, passage, recorded, earlier_ids)

    def fingerprints(self, keys: Iterable[str] | None = None) -> dict[str, str]:
        return {
            key: self.fingerprint(key) for key in ([*self.items, *self.context] if keys is None else keys)
        }

    def _passage(self, key: str) -> GoalText:
        return self.items[key].passage if key in self.items else self.context[key]

    def is_unknown(self, item_id: str) -> bool:
        """Tell whether an id names a design item that cannot be judged, because `design_known` is false."""
        return not self.design_known and (":" in item_id or item_id.startswith("AC-UI"))

    def is_the_same(self, other: "CoverageGoals") -> bool:
        """Tell whether `other` equals these goals in every way, their order and their place included."""
        return self == other and self.format_1 == other.format_1 and list(self.items) == list(other.items)

    def asks_the_same(self, other: "CoverageGoals") -> bool:
        """Tell whether `other` has the same goals in the same order, and the same context and design.

        The use case's position in its PRD is ignored.
        """
        same_items = self.items is other.items or list(self.items.values()) == list(other.items.values())
        same_context = (self.context, self.outside, self.format_1.chapters) == (
            other.context,
            other.outside,
            other.format_1.chapters,
        )
        same_design = (self.design_known, self.format_1.design_examples) == (
            other.design_known,
            other.format_1.design_examples,
        )
        return same_items and same_context and same_design

    def full_id(self, item_id: str) -> str:
        """Return the full id of a goal or of a clause. An unknown id stays as it is."""
        goal_id, slash, number = item_id.partition("/")
        return self.items[goal_id].full_id + slash + number if goal_id in self.items else item_id

    def name_of(self, goal: Goal) -> str:
        """Name a goal so that it is told from those of other use cases, which may have the same id."""
        if goal.is_general:
            return f"{self.use_case.ticket} {goal.id}"
        return goal.full_id if goal.full_id != goal.id else f"{self.use_case.id}-{goal.id}"

    def clause(self, clause_id: str) -> Clause:
        return self.items[clause_id.partition("/")[0]].clauses[clause_id]

    @cached_property
    def clause_fingerprints(self) -> frozenset[str]:
        clauses = chain.from_iterable(goal.parts for goal in self.items.values())
        return frozenset(clause.fingerprint for clause in clauses)


def as_told(goals: CoverageGoals, criteria: Mapping[str, str]) -> CoverageGoals:
    """Return the goals with each criterion's text replaced by the one in `criteria`, where they differ.

    `criteria` comes from a payload, and maps ids to texts.
    """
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


def named_clauses(cites: Iterable[Cite], goal: Goal) -> set[str]:
    """Return the ids of a goal's clauses that a person named, as in `BR8/3`."""
    names = {cite.clause for cite in cites}
    return {
        clause_id
        for clause_id, clause in goal.clauses.items()
        if clause.fingerprint in names or clause_id.partition("/")[2] in names
    }


def remembered_clauses(scenario: Scenario, goal: Goal) -> set[str]:
    """Return the ids of a goal's clauses that a scenario's record says it was written for."""
    remembered = scenario.record.clauses if scenario.record else ()
    return {clause_id for clause_id, clause in goal.clauses.items() if clause.fingerprint in remembered}


def has_lost_a_clause(scenario: Scenario, goals: CoverageGoals) -> bool:
    """Tell whether a clause that a scenario was written for has changed or gone."""
    remembered = scenario.record.clauses if scenario.record else ()
    return bool(remembered) and not goals.clause_fingerprints.issuperset(remembered)


def fingerprints_of(clause_ids: Iterable[str], goals: CoverageGoals) -> tuple[str, ...]:
    return tuple(sorted({goals.clause(clause_id).fingerprint for clause_id in clause_ids}))
