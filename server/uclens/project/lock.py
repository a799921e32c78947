"""One run at a time for a use case and a platform, across processes."""

import tempfile
from contextlib import suppress
from pathlib import Path

from uclens.errors import InputError
from uclens.formats.ids import uc_key
from uclens.formats.text import digest


class UseCaseLock:
    """The system frees it when its process dies. Its file lies outside the project, which stays clean."""

    def __init__(self, root: Path, uc_id: str, platform: str) -> None:
        from filelock import FileLock

        name = digest(f"{root.resolve()} {uc_key(uc_id)} {platform}", 24)
        self._path = Path(tempfile.gettempdir(), f"uclens-{name}.lock")
        self._lock = FileLock(self._path)

    def acquire(self) -> bool:
        from filelock import Timeout

        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from None
        return True

    def release(self) -> None:
        if self._lock.is_locked:
            # Safe while the lock is held: filelock checks that the file it locked is still linked.
            with suppress(OSError):
                self._path.unlink()
            self._lock.release(force=True)
