"""The one verdict on a scenario, a requirement and a feature. Only `passing` is green."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.features.feature import Scenario
from uclens.features.goals import CoverageGoals, Goal
from uclens.features.status import NEEDS_DECISION, FeatureStatus, few, scenario_count
from uclens.results.evidence import Evidence, FeatureEvidence
from uclens.results.facts import LEDGER, Result, Subject
from uclens.results.links import LinkState
from uclens.results.probes import FeatureProbes, Probed, ProbeState, probe_sentence, why_it_cannot_fail
from uclens.results.runs import Attempt

Verdict = Literal["failing", "out-of-date", "not-covered", "not-run", "passing"]
WORST_FIRST: tuple[Verdict, ...] = ("failing", "out-of-date", "not-covered", "not-run", "passing")


def when(result: Result) -> str:
    """Format a result's time or date, its tester and its commit, leaving out an unknown tester or commit."""
    time = result.at.astimezone().strftime("%Y-%m-%d %H:%M") if result.at else result.day
    return ", ".join(filter(None, (time or _("no date"), result.tester, commit_words(result.commit))))


def commit_words(commit: str) -> str:
    message = _("commit {commit} with changes") if commit.endswith("+") else _("commit {commit}")
    return message.format(commit=commit.removesuffix("+")) if commit else ""


def cause_of(result: Result) -> str:
    """Join a result's failed step and its note, as far as it has them."""
    return ": ".join(filter(None, (result.step and f"“{result.step}”", result.note)))


def why_passed(result: Result) -> str:
    if not result.is_automated:
        return _("A person passed it ({when}).").format(when=when(result))
    message = (
        _("It passed after failing on the same code ({when}).")
        if result.is_flaky
        else _("It passed ({when}).")
    )
    return message.format(when=when(result))


def why_failed(result: Result) -> str:
    if not result.is_automated:
        message = _("A person failed it ({when}); that ends with a later pass, or with their own.")
    elif result.source == LEDGER:
        message = _(
            "Its ledger records a failed run ({when}); run the tests, or pass it by hand on a later day."
        )
    else:
        message = _("It failed in {source} ({when}); that ends when those tests are run again, and pass.")
    return message.format(when=when(result), source=result.source)


def why_unclear(result: Result) -> str:
    if result.source in ("", LEDGER):
        message = _("No pass counts: {cause}.")
    elif result.is_automated:
        message = _("No pass counts: {cause} ({source}); run the tests.")
    else:
        message = _("No pass counts: {cause}; correct that row, and record a sheet named {source} again.")
    return message.format(cause=result.note, source=result.source)


def why_not_run(evidence: list[Evidence], links: list[LinkState]) -> str:
    messages = (
        {
            "blocked": _("Its test by hand was blocked ({when}); test it again."),
            "not_run": _(
                "It was skipped, or a step or its test is still to be written ({when}); make it run."
            ),
            "wording": _("A requirement changed since it passed ({when}); test it again."),
            "code": _("It passed on other code ({when}); run the tests."),
            "age": _("Its pass ({when}) is from before uclens.manual_since; test it again."),
        }
        if evidence
        else {}
    )
    for kind, message in messages.items():
        for own in evidence:
            if (own.lapse or own.result.outcome) == kind:
                is_explained = kind == "not_run" and own.result.is_automated and own.result.note
                return own.result.note if is_explained else message.format(when=when(own.result))
    for state in (state for state in links if state.stands_as("proves")):
        return _("No run on this code names its linked test “{test}”; run the tests.").format(
            test=one_line(state.link.test)
        )
    return _("No run on this code names it, and no person has tested it; run the tests, or record a result.")


def why_contradicted(state: LinkState) -> str:
    fact = _("The test at {place} contradicts the requirement.").format(place=state.place)
    advice = _("The test says “{quote}”. Change the code and the test, or change the requirement.")
    return " ".join(filter(None, (fact, state.link.note, advice.format(quote=state.link.quote))))


