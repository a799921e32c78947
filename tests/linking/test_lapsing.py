"""What becomes of a link when people change the code, the tests, the spec or the feature."""

import shutil
from pathlib import Path

import pytest

from tests.linking.library import CODE, DUE, ENDS, FOURTEEN, LIMIT, REFUSES, RETURN, SPEC, TESTS, claim
from tests.support.command import edit, ledger_of, rows_of

BORROWS = "WHEN a reader with 5 loans borrows THEN the system SHALL refuse the loan"
RAISES = "with pytest.raises(Refused):"
ENDS_THE_LOAN = "    assert library.loans == {}\n"
SHELVED = 'assert library.shelf == {"Emma"}'


def test_broken_code_fails_the_requirement_until_it_is_mended(linked):
    edit(CODE, "MOST_LOANS = 5", "MOST_LOANS = 6")
    assert (linked.verdict(LIMIT), "on other code" in linked.why(LIMIT)) == ("not-run", True)
    ran = linked.test()
    assert (ran.code, linked.verdict(LIMIT)) == (1, "failing")
    assert f"{TESTS} › test_sixth_loan: Failed: DID NOT RAISE" in ran.out
    assert "gate is shut" not in ran.out
    assert "belongs to no scenario" not in str(linked.findings("not-passing", "--require-passing"))
    assert "Next:" not in ran.out
    edit(CODE, "MOST_LOANS = 6", "MOST_LOANS = 2 + 3")
    assert linked.verdict(LIMIT) == "failing"
    assert (linked.test().code, linked.verdict(LIMIT)) == (0, "passing")


def test_a_failure_from_another_machine_ends_with_a_pass_here(linked):
    edit(CODE, "MOST_LOANS = 5", "MOST_LOANS = 6")
    linked.test()
    shutil.rmtree(".trace/runs")
    edit(CODE, "MOST_LOANS = 6", "MOST_LOANS = 5")
    linked.test()
    assert linked.verdict(LIMIT) == "passing"


def test_a_partial_test_can_fail_a_requirement_but_never_pass_it(linked):
    edit(CODE, "del self.loans[book]", "pass")
    linked.test()
    assert linked.verdict(RETURN) == "failing"
    edit(CODE, "pass", "self.loans.pop(book)")
    ran = linked.test()
    assert (linked.verdict(RETURN), "1 passed, 0 failed" in ran.out) == ("not-covered", True)
    assert rows_of(ledger_of(linked.root, "loans-UC2", "system"))["SC1"]["dev_selftest"] == "not_run"


def test_a_test_file_that_does_not_load_fails_its_requirements(linked):
    edit(CODE, "class Library", "class Shop")
    linked.test()
    assert linked.verdict(LIMIT) == "failing"


@pytest.mark.parametrize("how", ["skipped", "expected to fail", "deselected"])
def test_a_linked_test_that_does_not_run_is_named(linked, how):
    mark = {"skipped": "skip", "expected to fail": "xfail"}.get(how)
    if mark:
        edit(TESTS, "def test_sixth_loan", f"@pytest.mark.{mark}\ndef test_sixth_loan")
    else:
        edit("pyproject.toml", "pythonpath", "addopts = \"-k 'not sixth'\"\npythonpath")
    ran = linked.test()
    assert (linked.verdict(LIMIT), "test_sixth_loan" in ran.out) == ("not-run", True)


def test_nothing_is_asked_again_while_nothing_changes(linked):
    before = linked.feature().read_bytes()
    ran = linked.link()
    assert (ran.code, linked.asked, linked.feature().read_bytes()) == (0, [], before)
    assert "1 passing" in ran.out
    assert (linked.link("--force").code, len(linked.asked), linked.feature().read_bytes()) == (0, 4, before)


