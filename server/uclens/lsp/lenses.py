"""Gives the code lenses. A PRD's are listed from its outline, and each state is worked out once in view."""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from uclens.base.i18n import _, current_language, ngettext
from uclens.base.turns import let_requests_in
from uclens.documents.document import Document
from uclens.features.feature import Scenario
from uclens.features.reader import read_feature
from uclens.features.status import FeatureStatus, few
from uclens.lsp.buffers import path_of
from uclens.lsp.protocol import Encoded
from uclens.lsp.session import Session
from uclens.report.general import general_verdicts, overall
from uclens.report.model import FeatureReport
from uclens.report.questions import questions_of
from uclens.results.verdicts import marked
from uclens.workspace.feature_ref import FeatureRef, existing_refs, ref_of_feature, refs_of_prd
from uclens.workspace.project import Project
from uclens.workspace.settings import complexity
from uclens.workspace.workspace import Workspace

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
    for item_id, note in status.proposed.items():
        title = _("Accept the waiver of {id}").format(id=item_id)
        yield note.line, title, "uclens.renewWaiver", {"uri": uri, "ids": [item_id]}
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
    if status.state in ("out-of-date", "draft") or set(status.missing) - {*status.deleted, *status.proposed}:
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
    """Give the place of the first scenario or waiver to review, if the feature's state asks for a review."""
    if status.state != "needs-review":
        return {}
    lines = [scenario.line for scenario, _note in status.feature.flagged()]
    return {"uri": uri, "line": lines[0] if lines else status.waiver_of(status.stale_waivers[0]).line}


