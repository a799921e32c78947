"""Reads the goals of a use case from its document and its design spec.

It is done in two steps. The ids in the use case's text are resolved each time, which is quick. The
fingerprints are worked out from the words and those ids, and only when either has changed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from uclens.base.ids import mentions, text_fingerprint
from uclens.base.text import digest
from uclens.documents.chunk import Definition
from uclens.documents.design_spec import DesignItem, DesignSpec
from uclens.documents.document import Document, LineRange
from uclens.documents.general import GeneralRequirement
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.documents.shared_text import KINDS, plain_words
from uclens.documents.words import Cited, Words, unspaced, words_fingerprint, words_of
from uclens.features.goals import CoverageGoals, Goal, GoalText
from uclens.features.migrations import Format1, with_format_1_goals

DesignGoal = tuple[str, str, bool]
"""The id and the text of a design item, and whether it must be covered."""
_IdRuns = tuple[tuple[str, ...], ...]


class _Resolver:
    """Resolves the ids in a use case's text to the names that are hashed into fingerprints.

    It also collects, in `outside`, the wording of what those ids refer to outside the use case.
    """

    def __init__(self, prd: Document, use_case: UseCase, own: list[Requirement]) -> None:
        self._prd, self._use_case, self._known, self.own = prd, use_case, prd.requirements, set(own)
        self.outside: dict[str, str] = {}
        """The wording of each use case and requirement that was named outside."""

    def runs(self, *texts: Words) -> _IdRuns:
        found = []
        for words in texts:
            for run in words.runs:
                found.append(tuple(map(self._name, run)))
        return tuple(found)

    def _name(self, cited: Cited) -> str:
        mention, known = cited.mention, self._known
        if number := known.use_case_named(mention):
            if number == self._use_case.number:
                return f"this {mention.id if mention.kind == 'SC' else ''}"
            other = self._prd.find(f"UC{number}")
            name = f"~UC{number}"
            self.outside[name] = text_fingerprint(other.name) if other else name
            return name
        if len(items := known.candidates(mention, self._use_case)) == 1:
            if (item := items[0]) in self.own:
                return item.id
            name = f"~{item.home.number if item.home else ''} {item.id}"
            self.outside[name] = self._prd.definition(item).wording
            return name
        return (
            mention.id
            if known.is_reference(mention) or mention.kind in ("S", "AC-UI")
            else f"“{cited.typed}”"
        )


class _Linked(NamedTuple):
    """A criterion or a rule, with its ids resolved."""

    id: str
    full_id: str
    definition: Definition
    ids: _IdRuns
    links: tuple[str, ...]


class _Surroundings(NamedTuple):
    """The texts, other than its goals, that affect all of a use case's scenarios. They become its context."""

    section: LineRange
    restated: list[Words]
    """Definitions in the section that only say more of a requirement that is defined elsewhere."""
    ids: _IdRuns
    assumptions: list[tuple[Definition, str]]
    """Each assumption, with its plain words."""
    conventions: str
    shared: tuple[str, ...]


def goals_of(
    prd: Document,
    use_case: UseCase,
    design: Iterable[DesignGoal] | None,
    *,
    screens: bool = True,
    examples: frozenset[str] = frozenset(),
) -> CoverageGoals:
    """Read a use case's goals. Without `screens`, as on the `system` platform, no wireframe counts."""
    if prd.is_general(use_case):
        shared = prd.conventions_narrative, prd.shared_text.digests("")
        return prd.latest.of("document's goals", _of_the_document, use_case, general_goals(prd), *shared)
    given, scope = tuple(design or ()), prd.scope(use_case)
    resolver = _Resolver(prd, use_case, scope.criteria + scope.rules)
    linked = [_linked(prd, item, resolver) for item in scope.criteria + scope.rules]
    items: Mapping[str, Goal] = prd.latest.of(("goals", use_case.id), _requirement_goals, linked)
    if given:
        items = {**items, **{goal[0]: _design_goal(prd, goal, resolver) for goal in given}}
    around = _surroundings(prd, use_case, resolver)
    context = prd.latest.of(("context", use_case.id), _context, around)
    if not screens:
        context = {name: passage for name, passage in context.items() if name != "wireframe"}
    chapters = prd.shared_text.whole_chapters_digest(use_case.number)
    format_1, general = Format1(around.section, prd.conventions, chapters, examples), general_goals(prd)
    goals = CoverageGoals(use_case, items, context, resolver.outside, format_1, design is not None, general)
    if prd.numbered and (same := prd.numbered.use_case_at(use_case.first)) and same.id == use_case.id:
        earlier = goals_of(
            prd.numbered, same, None if design is None else given, screens=screens, examples=examples
        )
        return replace(goals, format_1=with_format_1_goals(goals, earlier))
    return goals


def general_goals(prd: Document) -> Mapping[str, Goal]:
    """Return the document's general requirements as goals that no use case has to cover."""
    by_id = prd.general.by_id
    return prd.latest.of("general goals", _general_goals, by_id) if by_id else {}


def _general_goals(by_id: dict[str, GeneralRequirement]) -> dict[str, Goal]:
    return {item_id: _general_goal(item.definition) for item_id, item in by_id.items()}


