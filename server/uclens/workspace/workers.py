"""Shares the work on many documents out among processes, one to a core, where that is worth it.

Most imports are inside functions. Only a large project should pay for `multiprocessing`. And a spawned worker
imports this module before it has read all that it is sent, which holds up the start of the next one.
"""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from uclens.base.errors import InputError
from uclens.base.i18n import current_language, use_language

if TYPE_CHECKING:
    from uclens.workspace.workspace import Workspace

T = TypeVar("T")

_BYTES_FOR_A_WORKER = 250_000
"""How much Markdown is worth a worker: about ten PRDs, whose reading takes longer than its start."""
_MOST_WORKERS = 8

_log = logging.getLogger(__name__)
_work: Callable[[Path], Any]
"""What a worker does with each document. It is set only in a worker."""


def shared_out(
    workspace: "Workspace", documents: list[Path], work: Callable[["Workspace", Path], T], cores: int
) -> dict[Path, T]:
    """Run `work` on the documents in worker processes, and return the results by path.

    The result is empty if there is too little work for two workers, and lacks documents that failed. The
    caller must process the missing ones itself.
    """
    from uclens.workspace.files import size_of
    from uclens.workspace.workspace import Workspace

    size = sum(map(size_of, documents))
    count = min(cores, _MOST_WORKERS, len(documents) // 2, size // _BYTES_FOR_A_WORKER)
    if count < 2:
        return {}
    fresh = Workspace(workspace.folders)
    for project in dict.fromkeys(map(workspace.of, documents)):
        copy = fresh.of_folder(project.root)
        copy.index.whole, copy.code = project.index.complete(), project.read_code()
    return _in_workers(partial(work, fresh), documents, count)


def _in_workers(work: Callable[[Path], T], documents: list[Path], count: int) -> dict[Path, T]:
    """Run `work` on the documents in a pool of `count` processes, and return the results by path.

    If the pool fails, only the results collected so far are returned.
    """
    import pickle
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    results: dict[Path, T] = {}
    _log.info("%d workers share %d files", count, len(documents))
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
                    coming = pool.map(_do, documents)
            for result in coming:
                results |= result
    except (OSError, NotImplementedError, BrokenExecutor) as error:
        _log.info("the workers ended with %s", type(error).__name__)
    return results


def _can_fork() -> bool:
    """Tell whether a worker can start as a copy of this process, which spares it the imports."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _no_imports_from_the_working_folder() -> Iterator[None]:
    """Keep the working folder off the import path of new workers.

    A worker starts as `python -c`, which would run a project's own `pickle.py`.
    """
    earlier = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        del os.environ["PYTHONSAFEPATH"]
        os.environ.update({} if earlier is None else {"PYTHONSAFEPATH": earlier})


@contextmanager
def _interrupts_held_back() -> Iterator[None]:
    """Block Ctrl+C for a while.

    Workers inherit that, and so one that is still starting prints no traceback.
    """
    with ExitStack() as afterwards:
        if hasattr(signal, "pthread_sigmask"):
            earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            afterwards.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
        yield


def _start(work: bytes | Callable[[Path], Any], language: str, gc_threshold: tuple[int, int, int]) -> None:
    import pickle

    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    gc.set_threshold(*gc_threshold)
    use_language(language)
    _work = pickle.loads(work) if isinstance(work, bytes) else work


def _end_with_the_parent() -> None:
    """End this worker when its parent ends, since a parent that was killed sends no word to stop."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(document: Path) -> dict[Path, Any]:
    """Run the work on one document, and return its result by path, or nothing on an `InputError`.

    The main process then redoes that document, so errors are reported in the order of the documents.
    """
    try:
        return {document: _work(document)}
    except InputError:
        return {}
