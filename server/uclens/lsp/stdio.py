"""Serves over standard input and output.

pygls' own reader hands every header line and body to a thread and back: six round trips for a keystroke,
each behind whatever else the event loop has to do.
"""

import asyncio
import os
import sys
import threading
from contextlib import suppress

from pygls.io_ import run_async
from pygls.lsp.server import LanguageServer


class _Output:
    """Drops what is said once the editor has left, as by a run that is winding down.

    pygls would report the failed write to the editor, fail at that too, and never end.
    """

    def __init__(self) -> None:
        self._open = True

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        with suppress(OSError):
            while self._open and rest:
                rest = rest[os.write(sys.stdout.fileno(), rest) :]

    def close(self) -> None:
        self._open = False


def serve_stdio(server: LanguageServer) -> None:
    server.protocol.set_writer(_Output())
    # Each is a way for the editor to leave.
    with suppress(asyncio.IncompleteReadError, KeyboardInterrupt, SystemExit):
        asyncio.run(_serve(server))
    server.shutdown()  # type: ignore[no-untyped-call]


async def _serve(server: LanguageServer) -> None:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()

    def feed() -> None:
        # A loop that has closed refuses the call.
        with suppress(RuntimeError):
            with suppress(OSError):
                while data := os.read(sys.stdin.fileno(), 1 << 16):
                    loop.call_soon_threadsafe(reader.feed_data, data)
            loop.call_soon_threadsafe(reader.feed_eof)

    # A thread, because on Windows the event loop cannot wait on standard input.
    threading.Thread(target=feed, daemon=True).start()
    await run_async(threading.Event(), reader, server.protocol, error_handler=server.report_server_error)
