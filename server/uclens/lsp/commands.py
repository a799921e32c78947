"""Registers the commands."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from uclens.lsp.fix_commands import APPLY_FIX, apply_fix
from uclens.lsp.session import Session

NAMES = (
    "init",
    "import",
    "generateBdd",
    "choosePlatform",
    "showPlan",
    "review",
    "dismissFinding",
    "sync",
    "approve",
    "takeSuggestion",
    "markReviewed",
    "waive",
    "renewWaiver",
    "answer",
    "livingReport",
    "export",
    "mark",
    "generateCode",
    "generateTests",
    "test",
    "results",
    "cancel",
    "open",
)


def register(session: Session) -> None:

    @session.server.feature(types.WORKSPACE_EXECUTE_COMMAND)
    async def execute(params: types.ExecuteCommandParams) -> Any:
        argument = params.arguments[0] if params.arguments else None
        if params.command == APPLY_FIX:
            return await apply_fix(session, argument)
        name = params.command.removeprefix("uclens.")
        if name not in NAMES:
            raise JsonRpcInvalidParams(f"unknown command {params.command}")
        return await session.execute(name, argument)

    @session.server.feature("uclens/modelWrote")
    def model_wrote(params: Any) -> None:
        if tell := session.writing.get(params.token):
            tell(params.characters)

    # pygls advertises the commands that it has a function for; `execute` runs them all.
    for command in (APPLY_FIX, *(f"uclens.{name}" for name in NAMES)):
        session.server.command(command)(lambda *_arguments: None)
