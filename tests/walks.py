"""Follows a walk of the manual as its reader would, and gives the page back with what really happened.

A walk is a Markdown page. Its fenced blocks are done in order, in the working folder:

    ```console                  Each line that starts with `$ ` is run. The lines under it are its output.
    ```LANGUAGE write=PATH      The reader saves this text as that file.
    ```diff edit=PATH           The reader replaces the `-` lines of that file with the `+` lines.
    ```gherkin shows=GLOB       The block is that feature, without its comments.

A command may fail only if `echo $?` comes next. That status is checked, and never filled in.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from tests.support.command import EXAMPLE, edit

_BLOCK = re.compile(r"(?ms)^```(\w+)(?: (\w+)=(\S+))?\n(.*?)^```$")
_STATUS = "echo $?"
_SAMPLES = {
    r"\b\d{4}-\d\d-\d\d\b": "2027-01-04",
    r"(?<=2027-01-04 )\d\d:\d\d": "09:30",
    r"(?<=commit )[0-9a-f]{7}\b": "46c3429",
}
"""What differs from run to run, and what a page shows in its place."""


class Reader:
    """Someone at a terminal, in a clone of uclens. They have no API key until the page has them set one."""

    def __init__(self, home, monkeypatch, uclens, service):
        self.home, self.monkeypatch, self.uclens, self.key = home, monkeypatch, uclens, service.key
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.chdir(home)
        for role in ("AUTHOR", "COMMITTER"):
            monkeypatch.setenv(f"GIT_{role}_NAME", "Reader")
            monkeypatch.setenv(f"GIT_{role}_EMAIL", "reader@example.com")

    def follow(self, page):
        """Does what the page says, and returns its text with the real output in place of that shown."""
        return _BLOCK.sub(self._do_block, page)

    def _do_block(self, block):
        language, action, path, body = block.groups()
        if language == "console":
            body = self._run_all(body)
        elif action == "write":
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(body, encoding="utf-8")
        elif action == "edit":
            edit(path, _side_of_diff(body, "-"), _side_of_diff(body, "+"))
        elif action == "shows":
            (feature,) = Path().glob(path)
            body = _without_comments(feature.read_text(encoding="utf-8"))
        else:
            assert action is None, f"a walk has no action named {action}"
        opening = block[0].partition("\n")[0]
        return f"{opening}\n{body}```"

    def _run_all(self, shown):
        commands = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", shown)
        transcript, status, output = "", 0, ""
        for command, expected in commands:
            if command == _STATUS:
                assert status == int(expected), output
                status, output = 0, expected
            else:
                assert status == 0, output
                status, output = self._run(shlex.split(command))
            transcript += f"$ {command}\n{self._steady(output)}"
        assert status == 0, output
        return transcript

    def _run(self, words):
        """Returns a command's exit status and what it printed. `~` is the reader's home folder."""
        match [word.replace("~", str(self.home)) if word.startswith("~") else word for word in words]:
            case ["uclens", *arguments]:
                ran = self.uclens(*arguments)
                return ran.code, _with_progress_in_order(ran.err) + ran.out
            case ["git", *arguments]:
                done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
                return done.returncode, done.stderr + done.stdout
            case ["cp", "-r", example, copy]:
                leftovers = shutil.ignore_patterns("__pycache__", ".*_cache")
                shutil.copytree(EXAMPLE.parents[1] / example, copy, ignore=leftovers)
            case ["mkdir", folder]:
                Path(folder).mkdir()
            case ["cd", folder]:
                self.monkeypatch.chdir(folder)
            case ["export", "ANTHROPIC_API_KEY=YOUR-KEY"]:
                self.monkeypatch.setenv("ANTHROPIC_API_KEY", self.key)
            case _:
                raise AssertionError(f"a walk cannot run {words}")
        return 0, ""

    def _steady(self, output):
        output = output.replace(str(self.home), "~")
        for pattern, sample in _SAMPLES.items():
            output = re.sub(pattern, sample, output)
        return "".join(f"{line.rstrip()}\n" for line in output.splitlines())


def _with_progress_in_order(progress):
    """Use cases run side by side, and so report in any order."""
    lines = r"(?m)(?:^  \S+-UC\d+: .*\n)+"
    return re.sub(lines, lambda run: "".join(sorted(run[0].splitlines(keepends=True))), progress)


def _side_of_diff(diff, sign):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in (sign, " "))


def _without_comments(feature):
    steps = re.sub(r"(?m)^ *#.*\n", "", feature)
    return re.sub(r"\n{3,}", "\n\n", steps).strip() + "\n"
