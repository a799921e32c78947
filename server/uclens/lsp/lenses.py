"""Gives the code lenses, at most three in a row: the action that comes next, one state, and More….

A PRD's are listed from its outline, and each state is worked out once it is in view.
"""

import sys
import time
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from uclens.base.i18n import _, current_language, ngettext
from uclens.base.text import one_line
from uclens.base.turns import let_requests_in
from uclens.documents.document import Document
from uclens.features.feature import Scenario
from uclens.features.reader import read_feature
from uclens.features.status import FeatureStatus, few
from uclens.lsp.buffers import path_of
from uclens.lsp.menus import answering, reviewing
from uclens.lsp.next_step import Action, Actions, next_action, run_tests, to_review
from uclens.lsp.protocol import Encoded
from uclens.lsp.session import Session
from uclens.report.model import FeatureReport, use_case_state
from uclens.report.questions import questions_of
from uclens.results.verdicts import Verdicts, marked
from uclens.workspace.feature_ref import FeatureRef, ref_of_feature, refs_of_prd
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace

ROW_WIDTH = 50
"""The characters that VS Code shows of a row in half of a laptop's window, with the side bar open."""
_WIDE_ROW = 120
"""The same for other editors, which have no tooltip to show the rest in."""
_BETWEEN = len(" | ")
_SHORTEST_REASON = 6
_LONGEST_PHRASE = 20
"""A reason up to this length is one of our own phrases, half of which would mislead."""
_INDENT = 3
"""The characters of a lens that a scenario's indent takes."""
_READ_AT_ONCE = 16


class _State(NamedTuple):
    """What the middle of a row says, before it is cut to the room that the others leave."""

    words: str
    reason: str = ""
    place: dict[str, Any] | None = None
    """What a click opens, if anything."""
    why: str = ""
    """A sentence for the tooltip."""


class _Unresolved(NamedTuple):
    """Stands for a use case's state, which the editor has yet to ask for."""

    line: int
    uri: str
    uc_id: str
    room: int


Rows = dict[int, list[Action | _Unresolved]]
"""The lenses above each line."""


def register(session: Session) -> None:
    @session.server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def code_lens(params: types.CodeLensParams) -> Encoded:
        if (path := path_of(params.text_document.uri)) is None:
            return _encoded({})
        project = session.enter(path)
        if path.suffix == ".feature":
            return _encoded(_in_feature(session, project, path))
        if not ((prd := project.readable_prd(path)) and prd.use_cases):
            return _encoded({})
        # After most keystrokes the list is the one before.
        layout = _layout(session, project, path, prd)
        encoded = prd.latest.of("lenses", _encoded_layout, layout, current_language())
        session.lenses_listed_at = time.monotonic()
        return encoded

    @session.server.feature(types.CODE_LENS_RESOLVE)
    def resolve(lens: types.CodeLens) -> types.CodeLens:
        try:
            action = _resolved(session, _Unresolved(*(lens.data or ())))
        except (TypeError, AttributeError):
            raise JsonRpcInvalidParams("codeLens/resolve: data: expected that of a lens of uclens") from None
        return types.CodeLens(lens.range, types.Command(**_as_command(action)))


def lenses(session: Session, path: Path, lines: range = range(sys.maxsize)) -> list[tuple[int, Action]]:
    """Give the lenses on some lines of a file, each with its line and its title."""
    project = session.enter(path)
    rows: Rows = {}
    if path.suffix == ".feature":
        rows = _in_feature(session, project, path)
    elif (prd := project.readable_prd(path)) and prd.use_cases:
        rows = _in_prd(_layout(session, project, path, prd))
    found = []
    for line in sorted(line for line in rows if line in lines):
        for lens in rows[line]:
            found.append((line, _resolved(session, lens) if isinstance(lens, _Unresolved) else lens))
    return found


# A row


def _width(session: Session) -> int:
    return ROW_WIDTH if session.is_extension else _WIDE_ROW


def _room(width: int, *others: Action) -> int:
    return width - sum(len(other.title) + _BETWEEN for other in others)


def _row(width: int, first: Action, state: _State, *last: Action) -> list[Action | _Unresolved]:
    return [first, _fitted(state, _room(width, first, *last)), *last]


def _fitted(state: _State, room: int) -> Action:
    """Make a state's lens. A reason is cut to the room that there is, and stands whole in the tooltip."""
    reason = one_line(state.reason)
    whole = ": ".join(filter(None, (state.words, reason)))
    title = ": ".join(filter(None, (state.words, _cut(reason, room - len(state.words) - len(": ")))))
    tooltip = "\n".join(filter(None, (whole, state.why)))
    # VS Code would draw `$(name)` as an icon.
    return Action(title.replace("$(", "$\u200b("), "uclens.open" if state.place else "", state.place, tooltip)


