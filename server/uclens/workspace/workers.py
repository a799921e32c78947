"""Shares the work on many documents out among processes, one to a core."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context, parent_process
from typing import Any, TypeVar

from uclens.base.i18n import current_language, use_language

Item = TypeVar("Item")
Result = TypeVar("Result")

_log = logging.getLogger(__name__)
_work: Callable[[Any], Any]
"""In a worker, what it does with each item."""


def in_workers(work: Callable[[Item], Result], items: Sequence[Item], count: int) -> list[Result]:
    """Each worker gets a copy of `work`. Where workers fail, the result lacks the last items, or all."""
    results: list[Result] = []
    _log.info("%d workers share %d files", count, len(items))
    try:
        # As bytes, so that the next worker starts while this one still imports what `work` needs.
        given = work if _can_fork() else pickle.dumps(work), current_language(), gc.get_threshold()
        with ExitStack() as at_the_end:
            with _no_imports_from_the_working_folder():
                pool = ProcessPoolExecutor(
                    count, get_context("fork" if _can_fork() else "spawn"), _start, given
                )
                at_the_end.callback(pool.shutdown, cancel_futures=True)
                with _interrupts_held_back():
                    coming = pool.map(_do, items)
            results.extend(coming)
    except (OSError, NotImplementedError, BrokenExecutor) as error:
        _log.info("the workers ended with %s", type(error).__name__)
    return results


def _can_fork() -> bool:
    """Tell whether a worker can start as a copy of this process, which spares it the imports."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _no_imports_from_the_working_folder() -> Iterator[None]:
    """A worker starts as `python -c`, which would run a project's own `pickle.py`."""
    earlier = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        del os.environ["PYTHONSAFEPATH"]
        os.environ.update({} if earlier is None else {"PYTHONSAFEPATH": earlier})


@contextmanager
def _interrupts_held_back() -> Iterator[None]:
    """The workers inherit that, and so Ctrl+C prints no traceback from one that is still starting."""
    with ExitStack() as afterwards:
        if hasattr(signal, "pthread_sigmask"):
            earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            afterwards.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
        yield


def _start(work: bytes | Callable[[Any], Any], language: str, gc_threshold: tuple[int, int, int]) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    gc.set_threshold(*gc_threshold)
    use_language(language)
    _work = pickle.loads(work) if isinstance(work, bytes) else work


def _end_with_the_parent() -> None:
    """One that was killed sends no word to stop."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)
