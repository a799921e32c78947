"""A language client that behaves like a plain editor, and remembers what it was shown."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

from tests.support.forked_server import forked_for

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


def capabilities(encoding):
    kinds = types.ClientCodeActionKindOptions([types.CodeActionKind.QuickFix])
    return types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        window=types.WindowClientCapabilities(
            work_done_progress=True, show_document=types.ShowDocumentClientCapabilities(support=True)
        ),
        workspace=types.WorkspaceClientCapabilities(apply_edit=True),
        text_document=types.TextDocumentClientCapabilities(
            hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown]),
            code_action=types.CodeActionClientCapabilities(
                code_action_literal_support=types.ClientCodeActionLiteralOptions(kinds)
            ),
        ),
    )


class Editor:
    def __init__(self, encoding):
        self.client = client = LanguageClient("test", "1")
        self.codec, self.width = CODECS[encoding]
        self.texts, self.versions, self.published = {}, {}, {}
        self.log = []
        self.messages, self.questions, self.answers, self.shown, self.progress = [], [], [], [], []

        # lsprotocol takes any code action that has a command for a bare command.
        converter = client.protocol._converter
        converter.register_structure_hook(
            types.Command | types.CodeAction, lambda data, _type: converter.structure(data, types.CodeAction)
        )

        def on(method, handler):
            client.feature(method)(lambda params: handler(params))

        on(
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
            lambda params: self.published.update({params.uri: params}),
        )
        on(types.WINDOW_SHOW_MESSAGE, lambda params: self.messages.append(params.message))
        on(types.WINDOW_LOG_MESSAGE, lambda params: self.log.append(params.message))
        on(types.WINDOW_WORK_DONE_PROGRESS_CREATE, lambda _params: None)
        on(types.PROGRESS, self.progress.append)
        on(
            types.WINDOW_SHOW_DOCUMENT,
            lambda params: self.shown.append(params) or types.ShowDocumentResult(True),
        )
        on(types.WINDOW_SHOW_MESSAGE_REQUEST, self._answer)
        on(types.WORKSPACE_APPLY_EDIT, self._apply)

    def _answer(self, params):
        self.questions.append(params)
        return types.MessageActionItem(self.answers.pop(0)) if self.answers else None

    def _apply(self, params):
        self.apply(params.edit)
        return types.ApplyWorkspaceEditResult(applied=True)

    @staticmethod
    def uri(path):
        """With a drive's letter in lower case, as editors and the server write it."""
        return Path(to_fs_path(Path(path).absolute().as_uri())).as_uri()

    def named(self, path):
        return types.TextDocumentIdentifier(self.uri(path))

    def open(self, path, text=None):
        uri = self.uri(path)
        self.texts[uri], self.versions[uri] = (
            Path(path).read_text(encoding="utf-8") if text is None else text,
            1,
        )
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "", 1, self.texts[uri]))
        )

    def save(self, path):
        Path(path).write_text(self.texts[self.uri(path)], encoding="utf-8")
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.named(path)))

    def text(self, uri):
        return self.texts.get(uri) or Path(to_fs_path(uri)).read_text(encoding="utf-8")

    def _position(self, text, offset):
        *above, line = text[:offset].split("\n")
        return types.Position(len(above), len(line.encode(self.codec)) // self.width)

    def _offset(self, text, position):
        lines = text.split("\n")
        start = lines[position.line].encode(self.codec)[: position.character * self.width].decode(self.codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(start)

    def at(self, path, marked):
        """The position of `$` in a piece of the file's text."""
        text = self.text(self.uri(path))
        return self._position(text, text.index(marked.replace("$", "")) + marked.index("$"))

    def covered(self, uri, place):
        text = self.text(uri)
        return text[self._offset(text, place.start) : self._offset(text, place.end)]

    def _change(self, uri, place, new):
        text = self.texts[uri]
        self.texts[uri] = (
            text[: self._offset(text, place.start)] + new + text[self._offset(text, place.end) :]
        )
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        change = types.TextDocumentContentChangePartial(place, new)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def type(self, path, old, new):
        uri = self.uri(path)
        start = self.texts[uri].index(old)
        self._change(
            uri, types.Range(*(self._position(self.texts[uri], at) for at in (start, start + len(old)))), new
        )

    def apply(self, edit):
        for uri, (change,) in edit.changes.items():
            self._change(uri, change.range, change.new_text)

    async def until(self, holds):
        async with asyncio.timeout(60):
            while not (result := holds()):
                await asyncio.sleep(0.01)
        return result

    async def diagnostics(self, path):
        """For the text as it is now."""
        uri = self.uri(path)
        await self.until(lambda: uri in self.published and self.published[uri].version == self.versions[uri])
        return list(self.published[uri].diagnostics)

    async def lenses(self, path, line_with=""):
        """The commands by title, on the lines that hold this text."""
        found = await self.client.text_document_code_lens_async(types.CodeLensParams(self.named(path)))
        lines = self.text(self.uri(path)).split("\n")
        shown = [lens for lens in found if line_with in lines[lens.range.start.line]]
        shown = [lens if lens.command else await self.client.code_lens_resolve_async(lens) for lens in shown]
        return {lens.command.title: lens.command for lens in shown}

    async def more(self, path, line_with, title):
        """Click the last More… above the lines that hold a text, and pick one of its actions."""
        self.answers.insert(0, title)
        return await self.click((await self.lenses(path, line_with))["More…"])

    async def hover(self, path, marked):
        found = await self.client.text_document_hover_async(
            types.HoverParams(self.named(path), self.at(path, marked))
        )
        return found and found.contents.value

    async def actions(self, path, marked):
        place = types.Range(self.at(path, marked), self.at(path, marked))
        params = types.CodeActionParams(self.named(path), place, types.CodeActionContext([]))
        return {action.title: action for action in await self.client.text_document_code_action_async(params)}

    def click(self, command, msg_id=None):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        return self.client.protocol.send_request_async(types.WORKSPACE_EXECUTE_COMMAND, params, msg_id=msg_id)

    def run(self, name, path, msg_id=None, **argument):
        command = types.Command(
            title="", command=f"uclens.{name}", arguments=[{"uri": self.uri(path)} | argument]
        )
        return self.click(command, msg_id)


@asynccontextmanager
async def _started_for(client):
    await client.start_io(sys.executable, "-m", "uclens", "serve", "--stdio", env=dict(os.environ))
    yield


@asynccontextmanager
async def editor_on(folder, encoding="utf-16", editor=None, *, forked=os.name == "posix", **initialize):
    """A test of the process itself, and of its pipes, turns `forked` off."""
    editor = editor or Editor(encoding)
    async with (forked_for if forked else _started_for)(editor.client):
        try:
            params = types.InitializeParams(capabilities(encoding), root_uri=folder.as_uri(), **initialize)
            editor.initialized = await editor.client.initialize_async(params)
            editor.client.initialized(types.InitializedParams())
            yield editor
        finally:
            if not editor.client.stopped:
                await editor.client.shutdown_async(None)
                editor.client.exit(None)
            await editor.client.stop()