def _cut(reason: str, room: int) -> str:
    """Shorten a reason, first by the ids in its brackets. It is left out if the rest would say nothing."""
    if len(reason) > room:
        reason = reason.partition(" (")[0]
    if len(reason) <= room:
        return reason
    start = shorten(reason, room, placeholder="…") if room >= _SHORTEST_REASON else "…"
    says_something = len(reason) > _LONGEST_PHRASE or any(map(str.isdigit, start))
    return start if says_something and start != "…" else ""


def _more(**argument: Any) -> Action:
    return Action(_("More…"), "uclens.more", argument)


def _progress(detail: str) -> _State:
    return _State(_("Working"), f"{detail}…") if detail else _State(_("Queued…"))


def _failure(cause: str) -> _State:
    return _State(_("❌ not generated"), cause)


def _as_command(action: Action) -> dict[str, Any]:
    command = {"title": action.title, "command": action.command, "arguments": [action.argument or {}]}
    return command | {"tooltip": action.detail} if action.detail else command


def _encoded(rows: Rows) -> Encoded:
    plain = []
    for line in sorted(rows):
        # Neovim shuffles the lenses of a line unless their columns differ.
        for column, lens in enumerate(rows[line]):
            place = {"start": (start := {"line": line, "character": column}), "end": start}
            content = {"data": lens} if isinstance(lens, _Unresolved) else {"command": _as_command(lens)}
            plain.append({"range": place} | content)
    return Encoded.of(plain)


# In a feature


def _in_feature(session: Session, project: Project, path: Path) -> Rows:
    ref = ref_of_feature(project, path)
    if not (ref and ref.platform and (status := ref.status())) or status.feature.diagnostics:
        return {}
    uri, width, verdicts = session.uri(path), _width(session), ref.verdicts()
    state = _of_feature(session, ref, status)
    rows = {status.feature.line: _row(width, next_action(session, ref), state, _more(uri=uri))}
    for item_id, note in status.proposed.items():
        title = _("Accept the waiver of {id}").format(id=item_id)
        rows[note.line] = [Action(title, "uclens.renewWaiver", {"uri": uri, "ids": [item_id]})]
    flagged, width = dict(status.feature.flagged()), width - _INDENT
    for scenario in verdicts.scenarios:
        state, which = _of_scenario(verdicts, scenario), {"uri": uri, "scId": scenario.id}
        if scenario in flagged:
            rows[scenario.line] = _row(width, reviewing(uri, scenario)[0], state, _more(**which))
            continue
        before, after = _to_its_requirements(uri, status, scenario, state), []
        if scenario.number:
            after.append(Action(_("Mark…"), "uclens.mark", which, _("Record the result of a test by hand.")))
        rows[scenario.line] = [*before, _fitted(state, _room(width, *before, *after)), *after]
    return rows


def _of_feature(session: Session, ref: FeatureRef, status: FeatureStatus) -> _State:
    if job := session.job_on(ref.prd_path, ref.use_case.id):
        return _progress(job.detail)
    failed = session.failed.of(ref.project, ref.prd_path, ref.prd, ref.use_case)
    if failed and failed.platform == ref.platform:
        return _failure(failed.cause)
    in_prd = {"uri": session.uri(ref.prd_path), "line": ref.use_case.first}
    verdicts = ref.verdicts()
    place = _what_to_look_at(session, ref, status) or in_prd
    return _State(marked(verdicts.feature), FeatureReport(ref).reason, place, verdicts.why_it_does_not_pass)


def _of_scenario(verdicts: Verdicts, scenario: Scenario) -> _State:
    return _State(
        marked(verdicts.scenarios[scenario]), verdicts.reasons[scenario], None, verdicts.why[scenario]
    )


def _to_its_requirements(uri: str, status: FeatureStatus, scenario: Scenario, state: _State) -> list[Action]:
    """Make the lens that leads from a scenario to what it covers, if it covers anything."""
    if not (ids := status.covered_by(scenario)):
        return []
    has_room = not state.reason and len(", ".join(ids[:2])) <= len("BR10, AC10")
    title = _("Covers {ids}").format(ids=few(ids, 2 if has_room else 1))
    return [Action(title, "uclens.more", {"uri": uri, "ids": ids}, one_line(status.goals.items[ids[0]].text))]


def _what_to_look_at(session: Session, ref: FeatureRef, status: FeatureStatus) -> dict[str, Any] | None:
    """Give the place of the first scenario or waiver that a feature's verdict comes from, if any."""
    verdicts = ref.verdicts()
    lines = [scenario.line for scenario in verdicts.having("failing")]
    if not status.is_stale:
        lines += [line for _name, line in to_review(status)]
        if len(worst := verdicts.having(verdicts.feature)) < len(verdicts.scenarios):
            lines += [scenario.line for scenario in worst]
    return {"uri": session.uri(ref.feature_path), "line": lines[0]} if lines else None


# In a PRD


class _UseCase(NamedTuple):
    """What the lenses above one use case depend on."""

    line: int
    uc_id: str
    has_a_feature: bool
    progress: str | None
    """What the job that is working on the use case last said, or None if there is no job."""
    failure: str | None


