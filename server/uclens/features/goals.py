"""What the scenarios of one use case have to cover, with a fingerprint of each item."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from uclens.features.fingerprints import Passage, unspaced, words_fingerprint
from uclens.formats.design_spec import DesignItem, DesignSpec
from uclens.formats.documents.chunk import Definition
from uclens.formats.documents.clauses import Clause
from uclens.formats.documents.document import MAX_USE_CASES, Address, Document
from uclens.formats.documents.meanings import meanings_of
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.documents.shared_text import KINDS, plain_words, shared_text
from uclens.formats.documents.words import Cited, Words, words_of
from uclens.formats.gherkin.feature import Feature
from uclens.formats.ids import mentions, text_fingerprint
from uclens.formats.text import digest

DesignGoal = tuple[str, str, bool]
"""The id and the text of a design item, and whether it must be covered."""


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
    design_known: bool = True
    """False when a payload says nothing of the design, whose items are then neither wanted nor gone."""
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
        return self._passage(key).is_unchanged(recorded, earlier_ids, self.outside)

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
        return same_items and same_context and self.design_known == other.design_known

    def full_id(self, item_id: str) -> str:
        """Of a goal or of a clause."""
        goal_id, slash, number = item_id.partition("/")
        return self.items[goal_id].full_id + slash + number if goal_id in self.items else item_id

    def clause(self, clause_id: str) -> Clause:
        return self.items[clause_id.partition("/")[0]].clauses[clause_id]

    @cached_property
    def clause_fingerprints(self) -> frozenset[str]:
        return frozenset(clause.fingerprint for goal in self.items.values() for clause in goal.parts)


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


class _Frame:
    """A use case's goals less the PRD's words, which is the part that a keystroke leaves as it is."""

    def __init__(self, prd: Document, use_case: UseCase, design: Iterable[DesignGoal]) -> None:
        scope, known = prd.scope(use_case), prd.requirements
        self.meanings, self._use_case = meanings_of(prd), use_case
        own = dict.fromkeys(scope.criteria + scope.rules)
        self._own = {prd.address(item): item.id for item in own}
        self.requirements = [
            (
                item.id,
                item.full_id,
                tuple(cited.id for cited in known.cited[item] if cited in own and cited is not item),
            )
            for item in own
        ]
        """The id, the full id and the links of each."""
        self.assumptions = len(scope.assumptions)
        addresses = [prd.address(item) for item in (*own, *scope.assumptions)]
        self.addresses = list(dict.fromkeys(addresses + _restated(prd, use_case)))
        """Of the requirements, of the assumptions, and then of the section's other definitions."""
        self.outside: dict[str, Address | None] = {}
        """What has been found cited outside the use case. A use case has no address."""
        self.design = {}
        for item_id, text, required in design:
            links = tuple(cited.id for cited in known.resolve_all(mentions(text), None) if cited in own)
            passage = self.passage(text_fingerprint(text), text, [words_of([text])], links)
            self.design[item_id] = Goal(item_id, item_id, text, passage, required)

    def passage(self, wording: str, parsed: str, said: list[Words], links: tuple[str, ...] = ()) -> Passage:
        ids = tuple(tuple(map(self._name, run)) for words in said for run in words.runs)
        return Passage(wording, words_fingerprint(parsed, *[words.text for words in said]), ids, links)

    def _name(self, cited: Cited) -> str:
        mention = cited.mention
        if number := self.meanings.use_case(mention):
            if number == self._use_case.number:
                return f"this {mention.id if mention.kind == 'SC' else ''}"
            self.outside[name := f"~UC{number}"] = None
            return name
        if item := self.meanings.requirement(mention, self._use_case):
            if (address := self.meanings.addresses[item]) in self._own:
                return item.id
            self.outside[name := f"~{item.home.number if item.home else ''} {item.id}"] = address
            return name
        return (
            mention.id
            if self.meanings.is_reference(mention) or mention.kind in ("S", "AC-UI")
            else f"“{cited.typed}”"
        )


