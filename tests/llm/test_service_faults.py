"""A model service that misbehaves, through the real SDK."""

import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from tests.support.authors import covering, tasks
from tests.support.command import PAY, edit, snapshot
from tests.support.messages_server import HttpError, Reply


def scripted(fault):
    """A reply as it stands, or the default author's with these options."""
    return lambda request: covering(request, **fault) if isinstance(fault, dict) else fault


def patience(seconds):
    edit(".agent/project-context.yaml", "platform: web", f"platform: web\n  max_wait_seconds: {seconds}")


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr("uclens.agents.llm.anthropic.errors._FIRST_PAUSE", 0.001)


PASSING = {
    "429": (HttpError(429, "rate_limit_error", "slow down", retry_after=0.05), "rate_limit_error"),
    "529": (HttpError(529, "overloaded_error", "busy", retry_after=0), "overloaded_error"),
    "500": (HttpError(500, "api_error", "oops"), "oops"),
    "503": (HttpError(503, "api_error", "away"), "away"),
    "error event": ({"fault": "error_event"}, "overloaded_error"),
    "drop": ({"fault": "drop"}, "the connection to the model service failed"),
    "ends early": ({"fault": "ends_early"}, "the reply ended early"),
    "max_tokens": ({"stop_reason": "max_tokens"}, "did not fit in 128,000 tokens"),
    "invalid JSON": (Reply('{"use_cases": [{"uc_id": "SHOP-12-UC2"}]}'), "not JSON of the requested shape"),
    "cut JSON": (Reply('{"use_cases": [}'), "not JSON of the requested shape"),
    "schema not enforced": ({"stop_reason": "schema_enforcement_failed"}, "did not keep to the schema"),
    "prose": (Reply("Here are some scenarios for you."), "the reply is prose"),
}
SILENT = {"stall": ({"fault": "stall"}, "went silent")}
FINAL = {
    "refusal": ({"stop_reason": "refusal"}, "the model declined to answer"),
    "too long": ({"stop_reason": "model_context_window_exceeded"}, "too long for the model"),
    "an hour": (HttpError(429, "rate_limit_error", "later", retry_after=3600), "a wait of 3600 s"),
    "a date": (
        HttpError(529, "overloaded_error", "later", "Fri, 01 Jan 2100 00:00:00 GMT"),
        "it asks for a wait",
    ),
}


@pytest.mark.parametrize("name", PASSING | SILENT)
def test_a_fault_that_passes_is_survived(shop, service, uclens, name):
    patience(4 if name in SILENT else 300)
    first = scripted((PASSING | SILENT)[name][0])
    service.respond = lambda request: (first if len(service.requests) == 1 else covering)(request)
    result = uclens("generate-bdd", PAY, "--uc", "UC2", "--json").json["results"][0]
    assert (result["outcome"], len(service.requests), service.rejected) == ("written", 2, [])


@pytest.mark.parametrize("name", PASSING | SILENT | FINAL)
def test_a_fault_that_stays_is_one_error_for_that_use_case(shop, service, uclens, name):
    patience(3 if name in SILENT else 300)
    fault, message = (PASSING | SILENT | FINAL)[name]
    service.respond = lambda request: (scripted(fault) if "SHOP-12-UC2" in tasks(request) else covering)(
        request
    )
    ran = uclens("generate-bdd", PAY, "--uc", "UC1", "--uc", "UC2", "--json")
    kept, failed = ran.json["results"]
    (error,) = failed["errors"]
    assert (ran.code, kept["outcome"], failed["outcome"], message in error) == (1, "written", "failed", True)
    assert not list(shop.rglob("*UC2*"))
    assert len(service.requests) <= (2 if name in FINAL else 6)


def test_a_cut_off_reply_is_asked_for_with_more_room(shop, service, uclens):
    service.respond = scripted({"stop_reason": "max_tokens"})
    uclens("generate-bdd", PAY, "--uc", "UC2")
    assert [request.body["max_tokens"] for request in service.requests] == [16_000, 32_000, 64_000, 128_000]


def test_json_in_a_fence_after_thinking_is_accepted(shop, service, uclens):
    service.respond = lambda request: Reply(f"Sure:\n```json\n{covering(request).text}\n```", thinking="Hm.")
    assert (uclens("generate-bdd", PAY, "--uc", "UC2").code, len(service.requests)) == (0, 1)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (
            HttpError(401, "authentication_error", "bad key dummy-key-for-the-scripted-server"),
            "rejected the API key",
        ),
        (HttpError(402, "billing_error", "pay up"), "no credit left"),
        (HttpError(400, "billing_error", "pay up"), "no credit left"),
        (HttpError(400, "invalid_request_error", "Your credit balance is too low"), "no credit left"),
        (
            HttpError(400, "invalid_request_error", "You have reached your specified API usage limits."),
            "spend limit",
        ),
        (HttpError(404, "not_found_error", "model"), "that it serves the model “claude-sonnet-5-6”"),
        (HttpError(429, "rate_limit_error", "no", code="enforced_spend_limit_reached"), "spend limit"),
        (HttpError(429, "rate_limit_error", "no", code="contract_spend_limit_reached"), "spend limit"),
        (
            HttpError(403, "permission_error", "Not in this region"),
            "/v1/messages answered 403: Not in this region",
        ),
        (
            HttpError(403, "", "", body="<html><h1>Blocked by policy</h1></html>"),
            "answered 403: Blocked by policy",
        ),
    ],
)
def test_a_fatal_error_stops_the_run_at_once_with_one_message_and_no_key(
    shop, service, uclens, error, message
):
    service.respond, before = scripted(error), snapshot(shop)
    ran = uclens("generate-bdd", PAY)
    assert (ran.code, len(service.requests), snapshot(shop)) == (1, 1, before)
    assert (ran.out + ran.err).count(message) == 1
    assert service.key not in ran.out + ran.err


