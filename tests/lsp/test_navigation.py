"""From criterion and rule to scenario to code and test, and back."""

from pathlib import Path

import pytest
from lsprotocol import types

from tests.support.command import LOYALTY, PAY, feature_of

CODE, TEST = "src/shop/limit.py", "tests/test_limit.py"


@pytest.fixture
def feature(generated, shop):
    """SC5 covers BR2, and has code and a test."""
    Path(CODE).write_text("# 🛒 @trace.implements=SHOP-12-UC1-SC5\n", encoding="utf-8")
    Path(TEST).write_text("# @trace.verifies=SHOP-12-UC1-SC5\n# @trace.verifies=SHOP-12-UC1\n")
    return feature_of(shop, "SHOP-12-UC1")


def described(editor, locations):
    return [
        (one.uri.rpartition(".")[2], editor.covered(one.uri, one.range).split(" ")[0]) for one in locations
    ]


async def definition(editor, path, marked):
    params = types.DefinitionParams(editor.named(path), editor.at(path, marked))
    return await editor.client.text_document_definition_async(params)


async def references(editor, path, marked):
    params = types.ReferenceParams(types.ReferenceContext(False), editor.named(path), editor.at(path, marked))
    return described(editor, await editor.client.text_document_references_async(params))


async def test_definitions_lead_from_code_to_scenario_to_rule(feature, editor):
    (scenario,) = await definition(editor, CODE, "UC1-S$C5")
    assert (scenario.uri, described(editor, [scenario])) == (editor.uri(feature), [("feature", "Scenario:")])
    line = feature.read_text(encoding="utf-8").split("\n")[scenario.range.start.line]
    for marked, tests in ((f"${line}", [TEST]), ("business_rules: SHOP-12-UC1-BR$2\n", [])):
        *found, rule = await definition(editor, feature, marked)
        assert [test.uri for test in found] == list(map(editor.uri, tests))
        assert (rule.uri, rule.range.start) == (editor.uri(PAY), editor.at(PAY, "| $SHOP-12-UC1-BR2 |"))
    (criterion,) = await definition(editor, PAY, "AC:** AC1, AC$2")
    assert criterion.range.start == editor.at(PAY, "**$AC2:**")
    (state,) = await definition(editor, feature, "Covers: S1:load$ing")
    assert "design-spec" in state.uri


async def test_references_lead_from_rule_to_scenario_to_code_and_test(feature, editor):
    code = [("py", "SHOP-12-UC1-SC5")] * 2
    in_prd = [("md", "SHOP-12-UC1-BR2"), ("md", "BR2")]
    assert await references(editor, PAY, "| SHOP-12-UC1-BR$2 |") == [*in_prd, ("feature", "Scenario:"), *code]
    assert await references(editor, feature, "scenario: SHOP-12-UC1-SC$5") == [
        in_prd[0],
        ("feature", "Scenario:"),
        *code,
    ]
    assert ("py", "SHOP-12-UC1") in await references(editor, PAY, "#### SHOP-12-UC$1")


async def test_a_hover_in_a_feature_shows_the_criterion(feature, editor):
    assert "Given a cart with 5 copies of a book" in await editor.hover(feature, "Covers: AC$2")


async def test_ids_complete(feature, editor):
    editor.type(PAY, "Today", "(SHOP-12-UC2-B")
    params = types.CompletionParams(editor.named(PAY), editor.at(PAY, "(SHOP-12-UC2-B$"))
    items = {item.label: item for item in await editor.client.text_document_completion_async(params)}
    assert editor.covered(editor.uri(PAY), items["SHOP-12-UC2-BR7"].text_edit.range) == "SHOP-12-UC2-B"
    assert items["AC7"].detail.startswith("If the shopper applies")
    params = types.CompletionParams(editor.named(feature), editor.at(feature, "Covers: AC$2"))
    labels = [item.label for item in await editor.client.text_document_completion_async(params)]
    assert (labels[:4], "AC4" in labels, "S1:loading" in labels) == (
        ["AC1", "AC2", "AC3", "SHOP-12-UC1-BR1"],
        False,
        True,
    )


async def test_use_cases_are_workspace_symbols_even_in_closed_files(editor):
    (symbol,) = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("dung diem"))
    assert (symbol.name, symbol.location.uri) == (
        "SHOP-15-UC2: Dùng điểm khi thanh toán",
        editor.uri(LOYALTY),
    )


async def test_the_view_and_the_status_bar(feature, editor):
    editor.type(PAY, "at most 5 copies of one", "at most 7 copies of one")
    pay, loyalty = (await editor.client.protocol.send_request_async("uclens/useCases", {})).prds
    assert [use_case.state for use_case in pay.useCases + loyalty.useCases] == ["out-of-date"] + [
        "up-to-date"
    ] * 4 + ["none"] * 2
    first = pay.useCases[0].features[0].scenarios[0]
    assert (first.id, first.verdict, first.reason) == ("SC1", "not-run", "")
    assert pay.useCases[0].detail == "BR2 changed"
    summary = await editor.client.protocol.send_request_async("uclens/summary", {"uri": editor.uri(PAY)})
    assert summary.text == "5 UCs · 232 lines · orchestrated"
