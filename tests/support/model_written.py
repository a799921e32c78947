"""Answers a first BDD request of the example with the reply that a model wrote for it."""

from pathlib import Path

from tests.support.authors import tasks
from tests.support.messages_server import Reply

REPLIES = Path(__file__).parents[1] / "data" / "replies"


def model_written(request):
    first, *others = tasks(request)
    return Reply(
        (REPLIES / f"{first.rpartition('-')[0] if others else first}.json").read_text(encoding="utf-8")
    )
