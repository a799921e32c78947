"""An agent's view of the project: its own changes over the editor's buffers over the disk."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from uclens.codegen.sandbox.confinement import Confinement, Refusal, spelling
from uclens.errors import InputError
from uclens.project.files import read_disk

LARGEST = 1_000_000


class Overlay:
    """It never writes. Its paths are those that `confinement` gave."""

    def __init__(self, confinement: Confinement) -> None:
        self.confinement, self.project = confinement, confinement.project
        self._seen: dict[Path, str | None] = {}
        self._staged: dict[Path, str] = {}
        self.originals: dict[Path, str | None] = {}
        """Each file that the agent changed, as it was before the first change, applied or not."""

    def read(self, path: Path) -> str | None:
        """From here on, a change to the file by someone else is a conflict."""
        if path not in self._seen:
            self._seen[path] = self._current(path)
        return self._staged.get(path, self._seen[path])

    def stage(self, path: Path, text: str) -> None:
        # By text, because on Windows two paths that differ in case are equal.
        for other in (staged for staged in self._staged if str(staged) != str(path)):
            ours, theirs = (Path(spelling(str(name))) for name in (path, other))
            if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
                raise Refusal(f"that name clashes with {self.project.relative(other)}")
        self.originals.setdefault(path, self.read(path))
        self._staged[path] = text

    def paths(self, folder: Path) -> list[Path]:
        staged = (path for path in self._staged if path.is_relative_to(folder))
        return sorted({*self.confinement.files(folder), *staged})

    def texts(self, folder: Path, only: Callable[[Path], bool] | None = None) -> Iterator[tuple[Path, str]]:
        """Every text file under a folder. It changes nothing, and so may run on a thread."""
        for path in filter(only, self.paths(folder)):
            with suppress(Refusal):
                if text := self._staged[path] if path in self._staged else self._current(path):
                    yield path, text

    def changes(self) -> list[tuple[Path, str | None, str]]:
        """Each file that would change, with its text before and after."""
        staged = sorted(self._staged.items())
        return [(path, self._seen[path], text) for path, text in staged if text != self._seen[path]]

    def conflicts(self) -> list[Path]:
        return [path for path, before, _after in self.changes() if not self._still_is(path, before)]

    def applied(self) -> None:
        """The changes are in the project now, and a build may change them further."""
        self._seen.clear()
        self._staged.clear()

    def _still_is(self, path: Path, text: str | None) -> bool:
        try:
            # A link may have appeared on the way to it.
            same = self.confinement.writable(self.project.relative(path)) == path
            return same and self._current(path) == text
        except Refusal:
            return False

    def _current(self, path: Path) -> str | None:
        buffer = self.project.files.buffers.get(path)
        if buffer and buffer.edited:
            return buffer.text
        with suppress(InputError, OSError):
            if not path.exists():
                return None
            if path.is_file() and path.stat().st_size <= LARGEST:
                text = read_disk(path, self.project.root)
                if text is None or "\0" not in text:
                    return text
        raise Refusal(f"{self.project.relative(path)} is not a UTF-8 text file of at most 1 MB")
