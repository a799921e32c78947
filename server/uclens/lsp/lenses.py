"""Code lenses. This is the keystroke path: plain data, and no disk once the files are known."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from textwrap import shorten
from typing import Any

from lsprotocol import types

from uclens.checks.thresholds import complexity
from uclens.commands.answer import questions_of
from uclens.errors import InputError
from uclens.features.status import FeatureStatus, few
from uclens.formats.documents.document import Document
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.gherkin.reader import read_feature
from uclens.i18n import _, ngettext
from uclens.lsp.protocol import PlainList, path_of
from uclens.lsp.session import Session
from uclens.project.feature_ref import FeatureRef, existing_refs, ref_of_feature
from uclens.project.project import Project
from uclens.results.verdicts import marked

_LONGEST_MESSAGE = 90

Lens = tuple[int, str, str, dict[str, Any]]
"""A line, a title, a command and its argument."""
_READ_AT_ONCE = 16


def short(text: str) -> str:
    return shorten(text, _LONGEST_MESSAGE, placeholder="…")


def in_feature(session: Session, project: Project, path: Path) -> Iterator[Lens]:
    ref = ref_of_feature(project, path)
    if not (ref and ref.platform and (status := ref.status())) or status.feature.diagnostics:
        return
    yield from _above_the_feature(session, ref, status)
    verdicts, uri = ref.verdicts(), session.uri(path)
    flags = {scenario.line: note.remark for scenario, note in status.feature.flagged()}
    for scenario, verdict in verdicts.scenarios.items():
        if scenario.line in flags:
            yield from _to_review(uri, scenario, flags[scenario.line])
        elif scenario.number:
            yield scenario.line, _("Mark…"), "uclens.mark", {"uri": uri, "scId": scenario.id}
        if (remark := short(verdicts.remark(scenario))) or verdict != "not-run":
            yield scenario.line, ": ".join(filter(None, (marked(verdict), remark))), "", {}


def _to_review(uri: str, scenario: Scenario, changed: str) -> Iterator[Lens]:
    line, which = scenario.line, {"uri": uri, "scId": scenario.id}
    if scenario.suggestion:
        yield line, _("Show the suggestion"), "uclens.takeSuggestion", which
    yield line, _("Keep mine") if scenario.suggestion else _("Mark as reviewed"), "uclens.markReviewed", which
    yield line, _("{ids} changed").format(ids=changed), "", {}


def _above_the_feature(session: Session, ref: FeatureRef, status: FeatureStatus) -> Iterator[Lens]:
    line, uri, uc_id = status.feature.line, session.uri(ref.feature_path), ref.use_case.id
    in_prd = {"uri": session.uri(ref.prd_path)}
    place = to_review_first(uri, status) or in_prd | {"line": ref.use_case.first}
    yield line, f"{uc_id}: {status.describe()}", "uclens.open", place
    yield line, ref.verdicts().headline, "", {}
    if job := session.job_on(ref.prd_path, uc_id):
        yield from running(line, job.detail, in_prd | {"ucId": uc_id})
        return
    which = {"ucId": uc_id, "platform": ref.platform}
    if status.state in ("out-of-date", "draft") or set(status.missing) - set(status.deleted):
        yield line, _("Update from the PRD"), "uclens.generateBdd", in_prd | which
    for title, command, argument in for_the_deleted(session, ref, status):
        yield line, title, command, argument
    failed = session.failed.of(ref.project, ref.prd_path, ref.prd, ref.use_case)
    if failed and failed.platform == ref.platform:
        yield failure(line, failed.cause)
    if not status.feature.is_approved:
        yield line, _("Approve"), "uclens.approve", {"uri": uri}
    yield line, _("Generate code"), "uclens.generateCode", {"uri": uri} | which
    yield line, _("Generate tests"), "uclens.generateTests", {"uri": uri} | which
    yield from run_tests(session, ref.project, line, uri)


def to_review_first(uri: str, status: FeatureStatus) -> dict[str, Any]:
    """The place of the first scenario to review, when that is what the state names."""
    if status.state != "needs-review":
        return {}
    lines = [scenario.line for scenario, _note in status.feature.flagged()]
    return {"uri": uri, "line": lines[0] if lines else status.waiver_of(status.stale_waivers[0]).line}


def for_the_deleted(
    session: Session, ref: FeatureRef, status: FeatureStatus
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The two ways on for requirements whose scenarios a person took out."""
    if gaps := status.gaps(status.deleted):
        which = {"uri": session.uri(ref.prd_path), "ucId": ref.use_case.id, "platform": ref.platform}
        yield _("Bring back {ids}").format(ids=few(gaps)), "uclens.generateBdd", which | {"restore": True}
        yield _("Waive…"), "uclens.waive", {"uri": session.uri(ref.feature_path), "ids": gaps}


def failure(line: int, cause: str) -> Lens:
    return line, _("❌ The last run failed: {cause}").format(cause=short(cause)), "", {}


def running(line: int, detail: str, argument: dict[str, Any]) -> Iterator[Lens]:
    yield line, _("Generating: {detail}…").format(detail=detail) if detail else _("Queued…"), "", {}
    yield line, _("Cancel"), "uclens.cancel", argument


def run_tests(session: Session, project: Project, line: int, uri: str) -> Iterator[Lens]:
    if session.options(project).test_reports:
        yield line, _("Run tests"), "uclens.test", {"uri": uri}


def has_many_unread(refs: list[FeatureRef]) -> bool:
    return sum(map(_is_unread, refs)) > _READ_AT_ONCE


async def read_ahead(refs: list[FeatureRef], then: Callable[[], None]) -> None:
    from uclens.runs.job import let_requests_in  # Not needed for the first lens.

    for ref in filter(_is_unread, refs):
        await let_requests_in()
        with suppress(InputError):
            ref.verdicts()
    then()


def _is_unread(ref: FeatureRef) -> bool:
    return not ref.project.files.has_parsed(ref.feature_path, read_feature)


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
