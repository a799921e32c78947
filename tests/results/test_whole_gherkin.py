"""A Background, a data table and a doc string run in real runners, before and after an update."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.results.loans import CONTEXT, PRD, UC, verdicts
from tests.support.authors import entry, reply, scenario, step
from tests.support.command import edit, feature_of
from tests.support.library import write
from tests.support.runners import install_cucumber, with_runners

PYTEST_STEPS = """\
from pytest_bdd import given, parsers, scenarios, then, when

scenarios("../specs")


@given("kệ có các cuốn", target_fixture="shelf")
def has(datatable):
    return [row[0] for row in datatable[1:]]


@when(parsers.parse('bạn đọc trả "{title}"'))
def returns(shelf, title):
    shelf.append(title)


@then("danh mục là")
def listed(shelf, docstring):
    assert "\\n".join(shelf) == docstring
"""

BEHAVE_STEPS = """\
from behave import given, then, when


@given("kệ có các cuốn")
def has(context):
    context.shelf = [row[0] for row in context.table]


@when('bạn đọc trả "{title}"')
def returns(context, title):
    context.shelf.append(title)


@then("danh mục là")
def listed(context):
    assert "\\n".join(context.shelf) == context.text
"""

CUCUMBER_STEPS = """\
import assert from "node:assert";
import { Given, Then, When } from "@cucumber/cucumber";

Given("kệ có các cuốn", function (table) { this.shelf = table.rows().map((row) => row[0]); });
When("bạn đọc trả {string}", function (title) { this.shelf.push(title); });
Then("danh mục là", function (text) { assert.equal(this.shelf.join("\\n"), text); });
"""
RUNNERS = {
    "pytest-bdd": ("tests/test_loans.py", PYTEST_STEPS, "pytest --cucumberjson=report.json"),
    "behave": ("specs/steps/loans.py", BEHAVE_STEPS, "behave specs -f json -o report.json"),
    "cucumber-js": ("steps.mjs", CUCUMBER_STEPS, "cucumber-js specs --import steps.mjs -f json:report.json"),
}
SHELF = step("kệ có các cuốn", table=[["tên"], ["Số đỏ"], ["# Một | Hai"]])


def returning(criterion, title, **fields):
    listed = step("danh mục là", doc_string=f"Số đỏ\n# Một | Hai\n{title}")
    return scenario(
        f"Trả {criterion}", [criterion], given=[], when=f'bạn đọc trả "{title}"', then=[listed], **fields
    )


@pytest.mark.parametrize("language", ["en", "vi"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_they_run_and_outlast_an_update(root, service, uclens, monkeypatch, runner, language):
    with_runners(monkeypatch)
    install_cucumber(root)
    steps_path, steps, command = RUNNERS[runner]
    write(root / steps_path, steps)
    criteria = "- AC1: Sách về kệ.\n- AC2: Sách nào cũng về kệ.\n- AC3: Sách mới xếp cuối.\n"
    write(root / PRD, f"#### {UC}: Trả sách\n\n{criteria}")
    write(root / CONTEXT, json.dumps({"uclens": {"platform": "web", "gherkin_language": language}}))
    outline = returning("AC2", "<ten>", examples=[["ten"], ["Kiều"], ["Chí Phèo"]])
    first = entry(UC, [returning("AC1", "Tắt đèn"), outline, returning("AC3", "Dế mèn")], background=[SHELF])
    service.respond = lambda _request: reply(first)
    assert uclens("generate-bdd", PRD, "--yes", "--json").json["results"][0]["warnings"] == []

    def run():
        assert subprocess.run(command, shell=True, check=False).returncode == 0
        assert uclens("results", Path("report.json"), "--json").json["unmatched"] == []
        assert verdicts(uclens) == dict.fromkeys(["SC1", "SC2", "SC3"], "passing")

    run()
    feature = feature_of(root, UC)
    edit(feature, "| tên ", "| tựa ")
    feature.write_text(feature.read_text(encoding="utf-8").replace("Tắt đèn", "Vợ nhặt"), encoding="utf-8")
    edit(PRD, "xếp cuối", "xếp sau cùng")
    service.respond = lambda _request: reply(
        entry(UC, replace={"SC3": returning("AC3", "Lão Hạc")}, background=[])
    )
    assert uclens("generate-bdd", PRD, "--yes").code == 0
    text = feature.read_text(encoding="utf-8")
    assert [text.count(words) for words in ("| tựa ", "Vợ nhặt", "Lão Hạc", "Dế mèn")] == [1, 2, 2, 0]
    assert set(verdicts(uclens).values()) == {"not-run"}
    run()
