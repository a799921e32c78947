"""Decides whether a requirement got better or worse since a commit.

A commit holds features, ledgers and people's results, but no run. So where it records no result, a test may
have passed or failed on it all the same, and a pass today is not known to be an improvement.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from uclens.base.i18n import _
from uclens.features.feature import Scenario
from uclens.features.status import NEEDS_DECISION
from uclens.report.summary import Kind
from uclens.results.verdicts import RequirementVerdict, Verdicts, verdict_words

Earlier = Kind | Literal["new", "unwritten", "no-result", "passed"]
"""What a commit tells of a requirement: its verdict, where that needs no run and no code to decide.

Otherwise a step was `unwritten`, which a test tagged in the code may have made up for; or there was
`no-result`; or it had `passed` at some time. One that the commit does not have is `new`.
"""
Direction = Literal["worse", "better", "unknown"]

_WORST_FIRST: tuple[Earlier, ...] = (
    "failing", "out-of-date", "not-covered", "unwritten", "no-result", "passed", "passing", "waived",
)  # fmt: skip
_WORSE_THAN: dict[Kind, tuple[Earlier, ...]] = {
    "failing": ("new", *_WORST_FIRST[1:]),
    "out-of-date": _WORST_FIRST[2:],
    "not-covered": ("no-result", "passed", "passing", "waived"),
    "not-run": ("passing",),
}
"""For each of today's verdicts, the earlier states that it is worse than."""
_BETTER_THAN: dict[Kind, tuple[Earlier, ...]] = {
    "passing": ("failing", "out-of-date", "not-covered"),
    "not-run": ("out-of-date", "not-covered"),
}


class Standing(NamedTuple):
    """Where a requirement stood at a commit."""

    state: Earlier
    faulty: tuple[Scenario, ...] = ()
    """The scenarios that failed or proved nothing. Taking one away improves nothing."""


def standing_of(sources: Iterable[tuple[Verdicts, RequirementVerdict]]) -> Standing:
    """Judge a requirement in a commit's copy, from each feature that has a say in it."""
    states: list[Earlier] = []
    faulty = []
    for verdicts, own in sources:
        of_scenarios = {scenario: _of_scenario(verdicts, scenario) for scenario in own.scenarios}
        faulty += [
            scenario for scenario, state in of_scenarios.items() if state in ("failing", "not-covered")
        ]
        has_a_gap = verdicts.status is None or own.goal.id in verdicts.status.missing
        if own.verdict in ("not-covered", "not-run") and own.scenarios and not has_a_gap:
            states += of_scenarios.values()
        else:
            states.append(own.verdict)
    return Standing(min(states, key=_WORST_FIRST.index, default="not-covered"), tuple(faulty))


def _of_scenario(verdicts: Verdicts, scenario: Scenario) -> Earlier:
    verdict = verdicts.scenarios[scenario]
    if verdict not in ("not-covered", "not-run") or NEEDS_DECISION in scenario.tags:
        return verdict
    if verdict == "not-covered" and not scenario.has_a_todo:
        return verdict
    evidence = verdicts.evidence[scenario]
    if evidence and all(own.lapse in ("code", "age") for own in evidence):
        return "passed"
    return "unwritten" if verdict == "not-covered" else "no-result"


def direction_of(
    before: Standing, now: Kind, scenarios: list[Scenario], *, has_a_new_waiver: bool
) -> Direction | None:
    """Say which way a requirement went, given today's verdict and scenarios. None if there is no news."""
    if before.state in _WORSE_THAN.get(now, ()):
        return "worse"
    if before.state in _BETTER_THAN.get(now, ()):
        is_by_leaving_out = has_a_new_waiver or not all(_is_among(own, scenarios) for own in before.faulty)
        return "unknown" if is_by_leaving_out else "better"
    if before.state == "failing" and now != "failing":
        return "unknown"
    return "unknown" if now == "passing" and before.state in ("unwritten", "no-result") else None


def _is_among(earlier: Scenario, scenarios: list[Scenario]) -> bool:
    return any(own.number == earlier.number or own.content == earlier.content for own in scenarios)


def earlier_words(state: Earlier) -> str:
    match state:
        case "new":
            return _("new")
        case "unwritten" | "no-result":
            return _("no recorded result")
        case "passed":
            return _("a recorded pass")
        case _:
            return verdict_words(state)


def heading_of(direction: Direction) -> tuple[str, str]:
    """Return the title of a list of requirements that went one way, and a sentence on what it holds."""
    return {
        "worse": (_("Worse"), ""),
        "better": (_("Better"), ""),
        "unknown": (
            _("Not known to be better"),
            _("There was no result to compare with, or a problem went away with no proof of a fix."),
        ),
    }[direction]
