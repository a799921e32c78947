"""Reads a runner's report, known by its content: JUnit XML, Cucumber JSON or Messages, or behave's JSON."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from io import BytesIO
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from pydantic import BaseModel, TypeAdapter, ValidationError

from uclens.base.i18n import _
from uclens.base.packages import Unreadable, XmlBudget, too_many_elements
from uclens.base.secrets import masked
from uclens.base.text import TERMINAL_COLOURS, one_line
from uclens.features.slim import id_comment_in
from uclens.results.facts import RunResult

MAX_REPORT_MB = 200
"""The size of the largest report that is read. It is generous, as a report may hold screenshots."""
MAX_ELEMENTS = 5_000_000
"""The most XML elements, or JSON values, that a report may have."""

_FAILED = ("failed", "error", "ambiguous", "hook_error", "cleanup_error")
_LONGEST_MESSAGE = 300
_LONGEST_MASKED = 20_000
"""How much of a message is masked.

It is far enough past the part that is kept to cut no secret there in two.
"""
_STACK_FRAME = re.compile(r'\s*(?:at \S|File ".*", line \d|Traceback \(|Failing step: |Location: )')
_STATUS = "passed|failed|skipped|undefined|pending|ambiguous|untested|error|hook_error"
# Cucumber and behave list a scenario's steps in its output.
_STEP_LINE = re.compile(rf"(?P<step>.*[^. ])(?:\.*+ )?\.\.++ ?(?P<status>{_STATUS})(?: in [\d.]+s)?")
_KEYWORD = re.compile(r"(?:Given|When|Then|And|But|Biết|Cho|Khi|Thì|Và|Nhưng|\*) ")
_UNDEFINED = re.compile(r"StepDefinitionNotFoundError|UndefinedStepException|PendingException")
_NOT_RUN = ("skipped", "untested", "notrun", "disabled", "pending", "undefined", "todo")
_LONGEST_STEP = 2000
_MOST_BLOCKS = 50
_NODE_FAILURES = re.compile(rb"<!-- fail (\d{1,9}) -->")
Envelope = dict[str, Any]


class ReportedStep(NamedTuple):
    """A step or, with no text, a hook."""

    text: str
    status: str
    """How the step ended, in the runner's own word, in lower case."""
    message: str = ""


@dataclass(frozen=True)
class ReportedTest:
    """A test, a scenario, or a row of an outline."""

    name: str
    result: RunResult
    group: str = ""
    """The name of the test's feature, or of its class."""
    file: str = ""
    labels: tuple[str, ...] = ()
    """The test's tags, comments and properties, in which there may be a scenario's id."""
    steps: tuple[str, ...] | None = None
    """The steps without their keywords, or None where the report has none."""
    may_lack_steps: bool = False
    """Whether steps may be missing, as in a report of pytest-bdd.

    That runner leaves out an undefined step and all after it, and shows the rest as passed.
    """
    failed_step: int | None = None
    """The index in `steps` of the step that failed."""
    has_an_error: bool = False
    """Whether the report says that the step raised an error, and not a failed assertion. behave's do."""
    message: str = ""
    """The failure's message, which is whole until `Report.without_secrets` shortens it."""
    suite: str = ""
    """The test's suite and browser, as far as the report names them."""
    blocks: tuple[str, ...] = ()
    """The names of the suites around it, the outermost first."""
    is_flaky: bool = False
    """Whether the report says that the test failed, and was tried again."""
    is_unwritten: bool = False
    """Whether a step of it is undefined or pending, for which most runners exit with an error."""


