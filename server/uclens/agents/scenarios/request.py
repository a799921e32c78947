"""Builds the BDD agent's requests. The same assignment always gives the same bytes."""

import json
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from uclens.agents.llm.request import Json, Request, all_tagged, prompt, tagged
from uclens.agents.payload import Item
from uclens.agents.scenarios.assignment import Assignment, Repair
from uclens.agents.scenarios.migrations import as_in_format_2
from uclens.documents.platforms import step_words
from uclens.features.edits import UpdatePlan
from uclens.features.feature import Feature, Scenario
from uclens.features.forms import expanded
from uclens.features.goals import remembered_clauses
from uclens.features.reply import Reply
from uclens.features.state import STATE_LINE

_OF_THE_DOCUMENT = (
    "This is no use case, but the general requirements that no use case's scenario covers. "
    "Test those under “Must cover” and nothing else, with no story and no background. Try them on the "
    "functions that <tested_already> shows, and only in the cases that it leaves out. Where one of its "
    "scenarios contradicts a requirement, leave that case out, and ask."
)
_OF_THE_GENERAL = (
    "No scenario may contradict one of the general requirements. Name one under “May cover” in `covers` if "
    "your scenarios together test all that it says."
)
_UNSHARED = "Test those that belong to your use case more than to any other. The rest go to other authors."
_OWNED = "General requirements that no other author tests, so test all that they say"
_NOT_OWNED = (
    "Other authors test all other general requirements. Write no scenario or step for what those say, even "
    "where a note repeats it, unless one of your criteria or rules says it too."
)
_MAY_WAIVE = (
    "Propose in `waivers`, with a short reason and no scenario, any of these that no test could show "
    "(an effect on the business after release, a choice of technology, how the code is organised, a rule for "
    "the team; not a load, an uptime, or what a trial with a stated number of people would show)"
)
_ANSWERED = (
    "Answered by the product owner, in a last sentence that overrides the rest of the requirement. "
    "Drop the question that it settles, and replace the scenarios that needed that decision"
)
_NOT_SENT = ("title", "description", "default")


@cache
def _fixed_parts() -> tuple[str, Json]:
    """Return the instructions and the reply's schema, with every field required and no other allowed."""

    def strict(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(strict, node))
        if not isinstance(node, dict):
            return node
        kept = {key: strict(value) for key, value in node.items() if key not in _NOT_SENT}
        if kept.get("type") == "object":
            kept |= {"required": list(kept["properties"]), "additionalProperties": False}
        return kept

    # Not `anthropic.transform_schema`: hovers and plans build requests too, and must not import the SDK.
    return prompt("scenarios", "scenarios"), strict(Reply.model_json_schema())


def _request(shared: str, own: str, max_tokens: int = 16_000) -> Request:
    instructions, schema = _fixed_parts()
    return Request(instructions, shared, [{"role": "user", "content": own.strip()}], max_tokens, schema)


def sub_agent_request(assignment: Assignment, repair: Repair | None = None, known: str = "") -> Request:
    """Build the request for one use case alone, or for a repair of its reply.

    `known` has the parts from the project's other features. They are slow to read, so an estimate has none.
    """
    refs, shared = assignment.references, assignment.references.shared
    overview = {
        "summary": shared.summary,
        "user_story": shared.user_story,
        "scope": shared.scope,
        "dependencies": shared.dependencies,
        "conventions": shared.conventions,
        "use_cases": "\n".join(f"{item.uc_id}: {item.uc_name}" for item in shared.use_cases),
        "wireframe": shared.wireframe,
        "further_requirements": shared.chapters,
    }
    own = {
        "use_case": "" if assignment.goals.are_general else _chapter(assignment) + assignment.section,
        "acceptance_criteria": _listed(refs.criteria),
        "further_rules": _listed(refs.rules),
        "assumptions": _listed(refs.assumptions),
        "background_rules": _listed(refs.background_rules),
        "further_requirements": refs.chapters,
        "screens": refs.screens,
        "dictionary": "\n".join(f"{term}: {meaning}" for term, meaning in refs.dictionary.items()),
    }
    task = known + _material(assignment) + _task(assignment, repair)
    glossary = tagged("glossary", assignment.glossary.words.text if assignment.glossary else "")
    return replace(
        _request(_project(assignment) + tagged("prd", overview) + glossary, tagged("prd", own) + task),
        purpose=_purpose(assignment, repair),
    )


