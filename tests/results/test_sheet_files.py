"""The ways in which a sheet is saved, and files that cannot be used."""

import csv
import shutil
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.results.loans import case, junit, recorded, verdicts
from tests.results.sheets import as_csv, as_workbook, exported, qc, table, without
from tests.support.command import snapshot
from uclens.base.packages import COMPOUND_FILE

SAMPLES = Path(__file__).parents[1] / "data" / "sheets"
FOUND = {"SC1": "pass", "SC2": "fail", "SC3": "blocked"}
NOTE = 'BUG-7; the total is "4", it\'s wrong'


@pytest.fixture
def filled(loans, uclens):
    rows = exported(uclens)
    rows["SC1"] |= {"Result": "Pass"}
    rows["SC2"] |= {"Result": "Fail", "Tester": "Lan", "Date": "2026-03-04", "Note": NOTE}
    rows["SC3"] |= {"Result": "Blocked"}
    return list(rows.values())


REARRANGED = {
    "as it is": lambda rows: table(*rows),
    "rows sorted": lambda rows: table(*reversed(rows)),
    "rows removed": lambda rows: table(*rows[:3]),
    "empty rows": lambda rows: [line for row in table(*rows) for line in ([], row, [""] * len(row))],
    "columns moved": lambda rows: [row[::-1] for row in table(*rows)],
    "columns added": lambda rows: table(*({"No.": "1", "Actual result": "Fail"} | row for row in rows)),
    "columns removed": lambda rows: table(*(without(row, "Platform", "Steps", "Title") for row in rows)),
    "no fingerprints": lambda rows: table(*(without(row, "Fingerprint") for row in rows)),
    "a title": lambda rows: [["Sprint 12, round 1; web"], ["Date", "today"], [], *table(*rows)],
    "totals": lambda rows: [*table(*rows), [], ["Total", *[""] * 7, "3"]],
    "the header again": lambda rows: [*table(*rows[:2]), *table(*rows[2:])],
    "upper case": lambda rows: [
        [cell if cell in (NOTE, "Lan") else cell.upper() for cell in row] for row in table(*rows)
    ],
    "spaces": lambda rows: [[f" {cell}\u00a0" for cell in row] for row in table(*rows)],
}
SAVED = {
    "commas": as_csv,
    "semicolons": lambda rows: as_csv(rows, delimiter=";", encoding="utf-8-sig"),
    "a workbook": as_workbook,
}
SAVED_OTHERWISE = {
    "tabs": lambda rows: as_csv(rows, "filled.tsv", delimiter="\t", lineterminator="\n"),
    "Unicode text": lambda rows: as_csv(rows, "filled.txt", delimiter="\t", encoding="utf-16"),
    "a legacy code page": lambda rows: as_csv(rows, encoding="cp1252"),
    "apostrophes": lambda rows: as_csv(rows, quotechar="'", quoting=csv.QUOTE_ALL),
    "a line for Excel": lambda rows: as_csv([["sep=", ""], *rows], delimiter=";"),
    "a name in upper case": lambda rows: as_workbook(rows, "FILLED.XLSX"),
    "a cover sheet": lambda rows: as_workbook(rows, Cover=[["Sprint 12"]]),
}


def assert_comes_back(root, uclens, path, tester="Lan"):
    ran = uclens("results", path, "--json")
    assert recorded(ran) == FOUND
    assert ran.json["warnings"] + ran.json["unmatched"] == []
    assert qc(root, "SC2") == ("fail", "2026-03-04", tester, NOTE)
    assert list(verdicts(uclens).values()) == ["passing", "failing", "not-run", "not-run", "not-run"]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("change", REARRANGED)
def test_a_rearranged_sheet_comes_back(loans, uclens, filled, change, saved):
    assert_comes_back(loans, uclens, SAVED[saved](REARRANGED[change](filled)))


@pytest.mark.parametrize("saved", SAVED_OTHERWISE)
def test_a_sheet_saved_in_another_way_comes_back(loans, uclens, filled, saved):
    assert_comes_back(loans, uclens, SAVED_OTHERWISE[saved](table(*filled)))


