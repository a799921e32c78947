"""A person's result is a fact about one text and wording, and nothing clears a doubt by itself."""

import os
import shutil
import time
from datetime import date, timedelta

import pytest

from tests.features.desk import Desk, blocks, record
from tests.results.loans import NAMES, PRD, UC, verdicts
from tests.results.sheets import as_csv, exported, qc, table, taken_back
from tests.support.command import PAY, edit, feature_of, ledger_of
from tests.support.library import write
from tests.support.system import needs_git
from uclens.features.ledger import day_meant, read_result
from uclens.report.model import trace
from uclens.workspace.rivals import RivalFeatures
from uclens.workspace.workspace import Workspace

pytestmark = needs_git


def result(word, tester="", day=""):
    return {"Result": word, "Tester": tester, "Date": day}


def typed(app, key="SC1", **cells):
    record(ledger_of(app.root, UC), key, **cells)


def review(app, wording="mượn được sách và báo"):
    """The first criterion changes, and a person finds that its scenario still holds."""
    feature = feature_of(app.root, UC)
    edit(feature, "  Scenario: Mượn cuốn đầu", "  # mine\n  Scenario: Mượn cuốn đầu")
    edit(app.root / PRD, "mượn được sách", wording)
    app.uclens("generate-bdd", PRD, "--offline", "--yes")
    edit(
        feature,
        next(line for line in feature.read_text("utf-8").split("\n") if "uclens.review" in line) + "\n",
        "",
    )


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Fail - BUG-7", ("fail", "BUG-7")),
        ("FAILED: see BUG-7", ("fail", "see BUG-7")),
        ("Fail BUG-7", ("fail", "BUG-7")),
        ("Pass, retested", ("pass", "retested")),
        ("Pass (fails on Safari)", (None, "fails on Safari")),
        ("OK (not tested)", (None, "not tested")),
        ("Pass - except iOS", (None, "except iOS")),
        ("N/A", ("not_run", "")),
    ],
)
def test_testers_are_read_as_they_write(text, meant):
    assert read_result(text) == meant


def test_a_date_with_two_readings_is_settled_by_the_export_and_today():
    assert day_meant("03/04/2026", date(2026, 4, 9), date(2026, 4, 1)) == date(2026, 4, 3)
    assert day_meant("03/04/2026", date(2026, 3, 9)) == date(2026, 3, 4)


@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        (result("Pass", "two", "2026-03-05"), "failing"),
        (result("Pass", "", "2026-03-05"), "failing"),
        (result("Blocked", "one", "2026-03-06"), "failing"),
        (result("Pass", "one", "2026-03-04"), "failing"),
        (result("Pass", "one", "2026-03-05"), "passing"),
        (result("Pass", "two", "2026-03-06"), "passing"),
    ],
)
def test_a_failure_gives_way_to_a_later_pass_or_its_own_testers(app, uclens, second, verdict):
    row = exported(uclens)["SC1"]
    taken_back(uclens, row | result("Fail", "one", "2026-03-05"))
    taken_back(uclens, row | second)
    assert app.verdict == verdict


def test_a_blank_tester_is_not_the_one_before_and_a_block_takes_no_pass_back(app, uclens):
    row = exported(uclens)["SC1"]
    taken_back(uclens, row | result("Pass", "one", "2026-03-05"))
    taken_back(uclens, row | result("Blocked", "", "2026-03-06"))
    assert (qc(app.root, "SC1"), app.verdict) == (("blocked", "2026-03-06", "—", "—"), "passing")
    assert f"Blocked: {UC}-SC1." in app.summary
    assert "Requirements that rest on people's passes: 1, from 2026-03-05 to 2026-03-05." in app.summary


def test_an_old_pass_that_is_recorded_again_is_skipped(app, uclens):
    row = exported(uclens)["SC1"]
    taken_back(uclens, row | result("Pass", "one"))
    taken_back(uclens, row | result("Fail", "one"))
    assert "was recorded before" in taken_back(uclens, row | result("Pass", "one")).json["warnings"][0]
    assert app.verdict == "failing"


