"""Which of today's goals each id in a feature stands for. A requirement is known by its words."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from uclens.features.fingerprints import outdated, wording_of
from uclens.features.goals import CoverageGoals
from uclens.formats.gherkin.feature import Feature, Scenario


def identify(recorded: Mapping[str, str], goals: CoverageGoals, gone: Container[str] = ()) -> dict[str, str]:
    """Today's id for each recorded one that still exists: by its wording first, and else by its id."""
    said = {old: wording_of(fingerprint) for old, fingerprint in recorded.items()}
    now = {old: old for old in recorded if old in goals.items and goals.items[old].wording == said[old]}
    if len(now) == len(recorded):
        return now
    free = {item.id: item for item in goals.items.values() if item.id not in now}
    for old in recorded:
        same = (item.id for item in free.values() if item.wording == said[old] and item.id[0] == old[0])
        if old not in now and (new := next(same, None)):
            now[old] = free.pop(new).id
    return now | {old: old for old in recorded if old not in now and old in free and old not in gone}


@dataclass
class Covered:
    """The fingerprints of the requirements that had a scenario, as the feature's scenarios agree on them."""

    fingerprints: dict[str, str]
    own_ids: dict[Scenario, dict[str, str]] = field(default_factory=dict)
    """Where they did not agree: for each scenario, the key in `fingerprints` of each id that it uses."""


def covered_in(feature: Feature, goals: CoverageGoals) -> Covered:
    """Scenarios from two branches, or one that was pasted back, may have seen different PRDs."""
    seen = {
        scenario: scenario.record.seen
        for scenario in feature.scenarios
        if scenario.number and scenario.record
    }
    if _agree(list(seen.values()), goals):
        return Covered(feature.state.covered)
    named = {key for fingerprints in seen.values() for key in fingerprints}
    covered = Covered({key: value for key, value in feature.state.covered.items() if key not in named})
    in_doubt: dict[str, str] = {}
    for scenario, fingerprints in seen.items():
        now = covered.own_ids[scenario] = identify(fingerprints, goals)
        earlier = {new: old for old, new in now.items()}
        for old, fingerprint in fingerprints.items():
            key = now.get(old, old)
            if old not in now:
                in_doubt.setdefault(key, fingerprint)
            elif goals.is_unchanged(key, fingerprint, earlier):
                covered.fingerprints[key] = goals.fingerprint(key)
            else:
                in_doubt[key] = outdated(goals.fingerprint(key))
    covered.fingerprints |= in_doubt
    return covered


def _agree(seen: list[Mapping[str, str]], goals: CoverageGoals) -> bool:
    """No id has two fingerprints, and no wording has more ids than the PRD gives it."""
    pairs = {pair for fingerprints in seen for pair in fingerprints.items()}
    if len(pairs) != len(dict(pairs)):
        return False
    recorded = Counter(wording_of(fingerprint) for _key, fingerprint in pairs)
    if len(recorded) == len(pairs):
        return True
    today = Counter(goal.wording for goal in goals.items.values())
    return all(count <= today[wording] or not today[wording] for wording, count in recorded.items())
