"""`plan` and the complexity warning say how large a PRD is, and what a run would do and cost."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from uclens.agents.llm.cost import Usage, estimate_text
from uclens.agents.preflight import select, settled_platform
from uclens.agents.scenarios.assignment import assign
from uclens.agents.scenarios.plan import Plan, extent_text
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.checks.outline import MANY_CRITERIA, Complexity
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.workspace.finding import load_prd
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace

_SAMPLE = 12
"""The number of first use cases that a larger PRD is estimated from, since a hover must be quick."""


def sizing(
    project: Project, path: Path, prd: Document, size: Complexity, use_case: UseCase | None, model: str
) -> list[str]:
    """Describe the size, mode and cost of one use case, or else of the whole PRD, in paragraphs."""
    counts = _("Use cases: {use_cases} (limit {max_use_cases}). Lines: {lines} (limit {max_lines}).")
    reasons = {"uc_count": _("the number of use cases"), "line_count": _("the number of lines")}
    if size.exceeded:
        over = _(" and ").join(reasons[name] for name in size.exceeded)
        mode = _(
            "⚠️ High complexity, by {reasons}. Mode: orchestrated, a sub-agent for each use case."
        ).format(reasons=over)
    else:
        mode = _("Within both limits. Mode: single, one conversation for the whole PRD.")
    paragraphs = [
        mode,
        _("Nothing needs doing: uclens chooses the mode by itself."),
        counts.format(**asdict(size)),
    ]
    if use_case:
        paragraphs.append(f"{use_case.id}: {extent_text(prd, use_case)}.")
    for shown in [use_case] if use_case else prd.use_cases:
        if (count := len(prd.scope(shown).criteria)) > MANY_CRITERIA:
            message = _("⚠️ {id} has {count} criteria, more than {limit}: consider splitting it.")
            paragraphs.append(message.format(id=shown.id, count=count, limit=MANY_CRITERIA))
    # Files that cannot be read have diagnostics of their own.
    with suppress(InputError):
        paragraphs += _load(project, path, prd, use_case, model) if prd.use_cases else []
    return paragraphs


def _load(project: Project, path: Path, prd: Document, use_case: UseCase | None, model: str) -> list[str]:
    """Describe the tokens that a run would load in each mode, and its cost if it has work for a model."""
    chosen = [use_case] if use_case else prd.use_cases[:_SAMPLE]
    plan = Plan(project, path, prd, chosen, settled_platform(project, path, prd, None), apart=bool(use_case))
    assignments = [
        assign(plan.payload(use_case), plan.ref(use_case), offline=False, force=False) for use_case in chosen
    ]
    apart = replace(plan, apart=True).requests(assignments)
    load = _("A sub-agent loads about {apart:,} tokens; a single conversation about {together:,}.")
    average = sum(request.tokens for request in apart) // len(apart)
    together = plan.single_request(assignments).tokens
    paragraphs = [load.format(apart=round(average, -2), together=round(together, -2))]
    if working := [assignment for assignment in assignments if assignment.update.needs_author]:
        sample, scale = plan.estimate(working, model), 1 if use_case else len(prd.use_cases) / len(chosen)
        counts = (
            round(count * scale)
            for count in (sample.fresh, sample.cache_written, sample.cached, sample.output)
        )
        paragraphs.append(estimate_text(Usage(model, False, *counts)))
    return paragraphs


def plan(workspace: Workspace, path: Path, uc_ids: Sequence[str], platform: str | None) -> Plan:
    """Plan a run for the named use cases of a PRD, or for all of them."""
    project = workspace.of(path)
    prd = load_prd(project, path)
    project.index.complete()
    use_cases = select([(path, prd)], uc_ids)[0].use_cases
    return Plan(
        project, path, prd, use_cases, settled_platform(project, path, prd, platform), apart=bool(uc_ids)
    )
