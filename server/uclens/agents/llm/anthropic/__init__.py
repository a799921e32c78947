"""Connects to Claude, at the Anthropic API or through a cloud. Only this package imports the SDK.

The key, the address and the custom headers that the user set for the Anthropic API are never sent to a cloud.
The SDK adds the custom headers from the environment to every client, and lets them override the key. This
module sends them only to the address in `ANTHROPIC_BASE_URL`, or to Anthropic's if that is unset.
"""

import os
import re
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, cast
from urllib.request import getproxies

import httpx2
from anthropic import (
    AnthropicError,
    AsyncAnthropic,
    AsyncAnthropicBedrock,
    AsyncAnthropicFoundry,
    AsyncAnthropicVertex,
)

from uclens.agents.llm.anthropic.batches import BatchService, BatchTransport
from uclens.agents.llm.anthropic.streaming import Client, Dialect, StreamingTransport
from uclens.agents.llm.batch_record import BatchRecord, SentBatch
from uclens.agents.llm.cost import Budget, Usage
from uclens.agents.llm.provider import (
    ANTHROPIC_API,
    Batching,
    Connection,
    api_version,
    capabilities_of,
    model_id,
)
from uclens.agents.llm.request import Transport
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.secrets import CUSTOM_HEADERS, custom_headers
from uclens.base.text import one_line

_CREDENTIALS = ("authorization", "x-api-key")
_WEB = ("http", "https")
_PROXY = (*_WEB, "socks5", "socks5h")
_PORTS = range(2**16)
_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


def drop_custom_headers(client: Any, names: Iterable[str] | None = None) -> None:
    """Remove the named custom headers from an SDK client or, by default, all that the environment sets.

    The SDK has no option for this, so a private attribute is edited. If the SDK renames that attribute, this
    raises before any request is sent.
    """
    for name in custom_headers() if names is None else names:
        client._custom_headers.pop(name, None)


def confine_custom_headers(client: AsyncAnthropic, http: httpx2.AsyncClient, connection: Connection) -> None:
    """Keep the environment's custom headers from going to another address, or replacing a stored key."""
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
        """Remove the custom headers from a request to any host but the API's.

        A redirect, or the URL of a batch's results, may lead to another host.
        """
        if (request.url.scheme, request.url.netloc) != (client.base_url.scheme, client.base_url.netloc):
            for name, value in headers.items():
                if request.headers.get(name) == value:
                    del request.headers[name]

    http.event_hooks["request"].append(strip_elsewhere)


def _is_the_environments(address: str) -> bool:
    """Tell whether an address is the one in `ANTHROPIC_BASE_URL`, or Anthropic's if that is unset."""
    own = os.environ.get("ANTHROPIC_BASE_URL", "").strip() or ANTHROPIC_API
    try:
        return httpx2.URL(address.rstrip("/")) == httpx2.URL(own.rstrip("/"))
    except httpx2.InvalidURL:
        return False


def http_client() -> httpx2.AsyncClient:
    """Build the HTTP client, or raise `InputError` naming a proxy or certificate variable that is invalid.

    The SDK's default client is not used, because it fails on entries of NO_PROXY such as `[::1]`.
    """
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
    """Refuse an address that cannot be used, naming the setting that holds it.

    The message leaves the address out, because it may hold a password.
    """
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
    """Return the address in an environment variable once it is checked, or None if the variable is unset."""
    address = os.environ.get(variable)
    if address is not None:
        check_address(variable, address)
    return address


def anthropic_client(connection: Connection) -> AsyncAnthropic | None:
    """Build a client of the Anthropic API, or return None if there are no credentials for it."""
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
    """Tell whether there is a key, a token or a login for the Anthropic API.

    This is settled before the real client is built, so that a proxy that is set wrong does not stop someone
    who needs no network.
    """
    if connection.api_key is not None:
        # An empty one says that the environment's credentials are not for this address.
        return bool(connection.api_key)
    if os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN"):
        return True
    unused = httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport())
    return bool(AsyncAnthropic(base_url="https://unused.invalid", http_client=unused).credentials)


def client_options() -> dict[str, Any]:
    """Return the options that every client is built with."""
    # Retries are ours: the SDK's would wait out any retry-after, and none covers a broken stream.
    return {"max_retries": 0, "http_client": http_client()}


def check_key(key: str) -> None:
    """Refuse a key that cannot go in a header, without showing it."""
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(_("the API key holds a space, a line end or an accent; paste it again"))


def _bedrock() -> Client:
    try:
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise _not_installed("bedrock") from None

    key = os.environ.get("AWS_BEARER_TOKEN_BEDROCK", "")
    check_key(key)
    try:
        session = boto3.Session()
        region = os.environ.get("AWS_REGION") or session.region_name or _required("bedrock", "AWS_REGION")
        has_credentials = key or session.get_credentials()
    except (BotoCoreError, ClientError) as error:
        raise InputError(
            _("the credentials cannot be used: {cause}").format(cause=one_line(str(error)))
        ) from None
    if not has_credentials:
        raise InputError(_("no AWS credentials were found; set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK"))
    address = address_in("ANTHROPIC_BEDROCK_BASE_URL")
    client = AsyncAnthropicBedrock(aws_region=region.strip(), base_url=address, **client_options())
    # The SDK would send an empty variable as the key.
    client.api_key = key or None
    return client


