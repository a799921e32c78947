"""Resolves what is needed before any sub-agent starts: the use cases, the platform, the model and consent."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uclens.agents.frontend import Frontend
from uclens.agents.llm.cost import Usage, estimate_text
from uclens.agents.llm.provider import ANTHROPIC, DEFAULT_MODEL, Connection, Provider, find_provider
from uclens.base.errors import Declined, InputError
from uclens.base.i18n import _
from uclens.documents.design_spec import DesignSpec
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.documents.platforms import PLATFORMS, described, known_platform, platform_of_module
from uclens.features.status import few
from uclens.workspace.feature_ref import FeatureRef, existing_refs, ref_of_feature
from uclens.workspace.files import no_such_file, shown
from uclens.workspace.finding import load_prd, refuse_duplicates
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace

DEFAULT_JOBS = 8


class Chosen(NamedTuple):
    """Holds the use cases of one PRD that a command is to work on."""

    path: Path
    prd: Document
    use_cases: list[UseCase]


def select(prds: list[tuple[Path, Document]], uc_ids: Sequence[str]) -> list[Chosen]:
    """Choose the use cases that are named, or all if none is, in the order of their PRD."""
    for uc_id in uc_ids:
        if not any(prd.find(uc_id) for _path, prd in prds):
            known = []
            for _path, prd in prds:
                known += [use_case.id for use_case in prd.all_use_cases]
            message = _("{path}: no use case {id}; there are {known}")
            listing = ", ".join(known[:10]) + (", …" if len(known) > 10 else "")
            raise InputError(message.format(path=shown(prds[0][0]), id=uc_id, known=listing))
    chosen = []
    for path, prd in prds:
        named = {prd.find(uc_id) for uc_id in uc_ids}
        if use_cases := [use_case for use_case in prd.all_use_cases if not uc_ids or use_case in named]:
            chosen.append(Chosen(path, prd, use_cases))
    return chosen


def common_project(workspace: Workspace, prd_paths: list[Path]) -> Project:
    """Find the project of some PRDs, and refuse them if they are not all in the same one."""
    project, *others = dict.fromkeys(map(workspace.of, prd_paths))
    if others:
        raise InputError(_("these PRDs belong to different projects; run each project apart"))
    return project


async def find_ref(
    workspace: Workspace, near: Path, uc_id: str | None, platform: str | None, frontend: Frontend
) -> FeatureRef:
    """Find the existing feature that a command means, asking for the platform if several fit.

    `near` is a feature file, or else a PRD or a folder in which `uc_id` is looked up.
    """
    project = workspace.around(near)
    project.index.complete()
    if not near.is_dir() and (near.suffix.lower() == ".feature" or not uc_id):
        return feature_ref(project, near, uc_id, platform)
    if not uc_id:
        raise InputError(_("{path}: name a use case or a feature file").format(path=shown(near)))
    path, prd = _prd_with(project, near, uc_id)
    refuse_duplicates(project, path, prd)
    use_case = select([(path, prd)], [uc_id])[0].use_cases[0]
    refs = {ref.platform: ref for ref in existing_refs(project, path, prd, use_case) if ref.platform}
    settled = settled_platform(project, path, prd, platform) or frontend.memory.platforms.get(path)
    if settled in refs:
        return refs[settled]
    if platform or not refs:
        message = _("{id} has no feature; run generate-bdd first")
        raise InputError(message.format(id=f"{use_case.id} ({settled})" if platform else use_case.id))
    if len(refs) == 1:
        return refs.popitem()[1]
    question = _("Which platform's feature of {id}?").format(id=use_case.id)
    if (answer := await frontend.pick(question, described(refs))) in refs:
        return refs[answer]
    raise _no_platform()


def feature_ref(project: Project, path: Path, uc_id: str | None, platform: str | None) -> FeatureRef:
    """Return the `FeatureRef` of a feature file.

    Raises `InputError` if the file belongs to no use case, or does not match the given `uc_id` or `platform`.
    """
    if project.workspace.read(path) is None:
        raise no_such_file(path)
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


def settled_platform(project: Project, path: Path, prd: Document, named: str | None) -> str | None:
    """Return a PRD's platform if it can be known without asking, and otherwise None."""
    if named:
        return known_platform(named)
    if configured := project.settings.uclens.platform:
        return configured
    present: set[str] = set()
    for use_case in prd.all_use_cases:
        present.update(project.index.features_of(path, use_case.id))
    if len(present) == 1 and present <= set(PLATFORMS):
        return present.pop()
    return platform_of_module(project.settings.tech_stack.module)


async def ask_platform(frontend: Frontend, subject: str) -> str:
    question = _("Which platform are the scenarios of {subject} for?").format(subject=subject)
    if platform := await frontend.pick(question, described()):
        return platform
    raise _no_platform()


