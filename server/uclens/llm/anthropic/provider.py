"""Claude as a provider: from the Anthropic API, or through a cloud."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic


@dataclass(frozen=True)
class AnthropicProvider:
    """A client with credentials, which serves one transport and is closed with it."""

    client: "AsyncAnthropic"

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


@dataclass(frozen=True)
class CloudProvider:
    """The same through a cloud, which has no batches, and its own model ids and prices."""

    name: str
    client: Client

    @asynccontextmanager
    async def transport(
        self, model: str, jobs: int = 1, max_cost: float | None = None, batching: Batching | None = None
    ) -> AsyncIterator[Transport]:
        async with self.client:
            if batching:
                raise InputError(
                    _("{provider} has no batches; run without --batch").format(provider=self.name)
                )
            dialect = Dialect(self._model_id(model), caches_by_itself=False)
            yield StreamingTransport(self.client, model, jobs, max_cost, dialect)

    def _model_id(self, model: str) -> str:
        """Bedrock serves a model through an inference profile, of which every region has the global one."""
        model = model.removeprefix(f"{self.name}/")
        return (
            f"global.anthropic.{model}" if self.name == "bedrock" and model.startswith("claude-") else model
        )


async def find_claude(connection: Connection) -> AnthropicProvider | CloudProvider | None:
    """The import takes over a second, and a cloud's login may take longer, so this happens on a thread."""
    return await asyncio.to_thread(_find, connection)


def _find(connection: Connection) -> AnthropicProvider | CloudProvider | None:
    name = connection.provider_name
    provider: AnthropicProvider | CloudProvider
    if name in CLOUDS:
        provider = CloudProvider(name, CLOUDS[name]())
        drop_custom_headers(provider.client)
    elif name != ANTHROPIC:
        message = _("“{name}” is no provider; UCLENS_PROVIDER and the editor's setting take {names}")
        raise InputError(message.format(name=name, names=", ".join([ANTHROPIC, *CLOUDS])))
    elif client := anthropic_client(connection):
        provider = AnthropicProvider(client)
    else:
        return None
    _resource = provider.client.messages  # Imported on first use, which should be here too.
    return provider
