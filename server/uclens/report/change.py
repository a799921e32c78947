"""What happened since a git ref, as the summary for a pull request and the page both show it."""

from collections import defaultdict
from dataclasses import dataclass, field

from uclens.base.i18n import _
from uclens.features.status import few
from uclens.report.progress import Direction, heading_of
from uclens.report.summary import Kind, Point
from uclens.report.word_diff import Words


@dataclass
class UseCaseChange:
    """What changed in one use case on one platform."""

    anchor: str
    """It is empty where the page has no place for it, as for a use case that is gone."""
    place: str
    requirements: list[tuple[str, list[Words]]] = field(default_factory=list)
    """For each requirement that came, changed or went: what happened to which, and its words."""
    lists: dict[str, list[str]] = field(default_factory=dict)
    """The scenarios that something happened to, by their ids and titles, under a label that says what."""


@dataclass
class Change:
    """All that happened since a git ref."""

    ref: str
    use_cases: list[UseCaseChange] = field(default_factory=list)
    shifts: dict[Direction, list[Point]] = field(
        default_factory=lambda: {"worse": [], "better": [], "unknown": []}
    )
    moved: dict[Direction, list[Kind]] = field(default_factory=lambda: defaultdict(list))
    """Today's verdict on each requirement that the points in `shifts` are about."""
    waivers: list[Point] = field(default_factory=list)
    unassigned: list[Point] = field(default_factory=list)
    without_history: list[str] = field(default_factory=list)
    """The PRDs and features that git has no history of."""

    @property
    def tally(self) -> str:
        worse, better = self.moved["worse"], self.moved["better"]
        message = _("Requirements that got worse: {worse}. None is known to have got better.")
        if better:
            message = _(
                "Requirements that got worse: {worse}. "
                "Requirements that got better: {better}, of which {passing} now pass."
            )
        return message.format(worse=len(worse), better=len(better), passing=better.count("passing"))

    @property
    def limits(self) -> list[str]:
        """Return the sentences that say what the comparison cannot know."""
        message = _(
            "Test runs are not committed, so {ref} is known only by its features, and by the results that "
            "were committed there. A test that has not run on this code is neither better nor worse."
        )
        sentences = [message.format(ref=self.ref)]
        if self.without_history:
            message = _("Not compared, as git ignores them or they are in a submodule: {paths}.")
            sentences.append(message.format(paths=few(self.without_history)))
        return sentences

    @property
    def lists(self) -> list[tuple[str, str, str, list[Point]]]:
        """Give the lists of points that are not empty, each after its kind, its title and any explanation."""
        found: list[tuple[str, str, str, list[Point]]] = []
        for direction, points in self.shifts.items():
            found.append((direction, *heading_of(direction), points))
        found.append(("waived", _("New waivers"), "", self.waivers))
        found.append(("not-covered", _("Requirements that now have no use case"), "", self.unassigned))
        return [own for own in found if own[-1]]
