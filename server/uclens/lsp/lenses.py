"""Code lenses. This is the keystroke path: plain data, and no disk once the files are known."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from lsprotocol import types

from uclens.checks.thresholds import complexity
from uclens.commands.answer import questions_of
from uclens.errors import InputError
from uclens.formats.documents.document import Document
from uclens.i18n import _, ngettext
from uclens.lsp.buffer import path_of
from uclens.lsp.feature_lenses import Lens, failure, in_feature, run_tests, running, short, to_review_first
from uclens.lsp.protocol import PlainList
from uclens.lsp.reading_ahead import has_many_unread, read_ahead
from uclens.lsp.session import Session
from uclens.project.feature_ref import FeatureRef, existing_refs
from uclens.project.project import Project


def register(session: Session) -> None:
    @session.server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def code_lens(params: types.CodeLensParams) -> PlainList:
        path = path_of(params.text_document.uri)
        # Neovim shuffles the lenses of a line unless their columns differ.
        return PlainList(
            {
                "range": {"start": (start := {"line": line, "character": column}), "end": start},
                "command": {"title": title, "command": command, "arguments": [argument]},
            }
            for line, same_line in groupby(lenses(session, path) if path else (), itemgetter(0))
            for column, (_line, title, command, argument) in enumerate(same_line)
        )


def lenses(session: Session, path: Path) -> list[Lens]:
    project = session.enter(path)
    with suppress(InputError):
        if path.suffix == ".feature":
            return list(in_feature(session, project, path))
        if (prd := project.prd(path)) and prd.use_cases:
            return sorted(_in_prd(session, project, path, prd), key=itemgetter(0))
    return []


def _in_prd(session: Session, project: Project, path: Path, prd: Document) -> Iterator[Lens]:
    uri, top, count = session.uri(path), prd.outline.title_line, len(prd.use_cases)
    everything = ngettext("Generate BDD for {count} UC", "Generate BDD for all {count} UCs", count)
    mode = complexity(prd, session.options(project)).mode_name
    yield top, f"{everything.format(count=count)} ({mode})", "uclens.generateBdd", {"uri": uri}
    yield top, _("Show plan"), "uclens.showPlan", {"uri": uri}
    yield top, _("Another platform…"), "uclens.choosePlatform", {"uri": uri}
    jobs = {job.result.uc_id: job for job in session.jobs if job.path == path}
    if review := jobs.get(prd.ticket):
        yield top, _("Reviewing: {detail}…").format(detail=review.detail or _("queued")), "", {}
        yield top, _("Cancel"), "uclens.cancel", {"uri": uri, "ucId": prd.ticket}
    else:
        yield top, _("Review the PRD"), "uclens.review", {"uri": uri}
    yield from run_tests(session, project, top, uri)
    if len(jobs) > 1:
        yield top, _("Cancel all"), "uclens.cancel", {"uri": uri}
    generate, code, tests = _("Generate BDD for this UC"), _("Generate code"), _("Generate tests")
    existing = [existing_refs(project, path, prd, use_case) for use_case in prd.use_cases]
    put_off = _put_off(session, [ref for refs in existing for ref in refs])
    for use_case, refs in zip(prd.use_cases, existing, strict=True):
        line, argument = use_case.first, {"uri": uri, "ucId": use_case.id}
        if job := jobs.get(use_case.id):
            yield from running(line, job.detail, argument)
        else:
            yield line, generate, "uclens.generateBdd", argument
            if failed := session.failed.of(project, path, prd, use_case):
                yield failure(line, failed.cause)
        for ref in () if put_off else refs:
            yield from _state(session, line, ref)
        if refs and not job:
            yield line, code, "uclens.generateCode", argument
            yield line, tests, "uclens.generateTests", argument
    if not put_off:
        yield from _questions(uri, [ref for refs in existing for ref in refs])


def _state(session: Session, line: int, ref: FeatureRef) -> Iterator[Lens]:
    uri = session.uri(ref.feature_path)
    status = None
    try:
        if (status := ref.status()) is None:
            return
        state, place = status.describe(), to_review_first(uri, status) or {"uri": uri}
    except InputError:
        state, place = _("cannot be read"), {"uri": uri}
    yield line, f"{ref.platform or 'feature'}: {state}", "uclens.open", place
    yield line, ref.verdicts(status).headline, "uclens.open", place


def _questions(uri: str, refs: list[FeatureRef]) -> Iterator[Lens]:
    for question in questions_of(refs):
        line, text = question.line, short(question.text)
        if not question.is_answered:
            asked = {"uri": uri, "ucId": question.use_case.id, "question": question.text}
            yield line, _("Answer…"), "uclens.answer", asked
            yield line, _("Open question: {question}").format(question=text), "", {}
            continue
        for ref in question.asked_by:
            which = {"uri": uri, "ucId": ref.use_case.id, "platform": ref.platform}
            title = _("Update the {platform} feature").format(platform=ref.platform)
            yield line, title, "uclens.generateBdd", which
        yield line, _("Answered: {question}").format(question=text), "", {}


def _put_off(session: Session, refs: list[FeatureRef]) -> bool:
    """With many features still to read, the other lenses go first, and the editor is asked to come again."""
    if not (has_many_unread(refs) and session.can("workspace.code_lens.refresh_support")):
        return False
    session.spawn(read_ahead(refs, session.redraw))
    return True
