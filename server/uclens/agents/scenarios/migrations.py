"""Upgrades the pending batch entries and replies of format 1, the storage format of an earlier release.

Format 1 derived an entry's `custom_id` from the text of its request, so the end of this module is a frozen
copy of the code that built that text. The copy is never sent and must not change; it lets the current prompt
change freely.
"""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pydantic import model_validator

from uclens.agents.llm.batch_record import BatchRecord
from uclens.base.text import digest
from uclens.features.feature import Feature
from uclens.features.forms import expanded
from uclens.features.goals import CoverageGoals, Goal
from uclens.features.migrations import format_1_fingerprint
from uclens.features.reply import Reply
from uclens.features.state import STATE_LINE
from uclens.workspace.feature_ref import FeatureRef

if TYPE_CHECKING:
    from uclens.agents.scenarios.assignment import Assignment

_MODELS = ("claude-sonnet-5-6", "claude-opus-5-6")
_MAX_TOKENS = 16_000


class UpgradedReply(Reply):
    """A reply that was given in today's schema or in format 1's, and is upgraded as it is read."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, reply: Any) -> Any:
        for use_case in _objects_in(reply, "use_cases"):
            upgrade_use_case(use_case)
        return reply


def upgrade_use_case(use_case: dict[str, Any]) -> dict[str, Any]:
    """Fill in the fields that format 1's schema lacked, in one use case's part of a reply, and return it.

    That schema had no background. Its authors were not shown the clauses of a requirement, so an id in such a
    reply stands for all of them.
    """
    use_case["cites_clauses"] = "background" in use_case
    use_case.setdefault("background", [])
    return use_case


def _objects_in(parent: Any, key: str) -> list[dict[str, Any]]:
    """Return the JSON objects in the list at `parent[key]`.

    Values of any other type are skipped, so that pydantic's validation reports them later.
    """
    values = parent.get(key) if isinstance(parent, dict) else None
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def adopt_old_entries(record: BatchRecord, subject: str, assignment: "Assignment", model: str) -> bool:
    """Reuse the batch entries that format 1 sent for a use case, and return whether any matched.

    The first is found by computing the `custom_id` that format 1 would have given the assignment's first
    request, for each model that it may have used. The entries after it are its retries and repairs, whose ids
    cannot be computed, so they are queued in `record.next_keys` in order.
    """
    old_keys = [key for key in record.keys_of(subject) if not key.startswith("for-")]
    if not old_keys:
        return False
    purpose = _purpose(assignment)
    models = {model, record.project.settings.uclens.model, *_MODELS}
    first_keys = {digest(f"{subject} {name} {_MAX_TOKENS} 0 {purpose}", 48) for name in models}
    for index, key in enumerate(old_keys):
        if key in first_keys:
            record.next_keys[subject] = old_keys[index:]
            return True
    return False


def as_in_format_2(goals: CoverageGoals) -> dict[str, str]:
    """Return the fingerprints that identify a use case's entry in a batch, as format 2 chose them.

    It knew no general requirements and no sentences. Its `chapters` and `section` have their words.
    """
    known = [key for key, goal in goals.items.items() if not (goal.is_general or goal.is_a_sentence)]
    return goals.fingerprints([*known, *goals.context]) | {"chapters": goals.format_1.chapters}


def old_design_examples(ref: FeatureRef, feature: Feature | None) -> frozenset[str]:
    """Return the design spec's examples if the feature is of format 1, the only one whose goals need them."""
    spec = ref.design() if feature and feature.state.format == 1 else None
    return spec.examples if spec else frozenset()


def _purpose(assignment: "Assignment") -> str:
    """Rebuild the exact text that format 1 hashed into the `custom_id` of an assignment's batch entry."""
    goals = assignment.goals
    fingerprints = [format_1_fingerprint(goal.passage, {}) for goal in _goals(assignment)]
    context = goals.format_1.context | {"assumptions": goals.context["assumptions"].wording}
    parts = _material(assignment) | {"task": _task(assignment)}
    words = "".join(_tagged(name, text) for name, text in parts.items())
    return json.dumps([assignment.ref.platform, fingerprints, context, words])


def _goals(assignment: "Assignment") -> list[Goal]:
    return [goal for goal in assignment.goals.items.values() if not goal.is_general]


def _tagged(name: str, text: str) -> str:
    text = text.strip().replace(f"</{name}>", f"<\\/{name}>")
    return f"<{name}>\n{text}\n</{name}>\n\n" if text else ""


def _gherkin(feature: Feature) -> str:
    feature = expanded(feature)
    end = max((scenario.last + 1 for scenario in feature.scenarios), default=0)
    lines = (line for line in feature.lines[feature.line : end] if not STATE_LINE.match(line))
    noise = ("# @trace.sc_version", "# @uclens.review", "# @uclens.suggestion")
    return "\n".join(line for line in lines if not line.strip().startswith(noise))


def _material(assignment: "Assignment") -> dict[str, str]:
    design, feature = assignment.payload.design(), assignment.update.status.feature
    entries = design.screen_states + design.ui_criteria if design else []
    clients = (f"# Platform: {name}\n{_gherkin(other)}" for name, other in assignment.clients.items())
    return {
        "design": "\n".join(f"{entry.id}: {entry.text}" for entry in entries),
        "other_platforms": "\n\n".join(clients),
        "existing_feature": _gherkin(feature),
        "existing_questions": "\n".join(f"{note.about}: {note.remark}" for note in feature.notes["question"]),
    }


def _ids(numbers: Iterable[int]) -> list[str]:
    return [f"SC{number}" for number in sorted(numbers)]


def _task(assignment: "Assignment") -> str:
    update = assignment.update
    status, feature = update.status, update.status.feature
    asked = [goal for goal in _goals(assignment) if goal.id not in update.excused]
    lists = [
        ("Use case", [assignment.uc_id]),
        ("Must cover", [goal.id for goal in asked if goal.required]),
        ("May cover", [goal.id for goal in asked if not goal.required]),
        ("A person chose to leave these without a scenario, so write none", update.excused),
    ]
    if feature.scenarios:
        theirs = [scenario.number for scenario in feature.scenarios if not feature.is_untouched(scenario)]
        lists += [
            ("Not covered yet", [key for key in status.missing if key not in update.excused]),
            ("Changed since the scenarios were written", status.changed + status.context),
            ("No longer in the PRD", status.removed),
            ("Check, and replace or remove where needed", _ids(update.editable - update.disposable)),
            (
                "Rewrite from the PRD with `replace`; any that you leave out is deleted",
                _ids(update.disposable),
            ),
            ("These belong to a person", _ids(theirs)),
            ("Suggest a change to these, if one is needed", _ids(update.to_review)),
        ]
    lines = [f"{name}: {', '.join(ids)}" for name, ids in lists if ids]
    if not feature.scenarios or update.disposable:
        lines.append("Write the scenarios and the story.")
    return "\n".join(lines)
