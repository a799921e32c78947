"""What each row of a filled-in sheet does to the ledger."""

import os
from datetime import date, datetime

import pytest

from tests.results.loans import PRD, UC, recorded, verdicts
from tests.results.sheets import as_csv, exported, qc, read, table, taken_back, without
from tests.support.command import edit, feature_of, snapshot
from uclens.base.packages import Unreadable
from uclens.features.ledger import day_meant
from uclens.results.sheets.columns import Column
from uclens.results.sheets.sheet import Entry
from uclens.workspace.transaction import all_locked

TODAY = date(2026, 6, 15)
PASS, FAIL = {"Result": "Pass"}, {"Result": "Fail"}


@pytest.fixture
def rows(loans, uclens):
    return exported(uclens)


def result_of(text):
    return Entry("", 2, {Column.RESULT: text}).result()


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("pass", ["Pass", "PASSED", "ok", "Đạt", "ĐẠT", "dat", "Đa\u0323t", "✅", "Pass (retested)"]),
        ("fail", ["fail", "Failed.", "NG", "Not OK", "Không đạt", "KHONG DAT", "Chưa đạt", "❌ Lỗi"]),
        ("blocked", ["Blocked", "bị chặn"]),
    ],
)
def test_results_are_read_in_both_languages(result, words):
    assert {word: result_of(word) for word in words} == dict.fromkeys(words, result)


@pytest.mark.parametrize(
    "text",
    [
        "x",
        "1",
        "Not passed",
        "Pass?",
        "Pass/Fail",
        "Pass (fail on Safari)",
        "Đạt (không đạt trên iOS)",
        "❌ OK",
        "??t",
    ],
)
def test_a_doubtful_word_is_no_result(text):
    with pytest.raises(Unreadable, match="is no result"):
        result_of(text)


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-25", "2026/3/25", "2026-03-25T09:30:00Z", "20260325", "46106", "25/03/2026", "3/25/26"),
        *("25.3.2026 14:05", "25-Mar-26", "Wednesday, March 25, 2026", "ngày 25 tháng 3 năm 2026"),
    ],
)
def test_a_date_with_one_reading_is_read(text):
    assert day_meant(text, TODAY) == date(2026, 3, 25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("03/04/2026", "may be 2026-03-04 or 2026-04-03"),
        ("1.2.26", "may be 2026-01-02 or 2026-02-01"),
        ("25/3", "is no date"),
        ("2026-02-30", "is no date"),
        ("yesterday", "is no date"),
        ("2026-06-17", "in the future"),
    ],
)
def test_no_other_date_is_guessed(text, message):
    with pytest.raises(Unreadable, match=message):
        day_meant(text, TODAY)


def test_a_tester_to_the_east_is_a_day_ahead():
    assert day_meant("2026-06-16", TODAY) == TODAY


def test_a_row_that_cannot_be_read_is_named_and_the_others_are_recorded(uclens, rows):
    unknown, ambiguous = rows["SC1"] | {"Result": "meh"}, rows["SC2"] | PASS | {"Date": "03/04/2026"}
    path = as_csv([["Sprint 12"], [], *table(unknown, ambiguous, rows["SC3"] | PASS)])
    ran = uclens("results", path, "--json")
    assert recorded(ran) == {"SC3": "pass"}
    assert ran.json["warnings"] == [
        "filled.csv, row 4: LIB-4-UC1-SC1 was not recorded: "
        "“meh” is no result; write one of Pass, Fail, Blocked",
        "filled.csv, row 5: LIB-4-UC1-SC2 was not recorded: "
        "“03/04/2026” may be 2026-03-04 or 2026-04-03; write the one that is meant",
    ]


@pytest.mark.parametrize("text", ["", " ", "-", "Not run", "Chưa test"])
def test_an_empty_result_changes_nothing(loans, uclens, rows, text):
    taken_back(uclens, rows["SC1"] | FAIL)
    before = snapshot(loans / ".trace")
    ran = taken_back(uclens, rows["SC1"] | {"Result": text, "Tester": "Lan", "Note": "later"})
    assert ran.json == {"recorded": [], "unmatched": [], "warnings": []}
    assert snapshot(loans / ".trace") == before


def test_a_row_without_a_date_has_the_day_on_which_the_file_was_saved(loans, uclens, rows):
    path = as_csv(table(rows["SC1"] | {"Result": "Fail (BUG-7)", "Note": "=1+1\nis 3"}))
    os.utime(path, (datetime(2026, 3, 4, 12).timestamp(),) * 2)
    ran = uclens("results", path)
    assert ran.code == 0
    assert "SC1 Mượn cuốn đầu tiên — failed: BUG-7; =1+1 is 3" in ran.out
    assert qc(loans, "SC1") == ("fail", "2026-03-04", "—", "BUG-7; =1+1 is 3")


