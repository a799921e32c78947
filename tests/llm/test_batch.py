"""`--batch`, against the scripted Message Batches API."""

import json
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.authors import covering, entry, reply, scenario, tasks
from tests.support.command import PAY, edit, feature_of
from tests.support.messages_server import Canceled, Expired, HttpError

RECORD = Path(".trace/pending-batches.json")
BATCH = ("generate-bdd", "specs", "--batch", "--yes", "--json")


def outcomes(ran):
    return {result["uc_id"]: result["outcome"] for result in ran.json["results"]}


def sizes(service):
    return [len(batch.entries) for batch in service.batches]


def killed(service, *flags, named):
    """Run a batch, and kill the process before or after it learns the batch's id."""
    created, released = threading.Event(), threading.Event()
    service.batches_may_end.clear()
    service.on_batch_created = lambda _batch: (created.set(), named or released.wait(60))
    with subprocess.Popen(
        [sys.executable, "-m", "uclens", *BATCH, *flags], stderr=subprocess.DEVNULL
    ) as process:
        assert created.wait(120)
        deadline = time.monotonic() + 60
        while (
            named
            and service.batches[0].id not in RECORD.read_text(encoding="utf-8")
            and time.monotonic() < deadline
        ):
            time.sleep(0.02)
        process.kill()
    released.set()
    service.on_batch_created = None
    service.batches_may_end.set()


def test_every_use_case_goes_in_one_batch_at_half_the_price(shop, service, uclens):
    ran = uclens(*BATCH)
    usage = ran.json["usage"]
    assert (ran.code, sizes(service), set(outcomes(ran).values()), service.rejected) == (
        0,
        [7],
        {"written"},
        [],
    )
    assert all(request.batch_id for request in service.requests)
    assert usage["cost_usd"] < (usage["input_tokens"] * 2 + usage["output_tokens"] * 10) / 1e6 * 0.7
    assert "SHOP-15-UC2-BR6 → SC" in feature_of(shop, "SHOP-15-UC2").read_text(encoding="utf-8")
    assert not RECORD.exists()
    assert (set(outcomes(uclens(*BATCH)).values()), sizes(service)) == ({"unchanged"}, [7])


def test_repairs_and_entries_that_may_yet_work_make_up_the_next_batch(shop, service, uclens):
    first = {
        "SHOP-12-UC1": reply(entry("SHOP-12-UC1", [scenario("Too little", ["AC1"])])),
        "SHOP-12-UC2": Expired(),
        "SHOP-12-UC3": HttpError(500, "api_error", "oops"),
        "SHOP-12-UC4": Canceled(),
        "SHOP-12-UC5": HttpError(400, "invalid_request_error", "never"),
    }
    service.respond = lambda request: first.pop(next(iter(tasks(request))), None) or covering(request)
    ran = uclens(*BATCH)
    assert (ran.code, sizes(service)) == (1, [7, 3])
    assert list(outcomes(ran).values()) == ["written"] * 3 + ["failed"] * 2 + ["written"] * 2
    assert "cancelled" in ran.json["results"][3]["errors"][0]
    assert (uclens(*BATCH).code, sizes(service)) == (0, [7, 3, 2])


def test_an_entry_that_keeps_expiring_is_given_up(shop, service, uclens):
    service.respond = lambda _request: Expired()
    ran = uclens(*BATCH, "--uc", "SHOP-12-UC1")
    assert (ran.json["results"][0]["errors"], sizes(service)) == (
        ["its request in the batch expired; gave up after 3 tries"],
        [1] * 3,
    )


@pytest.mark.parametrize("limits", [(2, 10**9), (100, 50_000)])
def test_a_batch_that_would_be_too_large_is_split_before_it_is_sent(
    shop, service, uclens, monkeypatch, limits
):
    service.batch_limits = limits
    monkeypatch.setattr("uclens.agents.llm.anthropic.batches.MOST_REQUESTS", limits[0])
    monkeypatch.setattr("uclens.agents.llm.anthropic.batches.MOST_BYTES", limits[1])
    assert (uclens(*BATCH).code, sizes(service), service.rejected) == (0, [2, 2, 2, 1], [])


def test_a_batch_that_the_service_refuses_fails_with_its_reason_and_leaves_no_record(shop, service, uclens):
    service.batch_limits = (100, 50_000)
    ran = uclens(*BATCH)
    assert (set(outcomes(ran).values()), len(service.rejected), RECORD.exists()) == ({"failed"}, 1, False)
    assert "request_too_large" in ran.json["results"][0]["errors"][0]


@pytest.mark.parametrize("named", [True, False])
def test_a_killed_run_is_picked_up_without_paying_twice(shop, service, uclens, named):
    killed(service, named=named)
    assert (json.loads(RECORD.read_text(encoding="utf-8"))["batches"][0]["id"] is not None) == named
    assert set(outcomes(uclens("generate-bdd", PAY, "--json")).values()) == {"skipped"}
    edit(PAY, "at most 5 copies of one", "at most 7 copies of one")
    ran = uclens(*BATCH)
    assert (ran.code, sizes(service), RECORD.exists()) == (0, [7, 1], False)
    assert "at most 7 copies" in service.requests[-1].text
    assert "stale-feature" not in uclens("check").out


