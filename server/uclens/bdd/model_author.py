"""A model as the author of scenarios."""

from collections.abc import Awaitable
from dataclasses import dataclass

from uclens.bdd.assignment import Assignment
from uclens.bdd.author import Repair
from uclens.bdd.known_steps import known_steps
from uclens.bdd.request import sub_agent_request
from uclens.features.reply import Reply, UseCaseReply
from uclens.formats.ids import uc_key
from uclens.i18n import _
from uclens.llm.asking import UnreadableReply, ask_in_full, read_json
from uclens.llm.request import Answer, Caller, Transport


@dataclass
class ModelAuthor:
    """Asks through a transport, and reads the answer."""

    transport: Transport
    caller: Caller
    shared_answer: Awaitable[Answer] | None = None
    """To the first request, where the use cases of a small PRD made it together."""
    repairs: int = 2
    heeds_style: bool = True

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply:
        if repair:
            self.caller.tell(_("asking for repairs"))
        if self.shared_answer and not repair:
            answer = await self.shared_answer
        else:
            request = sub_agent_request(assignment, repair, known_steps([assignment]))
            answer = await ask_in_full(self.transport, request, self.caller)
        if answer.is_inherited:
            self.heeds_style = False
        return read_reply(answer.text, assignment.uc_id)


def read_reply(text: str, uc_id: str) -> UseCaseReply:
    """This use case's part of an answer."""
    reply = read_json(text, Reply)
    ticket, number = uc_key(uc_id)
    for part in reply.use_cases:
        if uc_key(part.uc_id) in ((ticket, number), ("", number)):
            return part
    raise UnreadableReply(_("the reply has no entry for {id}").format(id=uc_id))
