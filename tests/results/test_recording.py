"""What `results` makes of reports: how tests are matched, how they add up, and what is passed over."""

import codecs
from pathlib import Path

import pytest

from tests.results.loans import NAMES, PRD, UC, case, cucumber_json, junit, recorded, verdicts
from tests.support.command import edit, feature_of, ledger_of, rows_of, snapshot
from tests.support.library import write

pytestmark = pytest.mark.usefixtures("loans")
FIRST_STEPS = ["bạn đọc có 0 cuốn", "bạn đọc mượn thêm", "tổng là 1 cuốn"]


def row(number, result="pass"):
    return case(f"{NAMES['SC2']} - #1.{number}", result)


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ([case("SC1", "skip")], {"SC1": "not_run"}),
        ([row(1), row(2)], {"SC2": "pass"}),
        ([row(1, "fail"), row(2)], {"SC2": "fail"}),
        ([row(1), row(2, "skip")], {"SC2": "not_run"}),
        ([row(1)], {}),
        ([case("SC1", "fail"), case("SC1")], {"SC1": "fail"}),
        ([case("SC1"), case("SC1", "fail")], {"SC1": "fail"}),
        ([case(f"anything {UC}-SC4", group="Other")], {"SC4": "pass"}),
    ],
    ids=["skipped", "rows", "failed-row", "skipped-row", "one-row", "twice", "failed-last", "id-in-name"],
)
def test_tests_add_up_to_one_result(uclens, cases, expected):
    assert recorded(uclens("results", junit(*cases), "--json")) == expected


def test_shards_add_up_and_a_scenario_that_is_left_out_keeps_its_result(uclens):
    uclens("results", junit(case("SC4", "fail")))
    ran = uclens("results", junit(case("SC1"), row(1), name="a.xml"), junit(row(2), name="b.xml"), "--json")
    assert recorded(ran) == {"SC1": "pass", "SC2": "pass"}
    assert verdicts(uclens)["SC4"] == "failing"


def test_another_browsers_pass_takes_no_failure_back(uclens):
    first = junit(case("SC1", "fail"), case("SC4"), name="firefox.xml")
    second = junit(case("SC1"), case("SC4"), name="chromium.xml")
    assert recorded(uclens("results", first, second, "--json"))["SC1"] == "fail"


def test_a_rerun_of_the_failures_counts_when_it_is_called_one(uclens):
    first, second = junit(case("SC1", "fail"), case("SC4"), name="all.xml"), junit(case("SC1"), name="b.xml")
    assert recorded(uclens("results", second, first, "--json"))["SC1"] == "fail"
    uclens("results", second)
    assert verdicts(uclens)["SC1"] == "failing"
    uclens("results", junit(case("SC1"), name="b.xml"), "--rerun")
    assert verdicts(uclens)["SC1"] == "passing"


def test_what_matches_nothing_is_listed(uclens):
    ran = uclens("results", junit(case("SC1", group="Trả sách"), case(f"{UC}-SC9")), "--json")
    assert ran.json["recorded"] == []
    assert ran.json["unmatched"] == ["Trả sách › Mượn cuốn đầu tiên", f"Mượn sách › {UC}-SC9"]


def test_what_matches_two_platforms_needs_one_named(uclens):
    uclens("generate-bdd", PRD, "--platform", "app", "--yes")
    ran = uclens("results", junit(case("SC1")), "--json")
    assert (ran.json["recorded"], len(ran.json["unmatched"])) == ([], 1)
    ran = uclens("results", "reports/junit.xml", "--platform", "app", "--json")
    assert ran.json["recorded"] == [{"sc_id": f"{UC}-SC1", "platform": "app", "result": "pass"}]


def test_a_unit_test_matches_through_its_tag_and_stops_counting_once_it_is_gone(loans, uclens):
    write(loans / "src/loans.py", "")
    source = write(loans / "tests/test_loans.py", f"# @trace.verifies={UC}-SC4\ndef test_debt():\n    pass\n")
    report = junit(case("test_debt[3]", group="tests.test_loans"), case("test_debt", group="tests.test_fees"))
    ran = uclens("results", report, "--json")
    assert (recorded(ran), ran.json["unmatched"]) == ({"SC4": "pass"}, ["tests.test_fees › test_debt"])
    assert verdicts(uclens)["SC4"] == "passing"
    source.unlink()
    assert verdicts(uclens)["SC4"] == "not-run"