@dataclass(frozen=True)
class Report:
    """The tests of one report, in the order that they ran."""

    tests: list[ReportedTest]
    started: float | None = None
    """When the run began, if the report tells with a time zone."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The secrets that the tests were given, besides those in our own environment."""
    unlisted_failures: int = 0
    """How many failures it counts and does not list, as node:test does for a test that has subtests."""

    def without_secrets(self, secrets: tuple[str, ...]) -> "Report":
        """Return the report with each failure message shortened and its secrets masked.

        Test names are unchanged, since matching needs them; `masking` masks them afterwards.
        """
        tests = [
            replace(test, message=short_message(test.message, secrets)) if test.message else test
            for test in self.tests
        ]
        return replace(self, tests=tests, secrets=secrets)

    def masking(self) -> Callable[[str], str]:
        """Return a function that puts a test, group or suite name on one line and masks its secrets.

        All names are scanned together first. Most reports have no secret, and the function then skips
        masking.
        """
        distinct: set[str] = set()
        for test in self.tests:
            distinct.update((one_line(test.name), one_line(test.group), one_line(test.suite)))
        names = "\n".join(distinct)
        is_clean = masked(names, self.secrets) == names
        return one_line if is_clean else lambda name: masked(one_line(name), self.secrets)


def with_steps(test: ReportedTest, steps: list[ReportedStep]) -> ReportedTest:
    """Return the test with its steps, and with the result that its steps and hooks give it.

    It fails if any step or hook failed, passes if all its steps passed, and otherwise has not run.
    """
    own = [step for step in steps if step.text]
    failures = [step for step in steps if step.status in _FAILED]
    has_passed = {step.status for step in own} == {"passed"}
    return replace(
        test,
        result="fail" if failures else "pass" if has_passed else "not_run",
        steps=tuple(step.text for step in own),
        failed_step=own.index(failures[0]) if failures and failures[0].text else None,
        has_an_error=bool(failures) and failures[0].status == "error",
        message=failures[0].message if failures else "",
        is_unwritten=any(step.status in ("undefined", "pending") for step in steps),
    )


def short_message(text: str, secrets: Iterable[str] = ()) -> str:
    """Shorten a failure's message to what went wrong, without the stack and without secrets.

    Where pytest has marked lines with an E, only those are kept.
    """
    lines = TERMINAL_COLOURS.sub("", text).split("\n")
    marked = [line[1:] for line in lines if line.startswith("E  ")]
    told = " ".join(marked or (line for line in lines if not _STACK_FRAME.match(line)))
    said = one_line(masked(told.strip()[:_LONGEST_MASKED], secrets))
    return said if len(said) <= _LONGEST_MESSAGE else said[: _LONGEST_MESSAGE - 1] + "…"


def read_junit(data: bytes) -> Report:
    try:
        XmlBudget(MAX_ELEMENTS).spend(data)
        root = fromstring(data)
    except (ParseError, LookupError, ValueError) as error:
        raise Unreadable(_("the XML is cut off or malformed: {cause}").format(cause=error)) from None
    if root.tag not in ("testsuites", "testsuite"):
        raise Unreadable(_("the XML is no JUnit report: it has no testsuite"))
    suites = list(dict.fromkeys((root, *root.iter("testsuite"))))
    tests = []
    blocks: dict[Element, tuple[str, ...]] = {
        root: (root.get("name", ""),) if root.tag == "testsuite" else ()
    }
    for suite in suites:
        around = blocks.get(suite, ())
        for inner in suite.findall("testsuite"):
            blocks[inner] = (*around[-_MOST_BLOCKS:], inner.get("name", ""))
        # Only Playwright gives its root an id. Where others name the machine, it names the browser.
        name = f"{suite.get('name', '')} {suite.get('hostname', '') if 'id' in root.attrib else ''}".strip()
        tests += [_case_of(case, suite, name, around) for case in suite.findall("testcase")]
        if _problem(suite) is not None:
            tests.append(ReportedTest(name, "fail", message=_message(suite), suite=name))
    counted = _NODE_FAILURES.search(data[-1000:])
    listed = sum(test.result == "fail" for test in tests)
    unlisted = max(0, int(counted[1]) - listed) if counted else 0
    if unlisted and not listed:
        tests.append(ReportedTest("node:test", "fail", suite="node:test"))
    times = (_instant(suite.get("timestamp", "")) for suite in suites)
    return Report(tests, min(filter(None, times), default=None), unlisted_failures=unlisted)


