"""Takes one use case's code or tests through four steps, in this order: review, apply, verify, record."""

import re
from dataclasses import dataclass, replace

from uclens.agents.code.agent import CodeAgent, Handover
from uclens.agents.code.steps import FeatureSteps
from uclens.agents.code.task import CodeTask, load_synced, spec_version
from uclens.agents.code.tools import tests_of
from uclens.agents.frontend import FileChange, Frontend
from uclens.agents.job import FeatureJob
from uclens.agents.llm.request import Request, Transport
from uclens.agents.verify import Verifier
from uclens.agents.writer import put, write_synced
from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.commands.recording.ledgers import features_of, totals, troubles
from uclens.commands.recording.running import ReportedRun, no_report_message, run_command, with_output
from uclens.commands.runners import how_to_get_a_report
from uclens.commands.wiring import file_changes, settings_to_make
from uclens.features.ledger import Ledger
from uclens.features.ledger_rows import with_code, with_tests
from uclens.features.status import few
from uclens.results.code_tags import Site, read_code_tags
from uclens.results.facts import RunResult
from uclens.results.runs import combined
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import changed_during_the_run
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.report_files import report_patterns

_DEFAULT_FORMAT = "{type}({ticket}): {summary}"
_PLACEHOLDER = re.compile(r"\{+([\w -]+)\}+|<([\w -]+)>")
REPAIRS = 3


def current_ledger(task: CodeTask) -> Ledger:
    """Load the present ledger, and raise if the scenarios are no longer those that the agent was shown."""
    feature, ledger = load_synced(task.ref)
    was = {scenario.number: scenario.content for scenario in task.feature.scenarios}
    now = {scenario.number: scenario.content for scenario in feature.scenarios}
    if any(now.get(number) != content for number, content in was.items()):
        raise changed_during_the_run(task.ref.project.relative(task.ref.feature_path))
    return ledger


def tested(task: CodeTask, sites: list[Site]) -> dict[int, tuple[int, list[str]]]:
    """Find the scenarios with code whose tests are for their present version.

    Return, by scenario number, how many tests it has and the names of their test classes.
    """
    without_code = task.without_code
    return {
        number: tests_of(task, sites, number)
        for number, row in task.rows.items()
        if number not in without_code and task.tested_versions(sites, number) == {spec_version(row)}
    }


def commit_message(task: CodeTask, summary: str) -> str:
    """Suggest a commit message for the work, in the project's own format if that has placeholders."""
    kind, summary = "feat" if task.is_code else "test", summary or task.ref.use_case.name
    values = {
        "type": kind,
        "ticket": task.ref.prd.ticket,
        "uc": task.uc_id,
        "scope": task.ref.prd.ticket,
        "domain": task.ref.provenance().domain,
    } | dict.fromkeys(("summary", "description", "desc", "subject", "message", "title"), summary)

    def filled(match: re.Match[str]) -> str:
        words = re.split(r"[ _-]", (match[1] or match[2]).lower())
        return next((values[word] for word in words if word in values), match[0])

    # A map from kinds of change to formats arrives as `feature: …, test: …`.
    formats = re.split(r", (?=\w+: )", task.context.conventions.commit_format)
    if len(formats) > 1:
        formats = [
            next((pattern for pattern in formats if pattern.startswith(kind)), formats[0]).partition(": ")[2]
        ]
    return one_line(
        _PLACEHOLDER.sub(filled, formats[0] if _PLACEHOLDER.search(formats[0]) else _DEFAULT_FORMAT)
    )


async def record_tests(
    job: FeatureJob, task: CodeTask, handover: Handover, run: ReportedRun | None, frontend: Frontend
) -> None:
    """Enter the agent's tests in the ledger and, if they ran, record what their reports say."""
    project = task.ref.project
    ledger, tests = current_ledger(task), tested(task, handover.sites)
    # With no report, a failure is the whole command's, and so that of the use case's earlier tests too.
    result: RunResult = "fail" if run and run.result.failure and not run.reports else "not_run"
    if result == "not_run":
        tests = {number: found for number, found in tests.items() if number in task.wanted}
    ledger = with_tests(ledger, tests, result, task.ref.provenance().today)
    await put(job, frontend, task.ref.ledger_path, ledger.render())
    if run is None:
        return
    job.result.warnings += run.unread
    if run.reports:
        await _record_reports(job, task, handover, run, frontend)
    elif not report_patterns(project):
        message = _("an exit status proves no scenario; for a result of each, {advice}")
        job.notes.append(message.format(advice=how_to_get_a_report(project)))
    elif not run.unread:
        job.result.warnings.append(no_report_message(project))


def fails_only_for_others(task: CodeTask, run: ReportedRun) -> bool:
    """Tell whether the test command failed only over steps that this task is not meant to write.

    A runner exits with an error if any feature has an undefined or a pending step. No test may have failed,
    and each of this task's scenarios must have passed or, with all its steps defined, be pending.
    """
    results: set[str] = set()
    for file in run.reports:
        results |= {test.result for test in file.report.tests}
    is_a_runners_status = run.result.failure == _("exit status {status}").format(status=1)
    if (
        not (task.runner and is_a_runners_status and run.witness)
        or run.unread
        or results != {"pass", "not_run"}
    ):
        return False
    steps, settled = FeatureSteps(task.overlay, task.feature, task.runner), set()
    for target, runs in run.witness.runs_of(run)[0].tested.items():
        if target.path == task.ref.feature_path and (own := combined(runs)):
            scenario = task.scenarios.get(target.scenario.number)
            if scenario and (own.outcome == "pass" or not steps.undefined([scenario])):
                settled.add(scenario.number)
    return bool(settled) and settled >= {*task.wanted, *tested(task, task.sites)}


