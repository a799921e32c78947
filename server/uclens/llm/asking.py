"""From a request to its whole answer, and from an answer's text to the JSON that was asked for."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.llm.request import Answer, Caller, Request, ServiceError, Transport
from uclens.llm.tags import from_data

T = TypeVar("T", bound=BaseModel)
Read = TypeVar("Read")


class UnreadableReply(ServiceError):
    """The answer is not what the schema asks for. The message says why, to its author and to the user."""


class Closed(BaseModel):
    """A part of a reply, whose schema allows no other keys."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


async def ask_in_full(transport: Transport, request: Request, caller: Caller) -> Answer:
    """A complete answer. One that is cut off is asked for again with more room."""
    while not (answer := await transport.ask(request, caller)).is_whole():
        request = request.with_more_room()
    return answer


async def ask_and_read(
    transport: Transport,
    request_for: Callable[[str], Request],
    read: Callable[[str], Read],
    new_caller: Callable[[], Caller],
) -> Read:
    """An answer that `read` refuses is asked for once more, and `request_for` is then given its fault."""
    try:
        return read((await ask_in_full(transport, request_for(""), new_caller())).text)
    except UnreadableReply as fault:
        caller = new_caller()
        caller.tell(_("asking for repairs"))
        return read((await ask_in_full(transport, request_for(str(fault)), caller)).text)


def read_json(text: str, shape: type[T]) -> T:
    if "{" not in text:
        raise UnreadableReply(
            _("the reply is prose, not JSON; the endpoint may not support structured output")
        )
    try:
        # An endpoint that ignores the schema may still put the JSON in a code fence.
        return shape.model_validate_json(from_data(text[text.find("{") : text.rfind("}") + 1]))
    except ValidationError as error:
        message = _("the reply is not JSON of the requested shape: {cause}")
        raise UnreadableReply(message.format(cause=first_error(error))) from None
