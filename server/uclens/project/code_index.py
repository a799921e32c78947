"""The tags in a project's source code, by use case."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from uclens.formats.code_sites import Site, read_sites, titles_in
from uclens.formats.ids import uc_key
from uclens.formats.reports.report import ReportedTest
from uclens.project.tagged_code import code_texts
from uclens.project.walk import Ignored, walk

SOURCE_SUFFIXES = (
    "py", "js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts", "java", "kt", "go", "rb", "php", "cs", "dart",
    "swift", "rs", "vue", "svelte", "scala", "ex", "exs", "c", "cc", "cpp", "m", "h", "hpp", "clj", "cljs",
    "erl", "fs", "groovy", "hs", "jl", "lua", "ml", "pl", "r", "robot", "sol", "vb", "zig",
    "sh", "ps1", "sql", "tf",
)  # fmt: skip
_ENDINGS = tuple(f".{suffix}" for suffix in SOURCE_SUFFIXES)


def is_source(path: Path | str) -> bool:
    return str(path).lower().endswith(_ENDINGS)


class CodeIndex:
    """It is never changed, so that a thread can build the next one while this one is in use."""

    def __init__(self, root: Path, files: dict[Path, list[Site]]) -> None:
        """`files` are all the source files, and any other that has tags."""
        self._root, self._files = root, files
        self._folders = {
            folder for parent in {path.parent for path in files} for folder in (parent, *parent.parents)
        }
        self._texts: dict[str, list[str]] = {}
        self._by_use_case: dict[tuple[str, str], list[Site]] = defaultdict(list)
        for path in sorted(path for path, sites in files.items() if sites):
            for site in files[path]:
                self._by_use_case[site.use_case].append(site)

    def has_code_in(self, folder: Path) -> bool:
        """If not, the code is in another repository, and nothing here shows that any of it is gone."""
        return folder in self._folders

    def sites(self, uc_id: str, folder: Path) -> list[Site]:
        return [site for site in self._by_use_case.get(uc_key(uc_id), ()) if site.path.is_relative_to(folder)]

    def is_plain(self, test: ReportedTest) -> bool:
        """Tell a test that stands in the source by itself, and so is no run of a scenario with its name."""
        if test.name.startswith("test_"):
            function = test.name.partition("[")[0]
            return any(_is_plain_in(text, function) for text in self._modules(test.group))
        if any(is_source(place) and ".feature" not in place for place in (test.file, test.group)):
            return True
        return any(
            test.name in titles and (not test.group or test.group in titles) for titles in self._titles
        )

    def _modules(self, dotted: str) -> list[str]:
        """Read the Python files that a module's name, or that of a class in it, may stand for."""
        if dotted not in self._texts:
            name = dotted.replace(".", "/")
            endings = (f"/{name}.py", f"/{name.rpartition('/')[0]}.py")
            paths = [path for path in self._files if path.as_posix().endswith(endings)]
            self._texts[dotted] = [text for _path, text in code_texts(paths, self._root)]
        return self._texts[dotted]

    @cached_property
    def _titles(self) -> list[set[str]]:
        """Those of the tests and their blocks, for each file of tests that loads no feature."""
        paths = [
            path
            for path in self._files
            if re.search("test|spec", path.relative_to(self._root).as_posix(), re.I)
        ]
        return [titles_in(text) for _path, text in code_texts(paths, self._root) if ".feature" not in text]

    def with_changes(self, paths: set[Path]) -> "CodeIndex":
        kept = {path: sites for path, sites in self._files.items() if path not in paths}
        return CodeIndex(self._root, kept | _read(paths, self._root))


def _is_plain_in(module: str, function: str) -> bool:
    above, is_defined, _below = module.partition(f"def {function}(")
    decorators = above.rpartition("\n\n")[2]
    return "scenario(" not in decorators if is_defined else "bdd" not in module and "scenarios(" not in module


def scan_code(root: Path) -> CodeIndex:
    """Reads only the disk, and so may run on a thread."""
    return CodeIndex(root, _read(walk(root, Ignored.of_project(root), nested=False), root))


def _read(paths: Iterable[Path], root: Path) -> dict[Path, list[Site]]:
    found = ((path, read_sites(path, text)) for path, text in code_texts(paths, root))
    return {path: sites for path, sites in found if sites or is_source(path)}
