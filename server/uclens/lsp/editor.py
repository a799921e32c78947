"""A run's questions and progress in an editor. Plain LSP is enough; our extension can do a little more."""

import asyncio
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from uclens.i18n import _
from uclens.llm.connection import Connection
from uclens.llm.provider import Provider
from uclens.lsp.access import Access
from uclens.lsp.session import Session
from uclens.runs.frontend import Dismissed, FileChange, Frontend, Memory
from uclens.runs.job import Job

_REMARK_WIDTH = 48
"""What half of a diff shows on a laptop, with the side bar open."""


class Button(NamedTuple):
    """One that our extension puts on a notification."""

    title: str
    command: str
    argument: dict[str, Any] | None = None


class Editor(Frontend):
    """The frontend of one editor command."""

    def __init__(self, session: Session, memory: Memory, *, needs_tools: bool = False) -> None:
        self.session, self.server, self.memory = session, session.server, memory
        self.jobs: list[Job] = []
        self._access = Access(self, needs_tools=needs_tools)
        self._command = asyncio.current_task()
        self._token: str | None = None
        self._begun = self._closed = self.declined = False

    async def request(self, method: str, params: Any) -> Any:
        """None if the client fails it. A request that we no longer wait for is withdrawn."""
        key = str(uuid4())
        try:
            return await self.server.protocol.send_request_async(method, params, msg_id=key)
        except JsonRpcException:
            return None
        except asyncio.CancelledError:
            self.server.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(key))
            raise

    def message(
        self, text: str, kind: types.MessageType = types.MessageType.Info, buttons: Sequence[Button] = ()
    ) -> None:
        """Other editors have the same commands as lenses."""
        text = self.session.with_short_paths(text)
        if buttons and self.session.is_extension:
            listed = [button._asdict() for button in buttons]
            self.server.protocol.notify("uclens/message", {"type": kind, "message": text, "buttons": listed})
        else:
            self.server.window_show_message(types.ShowMessageParams(kind, _without_links(text)))

    async def show(self, path: Path, line: int | None = None, *, take_focus: bool = True) -> None:
        """What a run has written opens without the focus, as the user may be typing by then."""
        if self.session.can("window.show_document.support"):
            place = None if line is None else types.Range(types.Position(line, 0), types.Position(line, 0))
            params = types.ShowDocumentParams(self.session.uri(path), take_focus=take_focus, selection=place)
            await self.request(types.WINDOW_SHOW_DOCUMENT, params)

    def report(self, text: str, *, reveal: bool) -> None:
        if self.session.is_extension:
            self.server.protocol.notify("uclens/report", {"text": text, "reveal": reveal})
        elif reveal:
            self.message(text)
        else:
            self.server.window_log_message(types.LogMessageParams(types.MessageType.Info, text))

    async def _ask(self, question: str, choices: list[str], kind: types.MessageType) -> str | None:
        actions = [types.MessageActionItem(choice) for choice in choices]
        params = types.ShowMessageRequestParams(kind, _without_links(question), actions)
        return getattr(await self.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params), "title", None)

    async def choose(self, question: str, choices: list[str]) -> str | None:
        if (answer := await self._ask(question, choices, types.MessageType.Info)) not in choices:
            raise Dismissed
        return answer

    async def type_in(self, title: str, prompt: str) -> str:
        """A line of text. Plain LSP has no way to ask for one, so other editors give none."""
        if not self.session.is_extension:
            return ""
        typed = await self.request("uclens/input", {"title": title, "prompt": _without_links(prompt)})
        if not isinstance(typed, str):
            raise Dismissed
        return typed

    async def confirm(self, question: str) -> bool:
        # A dialog takes the first line as its title, and a question begins or ends with what it asks.
        *details, last = lines = question.split("\n")
        text = question if lines[0].endswith("?") else "\n".join([last, *details])
        self.declined = await self._ask(text, [_("Continue"), _("Cancel")], types.MessageType.Warning) != _(
            "Continue"
        )
        return not self.declined

    async def review(self, title: str, changes: list[FileChange], *, ask: bool) -> bool:
        if not ask:
            self.say("\n".join(line for change in changes for line in change.diff()))
            return True
        if self.session.is_extension:
            files = [
                {"uri": self.session.uri(change.path), "before": change.before, "after": change.after}
                for change in changes
            ]
            *remarks, question = title.split("\n")
            params = {
                "title": question,
                "remarks": [fill(remark, _REMARK_WIDTH) for remark in remarks],
                "files": files,
            }
            self.declined = await self.request("uclens/review", params) is not True
            return not self.declined
        with tempfile.TemporaryDirectory(prefix="uclens-") as folder:
            path, text = (
                Path(folder, "review.diff"),
                "\n".join(line for change in changes for line in change.diff()),
            )
            path.write_text(text + "\n", encoding="utf-8")
            await self.show(path)
            shown = self.session.can("window.show_document.support")
            return await self.confirm(title if shown else f"{text}\n{title}")

    async def connection(self) -> Connection:
        return await self._access.connection()

    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"] | Provider:
        return await self._access.without_key(offline_possible=offline_possible)

    async def edit(self, change: FileChange) -> bool:
        document = self.session.documents.get(change.path)
        if (
            not (document and self.session.can("workspace.apply_edit"))
            or "\n".join(document.lines) != change.before
        ):
            return False
        end = types.Position(len(document.lines) - 1, self.session.units.count(document.lines[-1]))
        edits = [types.TextEdit(types.Range(types.Position(0, 0), end), change.after)]
        edit = types.WorkspaceEdit(changes={document.uri: edits})
        if self.session.can("workspace.workspace_edit.document_changes"):
            # With the version, the editor refuses the edit if the user has typed since.
            named = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
            edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(named, edits)])
        version = document.version
        answer = await self.request(
            types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(edit, "uclens")
        )
        applied = bool(getattr(answer, "applied", False))
        if applied and document.version == version:
            self.session.projects.files.edit(change.path, change.after)
        return applied

    def say(self, text: str) -> None:
        self.report(text, reveal=False)

    def progress(self, job: Job) -> None:
        session = self.session
        if job not in self.jobs:
            self.jobs.append(job)
        if job.state != "done" and job not in session.jobs:
            session.jobs.append(job)
        elif job.state == "done" and job in session.jobs:
            session.jobs.remove(job)
        session.redraw()
        self.show_that_it_works()
        if self._begun and self._token:
            done = sum(job.state == "done" for job in self.jobs)
            text = (
                f"{job.result.uc_id}: {job.detail}"
                if len(self.jobs) == 1
                else _("{done} of {count} done").format(done=done, count=len(self.jobs))
            )
            report = types.WorkDoneProgressReport(message=text, percentage=100 * done // len(self.jobs))
            self.server.work_done_progress.report(self._token, report)

    def show_that_it_works(self) -> None:
        """The editor then also offers to cancel the command."""
        if self._token is None and self.session.can("window.work_done_progress"):
            self._token = str(uuid4())
            self.session.spawn(self._begin(self._token))

    async def _begin(self, token: str) -> None:
        progress = self.server.work_done_progress
        with suppress(JsonRpcException):
            await progress.create_async(token)
            progress.begin(token, types.WorkDoneProgressBegin(title="uclens", cancellable=True, percentage=0))
            # Cancelling progress only cancels this future.
            progress.tokens[token].add_done_callback(lambda _future: self._command and self._command.cancel())
            self._begun = True
            if self._closed:
                self.close()

    def close(self) -> None:
        self._closed = True
        if self._begun and self._token:
            self._begun = False
            self.server.work_done_progress.end(self._token, types.WorkDoneProgressEnd())
        self.session.jobs[:] = [job for job in self.session.jobs if job not in self.jobs]
        self.session.changed()


def _without_links(text: str) -> str:
    """VS Code makes a link, even to a command, of `[text](target)` in a message."""
    return text.replace("](", "]\u200b(")
