"""Which clauses of a requirement a scenario or a waiver is about.

A scenario remembers its clauses by their fingerprints, which no renumbering changes. One that remembers none
of a requirement's clauses, as a person's or an earlier release's, stands for all of it.
"""

from collections.abc import Iterable

from uclens.features.goals import CoverageGoals, Goal
from uclens.formats.gherkin.feature import Cite, Scenario


def named_clauses(cites: Iterable[Cite], goal: Goal) -> set[str]:
    """The ids of the clauses that a person named, as in `BR8/3`."""
    names = {cite.clause for cite in cites}
    return {
        clause_id
        for clause_id, clause in goal.clauses.items()
        if clause.fingerprint in names or clause_id.partition("/")[2] in names
    }


def remembered_clauses(scenario: Scenario, goal: Goal) -> set[str]:
    remembered = scenario.record.clauses if scenario.record else ()
    return {clause_id for clause_id, clause in goal.clauses.items() if clause.fingerprint in remembered}


def has_lost_a_clause(scenario: Scenario, goals: CoverageGoals) -> bool:
    """One that it was written for has changed or gone."""
    remembered = scenario.record.clauses if scenario.record else ()
    return bool(remembered) and not goals.clause_fingerprints.issuperset(remembered)


def fingerprints_of(clause_ids: Iterable[str], goals: CoverageGoals) -> tuple[str, ...]:
    return tuple(sorted({goals.clause(clause_id).fingerprint for clause_id in clause_ids}))
