"""A request to the model, its answer and its cost, however they travel."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from uclens.formats.secrets import header_secrets
from uclens.formats.settings import first_error
from uclens.i18n import _

DEFAULT_MODEL = "claude-sonnet-5-6"
PRICES = {"claude-sonnet-5-6": (2.0, 10.0), "claude-opus-5-6": (4.0, 20.0)}
"""US dollars for a million tokens in and out, as of 2026-12-25."""
_CACHE_READ, _CACHE_WRITE, _BATCH = 0.1, 1.25, 0.5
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
ANTHROPIC = "anthropic"
PROVIDERS = (ANTHROPIC, "bedrock", "vertex", "foundry")
_AWS_SECRETS = ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK")
_SHORTEST_HEADER_KEY = 16
"""A shorter header, such as a team's name, may also be part of a PATH that the tests need."""
Json = dict[str, Any]
LONGEST_REPLY = 128_000
T = TypeVar("T", bound=BaseModel)
Read = TypeVar("Read")


def estimate_tokens(text: str) -> int:
    """An accented letter costs about a token, so Vietnamese takes about half as many again as English."""
    plain = len(text.encode("ascii", errors="ignore"))
    return round(plain / 2.5 + (len(text) - plain) * 1.2)


@dataclass
class Usage:
    """Tokens, by the rate that they are charged at."""

    model: str
    batch: bool = False
    fresh: int = 0
    cache_written: int = 0
    cached: int = 0
    output: int = 0

    def add(self, other: "Usage") -> None:
        self.fresh += other.fresh
        self.cache_written += other.cache_written
        self.cached += other.cached
        self.output += other.output

    @property
    def input(self) -> int:
        """Those not read from the cache."""
        return self.fresh + self.cache_written

    @property
    def cost(self) -> float | None:
        if not (self.input or self.cached or self.output):
            return 0.0
        if self.model not in PRICES:
            return None
        price_in, price_out = PRICES[self.model]
        weighted = self.fresh + self.cache_written * _CACHE_WRITE + self.cached * _CACHE_READ
        return (weighted * price_in + self.output * price_out) / 1e6 * (_BATCH if self.batch else 1)

    def as_json(self) -> dict[str, int | float | None]:
        cost = None if self.cost is None else round(self.cost, 6)
        return {
            "input_tokens": self.input,
            "cached_tokens": self.cached,
            "output_tokens": self.output,
            "cost_usd": cost,
        }

    def describe(self) -> str:
        tokens = _("{fresh:,} tokens in / {cached:,} cached / {output:,} out")
        text = tokens.format(fresh=self.input, cached=self.cached, output=self.output)
        return text if self.cost is None else f"{text}, ${self.cost:.{2 if self.cost >= 0.1 else 3}f}"


class OverBudget(Exception):
    """A request was not sent, because it could pass `--max-cost`."""


class Budget:
    """Keeps what was spent, plus the most that open requests could still spend, under a limit."""

    def __init__(self, spent: Usage, limit: float | None) -> None:
        self.spent, self.limit = spent, limit
        self.uncounted = 0.0
        """The most that broken streams may have cost, beyond what is known."""
        self._reserved: list[float] = []
        self._cleared = asyncio.Event()

    def fits(self, amount: float) -> bool:
        taken = (self.spent.cost or 0) + self.uncounted + sum(self._reserved)
        return self.limit is None or taken + amount <= self.limit

    def refusal(self, amount: float) -> OverBudget:
        message = _("the next request could cost ${amount:.2f}, which would pass the limit of ${limit:.2f}")
        return OverBudget(message.format(amount=amount, limit=self.limit))

    @asynccontextmanager
    async def reserve(self, amount: float) -> AsyncIterator[None]:
        while not self.fits(amount):
            if not self._reserved:
                raise self.refusal(amount)
            self._cleared.clear()
            await self._cleared.wait()
        self._reserved.append(amount)
        try:
            yield
        finally:
            self._reserved.remove(amount)
            self._cleared.set()


