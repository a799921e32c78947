"""General requirements get scenarios, verdicts and waivers, and are watched like any other."""

import json
import re

import pytest

from tests.features.desk import record
from tests.general.loans import GENERAL, OWN, SPEC_KIT, STORIES, features, gate, general, pass_all
from tests.support.authors import covering, entry, reply, scenario, tasks
from tests.support.command import edit, feature_of, ledger_of, snapshot
from tests.support.editor import editor_on
from tests.support.library import write

BORROW, FINE, WHOLE = "001-loans-UC1", "001-loans-UC2", "001-loans-UC0"
TARGET = {"id": "SC-001", "reason": "It is a business target"}


def author(request):
    """Borrowing covers FR-001 too, and the business target is proposed for a waiver."""
    entries = []
    for uc_id, task in tasks(request).items():
        wanted = [key for key in task.get("Must cover", []) if key != "SC-001"]
        add = [scenario(f"{uc_id} {key}", [key, *["FR-001"] * (uc_id == BORROW)]) for key in wanted]
        entries.append(entry(uc_id, add, background=[], waivers=[TARGET] * (uc_id == WHOLE)))
    return reply(*entries)


@pytest.fixture
def spec(root):
    return write(root / SPEC_KIT, STORIES + GENERAL)


@pytest.fixture
def written(spec, service, uclens):
    service.respond = author
    assert uclens("generate-bdd", ".", "--yes").code == 0
    service.respond = covering
    return spec


@pytest.fixture
def green(root, written, uclens):
    assert uclens("approve", WHOLE, "--yes").code == 0
    pass_all(root)
    assert gate(uclens) == []
    return written


def asked(service, uclens, *flags):
    before = len(service.requests)
    assert uclens("generate-bdd", ".", "--yes", *flags).code == 0
    return {uc_id: task for request in service.requests[before:] for uc_id, task in tasks(request).items()}


def test_the_stories_passing_does_not_open_the_gate(root, spec, uclens):
    uclens("generate-bdd", ".", "--offline", "--uc", "UC1", "--uc", "UC2")
    pass_all(root)
    assert [error.split()[1] for error in gate(uclens)] == ["EC2", "FR-001", "FR-002", "SC-001"]
    assert "Requirements that pass: 2 of 6. Open questions: 1." in uclens("trace", "--markdown").out
    assert [own["id"] for own in uclens("plan", spec, "--json").json["requirements"]] == list(general(uclens))


def test_offline_each_is_drafted_apart_and_none_is_credited(root, spec, uclens):
    assert uclens("generate-bdd", ".", "--offline").code == 0
    pass_all(root)
    assert "FR-" not in feature_of(root, BORROW).read_text(encoding="utf-8")
    assert len(features(uclens)[WHOLE]["scenarios"]) == 4
    assert general(uclens)["FR-002"] == "not-covered"


def test_a_sub_agent_is_offered_what_bears_on_it_and_the_last_gets_the_rest(spec, service, uclens):
    edit(".agent/project-context.yaml", "web\n", "web\n  max_use_cases: 1\n")
    service.respond = author
    found = asked(service, uclens)
    assert found[BORROW]["May cover"] == ["FR-001"]
    assert list(found)[-1] == WHOLE
    assert found[WHOLE]["Must cover"] == ["EC2", "FR-002", "SC-001"]
    assert ["Passwords MUST" in request.text for request in service.requests] == [False, False, True]


def test_one_that_names_a_use_case_is_offered_to_that_alone(shop, service, uclens):
    edit(
        "specs/checkout/pay/SHOP-12-pay.md",
        "## Change Log",
        "## Performance\n\n- UC2 shows the total at once.\n\n## Change Log",
    )
    uclens("generate-bdd", "specs/checkout", "--yes")
    sent = {next(iter(tasks(request))): request.text for request in service.requests}
    assert {uc_id for uc_id, text in sent.items() if "total at once" in text} - {"SHOP-12-UC0"} == {
        "SHOP-12-UC2"
    }


def test_no_feature_is_written_when_the_use_cases_cover_them_all(root, service, uclens):
    write(root / SPEC_KIT, f"{STORIES}## Requirements\n\n- **FR-001**: Readers MUST borrow a book.\n")
    service.respond = author
    assert list(asked(service, uclens)) == [BORROW, FINE]
    pass_all(root)
    assert (list(features(uclens)), gate(uclens)) == ([BORROW, FINE], [])
    assert uclens("check", "--require-features").code == 0


