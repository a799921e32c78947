"""From a request to its whole answer, and from an answer's text to the JSON that was asked for."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from uclens.formats.settings import first_error
from uclens.i18n import _
from uclens.llm.request import Answer, Caller, Request, ServiceError, Transport
from uclens.llm.tags import from_data

T = TypeVar("T", bound=BaseModel)


class UnreadableReply(ServiceError):
    """The answer is not what the schema asks for. The message says why, to its author and to the user."""


async def ask_in_full(transport: Transport, request: Request, caller: Caller) -> Answer:
    """A complete answer. One that is cut off is asked for again with more room."""
    while not (answer := await transport.ask(request, caller)).is_whole():
        request = request.with_more_room()
    return answer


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
