"""Reads a review's reply, and keeps the findings whose quotes and ids are really there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from uclens.agents.llm.request import Closed, read_json
from uclens.agents.review.material import Material
from uclens.agents.review.tests_shown import Reliance
from uclens.base.ids import Mention, local_id, mentions
from uclens.base.secrets import masked
from uclens.base.text import one_line
from uclens.features.feature import Scenario
from uclens.results.automation import CodeDefinition
from uclens.results.reviews import (
    HOLLOW,
    Finding,
    Kind,
    Located,
    Place,
    Quote,
    ReviewedFile,
    lines_quoted,
    place_in_code,
    unwrapped,
)

_MOST_SCENARIOS = 10
"""How many of the scenarios that rely on a hollow test get its finding."""
_LONGEST_QUOTE = 200


class _Subject(NamedTuple):
    """Locates something that has an id, by its file and its lines."""

    id: str
    source: ReviewedFile
    first: int
    last: int
    scenario: Scenario | None = None

    def holds(self, place: Place) -> bool:
        return self.source is place.source and place.stretch.lies_in(self.first, self.last)


class Subjects:
    """Looks up the use cases, requirements, design items and scenarios that one finding names.

    An id that does not exist is passed over.
    """

    def __init__(self, material: Material, ids: list[str]) -> None:
        self._material, self._prd = material, material.prd
        self._mentions: list[Mention] = []
        for text in ids:
            self._mentions += mentions(one_line(text))
        self._named: list[_Subject] = []
        for mention in self._mentions:
            self._named += self._meant_by(mention)

    def places(self, text: str, *, scenarios_first: bool) -> list[Place]:
        """Return every place where a quoted text occurs, the likeliest first.

        The PRD and the design specs are searched whole, but a feature only in the scenarios that the finding
        names. `scenarios_first` puts the matches in scenarios before the others.
        """
        in_scenarios, found = [], []
        for subject in self._named:
            if subject.scenario:
                stretches = subject.source.find_in(subject.scenario, text)
                in_scenarios += [Place(subject.source, stretch, subject.scenario) for stretch in stretches]
        for source in self._material.sources:
            if not source.feature:
                found += [Place(source, stretch) for stretch in source.content.find(text)]
        found.sort(key=self._distance)
        return in_scenarios + found if scenarios_first else found + in_scenarios

    def claims(self, place: Place) -> list[str]:
        """Return the ids that the finding names and that the scenario at `place` really cites.

        The list is empty if the place is not in a scenario, or is in an offline draft.
        """
        feature = place.source.feature
        if not (feature and place.scenario) or feature.is_draft(place.scenario):
            return []
        named = {local_id(mention, feature.uc_id) for mention in self._mentions}
        return sorted(named.intersection(cite.id for cite in place.scenario.cites))

    def ids(self, places: list[Place]) -> tuple[str, ...]:
        """Return the full ids of what the finding names.

        If none of those exists, return the ids of the requirements or use cases that contain `places`.
        """
        named = [subject.id for subject in self._named]
        return tuple(dict.fromkeys(named or filter(None, map(self._id_at, places))))

    @property
    def scenarios(self) -> list[Scenario]:
        return [subject.scenario for subject in self._named if subject.scenario]

    def _distance(self, place: Place) -> tuple[bool, int, bool]:
        """Return the sort key that ranks a quote's matches, the likeliest first.

        Matches inside something that the finding names come first, and the fewer lines that has, the earlier.
        Among equals, a match in the change log or in a withdrawn use case comes last.
        """
        sizes = [subject.last - subject.first for subject in self._named if subject.holds(place)]
        is_history = place.source.name == "prd" and self._prd.outline.is_history(place.stretch.first)
        return not sizes, min(sizes, default=0), is_history

    def _id_at(self, place: Place) -> str:
        if place.source.name != "prd":
            return ""
        line = place.stretch.first
        holding = (item.full_id for item in self._prd.requirements.all if item.first <= line <= item.last)
        use_case = self._prd.use_case_at(line)
        return next(holding, use_case.id if use_case else "")

    def _meant_by(self, mention: Mention) -> Iterator[_Subject]:
        prd, source = self._prd, self._material.sources[0]
        if mention.kind == "UC":
            if use_case := prd.find(mention.written):
                yield _Subject(use_case.id, source, use_case.first, use_case.last)
        elif mention.kind == "SC":
            yield from self._scenarios(mention)
        elif mention.kind in ("S", "AC-UI"):
            for design, items in self._material.designs.items():
                yield from (
                    _Subject(item.id, design, item.line, item.line) for item in items if item.id == mention.id
                )
        else:
            yield from self._requirements(mention)

    def _requirements(self, mention: Mention) -> Iterator[_Subject]:
        """Yield the requirements that an id in the finding may refer to.

        If several use cases have that id, such as `AC1`, those in a use case that the finding names are
        preferred.
        """
        items = self._prd.requirements.candidates(mention, None)
        homes = {other.number if other.kind == "UC" else other.uc for other in self._mentions}
        near = [item for item in items if item.home and item.home.number in homes]
        for item in near or items:
            yield _Subject(item.full_id, self._material.sources[0], item.first, item.last)

    def _scenarios(self, mention: Mention) -> Iterator[_Subject]:
        for shown in self._material.features:
            for scenario in shown.scenarios:
                if local_id(mention, shown.use_case.id) == scenario.id:
                    yield _Subject(
                        shown.id_of(scenario), shown.source, scenario.line, scenario.last, scenario
                    )


class NewFinding(Closed):
    """One fault."""

    kind: Kind
    ids: list[str]
    quotes: list[str]
    question: str


class Reply(Closed):
    """The faults of one PRD."""

    findings: list[NewFinding]


@dataclass(frozen=True)
class CheckedReview:
    """Holds the findings of a reply that passed the checks, and the number that were dropped."""

    findings: list[Located]
    dropped: int


def check_reply(text: str, material: Material) -> CheckedReview:
    """Read a reply, and keep the findings whose quotes are really there. Raises `UnreadableReply`."""
    kept: dict[str, Located] = {}
    dropped = 0
    for new in read_json(text, Reply).findings:
        if not (found := _hollow(new, material) if new.kind == HOLLOW else _checked(new, material)):
            dropped += 1
        elif (earlier := kept.setdefault(found.finding.key, found)) is not found and new.kind == HOLLOW:
            kept[found.finding.key] = _with_scenarios_of(earlier, found)
    return CheckedReview(list(kept.values()), dropped)


def _checked(new: NewFinding, material: Material) -> Located | None:
    subjects, question = Subjects(material, new.ids), one_line(new.question)
    is_about_a_claim = new.kind == "false-coverage"
    quotes: list[Quote] = []
    places: list[Place] = []
    for text in map(unwrapped, new.quotes):
        # A requirement and its scenario often have the same words, as do the two sides of a contradiction.
        needs_a_scenario = is_about_a_claim and not any(place.scenario for place in places)
        candidates = subjects.places(text, scenarios_first=needs_a_scenario)
        if not candidates:
            return None
        if place := next((candidate for candidate in candidates if candidate not in places), None):
            places.append(place)
            quotes.append(_quote(text, place, subjects.claims(place) if is_about_a_claim else []))
    if not (quotes and question) or (is_about_a_claim and not any(quote.claim for quote in quotes)):
        return None
    return Located(Finding(new.kind, subjects.ids(places), tuple(quotes), question), tuple(places))


def _quote(text: str, place: Place, claims: list[str]) -> Quote:
    source = place.source
    if place.scenario:
        return Quote(text, source.name, scenario=place.scenario.content, claim=" ".join(claims))
    is_ambiguous = len(source.content.find(text)) > 1
    return Quote(text, source.name, within=source.content.around(place.stretch) if is_ambiguous else "")


def _hollow(new: NewFinding, material: Material) -> Located | None:
    """Make the finding about a hollow test. Return None unless each quote is in the definition it names."""
    named = (material.tests.by_id.get(text.strip().upper()) for text in new.ids)
    question = one_line(masked(new.question))
    for reliances in filter(None, named):
        if question and (in_code := _in_code(new.quotes, reliances[0])):
            scenarios = Subjects(material, new.ids).scenarios
            relying = [own for own in reliances if own.scenario in scenarios] or reliances
            pairs = in_code + _in_scenarios(relying[:_MOST_SCENARIOS])
            quotes, places = zip(*pairs, strict=True)
            ids = tuple(dict.fromkeys(own.scenario_id for own in relying[:_MOST_SCENARIOS]))
            return Located(Finding(HOLLOW, ids, quotes, question), places) if places[-1].scenario else None
    return None


def _in_code(texts: list[str], reliance: Reliance) -> list[tuple[Quote, Place]]:
    """Find each quote in a definition or its helpers, as the model saw them. Empty if any is not there.

    The definition's own quotes come first. If only helpers are quoted, its heading stands in for those.
    """
    source, definition = reliance.code, reliance.definition
    quoted: list[tuple[CodeDefinition, str]] = []
    for text in dict.fromkeys(texts):
        holders = (definition, *definition.helpers)
        holder = next((own for own in holders if lines_quoted(text, masked(own.text).split("\n"))), None)
        if holder is None:
            return []
        quoted.append((holder, text))
    if quoted and all(holder is not definition for holder, _text in quoted):
        quoted.append((definition, definition.file.lines[definition.line]))
    pairs = []
    for holder, text in sorted(quoted, key=lambda pair: pair[0] is not definition):
        quote = Quote(one_line(masked(text))[:_LONGEST_QUOTE], source.name, definition=holder.fingerprint)
        pairs.append((quote, place_in_code(source, holder, quote.text)))
    return pairs


def _in_scenarios(reliances: list[Reliance]) -> list[tuple[Quote, Place]]:
    """Quote the step, or else the name, by which each scenario relies on a definition."""
    pairs = []
    for own in reliances:
        source, scenario = own.feature, own.scenario
        # The last resort has the word `Scenario`, for a step or a name that is made of signs.
        for text in map(one_line, (own.words, source.content.lines[scenario.line])):
            if stretches := source.find_in(scenario, text):
                pairs.append(
                    (
                        Quote(text, source.name, scenario=scenario.content),
                        Place(source, stretches[0], scenario),
                    )
                )
                break
    return pairs


def _with_scenarios_of(found: Located, other: Located) -> Located:
    """Add the scenarios of a second finding about the same hollow test to the first."""
    quotes, places = list(found.finding.quotes), list(found.places)
    for quote, place in zip(other.finding.quotes, other.places, strict=True):
        if place.scenario and quote not in quotes:
            quotes.append(quote)
            places.append(place)
    ids = tuple(dict.fromkeys(found.finding.ids + other.finding.ids))
    return Located(replace(found.finding, ids=ids, quotes=tuple(quotes)), tuple(places))
