"""A model as the author of scenarios."""

from collections.abc import Awaitable
from dataclasses import dataclass

from pydantic import ValidationError

from uclens.bdd.assignment import Assignment
from uclens.bdd.author import Repair, UnreadableReply
from uclens.bdd.request import sub_agent_request
from uclens.features.reply import Reply, UseCaseReply
from uclens.formats.ids import uc_key
from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.llm.request import Caller, Request, Transport
from uclens.llm.tags import from_data


@dataclass
class ModelAuthor:
    """Asks through a transport, and reads the answer."""

    transport: Transport
    caller: Caller
    shared_answer: Awaitable[str] | None = None
    """To the first request, where the use cases of a small PRD made it together."""
    repairs: int = 2

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply:
        if repair:
            self.caller.tell(_("asking for repairs"))
        if self.shared_answer and not repair:
            text = await self.shared_answer
        else:
            text = await ask_in_full(self.transport, sub_agent_request(assignment, repair), self.caller)
        return read_reply(text, assignment.uc_id)


async def ask_in_full(transport: Transport, request: Request, caller: Caller) -> str:
    """The text of a complete answer. One that is cut off is asked for again with more room."""
    while not (answer := await transport.ask(request, caller)).is_whole():
        request = request.with_more_room()
    return answer.text


def read_reply(text: str, uc_id: str) -> UseCaseReply:
    """This use case's part of an answer."""
    if "{" not in text:
        raise UnreadableReply(
            _("the reply is prose, not JSON; the endpoint may not support structured output")
        )
    try:
        # An endpoint that ignores the schema may still put the JSON in a code fence.
        reply = Reply.model_validate_json(from_data(text[text.find("{") : text.rfind("}") + 1]))
    except ValidationError as error:
        message = _("the reply is not JSON of the requested shape: {cause}")
        raise UnreadableReply(message.format(cause=first_error(error))) from None
    ticket, number = uc_key(uc_id)
    for part in reply.use_cases:
        if uc_key(part.uc_id) in ((ticket, number), ("", number)):
            return part
    raise UnreadableReply(_("the reply has no entry for {id}").format(id=uc_id))