class _Layout(NamedTuple):
    """All that the list of a PRD's lenses depends on."""

    uri: str
    width: int
    use_cases: list[_UseCase]
    general_id: str
    """The id of the use case that stands for the general requirements, if there are any."""
    others: Rows
    """The rows above the title, and above the requirements that have questions."""


def _layout(session: Session, project: Project, path: Path, prd: Document) -> _Layout:
    jobs = {job.result.uc_id: job.detail for job in session.jobs if job.path == path}
    use_cases, features = [], list[Path]()
    for use_case in prd.all_use_cases:
        own = project.index.features_of(path, use_case.id)
        failed = session.failed.of(project, path, prd, use_case)
        use_cases.append(
            _UseCase(use_case.first, use_case.id, bool(own), jobs.get(use_case.id), failed and failed.cause)
        )
        features += own.values()
    uri, general = session.uri(path), prd.general.use_case
    asking = refs_of_prd(project, path, prd) if _has_questions(session, path, features) else []
    others = dict(_questions(session, uri, asking))
    is_written = all(own.has_a_feature for own in use_cases[: len(prd.use_cases)])
    others[prd.outline.title_line] = _at_the_top(session, project, uri, prd, jobs, is_written=is_written)
    return _Layout(uri, _width(session), use_cases, general.id if general else "", others)


def _at_the_top(
    session: Session, project: Project, uri: str, prd: Document, jobs: dict[str, str], *, is_written: bool
) -> list[Action | _Unresolved]:
    width, more, count = _width(session), _more(uri=uri), len(prd.use_cases)
    if len(jobs) > 1:
        state = _State(_("Working"), _("{count} to go").format(count=len(jobs)))
        return _row(width, Action(_("Cancel all"), "uclens.cancel", {"uri": uri}), state, more)
    if prd.ticket in jobs:
        state = _State(_("Reviewing"), f"{jobs[prd.ticket] or _('queued')}…")
        return _row(width, Actions(uri, prd.ticket).cancel(), state, more)
    if is_written:
        title = _("Update all BDD")
    else:
        title = ngettext("Generate BDD for {count} UC", "Generate BDD for all {count} UCs", count)
    may_have_tests = session.options(project).test_reports or (
        project.code and project.code.has_code_in(project.root)
    )
    testing = [run_tests(uri)] if may_have_tests else []
    return [Action(title.format(count=count), "uclens.generateBdd", {"uri": uri}), *testing, more]


def _in_prd(layout: _Layout) -> Rows:
    generate, update, more_title = _("Generate BDD for this UC"), _("Update BDD"), _("More…")
    rows = dict(layout.others)
    for line, uc_id, has_a_feature, progress, cause in layout.use_cases:
        argument, is_general = {"uri": layout.uri, "ucId": uc_id}, uc_id == layout.general_id
        title = update if has_a_feature else _("Generate BDD") if is_general else generate
        first, more = (
            Action(title, "uclens.generateBdd", argument),
            Action(more_title, "uclens.more", argument),
        )
        if progress is not None:
            rows[line] = _row(layout.width, Actions(layout.uri, uc_id).cancel(), _progress(progress), more)
        elif cause is not None:
            rows[line] = _row(layout.width, first, _failure(cause), more)
        elif has_a_feature or is_general:
            rows[line] = [first, _Unresolved(line, layout.uri, uc_id, _room(layout.width, first, more)), more]
        else:
            rows[line] = [first, more]
    return rows


def _encoded_layout(layout: _Layout, _language: str) -> Encoded:
    return _encoded(_in_prd(layout))


def _resolved(session: Session, lens: _Unresolved) -> Action:
    """Work out a use case's state. The text may have changed since the lens was listed."""
    path = path_of(lens.uri)
    project = session.enter(path) if path else None
    if path and project and (prd := project.readable_prd(path)):
        here = prd.use_case_at(lens.line)
        if use_case := here if here and here.id == lens.uc_id else prd.find(lens.uc_id):
            verdict, reason, ref = use_case_state(project, path, prd, use_case)
            if ref is None:
                return _fitted(_State(marked(verdict), reason), lens.room)
            status = ref.status()
            place = (status and _what_to_look_at(session, ref, status)) or {
                "uri": session.uri(ref.feature_path)
            }
            return _fitted(
                _State(marked(verdict), reason, place, ref.verdicts().why_it_does_not_pass), lens.room
            )
    return Action("…")


def _questions(
    session: Session, uri: str, refs: list[FeatureRef]
) -> Iterator[tuple[int, list[Action | _Unresolved]]]:
    """Yield a row for each line that has questions. It shows the first open one, and More… has the rest."""
    for line, same_line in groupby(questions_of(refs), attrgetter("line")):
        first, *others = sorted(same_line, key=attrgetter("is_answered"))
        state = _State(_("Answered") if first.is_answered else _("Open question"), first.text)
        has_more = others or (first.is_answered and len(first.asked_by) > 1)
        more = [_more(uri=uri, line=line)] if has_more else []
        yield line, _row(_width(session), answering(session, first), state, *more)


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
