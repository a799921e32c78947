"""Sums up the report model in totals, points and words, for the page and a pull request's summary alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten
from typing import Literal, NamedTuple

from uclens.base.errors import InputError
from uclens.base.i18n import _, ngettext
from uclens.documents.outline import UseCase
from uclens.features.feature import Scenario
from uclens.features.status import few, scenario_count
from uclens.report.model import FeatureReport, PrdReport, ProjectReport
from uclens.results.evidence import Evidence
from uclens.results.facts import Result
from uclens.results.reviews import HOLLOW, Located
from uclens.results.verdicts import (
    WORST_FIRST,
    RequirementVerdict,
    Verdict,
    cause_of,
    state_words,
    verdict_words,
    when,
)
from uclens.workspace.reviews import open_findings

Kind = Verdict | Literal["waived"]
Concern = Literal["failing", "undecided", "finding", "out-of-date", "not-covered", "not-run"]
KINDS: tuple[Kind, ...] = (*WORST_FIRST, "waived")
CONCERNS: tuple[Concern, ...] = ("failing", "undecided", "finding", "out-of-date", "not-covered", "not-run")
_LISTED: tuple[Concern | Kind, ...] = (*CONCERNS, "waived")
SIGNS: dict[Kind | Concern, str] = {
    "failing": "✕",
    "undecided": "?",
    "finding": "⚑",
    "out-of-date": "↻",
    "not-covered": "!",
    "not-run": "○",
    "passing": "✓",
    "waived": "–",
}
"""A sign for each kind, so that colour is never the only way to tell them apart."""
LONGEST_DETAIL = 900
"""The most characters of a point's detail that are shown. A reason, with a model's note and quote, fits."""
_LONGEST_FAILURE = 220


class Point(NamedTuple):
    """One item of the summary's lists: something that stands in the way of a release, or a waiver."""

    anchor: str
    place: str
    """The use case and platform that the point is about."""
    text: str
    details: tuple[str, ...] = ()


class ShownFinding(NamedTuple):
    """An open finding of a review, with the places that it is about."""

    anchor: str
    heading: str
    question: str
    quotes: list[tuple[str, str]]
    """Each quote's file and line, and its words."""
    scenarios: dict[str, str]
    """The id of each scenario that it quotes, by that scenario's anchor."""


class State(NamedTuple):
    """The one state of a use case on a platform, or of a use case that has no feature."""

    place: str
    verdict: Verdict
    headline: str
    feature: FeatureReport | None = None


