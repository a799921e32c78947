"""Types in a PRD that is open in uclens or in Marksman, and refuses an answer that misses the last edit."""

import os
import random
import re
import sys
import time
from pathlib import Path

from tests.bench.client import PATIENCE, Client
from tests.bench.prds import RULES
from tests.bench.workshop import TICKET, UCLENS, prd_path

_PLACES = {
    "rule": rf"\| {TICKET}-UC\d+-(BR(\d+)) \| Hệ thống",
    "criterion": r"\*\*(AC(\d+)):\*\* Khi",
    "id": r"\*\*(AC(\d+)):\*\*.*-BR\d+",
    "heading": rf"#### {TICKET}-(UC(\d+)): \w+",
}


def editors():
    return Path(os.environ.get("UCLENS_EDITORS") or "build/editors").absolute()


class Typist:
    """Every other edit types a letter somewhere, and the next takes it out again."""

    method = ""
    kinds = ("rule", "criterion", "heading")

    def __init__(self, command, environment, root, spared=0):
        """The first `spared` use cases are never typed in."""
        path = prd_path(root)
        text = path.read_text(encoding="utf-8")
        self.uri, self.lines = path.as_uri(), text.split("\n")
        self._places = {kind: [] for kind in _PLACES}
        self.headings = {}
        for number, line in enumerate(self.lines):
            for kind, pattern in _PLACES.items():
                if match := re.match(pattern, line):
                    use_case = int(match[2]) if kind == "heading" else (int(match[2]) - 1) // RULES + 1
                    if use_case > spared:
                        self._places[kind].append((number, match.end(), use_case, match[1]))
                    if kind == "heading" and use_case > spared:
                        self.headings[use_case] = number
        self._random, self._version, self.typed = random.Random(1), 1, None
        self.client = Client(command, environment, root)
        document = {"uri": self.uri, "languageId": "markdown", "version": 1, "text": text}
        self.client.notify("textDocument/didOpen", {"textDocument": document})
        answer, arrived = self._ask()
        if not answer:
            raise RuntimeError(f"{type(self).__name__}: the first answer is empty")
        self.first_answer = arrived - self.client.started
        while not self.is_fresh(answer):
            if not self.client.refreshed.wait(PATIENCE):
                raise RuntimeError(f"{type(self).__name__}: the first answer was never completed")
            self.client.refreshed.clear()
            answer, arrived = self._ask()
        self.whole_answer = arrived - self.client.started

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()

    def edit(self):
        """Milliseconds from sending one edit to holding the answer."""
        if self.typed:
            (line, column, _use_case, _id), letter, self.typed = self.typed, "", None
            self.lines[line] = self.lines[line][:column] + self.lines[line][column + 1 :]
        else:
            self.typed = self._random.choice(self._places[self._random.choice(self.kinds)])
            (line, column, _use_case, _id), letter = self.typed, self._random.choice("aăâeêioôơuư")
            self.lines[line] = self.lines[line][:column] + letter + self.lines[line][column:]
        start, end = ({"line": line, "character": at} for at in (column, column + (not letter)))
        self._version += 1
        params = {
            "textDocument": {"uri": self.uri, "version": self._version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": letter}],
        }
        sent = time.monotonic()
        self.client.notify("textDocument/didChange", params)
        answer, arrived = self._ask()
        if not self.is_fresh(answer or []):
            raise RuntimeError(f"{type(self).__name__}: stale answer to edit {self._version}, {self.typed}")
        return (arrived - sent) * 1000

    def edits(self, pauses):
        times = []
        for pause in pauses:
            time.sleep(pause)
            times.append(self.edit())
        return times

    def _ask(self):
        return self.client.request(self.method, {"textDocument": {"uri": self.uri}}).result(PATIENCE)

    def is_fresh(self, answer):
        raise NotImplementedError


class Uclens(Typist):
    method = "textDocument/codeLens"

    def __init__(self, workshop, root, server=None, spared=0):
        environment = workshop.environment | (server.environment() if server else {})
        super().__init__([*UCLENS, "serve"], environment, root, spared)

    def is_fresh(self, answer):
        """The lens of the edited use case names what changed, and every other is up to date."""
        titles = ((lens["range"]["start"]["line"], lens["command"]["title"]) for lens in answer)
        states = {line: title for line, title in titles if title.startswith("web: ")}
        wanted = dict.fromkeys(self.headings.values(), "up to date")
        if self.typed:
            _line, _column, use_case, name = self.typed
            wanted[self.headings[use_case]] = f"({'description' if name[:2] == 'UC' else name} changed)"
        return all(words in states.get(line, "") for line, words in wanted.items())


class UclensInIds(Uclens):
    """Types in the id that a criterion cites, after which uclens links the whole PRD anew."""

    kinds = ("id",)


class BarePygls(Typist):
    method = Uclens.method

    def __init__(self, workshop, root):
        script = Path(__file__).with_name("bare_server.py")
        super().__init__([sys.executable, script], workshop.environment, root)

    def is_fresh(self, answer):
        return bool(answer)


class Marksman(Typist):
    method = "textDocument/documentSymbol"

    def __init__(self, workshop, root):
        prefix = editors()
        places = {"CONDA_PREFIX": str(prefix), "DOTNET_ROOT": str(prefix / "lib/dotnet")}
        super().__init__([prefix / "bin/marksman", "server"], workshop.environment | places, root)

    def is_fresh(self, answer):
        """Symbols show only headings, so other edits leave no trace to check."""
        names = "\n".join(_names(answer)) + "\n"
        return all(self.lines[line].removeprefix("#### ") + "\n" in names for line in self.headings.values())


def _names(symbols):
    for symbol in symbols:
        yield symbol["name"]
        yield from _names(symbol.get("children") or [])
