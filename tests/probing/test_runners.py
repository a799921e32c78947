"""In real runners, a probe finds the hollow steps and leaves the honest scenarios their passes."""

import re
from pathlib import Path

import pytest

from tests.probing.car_park import (
    HOLLOW,
    HONEST,
    INCONCLUSIVE,
    behave,
    car_park,
    committed,
    cucumber_js,
    outcomes,
    pytest_bdd,
    run_count,
    scenarios_of,
    some,
    verdicts,
)
from tests.support.command import edit
from tests.support.library import write

MANUAL = Path(__file__).parents[2] / "docs/reference/probe-and-review.md"
ALL = HONEST | HOLLOW
FEW = some("A number", "A boolean", "A value in the pattern", "A check that comes later", "An empty body")
OF_FEW = [{"caught"}, {"caught"}, {"inconclusive"}, {"inconclusive"}, {"missed"}]


@pytest.mark.parametrize("runner", [pytest_bdd, behave, cucumber_js])
def test_ten_hollow_steps_are_found_and_no_honest_scenario_loses_its_pass(root, uclens, runner):
    car_park(root, ALL, runner(root))
    assert uclens("test", "--yes").code == 0
    assert set(verdicts(uclens).values()) == {"passing"}

    ran = uclens("probe", "--yes", "--json")

    assert (ran.code, ran.json["warnings"], run_count(ran)) == (1, [], 3)
    expected = {name: {"inconclusive" if name in INCONCLUSIVE else "caught"} for name in HONEST}
    expected |= {name: {"missed"} for name in HOLLOW}
    assert outcomes(ran, ALL) == expected | {"Only that there is something": {"inconclusive", "missed"}}
    assert verdicts(uclens) == dict.fromkeys(HONEST, "passing") | dict.fromkeys(HOLLOW, "not-covered")
    able = [name for name, row in scenarios_of(uclens).items() if row["probe"]["able_to_fail"]]
    assert able == [name for name in HONEST if name not in INCONCLUSIVE]


@pytest.mark.parametrize(
    ("runner", "report"),
    [
        (pytest_bdd, "--cucumberjson=reports/out.json"),
        (behave, "--junit --junit-directory reports"),
        (cucumber_js, "-f junit:reports/out.xml -f json:reports/out.json"),
    ],
)
def test_other_reports_give_the_same_outcomes(root, uclens, runner, report):
    car_park(root, FEW, runner(root, report))
    (root / "reports").mkdir()
    assert list(outcomes(uclens("probe", "--yes", "--json"), FEW).values()) == OF_FEW


def test_a_last_step_that_skips_is_no_pass_in_pytest_bdds_json(root, uclens):
    car_park(root, some("A number", "An empty body"), pytest_bdd(root, "--cucumberjson=reports/out.json"))
    (root / "reports").mkdir()
    edit("tests/test_pay.py", "    pass\n", "    pytest.skip('there is no page')\n")
    assert uclens("test", "--yes").code == 0
    assert verdicts(uclens) == {"A number": "passing", "An empty body": "not-run"}


def test_scenarios_that_are_bound_by_name_are_changed_in_place(root, uclens):
    scenarios = some("A number", "An empty body")
    feature = "../specs/parking/fees/bdd/system/PARK-1-UC1-pay.feature"
    bindings = [
        f"@scenario({feature!r}, {name!r})\ndef test_{name.lower().replace(' ', '_')}(): pass"
        for name in scenarios
    ]
    car_park(root, scenarios, pytest_bdd(root, binding="\n".join(bindings)))
    ran = uclens("probe", "--yes", "--json")
    assert outcomes(ran, scenarios) == {"A number": {"caught"}, "An empty body": {"missed"}}


def test_a_runner_that_reads_the_original_features_gets_nothing_blamed(root, uclens):
    scenarios = some("A number", "An empty body")
    car_park(root, scenarios, behave(root).replace(" specs", ""))
    write(root / "behave.ini", f"[behave]\npaths = {root / 'specs'}\n")
    ran = uclens("probe", "--yes", "--json")
    assert (ran.code, list(outcomes(ran, scenarios).values())) == (0, [{"inconclusive"}] * 2)
    assert "somewhere else" in ran.json["probes"][0]["why"]
    assert not committed()


