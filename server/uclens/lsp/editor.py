"""The `Frontend` for editors: finds a model for a run, and shows its questions, progress and outcome.

It works with any LSP client, and uses the `uclens/…` messages only with our extension.
"""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from uclens.agents.frontend import FileChange, Frontend, Memory
from uclens.agents.job import Job
from uclens.agents.llm.editor import EditorProvider, EditorReply
from uclens.agents.llm.provider import ANTHROPIC, Connection, Provider
from uclens.base.errors import Declined, Dismissed
from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.lsp.session import Session

_FULL_WIDTH = 84
"""The columns that an editor shows on a laptop, with the side bar and the minimap."""
_HALF_WIDTH = 44
"""The columns that half of a diff shows on a laptop, with the side bar open."""
_LONGEST_TITLE = 100
"""The characters that a dialog shows whole in its title. A longer question goes in its body."""
_LENS_EXCHANGE = 0.015
"""The seconds in which an editor that was sent a list of lenses asks for their states."""
_MOST_EXCHANGES = 3
"""How many of those a run waits for in a row, so that typing cannot hold it up for good."""


class Access:
    """Connects one command to a language model: with an API key, or through the editor's own models.

    Only our extension supplies settings, a stored key or the editor's models.
    """

    def __init__(self, editor: "Editor", *, needs_tools: bool) -> None:
        self._editor, self._session, self._needs_tools = editor, editor.session, needs_tools
        self._settings: Any = None
        self._own_model = ""

    async def connection(self) -> Connection:
        if self._session.is_extension:
            self._settings = await self._editor.request("uclens/settings", {})
        # An empty key, unlike none, keeps the SDK from looking for one in the environment.
        key = self._setting("apiKey") or ("" if self._setting("withoutEnvironmentKey") else None)
        model, jobs = self._own_model or self._setting("model"), self._setting("jobs")
        self._session.model = model or ""
        self._session.provider = ANTHROPIC if self._own_model else self._setting("provider")
        at_once = max(1, int(jobs)) if jobs else None
        return Connection(key, self._setting("baseUrl"), model, at_once, self._setting("provider"))

    def _setting(self, name: str) -> Any:
        return getattr(self._settings, name, None) or None

    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"] | EditorProvider:
        models = await self._models()
        if chosen := next((model for model in models if model.chosen), None):
            return self._provider(chosen)
        keep_key, set_key, offline = _("Use the stored key"), _("Set API Key"), _("Draft offline")
        offered = {_("Use {model}").format(model=_name(model)): model for model in models}
        choices = {}
        if self._setting("keyWithoutAddress"):
            choices[keep_key] = _("From now on it is sent to this address only.")
        if self._session.is_extension:
            choices[set_key] = _("Claude does the work. The key stays in the editor's secret storage.")
        if offline_possible:
            choices[offline] = _("No model, nothing is sent: a rough draft made of the document's own words.")
        choices |= dict.fromkeys(
            offered, _("A model of your editor's, paid by its own plan. It needs no key.")
        )
        by_hand = _("Go on without a model")
        if self._editor.without_a_model:
            choices[by_hand] = _("Test the scenarios by hand, and mark each as passed or failed.")
        question = self._question(offline_possible=offline_possible)
        if not choices:
            raise Declined(one_line(question))
        answer = await self._editor.pick(question, choices)
        if answer == offline:
            return "offline"
        if answer == by_hand and self._editor.without_a_model:
            await self._editor.without_a_model()
            raise Dismissed
        if answer in offered:
            self._session.server.protocol.notify("uclens/modelChosen", {"id": offered[answer].id})
            return self._provider(offered[answer])
        method = "uclens/keepApiKey" if answer == keep_key else "uclens/setApiKey"
        if not await self._editor.request(method, {"address": self._setting("address")}):
            raise Dismissed
        return "retry"

    def _question(self, *, offline_possible: bool) -> str:
        """Say which key is lacking and, on a second line, what the user can do."""
        if self._setting("keyWithoutAddress"):
            question = _("The stored API key has no address yet. Is it for {address}?")
        elif self._setting("withoutEnvironmentKey") or self._setting("keyForAnotherAddress"):
            question = _("uclens has no API key that was entered for {address}.")
        else:
            question = _("uclens has no Anthropic API key.")
        if not self._session.is_extension:
            advice = _("Set ANTHROPIC_API_KEY and restart the editor.")
            if offline_possible:
                advice += " " + _("An offline draft is made of the document's own words, with no model.")
        elif self._needs_tools:
            advice = _("Code and tests need one; the editor's own models cannot write them.")
        elif offline_possible:
            advice = ""
        else:
            advice = _("This step needs a model.")
        return f"{question.format(address=self._setting('address'))}\n{advice}".strip()

    async def _models(self) -> list[Any]:
        if self._needs_tools or not self._session.is_extension:
            return []
        return getattr(await self._editor.request("uclens/models", {}), "models", [])

    def _provider(self, model: Any) -> EditorProvider:
        self._own_model = self._session.model = _name(model)
        self._session.provider = ANTHROPIC  # Its name has no price as it is, and needs no cloud's before it.
        return EditorProvider(self._own_model, partial(self._send, model.id))

    async def _send(self, model_id: str, prompt: str, writing: Callable[[int], None]) -> EditorReply:
        token, context = str(uuid4()), copy_context()
        # In this command's context, which holds its language.
        self._session.writing[token] = lambda characters: context.run(writing, characters)
        try:
            params = {"id": model_id, "prompt": prompt, "token": token}
            reply = await self._editor.request("uclens/askModel", params)
        finally:
            del self._session.writing[token]
        if reply is None:
            return EditorReply(failure="other")
        return EditorReply(*(getattr(reply, name, "") for name in ("text", "failure", "detail")))


