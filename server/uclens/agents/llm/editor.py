"""Lets an editor's own model answer requests.

Such a model takes one text and gives one back. It has no schema, and reports no usage or stop reason.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from uclens.agents.llm import FatalError, ServiceError
from uclens.agents.llm.cost import Usage
from uclens.agents.llm.provider import Batching
from uclens.agents.llm.request import Answer, Caller, Request, Transport
from uclens.base.i18n import _
from uclens.base.text import one_line


@dataclass(frozen=True)
class EditorReply:
    """Holds the text that the editor's model wrote, or the reason why there is none."""

    text: str = ""
    failure: str = ""
    """Empty on success, and otherwise one of consent, quota, rate, length, gone and other."""
    detail: str = ""


Send = Callable[[str, Callable[[int], None]], Awaitable[EditorReply]]
"""Sends a prompt to the editor's model, and tells a callback how many characters have come so far."""


class Unmetered(Usage):
    """The usage of an editor's model, which reports neither tokens nor cost.

    Its counts are zero, except when it holds the estimate that is shown before a run.
    """

    def as_json(self) -> dict[str, int | float | None]:
        return dict.fromkeys(super().as_json())

    def describe(self) -> str:
        if not self.output:
            return _("through the editor, which reports neither tokens nor cost")
        text = _("{fresh:,} tokens in / {output:,} out, charged by the model's own plan")
        return text.format(fresh=self.input + self.cached, output=self.output)


@dataclass(frozen=True)
class EditorProvider:
    """A provider that sends every request to one of the editor's models, ignoring the configured model."""

    name: str
    send: Send

    @asynccontextmanager
    async def transport(
        self, model: str, jobs: int = 1, max_cost: float | None = None, batching: Batching | None = None
    ) -> AsyncIterator[Transport]:
        yield EditorTransport(self, jobs)


class EditorTransport:
    """Asks the editor's model. It never retries, because each request counts against the user's plan."""

    def __init__(self, provider: EditorProvider, jobs: int) -> None:
        self.usage: Usage = Unmetered(provider.name)
        self._provider, self._jobs = provider, jobs
        # One at a time until the model has begun to write, so that consent is asked and refused only once.
        self._slots = asyncio.Semaphore(1)
        self._has_written = False
        self._fatal: FatalError | None = None

    async def ask(self, request: Request, caller: Caller) -> Answer:
        def writing(characters: int) -> None:
            self._open_all_slots()
            caller.tell(_("writing, {count:,} characters").format(count=characters))

        caller.tell(_("waiting for the model"))
        async with self._slots:
            if self._fatal:
                raise self._fatal
            reply = await self._provider.send(request.as_one_text(), writing)
            if reply.failure:
                error = _explain(reply, self._provider.name)
                if isinstance(error, FatalError):
                    self._fatal = error
                raise error
        self._open_all_slots()
        # A reply that was cut off is no valid JSON, and so gets a repair.
        return Answer([{"type": "text", "text": reply.text}], "end_turn")

    def _open_all_slots(self) -> None:
        """Raise the limit on concurrent requests from one to `jobs`.

        It is called once the model has begun to answer, which shows that the user has consented to its use.
        """
        if not self._has_written:
            self._has_written = True
            for _slot in range(self._jobs - 1):
                self._slots.release()


def _explain(reply: EditorReply, name: str) -> ServiceError:
    """Return the error for a failure that the editor reported.

    Known causes, such as refused consent or a spent quota, give a `FatalError`, which stops the run. Any
    other gives a `ServiceError`, which fails one use case.
    """
    fatal = {
        "consent": _("uclens was not allowed to use {model}; run it again and allow it, or choose another"),
        "quota": _("the quota for {model} is spent; wait for it to renew, or choose another model"),
        "rate": _("{model} takes no more requests for now; wait, or lower uclens.jobs"),
        "length": _("the request is too long for {model}; choose a larger model, or split the document"),
        "gone": _("the editor no longer has {model}; run it again to choose another"),
    }
    message = fatal.get(reply.failure, _("{model} gave no answer")).format(model=name)
    if detail := one_line(reply.detail)[:300]:
        message += f" ({detail})"
    return FatalError(message) if reply.failure in fatal else ServiceError(message)
