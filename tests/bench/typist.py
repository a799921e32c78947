"""Types in a document that is open in uclens or in Marksman, and refuses an answer that misses the edit."""

import os
import random
import re
import time
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from tests.bench.client import PATIENCE, Client
from tests.bench.workshop import RELEASED, UCLENS

_USE_CASE = re.compile(r"#+ (?:KHO-\d+-UC\d|Requirement\b|User Story|Story \d|US-)")
_IN_A_REQUIREMENT = re.compile(r".*? the system SHALL|\| KHO-\S+ \| Hệ thống")
_PLACES = {
    "words": (_IN_A_REQUIREMENT, "e"),
    "id": (re.compile(r"\*\*AC\d+:\*\*.*-BR\d+"), "7"),
    "line": (_IN_A_REQUIREMENT, "\n  more"),
}
"""For each kind of edit, the start of a line after which it is typed, and its text."""
_IN_VIEW = 60
"""The lines of a window. An editor resolves the lenses on them."""


class _Typed(NamedTuple):
    line: int
    column: int
    text: str


def editors():
    return Path(os.environ.get("UCLENS_EDITORS") or "build/editors").absolute()


class Typist:
    """Every other edit types something in a requirement, and the next takes it out again."""

    method = ""

    def __init__(self, command, environment, root, name, spared=0):
        """`name` is the document's path from the root. Its first `spared` use cases are never typed in."""
        text = (root / name).read_text(encoding="utf-8")
        self.uri, self.lines = (root / name).as_uri(), text.split("\n")
        self.headings = [number for number, line in enumerate(self.lines) if _USE_CASE.match(line)]
        self._places = {kind: [] for kind in _PLACES}
        for number in range(self.headings[spared], len(self.lines)):
            for kind, (start, typed) in _PLACES.items():
                if match := start.match(self.lines[number]):
                    self._places[kind].append(_Typed(number, match.end(), typed))
        self._random, self.version, self.typed = random.Random(1), 1, None
        self.last = self._places["words"][0]
        self.client = Client(command, environment, root)
        document = {"uri": self.uri, "languageId": "markdown", "version": 1, "text": text}
        self.client.notify("textDocument/didOpen", {"textDocument": document})
        answer, arrived = self.client.request(self.method, self._params()).result(PATIENCE)
        if not answer:
            raise RuntimeError(f"{type(self).__name__}: the first answer is empty")
        self.first_answer = arrived - self.client.started

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()

    def type(self, kind="words"):
        """Send one edit, and give the time when it was sent."""
        if self.typed:
            (line, column, old), new, self.typed = self.typed, "", None
        else:
            self.last = self.typed = self._random.choice(self._places[kind])
            (line, column, new), old = self.typed, ""
        *above, last = (self.lines[line][:column] + old).split("\n")
        start = {"line": line, "character": column}
        end = {"line": line + len(above), "character": len(last)}
        self.version += 1
        params = {
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": new}],
        }
        sent = time.monotonic()
        self.client.notify("textDocument/didChange", params)
        return sent

    def edit(self, kind="words"):
        """Milliseconds from an edit to the list of lenses, and to the states of those in view."""
        sent = self.type(kind)
        answer, arrived = self.client.request(self.method, self._params()).result(PATIENCE)
        listed = (arrived - sent) * 1000
        return listed, listed + self.complete(answer)

    def then_ask(self, method):
        """Milliseconds from an edit to the answer to a request at its place."""
        sent, position = self.type(), {"line": self.last.line, "character": 4}
        request = self.client.request(f"textDocument/{method}", self._params(position=position))
        return (request.result(PATIENCE)[1] - sent) * 1000

    def then_diagnostics(self):
        """Milliseconds from an edit to its diagnostics, with the pause that the server waits for."""
        sent = self.type()
        return (self.client.diagnosed[self.version].result(PATIENCE) - sent) * 1000

    def _params(self, **more):
        return {"textDocument": {"uri": self.uri}} | more

    def complete(self, answer):
        """Ask for what the answer left open, and give the milliseconds that it took."""
        return 0

    def settle(self):
        """Wait until the server has read the project."""
        time.sleep(1)


class Uclens(Typist):
    method = "textDocument/codeLens"
    program = UCLENS

    def __init__(self, workshop, root, name, server=None, spared=0):
        environment = workshop.environment | (server.environment() if server else {})
        super().__init__([*self.program, "serve"], environment, root, name, spared)

    def settle(self):
        self.client.diagnosed[self.version].result(PATIENCE)
        super().settle()

    def complete(self, answer):
        """The edited use case must show the change after an edit, and no longer once it is taken back."""
        heading = self.headings[bisect_right(self.headings, self.last.line) - 1]
        in_view = [lens for lens in answer if 0 <= lens["range"]["start"]["line"] - heading < _IN_VIEW]
        sent = time.monotonic()
        asked = [self.client.request("codeLens/resolve", lens) for lens in in_view if "command" not in lens]
        resolved = [request.result(PATIENCE) for request in asked]
        lenses = [lens for lens in in_view if "command" in lens] + [lens for lens, _arrived in resolved]
        titles = [lens["command"]["title"] for lens in lenses if lens["range"]["start"]["line"] == heading]
        if any("out of date" in title or " added" in title for title in titles) != bool(self.typed):
            raise RuntimeError(f"stale answer to edit {self.version}, {self.typed}: {titles}")
        return (max((arrived for _lens, arrived in resolved), default=sent) - sent) * 1000


class Released(Uclens):
    program = RELEASED


class Marksman(Typist):
    """Its symbols show only headings, so an edit leaves no trace to check."""

    method = "textDocument/documentSymbol"

    def __init__(self, workshop, root, name):
        prefix = editors()
        places = {"CONDA_PREFIX": str(prefix), "DOTNET_ROOT": str(prefix / "lib/dotnet")}
        super().__init__([prefix / "bin/marksman", "server"], workshop.environment | places, root, name)
