"""What is recorded of accepted code and tests: the ledger's rows, and a commit message to suggest."""

import re

from uclens.codegen.agent import Handover
from uclens.codegen.checks import tests_of
from uclens.codegen.task import CodeTask, load_synced, spec_version
from uclens.errors import InputError
from uclens.features.ledger_rows import row_status, with_code, with_tests
from uclens.formats.code_sites import Site
from uclens.formats.ledger import Ledger
from uclens.formats.reports.report import RunResult
from uclens.formats.text import one_line
from uclens.i18n import _

_DEFAULT_FORMAT = "{type}({ticket}): {summary}"
_PLACEHOLDER = re.compile(r"\{+([\w -]+)\}+|<([\w -]+)>")


def current_ledger(task: CodeTask) -> Ledger:
    """Refused if the scenarios are no longer those that the agent was shown."""
    feature, ledger = load_synced(task.ref)
    was, now = (
        {scenario.number: scenario.content for scenario in each.scenarios} for each in (task.feature, feature)
    )
    if any(now.get(number) != content for number, content in was.items()):
        message = _("conflict: {path} changed during the run")
        raise InputError(message.format(path=task.ref.project.relative(task.ref.feature_path)))
    return ledger


def tested(task: CodeTask, sites: list[Site]) -> dict[int, tuple[int, list[str]]]:
    """The implemented scenarios whose tests are for their present version, with their counts and classes."""
    return {
        number: tests_of(task, sites, number)
        for number, row in task.rows.items()
        if row_status(row) in ("GAP", "OK") and task.tested_versions(sites, number) == {spec_version(row)}
    }


def recorded(task: CodeTask, handover: Handover, result: RunResult) -> Ledger:
    """A `result` of `fail` is the whole command's, and so that of the use case's earlier tests too."""
    ledger, today = current_ledger(task), task.ref.provenance().today
    if task.is_code:
        return with_code(ledger, handover.entry_points, today)
    every = tested(task, handover.sites)
    tests = {n: found for n, found in every.items() if result != "not_run" or n in task.wanted}
    return with_tests(ledger, tests, result, today)


def commit_message(task: CodeTask, summary: str) -> str:
    kind, summary = "feat" if task.is_code else "test", summary or task.ref.use_case.name
    values = {
        "type": kind,
        "ticket": task.ref.prd.ticket,
        "uc": task.uc_id,
        "scope": task.ref.prd.ticket,
        "domain": task.ref.provenance().domain,
    } | dict.fromkeys(("summary", "description", "desc", "subject", "message", "title"), summary)

    def filled(match: re.Match[str]) -> str:
        words = re.split(r"[ _-]", (match[1] or match[2]).lower())
        return next((values[word] for word in words if word in values), match[0])

    # A map from kinds of change to formats arrives as `feature: …, test: …`.
    formats = re.split(r", (?=\w+: )", task.context.conventions.commit_format)
    if len(formats) > 1:
        formats = [
            next((pattern for pattern in formats if pattern.startswith(kind)), formats[0]).partition(": ")[2]
        ]
    return one_line(
        _PLACEHOLDER.sub(filled, formats[0] if _PLACEHOLDER.search(formats[0]) else _DEFAULT_FORMAT)
    )
