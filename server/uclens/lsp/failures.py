"""The use cases whose last run failed. The extension keeps the list while the server is away."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from uclens.errors import InputError
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.text import digest
from uclens.project.feature_ref import FeatureRef, existing_refs
from uclens.project.project import Project

if TYPE_CHECKING:
    from uclens.runs.job import Run

_LONGEST_CAUSE = 500


class FailedRun(NamedTuple):
    """One use case's, on one platform."""

    platform: str
    cause: str
    feature: str
    """A fingerprint of the feature that it left, or empty if there was none."""


class FailedRuns:
    """By PRD and use case."""

    def __init__(self, stored: object = None) -> None:
        self._failed: dict[tuple[Path, str], FailedRun] = {}
        with suppress(TypeError, ValueError):
            rows: Any = stored or []
            for path, uc_id, *rest in rows:
                self._failed[Path(path), str(uc_id)] = FailedRun(*map(str, rest))

    def as_json(self) -> list[list[str]]:
        return [[str(path), uc_id, *failed] for (path, uc_id), failed in self._failed.items()]

    def note(self, run: "Run") -> None:
        """A use case that was cancelled, or left to another run, keeps its earlier failure."""
        for job in run.jobs:
            key, result = (job.path, job.result.uc_id), job.result
            if result.status != "error":
                if key in self._failed and self._failed[key].platform == job.platform:
                    del self._failed[key]
            elif result.outcome in ("failed", "incomplete") or (run.stopped and result.outcome == "skipped"):
                cause = "; ".join(result.errors)[:_LONGEST_CAUSE]
                self._failed[key] = FailedRun(job.platform, cause, _fingerprint(getattr(job, "ref", None)))

    def of(self, project: Project, path: Path, prd: Document, use_case: UseCase) -> FailedRun | None:
        """None once the feature was written by other means, and while it needs no run."""
        if (failed := self._failed.get((path, use_case.id))) is None:
            return None
        refs = existing_refs(project, path, prd, use_case)
        ref = next((ref for ref in refs if ref.platform == failed.platform), None)
        with suppress(InputError):
            if (status := ref.status() if ref else None) and status.state == "up-to-date":
                return None
        return failed if _fingerprint(ref) == failed.feature else None


def _fingerprint(ref: FeatureRef | None) -> str:
    with suppress(InputError):
        if ref and (feature := ref.feature()):
            return digest(feature.text)
    return ""
