"""`uc` and a pasted copy's fix, through the real server."""

import pytest
from lsprotocol import types

from tests.checks.marked import problems_in
from tests.support import editor as editors
from tests.support.library import HEAD, RULES, write


def use_case(number, criterion, rule, words="The reader sees it"):
    return (
        f"### LIB-4-UC{number}: {words}\n\n**AC{criterion}:** {words} (LIB-4-UC{number}-BR{rule}).\n\n"
        f"{RULES}| BR{rule} | {words} |\n\n"
    )


THREE = HEAD + use_case(1, 1, 1) + use_case(2, 2, 2) + use_case(3, 3, 3)


@pytest.fixture
def complete(tmp_path, monkeypatch):
    """What takes the place of the last line of a text, if `uc` is offered there."""
    plain = editors.capabilities
    monkeypatch.chdir(tmp_path)

    async def offer(text, *, snippets=False):
        def capabilities(encoding):
            able = plain(encoding)
            item = types.ClientCompletionItemOptions(snippet_support=snippets)
            completion = types.CompletionClientCapabilities(completion_item=item)
            able.text_document = types.TextDocumentClientCapabilities(completion=completion)
            return able

        monkeypatch.setattr(editors, "capabilities", capabilities)
        path = write(tmp_path / "prd.md", text)
        *above, last = text.split("\n")
        async with editors.editor_on(tmp_path) as editor:
            editor.open(path)
            params = types.CompletionParams(editor.named(path), types.Position(len(above), len(last)))
            items = await editor.client.text_document_completion_async(params)
        return next((item.text_edit.new_text for item in items if item.label == "uc"), None)

    return offer


@pytest.mark.parametrize(
    ("before", "parts"),
    [
        (THREE, ["### LIB-4-UC4: Name", "**AC4:**", "| LIB-4-UC4-BR4 |"]),
        (HEAD, ["#### LIB-4-UC1: Name", "**AC1:**", "| LIB-4-UC1-BR1 |"]),
        (HEAD + use_case("01", 1, 1) + use_case("02", 2, 1), ["LIB-4-UC03:", "**AC3:**", "LIB-4-UC03-BR1 |"]),
        (f"{THREE}## Change Log\n\nDropped UC4, AC6 and BR8.\n\n", ["LIB-4-UC5:", "**AC7:**", "-BR9 |"]),
        (HEAD + use_case(1, 1, 1, "Bạn đọc được mượn"), ["LIB-4-UC2: Tên", "**Tác nhân:**"]),
    ],
)
async def test_uc_gives_a_use_case_with_free_ids_and_no_problem(complete, tmp_path, before, parts):
    text = await complete(f"{before}uc")
    assert [part for part in parts if part not in text] == []
    found = problems_in(write(tmp_path / "prd.md", before + text))
    assert [diagnostic for diagnostic in found if diagnostic.code.severity != "information"] == []


async def test_a_client_with_snippets_gets_tab_stops(complete):
    assert (await complete(f"{THREE}uc", snippets=True)).startswith("### LIB-4-UC4: ${1:Name}\n")


@pytest.mark.parametrize("text", [f"{THREE}As in uc", "# Notes\n\nuc"])
async def test_it_is_offered_only_on_a_line_of_its_own_in_a_prd(complete, text):
    assert await complete(text) is None


async def test_the_fix_of_a_pasted_copy_is_one_edit_of_the_workspace(tmp_path):
    path = write(tmp_path / "prd.md", THREE + use_case(3, 3, 3))
    line = types.Position(THREE.count("\n"), 0)
    async with editors.editor_on(tmp_path) as editor:
        editor.open(path)
        params = types.CodeActionParams(
            editor.named(path), types.Range(line, line), types.CodeActionContext([])
        )
        actions = await editor.client.text_document_code_action_async(params)
    (edits,) = next(action.edit.changes.values() for action in actions if action.edit)
    assert [edit.new_text for edit in edits] == ["LIB-4-UC4", "AC4", "LIB-4-UC4-BR4", "BR4"]
