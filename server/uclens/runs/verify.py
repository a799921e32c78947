"""Runs the project's own build or test command, and leaves nothing of it running."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from uclens.i18n import _

_HEAD, _TAIL = 4_000, 12_000
_MOST_OUTPUT = 200_000_000
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class CommandResult:
    """How a command ended, and the start and the end of what it printed."""

    failure: str
    """Empty if the command passed."""
    output: str


@dataclass(frozen=True)
class Verifier:
    """A shell command, with its folder, its time limit and the secrets that it must not see."""

    command: str
    folder: Path
    seconds: float
    secrets: Sequence[str] = ()

    async def run(self) -> CommandResult:
        # A file, because a pipe stays open for as long as any daemon that the command left behind.
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                self.command,
                shell=True,
                cwd=self.folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            try:
                failure = await self._wait(process, output)
            finally:
                _kill(process)
            text = _COLOURS.sub("", _ends(output))
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return CommandResult(failure, text.strip())

    def _environment(self) -> dict[str, str]:
        return {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith("ANTHROPIC_") and value.removeprefix("Bearer ") not in self.secrets
        }

    async def _wait(self, process: "subprocess.Popen[bytes]", output: IO[bytes]) -> str:
        try:
            async with asyncio.timeout(self.seconds):
                while process.poll() is None:
                    if os.fstat(output.fileno()).st_size > _MOST_OUTPUT:
                        return _("it was stopped for printing without end")
                    await asyncio.sleep(0.05)
        except TimeoutError:
            return _("it was stopped after {seconds:g} s (max_verify_seconds)").format(seconds=self.seconds)
        return _("exit status {status}").format(status=process.returncode) if process.returncode else ""


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """The command, and all that it started."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False
            )
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _ends(output: IO[bytes]) -> str:
    """A compiler's first errors matter most, and a test runner's last lines."""
    size = output.seek(0, os.SEEK_END)
    output.seek(0)
    if size <= _HEAD + _TAIL:
        return output.read().decode(errors="replace")
    head = output.read(_HEAD)
    output.seek(size - _TAIL)
    return (head + b"\n[...]\n" + output.read(_TAIL)).decode(errors="replace")
