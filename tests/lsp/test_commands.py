"""Commands, with nothing but plain LSP on the other side."""

import asyncio
import threading
from contextlib import suppress

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from tests.support.authors import covering, tasks
from tests.support.command import LOYALTY, PAY, feature_of, ledger_of, rows_of, snapshot
from tests.support.editor import editor_on


def outcomes(answer):
    return [result["outcome"] for result in answer["results"]]


def held(service, *free):
    """Only these use cases get their whole reply before the event is set."""
    release = threading.Event()
    service.respond = lambda request: covering(
        request, hold=None if set(free) & set(tasks(request)) else release
    )
    return release


async def test_a_click_generates_from_the_unsaved_buffer_and_opens_the_feature(editor, service, shop):
    lens = (await editor.lenses(PAY, "#### SHOP-12-UC2"))["Generate BDD for this UC"]
    editor.type(PAY, "## Summary\n", "## Summary\n\n\n\n")
    editor.type(PAY, "from a newsletter", "from a postcard")
    answer = await editor.click(lens)
    assert (list(answer), outcomes(answer)) == (["status", "results", "warnings", "usage"], ["written"])
    assert "from a postcard" in service.requests[0].text
    (shown,) = await editor.until(lambda: editor.shown)
    assert (shown.uri, shown.take_focus) == (editor.uri(feature_of(shop, "SHOP-12-UC2")), False)
    kinds = [report.value["kind"] for report in editor.progress]
    assert (kinds[0], kinds[-1]) == ("begin", "end")
    assert list(await editor.lenses(PAY, "#### SHOP-12-UC2"))[1].startswith("○ not run")


async def test_a_running_use_case_says_so_leaves_typing_free_and_can_be_cancelled_alone(editor, service):
    release = held(service)
    running = editor.run("generateBdd", PAY)
    await editor.until(lambda: len(service.requests) == 5)
    editor.type(PAY, "Today", "Now")
    cancel, status, _more = (await editor.lenses(PAY, "#### SHOP-12-UC3")).values()
    assert (status.title.startswith("Working"), cancel.title) == (True, "Cancel")
    await editor.click(cancel)
    (third,) = [request for request in service.requests if "SHOP-12-UC3" in tasks(request)]
    await editor.until(lambda: third.closed_early)
    release.set()
    assert outcomes(await running) == ["written", "written", "cancelled", "written", "written"]
    assert list(await editor.lenses(PAY, "#### SHOP-12-UC3")) == ["Generate BDD for this UC", "More…"]


@pytest.fixture
async def over_pipes(shop, service):
    async with editor_on(shop, forked=False) as editor:
        editor.open(PAY)
        yield editor


@pytest.mark.parametrize("way", ["lens", "progress", "request", "shutdown", "crash"])
async def test_cancelling_closes_the_streams_and_keeps_what_is_finished(over_pipes, service, shop, way):
    editor = over_pipes
    held(service, "SHOP-12-UC1")
    running = asyncio.ensure_future(editor.run("generateBdd", PAY, msg_id="run"))
    await editor.until(lambda: len(service.requests) == 5 and list(shop.glob(".trace/**/*.tsv")))
    if way == "lens":
        await editor.click((await editor.lenses(PAY))["Cancel all"])
    elif way == "progress":
        editor.client.window_work_done_progress_cancel(
            types.WorkDoneProgressCancelParams(editor.progress[0].token)
        )
    elif way == "request":
        editor.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("run"))
    elif way == "shutdown":
        await editor.client.shutdown_async(None)
        editor.client.exit(None)
    else:
        editor.client._server.stdin.close()
    await editor.until(lambda: sum(request.closed_early for request in service.requests) == 4)
    if way in ("shutdown", "crash"):
        await editor.until(lambda: editor.client.stopped)
        assert b"Traceback" not in await editor.client._server.stderr.read()
        running.cancel()
        with suppress(RuntimeError, asyncio.CancelledError):
            await running
    else:
        assert outcomes(await running) == ["written"] + ["cancelled"] * 4
    assert [path.name[:11] for path in shop.rglob("*.feature")] == ["SHOP-12-UC1"]


async def test_in_single_mode_the_one_request_goes_on_until_all_are_cancelled(editor, service):
    held(service)
    running = editor.run("generateBdd", LOYALTY, yes=True)
    await editor.until(lambda: service.requests)
    await editor.run("cancel", LOYALTY, ucId="SHOP-15-UC1")
    assert "Cancel" in await editor.lenses(LOYALTY, "#### SHOP-15-UC2")
    assert not service.requests[0].closed_early
    await editor.run("cancel", LOYALTY, ucId="SHOP-15-UC2")
    assert outcomes(await running) == ["cancelled", "cancelled"]
    await editor.until(lambda: service.requests[0].closed_early)


