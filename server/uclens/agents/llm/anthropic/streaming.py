"""Streams requests to the Messages API, within limits of time, concurrency and cost."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any

import anthropic
import httpx2
from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex
from anthropic.types import Usage as Counts

from uclens.agents.llm import FatalError, ServiceError
from uclens.agents.llm.anthropic.errors import OFF_SCHEMA, Transient, explain, with_retries
from uclens.agents.llm.cost import Budget, Usage, estimate_tokens
from uclens.agents.llm.provider import Capabilities
from uclens.agents.llm.request import Answer, Caller, Json, Request
from uclens.base.i18n import _

Client = AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex
SHORTEST_CACHED = 512
"""No model caches a prompt of fewer tokens."""
LONGEST_STREAM = 30 * 60
_LONGEST_CONNECT = 5
_CACHE_MARK = {"type": "ephemeral"}

_log = logging.getLogger(__name__)


def answer_of(message: Any) -> Answer:
    """Turn the SDK's message into an answer.

    Its blocks are kept as they came, because the API refuses a conversation whose earlier turns changed.
    """
    return Answer([block.to_dict(exclude_none=True) for block in message.content], message.stop_reason)


def usage_of(message: Any, model: str) -> Usage:
    """Return the tokens that a message reports, which are none if a gateway left them out."""
    if (used := message.usage) is None:
        return Usage(model)
    return Usage(
        model,
        fresh=used.input_tokens or 0,
        cache_written=used.cache_creation_input_tokens or 0,
        cached=used.cache_read_input_tokens or 0,
        output=used.output_tokens or 0,
    )


class Incoming:
    """Accumulates a streamed message and estimates its tokens as they arrive.

    The estimate is used if the stream breaks or reports no usage.
    """

    def __init__(self) -> None:
        self.message: Any = None
        self.written = 0
        """An estimate of the tokens of text and tool calls that have come."""
        self._thought = 0
        self._is_counted = False

    @property
    def stop_reason(self) -> str | None:
        return self.message.stop_reason if self.message else None

    def take(self, event: Any, message: Any) -> None:
        """Note an event of the stream, and the message as it stands after that event."""
        self.message = message
        # The SDK adds the closing counts to the opening ones, which a gateway may leave out.
        message.usage = message.usage or Counts(input_tokens=0, output_tokens=0)
        if event.type == "text":
            self.written += estimate_tokens(event.text)
        elif event.type == "input_json":
            self.written += estimate_tokens(event.partial_json)
        elif event.type == "thinking":
            self._thought += estimate_tokens(event.thinking)
        elif event.type == "message_delta":
            self._is_counted = bool(message.usage.output_tokens)

    def usage(self, request: Request, model: str) -> Usage:
        """Return the tokens that the stream reported, with estimates for those that it did not."""
        used = usage_of(self.message, model)
        if not (used.input or used.cached):
            used.fresh = request.tokens
        if not self._is_counted:
            used.output = max(used.output, self.written + self._thought)
        return used


class Throttle:
    """Limits how many requests are open at once.

    The limit halves when the service reports overload or a rate limit, and grows back by one with each
    answer.
    """

    def __init__(self, jobs: int) -> None:
        self._jobs = self._most = jobs
        self._open = self._halvings = 0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Wait for a free slot, and hold it during the `with` block.

        The limit then halves if the block raised a `crowded` error, and grows by one if it succeeded.
        """
        while self._open >= self._most:
            self._freed.clear()
            await self._freed.wait()
        self._open += 1
        halvings = self._halvings
        try:
            yield
        except Transient as error:
            # A request that was sent before the last halving belongs to the burst that caused it.
            if error.crowded and halvings == self._halvings:
                self._most = max(1, self._most // 2)
                self._halvings += 1
            raise
        else:
            self._most = min(self._jobs, self._most + 1)
        finally:
            self._open -= 1
            self._freed.set()


@dataclass(frozen=True)
class Dialect:
    """Builds the API request bodies for one model, using only the features that its provider supports.

    Streams and batches both use it.
    """

    model_id: str
    capabilities: Capabilities
    api_version: str = ""
    """The version to ask for in place of the SDK's, at a cloud that takes it in the body."""

    def params(self, request: Request) -> Json:
        """Return the body of a call to the Messages API."""
        params: Json = {
            "model": self.model_id,
            "max_tokens": request.max_tokens,
            "system": self._system(request),
            "messages": request.messages,
        }
        if self.api_version:
            params["extra_body"] = {"anthropic_version": self.api_version}
        if request.grows and self.capabilities.caches_by_itself:
            params["cache_control"] = _CACHE_MARK
        elif request.grows:
            *earlier, last = request.messages
            params["messages"] = [*earlier, last | {"content": _cached(last["content"])}]
        if request.schema and self.capabilities.enforces_schemas:
            params["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        if request.tools:
            params["tools"] = request.tools
        return params

    def _system(self, request: Request) -> list[Json]:
        """Return the system prompt as blocks, marked for caching.

        If the provider does not enforce schemas, the reply's schema is added to the instructions as text.
        """
        instructions = request.instructions
        if request.schema and not self.capabilities.enforces_schemas:
            instructions += f"\n\n{request.schema_in_words}"
        return _cached([{"type": "text", "text": text} for text in (instructions, request.shared) if text])


def _cached(content: str | list[Json]) -> list[Json]:
    """Return the content as blocks, with a mark on the last that caches the prompt up to there."""
    *earlier, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*earlier, last | {"cache_control": _CACHE_MARK}]


class StreamingTransport:
    """Streams each request as soon as the limits allow, and tries it again where that may help."""

    def __init__(self, client: Client, dialect: Dialect, budget: Budget, jobs: int) -> None:
        self.client, self.model, self.usage = client, budget.spent.model, budget.spent
        self._budget = budget
        self._throttle = Throttle(jobs)
        self._dialect = dialect
        self._cached: dict[str, asyncio.Event] = {}
        self._fatal: FatalError | None = None

    async def ask(self, request: Request, caller: Caller) -> Answer:
        return await with_retries(lambda: self._try(request, caller), caller)

    async def _try(self, request: Request, caller: Caller) -> Answer:
        """Send a request once and return its answer, after waiting for the prompt cache, budget and throttle.

        If another request has met a fatal error, that error is raised and nothing is sent.
        """
        most = self._budget.most_cost(request.tokens, request.max_tokens)
        async with self._turn(request) as begun, self._budget.reserve(most), self._throttle.slot():
            if self._fatal:
                raise self._fatal
            try:
                return await self._stream(request, caller, begun)
            except FatalError as error:
                self._fatal = error
                raise

    @asynccontextmanager
    async def _turn(self, request: Request) -> AsyncIterator[asyncio.Event]:
        """Delay a request until the first request with the same shared prompt has begun to get its answer.

        Only from then on can that prompt be read from the cache; one too short to cache causes no delay. It
        yields the event that later requests wait for, which the caller sets when its response begins.
        """
        key = request.instructions + request.shared
        if key in self._cached and request.shared_tokens >= SHORTEST_CACHED:
            await self._cached[key].wait()
        begun = self._cached.setdefault(key, asyncio.Event())
        try:
            yield begun
        finally:
            begun.set()

    async def _stream(self, request: Request, caller: Caller, begun: asyncio.Event) -> Answer:
        """Stream one answer and count its tokens, also if it fails on the way."""
        incoming, started = Incoming(), monotonic()
        caller.tell(_("waiting for the model"))
        try:
            async with asyncio.timeout(LONGEST_STREAM):
                await self._receive(self._dialect.params(request), incoming, caller, begun)
        except TimeoutError:
            raise ServiceError(_("the reply took more than half an hour")) from None
        except Exception as error:
            if isinstance(error, anthropic.APITimeoutError) and not isinstance(
                error.__cause__, httpx2.ConnectTimeout
            ):
                caller.patience -= caller.longest_silence
                raise Transient(_("the model service went silent")) from None
            # The SDK fails on a closing event without usage, by when the reply is whole.
            if not (isinstance(error, AttributeError) and incoming.stop_reason):
                raise explain(error, self.client, self._dialect.model_id) from None
        finally:
            if incoming.message is not None:
                used = self._count(request, incoming)
                _log.info(
                    "%s: %s after %.1f s, %s",
                    caller.subject,
                    incoming.stop_reason,
                    monotonic() - started,
                    used,
                )
        if not incoming.stop_reason:
            raise Transient(_("the reply ended early"))
        if incoming.stop_reason == OFF_SCHEMA:
            raise Transient(_("the reply did not keep to the schema"))
        return answer_of(incoming.message)

    async def _receive(self, params: Json, incoming: Incoming, caller: Caller, begun: asyncio.Event) -> None:
        """Read the stream into `incoming`, and tell the caller of its progress twice a second."""
        # The socket is timed, and not the events: hidden thinking sends only pings, which the SDK drops.
        timeout = httpx2.Timeout(caller.longest_silence, connect=_LONGEST_CONNECT)
        told = -math.inf
        async with self.client.messages.stream(**params, timeout=timeout) as stream:
            async for event in stream:
                incoming.take(event, stream.current_message_snapshot)
                begun.set()
                if (now := monotonic()) - told > 0.5:
                    told = now
                    writing = _("writing, about {count:,} tokens").format(count=incoming.written)
                    caller.tell(writing if incoming.written else _("thinking"))

    def _count(self, request: Request, incoming: Incoming) -> Usage:
        """Add a stream's tokens to the run's usage, and return them."""
        used = incoming.usage(request, self.model)
        self.usage.add_streamed(used)
        if not incoming.stop_reason:
            # A broken stream is paid for too, and its hidden thinking may have filled all its room.
            self._budget.uncounted += self._budget.most_cost(0, max(0, request.max_tokens - used.output))
        return used
