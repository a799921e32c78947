"""Builds the language server, a feature to a module, and runs it."""

import gc
import linecache
import logging
import sys
from contextlib import suppress
from typing import Any, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from uclens import __version__
from uclens.base.i18n import speak_to_an_editor
from uclens.base.log import logging_to
from uclens.commands.table import editor_commands
from uclens.lsp import actions, diagnostics, lenses, navigation, rename, synchronisation, views
from uclens.lsp.actions import APPLY_FIX, apply_fix
from uclens.lsp.protocol import Protocol, serve_stdio
from uclens.lsp.session import Session


class EditorLog(logging.Handler):
    """Sends the log to the editor: always to our extension, for Show Log, and else with `serve --verbose`."""

    def __init__(self, session: Session, *, verbose: bool) -> None:
        super().__init__()
        self._session, self._verbose = session, verbose
        self.setFormatter(logging.Formatter("%(name)s: %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        if self._session.loop and (self._verbose or self._session.is_extension):
            params = types.LogMessageParams(types.MessageType.Info, self.format(record))
            # The scan of a project logs from its thread, and may outlive the loop.
            with suppress(RuntimeError):
                self._session.loop.call_soon_threadsafe(self._session.server.window_log_message, params)


def _register_commands(session: Session) -> None:
    commands = {f"uclens.{name}": command for name, command in editor_commands().items()}

    @session.server.feature(types.WORKSPACE_EXECUTE_COMMAND)
    async def execute(params: types.ExecuteCommandParams) -> Any:
        argument = params.arguments[0] if params.arguments else None
        if params.command == APPLY_FIX:
            return await apply_fix(session, argument)
        if params.command not in commands:
            raise JsonRpcInvalidParams(f"unknown command {params.command}")
        return await session.execute(commands[params.command], argument)

    @session.server.feature("uclens/modelWrote")
    def model_wrote(params: Any) -> None:
        if tell := session.writing.get(params.token):
            tell(params.characters)

    # pygls advertises the commands that it has a function for; `execute` runs them all.
    for command in (APPLY_FIX, *commands):
        session.server.command(command)(lambda *_arguments: None)


def create_session() -> Session:
    server = LanguageServer("uclens", __version__, protocol_cls=Protocol)
    session = Session(server)
    for feature in (synchronisation, lenses, diagnostics, actions, navigation, rename, views):
        feature.register(session)
    _register_commands(session)
    return session


def serve(*, verbose: bool) -> int:
    # attrs keeps the source of every method that it generated for lsprotocol, for debuggers.
    linecache.clearcache()
    speak_to_an_editor()
    session = create_session()
    # What the imports built lives for good, and need not be walked by a collection during a keystroke.
    gc.freeze()
    # A keystroke makes and drops thousands of objects, which by default would set off collections. The
    # middle generation is kept small, since a request that arrives while it is collected has to wait.
    gc.set_threshold(20_000, 1, 50)
    # Each message read or written hands the interpreter to any busy thread, by default for 5 ms.
    sys.setswitchinterval(0.001)
    protocol = cast("Protocol", session.server.protocol)
    with logging_to(EditorLog(session, verbose=verbose)):
        serve_stdio(protocol)
    return protocol.exit_status
