"""Finds the features whose use cases have other ids now, and ledgers that have no feature. It only reads."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.ids import uc_key
from uclens.documents.checks.unread import slipped_headings
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.documents.platforms import PLATFORMS
from uclens.features.feature import Feature
from uclens.features.reader import glance, plain_name, read_feature, title_of
from uclens.identity.matching import Candidate, id_in_scenarios, whose
from uclens.workspace.feature_ref import FeatureRef, ref_of_feature, ref_of_ledger
from uclens.workspace.index import Key, identity, ledger_identity
from uclens.workspace.project import Project


@dataclass(eq=False)
class Displaced:
    """A feature that may belong to another use case than the one that has its id, as after a renumbering."""

    path: Path
    feature: Feature
    platform: str
    own: FeatureRef | None
    """The use case that has its id."""
    target: FeatureRef | None = None
    """The use case that it surely is for."""
    possible: list[FeatureRef] = field(default_factory=list)


class MovedFeatures:
    """Compares the features around some PRDs with those PRDs' use cases, to find the displaced ones."""

    def __init__(self, project: Project, prds: list[tuple[Path, Document]]) -> None:
        self._project = project
        self._paths = {prd: path for path, prd in prds}
        self._candidates = {uc_key(candidate.use_case.id): candidate for candidate in _candidates_in(prds)}
        self._names = Counter((candidate.prd, candidate.name) for candidate in self._candidates.values())
        self.settled: set[tuple[Key, str]] = set()
        """The (use case, platform) pairs whose features do not move."""
        self._claimed: set[tuple[str, str]] = set()
        """The title and platform of each feature whose use case is still to be determined."""

    def displaced(self, features: Iterable[tuple[Key, str, Path]]) -> list[Displaced]:
        doubtful = [found for entry in features if (found := self._doubtful(*entry))]
        self._claimed = {(plain_name(title_of(found.feature)), found.platform) for found in doubtful}
        # One that stays takes its use case from the others, so those are judged again.
        staying = [found for found in doubtful if self._stays(found)]
        self.settled.update((uc_key(found.feature.uc_id), found.platform) for found in staying)
        displaced = [found for found in doubtful if found not in staying and not self._stays(found)]
        wanted = Counter((found.target.use_case.id, found.platform) for found in displaced if found.target)
        for found in displaced:
            if found.target and wanted[found.target.use_case.id, found.platform] > 1:
                found.possible = [found.target]
                found.target = None
        return displaced

    def _doubtful(self, key: Key, platform: str, path: Path) -> Displaced | None:
        """Return a `Displaced` if a feature's use case needs checking. Otherwise add it to `settled`.

        No check is needed if the feature's title and scenario ids match its use case. None is possible if the
        feature has errors or no platform, or if its use case may be in a PRD that cannot be read.
        """
        own = self._candidates.get(key)
        with suppress(InputError):
            title, has_own_ids = self._project.workspace.parsed(path, glance) or ("", True)
            is_named = own and own.name == title and self._names[own.prd, title] == 1
            feature = None if is_named and has_own_ids else self._project.workspace.parsed(path, read_feature)
            if (
                feature
                and platform
                and not feature.diagnostics
                and (own or not has_an_unread_prd(self._project, path, feature.uc_id))
            ):
                return Displaced(path, feature, platform, self._ref(own, platform) if own else None)
        self.settled.add((key, platform))
        return None

    def _stays(self, found: Displaced) -> bool:
        own_key = uc_key(found.feature.uc_id)
        own = self._candidates.get(own_key)
        is_renamed = own is not None and own.name != plain_name(title_of(found.feature))
        if own and is_renamed and (own.name, found.platform) in self._claimed:
            own = None  # It may have been made from this one's use case, but has a feature of its own.
        free = (
            candidate
            for key, candidate in self._candidates.items()
            if key != own_key and (key, found.platform) not in self.settled
        )
        sure, possible = whose(found.feature, own, free)
        found.target = self._ref(sure, found.platform) if sure else None
        found.possible = [self._ref(candidate, found.platform) for candidate in possible]
        return own is not None and sure is own and id_in_scenarios(found.feature) == found.feature.uc_id

    def _ref(self, candidate: Candidate, platform: str) -> FeatureRef:
        return FeatureRef(
            self._project, self._paths[candidate.prd], candidate.prd, candidate.use_case, platform
        )


def _candidates_in(prds: list[tuple[Path, Document]]) -> Iterator[Candidate]:
    for _path, prd in prds:
        for use_case in prd.all_use_cases:
            yield Candidate(prd, use_case)


def every_feature(project: Project) -> Iterator[tuple[Key, str, Path]]:
    """Yield the use case, the platform and the path of each feature in a project."""
    for key, paths in project.index.complete().features.items():
        for platform, path in paths.items():
            yield key, platform, path


