"""The answer to "can we release?", which the page and the pull request's summary both give."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from uclens.commands.trace import FeatureTrace, PrdTrace
from uclens.features.status import few
from uclens.formats.documents.outline import UseCase
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.ledger import RESULTS, Row
from uclens.formats.result_words import result_meant
from uclens.i18n import _, ngettext
from uclens.results.verdicts import WORST_FIRST, RequirementVerdict, Verdict

Kind = Verdict | Literal["waived"]
Concern = Literal["failing", "undecided", "out-of-date", "not-covered", "not-run"]
KINDS: tuple[Kind, ...] = (*WORST_FIRST, "waived")
CONCERNS: tuple[Concern, ...] = ("failing", "undecided", "out-of-date", "not-covered", "not-run")


class Result(NamedTuple):
    """A scenario's last automated run, or its last test by hand."""

    way: str
    result: str
    """`pass`, `fail`, or the ledger's own word."""
    date: str
    owner: str
    message: str

    def describe(self) -> str:
        words = {"pass": _("passed"), "fail": _("failed"), "blocked": _("blocked")}
        said = ", ".join(filter(None, (words.get(self.result, self.result), self.date, self.owner)))
        return f"{self.way}: {said}" + (f" — {self.message}" if self.message else "")


class Point(NamedTuple):
    """One thing that stands in the way."""

    anchor: str
    place: str
    """Its use case and platform."""
    text: str
    details: tuple[str, ...] = ()


@dataclass
class Summary:
    """Requirements count once for each platform that they have a feature for."""

    totals: Counter[Kind] = field(default_factory=Counter)
    points: dict[Concern, list[Point]] = field(default_factory=lambda: {concern: [] for concern in CONCERNS})
    waivers: list[Point] = field(default_factory=list)

    @property
    def lists(self) -> list[tuple[Concern | Kind, list[Point]]]:
        """Those that have anything in them, the worst first."""
        every: list[tuple[Concern | Kind, list[Point]]] = [*self.points.items(), ("waived", self.waivers)]
        return [(kind, points) for kind, points in every if points]

    @property
    def is_ready(self) -> bool:
        """As `check --require-passing` has it."""
        return not any(points for concern, points in self.points.items() if concern != "undecided")

    @property
    def answer(self) -> str:
        if not self.is_ready:
            return _("Not ready to release")
        if count := len(self.points["undecided"]):
            message = ngettext(
                "Everything passes, but {count} question is open",
                "Everything passes, but {count} questions are open",
                count,
            )
            return message.format(count=count)
        return _("Ready to release")

    @property
    def tally(self) -> str:
        counted = self.totals.total() - self.totals["waived"]
        message = _("Requirements that pass: {passing} of {count}. Open questions: {questions}.")
        return message.format(
            passing=self.totals["passing"], count=counted, questions=len(self.points["undecided"])
        )


def anchor(*names: str) -> str:
    return "-".join(filter(None, names)).replace(":", "-")


def anchor_of(feature: FeatureTrace, name: str = "") -> str:
    return anchor(feature.ref.use_case.id, feature.ref.platform, name)


def results_of(feature: FeatureTrace, row: Row) -> list[Result]:
    failure = feature.failure_of(row)
    ways = {
        "dev_selftest": (_("Automated test"), "", failure.describe() if failure else ""),
        "qc_status": (_("Manual test"), row.get("qc_owner"), row.get("qc_blocked_by")),
    }
    return [
        Result(ways[column][0], result_meant(value) or value, row.get(RESULTS[column]), *ways[column][1:])
        for column, value in row.results.items()
    ]


def summarise(prds: list[PrdTrace]) -> Summary:
    summary = Summary()
    for prd in prds:
        for use_case, features in prd.use_cases:
            if not features:
                summary.totals["not-covered"] += len(prd.requirements_of(use_case))
                summary.points["not-covered"].append(
                    Point(use_case.id, _place(use_case), _("No scenarios yet."))
                )
            for feature in features:
                _add(summary, feature)
        for item in [*prd.prd.unassigned_criteria, *prd.prd.unassigned_rules]:
            summary.totals["not-covered"] += 1
            details = (_("No use case has it."),)
            point = Point(prd.prd.ticket, prd.prd.ticket, f"{item.id}: {item.text}", details)
            summary.points["not-covered"].append(point)
    return summary


def _place(use_case: UseCase, platform: str = "") -> str:
    return f"{use_case.id}: {use_case.name}" + (f" ({platform})" if platform else "")


def _add(summary: Summary, feature: FeatureTrace) -> None:
    requirements = feature.verdicts.requirements.values()
    summary.totals.update(own.verdict for own in requirements)
    place = _place(feature.ref.use_case, feature.ref.platform)
    for concern, name, text, details in _points(feature):
        summary.points[concern].append(Point(anchor_of(feature, name), place, text, details))
    for own in (own for own in requirements if own.verdict == "waived"):
        summary.waivers.append(Point(anchor_of(feature, own.goal.id), place, _worded(own), (own.reason,)))


def _worded(own: RequirementVerdict) -> str:
    return f"{own.goal.id}: {own.goal.text}"


def _points(feature: FeatureTrace) -> Iterator[tuple[Concern, str, str, tuple[str, ...]]]:
    status, verdicts = feature.status, feature.verdicts
    if status is None or status.feature.diagnostics:
        yield "not-covered", "", feature.detail, ()
        return
    for row in feature.rows:
        if feature.verdict_of(row) == "failing":
            failures = (result.describe() for result in results_of(feature, row) if result.result == "fail")
            yield "failing", f"SC{row.number}", feature.title_of(row), tuple(failures)
    for note in status.feature.notes["question"]:
        yield "undecided", "", note.remark or note.about, ()
    if behind := verdicts.having("out-of-date"):
        changed = (
            _worded(verdicts.requirements[key]) for key in status.changed if key in verdicts.requirements
        )
        cause = status.changes() if status.is_stale else _("{ids} to review").format(ids=_names(behind))
        yield "out-of-date", "", cause, tuple(changed)
    for key in status.missing:
        gaps = status.missing_clauses.get(key, ())
        yield (
            "not-covered",
            key,
            _worded(verdicts.requirements[key]),
            tuple(status.goals.clause(gap).text for gap in gaps),
        )
    if not (verdicts.scenarios or verdicts.requirements):
        yield "not-covered", "", _("No scenarios yet."), ()
    if waiting := verdicts.having("not-run"):
        message = _("Scenarios with no result: {count} of {all}.")
        yield "not-run", "", message.format(count=len(waiting), all=len(verdicts.scenarios)), ()


def _names(scenarios: list[Scenario]) -> str:
    return few([scenario.id for scenario in scenarios])
