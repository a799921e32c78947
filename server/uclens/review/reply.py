"""Reads a review's reply, and keeps the findings that its material bears out. Pure."""

from dataclasses import dataclass

from uclens.checks.review import Located, Place
from uclens.formats.findings import Finding, Kind, Quote
from uclens.formats.quotes import unwrapped
from uclens.formats.text import one_line
from uclens.llm.asking import Closed, read_json
from uclens.review.material import Material
from uclens.review.subjects import Subjects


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
class Checked:
    """The findings of a reply that hold, and how many did not."""

    findings: list[Located]
    dropped: int


def check_reply(text: str, material: Material) -> Checked:
    """Raises `UnreadableReply`."""
    kept: dict[str, Located] = {}
    dropped = 0
    for new in read_json(text, Reply).findings:
        if located := _checked(new, material):
            kept.setdefault(located.finding.key, located)
        else:
            dropped += 1
    return Checked(list(kept.values()), dropped)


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
