"""Decides whether a scenario's link to a test still stands, and what the runs of linked tests add up to."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from uclens.base.i18n import _
from uclens.base.text import clean, digest, one_line
from uclens.features.feature import Scenario
from uclens.features.links import Link
from uclens.features.status import FeatureStatus
from uclens.results.definitions import SEPARATOR, Statement, TestDefinition
from uclens.results.facts import Result, Subject, short_wording
from uclens.results.runs import RecordedRun, Tested, combined

_TOKEN = re.compile(r"\w+|[^\w\s,;]")
_QUOTE_MARKS = str.maketrans("'`", '""')
_TRAILING_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//).*")
_CONTROL_FLOW = re.compile(
    r"\W*+(?:return|try|except|catch|rescue|(?:el|els|else )?if|unless"
    r"|for|foreach|while|with|switch|break|continue)\b"
)
_SHORTEST_QUOTE = 3
"""The fewest tokens that a quote may have, unless it is a whole statement."""


class TestFile:
    """A file's text, and the tests in it by their keys. Tests that have the same names share a key."""

    def __init__(self, text: str, definitions: Iterable[TestDefinition]) -> None:
        self.text = text
        self.tests: dict[str, list[TestDefinition]] = {}
        for definition in definitions:
            self.tests.setdefault(definition.key, []).append(definition)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.text)

    def statements_of(self, key: str) -> list[Statement]:
        statements: list[Statement] = []
        for definition in self.tests.get(key, ()):
            statements += definition.statements
        return statements


def file_of(key: str) -> str:
    """Return the path of the file that a test's key names."""
    return key.partition(SEPARATOR)[0]


def _tokens(code: str) -> str:
    """Reduce code to what a formatter leaves alone: its words and signs, each followed by a space."""
    return "".join(f"{token} " for token in _TOKEN.findall(clean(code).translate(_QUOTE_MARKS)))


def fingerprint_of(statement: Statement) -> str:
    return digest(_tokens(statement.text), 6)


def flow_of(statements: list[Statement]) -> str:
    """Fingerprint a test's branches, loops, returns and handlers, which decide if an assertion counts."""
    return digest("|".join(_tokens(own.text) for own in statements if _CONTROL_FLOW.match(own.text)), 4)


def quoted_statements(quote: str, statements: list[Statement]) -> list[Statement]:
    """Return every statement that a quote is in, or runs over. None, if the test has no such code."""
    texts = [_tokens(statement.text) for statement in statements]
    body, ends = " " + "".join(texts), list(accumulate(map(len, texts)))
    # A model may copy a line with its comment, which a statement does not have.
    for wanted in (_tokens(quote), _tokens(_TRAILING_COMMENT.sub("", quote))):
        if not wanted or (wanted.count(" ") < _SHORTEST_QUOTE and wanted not in texts):
            continue
        starts = [match.start() for match in re.finditer(f"(?= {re.escape(wanted)})", body)]
        if found := [
            statement
            for statement, text, end in zip(statements, texts, ends, strict=True)
            if any(start < end and end - len(text) < start + len(wanted) for start in starts)
        ]:
            return found
    return []


def scenario_fingerprint(status: FeatureStatus, scenario: Scenario) -> str:
    """Fingerprint a scenario's text together with what its requirements say today."""
    return digest(scenario.content + short_wording(status, scenario), 6)


class LinkState(NamedTuple):
    """A link as it stands today."""

    link: Link
    comment: int
    """The line of its comment in the feature."""
    lapse: Literal["", "damaged", "scenario", "gone", "assertion"]
    line: int | None = None
    """The line in the test's file: that of the assertion, else that of the test, else None."""

    @property
    def place(self) -> str:
        """The test's file, and the line there if it has one."""
        return file_of(self.link.test) + ("" if self.line is None else f":{self.line + 1}")

    def stands_as(self, *relations: str) -> bool:
        return not self.lapse and self.link.relation in relations

    @property
    def needs_renewing(self) -> bool:
        return bool(self.lapse) and self.link.relation != "unrelated"

    def why_lapsed(self) -> str:
        causes = {
            "damaged": _("A link's comment cannot be read; link the tests again (`uclens link`)."),
            "scenario": _(
                "It or its requirement changed since “{test}” was linked; link again (`uclens link`)."
            ),
            "gone": _("Its linked test “{test}” is gone; run the tests (`uclens test`), and link again."),
            "assertion": _(
                "The assertion of “{test}” changed; run the tests (`uclens test`), and link again."
            ),
        }
        return causes[self.lapse].format(test=one_line(self.link.test))

    def as_json(self) -> dict[str, Any]:
        link = self.link
        known = {"test": link.test, "relation": link.relation, "quote": link.quote, "note": link.note or None}
        return known | {"place": self.place, "lapsed": self.lapse or None}