@pytest.mark.parametrize(
    "new", ["with pytest.raises(Exception):", f"# {RAISES}\n    with contextlib.suppress(Refused):"]
)
def test_a_changed_assertion_lapses_and_only_its_scenario_is_asked_again(linked, new):
    edit(TESTS, RAISES, new)
    edit(TESTS, "import pytest", "import contextlib, pytest")
    assert linked.test().code == 0
    assert (linked.verdict(LIMIT), "assertion" in linked.why(LIMIT)) == ("not-run", True)
    assert len(linked.findings("lapsed-link")) == 1
    linked.says()
    linked.link()
    assert (linked.asked, linked.verdict(LIMIT), linked.findings("lapsed-link")) == ([BORROWS], "not-run", [])
    assert rows_of(ledger_of(linked.root, "loans-UC1", "system"))["SC1"]["dev_selftest"] == "not_run"


def test_a_formatter_and_other_edits_to_the_test_leave_its_link(linked):
    edit(TESTS, RAISES, "library.shelf.add('g')\n    with pytest.raises(\n        Refused,\n    ):  # Full.")
    Path(TESTS).write_bytes(b"\xef\xbb\xbf" + Path(TESTS).read_bytes().replace(b"\n", b"\r\n"))
    linked.test()
    assert linked.verdict(LIMIT) == "passing"


def test_a_renamed_test_is_gone_until_it_is_linked_again(linked):
    edit(TESTS, "test_sixth_loan", "test_limit")
    linked.test()
    assert (linked.verdict(LIMIT), "is gone" in linked.why(LIMIT)) == ("not-run", True)
    linked.says(REFUSES | {"test": "test_limit"})
    linked.link()
    assert (linked.verdict(LIMIT), linked.verdict(DUE)) == ("passing", "failing")
    assert "test_sixth_loan" not in linked.feature().read_text("utf-8")


def test_proofs_that_hold_together_lapse_together(tested):
    tested.says(REFUSES, claim("5 loans", "test_return", "proves", "assert library.loans == {}"))
    tested.link()
    edit(TESTS, ENDS_THE_LOAN, "")
    tested.test()
    assert tested.verdict(LIMIT) == "not-run"


def test_a_changed_requirement_is_drafted_and_asked_again(linked):
    edit(SPEC, "21 days", "14 days")
    assert (linked.verdict(DUE), linked.findings("contradicting-test")) == ("out-of-date", [])
    linked.says(FOURTEEN | {"scenario": "14 days", "relation": "proves"})
    linked.link()
    assert (len(linked.asked), linked.verdict(DUE), linked.verdict(LIMIT)) == (1, "passing", "passing")


def test_a_new_description_has_its_drafts_asked_again(linked):
    edit(SPEC, "read them at home", "read them in bed")
    assert linked.verdict(LIMIT) == "out-of-date"
    linked.link()
    assert (len(linked.asked), linked.verdict(LIMIT)) == (2, "passing")
    assert "read them in bed" in linked.service.requests[0].text


def test_a_new_test_and_an_edited_one_are_offered_to_the_scenarios_with_no_proof(linked):
    for old, new in (
        ("def test_return", "def test_new():\n    pass\n\n\ndef test_return"),
        ("pass", "assert 1"),
    ):
        edit(TESTS, old, new)
        linked.test()
        linked.link()
        assert (len(linked.asked), BORROWS in linked.asked) == (3, False)


def test_links_outlive_new_numbers(linked):
    edit(
        SPEC,
        "1. WHEN a reader with 5",
        "1. WHEN a reader asks THEN the system SHALL help\n2. WHEN a reader with 5",
    )
    edit(SPEC, "2. WHEN a reader borrows", "3. WHEN a reader borrows")
    linked.link()
    assert (linked.asked, linked.verdict("loans-UC1-AC2")) == (
        ["WHEN a reader asks THEN the system SHALL help"],
        "passing",
    )


def test_an_edited_scenario_lapses_and_an_undo_brings_the_link_back(linked):
    edit(linked.feature(), "Then the system SHALL refuse the loan", "Then the reader is fined")
    assert linked.verdict(LIMIT) == "not-run"
    edit(linked.feature(), "Then the reader is fined", "Then the system SHALL refuse the loan")
    assert linked.verdict(LIMIT) == "passing"


