"""Names the automated tests that a scenario's pass rests on."""

from collections.abc import Iterator
from typing import NamedTuple

from uclens.features.feature import Scenario
from uclens.report.model import FeatureReport
from uclens.results.definitions import SEPARATOR
from uclens.results.evidence import FeatureEvidence, Ran
from uclens.results.facts import changed_since
from uclens.results.links import file_of, runs_of_test
from uclens.results.runs import Test
from uclens.workspace.project import Project


class PassedTest(NamedTuple):
    """A test that passed on this code."""

    name: str
    place: str = ""
    """Its file and line, as far as they are known."""


def passed_tests(feature: FeatureReport) -> dict[Scenario, list[PassedTest]]:
    """List the tests of each scenario that passes by a test. Only runs on this machine name any."""
    scenarios = list(filter(feature.verdicts.passes_by_a_test, feature.verdicts.scenarios))
    if not (scenarios and feature.status):
        return {}
    evidence, project = feature.ref.evidence(feature.status, feature.ref.ledger()), feature.ref.project
    found = {}
    for scenario in scenarios:
        tests = dict(_own_tests(project, evidence, scenario)) | dict(_linked_tests(evidence, scenario))
        found[scenario] = list(tests.values())
    return found


def _own_tests(
    project: Project, evidence: FeatureEvidence, scenario: Scenario
) -> Iterator[tuple[str, PassedTest]]:
    """Yield the tests that ran the scenario, or that name it or are tagged for it, each with its key."""
    runs = evidence.owner.runs_of(scenario, evidence.records.runs())
    runs = [pair for pair in runs if not changed_since(evidence.status, scenario, pair[1].subject.wording)]
    sites = evidence.code.sites("verifies", scenario.number) if evidence.code else []
    for test in _passes(evidence, runs):
        if not test.sources:
            yield test.label, PassedTest(test.label)
        for key in test.sources:
            place, name = file_of(key), key.rpartition(SEPARATOR)[2]
            tags = [site for site in sites if name in (site.method, site.title)]
            lines = [site.line for site in tags if project.relative(site.path) == place]
            yield key, PassedTest(_name_in(key), f"{place}:{lines[0] + 1}" if len(lines) == 1 else place)


def _linked_tests(evidence: FeatureEvidence, scenario: Scenario) -> Iterator[tuple[str, PassedTest]]:
    """Yield the linked tests that prove the whole scenario, each with its key."""
    records = evidence.records
    for state in evidence.links(scenario):
        if state.stands_as("proves"):
            key = state.link.test
            if _passes(evidence, runs_of_test(key, records.test_file(file_of(key)), records.runs().all)):
                yield key, PassedTest(_name_in(key), state.place)


def _passes(evidence: FeatureEvidence, runs: Ran) -> list[Test]:
    """List the tests that passed on this code. Where the code lies elsewhere, only the last day's count."""
    code, passes = evidence.records.code(), list[Test]()
    for run, tested in runs:
        is_recent = run.has_code or run.day == runs[-1][0].day
        if code and is_recent and not tested.is_too_old and code.was_tested_by(run, evidence.service):
            passes += (test for test in tested.tests if test.outcome == "pass")
    return passes


def _name_in(key: str) -> str:
    return key.partition(SEPARATOR)[2]