@dataclass
class Summary:
    """A report's totals and points. A use case's requirement counts once for each platform with a feature."""

    report: ProjectReport
    totals: Counter[Kind] = field(default_factory=Counter)
    points: dict[Concern | Kind, list[Point]] = field(default_factory=lambda: {kind: [] for kind in _LISTED})
    evidence: list[tuple[str, Evidence]] = field(default_factory=list)
    """All the evidence in the report, each piece with its scenario's id."""
    by_hand: list[Result] = field(default_factory=list)
    """The oldest manual pass of each requirement that passes only with the help of one."""
    probed: Counter[bool] = field(default_factory=Counter)
    """How many scenarios pass by a test, by whether a probe showed that test able to fail."""
    has_probes: bool = False
    """Whether any scenario was probed on this code."""
    unread: int = 0
    """How many sentences with must or shall lie outside every requirement."""
    findings: dict[Path, list[ShownFinding]] = field(default_factory=dict)
    """The open findings of each PRD's review, by the PRD's path."""
    findings_on: dict[str, list[ShownFinding]] = field(default_factory=dict)
    """The same findings, by the anchor of each scenario that they quote."""
    unread_reviews: list[str] = field(default_factory=list)
    """For each review whose findings could not be read, the cause."""

    @property
    def lists(self) -> list[tuple[Concern | Kind, list[Point]]]:
        """Give the lists of points that are not empty, each with its kind, the worst first."""
        return [(kind, points) for kind, points in self.points.items() if points]

    @property
    def answer(self) -> str:
        """The headline. A review's findings are a model's opinion, so they qualify it but shut no gate."""
        gate, questions, count = self.report.gate, len(self.points["undecided"]), len(self.points["finding"])
        if gate.is_ready and count and not (gate.part or questions):
            message = ngettext(
                "Everything passes, but {count} review finding is open",
                "Everything passes, but {count} review findings are open",
                count,
            )
            return message.format(count=count)
        return gate.describe(questions)

    @property
    def mood(self) -> Kind | Concern:
        """Give the kind whose colour and sign the headline has. Only a plain yes is green."""
        if not self.report.gate.is_ready:
            return "failing"
        return "undecided" if self.points["undecided"] or self.points["finding"] else "passing"

    @property
    def states(self) -> list[tuple[str, str]]:
        """Give each use case and platform that does not pass, with its state, the worst first."""
        found = []
        for prd in self.report.prds:
            for use_case, features in () if prd.change in self.report.gate.open_changes else prd.use_cases:
                found += states_of(use_case, features)
        found.sort(key=lambda state: WORST_FIRST.index(state.verdict))
        return [(state.place, state.headline) for state in found if state.verdict != "passing"]

    @property
    def tally(self) -> str:
        counted = self.totals.total() - self.totals["waived"]
        message = _("Requirements that pass: {passing} of {count}. Open questions: {questions}.")
        # With none, nothing is said of findings: there may never have been a review.
        if findings := len(self.points["finding"]):
            message = _(
                "Requirements that pass: {passing} of {count}. Open review findings: {findings}. "
                "Other open questions: {questions}."
            )
        questions = len(self.points["undecided"])
        return message.format(
            passing=self.totals["passing"], count=counted, questions=questions, findings=findings
        )

    @property
    def strays(self) -> str:
        """Say how many failed tests belong to no scenario, and what follows from that."""
        count = len(self.report.gate.strays)
        message = ngettext(
            "{count} failing test belongs to no requirement. "
            "It changes no verdict, but the project is not ready until it passes.",
            "{count} failing tests belong to no requirement. "
            "They change no verdict, but the project is not ready until they pass.",
            count,
        )
        return message.format(count=count)

    @property
    def basis(self) -> list[str]:
        """Return the sentences that describe the evidence behind the release gate's answer.

        They say when the tests last ran, how many passes are manual or for other code, and which scenarios
        are blocked or flaky.
        """
        runs = [
            own.result
            for _id, own in self.evidence
            if own.result.is_automated and own.result.at and not own.lapse
        ]
        earlier = sum(own.lapse == "code" for _id, own in self.evidence)
        lines = [_("No test has run on this code here.")]
        if runs:
            lines = [_("The tests last ran: {when}.").format(when=when(max(runs, key=lambda run: run.order)))]
        if self.probed:
            message = _(
                "Optional: `uclens probe` finds Gherkin steps that accept a wrong value. "
                "Nothing was probed on this code; passes still count."
            )
            if self.has_probes:
                message = _(
                    "Scenarios that pass by a test: {count}. An optional probe confirmed that {able} of them "
                    "notice a wrong value."
                )
            lines.append(message.format(count=self.probed.total(), able=self.probed[True]))
        if earlier:
            lines.append(
                _("Scenarios that passed only earlier, on other code: {count}.").format(count=earlier)
            )
        if days := sorted(result.day or _("no date") for result in self.by_hand):
            message = _("Requirements that rest on people's passes: {count}, from {first} to {last}.")
            lines.append(message.format(count=len(days), first=days[0], last=days[-1]))
        blocked = [sc_id for sc_id, own in self.evidence if own.counts_as("blocked")]
        flaky = [sc_id for sc_id, own in self.evidence if own.counts_as("pass") and own.result.is_flaky]
        lines += [_("Blocked: {ids}.").format(ids=few(blocked))] if blocked else []
        lines += (
            [_("Flaky, as they failed and then passed on the same code: {ids}.").format(ids=few(flaky))]
            if flaky
            else []
        )
        if self.unread:
            message = _("Sentences with must or shall that lie outside every requirement: {count}.")
            lines.append(message.format(count=self.unread))
        for cause in self.unread_reviews:
            lines.append(_("A review's findings are left out: {cause}").format(cause=cause))
        if drafts := [own for own in self.report.prds if own.prd.status not in ("", "approved")]:
            names = few([f"{own.prd.ticket} ({own.prd.status})" for own in drafts])
            lines.append(_("PRDs that are not approved: {names}.").format(names=names))
        if changes := self.report.gate.open_changes:
            lines.append(_("Open changes, which this leaves out: {names}.").format(names=", ".join(changes)))
        return lines


def anchor(*names: str) -> str:
    return "-".join(filter(None, names)).replace(":", "-")


def anchor_of(feature: FeatureReport, name: str = "") -> str:
    return anchor(feature.use_case.id, feature.platform, name)


def describe(evidence: Evidence) -> str:
    """Say in one line how a scenario was tested, with what outcome, when, and why."""
    result = evidence.result
    words = {
        "pass": _("passed"),
        "fail": _("failed"),
        "blocked": _("blocked"),
        "not_run": _("not run"),
        "unclear": _("unclear"),
    }
    way = _("Automated test") if result.is_automated else _("Manual test")
    said = f"{way}: {words[result.outcome]}, {when(result)}"
    return " — ".join(filter(None, (said, cause_of(result))))


