"""`check`: every finding about a file. The editor's diagnostics are these same findings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from uclens.checks import documents as document_checks
from uclens.checks import features as feature_checks
from uclens.checks.thresholds import complexity
from uclens.diagnostics import Problem, Span, whole_line
from uclens.errors import InputError
from uclens.features.status import standing_of
from uclens.formats.documents.document import Prd
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.ledger import read_ledger
from uclens.formats.platforms import PLATFORMS
from uclens.formats.settings import Severity
from uclens.i18n import _
from uclens.project.feature_ref import existing_targets, target_of_feature, target_of_ledger
from uclens.project.files import shown
from uclens.project.index import MARKDOWN, ledger_identity
from uclens.project.project import Project, Projects
from uclens.runs.selection import expand

_ERRORS = ("malformed-", "duplicate-id", "gherkin-syntax", "orphaned-code", "no-feature", "offline-draft")
_INFORMATION = ("too-many-use-cases", "prd-too-long", "open-question")


@dataclass(frozen=True, slots=True)
class Finding:
    path: Path
    problem: Problem
    severity: Severity


def check(projects: Projects, paths: Sequence[Path], *, require_features: bool = False) -> list[Finding]:
    """A PRD that is named brings its features along, and a feature its ledger."""
    queue = expand(projects, paths, (*MARKDOWN, ".feature"))
    for folder in (path for path in paths if path.is_dir()):
        project = projects.of_folder(folder)
        ledgers = project.index.ledgers(project.trace_dir).values()
        queue += [path for same in ledgers for path in same if path.is_relative_to(folder)]
    found: dict[Path, list[Finding]] = {}
    named = set(paths)
    for path in queue:
        if path not in found:
            project = projects.of(path)
            project.index.complete()
            found[path] = findings(project, path, require_features=require_features, named=path in named)
            queue += _related(project, path)
    return [finding for path in sorted(found) for finding in found[path]]


def _related(project: Project, path: Path) -> list[Path]:
    with suppress(InputError):
        if path.suffix == ".feature":
            target = target_of_feature(project, path)
            return [target.ledger_path] if target else []
        if prd := project.prd(path):
            return [
                found for one in prd.use_cases for found in project.index.features_of(path, one.id).values()
            ]
    return []


def findings(
    project: Project, path: Path, *, require_features: bool = False, named: bool = True
) -> list[Finding]:
    """Raises `InputError` if the project's settings or dictionary cannot be used."""
    configured = project.settings.uclens.severity
    project.dictionary  # noqa: B018 - its faults are the project's, and no finding about this file.
    try:
        if path.suffix == ".feature":
            problems = _in_feature(project, path)
        elif ledger_identity(path):
            problems = _in_ledger(project, path)
        else:
            prd = project.prd(path)
            problems = list(_in_prd(project, path, prd, require_features)) if prd else []
    except InputError as error:
        # Markdown that cannot be read may be anything, unless it lies among the specs.
        ours = named or path.suffix not in MARKDOWN or path.is_relative_to(project.specs_dir)
        problems = [
            Problem("malformed-file", Span(0, 0, 0), str(error).removeprefix(f"{shown(path)}: "))
        ] * ours
    found = (
        Finding(path, problem, configured.get(problem.code) or _severity(problem.code))
        for problem in problems
    )
    return sorted(
        (one for one in found if one.severity != "off"),
        key=lambda one: (one.problem.span.line, one.problem.span.start),
    )


def _severity(code: str) -> Severity:
    return "error" if code.startswith(_ERRORS) else "information" if code in _INFORMATION else "warning"


def _in_prd(project: Project, path: Path, prd: Prd, require_features: bool) -> Iterator[Problem]:
    if prd.refusal:
        yield Problem("malformed-file", Span(0, 0, 0), f"{path.name}: {prd.refusal}")
        return
    yield from document_checks.prd_problems(prd, complexity(prd, project.settings.uclens), project.dictionary)
    for design_path, design in dict(
        filter(None, (project.design_spec(path, prd, name) for name in PLATFORMS))
    ).items():
        yield from document_checks.design_spec_outdated(prd, design_path.name, design)
    for use_case in prd.use_cases:
        span, drafts = whole_line(prd.lines, use_case.first), []
        targets = existing_targets(project, path, prd, use_case)
        for target in targets:
            # A feature that cannot be read has a finding of its own.
            with suppress(InputError):
                if standing := target.standing():
                    yield from feature_checks.stale_feature(standing, target.platform, span)
                    drafts.append(any(map(standing.feature.is_draft, standing.feature.scenarios)))
        if require_features and not targets:
            yield Problem("no-feature", span, _("{id} has no feature.").format(id=use_case.id))
        elif require_features and drafts and all(drafts):
            yield Problem("offline-draft", span, _("{id} has only an offline draft.").format(id=use_case.id))


def _in_feature(project: Project, path: Path) -> list[Problem]:
    feature = project.files.parsed(path, read_feature)
    # Features that trace to no use case belong to another tool, unless they lie where ours do.
    if feature is None or not (feature.uc_id or "bdd" in path.parts[-3:]):
        return []
    target = target_of_feature(project, path)
    if feature.problems or not feature.uc_id:
        return feature.problems
    if target is None:
        return [feature_checks.orphaned_feature(feature)] if project.index.whole else []
    ledger = None
    with suppress(InputError):
        ledger = target.ledger()
    standing = standing_of(feature, target.needs())
    problems = feature_checks.feature_problems(standing, target.platform, ledger, project.dictionary)
    first = project.index.features_of(target.prd_path, feature.uc_id).get(target.platform, path)
    if first != path and target.platform:
        message = _("{path} is the feature of this use case and platform already.").format(
            path=project.relative(first)
        )
        return [Problem("duplicate-id", whole_line(feature.lines, feature.trace["id"][0]), message)]
    return problems


def _in_ledger(project: Project, path: Path) -> list[Problem]:
    ledger = project.files.parsed(path, read_ledger)
    if ledger is None or ledger.problems:
        return list(ledger.problems) if ledger else []
    if not any(row.get("implemented_by") for row in ledger.rows):
        return []
    feature = None
    with suppress(InputError):
        target = target_of_ledger(project, path)
        feature = target.feature() if target else None
    return list(feature_checks.orphaned_code(ledger, (project.files.read(path) or "").split("\n"), feature))
