"""The Anthropic API as a provider."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from uclens.llm.anthropic.batches import BatchTransport
from uclens.llm.anthropic.client import Client, open_client
from uclens.llm.anthropic.streaming import StreamingTransport
from uclens.llm.connection import Connection
from uclens.llm.provider import Batching
from uclens.llm.request import Transport


@dataclass(frozen=True)
class AnthropicProvider:
    """A client with credentials, which serves one transport and is closed with it."""

    client: Client

    @asynccontextmanager
    async def transport(
        self, model: str, jobs: int = 1, max_cost: float | None = None, batching: Batching | None = None
    ) -> AsyncIterator[Transport]:
        async with self.client:
            if batching is None:
                yield StreamingTransport(self.client, model, jobs, max_cost)
            else:
                async with BatchTransport(self.client, model, max_cost, batching) as batches:
                    yield batches


async def find_anthropic(connection: Connection) -> AnthropicProvider | None:
    client = await open_client(connection)
    return AnthropicProvider(client) if client else None
