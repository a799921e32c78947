"""Asks a run's questions and shows its progress in a terminal. All of it goes to standard error."""

import signal
import sys
from pathlib import Path
from typing import Literal

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from uclens.agents.frontend import FileChange, Frontend, Memory
from uclens.agents.job import Job, mark_of, outcome_of
from uclens.base.errors import Declined
from uclens.base.i18n import _
from uclens.cli.output import harmless, show, while_it_is_read

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class Terminal(Frontend):
    """The frontend of the command line."""

    def __init__(self) -> None:
        self.memory = Memory()
        self.folder = Path.cwd()
        self._console = Console(stderr=True, highlight=False)
        self._live: Live | None = None
        self._lines: dict[Job, Spinner | Text] = {}

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def can_ask(self) -> bool:
        if not sys.stdin.isatty():
            return False
        # Windows calls NUL a terminal too. Unlike a console, it can seek.
        return not (sys.platform == "win32" and sys.stdin.seekable())

    def _answer(self, question: str) -> str | None:
        if not self.can_ask():
            return None
        self.close()
        with while_it_is_read(sys.stderr):
            print(harmless(question), end=" ", file=sys.stderr, flush=True)
        # asyncio's handler would only note a Ctrl-C, and leave the question waiting.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return sys.stdin.readline().strip().lower()
        finally:
            signal.signal(signal.SIGINT, handler)

    async def choose(self, question: str, choices: list[str]) -> str | None:
        while answer := self._answer(f"{question} [{'/'.join(choices)}]"):
            if chosen := next((choice for choice in choices if choice.lower() == answer), None):
                return chosen
        return None

    async def pick(self, question: str, choices: dict[str, str]) -> str | None:
        if self.can_ask():
            width = max(map(len, choices))
            self.say("\n".join(f"  {label:{width}}  {detail}" for label, detail in choices.items()))
        return await self.choose(question, list(choices))

    async def confirm(self, question: str) -> bool:
        return self._answer(f"{question} " + _("[y/N]")) in ("y", "yes", "c", "có", "co")

    async def review(self, title: str, changes: list[FileChange], *, ask: bool, in_words: str = "") -> bool:
        self.close()
        if in_words:
            show(in_words, sys.stderr)
        for change in () if in_words else changes:
            for line in change.diff():
                self._show_coloured(line, _DIFF_COLOURS.get(line[:1], ""))
        return not ask or await self.confirm(title)

    def _show_coloured(self, line: str, colour: str) -> None:
        if self._console.is_terminal:
            self._console.print(Text(harmless(line), colour), soft_wrap=True)
        else:
            show(line, sys.stderr)

    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"]:
        message = _("no API key; set the environment variable ANTHROPIC_API_KEY")
        offline = _(", or draft without a model with --offline") if offline_possible else ""
        raise Declined(
            f"{message}{offline}. "
            + _("For a cloud, set UCLENS_PROVIDER; for your own assistant, see `uclens request`")
        )

    def say(self, text: str) -> None:
        self.close()
        show(text, sys.stderr)

    def progress(self, job: Job) -> None:
        name = f"{job.result.uc_id}: {job.name}"
        if not self._console.is_terminal:
            if job.state == "done" and job in self._lines:
                show(f"  {job.result.uc_id}: {_ending(job)}", sys.stderr)
            elif job.state == "running":
                self._lines[job] = Text()
            return
        state = _ending(job) if job.state == "done" else job.detail or _("queued")
        text = Text(harmless(f"{name} — {state}"), no_wrap=True, overflow="ellipsis")
        line = self._lines.get(job)
        if job.state == "running" and isinstance(line, Spinner):
            line.update(text=text)
        else:
            mark = mark_of(job) if job.state == "done" else " "
            self._lines[job] = (
                Spinner("dots", text) if job.state == "running" else Text.assemble(f"{mark} ", text)
            )
        if self._live is None:
            self._live = Live(
                console=self._console, transient=True, get_renderable=self._view, redirect_stdout=False
            )
            self._live.start()

    def _view(self) -> Group:
        """Return the progress display: a line per job if they fit, or else the running jobs and a count."""
        lines = list(self._lines.items())
        if len(lines) < self._console.height:
            return Group(*(line for _job, line in lines))
        done = sum(job.state == "done" for job, _line in lines)
        running = [line for job, line in lines if job.state == "running"][: self._console.height - 2]
        return Group(*running, Text(_("{done} of {count} done").format(done=done, count=len(lines))))


def _ending(job: Job) -> str:
    """Say how a job's work ended. One that has written nothing may yet do so, once a person has agreed."""
    return _("done") if job.result.outcome == "unchanged" else outcome_of(job)
