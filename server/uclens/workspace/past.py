"""A project as it was at a commit: a throwaway copy of its documents, features and committed evidence."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.features.reader import read_feature
from uclens.results.links import file_of
from uclens.workspace.files import cause_of
from uclens.workspace.git import changed_after, fork_point, texts_in
from uclens.workspace.index import CONTEXT_FILE, MARKDOWN
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace


class Past:
    """Reads a project at the commit where this branch left a ref, with today's settings.

    The copy has no runs, since none is committed, and of the code only the tests that scenarios link to.
    """

    def __init__(self, today: Project, ref: str, folder: Path) -> None:
        self._today, self._folder = today, folder
        self._commit = fork_point(today.root, ref)
        self.changed = set(filter(self._is_read, changed_after(today.root, self._commit)))
        """The documents, features and files of evidence that came, changed or went, by today's paths."""
        self._committed: set[Path] = set()
        self._copy(self._is_read)
        self._write(folder / CONTEXT_FILE, today.workspace.read(today.root / CONTEXT_FILE) or "")
        self.project = Workspace([folder]).of_folder(folder)
        if tests := self._linked_tests():
            self._copy(tests.__contains__)
        # Whether there is code decides how a ledger's automated cells count, so both sides are told the same.
        code = today.records.code()
        self.project.records.set_code(code and replace(code, files={}, _fingerprints={}))

    def path_of(self, path: Path) -> Path:
        """Return where one of today's files is in the copy."""
        return self._folder / path.relative_to(self._today.root)

    def knows(self, path: Path) -> bool:
        """Tell whether git has a file's history. It has none for one that is ignored, or in a submodule."""
        return path in self._committed or path in self.changed

    def _is_read(self, path: Path) -> bool:
        name = path.name.lower()
        if name.endswith((".tsv", ".jsonl")):
            trace = self._today.trace_dir
            return path.is_relative_to(trace) and not path.is_relative_to(trace / "runs")
        return name.endswith((*MARKDOWN, ".feature")) or name in (".gitignore", CONTEXT_FILE.name)

    def _linked_tests(self) -> set[Path]:
        paths: set[Path] = set()
        for path in self.project.index.complete().linked:
            feature = self.project.workspace.readable(path, read_feature)
            for scenario in feature.scenarios if feature else ():
                paths.update(self._today.root / file_of(link.test) for _line, link in scenario.links)
        return paths

    def _copy(self, is_wanted: Callable[[Path], bool]) -> None:
        for path, text in texts_in(self._today.root, self._commit, is_wanted).items():
            # Git checks out no path with `..`, but a commit can be made to hold one.
            if path.is_relative_to(self._today.root) and ".." not in path.parts:
                self._committed.add(path)
                self._write(self.path_of(path), text)

    def _write(self, path: Path, text: str) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        except OSError as error:
            message = _("the scratch copy cannot be made: {cause}")
            raise InputError(message.format(cause=cause_of(error))) from None


@contextmanager
def past_of(project: Project, ref: str) -> Iterator[Past]:
    """Copy a project's past to the system's temporary folder, for as long as it is read."""
    with tempfile.TemporaryDirectory(prefix="uclens-since-") as folder:
        yield Past(project, ref, Path(folder).resolve())
