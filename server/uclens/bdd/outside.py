"""An outside assistant as the author of scenarios. Each of its replies may come to another process."""

import json
from dataclasses import dataclass, field

from uclens.bdd.assignment import Assignment
from uclens.bdd.author import Repair
from uclens.bdd.known_steps import known_steps
from uclens.bdd.model_author import read_reply
from uclens.bdd.request import sub_agent_request
from uclens.features.reply import UseCaseReply
from uclens.formats.text import digest
from uclens.runs.handles import Handle
from uclens.runs.handout import Handout


class RepairNeeded(Exception):
    """The replies so far have faults, and the next has yet to come."""

    def __init__(self, repair: Repair) -> None:
        super().__init__()
        self.repair = repair


@dataclass
class OutsideAuthor:
    """Gives the replies that have come, in order."""

    texts: list[str]
    repairs: int = 2
    heeds_style: bool = True
    readable: list[str] = field(default_factory=list)
    """`texts`, with an empty one for each that could not be read."""

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply:
        index = len(self.readable)
        if repair and index == len(self.texts):
            raise RepairNeeded(repair)
        self.readable.append("")
        reply = read_reply(self.texts[index], assignment.uc_id)
        self.readable[index] = self.texts[index]
        return reply


def what_is_asked(assignment: Assignment) -> str:
    """It changes with the use case, and once a reply is written. An edit to another scenario leaves it."""
    update = assignment.update
    scenarios = update.status.feature.scenarios
    open_to_change = {
        scenario.id: scenario.block for scenario in scenarios if scenario.number in update.editable
    }
    asked = [
        assignment.uc_id,
        assignment.ref.platform,
        assignment.goals.fingerprints(),
        update.wanted,
        open_to_change,
    ]
    return digest(json.dumps([*asked, update.broad]), 10)


def handout(assignment: Assignment, handle: Handle, repair: Repair | None = None) -> Handout:
    request = sub_agent_request(assignment, repair, known_steps([assignment]))
    return Handout(handle, [assignment.uc_id], assignment.update.must_cover, request)
