"""What is resolved once, before any sub-agent starts."""

from pathlib import Path

from uclens.features.status import few
from uclens.formats.design_spec import DesignSpec
from uclens.formats.documents.document import Document
from uclens.formats.platforms import PLATFORMS, known_platform, platform_of_module
from uclens.i18n import _
from uclens.llm.connection import Connection
from uclens.llm.cost import DEFAULT_MODEL, Usage, estimate_text
from uclens.llm.provider import Provider, find_provider
from uclens.project.project import Project
from uclens.runs.frontend import Declined, Frontend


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
    if ids := ", ".join(rule.id for rule in prd.unassigned_rules):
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
