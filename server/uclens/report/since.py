"""Finds what changed after a commit, and what got better or worse, for `trace --since`. It only reads."""

from pathlib import Path
from typing import NamedTuple

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Scenario
from uclens.features.goal_reader import goals_of
from uclens.features.goals import CoverageGoals, named_clauses
from uclens.features.reader import plain_name
from uclens.features.status import identify
from uclens.identity.matching import Likeness, match
from uclens.report.change import Change, UseCaseChange
from uclens.report.gate import without_a_use_case
from uclens.report.general import general_verdicts
from uclens.report.model import FeatureReport, PrdReport
from uclens.report.progress import Direction, Standing, direction_of, earlier_words, standing_of
from uclens.report.summary import Kind, Point, anchor, id_and_title, place_of
from uclens.report.word_diff import Words, word_diff
from uclens.results.verdicts import verdict_words
from uclens.workspace.feature_ref import FeatureRef, existing_refs
from uclens.workspace.index import MARKDOWN
from uclens.workspace.past import Past, past_of


def change_since(prds: list[PrdReport], paths: list[Path], ref: str) -> Change:
    """Compare the reports on some PRDs with the files as they were at a git ref."""
    change = Change(ref)
    for project in dict.fromkeys(prd.project for prd in prds):
        with past_of(project, ref) as past:
            comparison = _Comparison(change, past, [prd for prd in prds if prd.project is project])
            comparison.add_prds()
            comparison.add_removed(paths)
    return change


class _Located(NamedTuple):
    """A use case, with its document and that document's path in today's project."""

    path: Path
    prd: Document
    use_case: UseCase


def _use_cases_of(path: Path, prd: Document) -> list[_Located]:
    return [_Located(path, prd, use_case) for use_case in prd.all_use_cases]


def _likeness(now: _Located, before: _Located) -> Likeness | None:
    """Return whether two use cases have the same name and whether they have the same id, or None if neither.

    The name comes first and so counts for more, since ids may have been renumbered.
    """
    one, other = now.use_case, before.use_case
    signs = plain_name(one.name) == plain_name(other.name), uc_key(one.id) == uc_key(other.id)
    return signs if any(signs) else None


