"""Defines requests to a model and its answers, independent of provider, and builds and parses them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from uclens.agents.llm import ServiceError, UnreadableReply
from uclens.agents.llm.cost import Usage, estimate_tokens
from uclens.base.i18n import _
from uclens.workspace.settings import first_error

TAGS = frozenset({
    "task", "project", "platform", "banned_terms", "project_guide", "core_entities", "dictionary", "prd",
    "summary", "user_story", "scope", "dependencies", "conventions", "use_cases", "wireframe", "use_case",
    "acceptance_criteria", "further_rules", "assumptions", "background_rules", "screens", "design",
    "other_platforms", "existing_feature", "existing_questions", "your_scenarios", "further_requirements",
    "feature", "tech_design", "files", "existing_tags", "step_definitions", "command", "output",
    "known_steps", "glossary", "clauses", "design_spec", "document", "general_requirements",
    "existing_tests", "undefined_steps", "tested_already", "terms",
})  # fmt: skip
"""Every tag that divides a prompt into parts. Data has them escaped, so that it cannot pose as a part."""

_NAME = rf"(?=\s{{0,20}}/?\s{{0,20}}(?:{'|'.join(sorted(TAGS))})(?![\w-]))"
_TYPED = re.compile(rf"(?:<|&((?:amp;)*lt;)){_NAME}", re.I)
_ESCAPED = re.compile(rf"&(?:lt;|amp;((?:amp;)*lt;)){_NAME}", re.I)
Json = dict[str, Any]
LONGEST_REPLY = 128_000
T = TypeVar("T", bound=BaseModel)
Read = TypeVar("Read")


def as_data(text: str) -> str:
    """Escape the `<` of each prompt tag in a text as `&lt;`, so that the text cannot open or close a part.

    Other markup stays as it is. An `&lt;` that was typed before a tag's name is escaped too, so that
    `from_data` can undo this exactly.
    """
    return _TYPED.sub(lambda match: f"&amp;{match[1]}" if match[1] else "&lt;", text)


def from_data(text: str) -> str:
    """Undo `as_data` in what a model wrote.

    A model copies escaped text into its answer, such as `<project>` in a pom.xml or a step's placeholder.
    """
    return _ESCAPED.sub(lambda match: f"&{match[1]}" if match[1] else "<", text)


def tagged(name: str, content: str | Mapping[str, str]) -> str:
    """Wrap a text in a prompt tag, escaped as data. An empty text gives nothing, not even the tags.

    A mapping gives a nested part for each of its keys.
    """
    assert name in TAGS, name
    inner = (as_data(content) if isinstance(content, str) else all_tagged(content)).strip()
    return f"<{name}>\n{inner}\n</{name}>\n\n" if inner else ""


def all_tagged(parts: Mapping[str, str]) -> str:
    """Wrap each text in the tag that is its key, and join the parts in order."""
    return "".join(tagged(name, text) for name, text in parts.items())


@dataclass(frozen=True)
class Request:
    """Holds the prompt of one turn, in a form that suits whichever model answers it."""

    instructions: str
    shared: str
    """The text that all requests of a run have in common. The prompt is cached up to its end."""
    messages: list[Json]
    max_tokens: int = 16_000
    schema: Json | None = None
    tools: list[Json] = field(default_factory=list)
    purpose: str = ""
    """Identifies what is asked for, regardless of the prompt's wording. A batch's `custom_id` hashes it."""
    is_urgent: bool = False
    """Whether other requests wait for its answer, so that it is never put in a batch."""
    grows: bool = False
    """Whether the next request will repeat these messages and add to them. If so, they are cached too."""

    @property
    def prompt(self) -> str:
        """Return all that follows the instructions as one text. The request must have a single turn."""
        return "\n\n".join(filter(None, (self.shared.strip(), *(turn["content"] for turn in self.messages))))

    def as_one_text(self) -> str:
        """Return the whole request as one text, for a model that takes no system prompt and no schema."""
        return "\n\n".join(filter(None, (self.instructions.strip(), self.prompt, self.schema_in_words)))

    @property
    def schema_in_words(self) -> str:
        """Return a prompt instruction to reply in the JSON schema, or an empty text if there is no schema.

        It is for models whose provider does not enforce schemas.
        """
        return f"Reply with JSON alone, in this schema:\n{json.dumps(self.schema)}" if self.schema else ""

    @property
    def shared_tokens(self) -> int:
        """Estimate the tokens that later requests can read from the cache."""
        return estimate_tokens(self.instructions + self.shared + json.dumps([self.schema, self.tools]))

    @property
    def own_tokens(self) -> int:
        """Estimate the tokens of the messages, which no other request shares."""
        return estimate_tokens(json.dumps(self.messages, ensure_ascii=False))

    @property
    def tokens(self) -> int:
        return self.shared_tokens + self.own_tokens

    def with_more_room(self) -> "Request":
        """Return a copy with `max_tokens` doubled, up to `LONGEST_REPLY`.

        Raises `ServiceError` if it is at that limit already.
        """
        if self.max_tokens >= LONGEST_REPLY:
            message = _("the reply did not fit in {count:,} tokens; split the use case or the PRD")
            raise ServiceError(message.format(count=self.max_tokens))
        room = min(self.max_tokens * 2, LONGEST_REPLY)
        return replace(self, max_tokens=room, purpose=f"more room for {self.purpose}")


@dataclass(frozen=True)
class Answer:
    """Holds what a model wrote in one turn, and why it stopped."""

    content: list[Json]
    stop_reason: str

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    def is_whole(self) -> bool:
        """Return True if the model finished its answer, and False if it was cut off at `max_tokens`.

        Raises `ServiceError` if the model declined or the request was too long, because a retry cannot help.
        """
        if self.stop_reason == "refusal":
            raise ServiceError(_("the model declined to answer"))
        if self.stop_reason == "model_context_window_exceeded":
            raise ServiceError(_("the request is too long for the model; split the use case or the PRD"))
        return self.stop_reason != "max_tokens"


@dataclass
class Caller:
    """Holds what a transport needs of the job that asks: its name, time to wait and progress callback."""

    subject: str
    """The use case's id and platform, which name it in the log and in the record of batches."""
    patience: float
    """The seconds that the job may still spend on pauses between retries and on streams that stall."""
    tell: Callable[[str], None] = lambda _detail: None
    longest_silence: float = field(init=False)

    def __post_init__(self) -> None:
        # Half, so that one stall leaves time for another try.
        self.longest_silence = self.patience / 2


