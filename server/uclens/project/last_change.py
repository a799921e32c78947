"""Whether a scenario may have changed after a run, for reports that do not show its steps.

A scenario has no time of its own, so its file's time is narrowed down by git and by the ledger.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.ledger import Row
from uclens.project.git import CommitTimes


@dataclass(frozen=True)
class FeatureAge:
    """What is known of when one feature's scenarios last changed."""

    path: Path
    feature: Feature
    """As a sync leaves it."""
    edited: set[str]
    """The contents of the scenarios that no sync has seen yet."""
    rows: dict[int, Row]
    """Those that are about their scenario's present text."""
    commits: CommitTimes

    def changed_since(self, scenario: Scenario, moment: float) -> bool:
        if self.path.stat().st_mtime <= moment or self.commits.is_as_committed_by(self.path, moment):
            return False
        day = date.fromtimestamp(max(moment, 0)).isoformat()
        if scenario.content in self.edited or day < self.feature.value("created_at")[:10]:
            return True
        row = self.rows.get(scenario.number)
        if row and _is_before(row.get("last_updated"), day):
            return False
        return _was_revised(scenario) or not self._has_another_reason_to_be_newer()

    def _has_another_reason_to_be_newer(self) -> bool:
        """Without one, the whole file may have been written anew."""
        scenarios = self.feature.scenarios
        is_approved = self.feature.value("status").lower() == "approved"
        return is_approved or bool(self.edited) or any(map(_was_revised, scenarios))


def _was_revised(scenario: Scenario) -> bool:
    return scenario.version not in ("", "1.0")


def _is_before(cell: str, day: str) -> bool:
    """A spreadsheet may have turned the date into any shape."""
    try:
        return date.fromisoformat(cell).isoformat() < day
    except ValueError:
        return False