class _Comparison:
    """Compares one project's PRDs with its past, and adds what it finds to a `Change`."""

    def __init__(self, change: Change, past: Past, prds: list[PrdReport]) -> None:
        self._change, self._past, self._prds = change, past, prds
        self._edited: dict[Path, Document] = {}
        """The earlier version of each document that has changed or gone."""
        for path in sorted(past.changed):
            if document := self._document(path):
                self._edited[path] = document
        self._claimed: set[_Located] = set()

    def _document(self, path: Path) -> Document | None:
        try:
            return self._past.project.document(self._past.path_of(path))
        except InputError:
            return None

    def add_prds(self) -> None:
        """Compare each PRD that anything may have happened to."""
        files = [_files_of(prd) for prd in self._prds]
        is_any_affected = any(map(_bears_on_any_prd, self._past.changed.difference(*files)))
        for prd, own in zip(self._prds, files, strict=True):
            paths = [prd.path, *(feature.ref.feature_path for feature in prd.features)]
            unknown = [path for path in paths if not self._past.knows(path)]
            self._change.without_history += map(prd.project.relative, unknown)
            # A run may fail, and leave no trace in a file that git looks at.
            has_failed = any(feature.verdicts.feature == "failing" for feature in prd.features)
            if prd.path not in unknown and (is_any_affected or has_failed or own & self._past.changed):
                self._add_prd(prd)

    def _add_prd(self, prd: PrdReport) -> None:
        earlier, features = self._earlier_use_cases(prd), dict(prd.use_cases)
        self._claimed.update(earlier.values())
        for located in _use_cases_of(prd.path, prd.prd):
            before, own = earlier.get(located), features.get(located.use_case, [])
            self._add_use_case(prd, located, before, {feature.platform: feature for feature in own})
            if prd.prd.is_general(located.use_case):
                self._add_general(prd, before)
        self._add_unassigned(prd)

    def _add_use_case(
        self, prd: PrdReport, located: _Located, before: _Located | None, now: dict[str, FeatureReport]
    ) -> None:
        then = self._platforms(before)
        for platform in dict.fromkeys([*now, *then] or [""]):
            new = now.get(platform) or FeatureReport(FeatureRef(prd.project, *located, platform))
            if platform in now and not self._past.knows(new.ref.feature_path):
                continue
            # A use case with any feature has no verdicts on its other platforms.
            had_verdicts, has_verdicts = platform in then or not then, platform in now or not now
            pair = _Pair(self._change, self._feature(before, platform), new)
            pair.add_edits(with_requirements=has_verdicts)
            if has_verdicts:
                pair.add_shifts(is_new=not had_verdicts)

    def _earlier_use_cases(self, prd: PrdReport) -> dict[_Located, _Located]:
        """Match a PRD's use cases with those of the same file or, if that is new, of any that changed."""
        same_file = self._document(prd.path)
        earlier = []
        for path, document in ({prd.path: same_file} if same_file else self._edited).items():
            earlier += _use_cases_of(path, document)
        return match(_use_cases_of(prd.path, prd.prd), earlier, _likeness)

    def _platforms(self, before: _Located | None) -> list[str]:
        if before is None:
            return []
        refs = existing_refs(self._past.project, self._past.path_of(before.path), before.prd, before.use_case)
        return [ref.platform for ref in refs]

    def _feature(self, before: _Located | None, platform: str) -> FeatureReport | None:
        """Return the report on an earlier use case's feature, which need not exist."""
        if before is None:
            return None
        path = self._past.path_of(before.path)
        return FeatureReport(FeatureRef(self._past.project, path, before.prd, before.use_case, platform))

    def _add_general(self, prd: PrdReport, before: _Located | None) -> None:
        """Compare the verdicts on general requirements, which several features may have a say in."""
        old, ids = {}, {}
        if before and (use_case := prd.prd.general.use_case):
            old = general_verdicts(self._past.project, self._past.path_of(before.path), before.prd)
            ids = _earlier_ids(goals_of(before.prd, before.use_case, ()), goals_of(prd.prd, use_case, ()))
        shifts = _Shifts(prd.prd.ticket, prd.prd.ticket)
        for key, own in prd.general.items():
            if not all(self._past.knows(ref.feature_path) for ref, _there in own.sources):
                continue
            standing, scenarios, waivers = Standing("new"), [], dict[str, _Waiver]()
            for ref, there in own.sources:
                scenarios += there.scenarios
                waivers |= _waivers(FeatureReport(ref))
            if earlier := old.get(ids.get(key, "")):
                standing = standing_of((ref.verdicts(), there) for ref, there in earlier.sources)
                for ref, _there in earlier.sources:
                    waivers = _without(waivers, _waivers(FeatureReport(ref)))
            shifts.note(key, standing, own.verdict, scenarios, list(waivers.values()))
        shifts.add_to(self._change)

    def _add_unassigned(self, prd: PrdReport) -> None:
        if prd.path not in self._past.changed:
            return
        known: set[str] = set()
        for document in [self._edited[prd.path]] if prd.path in self._edited else self._edited.values():
            known.update(document.definition(item).wording for item in without_a_use_case(document))
        ticket = prd.prd.ticket
        for item in without_a_use_case(prd.prd):
            if (definition := prd.prd.definition(item)).wording not in known:
                self._change.unassigned.append(Point(ticket, ticket, f"{item.id}: {definition.text}"))

    def add_removed(self, paths: list[Path]) -> None:
        """Add the earlier use cases under these paths that none of today's was matched with."""
        project = self._prds[0].project
        for path, document in self._edited.items():
            was_a_prd = self._past.project.readable_prd(self._past.path_of(path)) or project.readable_prd(
                path
            )
            if was_a_prd and any(map(path.is_relative_to, paths)):
                for gone in _use_cases_of(path, document):
                    if gone not in self._claimed:
                        removed = (_("Removed"), [Words(gone.use_case.name)])
                        self._change.use_cases.append(UseCaseChange("", place_of(gone.use_case), [removed]))


