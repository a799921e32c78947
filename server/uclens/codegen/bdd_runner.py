"""Whether a project runs its features as they are, and which steps it has defined for that."""

import re
from pathlib import Path

from uclens.codegen.sandbox.overlay import Overlay
from uclens.formats.code_sites import NOT_CODE
from uclens.formats.steps.definitions import read_step_definitions

_RUNNER = re.compile(
    r"\b(?:pytest[-_]bdd|playwright-bdd|jest-cucumber|behave|cucumber(?:-js)?|reqnroll|specflow|godog|behat)\b",
    re.I,
)
_MANIFESTS = (
    "pyproject.toml", "requirements*.txt", "setup.cfg", "Pipfile", "package.json", "pom.xml", "build.gradle*",
    "Gemfile", "go.mod", "composer.json", "*.csproj",
)  # fmt: skip
_NOT_A_DEPENDENCY = re.compile(r"""\s*(?:#|//|<!--|["<]?description\b)""")
_STEPS_SHOWN = 200


def bdd_runner(overlay: Overlay, test_framework: str) -> str:
    """Its name, from the settings or else from the dependencies. Empty if there is none."""
    folder = overlay.confinement.folder
    lines = [test_framework, overlay.project.settings.conventions.test_command]
    for _path, text in overlay.texts(folder, only=lambda path: _is_a_manifest(folder, path)):
        lines += [line for line in text.split("\n") if not _NOT_A_DEPENDENCY.match(line)]
    found = _RUNNER.search("\n".join(lines))
    return found[0].lower() if found else ""


def _is_a_manifest(folder: Path, path: Path) -> bool:
    return path.parent == folder and any(map(path.match, _MANIFESTS))


def existing_steps(overlay: Overlay) -> list[str]:
    """For the model: each definition with its place."""
    steps = [
        f"{overlay.project.relative(path)}:{step.line + 1}: {step.pattern}"
        for path, text in overlay.texts(
            overlay.confinement.folder, only=lambda path: path.suffix not in NOT_CODE
        )
        for step in read_step_definitions(text)
    ]
    if len(steps) > _STEPS_SHOWN:
        return [*steps[:_STEPS_SHOWN], f"… and {len(steps) - _STEPS_SHOWN} more; search for them"]
    return steps
