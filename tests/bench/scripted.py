"""The scripted Messages server in a process of its own, so that it shares no interpreter with a stopwatch."""

import json
from contextlib import contextmanager
from multiprocessing.managers import BaseManager

from tests.support.authors import covering
from tests.support.messages_server import GLOSSARY, MessagesServer, Reply

CHUNK = 12
"""Characters in each streamed event of a delayed reply: a few tokens, as a model sends them."""
GLOSSARY_SHARE = 0.31
"""A glossary's length against that of a use case's reply, in the trial of docs/quality.md."""


class Scripted:
    def __init__(self, author):
        self._author = author
        self._delay = 0
        self._server = MessagesServer(self._respond).__enter__()
        self._server.settle = self._settle

    def _settle(self, _request):
        """Take as long as another reply takes to begin, and to write a glossary's length."""
        return Reply(json.dumps(GLOSSARY), delay=self._delay * (0.1 + 0.9 * GLOSSARY_SHARE))

    def _respond(self, request):
        return self._author(request, delay=self._delay, chunk=CHUNK if self._delay else 10_000)

    def environment(self):
        return {"ANTHROPIC_BASE_URL": self._server.url, "ANTHROPIC_API_KEY": self._server.key}

    def set_delay(self, seconds):
        self._delay = seconds

    def requests(self):
        return self._server.requests

    def glossaries(self):
        return self._server.glossaries

    def max_overlap(self):
        return self._server.max_overlap

    def hold_batches(self):
        self._server.batches_may_end.clear()

    def release_batches(self):
        self._server.batches_may_end.set()

    def batch_sizes(self):
        return [len(batch.entries) for batch in self._server.batches]


class _Manager(BaseManager):
    pass


_Manager.register("Scripted", Scripted)


@contextmanager
def scripted(delay=0, author=covering):
    """A new server, with an empty prompt cache."""
    with _Manager() as manager:
        server = manager.Scripted(author)
        server.set_delay(delay)
        yield server
