"""The release gate: finds all that neither passes nor is waived, and says whether a release is ready."""

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Span, whole_line
from uclens.base.errors import InputError
from uclens.base.i18n import _, ngettext
from uclens.documents.changes import open_change_at
from uclens.documents.checks.citations import id_span
from uclens.documents.document import Document
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.features.goal_reader import goals_with_design
from uclens.features.ledger import Ledger, read_ledger, result_meant
from uclens.features.status import few
from uclens.identity.moved_features import is_stranded
from uclens.report.findings import FileDiagnostic, file_error
from uclens.report.general import general_verdicts
from uclens.report.unread import unread_file, unread_places
from uclens.results.runs import Attempt
from uclens.results.verdicts import Verdicts, stray_failure, verdict_words, why_unclear, without_a_feature
from uclens.workspace.feature_ref import ref_of_feature, refs_of_prd
from uclens.workspace.index import ledger_identity
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace


class GateAnswer(NamedTuple):
    """Whether a project, or a part of it, can be released."""

    is_ready: bool
    """Whether `check --require-passing` would pass."""
    obstacles: list[str]
    """The errors that shut the gate, apart from the verdicts on requirements and the `strays`."""
    strays: list[str]
    """The names of the failed tests that belong to no scenario."""
    part: str
    """The paths that the answer is about. Empty if they hold the whole project."""
    open_changes: list[str]
    """The names of the OpenSpec changes that the answer leaves out."""

    def describe(self, open_questions: int) -> str:
        """Word the answer as a headline. Open questions qualify it, but do not shut the gate."""
        if self.part:
            message = (
                _("Everything in {part} passes") if self.is_ready else _("Not everything in {part} passes")
            )
            return message.format(part=self.part)
        if not self.is_ready:
            return _("Not ready to release")
        if open_questions:
            message = ngettext(
                "Everything passes, but {count} question is open",
                "Everything passes, but {count} questions are open",
                open_questions,
            )
            return message.format(count=open_questions)
        return _("Ready to release")


def gate_answer(
    project: Project,
    paths: Sequence[Path],
    prds: Collection[Path],
    files: Collection[Path],
    check: Callable[[], list[FileDiagnostic]],
) -> GateAnswer:
    """Decide whether the PRDs that were found under some paths can be released.

    `files` are all the Markdown and the features there. `check` runs the full check of those paths. That
    doubles the time, so it is skipped if a PRD or a feature already fails the gate.
    """
    part = "" if _is_all_of(project, prds) else ", ".join(map(project.relative, paths))
    workspace, is_for_changes = project.workspace, are_changes(project.workspace, paths)
    gated = [path for path in files if is_for_changes or not is_in_a_change(workspace.of(path), path)]
    strays = _strays(project, prds)
    if is_shut := any(any(file_gate(workspace.of(path), path)) for path in gated):
        findings = [*_record_errors(project, prds), *unread_places(project, paths)]
        for path in gated:
            findings += unread_file(workspace.of(path), path, is_named=path in paths)
    else:
        told_apart = {_stray_error(project, stray) for stray in strays}
        findings = [finding for finding in check() if finding not in told_apart]
    obstacles = [
        f"{project.relative(finding.path)}: {finding.diagnostic.message}"
        for finding in findings
        if finding.severity == "error"
    ]
    names = list(dict.fromkeys(map(_name_of, strays)))
    left_out = [] if is_for_changes else list(open_changes(project))
    return GateAnswer(not (is_shut or obstacles or strays), obstacles, names, part, left_out)


def _name_of(stray: Attempt) -> str:
    """Name a failed test. One whose report is in doubt needs its whole sentence, which says what to do."""
    return stray_failure(stray) if stray.run.is_too_old else stray.test.label


def is_in_a_change(project: Project, path: Path) -> bool:
    """Tell whether a path is in one of OpenSpec's open changes, which is not yet to be released."""
    return "openspec" in path.parts and bool(open_change_at(project.relative(path)))


def are_changes(workspace: Workspace, paths: Sequence[Path]) -> bool:
    """Tell whether the paths are all in open changes, so that those are what the gate is asked about."""
    return all(is_in_a_change(workspace.around(path), path) for path in paths)


def open_changes(project: Project) -> dict[str, Path]:
    """Give the first file of each of OpenSpec's open changes, by the change's name."""
    found: dict[str, Path] = {}
    for path in project.index.complete().markdown:
        if is_in_a_change(project, path) and path.parent.name != "changes":
            found.setdefault(open_change_at(project.relative(path)), path)
    return found


def _not_passing(
    path: Path, prd: Document, use_case: UseCase, platform: str, verdicts: Verdicts
) -> Iterator[FileDiagnostic]:
    """Yield an error for each requirement of a use case that is neither passing nor waived.

    If there is none but the feature still does not pass, as when a failing scenario covers no requirement,
    yield one error for the use case.
    """
    heading = whole_line(prd.lines, use_case.first)
    short = {
        key: own for key, own in verdicts.requirements.items() if own.verdict not in ("passing", "waived")
    }
    items = prd.open_to(use_case) if short else {}
    for key, own in short.items():
        causes = [scenario.id for scenario in own.scenarios if verdicts.scenarios[scenario] == own.verdict]
        where = " ".join(filter(None, (use_case.id, platform, few(causes))))
        span = _span_of(prd, items[key]) if key in items else heading
        yield _error(path, span, own.goal.full_id, f"{verdict_words(own.verdict)} ({where})", own.why)
    # A scenario may name no requirement, and a use case may have none.
    is_waived_whole = (verdicts.requirements or prd.is_general(use_case)) and not verdicts.scenarios
    if not short and verdicts.feature != "passing" and not is_waived_whole:
        why = [verdicts.why[scenario] for scenario in verdicts.having(verdicts.feature)]
        name = f"{use_case.id} {platform}".strip()
        yield _error(
            path, heading, name, f"{verdict_words(verdicts.feature)} ({verdicts.reason})", "".join(why[:1])
        )