def link_states(
    status: FeatureStatus, scenario: Scenario, read: Callable[[str], TestFile]
) -> list[LinkState]:
    """Check each of a scenario's links against today's texts. `read` gives a file by its path."""
    fingerprint = scenario_fingerprint(status, scenario)
    return [
        _state_of(link, comment, fingerprint, read(file_of(link.test)))
        if link.test
        else LinkState(link, comment, "damaged")
        for comment, link in scenario.links
    ]


def _state_of(link: Link, comment: int, scenario: str, file: TestFile) -> LinkState:
    if link.test not in file.tests:
        return LinkState(link, comment, "gone")
    title = file.tests[link.test][0].line
    if link.scenario != scenario:
        return LinkState(link, comment, "scenario", title)
    statements = file.statements_of(link.test)
    fingerprints = list(map(fingerprint_of, statements))
    is_quoted = link.statements and not Counter(link.statements) - Counter(fingerprints)
    if not is_quoted or link.flow != flow_of(statements):
        return LinkState(link, comment, "assertion", title)
    return LinkState(link, comment, "", statements[fingerprints.index(link.statements[0])].line)


def runs_of_test(key: str, file: TestFile, runs: Iterable[RecordedRun]) -> list[tuple[RecordedRun, Tested]]:
    """List the runs of one test, each with its outcomes there.

    Features are no part of the code's fingerprint, so a run of a hand-written one counts only for its text.
    """
    found = []
    for run in runs:
        if (tests := run.by_source.get(key)) and run.written.get(file_of(key)) in (None, file.fingerprint):
            found.append((run, Tested(Subject(), tests, run.is_too_old)))
    return found


def linked_result(
    own: Result | None, linked: dict[LinkState, Result | None], *, is_whole: bool, is_tagged: bool
) -> Result | None:
    """Combine the result of a scenario's own tests on some code with those of its linked tests there.

    Any failure counts. A pass through links needs every proving test to have passed, and `is_whole`: that
    no link that proved or contradicted has lapsed. Otherwise the links give at most a partial pass.
    """
    ran = [result for result in (own, *linked.values()) if result]
    if failures := [result for result in ran if result.outcome == "fail"]:
        return failures[0]
    proofs = {state: result for state, result in linked.items() if state.link.relation == "proves"}
    for state, result in proofs.items() if ran else ():
        if result is None or result.outcome != "pass":
            message = _("Its linked test “{test}” was skipped, or is in no report; make it run.")
            return replace(ran[0], outcome="not_run", note=message.format(test=state.link.test))
    # Untagged, a scenario that did not run is one whose steps nobody has defined.
    if own and (own.outcome == "pass" or is_tagged):
        return own
    passes = [result for result in linked.values() if result and result.outcome == "pass"]
    return replace(passes[-1], is_partial=not (proofs and is_whole)) if passes else own


def result_of_test(runs: list[tuple[RecordedRun, Tested]], key: str) -> Result | None:
    """Combine the runs of one linked test on one state of the code. A failure names the test."""
    result = combined([(run, tested) for run, tested in runs if not tested.is_too_old])
    if result is None or result.outcome != "fail":
        return result
    # A report that names no files does not tell which of two namesakes failed.
    names, own = {key: None}, key.removeprefix(file_of(key))
    for failure in filter(None, (tested.failure for _run, tested in runs)):
        names |= dict.fromkeys(
            other for other in failure.sources if other.removeprefix(file_of(other)) == own
        )
    note = ": ".join(filter(None, (" | ".join(names), result.note)))
    return replace(result, note=note, step="", step_index=None)
