"""Verdicts in lenses and hovers, and the commands that bring results in."""

import asyncio

import pytest
from lsprotocol import types

from tests.features.desk import blocks
from tests.results.loans import NAMES, PRD, RUNS, UC, case, configure, generate, junit
from tests.results.test_running import reports
from tests.support.command import edit, feature_of
from tests.support.editor import editor_on
from tests.support.extension import extension_on
from tests.support.library import write


@pytest.fixture
def loans(tmp_path, monkeypatch, service, uclens):
    monkeypatch.chdir(tmp_path)
    generate(tmp_path, service, uclens)
    return tmp_path


async def verdict(editor):
    return list(await editor.lenses(PRD, f"#### {UC}"))[1]


async def test_a_run_asks_first_and_its_failure_shows_everywhere(loans):
    reports(loans, case("SC1"), case("SC4", "fail"))
    async with editor_on(loans) as editor:
        editor.open(PRD)
        run_tests = (await editor.lenses(PRD, "# LIB-4 "))["Run tests"]
        assert await editor.click(run_tests) is None
        assert "run.py" in editor.questions[0].message
        editor.answers.append(editor.questions[0].actions[0].title)
        assert [found["result"] for found in (await editor.click(run_tests))["recorded"]] == ["pass", "fail"]

        assert "failing" in await verdict(editor)
        assert "4 is not 3" in await editor.hover(PRD, "A$C4:")
        assert "passing" in await editor.hover(PRD, "A$C1:")
        editor.open(feature_of(loans, UC))
        assert list(await editor.lenses(feature_of(loans, UC), NAMES["SC4"])) == [
            "Covers AC4",
            "❌ failing: 4 is not 3",
            "Mark…",
        ]


async def test_typing_in_a_criterion_takes_the_green_away(loans):
    async with editor_on(loans) as editor:
        editor.open(PRD)
        await editor.run("results", junit(*map(case, RUNS)))
        assert "passing" in await verdict(editor)
        editor.type(PRD, "nợ phí", "nợ sách")
        assert "out of date" in await verdict(editor)


@pytest.mark.parametrize(("outcome", "button"), [("fail", "Open SC4"), ("pass", "Open living report")])
async def test_results_lead_to_the_failure_or_else_to_the_report(loans, outcome, button):
    async with extension_on(loans) as editor:
        await editor.run("results", junit(*(case(key) for key in RUNS if key != "SC4"), case("SC4", outcome)))
    [told] = editor.notifications
    assert ([own.title for own in told.buttons], editor.revealed) == ([button], [])
    assert f"{UC}: {'❌ failing' if outcome == 'fail' else '✅ passing'}" in told.message


async def test_a_new_report_is_offered_and_recorded(loans):
    configure(loans, "", "reports/*.xml")
    async with editor_on(loans) as editor:
        editor.open(PRD)
        editor.answers.append("Record")
        event = types.FileEvent(editor.uri(junit(case("SC4", "fail"))), types.FileChangeType.Created)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        await editor.until(lambda: editor.messages)
        assert editor.messages[0].startswith("Recorded 1 result: 0 passed, 1 failed, 0 not run. LIB-")
        assert "failing" in await verdict(editor)


async def test_a_scenario_is_marked_from_its_lens(loans):
    feature = feature_of(loans, UC)
    async with editor_on(loans) as editor:
        editor.open(feature)
        editor.answers.append("Failed")
        await editor.click((await editor.lenses(feature, NAMES["SC4"]))["Mark…"])
        assert "❌ failing" in await editor.lenses(feature, NAMES["SC4"])


async def test_the_editor_exports_a_sheet(loans):
    async with editor_on(loans) as editor:
        exported = await editor.run("export", loans, output=editor.uri("cases.csv"))
        assert exported["count"] == len(NAMES)
        assert NAMES["SC4"] in (loans / "cases.csv").read_text(encoding="utf-8")


async def comes_to(editor, words):
    async with asyncio.timeout(60):
        while words not in await verdict(editor):
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("is_told", [True, False], ids=["watched", "polled"])
async def test_a_change_to_the_code_takes_the_green_away_and_an_undo_brings_it_back(loans, is_told):
    source, feature = write(loans / "src/loans.py", "LIMIT = 5\n"), feature_of(loans, UC)
    async with editor_on(loans) as editor:
        editor.open(PRD)
        editor.open(feature)
        await editor.run("results", junit(*map(case, RUNS)))
        for old, new, words in (("5", "6", "○ not run: code changed"), ("6", "5", "✅ passing")):
            edit(source, old, new)
            events = [types.FileEvent(editor.uri(source), types.FileChangeType.Changed)] * is_told
            editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))
            await comes_to(editor, words)
            assert ("on other code" in await editor.hover(feature, f"Scenario: ${NAMES['SC1']}")) == (
                new == "6"
            )


async def test_a_quick_fix_renews_a_waiver(loans):
    feature = feature_of(loans, UC)
    edit(feature, blocks(feature.read_text(encoding="utf-8"))["SC5"], "")
    edit(feature, "Feature:", "# @uclens.waive: AC5 — by post\nFeature:")
    async with editor_on(loans) as editor:
        await editor.run("sync", feature)
        edit(loans / PRD, "Thủ thư được báo", "Công an được báo")
        editor.open(PRD)
        editor.open(feature)
        assert "out of date" in await verdict(editor)
        await editor.click(
            (await editor.actions(feature, "$# @uclens.waive"))["Renew the waiver of AC5"].command
        )
        assert "not run" in await verdict(editor)
