"""The commands that write features and code."""

from pathlib import Path
from typing import Any

from uclens.commands.approve import approve
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.commands.generate_code import CodeOptions, generate_code
from uclens.commands.settle import mark_reviewed, take_suggestion, waive
from uclens.commands.sync import sync
from uclens.features.status import few
from uclens.i18n import _
from uclens.lsp.actions import prd_path_of
from uclens.lsp.argument import Argument
from uclens.lsp.conclusion import conclude
from uclens.lsp.editor import Editor
from uclens.runs.preflight import ask_platform

CODE_COMMANDS = ("generateCode", "generateTests")


async def write(name: str, argument: Argument, path: Path, editor: Editor) -> Any:
    session, projects = editor.session, editor.session.projects
    if name in ("sync", "syncAfterSave"):
        run = await sync(projects, [path], editor)
    elif name == "approve":
        run = await approve(projects, path, argument.uc_id, argument.platform, editor, yes=argument.yes)
    elif name == "takeSuggestion":
        run = await take_suggestion(projects, path, argument.sc_id, editor)
    elif name == "markReviewed":
        run = await mark_reviewed(projects, path, argument.sc_id, editor)
    elif name == "waive":
        title = _("Waive {id} on this platform").format(id=few(argument.ids))
        reason = await editor.type_in(title, _("Why does it need no scenario here?"))
        run = await waive(projects, path, argument.ids, reason, editor)
    elif name == "renewWaiver":
        run = await waive(projects, path, argument.ids, "", editor)
    elif name in CODE_COMMANDS:
        command: Any = "generate-code" if name == "generateCode" else "dev-gen-test"
        options = CodeOptions(
            command, argument.platform, argument.yes, verify=False if argument.yes else None
        )
        run = await generate_code(projects, path, argument.uc_id, options, editor)
    else:
        path = prd_path_of(session, path)
        platform = (
            await ask_platform(editor, argument.uc_id or path.name)
            if name == "choosePlatform"
            else argument.platform
        )
        flags = argument.model_dump(include={"offline", "yes", "force", "restore", "ask_first"})
        run = await generate_bdd(projects, [path], BddOptions(argument.named, platform, **flags), editor)
        session.failed.note(run)
        if session.is_extension:
            session.server.protocol.notify("uclens/failed", {"failed": session.failed.as_json()})
    editor.close()
    projects.refresh()
    if name == "syncAfterSave" and run.status == "complete":
        return None
    conclude(run, editor, wrote_scenarios=name in ("generateBdd", "choosePlatform"))
    return run.as_json()
