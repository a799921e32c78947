"""Plans a run for one PRD, without calling a model.

It decides between one request for the PRD and a sub-agent for each use case, builds the payloads, and
estimates the cost.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from uclens.agents.llm.cost import Usage, estimate_text
from uclens.agents.llm.request import Request
from uclens.agents.payload import (
    Payload,
    SharedReferences,
    SlimContext,
    UseCaseLines,
    design_coverage,
    full_context,
    references,
    screen_defaults,
    shared_references,
    slim_context,
)
from uclens.agents.preflight import design_warnings, prd_warnings
from uclens.agents.scenarios.assignment import Assignment, assign
from uclens.agents.scenarios.glossary import GlossaryTask, estimate_of_a_glossary
from uclens.agents.scenarios.request import single_request, sub_agent_request
from uclens.base.errors import InputError
from uclens.base.i18n import _, ngettext
from uclens.documents.checks.outline import Complexity
from uclens.documents.checks.unread import unread_sentences
from uclens.documents.design_spec import DesignSpec
from uclens.documents.document import Document
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.features.status import FeatureStatus, few, scenario_count
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.project import Project
from uclens.workspace.settings import complexity

_OUTPUT_PER_USE_CASE = 400
_OUTPUT_PER_REQUIREMENT = 430
"""The tokens that a reply takes, going by model-written ones in English and Vietnamese.

Thinking and repairs come on top.
"""


@dataclass
class Plan:
    """Works out what a run would do for the chosen use cases of one PRD."""

    project: Project
    path: Path
    prd: Document
    use_cases: list[UseCase]
    platform: str | None
    apart: bool
    """Whether each use case gets a sub-agent, however small the PRD is."""

    @cached_property
    def complexity(self) -> Complexity:
        return complexity(self.prd, self.project.settings.uclens)

    @property
    def is_single(self) -> bool:
        """Tell whether all the use cases go in one conversation."""
        return not (self.apart or self.complexity.exceeded)

    @cached_property
    def design(self) -> DesignSpec | None:
        found = self.project.design_spec(self.path, self.prd, self.platform or "")
        return found[1] if found else None

    @cached_property
    def _common(self) -> tuple[SlimContext, SharedReferences]:
        """Return the context and the references that are the same in every payload."""
        return slim_context(self.project), shared_references(self.prd, self.project.dictionary, self.platform)

    def warnings(self) -> list[str]:
        return prd_warnings(self.prd) + (
            design_warnings(self.prd, self.platform, self.design) if self.platform else []
        )

    def ref(self, use_case: UseCase) -> FeatureRef:
        # An estimate needs some platform, and they differ little in size.
        return FeatureRef(self.project, self.path, self.prd, use_case, self.platform or "web")

    def payload(self, use_case: UseCase) -> Payload:
        """Build the payload that a sub-agent is given for one use case."""
        context, shared = self._common
        referred_to = references(self.prd, use_case, shared, self.project.dictionary, self.platform)
        referred_to.screen_defaults = screen_defaults(self.prd, use_case, self.design)
        return Payload(
            agent_mode=True,
            command="generate-bdd",
            uc_id=use_case.id,
            target_file=str(self.path),
            uc_section=UseCaseLines(line_start=use_case.first + 1, line_end=use_case.last + 1),
            context=context,
            active_platform=self.platform,
            design_coverage=design_coverage(self.prd, use_case, self.design),
            references=referred_to,
        )

    def assignments(self) -> list[Assignment]:
        """Return the assignments of the use cases that have work for a model, and whose files can be read."""
        found = []
        for use_case in self.use_cases:
            payload = self.payload(use_case)
            with suppress(InputError):
                found.append(assign(payload, self.ref(use_case), offline=False, force=False))
        return [assignment for assignment in found if assignment.update.needs_author]

    def single_request(self, assignments: list[Assignment]) -> Request:
        return single_request(assignments, full_context(self.project))

    def glossary_task(self, assignments: list[Assignment]) -> GlossaryTask | None:
        """Return the request for a glossary, if these assignments need one and it is not made yet."""
        if not self._needs_a_glossary(assignments):
            return None
        task = GlossaryTask(assignments[0].ref)
        return None if task.is_done else task

    def _needs_a_glossary(self, assignments: list[Assignment]) -> bool:
        return not self.is_single and sum(assignment.starts_afresh for assignment in assignments) > 1

    def requests(self, assignments: list[Assignment]) -> list[Request]:
        """Return the first requests that these assignments would make, without the project's known steps."""
        together = [own for own in assignments if self.is_single and not own.goals.are_general]
        apart = [sub_agent_request(own) for own in assignments if not self.is_single or own.goals.are_general]
        return [self.single_request(together), *apart] if together else apart

    def estimate(self, assignments: list[Assignment], model: str) -> Usage:
        """Estimate the tokens of the first requests and their replies.

        The first request writes the shared prompt to the cache, and the others read it from there.
        """
        usage = Usage(model)
        for index, request in enumerate(self.requests(assignments)):
            usage.fresh += request.own_tokens
            usage.cached += request.shared_tokens if index else 0
            usage.cache_written += 0 if index else request.shared_tokens
        if self._needs_a_glossary(assignments):
            tokens_in, tokens_out = estimate_of_a_glossary(self.prd)
            usage.add(Usage(model, fresh=tokens_in, output=tokens_out))
        for assignment in assignments:
            update = assignment.update
            size = len(update.wanted + update.deferred) or len(update.editable) or 4
            usage.output += _OUTPUT_PER_USE_CASE + size * _OUTPUT_PER_REQUIREMENT
        return usage

    def announcement(self, use_cases: list[UseCase]) -> str:
        """Return the message that lists the sub-agent of each use case, or an empty text if none is used."""
        general = [_("Then one more sub-agent, for the general requirements that no use case covers.")]
        general = general if any(map(self.prd.is_general, use_cases)) else []
        use_cases = [use_case for use_case in use_cases if not self.prd.is_general(use_case)]
        if not use_cases:
            return (
                _("One sub-agent, for the general requirements that no use case covers.") if general else ""
            )
        if self.is_single:
            return "\n".join([_("One conversation for all of them."), *general]) if general else ""
        size, count = self.complexity, len(use_cases)
        detected = _("High complexity detected — {use_cases} UCs / {lines} lines in {path}")
        spawning = ngettext(
            "Spawning {count} sub-agent (1 per UC)...", "Spawning {count} sub-agents (1 per UC)...", count
        )
        lines = [spawning.format(count=count)]
        if size.exceeded:
            path = self.project.relative(self.path)
            lines.insert(0, detected.format(use_cases=size.use_cases, lines=size.lines, path=path))
        return "\n".join(
            lines
            + [f"  Agent {n} → {use_case.id}: {use_case.name}" for n, use_case in enumerate(use_cases, 1)]
            + general
        )

    def as_json(self, model: str) -> dict[str, Any]:
        return {
            "ticket": self.prd.ticket,
            "line_count": self.prd.line_count,
            "mode": self.complexity.mode,
            "exceeded": self.complexity.exceeded,
            "use_cases": [self._use_case_json(use_case) for use_case in self.prd.use_cases],
            "requirements": [
                {"id": item.full_id, "text": self.prd.text_of(item)} for item in _stated(self.prd)
            ],
            "open_questions": [{"line": line + 1, "text": text} for line, text in self.prd.general.questions],
            "unread": [{"line": line + 1, "text": text} for line, text in self.prd.unread_sentences],
            "payloads": []
            if self.is_single
            else [self.payload(use_case).model_dump() for use_case in self.use_cases],
            "estimate": self.estimate(self.assignments(), model).as_json(),
        }

    def _use_case_json(self, use_case: UseCase) -> dict[str, Any]:
        scope = self.prd.scope(use_case)
        return {
            "uc_id": use_case.id,
            "uc_name": use_case.name,
            "line_start": use_case.first + 1,
            "line_end": use_case.last + 1,
            "acceptance_criteria": [item.id for item in scope.criteria],
            "business_rules": [item.full_id for item in scope.rules],
        }

    def describe(self, model: str) -> str:
        """Return what `uclens plan` prints: each use case's state, the mode, warnings and the estimate."""
        assignments = self.assignments()
        working = [assignment.ref.use_case for assignment in assignments]
        lines = [f"{self.project.relative(self.path)}: {self.complexity.summary()}"]
        lines.append(_("Platform: {platform}").format(platform=self.platform or _("not decided yet")))
        for use_case in self.use_cases:
            size = extent_text(self.prd, use_case)
            lines.append(f"  {use_case.id}: {use_case.name} ({size}) — {self._state(use_case)}")
        lines += [
            "",
            self.announcement(working)
            or (_("One conversation for all of them.") if working else _("Nothing to do.")),
        ]
        lines += [f"⚠️ {warning}" for warning in self.warnings()]
        lines += [own.message for own in unread_sentences(self.prd)]
        if working:
            lines.append(estimate_text(self.estimate(assignments, model)))
        return "\n".join(lines)

    def _state(self, use_case: UseCase) -> str:
        """Say what a run would have to do about a use case's feature, or why that cannot be read."""
        ref = self.ref(use_case) if self.platform else None
        status = ref and ref.status()
        if ref and not status and self.prd.is_general(use_case) and not ref.verdicts().requirements:
            return _("covered by the use cases")
        return _work_left(status) if status else (ref and ref.fault()) or _("no feature yet")


