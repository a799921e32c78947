"""How uclens 0.1 put what a request asks for, which names the entries of its pending batches.

Nothing here is sent, and no word of it may change: it is a copy so that the live prompt can.
"""

import json
from collections.abc import Iterable

from uclens.bdd.assignment import Assignment
from uclens.features.migrations import format_1_fingerprint
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.state import STATE_LINE


def released_purpose(assignment: Assignment) -> str:
    goals = assignment.goals
    fingerprints = [format_1_fingerprint(goal.passage, {}) for goal in goals.items.values()]
    context = goals.format_1.context | {"assumptions": goals.context["assumptions"].wording}
    parts = _material(assignment) | {"task": _task(assignment)}
    words = "".join(_tagged(name, text) for name, text in parts.items())
    return json.dumps([assignment.ref.platform, fingerprints, context, words])


def _tagged(name: str, text: str) -> str:
    text = text.strip().replace(f"</{name}>", f"<\\/{name}>")
    return f"<{name}>\n{text}\n</{name}>\n\n" if text else ""


def _gherkin(feature: Feature) -> str:
    end = max((scenario.last + 1 for scenario in feature.scenarios), default=0)
    lines = (line for line in feature.lines[feature.line : end] if not STATE_LINE.match(line))
    noise = ("# @trace.sc_version", "# @uclens.review", "# @uclens.suggestion")
    return "\n".join(line for line in lines if not line.strip().startswith(noise))


def _material(assignment: Assignment) -> dict[str, str]:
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


def _task(assignment: Assignment) -> str:
    update = assignment.update
    status, feature = update.status, update.status.feature
    asked = [goal for goal in assignment.goals.items.values() if goal.id not in update.excused]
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