def _name(model: Any) -> str:
    """Return `name (vendor)` for one of the editor's models.

    The vendor keeps it from being taken for a model whose price we know.
    """
    return one_line(f"{model.name} ({model.vendor})")


class Button(NamedTuple):
    """A button that our extension puts on a notification."""

    title: str
    command: str
    argument: dict[str, Any] | None = None


class Editor(Frontend):
    """The frontend of one editor command."""

    def __init__(self, session: Session, memory: Memory, *, needs_tools: bool = False) -> None:
        self.session, self.server, self.memory = session, session.server, memory
        self.jobs: list[Job] = []
        self.without_a_model: Callable[[], Awaitable[None]] | None = None
        """What the user may do instead, if this command needs a model and they have none."""
        self._access = Access(self, needs_tools=needs_tools)
        self._command = asyncio.current_task()
        self._token: str | None = None
        self._begun = self._closed = self.declined = False

    def can_ask(self) -> bool:
        return True

    async def request(self, method: str, params: Any) -> Any:
        """Ask the client, and give None if it fails. A request that we no longer wait for is withdrawn."""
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
        """Show a notification. Only our extension gets the buttons; other editors have them as lenses."""
        text = self.session.with_short_paths(text)
        if buttons and self.session.is_extension:
            listed = [button._asdict() for button in buttons]
            self.server.protocol.notify("uclens/message", {"type": kind, "message": text, "buttons": listed})
        else:
            self.server.window_show_message(types.ShowMessageParams(kind, _without_links(text)))

    async def show(self, path: Path, line: int | None = None, *, take_focus: bool = True) -> None:
        """Open a file in the editor.

        What a run has written opens without the focus, as the user may be typing by then.
        """
        if self.session.can("window.show_document.support"):
            place = None if line is None else types.Range(types.Position(line, 0), types.Position(line, 0))
            params = types.ShowDocumentParams(self.session.uri(path), take_focus=take_focus, selection=place)
            await self.request(types.WINDOW_SHOW_DOCUMENT, params)
            # A split of the window takes the focus for a moment, and VS Code then drops a pending redraw.
            self.session.redraw()

    def report(self, text: str, *, reveal: bool) -> None:
        """Write a text to our extension's output panel, which `reveal` brings into view.

        Other editors get it as a notification with `reveal`, and otherwise in their log.
        """
        if self.session.is_extension:
            self.server.protocol.notify("uclens/report", {"text": text, "reveal": reveal})
        elif reveal:
            self.message(text)
        else:
            self.server.window_log_message(types.LogMessageParams(types.MessageType.Info, text))

    async def _ask(self, question: str, choices: list[str], kind: types.MessageType) -> str | None:
        if self.session.is_extension and len(choices) > 1 and len(question.split("\n")[0]) > _LONGEST_TITLE:
            question = f"uclens\n{question}"
        actions = [types.MessageActionItem(choice) for choice in choices]
        params = types.ShowMessageRequestParams(kind, _without_links(question), actions)
        return getattr(await self.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params), "title", None)

    async def choose(self, question: str, choices: list[str]) -> str | None:
        if (answer := await self._ask(question, choices, types.MessageType.Info)) not in choices:
            raise Dismissed
        return answer

    async def pick(self, question: str, choices: dict[str, str]) -> str | None:
        if not self.session.is_extension:
            return await self.choose(one_line(question), list(choices))
        items = [{"label": label, "detail": detail} for label, detail in choices.items()]
        label = await self.request("uclens/pick", {"question": question, "items": items})
        if not isinstance(label, str) or label not in choices:
            raise Dismissed
        return label

    async def type_in(self, title: str, prompt: str) -> str:
        """Ask for a line of text. Plain LSP has no way to, so other editors give an empty one."""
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

    async def review(self, title: str, changes: list[FileChange], *, ask: bool, in_words: str = "") -> bool:
        if not ask:
            self.say(in_words or _diff_of(changes))
            return True
        if self.session.is_extension:
            files = [
                {"uri": self.session.uri(change.path), "before": change.before, "after": change.after}
                for change in changes
            ]
            *remarks, question = title.split("\n")
            params = {
                "title": question,
                "remarks": [_wrapped(own, _HALF_WIDTH) for own in remarks],
                "files": files,
            }
            if in_words:
                params |= {"remarks": [_wrapped(in_words, _FULL_WIDTH)], "files": []}
            if self in self.session.stages:
                self.stage(_("Waiting for you to accept or reject…"))
            self.declined = await self.request("uclens/review", params) is not True
            return not self.declined
        with tempfile.TemporaryDirectory(prefix="uclens-") as folder:
            path, text = Path(folder, "review.diff"), _diff_of(changes)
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
            self.session.workspace.edit(change.path, change.after)
        return applied

    async def give_way(self) -> None:
        """Let requests in. An editor that got its lenses asks for their states next, so wait for that too."""
        await super().give_way()
        for _exchange in range(_MOST_EXCHANGES):
            if (left := self.session.lenses_listed_at + _LENS_EXCHANGE - time.monotonic()) <= 0:
                return
            await asyncio.sleep(left)
            await super().give_way()

    def say(self, text: str) -> None:
        self.report(text, reveal=False)

    def stage(self, text: str) -> None:
        self.say(text)
        self.session.stages[self] = text
        self._show_progress()

    def progress(self, job: Job) -> None:
        session = self.session
        if job not in self.jobs:
            self.jobs.append(job)
        if job.state != "done" and job not in session.jobs:
            session.jobs.append(job)
        elif job.state == "done" and job in session.jobs:
            session.jobs.remove(job)
        self._show_progress()

    def _show_progress(self) -> None:
        self.session.redraw()
        self.show_that_it_works()
        if self._begun and self._token:
            # VS Code drops a report with no percentage, once the progress has begun with one.
            message, percentage = self._progress()
            report = types.WorkDoneProgressReport(message=message, percentage=percentage)
            self.server.work_done_progress.report(self._token, report)

    def _progress(self) -> tuple[str | None, int]:
        """Say what the command is doing, and what percentage of its jobs is done."""
        done, parts = sum(job.state == "done" for job in self.jobs), [self.session.stages.get(self, "")]
        if len(self.jobs) > 1:
            parts.append(_("{done} of {count} done").format(done=done, count=len(self.jobs)))
        elif self.jobs and self.jobs[0].detail:
            parts.append(f"{self.jobs[0].result.uc_id}: {self.jobs[0].detail}")
        return " ".join(filter(None, parts)) or None, 100 * done // max(1, len(self.jobs))

    def show_that_it_works(self) -> None:
        """Start the editor's display of progress, which also offers to cancel the command."""
        if self._token is None and self.session.can("window.work_done_progress"):
            self._token = str(uuid4())
            self.session.spawn(self._begin(self._token))

    async def _begin(self, token: str) -> None:
        progress = self.server.work_done_progress
        with suppress(JsonRpcException):
            await progress.create_async(token)
            progress.begin(token, types.WorkDoneProgressBegin("uclens", cancellable=True, percentage=0))
            # Cancelling progress only cancels this future.
            progress.tokens[token].add_done_callback(lambda _future: self._command and self._command.cancel())
            self._begun = True
            if self._closed:
                self.close()
            else:
                # VS Code shows no message that comes with the beginning.
                self._show_progress()

    def close(self) -> None:
        self._closed = True
        self.session.stages.pop(self, None)
        if self._begun and self._token:
            self._begun = False
            self.server.work_done_progress.end(self._token, types.WorkDoneProgressEnd())
        self.session.jobs[:] = [job for job in self.session.jobs if job not in self.jobs]
        self.session.changed()


def _wrapped(remark: str, width: int) -> str:
    """Break each line of a remark to fit a width, keeping its indent."""
    lines = []
    for line in remark.split("\n"):
        indent = " " * (len(line) - len(line.lstrip()))
        lines.append(fill(line, width, subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(lines)


def _diff_of(changes: list[FileChange]) -> str:
    lines: list[str] = []
    for change in changes:
        lines += change.diff()
    return "\n".join(lines)


def _without_links(text: str) -> str:
    """Break each `[text](target)`, of which VS Code would make a link, even to a command, in a message."""
    return text.replace("](", "]\u200b(")
