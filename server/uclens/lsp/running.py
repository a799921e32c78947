"""Runs the editor's commands, and tells the user of bad input."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from lsprotocol import types
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pygls.exceptions import JsonRpcInvalidParams

from uclens.commands.answer import answered_text
from uclens.commands.export import export
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.commands.generate_code import CodeOptions, generate_code
from uclens.commands.import_document import import_document
from uclens.commands.init import init
from uclens.commands.plan import plan
from uclens.commands.results import mark, new_reports, record_results, run_tests
from uclens.commands.review import dismiss_finding, review
from uclens.commands.settle import approve, mark_reviewed, take_suggestion, waive
from uclens.commands.sync import sync
from uclens.commands.trace import standing
from uclens.errors import InputError
from uclens.features.status import few
from uclens.formats.ids import uc_key
from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.living.page import page
from uclens.log import log_failure
from uclens.lsp.actions import prd_path_of
from uclens.lsp.editor import Editor, conclude, tell_of_failures
from uclens.lsp.protocol import path_of
from uclens.lsp.session import Session
from uclens.project.code_index import scan_code
from uclens.project.project import Project
from uclens.project.workspace import Workspace
from uclens.runs.job import Declined, Dismissed, FileChange, Memory, report
from uclens.runs.preflight import ask_platform, model_name, settled_platform
from uclens.runs.recording.ledgers import Recording, results_report, totals

CODE_COMMANDS = ("generateCode", "generateTests")
_log = logging.getLogger(__name__)


class Argument(BaseModel):
    """Each command reads the fields that it knows."""

    model_config = ConfigDict(alias_generator=to_camel)

    uri: str
    uc_id: str | None = None
    uc_ids: list[str] | None = None
    platform: str | None = None
    offline: bool = False
    force: bool = False
    yes: bool = False
    restore: bool = False
    ask_first: bool = False
    ids: list[str] = []
    line: int | None = None
    finding: str = ""
    uris: list[str] = []
    """Further files, for `results` and `test`."""
    output: str = ""
    """The address of what `import` or `export` writes."""
    question: str = ""
    answer: str = ""
    sc_id: str = ""
    result: Literal["pass", "fail", "blocked"] | None = None
    note: str = ""

    @property
    def named(self) -> list[str]:
        return [self.uc_id] if self.uc_id else self.uc_ids or []


async def set_up(project: Project, editor: Editor, *, yes: bool) -> dict[str, Any]:
    done = await init(project, editor, yes=yes)
    editor.session.rescan()
    editor.report(done.describe(), reveal=True)
    editor.session.spawn(editor.show(done.path))
    return {"added": list(map(str, done.added)), "warnings": done.warnings, "next": done.next}


async def import_as_prd(argument: Argument, source: Path, editor: Editor) -> dict[str, Any]:
    if (output := path_of(argument.output)) is None:
        raise JsonRpcInvalidParams("uclens.import: output: expected the address of a file")
    workspace = editor.session.workspace
    run = await import_document(workspace, source, output, editor, offline=argument.offline, yes=argument.yes)
    editor.close()
    editor.session.rescan()
    editor.report(report(run), reveal=not run.cancelled)
    if not run.failures:
        editor.session.spawn(editor.show(output, take_focus=False))
    return run.as_json()


async def review_prd(argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
    run = await review(editor.session.workspace, [path], editor, yes=argument.yes)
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
    made = plan(editor.session.workspace, path, argument.named, argument.platform)
    if not settled_platform(made.project, path, made.prd, argument.platform):
        made.platform = editor.memory.platforms.get(path)
    model = model_name(made.project, None, await editor.connection())
    editor.report(made.describe(model), reveal=True)
    return made.as_json(model)


async def answer(argument: Argument, path: Path, editor: Editor) -> dict[str, bool]:
    """Only ever as the editor's own edit, so that it can be undone."""
    sentence = argument.answer or await editor.type_in(_("Answer in one sentence"), argument.question)
    project = editor.session.workspace.of(path)
    prd = project.prd(path)
    if prd is None or path not in editor.session.documents:
        raise InputError(_("open the PRD to answer its questions"))
    text = answered_text(project, path, prd, argument.uc_id or "", argument.question, sentence)
    if not await editor.edit(FileChange(path, prd.text, text)):
        message = _("the editor did not take the edit; the answer was: {answer}")
        raise InputError(message.format(answer=sentence))
    return {"answered": True}


