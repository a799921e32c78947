"""A reply as it streams in."""

from typing import Any

from anthropic.types import Usage as Counts

from uclens.llm.anthropic.client import usage_of
from uclens.llm.cost import Usage, estimate_tokens
from uclens.llm.request import Request


class Incoming:
    """What has come so far, and what that costs even if the stream breaks or gives no usage."""

    def __init__(self) -> None:
        self.message: Any = None
        self.written = 0
        """Estimated tokens of text and tool calls."""
        self._thought = 0
        self._is_counted = False

    @property
    def stop_reason(self) -> str | None:
        return self.message.stop_reason if self.message else None

    def take(self, event: Any, message: Any) -> None:
        self.message = message
        # The SDK adds the closing counts to the opening ones, which a gateway may leave out.
        message.usage = message.usage or Counts(input_tokens=0, output_tokens=0)
        if event.type == "text":
            self.written += estimate_tokens(event.text)
        elif event.type == "input_json":
            self.written += estimate_tokens(event.partial_json)
        elif event.type == "thinking":
            self._thought += estimate_tokens(event.thinking)
        elif event.type == "message_delta":
            self._is_counted = bool(message.usage.output_tokens)

    def usage(self, request: Request, model: str) -> Usage:
        used = usage_of(self.message, model)
        if not (used.input or used.cached):
            used.fresh = request.tokens
        if not self._is_counted:
            used.output = max(used.output, self.written + self._thought)
        return used
