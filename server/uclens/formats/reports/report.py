"""What a runner's report says, whichever runner wrote it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from uclens.formats.secrets import masked
from uclens.formats.text import TERMINAL_COLOURS, one_line

RunResult = Literal["pass", "fail", "not_run"]

MAX_REPORT_MB = 200
"""A report may hold screenshots."""
MAX_ELEMENTS = 5_000_000
"""Of XML, or values of JSON."""

_FAILED = ("failed", "error", "ambiguous", "hook_error", "cleanup_error")
_LONGEST_MESSAGE = 300
_LONGEST_MASKED = 20_000
"""Far enough past the end of a message that no secret is cut in two before it."""
_STACK_FRAME = re.compile(r'\s*(?:at \S|File ".*", line \d|Traceback \(|Failing step: |Location: )')


class BrokenReport(Exception):
    """The text is no whole report. The message says why."""


class ReportedStep(NamedTuple):
    """A step or, with no text, a hook."""

    text: str
    status: str
    """In the runner's own word, in lower case."""
    message: str = ""


@dataclass(frozen=True)
class ReportedTest:
    """One attempt at a test, a scenario, or a row of an outline."""

    name: str
    result: RunResult
    group: str = ""
    """Its feature's name, or its class."""
    file: str = ""
    labels: tuple[str, ...] = ()
    """Tags, comments and properties, in which there may be a scenario's id."""
    steps: tuple[str, ...] | None = None
    """Without their keywords. None where the report has none."""
    may_lack_steps: bool = False
    """pytest-bdd leaves out an undefined step and all after it, and shows the rest as passed."""
    failed_step: int | None = None
    """An index into `steps`."""
    message: str = ""
    """Whole, until `Report.without_secrets` shortens it."""
    place: str = ""
    """Tells apart the tests of one name that are no retries of each other."""


@dataclass(frozen=True)
class Report:
    """The tests of one report, in the order that they ran."""

    tests: list[ReportedTest]
    started: float | None = None
    """The latest moment at which the run may have begun, if the report tells."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """What its tests were given, besides the secrets in our own environment."""

    def without_secrets(self, secrets: tuple[str, ...]) -> "Report":
        """Shorten and mask each message. The names stay, to be matched; `label_of` masks one to show."""
        tests = [
            replace(test, message=short_message(test.message, secrets)) if test.message else test
            for test in self.tests
        ]
        return Report(tests, self.started, secrets)

    def label_of(self, test: ReportedTest) -> str:
        return masked(one_line(" › ".join(filter(None, (test.group, test.name)))), self.secrets)


def result_of(statuses: Iterable[str]) -> RunResult:
    """Skipped, pending and undefined steps are neither passes nor failures."""
    found = set(statuses)
    if found.intersection(_FAILED):
        return "fail"
    return "pass" if found == {"passed"} else "not_run"


def with_steps(test: ReportedTest, steps: list[ReportedStep]) -> ReportedTest:
    """The test with the result that its steps and hooks give it."""
    own = [step for step in steps if step.text]
    failures = [step for step in steps if step.status in _FAILED]
    result = result_of(step.status for step in steps)
    return replace(
        test,
        result=result if own or result == "fail" else "not_run",
        steps=tuple(step.text for step in own),
        failed_step=own.index(failures[0]) if failures and failures[0].text else None,
        message=failures[0].message if failures else "",
    )


def short_message(text: str, secrets: Iterable[str] = ()) -> str:
    """What went wrong, without the stack and without secrets. pytest marks those lines with an E."""
    lines = TERMINAL_COLOURS.sub("", text).split("\n")
    marked = [line[1:] for line in lines if line.startswith("E  ")]
    told = " ".join(marked or (line for line in lines if not _STACK_FRAME.match(line)))
    said = one_line(masked(told.strip()[:_LONGEST_MASKED], secrets))
    return said if len(said) <= _LONGEST_MESSAGE else said[: _LONGEST_MESSAGE - 1] + "…"
