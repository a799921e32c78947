"""The BDD agent: asks for scenarios, checks them, and sends back what is wrong."""

import logging
from dataclasses import dataclass, field

from uclens.bdd.assignment import Assignment
from uclens.bdd.author import Author, Repair
from uclens.bdd.reply_checks import ReplyFault, check, check_style
from uclens.features.edits import Edits
from uclens.i18n import _
from uclens.llm.asking import UnreadableReply
from uclens.llm.cost import OverBudget
from uclens.llm.request import ServiceError

_log = logging.getLogger(__name__)


@dataclass
class Proposal:
    """An author's edits to one feature, with the faults that are still in them."""

    edits: Edits
    faults: list[ReplyFault] = field(default_factory=list)
    interruption: Exception | None = None
    """What cut the repairs short."""

    @property
    def malformed(self) -> list[str]:
        return [fault.message for fault in self.faults if fault.kind == "malformed"]


async def propose(assignment: Assignment, author: Author) -> Proposal:
    proposal, repair = Proposal(Edits(assignment.update)), None
    answered = False
    for next_round in range(1, author.repairs + 2):
        try:
            reply = await author.reply(assignment, repair)
        except UnreadableReply as error:
            if not answered:
                proposal.faults = [ReplyFault("malformed", str(error))]
        except (ServiceError, OverBudget) as error:
            # What was paid for is kept, if it can be written.
            if proposal.malformed or not answered:
                raise
            proposal.interruption = error
            break
        else:
            answered = True
            proposal.edits.take(reply)
            proposal.edits.settle()
            proposal.faults = check(proposal.edits, assignment.dictionary, assignment.ref.platform)
            if author.heeds_style:
                proposal.faults += check_style(proposal.edits, assignment.vocabulary())
        _log.info(
            "%s: reply %d has the faults %s",
            assignment.uc_id,
            next_round,
            [fault.kind for fault in proposal.faults],
        )
        only_style = all(fault.kind == "style" for fault in proposal.faults)
        if not proposal.faults or (only_style and repair):
            break
        faults = [f"{fault.handle} {fault.message}".lstrip() for fault in proposal.faults]
        repair = Repair(next_round, proposal.edits, faults)
    if not assignment.update.offline:
        if proposal.edits.would_empty() and not proposal.malformed:
            proposal.faults.append(ReplyFault("malformed", _("the reply has no scenario")))
        proposal.edits.spare()
    return proposal
