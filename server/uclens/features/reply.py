"""The schema of a reply with scenarios, which is the same whoever the author is: a model or the drafter."""

from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, PlainSerializer
from pydantic.json_schema import SkipJsonSchema

from uclens.features.syntax import StepData
from uclens.features.vocabulary import StepKind


class Step(BaseModel):
    """A step without its keyword, with the table or the doc string that stands under it."""

    text: str
    table: list[list[str]] = []
    doc_string: str = ""

    @property
    def data(self) -> StepData:
        return StepData(tuple(map(tuple, self.table)), self.doc_string)

    @property
    def cells(self) -> list[str]:
        return list(chain.from_iterable(self.table))

    def as_replied(self) -> Any:
        """Return the step as a reply writes it, which is only its text if nothing stands under it."""
        return self.model_dump() if self.table or self.doc_string else self.text


def _step(value: Any) -> Any:
    return Step(text=value) if isinstance(value, str) else value


RepliedStep = Annotated[
    Step, BeforeValidator(_step, json_schema_input_type=str | Step), PlainSerializer(Step.as_replied)
]
"""A step in a reply, where a plain string is short for a step with nothing under it."""


class Leg(BaseModel):
    """One action of a scenario and its outcome. A journey has several."""

    when: RepliedStep
    then: list[RepliedStep]
    before_when: SkipJsonSchema[list[RepliedStep]] = []


class NewScenario(BaseModel):
    """A scenario as its author gives it, before it has a number."""

    group: str
    name: str
    kind: Literal["happy", "alternative", "edge", "negative"]
    covers: list[str]
    given: list[RepliedStep]
    when: RepliedStep
    then: list[RepliedStep]
    examples: list[list[str]]
    side_effects: str
    needs_decision: str
    before_when: SkipJsonSchema[list[RepliedStep]] = []
    """The actions that come before `when`. Only a criterion that the drafter carries over has any."""
    journey: SkipJsonSchema[list[Leg]] = []
    """Further actions with their outcomes, as in a flow that the drafter carries over."""
    is_carried: SkipJsonSchema[bool] = False
    """Whether it comes from a criterion that was a whole scenario already, and so is no draft."""
    clauses: SkipJsonSchema[list[str]] = []
    """The clauses that it covers.

    An author lists them in `covers`. Tidying moves them here, and leaves their requirements there.
    """

    @property
    def legs(self) -> list[Leg]:
        """Return every action with its outcome: the scenario's own, and then those of its journey."""
        return [Leg(when=self.when, then=self.then, before_when=self.before_when), *self.journey]

    @property
    def stages(self) -> list[tuple[StepKind, list[Step]]]:
        """Return the steps grouped by keyword, in order: the Givens, and then each leg's Whens and Thens."""
        stages: list[tuple[StepKind, list[Step]]] = [("given", self.given)]
        for leg in self.legs:
            stages += [("when", [*leg.before_when, leg.when]), ("then", leg.then)]
        return stages

    @property
    def steps(self) -> list[Step]:
        in_order = []
        for _kind, steps in self.stages:
            in_order += steps
        return in_order

    def as_replied(self) -> dict[str, Any]:
        """Return the scenario as its author would write it, so that a request for repairs can show it."""
        by_clause = {clause_id.partition("/")[0] for clause_id in self.clauses}
        covers = [item_id for item_id in self.covers if item_id not in by_clause] + self.clauses
        ours: Any = {"clauses": True, "is_carried": True, "before_when": True}
        ours["journey"] = {"__all__": {"before_when"}} if self.journey else True
        return self.model_dump(exclude=ours) | {"covers": covers}


class Replacement(BaseModel):
    """Gives a new text for the scenario with this id."""

    id: str
    scenario: NewScenario


class Removal(BaseModel):
    """Names a scenario that should go, and says why."""

    id: str
    reason: str


class OpenQuestion(BaseModel):
    """Asks about something that the PRD leaves undecided, and names the requirements that it bears on."""

    about: list[str]
    question: str


class ProposedWaiver(BaseModel):
    """Names a requirement that no test can show, and says why."""

    id: str
    reason: str


class UseCaseReply(BaseModel):
    """Holds all that an author proposes for one use case."""

    uc_id: str
    story: list[str]
    open_questions: list[OpenQuestion]
    background: list[RepliedStep]
    add: list[NewScenario]
    replace: list[Replacement]
    remove: list[Removal]
    waivers: list[ProposedWaiver] = []
    cites_clauses: SkipJsonSchema[bool] = True
    """Whether the author names single clauses. If not, a requirement's id stands for all of its clauses."""


class Reply(BaseModel):
    """Holds the answer to one request, which may be for several use cases."""

    use_cases: list[UseCaseReply]
