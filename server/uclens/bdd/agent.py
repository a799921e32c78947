"""The BDD agent: asks for scenarios, checks them, and sends back what is wrong."""

from collections.abc import Awaitable
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from uclens.bdd.assignment import Assignment
from uclens.bdd.offline.drafter import draft
from uclens.bdd.reply_checks import ReplyFault, check
from uclens.bdd.request import sub_agent_request
from uclens.features.edits import Edits
from uclens.features.reply import Reply, UseCaseReply
from uclens.formats.ids import uc_key
from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.llm.cost import OverBudget
from uclens.llm.request import Caller, Request, ServiceError, Transport

REPAIRS = 2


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


async def ask_in_full(transport: Transport, request: Request, caller: Caller) -> str:
    """The text of a complete answer. One that is cut off is asked for again with more room."""
    while not (answer := await transport.ask(request, caller)).is_whole():
        request = request.with_more_room()
    return answer.text


def accept(assignment: Assignment, edits: Edits, reply: UseCaseReply) -> list[ReplyFault]:
    """Add a reply to the edits, and say what is wrong with them now."""
    edits.take(reply)
    edits.settle()
    return check(edits, assignment.dictionary, assignment.ref.platform)


def drafted(assignment: Assignment) -> Proposal:
    edits = Edits(assignment.update)
    return Proposal(edits, accept(assignment, edits, draft(assignment)))


async def authored(
    assignment: Assignment, transport: Transport, caller: Caller, first: Awaitable[str] | None = None
) -> Proposal:
    """`first` is the answer to a request that the use cases of a small PRD made together."""
    proposal = Proposal(Edits(assignment.update))
    text = await (first or ask_in_full(transport, sub_agent_request(assignment), caller))
    answered = False
    for repairs in range(REPAIRS + 1):
        reply = _read(text, assignment.uc_id)
        if isinstance(reply, UseCaseReply):
            answered = True
            proposal.faults = accept(assignment, proposal.edits, reply)
        elif not answered:
            proposal.faults = [ReplyFault("malformed", reply)]
        if not proposal.faults or repairs == REPAIRS:
            break
        caller.tell(_("asking for repairs"))
        faults = [f"{fault.handle} {fault.message}".lstrip() for fault in proposal.faults]
        request = sub_agent_request(assignment, proposal.edits, faults)
        try:
            text = await ask_in_full(
                transport, replace(request, subject=f"{repairs} {request.subject}"), caller
            )
        except (ServiceError, OverBudget) as error:
            # What was paid for is kept, if it can be written.
            if proposal.malformed:
                raise
            proposal.interruption = error
            break
    return proposal


def _read(text: str, uc_id: str) -> UseCaseReply | str:
    """This use case's part of an answer, or why there is none."""
    if "{" not in text:
        return _("the reply is prose, not JSON; the endpoint may not support structured output")
    try:
        # An endpoint that ignores the schema may still put the JSON in a code fence.
        reply = Reply.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        return _("the reply is not JSON of the requested shape: {cause}").format(cause=first_error(error))
    ticket, number = uc_key(uc_id)
    own = (part for part in reply.use_cases if uc_key(part.uc_id) in ((ticket, number), ("", number)))
    return next(own, _("the reply has no entry for {id}").format(id=uc_id))
