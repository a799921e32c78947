"""Makes the text of an author's scenarios valid for Gherkin, and reads the ids that they cite."""

import re
import textwrap
from collections.abc import Callable

from uclens.base.ids import local_id, mentions_with_general
from uclens.base.text import one_line, printable, step_text, with_lf
from uclens.features.feature import CLAUSE
from uclens.features.goals import CoverageGoals
from uclens.features.reply import Leg, NewScenario, Step
from uclens.features.vocabulary import StepKind

PLACEHOLDER = re.compile(r"<([^<>\s](?:[^<>]{0,78}[^<>\s])?)>")
_OWN_KEYWORD = {
    "given": re.compile(r"(?:Given|And|Và) (?=\S)"),
    "when": re.compile(r"(?:When|Khi) (?=\S)"),
    "then": re.compile(r"(?:Then|And|Thì|Và) (?=\S)"),
}


def tidied(scenario: NewScenario, goals: CoverageGoals, *, by_clause: bool) -> NewScenario:
    """Return an author's scenario with its text made valid for Gherkin, and its clauses split from `covers`.

    With `by_clause`, a plain `BR8` in `covers` counts as only the first clause of BR8, and not as all of
    them.
    """
    table, quoted = _tidy_examples(scenario.examples, [step.text for step in scenario.steps])
    # Gherkin uses the headers as regular expressions.
    headers = {name: " ".join(re.findall(r"\w+", name)) for name in (table[0] if table else ())}

    def with_columns(text: str) -> str:
        for name in quoted:
            text = text.replace(f'"<{name}>"', f"<{name}>")
        return PLACEHOLDER.sub(lambda match: f"<{headers.get(match[1], match[1])}>", text)

    first, *journey = (
        Leg(
            when=_tidy_step(leg.when, "when", with_columns),
            then=tidied_steps(leg.then, "then", with_columns),
            before_when=tidied_steps(leg.before_when, "when", with_columns),
        )
        for leg in scenario.legs
    )
    covers, clauses = _claims(scenario.covers, goals, by_clause=by_clause)
    return NewScenario(
        group=one_line(scenario.group),
        name=with_columns(step_text(scenario.name)),
        kind=scenario.kind,
        covers=covers,
        clauses=clauses,
        is_carried=scenario.is_carried,
        given=tidied_steps(scenario.given, "given", with_columns),
        before_when=first.before_when,
        when=first.when,
        then=first.then,
        journey=journey,
        examples=[[headers[name] for name in table[0]], *table[1:]] if table else [],
        side_effects=one_line(scenario.side_effects),
        needs_decision=one_line(scenario.needs_decision),
    )


def tidied_steps(steps: list[Step], kind: StepKind, with_columns: Callable[[str], str] = str) -> list[Step]:
    tidy = (_tidy_step(step, kind, with_columns) for step in steps)
    return [step for step in tidy if step.text]


def _tidy_step(step: Step, kind: StepKind, with_columns: Callable[[str], str]) -> Step:
    text = step_text(step.text)
    keyword = _OWN_KEYWORD[kind].match(text)
    lines = (printable(line.expandtabs(4)).rstrip() for line in with_lf(step.doc_string).split("\n"))
    table = []
    for row in filter(None, step.table):
        table.append([with_columns(step_text(cell)) for cell in row])
    return Step(
        text=with_columns(text[keyword.end() :] if keyword else text),
        table=table,
        # Gherkin has no way to write what it uses to escape the delimiter.
        doc_string=with_columns(textwrap.dedent("\n".join(lines)).strip("\n")).replace(r"\"\"\"", '"""'),
    )


def _tidy_examples(examples: list[list[str]], steps: list[str]) -> tuple[list[list[str]], list[str]]:
    """Clean up an examples table. Return it with the names of the columns whose cells were put in quotes.

    Gherkin trims the spaces around a cell. So if a step has `"<name>"` and that column has significant
    spaces, the quotes are moved from the step into the cells.
    """
    header, *rows = [row for row in examples if row] or [[]]
    header = list(map(one_line, header))
    padded: set[int] = set()
    for row in rows:
        padded.update(index for index, cell in enumerate(row) if cell != one_line(cell) and "\n" not in cell)
    quoted = set()
    for index, name in enumerate(header):
        if index in padded and any(f'"<{name}>"' in step for step in steps):
            quoted.add(index)
    table = [header]
    for row in rows:
        table.append([step_text(f'"{cell}"' if index in quoted else cell) for index, cell in enumerate(row)])
    return table if header else [], [header[index] for index in quoted]


def _claims(covers: list[str], goals: CoverageGoals, *, by_clause: bool) -> tuple[list[str], list[str]]:
    """Split a scenario's `covers` into requirement ids (`BR8`) and clause ids (`BR8/2`), and return both.

    The id of a clause that does not exist is put among the requirements, so that the reply's checks report
    it.
    """
    requirements, clauses = [], []
    for text in covers:
        number = CLAUSE.search(text)
        for item_id in cited_ids(text, goals.use_case.id):
            own = goals.items[item_id].clauses if item_id in goals.items else {}
            clause_id = f"{item_id}/{number[1]}" if number and own else ""
            requirements.append(clause_id if clause_id and clause_id not in own else item_id)
            clauses += [clause_id] if clause_id in own else []
    if by_clause or clauses:
        for goal in (goals.items[item_id] for item_id in requirements if item_id in goals.items):
            if goal.clauses.keys().isdisjoint(clauses):
                clauses += list(goal.clauses)[:1]
    return list(dict.fromkeys(requirements)), list(dict.fromkeys(clauses))


def cited_ids(text: str, uc_id: str) -> list[str]:
    """List the ids in a text, leaving out those of assumptions.

    A text with no id is itself returned as the only item, so that the reply's checks can report it.
    """
    text = one_line(text)
    if found := mentions_with_general(text):
        return [local_id(mention, uc_id) for mention in found if mention.kind != "Q"]
    return [text] if text else []
