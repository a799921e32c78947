"""A review's findings against today's text: where each stands, if its quotes are still there."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Fix
from uclens.formats.findings import Finding, Quotable, Quote, Stretch
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.i18n import _

_GAPS = {"undefined", "missing-case", "untestable"}
"""A model gives one gap now this kind and now that."""


@dataclass(frozen=True, eq=False)
class Source:
    """A file that a review reads, under the name that a `Quote` has for it."""

    name: str
    path: Path
    content: Quotable
    feature: Feature | None = None

    def find_in(self, scenario: Scenario, text: str) -> list[Stretch]:
        """In the scenario, or else outside all scenarios, as in a Background."""
        found, scenarios = self.content.find(text), self.feature.scenarios if self.feature else []
        own = [stretch for stretch in found if stretch.lies_in(scenario.line, scenario.last)]
        return own or [
            stretch
            for stretch in found
            if not any(stretch.lies_in(other.first, other.last) for other in scenarios)
        ]


@dataclass(frozen=True)
class Place:
    """Where a quote stands."""

    source: Source
    stretch: Stretch
    scenario: Scenario | None = None

    def meets(self, other: "Place") -> bool:
        if self.scenario or other.scenario:
            return self.scenario is other.scenario
        return self.source is other.source and self.stretch.overlaps(other.stretch)


@dataclass(frozen=True)
class Located:
    """A finding, with a place for each of its quotes."""

    finding: Finding
    places: tuple[Place, ...]

    def repeats(self, other: "Located") -> bool:
        """It is about the same words, however much of them is quoted and however the question is put."""
        kinds = {self.finding.kind, other.finding.kind}
        if len(kinds) > 1 and not kinds <= _GAPS:
            return False
        if kinds == {"false-coverage"}:
            return bool(self._claims() & other._claims())
        fewer, more = sorted((self.places, other.places), key=len)
        if kinds == {"contradiction"} and len(fewer) == 1 < len(more):
            return False
        return all(any(map(place.meets, more)) for place in fewer)

    def _claims(self) -> set[tuple[Scenario | None, str]]:
        pairs = zip(self.finding.quotes, self.places, strict=True)
        return {(place.scenario, claim) for quote, place in pairs for claim in quote.claim.split()}


def locate(findings: Iterable[Finding], sources: Sequence[Source]) -> list[Located]:
    """Those whose quotes are all still there."""
    located = []
    for finding in findings:
        places = [next(_places(quote, sources), None) for quote in finding.quotes]
        if all(places):
            located.append(Located(finding, tuple(filter(None, places))))
    return located


def _places(quote: Quote, sources: Sequence[Source]) -> Iterator[Place]:
    for source in sources:
        if source.name != quote.source:
            continue
        if source.feature:
            for scenario in source.feature.scenarios:
                if scenario.content == quote.scenario and _still_claims(scenario, quote):
                    yield from (
                        Place(source, found, scenario) for found in source.find_in(scenario, quote.text)
                    )
        else:
            surroundings = source.content.find(quote.within)
            for found in source.content.find(quote.text):
                if not quote.within or any(map(found.overlaps, surroundings)):
                    yield Place(source, found)


def _still_claims(scenario: Scenario, quote: Quote) -> bool:
    return not quote.claim or any(cite.id in quote.claim.split() for cite in scenario.cites)


def review_finding(located: Located, path: Path) -> Iterator[Diagnostic]:
    """One for each of its quotes in this file."""
    finding = located.finding
    dismiss = Fix(_("Dismiss this finding"), command="uclens.dismissFinding", finding=finding.key)
    by_line = {(place.source.path, place.stretch.first): place for place in reversed(located.places)}
    for place in by_line.values():
        if place.source.path != path:
            continue
        message = f"{finding.heading}: {finding.question}"
        others = [
            f"{other.source.path.name}:{other.stretch.first + 1}"
            for other in reversed(by_line.values())
            if other is not place
        ]
        if others:
            message += " " + _("See also {places}.").format(places=", ".join(others))
        yield Diagnostic(Code.REVIEW_FINDING, place.source.content.span(place.stretch), message, (dismiss,))
