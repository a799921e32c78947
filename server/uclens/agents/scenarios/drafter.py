"""Drafts scenarios from the PRD's own words, with a TODO wherever those give no step."""

import re
import textwrap
from dataclasses import dataclass, field
from itertools import groupby

from uclens.agents.scenarios.assignment import Assignment, Repair
from uclens.agents.scenarios.criterion_steps import Clauses, split_criterion, without_asides
from uclens.base.ids import leading_mention, only_ids
from uclens.base.text import one_line
from uclens.documents.chunk import Definition
from uclens.documents.labels import Part, StepWord, block_named, opening_step, steps_in
from uclens.documents.template import is_a_placeholder
from uclens.features.feature import TODO
from uclens.features.goals import Goal
from uclens.features.reply import Leg, NewScenario, Step, UseCaseReply
from uclens.features.vocabulary import StepKind

_TITLE_WORDS = re.compile(r"(?:scenario(?: outline)?|kịch bản) ?[\d.]*\s*[:：.–—-]?\s*", re.I)
_EXAMPLES = re.compile(r"(?:examples|dữ liệu):", re.I)
_EARS = re.compile(
    r"(?P<word>WHEN|IF|WHILE|WHERE) (?P<condition>.+?),? "
    r"(?:THEN |(?=(?:THE|the) [\w -]{1,60}? SHALL\b))(?P<rest>.+)"
)
_THE_SYSTEM = re.compile(
    r"(?:the )?(?:system|app|application|server|backend|frontend|hệ thống|ứng dụng)\b", re.I
)
_CONDITIONAL = re.compile(r"(?:if|when|nếu|khi) ([^,:→]+?)(?:,(?: then| thì)?| then| thì) (.+)", re.I)
_LEADS_TO = re.compile(r"\s*(?:→|->|:\s|：)\s*")
_BRANCH_MARK = re.compile(r"(?:\d{1,2}[a-z]\.?\d{0,2}|[AE][A-Z]{0,2}-?\d{1,2}(?:\.\d)?|\d{1,2})[\s.):–—-]+")
# In the PRD's language, whichever the user reads messages in.
_TODO_STEPS = {
    False: ("the state before", "the action or event", "the outcome"),
    True: ("trạng thái ban đầu", "hành động hoặc sự kiện", "kết quả"),
}
_COMMON = frozenset(re.findall(r"\w+", "the a an of in to is has and và có của đã được các một"))
_BLANK = re.compile(r"|n/a|none|không|không có|[—–-]", re.I)
_LONGEST_NAME = 120
_FIELDS: tuple[Part, ...] = ("actor", "precondition", "postcondition", "related")


@dataclass
class Carried:
    """Holds a scenario or a flow that the PRD already gives as steps, which are copied into the draft."""

    title: str = ""
    steps: list[tuple[StepKind, Step]] = field(default_factory=list)
    examples: list[list[str]] = field(default_factory=list)

    def add(self, word: StepWord | None, text: str) -> None:
        """Append a step. One with no keyword of its own is of the same kind as the step before it."""
        kind = word if word and word != "and" else self.steps[-1][0] if self.steps else "given"
        self.steps.append((kind, Step(text=text.removesuffix("."))))

    @property
    def stages(self) -> list[tuple[StepKind, list[Step]]]:
        """Return the steps in groups, where each group is a run of steps of one kind."""
        stages = []
        for kind, run in groupby(self.steps, key=lambda entry: entry[0]):
            stages.append((kind, [step for _kind, step in run]))
        return stages


def carried_criterion(parts: tuple[str, ...]) -> Carried | None:
    """Parse a criterion that is written as Given/When/Then steps, or return None if it is not.

    It must end in a Then, have a Given or a When before that, and have Givens only at its start.
    """
    carried, table = Carried(), None
    for index, part in enumerate(parts):
        if _EXAMPLES.fullmatch(part):
            table = carried.examples
        elif part.startswith("|") and carried.steps:
            row = [cell.strip() for cell in part.strip("|").split("|")]
            (carried.steps[-1][1].table if table is None else table).append(row)
        else:
            _add_line(carried, part, is_first=index == 0)
    kinds = [kind for kind, _steps in carried.stages]
    return carried if kinds[-1:] == ["then"] and len(kinds) > 1 and "given" not in kinds[1:] else None


