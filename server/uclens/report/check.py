"""The `check` command: collects the findings of the given files, their features and ledgers, and their code.

Many documents are checked in parallel, in worker processes.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Span
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.document import Document
from uclens.identity.retire import left_beside
from uclens.report.code_findings import code_findings, sources_to_check
from uclens.report.findings import FileDiagnostic, file_error, findings, records_code
from uclens.report.gate import (
    are_changes,
    file_gate,
    has_use_cases,
    is_in_a_change,
    open_changes,
    project_gate,
)
from uclens.report.unread import unread_file, unread_places
from uclens.workspace.feature_ref import ref_of_feature
from uclens.workspace.finding import expand
from uclens.workspace.index import MARKDOWN
from uclens.workspace.project import Project
from uclens.workspace.reviews import design_specs, review_files
from uclens.workspace.workers import shared_out
from uclens.workspace.workspace import Workspace


class _Checked(NamedTuple):
    """The findings of one file, and what else the whole check needs to know of it."""

    findings: list[FileDiagnostic]
    related: list[Path]
    not_passing: list[FileDiagnostic]
    """The release gate's errors. A feature's are located in its PRD. No setting turns them off."""
    has_use_cases: bool


@dataclass(frozen=True)
class _Checker:
    """Checks files with one set of options, in this process or in a worker."""

    workspace: Workspace
    named: set[Path]
    require_features: bool
    require_passing: bool
    is_for_changes: bool
    """Whether only OpenSpec's open changes were named. Otherwise nothing is required of them."""

    def file(self, path: Path) -> _Checked:
        project = self.workspace.of(path)
        project.index.complete()
        if self.require_passing or records_code(project, path):
            project.read_code()
        is_named, gate = path in self.named, []
        is_gated = (self.require_features or self.require_passing) and (
            self.is_for_changes or not is_in_a_change(project, path)
        )
        if is_named and is_gated:
            project.ask_for(path)
        if self.require_passing and is_gated:
            gate = [*file_gate(project, path), *unread_file(project, path, is_named=is_named)]
        return _Checked(
            findings(project, path, require_features=self.require_features and is_gated, named=is_named),
            _related(project, path),
            gate,
            is_gated and has_use_cases(project, path),
        )

    def with_related(self, paths: list[Path], done: dict[Path, _Checked]) -> dict[Path, _Checked]:
        """Check the given files and, transitively, their related files; return the findings by path.

        The paths are in breadth-first order. A file that is in `done` is not checked again.
        """
        queue, found = list(paths), {}
        for path in queue:
            if path not in found:
                found[path] = done.get(path) or self.file(path)
                queue += found[path].related
        return found

    def in_a_worker(self, workspace: Workspace, document: Path) -> dict[Path, _Checked]:
        """Check a document with its features and ledgers, and free their memory."""
        checked = replace(self, workspace=workspace).with_related([document], {})
        for path in checked:
            workspace.memo.drop(path)
        return checked


def check(
    workspace: Workspace,
    paths: Sequence[Path],
    *,
    require_features: bool = False,
    require_passing: bool = False,
    cores: int = 1,
) -> list[FileDiagnostic]:
    """Find all that is wrong under some paths. A PRD brings its features along, and a feature its ledger."""
    files = expand(workspace, paths, (*MARKDOWN, ".feature"))
    for folder in (path for path in paths if path.is_dir()):
        project = workspace.of_folder(folder)
        for ledgers in project.index.ledgers().values():
            files += [path for path in ledgers if path.is_relative_to(folder)]
    checker = _Checker(
        workspace, set(paths), require_features, require_passing, are_changes(workspace, paths)
    )
    done: dict[Path, _Checked] = {}
    documents = [path for path in files if path.suffix.lower() in MARKDOWN]
    for share in shared_out(
        workspace, documents, replace(checker, workspace=Workspace([])).in_a_worker, cores
    ).values():
        done |= share
    # The search has a thread, so it starts only now: workers are not forked while there is one.
    search = sources_to_check(workspace, paths)
    checked = checker.with_related(files, done)
    found: list[FileDiagnostic] = []
    for path in search():
        project = workspace.of(path)
        project.index.complete()
        found += code_findings(project, path)
    for file in checked.values():
        found += file.findings
    for path in sorted(checked, key=lambda path: path.suffix == ".feature"):
        found += checked[path].not_passing
    for project in dict.fromkeys(map(workspace.of, checked)) if require_passing else ():
        found += [*project_gate(project, checked), *unread_places(project, paths)]
        for name, path in ({} if checker.is_for_changes else open_changes(project)).items():
            message = _("The change {name} is open. The gate leaves it out until it is archived.")
            notice = Diagnostic(Code.OPEN_CHANGE, Span(0, 0, 0), message.format(name=name))
            found.append(FileDiagnostic(path, notice, "information"))
    if (require_features or require_passing) and not any(file.has_use_cases for file in checked.values()):
        found.append(file_error(paths[0], Code.NO_PRD, _("No PRD with use cases was read here.")))
    # Paths themselves sort otherwise on Windows.
    return sorted(found, key=attrgetter("path.parts"))


def _related(project: Project, path: Path) -> list[Path]:
    """List the files that are checked with this one: a PRD's features and ledgers, or a feature's ledger."""
    with suppress(InputError):
        if path.suffix == ".feature":
            ref = ref_of_feature(project, path)
            return [ref.ledger_path] if ref else []
        if prd := project.prd(path):
            features: list[Path] = []
            for use_case in prd.all_use_cases:
                features += project.index.features_of(path, use_case.id).values()
            features += left_beside(project, path, prd)
            return [*features, *project.ledgers_of(path, prd), *_reviewed_designs(project, path, prd)]
    return []


def _reviewed_designs(project: Project, path: Path, prd: Document) -> list[Path]:
    """List a PRD's design specs, or none if the project has no stored review.

    Only a review can produce findings in a design spec, so there is nothing else to check there.
    """
    with suppress(InputError):
        return list(design_specs(project, path, prd)) if review_files(project) else []
    return []