class Transport(Protocol):
    """Takes a request to a model, brings back the answer, and adds its tokens to `usage`."""

    usage: Usage

    async def ask(self, request: Request, caller: Caller) -> Answer: ...


def prompt(package: str, name: str) -> str:
    """Read the instructions of this name from the `prompts` folder of an agent's package."""
    return (files(f"uclens.agents.{package}") / "prompts" / f"{name}.txt").read_text(encoding="utf-8")


class Closed(BaseModel):
    """The base of the parts of a reply. Their schemas allow no other keys, as structured output requires."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


async def ask_in_full(transport: Transport, request: Request, caller: Caller) -> Answer:
    """Return a complete answer, asking again with twice the `max_tokens` each time that one is cut off."""
    while not (answer := await transport.ask(request, caller)).is_whole():
        request = request.with_more_room()
    return answer


async def ask_and_read(
    transport: Transport,
    request_for: Callable[[str], Request],
    read: Callable[[str], Read],
    new_caller: Callable[[], Caller],
) -> Read:
    """Ask a model, and return its answer as parsed by `read`. If that is unreadable, ask once more.

    `request_for` builds each request. It is passed an empty text the first time, and the message of the
    `UnreadableReply` the second time.
    """
    try:
        return read((await ask_in_full(transport, request_for(""), new_caller())).text)
    except UnreadableReply as fault:
        caller = new_caller()
        caller.tell(_("asking for repairs"))
        return read((await ask_in_full(transport, request_for(str(fault)), caller)).text)


def read_json(text: str, shape: type[T]) -> T:
    """Read the JSON in a model's answer as `shape`, or raise `UnreadableReply` with what is wrong."""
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
