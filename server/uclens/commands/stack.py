"""Finds out what a project has: its documents, its build files, and its language and framework."""

import glob
import json
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uclens.base.errors import InputError
from uclens.workspace.files import glimpse
from uclens.workspace.index import walk
from uclens.workspace.project import Project

PYTHON = (
    "pyproject.toml",
    "requirements*.txt",
    "requirements/*.txt",
    "setup.cfg",
    "setup.py",
    "Pipfile",
    "tox.ini",
)
NODE = ("package.json",)
GRADLE = ("build.gradle*", "app/build.gradle*")
DOTNET = ("*.sln", "*.slnx", "*.csproj", "*/*.csproj", "*/*/*.csproj")

_NOT_A_DEPENDENCY = re.compile(r"""(?m)^\s*(?:#|//|<!--|["<]?description\b).*""")
PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")
_CONFTESTS = ("conftest.py", "*/conftest.py", "*/*/conftest.py")
_STRICT = re.compile(
    r"--strict-markers|(?:addopts|pytest).*--strict(?![\w-])|^\s*strict_markers\s*=\s*true"
    r"|^\[(?:tool[.:])?pytest[^\n]*\](?:\n(?!\[).*)*?\n\s*strict\s*=\s*true"
    r"|^\s*filterwarnings\s*=[\s\[\"']*error[\"']?\s*(?:[,\]]|$)|-W\s?error(?![\w:])",
    re.I | re.M,
)
PLAIN_PATH = re.compile(r"[\w.][\w ./-]*")
"""Matches a path in which no shell acts on anything but a space."""
# The first that fits counts: a Next.js project has React too.
_NODE_FRAMEWORKS = (
    ("react-native", "React Native", "react-native"),
    ("next", "Next.js", "nextjs"),
    ("nuxt", "Nuxt", "nuxt"),
    ("@angular/core", "Angular", "angular"),
    ("vue", "Vue", "vue"),
    ("react", "React", "react"),
    ("@nestjs/core", "NestJS", ""),
    ("express", "Express", ""),
)


@dataclass
class Documents:
    """Holds the documents found in a project, each Markdown one with its number of use cases."""

    read: dict[Path, int] = field(default_factory=dict)
    unlisted: dict[Path, int] = field(default_factory=dict)
    """The documents of other shapes that are not read, because the project has PRDs."""
    word_files: list[Path] = field(default_factory=list)


def find_documents(project: Project) -> Documents:
    found = Documents()
    for path in filter(project.may_be_a_prd, project.index.complete().markdown):
        try:
            if (prd := project.prd(path)) and prd.use_cases:
                found.read[path] = len(prd.use_cases)
            elif project.is_left_out(path) and (document := project.document(path)):
                found.unlisted[path] = len(document.use_cases)
        except InputError:
            continue  # `check` says what is wrong with it.
    word_files = walk(project.root, project.ignored, (".docx",), nested=False)
    # Word keeps `~$name.docx` beside a file that is open.
    found.word_files = [path for path in word_files if not path.name.startswith("~$")]
    return found


def globs_of(project: Project, paths: list[Path]) -> list[str]:
    """Return a glob for each file, from the project's root, that matches that file alone."""
    return [glob.escape(project.relative(path)) for path in paths]


def feature_folders(project: Project, paths: list[Path]) -> list[str]:
    """List the folders at the root under which the features of these documents go, for a runner to load.

    There are none for a team that has only hand-written features. Its runner would fail on the drafts that
    `link` makes, whose steps nobody defines.
    """
    scan = project.index.complete()
    if scan.other_features and not scan.features:
        return []
    return sorted({(path.parent / "bdd").relative_to(project.root).parts[0] for path in paths})


def quoted(path: str) -> str:
    """Quote a `PLAIN_PATH` for sh and for cmd.exe, if it needs that."""
    return f'"{path}"' if " " in path else path