def _add_line(carried: Carried, line: str, *, is_first: bool) -> None:
    """Parse one line of a criterion, and append its steps to `carried`.

    In the first line, any text before the first keyword becomes the scenario's title.
    """
    if (ears := _EARS.fullmatch(line)) and not re.search(r"\b(?:THEN|WHEN)\b", ears["condition"]):
        carried.add("when" if ears["word"] in ("WHEN", "IF") else "given", ears["condition"])
        line = f"THEN {ears['rest']}"
    for word, text in steps_in(line):
        if is_first and word is None:
            title = text[match.end() :] if (match := _TITLE_WORDS.match(text)) else text
            carried.title = (title[1:-1] if re.fullmatch(r"\([^()]*\)", title) else title).strip(" :")
        else:
            carried.add(word, text)


def carried_flow(parts: tuple[str, ...], *, is_main: bool) -> Carried:
    """Turn a use case's flow into steps: what the system does becomes a Then, and the rest a When.

    An alternative flow starts with its trigger as a When, which is taken from the flow's title.
    """
    title, *steps = (part[mark.end() :] if (mark := _BRANCH_MARK.match(part)) else part for part in parts)
    carried = Carried(title.strip(" :"))
    if not is_main:
        words = title.strip(" :")
        conditional = _CONDITIONAL.fullmatch(words)
        cause, *effects = conditional.groups() if conditional else _LEADS_TO.split(words, maxsplit=1)
        carried.add("when", cause)
        steps = [*effects, *steps]
    for index, step in enumerate(steps):
        is_outcome = _THE_SYSTEM.match(step) or opening_step(step) == "then" or (index == 0 and not is_main)
        carried.add("then" if is_outcome and carried.steps else "when", step)
    return carried


class Drafter:
    """The author of an offline run. It is never asked for a repair, which would give the same draft."""

    repairs = 0
    heeds_style = False

    def __init__(self, with_rules: bool = False) -> None:
        self._with_rules = with_rules

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply:
        return draft(assignment, with_rules=self._with_rules)


def draft(assignment: Assignment, *, with_rules: bool = False) -> UseCaseReply:
    """Draft scenarios for each criterion that needs some. A use case with no criteria gets one scenario.

    `with_rules` adds one for each rule that is still uncovered, so that a test can be linked to it.
    """
    update, items = assignment.update, assignment.goals.items
    status = update.status
    criteria = [item for item in items.values() if _is_drafted(item)]
    staying = [scenario for scenario in status.feature.scenarios if scenario.number not in update.disposable]
    scope = assignment.ref.prd.scope(assignment.ref.use_case)
    definitions = {item.id: assignment.ref.prd.definition(item) for item in scope.criteria}
    drafts: list[NewScenario] = []
    for item in criteria:
        covering = status.covering[item.id]
        if item.id in update.wanted and (
            not covering or any(scenario.number in update.disposable for scenario in covering)
        ):
            drafts += _of_criterion(assignment, item, definitions[item.id])
    is_afresh = update.disposable or (update.broad and not staying)
    if is_afresh and not (criteria or assignment.goals.are_general):
        drafts.append(_scenario(assignment, _from_description(assignment), []))
    drafts += _of_uncited_rules(assignment, drafts) if with_rules else []
    _number_repeated_names(drafts)
    taken = set()
    for scenario in staying:
        if any(cite.id in update.wanted for cite in scenario.cites):
            taken.add(scenario.name)
    add = [scenario for scenario in drafts if scenario.name not in taken]
    return UseCaseReply(
        uc_id=assignment.uc_id,
        story=[],
        open_questions=[],
        background=[],
        add=add,
        replace=[],
        remove=[],
        cites_clauses=False,
    )


def _is_drafted(goal: Goal) -> bool:
    """Tell whether a goal gets drafts of its own. A rule is covered only by the criteria that cite it."""
    return goal.required and (goal.is_criterion or (goal.is_stated and not goal.is_rule))


