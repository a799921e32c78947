"""One view of files for every read: an editor's unsaved text over the disk, and each file parsed once."""

import codecs
import logging
import os
import re
import stat
from collections.abc import Callable, Hashable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from time import sleep
from typing import Any, TypeVar, cast

from uclens.errors import InputError
from uclens.formats.documents.chunk import ChunkCache
from uclens.formats.documents.document import Document
from uclens.formats.documents.shapes import MAX_BYTES, read_document
from uclens.formats.text import with_lf
from uclens.i18n import _

T = TypeVar("T")

_PAUSES = (0.01, 0.05, 0.15, 0.4)
"""In seconds. A virus scanner, or a thread of ours that reads, lets go of a file within them."""
_LONGEST_GLIMPSE = 4 * MAX_BYTES
"""With any line ends, that much of a document is past the limit."""
_log = logging.getLogger(__name__)


@dataclass
class Buffer:
    """The text of a file that is open in an editor."""

    text: str
    edited: bool
    """It may differ from the disk. Otherwise the disk is at least as new."""
    chunks: ChunkCache


def absolute(path: str | Path) -> Path:
    """Without `..`, but with its symlinks, so that a file is known by the name that the user has for it."""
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
    """Rule out links at a tenth of the cost of resolving them. Windows' junctions do not show as links."""
    if os.name != "posix" or "/.." in name or "\0" in name:
        return False
    while len(name) > len(root) and not os.path.islink(name):  # noqa: PTH114 - as in `stamp`.
        name = name.rpartition("/")[0]
    return name == root


def outside_the_project(name: str) -> InputError:
    return InputError(_("{path}: leads outside the project").format(path=name))


