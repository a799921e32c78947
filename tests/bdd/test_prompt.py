"""The example's use cases, answered by a model: from fixtures and, when asked for, by the real API."""

import os

import pytest

from tests.support.command import feature_of
from tests.support.model_written import model_written


def generate_and_judge(shop, uclens):
    ran = uclens("generate-bdd", "specs", "--yes", "--json")
    assert [result["outcome"] for result in ran.json["results"]] == ["written"] * 7, ran.err
    findings = uclens("check", "--format", "json", "--require-features").json
    assert {finding["code"] for finding in findings} == {"too-many-use-cases", "open-question"}
    # The PRD leaves the threshold of BR13 open.
    card = feature_of(shop, "SHOP-12-UC4").read_text(encoding="utf-8")
    assert "@needs-decision" in card
    assert any("BR13" in line for line in card.splitlines() if "@uclens.question" in line)
    assert "thành viên" in feature_of(shop, "SHOP-15-UC2").read_text(encoding="utf-8")
    return ran


def test_model_written_replies_pass_every_check_first_time(shop, service, uclens):
    service.respond = model_written
    generate_and_judge(shop, uclens)
    assert len(service.requests) == 6


@pytest.mark.live
@pytest.mark.skipif(
    os.environ.get("UCLENS_LIVE") != "1", reason="set UCLENS_LIVE=1 and ANTHROPIC_API_KEY; it costs money"
)
def test_the_real_api(shop, uclens):
    ran = generate_and_judge(shop, uclens)
    print(ran.err, f"Read the features in {shop}")
