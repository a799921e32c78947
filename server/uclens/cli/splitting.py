"""`request` and `reply`: their arguments, and what an assistant reads of them."""

import sys
from argparse import Namespace
from pathlib import Path

from uclens.agents.external import SplitRun, read_handle
from uclens.agents.job import command_line, job_lines
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.packages import Unreadable
from uclens.base.text import with_lf
from uclens.cli.output import show, show_json
from uclens.cli.terminal import Terminal
from uclens.commands.generate_bdd import BddOptions
from uclens.commands.reply import reply, reply_too_long, request_reviews, request_scenarios
from uclens.workspace.files import absolute, cause_of, shown
from uclens.workspace.report_files import read_at_most, read_limited
from uclens.workspace.workspace import Workspace

MAX_INPUT_MB = 8
"""The longest reply fits, whatever its letters."""


async def request_command(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    if options.task == "generate-bdd":
        chosen = BddOptions(options.uc, options.platform, force=options.force)
        run = await request_scenarios(workspace, options.paths, chosen, terminal)
    elif options.uc or options.platform or options.force:
        raise InputError(_("a review is of a whole PRD, and takes no --uc, --platform or --force"))
    else:
        run = request_reviews(workspace, options.paths, terminal)
    if not run.handouts and not run.failures:
        show(_("Nothing to do."), sys.stderr)
    return _finish(run, as_json=options.json)


async def reply_command(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    handle = read_handle(options.handle)
    run = await reply(workspace, Path.cwd(), handle, _text_of(options.file), terminal)
    return _finish(run, as_json=options.json)


def standard_input() -> str:
    data = read_at_most(sys.stdin.buffer, MAX_INPUT_MB)
    if data is None:
        raise InputError(_("standard input is longer than {limit} MB").format(limit=MAX_INPUT_MB))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(_("standard input is not UTF-8")) from None


def _text_of(name: str) -> str:
    if name == "-":
        return standard_input()
    path = absolute(name)
    try:
        return with_lf(read_limited(path, MAX_INPUT_MB).decode("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(_("{path}: no such file or folder").format(path=shown(path))) from None
    except UnicodeDecodeError:
        raise InputError(_("{path}: not UTF-8; save it as UTF-8").format(path=shown(path))) from None
    except Unreadable:
        raise reply_too_long() from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None


def _finish(run: SplitRun, *, as_json: bool) -> int:
    lines = [line for job in run.jobs for line in (*job_lines(job, run), *job.artifacts.values())]
    for line in [*lines, *(f"⚠️ {warning}" for warning in run.warnings)]:
        show(line, sys.stderr)
    if as_json:
        show_json(run.as_json())
    for handout in () if as_json else run.handouts:
        command = command_line("reply", str(handout.handle), "FILE", folder=Path.cwd())
        show(f"===== {handout.handle} =====\n{handout.request.as_one_text()}\n")
        show(_("Save the reply in a file, and run: {command}").format(command=command) + "\n")
    return 130 if run.cancelled else 1 if run.failures else 0
