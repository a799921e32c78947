"""The scripted server, seen through the real SDK."""

import asyncio
import os
import threading
import time

import anthropic
import pydantic
import pytest

from tests.support.messages_server import Canceled, Expired, HttpError, MessagesServer, Reply

MARK = {"cache_control": {"type": "ephemeral"}}
HELLO = {"role": "user", "content": "Hello"}
CALL = {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "read", "input": {}}]}


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        monkeypatch.delenv(name)
    with MessagesServer(lambda request: Reply("Xin chào")) as server:
        yield server


@pytest.fixture
def client(server):
    with anthropic.Anthropic(base_url=server.url, api_key=server.key, max_retries=0, timeout=10) as client:
        yield client


def params(*messages, **more):
    return {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": list(messages or [HELLO]), **more}


def streamed(client, **more):
    with client.messages.stream(**params(**more)) as stream:
        return stream.get_final_message()


def output(properties, **more):
    schema = {"type": "object", "properties": properties, "additionalProperties": False, **more}
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


def entries(*names):
    return [{"custom_id": name, "params": params({"role": "user", "content": name})} for name in names]


def test_a_stream_adds_up_to_the_whole_message(server, client):
    text = "Giỏ\u2028hàng\n"
    server.respond = lambda request: Reply(text, [("read", {"path": "ơ.py"})], thinking="Hmm", chunk=2)
    for message in streamed(client, system="Rules"), client.messages.create(**params(system="Rules")):
        thought, said, call = message.content
        assert (thought.thinking, said.text, call.input) == ("Hmm", text, {"path": "ơ.py"})
        assert (message.stop_reason, message.usage.input_tokens) == ("tool_use", 3)
    assert [request.text for request in server.requests] == ["Rules\nHello"] * 2
    assert server.max_overlap == 1


def test_http_errors(server, client):
    server.respond = lambda request: HttpError(429, "rate_limit_error", "Slow down", retry_after=3600)
    with pytest.raises(anthropic.RateLimitError, match="Slow down") as raised:
        streamed(client)
    assert raised.value.response.headers["retry-after"] == "3600"
    with pytest.raises(anthropic.AuthenticationError):
        streamed(client.with_options(api_key="another"))
    with pytest.raises(anthropic.NotFoundError):
        streamed(client, model="claude-unknown")
    assert (len(server.requests), server.unauthorized, len(server.rejected)) == (1, 1, 1)


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ("error_event", anthropic.APIStatusError, "overloaded_error"),
        ("drop", anthropic.APIConnectionError, "Connection"),
        ("stall", anthropic.APITimeoutError, "timed out"),
    ],
)
def test_faults_in_mid_stream(server, client, fault, error, words):
    server.respond = lambda request: Reply("abcdef", chunk=1, fault=fault)
    with pytest.raises(error, match=words):
        streamed(client, timeout=0.3 if fault == "stall" else 10)


def test_a_stream_that_ends_early_has_no_stop_reason(server, client):
    server.respond = lambda request: Reply("abcdef", chunk=1, fault="ends_early")
    message = streamed(client)
    assert (message.content[0].text, message.stop_reason) == ("abc", None)


@pytest.mark.parametrize(
    "reply", [Reply(hold=threading.Event()), Reply(fault="stall"), Reply(fault="pings"), Reply("a", delay=3)]
)
def test_a_hang_up_is_noticed(server, client, reply):
    server.respond = lambda request: reply
    with client.messages.stream(**params()) as stream:
        next(stream)
    deadline = time.monotonic() + 10
    while server.requests[0].ended is None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert server.requests[0].closed_early


async def test_requests_that_start_together_overlap_and_miss_the_cache(server):
    together = threading.Barrier(3, timeout=10)
    server.respond = lambda request: Reply(str(together.wait()))
    system = [{"type": "text", "text": "x" * 4096, **MARK}]

    async def ask(client):
        async with client.messages.stream(**params(system=system)) as stream:
            return await stream.get_final_text()

    async with anthropic.AsyncAnthropic(base_url=server.url, api_key=server.key) as client:
        assert sorted(await asyncio.gather(*(ask(client) for _ in range(3)))) == ["0", "1", "2"]
    assert server.max_overlap == 3
    assert [(request.cache_read, request.closed_early) for request in server.requests] == [(0, False)] * 3


