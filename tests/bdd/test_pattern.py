"""The orchestration pattern, through the real SDK."""

import json
import re
import threading
from pathlib import Path

import pytest

from tests.support.authors import covering, tasks
from tests.support.command import LOYALTY, PAY, edit, feature_of, snapshot
from tests.support.messages_server import HttpError

USE_CASES = [f"SHOP-12-UC{number}" for number in range(1, 6)]


def together(service, count):
    """Replies wait for each other, so the run ends only if `count` requests are open at once."""
    arrived = threading.Event()

    def respond(request):
        if len(service.requests) >= count:
            arrived.set()
        return covering(request, hold=arrived)

    service.respond = respond


def test_a_large_prd_gets_overlapping_sub_agents_that_see_only_their_own_use_case(shop, service, uclens):
    together(service, 5)
    ran = uclens("generate-bdd", PAY, "--json")
    assert (ran.code, service.max_overlap, service.rejected) == (0, 5, [])
    assert [result["uc_id"] for result in ran.json["results"]] == USE_CASES
    lines = Path(PAY).read_text(encoding="utf-8").split("\n")
    planned = {entry["uc_id"]: entry for entry in uclens("plan", PAY, "--json").json["use_cases"]}
    criteria = dict(re.findall(r"\*\*(AC\d+):\*\* (.*) _\(BR", "\n".join(lines)))
    for request in service.requests:
        (own,) = tasks(request)
        assert len(request.body["messages"]) == 1
        assert "release train" not in request.text
        assert "Money is a whole number" in request.text
        for uc_id, entry in planned.items():
            section = lines[entry["line_start"] - 1 : entry["line_end"]]
            said = [line for line in section if len(line) > 60] + [
                criteria[key] for key in entry["acceptance_criteria"]
            ]
            assert {text in request.text for text in said} == {uc_id == own}


def test_the_announcement_and_the_report(shop, service, uclens):
    ran = uclens("generate-bdd", PAY)
    assert ran.err.splitlines()[:3] == [
        f"High complexity detected — 5 UCs / 232 lines in {PAY}",
        "Spawning 5 sub-agents (1 per UC)...",
        "  Agent 1 → SHOP-12-UC1: Add a book to the cart",
    ]
    ending = ran.out.split("\n---\n")[1].splitlines()
    assert [line.split(":")[0].strip() for line in ending if line[0] != " "] == [
        "Status",
        "Output Artifacts",
        "Model",
        "Next",
    ]
    assert re.fullmatch(
        r"  created specs/checkout/pay/bdd/web/SHOP-12-UC1-add-a-book-to-the-cart.feature \(\d+ scenarios\)",
        ending[2],
    )


def test_a_small_prd_is_one_conversation_with_the_full_context(shop, service, uclens):
    ran = uclens("generate-bdd", LOYALTY, "--yes", "--json")
    (request,) = service.requests
    assert list(tasks(request)) == ["SHOP-15-UC1", "SHOP-15-UC2"]
    assert Path(LOYALTY).read_text(encoding="utf-8").strip() in request.text
    assert "release train" in request.text
    assert [result["outcome"] for result in ran.json["results"]] == ["written", "written"]
    assert "Spawning" not in ran.err


def test_a_named_use_case_gets_a_sub_agent_even_in_a_small_prd(shop, service, uclens):
    ran = uclens("generate-bdd", LOYALTY, "--uc", "uc2", "--yes", "--json")
    assert ran.json["results"][0]["files_created"] == [
        feature_of(shop, "SHOP-15-UC2").relative_to(shop).as_posix(),
        ".trace/loyalty/tich-diem/SHOP-15-UC2-web.tsv",
    ]
    assert "#### SHOP-15-UC1" not in service.requests[0].text


def test_in_single_mode_a_use_case_that_the_reply_lacks_is_asked_for_alone(shop, service, uclens):
    def forgetful(request):
        reply = covering(request)
        reply.text = json.dumps({"use_cases": json.loads(reply.text)["use_cases"][:1]})
        return reply

    service.respond = forgetful
    assert uclens("generate-bdd", LOYALTY, "--yes").code == 0
    assert [list(tasks(request)) for request in service.requests] == [
        ["SHOP-15-UC1", "SHOP-15-UC2"],
        ["SHOP-15-UC2"],
    ]


def test_one_failure_leaves_the_others_written_and_names_its_rerun(shop, service, uclens):
    broken = HttpError(400, "invalid_request_error", "not today")
    service.respond = lambda request: broken if "SHOP-12-UC3" in tasks(request) else covering(request)
    ran = uclens("generate-bdd", PAY)
    rerun = f"uclens generate-bdd {PAY} --uc SHOP-12-UC3 --platform web"
    assert ran.code == 1
    assert "not today" in ran.out
    assert f"rerun: {rerun}\n" in ran.out
    assert "Status   : ❌ Failed" in ran.out
    assert (len(list(shop.glob("**/*.feature"))), len(list(shop.glob(".trace/**/*.tsv")))) == (4, 4)
    service.respond = covering
    assert uclens(*rerun.split()[1:]).code == 0
    assert feature_of(shop, "SHOP-12-UC3").exists()


def test_jobs_limits_the_overlap(shop, service, uclens):
    together(service, 2)
    assert uclens("generate-bdd", PAY, "--jobs", "2").code == 0
    assert service.max_overlap == 2


def test_the_shared_prompt_is_identical_and_all_but_the_first_read_it_from_the_cache(shop, service, uclens):
    usage = uclens("generate-bdd", PAY, "--json").json["usage"]
    assert (
        len(
            {
                json.dumps([request.body["system"], request.body["output_config"]])
                for request in service.requests
            }
        )
        == 1
    )
    assert [bool(request.cache_read) for request in service.requests] == [False, True, True, True, True]
    assert usage["cached_tokens"] == sum(request.cache_read for request in service.requests)
    assert usage["cost_usd"] > 0


def test_without_a_key_nothing_falls_back_to_a_draft(shop, uclens):
    before = snapshot(shop)
    ran = uclens("generate-bdd", PAY)
    assert (ran.code, snapshot(shop)) == (2, before)
    assert "ANTHROPIC_API_KEY" in ran.err
    assert "--offline" in ran.err


def test_an_offline_run_is_labelled_and_sends_nothing(shop, service, uclens):
    ran = uclens("generate-bdd", PAY, "--offline")
    text = feature_of(shop, "SHOP-12-UC1").read_text(encoding="utf-8")
    assert (ran.code, service.requests) == (0, [])
    assert "offline draft" in ran.out
    assert "# @trace.author: offline-draft" in text
    assert text.count("@draft") == text.count("Scenario:") == 3


@pytest.mark.parametrize(
    ("flags", "model"), [((), "claude-opus-5-6"), (("--model", "claude-sonnet-5-6"), "claude-sonnet-5-6")]
)
def test_the_model_comes_from_the_flag_or_the_settings(shop, service, uclens, flags, model):
    edit(".agent/project-context.yaml", "platform: web", "platform: web\n  model: claude-opus-5-6")
    uclens("generate-bdd", PAY, "--uc", "UC1", *flags)
    assert service.requests[0].body["model"] == model