def _chapter(assignment: Assignment) -> str:
    """Return the heading that a use case stands under, such as `Future stories`, if it has one."""
    prd, use_case = assignment.ref.prd, assignment.ref.use_case
    headings = prd.outline.other_headings
    level = len(assignment.section) - len(assignment.section.lstrip("#"))
    for line in reversed(headings[: bisect_left(headings, use_case.first)]):
        heading = prd.source(line, line)
        if 0 < len(heading) - len(heading.lstrip("#")) < level:
            return f"{heading[:200]}\n…\n"
    return ""


def _purpose(assignment: Assignment, repair: Repair | None) -> str:
    """Return the `Request.purpose` of an assignment: JSON of its goals, its scenarios and which may change.

    A batch entry's `custom_id` is a hash of it. If its format changes, pending batches are no longer found.
    """
    goals, update = assignment.goals, assignment.update
    return json.dumps(
        {
            "goals": goals.fingerprints() if goals.are_general else as_in_format_2(goals),
            "scenarios": {scenario.id: scenario.content for scenario in update.status.feature.scenarios},
            "wanted": [key for key in update.wanted if not goals.items[key].is_a_sentence],
            "editable": sorted(update.editable),
            "disposable": sorted(update.disposable),
            "repair": repair.round if repair else 0,
        }
    )


def single_request(assignments: list[Assignment], full_context: dict[str, str], known: str = "") -> Request:
    """Build the one request of a small PRD: the full context, the whole PRD, and a task for each use case."""
    prd = assignments[0].ref.prd
    shared = (
        _project(assignments[0]) + all_tagged(full_context) + tagged("prd", prd.source(0, prd.line_count))
    )
    tasks = "".join(
        _given_ids(assignment) + _material(assignment) + _task(assignment, None) for assignment in assignments
    )
    return _request(shared, known + tasks, max_tokens=min(16_000 * len(assignments), 32_000))


def _given_ids(assignment: Assignment) -> str:
    """Return a prompt part with the ids that uclens assigned to a use case and its criteria.

    It is empty if the PRD's text already shows all those ids.
    """
    prd, use_case = assignment.ref.prd, assignment.ref.use_case
    scope = prd.scope(use_case)
    unnumbered = [
        f"{item.id}: {prd.text_of(item)}" for item in scope.criteria + scope.rules if item.summary.role
    ]
    heading = prd.source(use_case.first, use_case.first)
    if use_case.id.casefold() in heading.casefold() and not unnumbered:
        return ""
    return tagged("acceptance_criteria", "\n".join([f"{use_case.id} is “{heading}”", *unnumbered]))


def _listed(items: Iterable[Item]) -> str:
    return "\n".join(f"{item.id}: {item.text}" for item in items)


def _project(assignment: Assignment) -> str:
    """Return the parts of a prompt that describe the project, which are the same for every use case."""
    context = assignment.payload.context
    return all_tagged(
        {
            "project": context.model_dump_json(exclude={"banned_terms"}),
            "platform": step_words(assignment.ref.platform),
            "banned_terms": assignment.dictionary.banned_lines,
        }
    )


def _general_requirements(assignment: Assignment) -> str:
    """List the general requirements that the author has to cover, may cover, or only has to respect."""
    texts = {item.id: item.text for item in assignment.references.general_requirements}
    texts |= {goal.id: goal.text for goal in assignment.update.in_view if goal.is_general}
    return "\n".join(f"{item_id}: {text}" for item_id, text in texts.items())


def _clauses(update: UpdatePlan) -> str:
    """List the clauses of the requirements, each with the scenarios that were written for it."""
    lines, status = [], update.status
    for goal in update.in_view:
        for clause_id, clause in goal.clauses.items():
            scenarios = status.covering[goal.id]
            ids = ", ".join(old.id for old in scenarios if clause_id in remembered_clauses(old, goal))
            lines.append(f"{clause_id}: {clause.text}" + (f" [{ids}]" if ids else ""))
    return "\n".join(lines)


def _gherkin(feature: Feature, shown: list[Scenario]) -> str:
    """Return a feature's Gherkin with some of its scenarios, less its header and uclens's own comments."""
    full = expanded(feature)
    shown = [now for before, now in zip(feature.scenarios, full.scenarios, strict=True) if before in shown]
    feature = full
    end = max((scenario.last + 1 for scenario in feature.scenarios), default=0)
    noise = ("# @trace.sc_version", "# @uclens.review", "# @uclens.suggestion")
    hidden: set[int] = set()
    for scenario in set(feature.scenarios).difference(shown):
        hidden.update(
            range(scenario.first - (not feature.lines[scenario.first - 1].strip()), scenario.last + 1)
        )
    lines = [feature.lines[number] for number in range(feature.line, end) if number not in hidden]
    return "\n".join(
        line for line in lines if not STATE_LINE.match(line) and not line.strip().startswith(noise)
    )


