import textwrap
from pathlib import Path

import pytest
from openpyxl import load_workbook
from openpyxl.comments import Comment

from tests.results.loans import NAMES, PRD, UC, recorded
from tests.results.sheets import as_csv, exported, read, table, taken_back
from tests.support.command import LOYALTY, edit, feature_of, snapshot

BOTH = pytest.mark.parametrize("name", ["cases.xlsx", "cases.csv"])
JOURNEY = '''
  Scenario: A journey
    Given a shelf
      | title | copies |
      | Dune  | 2      |
    When she borrows
    Then she has one
    And the shelf has one
    Given a day has passed
    When she writes
      """
      Thank you
      """
    Then it is read
'''


def add(root, text):
    with feature_of(root, UC).open("a", encoding="utf-8") as file:
        file.write(text)


@BOTH
def test_a_scenario_is_a_row(loans, uclens, name):
    rows = exported(uclens, name)
    assert [row["Title"] for row in rows.values()] == list(NAMES.values())
    assert rows["SC2"].pop("Fingerprint").startswith("web-")
    assert rows["SC2"] == {
        "ID": "LIB-4-UC1-SC2",
        "Platform": "web",
        "Title": "Đếm số sách (đã mượn)",
        "Requirements": "AC2",
        "Pre-conditions": "1. bạn đọc có <truoc> cuốn",
        "Steps": "1. bạn đọc mượn thêm",
        "Expected result": "1. tổng là <sau> cuốn",
        "Test data": "1. <truoc> = 1; <sau> = 2\n2. <truoc> = 2; <sau> = 3",
        "Result": "",
        "Tester": "",
        "Date": "",
        "Note": "",
        "Use case": "Mượn sách",
    }


def test_a_journey_says_after_which_step_to_expect_what(loans, uclens):
    add(loans, JOURNEY)
    row = exported(uclens)["SC6"]
    assert row["Pre-conditions"] == "1. a shelf\n    title | copies\n    Dune | 2"
    assert row["Steps"] == "1. she borrows\n2. a day has passed\n3. she writes\n    Thank you"
    assert row["Expected result"] == "1.1. she has one\n1.2. the shelf has one\n3.1. it is read"


def test_a_background_comes_first_among_the_pre_conditions(loans, uclens):
    rule = "\n  Rule: At night\n    Background:\n      Given it is dark\n"
    add(loans, rule + textwrap.indent(JOURNEY, "  "))
    assert exported(uclens)["SC6"]["Pre-conditions"].startswith("1. it is dark\n2. a shelf")


def test_a_scenario_typed_by_hand_is_exported_without_a_write_and_takes_its_result(loans, uclens):
    add(loans, JOURNEY)
    before = snapshot(loans)
    row = exported(uclens)["SC6"]
    assert snapshot(loans) == before | {"cases.csv": Path("cases.csv").read_bytes()}
    assert recorded(taken_back(uclens, row | {"Result": "Pass"})) == {"SC6": "pass"}


def test_the_workbook_is_laid_out_for_use(loans, uclens):
    add(loans, JOURNEY)
    exported(uclens, "cases.xlsx")
    sheet = load_workbook("cases.xlsx").active
    assert sheet.freeze_panes == "B2"
    assert sheet.auto_filter.ref == "A1:N7"
    assert all(cell.alignment.wrap_text for row in sheet for cell in row)
    assert sheet.row_dimensions[7].height >= 4 * 15
    (choice,) = sheet.data_validations.dataValidation
    assert (sheet["I1"].value, choice.sqref, choice.formula1) == ("Result", "I2:I7", '"Pass,Fail,Blocked"')
    assert (sheet["K1"].value, sheet["K2"].number_format) == ("Date", "yyyy-mm-dd")


