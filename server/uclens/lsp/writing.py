"""The commands that write features and code, and what the editor shows afterwards."""

from pathlib import Path
from typing import Any

from lsprotocol import types

from uclens.commands.approve import approve
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.commands.generate_code import CodeOptions, generate_code
from uclens.commands.sync import sync
from uclens.i18n import _
from uclens.lsp.actions import prd_path_of
from uclens.lsp.argument import Argument
from uclens.lsp.editor import Editor
from uclens.runs.job import FeatureJob, Run
from uclens.runs.preflight import ask_platform
from uclens.runs.report import report

CODE_COMMANDS = ("generateCode", "generateTests")


async def write(name: str, argument: Argument, path: Path, editor: Editor) -> Any:
    session, projects = editor.session, editor.session.projects
    if name in ("sync", "syncAfterSave"):
        run = await sync(projects, [path], editor)
    elif name == "approve":
        run = await approve(projects, path, argument.uc_id, argument.platform, editor, yes=argument.yes)
    elif name in CODE_COMMANDS:
        command: Any = "generate-code" if name == "generateCode" else "dev-gen-test"
        options = CodeOptions(
            command, argument.platform, argument.yes, verify=False if argument.yes else None
        )
        run = await generate_code(projects, path, argument.uc_id, options, editor)
    else:
        path = prd_path_of(session, path)
        platform = (
            await ask_platform(editor, argument.uc_id or path.name)
            if name == "choosePlatform"
            else argument.platform
        )
        chosen = BddOptions(
            argument.named, platform, offline=argument.offline, yes=argument.yes, force=argument.force
        )
        run = await generate_bdd(projects, [path], chosen, editor)
        failed = (
            job for job in run.failures if job.result.outcome in ("failed", "incomplete") or run.stopped
        )
        session.failed.update({(job.path, job.result.uc_id): job for job in failed})
    editor.close()
    projects.refresh()
    if name == "syncAfterSave" and run.status == "complete":
        return None
    await conclude(run, editor, opens=name in ("generateBdd", "choosePlatform"))
    return run.as_json()


async def conclude(run: Run, editor: Editor, *, opens: bool) -> None:
    # What the user cancelled or rejected is no news to them.
    chosen = ("cancelled", "skipped") if editor.declined else ("cancelled",)
    failures = [job for job in run.failures if job.result.outcome not in chosen]
    editor.report(report(run), reveal=bool(failures) or (opens and len(run.jobs) > 1))
    if failures and editor.session.is_extension:
        cause = run.stopped or ": ".join(
            filter(None, (failures[0].result.uc_id, failures[0].result.errors[0]))
        )
        editor.message(f"uclens: {cause}", types.MessageType.Error)
    if len(run.jobs) != 1 or run.cancelled:
        return
    job = run.jobs[0]
    if job.result.outcome == "unchanged":
        editor.message(_("{id}: nothing to change.").format(id=job.result.uc_id))
    elif job.result.warnings and job.result.status == "success":
        more = f" (+{len(job.result.warnings) - 1})" if len(job.result.warnings) > 1 else ""
        editor.message(
            f"{job.result.uc_id}: {job.result.warnings[0].splitlines()[0]}{more}",
            types.MessageType.Warning,
        )
    if opens and isinstance(job, FeatureJob) and job.result.outcome in ("written", "incomplete", "unchanged"):
        # Not awaited: a client that never answers must not hold back the command's result.
        editor.session.spawn(editor.show(job.ref.feature_path))
