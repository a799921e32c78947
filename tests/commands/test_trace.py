import pytest

from tests.support.command import LOYALTY, edit, feature_of, ledger_of, snapshot
from tests.support.library import write


@pytest.fixture
def ledger(uclens, shop):
    """One use case has a feature, whose first scenario has code, tests and results."""
    uclens("generate-bdd", LOYALTY, "--offline", "--uc", "UC1")
    write(shop / "src/points.py", "# @trace.implements=SHOP-15-UC1-SC1\ndef earn(): ...\n")
    write(shop / "tests/test_points.py", "# @trace.verifies=SHOP-15-UC1-SC1\ndef test_earn(): ...\n")
    path = ledger_of(shop, "SHOP-15-UC1")
    edit(path, "1.0" + "\t—" * 7, "1.0\t1.0\tPoints.earn\t2\tTestPoints\tpass\t2026-01-05\tfail")
    edit(
        feature_of(shop, "SHOP-15-UC1"),
        "# @uclens.format",
        "# @uclens.question: BR2 — Rounded?\n# @uclens.format",
    )
    return path


def test_json(uclens, shop, ledger):
    before = snapshot(shop)
    (prd,) = uclens("trace", LOYALTY, "--json").json["prds"]
    assert snapshot(shop) == before
    first, second = prd["use_cases"]
    assert (prd["ticket"], prd["path"]) == ("SHOP-15", LOYALTY)
    assert second == {"uc_id": "SHOP-15-UC2", "uc_name": "Dùng điểm khi thanh toán", "features": []}
    (feature,) = first["features"]
    rows, requirements = feature.pop("scenarios"), feature.pop("requirements")
    assert requirements[0].pop("text").startswith("Ngay sau khi đơn hàng được giao")
    assert requirements[0].pop("why") == rows[0]["why"]
    assert rows[0]["why"].startswith("A person failed it (no date)")
    assert [(own["kind"], own["outcome"], own["counts"], own["date"]) for own in rows[0]["evidence"]] == [
        ("run", "pass", False, "2026-01-05"),
        ("person", "fail", True, None),
    ]
    assert requirements[0] == {"id": "AC1", "scenarios": ["SHOP-15-UC1-SC1"], "verdict": "failing"}
    path = feature_of(shop, "SHOP-15-UC1").relative_to(shop).as_posix()
    assert feature == {
        "platform": "web",
        "path": path,
        "state": "draft",
        "verdict": "failing",
        "missing": [],
        "open_questions": ["Rounded?"],
    }
    assert [(row["implemented_by"], row["status"]) for row in rows[:2]] == [
        ("Points.earn", "OK"),
        (None, "UNTRACKED"),
    ]


def test_terminal(uclens, ledger):
    lines = uclens("trace", LOYALTY).out.splitlines()
    assert lines.pop(3).startswith("      SC1 ")
    assert lines == [
        f"SHOP-15  {LOYALTY}",
        "  SHOP-15-UC1: Tích điểm sau khi nhận hàng (web)",
        "    ❌ failing: AC1, BR1",
        "      Open question: Rounded?",
        "  SHOP-15-UC2: Dùng điểm khi thanh toán",
        "    ⚠️ not covered: no feature yet",
        "",
        "Requirements  ❌ failing: 2 · ⚠️ not covered: 6 · ○ not run: 4",
        "To see each scenario, give a feature's path, or write a page with --html FILE.",
    ]


def test_a_feature_is_traced_by_its_path(uclens, shop, ledger):
    feature = feature_of(shop, "SHOP-15-UC1")
    said = uclens("trace", feature).out
    assert ("❌ failing: AC1" in said, "UC2" in said) == (True, False)
    assert "UC2" in uclens("trace", feature, LOYALTY).out
    (prd,) = uclens("trace", feature, "--json").json["prds"]
    assert [use_case["uc_id"] for use_case in prd["use_cases"]] == ["SHOP-15-UC1"]
    assert uclens("trace", feature, "--markdown").out.startswith(f"## Not everything in {LOYALTY} passes")
    ran = uclens("trace", write(shop / "other.feature", "Feature: Another tool's\n"))
    assert (ran.code, "names no use case" in ran.err) == (2, True)


def test_an_edited_scenario_shows_no_old_result(uclens, shop, ledger):
    edit(feature_of(shop, "SHOP-15-UC1"), "Then thành viên", "Then ai cũng")
    row = uclens("trace", LOYALTY, "--json").json["prds"][0]["use_cases"][0]["features"][0]["scenarios"][0]
    assert (row["dev_selftest"], row["status"]) == ("not_run", "DRIFT")


def test_a_broken_ledger_is_named(uclens, ledger):
    edit(ledger, "\tTestPoints", "")
    assert "ledger" in uclens("trace").out


def test_html_writes_only_the_page(uclens, shop, ledger):
    before = snapshot(shop)
    assert uclens("trace", "--html", "out/trace.html").out == "created out/trace.html\n"
    after = snapshot(shop)
    assert b"Points.earn" in after.pop("out/trace.html")
    assert after == before


def test_a_question_typed_with_no_dash_keeps_its_words(uclens, shop, ledger):
    edit(feature_of(shop, "SHOP-15-UC1"), "BR2 — Rounded?", "Are points rounded?")
    (prd,) = uclens("trace", LOYALTY, "--json").json["prds"]
    assert prd["use_cases"][0]["features"][0]["open_questions"] == ["Are points rounded?"]
