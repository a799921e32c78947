"""Each command, from its arguments to its output and exit status. It imports its own code when it runs."""

import asyncio
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from uclens.cli.output import show, show_json
from uclens.cli.terminal import Terminal
from uclens.errors import InputError
from uclens.formats.ids import uc_key
from uclens.formats.text import one_line
from uclens.i18n import _, terminal_language, use_language
from uclens.project.files import absolute
from uclens.project.project import Projects
from uclens.runs.frontend import Declined
from uclens.runs.job import Run
from uclens.runs.recording.ledgers import Recording
from uclens.runs.recording.summary import results_report
from uclens.runs.report import report

T = TypeVar("T")


def run_command(options: Namespace) -> int:
    projects = Projects([Path.cwd()])
    named = [options.prd] if options.command == "plan" else getattr(options, "paths", None)
    if "subject" in options and not uc_key(options.subject)[1]:
        named = [options.subject]
    options.paths = [absolute(path) for path in named or ["."]]
    try:
        first = options.paths[0]
        with suppress(InputError):
            project = projects.of_folder(first if first.is_dir() else first.parent)
            use_language(project.settings.uclens.language, terminal_language())
        return _COMMANDS[options.command](projects, options)
    except (InputError, Declined) as error:
        show(f"uclens: {one_line(str(error))}", sys.stderr)
        return 2
    except asyncio.CancelledError:
        return 130


def _in_a_terminal(work: Callable[[Terminal], Coroutine[Any, Any, T]]) -> T:
    # Not the task's own result, which asyncio would spell out whole when it restores the signal handlers.
    results: list[T] = []

    async def main() -> None:
        task = asyncio.current_task()
        with suppress(NotImplementedError, RuntimeError):  # Windows, or not the main thread.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: task and task.cancel())
        results.append(await work(terminal))

    terminal = Terminal()
    try:
        asyncio.run(main())
        return results[0]
    finally:
        terminal.close()


def _finish(run: Run, *, as_json: bool = False) -> int:
    show(report(run), sys.stderr if as_json else sys.stdout)
    if as_json:
        show_json(run.as_json())
    return 130 if run.cancelled else 1 if run.failures else 0


def _init(projects: Projects, options: Namespace) -> int:
    from uclens.commands.init import init

    project = projects.of_folder(options.paths[0])
    show(_in_a_terminal(lambda terminal: init(project, terminal, yes=options.yes)).describe())
    return 0


def _import(projects: Projects, options: Namespace) -> int:
    from uclens.commands.import_document import import_document

    source, output = absolute(options.source), absolute(options.output)
    run = _in_a_terminal(
        lambda terminal: import_document(
            projects, source, output, terminal, offline=options.offline, yes=options.yes
        )
    )
    return _finish(run)


def _plan(projects: Projects, options: Namespace) -> int:
    from uclens.commands.plan import plan
    from uclens.llm.connection import Connection
    from uclens.runs.preflight import model_name

    made = plan(projects, options.paths[0], options.uc, options.platform)
    model = model_name(made.project, None, Connection())
    if options.json:
        show_json(made.as_json(model))
    else:
        show(made.describe(model))
    return 0


def _generate_bdd(projects: Projects, options: Namespace) -> int:
    from uclens.commands.generate_bdd import BddOptions, generate_bdd

    if options.offline and options.batch:
        raise InputError(_("--offline and --batch cannot be used together"))
    names = ("platform", "offline", "batch", "yes", "force", "jobs", "model", "max_cost")
    chosen = BddOptions(options.uc, **{name: getattr(options, name) for name in names})
    run = _in_a_terminal(lambda terminal: generate_bdd(projects, options.paths, chosen, terminal))
    return _finish(run, as_json=options.json)


def _subject(options: Namespace) -> tuple[Path, str | None]:
    """A feature file, or else the working folder and a use case's id."""
    return options.paths[0], options.subject if uc_key(options.subject)[1] else None


def _approve(projects: Projects, options: Namespace) -> int:
    from uclens.commands.approve import approve

    near, uc_id = _subject(options)
    run = _in_a_terminal(
        lambda terminal: approve(projects, near, uc_id, options.platform, terminal, yes=options.yes)
    )
    return _finish(run)


