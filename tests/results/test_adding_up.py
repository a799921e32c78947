"""What several runs come to, and how the outcomes in a report are read."""

import json
import sys

import pytest

from tests.results.loans import FEATURE_NAME, NAMES, UC, case, configure, junit, recorded, verdicts
from tests.support.command import edit, feature_of
from tests.support.library import write
from tests.support.system import needs_git

pytestmark = needs_git
FIRST_STEPS = ["bạn đọc có 0 cuốn", "bạn đọc mượn thêm", "tổng là 1 cuốn"]
NOT_LOADED = '<testcase classname="" name="tests.test_fees"><error message="collection failure"/></testcase>'


@pytest.mark.parametrize(
    ("second", "options", "verdict"),
    [
        ({"name": "other.xml"}, [], "failing"),
        ({"suite": "firefox"}, [], "failing"),
        ({"suite": "firefox", "name": "other.xml"}, ["--rerun"], "failing"),
        ({}, [], "passing"),
        ({"name": "other.xml"}, ["--rerun"], "passing"),
    ],
)
def test_a_pass_replaces_a_failure_only_as_a_rerun_in_its_suite(app, uclens, second, options, verdict):
    app.run("SC1")
    uclens("results", app.report(**second), *options)
    assert app.verdict == verdict
    assert (f"then passed on the same code: {UC}-SC1." in app.summary) == (verdict == "passing")


def test_an_older_report_replaces_nothing_and_a_skip_no_failure(app, uclens):
    older = app.report(name="older.xml")
    app.run("SC1")
    uclens("results", older, "--rerun")
    uclens("results", junit(case("SC1", "skip")), "--rerun")
    assert app.verdict == "failing"


def test_playwrights_browsers_are_suites_of_their_own(app, uclens):
    for browser, result in (("chromium", "fail"), ("firefox", "pass")):
        suite = f'<testsuite name="a.feature.spec.js" hostname="{browser}">{case("SC1", result)}</testsuite>'
        uclens("results", write(app.root / "reports/r.xml", f'<testsuites id="">{suite}</testsuites>'))
    assert app.verdict == "failing"


def test_the_rows_of_an_outline_add_up_over_recordings(app, uclens):
    for number, verdict in ((1, "not-run"), (2, "passing")):
        uclens("results", junit(case(f"{NAMES['SC2']} - #1.{number}"), name=f"{number}.xml"))
        assert verdicts(uclens)["SC2"] == verdict


@pytest.mark.parametrize("stray", [case("test_fee", "fail", group="tests.test_fees"), NOT_LOADED])
def test_a_failure_of_no_scenario_shuts_the_gate_until_it_passes(app, stray):
    app.run(others=[stray])
    assert (app.verdict, app.is_ready) == ("passing", False)
    assert "1 failing test belongs to no requirement" in app.summary
    app.run()
    assert not app.is_ready
    app.run(others=[case("test_fee", group="tests.test_fees")])
    assert app.is_ready


def test_a_command_that_fails_by_itself_shuts_the_gate_until_it_runs(app, uclens):
    app.report(name="next")
    write(app.root / "run.py", "import shutil\nshutil.copy('reports/next', 'reports/r.xml')\n")
    configure(app.root, f'"{sys.executable}" run.py', "reports/r.xml")
    assert (uclens("test", "--yes").code, app.is_ready) == (0, True)
    (app.root / "reports/next").unlink()
    assert (uclens("test", "--yes").code, app.is_ready) == (1, False)
    app.report(name="next")
    assert (uclens("test", "--yes").code, app.is_ready) == (0, True)
    edit(app.root / "src/loans.py", "5", "6")
    junit(case("SC1"), name="next")
    assert f"no test ran for {UC}-SC2, {UC}-SC3" in uclens("test", "--yes").out


@pytest.mark.parametrize(
    ("attributes", "inside", "result"),
    [
        ('status="undefined"', "", "not_run"),
        ("", '<error type="pending"/>', "not_run"),
        ("", '<skipped type="todo"/><failure/>', "not_run"),
        ("", '<properties><property name="fail" value=""/></properties>', "not_run"),
        ("", "<flakyFailure/>", "pass"),
        ("", "<failure/><rerunFailure/>", "fail"),
    ],
)
def test_junit_outcomes(app, uclens, attributes, inside, result):
    report = junit(f'<testcase name="{UC}-SC1" {attributes}>{inside}</testcase>')
    assert recorded(uclens("results", report, "--json")) == {"SC1": result}


@pytest.mark.parametrize(
    ("last", "hook", "result"),
    [
        ({"after": [{"result": {"status": "failed"}}]}, "passed", "fail"),
        ({}, "failed", "fail"),
        ({}, "skipped", "pass"),
    ],
)
def test_a_hook_can_only_fail_its_scenario(app, uclens, last, hook, result):
    steps = [{"name": step, "result": {"status": "passed"}} for step in FIRST_STEPS]
    steps[-1] |= last
    element = {"name": NAMES["SC1"], "steps": [*steps, {"hidden": True, "result": {"status": hook}}]}
    report = write(app.root / "reports/r.json", json.dumps([{"name": FEATURE_NAME, "elements": [element]}]))
    assert recorded(uclens("results", report, "--json")) == {"SC1": result}


