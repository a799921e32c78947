"""The names that Gherkin runners give scenarios and rows, in our features and in hand-written ones."""

import json
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

from tests.results.loans import FEATURE_NAME, NAMES, case, junit, recorded
from tests.support.library import write
from uclens.commands.recording.ledgers import candidates_in
from uclens.features.feature import pickles_of
from uclens.features.reader import read_feature
from uclens.results.locating import Located
from uclens.results.matching import Matcher, Target, place
from uclens.results.reports import read_report
from uclens.results.runs import _has_every_row
from uclens.results.scenario_names import hand_written
from uclens.results.sources import Sources
from uclens.workspace.workspace import Workspace

PLAIN, OUTLINE = "A sixth loan is refused", "The shelf sets the due date"
STEPS = ["a reader with 5 loans", "the loan is refused"]
BORROW = f"""\
Feature: Borrow
  Scenario: {PLAIN}
    Given {STEPS[0]}
    Then {STEPS[1]}

  Rule: Due dates
    Scenario Outline: {OUTLINE}
      Given a book from the <shelf> shelf
      Then it is due in <days> days

      Examples:
        | shelf | days |
        | main  | 14   |
        | short | 3    |
"""
OTHER_STEPS = BORROW.replace("5 loans", "9 loans")
OURS, THEIRS = "specs/bdd/system/LIB-4-UC1-borrow.feature", "features/borrow.feature"
PLAIN_KEY, OUTLINE_KEY = (f"{THEIRS} › Borrow › {name}" for name in (PLAIN, OUTLINE))
ROWS = [
    {"n": 1, "shelf": "main", "days": 14, "i": 0, "Shelf": "Main"},
    {"n": 2, "shelf": "short", "days": 3, "i": 1, "Shelf": "Short"},
]
DOTNET, METHOD = "Library.Features.{f}Feature", "TheShelfSetsTheDueDate"
# The class and the name of the plain scenario, and then those of a row.
RUNNERS = {
    "jvm": (
        "RunCucumberTest",
        "{f} - {p}",
        "RunCucumberTest",
        "{f} - Due dates - {o} - Examples - Example #1.{n}",
    ),
    "jvm-old-surefire": ("{f}", "{f} - {p}", "Examples", "{f} - {o} - Examples - Example #1.{n}"),
    "jvm-junit4": ("{f}", "{p}", "{f}", "{o} #{n}"),
    "nunit": (DOTNET, "ASixthLoanIsRefused", DOTNET, METHOD + '("{shelf}","{days}",null)'),
    "xunit": (DOTNET, "{p}", DOTNET, '{o}(shelf: "{shelf}", days: "{days}", exampleTags: [])'),
    "mstest": (DOTNET, "ASixthLoanIsRefused", DOTNET, METHOD + "_{Shelf}"),
    "mstest-variants": (DOTNET, "ASixthLoanIsRefused", DOTNET, METHOD + "_ExampleSet0_Variant{i}"),
    "mstest-rows": (DOTNET, "{p}", DOTNET, "{o}({shelf},{days})"),
    "cypress": ("{p}", "{f} {p}", "{o} (example #{n})", "{f} Due dates {o} (example #{n})"),
    "behat-godog": ("", "{p}", "", "{o} #{n}"),
    "ruby": ("{f}", "{p}", "{f}", "{o} (outline example : | {shelf} | {days} |)"),
    "cucumber-js": ("{f}", "{p}", "{f}", "Due dates - {o} - #1.{n}"),
    "behave": ("borrow.{f}", "{p}", "borrow.{f}", "{o} -- @1.{n} "),
    "unmarked": ("{f}", "{p}", "{f}", "{o}"),
}


def xml(*cases, suite="Borrow"):
    """Of tests that are given as a class, a name and perhaps what is inside."""
    tests = (
        f"<testcase classname={quoteattr(group)} name={quoteattr(name)}>{''.join(inside)}</testcase>"
        for group, name, *inside in cases
    )
    return f"<testsuite name={quoteattr(suite)}>{''.join(tests)}</testsuite>"


def report_of(runner, rows=ROWS, feature="Borrow"):
    names, templates = {"f": feature, "p": PLAIN, "o": OUTLINE}, RUNNERS[runner]
    cases = [[text.format(**names) for text in templates[:2]]]
    for row in rows:
        cases.append([text.format(**names, **row) for text in templates[2:]])
    return xml(*cases, suite=feature)


