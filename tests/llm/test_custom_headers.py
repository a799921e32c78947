"""`ANTHROPIC_CUSTOM_HEADERS` goes only to the environment's own address, and its values are secrets."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.command import PAY
from tests.support.messages_server import HttpError, Reply
from uclens.agents.llm.provider import Connection, find_provider
from uclens.agents.llm.request import Caller, Request

PASS = "dummy-pass-for-the-gateway"
ONE = ("generate-bdd", PAY, "--uc", "UC2")


@pytest.fixture(autouse=True)
def custom_headers(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"X-Gateway: {PASS}\nauthorization: Bearer {PASS}")


async def headers_sent(service, connection):
    service.respond = lambda _request: Reply("Hi")
    provider = await find_provider(connection)
    async with provider.transport("claude-sonnet-5-6") as transport:
        await transport.ask(Request("Be brief.", "", [{"role": "user", "content": "Hello"}]), Caller("", 60))
    (request,) = service.requests
    return {name.lower(): value for name, value in request.headers.items()}


async def test_another_address_gets_none(service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{service.url}/gateway")
    headers = await headers_sent(service, Connection(service.key, service.url))
    assert PASS not in str(headers)


async def test_their_own_address_gets_them_beside_the_stored_key(service):
    headers = await headers_sent(service, Connection(service.key, f"{service.url}/"))
    assert (headers["x-gateway"], headers["authorization"]) == (PASS, f"Bearer {service.key}")


async def test_they_may_stand_in_for_the_environments_own_key(service):
    service.key = PASS
    assert (await headers_sent(service, Connection()))["authorization"] == f"Bearer {PASS}"


async def test_they_do_not_follow_a_redirect_to_another_host(service, monkeypatch):
    seen = []

    class Redirect(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append(self.headers["X-Gateway"])
            self.send_response(307)
            self.send_header("Location", service.url + self.path)
            self.send_header("Content-Length", "0")
            self.end_headers()

    # A redirect drops `Authorization` by itself, so the service has to do without.
    monkeypatch.setattr("tests.support.messages_server.is_authorized", lambda *_given: True)
    with HTTPServer(("127.0.0.1", 0), Redirect) as gateway:
        threading.Thread(target=gateway.handle_request, daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{gateway.server_port}")
        headers = await headers_sent(service, Connection())
    assert (seen, PASS in str(headers)) == ([PASS], False)


@pytest.mark.parametrize("flags", [(), ("--batch",)])
def test_an_error_that_quotes_one_is_masked(shop, service, uclens, flags):
    service.key = PASS
    service.respond = lambda _request: HttpError(400, "invalid_request_error", f"{PASS} has expired")
    ran = uclens(*ONE, "--yes", *flags)
    assert "*** has expired" in ran.out
    assert PASS not in ran.out + ran.err


def test_one_that_cannot_be_sent_is_named_and_not_shown(shop, service, uclens, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: mật khẩu")
    ran = uclens(*ONE)
    assert (ran.code, "ANTHROPIC_CUSTOM_HEADERS takes" in ran.err, "khẩu" in ran.err) == (2, True, False)
