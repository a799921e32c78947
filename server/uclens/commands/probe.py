"""`probe` shows that the tests of passing scenarios can fail, by changing what the scenarios expect."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, NamedTuple

from uclens.agents.frontend import Frontend
from uclens.agents.preflight import select
from uclens.base.errors import InputError
from uclens.base.i18n import _, ngettext
from uclens.base.text import one_line
from uclens.commands.recording.ledgers import Candidates, candidates_in, features_named
from uclens.commands.recording.probing import Ending, Prober, Trial
from uclens.commands.recording.running import Suite, ask_to_run, features_for, suite_of
from uclens.documents.platforms import known_platform
from uclens.features.expected_values import MOST_VALUES, Excuse
from uclens.features.feature import Scenario
from uclens.features.status import few
from uclens.results.facts import Subject, now
from uclens.results.matching import Target
from uclens.results.probes import FeatureProbes, Miss, Probed, ProbeRun
from uclens.results.runs import CodeState
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import shown
from uclens.workspace.scratch import scratch_copy
from uclens.workspace.tested import WorkingCopy
from uclens.workspace.workspace import Workspace

Outcome = Literal["caught", "missed", "inconclusive"]
Doubt = Ending | Excuse | Literal["no-value", "past-the-limit"]
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


class Probe(NamedTuple):
    """What became of one expected value, or of a Then step that has none."""

    target: Target
    step: int
    value: str | None
    outcome: Outcome
    doubt: Doubt = ""
    """Why it is inconclusive."""

    @property
    def step_text(self) -> str:
        return self.target.scenario.steps[self.step][1]

    def as_json(self) -> dict[str, Any]:
        target = self.target
        named = {"sc_id": target.sc_id, "platform": target.platform, "step": self.step_text}
        return named | {"value": self.value, "outcome": self.outcome, "why": _why(self.doubt) or None}


def _why(doubt: Doubt) -> str:
    reasons = {
        "no-value": _("the step has no value"),
        "past-the-limit": _("only {count} values of a scenario are changed").format(count=MOST_VALUES),
        "negative": _("a negative holds for a wrong value too"),
        "bound": _("a bound may hold for a wrong value too"),
        "subject": _("the value only names what the step is about"),
        "broke": _("the step only broke on it, and asserts none of its values"),
        "undefined": _("the changed step is undefined, or was skipped"),
        "unread": _("the runner reads the feature from somewhere else than the copy"),
        "elsewhere": _("it failed, but not at that step"),
        "absent": _("the change did not run; the runner may stop at the first failure"),
    }
    return reasons.get(doubt, "")


@dataclass
class Probing:
    """What the `probe` command found, by scenario, and how it is reported."""

    probes: dict[Target, list[Probe]] = field(default_factory=dict)
    cannot_fail: list[Target] = field(default_factory=list)
    """The scenarios whose tests noticed no change, in this probe or in one that it did not clear."""
    warnings: list[str] = field(default_factory=list)
    run_count: int = 0

    def _all(self) -> Iterator[Probe]:
        for probes in self.probes.values():
            yield from probes

    def as_json(self) -> dict[str, Any]:
        return {"probes": [probe.as_json() for probe in self._all()], "warnings": self.warnings}

    @property
    def has_misses(self) -> bool:
        return any(probe.outcome == "missed" for probe in self._all())

    @property
    def headline(self) -> str:
        if not self.probes:
            return _("No scenario was probed.")
        able = sum(any(probe.outcome == "caught" for probe in own) for own in self.probes.values())
        count, hollow = len(self.probes), len(self.cannot_fail)
        message = ngettext(
            "Probed {count} scenario in {runs} runs: {able} can fail, {hollow} cannot, {rest} inconclusive.",
            "Probed {count} scenarios in {runs} runs: {able} can fail, {hollow} cannot, {rest} inconclusive.",
            count,
        )
        return message.format(
            count=count, runs=self.run_count, able=able, hollow=hollow, rest=count - able - hollow
        )

    @property
    def tally(self) -> str:
        counts = Counter(probe.outcome for probe in self._all())
        message = _("Wrong values: {caught} caught, {missed} missed, {inconclusive} inconclusive.")
        return message.format(
            caught=counts["caught"], missed=counts["missed"], inconclusive=counts["inconclusive"]
        )

    def describe(self) -> str:
        """List the scenarios that were not shown able to fail or that missed a value, and count the rest."""
        lines = []
        for target, probes in self.probes.items():
            lines += self._lines_on(target, probes)
        remarks = [_("warning: {text}").format(text=text) for text in self.warnings]
        return "\n\n".join("\n".join(part) for part in (lines, remarks, self._totals()) if part)

    def _lines_on(self, target: Target, probes: list[Probe]) -> list[str]:
        outcomes = {probe.outcome for probe in probes}
        if target in self.cannot_fail:
            sign, words = "❌", _("its test cannot fail")
        elif "missed" in outcomes:
            sign, words = "⚠️", _("its test misses a value")
        elif "caught" not in outcomes:
            sign, words = "○", _("inconclusive")
        else:
            return []
        lines = [f"{sign} {target.sc_id} ({target.platform}): {one_line(target.scenario.name)} — {words}"]
        for probe in probes:
            if probe.outcome == "missed" or "caught" not in outcomes:
                missed = _("passes with a wrong value for “{value}”").format(
                    value=one_line(probe.value or "")
                )
                place = f"{shown(target.path)}:{target.scenario.step_lines[probe.step] + 1}"
                lines.append(f"   {place}: {_why(probe.doubt) or missed}")
        return list(dict.fromkeys(lines))

    def _totals(self) -> list[str]:
        doubts = Counter(_why(probe.doubt) for probe in self._all() if probe.doubt)
        lines = (
            [self.tally, *(f"   {count} × {why}" for why, count in doubts.most_common())]
            if self.probes
            else []
        )
        if self.has_misses or self.cannot_fail:
            advice = _(
                "Next: have those steps assert their values, or leave them pending; test, and probe again."
            )
            return [*lines, self.headline, advice]
        return [*lines, self.headline]


async def probe(
    workspace: Workspace,
    paths: Sequence[Path],
    uc_ids: Sequence[str],
    platform: str | None,
    frontend: Frontend,
    *,
    yes: bool,
) -> Probing:
    """Probe the scenarios of the features that some paths choose, or only those of the named use cases."""
    by_suite: dict[Suite, list[FeatureRef]] = defaultdict(list)
    for ref in _chosen(workspace, paths, uc_ids, platform):
        by_suite[suite_of(ref)].append(ref)
    await ask_to_run([suite.verifier for suite in by_suite], frontend, yes=yes)
    probing = Probing()
    for suite, refs in by_suite.items():
        await _probe_suite(probing, suite, refs, frontend)
    return probing


def _chosen(
    workspace: Workspace, paths: Sequence[Path], uc_ids: Sequence[str], platform: str | None
) -> list[FeatureRef]:
    refs = features_named(workspace, paths, by_service=True)
    if refs and uc_ids:
        chosen = select(list({ref.prd_path: ref.prd for ref in refs}.items()), uc_ids)
        refs = [ref for ref in refs if any(ref.use_case in own.use_cases for own in chosen)]
    refs = [ref for ref in refs if not platform or ref.platform == known_platform(platform)]
    if not refs:
        place = shown(paths[0]) + (f" ({platform})" if platform else "")
        raise InputError(_("{path}: has no feature to probe").format(path=place))
    return refs


async def _probe_suite(probing: Probing, suite: Suite, refs: list[FeatureRef], frontend: Frontend) -> None:
    project, paths = suite.project, {ref.feature_path for ref in refs}
    candidates = candidates_in(project, features_for(suite, refs))
    probing.warnings += candidates.unread
    probing.warnings += dict.fromkeys(cause for path, cause in candidates.refusals.items() if path in paths)
    paths -= candidates.refusals.keys()
    targets = [target for target in candidates.targets if target.path in paths]
    if not targets:
        return
    code, verifier = WorkingCopy(project).code, suite.verifier
    frontend.say(
        _("Running in a copy of {folder}: {command}").format(folder=suite.folder, command=verifier.command)
    )
    async with scratch_copy(project.root) as scratch:
        prober = Prober(candidates, verifier, scratch, frontend)
        trials = await prober.probe(targets)
    probing.run_count += prober.run_count
    _account_for_the_rest(probing, prober, has_probed=bool(trials))
    found = {trial.target: _probes_of(trial) for trial in trials}
    probing.probes |= found
    probing.cannot_fail += _store(candidates, found, prober.tested_otherwise, code)


def _account_for_the_rest(probing: Probing, prober: Prober, *, has_probed: bool) -> None:
    """Warn of the scenarios that could not be probed. Raises `InputError` if the copy fails as a whole."""
    assert prober.baseline
    is_unloaded = prober.not_run and not (prober.pending or prober.tested_otherwise)
    if not has_probed and (prober.failing or (is_unloaded and prober.baseline.result.failure)):
        raise prober.failure_of_the_copy(few([target.sc_id for target in prober.failing or prober.not_run]))
    remarks = {
        _("not probed, as they fail in the unchanged copy: {ids}"): prober.failing,
        _("not probed, as they are skipped, or a step is pending or undefined: {ids}"): prober.pending,
        _("not probed, as no runner ran them from their features: {ids}"): prober.not_run,
        _("not probed, as their tagged or linked tests read no feature: {ids}"): prober.tested_otherwise,
    }
    for message, targets in remarks.items():
        probing.warnings += [message.format(ids=few([own.sc_id for own in targets]))] if targets else []


def _probes_of(trial: Trial) -> list[Probe]:
    """List a probe for each value of a scenario, and for each Then step that has none."""
    target, expected = trial.target, trial.expected
    probes = [
        Probe(target, step, text, "inconclusive", "past-the-limit") for step, text in expected.past_the_limit
    ]
    missing = {
        value.step for value, ending in trial.endings.items() if ending == "passed" and not value.excuse
    }
    for value in expected.values:
        ending = trial.endings.get(value, "absent")
        # A name that is looked up breaks even a step that asserts nothing.
        if ending == "caught" or (ending == "broke" and value.step not in missing):
            probes.append(Probe(target, value.step, value.text, "caught"))
        elif doubt := value.excuse if ending == "passed" else ending:
            probes.append(Probe(target, value.step, value.text, "inconclusive", doubt))
        else:
            probes.append(Probe(target, value.step, value.text, "missed"))
    for step in set(target.scenario.then_steps).difference(probe.step for probe in probes):
        probes.append(Probe(target, step, None, "inconclusive", "no-value"))
    return sorted(probes, key=lambda probe: probe.step)


def _store(
    candidates: Candidates, found: dict[Target, list[Probe]], tested_otherwise: list[Target], code: CodeState
) -> list[Target]:
    """Store what was found, and return the probed scenarios whose tests cannot fail.

    Only new misses are committed, and the end of old ones. They end when a change is caught, or when other
    tests have taken the place of the scenario's steps; a probe with no conclusion leaves them as they are.
    """
    here, news, cannot_fail, services = [], [], [], set()
    for target in (*found, *tested_otherwise):
        evidence = candidates.evidence[target.path]
        services.add(evidence.service)
        probed = _summed_up(evidence.subject(target.scenario, ()), target.scenario, found.get(target, []))
        earlier = FeatureProbes(evidence).committed(target.scenario) or Probed(probed.subject, "", _LONG_AGO)
        # The clock that dated the earlier one may be ahead of ours.
        probed = replace(probed, recorded=max(probed.recorded, earlier.recorded + timedelta(microseconds=1)))
        standing = probed if target not in found or probed.overrules(earlier) else earlier
        if is_news := standing.findings != earlier.findings:
            news.append(probed)
        if is_news or target in found:
            here.append(probed)
        if standing.cannot_fail and target in found:
            cannot_fail.append(target)
    run = ProbeRun({service: code.fingerprint(service) for service in services}, code.untracked, tuple(here))
    candidates.project.records.add_probes(run, news)
    return cannot_fail


def _summed_up(subject: Subject, scenario: Scenario, probes: list[Probe]) -> Probed:
    counts = Counter(probe.outcome for probe in probes)
    misses = tuple(
        Miss(scenario.then_steps.index(probe.step), probe.value or "")
        for probe in probes
        if probe.outcome == "missed"
    )
    may_fail = counts["caught"] or any(probe.doubt in ("elsewhere", "absent") for probe in probes)
    return Probed(
        subject,
        scenario.expectation,
        now(),
        counts["caught"],
        misses,
        counts["inconclusive"],
        bool(misses) and not may_fail,
    )
