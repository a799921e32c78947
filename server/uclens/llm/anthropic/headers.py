"""Keeps the environment's custom headers for the environment's own address.

The SDK adds them to every client, wherever that goes, and lets them replace the key.
"""

import os
import re
from collections.abc import Iterable
from typing import Any

import httpx2
from anthropic import AsyncAnthropic

from uclens.errors import InputError
from uclens.formats.secrets import CUSTOM_HEADERS, custom_headers
from uclens.i18n import _
from uclens.llm.connection import Connection

_ANTHROPIC_API = "https://api.anthropic.com"
_CREDENTIALS = ("authorization", "x-api-key")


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
