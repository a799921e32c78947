"""A scenario's links to a team's own tests, as they are written in its `# @uclens.link:` comments."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, cast, get_args

LINK = "@uclens.link"
Relation = Literal["proves", "partly", "contradicts", "unrelated"]
"""What a test does to a scenario. Only a person writes `unrelated`, to reject a link for good."""

_STRING = r'"(?:[^"\\]|\\.)*+"'
_VALUE = re.compile(
    rf"(?P<relation>{'|'.join(get_args(Relation))})\s+(?:(?P<scenario>\w+)/(?P<statements>[\w,]+)/(?P<flow>\w+)\s+)?"
    rf"(?P<test>{_STRING})(?:\s+(?P<note>{_STRING}))?\s*:?(?P<quote>.*)",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Link:
    """Says what one test shows of a scenario, and holds the fingerprints that tell when that has lapsed."""

    relation: Relation
    test: str
    """The test's key: its file, and its names there. It is empty in a comment that cannot be read."""
    quote: str = ""
    """The assertions that the link rests on, for people to read."""
    note: str = ""
    """What the test leaves out, or asserts otherwise."""
    scenario: str = ""
    """A fingerprint of the scenario and of its requirements' wording, when the link was made."""
    statements: tuple[str, ...] = ()
    """The fingerprints of the test's statements that were quoted."""
    flow: str = ""
    """A fingerprint of the test's control flow."""

    def render(self) -> str:
        strings = (json.dumps(text, ensure_ascii=False) for text in (self.test, self.note) if text)
        seen = f"{self.scenario}/{','.join(self.statements)}/{self.flow}"
        return f"# {LINK}: {self.relation} {seen} {' '.join(strings)}: {self.quote}"


def read_link(value: str) -> Link:
    """Parse the value of a link's comment. One that is damaged names no test, and so has lapsed."""
    if match := _VALUE.fullmatch(value.strip()):
        with suppress(ValueError):
            return Link(
                cast("Relation", match["relation"].lower()),
                json.loads(match["test"]),
                match["quote"].strip(),
                json.loads(match["note"] or '""'),
                match["scenario"] or "",
                tuple(filter(None, (match["statements"] or "").split(","))),
                match["flow"] or "",
            )
    return Link("proves", "")