def _material(assignment: Assignment) -> str:
    """Return the parts that a model sees beside the PRD, such as the design and the existing feature."""
    design, given = assignment.payload.design(), assignment.payload.design_coverage
    foreign = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False) if given else ""
    listed = _listed(design.screen_states + design.ui_criteria) if design else foreign
    feature = assignment.update.status.feature
    questions = (f"{note.about}: {note.remark}" for note in feature.notes["question"])
    clients = (
        f"# Platform: {name}\n{_gherkin(other, other.scenarios)}"
        for name, other in assignment.clients.items()
    )
    return all_tagged(
        {
            "general_requirements": _general_requirements(assignment),
            "clauses": _clauses(assignment.update),
            "design": "\n".join([listed, *assignment.references.screen_defaults]),
            "other_platforms": "\n\n".join(clients),
            "existing_feature": _gherkin(feature, assignment.update.scenarios_in_view),
            "existing_questions": "\n".join(questions),
        }
    )


def _task(assignment: Assignment, repair: Repair | None) -> str:
    """Return the task for one use case: which ids to cover, and which scenarios to check or leave alone."""
    update, items = assignment.update, assignment.goals.items
    status, feature = update.status, update.status.feature

    def scenarios(numbers: Iterable[int]) -> list[str]:
        return [f"SC{number}" for number in sorted(numbers)]

    lists = {
        "Must cover": update.must_cover,
        "May cover": [
            goal.id for goal in update.in_view if not goal.required and goal.id not in update.excused
        ],
        _MAY_WAIVE: update.may_waive,
        "A person chose to leave these without a scenario, so write none": (
            [] if status.goals.are_general else update.left_alone
        ),
    }
    if feature.scenarios:
        theirs = (own.number for own in update.scenarios_in_view if not feature.is_untouched(own))
        uncovered: set[str] = set()
        for item_id in status.missing:
            uncovered.update(status.missing_clauses.get(item_id, items[item_id].to_cover))
        answered: set[str] = set()
        for question in status.answered:
            answered.update(status.about(question))
        lists |= {
            "Not covered yet": [key for key in update.must_cover if key in uncovered],
            "Changed since the scenarios were written": status.changed + status.context,
            "No longer in the PRD": status.removed,
            _ANSWERED: [key for key in status.changed if key in answered],
            "Check, and replace or remove where needed": scenarios(update.editable - update.disposable),
            "Rewrite from the PRD with `replace`; any that you leave out is deleted": scenarios(
                update.disposable
            ),
            "These belong to a person": scenarios(theirs),
            "Suggest a change to these, if one is needed": scenarios(update.to_review),
        }
    lines = [f"Use case: {assignment.uc_id}"] + [
        f"{name}: {', '.join(ids)}" for name, ids in lists.items() if ids
    ]
    if assignment.references.general_requirements:
        lines += [_OF_THE_GENERAL, *_share_of_the_general(assignment)]
    if status.goals.are_general:
        lines.append(_OF_THE_DOCUMENT)
    elif assignment.starts_afresh:
        lines.append("Write the scenarios and the story.")
    return _with_repair(lines, repair) if repair else tagged("task", "\n".join(lines))


def _share_of_the_general(assignment: Assignment) -> list[str]:
    """Tell an author who starts afresh which of the general requirements are its own to test."""
    if not assignment.starts_afresh:
        return []
    if not (assignment.glossary and assignment.glossary.owners):
        return [_UNSHARED]
    return [f"{_OWNED}: {', '.join(assignment.owned)}", _NOT_OWNED] if assignment.owned else [_NOT_OWNED]


def _with_repair(task_lines: list[str], repair: Repair) -> str:
    """Return a task that also shows the author its scenarios so far, and lists the faults to mend."""
    lines = list(task_lines)
    proposed: Json = {name: scenario.as_replied() for name, scenario in repair.edits.proposed().items()}
    if repair.edits.background:
        proposed = {"background": [step.as_replied() for step in repair.edits.background]} | proposed
    answer = "\n".join(f"{name}: {json.dumps(part, ensure_ascii=False)}" for name, part in proposed.items())
    if answer:
        lines.append(
            "Your scenarios so far are kept. Mend only the faults below: `replace` or `remove` a "
            "scenario by its name in your_scenarios (such as NEW2), and `add` only what is missing. "
            "Repeat nothing else."
        )
    lines += ["Faults in your last answer:", *(f"- {fault}" for fault in repair.faults)]
    return tagged("your_scenarios", answer) + tagged("task", "\n".join(lines))
