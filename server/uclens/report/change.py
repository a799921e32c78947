"""What happened since a git ref, as the summary for a pull request and the page both show it."""

from dataclasses import dataclass, field

from uclens.base.i18n import _
from uclens.features.status import few
from uclens.report.progress import Direction, heading_of
from uclens.report.summary import Point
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
    counts: dict[Direction, int] = field(default_factory=lambda: {"worse": 0, "better": 0, "unknown": 0})
    """How many requirements the points in `shifts` are about."""
    waivers: list[Point] = field(default_factory=list)
    unassigned: list[Point] = field(default_factory=list)
    without_history: list[str] = field(default_factory=list)
    """The PRDs and features that git has no history of."""

    @property
    def tally(self) -> str:
        message = _("Requirements that got better: {better}. Requirements that got worse: {worse}.")
        return message.format(better=self.counts["better"], worse=self.counts["worse"])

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
