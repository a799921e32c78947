"""The client of the Anthropic API, and what a message of any provider holds."""

import os
import re
from typing import Any

import httpx2
from anthropic import AnthropicError, AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex

from uclens.errors import InputError
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.anthropic.headers import confine_custom_headers
from uclens.llm.anthropic.network import address_in, check_address, http_client
from uclens.llm.connection import Connection
from uclens.llm.cost import Usage
from uclens.llm.request import Answer

Client = AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex

OFF_SCHEMA = "schema_enforcement_failed"
"""The stop reason of a reply that must be discarded, however good it looks."""


def anthropic_client(connection: Connection) -> AsyncAnthropic | None:
    """None without credentials."""
    try:
        if not _has_credentials(connection):
            return None
        if connection.base_url:
            check_address("uclens.apiBaseUrl", connection.base_url)
        address = connection.base_url or address_in("ANTHROPIC_BASE_URL")
        options = client_options()
        client = AsyncAnthropic(api_key=connection.api_key, base_url=address, **options)
    except AnthropicError as error:
        raise InputError(
            _("the Anthropic credentials cannot be used: {cause}").format(cause=one_line(str(error)))
        ) from None
    check_key(client.api_key or client.auth_token or "")
    confine_custom_headers(client, options["http_client"], connection)
    return client


def _has_credentials(connection: Connection) -> bool:
    """Asked apart, so that a proxy that is set wrong does not stop someone who needs no network."""
    if connection.api_key is not None:
        # An empty one says that the environment's credentials are not for this address.
        return bool(connection.api_key)
    if os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN"):
        return True
    unused = httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport())
    return bool(AsyncAnthropic(base_url="https://unused.invalid", http_client=unused).credentials)


def client_options() -> dict[str, Any]:
    # Retries are ours: the SDK's would wait out any retry-after, and none covers a broken stream.
    return {"max_retries": 0, "http_client": http_client()}


def check_key(key: str) -> None:
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(_("the API key holds a space, a line end or an accent; paste it again"))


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
