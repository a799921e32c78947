"""Works out whether an existing test report was made for the current code and scenario texts."""

import os
import posixpath
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.features.feature import Feature, Scenario
from uclens.features.reader import read_feature
from uclens.features.status import FeatureStatus, feature_status, few
from uclens.features.sync import edited
from uclens.results.evidence import FeatureEvidence
from uclens.results.facts import Subject, present_wording, stored_wording
from uclens.results.matching import Target
from uclens.workspace import git
from uclens.workspace.code_state import Blobs, committed_files, touched_by_others
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import stamp
from uclens.workspace.project import Project
from uclens.workspace.report_files import ReportFile

_SLACK = 1
"""The seconds by which times may differ and count as one, since a report's may have lost its fraction."""
_CHECKOUTS = ("clone", "checkout")
_MOST_MOVES = 20


class WorkingCopy:
    """A project's files and code as they are now, with what git knows of their past."""

    def __init__(self, project: Project) -> None:
        self.project, self.rules = project, project.records.rules()
        self.snapshot = self.rules.snapshot()
        self.code = self.rules.state_of(self.snapshot)
        self.files_in = cache(lambda commit: committed_files(project.root, commit) or {})
        self.modified = cache(lambda name: (stamp(os.path.join(project.root, name)) or (0, 0))[0] / 1e9)  # noqa: PTH118
        project.records.set_code(self.code)

    @cached_property
    def commit(self) -> str:
        """The name of the commit that is checked out, with a `+` if the code differs from it."""
        name = git.commit_named(self.project.root, "HEAD")
        return (
            name + "+" * (self.rules.state_in(self.files_in(name)).files != self.code.files) if name else ""
        )

    @cached_property
    def moves(self) -> list[git.Move]:
        return git.moves_of_head(self.project.root)

    @cached_property
    def touched_by_others(self) -> set[str]:
        return set(touched_by_others(self.project.root))

    def emptied(self, service: str, since: float) -> Iterator[str]:
        """Yield a service's code folders from which a file seems to have been deleted after `since`.

        The sign is that a folder was modified later than every entry in it.
        """
        for folder in sorted({posixpath.dirname(name) for name in self.code.files_of(service)} - {""}):
            if (changed := self.modified(folder)) > since:
                entries = (self.project.root / folder).iterdir()
                if all(entry.lstat().st_ctime < changed - _SLACK for entry in entries):
                    yield folder

    def tracks(self, path: Path) -> bool:
        name = self.project.relative(path)
        return name in self.snapshot.blobs and name not in self.snapshot.untracked


