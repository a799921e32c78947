"""What a test needs of the system, and what Windows does with files."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"


def _makes_links():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        Path(folder, "link").symlink_to(folder)
        return Path(folder, "link").is_symlink()
    return False


MAKES_LINKS = _makes_links()
needs_links = pytest.mark.skipif(not MAKES_LINKS, reason="needs symbolic links, which wine does not make")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git, and wine cannot use Linux's")


class WindowsFiles:
    """Windows neither replaces nor deletes a file that is open or read-only.

    Of an open file, that is simulated elsewhere. Of a read-only one always, as wine lets root replace it.
    """

    def __init__(self, monkeypatch):
        self._held = set()
        real_replace, real_unlink = os.replace, os.unlink

        def replace(source, target):
            if self._refuses(target):
                raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(target))
            real_replace(source, target)

        def unlink(path, *, dir_fd=None):
            if self._refuses(path, dir_fd):
                raise PermissionError(errno.EACCES, "Access is denied", str(path))
            real_unlink(path, dir_fd=dir_fd)

        monkeypatch.setattr(os, "replace", replace)
        monkeypatch.setattr(os, "unlink", unlink)

    def _refuses(self, path, dir_fd=None):
        with suppress(FileNotFoundError):
            is_read_only = not os.stat(path, dir_fd=dir_fd).st_mode & stat.S_IWRITE
            return is_read_only or (not WINDOWS and Path(path) in self._held)
        return False

    @contextmanager
    def open_elsewhere(self, path):
        self._held.add(path)
        with path.open("rb"):
            yield
        self._held.remove(path)