def estimate_text(usage: Usage) -> str:
    text = _("Estimate with {model}: about {usage}, before thinking and repairs.")
    return text.format(model=usage.model, usage=usage.describe())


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
class Connection:
    """The user's settings. What is left unset comes from the provider's usual sources."""

    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    model: str | None = None
    jobs: int | None = None
    provider: str | None = None

    @property
    def provider_name(self) -> str:
        return (self.provider or os.environ.get("UCLENS_PROVIDER", "")).strip().lower() or ANTHROPIC

    def qualified(self, model: str) -> str:
        """A cloud has its own prices, so its model goes by a name that has none: `vertex/claude-opus-5-6`."""
        name = self.provider_name
        return model if name == ANTHROPIC else f"{name}/{model.removeprefix(f'{name}/')}"

    def secrets(self) -> list[str]:
        """Every key that uclens could use, whether or not it does. AWS's count only with Bedrock."""
        variables = _KEYS + _AWS_SECRETS if self.provider_name == "bedrock" else _KEYS
        headers = (value for value in header_secrets() if len(value) >= _SHORTEST_HEADER_KEY)
        keys = (self.api_key, *map(os.environ.get, variables), *headers)
        return [key.strip() for key in keys if key and key.strip()]


class ServiceError(Exception):
    """The model service failed this use case. The message is one line for the user."""


class Rejected(ServiceError):
    """The service would not take the request as it is, and did nothing with it."""


class Unanswered(ServiceError):
    """Every try failed. The service may have acted on one all the same."""


class FatalError(ServiceError):
    """It would fail every other use case too."""


class KeyRejected(FatalError):
    """Another key would help."""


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
    released_purpose: Callable[[], str] | None = field(default=None, compare=False)
    """The same, as uclens 0.1 put it."""
    grows: bool = False
    """The next request will repeat these messages and add to them, so they are cached too."""

    def params(self, model: str) -> Json:
        system: list[Json] = [
            {"type": "text", "text": text} for text in (self.instructions, self.shared) if text
        ]
        system[-1]["cache_control"] = {"type": "ephemeral"}
        params = {"model": model, "max_tokens": self.max_tokens, "system": system, "messages": self.messages}
        if self.grows:
            params["cache_control"] = {"type": "ephemeral"}
        if self.schema:
            params["output_config"] = {"format": {"type": "json_schema", "schema": self.schema}}
        return params | ({"tools": self.tools} if self.tools else {})

    @property
    def prompt(self) -> str:
        """All that follows the instructions, in a request of one turn."""
        return "\n\n".join(filter(None, (self.shared.strip(), *(turn["content"] for turn in self.messages))))

    def as_one_text(self) -> str:
        """For a model that takes no system prompt and no schema."""
        return "\n\n".join(filter(None, (self.instructions.strip(), self.prompt, self._schema_in_words)))

    def without_schemas(self) -> "Request":
        """For a service that enforces none. The reply is checked all the same."""
        instructions = "\n\n".join(filter(None, (self.instructions, self._schema_in_words)))
        tools = [{name: value for name, value in tool.items() if name != "strict"} for tool in self.tools]
        return replace(self, instructions=instructions, schema=None, tools=tools)

    @property
    def _schema_in_words(self) -> str:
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

    def most_usage(self, model: str, *, batch: bool = False) -> Usage:
        """With all its input at the dearest rate, and all its room for output used."""
        return Usage(model, batch, cache_written=self.tokens, output=self.max_tokens)


@dataclass(frozen=True)
class Answer:
    """A model's turn, and why it ended."""

    content: list[Json]
    stop_reason: str
    is_inherited: bool = False
    """It answers a request that uclens 0.1 put into a batch, with that release's instructions."""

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


class UnreadableReply(ServiceError):
    """The answer is not what the schema asks for. The message says why, to its author and to the user."""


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
