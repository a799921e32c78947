"""Reads the goals of a use case from its document and its design spec."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from uclens.features.goals import CoverageGoals, Goal, Passage, unspaced, words_fingerprint
from uclens.features.migrations import Format1Context
from uclens.formats.design_spec import DesignItem, DesignSpec
from uclens.formats.documents.chunk import Definition
from uclens.formats.documents.document import Address, Document, Stretch
from uclens.formats.documents.numbering import defined_in
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.documents.shared_text import KINDS, mean_the_same, meanings_of, plain_words, shared_text
from uclens.formats.documents.words import Cited, Words, words_of
from uclens.formats.ids import mentions, text_fingerprint
from uclens.formats.text import digest

DesignGoal = tuple[str, str, bool]
"""The id and the text of a design item, and whether it must be covered."""


class _Said(NamedTuple):
    """Today's words, as they go into a frame."""

    definitions: tuple[Definition, ...]
    section: Stretch
    conventions: str
    shared: tuple[str, ...]


class Filled(NamedTuple):
    """A frame with words in it."""

    items: Mapping[str, Goal]
    context: Mapping[str, Passage]
    outside: Mapping[str, Address | None]
    format_1: Format1Context


class _Latest(NamedTuple):
    """What went into a frame last, what came of it, and the short ids in those words."""

    said: _Said
    filled: Filled
    ids: set[str]


def frame_of(prd: Document, use_case: UseCase, design: tuple[DesignGoal, ...]) -> "Frame":
    key = "frame", design

    def new() -> Frame:
        frame = Frame(prd, use_case, design)
        if earlier := prd.of_the_last_shape(use_case, key):
            frame.take_over(earlier)
        return frame

    return prd.by_shape(use_case, key, new)


class Frame:
    """Which requirements a use case has, where they are, and how they are linked."""

    def __init__(self, prd: Document, use_case: UseCase, design: Iterable[DesignGoal]) -> None:
        scope, known = prd.scope(use_case), prd.requirements
        self.meanings, self._use_case = meanings_of(prd), use_case
        own = {item: prd.address(item) for item in scope.criteria + scope.rules}
        self._own = set(own.values())
        self.requirements = [
            (
                item.id,
                item.full_id,
                tuple([cited.id for cited in known.cited[item] if cited in own and cited is not item]),
            )
            for item in own
        ]
        """The id, the full id and the links of each."""
        self.assumptions = len(scope.assumptions)
        addresses = [*own.values(), *map(prd.address, scope.assumptions)]
        self.addresses = list(dict.fromkeys(addresses + _restated(prd, use_case)))
        """Of the requirements, of the assumptions, and then of the section's other definitions."""
        self.outside: dict[str, Address | None] = {}
        """What has been found cited outside the use case. A use case has no address."""
        self.latest: _Latest | None = None
        self.design = {}
        for item_id, text, required in design:
            links = tuple(cited.id for cited in known.resolve_all(mentions(text), None) if cited in own)
            passage = self._passage(text_fingerprint(text), text, [words_of([text])], links)
            self.design[item_id] = Goal(item_id, item_id, text, passage, required)

    def take_over(self, earlier: "Frame") -> None:
        """An edit to ids leaves most use cases as they were."""
        is_alike = (
            self.requirements == earlier.requirements
            and (self.addresses, self.assumptions) == (earlier.addresses, earlier.assumptions)
            and self.design == earlier.design
        )
        if is_alike and earlier.latest and mean_the_same(earlier.latest.ids, earlier.meanings, self.meanings):
            self.latest = earlier.latest

    def filled(self, prd: Document, use_case: UseCase) -> Filled:
        """After a keystroke, nearly every use case says what it said before."""
        section = prd.stretch(use_case.first, use_case.last)
        shared = shared_text(prd).digests(use_case.number)
        said = _Said(prd.definitions(self.addresses), section, prd.conventions_narrative, shared)
        if self.latest is None or self.latest.said != said:
            texts = [*section.words(), *(item.words for item in said.definitions)]
            texts += [words_of([goal.text]) for goal in self.design.values()]
            ids = {cited.mention.id for words in texts for run in words.runs for cited in run}
            self.latest = _Latest(said, self._fill(said, Format1Context(section, prd.conventions)), ids)
        return self.latest.filled

    def _fill(self, said: _Said, format_1: Format1Context) -> Filled:
        items = {
            item_id: Goal(
                item_id,
                full_id,
                item.text,
                self._passage(item.wording, item.text, [item.words], links),
                parts=item.clauses,
            )
            for (item_id, full_id, links), item in zip(self.requirements, said.definitions, strict=False)
        } | self.design
        context = self._context(said)
        names = {
            name
            for passage in (context["section"], *(goal.passage for goal in items.values()))
            for run in passage.ids
            for name in run
        }
        outside = {name: self.outside[name] for name in names & self.outside.keys()}
        return Filled(items, context, outside, format_1)

    def _context(self, said: _Said) -> dict[str, Passage]:
        others = said.definitions[len(self.requirements) :]
        assumptions, restated = others[: self.assumptions], others[self.assumptions :]
        narrative, words = said.section.narrative(), said.section.words() + [item.words for item in restated]
        digests = dict(zip(KINDS, said.shared, strict=True))
        assumed = sorted(unspaced(item.text) + plain_words(item.words, self.meanings) for item in assumptions)
        context = {
            "section": self._passage(digest(narrative), narrative, words),
            "conventions": Passage(
                digest(said.conventions), unspaced(said.conventions) + digests.pop("conventions")
            ),
            "assumptions": Passage(
                digest(" ".join(sorted(item.wording for item in assumptions))), " ".join(assumed)
            ),
        }
        return context | {kind: Passage(value, "") for kind, value in digests.items()}

    def _passage(self, wording: str, parsed: str, said: list[Words], links: tuple[str, ...] = ()) -> Passage:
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
        prd.address(Requirement(line - definition.first, definition, None))
        for line, definition in defined_in(prd, use_case)
        if not definition.withdrawn
    ]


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
