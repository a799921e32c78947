"""Claude as a provider: from the Anthropic API, or through a cloud.

No cloud is given the key, the address or the custom headers that the user set for the Anthropic API.
"""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import cast

from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicFoundry, AsyncAnthropicVertex

from uclens.errors import InputError
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.anthropic.batches import BatchTransport
from uclens.llm.anthropic.client import (
    Client,
    address_in,
    anthropic_client,
    check_key,
    client_options,
    drop_custom_headers,
)
from uclens.llm.anthropic.streaming import Dialect, StreamingTransport
from uclens.llm.provider import Batching
from uclens.llm.request import ANTHROPIC, Connection, Transport

_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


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
