"""Notices that the editor is gone, when something else keeps the server's input open."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_SECONDS_BETWEEN_LOOKS = 1.0

_log = logging.getLogger(__name__)


def find_editor(pid: int) -> "psutil.Process | None":
    """The process of this number, if it started the server, or was started by one that did.

    From another container or machine, the editor's number names no process here, or a stranger.
    """
    # Importing it with the rest would delay the first lens.
    import psutil

    with suppress(psutil.Error, ValueError):
        named, ancestors = psutil.Process(pid), psutil.Process().parents()
        # Every orphan and daemon is a child of process 1.
        if named in ancestors or (named.ppid() != 1 and named.parent() in ancestors):
            return named
    return None


def when_editor_ends(pid: int, act: Callable[[], None]) -> None:
    """`act` is called on the event loop, and never if the editor cannot be watched."""
    threading.Thread(target=_watch, args=(pid, asyncio.get_running_loop(), act), daemon=True).start()


def _watch(pid: int, loop: asyncio.AbstractEventLoop, act: Callable[[], None]) -> None:
    import psutil

    if (editor := find_editor(pid)) is None:
        _log.info("process %d is not the editor here, and is not watched", pid)
        return
    _log.info("the server ends with process %d", pid)
    with suppress(psutil.NoSuchProcess):
        while editor.is_running() and editor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    # A loop that has closed refuses the call.
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(act)
