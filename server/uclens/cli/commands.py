"""Each command, from its arguments to its output and exit status. It imports its own code when it runs."""

import asyncio
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path

from uclens.cli.output import show, show_json
from uclens.cli.terminal import Terminal
from uclens.errors import InputError
from uclens.formats.ids import uc_key
from uclens.formats.text import one_line
from uclens.i18n import _, terminal_language, use_language
from uclens.project.files import absolute
from uclens.project.workspace import Workspace
from uclens.runs.job import Declined, Run, report
from uclens.runs.recording.ledgers import Recording, results_report

_GITHUB_LEVELS = {"error": "error", "warning": "warning"}


def run_command(options: Namespace) -> int:
    workspace = Workspace([Path.cwd()])
    named = [options.prd] if options.command == "plan" else getattr(options, "paths", None)
    if "subject" in options and not uc_key(options.subject)[1]:
        named = [options.subject]
    options.paths = [absolute(path) for path in named or ["."]]
    try:
        first = options.paths[0]
        with suppress(InputError):
            project = workspace.of_folder(first if first.is_dir() else first.parent)
            use_language(project.settings.uclens.language, terminal_language())
        if options.command in _PLAIN_COMMANDS:
            return _PLAIN_COMMANDS[options.command](workspace, options)
        return asyncio.run(_in_a_terminal(workspace, options))
    except (InputError, Declined) as error:
        show(f"uclens: {one_line(str(error))}", sys.stderr)
        return 2
    except asyncio.CancelledError:
        return 130


async def _in_a_terminal(workspace: Workspace, options: Namespace) -> int:
    task = asyncio.current_task()
    with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: task and task.cancel())
    with closing(Terminal()) as terminal:
        return await _COMMANDS[options.command](workspace, options, terminal)


def _finish(run: Run, terminal: Terminal, *, as_json: bool = False) -> int:
    terminal.close()
    show(report(run), sys.stderr if as_json else sys.stdout)
    if as_json:
        show_json(run.as_json())
    return 130 if run.cancelled else 1 if run.failures else 0


