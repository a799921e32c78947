"""Asks the rest of a project whose a result is, where other features have a scenario with the same text."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from uclens.base.ids import uc_key
from uclens.features.reader import glance, plain_name, read_feature
from uclens.results.facts import Result, Subject
from uclens.results.runs import RecordedRun, Tested
from uclens.workspace.index import Scan, identity
from uclens.workspace.project import Project

T = TypeVar("T")
_Text = tuple[str, str]
"""A platform, and the fingerprint of a scenario's text."""


@dataclass(frozen=True)
class RivalFeatures:
    """The other features of a project, as one feature sees them.

    It does not refer to the PRD, which would then outlive each keystroke until a collection.
    """

    project: Project
    prd_path: Path
    feature_path: Path
    platform: str
    uc_id: str
    title: str

    def claim(self, uc_id: str, use_case: str) -> set[str] | None:
        """Return the fingerprint of each scenario whose results are another feature's, or None if all are.

        This concerns results recorded under the id `uc_id` and the name `use_case`. Such a result belongs to
        the feature with that name, or else to the one with that id, if it has the scenario's text.
        """
        project, name, claimed = self.project, plain_name(use_case), set[str]()
        with_its_id = project.index.features_of(self.prd_path, uc_id).get(self.platform)
        has_our_name, whole = name == plain_name(self.title), project.index.whole
        others = whole.features.values() if whole and not has_our_name else ()
        paths = chain([with_its_id], (own.get(self.platform) for own in others))
        for path in (path for path in paths if path and path != self.feature_path):
            has_its_name = _name_of(project, path) == name
            if has_its_name and with_its_id != self.feature_path:
                return None
            if has_its_name or (path == with_its_id and not has_our_name):
                feature = project.workspace.readable(path, read_feature)
                claimed.update(scenario.content for scenario in (feature.scenarios if feature else ()))
        return claimed

    def results(self, content: str) -> list[Result]:
        """List the committed results for a text, less those that plainly are another feature's."""
        records, text = self.project.records, (self.platform, content)
        return self._maybe_ours(
            (Result, text), lambda: records.results().by_text.get(text, []), lambda result: result.subject
        )

    def runs(self, content: str) -> list[tuple[RecordedRun, Tested]]:
        """List the runs of a text, less those that plainly are another feature's."""
        records, text = self.project.records, (self.platform, content)
        return self._maybe_ours(
            (Tested, text), lambda: records.runs().by_text.get(text, []), lambda pair: pair[1].subject
        )

    def _maybe_ours(
        self, query: tuple[type, _Text], read: Callable[[], list[T]], subject_of: Callable[[T], Subject]
    ) -> list[T]:
        """Narrow down what `read` lists for a text.

        A text may have hundreds of copies. Its entries are therefore sorted by their features once for the
        whole project, and not by each of those features.
        """
        project, entries = self.project, read()
        if all(subject_of(entry).uc_id == self.uc_id for entry in entries):
            return entries
        by_home = project.workspace.memo.get(
            (project, "homes", *query), lambda: _by_home(project, list(map(subject_of, read())))
        )
        homes = {None, self.feature_path, _scanned_feature(project, self.uc_id, self.platform)}
        return [entries[index] for index in sorted(chain(*(by_home.get(home, ()) for home in homes)))]


def _by_home(project: Project, subjects: list[Subject]) -> dict[Path | None, list[int]]:
    """Group the indexes of some subjects by `_home_of` each."""
    found = defaultdict(list)
    for index, subject in enumerate(subjects):
        label = subject.uc_id, subject.use_case, subject.platform
        found[project.workspace.memo.get((project, "home", *label), _home_of, project, *label)].append(index)
    return found


def _home_of(project: Project, uc_id: str, use_case: str, platform: str) -> Path | None:
    """Return the one feature that still has both this id and this name, or None if that is in any doubt."""
    path = _scanned_feature(project, uc_id, platform)
    if path is None or _name_of(project, path) != plain_name(use_case):
        return None
    # The scan knows nothing of unsaved edits.
    its_id, its_platform = project.workspace.readable(path, partial(identity, path), identity) or ("", "")
    return path if (uc_key(its_id), its_platform) == (uc_key(uc_id), platform) else None


def _scanned_feature(project: Project, uc_id: str, platform: str) -> Path | None:
    """Return a use case's feature if the project's scan found exactly one."""
    whole, key = project.index.whole or Scan(), uc_key(uc_id)
    return None if (key, platform) in whole.copies else whole.features.get(key, {}).get(platform)


def _name_of(project: Project, feature_path: Path) -> str:
    skimmed = project.workspace.readable(feature_path, glance)
    return skimmed.title if skimmed else ""
