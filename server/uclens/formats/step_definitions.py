"""The step definitions in source code, as the BDD runners of most languages spell them."""

import re
from typing import NamedTuple

# `@given(parsers.parse("…"))`, `Given('…', …)`, `@When("…")`, `[Then(@"…")]`, `Given(/^…$/)`.
_DEFINITION = re.compile(
    r"""^[ \t]*(?:@(?i:given|when|then|step|and|but)|\[?(?:Given|When|Then|And|But)|defineStep|\w+\.Step)"""
    r"""[ ]?\(\s*(?:[\w.]+\(\s*)?[rfu@]?(?P<quote>["'`/])(?P<pattern>(?:\\.|[^\\\n]){1,500}?)(?P=quote)""",
    re.M,
)


class StepDefinition(NamedTuple):
    """The pattern of a step, in its runner's own notation."""

    pattern: str
    line: int


def read_step_definitions(text: str) -> list[StepDefinition]:
    found, line, position = [], 0, 0
    for match in _DEFINITION.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        found.append(StepDefinition(match["pattern"], line))
    return found
