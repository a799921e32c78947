"""What the extension's user is told after a run, and what they can do about it."""

import asyncio
import shutil

import pytest

from tests.features.desk import Desk
from tests.support.authors import covering, entry, reply, tasks
from tests.support.command import PAY
from tests.support.extension import extension_on
from tests.support.messages_server import HttpError, Reply

UC2, HEADING = "SHOP-12-UC2", "#### SHOP-12-UC2"
LIMIT, NEW_LIMIT = "a subtotal of at least 200,000", "a subtotal of at least 250,000"
REFUSAL = HttpError(400, "invalid_request_error", "Try again\n" + "output " * 200)


@pytest.fixture
def desk(shop, service, uclens):
    desk = Desk(shop, service, uclens, PAY, UC2)
    desk.generate()
    return desk


@pytest.fixture
async def extension(shop, service):
    async with extension_on(shop) as editor:
        editor.open(PAY)
        yield editor


@pytest.fixture
async def flagged(desk, extension):
    desk.edit_scenario("SC7")
    desk.change_rule()
    extension.type(PAY, f"A code needs {LIMIT}", f"A code needs {NEW_LIMIT}")
    await extension.run("generateBdd", PAY, ucId=UC2)
    extension.open(desk.feature)
    return desk.feature


async def state(editor, index=1):
    answer = await editor.client.protocol.send_request_async("uclens/useCases", {})
    return answer.prds[0].useCases[index].state


def buttons(editor):
    return [button.title for button in editor.notifications[-1].buttons]


async def test_a_failure_outlives_a_reload_and_a_cancelled_rerun(extension, service, shop):
    service.respond = lambda request: REFUSAL if UC2 in tasks(request) else covering(request)
    await extension.run("generateBdd", PAY, yes=True)
    assert extension.notifications[-1].message.startswith("1 of 5 use cases failed. SHOP-12-UC2:")
    assert len(extension.notifications[-1].message) < 250
    assert (buttons(extension), extension.revealed) == (["Rerun Failures"], [])
    assert extension.reports[-1].rindex("Try again") > extension.reports[-1].index("Status   :")

    async with extension_on(shop, failed=extension.failed) as reloaded:
        reloaded.open(PAY)
        assert any("not generated" in title for title in await reloaded.lenses(PAY, HEADING))
        service.requests.clear()
        service.respond = lambda _request: Reply("{}", fault="pings")
        rerun = asyncio.ensure_future(reloaded.run("generateBdd", PAY, ucId=UC2))
        await reloaded.until(lambda: service.requests)
        await reloaded.run("cancel", PAY, ucId="UC2")
        await rerun
        assert "Status   : ⏹ Cancelled" in reloaded.reports[-1]
        assert await state(reloaded) == "failed"
        service.respond = covering
        await reloaded.run("generateBdd", PAY, ucId=UC2)
        assert (await state(reloaded), reloaded.failed) == ("up-to-date", [])


async def test_a_failure_goes_when_the_change_is_undone_or_the_terminal_has_mended_it(
    desk, extension, service
):
    service.respond = lambda _request: REFUSAL
    extension.type(PAY, f"A code needs {LIMIT}", f"A code needs {NEW_LIMIT}")
    await extension.run("generateBdd", PAY, ucId=UC2)
    assert await state(extension) == "failed"
    extension.type(PAY, NEW_LIMIT, LIMIT)
    assert await state(extension) == "up-to-date"

    service.respond = covering
    desk.change_rule()
    await asyncio.to_thread(desk.generate)
    await extension.run("showPlan", PAY)
    assert await state(extension) == "out-of-date"


async def test_a_rejected_key_comes_with_its_button(extension, service):
    service.respond = lambda _request: HttpError(401, "authentication_error", "invalid key")
    await extension.run("generateBdd", PAY, yes=True)
    assert buttons(extension) == ["Set API Key"]
    assert any("not generated" in title for title in await extension.lenses(PAY, HEADING))


async def test_a_notification_names_files_from_the_editors_folder(shop, extension):
    shutil.copy(shop / PAY, shop / "copy.md")
    await extension.run("generateBdd", "copy.md", yes=True)
    [refusal] = [message for message in extension.messages if message.startswith("uclens: copy.md:")]
    assert str(shop) not in refusal


async def test_an_update_shows_its_cost_first_and_then_what_changed(desk, extension, service):
    extension.type(PAY, f"A code needs {LIMIT}", f"A code needs {NEW_LIMIT}")
    service.requests.clear()
    assert await extension.run("updateAll", PAY) is None
    assert extension.questions[0].message.startswith(f"Update {UC2}?\nEstimate")
    assert service.requests == []
    extension.answers = ["Continue"]
    await extension.run("updateAll", PAY)
    assert extension.notifications[-1].message.startswith(f"{UC2}: changed SC7;")


