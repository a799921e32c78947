"""What an error of the SDK means for a run, in words that never hold a key."""

import logging
import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

import anthropic

from uclens.formats.secrets import masked
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.anthropic.client import Client
from uclens.llm.request import FatalError, KeyRejected, Rejected, ServiceError

_CROWDED = ("overloaded_error", "rate_limit_error", "throttlingException")
_CREDENTIAL_LIBRARIES = ("botocore.exceptions", "botocore.errorfactory", "google.auth")

_log = logging.getLogger(__name__)


class Transient(Exception):
    """A failure that another try may not meet."""

    def __init__(self, message: str, *, wait: float | None = None, crowded: bool = False) -> None:
        super().__init__(message)
        self.wait, self.crowded = wait, crowded


def explain(error: Exception, client: Client, model: str) -> Exception:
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
    status = error.status_code
    if spent := spend_limit(error.error_code, detail):
        return FatalError(spent)
    if status == 402 or error.type == "billing_error" or "credit balance" in detail:
        return FatalError(_("the account has no credit left: {detail}").format(detail=detail))
    if status in (401, 403, 404, 405, 407) or "model identifier is invalid" in detail:
        return (KeyRejected if status == 401 else FatalError)(
            _refusal(status, _address(error), detail, model)
        )
    message = _("the model service answered {status}: {detail}").format(
        status=error.type or status, detail=detail
    )
    # An error in the middle of a stream comes with status 200.
    if status in (200, 408, 409, 429) or status >= 500:
        wait = _seconds(error.response.headers.get("retry-after", ""))
        return Transient(message, wait=wait, crowded=status in (429, 529) or error.type in _CROWDED)
    return Rejected(message)


def spend_limit(code: str | None, detail: str) -> str:
    """The message, if that is the cause. A limit that the user set has no code, only its wording."""
    if (code or "").endswith("spend_limit_reached") or re.search(
        r"reached your specified .*usage limits", detail
    ):
        return _("the account has reached its spend limit: {detail}").format(detail=detail)
    return ""


def _refusal(status: int, address: str, detail: str, model: str) -> str:
    """A gateway, a proxy or a wrong address gives these too, so the message says who said what."""
    said = _("{address} answered {status}: {detail}").format(address=address, status=status, detail=detail)
    if status == 401:
        return _("the model service rejected the API key: {detail}").format(detail=said)
    if "/v1/v1/" in address:
        return said + "; " + _("leave /v1 out of the base URL")
    if status in (400, 404) and re.search(r"\bmodel\b", detail, re.I):
        return _("the model service does not know the model “{model}”").format(model=model) + f"; {said}"
    return said


def _address(error: anthropic.APIError) -> str:
    return str(error.request.url.copy_with(userinfo=b"", query=None))


def _reason(error: anthropic.APIStatusError) -> str:
    """Bedrock has it at the top of the body, Vertex may wrap it in a list, and a proxy sends a page."""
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


def _safe(text: str, client: Client) -> str:
    keys = [getattr(client, name, None) for name in ("api_key", "auth_token")]
    return one_line(masked(text, filter(None, keys)))[:300]


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"\d+(?:\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time())
    return None
