"""Works out every finding about one file, for `check` and for the editor's diagnostics alike."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from uclens.base.codes import Code, Severity
from uclens.base.diagnostics import Diagnostic, Span, whole_line
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.documents.checks import outline as document_checks
from uclens.documents.checks.citations import id_span
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.documents.platforms import PLATFORMS
from uclens.features.ledger import read_ledger
from uclens.features.reader import read_feature
from uclens.features.status import FeatureStatus, feature_status
from uclens.identity.matching import resemblance
from uclens.identity.moved_features import has_an_unread_prd, is_stranded, moved_to
from uclens.report import link_checks
from uclens.report.general import general_verdicts
from uclens.report.questions import questions_of
from uclens.results import feature_checks
from uclens.results.probes import unnoticed_value
from uclens.results.reviews import review_finding
from uclens.results.verdicts import is_pending
from uclens.workspace.feature_ref import (
    FeatureRef,
    existing_refs,
    ref_of_feature,
    ref_of_ledger,
    refs_of_prd,
    uncovered_design,
)
from uclens.workspace.files import shown
from uclens.workspace.finding import defined_twice
from uclens.workspace.index import MARKDOWN, identity, is_another_tools, ledger_identity
from uclens.workspace.project import Project
from uclens.workspace.reviews import ReviewFile, open_findings, prds_behind, review_files
from uclens.workspace.settings import complexity


@dataclass(frozen=True, slots=True)
class FileDiagnostic:
    """A diagnostic with its file, and with the severity that the project gives it."""

    path: Path
    diagnostic: Diagnostic
    severity: Severity

    def as_json(self) -> dict[str, str | int]:
        return {
            "path": shown(self.path),
            "line": self.diagnostic.span.line + 1,
            "column": self.diagnostic.span.start + 1,
            "code": self.diagnostic.code,
            "severity": self.severity,
            "message": one_line(self.diagnostic.message),
        }


def file_error(path: Path, code: Code, message: str) -> FileDiagnostic:
    """Make an error about a file as a whole, whatever severity the settings give its code."""
    return FileDiagnostic(path, Diagnostic(code, Span(0, 0, 0), message), "error")


def findings(
    project: Project, path: Path, *, require_features: bool = False, named: bool = True
) -> list[FileDiagnostic]:
    """Find all that is wrong in a file. Raises `InputError` for unusable settings or dictionary."""
    *_steps, found = finding_steps(project, path, require_features=require_features, named=named)
    return found


def finding_steps(
    project: Project, path: Path, *, require_features: bool = False, named: bool = True
) -> Iterator[list[FileDiagnostic]]:
    """Compute a file's findings as a generator, so that the editor's requests can be served between steps.

    Every step yields an empty list except the last, which yields all the findings.
    """
    project.dictionary  # noqa: B018 - its faults are the project's, and no finding about this file.
    diagnostics: list[Diagnostic] = []
    try:
        if path.suffix == ".feature":
            diagnostics = _in_feature(project, path)
        elif ledger_identity(path):
            diagnostics = _in_ledger(project, path)
        elif prd := project.prd(path):
            for step in _in_prd(project, path, prd, require_features):
                diagnostics += step
                yield []
    except InputError as error:
        ours = named or _is_ours(project, path)
        cause = str(error).removeprefix(f"{shown(path)}: ")
        diagnostics = [Diagnostic(Code.MALFORMED_FILE, Span(0, 0, 0), cause)] if ours else []
    yield with_severities(project, path, [*diagnostics, *of_reviews(project, path)])


def with_severities(project: Project, path: Path, diagnostics: Iterable[Diagnostic]) -> list[FileDiagnostic]:
    """Give a file's diagnostics the project's severities, and sort by place those that are not turned off."""
    configured, found = project.settings.uclens.severity, []
    for diagnostic in diagnostics:
        if (severity := configured.get(diagnostic.code) or diagnostic.code.severity) != "off":
            found.append(FileDiagnostic(path, diagnostic, severity))
    return sorted(found, key=lambda finding: (finding.diagnostic.span.line, finding.diagnostic.span.start))


def _is_ours(project: Project, path: Path) -> bool:
    """Tell whether an unreadable file is one that uclens handles, and so should be reported.

    This is judged by the file's path and by whatever part of it can be read.
    """
    if path.suffix == ".feature":
        return not is_another_tools(path, project.root)
    return path.suffix.lower() not in MARKDOWN or project.may_hold_requirements(path)


def of_reviews(project: Project, path: Path) -> Iterator[Diagnostic]:
    """Report the open findings of reviews that quote a file."""
    # Any other file that cannot be read has a finding of its own.
    with suppress(InputError):
        for prd_path, prd in prds_behind(project, path) if review_files(project) else ():
            try:
                ReviewFile(project, prd_path, prd).findings()
            except InputError as error:
                if path == prd_path:
                    yield Diagnostic(Code.MALFORMED_FILE, Span(0, 0, 0), str(error))
                continue
            for located in open_findings(project, prd_path, prd, quoting=path):
                yield from review_finding(located, path)


def _in_prd(
    project: Project, path: Path, prd: Document, require_features: bool
) -> Iterator[Iterable[Diagnostic]]:
    """Check a PRD: one step for each kind of fault, and one for each use case."""
    if prd.refusal:
        yield [Diagnostic(Code.MALFORMED_FILE, Span(prd.refusal_line, 0, 0), f"{path.name}: {prd.refusal}")]
        return
    for use_case, other_path, other in project.rivals(path, prd):
        message = defined_twice(other, project.relative(other_path))
        yield [Diagnostic(Code.DUPLICATE_ID, id_span(prd, use_case.first), message)]
    for platform, ids in uncovered_design(project, path, prd).items():
        message = _("No {platform} feature covers {ids} of the design spec.")
        span = whole_line(prd.lines, prd.outline.title_line)
        yield [
            Diagnostic(
                Code.UNCOVERED_DESIGN_ITEM, span, message.format(platform=platform, ids=", ".join(ids))
            )
        ]
    yield from document_checks.document_checks(
        prd,
        complexity(prd, project.settings.uclens),
        project.dictionary,
        partial(_has_a_prd, project),
        partial(_resemblance, project, path, prd),
    )
    designs = dict(filter(None, (project.design_spec(path, prd, name) for name in PLATFORMS)))
    for design_path, design in designs.items():
        yield document_checks.design_spec_outdated(prd, design_path.name, design)
    # Until a repeated id is mended, it is unknown which section its features are for.
    repeated = prd.repeated_use_cases
    for use_case in prd.all_use_cases:
        refs, span = existing_refs(project, path, prd, use_case), whole_line(prd.lines, use_case.first)
        statuses = {ref.platform: status for ref in refs if (status := ref.status())}
        for platform, status in statuses.items() if use_case not in repeated else ():
            yield feature_checks.stale_feature(status, platform, span)
            if status.feature.has_a_contradiction:
                yield link_checks.in_prd(project, prd, use_case, status)
        if require_features and not refs and _needs_a_feature(project, path, prd, use_case):
            yield [Diagnostic(Code.NO_FEATURE, span, _("{id} has no feature.").format(id=use_case.id))]
        elif require_features and statuses and all(status.feature.has_drafts for status in statuses.values()):
            message = _("{id} still has scenarios that are offline drafts.")
            yield [Diagnostic(Code.OFFLINE_DRAFT, span, message.format(id=use_case.id))]


def _needs_a_feature(project: Project, path: Path, prd: Document, use_case: UseCase) -> bool:
    """Tell whether a use case must have a feature. General requirements need none if others cover them."""
    return not prd.is_general(use_case) or not all(
        own.sources for own in general_verdicts(project, path, prd).values()
    )


def _has_a_prd(project: Project, ticket: str) -> bool:
    prds = project.readable_prds(list(project.index.naming(ticket)))
    return any(prd.ticket.casefold() == ticket.casefold() for _path, prd in prds)


def _resemblance(project: Project, path: Path, prd: Document, section: UseCase) -> int:
    """Score how closely a use case's section matches the features that have its id, summed over platforms.

    When two sections have the same id, the score shows which one the features were written for.
    """
    features = filter(None, (ref.feature() for ref in existing_refs(project, path, prd, section)))
    return sum(resemblance(feature, prd, section) for feature in features)


def questions_in(project: Project, path: Path) -> list[FileDiagnostic]:
    """Report the open questions of a PRD's features, each at its place in the PRD.

    `check` does not, as it names each question once, in its feature.
    """
    if not (prd := project.readable_prd(path)):
        return []
    diagnostics = (
        feature_checks.open_question_in_prd(asked.text, asked.use_case.id, whole_line(prd.lines, asked.line))
        for asked in questions_of(refs_of_prd(project, path, prd))
        if not asked.is_answered
    )
    return with_severities(project, path, diagnostics)


def _in_feature(project: Project, path: Path) -> list[Diagnostic]:
    # Features that trace to no use case belong to another tool, unless they lie where ours do.
    is_in_place = "bdd" in path.parts[-3:]
    if not (is_in_place or identity(path, project.workspace.read(path) or "")[0]):
        return link_checks.in_tests(project).get(path, [])
    feature = project.workspace.parsed(path, read_feature)
    if feature is None or not (feature.uc_id or is_in_place):
        return []
    ref = ref_of_feature(project, path)
    if feature.diagnostics or not feature.uc_id:
        return feature.diagnostics
    if now := moved_to(project, path, feature):
        return [feature_checks.moved_use_case(feature, now)]
    if ref is None:
        is_orphan = project.index.whole and not has_an_unread_prd(project, path, feature.uc_id)
        return [feature_checks.orphaned_feature(feature)] if is_orphan else []
    ledger = project.workspace.readable(ref.ledger_path, read_ledger)
    status = ref.status() or feature_status(feature, ref.goals())
    diagnostics = feature_checks.feature_diagnostics(status, ref.platform, ledger, project.dictionary)
    diagnostics += link_checks.in_feature(project, status)
    diagnostics += _unnoticed_values(ref, status)
    first = project.index.features_of(ref.prd_path, feature.uc_id).get(ref.platform, path)
    if first != path and ref.platform:
        message = _("{path} is the feature of this use case and platform already.").format(
            path=project.relative(first)
        )
        return [Diagnostic(Code.DUPLICATE_ID, whole_line(feature.lines, feature.trace["id"][0]), message)]
    return diagnostics


def _unnoticed_values(ref: FeatureRef, status: FeatureStatus) -> Iterator[Diagnostic]:
    """Warn on the steps that a probe found to pass with a wrong value, unless they are pending now."""
    committed = ref.project.records.probes().committed
    if committed and any((ref.platform, own.expectation) in committed for own in status.feature.scenarios):
        verdicts = ref.verdicts()
        for scenario, state in verdicts.probes.items():
            if not is_pending(verdicts.evidence[scenario]):
                yield from unnoticed_value(status.feature, scenario, state.probed)


def records_code(project: Project, path: Path) -> bool:
    """Tell whether a file is a ledger that names code or tests. Only such a file's findings need the code."""
    ledger = project.workspace.readable(path, read_ledger) if ledger_identity(path) else None
    return bool(ledger and any(row.get("implemented_by") or row.get("test_count") for row in ledger.rows))


def _in_ledger(project: Project, path: Path) -> list[Diagnostic]:
    ledger = project.workspace.parsed(path, read_ledger)
    if ledger is None or ledger.diagnostics:
        return list(ledger.diagnostics) if ledger else []
    lines = (project.workspace.read(path) or "").split("\n")
    found = [feature_checks.orphaned_ledger(ledger, lines)] if is_stranded(project, path) else []
    found += feature_checks.unknown_result(ledger, lines)
    if not records_code(project, path):
        return found
    ref = ref_of_ledger(project, path)
    feature, code = (ref.feature(), ref.code()) if ref else (None, None)
    if code:
        found += feature_checks.missing_code(ledger, lines, code)
    return [*found, *feature_checks.orphaned_code(ledger, lines, feature)]