async def test_a_run_ends_with_the_state_of_its_lens_and_the_next_step_as_a_button(extension, shop):
    await extension.run("generateBdd", PAY, ucId=UC2)
    told, lenses = extension.notifications[-1].message, await extension.lenses(PAY, HEADING)
    assert told.startswith(f"{UC2}: added SC1–SC11. ○ not run")
    assert told.partition(". ")[2] in lenses
    assert buttons(extension) == ["Run tests"]
    [feature] = shop.glob("specs/**/*.feature")
    assert "Run tests" in await extension.lenses(feature, "Feature: ")
    assert (extension.revealed, [text for text in extension.reports if "uclens " in text]) == ([], [])


async def test_an_error_that_a_command_cures_has_it_as_a_button(desk, extension):
    desk.edit_scenario("SC7")
    await extension.run("mark", desk.feature, scId="SC7", result="pass")
    await extension.press("Take in manual edits")
    assert extension.notifications[-1].message.startswith(f"{UC2}: SC7 edited by hand; kept ")
    assert (await extension.run("mark", desk.feature, scId="SC7", result="pass"))["status"] == "complete"


async def test_the_lens_of_a_flag_opens_its_scenario(flagged, extension):
    [place] = (await extension.lenses(PAY, HEADING))["⚠️ out of date: SC7 to review"].arguments
    assert place["line"] == extension.at(flagged, "$    When the shopper enters").line - 2
    assert buttons(extension) == ["Review SC7"]
    count = extension.reports[-1].count("warning: ")
    assert extension.notifications[-1].message.endswith(f"to review. {count} warnings are in the report.")


@pytest.mark.parametrize("removal", [False, True])
async def test_a_suggestion_waits_in_the_feature_until_it_is_accepted(desk, service, shop, removal):
    desk.edit_scenario("SC7")
    desk.change_rule()
    if removal:
        service.respond = lambda _request: reply(entry(UC2, remove=["SC7"]))
    await asyncio.to_thread(desk.uclens, "generate-bdd", PAY, "--uc", UC2, "--yes")
    waiting = desk.text
    async with extension_on(shop) as editor:
        editor.open(desk.feature)
        show = (await editor.lenses(desk.feature))["Show the suggestion"]
        assert (await editor.click(show), desk.text) == (None, waiting)
        assert editor.reviews[0].remarks == (["its rule is gone"] if removal else [])
        editor.accepts = True
        await editor.click(show)
    assert "@uclens.suggestion" not in desk.text
    if removal:
        assert "SC7" not in desk.blocks
    else:
        assert "250,000" in desk.blocks["SC7"]
        assert (desk.rows["SC7"]["spec_ver"], desk.findings()) == ("1.2", set())


async def test_keeping_ones_own_drops_the_flag_and_the_suggestion(desk, flagged, extension):
    await extension.more(flagged, "", "Keep mine")
    assert "the shopper enters READ10" in desk.blocks["SC7"]
    assert "@uclens.suggestion" not in desk.text
    assert desk.findings() == set()


async def test_a_new_title_is_no_review_and_a_new_step_is(desk, flagged):
    desk.edit_scenario("SC7", "\n  Scenario: Case", "\n  Scenario: The case")
    await asyncio.to_thread(desk.sync)
    assert desk.state == "SC7 to review"
    assert "@uclens.suggestion" in desk.text
    desk.edit_scenario("SC7", "enters READ10", "enters READ20")
    await asyncio.to_thread(desk.sync)
    assert "nothing to change" in desk.state
    assert "@uclens.suggestion" not in desk.text


@pytest.mark.parametrize("choice", [0, 1])
async def test_a_deleted_scenario_is_brought_back_or_waived(desk, extension, choice):
    desk.delete("SC7")
    kept = desk.written["SC1"]
    await extension.run("generateBdd", PAY, ucId=UC2)
    assert "--force" not in extension.notifications[-1].message
    assert buttons(extension) == ["Bring back BR6", "Waive…"]
    extension.on("uclens/input", lambda _params: "the API's tests\nhave it")
    button = extension.notifications[-1].buttons[choice]
    await extension.run(button.command.removeprefix("uclens."), PAY, **button.argument._asdict())
    assert "nothing to change" in desk.state
    assert desk.written["SC1"] == kept
    assert ("# @uclens.waive: BR6 — the API's tests have it\n" in desk.text) == bool(choice)


async def test_an_import_leads_on_to_generating(extension, shop):
    source = shop / "notes.md"
    source.write_text("# Loans\n\n## Renew a loan\n\n- A loan can be renewed twice.\n", encoding="utf-8")
    await extension.run("import", source, output=extension.uri("specs/LIB-1.md"), offline=True)
    assert extension.notifications[-1].message.startswith("LIB-1.md has 1 use case.")
    assert (buttons(extension), extension.revealed) == (["Generate BDD"], [])


async def test_the_quick_fix_of_a_gap_asks_for_the_reason(desk, extension):
    desk.delete("SC7")
    extension.open(desk.feature)
    extension.on("uclens/input", lambda _params: "later")
    fixes = await extension.actions(desk.feature, "$Feature: ")
    assert "Bring back BR6" in fixes
    await extension.click(fixes["Waive BR6 on this platform"].command)
    assert "# @uclens.waive: BR6 — later\n" in desk.text