def test_a_pass_holds_whatever_the_code_does_and_until_manual_since(app, uclens):
    typed(app, qc_status="pass", qc_run_at="2026-03-05")
    edit(app.root / "src/loans.py", "5", "6")
    for since, verdict in (("2026-03-05", "passing"), ("2026-03-06", "not-run"), ("main", "not-run")):
        app.set(manual_since=since)
        assert app.verdict == verdict
    app.set(manual_since="v9")
    assert "uclens.manual_since: “v9”" in uclens("check", "--require-passing").out
    assert (app.verdict, app.is_ready) == ("not-run", False)


def test_a_persons_pass_ends_a_failure_of_other_code_only_if_it_is_later(app):
    yesterday = date.today() - timedelta(1)
    typed(
        app, dev_selftest="fail", dev_selftest_at=str(yesterday), qc_status="pass", qc_run_at=str(yesterday)
    )
    assert app.verdict == "failing"
    typed(app, qc_run_at=str(date.today()))
    assert app.verdict == "passing"
    app.run("SC1")
    shutil.rmtree(app.root / ".trace/runs")
    assert app.verdict == "failing"


@pytest.mark.parametrize("way", ["typed", "sheet", "late sheet", "run"])
def test_no_pass_outlives_its_requirements_wording(app, uclens, way):
    row = exported(uclens)["SC1"] | result("Pass")
    {
        "typed": lambda: typed(app, qc_status="pass"),
        "sheet": lambda: taken_back(uclens, row),
        "run": app.run,
    }.get(way, list)()
    review(app)
    if way == "late sheet":
        assert "its requirement changed since the export" in taken_back(uclens, row).json["warnings"][0]
    assert app.verdict == "not-run"
    edit(app.root / PRD, "mượn được sách và báo", "mượn được sách")
    assert [
        own["counts"]
        for own in uclens("trace", "--json").json["prds"][0]["use_cases"][0]["features"][0]["scenarios"][0][
            "evidence"
        ]
    ] == [True] * (way != "late sheet")


def test_a_sheet_outlasts_a_new_id_and_a_copy_gets_no_result(app, uclens):
    row = exported(uclens)["SC1"]
    uclens("rename", UC, "UC7")
    taken_back(uclens, row | result("Pass"))
    feature = feature_of(app.root, "LIB-4-UC7")
    first = blocks(feature.read_text("utf-8"))["SC1"]
    edit(feature, "# === PRD", f"{first}\n\n# === PRD")
    uclens("sync")
    assert [verdicts(uclens)[key] for key in ("SC1", "SC6")] == ["passing", "not-run"]


def test_each_typed_result_is_taken_in_and_outlasts_its_cell(app, uclens):
    for key in ("SC1", "SC2"):
        typed(app, key, qc_status="Fail - BUG-7", qc_owner="one", qc_run_at="2026-03-05")
        uclens("sync")
    typed(app, "SC2", qc_run_at="3/5/2026")
    typed(app, qc_status="—")
    uclens("sync")
    assert qc(app.root, "SC1") == ("fail", "2026-03-05", "one", "BUG-7")
    assert len(list(app.root.glob(".trace/results/*"))) == 2


def test_an_unknown_word_or_a_damaged_file_shuts_the_gate(app, uclens):
    app.run()
    typed(app, qc_status="Fial")
    uclens("sync")
    assert (app.is_ready, "[unknown-result]" in uclens("check").out) == (False, True)
    typed(app, qc_status="—")
    assert app.is_ready
    damaged = write(app.root / ".trace/results/one.jsonl", '{"format": 3, "recorded": "2026-')
    assert not app.is_ready
    write(damaged, '{"format": 4}')
    assert "newer uclens" in uclens("check", PRD, "--require-passing").out


def test_two_branches_that_ran_tests_and_recorded_sheets_merge(app, uclens):
    def work(key, word, *failing):
        app.run(*failing)
        path = as_csv(table(exported(uclens, f"reports/{key}.csv")[key] | result(word)), f"reports/{key}.csv")
        uclens("results", path)

    (app.root / "reports").mkdir()
    app.repository.diverge(lambda: work("SC1", "Pass"), lambda: work("SC2", "Fail", "SC3"))
    app.repository.merge()
    assert app.git("diff", "--name-only", "--diff-filter=U").stdout.split() == [
        ledger_of(app.root, UC).relative_to(app.root).as_posix()
    ]
    assert uclens("sync").code == 0
    assert [qc(app.root, key)[0] for key in NAMES] == ["pass", "fail", "—", "—", "—"]


