"""Code actions as bare commands, for editors that take no code action literals."""

from typing import Any

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcInvalidParams

from uclens.i18n import _
from uclens.lsp.buffer import path_of
from uclens.lsp.session import Session

APPLY_FIX = "uclens.applyFix"


def as_offered(
    session: Session, uri: str, actions: list[types.CodeAction]
) -> list[types.CodeAction] | list[types.Command]:
    """The actions, in the form that this editor takes."""
    if session.can("text_document.code_action.code_action_literal_support"):
        return actions
    commands = []
    for action in actions:
        if action.command:
            commands.append(action.command)
        elif session.can("workspace.apply_edit"):
            argument = {"uri": uri, "version": _version(session, uri), "edit": action.edit}
            commands.append(types.Command(title=action.title, command=APPLY_FIX, arguments=[argument]))
    return commands


async def apply_fix(session: Session, argument: Any) -> None:
    """Has the editor make the edit, unless the text has changed since the fix was offered."""
    try:
        edit = converters.get_converter().structure(argument["edit"], types.WorkspaceEdit)
        is_current = argument["version"] == _version(session, argument["uri"])
    except Exception:
        raise JsonRpcInvalidParams(f"{APPLY_FIX}: expected the argument of a code action") from None
    if is_current:
        await session.server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, "uclens"))
    else:
        session.speak()
        message = _("The text has changed. Ask for the fix again.")
        session.server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))


def _version(session: Session, uri: str) -> int | None:
    path = path_of(uri)
    return session.documents[path].version if path in session.documents else None