def test_a_failure_that_comes_from_running_twice_is_no_catch(root, uclens):
    scenarios = {"Twice": 'Then the app says "Thank you"\nAnd the driver pays 6'}
    car_park(root, scenarios, behave(root))
    edit(
        "specs/steps/pay.py",
        "    pass\n",
        "    park.calls = getattr(park, 'calls', 0) + 1; assert park.calls == 1\n",
    )
    assert outcomes(uclens("probe", "--yes", "--json"), scenarios) == {"Twice": {"missed"}}


def test_a_runner_that_stops_at_the_first_failure_blames_no_honest_scenario(root, uclens):
    scenarios = some("A number", "A date")
    car_park(root, scenarios, behave(root))
    write(root / "behave.ini", "[behave]\nstop = true\n")
    ran = uclens("probe", "--yes", "--json")
    assert (ran.code, outcomes(ran, scenarios)) == (0, {"A number": {"caught"}, "A date": {"inconclusive"}})


@pytest.mark.parametrize(
    ("runner", "flag"), [(behave, "--stop"), (pytest_bdd, "-xq"), (cucumber_js, "--fail-fast")]
)
def test_a_flag_that_stops_at_the_first_failure_is_left_out(root, uclens, runner, flag):
    scenarios = some("A number", "A date")
    car_park(root, scenarios, f"{runner(root)} {flag}")
    write(root / "pytest.ini", "[pytest]\naddopts = --maxfail=1\n")
    ran = uclens("probe", "--yes", "--json")
    assert (run_count(ran), list(outcomes(ran, scenarios).values())) == (2, [{"caught"}] * 2)


def test_a_scenario_that_fails_at_another_step_keeps_its_pass(root, uclens):
    scenarios = {"Later": "Then the till should take 6\nAnd the till agrees\nAnd the driver pays 6"}
    car_park(root, scenarios, behave(root))
    ran = uclens("probe", "--yes", "--json")
    assert (ran.code, outcomes(ran, scenarios)) == (0, {"Later": {"inconclusive", "missed"}})


def test_a_plain_test_that_is_tagged_for_a_scenario_is_not_probed(root, uclens):
    car_park(root, some("A number"), "pytest -q --junitxml=reports/out.xml")
    write(
        root / "tests/test_fee.py",
        "# @trace.verifies=PARK-1-UC1-SC1\ndef test_a_number():\n    assert 2 * 3 == 6\n",
    )
    assert uclens("test", "--yes").code == 0
    ran = uclens("probe", "--yes", "--json")
    assert (ran.code, ran.json["probes"], run_count(ran)) == (0, [], 1)
    assert ran.json["warnings"] == [
        "not probed, as their tagged or linked tests read no feature: PARK-1-UC1-SC1"
    ]
    assert verdicts(uclens) == {"A number": "passing"}


def test_the_manuals_example_prints_what_it_shows(root, uclens):
    named = {"Leaving": "A number", "Paying": "An empty body", "Waiting": "A negative"}
    car_park(root, {name: ALL[kind] for name, kind in named.items()}, behave(root))
    shown = re.search(r"(?s)\$ uclens probe --yes\n(.*?)```", MANUAL.read_text(encoding="utf-8"))[1]
    ran = uclens("probe", "--yes")
    assert shown in ran.err + ran.out


@pytest.mark.parametrize(("ending", "code"), [("", 0), (' || python -c "raise SystemExit(1)"', 1)])
def test_an_undefined_step_excuses_only_the_runners_own_status(root, uclens, ending, code):
    car_park(root, some("A number") | {"Unwritten": "Then the moon is full"}, behave(root) + ending)
    assert uclens("test", "--yes").code == code
    assert ("conventions.test_command" in uclens("check", "--require-passing").out) == bool(code)
