"""The one place that decides who answers a request."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

from uclens.errors import InputError
from uclens.i18n import _
from uclens.llm.batch_record import BatchRecord, SentBatch
from uclens.llm.request import PROVIDERS, Connection, Transport


@dataclass(frozen=True)
class Batching:
    """What a transport needs in order to send a run's requests as batches."""

    record: BatchRecord
    active: Callable[[], int]
    """Counts the use cases that may still ask."""
    say: Callable[[str], None]


class Provider(Protocol):
    """A model service that the user has credentials for."""

    def transport(
        self, model: str, jobs: int = 1, max_cost: float | None = None, batching: Batching | None = None
    ) -> AbstractAsyncContextManager[Transport]: ...


async def find_provider(connection: Connection) -> Provider | None:
    """None without an Anthropic key. A cloud that the user chose raises, saying what it lacks.

    A provider is imported only here, as its SDK is slow to load.
    """
    if (name := connection.provider_name) not in PROVIDERS:
        message = _("“{name}” is no provider; UCLENS_PROVIDER and the editor's setting take {names}")
        raise InputError(message.format(name=name, names=", ".join(PROVIDERS)))
    await _load_claude()
    from uclens.llm.anthropic.provider import find_claude

    return await asyncio.to_thread(find_claude, connection)


async def cancel_batch(connection: Connection, record: BatchRecord, batch: SentBatch) -> bool:
    """False if it may still be running: there is no key, or the service does not know it by its id."""
    await _load_claude()
    from uclens.llm.anthropic.batches import BatchService
    from uclens.llm.anthropic.client import anthropic_client

    if not (client := await asyncio.to_thread(anthropic_client, connection)):
        return False
    async with client:
        return await BatchService(client, record).cancel(batch)


async def _load_claude() -> None:
    """The import takes over a second, so it happens on a thread."""
    await asyncio.to_thread(import_module, "uclens.llm.anthropic.provider")