def displaced_features(project: Project, prd_paths: list[Path]) -> list[Displaced]:
    """Return the displaced features of these PRDs, and others that may belong to these PRDs' use cases.

    The whole project is compared only if a use case may have moved to or from another PRD. The result then
    has the displaced features of all PRDs.
    """
    prds = project.readable_prds(prd_paths)
    tickets = {candidate.use_case.ticket.casefold() for candidate in _candidates_in(prds)}
    # As strings, since `pathlib` would take longer over this than all the rest of a run for one use case.
    folders = tuple(os.path.normcase(f"{path.parent / 'bdd'}{os.sep}") for path in prd_paths)
    every = list(every_feature(project))
    near, far, to_read = [], [], set(prd_paths)
    for key, platform, path in every:
        if key[0] in tickets or os.path.normcase(path).startswith(folders):
            near.append((key, platform, path))
            to_read |= project.index.naming(key[0])
        else:
            far.append(path)
    prds = project.readable_prds(sorted(to_read))
    around = MovedFeatures(project, prds)
    displaced = around.displaced(near)
    has_left = any(found.own and not found.target for found in displaced)
    bare = [candidate for candidate in _candidates_in(prds) if not _is_settled(candidate.use_case, around)]
    if has_left or (bare and far and _may_have_come(project, bare, far)):
        everywhere = project.readable_prds(sorted({*prd_paths, *project.index.markdown}))
        return MovedFeatures(project, everywhere).displaced(every)
    return displaced


def _is_settled(use_case: UseCase, around: MovedFeatures) -> bool:
    return any((uc_key(use_case.id), platform) in around.settled for platform in PLATFORMS)


def _may_have_come(project: Project, bare: list[Candidate], far: list[Path]) -> bool:
    """Tell whether one of the features `far` may belong to one of the featureless use cases `bare`.

    Such a feature has that use case's name or a fingerprint of one of its requirements, and its title is not
    the name of the use case with its id.
    """
    marks = set()
    for candidate in bare:
        marks |= {candidate.name, *candidate.wordings}
    for path in far:
        with suppress(InputError):
            text = project.workspace.read(path) or ""
            title = glance(text).title
            if title in marks or not marks.isdisjoint(re.findall(r"=([0-9a-f]{8})", text)):
                ref = ref_of_feature(project, path)
                if ref is None or plain_name(ref.use_case.name) != title:
                    return True
    return False


def has_an_unread_prd(project: Project, feature_path: Path, uc_id: str) -> bool:
    """Tell whether a feature's use case may be in a PRD that cannot be read, or under a mistyped heading.

    If so, the use case cannot be assumed to be deleted.
    """
    ticket, number = uc_key(uc_id)
    beside = (
        project.index.markdown_in(feature_path.parents[2]) if feature_path.parent.parent.name == "bdd" else []
    )
    for path in {*beside, *project.index.naming(ticket)}:
        try:
            prd = project.prd(path)
        except InputError:
            return True
        if prd and (prd.refusal or any(heading.number == number for _line, heading in prd.outline.malformed)):
            return True
        if (
            prd
            and prd.is_foreign
            and any(slipped.code.severity == "error" for slipped in slipped_headings(prd))
        ):
            return True
    return False


def moved_to(project: Project, path: Path, feature: Feature) -> UseCase | None:
    """Return the use case that a feature certainly belongs to, if that has another id now. Otherwise None.

    Only the PRD that has the feature's id is searched or, if there is none, the PRDs beside the feature.
    """
    ref = ref_of_feature(project, path)
    if ref and plain_name(ref.use_case.name) == plain_name(title_of(feature)):
        return None
    paths = [ref.prd_path] if ref else project.index.markdown_in(path.parent.parent.parent)
    prds, platform = project.readable_prds(paths), identity(path, feature.text)[1]
    features = {(uc_key(feature.uc_id), platform, path)}
    for prd_path, prd in prds:
        for use_case in prd.all_use_cases:
            if other := project.index.features_of(prd_path, use_case.id).get(platform):
                features.add((uc_key(use_case.id), platform, other))
    found = next(
        (found for found in MovedFeatures(project, prds).displaced(features) if found.path == path), None
    )
    return found.target.use_case if found and found.target and found.target != found.own else None


def is_stranded(project: Project, ledger_path: Path) -> bool:
    """Tell whether a ledger belongs to no feature."""
    uc_id, platform = ledger_identity(ledger_path) or ("", "")
    if project.index.whole is None:
        return False
    if platform not in project.index.whole.features.get(uc_key(uc_id), {}):
        return ref_of_ledger(project, ledger_path) is None
    namesakes = project.index.ledgers().get((uc_key(uc_id), platform), [])
    ref = ref_of_ledger(project, ledger_path) if len(namesakes) > 1 else None
    return ref is not None and ref.ledger_path != ledger_path