def _no_platform() -> Declined:
    return Declined(
        _("no platform was chosen; pass --platform, or set uclens.platform in the project context")
    )


def prd_warnings(prd: Document) -> list[str]:
    warnings = []
    # Other tools write `Draft` once, and have no step that approves.
    if prd.status not in ("", "approved") and not prd.is_foreign:
        warnings.append(
            _("{ticket} is not approved: its Status is {status}").format(ticket=prd.ticket, status=prd.status)
        )
    if lines := ", ".join(str(line + 1) for line, _heading in prd.outline.malformed):
        message = _("{ticket} has a malformed use case heading, which is left out (line {lines})")
        warnings.append(message.format(ticket=prd.ticket, lines=lines))
    if ids := ", ".join(rule.id for rule in prd.requirements.unassigned("BR")):
        warnings.append(
            _("no use case of {ticket} has {ids}, which is left out").format(ticket=prd.ticket, ids=ids)
        )
    if prd.is_foreign and (bare := [use_case.id for use_case in prd.without_requirements]):
        warnings.append(_("no criteria and no flow were found for {ids}").format(ids=few(bare)))
    return warnings


def design_warnings(prd: Document, platform: str, design: DesignSpec | None) -> list[str]:
    if platform == "system" or (prd.is_foreign and design is None):
        return []
    if design is None:
        found = [_("{ticket} has no design spec for {platform}, so no screen states are covered")]
    else:
        checks = {
            _("the {platform} design spec of {ticket} is not approved"): design.status != "approved",
            _(
                "the {platform} design spec of {ticket} marks these screens as missing: {screens}"
            ): design.missing_screens,
            _("the {platform} design spec of {ticket} was built from version {built}, not {version}"): (
                design.built_from and prd.version and design.built_from != prd.version
            ),
        }
        found = [message for message, holds in checks.items() if holds]
    details = {"screens": ", ".join(design.missing_screens), "built": design.built_from} if design else {}
    return [
        message.format(ticket=prd.ticket, platform=platform, version=prd.version, **details)
        for message in found
    ]


async def accept_warnings(frontend: Frontend, warnings: list[tuple[Path, str]], closing: str) -> None:
    """Ask the user to accept all warnings in one question, unless they have accepted each before."""
    if set(warnings) <= frontend.memory.accepted:
        return
    texts = list(dict.fromkeys(text for _path, text in warnings))
    if not await frontend.confirm("\n".join([*(f"⚠️ {text}." for text in texts), closing])):
        raise _not_accepted(texts)
    frontend.memory.accepted.update(warnings)


async def get_consent(
    frontend: Frontend, estimate: Usage, question: str, warnings: list[str], *, yes: bool
) -> None:
    """Show a cost estimate and ask the user to confirm it. Raises `Declined` if they do not.

    With `yes`, nothing is asked. Where nobody can be asked, as in a script, the run goes ahead unless there
    are warnings.
    """
    if yes or not (frontend.can_ask() or warnings):
        frontend.say(estimate_text(estimate))
        return
    lines = [f"⚠️ {warning}." for warning in warnings]
    if not await frontend.confirm("\n".join([*lines, estimate_text(estimate), question])):
        raise Declined(_("stopped before any spending")) if frontend.can_ask() else _not_accepted(warnings)


def _not_accepted(warnings: list[str]) -> Declined:
    message = _("stopped before any spending; --yes accepts these warnings: {warnings}")
    return Declined(message.format(warnings="; ".join(warnings)))


def model_name(project: Project, named: str | None, connection: Connection) -> str:
    """Choose the model: the one named, else the editor's, else the project's, else the default."""
    return connection.qualified(named or connection.model or project.settings.uclens.model or DEFAULT_MODEL)


async def has_a_model(frontend: Frontend) -> bool:
    """Tell whether the user has a key or has chosen a cloud, without loading the SDK or asking anyone."""
    connection = await frontend.connection()
    if connection.provider_name != ANTHROPIC:
        return True
    if connection.api_key is not None:
        # An empty one says that the environment's credentials are not for this address.
        return bool(connection.api_key)
    return bool(os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN"))


async def connect(frontend: Frontend, *, offline_possible: bool) -> Provider | None:
    """Return the provider to send requests to, asking the frontend what to do if there is no key.

    The frontend may offer another provider, such as an editor's model. Return None if the user chose to draft
    offline.
    """
    while (provider := await find_provider(await frontend.connection())) is None:
        answer: Provider | str = await frontend.without_key(offline_possible=offline_possible)
        if not isinstance(answer, str):
            return answer
        if answer == "offline":
            return None
    return provider