def test_a_waiver_is_for_one_wording_until_a_person_renews_it(app, uclens):
    feature = feature_of(app.root, UC)
    edit(feature, blocks(feature.read_text("utf-8"))["SC5"], "")
    edit(feature, "Feature:", "# @uclens.waive: AC5 — by post\nFeature:")
    uclens("sync")
    app.run()
    assert app.is_ready
    edit(app.root / PRD, "Thủ thư được báo", "Công an được báo")
    edit(app.root / PRD, "- AC5", "- AC6: Thư viện mở cửa.\n- AC5")
    for command in (["sync"], ["generate-bdd", PRD, "--offline", "--yes"]):
        uclens(*command)
        assert "[stale-waiver]" in uclens("check").out
    assert "AC5 is out of date" in uclens("check", "--require-passing").out
    uclens("approve", UC, "--yes")
    assert "AC5" not in uclens("check", "--require-passing").out


@pytest.mark.parametrize(
    ("old", "new"), [("  Scenario:", "  @needs-decision\n  Scenario:"), ("When ", "When TODO: ")]
)
def test_a_scenario_that_is_not_finished_covers_nothing(app, uclens, old, new):
    edit(feature_of(app.root, UC), old, new)
    uclens("sync")
    app.run()
    assert (app.verdict, app.is_ready) == ("not-covered", False)


def test_an_offline_run_flags_what_it_keeps_until_a_person_has_looked(shop, uclens):
    desk = Desk(shop, None, uclens, PAY, "SHOP-12-UC2")
    uclens("generate-bdd", PAY, "--offline", "--yes")
    desk.change_rule()
    for _again in range(2):
        uclens("generate-bdd", PAY, "--offline", "--yes")
        assert "scenario-needs-review" in desk.findings()


def test_a_screen_state_that_loses_its_only_scenario_is_not_covered(shop, service, uclens):
    desk = Desk(shop, service, uclens, PAY, "SHOP-12-UC2")
    desk.generate()

    def requirements():
        (feature,) = uclens("trace", PAY, "--json").json["prds"][0]["use_cases"][1]["features"]
        return {own["id"]: own for own in feature["requirements"]}

    states = {key: own for key, own in requirements().items() if key.startswith("S") and ":" in key}
    for sc_id in {sc_id for own in states.values() for sc_id in own["scenarios"]}:
        desk.delete(sc_id.rpartition("-")[2])
    desk.sync()
    assert states and {requirements()[key]["verdict"] for key in states} == {"not-covered"}


def test_a_pass_typed_on_a_branch_is_not_for_the_wording_that_main_got_meanwhile(app, uclens):
    app.repository.diverge(lambda: review(app), lambda: typed(app, qc_status="pass"))
    app.repository.merge()
    assert uclens("sync").code == 0
    assert app.verdict == "not-run"


def test_a_rule_that_a_requirement_cites_from_another_use_case_is_part_of_its_wording(app, uclens):
    rule = "\n#### LIB-4-UC2: Gia hạn\n\n| ID | Business Rule |\n|---|---|\n| BR3 | Hạn mượn là 14 ngày |\n"
    edit(app.root / PRD, "mỗi lần mượn.\n", f"mỗi lần mượn.\n{rule}")
    review(app, "mượn được sách theo LIB-4-UC2-BR3")
    typed(app, qc_status="pass")
    uclens("sync")
    assert app.verdict == "passing"
    edit(app.root / PRD, "14 ngày", "7 ngày")
    assert app.verdict != "passing"


def test_an_unclear_row_is_settled_by_its_own_testers_sheet_alone(app, uclens):
    app.run()
    rows = exported(uclens)
    taken_back(uclens, rows["SC1"] | result("Fial", "one"))
    taken_back(uclens, rows["SC2"] | result("Pass", "two"))
    assert not app.is_ready
    uclens("results", "filled.csv", "--platform", "app")
    assert not app.is_ready
    uclens("results", as_csv(table(rows["SC1"] | result("Pass", "one")), "filled (1).csv"))
    assert app.is_ready


