"""Takes a command to the code that runs it, and tells the user of bad input."""

import asyncio
import logging
from pathlib import Path
from typing import Any

from lsprotocol import types
from pydantic import ValidationError
from pygls.exceptions import JsonRpcInvalidParams

from uclens.commands.review import dismiss_finding
from uclens.errors import InputError
from uclens.formats.ids import uc_key
from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.log import log_failure
from uclens.lsp import documents, people, writing
from uclens.lsp.actions import prd_path_of
from uclens.lsp.argument import Argument
from uclens.lsp.buffer import path_of
from uclens.lsp.editor import Editor
from uclens.lsp.session import Session
from uclens.lsp.testing import Testing
from uclens.project.code_index import scan_code
from uclens.project.project import Project
from uclens.runs.frontend import Declined, Dismissed, Memory

_log = logging.getLogger(__name__)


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
        editor = Editor(session, self.memory, needs_tools=name in writing.CODE_COMMANDS)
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
            return await documents.show_plan(argument, prd_path_of(session, path), editor)
        if name == "livingReport":
            return await people.living_report(path, editor)
        if not session.trusted:
            raise InputError(_("this workspace is not trusted; trust it to generate or write files"))
        if name == "offerReports":
            return await self.testing.offer(project, editor)
        if name == "init":
            return await documents.set_up(project, editor, yes=argument.yes)
        if name == "import":
            return await documents.import_as_prd(argument, path, editor)
        if name == "review":
            return await documents.review_prd(argument, prd_path_of(session, path), editor)
        if name == "answer":
            return await people.answer(argument, prd_path_of(session, path), editor)
        if name == "export":
            return people.export_sheet(argument, path, editor)
        if name == "mark":
            return await people.mark_scenario(argument, path, editor)
        if name == "dismissFinding":
            return dismiss_finding(projects, path, argument.finding)
        if name in ("test", "results", "sync"):
            # Not every editor tells of changes in code.
            project.code = await asyncio.to_thread(scan_code, project.root)
            await session.read_code_state(project)
        files = [path, *filter(None, map(path_of, argument.uris))]
        if name == "test":
            return await self.testing.test(files, editor, yes=argument.yes)
        if name == "results":
            return await self.testing.results(project, files, argument.platform, editor)
        return await writing.write(name, argument, path, editor)

    def _project_for(self, report: Path) -> Project:
        """A report, or a document to import, may have been downloaded to anywhere."""
        projects = self.session.projects
        is_inside = not projects.folders or any(map(report.is_relative_to, projects.folders))
        return projects.of(report) if is_inside else projects.of_folder(projects.folders[0])

    def _cancel(self, path: Path, uc_ids: list[str]) -> None:
        named = [uc_key(uc_id) for uc_id in uc_ids]
        for job in list(self.session.jobs):
            ticket, number = uc_key(job.result.uc_id)
            if job.path == path and (not named or (ticket, number) in named or ("", number) in named):
                job.cancel()
