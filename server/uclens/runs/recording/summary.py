"""What a person is told of recorded results."""

import textwrap
from collections import Counter

from uclens.features.status import few
from uclens.i18n import _, ngettext
from uclens.project.feature_ref import FeatureRef
from uclens.results.matching import Target
from uclens.results.tally import Outcome
from uclens.results.verdicts import marked, verdict_words
from uclens.runs.recording.manual_results import ManualResult
from uclens.runs.recording.reports import Outcomes, Recording, Results

_UNMATCHED_SHOWN = 10


def results_report(recording: Recording) -> str:
    lines = [line for ref, results in recording.recorded.items() for line in _feature(ref, results)]
    remarks = _unmatched(recording.unmatched)
    remarks += [_("warning: {text}").format(text=text) for text in recording.warnings]
    remarks += [_("error: {text}").format(text=text) for text in recording.errors]
    return "\n\n".join("\n".join(part) for part in (lines, remarks, [totals(recording)]) if part)


def totals(recording: Recording) -> str:
    counts = Counter(outcome.result for _target, outcome in recording.results)
    if not counts:
        return _("No result was recorded.")
    message = ngettext(
        "Recorded {count} result: {passed} passed, {failed} failed, {not_run} not run.",
        "Recorded {count} results: {passed} passed, {failed} failed, {not_run} not run.",
        counts.total(),
    )
    line = message.format(
        count=counts.total(), passed=counts["pass"], failed=counts["fail"], not_run=counts["not_run"]
    )
    blocked = _("Blocked: {count}.").format(count=counts["blocked"])
    return f"{line} {blocked}" if counts["blocked"] else line


def _feature(ref: FeatureRef, results: Results) -> list[str]:
    verdicts = ref.verdicts()
    title = f"{ref.use_case.id} ({ref.platform}): {ref.use_case.name} — {verdict_words(verdicts.feature)}"
    details = [_trouble(target, own) for target, own in results if own.result in ("fail", "blocked")]
    if skipped := [target.scenario.id for target, outcome in results if outcome.result == "not_run"]:
        details.append(_("{ids}: skipped, or a step is pending or undefined").format(ids=few(skipped)))
    for verdict, ids in verdicts.requirements_by_verdict().items():
        details.append(f"{marked(verdict)}: {', '.join(ids)}")
    return [marked(verdicts.feature, title), *(textwrap.indent(detail, "   ") for detail in details)]


def failure_lines(outcomes: Outcomes) -> list[str]:
    return [_trouble(target, outcome) for target, outcome in outcomes.items() if outcome.result == "fail"]


def _trouble(target: Target, outcome: Outcome | ManualResult) -> str:
    return f"{target.scenario.id} {target.scenario.name} — {_why(outcome)}"


def _why(outcome: Outcome | ManualResult) -> str:
    if isinstance(outcome, ManualResult):
        word = _("blocked") if outcome.result == "blocked" else _("failed")
        return ": ".join(filter(None, (word, outcome.note)))
    return ": ".join(filter(None, (outcome.step and f"“{outcome.step}”", outcome.message))) or _("failed")


def _unmatched(names: list[str]) -> list[str]:
    if not names:
        return []
    title = ngettext("{count} test matches no scenario:", "{count} tests match no scenario:", len(names))
    listed = [f"   {name}" for name in names[:_UNMATCHED_SHOWN]]
    more = ["   …"] if len(names) > _UNMATCHED_SHOWN else []
    return [title.format(count=len(names)), *listed, *more]