def _instant(timestamp: str) -> float | None:
    """Convert an ISO timestamp to seconds since the epoch.

    Return None if it is invalid or has no time zone, since it could then be either local time or UTC.
    """
    try:
        moment = datetime.fromisoformat(timestamp)
        return moment.timestamp() if moment.tzinfo else None
    except (ValueError, OverflowError, OSError):
        return None


def _case_of(case: Element, suite: Element, suite_name: str, blocks: tuple[str, ...]) -> ReportedTest:
    output = case.findtext("system-out", "")
    properties = (item.get("value", "") for item in case.iterfind("properties/property"))
    test = ReportedTest(
        name=case.get("name", ""),
        result=_result(case),
        group=case.get("classname", ""),
        file=case.get("file") or suite.get("file", ""),
        labels=(*properties, *_behave_tags(output)),
        suite=suite_name,
        blocks=blocks,
        is_flaky=any(child.tag in ("flakyFailure", "flakyError") for child in case),
        is_unwritten=_is_unwritten(_problem(case)),
    )
    if steps := _steps(output):
        by_steps = with_steps(test, steps)
        # A hook may fail after steps that all passed.
        is_explained = by_steps.result == "fail" or by_steps.is_unwritten
        test = by_steps if is_explained else replace(by_steps, result=test.result)
    return replace(test, message=_message(case)) if test.result == "fail" else test


def _problem(case: Element) -> Element | None:
    return next((child for child in case if child.tag in ("failure", "error")), None)


def _is_unwritten(problem: Element | None) -> bool:
    if problem is None:
        return False
    is_by_type = problem.get("type", "").lower() in ("undefined", "pending")
    return is_by_type or bool(_UNDEFINED.search(" ".join(problem.attrib.values())))


def _result(case: Element) -> RunResult:
    """Read a test case's result. One that is still to be written, or is expected to fail, has not run."""
    status = case.get("status", "").lower()
    if case.find("skipped[@type='todo']") is not None:
        return "not_run"
    if (problem := _problem(case)) is not None:
        return "not_run" if _is_unwritten(problem) else "fail"
    if status in ("failed", "error"):
        return "fail"
    is_expected_to_fail = case.find("properties/property[@name='fail']") is not None
    return (
        "not_run" if is_expected_to_fail or case.find("skipped") is not None or status in _NOT_RUN else "pass"
    )


def _message(case: Element) -> str:
    problem = _problem(case)
    return "" if problem is None else problem.get("message") or problem.text or ""


def _steps(output: str) -> list[ReportedStep]:
    lines = (line.strip() for line in output.split("\n"))
    found = (
        _STEP_LINE.fullmatch(line) for line in lines if _KEYWORD.match(line) and len(line) < _LONGEST_STEP
    )
    return [ReportedStep(match["step"].partition(" ")[2], match["status"]) for match in found if match]


def _behave_tags(output: str) -> list[str]:
    head = output.partition("@scenario.begin")[2].strip().partition("\n")[0]
    return head.split() if head.startswith("@") else []


class _Outcome(BaseModel):
    """How a step or a hook ended."""

    status: str
    error_message: str | list[str] | None = None
    duration: float | str | None = None


class _Step(BaseModel):
    """A step or a hook. behave gives no result to a step that it never reached."""

    name: str | None = None
    hidden: bool = False
    result: _Outcome = _Outcome(status="skipped")
    before: list["_Step"] = []
    after: list["_Step"] = []

    def reported(self) -> ReportedStep:
        message = self.result.error_message or ""
        return ReportedStep(
            text="" if self.hidden else self.name or "",
            status=self.result.status.lower(),
            message=message if isinstance(message, str) else "\n".join(message),
        )


class _Named(BaseModel):
    """A tag or a comment."""

    name: str = ""
    value: str = ""


class _Element(BaseModel):
    """A scenario, a row of an outline, or a Background."""

    id: str = ""
    type: str = "scenario"
    name: str = ""
    status: str | None = None
    tags: list[_Named | str] = []
    comments: list[_Named] = []
    before: list[_Step] = []
    steps: list[_Step] = []
    after: list[_Step] = []


class _Feature(BaseModel):
    """A feature, with what ran of it."""

    name: str
    uri: str = ""
    location: str = ""
    elements: list[_Element] = []


