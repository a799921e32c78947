"""Claude as a provider: from the Anthropic API, or through a cloud."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import cast

from anthropic import AsyncAnthropic

from uclens.errors import InputError
from uclens.i18n import _
from uclens.llm.anthropic.batches import BatchTransport
from uclens.llm.anthropic.client import Client, anthropic_client
from uclens.llm.anthropic.clouds import CLOUDS
from uclens.llm.anthropic.dialect import Dialect
from uclens.llm.anthropic.headers import drop_custom_headers
from uclens.llm.anthropic.streaming import StreamingTransport
from uclens.llm.connection import ANTHROPIC, Connection
from uclens.llm.provider import Batching
from uclens.llm.request import Transport


@dataclass(frozen=True)
class ClaudeProvider:
    """A client with credentials, which serves one transport and is closed with it.

    A cloud has no batches, and has its own model ids and prices.
    """

    name: str
    client: Client

    @asynccontextmanager
    async def transport(
        self, model: str, jobs: int = 1, max_cost: float | None = None, batching: Batching | None = None
    ) -> AsyncIterator[Transport]:
        async with self.client:
            if batching is None:
                yield StreamingTransport(self.client, model, jobs, max_cost, self._dialect(model))
            elif self.name == ANTHROPIC:
                client = cast(AsyncAnthropic, self.client)
                async with BatchTransport(client, model, max_cost, batching) as batches:
                    yield batches
            else:
                message = _("{provider} has no batches; run without --batch")
                raise InputError(message.format(provider=self.name))

    def _dialect(self, model: str) -> Dialect:
        """Bedrock serves a model through an inference profile, of which every region has the global one."""
        if self.name == ANTHROPIC:
            return Dialect(model)
        model = model.removeprefix(f"{self.name}/")
        if self.name == "bedrock" and model.startswith("claude-"):
            model = f"global.anthropic.{model}"
        return Dialect(model, caches_by_itself=False)


def find_claude(connection: Connection) -> ClaudeProvider | None:
    """A cloud's login may take seconds, so call this on a thread."""
    name = connection.provider_name
    client: Client | None
    if name in CLOUDS:
        client = CLOUDS[name]()
        drop_custom_headers(client)
    elif not (client := anthropic_client(connection)):
        return None
    _resource = client.messages  # Imported on first use, which should be here too.
    return ClaudeProvider(name, client)
