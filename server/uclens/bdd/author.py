"""Whoever writes the scenarios of an assignment."""

from dataclasses import dataclass
from typing import Protocol

from uclens.bdd.assignment import Assignment
from uclens.features.edits import Edits
from uclens.features.reply import UseCaseReply


@dataclass(frozen=True)
class Repair:
    """An author's edits so far, sent back with their faults."""

    round: int
    edits: Edits
    faults: list[str]


class Author(Protocol):
    """A model or the offline drafter. Its replies pass the same checks and the same merge."""

    repairs: int
    """How many times it is worth asking for one."""
    heeds_style: bool
    """It was told how steps should be written, and so is held to that."""

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply: ...
