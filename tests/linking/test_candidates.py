"""Which tests a request holds."""

import re

import pytest

from tests.linking.library import claim
from tests.support.library import write
from uclens.agents.link.candidates import BUDGET, citations_in

FILLER = (
    "def test_report_{n:04}():\n    total = add_up({n:04}.0, 1)\n    assert total > lowest('{pad}')\n\n\n"
)


def requests_with(library, count, wanted):
    """The requests for a suite of many tests about something else, with some in the middle of it."""
    cases = []
    for first in range(0, count, 50):
        numbers = range(first, first + 50)
        text = "".join(FILLER.format(n=n, pad="x" * 500) for n in numbers)
        names = [f"test_report_{n:04}" for n in numbers]
        if first == 250:
            text, names = text + "\n\n".join(wanted.values()), [*names, *wanted]
        write(library.root / f"tests/test_m{first:04}.py", text)
        cases += [f'<testcase classname="tests.test_m{first:04}" name="{name}"/>' for name in names]
    library.uclens(
        "results", write(library.root / "reports/r.xml", f"<testsuite>{''.join(cases)}</testsuite>")
    )
    return [
        own["prompt"]
        for own in library.uclens("request", ".", "--command", "link", "--json").json["requests"]
    ]


def test_a_request_does_not_grow_with_the_suite_and_has_the_likely_tests(library):
    wanted = {
        "test_a": "def test_a():\n    assert refusesLoans(reader)\n",
        "test_b": 'def test_b():\n    "Validates: Requirements 4.1, 2.2"\n    assert f() == 1\n',
    }
    small, large = requests_with(library, 500, wanted), requests_with(library, 5000, wanted)
    assert list(map(len, large)) == list(map(len, small))
    assert max(map(len, large)) < BUDGET + 2000
    assert ("› test_a\n" in large[0], "› test_b\n" in large[1]) == (True, True)


def test_a_long_feature_takes_several_requests_that_do_not_disturb_each_other(tested):
    criteria = "".join(f"{n}. WHEN rule {n} applies THEN the system SHALL act\n" for n in range(1, 26))
    write(
        tested.root / ".kiro/specs/long/requirements.md",
        f"### Requirement 1\n\n#### Acceptance Criteria\n\n{criteria}",
    )
    requests = tested.uclens("request", ".kiro/specs/long", "--command", "link", "--json").json["requests"]
    assert [own["prompt"].count("\n## SC") for own in requests] == [9, 8, 8]
    reply = write(tested.root / "reports/a", '{"links": []}')
    assert [tested.uclens("reply", own["handle"], reply).code for own in requests] == [0, 0, 0]
    assert tested.uclens("request", ".kiro/specs/long", "--command", "link", "--json").json["requests"] == []


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Validates: Requirements 2.3, 4.1", "uc 4 ac 1"),
        ("(Req 3.1)", "uc 3 ac 1"),
        ("test_req_3_1_refuses", "uc 3 ac 1"),
        ("describe('US2: edit')", "uc 2"),
        ("User Story 2", "uc 2"),
        ("Story 6.1 AC3", "uc 6.1 ac 3"),
        ("covers FR-007", "fr 7"),
        ("@001-loans-UC1-AC2", "uc 1 ac 2"),
    ],
)
def test_citations_are_read_as_teams_write_them(text, term):
    assert term in citations_in(text)


def test_the_end_of_a_word_is_no_citation():
    assert citations_in("status 200, mac 3, desc 1") == set()


def test_a_link_to_a_test_far_down_the_ranking_is_not_asked_about_again(library):
    last = re.findall(r"(?m)^## T\d+ › (.*)", requests_with(library, 50, {})[0])[-1]
    library.says(claim("5 loans", last, "partly", "assert total > lowest("))
    assert len(library.link("--json").json["links"]) == 1
    assert (library.link().code, library.asked) == (0, [])
