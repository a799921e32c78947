"""The command that `init` writes runs the features, and its report is recorded."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.linking.library import EXAMPLE, answer_to, claim
from tests.results.loans import CONTEXT, generate, verdicts
from tests.results.test_real_runners import BEHAVE_STEPS, CUCUMBER_STEPS, PYTEST_STEPS
from tests.support.library import write
from tests.support.runners import install_cucumber, with_runners
from uclens.workspace.report_files import load_report
from uclens.workspace.settings import read_settings

UNITTEST = "import unittest, loans\nclass Loans(unittest.TestCase):\n  def test_limit(self): pass"
NODE_TEST = 'const { describe, it } = require("node:test"); describe("cart", () => it("adds", () => {}));'
PROJECTS = {
    "pytest-bdd": {"requirements-dev.txt": "pytest-bdd", "tests/test_loans.py": PYTEST_STEPS},
    "behave": {
        "requirements.txt": "behave",
        "features/steps/loans.py": BEHAVE_STEPS,
        "features/own.feature": "Feature: Own",
    },
    "cucumber-js": {
        "package.json": '{"devDependencies": {"@cucumber/cucumber": "12"}}',
        "features/steps/loans.mjs": CUCUMBER_STEPS,
    },
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_init_and_then_test(root, service, uclens, monkeypatch, runner):
    with_runners(monkeypatch)
    generate(root, service, uclens)
    for name, text in PROJECTS[runner].items():
        write(Path(name), text)
    install_cucumber(root)
    assert uclens("init", "--yes").out.endswith("Next: uclens test\n")
    ran = uclens("test", "--yes", "--json")
    assert (ran.code, ran.json["unmatched"]) == (1, [])
    assert list(verdicts(uclens).values()) == ["passing", "passing", "failing", "failing", "not-run"], ran.err


def test_every_suite_runs_and_reports_after_one_has_failed(root, uclens, monkeypatch):
    with_runners(monkeypatch)
    files = {
        "backend/src/loans.py": "LIMIT = 5",
        "backend/tests/test_broken.py": "import nothing_of_that_name",
        "backend/tests/test_loans.py": UNITTEST,
        "web/package.json": '{"scripts": {"test": "node --test cart.test.js"}}',
        "web/cart.test.js": NODE_TEST,
    }
    for name, text in files.items():
        write(root / name, text)
    assert uclens("init", "--yes").code == 0
    settings = read_settings((root / CONTEXT).read_text(encoding="utf-8"), "")

    def run():
        return subprocess.run(settings.conventions.test_command, shell=True, check=False).returncode

    assert run() == 1
    reports = [load_report(root / name).report for name in settings.uclens.test_reports]
    assert [[test.result for test in report.tests] for report in reports] == [["fail", "pass"], ["pass"]]
    (root / "backend/tests/test_broken.py").unlink()
    assert run() == 0


def test_the_drafts_of_link_do_not_fail_a_suite_of_hand_written_features(root, uclens, monkeypatch):
    with_runners(monkeypatch)
    shutil.copytree(EXAMPLE / ".kiro", root / ".kiro")
    write(root / "requirements.txt", "behave")
    write(root / "features/own.feature", "Feature: Own\n  Scenario: Full\n    Then the loan is refused\n")
    write(
        root / "features/steps/own.py", "from behave import then\nthen('the loan is refused')(lambda c: None)"
    )
    uclens("init", "--yes")
    uclens("test", "--yes")
    request = uclens("request", ".", "--command", "link", "--json").json["requests"][0]
    answer = answer_to(request["prompt"], [claim("5 loans", "Full", "proves", "Then the loan is refused")])
    uclens("reply", request["handle"], write(root / "reports/reply", answer))
    ran = uclens("test", "--yes", "--json")
    assert (ran.code, [own["result"] for own in ran.json["recorded"]]) == (0, ["pass"])
