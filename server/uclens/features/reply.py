"""The one reply schema, whoever the author is: a model, a batch or the offline drafter."""

import re
from typing import Literal

from pydantic import BaseModel

from uclens.formats.ids import local_id, mentions
from uclens.formats.text import one_line, step_text

PLACEHOLDER = re.compile(r"<([^<>\s](?:[^<>]{0,78}[^<>\s])?)>")
_OWN_KEYWORD = {
    "given": re.compile(r"(?:Given|And|Và) (?=\S)"),
    "when": re.compile(r"(?:When|Khi) (?=\S)"),
    "then": re.compile(r"(?:Then|And|Thì|Và) (?=\S)"),
}


class NewScenario(BaseModel):
    """A scenario as its author gives it, before it has a number."""

    group: str
    name: str
    kind: Literal["happy", "alternative", "edge", "negative"]
    covers: list[str]
    given: list[str]
    when: str
    then: list[str]
    examples: list[list[str]]
    side_effects: str
    needs_decision: str

    @property
    def steps(self) -> list[str]:
        return [*self.given, self.when, *self.then]

    def tidied(self, uc_id: str) -> "NewScenario":
        """With every text on one line and every id in its short form: all that can be mended unasked."""
        table, quoted = _tidy_table(self.examples, self.steps)
        # Gherkin uses the headers as regular expressions.
        headers = {name: " ".join(re.findall(r"\w+", name)) for name in (table[0] if table else ())}

        def text(words: str, step: str = "") -> str:
            words = step_text(words)
            for name in quoted:
                words = words.replace(f'"<{name}>"', f"<{name}>")
            keyword = _OWN_KEYWORD[step].match(words) if step else None
            words = words[keyword.end() :] if keyword else words
            return PLACEHOLDER.sub(lambda match: f"<{headers.get(match[1], match[1])}>", words)

        return NewScenario(
            group=one_line(self.group),
            name=text(self.name),
            kind=self.kind,
            covers=list(
                dict.fromkeys(item_id for cited in self.covers for item_id in cited_ids(cited, uc_id))
            ),
            given=list(filter(None, (text(step, "given") for step in self.given))),
            when=text(self.when, "when"),
            then=list(filter(None, (text(step, "then") for step in self.then))),
            examples=[[headers[name] for name in table[0]], *table[1:]] if table else [],
            side_effects=one_line(self.side_effects),
            needs_decision=one_line(self.needs_decision),
        )


class Replacement(BaseModel):
    """A new text for the scenario with this id."""

    id: str
    scenario: NewScenario


class Removal(BaseModel):
    """A scenario that should go, and why."""

    id: str
    reason: str


class OpenQuestion(BaseModel):
    """Something that the PRD leaves undecided."""

    about: list[str]
    question: str


class UseCaseReply(BaseModel):
    """All that an author proposes for one use case."""

    uc_id: str
    story: list[str]
    open_questions: list[OpenQuestion]
    add: list[NewScenario]
    replace: list[Replacement]
    remove: list[Removal]


class Reply(BaseModel):
    """The answer to one request, which may be for several use cases."""

    use_cases: list[UseCaseReply]


def _tidy_table(examples: list[list[str]], steps: list[str]) -> tuple[list[list[str]], list[str]]:
    """Gherkin trims a cell. Where a step quotes one whose spaces are data, the quotes move into the cells.

    Returns the names of those columns too.
    """
    header, *rows = [row for row in examples if row] or [[]]
    header = list(map(one_line, header))
    padded = {
        index for row in rows for index, cell in enumerate(row) if cell != one_line(cell) and "\n" not in cell
    }
    quoted = {
        index
        for index, name in enumerate(header)
        if index in padded and any(f'"<{name}>"' in step for step in steps)
    }
    rows = [
        [step_text(f'"{cell}"' if index in quoted else cell) for index, cell in enumerate(row)]
        for row in rows
    ]
    return [header, *rows] if header else [], [header[index] for index in quoted]


def cited_ids(text: str, uc_id: str) -> list[str]:
    """The requirements that a text names. Assumptions are none; other words are kept, as faults."""
    text = one_line(text)
    found = mentions(text)
    return (
        [local_id(mention, uc_id) for mention in found if mention.kind != "Q"]
        if found or not text
        else [text]
    )
