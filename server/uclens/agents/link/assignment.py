"""Works out what to ask about a feature: which of its scenarios, and with which of the tests that ran."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from pydantic import BaseModel, ValidationError

from uclens.agents.code.sandbox import Confinement, Refusal
from uclens.agents.link.candidates import Candidate, Suite, SuiteFile, citations_of, within_budget
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.features.feature import Feature, Scenario
from uclens.features.goals import Goal
from uclens.features.reader import read_feature
from uclens.features.status import FeatureStatus
from uclens.results.evidence import FeatureEvidence
from uclens.results.links import file_of, runs_of_test, scenario_fingerprint
from uclens.results.runs import RecordedRun, combined
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import read_disk, replace_file, unwritable
from uclens.workspace.project import Project
from uclens.workspace.transaction import RUN_FOLDER, open_run_folder

MOST_SCENARIOS = 12
"""The most scenarios in one request. A longer feature takes several."""
_WATCHED, _REMEMBERED = 10, 20
"""A scenario is asked about again if one of its ten likeliest tests was not among its twenty likeliest."""


def suite_of(ref: FeatureRef) -> tuple[Suite, list[str]]:
    """Index the tests that passed or failed on a feature's present code, and that a model may be shown.

    Also return the files that are held back, as the code agent could not read them either.
    """
    project, runs = ref.project, ref.project.records.current_runs(ref.service)
    confinement = Confinement(project, ref.code_folder or project.root)
    keys: set[str] = set()
    for run in runs:
        keys.update(run.by_source)
    candidates: list[Candidate] = []
    protected = []
    for name, own in groupby(sorted(keys, key=lambda key: (file_of(key), key)), file_of):
        try:
            confinement.readable(name)
        except Refusal:
            protected.append(name)
            continue
        if project.workspace.is_unsaved(project.root / name):
            raise InputError(_("{path}: has unsaved edits, which no test has seen").format(path=name))
        file = SuiteFile(name, project.records.test_file(name))
        candidates += filter(None, (_candidate(key, file, runs) for key in own))
    return Suite(candidates, _linked_tests(project)), protected


def _linked_tests(project: Project) -> set[str]:
    keys: set[str] = set()
    for path in project.index.complete().linked:
        feature = project.workspace.readable(path, read_feature)
        for scenario in feature.scenarios if feature else ():
            keys.update(link.test for _line, link in scenario.links)
    return keys


def _candidate(key: str, file: SuiteFile, runs: list[RecordedRun]) -> Candidate | None:
    """Return a test with any failure of it, or None if it did not run, as in a file that does not load."""
    ran = runs_of_test(key, file.content, runs) if key in file.content.tests else []
    result = combined([pair for pair in ran if not all(test.is_whole for test in pair[1].tests)])
    if result is None or result.outcome == "not_run":
        return None
    return Candidate(key, file, result.note if result.outcome == "fail" else None)


class Asked(BaseModel):
    """What this machine remembers of the questions about one feature, so that none is paid for twice."""

    likeliest: dict[str, dict[str, str]] = {}
    """By a scenario's fingerprint, the `fingerprints` of its likeliest tests when it was last asked about."""
    replies: dict[str, str] = {}
    """The replies that nobody was there to accept, by the fingerprint of their request."""

    @classmethod
    def about(cls, ref: FeatureRef) -> "Asked":
        """Read what is remembered of a feature. A damaged file counts as none."""
        with suppress(ValidationError, InputError):
            return cls.model_validate_json(read_disk(ref.project.root / _name(ref), ref.project.root) or "{}")
        return cls()

    def save(self, ref: FeatureRef) -> None:
        path = ref.project.root / _name(ref)
        try:
            open_run_folder(ref.project.root)
            replace_file(ref.project.confine(path), self.model_dump_json().encode())
        except OSError as error:
            raise unwritable(path, error) from None


def _name(ref: FeatureRef) -> str:
    return f"{RUN_FOLDER}/asked-{digest(f'{ref.use_case.id} {ref.platform}', 12)}.json"


@dataclass(frozen=True)
class Question:
    """One scenario to find tests for."""

    scenario: Scenario
    fingerprint: str
    requirements: list[Goal]
    ranking: list[Candidate]
    """The tests that are linked to it, and then the likeliest of the others."""

    @property
    def likeliest(self) -> dict[str, str]:
        return dict(candidate.fingerprints for candidate in self.ranking[:_REMEMBERED])


