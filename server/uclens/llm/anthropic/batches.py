"""Sends requests through the Message Batches API, at half the price.

Each use case asks as it would of the streaming service. Once all are waiting, their requests go out as a
batch; repairs make up the next. A request's `custom_id` follows from what it is for, so a run that is started
again asks the same and finds the answers in the recorded batches.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self, TypeVar

from uclens.errors import InputError
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.anthropic.client import Transient, answer_of, explain, usage_of
from uclens.llm.anthropic.streaming import with_retries
from uclens.llm.batch_keys import BatchKeys, is_inherited
from uclens.llm.batch_record import SentBatch
from uclens.llm.cost import Budget, Usage
from uclens.llm.provider import Batching
from uclens.llm.request import Answer, Caller, Rejected, Request, ServiceError, Unanswered
from uclens.project.lock import UseCaseLock

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

T = TypeVar("T")
MOST_REQUESTS, MOST_BYTES = 100_000, 250_000_000
TRIES = 3
_LONGEST_POLL = 60
_CLOCK_SKEW = timedelta(minutes=10)

_log = logging.getLogger(__name__)


@dataclass
class _Entry:
    """A request that waits for its result."""

    request: Request
    caller: Caller
    result: "asyncio.Future[Any]"


class BatchTransport:
    """Gathers a run's requests into batches, and picks up those that an earlier run sent."""

    def __init__(
        self, client: "AsyncAnthropic", model: str, max_cost: float | None, batching: Batching
    ) -> None:
        self.client, self.model, self.record = client, model, batching.record
        self.usage = Usage(model, batch=True)
        self._batching = batching
        self._budget = Budget(self.usage, max_cost)
        self._keys = BatchKeys(self.record, model)
        self._asked: set[str] = set()
        self._pending: dict[str, _Entry] = {}
        self._results: dict[str, Any] = {}
        self._fetched: set[str] = set()
        self._lock = UseCaseLock(self.record.project.root, "batch", "")

    async def __aenter__(self) -> Self:
        if not self._lock.acquire():
            raise InputError(_("another --batch run is working on this project"))
        self.record.load()
        self._driver = asyncio.create_task(self._drive())
        return self

    async def __aexit__(self, *_error: object) -> None:
        self._driver.cancel()
        await asyncio.wait([self._driver])
        self._lock.release()

    async def ask(self, request: Request, caller: Caller) -> Answer:
        cause = ""
        for attempt in range(TRIES):
            key = self._keys.key(caller.subject, request, attempt)
            self._announce_if_sent_again(caller.subject, key)
            entry = self._pending[key] = _Entry(request, caller, asyncio.get_running_loop().create_future())
            try:
                result = await entry.result
            finally:
                self._pending.pop(key, None)
            if result.type == "succeeded":
                self.usage.add(usage_of(result.message, self.model))
                return replace(answer_of(result.message), is_inherited=is_inherited(key))
            if result.type == "canceled":
                raise ServiceError(_("its request in the batch was cancelled"))
            cause = _("its request in the batch expired")
            if result.type == "errored":
                error = result.error.error
                cause = _("the model service answered {status}: {detail}").format(
                    status=error.type, detail=one_line(error.message)
                )
                if error.type not in ("api_error", "overloaded_error", "rate_limit_error", "timeout_error"):
                    raise ServiceError(cause)
        raise ServiceError(_("{cause}; gave up after {tries} tries").format(cause=cause, tries=TRIES))

    def _announce_if_sent_again(self, subject: str, key: str) -> None:
        recorded = [] if subject in self._asked else self.record.keys_of(subject)
        self._asked.add(subject)
        if recorded and key not in recorded:
            message = _("{subject} changed after its batch was sent, so it is asked for again.")
            self._batching.say(message.format(subject=subject))

    async def _drive(self) -> None:
        while True:
            await asyncio.sleep(0.02)
            waiting = {key: entry for key, entry in self._pending.items() if not entry.result.done()}
            if not waiting or len(waiting) < self._batching.active():
                continue
            try:
                await self._round(waiting)
            except Exception as error:
                recorded = {key for batch in self.record.batches for key in batch.entries}
                for key, entry in waiting.items():
                    if not entry.result.done():
                        self.record.unread |= {entry.caller.subject} if key in recorded else set()
                        entry.result.set_exception(error)

    async def _round(self, waiting: dict[str, _Entry]) -> None:
        for batch in [batch for batch in self.record.batches if batch.id is None]:
            await self._recover(batch)
        recorded = {
            key for batch in self.record.batches if batch.id not in self._fetched for key in batch.entries
        }
        new = {
            key: entry for key, entry in waiting.items() if key not in recorded and key not in self._results
        }
        await self._send(self._affordable(new, alone=len(new) == len(waiting)))
        for batch in list(self.record.batches):
            if batch.id and batch.id not in self._fetched and not waiting.keys().isdisjoint(batch.entries):
                await self._fetch(batch, batch.id, [waiting[key] for key in batch.entries if key in waiting])
        for key, entry in waiting.items():
            if key in self._results and not entry.result.done():
                entry.result.set_result(self._results.pop(key))

    def _affordable(self, new: dict[str, _Entry], *, alone: bool) -> dict[str, _Entry]:
        """Those that fit the budget. The rest wait for the true cost of what is ahead of them."""
        chosen, reserved = {}, 0.0
        for key, entry in new.items():
            most = entry.request.most_usage(self.model, batch=True).cost or 0
            if self._budget.fits(reserved + most) and (alone or self._budget.limit is None):
                chosen[key], reserved = entry, reserved + most
            elif alone and not chosen:
                entry.result.set_exception(self._budget.refusal(most))
        return chosen

    async def _send(self, entries: dict[str, _Entry]) -> None:
        """As one batch or, where that is too much for the service, as several."""
        if not entries:
            return
        requests = [
            {"custom_id": key, "params": entry.request.params(self.model)} for key, entry in entries.items()
        ]
        if len(entries) == 1:
            await self._send_whole(entries, requests)
            return
        if len(entries) <= MOST_REQUESTS and len(json.dumps(requests)) <= MOST_BYTES:
            # If its size was not the cause, the first entry to go alone is rejected too.
            with suppress(Rejected):
                await self._send_whole(entries, requests)
                return
        pairs = list(entries.items())
        middle = len(pairs) // 2
        await self._send(dict(pairs[:middle]))
        await self._send(dict(pairs[middle:]))

    async def _send_whole(self, entries: dict[str, _Entry], requests: Any) -> None:
        batch = self.record.intend({key: entry.caller.subject for key, entry in entries.items()})
        try:
            await self._create(batch, requests)
        except Unanswered:
            raise  # The batch may exist all the same, and the next run looks for it.
        except ServiceError:
            self.record.drop(batch)
            raise
        _log.info("sent batch %s with %d requests", batch.id, batch.size)

    async def _create(self, batch: SentBatch, requests: Any) -> None:
        tried = False

        async def create() -> None:
            nonlocal tried
            batch.id = await self._find(batch) if tried else None
            tried = True
            batch.id = batch.id or (await self.client.messages.batches.create(requests=requests)).id

        await self._call(create)
        self.record.save()

    async def _find(self, batch: SentBatch) -> str | None:
        """The batch that was created for a record that never got its id. A wrong guess only costs time."""
        known = {other.id for other in self.record.batches}
        async for candidate in self.client.messages.batches.list(limit=100):
            if candidate.created_at < batch.sent_at - _CLOCK_SKEW:
                break
            if (
                candidate.id not in known
                and sum(candidate.request_counts.model_dump().values()) == batch.size
            ):
                return candidate.id
        return None

    async def _recover(self, batch: SentBatch) -> None:
        batch.id = await self._call(lambda: self._find(batch))
        if batch.id:
            self.record.save()
        else:
            self.record.drop(batch)

    async def _fetch(self, batch: SentBatch, batch_id: str, entries: list[_Entry]) -> None:
        import anthropic

        async def poll() -> bool:
            # The service forgets a batch after a month. Its requests are then sent again.
            with suppress(anthropic.NotFoundError):
                if (await self.client.messages.batches.retrieve(batch_id)).processing_status != "ended":
                    return False
                async for line in await self.client.messages.batches.results(batch_id):
                    self._results |= {line.custom_id: line.result} if line.custom_id in batch.entries else {}
            return True

        for entry in entries:
            entry.caller.tell(_("waiting for batch {id}").format(id=batch_id))
        pause = 0.2
        while not await self._call(poll):
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL)
        self._fetched.add(batch_id)

    async def _call(self, call: Callable[[], Awaitable[T]]) -> T:
        import anthropic
        import httpx2

        async def attempt() -> T:
            try:
                return await call()
            except httpx2.TransportError:
                raise Transient(_("the connection to the model service failed")) from None
            except anthropic.AnthropicError as error:
                raise explain(error, self.client, self.model) from None

        return await with_retries(attempt, Caller("", self.record.project.settings.uclens.max_wait_seconds))
