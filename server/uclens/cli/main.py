"""The command line's arguments. Commands are imported late, so that `serve` starts fast."""

import argparse
import gc
import logging
import math
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from uclens import __version__
from uclens.cli.output import (
    TerminalLog,
    keep_every_letter,
    show,
    stand_in_for_closed_streams,
    while_it_is_read,
)
from uclens.errors import InputError
from uclens.i18n import _, terminal_language, use_language
from uclens.log import logging_to


def main(arguments: Sequence[str] | None = None) -> int:
    use_language(terminal_language())
    stand_in_for_closed_streams()
    keep_every_letter()
    try:
        return _run(_parse(arguments))
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
    except MemoryError:
        cause = _("out of memory")
    show(f"uclens: {cause}", sys.stderr)
    return 2


def _run(options: argparse.Namespace) -> int:
    if options.command == "serve":
        # The imports' garbage is young. Full collections would delay the first lens.
        gc.set_threshold(20_000, 1_000_000)
        from uclens.lsp.server import serve

        return serve(verbose=options.verbose)
    if options.command == "mcp":
        from uclens.mcp.server import serve as serve_tools

        with logging_to(logging.StreamHandler()) if options.verbose else nullcontext():
            return serve_tools()
    # What a command reads stays in use to its end, so frequent collections would only look it over again.
    gc.set_threshold(100_000, 50, 50)
    try:
        from uclens.cli.commands import run_command

        with logging_to(TerminalLog()) if options.verbose else nullcontext():
            return run_command(options)
    except KeyboardInterrupt:
        return 130


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    try:
        return build_parser().parse_args(arguments)
    except SystemExit:
        # argparse leaves its help in the buffer.
        with while_it_is_read(sys.stdout):
            sys.stdout.flush()
        raise


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(_("expected a whole number above 0"))
    return int(text)


