"""Offers quick fixes and, for editors without lenses, each lens as a code action on its line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcInvalidParams

from uclens.base.diagnostics import Fix
from uclens.base.i18n import _
from uclens.lsp.buffers import path_of
from uclens.lsp.diagnostics import findings_in, to_diagnostic
from uclens.lsp.lenses import lenses
from uclens.lsp.menus import menu
from uclens.lsp.next_step import Action
from uclens.lsp.session import Session
from uclens.report.findings import FileDiagnostic
from uclens.workspace.feature_ref import ref_of_feature

APPLY_FIX = "uclens.applyFix"


def _as_offered(
    session: Session, uri: str, actions: list[types.CodeAction]
) -> list[types.CodeAction] | list[types.Command]:
    """Give the actions in the form that this editor takes: as they are, or as bare commands."""
    if session.can("text_document.code_action.code_action_literal_support"):
        return actions
    commands = []
    for action in actions:
        if action.command:
            commands.append(action.command)
        elif session.can("workspace.apply_edit"):
            argument = {"uri": uri, "version": session.version(path_of(uri)), "edit": action.edit}
            commands.append(_command(action.title, APPLY_FIX, argument))
    return commands


async def apply_fix(session: Session, argument: Any) -> None:
    """Have the editor make a fix's edit, unless the text has changed since the fix was offered."""
    try:
        edit = converters.get_converter().structure(argument["edit"], types.WorkspaceEdit)
        is_current = argument["version"] == session.version(path_of(argument["uri"]))
    except Exception:
        raise JsonRpcInvalidParams(f"{APPLY_FIX}: expected the argument of a code action") from None
    if is_current:
        await session.server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, "uclens"))
    else:
        session.speak()
        message = _("The text has changed. Ask for the fix again.")
        session.server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))


def register(session: Session) -> None:
    @session.server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    def code_action(params: types.CodeActionParams) -> list[types.CodeAction] | list[types.Command]:
        return _as_offered(session, params.text_document.uri, literals(params))

    def literals(params: types.CodeActionParams) -> list[types.CodeAction]:
        path = path_of(params.text_document.uri)
        if path is None:
            return []
        start, end = params.range.start, params.range.end
        lines = range(start.line, end.line + 1)
        actions = []
        for finding in findings_in(session, path):
            if finding.diagnostic.span.line in lines:
                actions += [_quick_fix(session, finding, fix) for fix in finding.diagnostic.fixes]
        if params.context.only and "" not in params.context.only:
            return [action for action in actions if action.kind in params.context.only]
        # Our extension has the lenses and the palette, and would show a light bulb on each of their lines.
        fixes = [(fix.command.command, fix.command.arguments) for fix in actions if fix.command]
        for title, command, argument, _detail in (
            () if session.is_extension else _of_lenses(session, path, lines)
        ):
            # An open question has its quick fix already.
            if (command, [argument]) not in fixes and title not in (action.title for action in actions):
                actions.append(types.CodeAction(title, command=_command(title, command, argument)))
        return actions


def _of_lenses(session: Session, path: Path, lines: range) -> Iterator[Action]:
    """Yield the actions of the lenses on some lines, with each menu's own in its place."""
    for _line, lens in lenses(session, path, lines):
        if lens.command == "uclens.more" and (own := lens.argument):
            yield from menu(
                session, path, own.get("ucId", ""), own.get("scId", ""), own.get("line"), own.get("ids", [])
            )
        elif lens.command:
            yield lens


def _command(title: str, name: str, argument: object) -> types.Command:
    return types.Command(title=title, command=name, arguments=[argument])


def _quick_fix(session: Session, finding: FileDiagnostic, fix: Fix) -> types.CodeAction:
    path = finding.path
    action = types.CodeAction(
        fix.title, kind=types.CodeActionKind.QuickFix, diagnostics=[to_diagnostic(session, finding)]
    )
    if fix.waives and (session.is_extension or not fix.span):
        argument: dict[str, object] = {"uri": session.uri(path), "ids": [fix.waives]}
        action.command = _command(fix.title, fix.command or "uclens.waive", argument)
    elif fix.span:
        place = session.location(path, fix.span).range
        if fix.lines > 1:
            place = types.Range(place.start, types.Position(fix.span.line + fix.lines, 0))
        edits = [types.TextEdit(place, fix.text)]
        edits += [types.TextEdit(session.location(path, edit.span).range, edit.text) for edit in fix.also]
        action.edit = types.WorkspaceEdit(changes={session.uri(path): edits})
    elif fix.finding:
        action.command = _command(fix.title, fix.command, {"uri": session.uri(path), "finding": fix.finding})
    elif fix.question:
        asked = {"uri": session.uri(path), "ucId": fix.uc_id, "question": fix.question}
        action.command = _command(fix.title, fix.command, asked)
    elif fix.uc_id:
        argument = {
            "uri": session.uri(prd_path_of(session, path)),
            "ucId": fix.uc_id,
            "platform": fix.platform,
        }
        argument |= {"restore": True} if fix.restores else {}
        action.command = _command(fix.title, fix.command, argument)
    else:
        action.command = _command(fix.title, fix.command, {"uri": session.uri(path)})
    return action


def prd_path_of(session: Session, path: Path) -> Path:
    """Give the path of a feature's PRD. For any other file, give its own path."""
    ref = ref_of_feature(session.workspace.of(path), path) if path.suffix == ".feature" else None
    return ref.prd_path if ref else path
