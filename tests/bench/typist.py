"""Types in a PRD that is open in uclens or in Marksman, and refuses an answer that misses the last edit."""

import os
import random
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.bench.client import PATIENCE, Client
from tests.bench.prds import RULES
from tests.bench.workshop import TICKET, UCLENS, prd_path

_PLACES = {
    "rule": rf"\| {TICKET}-UC\d+-(BR(\d+)) \| Hệ thống",
    "criterion": r"\*\*(AC(\d+)):\*\* Khi",
    "id": r"\*\*(AC(\d+)):\*\*.*-BR\d+",
    "requirement": r"\*\*(AC(\d+)):\*\*.*",
    "heading": rf"#### {TICKET}-(UC(\d+)): \w+",
}
WORDS = ("rule", "criterion", "heading")
"""The kinds of edit that leave every id as it is."""
_NEW_ID = "AC9999"


class _Typed(NamedTuple):
    line: int
    column: int
    text: str
    use_case: int
    effect: str
    """As the lens of its use case words it."""


def editors():
    return Path(os.environ.get("UCLENS_EDITORS") or "build/editors").absolute()


class Typist:
    """Every other edit types a letter or a criterion somewhere, and the next takes it out again."""

    method = ""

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

    def edit(self, kinds=WORDS):
        """Milliseconds from sending one edit to holding the answer."""
        if self.typed:
            (line, column, old, *_), new, self.typed = self.typed, "", None
        else:
            self.typed = self._choose(self._random.choice(kinds))
            (line, column, new, *_), old = self.typed, ""
        # A new criterion stays in the item of `lines` that it was typed at the end of.
        self.lines[line] = self.lines[line][:column] + new + self.lines[line][column + len(old) :]
        *above, last = (self.lines[line][:column] + old).split("\n")
        start = {"line": line, "character": column}
        end = {"line": line + len(above), "character": len(last)}
        self._version += 1
        params = {
            "textDocument": {"uri": self.uri, "version": self._version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": new}],
        }
        sent = time.monotonic()
        self.client.notify("textDocument/didChange", params)
        answer, arrived = self._ask()
        if not self.is_fresh(answer or []):
            raise RuntimeError(f"{type(self).__name__}: stale answer to edit {self._version}, {self.typed}")
        return (arrived - sent) * 1000

    def edits(self, pauses, kinds=WORDS):
        times = []
        for pause in pauses:
            time.sleep(pause)
            times.append(self.edit(kinds))
        return times

    def _choose(self, kind):
        line, column, use_case, name = self._random.choice(self._places[kind])
        if kind == "requirement":
            rule = f"{TICKET}-UC{use_case}-BR{use_case * RULES}"
            text = f"\n\n**{_NEW_ID}:** Khi quầy {self._version} đóng, hệ thống báo ngay. _(BR: {rule})_"
            return _Typed(line, column, text, use_case, f"({_NEW_ID} added)")
        effect = f"({'description' if kind == 'heading' else name} changed)"
        return _Typed(line, column, self._random.choice("aăâeêioôơuư"), use_case, effect)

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
        wanted = dict.fromkeys(self.headings, "up to date")
        added_lines = 0
        if self.typed:
            wanted[self.typed.use_case] = self.typed.effect
            # The criteria stand above every use case.
            added_lines = self.typed.text.count("\n")
        return all(
            words in states.get(self.headings[use_case] + added_lines, "")
            for use_case, words in wanted.items()
        )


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
