"""One use case's code or tests, in the order review, apply, verify, record."""

import textwrap
from dataclasses import dataclass

from uclens.codegen.agent import CodeAgent, Handover
from uclens.codegen.record import commit_message, current_ledger, recorded, tested
from uclens.codegen.task import CodeTask
from uclens.errors import InputError
from uclens.formats.code_tags import read_code_tags
from uclens.i18n import _
from uclens.llm.request import Request, Transport
from uclens.runs.frontend import FileChange, Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.verify import CommandResult, Verifier
from uclens.runs.writer import put, write_synced

REPAIRS = 3
_LINES_REPORTED = 15


@dataclass
class CodeJob:
    """Takes an agent's changes through review and verification to the ledger."""

    job: FeatureJob
    task: CodeTask
    frontend: Frontend
    yes: bool = False
    show: bool = True
    dry_run: bool = False
    verifier: Verifier | None = None
    consented: bool = False
    """To running the verifier's command."""

    async def with_agent(self, request: Request, transport: Transport) -> None:
        job, task = self.job, self.task
        agent = CodeAgent(task, request, transport, job.caller())
        job.tell(_("starting"))
        first = handover = await agent.work()
        title = _("Apply the code for {id}?") if task.is_code else _("Apply the tests for {id}?")
        if not await self._apply(handover, title.format(id=task.uc_id)):
            if self.dry_run:
                job.notes.append(_("dry run: nothing was written"))
            else:
                job.finish("skipped", _("the changes were rejected; nothing was written"))
            return
        result = await self._verify()
        for _repair in range(REPAIRS):
            if not (self.verifier and result and result.failure):
                break
            handover = await agent.repair(self.verifier.command, f"{result.output}\n\n[{result.failure}]")
            if not task.overlay.changes():
                self._pass_on(handover)
                break
            if not await self._apply(handover, _("Apply the repair for {id}?").format(id=task.uc_id)):
                job.notes.append(_("the repair was rejected"))
                break
            # A failure stands until a run has passed.
            result = await self._verify() or result
        if await self._record(handover, result):
            job.notes.append(
                _("suggested commit: {message}").format(message=commit_message(task, first.summary))
            )

    async def without_agent(self) -> None:
        """Nothing needs writing, but tests that never ran can be run."""
        task = self.task
        self.job.notes.append(_("no scenario needs code") if task.is_code else _("no scenario needs tests"))
        if self.dry_run:
            return
        results = {task.rows[number].get("dev_selftest") for number in tested(task, task.sites)}
        if not task.is_code and results - {"pass"} and (result := await self._verify()):
            if not result.failure:
                await self._sync()
            await self._record(Handover("", [], {}, task.sites), result)

    async def _apply(self, handover: Handover, title: str) -> bool:
        job, overlay = self.job, self.task.overlay
        changes = [FileChange(*change) for change in overlay.changes()]
        self._pass_on(handover)
        self._refuse_conflicts()
        job.tell(_("waiting for your review"))
        ask = not (self.yes or self.dry_run)
        if changes:
            accepted = not self.show or await self.frontend.review(title, changes, ask=ask) or not ask
        else:
            question = _("The agent changed no file: it finds the work for {id} done. Record that?")
            accepted = not ask or await self.frontend.confirm(question.format(id=self.task.uc_id))
        if self.dry_run or not accepted:
            return False
        self._refuse_conflicts()
        # An editor may refuse its part, so that goes before anything is on the disk.
        for change in sorted(changes, key=lambda change: not overlay.project.files.is_unsaved(change.path)):
            await put(job, self.frontend, change.path, change.after)
        overlay.applied()
        await self._sync()
        return True

    def _pass_on(self, handover: Handover) -> None:
        task, warnings = self.task, self.job.result.warnings
        new = [_("the agent notes: {concern}").format(concern=concern) for concern in handover.concerns]
        for path, before, _after in task.overlay.changes():
            if not task.is_code and any(tag.kind == "implements" for tag in read_code_tags(before or "")):
                message = _("the test agent changes {path}, which holds code under test")
                new.append(message.format(path=task.ref.project.relative(path)))
        warnings += [warning for warning in new if warning not in warnings]

    def _refuse_conflicts(self) -> None:
        current_ledger(self.task)
        if paths := ", ".join(map(self.task.ref.project.relative, self.task.overlay.conflicts())):
            raise InputError(_("conflict: {path} changed during the run").format(path=paths))

    async def _sync(self) -> None:
        ref = self.task.ref
        await write_synced(self.job, self.frontend, ref.goals(), ref.provenance(), only_if_due=True)

    async def _verify(self) -> CommandResult | None:
        """None if the command was not run."""
        if (verifier := self.verifier) is None:
            return None
        details = {"command": verifier.command, "folder": verifier.folder}
        if not self.consented:
            question = _("Run this command in {folder} to verify the changes?\n{command}").format(**details)
            unsaved = self._unsaved()
            question += "\n" + _("Save {paths} first.").format(paths=unsaved) if unsaved else ""
            self.consented = await self.frontend.confirm(question)
        if not self.consented:
            return None
        if unsaved := self._unsaved():
            message = _("not verified, because the command would not see the unsaved edits in {paths}")
            self.job.result.warnings.append(message.format(paths=unsaved))
            return None
        self.frontend.say(_("Running in {folder}: {command}").format(**details))
        self.job.tell(_("running {command}").format(command=verifier.command))
        return await verifier.run((await self.frontend.connection()).secrets())

    def _unsaved(self) -> str:
        """Of the files that the agent changed, and those with the use case's tags."""
        task, project = self.task, self.task.ref.project
        paths = {*task.overlay.originals, *(site.path for site in task.sites)}
        return ", ".join(project.relative(path) for path in sorted(paths) if project.files.is_unsaved(path))

    async def _record(self, handover: Handover, result: CommandResult | None) -> bool:
        job, command = self.job, self.verifier.command if self.verifier else ""
        if result and result.failure:
            message = _("`{command}` failed: {cause}. Accepted files stay, and the ledger claims nothing")
            ending = textwrap.indent("\n".join(result.output.split("\n")[-_LINES_REPORTED:]), "  ")
            job.finish("failed", f"{message.format(command=command, cause=result.failure)}\n{ending}".strip())
            return False
        ledger = recorded(self.task, handover, passed=result is not None)
        await put(job, self.frontend, self.task.ref.ledger_path, ledger.render())
        job.notes.append(_("`{command}` passed").format(command=command) if result else _("nothing was run"))
        return True