async def _init(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.init import init

    project = workspace.of_folder(options.paths[0])
    done = await init(project, terminal, yes=options.yes)
    show(done.describe())
    return 0


async def _import(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.import_document import import_document

    source, output = absolute(options.source), absolute(options.output)
    run = await import_document(workspace, source, output, terminal, offline=options.offline, yes=options.yes)
    return _finish(run, terminal)


def _plan(workspace: Workspace, options: Namespace) -> int:
    from uclens.commands.plan import plan
    from uclens.llm.provider import Connection
    from uclens.runs.preflight import model_name

    made = plan(workspace, options.paths[0], options.uc, options.platform)
    model = model_name(made.project, None, Connection())
    if options.json:
        show_json(made.as_json(model))
    else:
        show(made.describe(model))
    return 0


async def _generate_bdd(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.generate_bdd import BddOptions, generate_bdd

    if options.offline and options.batch:
        raise InputError(_("--offline and --batch cannot be used together"))
    names = ("platform", "offline", "batch", "yes", "force", "jobs", "model", "max_cost")
    chosen = BddOptions(options.uc, **{name: getattr(options, name) for name in names})
    run = await generate_bdd(workspace, options.paths, chosen, terminal)
    return _finish(run, terminal, as_json=options.json)


def _subject(options: Namespace) -> tuple[Path, str | None]:
    """A feature file, or else the working folder and a use case's id."""
    return options.paths[0], options.subject if uc_key(options.subject)[1] else None


async def _approve(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.settle import approve

    near, uc_id = _subject(options)
    run = await approve(workspace, near, uc_id, options.platform, terminal, yes=options.yes)
    return _finish(run, terminal)


async def _generate_code(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.generate_code import CodeOptions, generate_code, offline_refusal

    if options.offline:
        raise offline_refusal(options.command)
    names = ("command", "platform", "yes", "verify", "dry_run", "model")
    chosen = CodeOptions(**{name: getattr(options, name) for name in names})
    near, uc_id = _subject(options)
    run = await generate_code(workspace, near, uc_id, chosen, terminal)
    return _finish(run, terminal, as_json=options.json)


async def _review(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.review import review

    run = await review(workspace, options.paths, terminal, yes=options.yes, model=options.model)
    return _finish(run, terminal, as_json=options.json)


async def _agent(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.cli.splitting import standard_input
    from uclens.commands.agent import read_payload, run_agent

    payload = read_payload(standard_input() if options.payload == "-" else options.payload)
    result = await run_agent(workspace, payload, terminal, offline=options.offline)
    terminal.close()
    show_json(result.model_dump())
    return 130 if result.outcome == "cancelled" else int(result.status == "error")


async def _request(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.cli.splitting import request_command

    return await request_command(workspace, options, terminal)


async def _reply(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.cli.splitting import reply_command

    return await reply_command(workspace, options, terminal)


async def _sync(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.sync import sync

    return _finish(await sync(workspace, options.paths, terminal), terminal)


def _rename(workspace: Workspace, options: Namespace) -> int:
    from uclens.commands.rename import rename

    show(rename(workspace.of_folder(options.paths[0]), options.old_id, options.new_id))
    return 0


async def _results(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.results import record_results

    near = workspace.of_folder(Path.cwd())
    recording = await record_results(
        workspace, options.paths, options.platform, near, terminal, options.commit, rerun=options.rerun
    )
    _show_results(recording, as_json=options.json)
    return int(bool(recording.errors))


def _export(workspace: Workspace, options: Namespace) -> int:
    from uclens.commands.export import export

    show(export(workspace, options.paths, absolute(options.output)).describe())
    return 0


async def _test(workspace: Workspace, options: Namespace, terminal: Terminal) -> int:
    from uclens.commands.results import run_tests

    recording = await run_tests(workspace, options.paths, terminal, yes=options.yes)
    _show_results(recording, as_json=options.json)
    return int(bool(recording.errors or recording.has_failures))


def _check(workspace: Workspace, options: Namespace) -> int:
    from uclens.commands.check import check

    found = check(
        workspace,
        options.paths,
        require_features=options.require_features,
        require_passing=options.require_passing,
        cores=_cores(),
    )
    rows = [finding.as_json() for finding in found]
    errors, warnings = (
        sum(finding.severity == severity for finding in found) for severity in ("error", "warning")
    )
    if options.format == "json":
        show_json(rows)
    elif options.format == "github":
        for row in rows:
            show(_annotation(row))
    else:
        for row in rows:
            show("{path}:{line}:{column}: {severity}: {message} [{code}]".format(**row))
        show(_("Errors: {errors}, warnings: {warnings}").format(errors=errors, warnings=warnings))
    return int(bool(errors or (options.strict and warnings)))


def _cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _annotation(row: dict[str, str | int]) -> str:
    def escaped(value: str | int, characters: str = "") -> str:
        return "".join(
            f"%{ord(character):02X}" if character in f"%\r\n{characters}" else character
            for character in str(value)
        )

    place = f"file={escaped(row['path'], ':,')},line={row['line']},col={row['column']},title={row['code']}"
    return f"::{_GITHUB_LEVELS.get(str(row['severity']), 'notice')} {place}::{escaped(row['message'])}"


def _trace(workspace: Workspace, options: Namespace) -> int:
    from uclens.cli.tracing import trace_command

    return trace_command(workspace, options)


def _show_results(recording: Recording, *, as_json: bool) -> None:
    show(results_report(recording), sys.stderr if as_json else sys.stdout)
    if as_json:
        show_json(recording.as_json())


_PLAIN_COMMANDS = {"plan": _plan, "rename": _rename, "export": _export, "check": _check, "trace": _trace}
"""Those that ask nothing and wait for nothing."""
_COMMANDS: dict[str, Callable[[Workspace, Namespace, Terminal], Awaitable[int]]] = {
    "init": _init,
    "import": _import,
    "generate-bdd": _generate_bdd,
    "generate-code": _generate_code,
    "dev-gen-test": _generate_code,
    "review": _review,
    "agent": _agent,
    "request": _request,
    "reply": _reply,
    "sync": _sync,
    "approve": _approve,
    "results": _results,
    "test": _test,
}
