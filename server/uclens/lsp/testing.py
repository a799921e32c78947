"""The editor's side of `test` and `results`."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types

from uclens.commands.results import new_reports, record_results
from uclens.commands.run_tests import run_tests
from uclens.errors import InputError
from uclens.i18n import _
from uclens.lsp.editor import Editor
from uclens.lsp.session import Session
from uclens.project.project import Project
from uclens.runs.recording.ledgers import Recording
from uclens.runs.recording.summary import results_report, totals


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
            return self._conclude(await run_tests(self._session.projects, paths, editor, yes=yes), editor)

    async def results(
        self, project: Project, files: list[Path], platform: str | None, editor: Editor
    ) -> dict[str, Any]:
        recording = await record_results(self._session.projects, files, platform, project, editor)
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
            self._session.projects.refresh()
            await self.results(project, list(files), None, editor)

    def _conclude(self, recording: Recording, editor: Editor) -> dict[str, Any]:
        self._session.projects.refresh()
        editor.report(results_report(recording), reveal=bool(recording.errors))
        is_troubled = recording.errors or recording.has_failures or not recording.recorded
        remarks = [text.partition("\n")[0] for text in recording.errors + recording.warnings]
        editor.message(
            " ".join([totals(recording), *remarks[:1]]),
            types.MessageType.Warning if is_troubled else types.MessageType.Info,
        )
        return recording.as_json()
