"""Pushes diagnostics, and tells the editor to redraw, once typing pauses."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import perf_counter

from lsprotocol import types

from uclens.base.codes import Code
from uclens.base.errors import InputError
from uclens.base.turns import let_requests_in
from uclens.lsp.buffers import OpenBuffer
from uclens.lsp.session import Session
from uclens.report.code_findings import code_findings
from uclens.report.findings import FileDiagnostic, file_error, finding_steps, questions_in
from uclens.workspace.code_index import is_source
from uclens.workspace.files import leads_outside
from uclens.workspace.index import ledger_identity
from uclens.workspace.reviews import review_files

_PAUSE = 0.12
_LONGEST_STRETCH = 0.001
"""The seconds of work after which requests are let in."""


def register(session: Session) -> None:
    session.listeners.append(_Publisher(session).schedule)


def is_ours(session: Session, path: Path) -> bool:
    """Tell whether a file is a PRD, a feature or a ledger."""
    return path.suffix == ".feature" or bool(
        ledger_identity(path) or session.workspace.of(path).readable_prd(path)
    )


def _is_kept_out(session: Session, path: Path) -> bool:
    """Tell whether a file may be a PRD, but is not read since it is a link to outside the project."""
    with suppress(InputError):
        project = session.workspace.of(path)
        return leads_outside(path, project.root) and project.may_hold_requirements(path)
    return False


def _may_be_quoted(session: Session, path: Path) -> bool:
    """Tell whether a review may quote a file: it is a design spec, in a project that has been reviewed."""
    with suppress(InputError):
        return path.parent.name == "design-spec" and bool(review_files(session.workspace.of(path)))
    return False


def _in_source(session: Session, path: Path) -> list[FileDiagnostic]:
    """Give a source file's findings. Broken settings are reported on the documents alone."""
    with suppress(InputError):
        return code_findings(session.enter(path), path)
    return []


def _scan_for_source(session: Session, path: Path, lines: list[str]) -> None:
    """Have a source file's project scanned, if the file has a tag or the project has a ledger.

    An editor also opens libraries and other people's projects, which are not worth a scan.
    """
    project = session.workspace.of(path)
    with suppress(InputError):
        if project.index.whole is None and (
            any("@trace." in line for line in lines) or project.index.ledgers()
        ):
            session.index(project)


def findings_in(session: Session, path: Path) -> list[FileDiagnostic]:
    """Give a file's findings now: the last ones, if nothing that they rest on has changed."""
    document = session.documents.get(path)
    if document and document.findings is not None and (path, "findings") in session.workspace.memo:
        return document.findings
    *_steps, found = _steps_of(session, path)
    return found


def _steps_of(session: Session, path: Path) -> Iterator[list[FileDiagnostic]]:
    """Compute a file's findings in steps, including its features' open questions.

    Yield an empty list after each step, so that the caller can pause, and all the findings at the end.
    """
    found: list[FileDiagnostic] = []
    try:
        if is_source(path):
            found = _in_source(session, path)
        elif is_ours(session, path) or _may_be_quoted(session, path) or _is_kept_out(session, path):
            project = session.enter(path)
            for step in finding_steps(project, path):
                found += step
                yield []
            found += questions_in(project, path)
    except InputError as error:
        found = [file_error(path, Code.MALFORMED_FILE, str(error))]
    yield found


def to_diagnostic(session: Session, finding: FileDiagnostic) -> types.Diagnostic:
    diagnostic = finding.diagnostic
    severity = types.DiagnosticSeverity[finding.severity.capitalize()]
    place = session.location(finding.path, diagnostic.span).range
    return types.Diagnostic(
        range=place,
        message=diagnostic.message,
        severity=severity,
        code=diagnostic.code.value,
        source="uclens",
    )


class _Publisher:
    """Works out the diagnostics of the open files that a change bears on, and sends those that differ."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._timer: asyncio.TimerHandle | None = None
        self._causes: set[Path | None] = set()
        self._working = asyncio.Lock()
        self._keystrokes = 0

    def schedule(self, typed_in: Path | None) -> None:
        """Publish diagnostics after a short delay.

        A keystroke, in the file `typed_in`, restarts the delay. Any other change, passed as None, does not.
        """
        self._causes.add(typed_in)
        self._keystrokes += bool(typed_in)
        if self._timer and typed_in:
            self._timer.cancel()
        if typed_in or not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_PAUSE, self._start)

    def _start(self) -> None:
        self._timer = None
        self.session.spawn(self._publish(self._keystrokes))

    async def _publish(self, keystrokes: int) -> None:
        """Send the diagnostics of the open files. Give up at a keystroke, after which this runs again."""
        async with self._working:
            causes, self._causes = self._causes, set()
            for path, document in list(self.session.documents.items()):
                if not await self._bring_up_to_date(path, document, keystrokes):
                    self._causes |= causes
                    return
                self._send(path, document, was_typed_in=path in causes)
                if is_source(path):
                    _scan_for_source(self.session, path, document.lines)
            # The verdicts that rest on a source file are redrawn when it is saved, and not at each pause.
            if causes := {cause for cause in causes if cause is None or not is_source(cause)}:
                self._redraw(causes)

    async def _bring_up_to_date(self, path: Path, document: OpenBuffer, keystrokes: int) -> bool:
        """Recompute `document.findings` if they are stale, letting requests in between steps.

        Return False, leaving any work unfinished, if there has been a keystroke since the count was
        `keystrokes`.
        """
        memo, query = self.session.workspace.memo, (path, "findings")
        if document.findings is not None and query in memo:
            return keystrokes == self._keystrokes
        document.findings, found, paused = None, [], perf_counter()
        with memo.watching(query):
            memo.read(path)
            for step in _steps_of(self.session, path):
                found += step
                if perf_counter() - paused > _LONGEST_STRETCH:
                    await let_requests_in()
                    paused = perf_counter()
                if keystrokes != self._keystrokes:
                    return False
        document.findings = found
        return True

    def _send(self, path: Path, document: OpenBuffer, *, was_typed_in: bool) -> None:
        session = self.session
        if session.documents.get(path) is not document:
            return
        found = [to_diagnostic(session, finding) for finding in document.findings or ()]
        is_awaited = is_ours(session, path) and (was_typed_in or document.published is None)
        if is_awaited or found != (document.published or []):
            document.published = found
            params = types.PublishDiagnosticsParams(document.uri, found, document.version)
            session.server.text_document_publish_diagnostics(params)

    def _redraw(self, causes: set[Path | None]) -> None:
        session = self.session
        ours = [path for path in session.documents if is_ours(session, path)]
        for path in ours:
            session.index(session.workspace.of(path))
        # The editor asks by itself for the lenses of the document that was typed in.
        if None in causes or any(causes - {path} for path in ours):
            session.redraw()
        elif session.is_extension:
            session.server.protocol.notify("uclens/changed", {})
