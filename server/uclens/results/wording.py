"""What a scenario's requirements said when it was tested. A test of "14 days" says nothing of "7 days".

A wording is a set of fingerprints that hold no id, so that no renumbering changes it.
"""

from collections.abc import Collection, Iterator

from uclens.features.clause_claims import has_lost_a_clause
from uclens.features.fingerprints import outdated, wording_of
from uclens.features.goals import Goal
from uclens.features.status import FeatureStatus
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.text import digest


def _requirements(status: FeatureStatus, scenario: Scenario) -> Iterator[tuple[Goal, list[str]]]:
    """Give each that a scenario rests on, with the fingerprints of the clauses that it was written for."""
    goals = status.goals
    remembered = scenario.record.clauses if scenario.record and not has_lost_a_clause(scenario, goals) else ()
    for goal in filter(None, map(goals.items.get, dict.fromkeys(status.resting_on(scenario)))):
        yield goal, [clause.fingerprint for clause in goal.parts if clause.fingerprint in remembered]


def _cited_elsewhere(status: FeatureStatus, goal: Goal) -> list[str]:
    """Fingerprint the assumptions and the other use cases' requirements that a requirement cites."""
    names = (name for run in goal.passage.ids for name in run if not name.startswith("~UC"))
    return list(filter(None, map(status.goals.outside.get, names)))


def present_wording(status: FeatureStatus, scenario: Scenario, but: Collection[str] = ()) -> tuple[str, ...]:
    """Fingerprint what its requirements say today, leaving some of them out."""
    found: set[str] = set()
    for goal, clauses in _requirements(status, scenario):
        found.update(_cited_elsewhere(status, goal), [] if goal.id in but else [goal.passage.words, *clauses])
    return tuple(sorted(found))


def stored_wording(status: FeatureStatus, scenario: Scenario) -> tuple[str, ...]:
    """Fingerprint what they said when the scenario's `@uclens.scenario` line was written."""
    found = set(present_wording(status, scenario, but=status.changed + status.added))
    if status.is_stale and (record := scenario.record):
        found.update(wording_of(seen) for seen in record.seen.values() if seen != outdated(seen))
        found.update(record.clauses)
    return tuple(sorted(found))


def short_wording(status: FeatureStatus, scenario: Scenario) -> str:
    """Make one fingerprint of today's wording, for a sheet's cell."""
    parts = []
    for goal, clauses in _requirements(status, scenario):
        parts += (clauses or [goal.passage.words]) + _cited_elsewhere(status, goal)
    return digest(" ".join(sorted(parts)), 6)


def changed_since(status: FeatureStatus, scenario: Scenario, wording: Collection[str]) -> list[str]:
    """List the scenario's requirements that no longer say what they did in this wording."""
    changed = []
    for goal, clauses in _requirements(status, scenario):
        has_its_clauses = bool(clauses) and all(clause in wording for clause in clauses)
        is_the_same = has_its_clauses or goal.passage.words in wording or goal.wording in wording
        if not (is_the_same and all(cited in wording for cited in _cited_elsewhere(status, goal))):
            changed.append(goal.id)
    return changed
