"""What a test tells the Messages server to answer, and what the server records."""

import threading
import time
from dataclasses import dataclass, field

from uclens.agents.llm.request import prompt

FAULTS = (None, "error_event", "drop", "ends_early", "stall", "pings")


@dataclass
class Reply:
    """A model's answer, sent as given whatever the request's schema or `max_tokens`.

    `delay` is the total time in seconds, with the first event at a tenth of it. `hold` is awaited
    after the first event. A `fault` strikes halfway through the content: an `overloaded_error`
    event, a cut connection, a tidy end with no stop reason, silence, or nothing but pings.
    `ponders` is the seconds of pings after the first event, as in hidden thinking. `no_usage` names the
    events that leave their usage out, as some gateways' do.
    """

    text: str = ""
    tool_calls: list[tuple[str, dict]] = field(default_factory=list)
    stop_reason: str | None = None
    delay: float = 0
    chunk: int = 200
    thinking: str = ""
    hold: threading.Event | None = None
    fault: str | None = None
    ponders: float = 0
    no_usage: tuple[str, ...] = ()

    def __post_init__(self):
        if self.fault not in FAULTS:
            raise ValueError(f"fault must be one of {FAULTS}, not {self.fault!r}")


@dataclass
class HttpError:
    status: int
    type: str
    message: str
    retry_after: float | str | None = None
    code: str | None = None
    body: object = None
    """What a cloud or a proxy sends instead of the API's JSON."""

    def to_json(self):
        details = {"details": {"error_code": self.code}} if self.code else {}
        return self.body or {
            "type": "error",
            "error": {"type": self.type, "message": self.message, **details},
        }


class Expired:
    """A batch entry that was not reached in time."""


class Canceled:
    """A batch entry that was cancelled before it ran."""


class Refused(Exception):
    """A request that the real API would not accept."""

    def __init__(self, message, status=400, type="invalid_request_error"):
        super().__init__(message)
        self.error = HttpError(status, type, message)


@dataclass(eq=False)
class Request:
    """An accepted request. Times are monotonic, and `ended` is None while it is being answered."""

    body: dict
    batch_id: str | None = None
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    closed_early: bool = False
    cache_read: int = 0
    path: str = ""
    headers: dict = field(default_factory=dict)

    @property
    def text(self):
        """The text of the system prompt and of every message, tool results included."""
        contents = [self.body.get("system"), *(message["content"] for message in self.body["messages"])]
        return "\n".join(text for content in contents for text in _texts(content))

    @property
    def is_for_a_glossary(self):
        return self.text.startswith(prompt("scenarios", "glossary").strip())


def blocks(content):
    """Content as a list of blocks: the API takes a string as short for one text block."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or [])


def _texts(content):
    for block in blocks(content):
        if block["type"] == "text":
            yield block["text"]
        elif block["type"] == "tool_result":
            yield from _texts(block.get("content"))
