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


def test_table(uclens, ledger):
    out = uclens("trace").out
    (row,) = (line for line in out.split("\n") if "SHOP-15-UC1:" in line)
    verdict, _state, *counts = [cell.strip() for cell in row.split("│")[2:-1]]
    assert verdict == "❌ failing"
    assert counts == ["6/6", "3", "1/3", "1 pass", "1 fail"]
    assert (out.count("no feature yet"), out.count("Rounded?")) == (6, 1)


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
