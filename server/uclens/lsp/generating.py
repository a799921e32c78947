"""Generates features in an editor: for one PRD, or for all that is out of date or has failed."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from uclens.agents.job import FeatureJob, Job, Run
from uclens.base.i18n import _
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.lsp.editor import Button, Editor
from uclens.lsp.outcome import tell_of_features, tell_of_trouble, write_report
from uclens.lsp.session import Session
from uclens.workspace.feature_ref import existing_refs
from uclens.workspace.project import Project

Turns = dict[tuple[Path, str], list[str]]
"""The ids of the use cases to generate, for each PRD and platform. Each entry is one run."""
Chooser = Callable[[Project, Path, Document, UseCase], list[str]]
"""Gives the platforms on which a use case is to be generated."""


class GeneratingEditor(Editor):
    """The frontend of a command that generates features. It records how each job ends, as it does."""

    def progress(self, job: Job) -> None:
        if isinstance(job, FeatureJob) and self.session.failed.note(job):
            self.session.store_failures()
        super().progress(job)


async def generate(editor: Editor, path: Path, options: BddOptions, argument: dict[str, Any]) -> Run:
    """Generate for one PRD, and tell the user how it ended. `argument` is that of the editor's command."""
    run = await generate_bdd(editor.session.workspace, [path], options, editor)
    editor.close()
    write_report(run, editor)
    cancelled = run.cancelled_jobs
    rest = {"ucId": None, "ucIds": [job.result.uc_id for job in cancelled]}
    rest_on = {"platform": cancelled[0].platform} if cancelled else {}
    _tell(run, editor, Button(_("Resume"), "uclens.generateBdd", argument | rest | rest_on), [])
    return run


def out_of_date(project: Project, path: Path, prd: Document, use_case: UseCase) -> list[str]:
    refs = existing_refs(project, path, prd, use_case)
    return [ref.platform for ref in refs if (status := ref.status()) and status.state == "out-of-date"]


def failed(session: Session) -> Chooser:
    return lambda *use_case: [failure.platform for failure in session.failed.all_of(*use_case)]


async def turns_for(session: Session, paths: list[Path], platforms_of: Chooser) -> Turns:
    """Group the chosen use cases of some PRDs into runs, leaving out those that are being generated."""
    turns: Turns = defaultdict(list)
    for path in dict.fromkeys(paths):
        project = session.workspace.of(path)
        # Just after a reload, only the features beside a PRD are known.
        await session.indexed(project)
        if (prd := project.readable_prd(path)) is None:
            continue
        for use_case in prd.all_use_cases:
            if not session.job_on(path, use_case.id):
                for platform in platforms_of(project, path, prd, use_case):
                    turns[path, platform].append(use_case.id)
    return turns


async def generate_in_turn(editor: Editor, turns: Turns, resume: Button, *, ask_first: bool) -> Run:
    """Make one run after another, and give their jobs as one run.

    No further run starts once one was stopped, refused or declined, or had anything cancelled.
    """
    whole, waiting = Run(), dict(turns)
    try:
        for (path, platform), ids in turns.items():
            options = BddOptions(ids, platform or None, ask_first=ask_first)
            run = await generate_bdd(editor.session.workspace, [path], options, editor)
            del waiting[path, platform]
            write_report(run, editor)
            whole.jobs += run.jobs
            whole.warnings += run.warnings
            whole.stopped = run.stopped
            if run.stopped or run.cancelled or run.cancelled_jobs:
                break
    finally:
        editor.close()
        if whole.jobs:
            _tell(whole, editor, resume, [uc_id for ids in waiting.values() for uc_id in ids])
    return whole


def _tell(run: Run, editor: Editor, resume: Button, not_started: list[str]) -> None:
    is_cut_short = run.cancelled_jobs or not_started
    again = resume if is_cut_short else Button(_("Rerun Failures"), "uclens.ui.rerunFailures")
    if not tell_of_trouble(run, editor, again, not_started):
        tell_of_features(run, editor)
    job = run.jobs[0] if len(run.jobs) == 1 else None
    if isinstance(job, FeatureJob) and job.result.outcome in ("written", "incomplete", "unchanged"):
        # Not awaited: a client that never answers must not hold back the command's result.
        editor.session.spawn(editor.show(job.ref.feature_path, take_focus=False))
