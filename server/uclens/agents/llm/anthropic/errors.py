"""Turns the model service's errors into messages for the user, and retries the transient ones."""

import asyncio
import logging
import random
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any, TypeVar

import anthropic

from uclens.agents.llm import FatalError, KeyRejected, ServiceError, Unanswered
from uclens.agents.llm.request import Caller
from uclens.base.i18n import _
from uclens.base.secrets import masked
from uclens.base.text import one_line

OFF_SCHEMA = "schema_enforcement_failed"
"""The stop reason of a reply that broke its schema. Such a reply is discarded, however good it looks."""
_CROWDED = ("overloaded_error", "rate_limit_error", "throttlingException")
_PASSING = ("api_error", "overloaded_error", "rate_limit_error", "timeout_error")
_CREDENTIAL_LIBRARIES = ("botocore.exceptions", "botocore.errorfactory", "google.auth")
TRIES = 5
_FIRST_PAUSE = 0.5
T = TypeVar("T")

_log = logging.getLogger(__name__)


class Transient(Exception):
    """A call failed, but a retry may succeed.

    `wait` is the pause in seconds that the service asked for. `crowded` says that the service is overloaded
    or is limiting the rate of requests.
    """

    def __init__(self, message: str, *, wait: float | None = None, crowded: bool = False) -> None:
        super().__init__(message)
        self.wait, self.crowded = wait, crowded


def explain(error: Exception, client: object, model: str) -> Exception:
    """Turn an exception from the SDK into a `Transient` or a `ServiceError`, with secrets masked."""
    _log.info("%s, status %s", type(error).__name__, getattr(error, "status_code", None))
    if isinstance(error, anthropic.APIStatusError):
        return _explain_status(error, _safe(_reason(error), client), model)
    if isinstance(error, anthropic.APIConnectionError):
        cause = _safe(str(error.__cause__ or "") or str(error), client)
        return Transient(_("the connection to the model service failed") + f" ({_address(error)}: {cause})")
    detail = _safe(str(error), client)
    if isinstance(error, anthropic.CredentialsError) or type(error).__module__.startswith(
        _CREDENTIAL_LIBRARIES
    ):
        return FatalError(_("the credentials cannot be used: {cause}").format(cause=detail))
    return ServiceError(
        _("the model service gave an answer that cannot be read: {detail}").format(detail=detail)
    )


def _explain_status(error: anthropic.APIStatusError, detail: str, model: str) -> Exception:
    """Return the `Transient`, `FatalError` or `ServiceError` that fits an HTTP error from the API.

    It goes by the status, type and code. A spend limit and a lack of credit are also recognised by the
    message's text, which is sometimes their only sign.
    """
    status = error.status_code
    if _is_spend_limit(error.error_code) or re.search("reached your specified .*usage limits", detail):
        return FatalError(_spend_limit_reached(detail))
    if status == 402 or error.type == "billing_error" or "credit balance" in detail:
        return FatalError(_("the account has no credit left: {detail}").format(detail=detail))
    if status in (401, 403, 404, 405, 407):
        return _refusal(status, _address(error), detail, model)
    message = _answered(error.type or status, detail)
    # An error in the middle of a stream comes with status 200.
    if status in (200, 408, 409, 429) or status >= 500:
        wait = _seconds(error.response.headers.get("retry-after", ""))
        return Transient(message, wait=wait, crowded=status in (429, 529) or error.type in _CROWDED)
    return ServiceError(message)


def _is_spend_limit(code: str | None) -> bool:
    return (code or "").endswith("spend_limit_reached")


def _spend_limit_reached(detail: str) -> str:
    return _("the account has reached its spend limit: {detail}").format(detail=detail)


def _answered(status: str | int, detail: str) -> str:
    return _("the model service answered {status}: {detail}").format(status=status, detail=detail)


