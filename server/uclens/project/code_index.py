"""The tags in a project's source code, by use case."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from uclens.formats.code_sites import Site, read_sites
from uclens.formats.ids import uc_key
from uclens.project.tagged_code import code_texts
from uclens.project.walk import Ignored, walk

SOURCE_SUFFIXES = (
    "py", "js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts", "java", "kt", "go", "rb", "php", "cs", "dart",
    "swift", "rs", "vue", "svelte", "scala", "ex", "exs", "c", "cc", "cpp", "m",
)  # fmt: skip


def is_source(path: Path) -> bool:
    return path.suffix[1:].lower() in SOURCE_SUFFIXES


class CodeIndex:
    """It is never changed, so that a thread can build the next one while this one is in use."""

    def __init__(self, root: Path, files: dict[Path, list[Site]]) -> None:
        """`files` are all the source files, and any other that has tags."""
        self._root, self._files = root, files
        self._folders = {
            folder for parent in {path.parent for path in files} for folder in (parent, *parent.parents)
        }
        self._by_use_case: dict[tuple[str, str], list[Site]] = defaultdict(list)
        for path in sorted(path for path, sites in files.items() if sites):
            for site in files[path]:
                self._by_use_case[site.use_case].append(site)

    def has_code_in(self, folder: Path) -> bool:
        """If not, the code is in another repository, and nothing here shows that any of it is gone."""
        return folder in self._folders

    def sites(self, uc_id: str, folder: Path) -> list[Site]:
        return [site for site in self._by_use_case.get(uc_key(uc_id), ()) if site.path.is_relative_to(folder)]

    def with_changes(self, paths: set[Path]) -> "CodeIndex":
        kept = {path: sites for path, sites in self._files.items() if path not in paths}
        return CodeIndex(self._root, kept | _read(paths, self._root))


def scan_code(root: Path) -> CodeIndex:
    """Reads only the disk, and so may run on a thread."""
    return CodeIndex(root, _read(walk(root, Ignored.of_project(root), nested=False), root))


def _read(paths: Iterable[Path], root: Path) -> dict[Path, list[Site]]:
    found = ((path, read_sites(path, text)) for path, text in code_texts(paths, root))
    return {path: sites for path, sites in found if sites or is_source(path)}
