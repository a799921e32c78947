"""Streams requests to the Messages API, within limits of time, concurrency and cost."""

import asyncio
import logging
import math
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any

import anthropic
import httpx2
from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex
from anthropic.types import Usage as Counts

from uclens.i18n import _
from uclens.llm import FatalError, Rejected, ServiceError
from uclens.llm.anthropic.errors import OFF_SCHEMA, Transient, explain, with_retries
from uclens.llm.cost import Budget, Usage, estimate_tokens
from uclens.llm.request import Answer, Caller, Json, Request

_OF_SCHEMAS = re.compile(r"output_config|output_format|structured.?output|\.strict\b", re.I)
Client = AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex
SHORTEST_CACHED = 512
"""No model caches a prompt of fewer tokens."""
LONGEST_STREAM = 30 * 60
_LONGEST_CONNECT = 5

_log = logging.getLogger(__name__)


def answer_of(message: Any) -> Answer:
    """Blocks are kept as they came, because the API refuses a conversation whose earlier turns changed."""
    return Answer([block.to_dict(exclude_none=True) for block in message.content], message.stop_reason)


def usage_of(message: Any, model: str) -> Usage:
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
    """What has come so far, and what that costs even if the stream breaks or gives no usage."""

    def __init__(self) -> None:
        self.message: Any = None
        self.written = 0
        """Estimated tokens of text and tool calls."""
        self._thought = 0
        self._is_counted = False

    @property
    def stop_reason(self) -> str | None:
        return self.message.stop_reason if self.message else None

    def take(self, event: Any, message: Any) -> None:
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
        used = usage_of(self.message, model)
        if not (used.input or used.cached):
            used.fresh = request.tokens
        if not self._is_counted:
            used.output = max(used.output, self.written + self._thought)
        return used


class Throttle:
    """Halves when the service is crowded, and grows back by one with each answer."""

    def __init__(self, jobs: int) -> None:
        self._jobs = self._most = jobs
        self._open = self._halvings = 0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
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


@dataclass
class Dialect:
    """What one service takes, as far as a run has learnt."""

    model_id: str
    takes_schemas: bool = True
    caches_by_itself: bool = True

    def params(self, request: Request) -> Json:
        params = (request if self.takes_schemas else request.without_schemas()).params(self.model_id)
        if not self.caches_by_itself and (mark := params.pop("cache_control", None)):
            *earlier, last = params["messages"]
            content = last["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            marked = [*blocks[:-1], {**blocks[-1], "cache_control": mark}]
            params["messages"] = [*earlier, {**last, "content": marked}]
        return params

    def learn(self, refusal: str) -> None:
        if _OF_SCHEMAS.search(refusal):
            self.takes_schemas = False
        if "cache_control" in refusal:
            self.caches_by_itself = False


class StreamingTransport:
    """Streams each request at once, and tries it again where that may help."""

    def __init__(
        self,
        client: Client,
        model: str,
        jobs: int,
        max_cost: float | None = None,
        dialect: Dialect | None = None,
    ) -> None:
        self.client, self.model = client, model
        self.usage = Usage(model)
        self._budget = Budget(self.usage, max_cost)
        self._throttle = Throttle(jobs)
        self._dialect = dialect or Dialect(model)
        self._cached: dict[str, asyncio.Event] = {}
        self._fatal: FatalError | None = None

    async def ask(self, request: Request, caller: Caller) -> Answer:
        return await with_retries(lambda: self._try(request, caller), caller)

    async def _try(self, request: Request, caller: Caller) -> Answer:
        most = request.most_usage(self.model).cost or 0
        async with self._turn(request) as begun, self._budget.reserve(most), self._throttle.slot():
            if self._fatal:
                raise self._fatal
            try:
                return await self._in_its_dialect(request, caller, begun)
            except FatalError as error:
                self._fatal = error
                raise

    async def _in_its_dialect(self, request: Request, caller: Caller, begun: asyncio.Event) -> Answer:
        """A request that is refused costs nothing, so it is sent again without the part that was named."""
        while True:
            params = self._dialect.params(request)
            try:
                return await self._stream(request, params, caller, begun)
            except Rejected as refusal:
                self._dialect.learn(str(refusal))
                if self._dialect.params(request) == params:
                    raise
                _log.info("%s: asking again with %s", caller.subject, self._dialect)

    @asynccontextmanager
    async def _turn(self, request: Request) -> AsyncIterator[asyncio.Event]:
        """A cache entry can be read once the response that writes it has begun; the others wait for that."""
        key = request.instructions + request.shared
        if key in self._cached and request.shared_tokens >= SHORTEST_CACHED:
            await self._cached[key].wait()
        begun = self._cached.setdefault(key, asyncio.Event())
        try:
            yield begun
        finally:
            begun.set()

    async def _stream(self, request: Request, params: Json, caller: Caller, begun: asyncio.Event) -> Answer:
        incoming, started = Incoming(), monotonic()
        caller.tell(_("waiting for the model"))
        try:
            async with asyncio.timeout(LONGEST_STREAM):
                await self._receive(params, incoming, caller, begun)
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
        used = incoming.usage(request, self.model)
        self.usage.add(used)
        if not incoming.stop_reason:
            # A broken stream is paid for too, and its hidden thinking may have filled all its room.
            self._budget.uncounted += (
                Usage(self.model, output=max(0, request.max_tokens - used.output)).cost or 0
            )
        return used
