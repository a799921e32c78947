"""Scans source code for trace tags, and for mentions of ids and features."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.packages import Unreadable
from uclens.base.text import with_lf
from uclens.features.status import few
from uclens.results.code_tags import CodeTag, Site, may_be_code, read_code_tags, read_sites
from uclens.workspace.files import leads_outside, shown
from uclens.workspace.index import Ignored, walk

if TYPE_CHECKING:
    from uclens.results.sources import Sources

_LARGEST = 1_000_000
_CONFIGURATION = (".agent", ".ci", ".circleci", ".github", ".gitlab", ".vscode")
"""The hidden folders whose commands may name a feature."""
_SHEETS_AND_REPORTS = (".csv", ".jsonl", ".ndjson")
_MOST_PLACES = 10
SOURCE_SUFFIXES = (
    "py", "js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts", "java", "kt", "go", "rb", "php", "cs", "dart",
    "swift", "rs", "vue", "svelte", "scala", "ex", "exs", "c", "cc", "cpp", "m", "h", "hpp", "clj", "cljs",
    "erl", "fs", "groovy", "hs", "jl", "lua", "ml", "pl", "r", "robot", "sol", "vb", "zig",
    "sh", "ps1", "sql", "tf",
)  # fmt: skip
_ENDINGS = tuple(f".{suffix}" for suffix in SOURCE_SUFFIXES)


def files_of_project(root: Path) -> Iterator[Path]:
    """Yield a project's files, less those that git ignores and those of any project inside it."""
    return walk(root, Ignored.of_project(root), nested=False)


def tagged_code(root: Path) -> list[tuple[Path, CodeTag]]:
    """List every tag in a project's code, with its file.

    It reads only the disk, and so may run on a thread.
    """
    tags = []
    for path, text in code_texts(files_of_project(root), root):
        for tag in read_code_tags(text):
            tags.append((path, tag))
    return tags


def code_texts(paths: Iterable[Path], root: Path) -> Iterator[tuple[Path, str]]:
    """Read those of a project's files that may be code."""
    is_outside = cache(partial(leads_outside, root=root))
    for path in filter(may_be_code, paths):
        with suppress(OSError):
            # A file that is no link is where its folder is, and a folder is looked at only once.
            status, place = path.lstat(), os.path.dirname(path)  # noqa: PTH120 - a Path would cost more.
            if stat.S_ISLNK(status.st_mode):
                status, place = path.stat(), str(path)
            if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST and not is_outside(place):
                yield path, with_lf(path.read_bytes().decode("utf-8-sig", errors="replace"))


def code_naming(root: Path, paths: Iterable[Path], ignored: Ignored, tickets: list[str]) -> dict[Path, str]:
    """Return by path the text of each code file that mentions one of `tickets` or a `.feature` file.

    It searches `paths` and the `_CONFIGURATION` folders, and skips reports and sheets. A file that is also
    reached through a link is returned once, under its real name.
    """
    words = [".feature", *map(str.casefold, tickets)]
    configuration: list[Path] = []
    for name in _CONFIGURATION:
        configuration += walk(root / name, ignored)
    found: dict[Path, tuple[Path, str]] = {}
    for path, read in code_texts([*paths, *configuration], root):
        text = read.replace("\0", "")  # What is legible of UTF-16.
        folded = text.casefold()
        is_wanted = any(word in folded for word in words) and not _is_a_record(path, text)
        if is_wanted and not (path.is_symlink() and path.resolve() in found):
            found[path.resolve()] = path, text
    return dict(found.values())


def _is_a_record(path: Path, text: str) -> bool:
    """Tell whether a file is a test report, a sheet or an HTML page of results.

    Such a file records past runs, so a rename must not edit it.
    """
    from uclens.results.reports import read_report  # Slow to import, and only a renaming gets here.

    suffix = path.suffix.lower()
    if suffix in (".xml", ".json"):
        with suppress(Unreadable):
            return bool(read_report(text.encode()).tests)
    return suffix in _SHEETS_AND_REPORTS or (suffix == ".html" and "@trace." not in text)


def left_in_code(places: list[tuple[Path, int]]) -> list[str]:
    """Return a warning that lists the lines of code that still have an old id or path.

    The list has that one warning, or is empty if there are no `places`.
    """
    if not places:
        return []
    message = _("these lines still have an old id or path; change them by hand: {places}")
    return [message.format(places=few([f"{shown(path)}:{line + 1}" for path, line in places], _MOST_PLACES))]


def is_source(path: Path | str) -> bool:
    return str(path).lower().endswith(_ENDINGS)


class CodeIndex:
    """The tags in a project's code, by use case.

    An index is never changed, so that a thread can build the next one while this one is in use.
    """

    def __init__(self, root: Path, files: dict[Path, list[Site]]) -> None:
        """Index the tags of `files`, which are all the source files and any other file that has tags."""
        self._root, self._files = root, files
        self._folders: set[Path] = set()
        for folder in {path.parent for path in files}:
            self._folders.update((folder, *folder.parents))
        self._by_use_case: dict[tuple[str, str], list[Site]] = defaultdict(list)
        for path in sorted(path for path, sites in files.items() if sites):
            for site in files[path]:
                self._by_use_case[site.use_case].append(site)

    def is_the_same(self, other: "CodeIndex") -> bool:
        """Tell whether another index has the same files, with the same tags."""
        return self._files == other._files

    def has_code_in(self, folder: Path) -> bool:
        """Tell whether a folder has any code.

        If not, the code is assumed to be in another repository, so missing tags do not mean that it was
        deleted.
        """
        return folder in self._folders

    def sites(self, uc_id: str, folder: Path) -> list[Site]:
        """List a use case's tags in the files under a folder."""
        return [site for site in self._by_use_case.get(uc_key(uc_id), ()) if site.path.is_relative_to(folder)]

    @property
    def paths(self) -> list[Path]:
        return list(self._files)

    def sources(self) -> "Sources":
        """Return the source files for finding tests in, of which none has been read again or parsed yet."""
        from uclens.results.sources import Sources  # Only a recording needs it.

        def read(file: str) -> str:
            return next((text for _path, text in code_texts([self._root / file], self._root)), "")

        start = len(self._root.parts)
        files = {"/".join(path.parts[start:]): sites for path, sites in self._files.items()}
        tagged = (file for file, sites in files.items() if any(site.kind == "verifies" for site in sites))
        return Sources(files, read, tagged)

    def with_changes(self, paths: set[Path]) -> "CodeIndex":
        """Return a new index in which these files have been read again."""
        kept = {path: sites for path, sites in self._files.items() if path not in paths}
        return CodeIndex(self._root, kept | _read(paths, self._root))


def scan_code(root: Path) -> CodeIndex:
    """Build the index of a project's code. It reads only the disk, and so may run on a thread."""
    return CodeIndex(root, _read(files_of_project(root), root))


def _read(paths: Iterable[Path], root: Path) -> dict[Path, list[Site]]:
    found = ((path, read_sites(path, text)) for path, text in code_texts(paths, root))
    return {path: sites for path, sites in found if sites or is_source(path)}
