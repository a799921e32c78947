"""Steps, scenarios and questions that a team can use: what is offered, mended and sent back."""

import re

import pytest

from tests.bdd.test_checked_replies import GOOD, UC, faults
from tests.support.authors import entry, reply, scenario
from tests.support.command import PAY, edit, feature_of
from tests.support.library import write
from uclens.agents.scenarios.reply_checks import MOST_STEPS
from uclens.features.reader import read_feature
from uclens.workspace.vocabulary import BUDGET


def offered(request, tag):
    found = re.search(rf"(?s)<{tag}>\n(.*?)\n</{tag}>", request.text)
    return found[1].splitlines() if found else []


def generate(service, uclens, fields):
    queue = [reply(entry(UC, [GOOD, scenario("Second", ["AC1"]) | fields]))]
    service.respond = lambda _request: queue.pop() if queue else reply(entry(UC))
    return uclens("generate-bdd", PAY, "--uc", "UC1", "--yes", "--json").json["results"][0]


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"then": ["a shopper with a cart"]}, "both to set something up and to check it"),
        ({"given": ["the catalogue has not enough data"]}, "leaves a tester to guess"),
        ({"given": ["the shopper with the cart"]}, "rewords the known step “a shopper with a cart”"),
    ],
)
def test_a_step_that_is_hard_to_automate_gets_one_repair(shop, service, uclens, fields, fault):
    result = generate(service, uclens, fields)
    assert len(service.requests) == 2
    assert fault in faults(service.requests[1])[0]
    assert result["outcome"] == "written"
    assert fault in result["warnings"][0]


@pytest.mark.parametrize(
    "fields",
    [
        {"then": ['the shopper sees "Sold out, and gone"', "the subtotal is 1,250,000 VND"]},
        {"when": 'the shopper signs in with the email "a@b.vn" and the password "x"'},
        {"when": 'the shopper searches for "<script>alert(1)</script>"'},
        {"then": ['a "refund" email is sent', 'an "order" email is sent']},
        {"given": ["the cart holds 1 copy", "the cart holds 2 copies"]},
        {"when": 'she picks "<title>" <n> times', "examples": [["title", "n"], ["Dune", "2"]]},
    ],
)
def test_what_only_looks_like_one_gets_none(shop, service, uclens, fields):
    assert (generate(service, uclens, fields)["warnings"], len(service.requests)) == ([], 1)


def test_the_projects_steps_are_offered_and_held_to(shop, service, uclens):
    write(
        shop / "tests/steps.py",
        '@given(parsers.parse("the cart holds {count:d} books"))\ndef _(count): ...\n',
    )
    generate(service, uclens, {"given": ["a cart has 3 books"]})
    assert "Given the cart holds {number} books" in offered(service.requests[0], "known_steps")
    assert "rewords the known step “the cart holds {number} books”" in faults(service.requests[1])[0]


def test_a_step_that_the_project_has_is_never_at_fault(shop, service, uclens):
    write(shop / "features/old.feature", "Feature: Old\n  Scenario: Old\n    Then it works properly\n")
    assert generate(service, uclens, {"then": ["it works properly"]})["warnings"] == []


def test_a_request_does_not_grow_with_the_project(shop, service, uclens):
    steps = "".join(f"    Given the cart holds book x{number}y\n" for number in range(2000))
    write(shop / "features/large.feature", f"Feature: Large\n  Scenario: Large\n{steps}")
    generate(service, uclens, {})
    assert BUDGET * 0.9 < len("\n".join(offered(service.requests[0], "known_steps"))) <= BUDGET


def test_a_scenario_that_is_too_long_gets_one_repair(shop, service, uclens):
    outcomes = [f"line {number} is shown" for number in range(MOST_STEPS - 1)]
    assert generate(service, uclens, {"then": outcomes})["outcome"] == "written"
    assert faults(service.requests[1]) == [
        "- NEW2 “Second” has 13 steps, more than 12; split it, or put its lists in tables"
    ]


def test_the_background_does_not_make_a_scenario_too_long(shop, service, uclens):
    background = [f"book {number} is on sale" for number in range(MOST_STEPS)]
    second = scenario("Second", ["AC1"], given=background)
    service.respond = lambda _request: reply(entry(UC, [GOOD, second], background=background))
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    assert not any("steps, more than" in request.text for request in service.requests)


@pytest.mark.parametrize(
    ("then", "repeat"),
    [
        (GOOD["then"], f"NEW2 “Second” only repeats “{GOOD['name']}”"),
        ([*GOOD["then"], "the cart is saved"], f"NEW1 “{GOOD['name']}” only repeats “Second”"),
    ],
)
def test_a_scenario_that_adds_nothing_to_another_gets_one_repair(shop, service, uclens, then, repeat):
    generate(service, uclens, {"given": GOOD["given"], "when": GOOD["when"], "then": then})
    assert faults(service.requests[1]) == [f"- {repeat}; make one of the two"]


