"""JUnit XML, which nearly every runner writes in a way of its own."""

import re
from dataclasses import replace
from datetime import datetime
from xml.etree.ElementTree import Element, ParseError, fromstring

from uclens.formats.bounded_xml import UnfitXml, XmlBudget
from uclens.formats.reports.report import (
    MAX_ELEMENTS,
    BrokenReport,
    Report,
    ReportedStep,
    ReportedTest,
    RunResult,
    with_steps,
)
from uclens.i18n import _

_STATUS = "passed|failed|skipped|undefined|pending|ambiguous|untested|error|hook_error"
# Cucumber and behave list a scenario's steps in its output.
_STEP_LINE = re.compile(rf"(?P<step>.*[^. ])(?:\.*+ )?\.\.++ ?(?P<status>{_STATUS})(?: in [\d.]+s)?")
_KEYWORD = re.compile(r"(?:Given|When|Then|And|But|Biết|Cho|Khi|Thì|Và|Nhưng|\*) ")
_UNDEFINED = re.compile(r"StepDefinitionNotFoundError|UndefinedStepException|PendingException")
_NOT_RUN = ("skipped", "untested", "notrun", "disabled", "pending", "undefined", "todo")
_LONGEST_STEP = 2000


def read_junit(data: bytes) -> Report:
    try:
        XmlBudget(MAX_ELEMENTS).spend(data)
        root = fromstring(data)
    except UnfitXml as error:
        raise BrokenReport(str(error)) from None
    except (ParseError, LookupError, ValueError) as error:
        raise BrokenReport(_("the XML is cut off or malformed: {cause}").format(cause=error)) from None
    if root.tag not in ("testsuites", "testsuite"):
        raise BrokenReport(_("the XML is no JUnit report: it has no testsuite"))
    suites = list(dict.fromkeys((root, *root.iter("testsuite"))))
    tests = []
    for suite in suites:
        # Only Playwright gives its root an id. Where others name the machine, it names the browser.
        name = f"{suite.get('name', '')} {suite.get('hostname', '') if 'id' in root.attrib else ''}".strip()
        tests += [_test(case, suite, name) for case in suite.findall("testcase")]
        if _problem(suite) is not None:
            tests.append(ReportedTest(name, "fail", message=_message(suite), suite=name))
    times = (_instant(suite.get("timestamp", "")) for suite in suites)
    return Report(tests, min(filter(None, times), default=None))


def _instant(timestamp: str) -> float | None:
    """Read a time that has a zone. One without may be local time or UTC, and so tells nothing."""
    try:
        moment = datetime.fromisoformat(timestamp)
        return moment.timestamp() if moment.tzinfo else None
    except (ValueError, OverflowError, OSError):
        return None


def _test(case: Element, suite: Element, suite_name: str) -> ReportedTest:
    output = case.findtext("system-out", "")
    properties = (item.get("value", "") for item in case.iterfind("properties/property"))
    test = ReportedTest(
        name=case.get("name", ""),
        result=_result(case),
        group=case.get("classname", ""),
        file=case.get("file") or suite.get("file", ""),
        labels=(*properties, *_behave_tags(output)),
        suite=suite_name,
        is_flaky=any(child.tag in ("flakyFailure", "flakyError") for child in case),
    )
    if steps := _steps(output):
        by_steps = with_steps(test, steps)
        # A hook may fail after steps that all passed.
        is_explained = by_steps.result == "fail" or any(
            step.status in ("undefined", "pending") for step in steps
        )
        test = by_steps if is_explained else replace(by_steps, result=test.result)
    return replace(test, message=_message(case)) if test.result == "fail" else test


def _problem(case: Element) -> Element | None:
    return next((child for child in case if child.tag in ("failure", "error")), None)


def _result(case: Element) -> RunResult:
    """A test that is still to be written, or is expected to fail, has not run."""
    status = case.get("status", "").lower()
    if case.find("skipped[@type='todo']") is not None:
        return "not_run"
    if (problem := _problem(case)) is not None:
        is_unwritten = problem.get("type", "").lower() in ("undefined", "pending")
        return "not_run" if is_unwritten or _UNDEFINED.search(" ".join(problem.attrib.values())) else "fail"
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
