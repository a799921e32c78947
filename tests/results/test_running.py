"""`test` runs the project's command, and `check --require-passing` is the gate."""

import sys

import pytest

from tests.results.loans import PRD, RUNS, UC, case, configure, junit, recorded, traced, verdicts
from tests.support.command import edit, feature_of, snapshot
from tests.support.library import write

pytestmark = pytest.mark.usefixtures("loans")


def runs(root, source):
    write(root / "run.py", f"import pathlib, sys\n{source}\n")
    configure(root, f'"{sys.executable}" run.py', "reports/*.xml")


def reports(root, *cases, status=0):
    text = junit(*cases).read_text(encoding="utf-8")
    runs(root, f"pathlib.Path('reports/junit.xml').write_text({text!r}, 'utf-8'); sys.exit({status})")


@pytest.mark.parametrize(("result", "status"), [("pass", 0), ("fail", 1)])
def test_the_exit_status_follows_the_scenarios(loans, uclens, result, status):
    reports(loans, case("SC1", result))
    ran = uclens("test", "--yes", "--json")
    assert (ran.code, recorded(ran)) == (status, {"SC1": result})


def test_nothing_runs_without_consent(loans, uclens):
    runs(loans, "pathlib.Path('ran').touch()")
    before = snapshot(loans)
    assert (uclens("test").code, snapshot(loans)) == (2, before)


def test_a_report_from_an_earlier_run_is_not_this_ones(loans, uclens):
    junit(case("SC1"))
    runs(loans, "")
    ran = uclens("test", "--yes")
    assert (ran.code, verdicts(uclens)["SC1"]) == (1, "not-run")
    assert "the command wrote no report to reports/*.xml" in ran.out


def test_a_failure_that_no_scenario_explains_fails_the_run(loans, uclens):
    reports(loans, case("SC1"), case("a unit test", "fail"), status=1)
    ran = uclens("test", "--yes", "--json")
    assert (ran.code, recorded(ran)) == (1, {"SC1": "pass"})


@pytest.mark.parametrize(("command", "flag"), [("pytest -q", "--junitxml="), ("npx cucumber-js", "--format")])
def test_with_no_report_named_it_says_which_flag_makes_one(loans, uclens, command, flag):
    configure(loans, command)
    ran = uclens("test", "--yes")
    assert ran.code == 2
    assert flag in ran.err


def gate(uclens):
    ran = uclens("check", "--require-passing", "--format", "json")
    return ran.code, " ".join(found["message"] for found in ran.json if found["code"] == "not-passing")


def test_the_gate_names_what_does_not_pass(uclens):
    uclens("results", junit(*map(case, RUNS[:5]), case("SC4", "fail")))
    code, said = gate(uclens)
    assert (code, [f"AC{number}" in said for number in range(1, 6)]) == (1, [False] * 3 + [True] * 2)
    uclens("results", junit(*map(case, RUNS)))
    assert gate(uclens) == (0, "")


def test_a_new_requirement_closes_the_gate_until_it_is_waived(loans, uclens):
    uclens("results", junit(*map(case, RUNS)))
    edit(loans / PRD, "- AC5", "- AC6: Thư viện mở cửa cả tuần.\n- AC5")
    assert "AC6" in gate(uclens)[1]
    edit(feature_of(loans, UC), "Feature:", "# @uclens.waive: AC6 — not software\nFeature:")
    assert gate(uclens) == (0, "")
    (waived,) = [found for found in traced(uclens)["requirements"] if found["verdict"] == "waived"]
    assert (waived["id"], waived["reason"]) == ("AC6", "not software")


def test_a_use_case_without_a_feature_closes_the_gate(loans, uclens):
    uclens("results", junit(*map(case, RUNS)))
    edit(loans / PRD, "mỗi lần mượn.\n", "mỗi lần mượn.\n\n#### LIB-4-UC2: Trả sách\n\nBạn đọc trả sách.\n")
    assert "LIB-4-UC2" in gate(uclens)[1]
