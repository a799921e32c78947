"""A row follows its scenario, and the ledger keeps its own columns."""

from datetime import date

import pytest

from tests.features.desk import MINE, record, rewrite
from tests.support.command import edit
from uclens.features.ledger import read_ledger
from uclens.features.ledger_rows import with_code, with_tests
from uclens.features.state import next_version

NEWEST = """sc_id sc_title spec_ver gen_ver implemented_by test_count test_classes dev_selftest
dev_selftest_at qc_status qc_run_at qc_owner qc_blocked_by prd_version bdd_version tech_doc_revision
fe_tech_doc_revision prd_status uc_status fe_phase status last_updated service design_spec_version"""
COLUMNS = NEWEST.split()


def test_a_new_row(desk):
    row = desk.rows["SC1"]
    assert list(row) == COLUMNS
    assert {name: value for name, value in row.items() if value != "—"} == {
        "sc_id": "SHOP-12-UC2-SC1",
        "sc_title": desk.blocks["SC1"].split("Scenario: ")[1].split("\n")[0],
        **dict.fromkeys(("spec_ver", "bdd_version", "design_spec_version"), "1.0"),
        "prd_version": "1.2",
        "prd_status": "approved",
        "uc_status": "draft",
        "status": "UNTRACKED",
        "last_updated": date.today().isoformat(),
    }


def test_changed_unchanged_and_removed_rows(desk):
    for key in ("SC5", "SC7", "SC8"):
        desk.passed(key)
    before = desk.rows
    desk.change_rule()
    desk.drop_rule("BR7", "AC7")
    edit(desk.prd, "**Version** | 1.2", "**Version** | 1.3")
    report = desk.generate().out
    assert "changed SC7; removed SC4, SC8; kept SC1–SC3, SC5, SC6, SC9–SC11" in report
    assert report.count("result “pass” no longer counts") == 2
    today = {"last_updated": date.today().isoformat()}
    following = today | {"prd_version": "1.3", "bdd_version": "1.1"}
    reset = {"dev_selftest": "not_run", "qc_status": "not_run", "dev_selftest_at": "—", "qc_run_at": "—"}
    new = {"sc_title": desk.rows["SC7"]["sc_title"], "spec_ver": "1.1", "status": "DRIFT"}
    assert desk.rows["SC5"] == before["SC5"] | following
    assert desk.rows["SC7"] == before["SC7"] | following | reset | new
    assert desk.rows["SC8"] == before["SC8"] | today | {"status": "ORPHANED"}
    assert "SC4" not in desk.rows
    desk.assert_at_rest()


def test_a_row_that_does_not_change_keeps_its_date(desk):
    desk.passed("SC5")
    before = desk.rows
    desk.renumber(BR7="BR20")
    desk.sync()
    assert desk.rows == before


@pytest.mark.parametrize(
    "columns",
    [
        [name for name in COLUMNS[:22] if name not in ("qc_owner", "qc_blocked_by", "fe_tech_doc_revision")],
        COLUMNS[:22],
        COLUMNS,
        ["Jira", *reversed(COLUMNS), "qc_notes"],
    ],
    ids=lambda columns: str(len(columns)),
)
def test_a_ledger_keeps_its_own_columns(desk, columns):
    desk.passed("SC5")
    desk.passed("SC7")
    rows = [[row.get(name, f"{name} of {key}") for name in columns] for key, row in desk.rows.items()]
    desk.ledger.write_text("".join("\t".join(row) + "\n" for row in [columns, *rows]), encoding="utf-8")
    before = desk.rows
    desk.change_rule()
    desk.append(MINE)
    desk.delete("SC1")
    desk.generate()
    after = desk.rows
    assert list(after["SC12"]) == columns
    assert after["SC5"] == before["SC5"] | {"bdd_version": "1.1", "last_updated": date.today().isoformat()}
    assert (after["SC7"]["qc_status"], after["SC7"].get("Jira")) == ("not_run", before["SC7"].get("Jira"))
    assert ("SC1" in after) == ("qc_notes" in columns)


def test_a_spreadsheet_that_saves_one_point_zero_as_one_resets_nothing(desk):
    desk.passed("SC5")
    rewrite(desk.ledger, lambda text: text.replace("\t1.0", "\t1"))
    desk.assert_at_rest()
    record(desk.ledger, "SC5", gen_ver="1.0")
    desk.change_rule()
    desk.generate()
    assert (desk.rows["SC5"]["qc_status"], desk.rows["SC5"]["status"]) == ("pass", "OK")


def test_code_and_tests_move_a_row_s_status(desk):
    record(desk.ledger, "SC1", qc_status="fail", qc_run_at="2026-01-03")
    ledger = with_code(read_ledger(desk.ledger.read_text(encoding="utf-8")), {1: "Cart.apply"}, "2026-02-01")

    def cells(ledger, names):
        return [ledger.rows[0].cells[name] for name in names.split()]

    assert cells(ledger, "gen_ver implemented_by qc_status qc_run_at status") == [
        "1.0",
        "Cart.apply",
        "fail",
        "2026-01-03",
        "GAP",
    ]
    for result, day in (("not_run", "—"), ("fail", "2026-02-02")):
        tested = with_tests(ledger, {1: (3, ["A", "B"])}, result, "2026-02-02")
        assert cells(tested, "test_count test_classes dev_selftest dev_selftest_at status") == [
            "3",
            "A,B",
            result,
            day,
            "OK",
        ]


def test_versions_rise_by_a_tenth():
    assert [next_version(old) for old in ("1.0", "1.9", "9.9", "v2", "")] == [
        "1.1",
        "2.0",
        "10.0",
        "2.1",
        "1.1",
    ]