async def test_a_double_click_spends_once(editor, service):
    release = held(service)
    clicks = [asyncio.ensure_future(editor.run("generateBdd", PAY, ucId="UC1")) for _click in range(2)]
    (first,), (second,) = await asyncio.wait(clicks, return_when=asyncio.FIRST_COMPLETED)
    release.set()
    assert (outcomes(first.result()), outcomes(await second), len(service.requests)) == (
        ["skipped"],
        ["written"],
        1,
    )


async def test_warnings_are_one_question_that_is_not_asked_again(editor, service, shop):
    before = snapshot(shop)
    assert (await editor.run("generateBdd", LOYALTY, ucId="UC1"), snapshot(shop), editor.messages) == (
        None,
        before,
        [],
    )
    editor.answers = ["Continue"]
    for uc_id in ("UC1", "UC2"):
        assert outcomes(await editor.run("generateBdd", LOYALTY, ucId=uc_id)) == ["written"]
    assert len(editor.questions) == 2
    assert "no design spec" in editor.questions[1].message


async def test_another_platform_can_always_be_chosen(editor, shop):
    editor.answers = ["system"]
    await editor.run("choosePlatform", PAY, ucId="SHOP-12-UC1")
    assert feature_of(shop, "SHOP-12-UC1", "system").exists()


async def test_without_a_key_the_editor_offers_a_draft(shop):
    async with editor_on(shop) as editor:
        assert await editor.run("generateBdd", PAY, ucId="UC1") is None
        assert "ANTHROPIC_API_KEY" in editor.questions[0].message
        editor.answers = ["Draft offline"]
        await editor.run("generateBdd", PAY, ucId="UC1")
        assert "⚠️ not covered: offline draft" in await editor.lenses(PAY)


async def test_an_untrusted_workspace_is_read_and_not_written(shop, service):
    before = snapshot(shop)
    async with editor_on(shop, initialization_options={"trusted": False}) as editor:
        assert (await editor.run("showPlan", PAY))["mode"] == "orchestrated"
        for name in ("generateBdd", "generateCode", "sync"):
            assert await editor.run(name, PAY, ucId="UC1", yes=True) is None
            assert "not trusted" in editor.messages[-1]
    assert (snapshot(shop), service.requests) == (before, [])


async def test_bad_arguments_are_refused(editor):
    with pytest.raises(JsonRpcInvalidParams):
        await editor.run("generateBdd", PAY, ucId=["UC1"])
    assert await editor.run("generateBdd", PAY, ucId="UC9") is None
    assert "no use case UC9" in editor.messages[-1]


async def test_unsaved_edits_to_a_feature_are_merged_with_in_the_editor(generated, editor, shop):
    path = feature_of(shop, "SHOP-12-UC1")
    on_disk = path.read_text(encoding="utf-8")
    editor.open(path)
    editor.type(path, "  As a shopper\n", "  As a shopper in a hurry 🏃\n")
    editor.type(PAY, "at most 5 copies of one", "at most 7 copies of one")
    await editor.click((await editor.lenses(path))["Update BDD"])
    text = editor.text(editor.uri(path))
    assert (path.read_text(encoding="utf-8"), "in a hurry 🏃" in text, "sc_version: 1.1" in text) == (
        on_disk,
        True,
        True,
    )
    assert list(await editor.lenses(path, "Feature:"))[1].startswith("○ not run")


async def test_sync_is_the_quick_fix_of_an_edit_and_approve_sets_the_status(generated, editor, shop):
    path = feature_of(shop, "SHOP-12-UC1")
    editor.open(path)
    editor.type(path, "Given a shopper with a cart", "Given a shopper with a heavy cart")
    assert [found.code for found in await editor.diagnostics(path)] == ["ledger-out-of-date"]
    await editor.click((await editor.actions(path, "Scenario: $Case"))["Sync this feature"].command)
    assert rows_of(ledger_of(shop, "SHOP-12-UC1"))["SC1"]["spec_ver"] == "1.0"
    editor.save(path)
    assert await editor.until(lambda: rows_of(ledger_of(shop, "SHOP-12-UC1"))["SC1"]["spec_ver"] == "1.1")
    await editor.more(path, "Feature:", "Approve")
    assert "# @trace.status: approved" in path.read_text(encoding="utf-8")
    assert "Approve" not in await editor.actions(path, "$Feature:")