def _of_uncited_rules(assignment: Assignment, drafts: list[NewScenario]) -> list[NewScenario]:
    """Draft a scenario for each rule that no other covers, with the rule's whole text as its outcome."""
    update, covered = assignment.update, set[str]()
    for new in drafts:
        covered.update(new.covers)
    for key, scenarios in update.status.covering.items():
        covered.update(key for scenario in scenarios if scenario.number not in update.disposable)
    rules = (goal for goal in assignment.goals.items.values() if goal.is_rule and goal.id in update.wanted)
    return [
        _scenario(assignment, Clauses(then=[one_line(goal.text).rstrip(".")]), [goal.id])
        for goal in rules
        if goal.id not in covered
    ]


def _number_repeated_names(drafts: list[NewScenario]) -> None:
    """Add ` (2)`, ` (3)` and so on to each name that an earlier draft has."""
    names = set()
    for scenario in drafts:
        name, copies = scenario.name, 1
        while scenario.name in names:
            copies += 1
            scenario.name = f"{name} ({copies})"
        names.add(scenario.name)


def _of_criterion(assignment: Assignment, goal: Goal, definition: Definition) -> list[NewScenario]:
    """Draft the scenarios of one criterion, which may be a flow, a spelt-out scenario or plain prose."""
    covers = [goal.id, *(link for link in goal.links if assignment.goals.items[link].is_rule)]
    if definition.role == "flow":
        return [_of_flow(assignment, definition, covers)]
    if definition.role and (carried := carried_criterion(definition.parts)):
        kinds = {kind for kind, _step in carried.steps}
        # A bare `WHEN … SHALL …` is a rule, which still needs its data.
        is_a_scenario = "when" in kinds and bool("given" in kinds or carried.title)
        if "given" not in kinds:
            carried.steps[:0] = _preconditions(assignment)
        return [_of_steps(assignment, carried, covers).model_copy(update={"is_carried": is_a_scenario})]
    behaviours = split_criterion(_stated(goal.text, bool(definition.table)))
    return [_scenario(assignment, clauses, covers) for clauses in behaviours]


def _of_flow(assignment: Assignment, definition: Definition, covers: list[str]) -> NewScenario:
    """Draft the scenario of a flow.

    It starts from the use case's pre-conditions, and the main flow ends in its post-conditions.
    """
    is_main = block_named(definition.parts[0]) == "main flow"
    flow = carried_flow(definition.parts, is_main=is_main)
    flow.steps[:0] = _preconditions(assignment)
    flow.steps += [("then", _step(state)) for state in _values(assignment, "postcondition") if is_main]
    flow.title = assignment.ref.use_case.name if is_main else flow.title
    scenario = _of_steps(assignment, flow, covers)
    if is_main or scenario.kind == "happy":
        scenario.kind = "happy" if is_main else "alternative"
    return scenario


def _of_steps(assignment: Assignment, carried: Carried, covers: list[str]) -> NewScenario:
    """Build a scenario from steps copied from the PRD, adding a TODO step if a When or a Then is missing."""
    _given, no_action, no_outcome = _todo_steps(assignment)
    stages = carried.stages
    given = stages.pop(0)[1] if stages and stages[0][0] == "given" else []
    if not stages or stages[0][0] != "when":
        stages.insert(0, ("when", [_step(no_action)]))
    if stages[-1][0] != "then":
        stages.append(("then", [_step(no_outcome)]))
    first, *journey = (
        Leg(before_when=actions[:-1], when=actions[-1], then=outcomes)
        for (_when, actions), (_then, outcomes) in zip(stages[::2], stages[1::2], strict=True)
    )
    action = "" if first.when.text == no_action else first.when.text
    words = Clauses([step.text for step in given], action, [step.text for step in first.then])
    scenario = _scenario(assignment, words, covers, carried.title)
    return scenario.model_copy(
        update=dict(first) | {"given": given, "journey": journey, "examples": carried.examples}
    )


def _preconditions(assignment: Assignment) -> list[tuple[StepKind, Step]]:
    return [("given", _step(state)) for state in _values(assignment, "precondition")]


def _todo_steps(assignment: Assignment) -> list[str]:
    """Return the stand-ins for a Given, a When and a Then, in the PRD's language."""
    return [f"{TODO}: {step}" for step in _TODO_STEPS[assignment.provenance.vietnamese]]


def _stated(text: str, in_a_table: bool) -> str:
    """Return the part of a criterion's text that describes the behaviour.

    Outside a table, that is the whole text. In a table row it is the cells that start with a step's keyword,
    or else the longest cell, so that a title or a priority is left out.
    """
    if not in_a_table:
        return text
    cells = [cell for cell in text.split(" — ") if not only_ids(cell)]
    steps = [cell for cell in cells if re.match(r"(?:given|when|then|khi|thì) ", cell, re.I)]
    return "\n".join(steps) or max(cells, key=len, default="")


