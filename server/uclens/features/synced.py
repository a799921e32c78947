"""What a sync makes of a feature and its ledger. `sync` writes it; `trace` and the code agent read it."""

from dataclasses import dataclass

from uclens.features.goals import CoverageGoals
from uclens.features.ledger_rows import reconcile, rows_behind
from uclens.features.render import Provenance
from uclens.features.sync import Changes, synced_feature
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.state import State
from uclens.formats.ledger import Ledger


@dataclass(frozen=True)
class Synced:
    """A feature and its ledger once they have caught up with manual edits and with the PRD."""

    feature: Feature
    ledger: Ledger
    changes: Changes
    is_due: bool
    """More happened than a change of labels, so even a run that has no other work writes them."""


def synced(feature: Feature, ledger: Ledger, goals: CoverageGoals, provenance: Provenance) -> Synced:
    after, changes = synced_feature(feature, goals, ledger)
    # Another tool's feature is not written to for our state alone.
    learnt = feature.state.format and _known(after.state) != _known(feature.state)
    is_due = bool(learnt or changes.any_scenario or changes.renamed or rows_behind(ledger, feature))
    return Synced(after, reconcile(ledger, after, provenance, changes), changes, is_due)


def _known(state: State) -> object:
    """What is remembered, whatever the format and whatever the fingerprints."""
    versions = {number: record.version for number, record in state.scenarios.items()}
    return state.highest, versions, *map(set, (state.covered, state.uncovered, state.gone))