def test_a_sheet_that_was_saved_before_a_failure_does_not_end_it(app, uclens):
    row = exported(uclens)["SC1"]
    older = as_csv(table(row | result("Pass", "one", str(date.today()))), "older.csv")
    os.utime(older, (time.time() - 300,) * 2)
    taken_back(uclens, row | result("Fail", "one", str(date.today())))
    uclens("results", older)
    assert app.verdict == "failing"


def test_a_failure_that_is_typed_again_counts_again(app, uclens):
    for word, verdict in (("fail", "failing"), ("pass", "passing"), ("fail", "failing")):
        typed(app, qc_status=word, qc_owner="one", qc_run_at=str(date.today()))
        assert app.verdict == verdict
        uclens("sync")
        assert app.verdict == verdict


def test_discarding_the_ledger_does_not_let_an_older_pass_outlast_a_failure(app, uclens):
    typed(app, qc_status="pass", qc_run_at="2026-03-05")
    uclens("sync")
    app.repository.commit()
    app.run("SC1")
    app.git("checkout", ".trace")
    edit(app.root / "src/loans.py", "5", "6")
    assert app.verdict == "not-run"


def test_a_copy_of_a_document_with_its_features_and_ledgers_has_no_passes(app, uclens):
    typed(app, qc_status="pass", qc_run_at="2026-03-05")
    uclens("sync")
    for path in (app.root / PRD, feature_of(app.root, UC), ledger_of(app.root, UC)):
        name = path.relative_to(app.root).as_posix().replace("loans", "discs").replace("LIB-4", "LIB-5")
        write(app.root / name, path.read_text("utf-8").replace("LIB-4", "LIB-5").replace("loans", "discs"))
    uclens("sync")
    firsts = [
        prd["use_cases"][0]["features"][0]["scenarios"][0] for prd in uclens("trace", "--json").json["prds"]
    ]
    assert {own["sc_id"]: own["verdict"] for own in firsts} == {
        f"{UC}-SC1": "passing",
        "LIB-5-UC1-SC1": "not-run",
    }


def test_copies_keep_their_own_results_without_asking_about_each_others(app, uclens, monkeypatch):
    outcomes = {f"LIB-{number}": "fail" if number % 3 else "pass" for number in range(5, 11)}
    for ticket in outcomes:
        for path in (app.root / PRD, feature_of(app.root, UC), ledger_of(app.root, UC)):
            name = path.relative_to(app.root).as_posix().replace("loans", ticket).replace("LIB-4", ticket)
            write(app.root / name, path.read_text("utf-8").replace("LIB-4", ticket))
        record(ledger_of(app.root, f"{ticket}-UC1"), "SC1", qc_status=outcomes[ticket], qc_owner=ticket)
    uclens("sync")
    asked, claim = [], RivalFeatures.claim
    monkeypatch.setattr(
        RivalFeatures, "claim", lambda own, *label: asked.append((own.uc_id, label[0])) or claim(own, *label)
    )
    firsts = [
        prd.as_json()["use_cases"][0]["features"][0]["scenarios"][0]
        for prd in trace(Workspace([app.root]), [app.root])
    ]
    assert {own["sc_id"]: own["verdict"] for own in firsts} == {f"{UC}-SC1": "not-run"} | {
        f"{ticket}-UC1-SC1": f"{outcome}ing" for ticket, outcome in outcomes.items()
    }
    assert sorted(set(asked)) == sorted((f"{ticket}-UC1",) * 2 for ticket in outcomes)


def test_a_merge_keeps_what_both_branches_typed_for_a_use_case_that_is_gone(app, uclens):
    before = (app.root / PRD).read_text("utf-8")

    def pass_and_remove():
        typed(app, qc_status="pass", qc_owner="two", qc_run_at="2026-03-05")
        write(app.root / PRD, "# LIB-4 Mượn trả\n\n#### LIB-4-UC2: Trả\n\n- AC9: Sách về kệ.\n")

    app.repository.diverge(
        lambda: typed(app, qc_status="fail", qc_owner="one", qc_run_at="2026-03-04"), pass_and_remove
    )
    app.repository.merge()
    uclens("sync")
    stored = "".join(path.read_text("utf-8") for path in app.root.glob(".trace/results/*"))
    assert '"tester":"one"' in stored and '"tester":"two"' in stored
    write(app.root / PRD, before)
    assert app.verdict == "passing"
