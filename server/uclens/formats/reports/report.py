"""What a runner's report says, whichever runner wrote it."""

import re
from collections.abc import Callable, Iterable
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
    """A test, a scenario, or a row of an outline."""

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
    suite: str = ""
    """Its test suite and browser, as far as the report names them."""
    is_flaky: bool = False
    """The report says that it failed, and was tried again."""


@dataclass(frozen=True)
class Report:
    """The tests of one report, in the order that they ran."""

    tests: list[ReportedTest]
    started: float | None = None
    """When the run began, if the report tells with a time zone."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """What its tests were given, besides the secrets in our own environment."""

    def without_secrets(self, secrets: tuple[str, ...]) -> "Report":
        """Shorten and mask each message. The names stay, to be matched; `masking` is for them."""
        tests = [
            replace(test, message=short_message(test.message, secrets)) if test.message else test
            for test in self.tests
        ]
        return Report(tests, self.started, secrets)

    def masking(self) -> Callable[[str], str]:
        """Give a way to make a name fit to show. One look at them all spares most reports a look at each."""
        names = "\n".join({one_line(name) for own in self.tests for name in (own.name, own.group, own.suite)})
        is_clean = masked(names, self.secrets) == names
        return one_line if is_clean else lambda name: masked(one_line(name), self.secrets)


def with_steps(test: ReportedTest, steps: list[ReportedStep]) -> ReportedTest:
    """Give a test the result of its steps and hooks. A hook can fail it, and has no other say."""
    own = [step for step in steps if step.text]
    failures = [step for step in steps if step.status in _FAILED]
    has_passed = {step.status for step in own} == {"passed"}
    return replace(
        test,
        result="fail" if failures else "pass" if has_passed else "not_run",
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
