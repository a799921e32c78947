"""A project's features and ledgers on the two branches of a merge."""

from functools import cached_property
from pathlib import Path

from uclens.features.branches.history import History, Stored, histories
from uclens.formats.ids import uc_key
from uclens.project import git
from uclens.project.index import identity, ledger_identity
from uclens.project.project import Project
from uclens.project.walk import CONTEXT_FILE


class BranchFiles:
    """Asks git once, and only when something is asked of it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.is_merging = git.is_merging(project.root)

    @cached_property
    def _merge(self) -> git.Merge:
        return git.merge_in(self._project.root)

    @cached_property
    def histories(self) -> list[History]:
        merge = self._merge
        return histories(self._stored(merge.base), self._stored(merge.ours), self._stored(merge.theirs))

    def is_as_git_left_it(self, path: Path) -> bool:
        """Nobody has edited, made or deleted the file since the merge."""
        self._project.files.forget(path)
        return bool(self._merge.merged) and self._project.files.read(path) == self._merge.merged.get(path)

    def moved_by_git(self, paths: set[Path]) -> set[Path]:
        """Where git put one branch's files, as it took the other branch to have renamed their folder."""
        merge, names = self._merge, {path.name for path in paths}
        on_no_branch = merge.merged.keys() - merge.ours.keys() - merge.theirs.keys()
        return {path for path in on_no_branch if path.name in names and path.exists()}

    def _stored(self, texts: git.Texts) -> list[Stored]:
        ledgers = {}
        for path in texts:
            if path.is_relative_to(self._project.trace_dir) and (named := ledger_identity(path)):
                ledgers[uc_key(named[0]), named[1]] = path
        stored = []
        for path, text in texts.items():
            uc_id, platform = identity(path, text) if path.suffix == ".feature" else ("", "")
            if uc_id and not self._is_in_another_project(path):
                ledger = ledgers.get((uc_key(uc_id), platform))
                stored.append(Stored(path, text, uc_id, platform, ledger, texts[ledger] if ledger else ""))
        return stored

    def _is_in_another_project(self, path: Path) -> bool:
        root = self._project.root
        return any((root / folder / CONTEXT_FILE).exists() for folder in path.relative_to(root).parents[:-1])
