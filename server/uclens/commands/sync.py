"""`sync` has features and ledgers catch up with edits, new ids and merges, with no model."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob, Job, Run, command_line
from uclens.agents.payload import JobResult
from uclens.agents.writer import locked, write_synced
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.features.status import few
from uclens.identity.changes import main_spec_of
from uclens.identity.follow import Followed, code_changes, follow, retired_id
from uclens.identity.merge import BranchFiles, Settled, settle_conflicts, uncross
from uclens.identity.moved_features import has_an_unread_prd
from uclens.identity.retire import keep_results_of, left_beside, retire, retired_folder
from uclens.workspace.feature_ref import (
    FeatureRef,
    keep_typed_results,
    ref_of_feature,
    ref_of_ledger,
    refs_of_prd,
    use_case_lost_by,
)
from uclens.workspace.files import shown
from uclens.workspace.finding import expand, refusal_of, refuse_duplicates
from uclens.workspace.index import MARKDOWN, identity, is_another_tools, ledger_identity
from uclens.workspace.project import Project
from uclens.workspace.transaction import undo_unfinished
from uclens.workspace.workspace import Workspace


async def sync(
    workspace: Workspace, paths: Sequence[Path], frontend: Frontend, *, retires: bool = False
) -> Run:
    """Sync the features and ledgers among some paths, and those of the PRDs among them.

    With `retires`, features whose use cases are gone are retired without a question.
    """
    run = Run()
    by_project: dict[Project, list[Path]] = defaultdict(list)
    for path in paths:
        undo_unfinished(workspace.around(path))
    for path in expand(workspace, paths, (*MARKDOWN, ".feature")):
        if path in paths or not is_another_tools(path, workspace.of(path).root):
            by_project[workspace.of(path)].append(path)
    for project, files in by_project.items():
        await _Sync(project, set(paths), frontend, run, retires).of(files)
    return run


@dataclass
class _Sync:
    """Syncs the files of one project, and adds a job for each feature to the run."""

    project: Project
    named: set[Path]
    """The paths that the user named outright, unlike those that were found in a folder."""
    frontend: Frontend
    run: Run
    retires: bool
    _failed: set[Path] = field(default_factory=set)
    """The files that have been reported as failures."""

    async def of(self, files: list[Path]) -> None:
        """Settle merge conflicts, follow use cases that moved, and then sync each feature of these files."""
        self.project.index.complete()
        self.project.read_code()
        self.project.records.migrate()
        prd_paths = [path for path in self._documents(files) if self._is_usable(path)]
        branches = BranchFiles(self.project)
        uncrossed = uncross(self.project, branches)
        self.run.warnings += uncrossed.warnings
        if uncrossed.features:
            files = [path for path in files if path.exists()] + uncrossed.features
        settled, unsettled = self._settle(branches, self._features(files, prd_paths))
        followed = await follow(self.project, prd_paths, self.frontend, self.run)
        settled = {followed.paths.get(path, path): found for path, found in settled.items()}
        features = self._features([followed.paths.get(path, path) for path in files], prd_paths)
        for path in settled.keys() & set(features):
            if ref_of_feature(self.project, path) is None:
                for feature, ledger in settled[path].branches:
                    keep_results_of(self.project, path, feature, ledger)
        gone = [path for path in features if path not in unsettled and self._is_left_over(path, followed)]
        retired = await self._offer_to_retire(gone)
        for path in (path for path in features if path not in retired):
            if path in unsettled:
                self._fail(path, unsettled[path])
            elif ref := self._ref(path):
                await self._sync(ref, followed, settled.get(path, Settled()))
        self._report_the_rest(followed)

    def _settle(
        self, branches: BranchFiles, features: list[Path]
    ) -> tuple[dict[Path, Settled], dict[Path, str]]:
        """Resolve the merge conflicts of each feature and its ledger.

        Return two maps by feature path: the resolutions, and the errors for features that could not be
        resolved.
        """
        settled, unsettled = {}, {}
        for path in features:
            try:
                settled[path] = settle_conflicts(self.project, branches, path, self._ledger_of(path))
            except InputError as error:
                unsettled[path] = str(error)
        return settled, unsettled

    async def _sync(self, ref: FeatureRef, followed: Followed, settled: Settled) -> None:
        for feature, ledger in settled.branches:
            keep_typed_results(ref, feature, ledger)
        job = self._job(ref)
        if not followed.report_on(job):
            return
        if settled.notices is not None:
            job.notes.append(_("merge conflicts were settled"))
            job.result.warnings += settled.notices
            job.wrote(ref.feature_path, created=False)
            job.wrote(ref.ledger_path, created=False)
        await job.perform(self._write(job))

    def _is_left_over(self, path: Path, followed: Followed) -> bool:
        """Tell whether a feature's use case is gone for certain, and not mistyped or perhaps renumbered."""
        uc_id = use_case_lost_by(self.project, path) if path.suffix == ".feature" else ""
        return (
            bool(uc_id) and path not in followed.in_doubt and not has_an_unread_prd(self.project, path, uc_id)
        )

    async def _offer_to_retire(self, features: list[Path]) -> list[Path]:
        """Retire features if the user agrees, and return them. Otherwise warn of them, and return none."""
        if not features:
            return []
        project = self.project
        details = {
            "paths": few(list(map(project.relative, features))),
            "folder": project.relative(retired_folder(project)),
        }
        question = _(
            "No PRD has the use case of {paths} any more. People's results are kept either way.\n"
            "Retire each to {folder}?"
        )
        if not (
            self.retires
            or (self.frontend.can_ask() and await self.frontend.confirm(question.format(**details)))
        ):
            message = _("no PRD has the use case of {paths}; a sync can retire each (`uclens sync --retire`)")
            self.run.warnings.append(message.format(**details))
            return []
        for path in features:
            self._retire(path)
        return features

    def _retire(self, path: Path) -> None:
        project, uc_id = self.project, use_case_lost_by(self.project, path)
        job = Job(project, path, project.relative(path), JobResult(uc_id="", outcome="written"))
        self.run.jobs.append(job)
        try:
            # The id may be given out again, and its tags would then stand for other scenarios.
            code = code_changes(project, [(uc_id, retired_id(project, uc_id))], {path: path})
            retire(project, path)
        except InputError as error:
            job.finish("failed", str(error))
            return
        message = _("retired to {folder}; people's results are kept")
        job.notes.append(message.format(folder=project.relative(retired_folder(project))))
        if tagged := list(dict.fromkeys([*code.files, *(own for own, _line in code.left)])):
            message = _("code still names {id}: {paths}")
            job.result.warnings.append(
                message.format(id=uc_id, paths=few(list(map(project.relative, tagged))))
            )
        job.finish()

    def _documents(self, files: list[Path]) -> list[Path]:
        """List the Markdown among `files`, plus the possible PRDs of the features and ledgers among them."""
        found = [path for path in files if path.suffix.lower() in MARKDOWN]
        for path in (path for path in files if path in self.named and path not in found):
            with suppress(InputError):
                uc_id = (ledger_identity(path) or identity(path, self.project.workspace.read(path) or ""))[0]
                found += sorted(self.project.index.naming(uc_key(uc_id)[0]))
            found += (
                self.project.index.markdown_in(path.parents[2]) if path.parent.parent.name == "bdd" else []
            )
        refs = (ref_of_feature(self.project, path) for path in files if path.suffix == ".feature")
        found += [ref.prd_path for ref in refs if ref]
        main_specs = (main_spec_of(self.project, path) for path in files if path.suffix == ".feature")
        found += [path for path in main_specs if path and path.is_file()]
        return list(dict.fromkeys(found))

    def _is_usable(self, path: Path) -> bool:
        """Tell whether a file is a PRD that can be worked from, and report a PRD that cannot."""
        prd = None
        try:
            prd = self.project.prd(path)
            if prd and prd.refusal:
                raise InputError(refusal_of(path, prd))
            if prd:
                refuse_duplicates(self.project, path, prd)
        except InputError as error:
            # Markdown that cannot be read may be anything, unless it lies among specs or features.
            is_ours = (
                path in self.named
                or path.is_relative_to(self.project.specs_dir)
                or (path.parent / "bdd").is_dir()
            )
            if is_ours or prd:
                self._fail(path, str(error))
            return False
        if prd is None and path in self.named:
            raise InputError(_("{path}: not a PRD, a feature or a ledger").format(path=shown(path)))
        return prd is not None

    def _features(self, files: list[Path], prd_paths: list[Path]) -> list[Path]:
        """List each feature once: those among the files, and those of the ledgers and PRDs among them."""
        found, prds = [], set(prd_paths)
        for path in files:
            if path.suffix == ".feature":
                found.append(path)
            elif path.suffix == ".tsv":
                found.append(self._feature_of(path))
            if path in prds and (prd := self.project.readable_prd(path)):
                found += [ref.feature_path for ref in refs_of_prd(self.project, path, prd)]
                found += left_beside(self.project, path, prd)
        resolved = {path: path.resolve() for path in set(found)}
        return list({resolved[path]: path for path in reversed(found)}.values())[::-1]

    def _feature_of(self, ledger: Path) -> Path:
        """Return the path of a ledger's feature, or that of the ledger itself if it has none."""
        ref = ref_of_ledger(self.project, ledger)
        return ref.feature_path if ref else ledger

    def _ledger_of(self, feature: Path) -> Path | None:
        ref = ref_of_feature(self.project, feature) if feature.suffix == ".feature" else None
        uc_id, platform = identity(feature, self.project.workspace.read(feature) or "")
        known = self.project.index.ledgers().get((uc_key(uc_id), platform), [])
        return ref.ledger_path if ref and ref.ledger_path in known else next(iter(known), None)

    def _ref(self, path: Path) -> FeatureRef | None:
        """Find the use case and platform of a feature that is to be synced.

        Return None for another tool's feature, and for one whose PRD is gone or has been reported.
        """
        ref = ref_of_feature(self.project, path) if path.suffix == ".feature" else None
        if ref is None and path in self.named and not self.run.failures:
            raise InputError(
                _("{path}: belongs to no use case of this project's PRDs").format(path=shown(path))
            )
        return ref if ref and ref.platform and ref.prd_path not in self._failed else None

    def _job(self, ref: FeatureRef) -> FeatureJob:
        job = FeatureJob(ref, self._rerun(ref.feature_path))
        self.run.jobs.append(job)
        return job

    def _rerun(self, path: Path) -> str:
        return command_line("sync", path, folder=self.frontend.folder or self.project.root)

    def _fail(self, path: Path, error: str) -> None:
        job = Job(self.project, path, self.project.relative(path), JobResult(uc_id=""), self._rerun(path))
        self.run.jobs.append(job)
        self._failed.add(path)
        job.finish("failed", error)

    def _report_the_rest(self, followed: Followed) -> None:
        """Add a warning for each feature whose use case is ambiguous, unless a job has already reported it.

        No job does if none of the candidate use cases has a feature.
        """
        reported = set().union(*(job.result.errors for job in self.run.jobs))
        self.run.warnings += [
            message for message in dict.fromkeys(followed.blocked.values()) if message not in reported
        ]

    async def _write(self, job: FeatureJob) -> None:
        with locked(job) as held:
            if held:
                await write_synced(job, self.frontend, job.ref.goals(), job.ref.provenance())
