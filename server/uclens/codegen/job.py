"""One use case's code or tests, in the order review, apply, verify, record."""

from dataclasses import dataclass, replace

from uclens.codegen.agent import CodeAgent, Handover
from uclens.codegen.record import commit_message, current_ledger, recorded
from uclens.codegen.results import fails_only_for_others, record_tests, tested_together
from uclens.codegen.task import CodeTask
from uclens.errors import InputError
from uclens.formats.code_tags import read_code_tags
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.request import Request, Transport
from uclens.runs.frontend import FileChange, Frontend
from uclens.runs.job import FeatureJob
from uclens.runs.recording.reported_run import ReportedRun, run_command, with_output
from uclens.runs.verify import Verifier
from uclens.runs.writer import put, write_synced

REPAIRS = 3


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
        run = await self._verify()
        for _repair in range(REPAIRS):
            if not (self.verifier and run and run.result.failure):
                break
            result = run.result
            handover = await agent.repair(self.verifier.command, f"{result.output}\n\n[{result.failure}]")
            if not task.overlay.changes():
                self._pass_on(handover)
                break
            if not await self._apply(handover, _("Apply the repair for {id}?").format(id=task.uc_id)):
                job.notes.append(_("the repair was rejected"))
                break
            # A failure stands until a run has passed.
            run = await self._verify() or run
        if await self._record(handover, run):
            job.notes.append(
                _("suggested commit: {message}").format(message=commit_message(task, first.summary))
            )

    async def without_agent(self) -> None:
        """Nothing needs writing, but the code may have broken since the tests last ran."""
        task = self.task
        self.job.notes.append(_("no scenario needs code") if task.is_code else _("no scenario needs tests"))
        if self.dry_run:
            return
        if run := await self._verify():
            await self._sync()
            await self._record(Handover("", [], {}, task.sites), run)

    async def _apply(self, handover: Handover, title: str) -> bool:
        job, overlay = self.job, self.task.overlay
        changes = [FileChange(*change) for change in overlay.changes()]
        concerns = [f"⚠️ {concern}" for concern in self._pass_on(handover)]
        self._refuse_conflicts()
        job.tell(_("waiting for your review"))
        ask = not (self.yes or self.dry_run)
        if changes:
            question = "\n".join([*concerns, title])
            accepted = not self.show or await self.frontend.review(question, changes, ask=ask) or not ask
        else:
            question = _("The agent changed no file: it finds the work for {id} done. Record that?")
            accepted = not ask or await self.frontend.confirm(
                "\n".join([*concerns, question.format(id=self.task.uc_id)])
            )
        if self.dry_run or not accepted:
            return False
        self._refuse_conflicts()
        # An editor may refuse its part, so that goes before anything is on the disk.
        for change in sorted(changes, key=lambda change: not overlay.project.files.is_unsaved(change.path)):
            await put(job, self.frontend, change.path, change.after)
        overlay.applied()
        await self._sync()
        return True

    def _pass_on(self, handover: Handover) -> list[str]:
        """What a reviewer should know, which goes into the report too."""
        task, warnings = self.task, self.job.result.warnings
        new = [_("the agent notes: {concern}").format(concern=concern) for concern in handover.concerns]
        for path, before, _after in task.overlay.changes():
            if not task.is_code and any(tag.kind == "implements" for tag in read_code_tags(before or "")):
                message = _("the test agent changes {path}, which holds code under test")
                new.append(message.format(path=task.ref.project.relative(path)))
        warnings += [warning for warning in new if warning not in warnings]
        return list(map(one_line, new))

    def _refuse_conflicts(self) -> None:
        current_ledger(self.task)
        if paths := ", ".join(map(self.task.ref.project.relative, self.task.overlay.conflicts())):
            raise InputError(_("conflict: {path} changed during the run").format(path=paths))

    async def _sync(self) -> None:
        ref = self.task.ref
        await write_synced(self.job, self.frontend, ref.goals(), ref.provenance(), only_if_due=True)

    async def _verify(self) -> ReportedRun | None:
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
        self.job.tell(_("running {command}").format(command=verifier.command))
        project = self.job.project
        project.code = project.code and project.code.with_changes(set(self.task.overlay.originals))
        refs = [] if self.task.is_code else tested_together(self.task)
        run = await run_command(project, verifier, self.frontend, refs)
        if not self.task.is_code and fails_only_for_others(self.task, run):
            message = _("`{command}` failed, but the report shows only that other scenarios did not run")
            self.job.result.warnings.append(message.format(command=verifier.command))
            return replace(run, result=replace(run.result, failure=""), is_excused=True)
        return run

    def _unsaved(self) -> str:
        """Of the files that the agent changed, and those with the use case's tags."""
        task, project = self.task, self.task.ref.project
        paths = {*task.overlay.originals, *(site.path for site in task.sites)}
        return ", ".join(project.relative(path) for path in sorted(paths) if project.files.is_unsaved(path))

    async def _record(self, handover: Handover, run: ReportedRun | None) -> bool:
        """Whether all went well."""
        job, command = self.job, self.verifier.command if self.verifier else ""
        failure, project = run.result.failure if run else "", job.project
        project.code = project.code and project.code.with_changes(set(self.task.overlay.originals))
        if not self.task.is_code:
            await record_tests(job, self.task, handover, run, self.frontend)
        elif not failure:
            ledger = recorded(self.task, handover, "not_run")
            await put(job, self.frontend, self.task.ref.ledger_path, ledger.render())
        if run and failure:
            of_code = _("`{command}` failed: {cause}. Accepted files stay, and the ledger claims nothing")
            message = of_code if self.task.is_code else _("`{command}` failed: {cause}")
            job.finish("failed", with_output(message.format(command=command, cause=failure), run.result))
        elif job.state != "done" and not (run and run.is_excused):
            job.notes.append(_("`{command}` passed").format(command=command) if run else _("nothing was run"))
        return job.state != "done"
