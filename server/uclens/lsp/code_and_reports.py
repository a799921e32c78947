"""Follows the code and its tags, and offers new test reports. It waits for a pause, and reads on a thread."""

import asyncio
from contextlib import suppress
from pathlib import Path

from uclens.errors import InputError
from uclens.lsp.session import Session
from uclens.project.code_index import is_source
from uclens.project.project import Project
from uclens.project.walk import is_passed_over

REPORT_SUFFIXES = ("xml", "json", "ndjson")
_CODE_PAUSE = 0.3
_POLL_PAUSE = 3.0
_REPORT_PAUSE = 2.0
"""Enough for a runner to finish its files, and for `uclens test` in a terminal to record them."""


class CodeAndReports:
    """Gathers the files that changed on disk, and deals with them together."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._sources: set[Path] = set()
        self._reports: set[Path] = set()
        self._reading = asyncio.Lock()
        self._offer: asyncio.TimerHandle | None = None

    def changed(self, paths: list[Path]) -> None:
        if sources := {path for path in paths if ".git" not in path.parts or path.name == "index"}:
            if not self._sources:
                self._session.spawn(self._read_code())
            self._sources |= sources
        if reports := {path for path in paths if path.suffix[1:].lower() in REPORT_SUFFIXES}:
            self._reports |= reports
            if self._offer:
                self._offer.cancel()
            self._offer = asyncio.get_running_loop().call_later(_REPORT_PAUSE, self._offer_reports)

    async def _read_code(self) -> None:
        await asyncio.sleep(_CODE_PAUSE)
        async with self._reading:
            paths, self._sources = self._sources, set()
            for project in list(self._session.projects.known.values()):
                inside = [path for path in paths if path.is_relative_to(project.root)]
                own = {path for path in inside if is_source(path) and self._is_in(project, path)}
                if own and project.code:
                    project.code = await asyncio.to_thread(project.code.with_changes, own)
                if self._may_change_a_verdict(project, paths):
                    await self._session.read_code_state(project)
                if own:
                    self._session.changed()

    def _may_change_a_verdict(self, project: Project, paths: set[Path]) -> bool:
        """The state of the code matters only to runs, and to whether there is any."""
        with suppress(InputError):
            if (code := project.records.code()) and code.has_source and not project.records.runs().all:
                return False
        others = (path for path in paths if path.suffix.lower() not in (".md", ".feature", ".tsv"))
        return any(path.suffix == ".jsonl" or not project.ignored.hides(path) for path in others)

    async def poll(self) -> None:
        """Look at the code now and then, for an editor that tells of no change on disk."""
        while True:
            await asyncio.sleep(_POLL_PAUSE)
            for project in list(self._session.projects.known.values()):
                with suppress(InputError):
                    known = project.records.version
                    project.records.refresh()
                    if project.records.version is not known:
                        self._session.projects.refresh()
                        self._session.changed()
                    if project.records.runs().all:
                        await self._session.read_code_state(project)

    def _is_in(self, project: Project, path: Path) -> bool:
        return (
            not is_passed_over(project.root, path, project.ignored)
            and self._session.projects.of(path) is project
        )

    def _offer_reports(self) -> None:
        session = self._session
        paths, self._reports = self._reports, set()
        # A project gets one offer, for all of its reports.
        for project, path in {session.projects.of(path): path for path in sorted(paths)}.items():
            with suppress(InputError):
                if session.trusted and project.settings.uclens.test_reports:
                    session.spawn(session.execute("offerReports", {"uri": session.uri(path)}))