def _files_of(prd: PrdReport) -> set[Path]:
    paths = {prd.path}
    for feature in prd.features:
        paths.update((feature.ref.feature_path, feature.ref.ledger_path))
    return paths


def _bears_on_any_prd(path: Path) -> bool:
    """Tell whether a file that is no PRD's own may change a verdict, as results and design specs do."""
    return path.suffix.lower() not in MARKDOWN or path.parent.name.lower() == "design-spec"


def _earlier_ids(old: CoverageGoals, new: CoverageGoals) -> dict[str, str]:
    """Map today's ids to those that the same requirements had, which differ after a renumbering."""
    return {key: old_key for old_key, key in identify(old.fingerprints(old.items), new).items()}


class _Waiver(NamedTuple):
    """A waiver of the requirement `key`, or of one of its clauses."""

    key: str
    text: str
    reason: str


def _waivers(feature: FeatureReport | None) -> dict[str, _Waiver]:
    """Return the waivers that stand in a feature, by the fingerprint of the words that they waive."""
    if feature is None or (status := feature.status) is None:
        return {}
    found = {}
    for note in status.feature.notes["waive"]:
        for cite in note.cites:
            goal = status.goals.items.get(status.current_id(cite.id) or "")
            if goal is None or goal.id in status.stale_waivers:
                continue
            if not cite.clause:
                found[goal.wording] = _Waiver(goal.id, f"{goal.id}: {goal.text}", note.remark)
            for key in sorted(named_clauses([cite], goal)):
                clause = goal.clauses[key]
                found[clause.fingerprint] = _Waiver(goal.id, f"{key}: {clause.text}", note.remark)
    return found


def _without(waivers: dict[str, _Waiver], earlier: dict[str, _Waiver]) -> dict[str, _Waiver]:
    return {words: waiver for words, waiver in waivers.items() if words not in earlier}


class _Shifts:
    """Gathers the requirements of one place by how their verdicts moved, so that each move is one point."""

    def __init__(self, anchor: str, place: str) -> None:
        self._anchor, self._place = anchor, place
        self._ids: dict[tuple[Direction, str, Kind], list[str]] = {}

    def note(
        self, key: str, before: Standing, now: Kind, scenarios: list[Scenario], new_waivers: list[_Waiver]
    ) -> None:
        is_waived = any(waiver.key == key for waiver in new_waivers)
        if direction := direction_of(before, now, scenarios, has_a_new_waiver=is_waived):
            self._ids.setdefault((direction, earlier_words(before.state), now), []).append(key)

    def add_to(self, change: Change) -> None:
        for (direction, before, now), ids in self._ids.items():
            text = f"{before} → {verdict_words(now)}: {', '.join(ids)}"
            change.shifts[direction].append(Point(anchor(self._anchor, ids[0]), self._place, text))
            change.moved[direction] += [now] * len(ids)