def read_disk(path: Path, root: Path) -> str | None:
    """Read a file of the project at `root`, with LF line ends and no BOM. None if there is no such file."""
    if leads_outside(path, root):
        raise outside_the_project(shown(path))
    try:
        return with_lf(path.read_bytes().decode("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeDecodeError:
        raise InputError(_("{path}: not UTF-8; save it as UTF-8").format(path=shown(path))) from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None


def glimpse(path: str | Path, root: Path | None) -> str:
    """Read what is legible of the start of a file.

    That is nothing if it cannot be opened, may never end, or leads outside `root`.
    """
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 - as in `stamp`.
        if stat.S_ISREG(status.st_mode) and not (root and leads_outside(path, root)):
            with open(path, "rb") as file:  # noqa: PTH123
                data = file.read(min(status.st_size, _LONGEST_GLIMPSE))
            return with_lf(data.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
    return ""


def _is_special(path: Path) -> bool:
    """A pipe or a device, whose reading may never end."""
    with suppress(OSError):
        mode = path.stat().st_mode
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    return False


def shown(path: Path) -> str:
    """For messages: from the working folder, if the file is under it."""
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else str(path)


def stamp(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - a listing asks for hundreds, and makes no Path of each.
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _temporary(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name}.tmp")


def sweep(path: Path) -> None:
    """Remove what an unfinished write of this file left behind."""
    with suppress(OSError):
        remove_file(_temporary(path))


def remove_file(path: Path) -> None:
    """If it is there."""
    _insist(lambda: path.unlink(missing_ok=True), path)


def _insist(change: Callable[[], object], path: Path) -> None:
    """Windows neither replaces nor deletes a file that is read-only, or that any program has open."""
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
    """With the line ends and the BOM that the file has, if it exists."""
    old = path.read_bytes() if path.exists() else b""
    newline = re.search(b"\r\n?|\n", old)
    data = text.encode().replace(b"\n", newline[0] if newline else b"\n")
    return codecs.BOM_UTF8 + data if old.startswith(codecs.BOM_UTF8) else data


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Atomically."""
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
    """Windows has no error of its own for a file that is in use."""
    if isinstance(error, PermissionError):
        message = _("{cause}; if it is open in another program, such as Excel, close it there")
        return message.format(cause=error.strerror)
    return str(error.strerror)


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(_("{path}: cannot be written: {cause}").format(path=shown(path), cause=cause_of(error)))


class Files:
    """Reads, remembers and writes the files of all projects."""

    def __init__(self, boundary: Callable[[Path], Path]) -> None:
        """`boundary` gives the folder that a file's links may not lead out of."""
        self._boundary = boundary
        self.buffers: dict[Path, Buffer] = {}
        self.waiting_for_a_save: dict[Path, set[Path]] = {}
        """For a file with unsaved edits, the features whose ledgers are to follow once it is saved."""
        self._parsed: dict[Path, dict[object, Any]] = {}
        self._hashes: dict[tuple[Path, object], int] = {}
        """Of the text that each reader was last given."""
        self._stamps: dict[Path, tuple[int, int] | None] = {}

    def read(self, path: Path) -> str | None:
        buffer, root = self.buffers.get(path), self._boundary(path)
        if buffer and buffer.edited:
            if leads_outside(path, root):
                raise outside_the_project(shown(path))
            return buffer.text
        self._stamps.setdefault(path, stamp(path))
        if _is_special(path):
            raise InputError(_("{path}: not a regular file").format(path=shown(path)))
        text = read_disk(path, root)
        return buffer.text if text is None and buffer and path.suffix == ".md" else text

    def _read_start(self, path: Path) -> str | None:
        """All of a file that could be a document to work from."""
        buffer, now = self.buffers.get(path), stamp(path)
        if (buffer and buffer.edited) or now is None or now[1] <= _LONGEST_GLIMPSE:
            return self.read(path)
        self._stamps.setdefault(path, now)
        return glimpse(path, self._boundary(path)) or self.read(path)

    def parsed(
        self, path: Path, reader: Callable[[str], T], key: Hashable = "", *, whole: bool = True
    ) -> T | None:
        """The file as `reader` reads it, remembered until the file changes. None if there is no such file."""
        known = self._parsed.setdefault(path, {})
        if (name := key or reader) not in known:
            try:
                text = self.read(path) if whole else self._read_start(path)
                self._hashes[path, name] = hash(text)
                known[name] = None if text is None else reader(text)
            except InputError as error:
                known[name] = error
        if isinstance(known[name], InputError):
            raise InputError(str(known[name]))
        return cast("T | None", known[name])

    def parsed_anew(self, path: Path, reader: Callable[[str], T]) -> T | None:
        """The file as it is this instant. The same text is not parsed a second time."""
        earlier = self._parsed.get(path, {}).get(reader)
        self.forget(path)
        was_read = earlier is not None and not isinstance(earlier, InputError)
        if was_read and hash(self.read(path)) == self._hashes[path, reader]:
            self._parsed[path] = {reader: earlier}
        return self.parsed(path, reader)

    def remember(self, path: Path, reader: Callable[[str], T], text: str, parsed: T) -> None:
        """Spares `reader` a text that it has read already, if that is what the file has now."""
        with suppress(InputError):
            self.parsed(path, lambda now: parsed if now == text else reader(now), reader)

    def has_parsed(self, path: Path, reader: Callable[[str], object]) -> bool:
        return reader in self._parsed.get(path, ())

    def prd(self, path: Path, name: str) -> Document | None:
        """`name` is its path from the project's root."""
        chunks = self.buffers[path].chunks if path in self.buffers else None
        return self.parsed(path, lambda text: read_document(text, chunks, name), f"prd {name}", whole=False)

    def forget(self, path: Path) -> None:
        self._parsed.pop(path, None)
        self._stamps.pop(path, None)

    def forget_changed(self, *paths: Path) -> None:
        """Those of these files, or of all, that changed on disk since they were read."""
        for path in paths or list(self._stamps):
            if path in self._stamps and self._stamps[path] != stamp(path):
                self.forget(path)

    def open(self, path: Path, text: str) -> None:
        self.buffers[path] = Buffer(with_lf(text).removeprefix("\ufeff"), edited=True, chunks=ChunkCache())
        self.buffers[path].edited = self.is_unsaved(path)
        self.forget(path)

    def edit(self, path: Path, text: str) -> None:
        buffer = self.buffers[path]
        buffer.text, buffer.edited = text.removeprefix("\ufeff"), True
        self.forget(path)

    def saved(self, path: Path) -> None:
        if path in self.buffers:
            self.buffers[path].edited = self.is_unsaved(path)
        self.forget(path)

    def close(self, path: Path) -> None:
        self.buffers.pop(path, None)
        self.forget(path)

    def is_unsaved(self, path: Path) -> bool:
        buffer = self.buffers.get(path)
        try:
            return bool(buffer and buffer.edited and buffer.text != read_disk(path, self._boundary(path)))
        except InputError:
            return True

    def write(self, path: Path, text: str) -> None:
        """Replace the file atomically, keeping its line ends, BOM and permissions."""
        try:
            replace_file(path, encoded_like(text, path), path.stat().st_mode if path.exists() else None)
        except OSError as error:
            raise unwritable(path, error) from None
        self.replaced(path)

    def remove(self, path: Path) -> None:
        """If it is there."""
        try:
            remove_file(path)
        except OSError as error:
            raise unwritable(path, error) from None
        self.replaced(path)

    def write_output(self, path: Path, text: str, is_earlier_output: Callable[[str], bool]) -> None:
        """An output replaces only an empty file, or an earlier one of its kind."""
        try:
            old = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
        except OSError as error:
            raise unwritable(path, error) from None
        if old.strip() and not is_earlier_output(old):
            message = _("{path}: exists, and is no earlier output of this command; name another file")
            raise InputError(message.format(path=shown(path)))
        self.write(path, text)

    def replaced(self, path: Path) -> None:
        """We changed it on disk, which is now newer than any buffer."""
        if path in self.buffers:
            self.buffers[path].edited = False
        self.forget(path)
