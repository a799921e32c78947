"""A project's source files, found by the paths and the classes that reports name, and parsed when needed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from uclens.base.text import clean
from uclens.results.definitions import TestDefinition
from uclens.results.finder import SourceFile, TestClass
from uclens.results.languages import LANGUAGES

SCRIPTS = (".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts")
WITH_CLASSES = (".java", ".kt", ".cs", ".php", ".rb")
_MAY_HOLD_TESTS = re.compile(r"(?i:test|spec|e2e)|\.cy\.|IT\.")
_DECLARED = re.compile(r"\b(?:class|object|trait|module|interface|record|func)[ \t]+(?:\w+::)*+(\w+)")
_IMPORTED = re.compile(r"""\b(?:from|import|require(?:_relative)?)[ (]+["']?([\w./@-]+)""")
_PACKAGE = re.compile(r"^(?:<\?php )?[ \t]*(?:package|namespace) +([\w.\\]+)", re.M)
_MOST_CLASSES = 50
"""How many of a class's ancestors are searched for the tests that it inherits."""


class Member(NamedTuple):
    """A test, with the class that runs it, which may have inherited it."""

    test: TestDefinition
    owner: TestClass | None = None


def path_parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\:]", clean(path)) if part not in ("", ".", "..")]


def _stem(path: str) -> str:
    return posixpath.splitext(path.rpartition("/")[2])[0]


def _family(path: str) -> tuple[str, ...]:
    """Return the extensions of the files whose code can be used in a file."""
    suffix = posixpath.splitext(path)[1]
    return next((own for own in (SCRIPTS, (".java", ".kt")) if suffix in own), (suffix,))


def _shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((count for count, (own, theirs) in pairs if own != theirs), min(len(one), len(other)))


def _best(scores: dict[str, int]) -> list[str]:
    highest = max(scores.values(), default=0)
    return [file for file, score in scores.items() if score == highest]


