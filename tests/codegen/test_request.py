"""Step definitions from an outside assistant, for an app that has no tags."""

import re
import shutil

import pytest

from tests.codegen.stage import (
    CART,
    CONTEXT,
    NEED_A_PAGE,
    UC1,
    UC2,
    call,
    everything_sent,
    not_passed,
    script,
    turn,
)
from tests.support.command import EXAMPLE, PAY, edit, feature_of, snapshot
from tests.support.runners import rewrite_in_javascript, use_pytest_bdd, with_runners
from uclens.agents.external import read_handle
from uclens.agents.frontend import Frontend
from uclens.commands.reply import request_of
from uclens.commands.request_tests import request_tests
from uclens.workspace.workspace import Workspace

DEMO = EXAMPLE.with_name("shop-cart")
STEPS = "tests/test_shop_12_uc1_add_a_book_to_the_cart.py"
COMMAND = "python -m pytest -q --junitxml=reports/junit.xml --cucumberjson=pytest-bdd.json"


@pytest.fixture(autouse=True)
def finished_app(features, shop):
    cart = (DEMO / CART).read_text(encoding="utf-8")
    (shop / CART).write_text(re.sub(r".*@trace.*\n", "", cart), encoding="utf-8")


def requested(uclens, *more):
    return uclens("request", PAY, "--command", "dev-gen-test", "--json", *more).json


def part(request, name):
    return request["prompt"].partition(f"<{name}>\n")[2].partition(f"\n</{name}>")[0]


def test_a_request_has_the_feature_the_wiring_and_the_undefined_steps(shop, uclens):
    before = snapshot(shop)
    (request,) = requested(uclens, "--uc", "UC1")["requests"]
    assert snapshot(shop) == before
    assert (request["wants_reply"], request["schema"], len(request["must_cover"])) == (False, None, 11)
    assert "A sixth copy of a book is refused" in part(request, "feature")
    undefined = part(request, "undefined_steps").split("\n")
    assert [line for line in undefined if "clicks" in line] == ['When the shopper clicks "Add to cart"']
    assert f'test_command: "{COMMAND}"' in part(request, "task")
    assert "/pytest-bdd.json" in part(request, "task")
    assert "`uclens test` and then `uclens probe`" in part(request, "task").split("\n")[-1]
    assert len((request["instructions"] + request["prompt"]).encode()) < 20_000


def test_defined_steps_are_listed_with_their_lines(shop, uclens):
    use_pytest_bdd(shop)
    (shop / "tests/conftest.py").write_text(
        "\n@when(parsers.parse('the shopper clicks \"{label}\"'))\ndef click(label): ...\n"
        '@then("the shopper\'s cart is empty")\ndef empty(): ...\n',
        encoding="utf-8",
    )
    (request,) = requested(uclens, "--uc", "UC1")["requests"]
    assert 'tests/conftest.py:2: the shopper clicks "{label}"' in part(request, "step_definitions")
    assert "clicks" not in part(request, "undefined_steps")
    assert "Given the shopper's cart is empty" in part(request, "undefined_steps")
    assert "no BDD runner" not in part(request, "task")


def test_use_cases_with_no_feature_are_named(uclens):
    run = requested(uclens)
    assert [request["uc_ids"] for request in run["requests"]] == [[UC1], [UC2]]
    assert "SHOP-12-UC3" in run["warnings"][0]
    for more in (("--uc", "UC3"), ("--platform", "app")):
        ran = uclens("request", PAY, "--command", "dev-gen-test", *more)
        assert ran.code == 2 and "run generate-bdd first" in ran.err


def test_a_scenario_with_a_todo_is_left_out(shop, uclens):
    edit(feature_of(shop, UC1), "When the shopper opens the cart", "When TODO: what the shopper does")
    run = requested(uclens, "--uc", "UC1")
    assert "SC11" not in run["requests"][0]["must_cover"]
    assert "SC11, in which a step is still TODO" in run["warnings"][0]


def test_a_scenario_that_a_linked_test_proves_is_left_out(shop, uclens):
    link = '# @uclens.link: proves 3f09a1/be71c4/e3b0 "tests/test_cart.py › test_limit": assert refused'
    own_id = f"# @trace.scenario: {UC1}-SC5\n"
    edit(feature_of(shop, UC1), own_id, f"{own_id}  {link}\n")
    (request,) = requested(uclens, "--uc", "UC1")["requests"]
    assert len(request["must_cover"]) == 10 and "SC5" not in request["must_cover"]


def test_with_no_code_at_all_there_is_nothing_to_test(shop, uclens):
    for folder in ("src", "tests"):
        shutil.rmtree(shop / folder)
    ran = uclens("request", PAY, "--command", "dev-gen-test", "--uc", "UC1")
    assert ran.code == 2 and "run generate-code first" in ran.err


async def test_a_handle_gives_its_request_until_the_steps_are_written(shop):
    (made,) = (await request_tests(Workspace([shop]), [shop / PAY], ["UC1"], None, Frontend())).handouts
    handle = read_handle(str(made.handle))
    assert await request_of(Workspace([shop]), shop, handle, Frontend()) == made
    shutil.copy(DEMO / STEPS, shop / STEPS)
    assert await request_of(Workspace([shop]), shop, handle, Frontend()) is None


def test_a_reply_is_refused_with_what_to_do(shop, uclens):
    assert "uclens reply" not in uclens("request", PAY, "--command", "dev-gen-test", "--uc", "UC1").out
    (request,) = requested(uclens, "--uc", "UC1")["requests"]
    (shop / "reply.json").write_text("{}", encoding="utf-8")
    ran = uclens("reply", request["handle"], "reply.json")
    assert ran.code == 2 and "takes no reply" in ran.err


def test_a_runner_that_takes_in_the_features_is_left_as_it_is(shop, uclens):
    rewrite_in_javascript(shop)
    (request,) = requested(uclens, "--uc", "UC1")["requests"]
    assert "Runner: cucumber-js, started by `cucumber-js --format" in part(request, "task")
    assert CONTEXT not in part(request, "task")


def test_the_agent_wires_up_a_finished_app_and_runs_nothing_before_the_install(
    shop, service, uclens, monkeypatch
):
    steps = call("create_file", path=STEPS, text=(DEMO / STEPS).read_text(encoding="utf-8"))
    script(service, turn(steps, call("finish", summary="add steps")))
    ran = uclens("dev-gen-test", UC1, "--yes", "--verify")
    assert ran.code == 0 and "Declare pytest-bdd" in everything_sent(service)
    assert "-m pip install pytest-bdd`, then run the tests (`uclens test`)" in ran.out
    assert (shop / CONTEXT).read_text(encoding="utf-8") == (DEMO / CONTEXT).read_text(encoding="utf-8")
    assert f'+  test_command: "{COMMAND}"' in ran.err
    assert not (shop / "reports").exists()

    use_pytest_bdd(shop)
    with_runners(monkeypatch)
    service.requests.clear()
    assert uclens("dev-gen-test", UC1, "--verify").code == 0
    assert (service.requests, not_passed(shop)) == ([], NEED_A_PAGE)
