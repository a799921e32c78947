"""Reads a review's reply, and keeps the findings that its material bears out. Pure."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, ValidationError

from uclens.checks.review import Located, Place
from uclens.formats.findings import Finding, Kind, Quote
from uclens.formats.quotes import unwrapped
from uclens.formats.settings import first_error
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.request import ServiceError
from uclens.llm.tags import from_data
from uclens.review.material import Material
from uclens.review.subjects import Subjects

_CLOSED = ConfigDict(json_schema_extra={"additionalProperties": False})


class NewFinding(BaseModel):
    """One fault."""

    model_config = _CLOSED

    kind: Kind
    ids: list[str]
    quotes: list[str]
    question: str


class Reply(BaseModel):
    """The faults of one PRD."""

    model_config = _CLOSED

    findings: list[NewFinding]


class UnreadableReply(ServiceError):
    """The reply is not what the schema asks for."""


@dataclass(frozen=True)
class Checked:
    """The findings of a reply that hold, and how many did not."""

    findings: list[Located]
    dropped: int


def check_reply(text: str, material: Material) -> Checked:
    """Raises `UnreadableReply`."""
    kept: dict[str, Located] = {}
    dropped = 0
    for new in _read(text).findings:
        if located := _checked(new, material):
            kept.setdefault(located.finding.key, located)
        else:
            dropped += 1
    return Checked(list(kept.values()), dropped)


def _read(text: str) -> Reply:
    if "{" not in text:
        raise UnreadableReply(
            _("the reply is prose, not JSON; the endpoint may not support structured output")
        )
    try:
        # An endpoint that ignores the schema may still put the JSON in a code fence.
        return Reply.model_validate_json(from_data(text[text.find("{") : text.rfind("}") + 1]))
    except ValidationError as error:
        message = _("the reply is not JSON of the requested shape: {cause}")
        raise UnreadableReply(message.format(cause=first_error(error))) from None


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