class Sources:
    """The source files of a project, by their paths from its root. Each is read and parsed at most once."""

    def __init__(self, files: Iterable[str], read: Callable[[str], str], tagged: Iterable[str] = ()) -> None:
        """`read` returns the text of a file, or nothing. The `tagged` files may have any name."""
        self._all, self._tagged = files, set(tagged)
        self.text = cache(read)
        self.parsed = cache(lambda file: SourceFile(file, self.text(file)))
        self.at, self.members, self.imported_by = (
            cache(self._at),
            cache(self._members),
            cache(self._imported_by),
        )
        self.with_tests, self._declaring = cache(self._with_tests), cache(self._declarations)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for file in sorted(self._all):
            if file.rpartition(".")[2] in LANGUAGES and ".feature." not in file:
                found[clean(_stem(file))].append(file)
        return found

    def _with_tests(self, suffixes: tuple[str, ...]) -> list[str]:
        """List the files of some languages that may hold tests, going by their paths."""
        found: list[str] = []
        for files in self._by_stem.values():
            found += (file for file in files if file.endswith(suffixes))
        return [file for file in found if file in self._tagged or _MAY_HOLD_TESTS.search(file)]

    def _at(self, reported: str) -> list[str]:
        """List the files that a reported path may name. It may start at any folder, or on another machine."""
        *folders, name = path_parts(reported) or [""]
        files = [file for file in self._by_stem.get(_stem(name), ()) if file.endswith(_family(name))]
        # A script may have been compiled into another folder.
        as_written = [file for file in files if path_parts(file)[-1] == name]
        is_absolute = bool(re.match(r"[/\\]|\w+:", reported))
        scores = {}
        for file in as_written or files:
            own = path_parts(file)[:-1]
            shared = _shared_ending(own, folders)
            if shared == min(len(own), len(folders)) or is_absolute or not as_written:
                scores[file] = shared
        return _best(scores)

    def _declarations(self, suffixes: tuple[str, ...]) -> dict[str, list[str]]:
        """Index the files with tests by the classes, and the Go functions, that they seem to declare."""
        found = defaultdict(list)
        for file in self.with_tests(suffixes):
            for name in set(_DECLARED.findall(self.text(file))):
                found[name].append(file)
        return found

    def _imported_by(self, file: str) -> list[str]:
        """List the files that a file seems to import."""
        found: list[str] = []
        for module in set(_IMPORTED.findall(self.text(file))):
            if file.endswith(".py"):
                found += self.at(module.replace(".", "/") + ".py")
            elif module.startswith("."):
                path = posixpath.normpath(posixpath.join(posixpath.dirname(file), module))
                found += self.at(path if path.endswith(_family(file)) else path + _family(file)[0])
        return sorted(set(found) - {file})

    def python_classes(self, dotted: str) -> list[TestClass]:
        """List the classes, or the top levels of modules, that a dotted name may stand for."""
        parts = dotted.split(".")[-_MOST_CLASSES:]
        for count in range(len(parts), 0, -1):
            names, found = tuple(parts[count:]), []
            for file in self.at("/".join(parts[:count]) + ".py"):
                own = self._python_classes_in(file, names)
                # A test or a class of tests also runs in a module that imports it.
                for other in self.imported_by(file) if not (own and names) else ():
                    own += self._python_classes_in(other, names) if _MAY_HOLD_TESTS.search(other) else []
                found += own
            if found:
                return found
        return []

    def _python_classes_in(self, file: str, names: tuple[str, ...]) -> list[TestClass]:
        has_some = (f"class {names[-1]}" if names else "def test") in self.text(file)
        return [own for own in self.parsed(file).classes if own.names == names] if has_some else []

    def classes(self, qualified: str) -> list[TestClass]:
        """List the classes that a name such as `shop.CartTest$Empty` or `Shop\\CartTest` may stand for."""
        parts, found = re.split(r"[.$+:\\]+", qualified), []
        for file in self._declaring(WITH_CLASSES).get(parts[-1], ()):
            package = _PACKAGE.search(self.text(file))
            prefix = re.split(r"[.\\]", package[1]) if package else []
            for own in self.parsed(file).classes[1:]:
                whole = [*prefix, *own.names]
                if _shared_ending(whole, parts) == min(len(whole), len(parts)):
                    found.append(own)
        return found

    def go_files(self, package: str, function: str = "") -> list[str]:
        """List the test files of the Go package with an import path, if it declares `function`."""
        files = self.with_tests(("_test.go",))
        declaring = self._declaring(("_test.go",)).get(function, []) if function else files
        scores = {}
        for folder in {posixpath.dirname(file) for file in declaring}:
            if path := self._import_path(folder):
                scores.update(
                    {folder: len(path)} if f"/{path}".endswith(f"/{package}") or not package else {}
                )
            elif (shared := _shared_ending(path_parts(folder), path_parts(package))) or not (
                folder and package
            ):
                scores[folder] = shared
        folders = set(_best(scores) if not any(map(self._import_path, scores)) else scores)
        return [file for file in files if posixpath.dirname(file) in folders]

    def _import_path(self, folder: str) -> str:
        parts = path_parts(folder)
        for count in range(len(parts), -1, -1):
            if module := re.search(
                r'^module +"?([^\s"]+)', self.text("/".join((*parts[:count], "go.mod"))), re.M
            ):
                return "/".join((module[1], *parts[count:]))
        return ""

    def _members(self, owner: TestClass) -> list[Member]:
        """List a class's own tests, and those that it inherits and does not override."""
        members, taken, lineage = [], set(), [owner]
        for own in lineage:
            members += [Member(test, owner) for test in own.tests if test.names[-1] not in taken]
            taken.update(own.methods)
            for base in own.bases if len(lineage) < _MOST_CLASSES else ():
                lineage += [found for found in self._base(own, base) if found not in lineage]
        return members

    def _base(self, heir: TestClass, name: str) -> list[TestClass]:
        """Find a base class in its heir's file, in an imported one, in the same folder, or else anywhere."""

        def declared_in(files: Iterable[str]) -> list[TestClass]:
            found: list[TestClass] = []
            for file in (file for file in files if name in self.text(file)):
                found += (own for own in self.parsed(file).classes if own.names[-1:] == (name,))
            return [own for own in found if own is not heir]

        if name in ("TestCase", "object", "Test"):
            return declared_in([heir.file])
        if found := declared_in([heir.file]) or declared_in(self.imported_by(heir.file)):
            return found
        files = self._declaring(_family(heir.file)).get(name, [])
        beside = [file for file in files if posixpath.dirname(file) == posixpath.dirname(heir.file)]
        found = declared_in(beside or files)
        return found if len(found) == 1 else []
