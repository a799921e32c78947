"""Each bullet or branch of a requirement is covered, repaired and watched apart."""

import unicodedata

import pytest

from tests.features.desk import Desk, rewrite
from tests.support.authors import entry, reply, scenario, tasks
from tests.support.command import edit
from tests.support.library import write
from uclens.documents.reader import read_numbered

UC, PATH = "LIB-4-UC1", "specs/lending/loans/LIB-4-loans.md"
BULLETS = ["A child may keep it for two weeks", "An adult may keep it longer", "A teacher keeps it all term"]
TABLE = "| ID | Business Rule | Business Logic |\n|---|---|---|\n"
PRD = f"""\
# LIB-4 Loans

#### {UC}: Borrow a book

{TABLE}| {UC}-BR1 | A loan has a due date | {"<br/>".join(f"- {bullet}" for bullet in BULLETS)} |
"""
CHILD = scenario("Child", ["BR1/1", "BR1/2"])
ADULT, TEACHER = scenario("Adult", ["BR1/3"]), scenario("Teacher", ["BR1/4"])


def clauses(text):
    prd = read_numbered(f"#### {UC}: Borrow\n\n{text}\n")
    (requirement,) = prd.requirements.all
    return prd.definition(requirement).clauses


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**BR1:** A loan lasts two weeks.", []),
        (
            "- BR1: Loans have limits\n  - five for a child\n  - ten for an adult",
            ["Loans have limits", "five for a child", "ten for an adult"],
        ),
        (
            f"{TABLE}| BR1 | Fines are daily | - fine = days - 2<br>- *(See Q1 for the rate.)* |",
            ["Fines are daily", "fine = days - 2"],
        ),
        (
            f"{TABLE}| BR1 | Fines are daily | They stop at the<br>price of a \\| b |",
            ["Fines are daily", "They stop at the price of a | b"],
        ),
        (f"{TABLE}| BR1 | Fines are daily | High |", []),
        (
            "**AC1:** on time → no fine; late → a fine; a letter too",
            ["on time → no fine", "late → a fine; a letter too"],
        ),
        (
            '**BR1:** It says "Too late. Pay now". Fines grow daily, e.g. On Sundays too.',
            ['It says "Too late. Pay now".', "Fines grow daily, e.g. On Sundays too."],
        ),
        ("**AC1:** The reader opens a loan. The due date is shown.", []),
        ("- AC1: A late return\n  - Given a late loan\n  - When it is returned\n  - Then it is fined", []),
        (
            unicodedata.normalize("NFD", "**BR1:** Mượn tối đa năm cuốn. Trả trễ thì bị phạt."),
            ["Mượn tối đa năm cuốn.", "Trả trễ thì bị phạt."],
        ),
    ],
)
def test_what_a_clause_is(text, expected):
    assert [clause.text for clause in clauses(text)] == expected


def test_a_clause_keeps_its_fingerprint_when_another_bullet_comes():
    one = clauses(f"{TABLE}| BR1 | Fines are daily | - They stop at the price |")
    two = clauses(f"{TABLE}| BR1 | Fines are daily | - They start at noon<br/>- They stop at the price |")
    assert (two[0], two[2]) == one


def answering(desk, *entries):
    queue = [reply(entry(UC, background=[], **fields)) for fields in entries]
    desk.service.respond = lambda _request: queue.pop(0) if len(queue) > 1 else queue[0]


@pytest.fixture
def blank(tmp_path, monkeypatch, service, uclens):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / ".agent/project-context.yaml", "uclens:\n  platform: web\n")
    write(tmp_path / PATH, PRD)
    return Desk(tmp_path, service, uclens, PATH, UC)


@pytest.fixture
def loans(blank):
    answering(blank, {"add": [CHILD, ADULT, TEACHER]})
    blank.generate()
    answering(blank, {})
    return blank


def verdicts(desk):
    feature = desk.run("trace", "--json").json["prds"][0]["use_cases"][0]["features"][0]
    return [row["verdict"] for row in feature["scenarios"] + feature["requirements"]]


def test_naming_the_rule_is_not_enough(blank):
    answering(blank, {"add": [scenario("Any", ["BR1"]), ADULT]}, {"add": [CHILD, TEACHER]})
    first, repair = blank.generate().requests
    assert tasks(first)[UC]["Must cover"] == ["BR1/1", "BR1/2", "BR1/3", "BR1/4"]
    assert f"- no scenario covers {UC}-BR1/2\n- no scenario covers {UC}-BR1/4\n</task>" in repair.text
    assert blank.text.endswith(f"#   {UC}-BR1 → SC1, SC2, SC3, SC4\n")


