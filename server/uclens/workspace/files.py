"""Reads and writes single files, only inside their project, atomically, and keeping line ends and BOM."""

import codecs
import logging
import os
import re
import stat
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from time import sleep

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import with_lf
from uclens.documents.reader import MAX_BYTES

_PAUSES = (0.01, 0.05, 0.15, 0.4)
"""The seconds to wait between tries. A virus scanner, or a thread of ours, lets go of a file within them."""
LONGEST_GLIMPSE = 4 * MAX_BYTES
"""The most bytes that `glimpse` reads. With any line ends, that much of a document is past the limit."""
_log = logging.getLogger(__name__)


def absolute(path: str | Path) -> Path:
    """Make a path absolute and free of `..`.

    Symlinks are not followed, so that a file is known by the name that the user has for it.
    """
    return Path(os.path.normpath(Path(path).absolute()))


def leads_outside(path: str | Path, root: Path) -> bool:
    """Tell whether a path leaves a folder once its links are followed."""
    if _is_plainly_under(os.fspath(path), os.fspath(root)):
        return False
    try:
        return not Path(path).resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError, ValueError):
        return True


def _is_plainly_under(name: str, root: str) -> bool:
    """Tell whether a path is under `root` with no symlink on the way, at a tenth of the cost of resolving it.

    False means only that it must be resolved. It is always False on Windows, where junctions do not show as
    links.
    """
    if os.name != "posix" or "/.." in name or "\0" in name:
        return False
    while len(name) > len(root) and not os.path.islink(name):  # noqa: PTH114 - as in `stamp`.
        name = name.rpartition("/")[0]
    return name == root


def outside_the_project(name: str) -> InputError:
    return InputError(_("{path}: leads outside the project").format(path=name))


def no_such_file(path: Path) -> InputError:
    return InputError(_("{path}: no such file or folder").format(path=shown(path)))


def changed_during_the_run(name: str) -> InputError:
    return InputError(_("conflict: {path} changed during the run").format(path=name))


def not_saved(path: Path) -> InputError:
    return InputError(_("{path}: has unsaved edits; save it first").format(path=shown(path)))


def read_disk(path: Path, root: Path) -> str | None:
    """Read a file of the project at `root`, with LF line ends and no BOM. None if there is no such file."""
    if leads_outside(path, root):
        raise outside_the_project(shown(path))
    try:
        return with_lf(path.read_bytes().removeprefix(codecs.BOM_UTF8).decode())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeDecodeError:
        raise InputError(_("{path}: not UTF-8; save it as UTF-8").format(path=shown(path))) from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None


def glimpse(path: str | Path, root: Path | None) -> str:
    """Return up to `LONGEST_GLIMPSE` bytes of a file as text, with invalid UTF-8 replaced.

    The text is empty if the file cannot be opened, is not a regular file, or leads outside `root`.
    """
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 - as in `stamp`.
        if stat.S_ISREG(status.st_mode) and not (root and leads_outside(path, root)):
            with open(path, "rb") as file:  # noqa: PTH123
                data = file.read(min(status.st_size, LONGEST_GLIMPSE))
            return with_lf(data.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
    return ""


def legible(path: Path, root: Path) -> str:
    """Return the start of a file with its ASCII readable even if it is UTF-16, which suffices to find ids."""
    return glimpse(path, root).replace("\0", "").lstrip("\ufffd")


def is_special(path: Path) -> bool:
    """Tell whether a file is a pipe or a device, whose reading may never end."""
    with suppress(OSError):
        mode = path.stat().st_mode
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    return False


def shown(path: Path) -> str:
    """Word a path for a message: from the working folder, if the file is under it."""
    try:
        return path.relative_to(Path.cwd()).as_posix()
    except ValueError:
        return str(path)


def stamp(path: str | Path) -> tuple[int, int] | None:
    """Return a file's time of change in nanoseconds and its size, or None if it cannot be found."""
    try:
        status = os.stat(path)  # noqa: PTH116 - a listing asks for hundreds, and makes no Path of each.
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def size_of(path: Path) -> int:
    """Return a file's size in bytes, or 0 if it cannot be found."""
    return (stamp(path) or (0, 0))[1]


def _temporary(path: Path) -> Path:
    target = path.resolve() if path.is_symlink() else path
    return target.with_name(f".{target.name}.tmp")


def sweep(path: Path) -> None:
    """Delete the temporary file that an interrupted `replace_file` of this path may have left."""
    with suppress(OSError):
        remove_file(_temporary(path))


def remove_file(path: Path) -> None:
    """Delete a file, if it is there."""
    _insist(lambda: path.unlink(missing_ok=True), path)


def _insist(change: Callable[[], object], path: Path) -> None:
    """Run `change`, which replaces or deletes `path`. On `PermissionError`, make the file writable and retry.

    Windows refuses both for a file that is read-only, or that any program has open.
    """
    with suppress(PermissionError):
        change()
        return
    with ExitStack() as on_failure:
        if path.is_file() and not (mode := path.stat().st_mode) & stat.S_IWRITE:
            path.chmod(mode | stat.S_IWRITE)
            on_failure.callback(path.chmod, mode)
        _patiently(change)
        on_failure.pop_all()


def _patiently(change: Callable[[], object]) -> None:
    for pause in _PAUSES:
        with suppress(PermissionError):
            change()
            return
        sleep(pause)
    change()


def encoded_like(text: str, path: Path) -> bytes:
    """Encode a text with the line ends and the BOM that a file has, if that file exists."""
    old = path.read_bytes() if path.exists() else b""
    newline = re.search(b"\r\n?|\n", old)
    data = text.encode().replace(b"\n", newline[0] if newline else b"\n")
    return codecs.BOM_UTF8 + data if old.startswith(codecs.BOM_UTF8) else data


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Write a file atomically, through a temporary file beside it."""
    target, temporary = path.resolve(), _temporary(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    sweep(path)
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            temporary.chmod(mode)
        _insist(lambda: temporary.replace(target), target)
    except OSError:
        sweep(path)
        raise
    _log.info("wrote %s", path)


def cause_of(error: OSError) -> str:
    """Return the cause of an `OSError` as text for a message.

    A `PermissionError` gets a hint to close the file, since Windows also raises it for a file that is in use.
    """
    if isinstance(error, PermissionError):
        message = _("{cause}; if it is open in another program, such as Excel, close it there")
        return message.format(cause=error.strerror)
    return str(error.strerror)


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(_("{path}: cannot be written: {cause}").format(path=shown(path), cause=cause_of(error)))
