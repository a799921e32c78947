"""Runs each command in a terminal, from its arguments and input to its output and exit status.

A handler has the name that the table of commands gives it, and imports its code only when it runs.
"""

from __future__ import annotations

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from inspect import iscoroutinefunction
from pathlib import Path
from typing import TYPE_CHECKING

from uclens.base.errors import Declined, InputError
from uclens.base.i18n import _, terminal_language, use_language
from uclens.base.ids import uc_key
from uclens.base.text import one_line, with_lf
from uclens.cli.output import show, show_json
from uclens.workspace.files import absolute, cause_of, no_such_file, shown
from uclens.workspace.workspace import Workspace

if TYPE_CHECKING:
    from uclens.agents.external import SplitRun
    from uclens.agents.job import Run
    from uclens.cli.terminal import Terminal
    from uclens.commands.probe import Probing
    from uclens.commands.recording.ledgers import Recording

_GITHUB_LEVELS = {"error": "error", "warning": "warning"}
MAX_INPUT_MB = 8
"""The limit on a reply or a payload. The longest reply fits, whatever its letters."""


def run_command(options: Namespace) -> int:
    """Run a command in the language of its project, and give its exit status."""
    workspace, named = Workspace([Path.cwd()]), getattr(options, "paths", None)
    if "subject" in options and not uc_key(options.subject)[1]:
        named = [options.subject]
    if "subjects" in options:
        named = [name for name in options.subjects if not uc_key(name)[1] or Path(name).exists()]
        options.uc = [*options.uc, *(name for name in options.subjects if name not in named)]
    options.paths = [absolute(path) for path in named or ["."]]
    first, handler = options.paths[0], globals()[options.handler]
    with suppress(InputError):
        project = workspace.around(first)
        use_language(project.settings.uclens.language, terminal_language())
    try:
        if iscoroutinefunction(handler):
            return _with_a_terminal(handler, workspace, options)
        return int(handler(workspace, options))
    except (InputError, Declined) as error:
        show(f"uclens: {one_line(str(error))}", sys.stderr)
        return 2


def _with_a_terminal(
    handler: Callable[[Workspace, Namespace, Terminal], Awaitable[int]],
    workspace: Workspace,
    options: Namespace,
) -> int:
    """Run an async handler in an event loop, with a `Terminal`, and return its exit status.

    Only commands that ask questions or wait are async, so the others avoid the cost of loading both.
    """
    import asyncio

    from uclens.cli.terminal import Terminal

    async def run() -> int:
        task = asyncio.current_task()
        with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: task and task.cancel())
        with closing(Terminal()) as terminal:
            return await handler(workspace, options, terminal)

    try:
        return asyncio.run(run())
    except asyncio.CancelledError:
        return 130


def _finish(run: Run, terminal: Terminal, *, as_json: bool = False) -> int:
    from uclens.agents.job import report

    terminal.close()
    _show_report(report(run), run, as_json=as_json)
    return _exit_status(run)


def _show_report(text: str, outcome: Run | Recording | Probing, *, as_json: bool) -> None:
    show(text, sys.stderr if as_json else sys.stdout)
    if as_json:
        show_json(outcome.as_json())


def _exit_status(run: Run) -> int:
    return 130 if run.cancelled else 1 if run.failures else 0


