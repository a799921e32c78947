"""Lists all commands: their names and options in a terminal and in an editor, and what each may do.

It imports no command. A front door looks a row up, and calls its own function with the name in `handler`.
"""

import argparse
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from uclens.base.i18n import _


class Option(NamedTuple):
    """Describes a flag or an argument of the command line, as `argparse` is told of it."""

    name: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Command:
    """Describes one thing that a user can ask, as a row of the table."""

    handler: str
    terminal: str = ""
    """The command's name on the command line, or nothing if it is not offered there."""
    summary: str = ""
    options: list[Option] = field(default_factory=list)
    editor: str = ""
    """The command's name in an editor, after `uclens.`, or nothing if it is not offered there."""
    needs_trust: bool = True
    """Whether it writes, spends or runs something, and so is refused in a workspace that is not trusted."""
    needs_the_project: bool = True
    """Whether an editor first brings its view of the project's files up to date."""
    needs_the_code: bool = False
    """Whether an editor first reads the project's code again. Not every editor tells of changes there."""
    needs_tools: bool = False
    """Whether its model must be able to call tools, which an editor's own cannot."""


def groups() -> dict[str, list[Command]]:
    """Give the commands of the command line under the titles that its help has, in the user's language."""
    return {
        _("get started"): _to_get_started(),
        _("write scenarios"): _to_write_scenarios(),
        _("build and test"): _to_build_and_test(),
        _("see where things stand"): _to_see_where_things_stand(),
        _("for editors and assistants"): _for_editors_and_assistants(),
    }


def editor_commands() -> dict[str, Command]:
    """Give the commands that an editor can run, by their names there."""
    commands = [
        Command("choose_platform", editor="choosePlatform"),
        Command("update_all", editor="updateAll"),
        Command("rerun_failures", editor="rerunFailures"),
        Command("dismiss_finding", editor="dismissFinding"),
        Command("take_suggestion", editor="takeSuggestion"),
        Command("mark_reviewed", editor="markReviewed"),
        Command("waive", editor="waive"),
        Command("renew_waiver", editor="renewWaiver"),
        Command("answer", editor="answer"),
        Command("mark", editor="mark"),
        Command("cancel", editor="cancel", needs_trust=False, needs_the_project=False),
        Command("more", editor="more", needs_trust=False, needs_the_project=False),
        Command("open_file", editor="open", needs_trust=False, needs_the_project=False),
    ]
    for group in groups().values():
        commands += group
    return {command.editor: command for command in commands if command.editor}


def _to_get_started() -> list[Command]:
    importing = [
        *_flags("--yes"),
        _value("source", "FILE", _("a .docx file, a Confluence export or Markdown")),
        _value("--output", "PRD", _("the new .md file"), required=True),
        _switch("--offline", _("go by headings and lists, with no key and no network")),
    ]
    set_up = _("find the documents and the test runner, and write the settings")
    return [
        Command("init", "init", set_up, _flags("--yes"), "init"),
        Command("import_", "import", _("turn Word, HTML or free Markdown into a PRD"), importing, "import"),
    ]


def _to_write_scenarios() -> list[Command]:
    generating = [
        *_flags("--uc", "--platform", "--offline", "--batch", "--yes", "--force", "--model", "--json"),
        _prds(),
        _value("--jobs", "N", _("sub-agents at a time (8)"), type=_count),
        _value("--max-cost", "USD", _("send no request that could pass this total"), type=_dollars),
    ]
    ids = [
        _value("old_id", "OLD-ID", _("such as SHOP-12, SHOP-12-UC2 or SHOP-12-AC3")),
        _value("new_id", "NEW-ID", _("such as SHOP-40, UC7 or AC13")),
    ]
    plan = _("show the mode, the payloads and the estimated cost")
    generate = _("write or update a feature for each use case")
    sync = _("let ids, versions and ledgers catch up with manual edits")
    approve = _("accept the scenarios of one use case")
    syncing = [
        _switch("--retire", _("put away the features and ledgers of use cases that are gone")),
        _any_paths(),
    ]
    planning = [*_flags("--uc", "--platform", "--json"), _value("paths", "PRD", nargs=1)]
    return [
        Command("plan", "plan", plan, planning, "showPlan", needs_trust=False),
        Command("generate_bdd", "generate-bdd", generate, generating, "generateBdd"),
        Command("sync", "sync", sync, syncing, "sync", needs_the_code=True),
        Command("approve", "approve", approve, [*_flags("--platform", "--yes"), _subject()], "approve"),
        Command("rename", "rename", _("change a ticket, use case, criterion or rule's id everywhere"), ids),
    ]


