"""Tells a test agent of the project's BDD runner, and which steps are defined and which are not."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from uclens.agents.code.sandbox import Overlay
from uclens.features.feature import Feature, Scenario
from uclens.features.step_definitions import StepDefinition, StepLine, read_step_definitions, read_step_lines
from uclens.features.vocabulary import step_pattern

_LONGEST_LIST = 8_000
"""The most characters of step definitions that are listed, beyond those that the feature uses."""
_MIND_KEYWORDS = ("pytest-bdd", "behave")
"""The runners in which a definition serves only the steps of its own keyword."""


@dataclass(frozen=True)
class Wiring:
    """Says which runner runs a project's features, and what the project lacks for `uclens test` to run it.

    uclens works all of it out from the project's files. No part comes from a model.
    """

    runner: str = ""
    """The BDD runner that step definitions are written for. Without one, tests are plain ones."""
    guide: str = ""
    """How to set the runner up and write steps for it, in words for the model."""
    packages: tuple[str, ...] = ()
    """The dependencies that the project does not declare yet."""
    install: str = ""
    """The command that installs what is missing, when typed in the project's root."""
    settings: dict[str, str | list[str]] = field(default_factory=dict)
    """The new values for the project context, by `section.key`."""
    ignored: tuple[str, ...] = ()
    """The lines that .gitignore lacks for the reports in `settings`."""


class _Defined(NamedTuple):
    """A step definition, and its file."""

    path: Path
    definition: StepDefinition


class FeatureSteps:
    """Matches a feature's steps with the definitions in the code, by the patterns alone."""

    def __init__(self, overlay: Overlay, feature: Feature, runner: str) -> None:
        """Read the definitions in the agent's folder. It may run on a thread."""
        self._project, self._minds_keywords = overlay.project, runner in _MIND_KEYWORDS
        self._defined: list[_Defined] = []
        for path, text in overlay.code():
            self._defined += [_Defined(path, definition) for definition in read_step_definitions(text)]
        self._steps = read_step_lines("\n".join(feature.lines))
        self._first_scenario = min((scenario.first for scenario in feature.scenarios), default=0)
        self._matches = {_wording(step): self._matching(step) for step in self._steps}

    def _matching(self, step: StepLine) -> list[_Defined]:
        pattern, found = step_pattern(step.text), []
        for defined in self._defined:
            kind, _pattern, globs = defined.definition.step
            fits_keyword = kind in (None, step.kind) or not self._minds_keywords
            if fits_keyword and any(fnmatchcase(pattern, glob) for glob in globs):
                found.append(defined)
        return found

    def undefined(self, scenarios: Iterable[Scenario]) -> list[str]:
        """List the steps of some scenarios, and of the Background, that nothing defines, without repeats."""
        lines = set(range(self._first_scenario))
        for scenario in scenarios:
            lines.update(scenario.step_lines)
        found: dict[tuple[str, str], str] = {}
        for step in self._steps:
            if step.line in lines and not self._matches[_wording(step)]:
                argument = f" [{step.argument}]" if step.argument else ""
                found.setdefault(_wording(step), f"{step.kind.title()} {step.text}{argument}")
        return list(found.values())

    def existing(self) -> list[str]:
        """List the definitions with their places: all that the feature uses, and others as room allows."""
        used: set[_Defined] = set()
        for matches in self._matches.values():
            used.update(matches)
        lines, room = [], _LONGEST_LIST
        for defined in self._defined:
            line = f"{self._project.relative(defined.path)}:{defined.definition.line + 1}: "
            line += defined.definition.pattern
            room -= 0 if defined in used else len(line)
            if defined in used or room >= 0:
                lines.append(line)
        if left_out := len(self._defined) - len(lines):
            lines.append(f"… and {left_out} more, which this feature does not use; search for them")
        return lines


def _wording(step: StepLine) -> tuple[str, str]:
    return step.kind, step_pattern(step.text)
