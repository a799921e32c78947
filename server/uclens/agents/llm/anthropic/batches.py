"""Sends requests through the Message Batches API, at half the price.

Each use case calls `ask`, as it does when streaming. Once all are waiting, their requests are sent as one
batch, and any repairs as the next. A request's `custom_id` is derived from its `purpose`, so a restarted run
computes the same ids and finds its answers in the batches that were already sent.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self, TypeVar

import httpx2
from anthropic import AnthropicError, AsyncAnthropic, NotFoundError

from uclens.agents.llm import ServiceError, Unanswered
from uclens.agents.llm.anthropic.errors import OFF_SCHEMA, Transient, explain, passing_cause, with_retries
from uclens.agents.llm.anthropic.streaming import Dialect, StreamingTransport, answer_of, usage_of
from uclens.agents.llm.batch_record import BatchRecord, SentBatch, entries_of
from uclens.agents.llm.cost import Budget
from uclens.agents.llm.provider import Batching
from uclens.agents.llm.request import Answer, Caller, Json, Request
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.workspace.transaction import UseCaseLock

T = TypeVar("T")
_CLOCK_SKEW = timedelta(minutes=10)
MOST_REQUESTS, MOST_BYTES = 100_000, 250_000_000
TRIES = 3
_LONGEST_POLL = 60

_log = logging.getLogger(__name__)


class Gone(Exception):
    """The service has archived a batch, or forgotten it."""


@dataclass
class BatchService:
    """Makes the API calls that create, find, read and cancel the batches in one `BatchRecord`."""

    client: AsyncAnthropic
    record: BatchRecord
    model: str = ""

    async def create(self, batch: SentBatch, requests: Any) -> None:
        """Create a batch at the service, and save its id in the record.

        A try that failed may still have created the batch, so a retry looks for it before sending it again.
        """
        tried = False

        async def create() -> None:
            nonlocal tried
            batch.id = await self._find(batch) if tried else None
            tried = True
            batch.id = batch.id or (await self.client.messages.batches.create(requests=requests)).id

        await self._call(create)
        self.record.save()

    async def recover(self, batch: SentBatch) -> None:
        """Look for the id of a batch that was recorded without one, and drop it if it was never created."""
        batch.id = await self._call(lambda: self._find(batch))
        if batch.id:
            self.record.save()
        else:
            self.record.drop(batch)

    async def _find(self, batch: SentBatch) -> str | None:
        """Guess the id of a batch from when it was sent and its size, or return None if nothing fits.

        A wrong guess only costs time, because that batch's results have other `custom_id`s.
        """
        known = {other.id for other in self.record.batches}
        async for candidate in self.client.messages.batches.list(limit=100):
            if candidate.created_at < batch.sent_at - _CLOCK_SKEW:
                break
            if (
                candidate.id not in known
                and sum(candidate.request_counts.model_dump().values()) == batch.size
            ):
                batch.is_guess = True
                return candidate.id
        return None

    async def results(self, batch_id: str) -> dict[str, Any] | None:
        """Return a batch's results by `custom_id`, or None while it runs. Raise `Gone` if they are lost."""

        async def poll() -> dict[str, Any] | None:
            try:
                state = await self.client.messages.batches.retrieve(batch_id)
                if state.archived_at:
                    raise Gone
                if state.processing_status != "ended":
                    return None
                lines = await self.client.messages.batches.results(batch_id)
                return {line.custom_id: line.result async for line in lines}
            except NotFoundError:
                raise Gone from None

        return await self._call(poll)

    async def cancel(self, batch: SentBatch) -> bool:
        """Cancel a batch if it is still running, and tell whether it is known to have stopped.

        A batch whose id is not certain is left alone, since a guess could be a colleague's batch in the same
        account.
        """

        async def cancel(batch_id: str) -> bool:
            try:
                if (await self.client.messages.batches.retrieve(batch_id)).processing_status == "in_progress":
                    await self.client.messages.batches.cancel(batch_id)
            except NotFoundError:
                return False
            return True

        if not (batch_id := batch.id) or batch.is_guess:
            return False
        return await self._call(lambda: cancel(batch_id))

    async def _call(self, call: Callable[[], Awaitable[T]]) -> T:
        """Await an API call and return its result, retrying transient failures.

        The SDK's exceptions are raised as `ServiceError`, with a message for the user.
        """

        async def attempt() -> T:
            try:
                return await call()
            except httpx2.TransportError:
                raise Transient(_("the connection to the model service failed")) from None
            except AnthropicError as error:
                raise explain(error, self.client, self.model) from None

        return await with_retries(attempt, Caller("", self.record.project.settings.uclens.max_wait_seconds))


@dataclass
class _Entry:
    """A request that waits for its result, with the use case that asked."""

    request: Request
    caller: Caller
    result: "asyncio.Future[Any]"


