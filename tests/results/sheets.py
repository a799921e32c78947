"""Exports a sheet, and fills it in as a tester would."""

import csv
import io
from pathlib import Path

from openpyxl import Workbook, load_workbook

from tests.results.loans import UC
from tests.support.command import ledger_of, rows_of


def exported(uclens, name="cases.csv", *paths):
    """The rows by their short id, each by its headings."""
    ran = uclens("export", *paths, "--output", name)
    assert ran.code == 0, ran
    header, *rows = read(name)
    return {row[0].rpartition("-")[2]: dict(zip(header, row, strict=True)) for row in rows}


def read(name):
    if name.endswith(".xlsx"):
        return [[cell or "" for cell in row] for row in load_workbook(name).active.values]
    return list(csv.reader(io.StringIO(Path(name).read_bytes().decode("utf-8-sig"), newline="")))


def table(*rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def without(row, *headings):
    return {heading: cell for heading, cell in row.items() if heading not in headings}


def as_csv(rows, name="filled.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return name


def as_workbook(rows, name="filled.xlsx", **other_worksheets):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, own in (other_worksheets | {"Cases": rows}).items():
        sheet = workbook.create_sheet(title)
        for row in own:
            sheet.append(row)
    workbook.save(name)
    return name


def taken_back(uclens, *rows):
    return uclens("results", as_csv(table(*rows)), "--json")


def qc(root, name, platform="web"):
    row = rows_of(ledger_of(root, UC, platform))[name]
    return row["qc_status"], row["qc_run_at"], row["qc_owner"], row["qc_blocked_by"]
