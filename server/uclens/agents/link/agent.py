"""Asks a model which tests prove some scenarios, checks its quotes, and files the links that hold."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from uclens.agents.external import ExternalRequest, Handle
from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob
from uclens.agents.link.assignment import Asked, Assignment, Question, flagged_drafts
from uclens.agents.link.candidates import Candidate
from uclens.agents.llm.cost import Usage
from uclens.agents.llm.request import Closed, Request, prompt, read_json, tagged
from uclens.agents.writer import put
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.secrets import masked
from uclens.base.text import digest, one_line
from uclens.features.feature import Feature, Scenario
from uclens.features.ledger_rows import updated
from uclens.features.links import Link
from uclens.features.stamp import as_stored, with_flags, with_links
from uclens.features.status import FeatureStatus
from uclens.results.definitions import Statement
from uclens.results.ledger_cells import with_results, without_runs
from uclens.results.links import fingerprint_of, flow_of, quoted_statements, scenario_fingerprint
from uclens.workspace.feature_ref import FeatureRef, keep_typed_results

_LONGEST_QUOTE, _LONGEST_STORY = 200, 1_500
_MOST_PARTIAL = 5
_TOKENS_FOR_A_SCENARIO = 300


class NewLink(Closed):
    """What one test shows of one scenario."""

    scenario: str
    test: str
    quotes: list[str]
    note: str
    relation: Literal["proves", "partly", "contradicts"]


class Reply(Closed):
    """The links of one use case."""

    links: list[NewLink]


def link_request(assignment: Assignment, fault: str = "") -> Request:
    """Build the request for an assignment. `fault` is why the last reply could not be read."""
    ids = ", ".join(question.scenario.id for question in assignment.questions)
    task = f"Find the tests that prove, partly prove or contradict {ids}."
    parts = [
        tagged("feature", "\n".join(_scenarios(assignment))),
        tagged("existing_tests", "\n".join(_tests(assignment))),
        tagged("task", f"{task}\nYour last reply was of no use: {fault}" if fault else task),
    ]
    message = {"role": "user", "content": "".join(parts).strip()}
    return Request(prompt("link", "link"), "", [message], 16_000, Reply.model_json_schema())


def _scenarios(assignment: Assignment) -> Iterator[str]:
    ref, feature = assignment.ref, assignment.status.feature
    yield f"# {ref.prd.outline.title or ref.prd.ticket}: {ref.use_case.name}"
    if not assignment.status.goals.are_general:
        yield ref.prd.line_range(ref.use_case.first, ref.use_case.last).narrative()[:_LONGEST_STORY]
    for question in assignment.questions:
        scenario = question.scenario
        yield f"\n## {scenario.id}{' (a draft)' if feature.is_the_drafters(scenario) else ''}"
        yield from (f"Requirement {goal.id}: {goal.text}" for goal in question.requirements)
        parts = [(own.first, own.last) for own in scenario.backgrounds] + [(scenario.line, scenario.last)]
        yield from (textwrap.dedent("\n".join(feature.lines[first : last + 1])) for first, last in parts)


def _tests(assignment: Assignment) -> Iterator[str]:
    for file, tests in groupby(assignment.tests.items(), lambda entry: entry[1].file):
        yield f"\n# File {file.name}\n{file.set_up}"
        for test_id, test in tests:
            failure = "" if test.failure is None else f"Failing: {test.failure}\n"
            yield f"\n## {test_id}{test.names}\n{failure}{test.source}"


def what_is_asked(assignment: Assignment) -> str:
    """Fingerprint an assignment, so that a reply is refused once its scenarios or tests have changed."""
    return digest(link_request(assignment).prompt, 10)


def link_handout(assignment: Assignment, path: str, *, force: bool, fault: str = "") -> ExternalRequest:
    """Build the request for an outside assistant. `path` leads to the document, where its id does not."""
    ref = assignment.ref
    handle = Handle("link", ref.use_case.id, ref.platform, what_is_asked(assignment), force, path=path)
    return ExternalRequest(handle, [ref.use_case.id], [], link_request(assignment, fault))


def estimate(assignment: Assignment, model: str) -> Usage:
    output = _TOKENS_FOR_A_SCENARIO * len(assignment.questions)
    return Usage(model, fresh=link_request(assignment).tokens, output=output)


class Found(NamedTuple):
    """A link that passed the checks."""

    link: Link
    test: Candidate
    line: int
    """The line of its first assertion, in the test's file."""


