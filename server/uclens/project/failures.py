"""The step and the message of each failure, for which a ledger has no column.

A file is named after the text that failed, so it follows its scenario through renaming and merging.
"""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from uclens.errors import InputError
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.ids import uc_key
from uclens.formats.ledger import Row
from uclens.formats.result_words import result_meant
from uclens.formats.secrets import masked
from uclens.formats.text import one_line
from uclens.project.project import Project
from uclens.results.matching import Target
from uclens.results.tally import Outcome


class Failure(NamedTuple):
    """Why a scenario failed its last run."""

    message: str
    step: str
    line: int
    """Of the step, or else of the scenario."""

    def describe(self) -> str:
        return ": ".join(filter(None, (self.step and f"“{self.step}”", self.message)))


def failure_path(project: Project, platform: str, scenario: Scenario) -> Path:
    return project.trace_dir / "failures" / f"{platform}-{scenario.content}.json"


def failure_of(project: Project, platform: str, scenario: Scenario, row: Row | None) -> Failure | None:
    """None unless the ledger has a failure that a runner reported."""
    if row is None or result_meant(row.get("dev_selftest")) != "fail":
        return None
    stored = _stored(project, failure_path(project, platform, scenario))
    index, lines = stored.get("step_index"), scenario.step_lines
    line = lines[index] if isinstance(index, int) and 0 <= index < len(lines) else scenario.line
    message, step = (one_line(str(stored.get(name, ""))) for name in ("message", "step"))
    # Releases before 0.2 stored a message as it came.
    return Failure(masked(message), step, line) if stored else None


def _stored(project: Project, path: Path) -> dict[str, Any]:
    """A file that is damaged, as by a merge, is written anew by the next run."""
    with suppress(InputError, ValueError, RecursionError):
        value = json.loads(project.files.read(path) or "{}")
        return value if isinstance(value, dict) else {}
    return {}


class FailureFiles:
    """Writes those of one project, and clears away the ones that no scenario has any more."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._by_feature: dict[tuple[tuple[str, str], str], set[Path]] = defaultdict(set)
        for path in (project.trace_dir / "failures").glob("*.json"):
            uc_id = str(_stored(project, path).get("scenario", "")).rpartition("-SC")[0]
            self._by_feature[uc_key(uc_id), path.stem.rpartition("-")[0]].add(path)

    def record(self, target: Target, outcome: Outcome) -> None:
        project = self._project
        path = project.confine(failure_path(project, target.platform, target.scenario))
        if outcome.result != "fail":
            project.files.remove(path)
            return
        stored = {
            "scenario": target.sc_id,
            "step": outcome.step,
            "step_index": outcome.step_index,
            "message": outcome.message,
        }
        if stored != _stored(project, path):
            project.files.write(path, json.dumps(stored, indent=2, ensure_ascii=False) + "\n")

    def tidy(self, uc_id: str, platform: str, feature: Feature) -> None:
        present = {failure_path(self._project, platform, scenario) for scenario in feature.scenarios}
        for path in self._by_feature[uc_key(uc_id), platform] - present:
            self._project.files.remove(self._project.confine(path))
