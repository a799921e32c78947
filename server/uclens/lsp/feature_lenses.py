"""The lenses of a feature file."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten
from typing import Any

from uclens.features.status import FeatureStatus, few
from uclens.formats.gherkin.feature import Scenario
from uclens.i18n import _
from uclens.lsp.session import Session
from uclens.project.feature_ref import FeatureRef, ref_of_feature
from uclens.project.project import Project
from uclens.results.verdicts import marked

_LONGEST_MESSAGE = 90

Lens = tuple[int, str, str, dict[str, Any]]
"""A line, a title, a command and its argument."""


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