def with_steps(steps, uri="", name=PLAIN, status="passed", tags=(), times=1):
    ran = [{"name": step, "result": {"status": status}} for step in steps]
    elements = [{"name": name, "steps": ran, "tags": tags}] * times
    return json.dumps([{"name": "Borrow", "uri": uri, "elements": elements}])


def placed(report, ours=None, theirs=None, is_plain=False):
    feature, others = read_feature(ours or ""), []
    targets = [
        Target("LIB-4-UC1", "system", Path("/", OURS), feature, own, pickles_of(own), [])
        for own in feature.scenarios
    ]
    for file, text in (theirs or {}).items():
        others += hand_written(Path("/", file), file, read_feature(text))
    matcher = Matcher(targets, others, Path("/"), Sources([], str))
    if is_plain:
        matcher.locate = lambda read: [Located(is_plain=True)] * len(read.tests)
    return place(read_report(report.encode()), matcher)


def whole(found):
    """The names of the scenarios of uclens that ran with all their rows."""
    return [target.scenario.name for target, tests in found.tests.items() if _has_every_row(tests)]


def sources(found):
    tests = [*found.others, *(test for tests in found.tests.values() for test in tests)]
    return [key for test in tests for key in test.sources]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runners_names_match_and_an_outline_needs_all_its_rows(runner):
    assert whole(placed(report_of(runner), BORROW)) == [PLAIN, OUTLINE]
    some = placed(report_of(runner, ROWS[1:]), BORROW)
    assert (whole(some), some.unmatched) == ([PLAIN], [])


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_run_of_a_hand_written_scenario_has_its_key(runner):
    theirs = {THEIRS: BORROW}
    assert sources(placed(report_of(runner), theirs=theirs)) == [PLAIN_KEY, OUTLINE_KEY, OUTLINE_KEY]
    assert sources(placed(report_of(runner, ROWS[1:]), theirs=theirs)) == [PLAIN_KEY]


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("feature", ["Renew", "BorrowAgain"])
def test_a_namesake_in_another_feature_is_not_matched(runner, feature):
    found = placed(report_of(runner, feature=feature), BORROW, {THEIRS: BORROW})
    assert (found.tests, sources(found)) == ({}, [])


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_plain_test_is_not_matched(runner):
    found = placed(report_of(runner), BORROW, {THEIRS: BORROW}, is_plain=True)
    assert (found.tests, sources(found)) == ({}, [])


@pytest.mark.parametrize(
    "test",
    [
        ("BorrowFeature", "aSixthLoanIsRefused"),
        ("Borrow", f"{PLAIN} #2"),
        ("BorrowFeature", f"{PLAIN}(twice)"),
    ],
)
def test_a_name_that_only_looks_like_a_runners_is_not_matched(test):
    assert placed(xml(test), BORROW).tests == {}


def test_a_mocha_test_is_not_taken_for_a_scenario_that_cypress_ran(loans, uclens):
    report = case(f"{FEATURE_NAME} {NAMES['SC1']}", group=NAMES["SC1"])
    assert recorded(uclens("results", junit(report), "--json")) == {"SC1": "pass"}
    source = f'describe("{FEATURE_NAME}", () => {{\n  it("{NAMES["SC1"]}", () => {{}});\n}});\n'
    write(loans / "test/loans.test.js", source)
    assert recorded(uclens("results", junit(report), "--json")) == {}


def test_dotnet_names_match_without_their_accents(loans, uclens):
    report = junit(case("MuonCuonDauTien", group="Library.MuonSachFeature"))
    assert recorded(uclens("results", report, "--json")) == {"SC1": "pass"}


def test_a_number_in_a_name_is_not_a_rows():
    ours = BORROW.replace(PLAIN, f"{OUTLINE} 1")
    assert whole(placed(xml(("", f"{OUTLINE} #1"), ("", f"{OUTLINE} #2")), ours)) == [OUTLINE]


def test_rows_that_are_named_by_their_values_add_up():
    ours = BORROW.replace(OUTLINE, "From <shelf>") + "        | main  | 15   |\n"
    rows = [("", "From main #1"), ("", "From short"), ("", "From main #2")]
    assert whole(placed(xml(*rows), ours)) == ["From <shelf>"]
    assert whole(placed(xml(*rows[:2]), ours)) == []


