"""The design items that cite no rule, and that no use case has taken."""

from contextlib import suppress
from pathlib import Path

from uclens.errors import InputError
from uclens.formats.documents.document import Document
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.project import Project


def uncovered_design(project: Project, path: Path, prd: Document) -> dict[str, list[str]]:
    """By platform. Until every use case has its feature there, one of them may still take an item."""
    if not prd.use_cases:
        return {}
    found = {}
    for platform in project.index.features_of(path, prd.use_cases[0].id):
        # A file that cannot be read has a diagnostic of its own.
        with suppress(InputError):
            if ids := _uncovered(
                [FeatureRef(project, path, prd, use_case, platform) for use_case in prd.use_cases]
            ):
                found[platform] = ids
    return found


def _uncovered(refs: list[FeatureRef]) -> list[str]:
    free = [goal.id for goal in refs[0].goals().items.values() if not goal.required]
    for ref in refs if free else ():
        if (status := ref.status()) is None or status.feature.diagnostics:
            return []
        free = [key for key in free if not (status.covering.get(key) or key in status.waived)]
    return free


def uncovered_design_message(prd: Document, ids: list[str]) -> str:
    return _("no use case of {ticket} covers these design items: {ids}").format(
        ticket=prd.ticket, ids=", ".join(ids)
    )