def _to_build_and_test() -> list[Command]:
    coding = [
        *_flags("--platform", "--yes", "--verify", "--dry-run", "--model", "--json"),
        _subject(),
        # Known only so that it can be refused with the reason.
        _switch("--offline", argparse.SUPPRESS),
    ]
    reports = _("JUnit XML, Cucumber JSON or Messages, behave's JSON, or a sheet as .xlsx or .csv")
    recording = [
        *_flags("--platform", "--json"),
        _value("paths", "FILE", reports, nargs="+"),
        _value("--commit", "REF", _("the commit that the reports tested")),
        _switch("--rerun", _("replace earlier runs of the same tests")),
    ]
    exporting = [_value("--output", "FILE", _("the new .xlsx or .csv file"), required=True), _any_paths()]
    code = _("implement the scenarios of one use case")
    tests = _("write step definitions or tests for one use case")
    test = _("run the project's tests, and record their results")
    probe = _("show that the tests of passing scenarios can fail")
    probing = [
        *_flags("--uc", "--platform", "--yes", "--json"),
        _value(
            "subjects",
            "PATH|UC-ID",
            _("files, folders or use cases; by default the working folder"),
            nargs="*",
        ),
    ]
    linking = [
        *_flags("--uc", "--platform", "--yes", "--model", "--json"),
        _switch("--force", _("ask about every scenario again")),
        _any_paths(),
    ]
    link = _("find the existing tests that prove each scenario")
    results = _("record the results in test reports and testers' sheets")
    return [
        Command("generate_code", "generate-code", code, coding, "generateCode", needs_tools=True),
        Command("generate_tests", "dev-gen-test", tests, coding, "generateTests", needs_tools=True),
        Command(
            "test", "test", test, [*_flags("--yes", "--json"), _any_paths()], "test", needs_the_code=True
        ),
        Command("probe", "probe", probe, probing, "probe", needs_the_code=True),
        Command("link", "link", link, linking, "link", needs_the_code=True),
        Command("export", "export", _("write a sheet of test cases for manual testers"), exporting, "export"),
        Command("results", "results", results, recording, "results", needs_the_code=True),
    ]


def _to_see_where_things_stand() -> list[Command]:
    checking = [
        _switch("--strict", _("fail on warnings too")),
        _switch("--require-features", _("fail on a use case with no feature, or with offline drafts")),
        _switch("--require-passing", _("fail unless every requirement passes or is waived")),
        Option("--format", {"choices": ("text", "json", "github"), "default": "text"}),
        _any_paths(),
    ]
    tracing = [
        *_flags("--json"),
        _value("--html", "FILE", _("write one self-contained page")),
        _switch("--markdown", _("print a summary for a pull request")),
        _value("--since", "REF", _("the same, with what changed since this git branch or commit")),
        _any_paths(),
    ]
    review = _("find contradictions, gaps, false coverage and hollow tests")
    trace = _("show each use case's scenarios, code, tests and verdict")
    return [
        Command("check", "check", _("report what is wrong in PRDs, features and ledgers"), checking),
        Command("review", "review", review, [*_flags("--yes", "--model", "--json"), _prds()], "review"),
        Command("trace", "trace", trace, tracing, "livingReport", needs_trust=False),
    ]


def _for_editors_and_assistants() -> list[Command]:
    stdio = _switch("--stdio", _("talk over standard input and output, which is the default"))
    tasks = ("generate-bdd", "review", "link", "dev-gen-test")
    task = Option("--command", {"dest": "task", "choices": tasks, "default": "generate-bdd"})
    root = _value("--root", "FOLDER", _("the project; by default the working folder"))
    requesting = [*_flags("--uc", "--platform", "--force", "--json"), _prds(), task]
    replying = [
        *_flags("--json"),
        _value("handle", "HANDLE", _("as the request gave it")),
        _value("file", "FILE", _("the answer, or - for standard input")),
    ]
    payload = _value("payload", "PAYLOAD", _("JSON text, or - for standard input"))
    request = _("print the requests of a run, for another assistant to answer")
    return [
        Command("serve", "serve", _("run the language server"), [stdio]),
        Command("mcp", "mcp", _("serve tools to an assistant, over standard input and output"), [root]),
        Command("request", "request", request, requesting),
        Command("reply", "reply", _("check and file the answer to one request"), replying),
        Command("agent", "agent", _("run one sub-agent from a payload"), [*_flags("--offline"), payload]),
    ]


def _flags(*names: str) -> list[Option]:
    """Give some of the flags that several commands share."""
    use_case = _("only this use case, such as UC2; may be repeated")
    shared = (
        _value("--uc", "ID", use_case, action="append", default=[]),
        _value("--platform", "P", _("web, app, system, webview, app-ios or app-android")),
        _value("--model", "M", _("the model to ask")),
        _switch("--json", _("print one JSON value")),
        _switch("--offline", _("draft by rules from the PRD's own words, with no key and no network")),
        _switch("--batch", _("use the Message Batches API: half the price, and up to a day")),
        _switch("--yes", _("accept warnings and changes without asking")),
        _switch("--force", _("rewrite every generated scenario that no person has edited")),
        _switch("--verify", _("run the project's build or test command afterwards")),
        _switch("--dry-run", _("only show the changes")),
    )
    by_name = {option.name: option for option in shared}
    return [by_name[name] for name in names]


def _switch(name: str, words: str) -> Option:
    return Option(name, {"action": "store_true", "help": words})


def _value(name: str, placeholder: str, words: str | None = None, **details: Any) -> Option:
    return Option(name, {"metavar": placeholder, "help": words, **details})


def _any_paths() -> Option:
    return _value("paths", "PATH", _("files or folders; by default the working folder"), nargs="*")


def _prds() -> Option:
    return _value("paths", "PATH", _("a PRD, or a folder of them"), nargs="+")


def _subject() -> Option:
    return _value("subject", "UC-ID|FEATURE")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(_("expected a whole number above 0"))
    return int(text)


def _dollars(text: str) -> float:
    amount = float(text)
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError(_("expected an amount of 0 or more"))
    return amount
