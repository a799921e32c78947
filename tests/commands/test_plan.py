import json
from pathlib import Path

import pytest

from tests.support.command import LOYALTY, PAY, edit, snapshot
from tests.support.library import HEAD, write

CASES = Path(__file__).parents[1] / "data/cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_prds_as_people_type_them(uclens, tmp_path, name):
    path = tmp_path / name
    path.write_bytes((CASES / name).read_bytes())
    assert uclens("plan", path, "--json").json["use_cases"] == EXPECTED[name]["use_cases"]
    assert [row["code"] for row in uclens("check", path, "--format", "json").json] == EXPECTED[name][
        "must_report"
    ]


@pytest.mark.parametrize(
    ("use_cases", "lines", "exceeded"),
    [(3, 300, []), (4, 300, ["uc_count"]), (3, 301, ["line_count"]), (4, 301, ["uc_count", "line_count"])],
)
def test_the_thresholds(uclens, tmp_path, use_cases, lines, exceeded):
    text = HEAD + "".join(f"## UC{number + 1}: Step\n" for number in range(use_cases))
    path = write(tmp_path / "prd.md", text + "Text\n" * (lines - text.count("\n")))
    plan = uclens("plan", path, "--json").json
    assert (plan["line_count"], plan["exceeded"]) == (lines, exceeded)
    assert plan["mode"] == ("orchestrated" if exceeded else "single")
    assert [one["active_platform"] for one in plan["payloads"]] == [None] * use_cases * bool(exceeded)


def test_the_thresholds_can_be_configured(uclens, shop):
    edit(".agent/project-context.yaml", "platform: web", "max_use_cases: 5")
    assert uclens("plan", PAY, "--json").json["mode"] == "single"


def test_naming_a_use_case_gives_it_a_sub_agent(uclens, shop):
    assert [one["uc_id"] for one in uclens("plan", LOYALTY, "--uc", "uc2", "--json").json["payloads"]] == [
        "SHOP-15-UC2"
    ]


def test_the_plan_and_its_payloads(uclens, shop):
    before = snapshot(shop)
    plan = uclens("plan", PAY, "--json").json
    assert "  Agent 4 → SHOP-12-UC4: Pay by card" in uclens("plan", PAY).out
    assert snapshot(shop) == before
    assert set(plan) == {
        "ticket",
        "line_count",
        "mode",
        "exceeded",
        "use_cases",
        "payloads",
        "estimate",
        "requirements",
        "open_questions",
        "unread",
    }
    assert set(plan["estimate"]) == {"input_tokens", "cached_tokens", "output_tokens", "cost_usd"}
    payload, listed = plan["payloads"][3], plan["use_cases"][3]
    context, references = payload.pop("context"), payload.pop("references")
    del payload["design_coverage"]
    assert payload == {
        "_agent_mode": True,
        "command": "generate-bdd",
        "uc_id": "SHOP-12-UC4",
        "target_file": str(shop / PAY),
        "uc_section": {key: listed[key] for key in ("line_start", "line_end")},
        "active_platform": "web",
    }
    assert context["paths"] == {"specs_dir": "specs", "trace_dir": ".trace", "tech_docs_dir": "specs"}
    assert set(context["conventions"]) == {"build_command", "commit_format"}
    assert (context["project_name"], context["domains"]) == ("Paper Lantern Books", ["checkout", "loyalty"])
    assert context["banned_terms"] == ["basket", "coupon", "voucher", "shipping", "customer", "xu"]
    assert context["architecture_summary"].startswith("- Layers: web pages →")
    assert [one["id"] for one in references["criteria"] + references["assumptions"]] == [
        "AC11",
        "AC12",
        "AC13",
        "Q1",
    ]
    assert "Bank verification" in references["dictionary"]
    assert "Pre-order" not in references["dictionary"]
    descriptions = [
        line[17:] for line in (shop / PAY).read_text("utf-8").split("\n") if "**Description" in line
    ]
    assert [text in str(references) for text in descriptions] == [False] * 5


def test_design_coverage(uclens, shop):
    coverage = uclens("plan", PAY, "--json").json["payloads"][3]["design_coverage"]
    items = {one["id"]: one["required"] for one in coverage["screen_states"] + coverage["ui_criteria"]}
    assert items == {
        "S1:empty": False,
        "S2:loading": True,
        "S2:error": True,
        "S2:offline": False,
        "AC-UI4": False,
    }
    for platform in ("system", "app"):
        payloads = uclens("plan", PAY, "--json", "--platform", platform).json["payloads"]
        assert [one["design_coverage"] for one in payloads] == [{}] * 5