@lru_cache(maxsize=2048)
def _general_goal(definition: Definition) -> Goal:
    # Its ids count as they are typed, so that it has one fingerprint in every use case's feature.
    ids = tuple(tuple(cited.typed for cited in run) for run in definition.words.runs)
    passage, item_id = GoalText(definition.wording, definition.words_fingerprint, ids), definition.mention.id
    return Goal(
        item_id, item_id, definition.text, passage, False, definition.clauses, is_stated=True, is_general=True
    )


def _of_the_document(
    use_case: UseCase, general: Mapping[str, Goal], conventions: str, shared: tuple[str, ...]
) -> CoverageGoals:
    """Read the goals of the feature for the general requirements, which are all of them."""
    no_lines = LineRange(())
    items = {key: goal._replace(required=True) for key, goal in general.items()}
    around = _Surroundings(no_lines, [], (), [], conventions, shared)
    context = {name: own for name, own in _context(around).items() if name not in ("section", "wireframe")}
    format_1 = Format1(no_lines, [], "", frozenset())
    return CoverageGoals(use_case, items, context, {}, format_1, general=general, are_general=True)


def _linked(prd: Document, item: Requirement, resolver: _Resolver) -> _Linked:
    definition, cited = prd.definition(item), prd.requirements.cited[item]
    links = (
        tuple([other.id for other in cited if other in resolver.own and other is not item]) if cited else ()
    )
    return _Linked(item.id, item.full_id, definition, resolver.runs(definition.words), links)


def _requirement_goals(linked: list[_Linked]) -> dict[str, Goal]:
    goals = {}
    for item_id, full_id, definition, ids, links in linked:
        passage = GoalText(definition.wording, definition.words_fingerprint, ids, links)
        is_stated = definition.role in ("statement", "sentence")
        goals[item_id] = Goal(item_id, full_id, definition.text, passage, True, definition.clauses, is_stated)
    return goals


def _design_goal(prd: Document, goal: DesignGoal, resolver: _Resolver) -> Goal:
    item_id, text, required = goal
    words, cited = words_of([text]), prd.requirements.resolve_all(mentions(text), None)
    links = tuple(item.id for item in cited if item in resolver.own)
    passage = GoalText(
        text_fingerprint(text), words_fingerprint(text, words.text), resolver.runs(words), links
    )
    return Goal(item_id, item_id, text, passage, required)


def _surroundings(prd: Document, use_case: UseCase, resolver: _Resolver) -> _Surroundings:
    scope, section = prd.scope(use_case), prd.line_range(use_case.first, use_case.last)
    counted = {
        (item.first, prd.definition(item)) for item in scope.criteria + scope.rules + scope.assumptions
    }
    others = [item for line, item in prd.defined_in(use_case) if (line, item) not in counted]
    restated = [item.words for item in others if not item.withdrawn]
    assumed = [
        (item, plain_words(item.words, prd.requirements)) for item in map(prd.definition, scope.assumptions)
    ]
    ids = resolver.runs(*section.words(), *restated)
    shared = prd.shared_text.digests(use_case.number)
    return _Surroundings(section, restated, ids, assumed, prd.conventions_narrative, shared)


def _context(around: _Surroundings) -> dict[str, GoalText]:
    narrative, words = around.section.narrative(), around.section.words() + around.restated
    digests = dict(zip(KINDS, around.shared, strict=True))
    wordings = sorted(item.wording for item, _words in around.assumptions)
    assumed = sorted(unspaced(item.text) + plain for item, plain in around.assumptions)
    context = {
        "section": GoalText(
            digest(narrative), words_fingerprint(narrative, *[own.text for own in words]), around.ids
        ),
        "conventions": GoalText(
            digest(around.conventions), unspaced(around.conventions) + digests.pop("conventions")
        ),
        "assumptions": GoalText(digest(" ".join(wordings)), " ".join(assumed)),
    }
    return context | {kind: GoalText(value, "") for kind, value in digests.items()}


def design_items(
    prd: Document, use_case: UseCase, design: DesignSpec | None
) -> list[tuple[DesignItem, bool]]:
    """List the design spec's items that apply to a use case, each with whether it has to be covered.

    An item that cites one of the use case's rules is required, and one that cites no rule is optional.
    """
    found = []
    for item in design.items if design and not prd.is_general(use_case) else ():
        rules = [target for target in prd.requirements.resolve_all(item.cites, None) if target.kind == "BR"]
        if not rules or any(rule in prd.scope(use_case).rules for rule in rules):
            found.append((item, bool(rules)))
    return found


def goals_with_design(
    prd: Document, use_case: UseCase, design: DesignSpec | None, *, screens: bool = True
) -> CoverageGoals:
    """Return a use case's goals, including those from its design spec. The result is cached on `prd`."""
    # The document is no input, as it would then refer to itself, and outlive its keystroke.
    return prd.derived.of(
        ("goals", use_case.first, screens), partial(_with_design, prd), use_case, design, screens
    )


def _with_design(prd: Document, use_case: UseCase, design: DesignSpec | None, screens: bool) -> CoverageGoals:
    items = [(item.id, item.text, required) for item, required in design_items(prd, use_case, design)]
    return goals_of(
        prd, use_case, items, screens=screens, examples=design.examples if design else frozenset()
    )
