"""Remembers the use cases whose generation failed. Our extension keeps the list over a reload."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.workspace.feature_ref import FeatureRef, existing_refs
from uclens.workspace.project import Project

if TYPE_CHECKING:
    from uclens.agents.job import FeatureJob

_LONGEST_CAUSE = 500


class FailedRun(NamedTuple):
    """The last run for one use case on one platform, which failed."""

    platform: str
    cause: str
    feature: str
    """A fingerprint of the feature that the run left, or empty if there was none."""


class FailedRuns:
    """Holds the runs that failed, by PRD, use case and platform."""

    def __init__(self, stored: object = None) -> None:
        self._failed: dict[tuple[Path, str], dict[str, FailedRun]] = {}
        self._unfinished: dict[FeatureJob, FailedRun] = {}
        with suppress(TypeError, ValueError):
            rows: Any = stored or []
            for path, uc_id, *rest in rows:
                failed = FailedRun(*map(str, rest))
                self._failed.setdefault((Path(path), str(uc_id)), {})[failed.platform] = failed

    def as_json(self) -> list[list[str]]:
        """List what the next server is to know, to which a job that is still at work has failed."""
        rows = [[str(job.path), job.result.uc_id, *failed] for job, failed in self._unfinished.items()]
        for (path, uc_id), by_platform in self._failed.items():
            rows += [[str(path), uc_id, *failed] for failed in by_platform.values()]
        return rows

    def note(self, job: "FeatureJob") -> bool:
        """Take in a job's state, and return whether that may have changed `as_json`.

        A use case that was cancelled, or left to another run, keeps its earlier failure.
        """
        if job.state != "done":
            if job in self._unfinished:
                return False
            cause = _("the editor was closed or reloaded during the run")
            self._unfinished[job] = FailedRun(job.platform, cause, _fingerprint(job.ref))
            return True
        self._unfinished.pop(job, None)
        key, result = (job.path, job.result.uc_id), job.result
        if result.status != "error":
            self._failed.get(key, {}).pop(job.platform, None)
        elif result.outcome in ("failed", "incomplete") or job.was_stopped:
            failed = FailedRun(job.platform, "; ".join(result.errors)[:_LONGEST_CAUSE], _fingerprint(job.ref))
            self._failed.setdefault(key, {})[job.platform] = failed
        return True

    def of(self, project: Project, path: Path, prd: Document, use_case: UseCase) -> FailedRun | None:
        """Return one of a use case's failed runs, or None."""
        return next(iter(self.all_of(project, path, prd, use_case)), None) if self._failed else None

    def all_of(self, project: Project, path: Path, prd: Document, use_case: UseCase) -> list[FailedRun]:
        """List a use case's failed runs, one for each platform.

        A failure no longer counts once the feature is up to date, or has changed since that run.
        """
        if not (by_platform := self._failed.get((path, use_case.id))):
            return []
        refs = {ref.platform: ref for ref in existing_refs(project, path, prd, use_case)}
        standing = []
        for failed in by_platform.values():
            ref = refs.get(failed.platform)
            is_up_to_date = ref and (status := ref.status()) and status.state == "up-to-date"
            if not is_up_to_date and _fingerprint(ref) == failed.feature:
                standing.append(failed)
        return standing


def _fingerprint(ref: FeatureRef | None) -> str:
    return digest(feature.text) if ref and (feature := ref.feature()) else ""