class _Pair:
    """One use case on one platform, then and now. Either side may have no feature."""

    def __init__(self, change: Change, old: FeatureReport | None, new: FeatureReport) -> None:
        self._change, self._old, self._new = change, old, new
        self._new_waivers = list(_without(_waivers(new), _waivers(old)).values())
        self._exists = new.ref.known_path is not None
        self._goals, self._old_goals = _goals(new), _goals(old) if old else None
        self._ids = _earlier_ids(self._old_goals, self._goals) if self._old_goals else {}
        self._place = place_of(new.use_case, new.platform)
        self._anchor = anchor(new.use_case.id, new.platform if self._exists else "")

    def add_edits(self, *, with_requirements: bool) -> None:
        """Add what happened to the requirements, the scenarios and the waivers."""
        is_general = self._new.ref.prd.is_general(self._new.use_case)
        place = anchor(self._new.ref.prd.ticket, "general") if is_general else self._anchor
        own = UseCaseChange(place, self._place)
        moved = self._add_requirements(own) if with_requirements else []
        self._add_scenarios(own)
        if uncovered := [key for key in moved if self._is_uncovered(key)]:
            own.lists[_("Not covered")] = [", ".join(uncovered)]
        if own.requirements or own.lists:
            self._change.use_cases.append(own)
        for waiver in self._new_waivers:
            point = Point(anchor(self._anchor, waiver.key), self._place, waiver.text, (waiver.reason,))
            self._change.waivers.append(point)

    def _is_uncovered(self, key: str) -> bool:
        if self._exists:
            return key in self._new.missing
        ref = self._new.ref
        is_general = self._goals.items[key].is_general
        return not (is_general and general_verdicts(ref.project, ref.prd_path, ref.prd)[key].sources)

    def _add_requirements(self, own: UseCaseChange) -> list[str]:
        """Add the requirements that came, changed or went, and return the ids of the first two kinds.

        A requirement that was only renumbered counts as unchanged.
        """
        old, new, moved = self._old_goals, self._goals, []
        if old is None:
            own.requirements.append((_("Added"), [Words(new.use_case.name)]))
        for key, goal in new.items.items():
            if old is None or key not in self._ids:
                own.requirements.append((f"{_('Added')}: {key}", [Words(goal.text)]))
            elif not new.is_unchanged(key, old.fingerprint(self._ids[key]), self._ids):
                words = word_diff(old.items[self._ids[key]].text, goal.text)
                own.requirements.append((f"{_('Changed')}: {key}", words))
            else:
                continue
            moved.append(key)
        for key, goal in old.items.items() if old else ():
            if key not in self._ids.values():
                own.requirements.append((f"{_('Removed')}: {key}", [Words(goal.text)]))
        if old and not all(new.is_unchanged(name, old.fingerprint(name), self._ids) for name in new.context):
            own.requirements.append((_("Changed"), [Words(_("its description, or text around it"))]))
        return moved

    def _add_scenarios(self, own: UseCaseChange) -> None:
        old, new, verdicts = _scenarios(self._old), _scenarios(self._new), self._new.verdicts
        kept = match(old, new, _scenario_likeness)
        added = [scenario for scenario in new if scenario not in kept.values()]
        changed = [later for earlier, later in kept.items() if earlier.content != later.content]
        lists = {
            _("Scenarios added"): added,
            _("Scenarios changed"): sorted(changed, key=new.index),
            _("Scenarios removed"): [scenario for scenario in old if scenario not in kept],
            _("Scenarios that have not followed"): verdicts.having("out-of-date") if own.requirements else [],
            _("To be tested again"): [
                one for one in new if one in changed and verdicts.scenarios[one] != "passing"
            ],
        }
        for label, scenarios in lists.items():
            if scenarios:
                own.lists[label] = list(map(id_and_title, scenarios))

    def add_shifts(self, *, is_new: bool) -> None:
        """Add the requirements whose verdicts moved. `is_new` says that they had none on this platform."""
        old = self._old.verdicts if self._old and not is_new else None
        shifts = _Shifts(self._anchor, self._place)
        for key, own in self._new.verdicts.requirements.items():
            # With no feature there is no platform, and so none of the items of its design.
            if own.goal.is_general or not (self._exists or own.goal.is_rule or own.goal.is_criterion):
                continue
            standing = Standing("new")
            if old and (earlier := old.requirements.get(self._ids.get(key, ""))):
                standing = standing_of([(old, earlier)])
            shifts.note(key, standing, own.verdict, own.scenarios, self._new_waivers)
        shifts.add_to(self._change)


def _scenarios(feature: FeatureReport | None) -> list[Scenario]:
    return list(feature.verdicts.scenarios) if feature else []


def _scenario_likeness(before: Scenario, now: Scenario) -> Likeness | None:
    """Return whether two scenarios have one text and whether they have one number, or None if neither."""
    signs = before.content == now.content, before.number == now.number != 0
    return signs if any(signs) else None


def _goals(feature: FeatureReport) -> CoverageGoals:
    """Return what a use case asks of a feature, without the design if its spec cannot be read."""
    try:
        return feature.ref.goals()
    except InputError:
        return goals_of(feature.ref.prd, feature.use_case, ())