def _refusal(status: int, address: str, detail: str, model: str) -> FatalError:
    """Return the fatal error for a status, such as 401 or 404, that rejects the key, address or model.

    A gateway or a proxy may send these too, so the message gives the address that answered and its words.
    """
    said = _("{address} answered {status}: {detail}").format(address=address, status=status, detail=detail)
    if status == 401:
        return KeyRejected(_("the model service rejected the API key: {detail}").format(detail=said))
    if "/v1/v1/" in address:
        return FatalError(said + "; " + _("leave /v1 out of the base URL"))
    if status == 404:
        advice = _("check the address, and that it serves the model “{model}”").format(model=model)
        return FatalError(f"{said}; {advice}")
    return FatalError(said)


def _address(error: anthropic.APIError) -> str:
    """Return the address that a failed request went to, without any password or query."""
    return str(error.request.url.copy_with(userinfo=b"", query=None))


def _reason(error: anthropic.APIStatusError) -> str:
    """Extract the service's own words from the body of an error.

    Bedrock has them at the top of the body, Vertex may wrap them in a list, and a proxy sends a web page.
    """
    body: Any = error.body
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if isinstance(body, dict):
        return str(body.get("message") or body.get("Message") or body)
    return re.sub(
        r"(?s)<(style|script)\b.*?</\1>|<[^<>]*>", " ", str(body or error.response.reason_phrase)[:20_000]
    )


def _safe(text: str, client: object) -> str:
    """Make a service's text fit to show: on one short line, and with all secrets masked."""
    keys = [getattr(client, name, None) for name in ("api_key", "auth_token")]
    return one_line(masked(text, filter(None, keys)))[:300]


def _seconds(retry_after: str) -> float | None:
    """Read a `retry-after` header, which holds seconds or a date. Return None if it holds neither."""
    if re.fullmatch(r"\d+(?:\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time())
    return None


def passing_cause(result: Any, client: object) -> str:
    """Return the reason why a batch's entry gave no usable answer, if that failure is transient.

    Raises `ServiceError` if sending the entry again cannot help.
    """
    if result.type == "succeeded":
        return _("the reply did not keep to the schema")
    if result.type == "canceled":
        raise ServiceError(_("its request in the batch was cancelled"))
    if result.type != "errored":
        return _("its request in the batch expired")
    error = result.error.error.to_dict(warnings=False)
    detail = _safe(error["message"], client)
    # Not fatal: the batch's other entries may have answers, which are paid for.
    if _is_spend_limit((error.get("details") or {}).get("error_code")):
        raise ServiceError(_spend_limit_reached(detail))
    cause = _answered(error["type"], detail)
    if error["type"] not in _PASSING:
        raise ServiceError(cause)
    return cause


async def with_retries(attempt: Callable[[], Awaitable[T]], caller: Caller) -> T:
    """Await `attempt` and return its result, retrying with exponential backoff on `Transient`.

    Each pause is subtracted from `caller.patience`, the seconds that the caller may still wait. Raises
    `Unanswered` when that time or the tries run out.
    """
    tries = 0
    while True:
        try:
            return await attempt()
        except Transient as error:
            tries += 1
            # Jitter keeps the agents that failed together from coming back together.
            pause = min(_FIRST_PAUSE * 3 ** (tries - 1) * random.uniform(1, 1.5), caller.patience / 10)
            if error.wait and error.wait > caller.patience:
                message = _("{cause}; it asks for a wait of {seconds:.0f} s, more than max_wait_seconds")
                raise Unanswered(message.format(cause=error, seconds=error.wait)) from None
            if tries == TRIES or caller.patience <= 0:
                raise Unanswered(
                    _("{cause}; gave up after {tries} tries").format(cause=error, tries=tries)
                ) from None
            pause = max(pause, error.wait or 0)
            caller.tell(_("{cause}; trying again in {seconds:.0f} s").format(cause=error, seconds=pause))
            _log.info("%s: try %d failed; waiting %.1f s", caller.subject, tries, pause)
            caller.patience -= pause
            await asyncio.sleep(pause)