_FEATURES = TypeAdapter(list[_Feature])


def read_cucumber_json(value: object) -> Report:
    features = _FEATURES.validate_python(value)
    if features and not any("elements" in feature.model_fields_set for feature in features):
        raise Unreadable(_("the JSON is no report of Cucumber or behave"))
    tests: list[ReportedTest] = []
    for feature in features:
        tests += _tests(feature)
    return Report(tests)


def _tests(feature: _Feature) -> Iterator[ReportedTest]:
    background: list[_Step] = []
    for element in feature.elements:
        if element.type == "background":
            # Cucumber-JVM reports it before each scenario. behave repeats its steps in the scenario instead.
            background = [step for step in element.steps if "result" in step.model_fields_set]
        elif element.type != "scenario_outline":
            yield _test(feature, element, background)
            background = []


def _test(feature: _Feature, element: _Element, background: list[_Step]) -> ReportedTest:
    tags = (tag if isinstance(tag, str) else tag.name for tag in element.tags)
    comments = filter(None, (id_comment_in(comment.value) for comment in element.comments))
    test = ReportedTest(
        name=element.name,
        result="not_run",
        group=feature.name,
        file=feature.uri or feature.location.rpartition(":")[0],
        labels=(*tags, *comments),
        may_lack_steps=element.id.startswith("test_"),
    )
    steps = [step.reported() for step in (*background, *element.steps)]
    # pytest-bdd shows a step that called `pytest.skip` as passed, and as the only one that took no time.
    durations = [step.result.duration for step in element.steps]
    if test.may_lack_steps and durations[-1:] == [0] and all(durations[:-1]) and steps[-1].status == "passed":
        steps[-1] = steps[-1]._replace(status="skipped")
    with_hooks: list[_Element | _Step] = [element, *background, *element.steps]
    for hooked in with_hooks:
        steps += [hook.reported()._replace(text="") for hook in (*hooked.before, *hooked.after)]
    if element.status in ("failed", "hook_error") and not any(step.status == "undefined" for step in steps):
        steps.append(ReportedStep("", element.status))
    return with_steps(test, steps)


def read_messages(envelopes: list[Envelope]) -> Report:
    """Read a report in Cucumber Messages. Of a test that was retried, only the last attempt counts."""
    by_kind: dict[str, list[Envelope]] = defaultdict(list)
    for envelope in envelopes:
        for kind, message in envelope.items():
            by_kind[kind].append(message)
    if not by_kind.keys() & {"meta", "pickle", "testRunStarted"}:
        raise Unreadable(_("the JSON is no report of Cucumber or behave"))
    if len(by_kind["testRunFinished"]) < max(1, len(by_kind["testRunStarted"])):
        raise Unreadable(_("the Cucumber Messages are cut off: the run never finishes"))
    run = _Run(by_kind)
    if sum(map(run.size_of, by_kind["testCaseStarted"])) > MAX_ELEMENTS:
        raise Unreadable(too_many_elements(MAX_ELEMENTS))
    started = (float(message["timestamp"]["seconds"]) for message in by_kind["testRunStarted"])
    retried = {end["testCaseStartedId"] for end in by_kind["testCaseFinished"] if end.get("willBeRetried")}
    tests = [run.test(attempt) for attempt in by_kind["testCaseStarted"] if attempt["id"] not in retried]
    # A feature that does not parse, or a hook around the whole run, fails no test.
    faults = [end for end in by_kind["testRunFinished"] if end.get("success") is False]
    if faults and all(test.result == "pass" for test in tests):
        tests.append(ReportedTest("Cucumber", "fail", message=str(faults[0].get("message", ""))))
    return Report(tests, min(started, default=None))