def _restated(prd: Document, use_case: UseCase) -> list[Address]:
    """The definitions in a section. One may only say more of a criterion that is defined elsewhere."""
    return [
        prd.address(Requirement(top, definition, None))
        for top, chunk in prd.chunks_between(use_case.first, use_case.last)
        for definition in chunk.definitions
        if use_case.first < top + definition.first <= use_case.last and not definition.withdrawn
    ]


class _Filled(NamedTuple):
    """A frame with today's words in it."""

    items: Mapping[str, Goal]
    context: Mapping[str, Passage]
    outside: Mapping[str, Address | None]


@lru_cache(maxsize=MAX_USE_CASES)
def _filled(
    frame: _Frame,
    definitions: tuple[Definition, ...],
    section: tuple[str, tuple[Words, ...]],
    conventions: str,
    shared: tuple[str, ...],
) -> _Filled:
    """After a keystroke, nearly every use case asks as it did before."""
    items = {
        item_id: Goal(
            item_id,
            full_id,
            item.text,
            frame.passage(item.wording, item.text, [item.words], links),
            parts=item.clauses,
        )
        for (item_id, full_id, links), item in zip(frame.requirements, definitions, strict=False)
    } | frame.design
    others = definitions[len(frame.requirements) :]
    assumptions, restated = others[: frame.assumptions], others[frame.assumptions :]
    narrative, words = section
    digests = dict(zip(KINDS, shared, strict=True))
    context = {
        "section": frame.passage(digest(narrative), narrative, [*words, *(item.words for item in restated)]),
        "conventions": Passage(digest(conventions), unspaced(conventions) + digests.pop("conventions")),
        "assumptions": Passage(
            digest(" ".join(sorted(item.wording for item in assumptions))),
            " ".join(
                sorted(unspaced(item.text) + plain_words(item.words, frame.meanings) for item in assumptions)
            ),
        ),
    }
    context |= {kind: Passage(value, "") for kind, value in digests.items()}
    names = {
        name
        for passage in (context["section"], *(goal.passage for goal in items.values()))
        for run in passage.ids
        for name in run
    }
    return _Filled(items, context, {name: frame.outside[name] for name in names & frame.outside.keys()})


def goals_of(
    prd: Document, use_case: UseCase, design: Iterable[DesignGoal] | None, *, screens: bool = True
) -> CoverageGoals:
    """Without `screens`, as for the `system` platform, the wireframe does not count."""
    given = tuple(design or ())
    frame = prd.by_shape(use_case, ("frame", given), lambda: _Frame(prd, use_case, given))
    section = prd.narrative(use_case.first, use_case.last), prd.words(use_case.first, use_case.last)
    shared = shared_text(prd).digests(use_case.number)
    items, context, cited = _filled(frame, prd.definitions(frame.addresses), section, prd.conventions, shared)
    if not screens:
        context = {name: passage for name, passage in context.items() if name != "wireframe"}
    outside = {name: _wording_outside(prd, name, address) for name, address in cited.items()}
    goals = CoverageGoals(use_case, items, context, outside, design is not None)
    released = prd.as_released
    if released and (same := released.use_case_at(use_case.first)) and same.id == use_case.id:
        earlier = goals_of(released, same, None if design is None else given, screens=screens)
        if earlier.context["section"] != context["section"]:
            return replace(goals, as_released=earlier)
    return goals


def _wording_outside(prd: Document, name: str, address: Address | None) -> str:
    if address is not None:
        return prd.definitions([address])[0].wording
    use_case = prd.find(name.removeprefix("~"))
    return text_fingerprint(use_case.name) if use_case else name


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


def goals_with_design(
    prd: Document, use_case: UseCase, design: DesignSpec | None, *, screens: bool = True
) -> CoverageGoals:
    def own() -> list[DesignGoal]:
        return [(item.id, item.text, required) for item, required in design_items(prd, use_case, design)]

    items = prd.by_shape(use_case, ("design", design.items), own) if design else ()
    return goals_of(prd, use_case, items, screens=screens)
