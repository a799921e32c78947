"""Hovers: the complexity warning on headings, and the text and scenarios of an id."""

from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from uclens.checks.thresholds import complexity
from uclens.commands.navigation import Found, Subject, subject_at
from uclens.diagnostics import Span, whole_line
from uclens.errors import InputError
from uclens.i18n import _
from uclens.lsp.buffer import escaped, path_of
from uclens.lsp.session import Session
from uclens.project.project import Project
from uclens.results.reasons import cause_of
from uclens.results.verdicts import marked

_MOST_SCENARIOS = 20


def register(session: Session) -> None:
    @session.server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        path, line = path_of(params.text_document.uri), params.position.line
        if path is None:
            return None
        project = session.enter(path)
        with suppress(InputError):
            if path.suffix != ".feature" and not project.prd(path):
                return None
            if paragraphs := _on_heading(session, project, path, line):
                return _hover(session, path, whole_line(session.lines(path), line), paragraphs)
            subject = subject_at(project, path, line, session.column(path, params.position))
            if subject and not subject.title and any(map(_results, subject.scenarios)):
                found = subject.scenarios[0]
                return _hover(session, path, subject.span, [_scenario(found), *_results(found)])
            if subject and subject.title:
                return _hover(session, path, subject.span, _on_id(subject))
        return None


def _hover(session: Session, path: Path, span: Span, paragraphs: list[str]) -> types.Hover:
    """The first paragraph is bold."""
    if types.MarkupKind.Markdown in (session.can("text_document.hover.content_format") or ()):
        first, *rest = map(escaped, paragraphs)
        content = types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join([f"**{first}**", *rest]))
    else:
        content = types.MarkupContent(types.MarkupKind.PlainText, "\n\n".join(paragraphs))
    return types.Hover(content, session.location(path, span).range)


def _on_heading(session: Session, project: Project, path: Path, line: int) -> list[str]:
    prd = project.prd(path)
    use_case = prd.use_case_at(line) if prd else None
    if not prd or not prd.ticket or line != (use_case.first if use_case else prd.outline.title_line):
        return []
    from uclens.commands.sizing import sizing
    from uclens.llm.connection import Connection
    from uclens.llm.cost import DEFAULT_MODEL

    options = session.options(project)
    return sizing(
        project,
        path,
        prd,
        complexity(prd, options),
        use_case,
        Connection(provider=session.provider).qualified(session.model or options.model or DEFAULT_MODEL),
    )


def _on_id(subject: Subject) -> list[str]:
    names = ["\n".join([_scenario(found), *_results(found)]) for found in subject.scenarios]
    listing = "\n".join(names if len(names) <= _MOST_SCENARIOS else [*names[:_MOST_SCENARIOS], "…"])
    if subject.is_requirement:
        listing = _("Covered by:") + f"\n{listing}" if names else _("No scenario covers it yet.")
    verdicts = "\n".join(
        " — ".join(filter(None, (f"{marked(own.verdict)} ({ref.platform})", own.reason)))
        for ref, own in subject.verdicts
    )
    return list(filter(None, (subject.title, subject.text, verdicts, listing)))


def _scenario(found: Found) -> str:
    return f"• {found.ref.platform} {found.scenario.id}: {found.scenario.name} — {marked(found.verdict)}"


def _results(found: Found) -> list[str]:
    """Say what a scenario's verdict rests on, if it has any result."""
    verdicts = found.ref.verdicts()
    evidence = verdicts.evidence.get(found.scenario, [])
    causes = [cause_of(own.result) for own in evidence if own.result.outcome in ("fail", "blocked")]
    return [*filter(None, causes), verdicts.why[found.scenario]] if evidence else []
