"""The files at a project's root that say what it is built with."""

import re
from pathlib import Path

from uclens.project.files import glimpse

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


class Manifests:
    """Looks files up by globs from the root."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def has(self, *globs: str) -> bool:
        return any(next(self.root.glob(glob), None) for glob in globs)

    def text(self, *globs: str) -> str:
        """Without comments and descriptions."""
        texts = (glimpse(path, self.root) for glob in globs for path in sorted(self.root.glob(glob)))
        return _NOT_A_DEPENDENCY.sub("", "\n".join(texts))

    def name(self, pattern: str, *globs: str) -> bool:
        """Whether one of the files has the pattern as a whole name."""
        return bool(re.search(rf"(?<![\w-])(?:{pattern})(?![\w-])", self.text(*globs), re.I))

    def has_package(self, name: str) -> bool:
        return bool(re.search(rf'"{re.escape(name)}"\s*:', self.text(*NODE)))