class Manifests:
    """Looks into the build files of one folder of a project, which it finds by globs from that folder."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.folder)

    def path_to(self, path: Path) -> str:
        return os.path.relpath(path, self.folder).replace(os.sep, "/")

    def nearest(self, *names: str) -> Path | None:
        """Find the first of some files in this folder, or else in a folder above it in the project."""
        for folder in (self.folder, *self.folder.parents):
            for name in names if folder.is_relative_to(self.root) else ():
                if (folder / name).exists():
                    return folder / name
        return None

    @cached_property
    def is_python(self) -> bool:
        """Whether it has a Python manifest, or else Python tests right under it."""
        return self.has(
            *PYTHON, "pytest.ini", "conftest.py", "behave.ini", "manage.py", "test*/test_*.py", "test_*.py"
        )

    @cached_property
    def scripts(self) -> dict[str, str]:
        """The scripts in its package.json, by name."""
        try:
            scripts = json.loads(glimpse(self.folder / NODE[0], self.root).removeprefix("\ufeff"))["scripts"]
            return {name: text for name, text in scripts.items() if isinstance(text, str)}
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return {}

    def has(self, *globs: str) -> bool:
        return any(next(self.folder.glob(glob), None) for glob in globs)

    def text(self, *globs: str) -> str:
        """Join the texts of the files that match, without their comments and descriptions."""
        texts = []
        for pattern in globs:
            texts += [glimpse(path, self.root) for path in sorted(self.folder.glob(pattern))]
        return _NOT_A_DEPENDENCY.sub("", "\n".join(texts))

    def name(self, pattern: str, *globs: str) -> bool:
        """Tell whether the regex `pattern` occurs as a whole word in any file that `globs` match."""
        return bool(re.search(rf"(?<![\w-])(?:{pattern})(?![\w-])", self.text(*globs), re.I))

    def has_package(self, name: str) -> bool:
        return bool(re.search(rf'"{re.escape(name)}"\s*:', self.text(*NODE)))


def has_a_gherkin_library(files: Manifests) -> bool:
    """Tell whether a build tool's tests here include features, as with Cucumber-JVM, Reqnroll or godog."""
    return files.name(r"io\.cucumber|Reqnroll|SpecFlow|godog", "pom.xml", *GRADLE, *DOTNET, "go.mod")


def refuses_unknown_tags(files: Manifests, command: str) -> bool:
    """Tell whether pytest here would refuse a scenario's id as a tag.

    pytest-bdd makes each tag a mark, and nobody can register a mark for every scenario.
    """
    is_strict = _STRICT.search(f"{files.text(*PYTEST_SETTINGS)}\n{command}")
    return bool(is_strict) and "pytest_bdd_apply_tag" not in files.text(*_CONFTESTS)


class Stack(NamedTuple):
    """Holds what a project is written in. Its fields have the names of the keys of `tech_stack`."""

    language: str = ""
    framework: str = ""
    module: str = ""
    """The kind of module. It implies a platform, so only a framework that leaves little doubt gives one."""


def find_stacks(files: Manifests) -> dict[str, Stack]:
    """Find a project's stack in each ecosystem that it has, by the ecosystem's name.

    Node is last, as many projects have a package.json only for their tools.
    """
    found = {}
    if files.has("pubspec.yaml"):
        is_flutter = files.name("flutter", "pubspec.yaml")
        found["dart"] = Stack("Dart", "Flutter", "flutter") if is_flutter else Stack("Dart")
    if files.has("pom.xml", *GRADLE):
        language = "Kotlin" if files.has("src/main/kotlin", "app/src/main/kotlin") else "Java"
        is_spring = "springframework" in files.text("pom.xml", *GRADLE)
        found["jvm"] = Stack(language, "Spring", "java-spring") if is_spring else Stack(language)
    if files.has(*DOTNET):
        found["dotnet"] = Stack("C#", ".NET", "dotnet")
    if files.has("go.mod"):
        found["go"] = Stack("Go", "", "golang")
    if files.is_python:
        name = next(
            (name for name in ("Django", "FastAPI", "Flask") if files.name(name, *PYTHON, "manage.py")), ""
        )
        found["python"] = Stack("Python", name, name and f"python-{name.lower()}")
    if files.has("composer.json", "phpunit.xml*"):
        is_laravel = files.name("laravel/framework", "composer.json")
        found["php"] = Stack("PHP", "Laravel", "php-laravel") if is_laravel else Stack("PHP")
    if files.has("Gemfile", ".rspec"):
        found["ruby"] = Stack("Ruby", "Rails" if files.name("rails", "Gemfile") else "")
    if files.has(*NODE):
        known = (entry[1:] for entry in _NODE_FRAMEWORKS if files.has_package(entry[0]))
        found["node"] = Stack(
            "TypeScript" if files.has("tsconfig.json") else "JavaScript", *next(known, ("", ""))
        )
    return found
