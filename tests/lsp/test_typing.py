"""Lenses, diagnostics and hovers follow the unsaved text."""

import re
from pathlib import Path

import pytest
from lsprotocol import types

from tests.support.command import LOYALTY, PAY, edit, feature_of
from tests.support.editor import editor_on

GENERATE = "Generate BDD for this UC"


def plain(markdown):
    return re.sub(r"\\(.)", r"\1", markdown)


async def test_a_fourth_use_case_brings_its_lens_the_diagnostic_and_the_warning(editor):
    editor.open(
        "loans.md", "# Loans\n\n" + "".join(f"#### LIB-4-UC{n}: Case\n\nText.\n\n" for n in (1, 2, 3)) + "END"
    )
    assert await editor.diagnostics("loans.md") == []
    assert "Generate BDD for all 3 UCs" in await editor.lenses("loans.md", "# Loans")
    assert "Mode: single" in plain(await editor.hover("loans.md", "# Lo$ans"))
    editor.type("loans.md", "END", "#### LIB-4-UC4: Renew\n")
    lens, _more = (await editor.lenses("loans.md", "UC4")).values()
    assert (lens.title, lens.command, list(lens.arguments)) == (
        GENERATE,
        "uclens.generateBdd",
        [{"uri": editor.uri("loans.md"), "ucId": "LIB-4-UC4"}],
    )
    (found,) = await editor.diagnostics("loans.md")
    assert (found.code, found.severity) == ("too-many-use-cases", types.DiagnosticSeverity.Information)
    assert editor.covered(editor.uri("loans.md"), found.range) == "#### LIB-4-UC4: Renew"
    hover = plain(await editor.hover("loans.md", "UC4: Re$new"))
    for words in (
        "High complexity",
        "orchestrated",
        "Nothing needs doing",
        "Use cases: 4 (limit 3)",
        "Lines: 15 (limit 300)",
        "lines 15–15",
        "A sub-agent loads about",
        "Estimate",
    ):
        assert words in hover


async def test_the_hover_warns_of_a_use_case_with_many_criteria(editor):
    editor.type(PAY, "AC1, AC2, AC3", "AC1–AC11")
    assert "SHOP-12-UC1 has 11 criteria" in plain(await editor.hover(PAY, "#### SHOP-12-UC1$:"))
    assert "criteria, more than" not in plain(await editor.hover(PAY, "#### SHOP-12-UC2$:"))


async def test_markdown_that_is_no_prd_gets_nothing(editor):
    editor.open("CLAUDE.md", "# Notes\n\nSee SHOP-12-UC1 and AC1.\n" + "line\n" * 400)
    editor.type(PAY, "Today", "Now")
    await editor.diagnostics(PAY)
    assert (await editor.lenses("CLAUDE.md"), await editor.hover("CLAUDE.md", "SHOP-12-UC$1")) == ({}, None)
    assert editor.uri("CLAUDE.md") not in editor.published


async def test_changing_a_rule_marks_only_its_use_case(generated, editor):
    async def states():
        return [list(await editor.lenses(PAY, f"#### SHOP-12-UC{n}"))[1] for n in range(1, 6)]

    before = await states()
    assert all(re.fullmatch(r"○ not run: \d+ scenarios", state) for state in before)
    editor.type(PAY, "at least 200,000 VND |", "at least 300,000 VND |")
    assert await states() == [before[0], "⚠️ out of date: BR6 changed", *before[2:]]
    (stale,) = [found for found in await editor.diagnostics(PAY) if found.code == "stale-feature"]
    assert "UC2" in editor.covered(editor.uri(PAY), stale.range)
    await editor.click((await editor.lenses(PAY))["⚠️ out of date: BR6 changed"])
    (shown,) = editor.shown
    assert (shown.uri, shown.take_focus) == (editor.uri(feature_of(Path.cwd(), "SHOP-12-UC2")), True)
    editor.type(PAY, "at least 300,000 VND |", "at least 200,000 VND   |")
    assert await states() == before


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
async def test_ranges_and_edits_after_emoji_vietnamese_and_pasted_separators(shop, encoding):
    async with editor_on(shop, encoding) as editor:
        editor.open(LOYALTY)
        editor.type(LOYALTY, "**AC3:** ", "**AC3:** 🛒\u2028Đơn\x0c hà\u0300ng 👩‍👧 HERE ")
        editor.type(LOYALTY, "HERE", "BR66 và Xu")
        found = {
            one.code: editor.covered(editor.uri(LOYALTY), one.range)
            for one in await editor.diagnostics(LOYALTY)
        }
        assert found == {"unknown-reference": "BR66", "banned-term": "Xu"}
        editor.apply((await editor.actions(LOYALTY, "và $Xu"))["Change to “Điểm thưởng”"].edit)
        editor.type(LOYALTY, "BR66", "BR3")
        assert await editor.diagnostics(LOYALTY) == []
        assert "SHOP-15-UC1-BR3" in plain(await editor.hover(LOYALTY, "👩‍👧 BR$3 và Điểm thưởng"))


async def test_a_hover_keeps_the_prds_text_as_text(generated, editor):
    editor.type(
        PAY,
        "A cart has one discount code at a time",
        r"`[go](command:x)` <img2 src=x> \*a\* https://example.org",
    )
    hover = await editor.hover(PAY, "BR6, BR$7)")
    assert "[go](command:x) <img2 src=x> *a* https://example.org" in plain(hover)
    said, scenarios = hover.split("Its scenarios")
    assert not re.search(r"(?<!\\)[<\[:]", said)
    assert re.match(r":\s+• \[web SC\d+: Case", plain(scenarios))


async def test_changes_on_disk_are_picked_up(generated, editor, shop):
    assert "Update BDD" in await editor.lenses(PAY, "#### SHOP-12-UC1")
    path = feature_of(shop, "SHOP-12-UC1")
    path.unlink()
    edit(".agent/project-context.yaml", "platform: web", "max_use_cases: 9")
    events = [types.FileEvent(path.as_uri(), types.FileChangeType.Deleted)]
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))
    assert list(await editor.lenses(PAY, "#### SHOP-12-UC1")) == [GENERATE, "More…"]
    assert "Mode: single" in plain(await editor.hover(PAY, "#### SHOP-12-UC1$:"))


async def test_broken_settings_are_named_and_the_lenses_stay(shop):
    edit(".agent/project-context.yaml", "project:", "project: [")
    async with editor_on(shop) as editor:
        editor.open(PAY)
        (found,) = await editor.diagnostics(PAY)
        assert "project-context.yaml" in found.message
        assert GENERATE in await editor.lenses(PAY)
        assert await editor.run("generateBdd", PAY, offline=True) is None
        assert "not valid YAML" in editor.messages[-1]


async def test_an_editor_without_lenses_has_the_same_commands_as_code_actions(generated, editor):
    actions = await editor.actions(PAY, "#### SHOP-12-UC3$:")
    await editor.click((await editor.lenses(PAY, "#### SHOP-12-UC3"))["More…"])
    behind_more = {action.title for action in editor.questions[0].actions}
    assert "Generate BDD for another platform…" in behind_more
    assert {*await editor.lenses(PAY, "#### SHOP-12-UC3"), *behind_more} - {"More…"} == set(actions)
    assert list(actions["Update BDD"].command.arguments) == [{"uri": editor.uri(PAY), "ucId": "SHOP-12-UC3"}]