def test_a_clause_that_does_not_exist_covers_nothing(blank):
    answering(blank, {"add": [scenario("Any", ["BR1/9"])]}, {})
    assert "cites BR1/9, which this use case does not have" in blank.generate(code=1).out
    assert f"{UC}-BR1 → MISSING" in blank.text


def test_a_clause_that_stays_uncovered_shows_and_is_asked_for_again(blank):
    answering(blank, {"add": [CHILD, ADULT]}, {})
    assert f"no scenario covers {UC}-BR1/4" in blank.generate(code=1).out
    assert f"#   {UC}-BR1/4 → MISSING" in blank.text
    assert blank.state == "BR1/4 not covered"
    assert verdicts(blank)[-1] == "not-covered"
    blank.sync()
    answering(blank, {"add": [TEACHER]})
    (request,) = blank.generate().requests
    assert tasks(request)[UC]["Not covered"] == ["BR1/4"]
    blank.assert_at_rest()


def test_a_change_to_one_clause_touches_only_its_scenarios(loans):
    before = loans.written
    edit(loans.prd, "keep it longer", "keep it a month")
    assert verdicts(loans) == ["not-run", "out-of-date", "not-run", "out-of-date"]
    answering(loans, {"replace": {"SC2": ADULT | {"then": ["it is due in a month"]}}})
    (request,) = loans.generate().requests
    assert tasks(request)[UC]["Check and"] == ["SC2"]
    assert [key for key, block in loans.written.items() if block != before[key]] == ["SC2"]
    loans.assert_at_rest()


@pytest.mark.parametrize(
    ("old", "new"), [("has a due date", "has a last day"), ("all term |", "all [term](http://localhost/t) |")]
)
def test_a_change_to_the_statement_or_one_that_no_clause_shows_touches_all(loans, old, new):
    edit(loans.prd, old, new)
    assert set(verdicts(loans)) == {"out-of-date"}


def test_a_new_first_bullet_needs_only_its_own_scenario(loans):
    before = loans.written
    edit(loans.prd, "- A child", "- A guest may not borrow<br/>- A child")
    answering(loans, {"add": [scenario("Guest", ["BR1/2"])]})
    (request,) = loans.generate().requests
    assert tasks(request)[UC]["Not covered"] == ["BR1/2"]
    assert f"BR1/4: {BULLETS[1]} [SC2]" in request.text
    assert {key: loans.written[key] for key in before} == before
    loans.assert_at_rest()


def test_a_bullet_that_goes_takes_only_its_scenario(loans):
    edit(loans.prd, f"<br/>- {BULLETS[1]}", "")
    answering(loans, {"remove": ["SC2"]})
    (request,) = loans.generate().requests
    assert tasks(request)[UC]["Check and"] == ["SC2"]
    assert loans.state == "2 scenarios · nothing to change"


def test_clauses_follow_a_rule_that_is_renumbered(loans):
    edit(loans.prd, "-BR1 ", "-BR7 ")
    loans.sync()
    loans.delete("SC2")
    assert loans.state == "BR7/3 not covered"


def test_a_deleted_scenario_leaves_a_gap_that_no_run_fills_unasked(loans):
    loans.delete("SC3")
    loans.sync()
    assert "the scenarios of BR1/4 were deleted" in loans.generate().out
    loans.assert_at_rest()


def test_a_waiver_stays_with_its_clause(loans):
    loans.delete("SC3")
    loans.waive(f"BR1/4={clauses(PRD.partition('book')[2])[3].fingerprint}")
    assert loans.state == "2 scenarios · nothing to change"
    edit(loans.prd, "- A child", "- A guest may not borrow<br/>- A child")
    answering(loans, {"add": [scenario("Guest", ["BR1/2"])]})
    (request,) = loans.generate().requests
    assert tasks(request)[UC]["A person"] == ["BR1/5"]


@pytest.mark.parametrize(
    ("cited", "state"), [("BR1", "2 scenarios · nothing to change"), ("BR1/3", "BR1/4 not covered")]
)
def test_a_person_covers_a_whole_rule_or_one_clause(loans, cited, state):
    loans.delete("SC2")
    loans.delete("SC3")
    loans.append(
        f"  # @trace.business_rules: {cited}\n  Scenario: Mine\n    When a loan starts\n    Then it is due\n"
    )
    loans.sync()
    assert loans.state == state


def test_a_reply_in_the_released_schema_covers_whole_rules(blank):
    blank.service.respond = lambda _request: reply(entry(UC, [scenario("Any", ["BR1"])]))
    assert len(blank.generate().requests) == 1
    rewrite(blank.prd, lambda text: text.replace("keep it longer", "keep it a month"))
    assert verdicts(blank) == ["out-of-date", "out-of-date"]