class BatchTransport:
    """Gathers a run's requests into batches, and picks up those that an earlier run sent."""

    def __init__(
        self, client: AsyncAnthropic, dialect: Dialect, budget: Budget, jobs: int, batching: Batching
    ) -> None:
        model = dialect.model_id
        self.model, self.record, self._dialect = model, batching.record, dialect
        self._service = BatchService(client, self.record, model)
        self.usage = budget.spent
        self._streaming = StreamingTransport(client, dialect, budget, jobs)
        self._batching = batching
        self._budget = budget
        self._asked: set[str] = set()
        self._changed: set[str] = set()
        self._pending: dict[str, _Entry] = {}
        self._results: dict[str, Any] = {}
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
        """Queue a request for a batch, and return its answer once the batch has ended.

        After a transient failure the request is queued again for the next batch, up to `TRIES` tries in all.
        An urgent request is streamed instead.
        """
        if request.is_urgent:
            return await self._streaming.ask(request, caller)
        cause = ""
        for attempt in range(TRIES):
            key = self.record.key_for(caller.subject, request, attempt)
            self._announce_if_sent_again(caller.subject, key)
            entry = self._pending[key] = _Entry(request, caller, asyncio.get_running_loop().create_future())
            try:
                result = await entry.result
            finally:
                self._pending.pop(key, None)
            if result.type == "succeeded":
                self.usage.add(usage_of(result.message, self.model))
                if result.message.stop_reason != OFF_SCHEMA:
                    return answer_of(result.message)
            cause = passing_cause(result, self._service.client)
        raise ServiceError(_("{cause}; gave up after {tries} tries").format(cause=cause, tries=TRIES))

    def _announce_if_sent_again(self, subject: str, key: str) -> None:
        """Tell the user if a use case has changed since an earlier run sent its request in a batch.

        It has if the key of its first request is not among its recorded keys. It is then noted for
        `_cancel_outdated`.
        """
        recorded = [] if subject in self._asked else self.record.keys_of(subject)
        self._asked.add(subject)
        if recorded and key not in recorded:
            self._changed.add(subject)
            message = _("{subject} changed after its batch was sent, so it is asked for again.")
            self._batching.say(message.format(subject=subject))

    async def _drive(self) -> None:
        """Loop until cancelled, calling `_round` whenever every active use case is waiting for an answer.

        If a round fails, its exception is raised in each waiting call of `ask`.
        """
        while True:
            await asyncio.sleep(0.02)
            waiting = {key: entry for key, entry in self._pending.items() if not entry.result.done()}
            if not waiting or len(waiting) < self._batching.active():
                continue
            try:
                await self._round(waiting)
            except Exception as error:
                recorded = entries_of(self.record.batches)
                for key, entry in waiting.items():
                    if not entry.result.done():
                        if key in recorded:
                            self.record.unread.add(entry.caller.subject)
                        entry.result.set_exception(error)

    async def _round(self, waiting: dict[str, _Entry]) -> None:
        """Send the requests that are in no batch yet, wait for the batches, and hand out their results."""
        for batch in [batch for batch in self.record.batches if batch.id is None]:
            await self._service.recover(batch)
        await self._cancel_outdated()
        recorded = entries_of(self.record.running())
        new = {
            key: entry for key, entry in waiting.items() if key not in recorded and key not in self._results
        }
        await self._send(self._affordable(new, alone=len(new) == len(waiting)))
        for batch in self.record.running():
            if batch.id and not waiting.keys().isdisjoint(batch.entries):
                await self._fetch(batch, batch.id, [waiting[key] for key in batch.entries if key in waiting])
        for key, entry in waiting.items():
            if key in self._results and not entry.result.done():
                entry.result.set_result(self._results.pop(key))

    async def _cancel_outdated(self) -> None:
        """Cancel the batches whose use cases have all changed since, as nobody will read their results."""
        changed, self._changed = self._changed, set()
        for batch in self.record.only_for(changed):
            with suppress(ServiceError):  # The end of the run tries again, and says if it cannot.
                if await self._service.cancel(batch):
                    self.record.drop(batch)

    def _affordable(self, new: dict[str, _Entry], *, alone: bool) -> dict[str, _Entry]:
        """Return the new entries that can be sent now within the cost limit, each priced at its worst case.

        The others wait for a later round, when the real cost of earlier batches is known. `alone` says that
        no waiting entry was sent before; under a limit, nothing is chosen unless that is so. An entry that
        exceeds the limit with no other ahead of it fails with `OverBudget`.
        """
        chosen, reserved = {}, 0.0
        for key, entry in new.items():
            most = self._budget.most_cost(entry.request.tokens, entry.request.max_tokens, batch=True)
            if self._budget.fits(reserved + most) and (alone or self._budget.limit is None):
                chosen[key], reserved = entry, reserved + most
            elif alone and not chosen:
                entry.result.set_exception(self._budget.refusal(most))
        return chosen

    async def _send(self, entries: dict[str, _Entry]) -> None:
        """Send the entries in as few batches as the API's limits allow, recording each before it is sent."""
        requests = []
        for key, entry in entries.items():
            requests.append({"custom_id": key, "params": self._dialect.params(entry.request)})
        for part in _within_limits(requests):
            keys = [request["custom_id"] for request in part]
            batch = self.record.intend({key: entries[key].caller.subject for key in keys})
            try:
                await self._service.create(batch, part)
            except Unanswered:
                raise  # The batch may exist all the same, and the next run looks for it.
            except ServiceError:
                self.record.drop(batch)
                raise
            _log.info("sent batch %s with %d requests", batch.id, batch.size)

    async def _fetch(self, batch: SentBatch, batch_id: str, entries: list[_Entry]) -> None:
        """Wait for a batch to end, and keep its results. If they are lost, a later round asks again."""
        for entry in entries:
            entry.caller.tell(_("waiting for batch {id}").format(id=batch_id))
        pause = 0.2
        try:
            while (results := await self._service.results(batch_id)) is None:
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_POLL)
            self._results |= {key: result for key, result in results.items() if key in batch.entries}
        except Gone:
            message = _("The service no longer has the results of batch {id}, so they are asked for again.")
            self._batching.say(message.format(id=batch_id))
        self.record.ended.add(batch_id)


def _within_limits(requests: list[Json]) -> list[list[Json]]:
    """Divide requests into batches that keep to the API's limits on their number and their size."""
    parts: list[list[Json]] = []
    room = 0
    for request in requests:
        size = len(json.dumps(request))
        if size > room or len(parts[-1]) == MOST_REQUESTS:
            parts.append([])
            room = MOST_BYTES
        parts[-1].append(request)
        room -= size
    return parts