@pytest.mark.parametrize("title", ["=1+1", "+84 90", "-5 books", "@SUM(A1)"])
def test_what_looks_like_a_formula_stays_text(loans, uclens, title):
    edit(feature_of(loans, UC), NAMES["SC1"], title)
    assert exported(uclens, "cases.csv")["SC1"]["Title"] == f"'{title}"
    exported(uclens, "cases.xlsx")
    cell = load_workbook("cases.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == (title, "s")


def test_text_that_no_cell_can_hold_is_made_to_fit(loans, uclens):
    edit(feature_of(loans, UC), "tổng là 1 cuốn", "a\x07b " + "long " * 7000)
    expected = exported(uclens, "cases.xlsx")["SC1"]["Expected result"]
    assert expected.startswith("1. a b long")
    assert expected.endswith("...")


def test_a_csv_tells_excel_that_it_is_utf_8(loans, uclens):
    exported(uclens)
    assert Path("cases.csv").read_bytes().startswith(b'\xef\xbb\xbf"ID","Platform"')


def test_a_vietnamese_sheet_is_read_by_an_english_user(loans, uclens, monkeypatch):
    monkeypatch.setenv("LANG", "vi_VN.UTF-8")
    row = exported(uclens, "cases.xlsx")["SC1"]
    (choice,) = load_workbook("cases.xlsx").active.data_validations.dataValidation
    assert choice.formula1 == '"Đạt,Không đạt,Bị chặn"'
    assert row["Kết quả"] == ""
    monkeypatch.setenv("LANG", "C.UTF-8")
    assert recorded(taken_back(uclens, row | {"Kết quả": "Không đạt"})) == {"SC1": "fail"}


def test_a_path_chooses_the_scenarios(shop, uclens):
    uclens("generate-bdd", "specs", "--offline", "--yes")
    for path, use_cases in [
        (LOYALTY, {"SHOP-15-UC1", "SHOP-15-UC2"}),
        (feature_of(shop, "SHOP-12-UC3"), {"SHOP-12-UC3"}),
    ]:
        exported(uclens, "cases.csv", path)
        assert {row[0].rpartition("-")[0] for row in read("cases.csv")[1:]} == use_cases


def test_scenarios_that_are_out_of_date_are_named(loans, uclens):
    edit(PRD, "nợ phí không", "nợ sách không")
    assert "before anyone tests them: LIB-4-UC1-SC4\n" in uclens("export", "--output", "cases.csv").out


@BOTH
def test_an_untouched_export_is_replaced(loans, uclens, name):
    exported(uclens, name)
    add(loans, JOURNEY)
    assert "SC6" in exported(uclens, name)


def test_an_empty_file_is_replaced(loans, uclens):
    Path("cases.xlsx").touch()
    assert len(exported(uclens, "cases.xlsx")) == 5


def _with_a_result(uclens):
    exported(uclens, "cases.xlsx")
    workbook = load_workbook("cases.xlsx")
    workbook.active["I2"] = "Pass"
    workbook.save("cases.xlsx")
    return "cases.xlsx"


def _with_a_comment(uclens):
    exported(uclens, "cases.xlsx")
    workbook = load_workbook("cases.xlsx")
    workbook.active["F2"].comment = Comment("Which button?", "QC")
    workbook.properties.lastModifiedBy = "QC"
    workbook.save("cases.xlsx")
    return "cases.xlsx"


def _with_a_note_typed_in_an_editor(uclens):
    exported(uclens)
    path = Path("cases.csv")
    path.write_bytes(path.read_bytes().replace('"","Mượn sách"'.encode(), '"slow","Mượn sách"'.encode()))
    return "cases.csv"


def _with_test_data(uclens):
    return as_csv(table(exported(uclens)["SC1"] | {"Test data": "card 4242"}), "cases.csv")


def _damaged(_uclens):
    Path("cases.xlsx").write_bytes(b"PK\3\4 and no more")
    return "cases.xlsx"


def _of_another_kind(_uclens):
    return as_csv([["name", "phone"]])


@pytest.mark.parametrize(
    "existing",
    [
        _with_a_result,
        _with_a_comment,
        _with_a_note_typed_in_an_editor,
        _with_test_data,
        _damaged,
        _of_another_kind,
    ],
)
def test_a_file_with_anyones_work_is_never_replaced(loans, uclens, existing):
    name = existing(uclens)
    before = snapshot(loans)
    ran = uclens("export", "--output", name)
    assert ran.code == 2
    assert "name another file" in ran.err
    assert snapshot(loans) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--output", "cases.ods"], "ends in .xlsx or .csv"),
        (["--output", f"{PRD}/cases.csv"], "cannot be written"),
        (["nowhere", "--output", "cases.csv"], "nowhere"),
    ],
)
def test_a_bad_path_writes_nothing(loans, uclens, arguments, message):
    before = snapshot(loans)
    ran = uclens("export", *arguments)
    assert ran.code == 2
    assert message in ran.err
    assert snapshot(loans) == before


def test_a_project_without_features_is_told_what_to_do(shop, uclens):
    assert "run generate-bdd first" in uclens("export", "--output", "cases.csv").err


def test_a_feature_that_does_not_parse_is_left_out_and_named(shop, uclens):
    uclens("generate-bdd", LOYALTY, "--offline", "--yes")
    edit(feature_of(shop, "SHOP-15-UC1"), "\n", "\nnot Gherkin\n")
    ran = uclens("export", "--output", "cases.csv")
    assert "left out: specs/loyalty/tich-diem/bdd/web/SHOP-15-UC1" in ran.out
    assert {row[0].rpartition("-")[0] for row in read("cases.csv")[1:]} == {"SHOP-15-UC2"}