def summarise(report: ProjectReport) -> Summary:
    summary = Summary(report)
    for prd in report.prds:
        try:
            findings = findings_of(prd)
        except InputError as error:
            findings = []
            summary.unread_reviews.append(str(error))
        summary.findings[prd.path] = findings
        for finding in findings:
            for place in finding.scenarios:
                summary.findings_on.setdefault(place, []).append(finding)
        if prd.change in report.gate.open_changes:
            continue
        for finding in findings:
            quotes = tuple(f"{place}: “{text}”" for place, text in finding.quotes[:1])
            summary.points["finding"].append(Point(finding.anchor, finding.heading, finding.question, quotes))
        summary.totals += totals_of(prd)
        _add_general(summary, prd)
        for use_case, features in prd.use_cases:
            if not features:
                summary.points["not-covered"].append(
                    Point(use_case.id, place_of(use_case), _("No scenarios yet."))
                )
            for feature in features:
                _add(summary, feature)
        for item_id, text in prd.unassigned:
            details = (_("No use case has it."),)
            point = Point(prd.prd.ticket, prd.prd.ticket, f"{item_id}: {text}", details)
            summary.points["not-covered"].append(point)
    return summary


def totals_of(prd: PrdReport) -> Counter[Kind]:
    """Count a PRD's requirements by verdict: a general one once, and any other for each of its features."""
    totals = Counter(own.verdict for own in prd.general.values())
    totals["not-covered"] += len(prd.unassigned)
    for use_case, features in prd.use_cases:
        if not features:
            totals["not-covered"] += len(prd.requirements_of(use_case))
        for feature in features:
            requirements = feature.verdicts.requirements.values()
            totals.update(own.verdict for own in requirements if not own.goal.is_general)
    return totals


def states_of(use_case: UseCase, features: list[FeatureReport]) -> list[State]:
    if not features:
        return [State(place_of(use_case), "not-covered", state_words("not-covered", _("no feature yet")))]
    return [
        State(place_of(use_case, feature.platform), feature.verdicts.feature, feature.headline, feature)
        for feature in features
    ]


def findings_of(prd: PrdReport) -> list[ShownFinding]:
    """List the findings about a PRD that are neither dismissed nor ended: hollow tests first, and by place.

    Raises `InputError` if its stored review is damaged.
    """
    found = open_findings(prd.project, prd.path, prd.prd)
    found.sort(key=lambda own: (own.finding.kind != HOLLOW, own.places[0].source.name, own.places[0].stretch))
    return [_shown(prd, own) for own in found]


def _shown(prd: PrdReport, located: Located) -> ShownFinding:
    finding, quotes, scenarios = located.finding, [], {}
    features = {feature.ref.feature_path: feature for feature in prd.features}
    for quote, place in zip(finding.quotes, located.places, strict=True):
        quotes.append((f"{prd.project.relative(place.source.path)}:{place.stretch.first + 1}", quote.text))
        if place.scenario and (feature := features.get(place.source.path)):
            scenarios[anchor_of(feature, place.scenario.id)] = f"{feature.use_case.id}-{place.scenario.id}"
    return ShownFinding(
        anchor(prd.prd.ticket, finding.key), finding.heading, finding.question, quotes, scenarios
    )


def _add_general(summary: Summary, prd: PrdReport) -> None:
    """List the open edge cases, and the general requirements that no feature takes on."""
    ticket = prd.prd.ticket
    for key, own in prd.general.items():
        if not own.sources:
            summary.points["not-covered"].append(
                Point(anchor(ticket, key), ticket, f"{key}: {own.goal.text}")
            )
    summary.points["undecided"] += [Point(ticket, ticket, text) for _line, text in prd.prd.general.questions]
    summary.unread += len(prd.prd.unread_sentences)


def id_and_title(scenario: Scenario) -> str:
    """Give a scenario's title, after its id if it has one."""
    return f"{scenario.id} {scenario.name}" if scenario.number else scenario.name


def place_of(use_case: UseCase, platform: str = "") -> str:
    return f"{use_case.id}: {use_case.name}" + (f" ({platform})" if platform else "")


