"""What each command does, and what the editor shows afterwards."""

import asyncio
import logging
from pathlib import Path
from typing import Any

from lsprotocol import types
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pygls.exceptions import JsonRpcInvalidParams

from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.commands.generate_code import CodeOptions, generate_code
from uclens.commands.import_document import import_document
from uclens.commands.init import init
from uclens.commands.plan import plan
from uclens.commands.review import dismiss_finding, review
from uclens.commands.sync import sync
from uclens.errors import InputError
from uclens.formats.ids import uc_key
from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.log import log_failure
from uclens.lsp.actions import prd_path_of
from uclens.lsp.buffer import path_of
from uclens.lsp.editor import Editor
from uclens.lsp.session import Session
from uclens.lsp.testing import Testing
from uclens.project.code_index import scan_code
from uclens.project.project import Project
from uclens.runs.frontend import Declined, Dismissed, Memory
from uclens.runs.job import FeatureJob, Run
from uclens.runs.preflight import ask_platform, model_name, settled_platform
from uclens.runs.report import report

_log = logging.getLogger(__name__)
_CODE_COMMANDS = ("generateCode", "generateTests")


class Argument(BaseModel):
    """The one object that an editor command takes."""

    model_config = ConfigDict(alias_generator=to_camel)

    uri: str
    uc_id: str | None = None
    uc_ids: list[str] | None = None
    platform: str | None = None
    offline: bool = False
    force: bool = False
    yes: bool = False
    line: int | None = None
    finding: str = ""
    uris: list[str] = []
    """Further files, for `results` and `test`."""
    output: str = ""
    """The address of the PRD that `import` writes."""

    @property
    def named(self) -> list[str]:
        return [self.uc_id] if self.uc_id else self.uc_ids or []