@pytest.mark.parametrize("drafted_first", [False, True])
def test_no_request_grows_with_the_number_of_general_requirements(root, service, uclens, drafted_first):
    largest = []
    for name, count in (("001-loans", 45), ("002-loans", 135)):
        items = "".join(
            f"- **FR-{n:03}**: Readers MUST borrow from shelf {n:03}.\n" for n in range(1, count + 1)
        )
        path = write(root / f"specs/{name}/spec.md", f"{STORIES}## Requirements\n\n{items}")
        if drafted_first:
            uclens("generate-bdd", path, "--offline")
        service.requests.clear()
        assert uclens("generate-bdd", path, "--uc", "UC1", "--uc", "UC0", "--yes").code == 0
        # The project's known steps have a limit of their own.
        largest.append(
            max(len(re.sub(r"(?s)<known_steps>.*</known_steps>", "", own.text)) for own in service.requests)
        )
        assert features(uclens, path)[f"{name}-UC0"]["state"] == "up-to-date"
    assert largest[1] < largest[0] * 1.02


def test_a_batch_sends_them_after_the_use_cases(spec, service, uclens, monkeypatch):
    service.respond = author
    assert list(asked(service, uclens, "--batch"))[-1] == WHOLE


def test_an_outside_assistant_gets_them_once_the_use_cases_are_written(root, spec, uclens):
    first = uclens("request", ".", "--json").json
    assert ([own["uc_ids"] for own in first["requests"]], first["more"]) == ([[BORROW], [FINE]], True)
    for request in first["requests"]:
        (uc_id,) = request["uc_ids"]
        answer = entry(uc_id, [scenario(uc_id, ["AC1", *["FR-001"] * (uc_id == BORROW)])])
        write(root / "answer.json", json.dumps({"use_cases": [answer]}))
        assert uclens("reply", request["handle"], "answer.json").code == 0
    last = uclens("request", ".", "--json").json
    assert ([own["must_cover"] for own in last["requests"]], "more" in last) == (
        [["EC2", "FR-002", "SC-001"]],
        False,
    )


def test_a_proposed_waiver_waives_nothing_until_a_person_accepts_it(root, written, service, uclens):
    pass_all(root)
    (error,) = gate(uclens)
    assert "SC-001 is not covered" in error
    assert "It is a business target" in error
    assert asked(service, uclens) == {}
    assert uclens("approve", WHOLE).code == 2
    assert uclens("approve", WHOLE, "--yes").code == 0
    assert (general(uclens)["SC-001"], gate(uclens)) == ("waived", [])
    assert "# @uclens.waive: SC-001 — It is a business target" in feature_of(root, WHOLE).read_text("utf-8")


def test_a_proposal_lapses_when_its_requirement_changes(root, written, service, uclens):
    edit(written, "Membership grows by a tenth", "A page opens in a second")
    uclens("approve", WHOLE, "--yes")
    assert general(uclens)["SC-001"] == "not-covered"
    assert asked(service, uclens)[WHOLE]["Must cover"] == ["SC-001"]
    assert "proposed_waiver" not in feature_of(root, WHOLE).read_text(encoding="utf-8")


def test_a_model_cannot_propose_to_waive_a_criterion(root, service, uclens):
    write(root / "LIB-5.md", OWN)
    service.respond = lambda _request: reply(entry("LIB-5-UC1", waivers=[{"id": "AC1", "reason": "Hard"}]))
    assert uclens("generate-bdd", ".", "--yes").code == 1
    assert "waiver" not in "".join(path.read_text(encoding="utf-8") for path in root.rglob("*.feature"))


@pytest.mark.parametrize(
    ("old", "new", "item_id", "uc_id"),
    [("borrow a book.", "borrow a map.", "FR-001", BORROW), ("hashed", "salted", "FR-002", WHOLE)],
)
def test_a_change_takes_the_pass_from_its_own_scenario_alone(
    green, service, uclens, old, new, item_id, uc_id
):
    edit(green, old, new)
    assert {key: own for key, own in general(uclens).items() if own not in ("passing", "waived")} == {
        item_id: "out-of-date"
    }
    assert list(asked(service, uclens)) == [uc_id]
    assert general(uclens)[item_id] == "not-run"


