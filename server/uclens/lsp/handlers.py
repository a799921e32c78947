"""Runs each command in an editor, from its argument to what the user is shown and the JSON it answers."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lsprotocol import types
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pygls.exceptions import JsonRpcInvalidParams

from uclens.agents.frontend import FileChange, Memory
from uclens.agents.job import Run, report
from uclens.agents.preflight import ask_platform, model_name, settled_platform
from uclens.base.errors import Declined, Dismissed, InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.log import log_failure
from uclens.commands import results, settle
from uclens.commands.answer import answered_text
from uclens.commands.export import export
from uclens.commands.generate_bdd import BddOptions
from uclens.commands.generate_code import CodeOptions, generate_code
from uclens.commands.import_document import import_document
from uclens.commands.link import LinkOptions, link
from uclens.commands.plan import plan
from uclens.commands.probe import probe
from uclens.commands.recording.ledgers import Recording
from uclens.commands.review import dismiss_finding, review
from uclens.commands.sync import sync
from uclens.commands.table import Command, editor_commands
from uclens.features.status import few
from uclens.lsp import generating, outcome
from uclens.lsp.actions import prd_path_of
from uclens.lsp.buffers import path_of
from uclens.lsp.editor import Button, Editor
from uclens.lsp.menus import menu
from uclens.lsp.session import Session
from uclens.lsp.set_up import lead_to_testing_by_hand, prepare_tests, set_up
from uclens.report.model import project_report
from uclens.report.page import page
from uclens.workspace.code_index import scan_code
from uclens.workspace.project import Project
from uclens.workspace.settings import first_error
from uclens.workspace.workspace import Workspace

_log = logging.getLogger(__name__)
Json = dict[str, Any] | None
_GENERATING = ("generate_bdd", "choose_platform", "update_all", "rerun_failures")


class Argument(BaseModel):
    """The argument of any editor command. Each command reads the fields that it knows."""

    model_config = ConfigDict(alias_generator=to_camel)

    uri: str
    uc_id: str | None = None
    uc_ids: list[str] | None = None
    platform: str | None = None
    offline: bool = False
    force: bool = False
    yes: bool = False
    restore: bool = False
    ids: list[str] = []
    line: int | None = None
    finding: str = ""
    uris: list[str] = []
    """Further files, for `results`, `test`, `updateAll` and `rerunFailures`."""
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


class Commands:
    """Runs the editor's commands, and remembers its user's answers between them."""

    def __init__(self, session: Session) -> None:
        self.session, self.memory = session, Memory()
        self.testing = asyncio.Lock()
        """Allows one run of the tests at a time, as two would write the same reports."""
        self.offered: dict[Path, object] = {}
        """The stamps of the reports that the user has been asked about."""

    async def execute(self, command: Command, given: object) -> Json:
        """Run a command and return its JSON result. On an `InputError`, show the message and return None."""
        try:
            argument = Argument.model_validate(given)
        except ValidationError as error:
            raise JsonRpcInvalidParams(f"uclens.{command.editor}: {first_error(error)}") from None
        frontend = generating.GeneratingEditor if command.handler in _GENERATING else Editor
        path, editor = (
            path_of(argument.uri),
            frontend(self.session, self.memory, needs_tools=command.needs_tools),
        )
        self.session.speak()
        _log.info("command %s on %s", command.editor or command.handler, path)
        try:
            if path is None:
                raise InputError(_("save the document first: its features are filed beside it"))
            call = _Call(self, command, argument, path, editor, self.session.workspace)
            await call.prepare()
            answer: Json = await getattr(call, command.handler)()
            return answer
        except (InputError, Declined) as error:
            if not (isinstance(error, Dismissed) or (isinstance(error, Declined) and editor.declined)):
                outcome.tell_of_an_error(error, editor, argument.uri)
            return None
        except Exception as error:
            log_failure(_log, error)
            raise
        finally:
            editor.close()


@dataclass
class _Call:
    """One command at work. Its handler is the method that the table of commands names."""

    commands: Commands
    command: Command
    argument: Argument
    path: Path
    editor: Editor
    workspace: Workspace

    async def prepare(self) -> None:
        """Index the project, check trust and scan the code, each if the command's `needs_…` flag asks."""
        session = self.editor.session
        if self.command.needs_the_project:
            self.workspace.changed()
            session.speak(session.options(self._project).language)
            await session.indexed(self._project)
        if self.command.needs_trust and not session.trusted:
            raise InputError(_("this workspace is not trusted; trust it to generate or write files"))
        if self.command.needs_the_code:
            await self._read_the_code()

    async def _read_the_code(self) -> None:
        self._project.code = await asyncio.to_thread(scan_code, self._project.root)
        await self.editor.session.read_code_state(self._project)

    @property
    def _project(self) -> Project:
        """The project that the command's file belongs to.

        A test report or a document to import may have been downloaded to anywhere. If it is outside the
        editor's folders, the project of the first folder is used.
        """
        folders, path = self.workspace.folders, self.path
        if (
            self.command.editor in ("results", "import")
            and folders
            and not any(map(path.is_relative_to, folders))
        ):
            return self.workspace.of_folder(folders[0])
        return self.workspace.around(path)

    @property
    def _prd_path(self) -> Path:
        return prd_path_of(self.editor.session, self.path)

    @property
    def _files(self) -> list[Path]:
        return [self.path, *filter(None, map(path_of, self.argument.uris))]

    @property
    def _as_given(self) -> dict[str, Any]:
        return self.argument.model_dump(by_alias=True, exclude_defaults=True)

    @property
    def _output(self) -> Path:
        if (output := path_of(self.argument.output)) is None:
            raise JsonRpcInvalidParams(
                f"uclens.{self.command.editor}: output: expected the address of a file"
            )
        return output

    def _conclude(self, run: Run, done: str = "") -> Json:
        self.editor.close()
        outcome.write_report(run, self.editor)
        if not outcome.tell_of_trouble(run, self.editor):
            outcome.tell_of_features(run, self.editor, done)
        return run.as_json()

    def _decided(self, run: Run) -> Json:
        self.editor.close()
        outcome.tell_of_a_decision(run, self.editor)
        return run.as_json()

    # Getting started

    async def open_file(self) -> Json:
        await self.editor.show(self.path, self.argument.line)
        return None

    async def more(self) -> Json:
        """Ask which of the actions behind a lens is wanted, unless there is only one, and run it."""
        session, argument = self.editor.session, self.argument
        actions = menu(session, self.path, argument.uc_id or "", argument.sc_id, argument.line, argument.ids)
        by_title = {action.title: action for action in actions}
        if not by_title:
            raise InputError(_("The text has changed. Click again."))
        title = next(iter(by_title))
        if len(by_title) > 1:
            choices = {action.title: action.detail for action in actions}
            title = (
                await self.editor.pick(argument.uc_id or argument.sc_id or self.path.name, choices) or title
            )
        chosen = by_title[title]
        return await self.commands.execute(
            editor_commands()[chosen.command.removeprefix("uclens.")], chosen.argument
        )

    async def init(self) -> Json:
        done = await set_up(self._project, self.editor, yes=self.argument.yes)
        return {"added": list(map(str, done.added)), "warnings": done.warnings, "next": done.next}

    async def import_(self) -> Json:
        editor, output, flags = (
            self.editor,
            self._output,
            self.argument.model_dump(include={"offline", "yes"}),
        )
        run = await import_document(self.workspace, self.path, output, editor, **flags)
        editor.close()
        editor.session.rescan()
        outcome.tell_of_an_import(run, editor, output)
        return run.as_json()

    # Scenarios

    async def plan(self) -> Json:
        path, platform = self._prd_path, self.argument.platform
        made = plan(self.workspace, path, self.argument.named, platform)
        if not settled_platform(made.project, path, made.prd, platform):
            made.platform = self.editor.memory.platforms.get(path)
        model = model_name(made.project, None, await self.editor.connection())
        self.editor.report(made.describe(model), reveal=True)
        return made.as_json(model)

    async def generate_bdd(self) -> Json:
        argument = self.argument
        flags = argument.model_dump(include={"platform", "offline", "yes", "force", "restore"})
        options = BddOptions(argument.named, **flags)
        return (await generating.generate(self.editor, self._prd_path, options, self._as_given)).as_json()

    async def update_all(self) -> Json:
        when_none = _("No feature is out of date.")
        return await self._generate_in_turn(generating.out_of_date, when_none, ask_first=True)

    async def rerun_failures(self) -> Json:
        when_none = _("No use case has failed.")
        return await self._generate_in_turn(
            generating.failed(self.editor.session), when_none, ask_first=False
        )

    async def _generate_in_turn(
        self, chooser: generating.Chooser, when_none: str, *, ask_first: bool
    ) -> Json:
        if not (turns := await generating.turns_for(self.editor.session, self._files, chooser)):
            self.editor.message(when_none)
        resume = Button(_("Resume"), f"uclens.{self.command.editor}", self._as_given)
        run = await generating.generate_in_turn(self.editor, turns, resume, ask_first=ask_first)
        return {"status": run.status, "results": run.as_json()["results"]}

    async def choose_platform(self) -> Json:
        self.argument.platform = await ask_platform(self.editor, self.argument.uc_id or self._prd_path.name)
        return await self.generate_bdd()

    async def cancel(self) -> Json:
        path, named = self._prd_path, list(map(uc_key, self.argument.named))
        for job in list(self.editor.session.jobs):
            ticket, number = uc_key(job.result.uc_id)
            if job.path == path and (not named or (ticket, number) in named or ("", number) in named):
                job.cancel()
        return None

    async def sync(self) -> Json:
        return self._conclude(await sync(self.workspace, [self.path], self.editor))

    async def sync_after_save(self) -> Json:
        """Update a feature's ledger, which was put off until the feature or its PRD was saved.

        The user is shown the outcome only if the run does not complete.
        """
        run = await sync(self.workspace, [self.path], self.editor)
        return None if run.status == "complete" else self._conclude(run)

    # What a person decides

    async def approve(self) -> Json:
        subject = self.path, self.argument.uc_id, self.argument.platform
        run = await settle.approve(self.workspace, *subject, self.editor, yes=self.argument.yes)
        return self._conclude(run, _("approved"))

    async def take_suggestion(self) -> Json:
        run = await settle.take_suggestion(self.workspace, self.path, self.argument.sc_id, self.editor)
        return self._decided(run)

    async def mark_reviewed(self) -> Json:
        run = await settle.mark_reviewed(self.workspace, self.path, self.argument.sc_id, self.editor)
        return self._decided(run)

    async def waive(self) -> Json:
        title = _("Waive {id} on this platform").format(id=few(self.argument.ids))
        return await self.renew_waiver(
            await self.editor.type_in(title, _("Why does it need no scenario here?"))
        )

    async def renew_waiver(self, reason: str = "") -> Json:
        run = await settle.waive(self.workspace, self.path, self.argument.ids, reason, self.editor)
        return self._decided(run)

    async def answer(self) -> Json:
        """Put an answer into the PRD, only ever as the editor's own edit, so that it can be undone."""
        argument, editor, path = self.argument, self.editor, self._prd_path
        sentence = argument.answer or await editor.type_in(_("Answer in one sentence"), argument.question)
        project = self.workspace.of(path)
        prd = project.prd(path)
        if prd is None or path not in editor.session.documents:
            raise InputError(_("open the PRD to answer its questions"))
        text = answered_text(project, path, prd, argument.uc_id or "", argument.question, sentence)
        if not await editor.edit(FileChange(path, prd.text, text)):
            message = _("the editor did not take the edit; the answer was: {answer}")
            raise InputError(message.format(answer=sentence))
        return {"answered": True}

    # Reviews and reports

    async def review(self) -> Json:
        editor = self.editor
        run = await review(self.workspace, [self._prd_path], editor, yes=self.argument.yes)
        editor.close()
        has_news = any(job.findings or job.result.warnings for job in run.reviews)
        editor.report(report(run), reveal=has_news or bool(run.failed_jobs(declined=False)))
        if not (outcome.tell_of_trouble(run, editor) or has_news):
            editor.message(_("The review has no findings."))
        return run.as_json()

    async def dismiss_finding(self) -> Json:
        dismiss_finding(self.workspace, self.path, self.argument.finding)
        return None

    async def trace(self) -> Json:
        """Return the HTML of the traceability page, which is built on another thread.

        That thread gets a separate `Workspace`, with copies of the unsaved buffers.
        """
        own = Workspace(list(self.workspace.folders))
        for path, buffer in self.workspace.edited_buffers().items():
            own.open(path, buffer.text)
        self.editor.show_that_it_works()
        return {"html": await asyncio.to_thread(lambda: page(project_report(own, [self.path])))}

    # Code, tests and results

    async def generate_code(
        self, command: Literal["generate-code", "dev-gen-test"] = "generate-code"
    ) -> Json:
        argument = self.argument
        options = CodeOptions(
            command, argument.platform, argument.yes, verify=False if argument.yes else None
        )
        run = await generate_code(self.workspace, self.path, argument.uc_id, options, self.editor)
        if not run.jobs[0].artifacts:
            return self._conclude(run)
        await self._read_the_code()
        return self._conclude(
            run, _("wrote the code") if command == "generate-code" else _("wrote the tests")
        )

    async def generate_tests(self) -> Json:
        return await self.generate_code("dev-gen-test")

    async def export(self) -> Json:
        exported = export(self.workspace, [self.path], self._output)
        self.editor.report(exported.describe(), reveal=False)
        kind = types.MessageType.Warning if exported.warnings else types.MessageType.Info
        self.editor.message(exported.describe(), kind)
        return {"count": exported.count, "warnings": exported.warnings}

    async def mark(self) -> Json:
        """Ask for a scenario's result, and for a note on a bad one, unless the argument has them."""
        editor, sc_id, result, note = (
            self.editor,
            self.argument.sc_id,
            self.argument.result,
            self.argument.note,
        )
        if result is None:
            choices: dict[str | None, Any] = {
                _("Passed"): "pass",
                _("Failed"): "fail",
                _("Blocked"): "blocked",
            }
            question = _("How did your test of {id} go?").format(id=sc_id)
            result = choices[await editor.choose(question, list(map(str, choices)))]
            if result != "pass":
                note = await editor.type_in(sc_id, _("What happened? You may leave this empty."))
        return self._decided(await results.mark(self.workspace, self.path, sc_id, result, note, editor))

    async def test(self) -> Json:
        async with self._testing():
            if not self.argument.yes:
                await prepare_tests(self._project, self.editor)
            recording = await results.run_tests(
                self.workspace, self._files, self.editor, yes=self.argument.yes
            )
            return self._show_results(recording)

    async def probe(self) -> Json:
        argument, editor = self.argument, self.editor
        async with self._testing():
            probing = await probe(
                self.workspace, self._files, argument.named, argument.platform, editor, yes=argument.yes
            )
        outcome.tell_of_probes(probing, editor)
        return probing.as_json()

    def _testing(self) -> asyncio.Lock:
        """Show that the tests start, and return the lock to hold while they run, which must be free."""
        if self.commands.testing.locked():
            raise InputError(_("the tests are running already"))
        self.editor.show_that_it_works()
        return self.commands.testing

    async def link(self) -> Json:
        argument, editor = self.argument, self.editor
        options = LinkOptions(argument.named, argument.platform, argument.yes, argument.force)
        editor.without_a_model = lambda: lead_to_testing_by_hand(self._project, editor)
        run = await link(self.workspace, [self._prd_path], options, editor)
        editor.close()
        outcome.tell_of_links(run, editor)
        return run.as_json()

    async def results(self) -> Json:
        return await self._record(self._files, self.argument.platform)

    async def offer_reports(self) -> Json:
        """Offer to record new reports: once for each, and only if it would change a result."""
        if self.commands.testing.locked() or self.editor.session.jobs:
            return None
        files: dict[Path, object] = {}
        with suppress(InputError):  # The runner may still be writing.
            files = results.new_reports(self._project, self.commands.offered)
        self.commands.offered |= files
        names = ", ".join(map(self._project.relative, list(files)[:3]))
        question = _("New test results are in {names}.").format(names=names)
        if not (files and await self.editor.choose(question, [_("Record")])):
            return None
        self.workspace.changed()
        return await self._record(list(files), None)

    async def _record(self, files: list[Path], platform: str | None) -> Json:
        recording = await results.record_results(self.workspace, files, platform, self._project, self.editor)
        return self._show_results(recording)

    def _show_results(self, recording: Recording) -> Json:
        # A report or a sheet is about the whole project.
        subject = self._prd_path if self.command.editor == "test" and not self.argument.uris else None
        uri = self.editor.session.uri(subject or self._project.root)
        outcome.tell_of_results(recording, self.editor, {"uri": uri})
        return recording.as_json()