async def living_report(path: Path, editor: Editor) -> dict[str, str]:
    """Made on another thread, and so from a reading of its own, with the editor's unsaved text."""
    shared = editor.session.workspace
    own = Workspace(list(shared.folders))
    for unsaved in filter(shared.is_unsaved, shared.buffers):
        own.open(unsaved, shared.buffers[unsaved].text)
    editor.show_that_it_works()
    return {"html": await asyncio.to_thread(lambda: page(standing(own, [path])))}


def export_sheet(argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
    if (output := path_of(argument.output)) is None:
        raise JsonRpcInvalidParams("uclens.export: output: expected the address of a file")
    exported = export(editor.session.workspace, [path], output)
    editor.report(exported.describe(), reveal=False)
    editor.message(
        exported.describe(), types.MessageType.Warning if exported.warnings else types.MessageType.Info
    )
    return {"count": exported.count, "warnings": exported.warnings}


async def mark_scenario(argument: Argument, path: Path, editor: Editor) -> dict[str, Any]:
    """Asks for the result, and for a note on a bad one, unless the argument has them."""
    result, note = argument.result, argument.note
    if result is None:
        result = await _chosen_result(argument.sc_id, editor)
        if result != "pass":
            note = await editor.type_in(argument.sc_id, _("What happened? You may leave this empty."))
    run = await mark(editor.session.workspace, path, argument.sc_id, result, note, editor)
    conclude(run, editor)
    return run.as_json()


async def _chosen_result(sc_id: str, editor: Editor) -> Literal["pass", "fail", "blocked"]:
    results: dict[str | None, Literal["pass", "fail", "blocked"]] = {
        _("Passed"): "pass",
        _("Failed"): "fail",
        _("Blocked"): "blocked",
    }
    question = _("How did your test of {id} go?").format(id=sc_id)
    return results[await editor.choose(question, list(filter(None, results)))]


async def write(name: str, argument: Argument, path: Path, editor: Editor) -> Any:
    session, workspace = editor.session, editor.session.workspace
    if name in ("sync", "syncAfterSave"):
        run = await sync(workspace, [path], editor)
    elif name == "approve":
        run = await approve(workspace, path, argument.uc_id, argument.platform, editor, yes=argument.yes)
    elif name == "takeSuggestion":
        run = await take_suggestion(workspace, path, argument.sc_id, editor)
    elif name == "markReviewed":
        run = await mark_reviewed(workspace, path, argument.sc_id, editor)
    elif name == "waive":
        title = _("Waive {id} on this platform").format(id=few(argument.ids))
        reason = await editor.type_in(title, _("Why does it need no scenario here?"))
        run = await waive(workspace, path, argument.ids, reason, editor)
    elif name == "renewWaiver":
        run = await waive(workspace, path, argument.ids, "", editor)
    elif name in CODE_COMMANDS:
        command: Any = "generate-code" if name == "generateCode" else "dev-gen-test"
        options = CodeOptions(
            command, argument.platform, argument.yes, verify=False if argument.yes else None
        )
        run = await generate_code(workspace, path, argument.uc_id, options, editor)
    else:
        path = prd_path_of(session, path)
        platform = (
            await ask_platform(editor, argument.uc_id or path.name)
            if name == "choosePlatform"
            else argument.platform
        )
        flags = argument.model_dump(include={"offline", "yes", "force", "restore", "ask_first"})
        run = await generate_bdd(workspace, [path], BddOptions(argument.named, platform, **flags), editor)
        session.failed.note(run)
        if session.is_extension:
            session.server.protocol.notify("uclens/failed", {"failed": session.failed.as_json()})
    editor.close()
    if name == "syncAfterSave" and run.status == "complete":
        return None
    conclude(run, editor, wrote_scenarios=name in ("generateBdd", "choosePlatform"))
    return run.as_json()


class Testing:
    """One run at a time: two would write the same reports."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.running = asyncio.Lock()
        self._offered: dict[Path, object] = {}

    async def test(self, paths: list[Path], editor: Editor, *, yes: bool) -> dict[str, Any]:
        if self.running.locked():
            raise InputError(_("the tests are running already"))
        async with self.running:
            editor.show_that_it_works()
            return self._conclude(await run_tests(self._session.workspace, paths, editor, yes=yes), editor)

    async def results(
        self, project: Project, files: list[Path], platform: str | None, editor: Editor
    ) -> dict[str, Any]:
        recording = await record_results(self._session.workspace, files, platform, project, editor)
        return self._conclude(recording, editor)

    async def offer(self, project: Project, editor: Editor) -> None:
        """Once for each report, and only if it would change a result."""
        if self.running.locked() or self._session.jobs:
            return
        files: dict[Path, object] = {}
        with suppress(InputError):  # The runner may still be writing.
            files = new_reports(project, self._offered)
        self._offered |= files
        names = ", ".join(project.relative(path) for path in list(files)[:3])
        if files and await editor.choose(
            _("New test results are in {names}.").format(names=names), [_("Record")]
        ):
            self._session.workspace.changed()
            await self.results(project, list(files), None, editor)

    def _conclude(self, recording: Recording, editor: Editor) -> dict[str, Any]:
        self._session.workspace.changed()
        editor.report(results_report(recording), reveal=bool(recording.errors))
        is_troubled = recording.errors or recording.has_failures or not recording.recorded
        remarks = [text.partition("\n")[0] for text in recording.errors + recording.warnings]
        editor.message(
            " ".join([totals(recording), *remarks[:1]]),
            types.MessageType.Warning if is_troubled else types.MessageType.Info,
        )
        return recording.as_json()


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
        editor = Editor(session, self.memory, needs_tools=name in CODE_COMMANDS)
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
        session, workspace = self.session, self.session.workspace
        if name == "open":
            return await editor.show(path, argument.line)
        if name == "cancel":
            return self._cancel(prd_path_of(session, path), argument.named)
        workspace.changed()
        project = workspace.of_folder(path) if path.is_dir() else workspace.of(path)
        project = self._project_for(path) if name in ("results", "import") else project
        session.speak(session.options(project).language)
        await session.indexed(project)
        if name == "showPlan":
            return await show_plan(argument, prd_path_of(session, path), editor)
        if name == "livingReport":
            return await living_report(path, editor)
        if not session.trusted:
            raise InputError(_("this workspace is not trusted; trust it to generate or write files"))
        if name == "offerReports":
            return await self.testing.offer(project, editor)
        if name == "init":
            return await set_up(project, editor, yes=argument.yes)
        if name == "import":
            return await import_as_prd(argument, path, editor)
        if name == "review":
            return await review_prd(argument, prd_path_of(session, path), editor)
        if name == "answer":
            return await answer(argument, prd_path_of(session, path), editor)
        if name == "export":
            return export_sheet(argument, path, editor)
        if name == "mark":
            return await mark_scenario(argument, path, editor)
        if name == "dismissFinding":
            return dismiss_finding(workspace, path, argument.finding)
        if name in ("test", "results", "sync"):
            # Not every editor tells of changes in code.
            project.code = await asyncio.to_thread(scan_code, project.root)
            await session.read_code_state(project)
        files = [path, *filter(None, map(path_of, argument.uris))]
        if name == "test":
            return await self.testing.test(files, editor, yes=argument.yes)
        if name == "results":
            return await self.testing.results(project, files, argument.platform, editor)
        return await write(name, argument, path, editor)

    def _project_for(self, report: Path) -> Project:
        """A report, or a document to import, may have been downloaded to anywhere."""
        workspace = self.session.workspace
        is_inside = not workspace.folders or any(map(report.is_relative_to, workspace.folders))
        return workspace.of(report) if is_inside else workspace.of_folder(workspace.folders[0])

    def _cancel(self, path: Path, uc_ids: list[str]) -> None:
        named = [uc_key(uc_id) for uc_id in uc_ids]
        for job in list(self.session.jobs):
            ticket, number = uc_key(job.result.uc_id)
            if job.path == path and (not named or (ticket, number) in named or ("", number) in named):
                job.cancel()