def why_partly(state: LinkState) -> str:
    fact = _("The test at {place} proves only a part.").format(place=state.place)
    advice = _("Have a test assert the rest, and link the tests again.")
    return " ".join(filter(None, (fact, state.link.note, advice)))


def _lapse_in_brief(evidence: list[Evidence]) -> str:
    """Say in a few words why no result of a scenario counts. It is empty if there is none."""
    if not evidence:
        return ""
    words = {
        "blocked": _("blocked"),
        "not_run": _("skipped"),
        "wording": _("requirement changed"),
        "code": _("code changed"),
        "age": _("its pass is too old"),
    }
    kinds = {own.lapse or own.result.outcome for own in evidence}
    return next((text for kind, text in words.items() if kind in kinds), "")


def no_scenario() -> str:
    return _("No scenario covers it, or some part of it; update the feature, or waive it.")


def why_proposed(reason: str) -> str:
    message = _(
        "A waiver is proposed: “{reason}”. Accept it, as approving the feature does, or write a scenario."
    )
    return message.format(reason=reason)


def stale_waiver_sentence(item_id: str) -> str:
    message = _(
        "{id} changed after it was waived; renew the waiver, as approving the feature does, "
        "or give it a scenario."
    )
    return message.format(id=item_id)


def stray_failure(attempt: Attempt) -> str:
    """Explain a failed test that belongs to no scenario."""
    run, test = attempt
    message = _("“{name}” failed ({when}), and belongs to no scenario; mend it, and run the tests again.")
    if run.is_too_old:
        message = _(
            "“{name}” failed in {source}, which may be about other code; run it again (or use `--commit`)."
        )
    result = attempt.as_result(Subject(), "fail")
    return f"{message.format(name=test.label, when=when(result), source=run.report)} {test.message}".strip()


class RequirementVerdict(NamedTuple):
    """The verdict on one requirement, with the scenarios that cover it."""

    goal: Goal
    scenarios: list[Scenario]
    verdict: Verdict | Literal["waived"]
    reason: str = ""
    """The reason that the requirement's waiver gives, if it is waived."""
    why: str = ""


class Failure(NamedTuple):
    """Why a scenario fails."""

    message: str
    line: int
    """The line of the step that failed, or else of the scenario."""


