"""A generated feature runs in real runners, and every report that each writes gives the same verdicts."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.results.loans import UC, generate, recorded, traced, verdicts
from tests.support.command import feature_of
from tests.support.library import write
from tests.support.runners import install_cucumber, with_runners

PYTEST_STEPS = """\
from pytest_bdd import given, parsers, scenarios, then, when

scenarios("../specs")


@given(parsers.parse("bạn đọc có {count:d} cuốn"), target_fixture="loans")
def has(count):
    return [1] * count


@when("bạn đọc mượn thêm")
def borrows(loans):
    loans.append(1)


@then(parsers.parse("tổng là {count:d} cuốn"))
def total(loans, count):
    assert len(loans) == count, "sai số sách"
"""

BEHAVE_STEPS = """\
from behave import given, then, when


@given("bạn đọc có {count:d} cuốn")
def has(context, count):
    context.loans = count


@when("bạn đọc mượn thêm")
def borrows(context):
    context.loans += 1


@then("tổng là {count:d} cuốn")
def total(context, count):
    assert context.loans == count, "sai số sách"
"""

CUCUMBER_STEPS = """\
import assert from "node:assert";
import { Given, Then, When } from "@cucumber/cucumber";

Given("bạn đọc có {int} cuốn", function (count) { this.loans = count; });
When("bạn đọc mượn thêm", function () { this.loans += 1; });
Then("tổng là {int} cuốn", function (count) { assert.equal(this.loans, count, "sai số sách"); });
"""


def pytest_bdd(root):
    write(root / "tests/test_loans.py", PYTEST_STEPS)
    return "pytest --junitxml=reports/junit.xml --cucumberjson=reports/cucumber.json", 2


def behave(root):
    write(root / "specs/steps/loans.py", BEHAVE_STEPS)
    return "behave specs --junit --junit-directory reports -f json -o reports/behave.json", 2


def cucumber_js(root):
    write(root / "steps.mjs", CUCUMBER_STEPS)
    install_cucumber(root)
    formats = "-f junit:reports/junit.xml -f json:reports/cucumber.json -f message:reports/messages.ndjson"
    return f"cucumber-js specs --import steps.mjs {formats}", 3


@pytest.mark.parametrize(
    "options", [{}, {"id_tags": True}, {"gherkin_language": "vi"}], ids=["by-name", "by-id", "vi-keywords"]
)
@pytest.mark.parametrize("runner", [pytest_bdd, behave, cucumber_js])
def test_every_report_gives_the_right_verdicts(root, service, uclens, monkeypatch, runner, options):
    with_runners(monkeypatch)
    generate(root, service, uclens, **options)
    assert (f"@{UC}-SC1" in feature_of(root, UC).read_text(encoding="utf-8")) == ("id_tags" in options)
    command, report_count = runner(root)
    Path("reports").mkdir()
    assert subprocess.run(command, shell=True, check=False).returncode == 1
    reports = sorted(Path("reports").iterdir())
    assert len(reports) == report_count
    shutil.copytree(".trace", "reports/untouched")

    for report in reports:
        shutil.rmtree(".trace")
        shutil.copytree("reports/untouched", ".trace")
        ran = uclens("results", report, "--json")
        assert (report.name, ran.code, ran.json["unmatched"]) == (report.name, 0, [])
        assert "pass" not in recorded(ran).get("SC5", "")
        assert verdicts(uclens) == {
            "SC1": "passing",
            "SC2": "passing",
            "SC3": "failing",
            "SC4": "failing",
            "SC5": "not-run",
        }, report.name
        by_requirement = [requirement["verdict"] for requirement in traced(uclens)["requirements"]]
        assert by_requirement == ["passing", "passing", "failing", "failing", "not-run"]
        assert "sai số sách" in uclens("results", report).out
