"""What is resolved once, before any sub-agent starts: the PRDs and use cases, the platform and the model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uclens.checks.documents import defined_twice
from uclens.errors import InputError
from uclens.features.status import few
from uclens.formats.design_spec import DesignSpec
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.shapes import is_a_copy
from uclens.formats.labels import PLATFORMS, known_platform, platform_of_module
from uclens.i18n import _
from uclens.llm.cost import Usage, estimate_text
from uclens.llm.provider import DEFAULT_MODEL, Connection, Provider, find_provider
from uclens.project.feature_ref import FeatureRef, existing_refs, ref_of_feature
from uclens.project.files import shown
from uclens.project.index import MARKDOWN, walk
from uclens.project.project import Project
from uclens.project.workspace import Workspace
from uclens.runs.job import Declined, Frontend


def expand(workspace: Workspace, paths: Sequence[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """The files named, and those of these kinds in the folders named."""
    found: list[Path] = []
    for path in paths:
        if not path.exists() and path not in workspace.buffers:
            raise InputError(_("{path}: no such file or folder").format(path=shown(path)))
        if not path.is_dir():
            found.append(path)
            continue
        ignored = workspace.of_folder(path).ignored
        if ignored.hides(path, is_folder=True):
            raise InputError(
                _("{path}: git ignores this folder; name its files to use them").format(path=shown(path))
            )
        found += walk(path, ignored, suffixes)
    return list(dict.fromkeys(found))


def refusal_of(path: Path, prd: Document) -> str:
    place = f"{shown(path)}:{prd.refusal_line + 1}" if prd.refusal_line else shown(path)
    return f"{place}: {prd.refusal}"


def load_prd(project: Project, path: Path) -> Document:
    """A PRD that has use cases."""
    project.ask_for(path)
    prd = project.prd(path)
    if prd is None and project.workspace.read(path) is None:
        raise InputError(_("{path}: no such file or folder").format(path=shown(path)))
    if prd and prd.refusal:
        raise InputError(refusal_of(path, prd))
    if prd and not prd.use_cases and prd.outline.malformed:
        message = _("{path}:{line}: this use case heading is malformed; `uclens check` says why")
        raise InputError(message.format(path=shown(path), line=prd.outline.malformed[0][0] + 1))
    if path.suffix.lower() not in MARKDOWN:
        message = _("{path}: not a PRD, which is Markdown; `uclens import` makes one of Word or HTML")
        raise InputError(message.format(path=shown(path)))
    if not project.may_be_a_prd(path):
        raise InputError(_("{path}: not a PRD, by its name or its folder").format(path=shown(path)))
    if prd is None and is_a_copy(project.relative(path)):
        message = _("{path}: a proposed or archived change; its requirements are read under openspec/specs")
        raise InputError(message.format(path=shown(path)))
    if prd is None or not prd.use_cases:
        message = _(
            "{path}: no use cases; looked for headings such as “#### SHOP-12-UC1: Pay by card”, "
            "“User Story 1”, “Requirement 1”, “Story 1.2” or “UC-01”, and for any above criteria or a flow. "
            "`uclens import` makes a PRD of a free document"
        )
        raise InputError(message.format(path=shown(path)))
    return prd


def find_prds(workspace: Workspace, paths: Sequence[Path]) -> list[tuple[Path, Document]]:
    found = []
    for path in expand(workspace, paths, MARKDOWN):
        project = workspace.of(path)
        try:
            prd = project.prd(path)
        except InputError:
            if path in paths or project.may_hold_requirements(path):
                raise
            continue
        if path in paths or (prd and (prd.use_cases or prd.refusal or prd.outline.malformed)):
            found.append((path, load_prd(project, path)))
    if not found:
        raise InputError(_("{path}: holds no PRD with use cases").format(path=", ".join(map(shown, paths))))
    return found


class Chosen(NamedTuple):
    """The use cases of one PRD that a command is to work on."""

    path: Path
    prd: Document
    use_cases: list[UseCase]


def select(prds: list[tuple[Path, Document]], uc_ids: Sequence[str]) -> list[Chosen]:
    """The use cases named, or all, in the order of their PRD."""
    for uc_id in uc_ids:
        if not any(prd.find(uc_id) for _path, prd in prds):
            known = [use_case.id for _path, prd in prds for use_case in prd.use_cases]
            message = _("{path}: no use case {id}; there are {known}")
            listing = ", ".join(known[:10]) + (", …" if len(known) > 10 else "")
            raise InputError(message.format(path=shown(prds[0][0]), id=uc_id, known=listing))
    chosen = []
    for path, prd in prds:
        named = {prd.find(uc_id) for uc_id in uc_ids}
        if use_cases := [use_case for use_case in prd.use_cases if not uc_ids or use_case in named]:
            chosen.append(Chosen(path, prd, use_cases))
    return chosen


def refuse_duplicates(project: Project, path: Path, prd: Document) -> None:
    project.index.complete()
    if rivals := project.rivals(path, prd):
        use_case, other_path, other = rivals[0]
        raise InputError(f"{shown(path)}:{use_case.first + 1}: {defined_twice(other, shown(other_path))}")
    if prd.duplicate_use_cases:
        later, first = prd.duplicate_use_cases[0]
        message = _("{path}:{line}: {id} repeats the use case id on line {first}")
        raise InputError(
            message.format(path=shown(path), line=later.first + 1, id=later.id, first=first.first + 1)
        )


async def find_ref(
    workspace: Workspace, near: Path, uc_id: str | None, platform: str | None, frontend: Frontend
) -> FeatureRef:
    project = workspace.of_folder(near) if near.is_dir() else workspace.of(near)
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
    if (answer := await frontend.choose(question, list(refs))) in refs:
        return refs[answer]
    raise Declined(
        _("no platform was chosen; pass --platform, or set uclens.platform in the project context")
    )


def feature_ref(project: Project, path: Path, uc_id: str | None, platform: str | None) -> FeatureRef:
    if project.workspace.read(path) is None:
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


def settled_platform(project: Project, path: Path, prd: Document, named: str | None) -> str | None:
    """The platform, where it can be known without asking."""
    if named:
        return known_platform(named)
    if configured := project.settings.uclens.platform:
        return configured
    present = {name for use_case in prd.use_cases for name in project.index.features_of(path, use_case.id)}
    if len(present) == 1 and present <= set(PLATFORMS):
        return present.pop()
    return platform_of_module(project.settings.tech_stack.module)


async def ask_platform(frontend: Frontend, subject: str) -> str:
    question = _("Which platform are the scenarios of {subject} for?").format(subject=subject)
    if platform := await frontend.choose(question, list(PLATFORMS)):
        return platform
    raise Declined(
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
    """All in one question, and none about what the user has accepted before."""
    if set(warnings) <= frontend.memory.accepted:
        return
    texts = list(dict.fromkeys(text for _path, text in warnings))
    if not await frontend.confirm("\n".join([*(f"⚠️ {text}." for text in texts), closing])):
        raise _not_accepted(texts)
    frontend.memory.accepted.update(warnings)


async def get_consent(
    frontend: Frontend, estimate: Usage, question: str, warnings: list[str], *, yes: bool
) -> None:
    """A person is always asked. A script goes on, as in any run, unless there are warnings."""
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
    return connection.qualified(named or connection.model or project.settings.uclens.model or DEFAULT_MODEL)


async def connect(frontend: Frontend, *, offline_possible: bool) -> Provider | None:
    """None if the user, having no key, chose to draft offline. The frontend may have a model of its own."""
    while (provider := await find_provider(await frontend.connection())) is None:
        answer: Provider | str = await frontend.without_key(offline_possible=offline_possible)
        if not isinstance(answer, str):
            return answer
        if answer == "offline":
            return None
    return provider
