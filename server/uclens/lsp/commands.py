"""Registers the commands. Their code is imported on first use, off the event loop."""

import asyncio
from importlib import import_module
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from uclens.lsp.session import Session

NAMES = (
    "generateBdd",
    "choosePlatform",
    "showPlan",
    "sync",
    "approve",
    "generateCode",
    "generateTests",
    "cancel",
    "open",
)


def register(session: Session) -> None:
    commands: Any = None

    @session.server.feature(types.WORKSPACE_EXECUTE_COMMAND)
    async def execute(params: types.ExecuteCommandParams) -> Any:
        nonlocal commands
        name = params.command.removeprefix("uclens.")
        if name not in NAMES:
            raise JsonRpcInvalidParams(f"unknown command {params.command}")
        if commands is None:
            module = await asyncio.to_thread(import_module, "uclens.lsp.running")
            commands = commands or module.Commands(session)
        return await commands.execute(name, params.arguments[0] if params.arguments else None)

    # pygls advertises the commands that it has a function for; `execute` runs them all.
    for name in NAMES:
        session.server.command(f"uclens.{name}")(lambda *_arguments: None)