def _work_left(status: FeatureStatus) -> str:
    """Say what a feature needs from a run or from a person."""
    feature = status.feature
    if feature.diagnostics:
        return _("line {line} cannot be read").format(line=feature.diagnostics[0].span.line + 1)
    flagged = [scenario.id for scenario, _note in feature.flagged()]
    needs = {
        "out-of-date": status.changes(),
        "draft": _("offline draft"),
        "not-covered": _("{ids} not covered").format(ids=few(status.gaps(status.missing))),
        "needs-review": _("{ids} to review").format(ids=few(flagged + status.stale_waivers)),
        "up-to-date": " · ".join([scenario_count(len(feature.scenarios)), _("nothing to change")]),
    }
    parts = [needs[status.state]]
    if count := len(status.open_questions):
        parts.append(ngettext("{count} open question", "{count} open questions", count).format(count=count))
    return " · ".join(parts + ([_("approved")] if feature.is_approved else []))


def _stated(prd: Document) -> list[Requirement]:
    """List the general requirements, and the sentences that were made rules of their use cases."""
    return [
        *prd.general.by_id.values(),
        *(item for item in prd.requirements.all if item.summary.role == "sentence"),
    ]


def extent_text(prd: Document, use_case: UseCase) -> str:
    """Say which lines a use case takes, and how many criteria and rules it has."""
    scope = prd.scope(use_case)
    if prd.is_general(use_case):
        return few([item.id for item in scope.criteria])
    return _("lines {first}–{last}; criteria: {criteria}; rules: {rules}").format(
        first=use_case.first + 1, last=use_case.last + 1, criteria=len(scope.criteria), rules=len(scope.rules)
    )
