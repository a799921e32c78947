"""A source file gets diagnostics and quick fixes, and nothing else."""

import asyncio

import pytest
from lsprotocol import types

from tests.lsp.test_watched_files import CHANGED, PRD, Served, background_work
from tests.support.command import PAY, feature_of
from tests.support.editor import editor_on
from tests.support.library import write
from uclens.lsp import diagnostics

TEST = "tests/test_cart.py"
CODE = "# 📚 @trace.verifies=SHOP-12-UC1-SC99\ndef test_cart(): ...\n"


@pytest.fixture
def drafted(shop, uclens):
    assert uclens("generate-bdd", PAY, "--offline", "--uc", "UC1").code == 0
    write(shop / TEST, CODE)


async def marked(editor, *ids):
    """Wait until just these ids have a diagnostic."""
    uri = editor.uri(TEST)

    def now():
        published = editor.published.get(uri)
        return published and tuple(editor.covered(uri, own.range) for own in published.diagnostics)

    await editor.until(lambda: now() == ids)


async def test_a_wrong_tag_is_fixed_with_no_document_open(drafted, shop):
    async with editor_on(shop) as editor:
        editor.open(TEST)
        await marked(editor, "SHOP-12-UC1-SC99")
        (fix,) = (await editor.actions(TEST, "SC$99")).values()
        editor.apply(fix.edit)
        await marked(editor)
        editor.type(TEST, "def ", "# @trace.verifies=SC1\ndef ")
        await marked(editor, "SC1")


async def test_it_follows_the_feature(drafted, editor, shop):
    feature = feature_of(shop, "SHOP-12-UC1")
    editor.open(TEST)
    editor.open(feature)
    await marked(editor, "SHOP-12-UC1-SC99")
    editor.type(feature, "scenario: SHOP-12-UC1-SC1\n", "scenario: SHOP-12-UC1-SC99\n")
    await marked(editor)
    editor.type(feature, "SC99", "SC1")
    await marked(editor, "SHOP-12-UC1-SC99")


async def test_the_rest_is_left_to_the_files_language(drafted, editor):
    editor.open(TEST)
    await marked(editor, "SHOP-12-UC1-SC99")
    place = editor.named(TEST), editor.at(TEST, "U$C1")
    assert await editor.lenses(TEST) == {}
    assert await editor.hover(TEST, "U$C1") is None
    assert await editor.actions(TEST, "def $test") == {}
    assert not await editor.client.text_document_completion_async(types.CompletionParams(*place))
    assert await editor.client.text_document_prepare_rename_async(types.PrepareRenameParams(*place)) is None


@pytest.fixture
def served(tmp_path, monkeypatch):
    """With a count of the times that it had the editor redraw."""
    monkeypatch.setattr(diagnostics, "_PAUSE", 0)
    (tmp_path / "own/.git").mkdir(parents=True)
    served = Served(tmp_path / "own")
    served.put("LIB-4.md", PRD)
    served.put(TEST, "assert 200")
    served.redraws = []
    served.session.redraw = lambda: served.redraws.append(True)
    return served


async def settled(served):
    """Tell whether the editor was told to redraw since the last call."""
    for _round in range(3):
        await asyncio.sleep(0.01)
        await background_work()
    count = len(served.redraws)
    served.redraws.clear()
    return count > 0


def open_in(served, path):
    item = types.TextDocumentItem(path.as_uri(), "", 1, path.read_text(encoding="utf-8"))
    served.protocol.handle_message(
        types.DidOpenTextDocumentNotification(types.DidOpenTextDocumentParams(item))
    )


@pytest.mark.parametrize("name", [TEST, "ignored/test_cart.py"])
async def test_a_change_on_disk_reaches_what_read_the_file(served, name):
    served.put(".gitignore", "ignored/")
    served.put(name, "assert 200")
    await served.start()
    workspace = served.session.workspace
    assert workspace.parsed(served.root / name, str.strip) == "assert 200"
    await settled(served)
    served.put(name, "assert 201")
    served.tell((name, CHANGED))
    assert workspace.parsed(served.root / name, str.strip) == "assert 201"
    assert await settled(served)


async def test_typing_in_a_source_file_redraws_nothing_until_it_is_saved(served):
    await served.start()
    open_in(served, served.root / "LIB-4.md")
    open_in(served, served.root / TEST)
    await settled(served)
    uri = (served.root / TEST).as_uri()
    change = types.TextDocumentContentChangeWholeDocument("assert 201")
    typed = types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, uri), [change])
    served.protocol.handle_message(types.DidChangeTextDocumentNotification(typed))
    assert not await settled(served)
    served.put(TEST, "assert 201")
    saved = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri))
    served.protocol.handle_message(types.DidSaveTextDocumentNotification(saved))
    assert await settled(served)


async def test_a_library_that_is_looked_at_is_neither_scanned_nor_fingerprinted(served, tmp_path):
    write(tmp_path / "library/json.py", "def loads(): ...")
    await served.start()
    open_in(served, tmp_path / "library/json.py")
    await settled(served)
    served.tell((TEST, CHANGED))
    await settled(served)
    library = served.session.workspace.of_folder(tmp_path / "library")
    assert (library.index.whole, library.records.code()) == (None, None)


@pytest.mark.parametrize("is_extension", [True, False])
async def test_only_the_extension_is_asked_for_source_files(served, is_extension):
    asked = []
    served.session.server.client_register_capability = lambda params: asked.extend(params.registrations)
    able = types.ClientCapabilities(
        types.WorkspaceClientCapabilities(
            did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
        ),
        types.TextDocumentClientCapabilities(
            types.TextDocumentSyncClientCapabilities(dynamic_registration=True)
        ),
    )
    params = types.InitializeParams(able, initialization_options={"extension": is_extension})
    served.protocol.handle_message(types.InitializeRequest(1, params))
    served.protocol.handle_message(types.InitializedNotification(types.InitializedParams()))
    methods = [own.method.removeprefix("textDocument/") for own in asked if own.id != "files"]
    assert methods == ["didOpen", "didChange", "didSave", "didClose", "codeAction"] * is_extension
