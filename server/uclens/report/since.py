"""Finds what happened to requirements and scenarios after a commit, for `trace --since`. It only reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path

from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.documents.design_spec import read_design_spec
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.documents.reader import read_document
from uclens.features.goal_reader import goals_of, goals_with_design
from uclens.features.goals import CoverageGoals
from uclens.features.reader import plain_name, read_feature
from uclens.features.status import identify
from uclens.identity.matching import Likeness, match
from uclens.report.model import FeatureReport, PrdReport
from uclens.workspace.git import texts_before
from uclens.workspace.index import MARKDOWN, identity
from uclens.workspace.project import Project


@dataclass
class UseCaseChange:
    """What changed in one use case on one platform. Scenarios go by their numbers."""

    place: str
    requirements: list[tuple[str, str]] = field(default_factory=list)
    """For each requirement that came, changed or went: what happened, and the requirement's words."""
    added: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    behind: list[int] = field(default_factory=list)
    to_test: list[int] = field(default_factory=list)
    uncovered: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    """The use cases that something happened to since a git ref."""

    ref: str
    use_cases: list[UseCaseChange]


def change_since(prds: list[PrdReport], paths: list[Path], ref: str) -> Change:
    """Compare the reports on some PRDs with the files as they were at a git ref."""
    found = []
    for project in dict.fromkeys(prd.project for prd in prds):
        before = _Before(project, ref, paths)
        for prd in (prd for prd in prds if prd.project is project):
            features_of = dict(prd.use_cases)
            for use_case in prd.prd.all_use_cases:
                features = features_of.get(use_case, [])
                changes = [_compare(before, prd, use_case, feature) for feature in features]
                changes = changes or [_compare(before, prd, use_case, None)]
                found += [change for change in changes if change != UseCaseChange(change.place)]
        found += [
            UseCaseChange(f"{gone.id}: {gone.name}", [(_("Removed"), gone.name)])
            for gone in before.unclaimed()
        ]
    return Change(ref, found)


_InADocument = tuple[Document, UseCase]


def _likeness(now: _InADocument, before: _InADocument) -> Likeness | None:
    """Return whether two use cases have the same name and whether they have the same id, or None if neither.

    The name comes first and so counts for more, since ids may have been renumbered.
    """
    signs = plain_name(now[1].name) == plain_name(before[1].name), uc_key(now[1].id) == uc_key(before[1].id)
    return signs if any(signs) else None


class _Before:
    """A project as it was at a git ref. It holds only the files that differ from today's."""

    def __init__(self, project: Project, ref: str, paths: list[Path]) -> None:
        self._project, self._paths = project, paths
        self.texts = texts_before(project.root, ref, (*MARKDOWN, ".feature"))
        """The earlier text of each file that differs, or None for a file that is new."""
        written = {path: text for path, text in self.texts.items() if text is not None}
        self._documents = {
            path: read_document(text, None, project.relative(path))
            for path, text in written.items()
            if project.may_be_a_prd(path)
        }
        self._features = {
            (uc_key(named[0]), named[1]): text
            for path, text in written.items()
            if path.suffix == ".feature" and (named := identity(path, text))
        }
        self._matched: dict[Path, dict[_InADocument, _InADocument]] = {}
        self._claimed: set[str] = set()

    def use_case(self, prd: PrdReport, use_case: UseCase) -> tuple[Document, UseCase] | None:
        """Return the earlier version of a use case with its document, or None if the use case is new.

        It is looked for in the same file or, if that file is new, in every document that changed.
        """
        if prd.path not in self.texts:
            return prd.prd, use_case
        if prd.path not in self._matched:
            own = self._documents.get(prd.path)
            documents = [own] if own else list(self._documents.values())
            earlier = list(chain.from_iterable(product([one], one.all_use_cases) for one in documents))
            self._matched[prd.path] = match(
                list(product([prd.prd], prd.prd.all_use_cases)), earlier, _likeness
            )
        found = self._matched[prd.path].get((prd.prd, use_case))
        self._claimed |= {found[1].id} if found else set()
        return found

    def scenarios(self, feature: FeatureReport, uc_id: str) -> dict[int, str]:
        """Give the earlier content of each of a feature's scenarios, by its number."""
        if feature.ref.feature_path not in self.texts:
            return _contents(feature)
        text = self._features.get((uc_key(uc_id), feature.platform), "")
        return {
            scenario.number: scenario.content for scenario in read_feature(text).scenarios if scenario.number
        }

    def goals(self, document: Document, use_case: UseCase, feature: FeatureReport | None) -> CoverageGoals:
        if feature is None:
            return goals_of(document, use_case, ())
        ref = feature.ref
        path, design = self._project.design_spec(ref.prd_path, ref.prd, ref.platform) or (None, None)
        if path and path in self.texts:
            # Its name has the ticket and the platform, and so stays when its folder moves.
            namesakes = (text for other, text in self.texts.items() if text and other.name == path.name)
            design = read_design_spec(next(namesakes, ""))
        return goals_with_design(document, use_case, design, screens=ref.platform != "system")

    def unclaimed(self) -> Iterator[UseCase]:
        """Yield the earlier use cases that none of today's was matched with."""
        for path, document in self._documents.items():
            counted = not document.is_foreign or self._project.prd(path) or not path.exists()
            if counted and any(map(path.is_relative_to, self._paths)):
                yield from (
                    use_case for use_case in document.all_use_cases if use_case.id not in self._claimed
                )


