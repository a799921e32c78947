"""Everything that the author of one feature works from."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from uclens.bdd.common_steps import common_steps
from uclens.errors import InputError
from uclens.features.fingerprints import Passage
from uclens.features.goal_reader import goals_of
from uclens.features.goals import CoverageGoals, as_told
from uclens.features.merge import blank_feature, check_language
from uclens.features.render import Provenance
from uclens.features.status import feature_status
from uclens.features.sync import synced_feature
from uclens.features.update_plan import UpdatePlan, plan_update
from uclens.formats.dictionary import Dictionary
from uclens.formats.gherkin.feature import Feature
from uclens.formats.steps.vocabulary import KnownStep, Vocabulary
from uclens.formats.text import digest
from uclens.project.feature_ref import FeatureRef, existing_refs
from uclens.project.vocabulary import project_vocabulary
from uclens.runs.payload import Payload, References
from uclens.runs.references import references, shared_references


@dataclass(frozen=True)
class Assignment:
    """One use case on one platform, with all that its author may see and has to do."""

    payload: Payload
    references: References
    ref: FeatureRef
    section: str
    provenance: Provenance
    update: UpdatePlan
    clients: dict[str, Feature]
    """For `system`, the use case's features for the other platforms."""

    @property
    def goals(self) -> CoverageGoals:
        return self.update.status.goals

    @property
    def uc_id(self) -> str:
        return self.ref.use_case.id

    @cached_property
    def dictionary(self) -> Dictionary:
        terms = dict.fromkeys(map(str.lower, filter(None, self.payload.context.banned_terms)), "")
        return Dictionary(terms | self.references.shared.replacements, self.references.dictionary)

    def project_steps(self) -> Vocabulary:
        """With those of the sub-agents that have finished meanwhile."""
        return project_vocabulary(self.ref.project, self.ref.platform)

    def vocabulary(self) -> Vocabulary:
        return self.project_steps().with_steps((step.kind, step.pattern) for step in self.common_steps)

    @cached_property
    def common_steps(self) -> list[KnownStep]:
        return common_steps(self.ref.prd, self.ref.platform, vietnamese=self.provenance.vietnamese)


def assign(
    payload: Payload, ref: FeatureRef, *, offline: bool, force: bool, restore: bool = False
) -> Assignment:
    """From the payload, the PRD as it was when the run began, and the feature as it is now."""
    prd, use_case, design = ref.prd, ref.use_case, payload.design()
    given = payload.references or _looked_up(ref)
    entries = None if design is None else design.screen_states + design.ui_criteria
    items = None if entries is None else [(entry.id, entry.text, entry.required) for entry in entries]
    feature, ledger = ref.load()
    # Only a feature of format 1 needs more of the design spec than the payload has.
    spec = ref.design() if feature and feature.state.format == 1 else None
    examples = spec.examples if spec else frozenset()
    goals = goals_of(prd, use_case, items, screens=ref.platform != "system", examples=examples)
    goals = as_told(goals, {item.id: item.text for item in given.criteria})
    last = min(payload.uc_section.line_end - 1, use_case.last) if payload.uc_section else use_case.last
    if last != use_case.last:
        shown = Passage(digest(prd.narrative(use_case.first, last)), "")
        goals = replace(goals, context={**goals.context, "section": shown})
    provenance = ref.provenance(design.version if design else "")
    is_new = feature is None or not (feature.scenarios or feature.state.format)
    feature, _changes = synced_feature(
        feature or blank_feature(goals, provenance, offline=offline), goals, ledger
    )
    update = plan_update(
        feature_status(feature, goals), is_new=is_new, offline=offline, force=force, restore=restore
    )
    if update.needs_author:
        check_language(feature)
    section = prd.source(use_case.first, last)
    return Assignment(payload, given, ref, section, provenance, update, _clients(ref))


def _looked_up(ref: FeatureRef) -> References:
    """For a payload from another tool."""
    dictionary = ref.project.dictionary
    shared = shared_references(ref.prd, dictionary, ref.platform)
    return references(ref.prd, ref.use_case, shared, dictionary, ref.platform)


def _clients(ref: FeatureRef) -> dict[str, Feature]:
    if ref.platform != "system":
        return {}
    found = {}
    for other in existing_refs(ref.project, ref.prd_path, ref.prd, ref.use_case):
        with suppress(InputError):
            if other.platform != "system" and (feature := other.feature()):
                found[other.platform] = feature
    return found
