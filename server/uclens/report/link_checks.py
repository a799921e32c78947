"""Reports the links that have lapsed, and each contradiction: on its link, its requirement and its test."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.base.i18n import _
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Feature, Scenario
from uclens.features.goals import Goal
from uclens.features.status import FeatureStatus, few
from uclens.results.links import LinkState, file_of, link_states
from uclens.results.verdicts import why_contradicted
from uclens.workspace.feature_ref import FeatureRef, ref_of_feature
from uclens.workspace.index import Scan
from uclens.workspace.project import Project


class Contradiction(NamedTuple):
    """A test that asserts something else than a scenario, with the requirements that the scenario covers."""

    state: LinkState
    requirements: list[Goal]


def _links(project: Project, status: FeatureStatus) -> Iterator[tuple[Scenario, LinkState]]:
    for scenario in status.feature.scenarios if status.feature.has_links else ():
        yield from ((scenario, state) for state in link_states(status, scenario, project.records.test_file))


def _contradictions(project: Project, status: FeatureStatus) -> Iterator[Contradiction]:
    for scenario, state in _links(project, status):
        if state.stands_as("contradicts"):
            covered = (key for key, scenarios in status.covering.items() if scenario in scenarios)
            yield Contradiction(state, [status.goals.items[key] for key in covered])


def in_feature(project: Project, status: FeatureStatus) -> Iterator[Diagnostic]:
    for _scenario, state in _links(project, status):
        span = whole_line(status.feature.lines, state.comment)
        if state.stands_as("contradicts"):
            yield Diagnostic(
                Code.CONTRADICTING_TEST, span, why_contradicted(state), (_reject(status.feature, state),)
            )
        elif state.needs_renewing:
            fix = Fix(_("Link the tests again"), command="uclens.link")
            yield Diagnostic(Code.LAPSED_LINK, span, state.why_lapsed(), (fix,))


def _reject(feature: Feature, state: LinkState) -> Fix:
    start = feature.lines[state.comment].lower().index(state.link.relation)
    word = Span(state.comment, start, start + len(state.link.relation))
    return Fix(_("Reject this link: the test is about something else"), word, "unrelated")


def in_prd(project: Project, prd: Document, use_case: UseCase, status: FeatureStatus) -> Iterator[Diagnostic]:
    for state, requirements in _contradictions(project, status):
        items = prd.open_to(use_case)
        lines = [items[goal.id].first for goal in requirements if goal.id in items]
        for line in dict.fromkeys(lines or [use_case.first]):
            yield Diagnostic(Code.CONTRADICTING_TEST, whole_line(prd.lines, line), why_contradicted(state))


def in_tests(project: Project) -> dict[Path, list[Diagnostic]]:
    """Give the contradictions on the lines of their assertions, by the path of each test's file."""
    found: dict[Path, list[Diagnostic]] = {}
    whole = project.index.whole or Scan()
    for path in sorted(path for path, is_contradicted in whole.linked.items() if is_contradicted):
        ref = ref_of_feature(project, path)
        if ref and (status := ref.status()):
            for own in _contradictions(project, status):
                name = file_of(own.state.link.test)
                found.setdefault(project.root / name, []).append(_on_its_test(ref, status, name, own))
    return found


def _on_its_test(
    ref: FeatureRef, status: FeatureStatus, name: str, contradiction: Contradiction
) -> Diagnostic:
    state, requirements = contradiction
    span = whole_line(ref.project.records.test_file(name).text.split("\n"), state.line or 0)
    message = _("This contradicts {ids} of {path}.").format(
        ids=few(list(map(status.goals.name_of, requirements))) or ref.use_case.id,
        path=ref.project.relative(ref.prd_path),
    )
    return Diagnostic(Code.CONTRADICTING_TEST, span, f"{message} {state.link.note}".strip())
