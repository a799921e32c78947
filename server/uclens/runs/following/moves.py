"""Works out the files that follow from giving features other ids. Nothing is written here."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from uclens.errors import InputError
from uclens.features.relabel import id_in_scenarios, id_pattern, ledger_with_id, with_id
from uclens.formats.gherkin.feature import Feature
from uclens.formats.ids import uc_key
from uclens.formats.ledger import Ledger, read_ledger
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, readable
from uclens.project.files import shown
from uclens.project.index import ledger_identity
from uclens.project.project import Project
from uclens.project.transaction import NewText


@dataclass(frozen=True)
class Move:
    """A feature on its way to a use case or, with no `target`, out of the way of one."""

    path: Path
    feature: Feature
    platform: str
    target: FeatureRef | None
    retitle: bool = False
    """A person said that it is for the target, so it takes that name and is not asked about again."""


@dataclass
class Relocation:
    """The changes to files that some moves come to."""

    project: Project
    files: dict[Path, NewText | None] = field(default_factory=dict)
    ids: dict[Move, str] = field(default_factory=dict)
    """The new id of each."""
    paths: dict[Move, Path] = field(default_factory=dict)

    def add_features(self, moves: list[Move]) -> None:
        """With the ledgers that have their ids."""
        self.files |= {move.path: None for move in moves}
        ledgers = {}
        for move in moves:
            old = id_in_scenarios(move.feature)
            uc_id = self.ids[move] = move.target.use_case.id if move.target else retired_id(self.project, old)
            title = move.target.use_case.name if move.target and move.retitle else None
            path = self.paths[move] = _feature_path(move, uc_id)
            if self.files.get(path) or (path.exists() and path not in self.files):
                raise InputError(
                    _("{path}: is in the way of the feature of {id}").format(path=shown(path), id=uc_id)
                )
            self.files[path] = NewText(with_id(move.feature, uc_id, title).text, move.path)
            # Where only the header was changed, the feature may be a copy of one that keeps its ledger.
            if old == move.feature.uc_id and (ledger := self._ledger_named(old, move.platform)):
                new = (
                    move.target.ledger_path
                    if move.target
                    else ledger.with_name(f"{uc_id}-{move.platform}.tsv")
                )
                ledgers[ledger] = new, uc_id
        self._add_ledgers(ledgers)

    def _add_ledgers(self, ledgers: dict[Path, tuple[Path, str]]) -> None:
        """Each with its new path and id. One that is in the way is set aside if it has anything to keep."""
        for new, _uc_id in list(ledgers.values()):
            if new not in ledgers and any(row.has_work for row in self._ledger(new).rows):
                uc_id, platform = ledger_identity(new) or ("", "")
                retired = retired_id(self.project, uc_id)
                ledgers[new] = new.with_name(f"{retired}-{platform}.tsv"), retired
        self.files |= dict.fromkeys(ledgers)
        for old, (new, uc_id) in ledgers.items():
            self.files[new] = NewText(ledger_with_id(self._ledger(old), uc_id).render(), old)

    def _ledger_named(self, uc_id: str, platform: str) -> Path | None:
        return next(
            iter(self.project.index.ledgers(self.project.trace_dir).get((uc_key(uc_id), platform), ())), None
        )

    def _ledger(self, path: Path) -> Ledger:
        return readable(self.project, path, read_ledger) or Ledger()


def retired_id(project: Project, uc_id: str) -> str:
    """An id that no PRD will give out."""
    ticket, _dash, number = uc_id.rpartition("-UC")
    with_a_ledger = (key for key, _platform in project.index.ledgers(project.trace_dir))
    in_use = {*project.index.complete().features, *with_a_ledger}
    names = (f"{ticket}-retired{times if times > 1 else ''}-UC{number}" for times in count(1))
    return next(name for name in names if uc_key(name) not in in_use)


def _feature_path(move: Move, uc_id: str) -> Path:
    """It keeps its name but for the id, and its folder unless that is another PRD's."""
    stem = id_pattern(id_in_scenarios(move.feature)).sub(lambda _old: uc_id, move.path.stem)
    folder = move.path.parent
    if move.target and folder.parent.name == "bdd" and uc_key(uc_id) != uc_key(move.feature.uc_id):
        folder = move.target.prd_path.parent / "bdd" / folder.name
    return folder / f"{stem}{move.path.suffix}"
