"""`results`: records what test reports and testers' sheets say."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from uclens.errors import InputError
from uclens.formats.platforms import known_platform
from uclens.i18n import _
from uclens.project.env_files import env_file_secrets
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.project.office_files import is_a_sheet
from uclens.project.project import Project, Projects
from uclens.project.report_files import ReportFile, Sheet, load_report, load_sheet, report_stamps
from uclens.project.walk import CONTEXT_FILE
from uclens.runs.frontend import Frontend
from uclens.runs.recording.candidates import features_of
from uclens.runs.recording.ledgers import Recording
from uclens.runs.recording.reports import has_news, record_reports
from uclens.runs.recording.sheets import record_sheets


async def record_results(
    projects: Projects,
    files: Sequence[Path],
    platform: str | None,
    near: Project,
    frontend: Frontend,
    commit: str | None = None,
    *,
    rerun: bool = False,
) -> Recording:
    """All files are read before anything is written. One that lies in no project is for the one `near`."""
    platform = known_platform(platform) if platform else None
    report_paths: dict[Project, list[Path]] = defaultdict(list)
    sheets: dict[Project, list[Sheet]] = defaultdict(list)
    for path in dict.fromkeys(files):
        own = projects.of(path)
        project = own if (own.root / CONTEXT_FILE).exists() else near
        if is_a_sheet(path):
            sheets[project].append(load_sheet(path))
        else:
            report_paths[project].append(path)
    features = {project: features_of(project) for project in {**report_paths, **sheets}}
    reports = {
        project: _load_reports(project, features[project], paths) for project, paths in report_paths.items()
    }
    recording = Recording()
    for project, all_refs in features.items():
        refs = [ref for ref in all_refs if platform in (None, ref.platform)]
        if not refs:
            message = _("{path}: has no feature to record results for")
            raise InputError(
                message.format(path=shown(project.root) + (f" ({platform})" if platform else ""))
            )
        if project in reports:
            recording.add(await record_reports(refs, reports[project], frontend, commit, rerun=rerun))
        if project in sheets:
            recording.add(await record_sheets(refs, sheets[project], platform, frontend))
    return recording


def _load_reports(project: Project, refs: list[FeatureRef], paths: list[Path]) -> list[ReportFile]:
    """Read reports, masking the secrets of every folder that their tests may have run in."""
    folders = {*filter(None, (ref.code_folder for ref in refs)), *(path.parent for path in paths)}
    secrets = env_file_secrets(project.root, folders)
    return [load_report(path, secrets) for path in paths]


def new_reports(project: Project, seen: dict[Path, object]) -> dict[Path, object]:
    """The stamps of the configured reports that were not `seen`, if recording them would change a result."""
    refs = features_of(project)
    folders = {project.root, *(ref.code_folder for ref in refs if ref.code_folder)}
    stamps = {
        path: stamp for folder in sorted(folders) for path, stamp in report_stamps(project, folder).items()
    }
    unseen = {path: stamp for path, stamp in stamps.items() if seen.get(path) != stamp}
    return unseen if unseen and refs and has_news(refs, list(map(load_report, unseen))) else {}