@dataclass(frozen=True)
class Assignment:
    """All that one request is made from, and that its reply is checked against."""

    ref: FeatureRef
    status: FeatureStatus
    questions: list[Question]
    tests: dict[str, Candidate]
    """The tests that the model is shown, by the ids that it knows them by."""


def assign(ref: FeatureRef, status: FeatureStatus, suite: Suite, *, force: bool) -> list[Assignment]:
    """Divide a feature's open questions among as few requests as hold them. `force` asks all of them again.

    Each request keeps to one stretch of the feature, so that the reply to one leaves the others as they are.
    """
    evidence, asked = ref.evidence(status, ref.ledger()), Asked.about(ref)
    scenarios = status.feature.scenarios
    parts = math.ceil(len(scenarios) / MOST_SCENARIOS)
    by_part: dict[int, list[Question]] = defaultdict(list)
    for index, scenario in enumerate(scenarios):
        if _may_be_linked(evidence, scenario) and (force or not _is_proven(evidence, scenario)):
            question = _question(ref, status, scenario, suite)
            if force or _has_news(evidence, question, suite, asked):
                by_part[index * parts // len(scenarios)].append(question)
    assignments = []
    for questions in by_part.values():
        chosen = within_budget([question.ranking for question in questions])
        tests = {f"T{number}": candidate for number, candidate in enumerate(chosen, 1)}
        assignments.append(Assignment(ref, status, questions, tests))
    return assignments


def _may_be_linked(evidence: FeatureEvidence, scenario: Scenario) -> bool:
    """Tell whether a scenario is up to date and, unless it has links already, has no test of its own."""
    status, code = evidence.status, evidence.records.code()
    if not (scenario.number and scenario.has_outcome) or status.context or status.moved_under(scenario):
        return False
    own = code and evidence.of_its_own_tests(scenario, code)
    has_its_own = evidence.is_tagged(scenario) or (own and own.outcome != "not_run")
    return bool(scenario.links) or not has_its_own


def flagged_drafts(feature: Feature) -> list[Scenario]:
    """List the drafts that wait for review because what is said around their requirements has changed."""
    return [own for own, _note in feature.flagged() if own.cites and feature.is_the_drafters(own)]


def _is_in_doubt(evidence: FeatureEvidence, scenario: Scenario) -> bool:
    """Tell whether a scenario has a link that lapsed, or is a draft that waits for review."""
    has_lapsed = any(state.needs_renewing for state in evidence.links(scenario))
    return has_lapsed or scenario in flagged_drafts(evidence.status.feature)


def _is_proven(evidence: FeatureEvidence, scenario: Scenario) -> bool:
    has_proof = any(state.stands_as("proves") for state in evidence.links(scenario))
    return has_proof and not _is_in_doubt(evidence, scenario)


def _question(ref: FeatureRef, status: FeatureStatus, scenario: Scenario, suite: Suite) -> Question:
    goals = [status.goals.items[key] for key, covering in status.covering.items() if scenario in covering]
    steps = [text for _kind, text in scenario.steps if not text.startswith("TODO:")]
    own = "\n".join([scenario.name, *steps, *(" ".join(row) for row in scenario.examples)])
    context = "\n".join([ref.prd.ticket, ref.use_case.name, *(goal.text for goal in goals)])
    linked = [suite.by_key[link.test] for _line, link in scenario.links if link.test in suite.by_key]
    ranking = dict.fromkeys(linked + suite.ranked(own, context, citations_of(ref.use_case, goals)))
    return Question(scenario, scenario_fingerprint(status, scenario), goals, list(ranking))


def _has_news(evidence: FeatureEvidence, question: Question, suite: Suite, asked: Asked) -> bool:
    """Tell whether a scenario is new, is in doubt, or has a likely test that is new or edited.

    An edit to a test that is linked only to other scenarios was made for their sake.
    """
    known = asked.likeliest.get(question.fingerprint)
    if known is None or _is_in_doubt(evidence, question.scenario):
        return True
    own = {link.test for _line, link in question.scenario.links}
    for candidate in question.ranking[:_WATCHED]:
        key, source = candidate.fingerprints
        is_anothers = candidate.key in suite.linked and candidate.key not in own
        if key not in known or (known[key] != source and not is_anothers):
            return True
    return False