def _generate_code(projects: Projects, options: Namespace) -> int:
    from uclens.commands.generate_code import CodeOptions, generate_code, offline_refusal

    if options.offline:
        raise offline_refusal(options.command)
    names = ("command", "platform", "yes", "verify", "dry_run", "model")
    chosen = CodeOptions(**{name: getattr(options, name) for name in names})
    near, uc_id = _subject(options)
    run = _in_a_terminal(lambda terminal: generate_code(projects, near, uc_id, chosen, terminal))
    return _finish(run, as_json=options.json)


def _review(projects: Projects, options: Namespace) -> int:
    from uclens.commands.review import review

    run = _in_a_terminal(
        lambda terminal: review(projects, options.paths, terminal, yes=options.yes, model=options.model)
    )
    return _finish(run, as_json=options.json)


def _agent(projects: Projects, options: Namespace) -> int:
    from uclens.cli.splitting import standard_input
    from uclens.commands.agent import read_payload, run_agent

    payload = read_payload(standard_input() if options.payload == "-" else options.payload)
    result = _in_a_terminal(lambda terminal: run_agent(projects, payload, terminal, offline=options.offline))
    show_json(result.model_dump())
    return 130 if result.outcome == "cancelled" else int(result.status == "error")


def _request(projects: Projects, options: Namespace) -> int:
    from uclens.cli.splitting import request_command

    return _in_a_terminal(lambda terminal: request_command(projects, options, terminal))


def _reply(projects: Projects, options: Namespace) -> int:
    from uclens.cli.splitting import reply_command

    return _in_a_terminal(lambda terminal: reply_command(projects, options, terminal))


def _sync(projects: Projects, options: Namespace) -> int:
    from uclens.commands.sync import sync

    return _finish(_in_a_terminal(lambda terminal: sync(projects, options.paths, terminal)))


def _rename(projects: Projects, options: Namespace) -> int:
    from uclens.commands.rename import rename

    show(rename(projects.of_folder(options.paths[0]), options.old_id, options.new_id))
    return 0


def _results(projects: Projects, options: Namespace) -> int:
    from uclens.commands.results import record_results

    near = projects.of_folder(Path.cwd())
    recording = _in_a_terminal(
        lambda terminal: record_results(
            projects, options.paths, options.platform, near, terminal, options.commit, rerun=options.rerun
        )
    )
    _show_results(recording, as_json=options.json)
    return int(bool(recording.errors))


def _export(projects: Projects, options: Namespace) -> int:
    from uclens.commands.export import export

    show(export(projects, options.paths, absolute(options.output)).describe())
    return 0


def _test(projects: Projects, options: Namespace) -> int:
    from uclens.commands.run_tests import run_tests

    recording = _in_a_terminal(lambda terminal: run_tests(projects, options.paths, terminal, yes=options.yes))
    _show_results(recording, as_json=options.json)
    return int(bool(recording.errors or recording.has_failures))


def _check(projects: Projects, options: Namespace) -> int:
    from uclens.cli.findings import check_command

    return check_command(projects, options)


def _trace(projects: Projects, options: Namespace) -> int:
    from uclens.cli.tracing import trace_command

    return trace_command(projects, options)


def _show_results(recording: Recording, *, as_json: bool) -> None:
    show(results_report(recording), sys.stderr if as_json else sys.stdout)
    if as_json:
        show_json(recording.as_json())


_COMMANDS: dict[str, Callable[[Projects, Namespace], int]] = {
    "init": _init,
    "import": _import,
    "plan": _plan,
    "generate-bdd": _generate_bdd,
    "generate-code": _generate_code,
    "dev-gen-test": _generate_code,
    "review": _review,
    "agent": _agent,
    "request": _request,
    "reply": _reply,
    "sync": _sync,
    "approve": _approve,
    "rename": _rename,
    "results": _results,
    "export": _export,
    "test": _test,
    "check": _check,
    "trace": _trace,
}