@dataclass(frozen=True)
class Verdicts:
    """The verdicts on one feature, and on its scenarios and requirements."""

    feature: Verdict
    scenarios: dict[Scenario, Verdict]
    requirements: dict[str, RequirementVerdict]
    evidence: dict[Scenario, list[Evidence]] = field(default_factory=dict)
    reasons: dict[Scenario, str] = field(default_factory=dict)
    """A few words for each scenario, to show after its verdict. They may be empty."""
    why: dict[Scenario, str] = field(default_factory=dict)
    """A sentence for each scenario: when and how it passed, or why it does not pass and how to fix that."""
    links: dict[Scenario, list[LinkState]] = field(default_factory=dict)
    probes: dict[Scenario, ProbeState] = field(default_factory=dict)
    status: FeatureStatus | None = None
    """What was judged, or None if there is no feature."""

    def passes_by_a_test(self, scenario: Scenario) -> bool:
        passes = (own for own in self.evidence.get(scenario, ()) if own.counts_as("pass"))
        return self.scenarios.get(scenario) == "passing" and any(own.result.is_automated for own in passes)

    def probe_remark(self, scenario: Scenario) -> str:
        """Say whether the test that passes a scenario was shown able to fail. Empty if no test passes it."""
        return probe_sentence(self.probes.get(scenario)) if self.passes_by_a_test(scenario) else ""

    def cannot_fail(self, scenario: Scenario) -> bool:
        """Tell whether a probe's miss is what keeps a scenario from passing."""
        state = self.probes.get(scenario)
        return bool(state and state.probed.cannot_fail) and self.scenarios[scenario] == "not-covered"

    def is_linked_as(self, scenario: Scenario, relation: str) -> bool:
        return any(state.stands_as(relation) for state in self.links.get(scenario, ()))

    def failure(self, scenario: Scenario) -> Failure | None:
        for result in (own.result for own in self.evidence.get(scenario, ()) if own.counts_as("fail")):
            lines = dict(enumerate(scenario.step_lines))
            line = scenario.line if result.step_index is None else lines.get(result.step_index, scenario.line)
            return Failure(result.note, line)
        for state in (state for state in self.links.get(scenario, ()) if state.stands_as("contradicts")):
            return Failure(why_contradicted(state), scenario.line)
        return None

    def having(self, verdict: Verdict) -> list[Scenario]:
        return [scenario for scenario, own in self.scenarios.items() if own == verdict]

    def requirements_by_verdict(self) -> dict[Verdict | Literal["waived"], list[str]]:
        """Group the ids of the requirements by their verdict, the worst first."""
        found: dict[Verdict | Literal["waived"], list[str]] = {verdict: [] for verdict in WORST_FIRST}
        for key, own in self.requirements.items():
            found.setdefault(own.verdict, []).append(key)
        return {verdict: ids for verdict, ids in found.items() if ids}

    @property
    def headline(self) -> str:
        """Give the feature's one state: the sign and the words of its verdict, and the reason."""
        return state_words(self.feature, self.reason)

    @property
    def why_it_does_not_pass(self) -> str:
        """Give the sentence of the first requirement or scenario that has the feature's verdict."""
        if self.feature == "passing":
            return ""
        sentences = [own.why for own in self.requirements.values() if own.verdict == self.feature]
        return next(iter(sentences + [self.why[scenario] for scenario in self.having(self.feature)]), "")

    @cached_property
    def reason(self) -> str:
        """Say in a few words what the feature's verdict comes from."""
        status, scenarios = self.status, self.having(self.feature)
        if status is None:
            return _("no feature yet")
        if faults := status.feature.diagnostics:
            return _("line {line} cannot be read").format(line=faults[0].span.line + 1)
        if self.feature == "failing":
            return few(self.requirements_by_verdict().get("failing") or list(map(_name, scenarios)))
        if self.feature in ("out-of-date", "not-covered") and (shortfall := _shortfall(status, self.feature)):
            return shortfall
        reason, count = Counter([self.reasons[own] for own in scenarios] or [""]).most_common(1)[0]
        if count == len(self.scenarios) or self.feature == "passing":
            return reason or scenario_count(len(self.scenarios))
        names = [_name(own) for own in scenarios if self.reasons[own] == reason]
        return f"{reason} ({few(names)})" if reason else few(names)


def _name(scenario: Scenario) -> str:
    return scenario.id if scenario.number else scenario.name


def _shortfall(status: FeatureStatus, verdict: Verdict) -> str:
    """Say how a feature falls short of its use case, as far as that leads to this verdict."""
    if status.is_stale:
        return status.changes()
    if verdict == "out-of-date":
        flagged = [scenario.id for scenario, _note in status.feature.flagged()]
        return _("{ids} to review").format(ids=few(flagged + status.stale_waivers))
    if status.feature.has_drafts and not any(scenario.links for scenario in status.feature.scenarios):
        return _("offline draft")
    if status.missing:
        return few(status.gaps(status.missing))
    return "" if status.feature.scenarios else scenario_count(0)


def state_words(verdict: Verdict, reason: str) -> str:
    """Word a state as every front door shows it, such as `⚠️ out of date: BR4 changed`."""
    return f"{marked(verdict)}: {reason}" if reason else marked(verdict)


def verdict_words(verdict: Verdict | Literal["waived"]) -> str:
    match verdict:
        case "failing":
            return _("failing")
        case "out-of-date":
            return _("out of date")
        case "not-covered":
            return _("not covered")
        case "not-run":
            return _("not run")
        case "passing":
            return _("passing")
        case "waived":
            return _("waived")