@pytest.mark.parametrize(
    ("call", "result"),
    [("it", "pass"), ("it.todo", "not_run"), ("test.failing", "not_run"), ("test.fails", "not_run")],
)
def test_a_test_that_is_unwritten_or_expected_to_fail_has_not_run(app, uclens, call, result):
    write(app.root / "test/a.test.js", f"// @trace.verifies={UC}-SC1\n{call}('lends');\n")
    assert recorded(uclens("results", junit(case("lends", group="")), "--json")) == {"SC1": result}


def test_a_tag_without_a_version_is_for_the_first(app, uclens):
    test = write(app.root / "tests/test_a.py", f"# @trace.verifies={UC}-SC1\ndef test_a(): ...\n")
    edit(feature_of(app.root, UC), "tổng là 1 cuốn", "tổng là 2 cuốn")
    uclens("sync")
    assert "another version" in uclens("results", junit(case("test_a", group="tests.test_a"))).out
    edit(test, "SC1", "SC1 @trace.sc_version=1.1")
    assert recorded(uclens("results", junit(case("test_a", group="tests.test_a")), "--json")) == {
        "SC1": "pass"
    }


PYTHON = "test_mượn_cuốn_đầu_tiên"


@pytest.mark.parametrize(
    ("path", "source", "name", "group", "counts"),
    [
        ("api/tests/test_a.py", f"def {PYTHON}(): ...", PYTHON, "tests.test_a", False),
        ("tests/test_a.py", f"scenarios('x')\n\ndef {PYTHON}(): ...", PYTHON, "tests.test_a", False),
        ("tests/test_a.py", f"@scenario('x', 'y')\ndef {PYTHON}(): ...", PYTHON, "tests.test_a", True),
        ("tests/test_a.py", "scenarios('x')", PYTHON, "tests.test_a", True),
        (
            "test/a.js",
            f"describe('{FEATURE_NAME}', () => {{\n it('{NAMES['SC1']}')",
            "SC1",
            FEATURE_NAME,
            False,
        ),
        ("e2e/a.spec.ts", "", f"{FEATURE_NAME} › {NAMES['SC1']}", "a.spec.ts", False),
        ("e2e/steps.ts", "", f"{FEATURE_NAME} › {NAMES['SC1']}", "a.feature.spec.js", True),
    ],
)
def test_a_plain_test_with_a_scenarios_name_proves_nothing(app, uclens, path, source, name, group, counts):
    write(app.root / path, source)
    uclens("results", junit(case(name, group=group)))
    assert (app.verdict == "passing") == counts


def test_without_source_files_runs_are_committed_when_they_are_news(app, uclens):
    app.git("rm", "src/loans.py")
    for failing, files in ((["SC1"], 1), (["SC1"], 1), ([], 2)):
        app.run(*failing)
        assert len(list(app.root.glob(".trace/results/*"))) == files
    app.repository.commit()
    app.git("clean", "-xdf")
    assert app.is_ready
    assert "4 is not 3" not in app.git("log", "--patch").stdout
    write(app.root / "src/loans.py", "")
    assert app.verdict == "not-run"


def test_a_skipped_test_does_not_explain_a_commands_failure(app, uclens):
    app.report(name="next", others=[case("test_later", "skip", group="tests.test_fees")])
    write(app.root / "run.py", "import shutil\nshutil.copy('reports/next', 'reports/r.xml')\nexit(3)\n")
    configure(app.root, f'"{sys.executable}" run.py', "reports/r.xml")
    assert (uclens("test", "--yes").code, app.is_ready) == (1, False)


def test_a_run_that_leaves_out_a_failing_test_does_not_clear_it(app, uclens):
    write(app.root / "run.py", "import shutil\nshutil.copy('reports/next', 'reports/r.xml')\n")
    configure(app.root, f'"{sys.executable}" run.py', "reports/r.xml")
    for others in ([case("test_fee", "fail", group="tests.test_fees")], []):
        app.report(name="next", others=others)
        uclens("test", "--yes")
        assert not app.is_ready


def test_one_row_in_two_browsers_is_not_two_rows(app, uclens):
    name = "test_đếm_số_sách_đã_mượn"
    for rows, verdict in ((["1-2"], "not-run"), (["1-2", "2-3"], "passing")):
        tests = [f"{name}[{browser}-{row}]" for browser in ("chromium", "firefox") for row in rows]
        uclens("results", junit(*(case(test, group="tests.test_loans") for test in tests)))
        assert verdicts(uclens)["SC2"] == verdict


def test_a_test_that_may_have_run_an_old_copy_of_the_feature_proves_nothing(app):
    feature = feature_of(app.root, UC)
    lines = [line for line in feature.read_text("utf-8").split("\n") if not line.strip().startswith("#")]
    write(app.root / "tests/features/loans.feature", "\n".join(lines).replace("là 1 cuốn", "là 9 cuốn"))
    app.run()
    assert app.verdict == "not-run"
