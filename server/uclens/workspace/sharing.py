"""Decides whether the work on some documents is worth several processes, and hands it to them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from uclens.base.errors import InputError
from uclens.workspace.files import stamp
from uclens.workspace.workspace import Workspace

T = TypeVar("T")
_BYTES_FOR_A_WORKER = 250_000
"""Of Markdown: about ten PRDs, whose reading takes longer than a worker's start."""
_MOST_WORKERS = 8


def shared_out(
    workspace: Workspace, documents: list[Path], work: Callable[[Workspace, Path], T], cores: int
) -> dict[Path, T]:
    """Give what workers made of the documents: nothing if those are few. The caller does the rest itself."""
    size = sum(size for _time, size in filter(None, map(stamp, documents)))
    count = min(cores, _MOST_WORKERS, len(documents) // 2, size // _BYTES_FOR_A_WORKER)
    if count < 2:
        return {}
    # Only a large project pays for this import.
    from uclens.workspace.workers import in_workers

    fresh = Workspace(workspace.folders)
    for project in dict.fromkeys(map(workspace.of, documents)):
        copy = fresh.of_folder(project.root)
        copy.index.whole, copy.code = project.index.complete(), project.read_code()
    done: dict[Path, T] = {}
    for share in in_workers(partial(_attempt, work, fresh), documents, count):
        done |= share
    return done


def _attempt(work: Callable[[Workspace, Path], T], workspace: Workspace, document: Path) -> dict[Path, T]:
    """Leave bad input for the main process, which meets it in the right order."""
    try:
        return {document: work(workspace, document)}
    except InputError:
        return {}
