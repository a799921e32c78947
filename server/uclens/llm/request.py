"""A request to a model and its answer, however they travel."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.llm import ServiceError, UnreadableReply
from uclens.llm.cost import Usage, estimate_tokens

TAGS = frozenset({
    "task", "project", "platform", "banned_terms", "project_guide", "core_entities", "dictionary", "prd",
    "summary", "user_story", "scope", "dependencies", "conventions", "use_cases", "wireframe", "use_case",
    "acceptance_criteria", "further_rules", "assumptions", "background_rules", "screens", "design",
    "other_platforms", "existing_feature", "existing_questions", "your_scenarios", "further_requirements",
    "feature", "tech_design", "files", "existing_tags", "step_definitions", "command", "output",
    "known_steps", "common_steps", "clauses", "design_spec", "document",
})  # fmt: skip

_NAME = rf"(?=\s{{0,20}}/?\s{{0,20}}(?:{'|'.join(sorted(TAGS))})(?![\w-]))"
_TYPED = re.compile(rf"(?:<|&((?:amp;)*lt;)){_NAME}", re.I)
_ESCAPED = re.compile(rf"&(?:lt;|amp;((?:amp;)*lt;)){_NAME}", re.I)
Json = dict[str, Any]
LONGEST_REPLY = 128_000
T = TypeVar("T", bound=BaseModel)
Read = TypeVar("Read")


def as_data(text: str) -> str:
    """With `&lt;` for the `<` of each tag of ours. Other markup stays as it is."""
    return _TYPED.sub(lambda match: f"&amp;{match[1]}" if match[1] else "&lt;", text)


def from_data(text: str) -> str:
    """What a model copied from `as_data`, as it was typed: `<project>` in a pom.xml, or a placeholder."""
    return _ESCAPED.sub(lambda match: f"&{match[1]}" if match[1] else "<", text)


def tagged(name: str, content: str | Mapping[str, str]) -> str:
    """A text, or several by their tags, between tags. Nothing where there is no text."""
    assert name in TAGS, name
    inner = (as_data(content) if isinstance(content, str) else all_tagged(content)).strip()
    return f"<{name}>\n{inner}\n</{name}>\n\n" if inner else ""


def all_tagged(parts: Mapping[str, str]) -> str:
    return "".join(tagged(name, text) for name, text in parts.items())


@dataclass(frozen=True)
class Request:
    """One turn's prompt, for whichever model answers it."""

    instructions: str
    shared: str
    """What the requests of a run have in common. The prompt is cached up to its end."""
    messages: list[Json]
    max_tokens: int = 16_000
    schema: Json | None = None
    tools: list[Json] = field(default_factory=list)
    purpose: str = ""
    """What is asked for, whatever the prompt's words and the model. A batch knows its entries by it."""
    grows: bool = False
    """The next request will repeat these messages and add to them, so they are cached too."""

    @property
    def prompt(self) -> str:
        """All that follows the instructions, in a request of one turn."""
        return "\n\n".join(filter(None, (self.shared.strip(), *(turn["content"] for turn in self.messages))))

    def as_one_text(self) -> str:
        """For a model that takes no system prompt and no schema."""
        return "\n\n".join(filter(None, (self.instructions.strip(), self.prompt, self.schema_in_words)))

    @property
    def schema_in_words(self) -> str:
        return f"Reply with JSON alone, in this schema:\n{json.dumps(self.schema)}" if self.schema else ""

    @property
    def shared_tokens(self) -> int:
        return estimate_tokens(self.instructions + self.shared + json.dumps([self.schema, self.tools]))

    @property
    def own_tokens(self) -> int:
        return estimate_tokens(json.dumps(self.messages, ensure_ascii=False))

    @property
    def tokens(self) -> int:
        return self.shared_tokens + self.own_tokens

    def with_more_room(self) -> "Request":
        if self.max_tokens >= LONGEST_REPLY:
            message = _("the reply did not fit in {count:,} tokens; split the use case or the PRD")
            raise ServiceError(message.format(count=self.max_tokens))
        room = min(self.max_tokens * 2, LONGEST_REPLY)
        return replace(self, max_tokens=room, purpose=f"more room for {self.purpose}")


@dataclass(frozen=True)
class Answer:
    """A model's turn, and why it ended."""

    content: list[Json]
    stop_reason: str

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    def is_whole(self) -> bool:
        """False if it ran out of room. Raises where asking again cannot help."""
        if self.stop_reason == "refusal":
            raise ServiceError(_("the model declined to answer"))
        if self.stop_reason == "model_context_window_exceeded":
            raise ServiceError(_("the request is too long for the model; split the use case or the PRD"))
        return self.stop_reason != "max_tokens"


@dataclass
class Caller:
    """One use case's dealings with the service."""

    subject: str
    """Its id and its platform."""
    patience: float
    """Seconds that it may still spend waiting for the service."""
    tell: Callable[[str], None] = lambda _detail: None
    longest_silence: float = field(init=False)

    def __post_init__(self) -> None:
        # Half, so that one stall leaves time for another try.
        self.longest_silence = self.patience / 2


class Transport(Protocol):
    """Takes a request to a model, and brings back its answer."""

    usage: Usage

    async def ask(self, request: Request, caller: Caller) -> Answer: ...


def prompt(package: str, name: str) -> str:
    return (files(f"uclens.{package}") / "prompts" / f"{name}.txt").read_text(encoding="utf-8")


class Closed(BaseModel):
    """A part of a reply, whose schema allows no other keys."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


async def ask_in_full(transport: Transport, request: Request, caller: Caller) -> Answer:
    """A complete answer. One that is cut off is asked for again with more room."""
    while not (answer := await transport.ask(request, caller)).is_whole():
        request = request.with_more_room()
    return answer


async def ask_and_read(
    transport: Transport,
    request_for: Callable[[str], Request],
    read: Callable[[str], Read],
    new_caller: Callable[[], Caller],
) -> Read:
    """An answer that `read` refuses is asked for once more, and `request_for` is then given its fault."""
    try:
        return read((await ask_in_full(transport, request_for(""), new_caller())).text)
    except UnreadableReply as fault:
        caller = new_caller()
        caller.tell(_("asking for repairs"))
        return read((await ask_in_full(transport, request_for(str(fault)), caller)).text)


def read_json(text: str, shape: type[T]) -> T:
    if "{" not in text:
        raise UnreadableReply(
            _("the reply is prose, not JSON; the endpoint may not support structured output")
        )
    try:
        # An endpoint that ignores the schema may still put the JSON in a code fence.
        return shape.model_validate_json(from_data(text[text.find("{") : text.rfind("}") + 1]))
    except ValidationError as error:
        message = _("the reply is not JSON of the requested shape: {cause}")
        raise UnreadableReply(message.format(cause=first_error(error))) from None