def _add(summary: Summary, feature: FeatureReport) -> None:
    requirements = feature.verdicts.requirements.values()
    place = place_of(feature.use_case, feature.platform)
    for concern, name, text, details in _points(feature):
        summary.points[concern].append(Point(anchor_of(feature, name), place, text, details))
    for own in (own for own in requirements if own.verdict == "waived"):
        waiver = Point(anchor_of(feature, own.goal.id), place, _worded(own), (own.reason,))
        summary.points["waived"].append(waiver)
    evidence, probes = feature.verdicts.evidence, feature.verdicts.probes
    summary.has_probes |= any(state.is_on_this_code for state in probes.values())
    for scenario in filter(feature.verdicts.passes_by_a_test, evidence):
        # A probe cannot try a linked test, which runs none of the scenario's steps.
        if scenario in probes or not feature.verdicts.is_linked_as(scenario, "proves"):
            summary.probed[scenario in probes and probes[scenario].is_able_to_fail] += 1
    for scenario, found in evidence.items():
        summary.evidence += [(f"{feature.use_case.id}-{scenario.id}", own) for own in found]
    for own in (own for own in requirements if own.verdict == "passing"):
        passes = [_first_pass(evidence[scenario]) for scenario in own.scenarios]
        if manual := [result for result in passes if not result.is_automated]:
            summary.by_hand.append(min(manual, key=lambda result: result.day))


def _first_pass(evidence: list[Evidence]) -> Result:
    return next(own.result for own in evidence if own.counts_as("pass"))


def _worded(own: RequirementVerdict) -> str:
    return f"{own.goal.id}: {own.goal.text}"


def _name_in(feature: FeatureReport, scenario: Scenario) -> str:
    """Give the id that a scenario has on the page, which is the one that a sync would give it."""
    return next((f"SC{number}" for number, own in feature.scenarios.items() if own is scenario), "")


def _points(feature: FeatureReport) -> Iterator[tuple[Concern, str, str, tuple[str, ...]]]:
    verdicts = feature.verdicts
    if feature.state == "invalid":
        yield "not-covered", "", feature.reason, ()
        return
    for scenario in verdicts.having("failing"):
        failures = [describe(own) for own in verdicts.evidence[scenario] if own.counts_as("fail")]
        causes = tuple(shorten(failure, _LONGEST_FAILURE, placeholder=" …") for failure in failures)
        yield "failing", _name_in(feature, scenario), scenario.name, causes or (verdicts.why[scenario],)
    by_reason: dict[str, list[Scenario]] = {}
    for scenario in verdicts.having("not-covered"):
        by_reason.setdefault(verdicts.why[scenario], []).append(scenario)
    for why, (first, *others) in by_reason.items():
        text = scenario_count(len(others) + 1) if others else first.name
        yield "not-covered", _name_in(feature, first), text, (why,)
    for key in feature.stale_waivers:
        yield "out-of-date", key, _worded(verdicts.requirements[key]), (verdicts.requirements[key].why,)
    for note in feature.question_notes:
        yield "undecided", "", note.question, ()
    if behind := verdicts.having("out-of-date"):
        changed = (
            _worded(verdicts.requirements[key]) for key in feature.changed if key in verdicts.requirements
        )
        ids = few([scenario.id for scenario in behind])
        cause = feature.changes or _("{ids} to review").format(ids=ids)
        yield "out-of-date", "", cause, tuple(changed)
    for key in feature.missing:
        own = verdicts.requirements[key]
        details = [own.why] if key in feature.proposed_waivers else feature.untested_clauses(key)
        yield "not-covered", key, _worded(own), tuple(details)
    if not (verdicts.scenarios or verdicts.requirements or feature.ref.prd.is_general(feature.use_case)):
        yield "not-covered", "", _("No scenarios yet."), ()
    if waiting := verdicts.having("not-run"):
        message = _("Scenarios with no result that counts: {count} of {all}.")
        yield (
            "not-run",
            "",
            message.format(count=len(waiting), all=len(verdicts.scenarios)),
            (verdicts.why[waiting[0]],),
        )


def name_of(kind: Kind | Concern) -> str:
    if kind == "finding":
        return _("Review findings")
    words = _("Open questions") if kind == "undecided" else verdict_words(kind)
    return words[0].upper() + words[1:]


def meaning_of(kind: Kind | Concern) -> str:
    return {
        "failing": _("Its last test failed, or a test contradicts it."),
        "undecided": _("The PRD leaves a question open."),
        "finding": _("A model's review doubts a requirement, a scenario or a test. No verdict changes."),
        "out-of-date": _("The requirement changed after its scenarios were written."),
        "not-covered": _("No scenario tests it, or some part of it."),
        "not-run": _("It has scenarios, but no result for their present text and code."),
        "passing": _("All its scenarios were tested, and passed."),
        "waived": _("A person decided that it needs no scenario."),
    }[kind]


def progress_of(status: str) -> str:
    """Return a sentence that explains a ledger row's `status` in terms of its code and tests.

    Return an empty string for any other status, such as `ORPHANED`.
    """
    return {
        "UNTRACKED": _("No code is linked to it."),
        "DRIFT": _("Its code was written for an earlier version of it."),
        "GAP": _("It has code, and no automated test."),
        "OK": _("It has code and automated tests."),
    }.get(status, "")
