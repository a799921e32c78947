"""The commands that get a project and its PRDs ready: set-up, import, review and the plan."""

from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from uclens.commands.import_document import import_document
from uclens.commands.init import init
from uclens.commands.plan import plan
from uclens.commands.review import review
from uclens.i18n import _
from uclens.lsp.argument import Argument
from uclens.lsp.buffer import path_of
from uclens.lsp.conclusion import tell_of_failures
from uclens.lsp.editor import Editor
from uclens.project.project import Project
from uclens.runs.preflight import model_name, settled_platform
from uclens.runs.report import report


async def set_up(project: Project, editor: Editor, *, yes: bool) -> dict[str, Any]:
    done = await init(project, editor, yes=yes)
    editor.session.projects.refresh()
    editor.session.rescan()
    editor.report(done.describe(), reveal=True)
    editor.session.spawn(editor.show(done.path))
    return {"added": list(map(str, done.added)), "warnings": done.warnings, "next": done.next}


async def import_as_prd(argument: Argument, source: Path, editor: Editor) -> dict[str, Any]:
    if (output := path_of(argument.output)) is None:
        raise JsonRpcInvalidParams("uclens.import: output: expected the address of a file")
    projects = editor.session.projects
    run = await import_document(projects, source, output, editor, offline=argument.offline, yes=argument.yes)
    editor.close()
    projects.refresh()
    editor.session.rescan()
    editor.report(report(run), reveal=not run.cancelled)
    if not run.failures:
        editor.session.spawn(editor.show(output, take_focus=False))
    return run.as_json()


async def review_prd(argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
    run = await review(editor.session.projects, [path], editor, yes=argument.yes)
    editor.close()
    failures = [job for job in run.failures if job.result.outcome != "cancelled"]
    has_news = any(job.findings or job.result.warnings for job in run.reviews)
    editor.report(report(run), reveal=bool(failures) or has_news)
    if failures and editor.session.is_extension:
        tell_of_failures(run, failures, editor)
    elif not (run.failures or has_news):
        editor.message(_("The review has no findings."))
    return run.as_json()


async def show_plan(argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
    made = plan(editor.session.projects, path, argument.named, argument.platform)
    if not settled_platform(made.project, path, made.prd, argument.platform):
        made.platform = editor.memory.platforms.get(path)
    model = model_name(made.project, None, await editor.connection())
    editor.report(made.describe(model), reveal=True)
    return made.as_json(model)
