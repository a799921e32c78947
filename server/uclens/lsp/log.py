"""Shows the log in the editor."""

import logging
from contextlib import suppress

from lsprotocol import types

from uclens.lsp.session import Session


class EditorLog(logging.Handler):
    """Our extension always gets the log, for Show Log; other editors do with `serve --verbose`."""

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