def test_a_report_with_other_steps_records_nothing(loans, uclens):
    edit(feature_of(loans, UC), "tổng là 1 cuốn", "tổng là 2 cuốn")
    ran = uclens("results", cucumber_json("SC1", FIRST_STEPS), "--json")
    assert ran.json["recorded"] == []
    assert ran.json["warnings"] == [
        f"nothing was recorded for {UC}-SC1: the report is from before the scenario last changed"
    ]


def test_a_report_without_steps_is_judged_by_its_time(loans, uclens):
    report = junit(case("SC1"), case("SC4"), age=0)
    edit(feature_of(loans, UC), "tổng là 1 cuốn", "tổng là 2 cuốn")
    assert recorded(uclens("results", report, "--json")) == {"SC4": "pass"}


def test_an_edit_takes_a_pass_away_before_any_sync(loans, uclens):
    uclens("results", cucumber_json("SC1", FIRST_STEPS))
    assert verdicts(uclens)["SC1"] == "passing"
    edit(feature_of(loans, UC), "tổng là 1 cuốn", "tổng là 2 cuốn")
    assert verdicts(uclens)["SC1"] == "not-run"


def test_a_failure_keeps_its_message_until_it_passes(loans, uclens):
    uclens("results", junit(case("SC4", "fail")))
    uclens("trace", "--html", "page.html")
    assert "4 is not 3" in Path("page.html").read_text(encoding="utf-8")
    uclens("results", junit(case("SC4")))
    uclens("trace", "--html", "page.html")
    assert "4 is not 3" not in Path("page.html").read_text(encoding="utf-8")
    assert [
        name
        for name, data in snapshot(loans / ".trace").items()
        if b"4 is not 3" in data and "runs/" not in name
    ] == []


def test_a_testers_result_is_left_alone_and_their_failure_outweighs_a_pass(loans, uclens):
    ledger = ledger_of(loans, UC)
    header, first, *others = ledger.read_text(encoding="utf-8").split("\n")
    cells = first.split("\t")
    cells[header.split("\t").index("qc_status")] = "fail"
    ledger.write_text("\n".join([header, "\t".join(cells), *others]), encoding="utf-8")
    uclens("results", junit(case("SC1")))
    assert [rows_of(ledger)["SC1"][name] for name in ("dev_selftest", "qc_status")] == ["pass", "fail"]
    assert verdicts(uclens)["SC1"] == "failing"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("<testsuites><testsuite><testcase name='a'", "cut off"),
        ("<html><body/></html>", "no JUnit report"),
        ('[{"name": "Mượn sách", "elements": [', "cut off"),
        ('{\n  "name": "shop"\n}', "no report"),
        ("[1, 2]", "no report"),
        ('{"meta": {}}\n{"testRunStarted": {"timestamp": {"seconds": 1, "nanos": 0}}}\n', "cut off"),
        ("3 passed in 0.1s", "not JUnit XML"),
    ],
)
def test_a_bad_file_is_named_and_nothing_changes(loans, uclens, content, cause):
    good, bad = junit(case("SC1")), write(loans / "reports/bad", content)
    before = snapshot(loans)
    ran = uclens("results", good, bad)
    assert (ran.code, snapshot(loans)) == (2, before)
    assert "reports/bad: " in ran.err
    assert cause in ran.err


@pytest.mark.parametrize("make", [lambda: junit(case("SC1")), lambda: cucumber_json("SC1", FIRST_STEPS)])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"\r\n{text}\r\n".encode(),
    ],
    ids=["bom", "powershell", "blank-lines"],
)
def test_a_report_is_read_however_it_was_saved(uclens, make, saved):
    report = make()
    report.write_bytes(saved(report.read_text(encoding="utf-8")))
    assert recorded(uclens("results", report, "--json")) == {"SC1": "pass"}
