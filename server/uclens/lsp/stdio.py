"""Serves over standard input and output.

pygls' own reader hands every header line and body to a thread and back: six round trips for a keystroke,
each behind whatever else the event loop has to do.
"""

import asyncio
import os
import re
import sys
import threading
from contextlib import suppress

from uclens.lsp.protocol import Protocol

_CONTENT_LENGTH = re.compile(rb"content-length:\s*(\d{1,18})\s", re.I)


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


def serve_stdio(protocol: Protocol) -> None:
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(protocol))


async def _serve(protocol: Protocol) -> None:
    output = _Output()
    protocol.set_writer(output)
    reading = asyncio.create_task(_read(_input(), protocol))
    reading.add_done_callback(lambda _task: protocol.ended.set())
    await protocol.ended.wait()
    output.close()
    if reading.done():
        reading.result()


async def _read(reader: asyncio.StreamReader, protocol: Protocol) -> None:
    """Until `exit`, or the end of the input. What has no length is passed over."""
    with suppress(asyncio.IncompleteReadError):
        while not protocol.ended.is_set():
            if length := _CONTENT_LENGTH.search(await reader.readuntil(b"\r\n\r\n")):
                protocol.receive(await reader.readexactly(int(length[1])))


def _input() -> asyncio.StreamReader:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=sys.maxsize)

    def feed() -> None:
        # A loop that has closed refuses the call.
        with suppress(RuntimeError):
            with suppress(OSError):
                while data := os.read(sys.stdin.fileno(), 1 << 16):
                    loop.call_soon_threadsafe(reader.feed_data, data)
            loop.call_soon_threadsafe(reader.feed_eof)

    # A thread, because on Windows the event loop cannot wait on standard input.
    threading.Thread(target=feed, daemon=True).start()
    return reader
