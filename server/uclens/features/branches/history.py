"""Finds one feature again on each branch, where it may have another id and another path."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uclens.features.identity import glance
from uclens.features.relabel import ledger_with_id, with_id
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.ids import uc_key
from uclens.formats.ledger import Ledger, read_ledger


class Branch(NamedTuple):
    """A feature and its ledger as one commit has them. They show which text each result was for."""

    feature: Feature
    ledger: Ledger


@dataclass(frozen=True)
class Stored:
    """The files of one feature in one commit."""

    path: Path
    text: str
    uc_id: str
    platform: str
    ledger_path: Path | None = None
    ledger_text: str = ""

    @property
    def subject(self) -> tuple[tuple[str, str], str]:
        """What its ledger is named after."""
        return uc_key(self.uc_id), self.platform

    @cached_property
    def title(self) -> str:
        return glance(self.text).title

    @cached_property
    def feature(self) -> Feature:
        return read_feature(self.text)

    @cached_property
    def scenarios(self) -> set[str]:
        return {scenario.words for scenario in self.feature.scenarios}

    def under(self, uc_id: str) -> Branch:
        """As it would be if it had this id."""
        ledger = read_ledger(self.ledger_text)
        if uc_id == self.uc_id or self.feature.diagnostics:
            return Branch(self.feature, ledger)
        return Branch(with_id(self.feature, uc_id), ledger_with_id(ledger, uc_id))


class History(NamedTuple):
    """One feature where the branches parted, and on each. None where it is not there."""

    base: Stored | None = None
    ours: Stored | None = None
    theirs: Stored | None = None

    @property
    def versions(self) -> list[Stored]:
        return [stored for stored in self if stored]

    @property
    def sides(self) -> list[Stored]:
        return [stored for stored in (self.ours, self.theirs) if stored]

    @property
    def home(self) -> Stored | None:
        """The side whose id and paths stand. None if one side deleted it and the other left it alone."""
        base, ours, theirs = self
        if ours and theirs:
            return theirs if base and ours.path == base.path and ours.uc_id == base.uc_id else ours
        return None if base in self.sides else ours or theirs


def histories(base: Sequence[Stored], ours: Sequence[Stored], theirs: Sequence[Stored]) -> list[History]:
    on_ours, on_theirs = _paired(base, ours), _paired(base, theirs)
    found = [History(stored, on_ours.get(stored), on_theirs.get(stored)) for stored in base]
    our_new, their_new = _unpaired(ours, on_ours), _unpaired(theirs, on_theirs)
    added_by_both = _paired(our_new, their_new)
    found += [History(None, stored, added_by_both.get(stored)) for stored in our_new]
    return found + [History(None, None, stored) for stored in _unpaired(their_new, added_by_both)]


def history_of(stored: Stored, known: Sequence[History]) -> History:
    """Of a feature as it is in the working folder."""
    owners = {version: history for history in known for version in history.versions}
    version = _paired([stored], list(owners)).get(stored)
    return owners[version] if version else History()


def _paired(earlier: Sequence[Stored], later: Sequence[Stored]) -> dict[Stored, Stored]:
    """Nearly all have stayed where they were, and need not be read."""
    by_place = {(stored.path, stored.title): stored for stored in later}
    pairs = {old: new for old in earlier if (new := by_place.get((old.path, old.title)))}
    free = _unpaired(later, pairs)
    candidates = [(old, new) for old in earlier if old not in pairs for new in free if _may_be_one(old, new)]
    for old, new in sorted(candidates, key=lambda pair: _likeness(*pair), reverse=True):
        if old not in pairs and new in free:
            pairs[old] = new
            free.remove(new)
    return pairs


def _unpaired(later: Sequence[Stored], pairs: dict[Stored, Stored]) -> list[Stored]:
    taken = set(pairs.values())
    return [stored for stored in later if stored not in taken]


def _may_be_one(old: Stored, new: Stored) -> bool:
    if old.platform != new.platform:
        return False
    shared = len(old.scenarios & new.scenarios)
    if old.title == new.title:
        # Two tickets may each have a use case of one name.
        return (
            bool(shared)
            or uc_key(old.uc_id)[0] == uc_key(new.uc_id)[0]
            or not (old.scenarios and new.scenarios)
        )
    return old.path == new.path or 2 * shared > max(len(old.scenarios), len(new.scenarios))


def _likeness(old: Stored, new: Stored) -> tuple[bool, int, bool]:
    return old.title == new.title, len(old.scenarios & new.scenarios), old.path == new.path