def test_the_cache_serves_the_same_prefix_from_the_first_event(server, client):
    system, short = ([{"type": "text", "text": "x" * size, **MARK}] for size in (4096, 4092))
    release = threading.Event()
    server.respond = lambda request: Reply("a", hold=release if request is server.requests[0] else None)
    with client.messages.stream(**params(system=system)) as first:
        next(first)
        usage = streamed(client, system=system, messages=[{"role": "user", "content": "Else"}]).usage
        release.set()
        assert first.get_final_message().usage.cache_creation_input_tokens == 1024
    assert (usage.input_tokens, usage.cache_creation_input_tokens) == (1, 0)
    streamed(client, system=system, model="claude-opus-5-6")
    streamed(client, system=system, **output({}))
    streamed(client, system=short)
    streamed(client, system=short)
    assert [request.cache_read for request in server.requests] == [0, 1024, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"max_tokens": anthropic.omit}, "max_tokens"),
        ({"extra_body": {"temperature": 0}}, "sampling"),
        ({"thinking": {"type": "enabled", "budget_tokens": 2000}}, "budget"),
        ({"tool_choice": {"type": "any"}}, "forced"),
        ({"messages": [HELLO, {"role": "assistant", "content": "{"}]}, "prefill"),
        ({"system": [{"type": "text", "text": ""}]}, "non-empty"),
        ({"messages": [HELLO, CALL, HELLO]}, "no tool_result"),
        ({"system": [{"type": "text", "text": "x", **MARK}] * 5}, "5 cache_control"),
        (output({"child": {"$ref": "#"}}), "recursive"),
        (output({"open": {"type": "object"}}), "additionalProperties"),
        (output({f"f{n}": {"type": "string"} for n in range(25)}), "25 optional"),
        (output({f"f{n}": {"type": ["string", "null"]} for n in range(17)}), "17 unions"),
        (output({"count": {"type": "integer", "minimum": 1}}), "minimum"),
    ],
)
def test_invalid_requests_are_refused(server, client, change, words):
    with pytest.raises(anthropic.BadRequestError, match=words):
        client.messages.create(**params(**change))
    assert (len(server.rejected), server.requests) == (1, [])


def test_a_schema_from_the_sdk_is_accepted(client):
    class Step(pydantic.BaseModel):
        minimum: int = pydantic.Field(ge=1)
        note: str | None = None

    class Scenario(pydantic.BaseModel):
        given: list[Step] = pydantic.Field(min_length=2)
        then: Step

    output_format = {"type": "json_schema", "schema": anthropic.transform_schema(Scenario)}
    assert streamed(client, output_config={"format": output_format}).stop_reason == "end_turn"


def test_thinking_must_come_back_untouched(server, client):
    server.respond = lambda request: Reply("Looking", [("read", {})], thinking="Hmm")
    thought, said, call = streamed(client).content
    result = {"type": "tool_result", "tool_use_id": call.id, "content": "The file"}

    def go_on(first, *content):
        turns = {"role": "assistant", "content": list(content)}, {"role": "user", "content": [result]}
        streamed(client, messages=[first, *turns])

    go_on({"role": "user", "content": [{"type": "text", "text": "Hello", **MARK}]}, thought, said, call)
    assert server.requests[-1].text == "Hello\nLooking\nThe file"
    with pytest.raises(anthropic.BadRequestError, match="dropped"):
        go_on(HELLO, said, call)
    with pytest.raises(anthropic.BadRequestError, match="edited"):
        go_on(HELLO, thought.model_copy(update={"thinking": "Aha"}), said, call)
    with pytest.raises(anthropic.BadRequestError, match="edited"):
        go_on({"role": "user", "content": "Goodbye"}, thought, said, call)


def test_a_batch_gives_every_kind_of_result_out_of_order(server, client):
    answers = {"a": Reply("Done"), "b": Expired(), "c": Canceled(), "d": HttpError(500, "api_error", "Oops")}
    server.respond = lambda request: answers[request.text]
    created = []
    server.on_batch_created = created.append
    server.batches_may_end.clear()
    invalid = {"custom_id": "e", "params": params(top_k=1)}
    batch = client.messages.batches.create(requests=[*entries(*answers), invalid])
    assert [made.id for made in created] == [batch.id]
    assert client.messages.batches.retrieve(batch.id).request_counts.processing == 5
    server.batches_may_end.set()
    results = {line.custom_id: line.result for line in client.messages.batches.results(batch.id)}
    assert list(results) != sorted(results)
    kinds = [results[name].type for name in "abcde"]
    assert kinds == ["succeeded", "expired", "canceled", "errored", "errored"]
    assert results["a"].message.content[0].text == "Done"
    assert results["e"].error.error.type == "invalid_request_error"
    assert [request.batch_id for request in server.requests] == [batch.id] * 4


def test_batches_are_listed_newest_first_and_can_be_cancelled(server, client):
    server.batches_may_end.clear()
    ids = [client.messages.batches.create(requests=entries("a")).id for _ in range(3)]
    assert client.messages.batches.cancel(ids[0]).processing_status == "canceling"
    listed = list(client.messages.batches.list(limit=2))
    assert [batch.id for batch in listed] == ids[::-1]
    assert [batch.request_counts.canceled for batch in listed] == [0, 0, 1]


@pytest.mark.parametrize(
    ("names", "status"),
    [(["R8.3"], 400), (["a" * 65], 400), (["a", "a"], 400), (["a", "b", "c"], 400), (["a" * 500], 413)],
)
def test_invalid_batches_are_refused(server, client, names, status):
    server.batch_limits = (2, 1000)
    with pytest.raises(anthropic.APIStatusError) as raised:
        client.messages.batches.create(requests=entries(*names))
    assert (raised.value.status_code, server.batches) == (status, [])


def test_a_mistake_in_the_script_fails_the_test(client):
    with (
        pytest.raises(ZeroDivisionError),
        MessagesServer(lambda request: 1 / 0) as broken,
        pytest.raises(anthropic.InternalServerError),
    ):
        streamed(client.with_options(base_url=broken.url))
