"""What the ids of a finding name, and so which of the places that have a quote's words is meant."""

from collections.abc import Iterator
from typing import NamedTuple

from uclens.checks.review import Place, Source
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.ids import Mention, local_id, mentions
from uclens.formats.text import one_line
from uclens.review.material import Material


class _Subject(NamedTuple):
    """Something that has an id, with its lines."""

    id: str
    source: Source
    first: int
    last: int
    scenario: Scenario | None = None

    def holds(self, place: Place) -> bool:
        return self.source is place.source and place.stretch.lies_in(self.first, self.last)


class Subjects:
    """The use cases, requirements, design items and scenarios that one finding names, and that exist."""

    def __init__(self, material: Material, ids: list[str]) -> None:
        self._material, self._prd = material, material.prd
        self._mentions = [mention for text in ids for mention in mentions(one_line(text))]
        self._named = [subject for mention in self._mentions for subject in self._meant_by(mention)]

    def places(self, text: str, *, scenarios_first: bool) -> list[Place]:
        """Where these words are, the likeliest first. Of the scenarios, only those that are named count."""
        in_scenarios = [
            Place(subject.source, stretch, subject.scenario)
            for subject in self._named
            if subject.scenario
            for stretch in subject.source.find_in(subject.scenario, text)
        ]
        documents = (source for source in self._material.sources if not source.feature)
        found = [Place(source, stretch) for source in documents for stretch in source.content.find(text)]
        found.sort(key=self._distance)
        return in_scenarios + found if scenarios_first else found + in_scenarios

    def claims(self, place: Place) -> list[str]:
        """The named ids that the scenario in this place does claim."""
        feature = place.source.feature
        if not (feature and place.scenario):
            return []
        named = {local_id(mention, feature.uc_id) for mention in self._mentions}
        return sorted(named.intersection(cite.id for cite in place.scenario.cites))

    def ids(self, places: list[Place]) -> tuple[str, ...]:
        """In full. Where none of those given exists, those of what is quoted."""
        named = [subject.id for subject in self._named]
        return tuple(dict.fromkeys(named or filter(None, map(self._id_at, places))))

    def _distance(self, place: Place) -> tuple[bool, int, bool]:
        """The smallest named thing that holds a place is the nearest, and history is the farthest."""
        sizes = [subject.last - subject.first for subject in self._named if subject.holds(place)]
        is_history = place.source.name == "prd" and self._prd.is_history(place.stretch.first)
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
        """Where numbers restart in each use case, a short id is that of a use case that is named."""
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
