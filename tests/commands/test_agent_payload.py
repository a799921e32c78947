"""`uclens agent`: a sub-agent takes its payload as given."""

import io
import json
from pathlib import Path

import pytest

from tests.support.authors import tasks
from tests.support.command import PAY, edit, feature_of, snapshot


@pytest.fixture
def payload(shop, uclens):
    return uclens("plan", PAY, "--uc", "UC2", "--json").json["payloads"][0]


def test_it_gives_the_orchestrators_result_without_guards_or_the_design_spec(
    shop, service, uclens, payload, monkeypatch
):
    edit(PAY, "| approved |", "| draft |")
    next(shop.glob("**/design-spec/*.md")).write_bytes(b"\xff not readable")
    payload["context"]["project_name"] = "As given"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode("utf-8-sig"))))
    ran = uclens("agent", "-")
    (request,) = service.requests
    assert ran.code == 0
    assert list(ran.json) == ["uc_id", "files_created", "status", "errors", "outcome", "warnings"]
    assert (ran.json["status"], ran.json["outcome"]) == ("success", "written")
    assert "As given" in request.text
    assert "S1:error" in tasks(request)["SHOP-12-UC2"]["Must cover"]


def test_a_feature_from_a_payload_is_up_to_date_for_the_orchestrator(shop, service, uclens, payload):
    uclens("agent", json.dumps(payload))
    assert uclens("generate-bdd", PAY, "--uc", "UC2", "--json").json["results"][0]["outcome"] == "unchanged"
    assert len(service.requests) == 1


def test_another_tools_payload(shop, service, uclens, payload):
    del payload["references"]
    payload |= {"extra": 1, "design_coverage": {"screens": ["the cart shimmers"]}}
    payload["context"] = {"architecture_summary": ["one", "two"], "domains": None}
    assert uclens("agent", json.dumps(payload)).json["outcome"] == "written"
    assert "the cart shimmers" in service.requests[0].text
    assert "AC4: When the shopper applies a valid discount code" in service.requests[0].text


def test_a_payload_without_design_coverage_warns_and_keeps_the_design_scenarios(
    shop, service, uclens, payload
):
    uclens("generate-bdd", PAY, "--uc", "UC2")
    before = snapshot(shop)
    del payload["design_coverage"]
    result = uclens("agent", json.dumps(payload)).json
    assert "screen states were not covered" in result["warnings"][0]
    assert snapshot(shop) == before


def test_a_moved_heading_says_that_the_prd_has_changed(shop, service, uclens, payload):
    edit(PAY, "## Summary\n", "## Summary\n\n")
    ran = uclens("agent", json.dumps(payload))
    assert (ran.code, ran.json["status"], service.requests) == (1, "error", [])
    assert "the PRD has changed" in ran.json["errors"][0]


def test_a_criterion_that_changed_after_the_payload_leaves_the_feature_out_of_date(shop, uclens, payload):
    edit(PAY, "then it replaces the first", "then both count")
    assert uclens("agent", json.dumps(payload), "--offline").code == 0
    assert "it replaces the first" in feature_of(shop, "SHOP-12-UC2").read_text(encoding="utf-8")
    assert "AC7 changed" in uclens("check", PAY).out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"_agent_mode": False}, "_agent_mode"),
        ({"command": "deploy"}, "command"),
        ({"uc_section": None}, "uc_section"),
        ({"active_platform": "../x"}, "unknown platform"),
        ({"context": {"paths": {"trace_dir": "../elsewhere"}}}, "leads outside the project"),
        ({"target_file": "nowhere.md"}, "no such file"),
    ],
)
def test_a_malformed_payload_is_one_line_and_writes_nothing(shop, service, uclens, payload, change, cause):
    before = snapshot(Path(shop).parent)
    ran = uclens("agent", json.dumps(payload | change))
    assert (ran.code, ran.out, len(ran.err.splitlines()), snapshot(shop.parent)) == (2, "", 1, before)
    assert cause in ran.err


def test_extra_keys_do_not_reach_the_model(shop, service, uclens):
    payload = uclens("plan", PAY, "--json").json["payloads"][0]
    payload["context"] |= {"remark": "private", "paths": {"remark": "private"}}
    assert uclens("agent", json.dumps(payload | {"remark": "private"})).code == 0
    assert "private" not in service.requests[0].text