def _contents(feature: FeatureReport) -> dict[int, str]:
    return {number: scenario.content for number, scenario in feature.scenarios.items()}


def _compare(
    before: _Before, prd: PrdReport, use_case: UseCase, feature: FeatureReport | None
) -> UseCaseChange:
    change = UseCaseChange(f"{use_case.id}: {use_case.name}" + (f" ({feature.platform})" if feature else ""))
    earlier = before.use_case(prd, use_case)
    goals = feature.ref.goals() if feature else goals_of(prd.prd, use_case, ())
    moved = _requirements(change, before.goals(*earlier, feature) if earlier else None, goals)
    if feature is None:
        change.uncovered = [key for key in moved if not (key in prd.general and prd.general[key].sources)]
        return change
    old, new = before.scenarios(feature, earlier[1].id if earlier else use_case.id), _contents(feature)
    change.added = [number for number in new if number not in old]
    change.changed = [number for number in new if old.get(number, new[number]) != new[number]]
    change.removed = [number for number in old if number not in new]
    verdicts = {
        number: feature.verdicts.scenarios.get(scenario) for number, scenario in feature.scenarios.items()
    }
    if change.requirements:
        change.behind = [number for number in new if verdicts[number] == "out-of-date"]
    touched = {*change.added, *change.changed, *change.behind}
    change.to_test = [number for number in new if number in touched and verdicts[number] != "passing"]
    change.uncovered = [key for key in moved if key in feature.missing]
    return change


def _requirements(change: UseCaseChange, old: CoverageGoals | None, new: CoverageGoals) -> list[str]:
    """Record the added, changed and removed requirements in `change`; return the added and changed ones' ids.

    A requirement that was only renumbered counts as unchanged.
    """
    recorded = old.fingerprints(old.items) if old else {}
    now = identify(recorded, new)
    earlier = {key: old_key for old_key, key in now.items()}
    moved = {
        key: _("Changed") if key in earlier else _("Added")
        for key in new.items
        if key not in earlier or not new.is_unchanged(key, recorded[earlier[key]], earlier)
    }
    change.requirements = [(what, f"{key}: {new.items[key].text}") for key, what in moved.items()]
    if old is None:
        change.requirements.insert(0, (_("Added"), new.use_case.name))
        return list(moved)
    change.requirements += [
        (_("Removed"), f"{key}: {goal.text}") for key, goal in old.items.items() if key not in now
    ]
    if not all(new.is_unchanged(name, old.fingerprint(name), earlier) for name in new.context):
        change.requirements.append((_("Changed"), _("its description, or text around it")))
    return list(moved)
