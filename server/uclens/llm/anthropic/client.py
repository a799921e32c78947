"""The anthropic client, and what its errors mean."""

import asyncio
import logging
import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import TYPE_CHECKING, Any, TypeAlias

from uclens.errors import InputError
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.connection import Connection
from uclens.llm.cost import Usage
from uclens.llm.request import Answer, FatalError, Rejected, ServiceError

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

Client: TypeAlias = "AsyncAnthropic"

_log = logging.getLogger(__name__)


class Transient(Exception):
    """A failure that another try may not meet."""

    def __init__(self, message: str, *, wait: float | None = None, crowded: bool = False) -> None:
        super().__init__(message)
        self.wait, self.crowded = wait, crowded


async def open_client(connection: Connection) -> "AsyncAnthropic | None":
    """None without credentials. The import takes over a second, so it happens on a thread."""
    return await asyncio.to_thread(_client, connection)


def _client(connection: Connection) -> "AsyncAnthropic | None":
    import anthropic

    try:
        # Retries are ours: the SDK's would wait out any retry-after, and none covers a broken stream.
        client = anthropic.AsyncAnthropic(
            api_key=connection.api_key, base_url=connection.base_url, max_retries=0
        )
    except anthropic.AnthropicError as error:
        raise InputError(
            _("the Anthropic credentials cannot be used: {cause}").format(cause=one_line(str(error)))
        ) from None
    if not re.fullmatch(r"[!-~]*", client.api_key or client.auth_token or ""):
        raise InputError(_("the API key holds a space, a line end or an accent; paste it again"))
    _resource = client.messages  # Imported on first use, which should be here too.
    return client if client.api_key or client.auth_token or client.credentials else None


def explain(error: Exception, client: "AsyncAnthropic", model: str) -> Exception:
    """Our error for one of the SDK's, in words that never hold the key."""
    import anthropic

    detail = one_line(str(getattr(error, "api_message", None) or error))
    for secret in filter(None, (client.api_key, client.auth_token)):
        detail = detail.replace(secret, "***")
    detail = detail[:300]
    _log.info("%s, status %s", type(error).__name__, getattr(error, "status_code", None))
    if isinstance(error, anthropic.APIConnectionError):
        return Transient(_("the connection to the model service failed"))
    if not isinstance(error, anthropic.APIStatusError):
        return ServiceError(
            _("the model service gave an answer that cannot be read: {detail}").format(detail=detail)
        )
    status = error.status_code
    if status in (401, 403):
        return FatalError(_("the model service rejected the API key: {detail}").format(detail=detail))
    if status == 402 or error.type == "billing_error" or "credit balance" in detail:
        return FatalError(_("the account has no credit left: {detail}").format(detail=detail))
    if status == 404:
        return FatalError(_("the model service does not know the model “{model}”").format(model=model))
    message = _("the model service answered {status}: {detail}").format(
        status=error.type or status, detail=detail
    )
    # An error in the middle of a stream comes with status 200.
    if status in (200, 408, 409, 429) or status >= 500:
        crowded = status in (429, 529) or error.type in ("overloaded_error", "rate_limit_error")
        return Transient(
            message, wait=_seconds(error.response.headers.get("retry-after", "")), crowded=crowded
        )
    return Rejected(message)


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"\d+(?:\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time())
    return None


def answer_of(message: Any) -> Answer:
    """Blocks are kept as they came, because the API refuses a conversation whose earlier turns changed."""
    return Answer([block.to_dict(exclude_none=True) for block in message.content], message.stop_reason)


def usage_of(message: Any, model: str) -> Usage:
    used = message.usage
    return Usage(
        model,
        fresh=used.input_tokens or 0,
        cache_written=used.cache_creation_input_tokens or 0,
        cached=used.cache_read_input_tokens or 0,
        output=used.output_tokens or 0,
    )