@pytest.mark.parametrize(
    "words",
    [
        "The provided model identifier is invalid.",
        "output_config.format: Extra inputs are not permitted",
    ],
)
def test_any_other_400_fails_its_use_case_in_the_services_words(shop, service, uclens, words):
    service.respond, before = scripted(HttpError(400, "invalid_request_error", words)), snapshot(shop)
    ran = uclens("generate-bdd", PAY, "--json")
    said = f"the model service answered invalid_request_error: {words}"
    assert [result["errors"] for result in ran.json["results"]] == [[said]] * 5
    assert (ran.code, len(service.requests), snapshot(shop)) == (1, 5, before)


def test_a_wrong_key_and_an_unknown_model_as_the_server_itself_refuses_them(
    shop, service, uclens, monkeypatch
):
    assert "that it serves the model “other”" in uclens("generate-bdd", PAY, "--model", "other").out
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-dummy")
    assert (uclens("generate-bdd", PAY).code, service.unauthorized) == (1, 1)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another\ndummy")
    ran = uclens("generate-bdd", PAY)
    assert (ran.code, "dummy" in ran.err) == (2, False)


def test_the_key_is_in_no_file_and_no_output(shop, service, uclens):
    ran = uclens("generate-bdd", PAY, "--json")
    assert not any(
        service.key.encode() in data for data in [*snapshot(shop).values(), (ran.out + ran.err).encode()]
    )


def test_thinking_that_sends_only_pings_is_no_stall(shop, service, uclens):
    patience(3)
    service.respond = scripted({"ponders": 2})
    assert (uclens("generate-bdd", PAY, "--uc", "UC2").code, len(service.requests)) == (0, 1)


def test_pings_without_end_are_cut_off_and_not_asked_for_again(shop, service, uclens, monkeypatch):
    patience(3)
    monkeypatch.setattr("uclens.agents.llm.anthropic.streaming.LONGEST_STREAM", 1)
    service.respond = scripted({"fault": "pings"})
    assert "took more than half an hour" in uclens("generate-bdd", PAY, "--uc", "UC2").out
    assert len(service.requests) == 1


def test_each_try_may_be_silent_for_as_long_as_the_first(shop, service, uclens):
    patience(2)
    service.respond = scripted({"fault": "stall"})
    assert "went silent; gave up after 2 tries" in uclens("generate-bdd", PAY, "--uc", "UC2").out


def test_thinking_in_a_stream_that_breaks_is_counted(shop, service, uclens):
    service.respond = lambda _request: Reply("{}", thinking="Hm. " * 5000, fault="drop")
    assert uclens("generate-bdd", PAY, "--uc", "UC2", "--json").json["usage"]["output_tokens"] > 5 * 2500


@pytest.mark.parametrize(
    "events", [("message_start",), ("message_delta",), ("message_start", "message_delta")]
)
def test_a_stream_without_usage_is_written_and_counted(shop, service, uclens, events):
    service.respond = scripted({"no_usage": events})
    ran = uclens("generate-bdd", PAY, "--uc", "UC2", "--json")
    assert (ran.code, len(service.requests)) == (0, 1)
    assert ran.json["usage"]["input_tokens"] > 1000
    assert ran.json["usage"]["output_tokens"] > 100


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_closes_streams_starts_nothing_queued_and_keeps_what_is_finished(shop, service, stop):
    never = threading.Event()
    service.respond = lambda request: covering(
        request, hold=None if "SHOP-12-UC1" in tasks(request) else never
    )
    command = [sys.executable, "-m", "uclens", "generate-bdd", PAY, "--jobs", "2"]
    # A shell makes its background jobs ignore Ctrl-C, and the tests may be one.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, preexec_fn=listening, **pipes) as process:
        until(lambda: len(service.requests) == 3)
        process.send_signal(stop)
        out, err = process.communicate(timeout=60)
    until(lambda: all(request.ended for request in service.requests))
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert [request.closed_early for request in service.requests] == [False, True, True]
    assert [path.name[:11] for path in shop.rglob("*.feature")] == ["SHOP-12-UC1"]
    assert out.count("— cancelled") == 4