def for_the_deleted(
    session: Session, ref: FeatureRef, status: FeatureStatus
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield two actions for requirements whose scenarios a person deleted: restore them, or waive.

    Each is a title, a command and its argument. Yield nothing if there are no such requirements.
    """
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


def register(session: Session) -> None:
    @session.server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def code_lens(params: types.CodeLensParams) -> Encoded:
        if (path := path_of(params.text_document.uri)) is None:
            return _encoded([])
        project = session.enter(path)
        if path.suffix == ".feature" or not (prd := project.readable_prd(path)) or not prd.use_cases:
            return _encoded(lenses(session, path))
        # After most keystrokes the list is the one before.
        layout = _layout(session, project, path, prd)
        encoded = prd.latest.of("lenses", _encoded_layout, layout, current_language())
        session.lenses_listed_at = time.monotonic()
        return encoded

    @session.server.feature(types.CODE_LENS_RESOLVE)
    def resolve(lens: types.CodeLens) -> types.CodeLens:
        try:
            _line, title, command, argument = _resolved(session, _Unresolved(*(lens.data or ())))
        except (TypeError, AttributeError):
            raise JsonRpcInvalidParams("codeLens/resolve: data: expected that of a lens of uclens") from None
        return types.CodeLens(lens.range, types.Command(title=title, command=command, arguments=[argument]))


def lenses(session: Session, path: Path, lines: range = range(sys.maxsize)) -> list[Lens]:
    """Give the lenses on some lines of a file, each with its title."""
    project = session.enter(path)
    found: Sequence[Lens | _Unresolved] = []
    if path.suffix == ".feature":
        found = list(in_feature(session, project, path))
    elif (prd := project.readable_prd(path)) and prd.use_cases:
        found = _in_prd(_layout(session, project, path, prd))
    return [
        _resolved(session, lens) if isinstance(lens, _Unresolved) else lens
        for lens in found
        if lens[0] in lines
    ]


class _Unresolved(NamedTuple):
    """A lens with a feature's state or verdict, which the editor has yet to ask for."""

    line: int
    uri: str
    uc_id: str
    platform: str
    is_verdict: bool


class _Row(NamedTuple):
    """What the lenses above one use case depend on."""

    line: int
    uc_id: str
    platforms: tuple[str, ...]
    progress: str | None
    """What the job that is working on the use case last said, or None if there is no job."""
    failure: str | None


class _Layout(NamedTuple):
    """All that the list of a PRD's lenses depends on."""

    uri: str
    rows: list[_Row]
    top: list[Lens]
    questions: list[Lens]
    general_id: str
    """The id of the use case that stands for the general requirements, if there are any."""


def _layout(session: Session, project: Project, path: Path, prd: Document) -> _Layout:
    jobs = {job.result.uc_id: job.detail for job in session.jobs if job.path == path}
    rows, features = [], list[Path]()
    for use_case in prd.all_use_cases:
        own = project.index.features_of(path, use_case.id)
        failed = session.failed.of(project, path, prd, use_case)
        rows.append(
            _Row(use_case.first, use_case.id, tuple(own), jobs.get(use_case.id), failed and failed.cause)
        )
        features += own.values()
    uri = session.uri(path)
    asking = refs_of_prd(project, path, prd) if _has_questions(session, path, features) else []
    top, general = list(_at_the_top(session, project, uri, prd, jobs)), prd.general.use_case
    return _Layout(uri, rows, top, list(_questions(uri, asking)), general.id if general else "")


def _at_the_top(
    session: Session, project: Project, uri: str, prd: Document, jobs: dict[str, str]
) -> Iterator[Lens]:
    top, count = prd.outline.title_line, len(prd.use_cases)
    everything = ngettext("Generate BDD for {count} UC", "Generate BDD for all {count} UCs", count)
    mode = complexity(prd, session.options(project)).mode_name
    yield top, f"{everything.format(count=count)} ({mode})", "uclens.generateBdd", {"uri": uri}
    yield top, _("Show plan"), "uclens.showPlan", {"uri": uri}
    yield top, _("Another platform…"), "uclens.choosePlatform", {"uri": uri}
    if prd.ticket in jobs:
        yield top, _("Reviewing: {detail}…").format(detail=jobs[prd.ticket] or _("queued")), "", {}
        yield top, _("Cancel"), "uclens.cancel", {"uri": uri, "ucId": prd.ticket}
    else:
        yield top, _("Review the PRD"), "uclens.review", {"uri": uri}
    yield from run_tests(session, project, top, uri)
    if len(jobs) > 1:
        yield top, _("Cancel all"), "uclens.cancel", {"uri": uri}


def _in_prd(layout: _Layout) -> list[Lens | _Unresolved]:
    generate, code, tests = _("Generate BDD for this UC"), _("Generate code"), _("Generate tests")
    found: list[Lens | _Unresolved] = list(layout.top)
    for line, uc_id, platforms, progress, cause in layout.rows:
        argument = {"uri": layout.uri, "ucId": uc_id}
        if progress is not None:
            found += running(line, progress, argument)
        else:
            title = _("Generate BDD for the general requirements") if uc_id == layout.general_id else generate
            found.append((line, title, "uclens.generateBdd", argument))
            found += [] if cause is None else [failure(line, cause)]
        # General requirements have one verdict, from whichever features cover them.
        kinds = (False,) if uc_id == layout.general_id else (False, True)
        for platform in sorted(platforms):
            found += [_Unresolved(line, layout.uri, uc_id, platform, is_verdict) for is_verdict in kinds]
        if uc_id == layout.general_id:
            found.append(_Unresolved(line, layout.uri, uc_id, "", is_verdict=True))
        if platforms and progress is None:
            found += [
                (line, code, "uclens.generateCode", argument),
                (line, tests, "uclens.generateTests", argument),
            ]
    return sorted(found + layout.questions, key=itemgetter(0))


def _resolved(session: Session, lens: _Unresolved) -> Lens:
    """Give a lens its title. The text may have changed since the lens was listed."""
    path = path_of(lens.uri)
    project = session.enter(path) if path else None
    if path and project and (prd := project.readable_prd(path)):
        here = prd.use_case_at(lens.line)
        use_case = here if here and here.id == lens.uc_id else prd.find(lens.uc_id)
        if use_case and lens.is_verdict and prd.is_general(use_case):
            return lens.line, marked(*overall(general_verdicts(project, path, prd))), "", {}
        for ref in existing_refs(project, path, prd, use_case) if use_case else ():
            if ref.platform == lens.platform:
                return _state(session, lens, FeatureReport(ref))
    return lens.line, "" if lens.is_verdict else _("no feature yet"), "", {}


def _state(session: Session, lens: _Unresolved, report: FeatureReport) -> Lens:
    uri = session.uri(report.ref.feature_path)
    place = (report.status and to_review_first(uri, report.status)) or {"uri": uri}
    title = report.verdicts.headline if lens.is_verdict else f"{lens.platform or 'feature'}: {report.brief}"
    return lens.line, title, "uclens.open", place


def _encoded_layout(layout: _Layout, _language: str) -> Encoded:
    return _encoded(_in_prd(layout))


def _encoded(found: Sequence[Lens | _Unresolved]) -> Encoded:
    plain = []
    for line, same_line in groupby(found, itemgetter(0)):
        # Neovim shuffles the lenses of a line unless their columns differ.
        for column, lens in enumerate(same_line):
            place = {"start": (start := {"line": line, "character": column}), "end": start}
            if isinstance(lens, _Unresolved):
                plain.append({"range": place, "data": lens})
            else:
                plain.append(
                    {
                        "range": place,
                        "command": {"title": lens[1], "command": lens[2], "arguments": [lens[3]]},
                    }
                )
    return Encoded.of(plain)


def _has_questions(session: Session, path: Path, features: list[Path]) -> bool:
    """Tell whether any of a PRD's features has a question recorded in it.

    If many features are not yet parsed, return False so as not to delay the other lenses. They are then
    parsed in the background, and the editor is asked to refresh its lenses.
    """
    workspace = session.workspace
    query = path, "has questions"
    if query not in workspace.memo or workspace.memo.get(query, _asking, workspace, features)[0] != features:
        unread = [feature for feature in features if not workspace.has_parsed(feature, read_feature)]
        if len(unread) > _READ_AT_ONCE and session.can("workspace.code_lens.refresh_support"):
            session.spawn(_read_ahead(session, unread))
            return False
        workspace.memo.drop(query)
    return workspace.memo.get(query, _asking, workspace, features)[1]


def _asking(workspace: Workspace, paths: list[Path]) -> tuple[list[Path], bool]:
    features = [workspace.readable(path, read_feature) for path in paths]
    return paths, any(feature.notes["question"] for feature in features if feature)


async def _read_ahead(session: Session, features: list[Path]) -> None:
    for path in features:
        await let_requests_in()
        session.workspace.readable(path, read_feature)
    session.redraw()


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