@dataclass
class Checked:
    """A reply's links by the question that they answer, and the reason for each that was dropped."""

    assignment: Assignment
    text: str
    found: list[tuple[Question, list[Found]]] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


def check_reply(text: str, assignment: Assignment) -> Checked:
    """Read a reply, and keep the links whose quotes are in their tests. Raises `UnreadableReply`."""
    checked, links = Checked(assignment, text), read_json(text, Reply).links
    for question in assignment.questions:
        own = [new for new in links if new.scenario.strip().upper().split("-")[-1] == question.scenario.id]
        links = [new for new in links if new not in own]
        checked.found.append((question, _checked(own, question, checked)))
    message = _("a link of {id} was dropped: that scenario was not asked about")
    checked.dropped += [message.format(id=_short(new.scenario)) for new in links]
    return checked


def _checked(links: list[NewLink], question: Question, checked: Checked) -> list[Found]:
    """Return those of one scenario's links that hold, one for each test, and note the others in `checked`."""
    rejected = {link.test for link in _rejections(question.scenario, question.fingerprint)}
    by_test: dict[str, Found] = {}
    is_whole = True
    # Of two things that are said of one test, the worse counts.
    for new in sorted(links, key=lambda new: ("contradicts", "partly", "proves").index(new.relation)):
        test = checked.assignment.tests.get(new.test.strip().upper())
        found = _found(new, test, question) if test else None
        if test and found and test.key not in rejected:
            by_test.setdefault(test.key, found)
            continue
        is_whole &= new.relation != "proves"
        if not found:
            message = _("a link of {id} was dropped: its quote is not in “{test}”, or that test did not run")
            name = test.key if test else _short(new.test)
            checked.dropped.append(message.format(id=question.scenario.id, test=name))
    kept = sorted(by_test.values(), key=lambda own: own.link.relation == "partly")
    # The proofs may have been meant to hold only together.
    if not is_whole:
        kept = [_as_partial(own) if own.link.relation == "proves" else own for own in kept]
    partial = [own for own in kept if own.link.relation == "partly"]
    return [own for own in kept if own not in partial[_MOST_PARTIAL:]]


def _as_partial(found: Found) -> Found:
    return found._replace(link=replace(found.link, relation="partly"))


def _found(new: NewLink, test: Candidate, question: Question) -> Found | None:
    """Make a link of what a model proposed, or return None unless each of its quotes is in the test."""
    statements = test.file.content.statements_of(test.key)
    places = [quoted_statements(quote, statements) for quote in new.quotes]
    if not (places and all(places)):
        return None
    quoted: dict[Statement, None] = {}
    for own in places:
        quoted |= dict.fromkeys(own)
    link = Link(
        new.relation,
        test.key,
        _short(" … ".join(new.quotes)),
        "" if new.relation == "proves" else _short(new.note),
        question.fingerprint,
        tuple(map(fingerprint_of, quoted)),
        flow_of(statements),
    )
    return Found(link, test, places[0][0].line)


def _short(text: str) -> str:
    """Make a model's text fit for a comment: on one line, without secrets, and not too long."""
    text = one_line(masked(text[: _LONGEST_QUOTE * 100]))
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"


def _rejections(scenario: Scenario, fingerprint: str) -> list[Link]:
    """List the links that a person has rejected for a scenario's present text."""
    links = (link for _line, link in scenario.links)
    return [link for link in links if link.relation == "unrelated" and link.scenario == fingerprint]


