"""What a newcomer reads on the page: the verdicts first, whole reasons, and the tests behind a pass."""

from pathlib import Path

import pytest

from tests.linking.conftest import library  # noqa: F401
from tests.linking.library import ENDS, FOURTEEN, REFUSES, TESTS
from tests.living.project import Page
from tests.support.command import edit
from tests.support.library import write

NOTE = (
    "The test expects the book to be due in 14 days, as the `loans` of the library record it, while "
    "the requirement gives the reader 21 days from the day of <b>borrowing</b>."
)
STRAYS = "".join(f"def test_stray_{number}():\n    assert 'debris' == 'diff'\n" for number in range(11))


@pytest.fixture
def project(library):  # noqa: F811
    return library


def report_of(project):
    summary = project.uclens("trace", "--markdown", "--html", "reports/page.html").out
    return Page(Path("reports/page.html")), summary


def test_failures_of_no_requirement_are_one_line_after_the_verdicts(project):
    write(project.root / "tests/test_strays.py", STRAYS)
    project.test()
    project.link()
    for number in range(5):
        write(project.root / f".trace/results/{number}.jsonl", "<<<<<<<")
    page, summary = report_of(project)
    for text in (page.text("summary"), summary.replace("\\", "")):
        assert text.index("Waived") < text.index("11 failing tests belong to no requirement.")
        assert all(f"test_stray_{number}" in text for number in range(11))
        assert "debris" not in text
        assert text.count("damaged") == 5
    assert page.text("strays").count("test_stray_") == 11
    assert page.text("other-obstacles").startswith("and 2 more")
    errors = project.findings("not-passing", "--require-passing")
    assert sum("belongs to no scenario" in message for _path, _line, message in errors) == 11


def test_a_contradiction_is_told_whole_and_a_pass_names_its_tests(project):
    project.says(REFUSES, FOURTEEN | {"note": NOTE}, ENDS)
    project.test()
    project.link()
    page, summary = report_of(project)
    advice = "Change the code and the test, or change the requirement."
    assert "or a test contradicts it" in page.text("all-failing")
    assert f"The test at {TESTS}:16 contradicts the requirement. The test expects" in page.text("all-failing")
    assert "day of <b>borrowing</b>. The test says “assert" in page.text("all-failing")
    assert page.text("all-failing").endswith(advice)
    assert advice in summary

    assert page.text("loans-UC1-system-SC1").endswith(f"test_sixth_loan {TESTS}:9")
    assert "probe" not in page.text(), "a probe cannot try a linked test"


def test_a_tagged_test_is_named_while_its_pass_counts(project):
    project.test()
    project.link()
    edit(TESTS, "def test_return", "# @trace.verifies=loans-UC2-SC2\ndef test_return")
    project.test()
    page = report_of(project)[0]
    assert page.text("loans-UC2-system-SC2").endswith(f"test_return {TESTS}:20")
    assert (page.text().count("probed"), "passes still count" in page.text("summary")) == (1, True)
    edit(TESTS, "def test_return", "def test_giving_back")
    assert "test_return" not in report_of(project)[0].text("loans-UC2-system-SC2")
    project.test()
    scenario = report_of(project)[0].text("loans-UC2-system-SC2")
    assert scenario.endswith(f"test_giving_back {TESTS}:20")
    assert "test_return" not in scenario


def test_a_command_is_shown_as_code_and_a_quote_as_it_is(project):
    project.test()
    project.link()
    edit(TESTS, "pytest.raises(Refused)", "pytest.raises(Exception)")
    page, summary = report_of(project)
    assert "(<code>uclens test</code>)" in page.html
    assert "`uclens" not in page.text()
    assert "(`uclens test`)" in summary
    edit(project.feature(), '"Emma"] == 14', '"Emma"] == 14, "<i>`due`</i>"')
    assert '"<i>`due`</i>"”' in report_of(project)[0].text("all-failing")
