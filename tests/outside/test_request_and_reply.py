"""A run that is split in two, with no key."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.review.reviewer import FEE
from tests.shapes.test_readers import sample
from tests.support.authors import entry, scenario
from tests.support.command import PAY, edit, feature_of, snapshot, without_locks
from tests.support.library import write
from tests.support.model_written import REPLIES

UC = "SHOP-12-UC2"
WHOLE = (REPLIES / f"{UC}.json").read_text(encoding="utf-8")


def answer(*scenarios, uc_id=UC):
    return json.dumps({"use_cases": [entry(uc_id, scenarios, background=[])]})


@pytest.fixture
def requests(shop, uclens):
    return lambda *flags: uclens("request", PAY, *flags, "--json").json["requests"]


@pytest.fixture
def send(uclens, tmp_path):
    return lambda request, text: uclens("reply", request["handle"], write(tmp_path / "reply", text), "--json")


def outcome(ran):
    return ran.json["results"][0]["outcome"]


def test_a_request_is_the_one_that_our_own_sub_agent_sends_and_writes_nothing(
    shop, requests, service, uclens
):
    before = snapshot(shop)
    (request,) = requests("--uc", "UC2")
    assert snapshot(shop) == before
    assert list(request) == ["handle", "uc_ids", "must_cover", "instructions", "prompt", "schema"]
    assert request["must_cover"][:3] == ["AC4", "AC5/1", "AC5/2"]
    uclens("generate-bdd", PAY, "--uc", "UC2")
    (sent,) = service.requests
    assert f"{request['instructions']} {request['prompt']}".split() == sent.text.split()


def test_the_guards_are_run(shop, uclens):
    edit(PAY, "| approved |", "| draft |")
    assert "is not approved" in uclens("request", PAY, "--json").json["warnings"][0]
    edit(PAY, "#### SHOP-12-UC2", "#### SHOP-12-UC1")
    assert uclens("request", PAY).code == 2


def test_replies_come_in_any_order_from_several_processes_at_once(shop, requests, uclens):
    commands = [
        ["reply", item["handle"], REPLIES / f"{item['uc_ids'][0]}.json"] for item in reversed(requests())
    ]
    running = [subprocess.Popen([sys.executable, "-m", "uclens", *words]) for words in commands]
    assert [process.wait() for process in running] == [0] * 5
    assert uclens("check", PAY, "--strict", "--require-features").code == 0
    assert requests() == []
    assert not list(Path(".uclens-run").glob("replies-*"))


def test_a_reply_in_a_code_fence_on_standard_input(shop, requests, uclens, monkeypatch):
    (request,) = requests("--uc", "UC2")
    typed = f"Here it is:\r\n```json\r\n{WHOLE}\r\n```".encode("utf-8-sig")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed)))
    assert outcome(uclens("reply", request["handle"], "-", "--json")) == "written"


def test_the_same_reply_twice_writes_once(shop, requests, send):
    (request,) = requests("--uc", "UC2")
    send(request, WHOLE)
    before = snapshot(shop)
    again = send(request, WHOLE)
    assert (again.code, outcome(again), snapshot(shop)) == (0, "unchanged", before)


def test_prose_gets_a_repair_and_writes_nothing(shop, requests, send):
    (request,) = requests("--uc", "UC2")
    before = snapshot(shop)
    ran = send(request, "Sure, I will write them.")
    assert (ran.code, snapshot(shop)) == (1, before)
    (repair,) = ran.json["requests"]
    assert "the reply is prose" in repair["prompt"]
    assert outcome(send(repair, WHOLE)) == "written"


def test_a_repair_builds_on_the_reply_before_it(shop, requests, send):
    (request,) = requests("--uc", "UC2")
    before, (*most, last) = snapshot(shop), request["must_cover"]
    (repair,) = send(request, answer(scenario("Most", most))).json["requests"]
    assert without_locks(snapshot(shop)) == before
    assert f"no scenario covers {last}" in repair["prompt"]
    assert outcome(send(repair, answer(scenario("Last", [last])))) == "written"
    assert feature_of(shop, UC).read_text(encoding="utf-8").count("Scenario:") == 2
    assert not list(Path(".uclens-run").glob("replies-*"))


def test_after_two_repairs_what_there_is_gets_written(shop, requests, send):
    (request,) = requests("--uc", "UC2")
    for _repair in range(2):
        (request,) = send(request, answer(scenario("One", ["AC4"]))).json["requests"]
    ran = send(request, answer())
    assert (outcome(ran), ran.json["requests"]) == ("incomplete", [])
    assert "→ MISSING" in feature_of(shop, UC).read_text(encoding="utf-8")


def test_a_reply_to_a_use_case_that_changed_meanwhile_is_not_used(shop, requests, send):
    (request,) = requests("--uc", "UC2")
    edit(PAY, "of at least 200,000", "of at least 250,000")
    ran = send(request, WHOLE)
    assert (outcome(ran), list(shop.rglob("*.feature"))) == ("failed", [])
    assert "at least 250,000" in ran.json["requests"][0]["prompt"]


def test_a_change_to_another_use_case_does_not_matter(shop, requests, send):
    (request,) = requests("--uc", "UC2")
    edit(PAY, "at most 5 copies of one book |", "at most 6 copies of one book |\n")
    assert outcome(send(request, WHOLE)) == "written"


def test_a_renumbering_needs_no_request(shop, requests, send, uclens):
    send(requests("--uc", "UC2")[0], WHOLE)
    Path(PAY).write_text(Path(PAY).read_text(encoding="utf-8").replace("BR7", "BR70"), encoding="utf-8")
    assert requests("--uc", "UC2") == []
    assert "BR70" in feature_of(shop, UC).read_text(encoding="utf-8")


def test_a_handle_leads_to_a_document_that_the_project_would_not_find(shop, send, uclens):
    write(shop / "Thuê xe/spec.md", sample("docs/story-list.md"))
    (request,) = uclens("request", "Thuê xe/spec.md", "--json").json["requests"]
    assert outcome(send(request, answer(scenario("Thuê", ["AC1"]), uc_id=request["uc_ids"][0]))) == "written"


@pytest.mark.parametrize(
    "handle", ["nonsense", "bdd:SHOP-12-UC9:web:0123456789", "bdd:NO-1-UC1:web:0123456789"]
)
def test_a_wrong_handle_is_bad_input(shop, send, handle):
    ran = send({"handle": handle}, WHOLE)
    assert (ran.code, ran.out) == (2, "")


def test_a_review(shop, requests, send, uclens):
    (request,) = requests("--command", "review")
    (repair,) = send(request, "All is well.").json["requests"]
    assert send(repair, json.dumps({"findings": [FEE]})).json["findings"][0]["question"] == FEE["question"]
    assert FEE["question"] in uclens("check").out


def test_a_review_of_a_prd_that_changed_meanwhile_is_not_stored(shop, requests, send):
    (request,) = requests("--command", "review")
    edit(PAY, "Today", "Now")
    assert outcome(send(request, json.dumps({"findings": [FEE]}))) == "failed"
    assert not Path(".trace").exists()