class LinkJob(FeatureJob):
    """Tracks the search for the tests of one feature."""

    def __init__(self, ref: FeatureRef, rerun: str, assignments: list[Assignment]) -> None:
        super().__init__(ref, rerun)
        self.assignments = assignments
        self.answers: list[Checked] = []

    def take(self, checked: Checked) -> None:
        self.answers.append(checked)
        self.result.warnings += checked.dropped

    @property
    def found(self) -> list[tuple[Question, list[Found]]]:
        pairs = []
        for checked in self.answers:
            pairs += checked.found
        return pairs

    def status(self) -> FeatureStatus:
        """Read the feature again, and compare it with its use case."""
        self.ref.load()
        if (status := self.ref.status()) is None:
            raise InputError(self.ref.fault() or _("the feature changed as the run began; run it again"))
        return status

    def linked(self, status: FeatureStatus) -> Feature:
        """Return the feature with the new links. A scenario that has changed since it was asked gets none.

        A draft that waited for review has had it, in the model's reading and the person's consent.
        """
        evidence, links = self.ref.evidence(status, self.ref.ledger()), {}
        answers = {(question.scenario.id, question.fingerprint): found for question, found in self.found}
        for scenario in status.feature.scenarios:
            fingerprint = scenario_fingerprint(status, scenario)
            if (found := answers.get((scenario.id, fingerprint))) is not None:
                new = {own.link.test: own.link for own in found}
                # Silence does not settle a contradiction.
                standing = (own.link for own in evidence.links(scenario) if own.stands_as("contradicts"))
                kept = [link for link in standing if link.test not in new]
                links[scenario] = [*_rejections(scenario, fingerprint), *kept, *new.values()]
        settled = {scenario.number for scenario in flagged_drafts(status.feature) if scenario in links}
        feature = with_links(status.feature, links)
        reasons = {own.number: note.remark for own, note in feature.flagged() if own.number not in settled}
        feature = with_flags(feature, reasons) if settled else feature
        return feature if feature is status.feature else as_stored(feature, slim=self.ref.prd.is_foreign)


async def file_links(job: LinkJob, frontend: Frontend) -> None:
    """Write a job's links into its feature, and their results into the ledger. The caller holds the lock."""
    ref, before = job.ref, job.status()
    keep_typed_results(ref, before.feature, ref.load_ledger())
    await put(job, frontend, ref.feature_path, job.linked(before).text)
    if job.artifacts and not ref.project.workspace.is_unsaved(ref.feature_path):
        await _show_results(job, frontend, before.feature)
    likeliest = Asked.about(ref).likeliest
    for question, found in job.found:
        # A linked test leads the ranking from now on, wherever it stood.
        likeliest[question.fingerprint] = question.likeliest | dict(own.test.fingerprints for own in found)
    present = {scenario_fingerprint(before, scenario) for scenario in before.feature.scenarios}
    Asked(likeliest={key: own for key, own in likeliest.items() if key in present}).save(ref)


async def _show_results(job: LinkJob, frontend: Frontend, before: Feature) -> None:
    """Have the ledger show the results of the linked tests, and no longer those of tests that lost a link."""
    ref, status, today = job.ref, job.status(), date.today().isoformat()
    evidence = ref.evidence(status, ref.load_ledger())
    cleared = {}
    for old, new in zip(before.scenarios, status.feature.scenarios, strict=True):
        is_relinked = {link for _line, link in old.links} - {link for _line, link in new.links}
        if is_relinked and (row := evidence.rows.get(new.number)) and not evidence.is_tagged(new):
            cleared[row.number] = without_runs(row)
    code = ref.project.records.code()
    ledger = with_results(
        ref.evidence(status, updated(evidence.ledger, cleared, today)),
        today,
        code if code and code.has_source else None,
    )
    if ledger != evidence.ledger:
        await put(job, frontend, ref.ledger_path, ledger.render())