def test_an_extended_test_is_asked_about_and_then_proves(linked):
    edit(TESTS, ENDS_THE_LOAN, f"{ENDS_THE_LOAN}    {SHELVED}\n")
    linked.test()
    linked.says(ENDS | {"relation": "proves", "quotes": [*ENDS["quotes"], SHELVED]})
    linked.link()
    assert (len(linked.asked), linked.verdict(RETURN)) == (1, "passing")


def test_a_rejected_link_counts_for_nothing_and_does_not_come_back(linked):
    edit(linked.feature(), "link: contradicts", "link: unrelated")
    edit(linked.feature(), "link: proves", "link: unrelated")
    linked.link("--force")
    linked.test()
    assert (linked.verdict(DUE), linked.verdict(LIMIT)) == ("not-run", "not-run")
    assert rows_of(ledger_of(linked.root, "loans-UC1", "system"))["SC1"]["dev_selftest"] == "not_run"


@pytest.mark.parametrize("test", ['"tests/test_library', '"../outside.py › test_x"', '"\\u0000 › x"', '""'])
def test_a_damaged_link_is_never_green(linked, test):
    edit(linked.feature(), f'"{TESTS} › test_sixth_loan"', test)
    assert (linked.verdict(LIMIT), len(linked.findings("lapsed-link"))) == ("not-run", 1)


def test_a_teammates_links_find_the_run_that_is_here(linked):
    linked.repository.git("checkout", "-b", "links")
    linked.repository.commit()
    linked.repository.git("checkout", "main")
    shutil.rmtree(".trace/runs")
    linked.test()
    linked.repository.git("merge", "links")
    assert linked.verdict(LIMIT) == "passing"


def test_the_links_of_two_branches_merge(tested):
    def link(*claims):
        tested.says(*claims)
        tested.link("--force")

    link()
    other = claim("5 loans", "test_return", "partly", "assert library.loans == {}")
    tested.repository.diverge(lambda: link(REFUSES), lambda: link(other))
    assert tested.repository.merge()
    assert tested.uclens("sync").code == 0
    assert (tested.feature().read_text("utf-8").count("@uclens.link"), tested.verdict(LIMIT)) == (
        2,
        "passing",
    )


@pytest.mark.parametrize(
    "disabled",
    [
        "    return\n    assert library.loans == {}\n",
        "    if False:\n        assert library.loans == {}\n",
        "    try:\n        assert library.loans == {}\n    except AssertionError:\n        pass\n",
    ],
)
def test_an_assertion_that_can_no_longer_fail_lapses(tested, disabled):
    tested.says(ENDS | {"relation": "proves"})
    tested.link()
    edit(TESTS, ENDS_THE_LOAN, disabled)
    assert (tested.test().code, tested.verdict(RETURN)) == (0, "not-run")


def test_a_contradiction_that_lapses_holds_the_proof_back_until_it_is_asked_again(tested):
    tested.says(FOURTEEN, claim("21 days", "test_return", "proves", "assert library.loans == {}"))
    tested.link()
    edit(TESTS, "test_due_date", "test_due")
    tested.test()
    assert (tested.verdict(DUE), "is gone" in tested.why(DUE)) == ("not-run", True)


def test_the_draft_of_a_deleted_criterion_goes(linked):
    edit(SPEC, f"1. {BORROWS}\n2.", "1.")
    linked.test()
    linked.link()
    assert (linked.asked, "5 loans" in linked.feature().read_text("utf-8")) == ([], False)


@pytest.mark.parametrize("tag", ["", "# "])
def test_the_tag_of_a_test_that_is_commented_out_does_not_go_to_the_next(tested, tag):
    tested.uclens("generate-bdd", ".", "--offline", "--yes")
    old = f"{tag}# @trace.verifies=loans-UC2-SC2\n# def test_old():\n#     assert False\n\n\n"
    edit(TESTS, "def test_return", f"{old}def test_return")
    assert (tested.test().code, tested.verdict("loans-UC2-AC2")) == (0, "not-run")