def _dollars(text: str) -> float:
    amount = float(text)
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError(_("expected an amount of 0 or more"))
    return amount


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="uclens",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description=_("Turns the use cases of a Markdown PRD into traceable Gherkin."),
        add_help=False,
        allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    # The usage line has these two, and the help has to fit one screen.
    parser.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
    parser.add_argument(
        "--version", action="version", version=f"uclens {__version__}", help=argparse.SUPPRESS
    )
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", prog="uclens", help=argparse.SUPPRESS
    )
    summaries = {}

    def command(name: str, summary: str, *flags: str) -> argparse.ArgumentParser:
        summaries[name] = summary
        sub = commands.add_parser(name, description=summary, allow_abbrev=False)
        for flag in (*flags, "--verbose"):
            if flag == "--uc":
                sub.add_argument(
                    flag,
                    action="append",
                    default=[],
                    metavar="ID",
                    help=_("only this use case, such as UC2; may be repeated"),
                )
            elif flag in values:
                sub.add_argument(flag, metavar=flag[2].upper(), help=values[flag])
            else:
                sub.add_argument(flag, action="store_true", help=switches[flag])
        return sub

    values = {
        "--platform": _("web, app, system, webview, app-ios or app-android"),
        "--model": _("the model to ask"),
    }
    switches = {
        "--stdio": _("talk over standard input and output, which is the default"),
        "--verbose": _("log what is read, asked and written; never a key or a document's text"),
        "--json": _("print one JSON value"),
        "--offline": _("draft by rules from the PRD's own words, with no key and no network"),
        "--batch": _("use the Message Batches API: half the price, and up to a day"),
        "--yes": _("accept warnings and changes without asking"),
        "--force": _("rewrite every generated scenario that no person has edited"),
        "--verify": _("run the project's build or test command afterwards"),
        "--dry-run": _("only show the changes"),
        "--strict": _("fail on warnings too"),
        "--require-features": _("fail on a use case with no feature, or with offline drafts"),
        "--require-passing": _("fail unless every requirement passes or is waived"),
    }
    paths = _("a PRD, or a folder of them")
    command("serve", _("run the language server"), "--stdio")
    command("init", _("find the documents and the test runner, and write the settings"), "--yes")
    imported = command("import", _("turn Word, HTML or free Markdown into a PRD"), "--yes")
    imported.add_argument("source", metavar="FILE", help=_("a .docx file, a Confluence export or Markdown"))
    imported.add_argument("--output", required=True, metavar="PRD", help=_("the new .md file"))
    imported.add_argument(
        "--offline", action="store_true", help=_("go by headings and lists, with no key and no network")
    )
    plan = command(
        "plan", _("show the mode, the payloads and the estimated cost"), "--uc", "--platform", "--json"
    )
    plan.add_argument("prd", metavar="PRD")
    flags = ("--uc", "--platform", "--offline", "--batch", "--yes", "--force", "--model", "--json")
    bdd = command("generate-bdd", _("write or update a feature for each use case"), *flags)
    bdd.add_argument("paths", nargs="+", metavar="PATH", help=paths)
    bdd.add_argument("--jobs", type=_count, metavar="N", help=_("sub-agents at a time (8)"))
    bdd.add_argument(
        "--max-cost", type=_dollars, metavar="USD", help=_("send no request that could pass this total")
    )
    for name, summary in (
        ("generate-code", _("implement the scenarios of one use case")),
        ("dev-gen-test", _("write tests for the implemented scenarios of one use case")),
    ):
        sub = command(name, summary, "--platform", "--yes", "--verify", "--dry-run", "--model", "--json")
        sub.add_argument("subject", metavar="UC-ID|FEATURE")
        # Known only so that it can be refused with the reason.
        sub.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    review = command(
        "review", _("find contradictions, gaps and false claims of coverage"), "--yes", "--model", "--json"
    )
    review.add_argument("paths", nargs="+", metavar="PATH", help=paths)
    summary = _("print the requests of a run, for another assistant to answer")
    request = command("request", summary, "--uc", "--platform", "--force", "--json")
    request.add_argument("paths", nargs="+", metavar="PATH", help=paths)
    request.add_argument("--command", dest="task", choices=("generate-bdd", "review"), default="generate-bdd")
    reply = command("reply", _("check and file the answer to one request"), "--json")
    reply.add_argument("handle", metavar="HANDLE", help=_("as the request gave it"))
    reply.add_argument("file", metavar="FILE", help=_("the answer, or - for standard input"))
    command("mcp", _("serve tools to an assistant, over standard input and output"))
    agent = command("agent", _("run one sub-agent from a payload"), "--offline")
    agent.add_argument("payload", metavar="PAYLOAD", help=_("JSON text, or - for standard input"))
    sync = command("sync", _("let ids, versions and ledgers catch up with manual edits"))
    approve = command("approve", _("accept the scenarios of one use case"), "--platform", "--yes")
    approve.add_argument("subject", metavar="UC-ID|FEATURE")
    rename = command("rename", _("change a ticket, use case, criterion or rule's id everywhere"))
    rename.add_argument("old_id", metavar="OLD-ID", help=_("such as SHOP-12, SHOP-12-UC2 or SHOP-12-AC3"))
    rename.add_argument("new_id", metavar="NEW-ID", help=_("such as SHOP-40, UC7 or AC13"))
    check = command(
        "check",
        _("report what is wrong in PRDs, features and ledgers"),
        "--strict",
        "--require-features",
        "--require-passing",
    )
    check.add_argument("--format", choices=("text", "json", "github"), default="text")
    trace = command("trace", _("show each use case's scenarios, code, tests and verdict"), "--json")
    trace.add_argument("--html", metavar="FILE", help=_("write one self-contained page"))
    trace.add_argument("--markdown", action="store_true", help=_("print a summary for a pull request"))
    trace.add_argument(
        "--since", metavar="REF", help=_("the same, with what changed since this git branch or commit")
    )
    results = command(
        "results", _("record the results in test reports and testers' sheets"), "--platform", "--json"
    )
    results.add_argument(
        "paths",
        nargs="+",
        metavar="FILE",
        help=_("JUnit XML, Cucumber JSON or Messages, behave's JSON, or a sheet as .xlsx or .csv"),
    )
    test = command("test", _("run the project's tests, and record their results"), "--yes", "--json")
    export = command("export", _("write a sheet of test cases for manual testers"))
    export.add_argument("--output", required=True, metavar="FILE", help=_("the new .xlsx or .csv file"))
    for sub in (sync, test, export, check, trace):
        sub.add_argument(
            "paths", nargs="*", metavar="PATH", help=_("files or folders; by default the working folder")
        )
    parser.epilog = _in_groups(summaries)
    return parser


def _in_groups(summaries: dict[str, str]) -> str:
    groups = {
        _("get started"): ("init", "import"),
        _("write scenarios"): ("plan", "generate-bdd", "sync", "approve", "rename"),
        _("build and test"): ("generate-code", "dev-gen-test", "test", "export", "results"),
        _("see where things stand"): ("check", "review", "trace"),
    }
    lines = []
    for title, names in groups.items():
        lines += [f"{title}:", *(f"  {name:<15}{summaries[name]}" for name in names)]
    # People seldom type these, and the help has to fit one screen.
    return "\n".join([*lines, _("for editors and assistants") + ": serve, mcp, request, reply, agent"])