def test_a_value_in_another_case_is_no_repeat(shop, service, uclens):
    upper, lower = (GOOD | {"name": f"Code {n}", "when": f'she enters "{n}"'} for n in ("TET10", "tet10"))
    service.respond = lambda _request: reply(entry(UC, [upper, lower | {"name": "Small letters"}]))
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    assert len(service.requests) == 1


def test_so_does_one_that_repeats_a_scenario_of_the_feature(shop, service, uclens):
    generate(service, uclens, {})
    edit(PAY, "at most 5 copies of one", "at most 7 copies of one")
    service.requests.clear()
    third = scenario("Third", ["BR2"], then=["Second holds"])
    service.respond = lambda _request: reply(entry(UC, [third]))
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    assert faults(service.requests[1]) == ["- NEW1 “Third” only repeats “Second”; make one of the two"]


def generated(shop, service, uclens, *givens, **more):
    scenarios = [scenario(f"Case {n}", GOOD["covers"], given=given, **more) for n, given in enumerate(givens)]
    service.respond = lambda _request: reply(entry(UC, scenarios))
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    feature = read_feature(feature_of(shop, UC).read_text(encoding="utf-8"))
    background = [text for _kind, text in feature.background.steps] if feature.background else []
    return background, [[text for _kind, text in own.steps[:-2]] for own in feature.scenarios]


@pytest.mark.parametrize(
    ("givens", "background", "left"),
    [
        ([["a", "b", "c"], ["a", "b"]], ["a", "b"], [["c"], []]),
        ([["a", "c", "b"], ["a", "d", "b"]], ["a"], [["c", "b"], ["d", "b"]]),
        ([["a"], ["a"], ["b"]], [], [["a"], ["a"], ["b"]]),
        ([["a"]], [], [["a"]]),
    ],
    ids=["all begin so", "one may depend on the step before", "not all", "a single scenario"],
)
def test_the_givens_that_every_scenario_begins_with_become_the_background(
    shop, service, uclens, givens, background, left
):
    assert generated(shop, service, uclens, *givens) == (background, left)


def test_a_rewrite_of_the_same_scenarios_makes_no_background(shop, service, uclens):
    generated(shop, service, uclens, ["a", "b"], ["a", "c"], ["d"])
    same = [scenario(f"Case {n}", GOOD["covers"], given=["a", own]) for n, own in enumerate("bc")]
    service.respond = lambda _request: reply(entry(UC, same))
    ran = uclens("generate-bdd", PAY, "--uc", "UC1", "--yes", "--force")
    assert "removed SC3; kept SC1, SC2" in ran.out


def test_a_given_with_a_column_stays_in_its_outline(shop, service, uclens):
    givens = [["a", "<n> books"]] * 2
    found = generated(shop, service, uclens, *givens, examples=[["n"], ["2"]])
    assert found == (["a"], [["<n> books"]] * 2)


def questions_in(shop):
    return re.findall(r"@uclens\.question: (.*)", feature_of(shop, UC).read_text(encoding="utf-8"))


def test_a_question_that_a_reply_has_twice_is_asked_once(shop, service, uclens):
    asked = [(["BR2"], "What is the limit?"), (["AC2"], "what is the limit"), (["BR2"], "What is the fee?")]
    service.respond = lambda _request: reply(entry(UC, [GOOD], questions=asked))
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    assert questions_in(shop) == ["BR2, AC2 — What is the limit?", "BR2 — What is the fee?"]


def test_a_repair_does_not_ask_again_in_other_words(shop, service, uclens):
    first = entry(UC, [scenario("Too little", ["AC1"])], questions=[(["BR2"], "What is the limit?")])
    repair = entry(UC, [GOOD], questions=[(["BR2"], "How many copies at most?"), (["BR3"], "Which stock?")])
    queue = [reply(repair), reply(first)]
    service.respond = lambda _request: queue.pop()
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    assert questions_in(shop) == ["BR2 — What is the limit?", "BR3 — Which stock?"]


def test_a_later_run_joins_its_question_to_the_one_that_stands(shop, service, uclens):
    service.respond = lambda _request: reply(entry(UC, [GOOD], questions=[(["BR3"], "Which stock?")]))
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    edit(PAY, "at most 5 copies of one", "at most 7 copies of one")
    again = entry(UC, replace={"SC1": GOOD}, questions=[(["BR2"], "Which stock?")])
    service.respond = lambda _request: reply(again)
    uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    assert questions_in(shop) == ["BR3, BR2 — Which stock?"]
