"""What a person is told of recorded results."""

import textwrap
from collections import Counter

from uclens.features.status import few
from uclens.i18n import _, ngettext
from uclens.project.feature_ref import FeatureRef
from uclens.results.facts import Result
from uclens.results.reasons import cause_of
from uclens.results.verdicts import marked, verdict_words
from uclens.runs.recording.ledgers import Recording, Results

_UNMATCHED_SHOWN = 10


def results_report(recording: Recording) -> str:
    lines = [line for ref, results in recording.recorded.items() for line in _feature(ref, results)]
    remarks = _unmatched(recording.unmatched)
    remarks += [_("warning: {text}").format(text=text) for text in recording.warnings]
    remarks += [_("error: {text}").format(text=text) for text in recording.errors]
    return "\n\n".join("\n".join(part) for part in (lines, remarks, [totals(recording)]) if part)


def totals(recording: Recording) -> str:
    counts = Counter(result.outcome for _target, result in recording.results)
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
    details = troubles(results)
    if skipped := [target.scenario.id for target, result in results if result.outcome == "not_run"]:
        details.append(_("{ids}: skipped, or a step is pending or undefined").format(ids=few(skipped)))
    for verdict, ids in verdicts.requirements_by_verdict().items():
        details.append(f"{marked(verdict)}: {', '.join(ids)}")
    return [marked(verdicts.feature, title), *(textwrap.indent(detail, "   ") for detail in details)]


def troubles(results: Results) -> list[str]:
    """Give a line for each failure and each block."""
    bad = [(target.scenario, result) for target, result in results if result.outcome in ("fail", "blocked")]
    return [f"{scenario.id} {scenario.name} — {_why(result)}" for scenario, result in bad]


def _why(result: Result) -> str:
    word = _("blocked") if result.outcome == "blocked" else _("failed")
    return (cause_of(result) or word) if result.is_automated else ": ".join(filter(None, (word, result.note)))


def _unmatched(names: list[str]) -> list[str]:
    if not names:
        return []
    title = ngettext("{count} test matches no scenario:", "{count} tests match no scenario:", len(names))
    listed = [f"   {name}" for name in names[:_UNMATCHED_SHOWN]]
    more = ["   …"] if len(names) > _UNMATCHED_SHOWN else []
    return [title.format(count=len(names)), *listed, *more]
