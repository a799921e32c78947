"""`sync` and Approve: features and ledgers catch up with manual edits. No model is called."""

from collections.abc import Sequence
from pathlib import Path

from uclens.errors import InputError
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, existing_refs, ref_of_feature, ref_of_ledger
from uclens.project.files import shown
from uclens.project.index import MARKDOWN
from uclens.project.project import Projects
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob, Run
from uclens.runs.report import command_line
from uclens.runs.selection import expand
from uclens.runs.writer import locked, write_synced


async def sync(
    projects: Projects, paths: Sequence[Path], frontend: Frontend, *, approve: bool = False
) -> Run:
    run = Run()
    for ref in _refs(projects, paths, run):
        rerun = command_line("sync", ref.feature_path, folder=frontend.folder or ref.project.root)
        run.jobs.append(job := FeatureJob(ref, rerun))
        await job.perform(_sync(job, frontend, approve=approve))
    return run


async def _sync(job: FeatureJob, frontend: Frontend, *, approve: bool) -> None:
    ref, approval = job.ref, "approved" if approve else ""
    with locked(job) as held:
        if held:
            await write_synced(job, frontend, ref.goals(), ref.provenance(), approval=approval)


def _refs(projects: Projects, paths: Sequence[Path], run: Run) -> list[FeatureRef]:
    found: list[FeatureRef] = []
    for path in expand(projects, paths, (*MARKDOWN, ".feature")):
        project = projects.of(path)
        project.index.complete()
        if path.suffix in (".feature", ".tsv"):
            try:
                ref = (ref_of_feature if path.suffix == ".feature" else ref_of_ledger)(project, path)
            except InputError as error:
                run.warnings.append(str(error))
                continue
            if ref is None and path in paths:
                raise InputError(
                    _("{path}: belongs to no use case of this project's PRDs").format(path=shown(path))
                )
            found += [ref] if ref else []
            continue
        if path in paths and project.prd(path) is None:
            raise InputError(_("{path}: not a PRD, a feature or a ledger").format(path=shown(path)))
        for _path, prd in project.readable_prds([path]):
            found += [
                ref for use_case in prd.use_cases for ref in existing_refs(project, path, prd, use_case)
            ]
    unique: dict[Path, FeatureRef] = {}
    for ref in found:
        unique.setdefault(ref.feature_path, ref)
    return [ref for ref in unique.values() if ref.platform]
