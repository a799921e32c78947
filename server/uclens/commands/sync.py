"""`sync` and Approve: features and ledgers catch up with manual edits. No model is called."""

from collections.abc import Sequence
from pathlib import Path

from uclens.errors import InputError
from uclens.i18n import _
from uclens.project.feature_ref import Target, existing_targets, target_of_feature, target_of_ledger
from uclens.project.files import shown
from uclens.project.index import MARKDOWN
from uclens.project.project import Projects
from uclens.runs.frontend import Frontend
from uclens.runs.job import Job, Run
from uclens.runs.report import command_line
from uclens.runs.selection import expand
from uclens.runs.writer import bring_up_to_date, locked


async def sync(
    projects: Projects, paths: Sequence[Path], frontend: Frontend, *, approve: bool = False
) -> Run:
    run = Run()
    for target in _targets(projects, paths, run):
        rerun = command_line("sync", target.feature_path, folder=frontend.folder or target.project.root)
        run.jobs.append(job := Job(target, rerun, lambda _job: None))
        await job.perform(_sync(job, frontend, approve=approve))
    return run


async def _sync(job: Job, frontend: Frontend, *, approve: bool) -> None:
    target, status = job.target, "approved" if approve else ""
    with locked(job) as held:
        if held:
            await bring_up_to_date(job, frontend, target.needs(), target.facts(), adopt=True, status=status)


def _targets(projects: Projects, paths: Sequence[Path], run: Run) -> list[Target]:
    found: list[Target] = []
    for path in expand(projects, paths, (*MARKDOWN, ".feature")):
        project = projects.of(path)
        project.index.complete()
        if path.suffix in (".feature", ".tsv"):
            try:
                target = (target_of_feature if path.suffix == ".feature" else target_of_ledger)(project, path)
            except InputError as error:
                run.warnings.append(str(error))
                continue
            if target is None and path in paths:
                raise InputError(
                    _("{path}: belongs to no use case of this project's PRDs").format(path=shown(path))
                )
            found += [target] if target else []
            continue
        if path in paths and project.prd(path) is None:
            raise InputError(_("{path}: not a PRD, a feature or a ledger").format(path=shown(path)))
        for _path, prd in project.readable_prds([path]):
            found += [
                target
                for use_case in prd.use_cases
                for target in existing_targets(project, path, prd, use_case)
            ]
    unique: dict[Path, Target] = {}
    for target in found:
        unique.setdefault(target.feature_path, target)
    return [target for target in unique.values() if target.platform]