def _vertex() -> Client:
    try:
        import google.auth
        import google.auth.transport.requests
        from google.auth.exceptions import GoogleAuthError
    except ImportError:
        raise _not_installed("vertex") from None

    region = _required("vertex", "CLOUD_ML_REGION")
    try:
        credentials, own_project = google.auth.default(scopes=[_GOOGLE_SCOPE])
    except GoogleAuthError as error:
        message = _("no Google credentials were found; run gcloud auth application-default login ({cause})")
        raise InputError(message.format(cause=one_line(str(error.args[0])))) from None
    variable = "ANTHROPIC_VERTEX_PROJECT_ID"
    return AsyncAnthropicVertex(
        region=region,
        project_id=os.environ.get(variable) or own_project or _required("vertex", variable),
        credentials=credentials,
        base_url=address_in("ANTHROPIC_VERTEX_BASE_URL"),
        **client_options(),
    )


def _foundry() -> Client:
    key = _required("foundry", "ANTHROPIC_FOUNDRY_API_KEY")
    check_key(key)
    if address := address_in("ANTHROPIC_FOUNDRY_BASE_URL"):
        return AsyncAnthropicFoundry(api_key=key, base_url=address, **client_options())
    resource = _required("foundry", "ANTHROPIC_FOUNDRY_RESOURCE")
    if not resource.replace("-", "").isalnum():
        message = _("{variable} takes a resource's name alone; a whole address goes in {other}")
        raise InputError(
            message.format(variable="ANTHROPIC_FOUNDRY_RESOURCE", other="ANTHROPIC_FOUNDRY_BASE_URL")
        )
    return AsyncAnthropicFoundry(api_key=key, resource=resource, **client_options())


def _required(provider: str, variable: str) -> str:
    """Return an environment variable's value, or raise an error that says which provider needs it."""
    if value := os.environ.get(variable, "").strip():
        return value
    raise InputError(_("to use {provider}, set {variable}").format(provider=provider, variable=variable))


def _not_installed(provider: str) -> InputError:
    message = _(
        "{provider} needs more libraries; install uclens with its extra, as uclens[{provider}]."
        " The VS Code extension does not carry them: there, set uclens.serverPath to that install"
    )
    return InputError(message.format(provider=provider))


CLOUDS: dict[str, Callable[[], Client]] = {"bedrock": _bedrock, "vertex": _vertex, "foundry": _foundry}


@dataclass(frozen=True)
class ClaudeProvider:
    """Holds an SDK client with credentials, for one use.

    Both `transport` and `cancel` close the client when they finish.
    """

    name: str
    client: Client

    @asynccontextmanager
    async def transport(
        self, model: str, jobs: int = 1, max_cost: float | None = None, batching: Batching | None = None
    ) -> AsyncIterator[Transport]:
        """Open a transport that streams requests or, with `batching`, gathers them into batches."""
        dialect = self._dialect(model)
        async with self.client:
            if batching is None:
                yield StreamingTransport(self.client, dialect, Budget(Usage(model), max_cost), jobs)
            elif dialect.capabilities.has_batches:
                client = cast(AsyncAnthropic, self.client)
                budget = Budget(Usage(dialect.model_id, batch=True), max_cost)
                async with BatchTransport(client, dialect, budget, jobs, batching) as batches:
                    yield batches
            else:
                message = _("{provider} has no batches; run without --batch")
                raise InputError(message.format(provider=self.name))

    async def cancel(self, record: BatchRecord, batch: SentBatch) -> bool:
        """Cancel a batch, and tell whether it has stopped."""
        async with self.client:
            return await BatchService(cast(AsyncAnthropic, self.client), record).cancel(batch)

    def _dialect(self, model: str) -> Dialect:
        """Return the `Dialect` for a model: this provider's id for it, and the provider's capabilities."""
        capabilities = capabilities_of(self.name, str(self.client.base_url))
        if self.name in CLOUDS:
            model = model.removeprefix(f"{self.name}/")
        return Dialect(model_id(self.name, model), capabilities, api_version(self.name, model))


def find_claude(connection: Connection) -> ClaudeProvider | None:
    """Build the client of the chosen provider, or return None if that is Anthropic and there is no key.

    A cloud's login may take seconds, so call this on a thread.
    """
    name = connection.provider_name
    client: Client | None
    if name in CLOUDS:
        client = CLOUDS[name]()
        drop_custom_headers(client)
    elif not (client := anthropic_client(connection)):
        return None
    _resource = client.messages  # Imported on first use, which should be here too.
    return ClaudeProvider(name, client)
