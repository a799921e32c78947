"""Decides who answers a request, from the user's settings, and says what each provider can do."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from uclens.agents.llm.batch_record import BatchRecord, SentBatch
from uclens.agents.llm.request import Transport
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.secrets import header_secrets

if TYPE_CHECKING:
    from uclens.agents.llm.anthropic import ClaudeProvider

DEFAULT_MODEL = "claude-sonnet-5-6"
ANTHROPIC = "anthropic"
ANTHROPIC_API = "https://api.anthropic.com"
PROVIDERS = (ANTHROPIC, "bedrock", "vertex", "foundry")
_AWS_SECRETS = ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK")
_SHORTEST_HEADER_KEY = 16
"""A custom header counts as a secret from this length on.

A shorter one, such as a team's name, may also be part of a PATH that the tests need.
"""


@dataclass(frozen=True)
class Capabilities:
    """Lists the optional API features that a provider supports, which decide how its requests are built.

    The defaults work with every provider, so they are kept wherever support is uncertain.
    """

    enforces_schemas: bool = False
    """Whether the provider enforces a reply's schema. If not, the prompt has the schema."""
    caches_by_itself: bool = False
    """Whether one `cache_control` on the request caches the conversation. If not, the last block gets it."""
    has_batches: bool = False
    """Whether the provider has the Message Batches API, which `--batch` needs."""


_CAPABILITIES = {
    ANTHROPIC: Capabilities(enforces_schemas=True, caches_by_itself=True, has_batches=True),
    # Anything may stand behind another address. Batches have no plainer form, and are sent only on request.
    "gateway": Capabilities(has_batches=True),
    "bedrock": Capabilities(),
    "vertex": Capabilities(),
    "foundry": Capabilities(),
}


def capabilities_of(provider: str, address: str) -> Capabilities:
    """Look up what a provider can do. Anthropic's API at any address but its own counts as a gateway."""
    is_gateway = provider == ANTHROPIC and address.rstrip("/") != ANTHROPIC_API
    return _CAPABILITIES["gateway" if is_gateway else provider]


_RELEASED = {"claude-haiku-4-5": "20251001", "claude-sonnet-4-5": "20250929", "claude-opus-4-5": "20251101"}
"""The date in the id of each model that is also known by a name with none. Later models have no date."""
_DATED = re.compile(r"(claude-[\w-]+)-(\d{8})")
_BEFORE_4_7 = re.compile(r"claude-(?:3-|[a-z]+-4-(?:[0-6]|\d{8})(?!\d))")


def model_id(provider: str, model: str) -> str:
    """Return a provider's id for a model that has its Anthropic API name. Any other id stays as it is."""
    dated = _DATED.fullmatch(f"{model}-{_RELEASED[model]}" if model in _RELEASED else model)
    if provider == "vertex" and dated:
        return f"{dated[1]}@{dated[2]}"
    if provider == "bedrock" and model.startswith("claude-"):
        versioned = f"{dated[0]}-v1:0" if dated else f"{model}-v1" if model == "claude-opus-4-6" else model
        # A model is served through an inference profile, and the global one suits most regions.
        return f"global.anthropic.{versioned}"
    return model


def api_version(provider: str, model: str) -> str:
    """Return the API version to ask for, or nothing for the SDK's own, which Bedrock has from Claude 4.7."""
    return "bedrock-2023-05-31" if provider == "bedrock" and _BEFORE_4_7.search(model) else ""


@dataclass(frozen=True)
class Connection:
    """Holds the user's settings for reaching a model. What is unset comes from the environment."""

    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    model: str | None = None
    jobs: int | None = None
    provider: str | None = None

    @property
    def provider_name(self) -> str:
        """Return the provider that the editor's setting or else `UCLENS_PROVIDER` names, or Anthropic."""
        return (self.provider or os.environ.get("UCLENS_PROVIDER", "")).strip().lower() or ANTHROPIC

    def qualified(self, model: str) -> str:
        """Return a model's name with its cloud before it, as in `vertex/claude-opus-5-6`.

        A cloud has prices of its own, and this keeps its models from being found in Anthropic's price list.
        """
        name = self.provider_name
        return model if name == ANTHROPIC else f"{name}/{model.removeprefix(f'{name}/')}"

    def secrets(self) -> list[str]:
        """List every key that uclens could use, so that it can be masked and kept from a project's commands.

        AWS's secrets count only with Bedrock, since a project's tests may need them.
        """
        variables = _KEYS + _AWS_SECRETS if self.provider_name == "bedrock" else _KEYS
        headers = (value for value in header_secrets() if len(value) >= _SHORTEST_HEADER_KEY)
        keys = (self.api_key, *map(os.environ.get, variables), *headers)
        return [key.strip() for key in keys if key and key.strip()]


@dataclass(frozen=True)
class Batching:
    """Gives a transport what it needs in order to send a run's requests as batches."""

    record: BatchRecord
    active: Callable[[], int]
    """Counts the use cases that may still ask. A batch is sent once all of them are waiting."""
    say: Callable[[str], None]


class Provider(Protocol):
    """A model service that the user has credentials for. It opens the transport of a run."""

    def transport(
        self, model: str, jobs: int = 1, max_cost: float | None = None, batching: Batching | None = None
    ) -> AbstractAsyncContextManager[Transport]: ...


async def find_provider(connection: Connection) -> Provider | None:
    """Return the provider that the user chose, or None if that is Anthropic and there is no key.

    A cloud that lacks a setting or a login raises instead, and names what is missing.
    """
    if (name := connection.provider_name) not in PROVIDERS:
        message = _("“{name}” is no provider; UCLENS_PROVIDER and the editor's setting take {names}")
        raise InputError(message.format(name=name, names=", ".join(PROVIDERS)))
    return await asyncio.to_thread(_find_claude, connection)


async def cancel_batch(connection: Connection, record: BatchRecord, batch: SentBatch) -> bool:
    """Cancel a batch at Anthropic, whichever provider is chosen now, and tell whether it has stopped.

    Return False if there is no key, or if the batch's id is uncertain or unknown to the service. The batch
    may then still be running.
    """
    claude = await asyncio.to_thread(_find_claude, replace(connection, provider=ANTHROPIC))
    return claude is not None and await claude.cancel(record, batch)


def _find_claude(connection: Connection) -> "ClaudeProvider | None":
    """Import the SDK and build its client. Call this on a thread, as the import takes over a second."""
    from uclens.agents.llm.anthropic import find_claude

    return find_claude(connection)