class Earlier:
    """The working copy as it was when a report's tests ran."""

    def __init__(self, now: WorkingCopy, file: ReportFile, ref: str | None = None) -> None:
        """Assume that the report's tests ran on the commit `ref`, if one is given.

        Otherwise assume that they ran on the current working copy; `objection` checks that assumption.
        """
        self._now, self._file, self._moment, self._is_stated = now, file, file.time, ref is not None
        self._named = "" if ref is None else git.commit_named(now.project.root, ref)
        if self._is_stated and not self._named:
            raise InputError(_("git knows no commit “{ref}” here").format(ref=one_line(ref or "")))
        self.code = now.rules.state_in(now.files_in(self._named)) if self._named else now.code
        self.commit = self._named or now.commit
        runs = now.project.records.runs().all
        self._recorded = [run for run in runs if run.fingerprint == file.fingerprint]
        """The earlier recordings of the same report."""
        self._reworded: dict[Path, bool] = {}
        self._features: dict[Path, FeatureStatus | None] = {}

    @cached_property
    def _later_moves(self) -> list[git.Move]:
        return [move for move in self._now.moves if move.time > self._moment - _SLACK]

    @cached_property
    def _is_a_fresh_checkout(self) -> bool:
        moves = self._now.moves
        return self._later_moves == moves and all(move.kind in _CHECKOUTS for move in moves)

    @cached_property
    def _committed(self) -> Blobs:
        """The files of the commit that was checked out when the tests ran."""
        if self._named or self._is_a_fresh_checkout:
            return self._now.files_in(self._named or "HEAD")
        moves = self._now.moves
        before = [move for move in moves if move.time <= self._moment]
        before = before or [move for move in moves[:1] if move.kind in _CHECKOUTS]
        return self._now.files_in(before[-1].commit) if before else {}

    def differs(self, name: str) -> bool:
        """Tell whether a file's content when the tests ran may have differed from its content now."""
        then, now = self._committed, self._now.snapshot
        if self._is_stated and name in now.blobs and name not in now.untracked:
            return then.get(name) != now.blobs[name]
        if self._is_stated and not any(other.endswith(Path(name).suffix) for other in then):
            return False  # The project keeps such files out of git.
        if self._now.modified(name) <= self._moment + _SLACK:
            return False
        if name not in then or then[name] != now.blobs.get(name):
            return True
        if self._is_a_fresh_checkout:
            return False
        # It is as it was committed. If git wrote it, that may have thrown away an edit that the tests saw.
        if any(move.kind == "reset" for move in self._later_moves):
            return True
        visited = (self._now.files_in(move.commit) for move in self._later_moves[:_MOST_MOVES])
        return name not in self._now.touched_by_others and all(own.get(name) == then[name] for own in visited)

    def objection(self, service: str) -> str:
        """Return a reason why the report may have tested other code than a service's, or an empty text.

        If the user stated a commit, the only objection is that the report was already recorded for other
        code.
        """
        before = [run for run in self._recorded if service in run.code]
        if any(not (run.is_too_old or self.code.was_tested_by(run, service)) for run in before):
            return _("it was recorded before, for other code; run the tests again")
        if self._is_stated:
            return ""
        if self._now.tracks(self._file.path):
            cause = _("git tracks the report, so it may be of any age")
        elif before and before[-1].is_too_old:
            cause = _("the code had changed when it was first recorded")
        elif changed := self._changed_code(service):
            cause = _("{paths} changed after the run").format(paths=few(changed))
        else:
            return ""
        return _("{cause}; run the tests again (or say with `--commit` what they tested)").format(cause=cause)

    def _changed_code(self, service: str) -> list[str]:
        if not self.code.has_source:
            return []
        now = self._now
        names = [name for name in now.code.files_of(service) if self.differs(name)]
        missing = {name: blob for name, blob in self._committed.items() if name not in now.snapshot.blobs}
        for name in now.rules.state_in(missing).files_of(service):
            folder = next(above for above in Path(name).parents if now.modified(str(above)))
            names += [name] if now.modified(str(folder)) > self._moment + _SLACK else []
        return names + [f"{folder}/" for folder in now.emptied(service, since=self._file.written + _SLACK)]

    def wording_of(
        self, ref: FeatureRef, today: FeatureEvidence, target: Target, *, has_its_steps: bool
    ) -> tuple[str, ...] | None:
        """Return the fingerprints of the wording that a scenario's requirements had when the tests ran.

        None if the scenario itself may have had another text then. Empty if the requirements may have changed
        and their earlier wording is unknown.
        """
        status, scenario = today.status, target.scenario
        if known := self._subjects.get((target.platform, target.sc_id)):
            return known.wording if known.content == scenario.content else None
        was_reworded = self._was_reworded(ref)
        if earlier := self._status_of(ref, status):
            same = [own for own in earlier.feature.scenarios if own.content == scenario.content]
            # A test that has its number may have run another scenario.
            same = [own for own in same if own.number in (0, scenario.number) or earlier is status]
            if same and was_reworded:
                return stored_wording(earlier, same[0])
            if same:
                return present_wording(status, scenario)
        is_unknown = earlier is None and not self._is_stated
        if has_its_steps or (is_unknown and _was_never_revised(scenario, ref.feature())):
            return () if was_reworded else present_wording(status, scenario)
        return None

    @cached_property
    def _subjects(self) -> dict[tuple[str, str], Subject]:
        subjects = {}
        for run in self._recorded:
            for tested in run.scenarios:
                if not tested.is_too_old:
                    subjects[tested.subject.platform, tested.subject.sc_id] = tested.subject
        return subjects

    def _was_reworded(self, ref: FeatureRef) -> bool:
        """Tell whether a feature's PRD or design spec may have changed since the tests ran."""
        if ref.feature_path not in self._reworded:
            design = ref.project.design_spec(ref.prd_path, ref.prd, ref.platform)
            paths = [ref.prd_path, *(design or ())[:1]]
            self._reworded[ref.feature_path] = any(self.differs(ref.project.relative(path)) for path in paths)
        return self._reworded[ref.feature_path]

    def _status_of(self, ref: FeatureRef, status: FeatureStatus) -> FeatureStatus | None:
        """Return the status, against the current goals, of the feature as it was when the tests ran.

        None if the feature may have changed since, and git does not have the earlier text.
        """
        if (path := ref.feature_path) not in self._features:
            feature, name = ref.feature(), ref.project.relative(path)
            is_newer = not self._is_stated and self._now.modified(name) > self._moment
            if not (self.differs(name) or (is_newer and feature and edited(feature))):
                self._features[path] = status
            else:
                text = git.text_of(path.parent, self._committed[name]) if name in self._committed else None
                self._features[path] = feature_status(read_feature(text), ref.goals()) if text else None
        return self._features[path]


def _was_never_revised(scenario: Scenario, feature: Feature | None) -> bool:
    """Tell, without git, whether a scenario's text is unchanged although its feature was saved later.

    The scenario must be at version 1.0 and unedited, and no scenario may have been deleted. Something else
    must explain the save: another scenario's edit, a new feature version or an approval.
    """
    if feature is None or feature.state.highest != len(feature.scenarios):
        return False
    is_first = scenario.version == "1.0" and scenario.content not in {own.content for own in edited(feature)}
    return is_first and bool(edited(feature) or feature.value("bdd_version") != "1.0" or feature.is_approved)