def marked(verdict: Verdict | Literal["waived"], text: str = "") -> str:
    """Put a verdict's sign before `text`, or else before the verdict's own words."""
    signs = {
        "failing": "❌",
        "out-of-date": "⚠️",
        "not-covered": "⚠️",
        "not-run": "○",
        "passing": "✅",
        "waived": "–",
    }
    return f"{signs[verdict]} {text or verdict_words(verdict)}"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the worst of some verdicts. With nothing to judge, that is `not-covered`."""
    return min(verdicts, key=WORST_FIRST.index, default="not-covered")


def verdicts_of(evidence: FeatureEvidence) -> Verdicts:
    """Judge a feature, its scenarios and its requirements by their evidence."""
    status = evidence.status
    if status.feature.diagnostics:
        return replace(without_a_feature(status.goals), status=status)
    found = {scenario: evidence.of(scenario) for scenario in status.feature.scenarios}
    flags = {scenario: note.remark for scenario, note in status.feature.flagged()}
    scenarios: dict[Scenario, Verdict] = {}
    reasons, why, probes = {}, {}, FeatureProbes(evidence).states()
    for scenario, own in found.items():
        scenarios[scenario], reasons[scenario], why[scenario] = _of_scenario(
            evidence, scenario, own, flags.get(scenario), probes.get(scenario)
        )
    requirements = {
        goal.id: _of_requirement(status, goal, scenarios, why)
        for goal in status.goals.items.values()
        if goal.required or status.covering[goal.id] or goal.id in status.waived or goal.id in status.missing
    }
    others = [own.verdict for own in requirements.values() if own.verdict != "waived"]
    links = {scenario: evidence.links(scenario) for scenario in scenarios if scenario.links}
    overall = worst([*scenarios.values(), *others])
    return Verdicts(overall, scenarios, requirements, found, reasons, why, links, probes, status)


def without_a_feature(goals: CoverageGoals) -> Verdicts:
    """Judge a use case that has no readable feature: none of its required goals is covered."""
    required = (goal for goal in goals.items.values() if goal.required)
    why = no_scenario()
    requirements = {goal.id: RequirementVerdict(goal, [], "not-covered", why=why) for goal in required}
    return Verdicts("not-covered", {}, requirements)


class _Judgement(NamedTuple):
    """A scenario's verdict, with its reason in a few words and as a sentence."""

    verdict: Verdict
    reason: str
    why: str


def _of_scenario(
    feature: FeatureEvidence,
    scenario: Scenario,
    evidence: list[Evidence],
    flag: str | None,
    probe: ProbeState | None,
) -> _Judgement:
    status, links = feature.status, feature.links(scenario)
    counting = {own.result.outcome: own.result for own in reversed(evidence) if not own.lapse}
    if why := _why_failing(failure := counting.get("fail"), links):
        return _Judgement("failing", failure.note if failure else _("a test asserts otherwise"), why)
    if status.context or ((status.changed or status.removed) and status.moved_under(scenario)):
        changes = status.changes()
        why = _("Its use case changed ({changes}); update the feature.").format(changes=changes)
        return _Judgement("out-of-date", changes, why)
    if flag is not None:
        why = _("{ids} changed under it; review it, and mark it as reviewed.").format(ids=flag)
        return _Judgement("out-of-date", _("{ids} changed").format(ids=flag), why)
    if NEEDS_DECISION in scenario.tags:
        why = _("It waits for a decision; answer the open question, and update the feature.")
        return _Judgement("not-covered", _("open question"), why)
    if scenario.has_a_todo and not feature.has_a_test(scenario):
        why = _("A step is TODO; write it, or link or tag a test for the scenario.")
        reason = _("no test known") if feature.records.runs().all else _("steps to write")
        return _Judgement("not-covered", *(_unproven(links) or (reason, why)))
    if "unclear" in counting:
        skipped = counting.get("not_run")
        named = skipped.note if skipped and skipped.is_automated else ""
        return _Judgement("not-run", _("a result is unclear"), named or why_unclear(counting["unclear"]))
    if probe and probe.probed.cannot_fail and (judged := _with_its_probe(evidence, probe.probed)):
        return judged
    if "pass" in counting:
        is_flaky = any(own.result.is_flaky and not own.lapse for own in evidence)
        return _Judgement("passing", _("flaky") if is_flaky else "", why_passed(counting["pass"]))
    return _without_a_pass(feature, scenario, evidence)


