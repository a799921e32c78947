"""From a use case's id or a feature file to the one feature that a command is about."""

from pathlib import Path

from uclens.errors import InputError
from uclens.formats.documents.document import Document
from uclens.formats.platforms import known_platform
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, existing_refs, ref_of_feature
from uclens.project.files import shown
from uclens.project.project import Project, Projects
from uclens.runs import preflight
from uclens.runs.frontend import Declined, Frontend
from uclens.runs.selection import load_prd, refuse_duplicates, select


async def find_ref(
    projects: Projects, near: Path, uc_id: str | None, platform: str | None, frontend: Frontend
) -> FeatureRef:
    project = projects.of_folder(near) if near.is_dir() else projects.of(near)
    project.index.complete()
    if not near.is_dir() and (near.suffix.lower() == ".feature" or not uc_id):
        return feature_ref(project, near, uc_id, platform)
    if not uc_id:
        raise InputError(_("{path}: name a use case or a feature file").format(path=shown(near)))
    path, prd = _prd_with(project, near, uc_id)
    refuse_duplicates(project, path, prd)
    use_case = select([(path, prd)], [uc_id])[0].use_cases[0]
    refs = {ref.platform: ref for ref in existing_refs(project, path, prd, use_case) if ref.platform}
    settled = preflight.settled_platform(project, path, prd, platform) or frontend.memory.platforms.get(path)
    if settled in refs:
        return refs[settled]
    if platform or not refs:
        message = _("{id} has no feature; run generate-bdd first")
        raise InputError(message.format(id=f"{use_case.id} ({settled})" if platform else use_case.id))
    if len(refs) == 1:
        return refs.popitem()[1]
    question = _("Which platform's feature of {id}?").format(id=use_case.id)
    if (answer := await frontend.choose(question, list(refs))) in refs:
        return refs[answer]
    raise Declined(
        _("no platform was chosen; pass --platform, or set uclens.platform in the project context")
    )


def feature_ref(project: Project, path: Path, uc_id: str | None, platform: str | None) -> FeatureRef:
    if project.files.read(path) is None:
        raise InputError(_("{path}: no such file or folder").format(path=shown(path)))
    if path.suffix.lower() != ".feature":
        raise InputError(_("{path}: not a feature file").format(path=shown(path)))
    ref = ref_of_feature(project, path)
    if ref is None:
        raise InputError(_("{path}: belongs to no use case of this project's PRDs").format(path=shown(path)))
    if not ref.platform:
        raise InputError(_("{path}: lacks the comment “# @trace.platform:”").format(path=shown(path)))
    other_use_case = uc_id and ref.prd.find(uc_id) != ref.use_case
    if other_use_case or (platform and known_platform(platform) != ref.platform):
        message = _("{path}: is the feature of {id} for {platform}, which is not the one asked for")
        raise InputError(message.format(path=shown(path), id=ref.use_case.id, platform=ref.platform))
    refuse_duplicates(project, ref.prd_path, ref.prd)
    return ref


def _prd_with(project: Project, near: Path, uc_id: str) -> tuple[Path, Document]:
    if not near.is_dir():
        return near, load_prd(project, near)
    found = [(path, prd) for path, prd in project.readable_prds(project.index.markdown) if prd.find(uc_id)]
    found = [entry for entry in found if entry[0].is_relative_to(near)] or found
    found = [entry for entry in found if not entry[0].is_symlink()] or found
    if not found:
        raise InputError(_("no PRD of this project has the use case {id}").format(id=uc_id))
    if len(found) > 1:
        message = _("{id} is in several PRDs ({paths}); give its full id, or its feature file")
        raise InputError(message.format(id=uc_id, paths=", ".join(shown(path) for path, _prd in found[:5])))
    return found[0]