@pytest.mark.parametrize(
    ("name", "tester"),
    [
        ("english.xlsx", "Lan"),
        ("commas.csv", "Lan"),
        ("rearranged.xlsx", "Nguyễn Thị Lan"),
        ("semicolons.csv", "Nguyễn Thị Lan"),
    ],
)
def test_what_libreoffice_saved_comes_back(loans, uclens, name, tester):
    assert_comes_back(loans, uclens, shutil.copyfile(SAMPLES / name, loans / name), tester)


def test_a_date_cell_has_one_reading(loans, uclens, filled):
    filled[1]["Date"] = datetime(2026, 3, 4, 15, 30)
    assert_comes_back(loans, uclens, as_workbook(table(*filled)))


def test_the_totals_count_what_is_blocked(uclens, filled):
    out = uclens("results", as_csv(table(*filled))).out
    assert out.endswith("Recorded 3 results: 1 passed, 1 failed, 0 not run. Blocked: 1.\n")


def test_a_row_is_named_with_its_worksheet(uclens, filled):
    path = as_workbook(table(filled[0]), Monday=table(filled[1] | {"Result": "meh"}))
    assert "filled.xlsx [Monday], row 2" in uclens("results", path).out


def test_a_report_and_a_sheet_are_recorded_together(uclens, filled):
    ran = uclens("results", junit(case("SC4")), as_csv(table(*filled)), "--json")
    assert recorded(ran) == FOUND | {"SC4": "pass"}


def written(name, data):
    Path(name).write_bytes(data)
    return name


def cut_off(name, size):
    return written(name, Path(name).read_bytes()[:size])


def packed(name, parts):
    with ZipFile(name, "w", ZIP_DEFLATED) as package:
        for part, data in parts.items():
            package.writestr(part, data)
    return name


def with_half_a_worksheet(rows):
    with ZipFile(as_workbook(table(*rows))) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    name = "xl/worksheets/sheet1.xml"
    return packed("filled.xlsx", parts | {name: parts[name][: len(parts[name]) // 2]})


def oversized(_rows):
    with Path("big.csv").open("wb") as file:
        file.truncate(30_000_001)
    return "big.csv"


LOCKED = COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le")
UNUSABLE = [
    ("No such file", lambda _rows: "gone.xlsx"),
    ("no row names the columns", lambda _rows: written("empty.csv", b"")),
    ("no row names the columns", lambda rows: as_csv(table(without(rows[0], "Result")))),
    ("several columns of results", lambda rows: as_csv(table(rows[0] | {"Result 2": "Fail"}))),
    ("row 2 is cut off", lambda rows: cut_off(as_csv(table(*rows), quoting=csv.QUOTE_ALL), 160)),
    ("not UTF-8", lambda rows: as_csv(table(rows[0] | {"Result": "Không đạt"}), encoding="cp1252")),
    ("not UTF-8", lambda rows: as_csv(table(rows[0] | {"Tester": "José"}), encoding="cp1252")),
    ("not UTF-8", lambda _rows: as_csv([["ID", "Tiêu đề", "Kết quả"]], encoding="cp1252")),
    ("damaged", lambda rows: cut_off(as_workbook(table(*rows)), 2000)),
    ("damaged", with_half_a_worksheet),
    ("no Excel workbook", lambda _rows: packed("word.xlsx", {"word/document.xml": "<a/>"})),
    ("locked with a password", lambda _rows: written("locked.xlsx", LOCKED)),
    ("save it as .xlsx", lambda _rows: written("old.xls", COMPOUND_FILE)),
    ("larger than 30 MB", oversized),
    ("unpacks to more than 30 MB", lambda _rows: packed("big.xlsx", {"xl/a.xml": " " * 30_000_001})),
]


@pytest.mark.parametrize(("message", "make"), UNUSABLE, ids=[message for message, _make in UNUSABLE])
def test_a_file_that_cannot_be_used_stops_everything(loans, uclens, filled, message, make):
    good, bad = as_csv(table(*filled), "good.csv"), make(filled)
    before = snapshot(loans / ".trace")
    ran = uclens("results", good, bad)
    assert ran.code == 2
    assert f"{bad}: " in ran.err
    assert message in ran.err
    assert snapshot(loans / ".trace") == before
