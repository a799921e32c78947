"""Cucumber Messages: a JSON envelope to a line, which refer to each other by id."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from uclens.formats.bounded_xml import too_many_elements
from uclens.formats.reports.report import (
    MAX_ELEMENTS,
    BrokenReport,
    Report,
    ReportedStep,
    ReportedTest,
    with_steps,
)
from uclens.i18n import _

Envelope = dict[str, Any]


def read_messages(envelopes: list[Envelope]) -> Report:
    by_kind: dict[str, list[Envelope]] = defaultdict(list)
    for envelope in envelopes:
        for kind, message in envelope.items():
            by_kind[kind].append(message)
    if not by_kind.keys() & {"meta", "pickle", "testRunStarted"}:
        raise BrokenReport(_("the JSON is no report of Cucumber or behave"))
    if len(by_kind["testRunFinished"]) < max(1, len(by_kind["testRunStarted"])):
        raise BrokenReport(_("the Cucumber Messages are cut off: the run never finishes"))
    run = _Run(by_kind)
    if sum(map(run.size_of, by_kind["testCaseStarted"])) > MAX_ELEMENTS:
        raise BrokenReport(too_many_elements(MAX_ELEMENTS))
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
        self._id_comments = dict(pair for document in documents for pair in _id_comments(document))

    def size_of(self, attempt: Envelope) -> int:
        """A short line can start a long test case again."""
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
    """The id of each scenario's node, with the last `@trace.scenario` comment since the scenario above."""
    comments = [comment for comment in document.get("comments", ()) if "@trace.scenario" in comment["text"]]
    lines = [comment["location"]["line"] for comment in comments]
    above = 0
    for scenario in _scenarios(document["feature"]):
        before = bisect_left(lines, scenario["location"]["line"])
        if before and lines[before - 1] > above:
            yield scenario["id"], comments[before - 1]["text"]
        above = scenario["location"]["line"]


def _scenarios(parent: Envelope) -> Iterator[Envelope]:
    for child in parent.get("children", ()):
        if "scenario" in child:
            yield child["scenario"]
        elif "rule" in child:
            yield from _scenarios(child["rule"])
