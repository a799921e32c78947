"""Gives the data for what the extension draws: the Use Cases view and the status bar."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from uclens.base.i18n import _, current_language
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Scenario
from uclens.lsp.buffers import path_of
from uclens.lsp.first_step import first_step
from uclens.lsp.session import Session
from uclens.report.model import FeatureReport, use_case_state
from uclens.results.verdicts import Verdicts
from uclens.workspace.feature_ref import FeatureRef, existing_refs
from uclens.workspace.index import MARKDOWN, Ignored, walk
from uclens.workspace.project import Project
from uclens.workspace.settings import complexity

_WORST_FIRST = ("invalid", "out-of-date", "not-covered", "needs-review", "draft", "up-to-date")


def register(session: Session) -> None:
    @session.server.feature("uclens/useCases")
    async def use_cases(_params: Any) -> dict[str, Any]:
        prds: list[dict[str, Any]] = []
        by_project: dict[Project, tuple[dict[str, Any], list[tuple[Path, Document]]]] = {}
        async for project, path, prd in workspace_prds(session):
            prds.append(_prd(session, project, path, prd))
            by_project.setdefault(project, (prds[-1], []))[1].append((path, prd))
        for project, (first, own) in by_project.items():
            if step := first_step(session, project, own):
                first["firstStep"] = step._asdict()
        return {"prds": prds, "language": current_language() if prds else None}

    @session.server.feature("uclens/summary")
    def summary(params: Any) -> dict[str, Any] | None:
        if not isinstance(getattr(params, "uri", None), str):
            raise JsonRpcInvalidParams("uclens/summary: uri: expected the address of a file")
        path = path_of(params.uri)
        if path and (prd := session.enter(path).readable_prd(path)):
            sections = [
                {
                    "ucId": use_case.id,
                    "name": use_case.name,
                    "lineStart": use_case.first,
                    "lineEnd": use_case.last,
                }
                for use_case in prd.use_cases
            ]
            text = prd.refusal or complexity(prd, session.options(session.workspace.of(path))).summary()
            return {"text": text, "useCases": sections, "language": current_language()}
        return None


async def workspace_prds(session: Session) -> AsyncIterator[tuple[Project, Path, Document]]:
    """Yield the PRDs in the editor's folders and those that are open, letting typing go on between them."""
    if session.markdown is None:
        session.markdown = asyncio.create_task(asyncio.to_thread(_markdown_in, session.workspace.folders))
    for path in dict.fromkeys([*await asyncio.shield(session.markdown), *session.documents]):
        project = session.enter(path)
        if prd := project.readable_prd(path):
            session.index(project)
            yield project, path, prd
        await asyncio.sleep(0)


def _markdown_in(folders: list[Path]) -> list[Path]:
    paths: list[Path] = []
    for folder in folders:
        paths += walk(folder, Ignored.of_project(folder), MARKDOWN)
    return paths


def _prd(session: Session, project: Project, path: Path, prd: Document) -> dict[str, Any]:
    use_cases = [_use_case(session, project, path, prd, use_case) for use_case in prd.all_use_cases]
    passing = sum(use_case["verdict"] == "passing" for use_case in use_cases)
    tally = _("{passing} of {count} passing").format(passing=passing, count=len(use_cases))
    return {
        "uri": session.uri(path),
        "ticket": prd.ticket,
        "title": prd.outline.title or prd.ticket or path.name,
        "summary": prd.refusal or tally,
        "useCases": use_cases,
    }


def _use_case(
    session: Session, project: Project, path: Path, prd: Document, use_case: UseCase
) -> dict[str, Any]:
    features = [_feature(session, ref) for ref in existing_refs(project, path, prd, use_case)]
    node = {"ucId": use_case.id, "name": use_case.name, "line": use_case.first, "features": features}
    node["verdict"], reason, _ref = use_case_state(project, path, prd, use_case)
    if job := session.job_on(path, use_case.id):
        return node | {"state": job.state, "detail": job.detail}
    if failed := session.failed.of(project, path, prd, use_case):
        return node | {"state": "failed", "detail": failed.cause}
    state = min((feature["state"] for feature in features), key=_WORST_FIRST.index, default="none")
    return node | {"state": state, "detail": reason}


def _feature(session: Session, ref: FeatureRef) -> dict[str, Any]:
    report = FeatureReport(ref)
    return {
        "uri": session.uri(ref.feature_path),
        "platform": ref.platform,
        "verdict": report.verdicts.feature,
        "state": report.state,
        "detail": report.reason,
        "scenarios": [_scenario(report.verdicts, own) for own in report.verdicts.scenarios],
    }


def _scenario(verdicts: Verdicts, scenario: Scenario) -> dict[str, Any]:
    failure = verdicts.failure(scenario)
    return {
        "id": scenario.id if scenario.number else "",
        "name": scenario.name,
        "line": scenario.line,
        "verdict": verdicts.scenarios[scenario],
        "reason": verdicts.reasons[scenario],
        "why": verdicts.why[scenario],
        "failure": {"message": failure.message, "line": failure.line} if failure else None,
    }
