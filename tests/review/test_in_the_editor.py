"""The lens, the diagnostics and the quick fix, over plain LSP."""

import subprocess
import sys
import threading

import pytest

from tests.review.reviewer import DESIGN, FEE, OFFLINE, RING, answer, shown
from tests.support.command import PAY, snapshot
from tests.support.editor import editor_on

TITLE = "# SHOP-12 Pay"


@pytest.fixture
async def editor(shop, service):
    async with editor_on(shop) as editor:
        editor.open(PAY)
        yield editor


async def underlined(editor, path, count):
    uri = editor.uri(path)

    def ours():
        published = editor.published[uri].diagnostics if uri in editor.published else []
        return [editor.covered(uri, item.range) for item in published if item.code == "review-finding"]

    await editor.until(lambda: len(ours()) == count)
    return ours()


async def test_the_lens_asks_reviews_the_buffer_and_underlines_until_the_words_change(editor, service):
    answer(service, RING | {"quotes": ["able to ring a neighbour"]})
    editor.type(PAY, "the recipient", "a neighbour")
    lens = (await editor.actions(PAY, f"${TITLE}"))["Review the PRD"].command
    editor.answers += ["Cancel", "Continue"]
    assert (await editor.click(lens), service.requests) == (None, [])
    assert editor.questions[0].message.startswith("Review SHOP-12?\nEstimate with")
    assert list(await editor.click(lens)) == ["findings", "usage"]
    assert await underlined(editor, PAY, 1) == ["able to ring a neighbour"]
    editor.type(PAY, "a neighbour", "the shopper")
    assert await underlined(editor, PAY, 0) == []


async def test_the_quick_fix_dismisses_for_good_in_a_design_spec_too(editor, service, uclens):
    answer(service, OFFLINE)
    editor.open(DESIGN)
    await editor.run("review", PAY, yes=True)
    assert await underlined(editor, DESIGN, 1) == OFFLINE["quotes"]
    await editor.click((await editor.actions(DESIGN, "everything $typed"))["Dismiss this finding"].command)
    assert await underlined(editor, DESIGN, 0) == []
    assert (await editor.run("review", PAY, yes=True))["findings"] == []
    assert shown(uclens) == []


async def under_way(editor, service):
    """A second review, which waits for the event."""
    answer(service, FEE)
    await editor.run("review", PAY, yes=True)
    release = threading.Event()
    answer(service, FEE, RING, hold=release)
    running = editor.run("review", PAY, yes=True)
    await editor.until(lambda: len(service.requests) == 2)
    return running, release


async def test_cancelling_closes_the_stream_and_loses_nothing(editor, service, shop):
    running, _release = await under_way(editor, service)
    before = snapshot(shop / ".trace")
    lenses = await editor.lenses(PAY, TITLE)
    assert any(title.startswith("Reviewing: ") for title in lenses)
    await editor.click(lenses["Cancel"])
    await running
    await editor.until(lambda: service.requests[1].closed_early)
    assert snapshot(shop / ".trace") == before
    assert "Cancel" not in await editor.lenses(PAY, TITLE)


async def test_what_is_dismissed_during_a_review_stays_so(editor, service):
    running, release = await under_way(editor, service)
    await editor.click((await editor.actions(PAY, "$none if"))["Dismiss this finding"].command)
    release.set()
    assert [finding["question"] for finding in (await running)["findings"]] == [RING["question"]]


async def test_an_untrusted_workspace_is_not_reviewed(shop, service):
    async with editor_on(shop, initialization_options={"trusted": False}) as editor:
        assert (await editor.run("review", PAY, yes=True), service.requests) == (None, [])


def test_the_server_starts_without_the_agent():
    code = "import sys, uclens.lsp.server; print({'uclens.agents.review', 'anthropic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