class _Run:
    """The messages of a run, by their ids."""

    def __init__(self, by_kind: dict[str, list[Envelope]]) -> None:
        self._pickles = {pickle["id"]: pickle for pickle in by_kind["pickle"]}
        self._cases = {case["id"]: case for case in by_kind["testCase"]}
        self._results = {
            (step["testCaseStartedId"], step["testStepId"]): step["testStepResult"]
            for step in by_kind["testStepFinished"]
        }
        documents = [document for document in by_kind["gherkinDocument"] if "feature" in document]
        self._features = {document["uri"]: str(document["feature"]["name"]) for document in documents}
        self._id_comments: dict[str, str] = {}
        for document in documents:
            self._id_comments.update(_id_comments(document))

    def size_of(self, attempt: Envelope) -> int:
        """Count the steps and tags of one attempt at a test case, for the limit on a report's size.

        The file's length is no measure, since one short message can start a large test case again.
        """
        case = self._cases[attempt["testCaseId"]]
        pickle = self._pickles[case["pickleId"]]
        return len(case["testSteps"]) + len(pickle["steps"]) + len(pickle.get("tags", ()))

    def test(self, attempt: Envelope) -> ReportedTest:
        case = self._cases[attempt["testCaseId"]]
        pickle = self._pickles[case["pickleId"]]
        texts = {step["id"]: str(step["text"]) for step in pickle["steps"]}
        steps = []
        for step in case["testSteps"]:
            result = self._results.get((attempt["id"], step["id"]), {"status": "unknown"})
            text = texts.get(step.get("pickleStepId"), "")
            steps.append(ReportedStep(text, result["status"].lower(), str(result.get("message", ""))))
        comments = (self._id_comments.get(node, "") for node in pickle.get("astNodeIds", ()))
        test = ReportedTest(
            name=str(pickle["name"]),
            result="not_run",
            group=self._features.get(pickle["uri"], ""),
            file=str(pickle["uri"]),
            labels=(*(str(tag["name"]) for tag in pickle.get("tags", ())), *filter(None, comments)),
            is_flaky=bool(attempt.get("attempt")),
        )
        return with_steps(test, steps)


def _id_comments(document: Envelope) -> Iterator[tuple[str, str]]:
    """Pair each scenario's node id with the last comment that has an id since the scenario above."""
    comments = [comment for comment in document.get("comments", ()) if id_comment_in(comment["text"])]
    lines = [comment["location"]["line"] for comment in comments]
    above = 0
    for scenario in _scenarios(document["feature"]):
        before = bisect_left(lines, scenario["location"]["line"])
        if before and lines[before - 1] > above:
            yield scenario["id"], id_comment_in(comments[before - 1]["text"])
        above = scenario["location"]["line"]


def _scenarios(parent: Envelope) -> Iterator[Envelope]:
    for child in parent.get("children", ()):
        if "scenario" in child:
            yield child["scenario"]
        elif "rule" in child:
            yield from _scenarios(child["rule"])


def read_report(data: bytes, secrets: Iterable[str] = ()) -> Report:
    """Read a report of any kind, with `secrets` and all others masked. Raises `Unreadable`."""
    return _parse(data).without_secrets(tuple(secrets))


def _parse(data: bytes) -> Report:
    start = data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if not start:
        raise Unreadable(_("the file is empty"))
    if start == b"<":
        return read_junit(data.lstrip())
    if start not in b"[{":
        raise Unreadable(_("not JUnit XML, Cucumber JSON, Cucumber Messages or behave's JSON"))
    # Those in strings count too, which saves a pass over the text.
    if data.count(b",") + data.count(b"{") + data.count(b"[") > MAX_ELEMENTS:
        raise Unreadable(too_many_elements(MAX_ELEMENTS))
    try:
        if start == b"[":
            return read_cucumber_json(json.loads(data))
        return read_messages(_envelopes(data))
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise Unreadable(_("the JSON is cut off or malformed: {cause}").format(cause=error)) from None
    except RecursionError:
        raise Unreadable(_("nested too deeply")) from None
    except (ValidationError, KeyError, TypeError, AttributeError, ValueError, OverflowError):
        raise Unreadable(_("the JSON is no report of Cucumber or behave")) from None


def _envelopes(data: bytes) -> list[Envelope]:
    lines = [line for line in BytesIO(data) if line.strip()]
    # One object over many lines is JSON of some other kind.
    return [json.loads(data)] if lines[0].strip() == b"{" else list(map(json.loads, lines))
