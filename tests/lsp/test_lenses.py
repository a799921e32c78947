"""A row of lenses has the next action, one state and More…, and fits half a window."""

import asyncio
import re
import shutil
from collections import defaultdict

import pytest
from lsprotocol import types

from tests.linking.conftest import library  # noqa: F401
from tests.linking.library import SPEC
from tests.support.command import PAY, edit, feature_of
from tests.support.editor import editor_on
from tests.support.extension import extension_on
from uclens.lsp.lenses import ROW_WIDTH, _cut

UC2, HEADING = "SHOP-12-UC2", "#### SHOP-12-UC2"


async def rows(editor, path):
    found = defaultdict(list)
    for lens in await editor.client.text_document_code_lens_async(types.CodeLensParams(editor.named(path))):
        shown = lens if lens.command else await editor.client.code_lens_resolve_async(lens)
        found[lens.range.start.line].append(shown.command.title)
    return list(found.values())


@pytest.mark.parametrize("language", ["en", "vi"])
async def test_no_row_has_more_than_three_or_is_too_wide(generated, shop, uclens, language):
    feature = feature_of(shop, UC2)
    questions = "".join(
        f"# @uclens.question: {on} — {'Why is that so? ' * 9}{n}\n"
        for n, on in enumerate(["BR4", "BR4", "—"])
    )
    edit(feature, "\n\nFeature:", f"\n{questions}\nFeature:")
    failed = [[str(shop / PAY), "SHOP-12-UC5", "app", "the service said " * 20, ""]]
    async with extension_on(shop, language=language, failed=failed) as editor:
        await editor.run("generateBdd", PAY, ucId=UC2, platform="system", offline=True, yes=True)
        editor.open(PAY)
        editor.open(feature)
        editor.type(PAY, "A code needs a subtotal", "A code wants a subtotal")
        editor.type(PAY, "A cart has one discount code", "A cart has a single discount code")
        shown = await rows(editor, PAY) + await rows(editor, feature)
    assert len(shown) > 15
    assert [row for row in shown if len(row) > 3 or len(" | ".join(row)) > ROW_WIDTH] == []


async def test_the_lenses_the_view_and_the_terminal_give_one_state(generated, shop, uclens):
    edit(PAY, "at least 200,000 VND |", "at least 300,000 VND |")
    state, feature = "⚠️ out of date: BR6 changed", feature_of(shop, UC2)
    async with extension_on(shop) as editor:
        editor.open(PAY)
        editor.open(feature)
        assert list(await editor.lenses(PAY, HEADING)) == ["Update BDD", state, "More…"]
        assert list(await editor.lenses(feature, "Feature:")) == ["Update BDD", state, "More…"]
        row = (await editor.client.protocol.send_request_async("uclens/useCases", {})).prds[0].useCases[1]
    assert (row.verdict, row.detail) == ("out-of-date", "BR6 changed")
    assert state in (await asyncio.to_thread(uclens, "trace", PAY)).out


async def test_a_reason_that_is_cut_stands_whole_in_the_tooltip(shop):
    cause = "$(zap) the credit balance is too low to reach the service"
    async with extension_on(shop, failed=[[str(shop / PAY), UC2, "web", cause, ""]]) as editor:
        editor.open(PAY)
        _generate, state, _more = (await editor.lenses(PAY, HEADING)).values()
    assert (state.title, state.tooltip) == ("❌ not generated", f"❌ not generated: {cause}")


@pytest.mark.parametrize(
    ("reason", "shown"),
    [
        ("partly tested (SC3, SC4)", "partly tested"),
        ("BR4, AC3, AC5 changed", "BR4, AC3,…"),
        ("description changed", ""),
        ("expected 5 copies, and got 6", "expected 5…"),
    ],
)
def test_a_reason_is_cut_only_where_the_rest_still_says_something(reason, shown):
    assert _cut(reason, 13) == shown


async def test_what_is_behind_more_needs_trust_as_it_does_elsewhere(shop, service):
    async with editor_on(shop, initialization_options={"trusted": False}) as editor:
        editor.open(PAY)
        assert (await editor.more(PAY, "# SHOP-12 Pay", "Show plan"))["mode"] == "orchestrated"
        assert await editor.more(PAY, "# SHOP-12 Pay", "Review the PRD") is None
        assert "not trusted" in editor.messages[-1]
    assert service.requests == []


async def test_a_scenario_and_its_rule_lead_to_each_other(generated, editor, shop):
    feature = feature_of(shop, UC2)
    hover = await editor.hover(PAY, "| SHOP-12-UC2-BR$7 |")
    address, line = re.search(r"\]\(<(.*?)#L(\d+)>\)", hover).groups()
    title = feature.read_text(encoding="utf-8").split("\n")[int(line) - 1]
    assert (address, title.split()[0]) == (editor.uri(feature), "Scenario:")
    editor.open(feature)
    covers = next(iter((await editor.lenses(feature, title)).values()))
    assert covers.title.startswith("Covers BR7")
    editor.answers.append("Open BR7")
    await editor.click(covers)
    (shown,) = editor.shown
    assert (shown.uri, shown.selection.start.line) == (
        editor.uri(PAY),
        editor.at(PAY, "$| SHOP-12-UC2-BR7").line,
    )


async def test_with_no_code_a_feature_goes_from_its_draft_to_approval_and_code(shop, service):
    shutil.rmtree(shop / "src")
    shutil.rmtree(shop / "tests")
    async with editor_on(shop) as editor:
        await editor.run("generateBdd", PAY, ucId=UC2, offline=True, yes=True)
        feature = feature_of(shop, UC2)
        assert list(await editor.lenses(feature, "Feature:"))[:2] == [
            "Update BDD",
            "⚠️ not covered: offline draft",
        ]
        for step in ("Update BDD", "Approve"):
            await editor.click((await editor.lenses(feature, "Feature:"))[step])
        assert next(iter(await editor.lenses(feature, "Feature:"))) == "Generate code"


async def test_with_code_and_tests_it_goes_from_a_run_to_linking(library):  # noqa: F811
    async def next_step():
        return next(iter(await editor.lenses(feature, "Feature:")))

    await asyncio.to_thread(library.uclens, "init", "--yes")
    async with editor_on(library.root) as editor:
        await editor.run("generateBdd", SPEC, offline=True, yes=True, platform="system")
        feature = library.feature()
        assert await next_step() == "Run tests"
        await asyncio.to_thread(library.test)
        await editor.run("sync", SPEC)
        assert await next_step() == "Link tests"
