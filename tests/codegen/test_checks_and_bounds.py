"""Faults go back to the agent, and an agent that does not get there is stopped."""

import threading
from itertools import count

import pytest

from tests.codegen.stage import CART, UC1, UC2, call, column, good_turn, good_work, results, script, turn
from tests.support.command import edit, feature_of, snapshot
from tests.support.messages_server import Reply
from uclens.agents.code import agent as code_agent


def test_another_use_cases_tag_is_neither_dropped_nor_parted_from_its_method(
    shop, service, uclens, implemented
):
    tag, method = "    # @trace.implements=SHOP-12-UC1-SC3\n", "    def add_book("
    script(
        service,
        turn(
            call("edit_file", path=CART, old=tag, new=""),
            call("edit_file", path=CART, old=method, new=f"    def new(self): ...\n\n{method}"),
            call("edit_file", path=CART, old=tag, new=tag + tag.replace("SC3", "SC12")),
        ),
        good_turn("uc2-code"),
    )
    assert uclens("generate-code", UC2, "--yes").code == 0
    dropped, parted, forged = results(service.requests[1])
    assert "drop a tag of another use case: @trace.implements=SHOP-12-UC1-SC3" in dropped
    assert "part add_book from the tags" in parted
    assert "not a tag of your task" in forged
    text = (shop / CART).read_text(encoding="utf-8")
    assert text.count("SHOP-12-UC1-SC") == 11 and "def new" not in text


def test_an_existing_file_is_never_replaced_whole(shop, service, uclens):
    text = (shop / CART).read_text(encoding="utf-8")
    rest = text.partition("\n")[2]
    script(
        service,
        turn(
            call("create_file", path=CART, text="x = 1\n"),
            call("edit_file", path=CART, old=text, new=text.replace("cart", "bag")),
            call("edit_file", path=CART, old=rest, new="x = 1\n"),
        ),
        good_turn(),
    )
    assert uclens("generate-code", UC1, "--yes").code == 0
    assert ["whole" in answer for answer in results(service.requests[1])] == [True] * 3


def test_missing_tags_and_false_entry_points_go_back_to_the_agent(shop, service, uclens):
    changes, finish = good_work()
    entries = finish[1]["entry_points"]
    false = [
        entries[0] | {"name": "CartService.subtotal"},
        entries[1] | {"name": "Basket.add_book"},
        *entries[3:],
    ]
    script(
        service, turn(finish), turn(*changes, call("finish", summary="", entry_points=false)), turn(finish)
    )

    assert uclens("generate-code", UC1, "--yes").code == 0

    assert "SC11 has no tag" in results(service.requests[1])[0]
    faults = results(service.requests[2])[-1]
    assert "above CartService.subtotal" in faults and "above Basket.add_book" in faults
    assert "SC3 is missing" in faults and "SC4" not in faults
    assert column(shop, "implemented_by")["SC1"] == "CartService.add_book"


def test_the_scenarios_not_asked_for_keep_their_tags_and_entry_points(shop, service, uclens, implemented):
    edit(feature_of(shop, UC1), "Your cart is empty", "Nothing here yet")
    tag = "    # @trace.implements=SHOP-12-UC1-SC3\n"
    finish = call("finish", summary="", entry_points=[{"scenario": "SC11", "name": "CartService.lines"}])
    script(
        service,
        turn(call("edit_file", path=CART, old="def add_book(", new="def add("), finish),
        turn(call("edit_file", path=CART, old=tag, new=""), finish),
        turn(finish),
    )
    before = snapshot(shop)
    ran = uclens("generate-code", UC1, "--yes")
    assert "SC1 must stay directly above CartService.add_book" in results(service.requests[1])[-1]
    assert "put them back: @trace.implements=SHOP-12-UC1-SC3" in results(service.requests[2])[-1]
    assert (ran.code, snapshot(shop)) == (1, before)
    assert "did not pass the checks" in ran.out


def test_tests_are_counted_from_the_files(shop, service, uclens, implemented):
    changes, finish = good_work("uc1-tests")
    tag = "# @trace.verifies=SHOP-12-UC1-SC5 @trace.sc_version=1.0"
    more = f"{tag}\nimport os\nclass TestLimit:\n  {tag}\n  {tag}\n  def test_six(self):\n    assert os\n"
    script(service, turn(*changes, call("create_file", path="tests/test_more.py", text=more), finish))
    assert uclens("dev-gen-test", UC1, "--yes").code == 0
    assert column(shop, "test_count")["SC5"] == "2"
    assert column(shop, "test_classes")["SC5"] == "test_add_a_book_to_the_cart,TestLimit"


def test_a_turn_that_was_cut_off_is_asked_for_again_and_never_performed(shop, service, uclens):
    script(
        service, turn(call("create_file", path="half.py", text="def"), stop_reason="max_tokens"), good_turn()
    )
    assert uclens("generate-code", UC1, "--yes").code == 0
    first, second = (request.body for request in service.requests)
    assert second["messages"] == first["messages"] and second["max_tokens"] > first["max_tokens"]
    assert not (shop / "half.py").exists()


def endless():
    numbers = count()
    return lambda: turn(call("create_file", path=f"src/file_{next(numbers)}.py", text="x = 1\n"))


@pytest.mark.parametrize(
    ("reply", "limits", "reason", "requests"),
    [
        (turn(call("list_files")), {}, "kept repeating itself", 5),
        (endless(), {}, "not done after 60 turns", 60),
        (endless(), {"MOST_TOKENS": 1000}, "not done after 1,000 tokens", 1),
        (Reply("Here is the code: ..."), {}, "stopped without calling finish", 4),
        (Reply(""), {}, "stopped without calling finish", 4),
        (Reply("No.", stop_reason="refusal"), {}, "declined", 1),
        (Reply("And", stop_reason="max_tokens"), {}, "did not fit", 4),
    ],
)
def test_an_agent_that_never_gets_there_is_stopped(
    shop, service, uclens, monkeypatch, reply, limits, reason, requests
):
    for name, value in limits.items():
        monkeypatch.setattr(code_agent, name, value)
    before = snapshot(shop)
    script(service, reply)
    ran = uclens("generate-code", UC1, "--yes", "--json")
    assert (ran.code, len(service.requests), snapshot(shop)) == (1, requests, before)
    assert reason in ran.json["results"][0]["errors"][0]


def test_an_agent_has_only_so_much_time(service, uclens, monkeypatch):
    monkeypatch.setattr(code_agent, "MOST_SECONDS", 0.2)
    script(service, Reply("Soon", hold=threading.Event()))
    assert "minutes" in uclens("generate-code", UC1, "--yes", "--json").json["results"][0]["errors"][0]
