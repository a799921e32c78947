"""Answers a first BDD request of the example with the reply that a model wrote for it."""

from pathlib import Path

from tests.support.authors import entry, reply, tasks
from tests.support.messages_server import Reply

REPLIES = Path(__file__).parents[1] / "data" / "replies"
RELEASED = REPLIES / "released"


def model_written(request, folder=REPLIES):
    first, *others = tasks(request)
    return Reply(
        (folder / f"{first.rpartition('-')[0] if others else first}.json").read_text(encoding="utf-8")
    )


def written_for_the_release(request):
    """Their steps were held to no style, and stay as they are when a repair is asked for."""
    if "<your_scenarios>" in request.text:
        return reply(*map(entry, tasks(request)))
    return model_written(request, RELEASED)
