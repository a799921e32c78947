"""The command line's commands and flags, and its help."""

import argparse
import math

from uclens import __version__
from uclens.i18n import _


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
    commands = _Commands(parser)
    _to_get_started(commands)
    _to_write_scenarios(commands)
    _to_build_and_test(commands)
    _to_see_where_things_stand(commands)
    _for_editors_and_assistants(commands)
    parser.epilog = _in_groups(commands.summaries)
    return parser


class _Commands:
    """Adds commands to a parser, with the flags that several of them share."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._commands = parser.add_subparsers(
            dest="command", required=True, metavar="COMMAND", prog="uclens", help=argparse.SUPPRESS
        )
        self.summaries: dict[str, str] = {}

    def add(self, name: str, summary: str, *flags: str) -> argparse.ArgumentParser:
        self.summaries[name] = summary
        command = self._commands.add_parser(name, description=summary, allow_abbrev=False)
        for flag in (*flags, "--verbose"):
            _add_flag(command, flag)
        return command


def _add_flag(command: argparse.ArgumentParser, flag: str) -> None:
    if flag == "--uc":
        words = _("only this use case, such as UC2; may be repeated")
        command.add_argument(flag, action="append", default=[], metavar="ID", help=words)
    elif flag == "--platform":
        command.add_argument(flag, metavar="P", help=_("web, app, system, webview, app-ios or app-android"))
    elif flag == "--model":
        command.add_argument(flag, metavar="M", help=_("the model to ask"))
    else:
        command.add_argument(flag, action="store_true", help=_switches()[flag])


def _switches() -> dict[str, str]:
    return {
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


def _add_optional_paths(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "paths", nargs="*", metavar="PATH", help=_("files or folders; by default the working folder")
    )


def _to_get_started(commands: _Commands) -> None:
    commands.add("init", _("find the documents and the test runner, and write the settings"), "--yes")
    imported = commands.add("import", _("turn Word, HTML or free Markdown into a PRD"), "--yes")
    imported.add_argument("source", metavar="FILE", help=_("a .docx file, a Confluence export or Markdown"))
    imported.add_argument("--output", required=True, metavar="PRD", help=_("the new .md file"))
    imported.add_argument(
        "--offline", action="store_true", help=_("go by headings and lists, with no key and no network")
    )


def _to_write_scenarios(commands: _Commands) -> None:
    plan = commands.add(
        "plan", _("show the mode, the payloads and the estimated cost"), "--uc", "--platform", "--json"
    )
    plan.add_argument("prd", metavar="PRD")
    flags = ("--uc", "--platform", "--offline", "--batch", "--yes", "--force", "--model", "--json")
    bdd = commands.add("generate-bdd", _("write or update a feature for each use case"), *flags)
    bdd.add_argument("paths", nargs="+", metavar="PATH", help=_("a PRD, or a folder of them"))
    bdd.add_argument("--jobs", type=_count, metavar="N", help=_("sub-agents at a time (8)"))
    bdd.add_argument(
        "--max-cost", type=_dollars, metavar="USD", help=_("send no request that could pass this total")
    )
    sync = commands.add("sync", _("let ids, versions and ledgers catch up with manual edits"))
    _add_optional_paths(sync)
    approve = commands.add("approve", _("accept the scenarios of one use case"), "--platform", "--yes")
    approve.add_argument("subject", metavar="UC-ID|FEATURE")
    rename = commands.add("rename", _("change a ticket, use case, criterion or rule's id everywhere"))
    rename.add_argument("old_id", metavar="OLD-ID", help=_("such as SHOP-12, SHOP-12-UC2 or SHOP-12-AC3"))
    rename.add_argument("new_id", metavar="NEW-ID", help=_("such as SHOP-40, UC7 or AC13"))


def _to_build_and_test(commands: _Commands) -> None:
    for name, summary in (
        ("generate-code", _("implement the scenarios of one use case")),
        ("dev-gen-test", _("write tests for the implemented scenarios of one use case")),
    ):
        sub = commands.add(name, summary, "--platform", "--yes", "--verify", "--dry-run", "--model", "--json")
        sub.add_argument("subject", metavar="UC-ID|FEATURE")
        # Known only so that it can be refused with the reason.
        sub.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    test = commands.add("test", _("run the project's tests, and record their results"), "--yes", "--json")
    _add_optional_paths(test)
    export = commands.add("export", _("write a sheet of test cases for manual testers"))
    export.add_argument("--output", required=True, metavar="FILE", help=_("the new .xlsx or .csv file"))
    _add_optional_paths(export)
    results = commands.add(
        "results", _("record the results in test reports and testers' sheets"), "--platform", "--json"
    )
    results.add_argument(
        "paths",
        nargs="+",
        metavar="FILE",
        help=_("JUnit XML, Cucumber JSON or Messages, behave's JSON, or a sheet as .xlsx or .csv"),
    )
    results.add_argument("--commit", metavar="REF", help=_("the commit that the reports tested"))
    results.add_argument("--rerun", action="store_true", help=_("replace earlier runs of the same tests"))


def _to_see_where_things_stand(commands: _Commands) -> None:
    check = commands.add(
        "check",
        _("report what is wrong in PRDs, features and ledgers"),
        "--strict",
        "--require-features",
        "--require-passing",
    )
    check.add_argument("--format", choices=("text", "json", "github"), default="text")
    _add_optional_paths(check)
    review = commands.add(
        "review", _("find contradictions, gaps and false claims of coverage"), "--yes", "--model", "--json"
    )
    review.add_argument("paths", nargs="+", metavar="PATH", help=_("a PRD, or a folder of them"))
    trace = commands.add("trace", _("show each use case's scenarios, code, tests and verdict"), "--json")
    trace.add_argument("--html", metavar="FILE", help=_("write one self-contained page"))
    trace.add_argument("--markdown", action="store_true", help=_("print a summary for a pull request"))
    trace.add_argument(
        "--since", metavar="REF", help=_("the same, with what changed since this git branch or commit")
    )
    _add_optional_paths(trace)


def _for_editors_and_assistants(commands: _Commands) -> None:
    commands.add("serve", _("run the language server"), "--stdio")
    summary = _("print the requests of a run, for another assistant to answer")
    request = commands.add("request", summary, "--uc", "--platform", "--force", "--json")
    request.add_argument("paths", nargs="+", metavar="PATH", help=_("a PRD, or a folder of them"))
    request.add_argument("--command", dest="task", choices=("generate-bdd", "review"), default="generate-bdd")
    reply = commands.add("reply", _("check and file the answer to one request"), "--json")
    reply.add_argument("handle", metavar="HANDLE", help=_("as the request gave it"))
    reply.add_argument("file", metavar="FILE", help=_("the answer, or - for standard input"))
    commands.add("mcp", _("serve tools to an assistant, over standard input and output"))
    agent = commands.add("agent", _("run one sub-agent from a payload"), "--offline")
    agent.add_argument("payload", metavar="PAYLOAD", help=_("JSON text, or - for standard input"))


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


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(_("expected a whole number above 0"))
    return int(text)


def _dollars(text: str) -> float:
    amount = float(text)
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError(_("expected an amount of 0 or more"))
    return amount
