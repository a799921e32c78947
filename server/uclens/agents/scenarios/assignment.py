"""Gathers everything that the author of one feature works from, and defines what an author is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from uclens.agents.payload import Item, Payload, References, references, shared_references
from uclens.agents.scenarios.glossary import Glossary, glossary_of
from uclens.agents.scenarios.migrations import old_design_examples
from uclens.agents.scenarios.offers import offered_to
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.documents.dictionary import Dictionary
from uclens.documents.template import is_a_placeholder
from uclens.features.apply_edits import blank_feature, check_language
from uclens.features.edits import Edits, UpdatePlan, plan_update
from uclens.features.feature import Feature
from uclens.features.goal_reader import goals_of
from uclens.features.goals import CoverageGoals, GoalText, as_told
from uclens.features.render import Provenance
from uclens.features.reply import UseCaseReply
from uclens.features.status import feature_status
from uclens.features.sync import synced_feature
from uclens.features.vocabulary import Vocabulary
from uclens.workspace.feature_ref import FeatureRef, existing_refs
from uclens.workspace.vocabulary import project_vocabulary


@dataclass(frozen=True)
class Assignment:
    """Holds one use case on one platform, with all that its author may see and has to do."""

    payload: Payload
    references: References
    ref: FeatureRef
    section: str
    provenance: Provenance
    update: UpdatePlan
    glossary: Glossary | None
    owned: list[str]
    """The general requirements that the glossary gives this use case's author to test."""
    clients: dict[str, Feature]
    """The use case's features for the other platforms, by platform. It is empty except on `system`."""

    @property
    def goals(self) -> CoverageGoals:
        return self.update.status.goals

    @property
    def uc_id(self) -> str:
        return self.ref.use_case.id

    @cached_property
    def dictionary(self) -> Dictionary:
        """Return the dictionary that a reply is checked against, with the payload's banned terms added."""
        terms = dict.fromkeys(map(str.lower, filter(None, self.payload.context.banned_terms)), "")
        return Dictionary(terms | self.references.shared.replacements, self.references.dictionary)

    @property
    def starts_afresh(self) -> bool:
        """Tell whether a use case's scenarios are to be written anew, and not only brought up to date."""
        update = self.update
        return not self.goals.are_general and bool(update.disposable or not update.status.feature.scenarios)

    def vocabulary(self) -> Vocabulary:
        """Return the glossary's steps and the project's, with those of sub-agents that finished meanwhile."""
        steps = project_vocabulary(self.ref.project, self.ref.platform)
        return steps.with_steps(self.glossary.words.steps) if self.glossary else steps


def assign(
    payload: Payload, ref: FeatureRef, *, offline: bool, force: bool, restore: bool = False
) -> Assignment:
    """Work out what the author of a use case's feature has to do.

    It goes by the payload, the PRD as it was when the run began, and the feature as it is now.
    """
    prd, use_case, design = ref.prd, ref.use_case, payload.design()
    given = payload.references or _looked_up(ref)
    glossary = glossary_of(ref)
    if owned := glossary.owned_by(prd, use_case) if glossary else []:
        offers = [Item(id=item.full_id, text=prd.text_of(item)) for item in offered_to(prd, use_case, owned)]
        given = given.model_copy(update={"general_requirements": offers})
    entries = None if design is None else design.screen_states + design.ui_criteria
    items = None if entries is None else [(entry.id, entry.text, entry.required) for entry in entries]
    feature, ledger = ref.load()
    examples = old_design_examples(ref, feature)
    goals = goals_of(prd, use_case, items, screens=ref.platform != "system", examples=examples)
    goals = as_told(ref.sharing_out(goals), {item.id: item.text for item in given.criteria})
    # One with several clauses may concern several use cases, so it is only shown to all but its owner.
    offered = (goals.general.get(item.id) for item in given.general_requirements)
    goals = goals.including(goal.id for goal in offered if goal and (goal.id in owned or not goal.parts))
    last = min(payload.uc_section.line_end - 1, use_case.last) if payload.uc_section else use_case.last
    if last != use_case.last and not goals.are_general:
        shown = GoalText(digest(prd.line_range(use_case.first, last).narrative()), "")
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
        _refuse_placeholders(goals)
    section = prd.source(use_case.first, last)
    owned = [item_id for item_id in owned if item_id in goals.items]
    return Assignment(payload, given, ref, section, provenance, update, glossary, owned, _clients(ref))


def _refuse_placeholders(goals: CoverageGoals) -> None:
    """Raise `InputError` if a requirement still has the words of the template that it was made from."""
    if ids := [goal.id for goal in goals.items.values() if is_a_placeholder(goal.text)]:
        message = _("{ids}: still the template's placeholder; write the requirement, or delete it")
        raise InputError(message.format(ids=", ".join(ids)))


def _looked_up(ref: FeatureRef) -> References:
    """Build a use case's `References` from its PRD, for a payload from another tool, which lacks them."""
    dictionary = ref.project.dictionary
    shared = shared_references(ref.prd, dictionary, ref.platform)
    return references(ref.prd, ref.use_case, shared, dictionary, ref.platform)


def _clients(ref: FeatureRef) -> dict[str, Feature]:
    """Return a `system` feature's counterparts on the other platforms, leaving out any that is unreadable."""
    if ref.platform != "system" or ref.prd.is_general(ref.use_case):
        return {}
    found = {}
    for other in existing_refs(ref.project, ref.prd_path, ref.prd, ref.use_case):
        if other.platform != "system" and (feature := other.feature()):
            found[other.platform] = feature
    return found


@dataclass(frozen=True)
class Repair:
    """Holds what a repair request needs: its round, the author's edits so far, and their faults."""

    round: int
    edits: Edits
    faults: list[str]


class Author(Protocol):
    """Writes the reply to an assignment. It is a model, an outside assistant or the offline drafter.

    The replies of all of them pass the same checks and the same merge.
    """

    repairs: int
    """How many times it is worth asking this author for a repair."""
    heeds_style: bool
    """Whether the author was given the rules of style for steps, so that its replies are checked for them."""

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply: ...