class Commands:
    """Runs the editor's commands, and remembers its user's answers between them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.memory = Memory()
        self.testing = Testing(session)

    async def execute(self, name: str, given: object) -> Any:
        """The command's JSON, or None where nothing ran."""
        try:
            argument = Argument.model_validate(given)
        except ValidationError as error:
            raise JsonRpcInvalidParams(f"uclens.{name}: {first_error(error)}") from None
        session, path = self.session, path_of(argument.uri)
        editor = Editor(session, self.memory, needs_tools=name in _CODE_COMMANDS)
        session.speak()
        _log.info("command %s on %s", name, path)
        try:
            if path is None:
                raise InputError(_("save the document first: its features are filed beside it"))
            return await self._run(name, argument, path, editor)
        except (InputError, Declined) as error:
            if not (isinstance(error, Dismissed) or (isinstance(error, Declined) and editor.declined)):
                editor.say(f"uclens: {error}")
                editor.message(f"uclens: {error}", types.MessageType.Error)
            return None
        except Exception as error:
            log_failure(_log, error)
            raise
        finally:
            editor.close()

    async def _run(self, name: str, argument: Argument, path: Path, editor: Editor) -> Any:
        session, projects = self.session, self.session.projects
        if name == "open":
            return await editor.show(path, argument.line)
        if name == "cancel":
            return self._cancel(prd_path_of(session, path), argument.named)
        projects.refresh()
        project = projects.of_folder(path) if path.is_dir() else projects.of(path)
        project = self._project_for(path) if name in ("results", "import") else project
        session.speak(session.options(project).language)
        await session.indexed(project)
        if name == "showPlan":
            return await self._show_plan(argument, prd_path_of(session, path), editor)
        if not session.trusted:
            raise InputError(_("this workspace is not trusted; trust it to generate or write files"))
        if name == "offerReports":
            return await self.testing.offer(project, editor)
        if name == "init":
            return await self._init(project, editor, yes=argument.yes)
        if name == "import":
            return await self._import(argument, path, editor)
        if name == "review":
            return await self._review(argument, prd_path_of(session, path), editor)
        if name == "dismissFinding":
            return dismiss_finding(projects, path, argument.finding)
        if name in ("test", "results", "sync"):
            # Not every editor tells of changes in code.
            project.code = await asyncio.to_thread(scan_code, project.root)
        files = [path, *filter(None, map(path_of, argument.uris))]
        if name == "test":
            return await self.testing.test(files, editor, yes=argument.yes)
        if name == "results":
            return await self.testing.results(project, files, argument.platform, editor)
        return await self._write(name, argument, path, editor)

    def _project_for(self, report: Path) -> Project:
        """A report, or a document to import, may have been downloaded to anywhere."""
        projects = self.session.projects
        is_inside = not projects.folders or any(map(report.is_relative_to, projects.folders))
        return projects.of(report) if is_inside else projects.of_folder(projects.folders[0])

    async def _write(self, name: str, argument: Argument, path: Path, editor: Editor) -> Any:
        session, projects = self.session, self.session.projects
        if name in ("sync", "syncAfterSave", "approve"):
            run = await sync(projects, [path], editor, approve=name == "approve")
        elif name in _CODE_COMMANDS:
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
        await self._conclude(run, editor, opens=name in ("generateBdd", "choosePlatform"))
        return run.as_json()

    async def _init(self, project: Project, editor: Editor, *, yes: bool) -> dict[str, Any]:
        done = await init(project, editor, yes=yes)
        self.session.projects.refresh()
        self.session.rescan()
        editor.report(done.describe(), reveal=True)
        self.session.spawn(editor.show(done.path))
        return {"added": list(map(str, done.added)), "warnings": done.warnings, "next": done.next}

    async def _import(self, argument: Argument, source: Path, editor: Editor) -> dict[str, Any]:
        if (output := path_of(argument.output)) is None:
            raise JsonRpcInvalidParams("uclens.import: output: expected the address of a file")
        projects = self.session.projects
        run = await import_document(
            projects, source, output, editor, offline=argument.offline, yes=argument.yes
        )
        editor.close()
        projects.refresh()
        self.session.rescan()
        editor.report(report(run), reveal=not run.cancelled)
        if not run.failures:
            self.session.spawn(editor.show(output))
        return run.as_json()

    async def _review(self, argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
        run = await review(self.session.projects, [path], editor, yes=argument.yes)
        editor.close()
        failures = [job for job in run.failures if job.result.outcome != "cancelled"]
        has_news = any(job.findings or job.result.warnings for job in run.reviews)
        editor.report(report(run), reveal=bool(failures) or has_news)
        if failures and self.session.is_extension:
            cause = f"{failures[0].result.uc_id}: {failures[0].result.errors[0]}"
            editor.message(f"uclens: {cause}", types.MessageType.Error)
        elif not (run.failures or has_news):
            editor.message(_("The review has no findings."))
        return run.as_json()

    def _cancel(self, path: Path, uc_ids: list[str]) -> None:
        numbers = [uc_key(uc_id)[1] for uc_id in uc_ids]
        for job in list(self.session.jobs):
            if job.path == path and (not numbers or uc_key(job.result.uc_id)[1] in numbers):
                job.cancel()

    async def _show_plan(self, argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
        made = plan(self.session.projects, path, argument.named, argument.platform)
        if not settled_platform(made.project, path, made.prd, argument.platform):
            made.platform = self.memory.platforms.get(path)
        model = model_name(made.project, None, await editor.connection())
        editor.report(made.describe(model), reveal=True)
        return made.as_json(model)

    async def _conclude(self, run: Run, editor: Editor, *, opens: bool) -> None:
        # What the user cancelled or rejected is no news to them.
        chosen = ("cancelled", "skipped") if editor.declined else ("cancelled",)
        failures = [job for job in run.failures if job.result.outcome not in chosen]
        editor.report(report(run), reveal=bool(failures) or (opens and len(run.jobs) > 1))
        if failures and self.session.is_extension:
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
        if (
            opens
            and isinstance(job, FeatureJob)
            and job.result.outcome in ("written", "incomplete", "unchanged")
        ):
            # Not awaited: a client that never answers must not hold back the command's result.
            self.session.spawn(editor.show(job.ref.feature_path))
