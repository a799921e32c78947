"""The commands for product owners and manual testers."""

import asyncio
from pathlib import Path
from typing import Any, Literal

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from uclens.commands.answer import answered_text
from uclens.commands.export import export
from uclens.commands.mark import mark
from uclens.commands.trace import standing
from uclens.errors import InputError
from uclens.i18n import _
from uclens.living.page import page
from uclens.lsp.argument import Argument
from uclens.lsp.buffer import path_of
from uclens.lsp.conclusion import conclude
from uclens.lsp.editor import Editor
from uclens.project.project import Projects
from uclens.runs.frontend import FileChange


async def answer(argument: Argument, path: Path, editor: Editor) -> dict[str, bool]:
    """Only ever as the editor's own edit, so that it can be undone."""
    sentence = argument.answer or await editor.type_in(_("Answer in one sentence"), argument.question)
    project = editor.session.projects.of(path)
    prd = project.prd(path)
    if prd is None or path not in editor.session.documents:
        raise InputError(_("open the PRD to answer its questions"))
    text = answered_text(project, path, prd, argument.uc_id or "", argument.question, sentence)
    if not await editor.edit(FileChange(path, prd.text, text)):
        message = _("the editor did not take the edit; the answer was: {answer}")
        raise InputError(message.format(answer=sentence))
    return {"answered": True}


async def living_report(path: Path, editor: Editor) -> dict[str, str]:
    """Made on another thread, and so from a reading of its own, with the editor's unsaved text."""
    shared = editor.session.projects
    own = Projects(list(shared.folders))
    for unsaved in filter(shared.files.is_unsaved, shared.files.buffers):
        own.files.open(unsaved, shared.files.buffers[unsaved].text)
    editor.show_that_it_works()
    return {"html": await asyncio.to_thread(lambda: page(standing(own, [path])))}


def export_sheet(argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
    if (output := path_of(argument.output)) is None:
        raise JsonRpcInvalidParams("uclens.export: output: expected the address of a file")
    exported = export(editor.session.projects, [path], output)
    editor.report(exported.describe(), reveal=False)
    editor.message(
        exported.describe(), types.MessageType.Warning if exported.warnings else types.MessageType.Info
    )
    return {"count": exported.count, "warnings": exported.warnings}


async def mark_scenario(argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
    """Asks for the result, and for a note on a bad one, unless the argument has them."""
    result, note = argument.result, argument.note
    if result is None:
        result = await _chosen_result(argument.sc_id, editor)
        if result != "pass":
            note = await editor.type_in(argument.sc_id, _("What happened? You may leave this empty."))
    run = await mark(editor.session.projects, path, argument.sc_id, result, note, editor)
    editor.session.projects.refresh()
    conclude(run, editor)
    return run.as_json()


async def _chosen_result(sc_id: str, editor: Editor) -> Literal["pass", "fail", "blocked"]:
    results: dict[str | None, Literal["pass", "fail", "blocked"]] = {
        _("Passed"): "pass",
        _("Failed"): "fail",
        _("Blocked"): "blocked",
    }
    question = _("How did your test of {id} go?").format(id=sc_id)
    return results[await editor.choose(question, list(filter(None, results)))]