def test_a_changed_waived_requirement_shuts_the_gate(green, uclens):
    edit(green, "a tenth", "a fifth")
    assert general(uclens)["SC-001"] == "out-of-date"


def test_renumbering_needs_no_model_and_keeps_the_results(root, green, service, uclens):
    edit(green, "FR-002", "FR-007")
    edit(green, "FR-001", "FR-002")
    edit(green, "- What happens when the library is closed?\n", "")
    assert general(uclens) == {"EC1": "passing", "FR-002": "passing", "FR-007": "passing", "SC-001": "waived"}
    assert (asked(service, uclens), gate(uclens)) == ({}, [])
    assert "-SC1 covers: AC1, FR-002\n" in feature_of(root, BORROW).read_text(encoding="utf-8")


def test_a_new_one_is_not_covered_and_leaves_the_use_cases_alone(green, service, uclens):
    edit(green, "### Key", "- **FR-003**: Logs MUST be kept.\n\n### Key")
    assert [error.split()[1] for error in gate(uclens)] == ["FR-003"]
    assert {uc_id: task["Must cover"] for uc_id, task in asked(service, uclens).items()} == {
        WHOLE: ["FR-003"]
    }


def test_one_that_a_use_case_lets_go_falls_to_the_document(root, green, service, uclens):
    edit(feature_of(root, BORROW), "AC1, FR-001", "AC1")
    assert general(uclens)["FR-001"] == "not-covered"
    assert asked(service, uclens)[WHOLE]["Must cover"] == ["FR-001"]


def test_a_failure_in_any_feature_fails_it(root, green, uclens):
    edit(feature_of(root, FINE), "covers: AC1", "covers: AC1, FR-002")
    uclens("sync")
    record(ledger_of(root, FINE), "SC1", qc_status="fail", qc_run_at="2026-01-05")
    assert general(uclens)["FR-002"] == "failing"
    assert "| 2 | 0 | 0 | 0 | 3 | 1 |" in uclens("trace", "--markdown").out


def test_their_feature_follows_a_renamed_folder(root, green, uclens):
    green.parent.rename(root / "specs/002-lending")
    assert uclens("sync").code == 0
    assert ("002-lending-UC0" in features(uclens), gate(uclens)) == (True, [])


def test_their_feature_follows_a_renamed_ticket(root, service, uclens):
    write(
        root / "specs/LIB-5.md",
        f"{OWN}\n## Security\n\n- Passwords are hashed, unlike in LIB-5-UC1.\n- Logs stay.\n",
    )
    asked(service, uclens)
    pass_all(root)
    assert uclens("rename", "LIB-5", "LIB-6").code == 0
    assert (list(features(uclens)), gate(uclens)) == (["LIB-6-UC1", "LIB-6-UC0"], [])


def test_the_page_and_the_sheet_show_them(root, green, uclens):
    before = snapshot(root)
    uclens("trace", "--html", "page.html")
    uclens("export", "--output", "cases.csv")
    page = (root / "page.html").read_text(encoding="utf-8")
    assert '<li id="001-loans-FR-001" data-kind="passing">' in page
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    assert '"AC1, FR-001"' in (root / "cases.csv").read_text(encoding="utf-8")
    assert snapshot(root).keys() - before.keys() == {"page.html", "cases.csv"}


async def test_the_editor_shows_them_and_accepts_a_waiver(root, written):
    feature = feature_of(root, WHOLE)
    async with editor_on(root) as editor:
        editor.open(written)
        editor.open(feature)
        lenses = list(await editor.lenses(written, "### Edge Cases"))
        assert lenses == ["Update BDD", "⚠️ not covered: SC-001", "More…"]
        assert f"{BORROW} AC1" in (await editor.hover(written, "able to bor$row")).replace("\\", "")
        assert "Passwords MUST" in await editor.hover(feature, "covers: FR-$002")
        await editor.click((await editor.lenses(feature, "proposed_waiver"))["Accept the waiver of SC-001"])
        assert "@uclens.waive: SC-001 — It is a business target" in feature.read_text(encoding="utf-8")