def _with_its_probe(evidence: list[Evidence], probed: Probed) -> _Judgement | None:
    """Judge a scenario whose test cannot fail. None if that test is pending now, and gives no pass."""
    for own in evidence:
        if own.counts_as("pass") and not own.result.is_automated:
            return _Judgement("passing", "", why_passed(own.result))
    if is_pending(evidence):
        return None
    return _Judgement("not-covered", _("its test cannot fail"), why_it_cannot_fail(probed))


def is_pending(evidence: list[Evidence]) -> bool:
    """Tell whether a scenario's test was skipped on this code, or has a step that is still to be written."""
    return {own.result.outcome for own in evidence if own.result.is_automated and not own.lapse} == {
        "not_run"
    }


def _why_failing(failure: Result | None, links: list[LinkState]) -> str:
    """Say why a scenario fails, by its failure or by a test that contradicts it. Empty if it does not."""
    for state in links:
        # No run can end the failure that a ledger shows until the test is linked again.
        if failure and failure.source == LEDGER and state.needs_renewing:
            return state.why_lapsed()
        if not failure and state.stands_as("contradicts"):
            return why_contradicted(state)
    return why_failed(failure) if failure else ""


def _unproven(links: list[LinkState]) -> tuple[str, str] | None:
    """Explain a scenario's first link that has lapsed, or else the first that proves a part, if any.

    The reason is given in a few words, and as a sentence.
    """
    for state in (state for state in links if state.needs_renewing):
        return _("its link has lapsed"), state.why_lapsed()
    for state in (state for state in links if state.stands_as("partly")):
        return _("partly tested"), why_partly(state)
    return None


def _without_a_pass(feature: FeatureEvidence, scenario: Scenario, evidence: list[Evidence]) -> _Judgement:
    """Judge a scenario that could pass, and for which nothing counts as a pass or a failure."""
    links = feature.links(scenario)
    if links and (unproven := _unproven(links)):
        if any(state.needs_renewing for state in links):
            return _Judgement("not-run", *unproven)
        if not feature.has_a_test(scenario):
            return _Judgement("not-covered", *unproven)
    if evidence or not feature.records.runs().all or feature.has_a_test(scenario):
        return _Judgement("not-run", _lapse_in_brief(evidence), why_not_run(evidence, links))
    why = why_not_run(evidence, links)
    if feature.status.feature.is_the_drafters(scenario):
        why = _("No test is known to prove it; write one and link the tests, or record a result.")
    return _Judgement("not-run", _("no test known"), why)


def _of_requirement(
    status: FeatureStatus, goal: Goal, scenarios: dict[Scenario, Verdict], why: dict[Scenario, str]
) -> RequirementVerdict:
    covering = status.covering[goal.id]
    if goal.id in status.stale_waivers:
        return RequirementVerdict(goal, covering, "out-of-date", why=stale_waiver_sentence(goal.id))
    if goal.id in status.waived:
        reason = status.waiver_of(goal.id).remark
        return RequirementVerdict(goal, covering, "waived", reason, reason)
    if proposal := status.proposed.get(goal.id):
        return RequirementVerdict(goal, covering, "not-covered", why=why_proposed(proposal.remark))
    gaps: list[Verdict] = ["not-covered"] if goal.id in status.missing else []
    verdict = worst([scenarios[scenario] for scenario in covering] + gaps)
    cause = next((scenario for scenario in covering if scenarios[scenario] == verdict), None)
    return RequirementVerdict(goal, covering, verdict, why=why[cause] if cause else no_scenario())