@pytest.mark.parametrize("is_synced", [False, True])
@pytest.mark.parametrize("removed", [[], ["Fingerprint"]])
def test_a_result_for_a_scenario_that_changed_is_not_recorded(loans, uclens, rows, removed, is_synced):
    edit(feature_of(loans, UC), "tổng là 1 cuốn", "tổng là 2 cuốn")
    if is_synced:
        uclens("sync")
    ran = taken_back(uclens, *(without(rows[name] | PASS, *removed) for name in ("SC1", "SC2")))
    assert recorded(ran) == {"SC2": "pass"}
    (warning,) = ran.json["warnings"]
    assert warning.startswith("filled.csv, row 2: LIB-4-UC1-SC1 was not recorded")
    assert verdicts(uclens)["SC1"] == "not-run"


def test_an_id_alone_is_enough_only_for_a_first_version(loans, uclens):
    edit(feature_of(loans, UC), "tổng là 1 cuốn", "tổng là 2 cuốn")
    ran = taken_back(uclens, {"ID": f"{UC}-SC1"} | PASS, {"ID": f"{UC}-SC2"} | PASS)
    assert recorded(ran) == {"SC2": "pass"}
    assert "which version was tested" in ran.json["warnings"][0]


def test_a_column_of_ids_that_was_sorted_alone_records_nothing(uclens, rows):
    assert recorded(taken_back(uclens, rows["SC1"] | PASS | {"ID": rows["SC2"]["ID"]})) == {}


def test_a_result_for_no_scenario_is_listed_and_a_failure_shuts_the_gate(uclens, rows):
    ran = taken_back(uclens, {"ID": f"{UC}-SC9"} | PASS, {"ID": f"{UC}-SC8"} | FAIL)
    assert (ran.code, ran.json["unmatched"]) == (1, ["LIB-4-UC1-SC9 (filled.csv, row 2)"])
    assert ran.json["warnings"] == [
        "filled.csv, row 3: LIB-4-UC1-SC8 was not recorded: no scenario has this ID"
    ]
    assert "LIB-4-UC1-SC8" in uclens("check", "--require-passing").out
    assert taken_back(uclens, rows["SC2"] | FAIL).code == 0
    assert "LIB-4-UC1-SC8" not in uclens("check", "--require-passing").out


@pytest.mark.parametrize(
    ("failed", "passed", "result"),
    [
        ("2026-03-04", "2026-03-05", "pass"),
        ("2026-03-05", "2026-03-04", "fail"),
        ("2026-03-04", "2026-03-04", "fail"),
        ("2026-03-04", "", "fail"),
    ],
)
def test_of_two_rows_the_later_counts_and_in_doubt_the_worse(uclens, rows, failed, passed, result):
    ran = taken_back(uclens, rows["SC1"] | FAIL | {"Date": failed}, rows["SC1"] | PASS | {"Date": passed})
    assert recorded(ran) == {"SC1": result}
    assert "has rows with different results" in ran.json["warnings"][0]


def test_a_pass_does_not_count_beside_a_row_that_cannot_be_read(uclens, rows):
    assert taken_back(uclens, rows["SC1"] | PASS, rows["SC1"] | {"Result": "Fial"}).code == 1
    assert verdicts(uclens)["SC1"] == "not-run"
    assert taken_back(uclens, rows["SC1"] | PASS).code == 0
    assert verdicts(uclens)["SC1"] == "passing"


def test_an_old_sheet_takes_back_no_later_result(uclens, rows):
    taken_back(uclens, rows["SC1"] | FAIL | {"Date": "2026-03-05"})
    ran = taken_back(uclens, rows["SC1"] | PASS | {"Date": "2026-03-04"})
    assert "A person failed it (2026-03-05)" in ran.json["warnings"][0]
    assert verdicts(uclens)["SC1"] == "failing"


def test_each_platform_gets_its_own_result(loans, uclens):
    assert uclens("generate-bdd", PRD, "--platform", "app", "--yes").code == 0
    exported(uclens)
    header, *lines = read("cases.csv")
    first = {line[1]: dict(zip(header, line, strict=True)) for line in lines if line[0].endswith("SC1")}
    path = as_csv(table(first["web"] | PASS, first["app"] | FAIL))
    assert recorded(uclens("results", path, "--platform", "web", "--json")) == {"SC1": "pass"}
    uclens("results", path)
    assert [qc(loans, "SC1", platform)[0] for platform in ("web", "app")] == ["pass", "fail"]
    assert "name one under Platform" in taken_back(uclens, {"ID": f"{UC}-SC2"} | PASS).json["warnings"][0]


def test_a_sheet_waits_for_no_other_run_and_its_ledger_follows_later(loans, uclens, rows):
    with all_locked(loans, [(UC, "web")]):
        assert taken_back(uclens, rows["SC1"] | PASS).code == 1
    assert (verdicts(uclens)["SC1"], qc(loans, "SC1")[0]) == ("passing", "—")
    uclens("sync")
    assert qc(loans, "SC1")[0] == "pass"