async def init(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.init import init

    project = workspace.of_folder(options.paths[0])
    done = await init(project, terminal, yes=options.yes)
    show(done.describe())
    return 0


async def import_(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.import_document import import_document

    source, output = absolute(options.source), absolute(options.output)
    run = await import_document(workspace, source, output, terminal, offline=options.offline, yes=options.yes)
    return _finish(run, terminal)


def plan(workspace: Workspace, options: Namespace) -> int:
    from uclens.agents.llm.provider import Connection
    from uclens.agents.preflight import model_name
    from uclens.commands.plan import plan

    made = plan(workspace, options.paths[0], options.uc, options.platform)
    model = model_name(made.project, None, Connection())
    if options.json:
        show_json(made.as_json(model))
    else:
        show(made.describe(model))
    return 0


async def generate_bdd(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.generate_bdd import BddOptions, generate_bdd

    if options.offline and options.batch:
        raise InputError(_("--offline and --batch cannot be used together"))
    names = ("platform", "offline", "batch", "yes", "force", "jobs", "model", "max_cost")
    chosen = BddOptions(options.uc, **{name: getattr(options, name) for name in names})
    run = await generate_bdd(workspace, options.paths, chosen, terminal)
    return _finish(run, terminal, as_json=options.json)


def _subject(options: Namespace) -> tuple[Path, str | None]:
    """Return the path and the use case id that the command's `subject` argument names.

    For a feature file, that is its path and None. For a use case id, it is the working folder and the id.
    """
    return options.paths[0], options.subject if uc_key(options.subject)[1] else None


async def approve(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.settle import approve

    near, uc_id = _subject(options)
    run = await approve(workspace, near, uc_id, options.platform, terminal, yes=options.yes)
    return _finish(run, terminal)


async def generate_code(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.generate_code import CodeOptions, generate_code, offline_refusal

    if options.offline:
        raise offline_refusal(options.command)
    names = ("command", "platform", "yes", "verify", "dry_run", "model")
    chosen = CodeOptions(**{name: getattr(options, name) for name in names})
    near, uc_id = _subject(options)
    run = await generate_code(workspace, near, uc_id, chosen, terminal)
    return _finish(run, terminal, as_json=options.json)


generate_tests = generate_code


async def review(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.review import review

    run = await review(workspace, options.paths, terminal, yes=options.yes, model=options.model)
    return _finish(run, terminal, as_json=options.json)


async def link(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.link import LinkOptions, link

    chosen = LinkOptions(options.uc, options.platform, options.yes, options.force, options.model)
    run = await link(workspace, options.paths, chosen, terminal)
    terminal.close()
    _show_report(run.describe(), run, as_json=options.json)
    return _exit_status(run)


async def agent(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.agent import read_payload, run_agent

    payload = read_payload(_standard_input() if options.payload == "-" else options.payload)
    result = await run_agent(workspace, payload, terminal, offline=options.offline)
    terminal.close()
    show_json(result.model_dump())
    return 130 if result.outcome == "cancelled" else int(result.status == "error")


async def request(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.reply import request

    if options.task == "review" and (options.uc or options.platform or options.force):
        raise InputError(_("a review is of a whole PRD, and takes no --uc, --platform or --force"))
    run = await request(
        workspace, options.paths, options.task, options.uc, options.platform, terminal, force=options.force
    )
    if not run.handouts and not run.failures:
        show(_("Nothing to do."), sys.stderr)
    if run.glossaries:
        show(_("Answer the glossary first and ask again, so that the use cases share its words."), sys.stderr)
    if run.is_partial:
        show(_("Once these are answered, ask again: general requirements may be left."), sys.stderr)
    return _finish_split(run, as_json=options.json)


async def reply(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.agents.external import read_handle
    from uclens.commands.reply import reply

    handle = read_handle(options.handle)
    run = await reply(workspace, Path.cwd(), handle, _text_of(options.file), terminal)
    return _finish_split(run, as_json=options.json)


def _standard_input() -> str:
    from uclens.workspace.report_files import read_at_most

    data = read_at_most(sys.stdin.buffer, MAX_INPUT_MB)
    if data is None:
        raise InputError(_("standard input is longer than {limit} MB").format(limit=MAX_INPUT_MB))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(_("standard input is not UTF-8")) from None


def _text_of(name: str) -> str:
    from uclens.base.packages import Unreadable
    from uclens.commands.reply import reply_too_long
    from uclens.workspace.report_files import read_limited

    if name == "-":
        return _standard_input()
    path = absolute(name)
    try:
        return with_lf(read_limited(path, MAX_INPUT_MB).decode("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        raise no_such_file(path) from None
    except UnicodeDecodeError:
        raise InputError(_("{path}: not UTF-8; save it as UTF-8").format(path=shown(path))) from None
    except Unreadable:
        raise reply_too_long() from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None


def _finish_split(run: SplitRun, *, as_json: bool) -> int:
    """Print the outcome of the `request` or `reply` command, and return the exit status.

    The output includes each request that an outside assistant still has to answer.
    """
    from uclens.agents.job import command_line, job_lines

    lines: list[str] = []
    for job in run.jobs:
        lines += [*job_lines(job, run), *job.artifacts.values()]
    lines += [f"⚠️ {warning}" for warning in run.warnings]
    for line in filter(None, [*lines, run.summary]):
        show(line, sys.stderr)
    if as_json:
        show_json(run.as_json())
    for handout in () if as_json else run.glossaries + run.handouts:
        command = command_line("reply", str(handout.handle), "FILE", folder=Path.cwd())
        show(f"===== {handout.handle} =====\n{handout.request.as_one_text()}\n")
        if handout.wants_reply:
            show(_("Save the reply in a file, and run: {command}").format(command=command) + "\n")
    return _exit_status(run)


async def sync(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.sync import sync

    return _finish(await sync(workspace, options.paths, terminal, retires=options.retire), terminal)


def rename(workspace: Workspace, options: Namespace) -> int:
    from uclens.commands.rename import rename

    show(rename(workspace.of_folder(options.paths[0]), options.old_id, options.new_id))
    return 0


async def results(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.results import record_results

    near = workspace.of_folder(Path.cwd())
    recording = await record_results(
        workspace, options.paths, options.platform, near, terminal, options.commit, rerun=options.rerun
    )
    await _show_recording(recording, terminal, as_json=options.json)
    return int(bool(recording.errors))


async def _show_recording(recording: Recording, terminal: Terminal, *, as_json: bool) -> None:
    """Report on a recording, and name the next step: to probe its passes, or to link its other tests."""
    from uclens.agents.preflight import has_a_model
    from uclens.commands.recording.ledgers import results_report

    lines = [results_report(recording)]
    if recording.is_worth_probing:
        lines += [] if recording.has_failures else [_("Next: {command}").format(command="uclens probe")]
    elif recording.is_worth_linking and await has_a_model(terminal):
        lines.append(_("Next: {command}").format(command="uclens link"))
    elif recording.is_worth_linking:
        message = _("Next: have your assistant answer `{command}`, or set an API key and run `uclens link`")
        lines.append(message.format(command="uclens request . --command link"))
    _show_report("\n".join(lines), recording, as_json=as_json)


def export(workspace: Workspace, options: Namespace) -> int:
    from uclens.commands.export import export

    show(export(workspace, options.paths, absolute(options.output)).describe())
    return 0


async def test(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.results import run_tests

    recording = await run_tests(workspace, options.paths, terminal, yes=options.yes)
    await _show_recording(recording, terminal, as_json=options.json)
    return int(bool(recording.errors or recording.has_failures))


async def probe(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.probe import probe

    probing = await probe(workspace, options.paths, options.uc, options.platform, terminal, yes=options.yes)
    _show_report(probing.describe(), probing, as_json=options.json)
    return int(bool(probing.cannot_fail))


def check(workspace: Workspace, options: Namespace) -> int:
    from uclens.report.check import check

    found = check(
        workspace,
        options.paths,
        require_features=options.require_features,
        require_passing=options.require_passing,
        cores=_cores(),
    )
    rows = [finding.as_json() for finding in found]
    severities = [finding.severity for finding in found]
    errors, warnings = severities.count("error"), severities.count("warning")
    if options.format == "json":
        show_json(rows)
    elif options.format == "github":
        for finding, row in zip(found, rows, strict=True):
            show(_annotation(row | {"path": _in_the_repository(finding.path, workspace)}))
    else:
        for row in rows:
            show("{path}:{line}:{column}: {severity}: {message} [{code}]".format(**row))
        show(_("Errors: {errors}, warnings: {warnings}").format(errors=errors, warnings=warnings))
    return int(bool(errors or (options.strict and warnings)))


def _cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_the_repository(path: Path, workspace: Workspace) -> str:
    """Give a file's path from the top of the repository that holds its project, as GitHub wants it."""
    root = workspace.around(path).root
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    return path.relative_to(top).as_posix() if top and path.is_relative_to(top) else shown(path)


def _annotation(row: dict[str, str | int]) -> str:
    """Write a finding as an annotation for GitHub Actions."""

    def escaped(value: str | int, characters: str = "") -> str:
        return "".join(
            f"%{ord(character):02X}" if character in f"%\r\n{characters}" else character
            for character in str(value)
        )

    place = f"file={escaped(row['path'], ':,')},line={row['line']},col={row['column']},title={row['code']}"
    return f"::{_GITHUB_LEVELS.get(str(row['severity']), 'notice')} {place}::{escaped(row['message'])}"


def trace(workspace: Workspace, options: Namespace) -> int:
    from uclens.cli.tracing import trace_command

    return trace_command(workspace, options, _cores())
