"""The calls of the Message Batches API, each with its retries."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import httpx2
from anthropic import AnthropicError, AsyncAnthropic, NotFoundError

from uclens.i18n import _
from uclens.llm.anthropic.errors import Transient, explain
from uclens.llm.anthropic.streaming import with_retries
from uclens.llm.batch_record import BatchRecord, SentBatch
from uclens.llm.request import Caller

T = TypeVar("T")
_CLOCK_SKEW = timedelta(minutes=10)


class Gone(Exception):
    """The service has archived a batch, or forgotten it."""


@dataclass
class BatchService:
    """Creates, finds, reads and cancels the batches of one record."""

    client: AsyncAnthropic
    record: BatchRecord
    model: str = ""

    async def create(self, batch: SentBatch, requests: Any) -> None:
        tried = False

        async def create() -> None:
            nonlocal tried
            batch.id = await self._find(batch) if tried else None
            tried = True
            batch.id = batch.id or (await self.client.messages.batches.create(requests=requests)).id

        await self._call(create)
        self.record.save()

    async def recover(self, batch: SentBatch) -> None:
        batch.id = await self._call(lambda: self._find(batch))
        if batch.id:
            self.record.save()
        else:
            self.record.drop(batch)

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
                batch.is_guess = True
                return candidate.id
        return None

    async def results(self, batch_id: str) -> dict[str, Any] | None:
        """By `custom_id`, or None while the batch runs. Raises `Gone`."""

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
        """False where its id is not certain: a guess could be a colleague's batch in the same account."""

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
        async def attempt() -> T:
            try:
                return await call()
            except httpx2.TransportError:
                raise Transient(_("the connection to the model service failed")) from None
            except AnthropicError as error:
                raise explain(error, self.client, self.model) from None

        return await with_retries(attempt, Caller("", self.record.project.settings.uclens.max_wait_seconds))
