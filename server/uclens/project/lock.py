"""One run at a time for a use case and a platform, across processes."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from uclens.errors import InputError
from uclens.formats.ids import uc_key
from uclens.formats.text import digest
from uclens.i18n import _
from uclens.project.files import outside_the_project

RUN_FOLDER = ".uclens-run"
"""In the project's root while a run is at work. It tells git to ignore all of it."""
_TRIES = 5


def open_run_folder(root: Path) -> Path:
    folder = root / RUN_FOLDER
    if folder.is_symlink():
        raise outside_the_project(RUN_FOLDER)
    folder.mkdir(exist_ok=True)
    with suppress(FileExistsError), (folder / ".gitignore").open("x", encoding="utf-8") as file:
        file.write("*\n")
    return folder


def close_run_folder(root: Path) -> None:
    """The last run to end takes it away."""
    folder = root / RUN_FOLDER
    with suppress(OSError):
        if all(path.name == ".gitignore" for path in folder.iterdir()):
            (folder / ".gitignore").unlink(missing_ok=True)
            try:
                folder.rmdir()
            except OSError:
                open_run_folder(root)  # Another run has just begun.


class UseCaseLock:
    """The system frees it when its process dies."""

    def __init__(self, root: Path, uc_id: str, platform: str) -> None:
        from filelock import FileLock

        self._root = root
        self._path = root / RUN_FOLDER / f"{digest(f'{uc_key(uc_id)} {platform}', 24)}.lock"
        self._lock = FileLock(self._path)

    def acquire(self) -> bool:
        from filelock import Timeout

        try:
            # A run that ends may take the folder away at any moment.
            for _try in range(_TRIES):
                with suppress(FileNotFoundError):
                    open_run_folder(self._root)
                    self._lock.acquire(blocking=False)
                    open_run_folder(self._root)
                    return True
        except Timeout:
            return False
        except OSError as error:
            raise InputError(f"{self._path.parent}: {error.strerror}") from None
        return False

    def release(self) -> None:
        if self._lock.is_locked:
            # Safe while the lock is held: filelock checks that the file it locked is still linked.
            with suppress(OSError):
                self._path.unlink()
            self._lock.release(force=True)
            # Windows deletes no file that is open.
            if sys.platform == "win32":
                with suppress(OSError):
                    self._path.unlink()
            close_run_folder(self._root)


@contextmanager
def all_locked(root: Path, subjects: Iterable[tuple[str, str]]) -> Iterator[None]:
    """For work on several use cases and platforms at once."""
    with ExitStack() as stack:
        for uc_id, platform in {
            (uc_key(name), platform): (name, platform) for name, platform in subjects
        }.values():
            lock = UseCaseLock(root, uc_id, platform)
            if not lock.acquire():
                raise InputError(f"{uc_id}: " + _("another run is working on this use case"))
            stack.callback(lock.release)
        yield