def _values(assignment: Assignment, part: Part) -> list[str]:
    """Return the values of a use case's field, such as its pre-conditions, without blanks such as `N/A`."""
    values = []
    for _line, labelled in assignment.ref.prd.fields(assignment.ref.use_case, part):
        values += [without_asides(value).strip(" .;") for value in labelled.values]
    return [value for value in values if not (_BLANK.fullmatch(value) or is_a_placeholder(value))]


def _from_description(assignment: Assignment) -> Clauses:
    """Find the steps in a use case's description, or in its first paragraph if it has no such field."""
    prd, use_case = assignment.ref.prd, assignment.ref.use_case
    prose: list[str] = []
    in_fields: set[int] = set()
    for part in _FIELDS:
        for first, labelled in prd.fields(use_case, part):
            in_fields.update(range(first, first + labelled.last - labelled.first + 1))
    for number, line in prd.read_between(use_case.first + 1, use_case.last):
        if prose and not line.continues:
            break
        if number in in_fields or leading_mention(line.text):
            continue
        if line.kind in ("paragraph", "item") and not (line.bold or line.quoted):
            prose.append(line.text)
    description = " ".join(_values(assignment, "description") or prose)
    clauses = split_criterion(description)
    if len(clauses) == 1 and clauses[0].condition:
        return clauses[0]
    return Clauses(when=without_asides(description).strip(" ."), then=_values(assignment, "postcondition"))


def _words(text: str) -> set[str]:
    """Return the words of a text in lower case, without the commonest ones."""
    return set(re.findall(r"\w+", text.lower())) - _COMMON


def _fitting(assignment: Assignment, clauses: Clauses) -> list[str]:
    """Return the use case's pre-conditions, without those that the criterion denies or restates."""
    own = _words(clauses.condition if clauses.is_negative else " ".join(clauses.given))
    own -= _words(" ".join(_values(assignment, "actor")))
    # A Vietnamese word is mostly two of what `_words` finds.
    denial = 2 if assignment.provenance.vietnamese else 1

    def clashes(state: set[str]) -> bool:
        return len(own & state) >= (denial if clauses.is_negative else max(2, len(state) / 2))

    return [state for state in _values(assignment, "precondition") if not clashes(_words(state))]


def _name(clauses: Clauses) -> str:
    """Return a scenario's name, as `condition → first outcome`.

    If that is too long, the Givens are dropped, or else the outcome. Truncation is the last resort, because
    it may cut a quoted message in half.
    """
    outcome = clauses.then[:1]
    choices = (
        (clauses.condition, *outcome),
        (clauses.when, *outcome),
        (clauses.condition or "".join(outcome),),
    )
    names = [" → ".join(filter(None, choice)) for choice in choices]
    fitting = next((name for name in names if len(name) <= _LONGEST_NAME), names[-1])
    return _shortened(fitting)


def _shortened(name: str) -> str:
    return textwrap.shorten(name, _LONGEST_NAME, placeholder=" …").lstrip(" …")


def _scenario(assignment: Assignment, clauses: Clauses, covers: list[str], title: str = "") -> NewScenario:
    """Make a scenario of one behaviour, with the pre-conditions that fit and a TODO for each missing step."""
    given, when, then = _todo_steps(assignment)
    name = _shortened(title) or (_name(clauses) if covers else "") or assignment.ref.use_case.name
    return NewScenario(
        group="",
        name=name[0].upper() + name[1:],
        kind=clauses.kind,
        covers=covers,
        given=list(map(_step, _fitting(assignment, clauses) + clauses.given or [given])),
        when=_step(clauses.when or when),
        then=list(map(_step, list(filter(None, clauses.then)) or [then])),
        examples=[],
        side_effects="",
        needs_decision="",
    )


def _step(words: str) -> Step:
    """Make a step from a text, putting a leading `The`, `A` or `An` in lower case.

    Any other first word keeps its capital, since it may be a name.
    """
    return Step(text=re.sub(r"^(?:The|An?) ", lambda match: match[0].lower(), words))
