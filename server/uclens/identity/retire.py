"""Retires a feature whose use case is gone: puts it and its ledger away, and keeps what people recorded."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from uclens.base.ids import uc_key
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Feature
from uclens.features.ledger import Ledger, read_ledger
from uclens.features.reader import read_feature
from uclens.workspace.feature_ref import (
    FeatureRef,
    keep_typed_results,
    readable,
    ref_of_feature,
    use_case_lost_by,
)
from uclens.workspace.index import identity
from uclens.workspace.project import Project
from uclens.workspace.transaction import NewText, all_locked, change_together


def left_beside(project: Project, path: Path, prd: Document) -> list[Path]:
    """List the features beside a PRD that have its ticket, and whose use cases it no longer has."""
    own = {uc_key(use_case.id) for use_case in prd.all_use_cases}
    left = []
    for key, features in project.index.beside(path).features.items():
        if key not in own and key[0].startswith(prd.ticket.casefold()):
            left += [feature for feature in features.values() if use_case_lost_by(project, feature)]
    return left


def keep_results_of(project: Project, path: Path, feature: Feature, ledger: Ledger) -> None:
    """Store the results that only a feature's ledger has, whether or not the feature has a use case."""
    gone, platform = UseCase(feature.uc_id, "", "", "", 0, 0), identity(path, feature.text)[1]
    ref = ref_of_feature(project, path) or FeatureRef(project, path, Document(), gone, platform, path)
    keep_typed_results(ref, feature, ledger)


def retired_folder(project: Project) -> Path:
    return project.trace_dir / "retired"


def retire(project: Project, path: Path, also: Mapping[Path, NewText] | None = None) -> None:
    """Move a feature and its ledger to `retired_folder`, as text files that no runner or command reads.

    People's results stay on record, and count again if the same scenario comes back. The changes in `also`
    are made together with these.
    """
    uc_id, platform = identity(path, project.workspace.read(path) or "")
    with all_locked(project.root, [(uc_id, platform)]):
        feature = readable(project, path, read_feature)
        # A copy of the feature may still need the ledger.
        has_a_copy = project.index.complete().copies.get((uc_key(uc_id), platform))
        ledgers = [] if has_a_copy else project.index.ledgers().get((uc_key(uc_id), platform), [])
        for ledger_path in ledgers:
            if feature and (ledger := readable(project, ledger_path, read_ledger)):
                keep_results_of(project, path, feature, ledger)
        changes: dict[Path, NewText | None] = dict(also or {})
        for old in (path, *ledgers):
            name = f"{old.stem}-{platform}{old.suffix}" if old == path else old.name
            places = (retired_folder(project) / f"{name}{f'.{n}' if n > 1 else ''}.txt" for n in count(1))
            new = next(place for place in places if not place.exists() and place not in changes)
            changes |= {new: NewText(project.workspace.read(old) or "", old), old: None}
        change_together(project, changes)