def test_a_prd_that_changes_while_the_batch_runs_leaves_that_feature_out_of_date(shop, service, uclens):
    service.on_batch_created = lambda _batch: edit(PAY, "at most 5 copies of one", "at most 7 copies of one")
    results = uclens(*BATCH).json["results"]
    assert [result["uc_id"] for result in results if "edited during the run" in str(result["warnings"])] == [
        "SHOP-12-UC1"
    ]
    assert "BR2 changed" in uclens("check").out


def test_a_limit_on_cost_sends_what_fits_and_then_the_rest(shop, service, uclens):
    ran = uclens(*BATCH, "--max-cost", "0.3")
    assert (ran.code, sizes(service)[0], sum(sizes(service))) == (0, 3, 7)
    assert set(outcomes(uclens(*BATCH, "--force", "--max-cost", "0.01")).values()) == {"skipped"}


def test_a_rejected_key_leaves_no_record(shop, service, uclens, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-dummy")
    assert (uclens(*BATCH).code, RECORD.exists(), service.unauthorized) == (1, False, 1)


def test_a_batch_is_picked_up_after_the_prompt_and_the_model_changed(shop, service, uclens, monkeypatch):
    killed(service, named=True)
    service.batches_may_end.set()
    monkeypatch.setattr("uclens.agents.scenarios.request._task", lambda *_arguments: "Other words")
    assert uclens(*BATCH, "--model", "claude-opus-5-6").code == 0
    assert sizes(service) == [7]


def test_an_archived_batch_is_asked_for_again(shop, service, uclens):
    killed(service, named=True)
    service.batches[0].results = {
        entry["custom_id"]: {"type": "expired"} for entry in service.batches[0].entries
    }
    service.batches[0].ended_at = service.batches[0].archived_at = datetime.now(UTC)
    ran = uclens(*BATCH)
    assert (ran.code, sizes(service), RECORD.exists()) == (0, [7, 7], False)
    assert "no longer has the results" in ran.err


def test_a_batch_whose_use_cases_all_changed_is_cancelled(shop, service, uclens):
    killed(service, "--uc", "SHOP-12-UC1", named=True)
    service.batches_may_end.clear()
    service.on_batch_created = lambda _batch: service.batches_may_end.set()
    edit(PAY, "at most 5 copies of one", "at most 7 copies of one")
    assert uclens(*BATCH, "--uc", "SHOP-12-UC1").code == 0
    assert [bool(batch.cancel_initiated_at) for batch in service.batches] == [True, False]


def test_an_entry_that_did_not_keep_to_the_schema_is_discarded(shop, service, uclens):
    reasons = ["schema_enforcement_failed", None]
    service.respond = lambda request: covering(request, stop_reason=reasons.pop(0))
    assert (uclens(*BATCH, "--uc", "SHOP-12-UC1").code, sizes(service)) == (0, [1, 1])


def test_an_entry_that_met_a_spend_limit_is_not_sent_again(shop, service, uclens):
    service.respond = lambda _request: HttpError(
        429, "rate_limit_error", "no", code="enforced_spend_limit_reached"
    )
    assert "spend limit" in uclens(*BATCH, "--uc", "SHOP-12-UC1").json["results"][0]["errors"][0]
    assert sizes(service) == [1]


@pytest.fixture
def answering(monkeypatch):
    """Somebody at the terminal, who gives the same answer to every question."""
    return lambda answer: monkeypatch.setattr(
        "uclens.cli.terminal.Terminal._answer", lambda *_arguments: answer
    )


@pytest.mark.parametrize(
    ("answer", "flags", "given_up"), [("y", (), True), ("n", (), False), ("y", ("--yes",), False)]
)
def test_a_run_without_batch_offers_to_cancel_it(shop, service, uclens, answering, answer, flags, given_up):
    killed(service, named=True)
    service.batches_may_end.clear()
    answering(answer)
    ran = uclens("generate-bdd", PAY, "--json", *flags)
    assert set(outcomes(ran).values()) == {"written" if given_up else "skipped"}
    assert (bool(service.batches[0].cancel_initiated_at), RECORD.exists()) == (given_up, not given_up)


def test_a_batch_whose_id_never_came_is_given_up_without_a_guess(shop, service, uclens, answering):
    killed(service, named=False)
    service.batches_may_end.clear()
    answering("y")
    assert "could not be cancelled" in str(uclens("generate-bdd", PAY, "--json").json["warnings"])
    assert (service.batches[0].cancel_initiated_at, RECORD.exists()) == (None, False)


def test_a_batch_that_is_no_longer_needed_is_cancelled(shop, service, uclens):
    one, change = ("--uc", "SHOP-12-UC1"), ("at most 5 copies of one", "at most 7 copies of one")
    uclens("generate-bdd", PAY, *one)
    edit(PAY, *change)
    killed(service, *one, named=True)
    service.batches_may_end.clear()
    edit(PAY, *reversed(change))
    assert outcomes(uclens(*BATCH, *one)) == {"SHOP-12-UC1": "unchanged"}
    assert (bool(service.batches[0].cancel_initiated_at), RECORD.exists()) == (True, False)
