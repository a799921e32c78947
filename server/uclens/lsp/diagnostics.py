"""Pushes diagnostics, and tells the editor to redraw, once typing pauses."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import thread_time

from lsprotocol import types

from uclens.codes import Code
from uclens.commands.file_findings import FileDiagnostic, findings, questions_in
from uclens.diagnostics import Diagnostic, Span
from uclens.errors import InputError
from uclens.lsp.lenses import has_many_unread, read_ahead
from uclens.lsp.session import Session
from uclens.project.feature_ref import FeatureRef, existing_refs
from uclens.project.files import leads_outside
from uclens.project.index import ledger_identity
from uclens.project.reviews import review_files

_PAUSE, _LONGEST_PAUSE = 0.12, 2.0


def register(session: Session) -> None:
    session.listeners.append(_Publisher(session).schedule)


def is_ours(session: Session, path: Path) -> bool:
    with suppress(InputError):
        return path.suffix == ".feature" or bool(ledger_identity(path) or session.projects.of(path).prd(path))
    return False


def _is_kept_out(session: Session, path: Path) -> bool:
    """Tell whether it may be a PRD, and is not read since it is a link to a file outside the project."""
    with suppress(InputError):
        project = session.projects.of(path)
        return leads_outside(path, project.root) and project.may_hold_requirements(path)
    return False


def _may_be_quoted(session: Session, path: Path) -> bool:
    """It is a design spec, in a project that has been reviewed."""
    with suppress(InputError):
        return path.parent.name == "design-spec" and bool(review_files(session.projects.of(path)))
    return False


def _features_of_open_prds(session: Session) -> Iterator[FeatureRef]:
    for path in session.documents:
        project = session.projects.of(path)
        for _path, prd in project.readable_prds([path]):
            for use_case in prd.use_cases:
                yield from existing_refs(project, path, prd, use_case)


def findings_in(session: Session, path: Path) -> list[FileDiagnostic]:
    if not (is_ours(session, path) or _may_be_quoted(session, path) or _is_kept_out(session, path)):
        return []
    try:
        project = session.enter(path)
        return findings(project, path) + questions_in(project, path)
    except InputError as error:
        return [FileDiagnostic(path, Diagnostic(Code.MALFORMED_FILE, Span(0, 0, 0), str(error)), "error")]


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
    """Works out the diagnostics of the open files, and sends those that changed."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._timer: asyncio.TimerHandle | None = None
        self._causes: set[Path | None] = set()
        self._pause = _PAUSE

    def schedule(self, typed_in: Path | None) -> None:
        self._causes.add(typed_in)
        # Typing puts it off, and other news does not.
        if self._timer and typed_in:
            self._timer.cancel()
        if typed_in or not self._timer:
            self._timer = asyncio.get_running_loop().call_later(self._pause, self._fire)

    def _fire(self) -> None:
        """Nothing is answered meanwhile, so the longer it takes, the longer the next pause must be."""
        self._timer = None
        if has_many_unread(refs := list(_features_of_open_prds(self.session))):
            self.session.spawn(read_ahead(refs, self.session.changed))
            return
        started = thread_time()
        self._publish()
        self._pause = min(max(_PAUSE, 3 * (thread_time() - started)), _LONGEST_PAUSE)

    def _publish(self) -> None:
        session, server = self.session, self.session.server
        causes, self._causes = self._causes, set()
        ours = [path for path in session.documents if is_ours(session, path)]
        for path, document in session.documents.items():
            found = [to_diagnostic(session, finding) for finding in findings_in(session, path)]
            if found != (document.published or []) or (
                path in ours and (path in causes or document.published is None)
            ):
                document.published = found
                server.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(document.uri, found, document.version)
                )
        for path in ours:
            session.index(session.projects.of(path))
        # The editor asks by itself for the lenses of the document that was typed in.
        if None in causes or any(causes - {path} for path in ours):
            session.redraw()
        elif session.is_extension:
            server.protocol.notify("uclens/changed", {})
