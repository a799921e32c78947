"""The scenarios that a report may be about."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from uclens.errors import InputError
from uclens.features.status import feature_status
from uclens.features.sync import edited, unnumbered
from uclens.features.synced import synced
from uclens.formats.documents.document import Document
from uclens.formats.gherkin.pickles import pickles_of
from uclens.formats.gherkin.reader import read_feature
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, existing_refs
from uclens.project.files import shown
from uclens.project.project import Project
from uclens.project.whereabouts import displaced_features
from uclens.results.evidence import FeatureEvidence
from uclens.results.matching import Matcher, Target
from uclens.runs.following.follow import needs_a_sync, sync_first
from uclens.runs.selection import refusal_of, refuse_duplicates


@dataclass
class Candidates:
    """The scenarios of some features, as a sync would number them."""

    project: Project
    targets: list[Target] = field(default_factory=list)
    refs: dict[Path, FeatureRef] = field(default_factory=dict)
    evidence: dict[Path, FeatureEvidence] = field(default_factory=dict)
    refusals: dict[Path, str] = field(default_factory=dict)
    """Why a feature can take no pass. Its scenarios still keep their tests from being taken for others'."""
    unread: list[str] = field(default_factory=list)

    def matcher(self) -> Matcher:
        project, others = self.project, []
        for path in project.index.complete().other_features:
            with suppress(InputError):
                others += feature.scenarios if (feature := project.files.parsed(path, read_feature)) else []
        return Matcher(self.targets, project.read_code().is_plain, others)

    def keep_typed_results(self, paths: set[Path]) -> None:
        """Store what was typed into some features' ledgers, ahead of what is being recorded."""
        refs = [ref for path, ref in self.refs.items() if path in paths and path not in self.refusals]
        typed = [ref.evidence(status, ref.load_ledger()).typed() for ref in refs if (status := ref.status())]
        self.project.records.add_results(result for own in typed for result in own)


def features_of(project: Project) -> list[FeatureRef]:
    """Every one that has a use case."""
    prds = project.readable_prds(project.index.complete().markdown)
    refs = (
        ref
        for path, prd in prds
        for use_case in prd.use_cases
        for ref in existing_refs(project, path, prd, use_case)
        if ref.platform
    )
    return list({ref.feature_path.resolve(): ref for ref in refs}.values())


def candidates_in(project: Project, refs: list[FeatureRef]) -> Candidates:
    project.read_code()
    found = Candidates(project, refusals=refusals_of(project, refs))
    for ref in refs:
        try:
            _add(found, ref)
        except InputError as error:
            found.unread.append(str(error))
    return found


def refusals_of(project: Project, refs: list[FeatureRef]) -> dict[Path, str]:
    prds = {ref.prd_path: ref.prd for ref in refs}
    of_prds = dict(_unusable(project, prds))
    refusals = {ref.feature_path: of_prds[ref.prd_path] for ref in refs if ref.prd_path in of_prds}
    for found in filter(needs_a_sync, displaced_features(project, list(prds))):
        refusals.setdefault(found.path, sync_first(found))
    for path in (ref.feature_path for ref in refs if project.files.is_unsaved(ref.feature_path)):
        refusals[path] = _("{path}: has unsaved edits, which no test has seen").format(path=shown(path))
    return refusals


def _unusable(project: Project, prds: dict[Path, Document]) -> Iterable[tuple[Path, str]]:
    for path, prd in prds.items():
        try:
            if prd.refusal:
                raise InputError(refusal_of(path, prd))
            refuse_duplicates(project, path, prd)
        except InputError as error:
            yield path, str(error)


def _add(found: Candidates, ref: FeatureRef) -> None:
    feature, ledger = ref.load()
    if feature is None or (status := ref.status()) is None:
        return
    if edited(feature) or unnumbered(feature):
        after = synced(feature, ledger, ref.goals(), ref.provenance())
        feature, ledger, status = after.feature, after.ledger, feature_status(after.feature, ref.goals())
    path, code = ref.feature_path, ref.code()
    found.refs[path], found.evidence[path] = ref, ref.evidence(status, ledger)
    for scenario in feature.scenarios:
        tests = code.sites("verifies", scenario.number) if code else []
        found.targets.append(
            Target(ref.use_case.id, ref.platform, path, feature, scenario, pickles_of(scenario), tests)
        )
