"""Streams requests to the Messages API, within limits of time, concurrency and cost."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from uclens.i18n import _
from uclens.llm.anthropic.client import Transient, answer_of, explain, usage_of
from uclens.llm.cost import Budget, Usage, estimate_tokens
from uclens.llm.request import Answer, Caller, FatalError, Request, ServiceError, Unanswered

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

T = TypeVar("T")
TRIES = 5
SHORTEST_CACHED = 512
"""No model caches a prompt of fewer tokens."""
LONGEST_STREAM = 30 * 60
_FIRST_PAUSE = 0.5

_log = logging.getLogger(__name__)


async def with_retries(attempt: Callable[[], Awaitable[T]], caller: Caller) -> T:
    tries = 0
    while True:
        try:
            return await attempt()
        except Transient as error:
            tries += 1
            # Jitter keeps the agents that failed together from coming back together.
            pause = min(_FIRST_PAUSE * 3 ** (tries - 1) * random.uniform(1, 1.5), caller.patience / 10)
            if error.wait and error.wait > caller.patience:
                message = _("{cause}; it asks for a wait of {seconds:.0f} s, more than max_wait_seconds")
                raise Unanswered(message.format(cause=error, seconds=error.wait)) from None
            if tries == TRIES or caller.patience <= 0:
                raise Unanswered(
                    _("{cause}; gave up after {tries} tries").format(cause=error, tries=tries)
                ) from None
            pause = max(pause, error.wait or 0)
            caller.tell(_("{cause}; trying again in {seconds:.0f} s").format(cause=error, seconds=pause))
            _log.info("%s: try %d failed; waiting %.1f s", caller.subject, tries, pause)
            caller.patience -= pause
            await asyncio.sleep(pause)


class StreamingTransport:
    """Streams each request at once, and tries it again where that may help."""

    def __init__(
        self, client: "AsyncAnthropic", model: str, jobs: int, max_cost: float | None = None
    ) -> None:
        self.client, self.model = client, model
        self.usage = Usage(model)
        self._budget = Budget(self.usage, max_cost)
        self._most, self._open = jobs, 0
        self._freed = asyncio.Event()
        self._cached: dict[str, asyncio.Event] = {}
        self._fatal: FatalError | None = None

    async def ask(self, request: Request, caller: Caller) -> Answer:
        return await with_retries(lambda: self._try(request, caller), caller)

    async def _try(self, request: Request, caller: Caller) -> Answer:
        most = request.most_usage(self.model).cost or 0
        async with self._turn(request) as begun, self._budget.reserve(most), self._slot():
            if self._fatal:
                raise self._fatal
            try:
                return await self._stream(request, caller, begun)
            except Transient as error:
                self._most = max(1, min(self._most, self._open) // 2) if error.crowded else self._most
                raise
            except FatalError as error:
                self._fatal = error
                raise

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

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        while self._open >= self._most:
            self._freed.clear()
            await self._freed.wait()
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1
            self._freed.set()

    async def _stream(self, request: Request, caller: Caller, begun: asyncio.Event) -> Answer:
        import anthropic

        # Half of what is left, so that a stall leaves time for another try.
        silence = caller.patience / 2
        started = told = monotonic()
        message: Any = None
        written = 0
        caller.tell(_("waiting for the model"))
        try:
            async with (
                asyncio.timeout(silence) as quiet,
                self.client.messages.stream(**request.params(self.model)) as stream,
            ):
                async for event in stream:
                    message = stream.current_message_snapshot
                    begun.set()
                    written += estimate_tokens(event.text) if event.type == "text" else 0
                    if (now := monotonic()) - started > LONGEST_STREAM:
                        raise ServiceError(_("the reply took more than half an hour"))
                    quiet.reschedule(asyncio.get_running_loop().time() + silence)
                    if now - told > 0.5:
                        told = now
                        caller.tell(
                            _("writing, about {count:,} tokens").format(count=written)
                            if written
                            else _("thinking")
                        )
        except (TimeoutError, anthropic.APITimeoutError):
            caller.patience -= silence
            raise Transient(_("the model service went silent")) from None
        except (anthropic.AnthropicError, RuntimeError, ValueError) as error:
            raise explain(error, self.client, self.model) from None
        finally:
            if message is not None:
                used = usage_of(message, self.model)
                # A broken stream is paid for too, and never says how much it wrote.
                used.output = used.output if message.stop_reason else max(used.output, written)
                self.usage.add(used)
                seconds = monotonic() - started
                _log.info("%s: %s after %.1f s, %s", caller.subject, message.stop_reason, seconds, used)
        if message is None or not message.stop_reason:
            raise Transient(_("the reply ended early"))
        return answer_of(message)
