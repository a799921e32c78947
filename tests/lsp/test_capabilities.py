"""An editor gets only the forms that it says it takes."""

from pathlib import Path

import pytest

from tests.support.wire import document, wire_to

PRD = "LIB-4-loans.md"
TEXT = """# LIB-4 Loans

#### LIB-4-UC1: Borrow

**AC1:** When a reader borrows, the reader sees the due date (in red). _(BR: BR2)_

| ID | Business Rule |
|---|---|
| BR1 | A loan lasts 14 days |
"""
WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 9, "character": 0}}
APPLIES_EDITS = {"workspace": {"applyEdit": True}}
LITERALS = {
    "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}}
}


@pytest.fixture
async def offering(tmp_path, monkeypatch):
    """Starts a server for an editor with these capabilities, and opens the PRD."""
    monkeypatch.chdir(tmp_path)
    Path(PRD).write_text(TEXT, encoding="utf-8")
    async with wire_to() as wire:

        async def start(capabilities):
            await wire.initialize(tmp_path, capabilities)
            wire.open(PRD)
            return wire

        yield start


async def actions(wire, **context):
    params = document(PRD) | {"range": WHOLE, "context": {"diagnostics": []} | context}
    return await wire.result("textDocument/codeAction", params)


async def first_fix(wire):
    fix, *_others = await actions(wire, only=["quickfix"])
    return {"command": fix["command"], "arguments": fix["arguments"]}


@pytest.mark.parametrize(
    ("hover", "kind", "text"),
    [
        ({}, "plaintext", "(in red)."),
        ({"contentFormat": ["plaintext"]}, "plaintext", "(in red)."),
        ({"contentFormat": ["markdown", "plaintext"]}, "markdown", r"\(in red\)\."),
    ],
)
async def test_a_hover_is_markdown_only_if_that_is_offered(offering, hover, kind, text):
    wire = await offering({"textDocument": {"hover": hover}})
    found = await wire.result("textDocument/hover", document(PRD) | {"position": {"line": 4, "character": 3}})
    assert found["contents"]["kind"] == kind
    assert text in found["contents"]["value"]


async def test_with_literals_a_fix_carries_its_edit(offering):
    fix, *_others = await actions(await offering(LITERALS), only=["quickfix"])
    assert set(fix) == {"title", "kind", "diagnostics", "edit"}


async def test_without_literals_every_action_is_a_command(offering):
    found = await actions(await offering(APPLIES_EDITS))
    assert {frozenset(action) for action in found} == {frozenset({"title", "command", "arguments"})}
    assert {"uclens.applyFix", "uclens.generateBdd"} <= {action["command"] for action in found}


async def test_a_fix_as_a_command_has_the_editor_make_the_edit(offering):
    wire = await offering(APPLIES_EDITS)
    wire.send(id="fix", method="workspace/executeCommand", params=await first_fix(wire))
    request = await wire.told("workspace/applyEdit")
    ((edit,),) = request["params"]["edit"]["changes"].values()
    assert (edit["range"]["start"]["line"], edit["newText"]) == (4, "BR1")
    wire.send(id=request["id"], result={"applied": True})
    assert (await wire.answer("fix"))["result"] is None


async def test_a_fix_for_an_older_text_is_not_made(offering):
    wire = await offering(APPLIES_EDITS)
    fix = await first_fix(wire)
    newer = document(PRD)["textDocument"] | {"version": 2}
    wire.notify("textDocument/didChange", {"textDocument": newer, "contentChanges": [{"text": f"\n{TEXT}"}]})
    await wire.result("workspace/executeCommand", fix)
    assert "has changed" in (await wire.told("window/showMessage"))["params"]["message"]
    assert "workspace/applyEdit" not in [message.get("method") for message in wire.unread]


async def test_an_editor_that_can_make_no_edit_is_offered_none(offering):
    commands = [action["command"] for action in await actions(await offering({}))]
    assert "uclens.generateBdd" in commands
    assert "uclens.applyFix" not in commands


@pytest.mark.parametrize(("symbol", "kind"), [({}, 12), ({"symbolKind": {"valueSet": [12, 24]}}, 24)])
async def test_a_symbol_has_a_kind_that_the_editor_knows(offering, symbol, kind):
    wire = await offering({"workspace": {"symbol": symbol}})
    assert [found["kind"] for found in await wire.result("workspace/symbol", {"query": ""})] == [kind]