def test_rows_that_differ_only_in_a_doc_string_must_all_run():
    ours = BORROW.replace("<shelf> shelf", 'shelf\n"""\n<shelf>\n"""').replace("<days>", "some")
    steps = ["a book from the shelf", "it is due in some days"]
    assert whole(placed(with_steps(steps, name=OUTLINE), ours)) == []
    assert whole(placed(with_steps(steps, name=OUTLINE, times=2), ours)) == [OUTLINE]


@pytest.mark.parametrize(("inside", "count"), [("", 0), ("<failure/>", 2), ("<skipped/>", 2)])
def test_only_a_failure_or_a_skip_counts_for_several_hand_written_scenarios(inside, count):
    theirs = {THEIRS: BORROW, "old/borrow.feature": OTHER_STEPS}
    assert len(sources(placed(xml(("Borrow", PLAIN, inside)), theirs=theirs))) == count
    assert sources(placed(with_steps(STEPS), theirs=theirs)) == [PLAIN_KEY]


def test_one_of_two_scenarios_with_one_key_gives_no_pass():
    twice = BORROW.replace("  Rule:", f"  Scenario: {PLAIN}\n    Then it is not\n\n  Rule:")
    assert sources(placed(with_steps(STEPS), theirs={THEIRS: twice})) == []


def test_a_failed_row_counts_without_the_others():
    report = xml(("Borrow", f"{OUTLINE} #1", "<failure/>"))
    assert sources(placed(report, theirs={THEIRS: BORROW})) == [OUTLINE_KEY]


@pytest.mark.parametrize("steps", [STEPS[:1], ["a reader with 6 loans", STEPS[1]]])
def test_a_run_of_other_steps_gives_no_pass(steps):
    theirs = {THEIRS: BORROW}
    assert sources(placed(with_steps(steps, THEIRS), theirs=theirs)) == []
    assert sources(placed(with_steps(steps, THEIRS, status="failed"), theirs=theirs)) == [PLAIN_KEY]


@pytest.mark.parametrize(
    ("report", "ours", "expected"),
    [
        (xml(("Borrow", PLAIN)), OTHER_STEPS, ([], [PLAIN_KEY], 1)),
        (xml(("Borrow", PLAIN)), BORROW, ([PLAIN], [PLAIN_KEY], 0)),
        (xml(("features.borrow.Borrow", PLAIN)), OTHER_STEPS, ([], [PLAIN_KEY], 0)),
        (with_steps(STEPS), OTHER_STEPS, ([], [PLAIN_KEY], 0)),
        (with_steps(["a reader with 9 loans", STEPS[1]]), OTHER_STEPS, ([PLAIN], [], 0)),
        (with_steps(STEPS, OURS), BORROW, ([PLAIN], [], 0)),
        (with_steps(STEPS, tags=["@LIB-4-UC1-SC9"]), BORROW, ([], [], 0)),
    ],
    ids=["in-doubt", "a-copy", "their-file", "their-steps", "our-steps", "our-file", "our-id"],
)
def test_a_hand_written_namesake_counts_unless_the_report_shows_that_ours_ran(report, ours, expected):
    found = placed(report, ours, {THEIRS: BORROW})
    assert (whole(found), sources(found), len(found.ambiguous)) == expected


def test_a_hand_written_scenario_may_carry_an_id():
    theirs = {THEIRS: BORROW.replace("  Scenario:", "  @LIB-4-UC1-SC9\n  Scenario:")}
    assert sources(placed(with_steps(STEPS, tags=["@LIB-4-UC1-SC9"]), theirs=theirs)) == [PLAIN_KEY]


def test_hand_written_features_are_found_in_a_project_with_no_other(root):
    write(root / ".agent/project-context.yaml", "")
    write(root / THEIRS, BORROW)
    write(root / "tests/test_borrow.py", "from pytest_bdd import scenarios\nscenarios('../features')\n")
    rows = [f"test_the_shelf_sets_the_due_date[{row}]" for row in ("main-14", "short-3")]
    report = xml(*(("tests.test_borrow", name) for name in ("test_a_sixth_loan_is_refused", *rows)))
    matcher = candidates_in(Workspace([root]).of_folder(root), []).matcher()
    assert sources(place(read_report(report.encode()), matcher)) == [PLAIN_KEY, OUTLINE_KEY, OUTLINE_KEY]
