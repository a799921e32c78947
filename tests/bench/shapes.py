"""Generated requirement documents about a library, in each shape that uclens reads."""

import random
from collections.abc import Callable
from typing import NamedTuple

from tests.bench.prds import SEED, prd
from uclens.documents.shapes.page import number_of

TICKET = "KHO-1"
_OURS = f"specs/kho/van-hanh-1/{TICKET}.md"
_WHO = ("a member", "a librarian", "a visitor", "a branch manager", "a volunteer")
_DOES = ("borrows", "returns", "reserves", "renews", "reports", "catalogues", "withdraws")
_WHAT = ("a novel", "an atlas", "a score", "a periodical", "an audio book", "a reading room")
_WHEN = ("before closing time", "on a public holiday", "with an unpaid fine", "at another branch")
_THEN = (
    "record the time and the desk in the loan history",
    "send a notice to the next member in the queue",
    "keep the due date as it was agreed",
    "ask a librarian to confirm the request",
)
_NAMES = list({number_of(name): name for name in (f"Desk {desk}x" for desk in range(400))}.values())
"""OpenSpec's use cases are numbered by their names. No two of these have one number."""


class _Words:
    """The sentences of one use case."""

    def __init__(self, number):
        self.number, self._pick = number, random.Random(SEED + number).choice
        self.name = f"{self._pick(_DOES).capitalize()} {self._pick(_WHAT)} at desk {number}"
        self.story = f"As {self._pick(_WHO)}, I want to be served at desk {number}, so that I need not wait."

    def event(self):
        return " ".join(self._pick(words) for words in (_WHO, _DOES, _WHAT, _WHEN))

    def outcome(self):
        return f"the system SHALL {self._pick(_THEN)} within {self._pick(range(2, 900))} seconds"


def _use_case(words):
    uc_id, first = f"{TICKET}-UC{words.number}", 2 * words.number - 1
    return f"""\
#### {uc_id}: {words.name}

**Actor:** Member

**Description:** {words.story}

**Related AC:** AC{first}, AC{first + 1}

**AC{first}:** When {words.event()}, {words.outcome()}. _(BR: {uc_id}-BR{first})_

**AC{first + 1}:** When {words.event()}, {words.outcome()}. _(BR: {uc_id}-BR{first + 1})_

| ID | Business Rule |
|---|---|
| {uc_id}-BR{first} | If {words.event()}, {words.outcome()} |
| {uc_id}-BR{first + 1} | If {words.event()}, {words.outcome()} |
"""


def _one_without_numbers(words):
    if words.number != 2:
        return _use_case(words)
    return f"#### {TICKET}-UC2: {words.name}\n\n**Acceptance Criteria:**\n\n- When {words.event()}, stop.\n"


def _kiro(words):
    criteria = "".join(f"{count}. WHEN {words.event()} THEN {words.outcome()}\n" for count in range(1, 14))
    story = f"**User Story:** {words.story}"
    return f"### Requirement {words.number}\n\n{story}\n\n#### Acceptance Criteria\n\n{criteria}"


def _spec_kit(words):
    criteria = "".join(
        f"{count}. **Given** an open desk, **When** {words.event()}, **Then** {words.outcome()}.\n"
        for count in range(1, 6)
    )
    return (
        f"### User Story {words.number} - {words.name} (Priority: P2)\n\n{words.story}\n\n"
        "**Why this priority**: Queues are the commonest complaint.\n\n"
        f"**Independent Test**: Try it at desk {words.number}.\n\n"
        f"**Acceptance Scenarios**:\n\n{criteria}\n---\n"
    )


def _openspec(words):
    scenarios = "\n".join(
        f"#### Scenario: Case {count}\n- **WHEN** {words.event()}\n- **THEN** {words.outcome()}\n"
        for count in range(1, 6)
    )
    return f"### Requirement: {_NAMES[words.number]}\nThe library MUST serve this desk.\n\n{scenarios}"


def _bmad(words):
    epic, story = divmod(words.number - 1, 8)
    criteria = "\n".join(
        f"**Given** an open desk\n**When** {words.event()}\n**Then** {words.outcome()}\n" for _ in range(4)
    )
    opening = "" if story else f"## Epic {epic + 1}: Floor {epic + 1}\n\n"
    heading = f"### Story {epic + 1}.{story + 1}: {words.name}"
    return f"{opening}{heading}\n\n{words.story}\n\n**Acceptance Criteria:**\n\n{criteria}"


def _story(words):
    criteria = "".join(
        f"- **Scenario {count}**\n  - **Given** an open desk\n  - **When** {words.event()}\n"
        f"  - **Then** {words.outcome()}\n"
        for count in range(1, 5)
    )
    heading = f"### US-LIB-{words.number:03}: {words.name}"
    return f"{heading}\n\n{words.story}\n\n#### Acceptance Criteria\n\n{criteria}"


def _repeating(opening, section, closing=""):
    def document(count):
        return "\n".join([opening, *(section(_Words(number)) for number in range(1, count + 1))]) + closing

    return document


def _general(form, count=40):
    """A chapter of functional requirements, which stand outside the use cases."""
    items = (form.format(number, _Words(-number).event()) for number in range(1, count + 1))
    return "\n## Functional Requirements\n\n" + "".join(items)


class Shape(NamedTuple):
    path: str
    with_use_cases: Callable[[int], str]

    def text(self, lines):
        """A document of about this length."""
        few, many = (self.with_use_cases(count).count("\n") for count in (8, 16))
        return self.with_use_cases(8 + round(8 * (lines - few) / (many - few)))


_METADATA = f"# {TICKET} Lending\n\n| Field | Value |\n|---|---|\n| **PRD ID** | {TICKET} |\n\n# Use cases\n"
SHAPES = {
    "ours": Shape(_OURS, _repeating(_METADATA, _use_case)),
    "ours, in chapters": Shape(_OURS, lambda count: prd(TICKET, count)),
    "ours, one unnumbered": Shape(_OURS, _repeating(_METADATA, _one_without_numbers)),
    "Kiro": Shape(
        ".kiro/specs/lending/requirements.md",
        _repeating("# Requirements Document\n\n## Requirements\n", _kiro),
    ),
    "Spec Kit": Shape(
        "specs/001-lending/spec.md",
        _repeating(
            "# Feature Specification: Lending\n\n## User Scenarios & Testing\n",
            _spec_kit,
            _general("- **FR-{:03}**: It MUST be logged when {}.\n"),
        ),
    ),
    "OpenSpec": Shape(
        "openspec/specs/lending/spec.md", _repeating("# Lending\n\n## Requirements\n", _openspec)
    ),
    "BMAD": Shape(
        "_bmad-output/planning-artifacts/epics.md",
        _repeating("# Lending - Epics\n" + _general("FR{}: It is logged when {}.\n"), _bmad),
    ),
    "story list": Shape("docs/stories.md", _repeating("# Lending stories\n", _story)),
}
