"""Steps that can be automated: what a request offers, and what goes back for a repair."""

import re

import pytest

from tests.bdd.test_checked_replies import GOOD, UC, faults
from tests.support.authors import entry, reply, scenario
from tests.support.command import LOYALTY, PAY
from tests.support.library import write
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
        ({"given": ["a cart with 2 books and a code"]}, "two conditions or actions"),
        ({"then": ["giỏ trống, không có mã"]}, "two conditions or actions"),
        ({"when": "the shopper pays and the bank approves"}, "two conditions or actions"),
        ({"then": ["a shopper with a cart"]}, "both to set something up and to check it"),
        ({"then": ["the subtotal is price × quantity"]}, "restates a formula"),
        ({"given": ["the catalogue has not enough data"]}, "leaves a tester to guess"),
        ({"when": "she picks <title>", "examples": [["title"], ["Dune"]]}, "its steps must quote it"),
        ({"given": ["the shopper with the cart"]}, "rewords the known step “a shopper with a cart”"),
        ({"when": 'the shopper presses "Add"'}, "rewords the known step “the shopper clicks {string}”"),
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
        {"given": ["a stock between 2 and 5", "a cart of 3 or more"]},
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
    write(shop / "features/old.feature", "Feature: Old\n  Scenario: Old\n    Given 1 cart and 2 codes\n")
    assert generate(service, uclens, {"given": ["3 cart and 4 codes"]})["warnings"] == []


def test_a_request_does_not_grow_with_the_project(shop, service, uclens):
    steps = "".join(f"    Given the cart holds book x{number}y\n" for number in range(2000))
    write(shop / "features/large.feature", f"Feature: Large\n  Scenario: Large\n{steps}")
    generate(service, uclens, {})
    assert BUDGET * 0.9 < len("\n".join(offered(service.requests[0], "known_steps"))) <= BUDGET


def test_sub_agents_share_the_common_steps_in_the_cached_prompt(shop, service, uclens):
    uclens("generate-bdd", PAY, "--yes")
    (shared,) = {request.body["system"][1]["text"] for request in service.requests}
    assert "Then the shopper sees {string}\n" in shared


def test_the_common_steps_are_in_the_language_of_the_prd(shop, service, uclens):
    uclens("generate-bdd", LOYALTY, "--yes")
    assert "Then thành viên thấy {string}" in offered(service.requests[0], "common_steps")
