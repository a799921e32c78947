"""Takes features from an OpenSpec spec into a change that modifies it, and back when that is archived."""

from collections.abc import Iterator
from pathlib import Path

from uclens.documents.changes import change_at
from uclens.documents.shared_text import KINDS
from uclens.features.feature import Feature
from uclens.features.reader import plain_name, read_feature, title_of
from uclens.features.stamp import as_stored, with_state
from uclens.features.state import version_key
from uclens.identity.matching import Candidate, likeness, with_id
from uclens.identity.moved_features import every_feature
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.project import Project


def main_spec_of(project: Project, path: Path) -> Path | None:
    """Return the main spec that a change's spec or feature goes into, or None for any other file."""
    change = change_at(project.relative(path))
    return project.root / change.main_spec if change and change.main_spec else None


def _in_the_main_spec(project: Project, path: Path, name: str, platform: str) -> FeatureRef | None:
    """Find the requirement with this name in the main spec of a change's file, as OpenSpec does."""
    main_spec = main_spec_of(project, path)
    if main_spec and (prd := project.readable_prd(main_spec)):
        for use_case in prd.use_cases:
            if plain_name(use_case.name) == plain_name(name):
                return FeatureRef(project, main_spec, prd, use_case, platform)
    return None


def in_its_document(feature: Feature, target: FeatureRef) -> Feature:
    """Return a feature that takes the text around its use case in another document as seen.

    A change has none of its main spec's overview, which would put each of its features out of date.
    """
    goals, state = target.goals(), feature.state.copy()
    state.context |= goals.fingerprints(name for name in KINDS if name in goals.context)
    return with_state(feature, state, {}) if state.format else feature


def branch_off(ref: FeatureRef) -> None:
    """Start the feature of a requirement that a change modifies as a copy of the main spec's.

    So its scenarios keep their numbers, people's edits and waivers, and only what changed is written anew.
    """
    main = _in_the_main_spec(ref.project, ref.prd_path, ref.use_case.name, ref.platform)
    if main and (feature := main.feature()) and not feature.diagnostics and not ref.feature_path.exists():
        copy = as_stored(in_its_document(with_id(feature, ref.use_case.id), ref), slim=ref.prd.is_foreign)
        ref.project.workspace.write(ref.project.confine(ref.feature_path), copy.text)


def archived_features(project: Project, prd_paths: list[Path]) -> Iterator[tuple[Path, Feature, FeatureRef]]:
    """Yield each feature of an archived change that is to go into one of these PRDs, with its place there.

    One is passed over if the main spec has a feature that fits the requirement better. The oldest come first.
    """
    has_main_specs = any("openspec" in path.parts for path in prd_paths)
    for _key, platform, path in (
        sorted(every_feature(project), key=lambda own: own[2]) if has_main_specs else ()
    ):
        change = change_at(project.relative(path))
        if not (change and change.is_archived and main_spec_of(project, path) in prd_paths):
            continue
        feature = project.workspace.readable(path, read_feature)
        if feature is None or feature.diagnostics or not platform:
            continue
        if target := _in_the_main_spec(project, path, title_of(feature), platform):
            candidate, present = Candidate(target.prd, target.use_case), target.feature()
            if not present or likeness(feature, candidate) >= likeness(present, candidate):
                yield path, feature, target


def goes_on_from(newer: Feature, older: Feature) -> bool:
    """Tell whether each scenario id of a feature means the same scenario, or a later version, in another."""
    scenarios = {scenario.number: scenario for scenario in newer.scenarios}
    for old in older.scenarios:
        new = scenarios.get(old.number)
        if new is None and old.number > newer.state.highest:
            return False
        if new and new.content != old.content and version_key(new.version) <= version_key(old.version):
            return False
    return True
