"""The HTTP client, from the user's proxies and certificates. What cannot be used is named."""

import os
from urllib.request import getproxies

import httpx2

from uclens.errors import InputError
from uclens.i18n import _

_WEB = ("http", "https")
_PROXY = (*_WEB, "socks5", "socks5h")
_PORTS = range(2**16)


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
