"""How many requests are open at once, after the service has said that it is crowded."""

import asyncio
import threading
from contextlib import suppress

import pytest

from tests.support.messages_server import HttpError, Reply
from uclens.agents.llm.provider import Connection, find_provider
from uclens.agents.llm.request import Caller, Request

JOBS = 8


@pytest.fixture
async def transport(service, monkeypatch):
    monkeypatch.setattr("uclens.agents.llm.anthropic.errors._FIRST_PAUSE", 0.001)
    provider = await find_provider(Connection())
    async with provider.transport("claude-sonnet-5-6", JOBS) as transport:
        yield transport


async def ask(transport, count):
    request = Request("Be brief.", "", [{"role": "user", "content": "Hello"}])
    await asyncio.gather(*(transport.ask(request, Caller("", 60)) for _agent in range(count)))


def meeting(count, reply):
    """Answers once that many requests are open together. `broken` says that they never were."""
    crowd = threading.Barrier(count)

    def respond(_request):
        with suppress(threading.BrokenBarrierError):
            crowd.wait(10)
        return reply

    return crowd, respond


@pytest.mark.parametrize(("status", "kind"), [(429, "rate_limit_error"), (529, "overloaded_error")])
async def test_one_refusal_of_the_first_request_leaves_half_and_then_all(service, transport, status, kind):
    replies = [HttpError(status, kind, "busy"), Reply("Hi")]
    service.respond = lambda _request: replies.pop(0)
    await ask(transport, 1)
    for count in (JOBS // 2, JOBS):
        crowd, service.respond = meeting(count, Reply("Hi"))
        await ask(transport, count)
        assert not crowd.broken


async def test_a_burst_of_refusals_halves_once(service, transport):
    _burst, refuse = meeting(JOBS, HttpError(429, "rate_limit_error", "slow down"))
    crowd, answer = meeting(JOBS // 2, Reply("Hi", delay=0.2))
    service.respond = lambda request: (refuse if service.requests.index(request) < JOBS else answer)(request)
    await ask(transport, JOBS)
    retries = service.requests[JOBS:]
    first_end = min(request.ended for request in retries)
    assert not crowd.broken
    assert sum(request.started < first_end for request in retries) == JOBS // 2
