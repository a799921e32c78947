"""A person at the terminal, who answers which use case a feature is for."""

from contextlib import contextmanager

import pytest

from uclens.cli.terminal import Terminal


@contextmanager
def answering(answer):
    """`answer` is given the question and its choices."""

    async def choose(_terminal, question, choices):
        return answer(question, choices)

    async def confirm(_terminal, question):
        return answer(question, ["yes", "no"]) == "yes"

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Terminal, "can_ask", lambda _terminal: True)
        patch.setattr(Terminal, "choose", choose)
        patch.setattr(Terminal, "confirm", confirm)
        yield
