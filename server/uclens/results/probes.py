"""Models what probes found of a scenario's test: which wrong values it noticed, and which it missed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import AwareDatetime

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, whole_line
from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.features.feature import Feature, Scenario
from uclens.features.status import few
from uclens.results.facts import Subject

if TYPE_CHECKING:
    from uclens.results.evidence import FeatureEvidence


@dataclass(frozen=True)
class Miss:
    """An expected value that was changed while the scenario went on passing."""

    step: int
    """The index of its step, among the scenario's Then steps."""
    value: str


@dataclass(frozen=True)
class Probed:
    """What one probe found for one text of a scenario."""

    subject: Subject
    expectation: str
    """The fingerprint of the Then steps. A miss outlasts any edit that leaves them as they are."""
    recorded: AwareDatetime
    caught: int = 0
    misses: tuple[Miss, ...] = ()
    inconclusive: int = 0
    cannot_fail: bool = False
    """Whether a value was missed, and all the others ran too, and none made the scenario fail."""

    @property
    def findings(self) -> tuple[tuple[Miss, ...], bool]:
        """All that it has against the test. A probe that finds the same again is no news."""
        return self.misses, self.cannot_fail

    def overrules(self, earlier: "Probed") -> bool:
        """Tell whether it is conclusive enough to replace an earlier probe's findings."""
        return bool(self.caught or self.cannot_fail or (self.misses and not earlier.cannot_fail))


@dataclass(frozen=True, eq=False)
class ProbeRun:
    """All that one probe found, with the code that it ran on. It stays on its machine, as a test run does."""

    code: dict[str, str]
    """The fingerprint of the code, by the service that was probed."""
    untracked: tuple[str, ...] = ()
    scenarios: tuple[Probed, ...] = ()


class Probes:
    """A project's probes, the oldest first."""

    def __init__(self, committed: Iterable[Probed], runs: Iterable[ProbeRun]) -> None:
        self.committed: dict[tuple[str, str], list[Probed]] = defaultdict(list)
        """The misses and the probes that cleared them, by their platform and `expectation`."""
        for probed in sorted(committed, key=lambda probed: probed.recorded):
            self.committed[probed.subject.platform, probed.expectation].append(probed)
        self.here: dict[tuple[str, str], list[tuple[Probed, ProbeRun]]] = defaultdict(list)
        """What was probed on this machine, by the text of its scenario."""
        for run in runs:
            for probed in run.scenarios:
                self.here[probed.subject.text].append((probed, run))
        for pairs in self.here.values():
            pairs.sort(key=lambda pair: pair[0].recorded)


class ProbeState(NamedTuple):
    """The probe that speaks for a scenario today."""

    probed: Probed
    is_on_this_code: bool
    """Whether it ran on the code as it is. A miss stands on any code, but a catch does not."""

    @property
    def is_able_to_fail(self) -> bool:
        return self.is_on_this_code and bool(self.probed.caught)

    def as_json(self) -> dict[str, Any]:
        probed = self.probed
        return {
            "caught": probed.caught,
            "missed": len(probed.misses),
            "inconclusive": probed.inconclusive,
            "on_this_code": self.is_on_this_code,
            "able_to_fail": self.is_able_to_fail,
        }


class FeatureProbes:
    """Picks out the probes of one feature's scenarios."""

    def __init__(self, evidence: "FeatureEvidence") -> None:
        self._evidence, self._all = evidence, evidence.records.probes()

    def committed(self, scenario: Scenario) -> Probed | None:
        """Return a scenario's latest committed probe, which has its misses or has cleared them."""
        probes = self._all.committed.get((self._evidence.platform, scenario.expectation), [])
        return next((own for own in reversed(probes) if self._is_of(own.subject, scenario)), None)

    def _is_of(self, subject: Subject, scenario: Scenario) -> bool:
        """Tell whether a probe was of this scenario: by its text or, if none has that text now, by its id."""
        owner, scenarios = self._evidence.owner, self._evidence.status.feature.scenarios
        if subject.content == scenario.content:
            return owner.owns(subject, scenario)
        has_its_id = subject.short_id == scenario.id and not owner.is_anothers(subject)
        return has_its_id and all(own.content != subject.content for own in scenarios)

    def states(self) -> dict[Scenario, ProbeState]:
        """Give the probe that speaks for each scenario that has one."""
        scenarios = self._evidence.status.feature.scenarios if self._all.committed or self._all.here else ()
        return {scenario: state for scenario in scenarios if (state := self._state(scenario))}

    def _state(self, scenario: Scenario) -> ProbeState | None:
        """Return a scenario's committed miss, or else its latest probe on this code, or else on any."""
        evidence, committed = self._evidence, self.committed(scenario)
        pairs = self._all.here.get((evidence.platform, scenario.content), [])
        pairs = [pair for pair in pairs if evidence.owner.owns(pair[0].subject, scenario)]
        code = evidence.records.code() if pairs else None
        present = [probed for probed, run in pairs if code and code.was_tested_by(run, evidence.service)]
        if present and not (committed and committed.misses and present[-1].findings != committed.findings):
            return ProbeState(present[-1], is_on_this_code=True)
        if committed and committed.misses:
            return ProbeState(committed, is_on_this_code=False)
        return ProbeState(replace(pairs[-1][0], misses=()), is_on_this_code=False) if pairs else None


def probe_sentence(state: ProbeState | None) -> str:
    """Say whether the test of a passing scenario was shown able to fail. Empty if it was never probed."""
    if state is None:
        return ""
    if state.probed.cannot_fail:
        return why_it_cannot_fail(state.probed)
    if not state.is_on_this_code:
        return _("Not probed on this code. Its pass still counts.")
    probed = state.probed
    if not probed.caught:
        return _("Probed, with no conclusion. Its pass still counts.")
    message = _("Shown able to fail: its test noticed {caught} of {count} wrong values.")
    return message.format(caught=probed.caught, count=probed.caught + len(probed.misses))


def why_it_cannot_fail(probed: Probed) -> str:
    message = _(
        "Its test passes with wrong values for {values}; have its steps assert them, and run `uclens probe`."
    )
    return message.format(values=_quoted(probed.misses))


def _quoted(misses: Iterable[Miss]) -> str:
    return few(list(dict.fromkeys(f"“{one_line(miss.value)[:80]}”" for miss in misses)))


def unnoticed_value(feature: Feature, scenario: Scenario, probed: Probed) -> Iterator[Diagnostic]:
    """Warn on each step of a scenario that passed with a wrong value."""
    for step, index in enumerate(scenario.then_steps):
        if misses := [miss for miss in probed.misses if miss.step == step]:
            message = _("This step passes with a wrong value for {values}; assert it, and probe again.")
            span = whole_line(feature.lines, scenario.step_lines[index])
            yield Diagnostic(Code.UNNOTICED_VALUE, span, message.format(values=_quoted(misses)))
