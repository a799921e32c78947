"""Backgrounds, data tables, doc strings and journeys."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features.desk import MINE
from tests.support.authors import entry, reply, scenario, step
from tests.support.command import edit, rows_of
from uclens.features import render
from uclens.features.reader import read_feature
from uclens.features.reply import Step
from uclens.features.tidy import tidied_steps

UC = "SHOP-12-UC2"
ALL = ["AC4", "AC5", "AC7", "BR4", "BR5", "BR7", "S1:error", "AC-UI2"]
SIGNED_IN, OF_AGE = "the shopper is signed in", "the shopper is of age"


def answer(desk, background, *flags, **fields):
    """With every clause of the ids that a scenario names."""

    def by_clause(new):
        numbers = {"AC5": 2, "BR4": 4, "BR5": 3, "BR6": 2, "BR7": 3}
        return new | {
            "covers": [f"{key}/{n}" for key in new["covers"] for n in range(1, numbers.get(key, 1) + 1)]
        }

    add = list(map(by_clause, fields.get("add", [])))
    replace = {key: by_clause(new) for key, new in fields.get("replace", {}).items()}
    desk.service.respond = lambda _request: reply(entry(UC, add, replace, background=background))
    return desk.generate(*flags)


MOST, LEAST = scenario("Most", ALL, given=[SIGNED_IN]), scenario("Least", ["AC6", "BR6"], given=[])


@pytest.fixture
def desk(empty):
    answer(empty, [SIGNED_IN], add=[MOST, LEAST])
    return empty


def test_a_background_is_written_once(desk):
    assert f"\n\n  Background:\n    Given {SIGNED_IN}\n\n" in desk.text
    assert desk.text.count(SIGNED_IN) == 1
    assert desk.findings() == set()
    desk.assert_at_rest()


def test_a_rewrite_may_change_its_own_background_which_resets_every_result(desk):
    desk.passed("SC1")
    desk.passed("SC2")
    answer(desk, [OF_AGE], "--force", replace={"SC1": MOST | {"given": []}, "SC2": LEAST})
    assert f"Background:\n    Given {OF_AGE}\n\n" in desk.text
    rows = rows_of(desk.ledger)
    assert [(row["spec_ver"], row["qc_status"]) for row in rows.values()] == [("1.1", "not_run")] * 2
    desk.assert_at_rest()


def test_an_update_of_one_rule_leaves_the_background_and_loses_no_step(desk):
    desk.passed("SC1")
    desk.change_rule()
    answer(desk, [SIGNED_IN, OF_AGE], replace={"SC2": LEAST})
    assert f"Background:\n    Given {SIGNED_IN}\n\n" in desk.text
    assert f"Scenario: Least\n    Given {OF_AGE}\n    When" in desk.text
    assert rows_of(desk.ledger)["SC1"]["qc_status"] == "pass"


def test_a_persons_background_is_shown_kept_and_not_repeated(desk):
    edit(desk.feature, f"{SIGNED_IN}\n", f"{SIGNED_IN}\n    And the shop is open\n")
    repeating = LEAST | {"given": ["The shop is open", "a small cart"]}
    (request,) = answer(desk, [SIGNED_IN], "--force", replace={"SC1": MOST, "SC2": repeating}).requests
    assert "And the shop is open" in request.text
    assert f"Background:\n    Given {SIGNED_IN}\n    And the shop is open\n\n" in desk.text
    assert "Scenario: Least\n    Given a small cart\n    When" in desk.text


def test_no_background_is_changed_under_a_persons_scenario(desk):
    desk.append(MINE)
    answer(desk, [OF_AGE], "--force", replace={"SC1": MOST, "SC2": LEAST})
    assert f"Background:\n    Given {SIGNED_IN}\n\n" in desk.text


def test_a_model_gives_a_draft_a_background(empty):
    empty.generate("--offline")
    answer(empty, [SIGNED_IN], add=[MOST, LEAST])
    assert read_feature(empty.text).background.steps == (("Context", SIGNED_IN),)
    empty.assert_at_rest()


def test_a_journey_has_further_actions(empty):
    journey = [{"when": "the shopper checks out", "then": ["the code stays", "the total is lower"]}]
    answer(empty, [SIGNED_IN], add=[MOST | {"journey": journey}, LEAST])
    steps = [
        "Then Most holds",
        "When the shopper checks out",
        "Then the code stays",
        "And the total is lower",
    ]
    assert "\n    ".join(steps) in empty.text


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        ({"table": [["a", "b"], ["1"]]}, "needs rows of the same length"),
        ({"table": [["a"]], "doc_string": "b"}, "has both a table and a doc string"),
    ],
)
def test_data_that_gherkin_cannot_hold_writes_nothing(empty, data, fault):
    empty.service.respond = lambda _request: reply(entry(UC, [MOST], background=[step("these", **data)]))
    assert fault in empty.generate(code=1).out
    assert not list(empty.root.rglob("*.feature"))


AWKWARD = st.lists(
    st.sampled_from(
        ['"""', '\\"', "\\", "|", "\n", "\r", " ", "\t", "#", "@a", "Scenario: x", "```", "n", "ế"]
    )
).map("".join)


@given(AWKWARD, AWKWARD)
def test_any_text_under_a_step_parses_back(cell, text):
    steps = tidied_steps([Step(text="a", table=[[cell, "b"]]), Step(text="c", doc_string=text)], "given")
    background = read_feature("\n".join(["Feature: f", *render.background_lines(steps, "en")])).background
    assert list(zip(background.steps, background.step_data, strict=True)) == render.as_parsed(
        steps, "Context"
    )
