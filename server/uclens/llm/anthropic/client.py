"""The client of the Anthropic API: its network, its headers, and what its messages and errors mean.

The SDK adds the environment's custom headers to every client, wherever that goes, and lets them replace the
key. Here they are kept for the environment's own address.
"""

import logging
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any
from urllib.request import getproxies

import anthropic
import httpx2
from anthropic import AnthropicError, AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex

from uclens.errors import InputError
from uclens.formats.secrets import CUSTOM_HEADERS, custom_headers, masked
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.request import Answer, Connection, FatalError, KeyRejected, Rejected, ServiceError, Usage

_ANTHROPIC_API = "https://api.anthropic.com"
_CREDENTIALS = ("authorization", "x-api-key")
_WEB = ("http", "https")
_PROXY = (*_WEB, "socks5", "socks5h")
_PORTS = range(2**16)
Client = AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex

OFF_SCHEMA = "schema_enforcement_failed"
"""The stop reason of a reply that must be discarded, however good it looks."""
_CROWDED = ("overloaded_error", "rate_limit_error", "throttlingException")
_CREDENTIAL_LIBRARIES = ("botocore.exceptions", "botocore.errorfactory", "google.auth")

_log = logging.getLogger(__name__)


def drop_custom_headers(client: Any, names: Iterable[str] | None = None) -> None:
    """Take these custom headers, or all, off a client.

    The SDK has no option for it. If it renames the attribute, this raises, and nothing is sent.
    """
    for name in custom_headers() if names is None else names:
        client._custom_headers.pop(name, None)


def confine_custom_headers(client: AsyncAnthropic, http: httpx2.AsyncClient, connection: Connection) -> None:
    """Leave a client of the Anthropic API the custom headers only at their address, and beside its key."""
    if connection.base_url and not _is_the_environments(connection.base_url):
        drop_custom_headers(client)
        return
    headers = custom_headers()
    if not all(re.fullmatch(r"[!-~]+:[\t -~]*", f"{name}:{value}") for name, value in headers.items()):
        message = _("{variable} takes a “Name: value” on each line, in ASCII")
        raise InputError(message.format(variable=CUSTOM_HEADERS))
    if connection.api_key:
        drop_custom_headers(client, [name for name in headers if name.lower() in _CREDENTIALS])

    async def strip_elsewhere(request: httpx2.Request) -> None:
        """A redirect, or the address of a batch's results, may lead to another host."""
        if (request.url.scheme, request.url.netloc) != (client.base_url.scheme, client.base_url.netloc):
            for name, value in headers.items():
                if request.headers.get(name) == value:
                    del request.headers[name]

    http.event_hooks["request"].append(strip_elsewhere)


def _is_the_environments(address: str) -> bool:
    own = os.environ.get("ANTHROPIC_BASE_URL", "").strip() or _ANTHROPIC_API
    try:
        return httpx2.URL(address.rstrip("/")) == httpx2.URL(own.rstrip("/"))
    except httpx2.InvalidURL:
        return False


def http_client() -> httpx2.AsyncClient:
    """Not the SDK's own, which fails on entries of NO_PROXY such as `[::1]`."""
    _check_proxies()
    try:
        return httpx2.AsyncClient(follow_redirects=True, limits=httpx2.Limits(max_connections=None))
    except OSError as error:
        name = "SSL_CERT_FILE" if os.environ.get("SSL_CERT_FILE") else "SSL_CERT_DIR"
        message = _("{variable} names no certificates that can be read: {path} ({cause})")
        raise InputError(
            message.format(variable=name, path=os.environ.get(name), cause=error.strerror)
        ) from None


def _check_proxies() -> None:
    proxies = getproxies()
    if "*" in map(str.strip, proxies.get("no", "").split(",")):
        return
    for kind in ("http", "https", "all"):
        if address := proxies.get(kind):
            check_address(
                f"{kind.upper()}_PROXY", address if "://" in address else f"http://{address}", _PROXY
            )


def check_address(name: str, address: str, schemes: tuple[str, ...] = _WEB) -> None:
    """The message leaves the address out, as it may hold a password."""
    try:
        url = httpx2.URL(address)
        usable = url.scheme in schemes and bool(url.host) and (url.port or 0) in _PORTS
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        message = _(
            "{variable} is not an address: it needs {schemes}, a host, and no port or one up to 65535"
        )
        raise InputError(message.format(variable=name, schemes=" / ".join(f"{one}://" for one in schemes)))


def address_in(variable: str) -> str | None:
    address = os.environ.get(variable)
    if address is not None:
        check_address(variable, address)
    return address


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
