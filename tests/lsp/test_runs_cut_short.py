"""What the editor shows of a run that fails, is cancelled or is cut off, and how it is taken up again."""

import asyncio

import pytest

from tests.support.authors import covering, tasks
from tests.support.command import LOYALTY, PAY, edit
from tests.support.extension import extension_on
from tests.support.messages_server import HttpError, Reply

REFUSAL = HttpError(400, "invalid_request_error", "Try again")
UC1, UC2, UC3, POINTS = "SHOP-12-UC1", "SHOP-12-UC2", "SHOP-12-UC3", "SHOP-15-UC1"


def one_fails_and_one_hangs(request):
    if UC2 in tasks(request):
        return REFUSAL
    return Reply("{}", fault="pings") if UC3 in tasks(request) else covering(request)


async def settled(editor, wanted):
    """Wait until the view shows the first use cases in these states."""
    async with asyncio.timeout(60):
        while True:
            answer = await editor.client.protocol.send_request_async("uclens/useCases", {})
            if [use_case.state for use_case in answer.prds[0].useCases[: len(wanted)]] == wanted:
                return
            await asyncio.sleep(0.02)


def written(answer):
    return [result["uc_id"] for result in answer["results"] if result["outcome"] == "written"]


async def test_a_failure_shows_at_once_and_a_reload_loses_neither_it_nor_the_unfinished(shop, service):
    service.respond = one_fails_and_one_hangs
    async with extension_on(shop) as editor:
        editor.open(PAY)
        run = asyncio.ensure_future(editor.run("generateBdd", PAY, ucIds=[UC1, UC2, UC3], yes=True))
        await settled(editor, ["up-to-date", "failed", "running"])
        assert "❌ not generated" in await editor.lenses(PAY, f"#### {UC2}")
        assert not run.done()
    run.cancel()

    service.respond = covering
    async with extension_on(shop, failed=editor.failed) as reloaded:
        assert written(await reloaded.run("rerunFailures", PAY)) == [UC2, UC3]
        await reloaded.run("rerunFailures", PAY)
        assert (reloaded.messages, reloaded.failed) == (["No use case has failed."], [])


async def test_failures_are_rerun_on_each_platform_wherever_their_features_lie(shop, service, uclens):
    await asyncio.to_thread(uclens, "generate-bdd", PAY, "--uc", UC2)
    [feature] = shop.glob("specs/**/*.feature")
    (shop / "features/web").mkdir(parents=True)
    feature.rename(shop / "features/web" / feature.name)
    edit(shop / PAY, "A code needs a subtotal of at least 200", "A code needs a subtotal of at least 250")
    service.respond = lambda _request: REFUSAL
    async with extension_on(shop) as editor:
        for platform in ("web", "system"):
            await editor.run("generateBdd", PAY, ucId=UC2, platform=platform, yes=True)
    service.respond = covering
    async with extension_on(shop, failed=editor.failed) as reloaded:
        assert written(await reloaded.run("rerunFailures", PAY)) == [UC2, UC2]


async def test_cancel_all_says_what_was_cancelled_and_offers_to_resume(shop, service):
    service.respond = lambda request: covering(request) if UC1 in tasks(request) else Reply(fault="pings")
    async with extension_on(shop) as editor:
        run = asyncio.ensure_future(editor.run("generateBdd", PAY, ucIds=[UC1, UC2, UC3], yes=True))
        await settled(editor, ["up-to-date", "running", "running"])
        await editor.run("cancel", PAY)
        await run
        [told] = editor.notifications
        assert (told.message, editor.failed) == (f"Cancelled: {UC2}, {UC3}. Written: {UC1}.", [])
        service.respond = covering
        assert written(await editor.press("Resume")) == [UC2, UC3]


@pytest.mark.parametrize("end", ["no credit", "cancel", "decline"])
async def test_update_all_starts_no_other_prd_once_a_run_is_ended(shop, service, uclens, end):
    await asyncio.to_thread(uclens, "generate-bdd", PAY, LOYALTY, "--uc", UC2, "--uc", POINTS, "--yes")
    edit(shop / PAY, "A code needs a subtotal of at least 200", "A code needs a subtotal of at least 250")
    edit(shop / LOYALTY, "**AC1:** ", "**AC1:** Nay ")
    service.requests.clear()
    no_credit = HttpError(402, "billing_error", "Top up")
    service.respond = lambda _request: no_credit if end == "no credit" else Reply(fault="pings")
    async with extension_on(shop) as editor:
        editor.answers = ["Cancel" if end == "decline" else "Continue"]
        run = asyncio.ensure_future(editor.run("updateAll", PAY, uris=[editor.uri(LOYALTY)]))
        if end == "cancel":
            await editor.until(lambda: service.requests)
            await editor.run("cancel", PAY)
        await run
        assert (len(editor.questions), len(service.requests)) == (1, int(end != "decline"))
        if end == "decline":
            assert editor.notifications == editor.messages == []
            return
        [told] = editor.notifications
        assert told.message.endswith(f"Not started: {POINTS}.")
        assert ("no credit left" if end == "no credit" else f"Cancelled: {UC2}.") in told.message
        service.respond, editor.answers = covering, ["Continue"] * 2
        assert written(await editor.press("Resume")) == [UC2, POINTS]
        assert editor.notifications[-1].message.startswith("Wrote 2 features. SHOP-1")