def _span_of(prd: Document, item: Requirement) -> Span:
    return whole_line(prd.lines, item.first) if item.summary.role else id_span(prd, item.first)


def without_a_use_case(prd: Document) -> list[Requirement]:
    """List the criteria and rules that no use case has, and so no scenario can prove."""
    return [*prd.requirements.unassigned("AC"), *prd.requirements.unassigned("BR")]


def _error(path: Path, span: Span, name: str, verdict: str, why: str = "") -> FileDiagnostic:
    message = _("{id} is {verdict}.").format(id=name, verdict=verdict)
    return FileDiagnostic(path, Diagnostic(Code.NOT_PASSING, span, f"{message} {why}".strip()), "error")


def project_gate(project: Project, paths: Container[Path]) -> list[FileDiagnostic]:
    """List the release gate's errors that belong to no scenario.

    Damaged record files are always listed. Failed tests and unclear sheet rows that match no scenario are
    listed only if `paths` include all of the project's PRDs.
    """
    strays = [_stray_error(project, stray) for stray in _strays(project, paths)]
    return _record_errors(project, paths) + strays


def _record_errors(project: Project, paths: Container[Path]) -> list[FileDiagnostic]:
    causes = list(project.records.damaged().items())
    unclear = [result for result in project.records.results().unclear if not result.subject.content]
    if unclear and _is_all_of(project, paths):
        causes += [(project.root / result.source, why_unclear(result)) for result in unclear]
    return [file_error(path, Code.NOT_PASSING, cause) for path, cause in causes]


def _strays(project: Project, paths: Container[Path]) -> list[Attempt]:
    records = project.records
    strays = records.runs().stray_failures(code) if records.runs().all and (code := records.code()) else []
    if any(stray.test.sources for stray in strays):
        linked = _linked_tests(project)
        strays = [stray for stray in strays if linked.isdisjoint(stray.test.sources)]
    return strays if strays and _is_all_of(project, paths) else []


def _stray_error(project: Project, stray: Attempt) -> FileDiagnostic:
    return file_error(project.root / stray.run.report, Code.NOT_PASSING, stray_failure(stray))


def _linked_tests(project: Project) -> set[str]:
    """Return the keys of the tests whose failures fail a scenario through a link."""
    keys: set[str] = set()
    # Only the PRDs with a linked feature are read, since workers may have read all the others.
    linked = filter(None, (ref_of_feature(project, path) for path in project.index.complete().linked))
    for path, prd in {ref.prd_path: ref.prd for ref in linked}.items():
        for ref in refs_of_prd(project, path, prd):
            for states in ref.verdicts().links.values():
                keys.update(state.link.test for state in states if state.stands_as("proves", "partly"))
    return keys


def _is_all_of(project: Project, paths: Container[Path]) -> bool:
    """Tell whether every PRD of a project is among the paths."""
    others = (path for path in project.index.complete().markdown if path not in paths)
    return not any(has_use_cases(project, path) and not is_in_a_change(project, path) for path in others)


def file_gate(project: Project, path: Path) -> Iterator[FileDiagnostic]:
    """Yield the release gate's errors for one file.

    For a feature, these are the requirements that are neither passing nor waived; for a PRD, the use cases
    with no feature and the requirements that no feature takes on. A ledger gives an error if it records a
    failure and has no feature.
    """
    if path.suffix == ".feature" and (ref := ref_of_feature(project, path)):
        yield from _not_passing(ref.prd_path, ref.prd, ref.use_case, ref.platform, ref.verdicts())
    with suppress(InputError):
        is_an_orphan = ledger_identity(path) and is_stranded(project, path)
        if (
            is_an_orphan
            and (ledger := project.workspace.readable(path, read_ledger))
            and _has_a_failure(ledger)
        ):
            message = _(
                "This ledger has a failure, and no feature; give it its feature's name, or delete it."
            )
            yield file_error(path, Code.NOT_PASSING, message)
    if prd := project.readable_prd(path):
        bare = (use_case for use_case in prd.use_cases if not project.index.features_of(path, use_case.id))
        for use_case in bare:
            verdicts = without_a_feature(goals_with_design(prd, use_case, None, screens=False))
            yield from _not_passing(path, prd, use_case, "", verdicts)
        for item in without_a_use_case(prd):
            yield _error(path, id_span(prd, item.first), item.full_id, verdict_words("not-covered"))
        for key, own in general_verdicts(project, path, prd).items():
            if not own.sources:
                yield _error(
                    path, _span_of(prd, prd.general.by_id[key]), key, verdict_words(own.verdict), own.why
                )


def _has_a_failure(ledger: Ledger) -> bool:
    return any("fail" in map(result_meant, row.results.values()) for row in ledger.rows)


def has_use_cases(project: Project, path: Path) -> bool:
    """Tell whether a file is a PRD with use cases, or a feature of one."""
    if path.suffix == ".feature":
        return ref_of_feature(project, path) is not None
    return bool((prd := project.readable_prd(path)) and prd.use_cases)
