"""Estimates, and the limit on what a run may cost."""

import pytest

from tests.support.authors import covering
from tests.support.command import LOYALTY, PAY
from uclens.agents.llm.cost import Usage, estimate_tokens


def test_prices():
    tokens = {"fresh": 1_000_000, "cache_written": 1_000_000, "cached": 1_000_000, "output": 1_000_000}
    assert Usage("claude-sonnet-5-6", **tokens).cost == pytest.approx(2 + 2.5 + 0.2 + 10)
    assert Usage("claude-opus-5-6", batch=True, **tokens).cost == pytest.approx(14.7)
    assert Usage("other", **tokens).as_json()["cost_usd"] is None


def test_vietnamese_is_estimated_at_more_tokens_a_letter():
    english, vietnamese = (
        "The member pays with points at the till.",
        "Thành viên dùng điểm ở bước thanh toán.",
    )
    assert estimate_tokens(vietnamese) > 1.4 * estimate_tokens(english)


def test_the_estimate_counts_only_what_is_left_to_do(shop, service, uclens):
    assert uclens("plan", LOYALTY, "--json").json["estimate"]["cost_usd"] > 0
    assert "Estimate" in uclens("plan", LOYALTY).out
    uclens("generate-bdd", LOYALTY, "--yes")
    assert set(uclens("plan", LOYALTY, "--json").json["estimate"].values()) == {0}


def test_a_limit_with_room_for_one_reservation_lets_all_run_in_turn(shop, service, uclens):
    ran = uclens("generate-bdd", PAY, "--max-cost", "0.25", "--json")
    assert (ran.code, service.max_overlap, len(service.requests)) == (0, 1, 5)


def test_use_cases_that_no_longer_fit_are_skipped(shop, service, uclens):
    ran = uclens("generate-bdd", PAY, "--max-cost", "0.19", "--json").json
    outcomes = [result["outcome"] for result in ran["results"]]
    assert (outcomes[0], outcomes[-1], len(service.requests)) == (
        "written",
        "skipped",
        outcomes.count("written"),
    )
    assert "would pass the limit of $0.19" in ran["results"][-1]["errors"][0]
    assert ran["usage"]["cost_usd"] <= 0.19


def test_a_limit_needs_a_priced_model(shop, service, uclens):
    service.models.add("other")
    assert (uclens("generate-bdd", PAY, "--max-cost", "5", "--model", "other").code, service.requests) == (
        2,
        [],
    )
    assert uclens("generate-bdd", PAY, "--model", "other", "--json").json["usage"]["cost_usd"] is None


def test_plain_text_is_estimated_at_the_current_tokenizers_rate():
    assert estimate_tokens("word " * 200) == 400


def test_a_broken_stream_counts_against_the_limit_with_all_its_room(shop, service, uclens):
    service.respond = lambda request: covering(request, fault="drop")
    ran = uclens("generate-bdd", PAY, "--uc", "UC2", "--max-cost", "0.3", "--json")
    assert (ran.json["results"][0]["outcome"], len(service.requests)) == ("skipped", 1)
