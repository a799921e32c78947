"""The steps that a project has, in its features and in the step definitions of its code."""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from uclens.base.errors import InputError
from uclens.documents.platforms import PLATFORMS, family, foreign_words
from uclens.features.step_definitions import known_steps, read_step_definitions, read_step_lines
from uclens.features.vocabulary import DefinedStep, KnownStep, Vocabulary
from uclens.workspace.code_index import code_texts, is_source
from uclens.workspace.files import read_disk, stamp
from uclens.workspace.index import CONTEXT_FILE, Ignored, identity, is_passed_over
from uclens.workspace.project import Project

BUDGET = 3000
"""The most characters of known steps that a request carries, however large the project is."""
_RULES = (".gitignore", ".git/info/exclude")
_CLOCK_TICK_NS = 20_000_000
_OF_ANOTHER_FAMILY = 0.25
"""The weight of a step that only other platforms use, however often."""


def settled_stamp(path: str) -> object:
    """Return a file's `stamp`, or a value equal to no other if the file was modified within a clock tick.

    A second write in the same tick could leave the time unchanged, so such a stamp cannot be trusted.
    """
    found = stamp(path)
    return object() if found and abs(time.time_ns() - found[0]) < _CLOCK_TICK_NS else found


class _Folder(NamedTuple):
    """What a folder held when it was last listed."""

    stamps: object
    """The stamps of the folder, and of all that decides what is ignored in it, when it was listed."""
    deciding: list[str]
    """The folder's own files that decide what is ignored."""
    files: list[str]
    folders: list[str]


class _Listing:
    """Lists the features and source files that `walk` finds, less links, which may lead anywhere.

    It runs at each completion, so unlike `walk` it lists again only the folders that changed.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules_above: list[str] = []
        for folder in root.parents:
            self._rules_above += [str(folder / name) for name in _RULES]
        self._folders: dict[str, _Folder] = {}

    def files(self) -> list[str]:
        """List the files as they are now.

        They are strings, since a Path for each would cost more than all the rest.
        """
        ignored = Ignored.of_project(self._root)
        earlier, self._folders = self._folders, {}
        waiting = [(str(self._root), tuple(map(settled_stamp, self._rules_above)))]
        while waiting:
            name, above = waiting.pop()
            own, folder = settled_stamp(name), earlier.get(name)
            rules = (*above, *map(settled_stamp, folder.deciding)) if folder else above
            if folder is None or folder.stamps != (own, rules):
                deciding = _deciding(Path(name))
                rules = (*above, *map(settled_stamp, deciding))
                folder = _Folder((own, rules), deciding, *self._list(Path(name), ignored))
            self._folders[name] = folder
            waiting += [(child, rules) for child in folder.folders]
        files = []
        for folder in self._folders.values():
            files += folder.files
        return files

    def _list(self, folder: Path, ignored: Ignored) -> tuple[list[str], list[str]]:
        files, folders = [], []
        with suppress(OSError):
            if folder != self._root and (folder / CONTEXT_FILE).exists():
                return [], []
            for entry in os.scandir(folder):
                path = folder / entry.name
                if entry.is_dir(follow_symlinks=False):
                    if not is_passed_over(folder, path / "any", ignored):
                        folders.append(entry.path)
                    elif entry.name == ".kiro" and not ignored.hides(path / "specs", is_folder=True):
                        folders.append(str(path / "specs"))
                elif entry.is_file(follow_symlinks=False) and _may_have_steps(path) and not ignored(path):
                    files.append(entry.path)
        return sorted(files), sorted(folders)


def _deciding(folder: Path) -> list[str]:
    """Return the paths of a folder's `.gitignore` and `.git/info/exclude`, which are watched for changes.

    Each is left out if the folder has no `.gitignore` or no `.git`, since creating one changes the folder's
    stamp anyway.
    """
    return [str(folder / name) for name in _RULES if stamp(folder / name.split("/")[0])]


class _FileSteps(NamedTuple):
    """The steps that one file uses or defines."""

    family: str = ""
    """The family of the file's platform. It is empty if the file names no platform."""
    used: tuple[KnownStep, ...] = ()
    defined: tuple[DefinedStep, ...] = ()


_NO_STEPS = _FileSteps()


