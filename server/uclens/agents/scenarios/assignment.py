"""Gathers everything that the author of one feature works from, and defines what an author is."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from uclens.agents.payload import Payload, References, references, shared_references
from uclens.agents.scenarios.migrations import old_design_examples
from uclens.base.text import digest, one_line
from uclens.documents.dictionary import Dictionary
from uclens.documents.document import Document
from uclens.documents.platforms import family
from uclens.features.apply_edits import blank_feature, check_language
from uclens.features.edits import Edits, UpdatePlan, plan_update
from uclens.features.feature import Feature
from uclens.features.goal_reader import goals_of
from uclens.features.goals import CoverageGoals, GoalText, as_told
from uclens.features.render import Provenance
from uclens.features.reply import UseCaseReply
from uclens.features.status import feature_status
from uclens.features.sync import synced_feature
from uclens.features.vocabulary import KnownStep, StepKind, Vocabulary
from uclens.workspace.feature_ref import FeatureRef, existing_refs
from uclens.workspace.vocabulary import project_vocabulary

# In the PRD's language, whichever the user reads messages in. `@` stands for the actor.
_ON_A_SCREEN: list[tuple[StepKind, str, str]] = [
    ("given", "@ is on the {string} screen", "@ đang ở màn hình {string}"),
    ("when", "@ opens the {string} screen", "@ mở màn hình {string}"),
    ("when", "@ PRESSES {string}", "@ PRESSES {string}"),
    ("when", "{number} minutes pass", "{number} phút trôi qua"),
    ("then", "@ is taken to the {string} screen", "@ được chuyển đến màn hình {string}"),
    ("then", "@ sees {string}", "@ thấy {string}"),
    ("then", "@ does not see {string}", "@ không thấy {string}"),
]
_OF_A_SYSTEM: list[tuple[StepKind, str, str]] = [
    ("when", "{number} minutes pass", "{number} phút trôi qua"),
    ("then", "the system accepts the request", "hệ thống chấp nhận yêu cầu"),
    ("then", "the system refuses the request with {string}", "hệ thống từ chối yêu cầu với {string}"),
]
_PRESSES = {"web": ("clicks", "nhấp"), "app": ("taps", "chạm")}
_LONGEST_ACTOR = 40


def common_steps(prd: Document, platform: str, *, vietnamese: bool) -> list[KnownStep]:
    """Return the standard steps that every use case's author is given, such as `the user sees {string}`.

    They are worded for the PRD's main actor and the platform. Sub-agents run in parallel, and would otherwise
    each word these steps differently.
    """
    if family(platform) == "system":
        return [KnownStep(kind, patterns[vietnamese]) for kind, *patterns in _OF_A_SYSTEM]
    actor = _main_actor(prd) or ("người dùng" if vietnamese else "user")
    presses = _PRESSES[family(platform)][vietnamese]
    subject = actor if vietnamese else f"the {actor}"
    return [
        KnownStep(kind, patterns[vietnamese].replace("PRESSES", presses).replace("@", subject))
        for kind, *patterns in _ON_A_SCREEN
    ]


def _main_actor(prd: Document) -> str:
    """Return the actor that most use cases list first, in lower case, or an empty text if there is none.

    A name that is too long to use in a step is skipped.
    """
    actors: Counter[str] = Counter()
    for use_case in prd.use_cases:
        for _line, field in prd.fields(use_case, "actor"):
            if field.values:
                first = one_line(re.split(r"[,;(/]", field.values[0])[0]).lower()
                actors[re.sub(r"^(?:the|an?) ", "", first).strip(" .")] += 1
    return next((actor for actor, _count in actors.most_common() if 0 < len(actor) <= _LONGEST_ACTOR), "")


@dataclass(frozen=True)
class Assignment:
    """Holds one use case on one platform, with all that its author may see and has to do."""

    payload: Payload
    references: References
    ref: FeatureRef
    section: str
    provenance: Provenance
    update: UpdatePlan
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

    def project_steps(self) -> Vocabulary:
        """Return the project's steps for this platform, with those of sub-agents that finished meanwhile."""
        return project_vocabulary(self.ref.project, self.ref.platform)

    def vocabulary(self) -> Vocabulary:
        """Return every step that counts as known: the project's and the common ones."""
        return self.project_steps().with_steps((step.kind, step.pattern) for step in self.common_steps)

    @cached_property
    def common_steps(self) -> list[KnownStep]:
        return common_steps(self.ref.prd, self.ref.platform, vietnamese=self.provenance.vietnamese)


def assign(
    payload: Payload, ref: FeatureRef, *, offline: bool, force: bool, restore: bool = False
) -> Assignment:
    """Work out what the author of a use case's feature has to do.

    It goes by the payload, the PRD as it was when the run began, and the feature as it is now.
    """
    prd, use_case, design = ref.prd, ref.use_case, payload.design()
    given = payload.references or _looked_up(ref)
    entries = None if design is None else design.screen_states + design.ui_criteria
    items = None if entries is None else [(entry.id, entry.text, entry.required) for entry in entries]
    feature, ledger = ref.load()
    examples = old_design_examples(ref, feature)
    goals = goals_of(prd, use_case, items, screens=ref.platform != "system", examples=examples)
    goals = as_told(ref.sharing_out(goals), {item.id: item.text for item in given.criteria})
    # One with several clauses may concern several use cases, so it is only shown.
    offered = (goals.general.get(item.id) for item in given.general_requirements)
    goals = goals.including(goal.id for goal in offered if goal and not goal.parts)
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
    section = prd.source(use_case.first, last)
    return Assignment(payload, given, ref, section, provenance, update, _clients(ref))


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