def tested_together(task: CodeTask) -> list[FeatureRef]:
    """List the features that the test command runs along with this one: those of the same code folder.

    The same use case's features for other platforms are left out, as they have the same scenario ids.
    """
    own = task.ref
    return [
        ref
        for ref in features_of(own.project)
        if ref.code_folder == own.code_folder
        and (ref.use_case != own.use_case or ref.platform == own.platform)
    ]


async def _record_reports(
    job: FeatureJob, task: CodeTask, handover: Handover, run: ReportedRun, frontend: Frontend
) -> None:
    """Record the results in a run's reports, also for other use cases, whose tests ran as well."""
    assert run.witness
    maker, runs = run.witness.runs_of(run)
    recording = await maker.store(runs, frontend, job)
    job.result.warnings += recording.errors + recording.warnings
    results = [pair for pair in recording.results if pair[0].path == task.ref.feature_path]
    job.notes += [totals(recording), *troubles(results)]
    ran = {target.scenario.number for target, result in results if result.outcome != "not_run"}
    if left_out := [f"SC{number}" for number in tested(task, handover.sites) if number not in ran]:
        job.result.warnings.append(_("the report does not show that {ids} ran").format(ids=few(left_out)))
    if not run.result.failure and troubles(results):
        job.finish("failed", _("the report shows a failure, though the command ended well"))


@dataclass
class CodeJob:
    """Takes an agent's changes through review and verification to the ledger."""

    job: FeatureJob
    task: CodeTask
    frontend: Frontend
    yes: bool
    show: bool
    dry_run: bool
    verifier: Verifier | None
    consented: bool
    """Whether the user has agreed to running the verifier's command."""

    async def with_agent(self, request: Request, transport: Transport) -> None:
        """Have the agent do the work, apply and verify it, ask for repairs while it fails, and record it."""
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
        self._advise()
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
        """Verify and record a use case that needs nothing written.

        Its code may have broken since the tests last ran.
        """
        task = self.task
        self.job.notes.append(_("no scenario needs code") if task.is_code else _("no scenario needs tests"))
        self.job.result.warnings += settings_to_make(task.wiring)
        if self.dry_run:
            return
        if run := await self._verify():
            await self._sync()
            await self._record(Handover("", [], {}, task.sites), run)

    async def _apply(self, handover: Handover, title: str) -> bool:
        """Have the agent's changes reviewed, and write them if accepted. Tell whether they were written."""
        job, overlay = self.job, self.task.overlay
        settings = file_changes(job.project, self.task.wiring)
        changes = [*(FileChange(*change) for change in overlay.changes()), *settings]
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
        if settings != file_changes(job.project, self.task.wiring):
            raise changed_during_the_run(CONTEXT_FILE.as_posix())
        # An editor may refuse its part, so that goes before anything is on the disk.
        for change in sorted(
            changes, key=lambda change: not overlay.project.workspace.is_unsaved(change.path)
        ):
            await put(job, self.frontend, change.path, change.after)
        overlay.applied()
        await self._sync()
        return True

    def _advise(self) -> None:
        """Say what is left to do before the new tests can run, and verify nothing until then."""
        job, task, wiring = self.job, self.task, self.task.wiring
        left = []
        if wiring.install:
            left.append(
                _("install {name} with `{command}`, then run the tests (`uclens test`)").format(
                    name=wiring.runner, command=wiring.install
                )
            )
        if wiring.settings and job.project.settings.conventions.test_command != task.test_command:
            left += settings_to_make(wiring)
        if left:
            job.result.warnings += left
            self.verifier = None
        if not (task.is_code or task.runner):
            job.notes.append(_("these are plain tests; `uclens probe` checks those of a BDD runner only"))

    def _pass_on(self, handover: Handover) -> list[str]:
        """Return the warnings for whoever reviews the agent's changes, and add them to the job's result.

        They are the agent's concerns, and any change that the test agent made to the code under test.
        """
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
            raise changed_during_the_run(paths)

    async def _sync(self) -> None:
        ref = self.task.ref
        await write_synced(self.job, self.frontend, ref.goals(), ref.provenance(), only_if_due=True)

    async def _verify(self) -> ReportedRun | None:
        """Run the verifier's command, once the user has agreed. Return None if it was not run."""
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
        """Name the unsaved files among those that the agent changed and those with the use case's tags."""
        task, project = self.task, self.task.ref.project
        paths = {*task.overlay.originals, *(site.path for site in task.sites)}
        return ", ".join(
            project.relative(path) for path in sorted(paths) if project.workspace.is_unsaved(path)
        )

    async def _record(self, handover: Handover, run: ReportedRun | None) -> bool:
        """Record the work and its verification in the ledger and the report. Tell whether all went well."""
        job, command = self.job, self.verifier.command if self.verifier else ""
        failure, project = run.result.failure if run else "", job.project
        project.code = project.code and project.code.with_changes(set(self.task.overlay.originals))
        if not self.task.is_code:
            await record_tests(job, self.task, handover, run, self.frontend)
        elif not failure:
            ledger = with_code(current_ledger(self.task), handover.entry_points, job.ref.provenance().today)
            await put(job, self.frontend, self.task.ref.ledger_path, ledger.render())
        if run and failure:
            of_code = _(
                "`{command}` failed: {cause}. Accepted files stay, and no scenario counts as implemented"
            )
            message = of_code if self.task.is_code else _("`{command}` failed: {cause}")
            job.finish("failed", with_output(message.format(command=command, cause=failure), run.result))
        elif job.state != "done" and not (run and run.is_excused):
            job.notes.append(_("`{command}` passed").format(command=command) if run else _("nothing was run"))
        return job.state != "done"