class _ProjectSteps:
    """Remembers each file's steps until the file changes, and each vocabulary until its steps do."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listing = _Listing(root)
        self._files: dict[str, tuple[object, _FileSteps]] = {}
        self._built: dict[tuple[str, bool], tuple[list[_FileSteps], Vocabulary]] = {}
        self.kept: dict[tuple[str, str], Vocabulary] | None = None
        """The vocabularies that are given again without a look at the disk, during `steps_read_once`."""

    def vocabulary(self, platform: str, edited: dict[str, str], without: str) -> Vocabulary:
        kept = {} if self.kept is None else self.kept
        if (platform, without) not in kept:
            kept[platform, without] = self._as_it_is_now(platform, edited, without)
        return kept[platform, without]

    def _as_it_is_now(self, platform: str, edited: dict[str, str], without: str) -> Vocabulary:
        earlier, self._files = self._files, {}
        for name in self._listing.files():
            if name != without:
                version, known = edited.get(name, settled_stamp(name)), earlier.get(name)
                if known is None or known[0] != version:
                    known = version, _read(Path(name), self._root, edited.get(name))
                self._files[name] = known
        files = [steps for _version, steps in self._files.values() if steps is not _NO_STEPS]
        key = platform, bool(without)
        if key not in self._built or self._built[key][0] != files:
            self._built[key] = files, _build(files, platform)
        return self._built[key][1]


_remembered: WeakKeyDictionary[Project, _ProjectSteps] = WeakKeyDictionary()
_lock = threading.Lock()


def project_vocabulary(project: Project, platform: str, *, without: Path | None = None) -> Vocabulary:
    """Gather a project's steps as its files are now, unsaved edits included, and less the file `without`.

    It may run on a thread. No file that git ignores is read, since these steps are sent to a model.
    """
    edited = {str(path): buffer.text for path, buffer in project.workspace.edited_buffers().items()}
    with _lock:
        return _steps_of(project).vocabulary(_family(platform), edited, str(without or ""))


@contextmanager
def steps_read_once(project: Project) -> Iterator[None]:
    """Have all the requests that a `with` block makes share one look at the files. It must write none."""
    steps = _steps_of(project)
    steps.kept = {}
    try:
        yield
    finally:
        steps.kept = None


def _steps_of(project: Project) -> _ProjectSteps:
    if project not in _remembered:
        _remembered[project] = _ProjectSteps(project.root)
    return _remembered[project]


def known_steps_near(project: Project, platform: str, text: str) -> str:
    """Return the project's steps that are most like a text, one on each line, within `BUDGET`."""
    return "\n".join(step.line for step in project_vocabulary(project, platform).nearest(text, BUDGET))


def _family(platform: str) -> str:
    return family(platform) if platform in PLATFORMS else ""


def _is_feature(path: Path) -> bool:
    return path.suffix.lower() == ".feature"


def _may_have_steps(path: Path) -> bool:
    return _is_feature(path) or is_source(path)


def _read(path: Path, root: Path, edited: str | None) -> _FileSteps:
    if not _is_feature(path):
        code = edited if edited is not None else "".join(text for _path, text in code_texts([path], root))
        defined = tuple(definition.step for definition in read_step_definitions(code))
        return _FileSteps(defined=defined) if defined else _NO_STEPS
    try:
        text = edited if edited is not None else read_disk(path, root) or ""
    except InputError:
        return _NO_STEPS
    return _FileSteps(_family(identity(path, text)[1]), tuple(known_steps(read_step_lines(text))))


def _build(files: list[_FileSteps], own_family: str) -> Vocabulary:
    uses: Counter[KnownStep] = Counter()
    weights: dict[KnownStep, float] = {}
    defined: list[DefinedStep] = []
    for file in files:
        defined += file.defined
        if own_family and file.family not in ("", own_family):
            weights |= dict.fromkeys(file.used, _OF_ANOTHER_FAMILY)
        else:
            uses.update(file.used)
    weights |= uses
    return Vocabulary(
        ((step, weight) for step, weight in weights.items() if _suits(step.pattern, own_family)),
        (step for step in defined if _suits(step.pattern, own_family)),
    )


@lru_cache(maxsize=65536)
def _suits(pattern: str, own_family: str) -> bool:
    return not (own_family and foreign_words(pattern, own_family))
