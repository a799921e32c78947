"""Safe writes: one run at a time for a use case, and changes to several files that all happen or none."""

import hashlib
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.text import digest
from uclens.workspace.files import (
    absolute,
    encoded_like,
    not_saved,
    outside_the_project,
    remove_file,
    replace_file,
    shown,
    sweep,
    unwritable,
)
from uclens.workspace.project import Project

RUN_FOLDER = ".uclens-run"
"""The folder in the project's root for locks and the journal. It stays, and tells git to ignore all of it."""
_LOCK = ("files", "")


def open_run_folder(root: Path) -> Path:
    """Return a project's `RUN_FOLDER`, after making sure that it exists and git ignores it."""
    folder = root / RUN_FOLDER
    if folder.is_symlink():
        raise outside_the_project(RUN_FOLDER)
    folder.mkdir(exist_ok=True)
    with suppress(FileExistsError), (folder / ".gitignore").open("x", encoding="utf-8") as file:
        file.write("*\n")
    return folder


def remove_run_files(root: Path, pattern: str, *, older_than: float | None = None) -> None:
    """Delete the files in a project's `RUN_FOLDER` that match a glob. `older_than` is in seconds."""
    folder = root / RUN_FOLDER
    for path in () if folder.is_symlink() else folder.glob(pattern):
        with suppress(OSError):
            if older_than is None or time.time() - path.stat().st_mtime > older_than:
                path.unlink()


class UseCaseLock:
    """Lets one run at a time work on a use case and platform. The system frees it when its process dies."""

    def __init__(self, root: Path, uc_id: str, platform: str) -> None:
        from filelock import FileLock

        self._root = root
        self._path = root / RUN_FOLDER / f"{digest(f'{uc_key(uc_id)} {platform}', 24)}.lock"
        self._lock = FileLock(self._path)

    def acquire(self) -> bool:
        """Take the lock without waiting, and tell whether it was free."""
        from filelock import Timeout

        try:
            open_run_folder(self._root)
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise InputError(f"{self._path.parent}: {error.strerror}") from None
        return True

    def release(self) -> None:
        self._lock.release(force=True)


@contextmanager
def all_locked(root: Path, subjects: Iterable[tuple[str, str]]) -> Iterator[None]:
    """Hold the locks of several use cases and platforms at once, or raise if another run has one."""
    with ExitStack() as stack:
        for uc_id, platform in {
            (uc_key(name), platform): (name, platform) for name, platform in subjects
        }.values():
            lock = UseCaseLock(root, uc_id, platform)
            if not lock.acquire():
                raise InputError(f"{uc_id}: " + _("another run is working on this use case"))
            stack.callback(lock.release)
        yield


class NewText(NamedTuple):
    """A file's new text, and the file `like` whose line ends, BOM and permissions it gets.

    `like` is the file itself or, for a move, its old path.
    """

    text: str
    like: Path


class _Step(BaseModel):
    """One file of the journal. What it held before, if anything, is kept under its index."""

    path: str
    after: str | None
    """A hash of what it is to hold, or None if it is to go."""


_JOURNAL = TypeAdapter(list[_Step])


def change_together(project: Project, changes: Mapping[Path, NewText | None]) -> None:
    """Change several files, so that either all change or none does.

    None deletes a file. A move is a new file and a deletion, so files may also swap places.
    """
    for path in changes:
        if project.workspace.is_unsaved(project.confine(path)):
            raise not_saved(path)
    with _writing(project):
        _undo(project)
        try:
            _change(project, changes)
        finally:
            _undo(project)
            project.workspace.replaced(list(changes))


def undo_unfinished(project: Project) -> None:
    """Roll back a `change_together` that a killed process left unfinished."""
    if _journal(project).parent.exists():
        with _writing(project):
            _undo(project)


@contextmanager
def _writing(project: Project) -> Iterator[None]:
    with all_locked(project.root, [_LOCK]):
        try:
            yield
        except OSError as error:
            # Of a move's two files, the first is only a temporary one.
            raise unwritable(Path(error.filename2 or error.filename or project.root), error) from None


def _journal(project: Project) -> Path:
    return project.root / RUN_FOLDER / "undo" / "journal.json"


def _change(project: Project, changes: Mapping[Path, NewText | None]) -> None:
    journal = _journal(project)
    journal.parent.mkdir(exist_ok=True)
    data = {path: encoded_like(new.text, new.like) if new else None for path, new in changes.items()}
    modes = {path: new.like.stat().st_mode for path, new in changes.items() if new and new.like.exists()}
    for index, path in enumerate(changes):
        if path.exists():
            shutil.copy(path, journal.with_name(str(index)))
    steps = [_Step(path=project.relative(path), after=_hash(data[path])) for path in changes]
    replace_file(journal, _JOURNAL.dump_json(steps))
    for path, content in data.items():
        if content is None:
            remove_file(path)
        else:
            replace_file(path, content, modes.get(path))
    remove_file(journal)


def _undo(project: Project) -> None:
    """Put back the files that the journal lists, except any that was edited since, and clear the journal.

    Without a journal, either nothing was changed yet or all was.
    """
    journal = _journal(project)
    if not journal.parent.exists():
        return
    project.confine(journal.parent)
    try:
        steps = _JOURNAL.validate_json(journal.read_bytes()) if journal.exists() else []
    except ValidationError:
        raise InputError(
            _("{path}: is damaged; its folder has the files as they were").format(path=shown(journal))
        ) from None
    for index, step in enumerate(steps):
        path, before = project.confine(absolute(project.root / step.path)), journal.with_name(str(index))
        sweep(path)
        if (
            ".git" in path.parts[len(project.root.parts) :]
            or _hash(path.read_bytes() if path.exists() else None) != step.after
        ):
            continue
        if before.exists():
            replace_file(path, project.confine(before).read_bytes(), before.stat().st_mode)
        else:
            remove_file(path)
        project.workspace.changed([path])
    # The journal goes first: it would take a copy that is gone for a file that was not there.
    for path in (journal, *journal.parent.glob("*")):
        remove_file(path)
    with suppress(OSError):
        journal.parent.rmdir()


def _hash(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()
