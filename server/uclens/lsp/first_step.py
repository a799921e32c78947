"""Picks the step that leads a new project to its first verdict, for the top row of the Use Cases view.

A notification offers the same step, and is gone after some seconds. Once a project is under way the row
goes too, and each feature's lens has its next action.
"""

from contextlib import suppress
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.document import Document
from uclens.features.feature import Feature
from uclens.lsp.next_step import Action, link_tests, run_tests
from uclens.lsp.session import Session
from uclens.results.runs import RecordedRun
from uclens.workspace.code_index import CodeIndex
from uclens.workspace.feature_ref import refs_of_prd
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.project import Project


def first_step(session: Session, project: Project, prds: list[tuple[Path, Document]]) -> Action | None:
    """Give the step that comes next in a project with these PRDs, or None once it is under way.

    While a long command works, such as a run of the tests, the step only says so.
    """
    root = session.uri(project.root)
    if not (project.root / CONTEXT_FILE).exists():
        detail = _("Find the project's documents and its test runner.")
        return Action(_("Start here: set up this project"), "uclens.init", {"uri": root}, detail)
    # What cannot be read has a diagnostic.
    with suppress(InputError):
        if step := _after_set_up(project, prds, root):
            stages = list(session.stages.values())
            return Action(stages[-1], argument={"uri": root}) if stages else step
    return None


def _after_set_up(project: Project, prds: list[tuple[Path, Document]], root: str) -> Action | None:
    if project.code is None or project.records.results().file_count:
        return None
    has_drafts = False
    for path, prd in prds:
        for ref in refs_of_prd(project, path, prd):
            if not _is_an_unlinked_draft(ref.feature()):
                return None
            has_drafts = True
    if project.settings.conventions.test_command and _has_tests(project.root, project.code):
        if not (reported := _reported_runs(project)):
            return run_tests(root)._replace(title=_("Next: run the tests"))
        if any(run.others for run in reported):
            return link_tests({"uri": root})._replace(title=_("Next: link the tests"))
    if has_drafts:
        return None
    detail = _("Write scenarios for the use cases of a PRD.")
    return Action(_("Next: generate BDD"), "uclens.ui.generateAll", {"uri": root}, detail)


def _is_an_unlinked_draft(feature: Feature | None) -> bool:
    return feature is not None and all(feature.is_draft(own) and not own.links for own in feature.scenarios)


def _has_tests(root: Path, code: CodeIndex) -> bool:
    # Few projects get this far, and the server starts faster without it.
    from uclens.commands.suites import has_test_files

    return has_test_files(root, code.paths)


def _reported_runs(project: Project) -> list[RecordedRun]:
    """List the runs that wrote a report, and tested any service's code as it is now."""
    services = {service for run in project.records.runs().all for service in run.code}
    return [run for service in services for run in project.records.current_runs(service) if run.report]
