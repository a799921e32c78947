"""Sound input of each kind: the project's own files, and short texts where it has none."""

import json
from pathlib import Path
from zipfile import ZipFile

from uclens.results.reviews import Finding, Quote, StoredReview

ROOT = Path(__file__).parents[2]


def files(*patterns):
    paths = (path for pattern in patterns for path in sorted(ROOT.glob(pattern)))
    return [path.read_text(encoding="utf-8-sig") for path in paths]


def part(package, name):
    with ZipFile(ROOT / package) as parts:
        return parts.read(name).decode()


def in_conflict(text):
    lines = text.splitlines(keepends=True)
    above, ours, theirs = "".join(lines[:-2]), lines[-2], lines[-1]
    return f"{above}<<<<<<< HEAD\n{ours}||||||| base\n{ours}=======\n{theirs}>>>>>>> topic\n"


WORKBOOK, WORKSHEET = "tests/data/sheets/english.xlsx", "xl/worksheets/sheet1.xml"
WORD_FILE, WORD_BODY = "tests/data/import/rooms.docx", "word/document.xml"

PRDS = files("tests/data/cases/*.md", "tests/data/format-2/specs/*/*/*.md", "examples/shop/specs/l*/*/*.md")
SHAPES = files("tests/data/shapes/**/*.md")
FEATURES = files("tests/data/format-?/**/*.feature", "examples/shop-cart/**/*.feature")
LEDGERS = files("tests/data/format-?/.trace/**/*.tsv")

REVIEW = StoredReview(
    "LIB-4", "loans.md", (Finding("undefined", ("AC1",), (Quote("the limit", "prd"),), "Which limit?"),)
).render()

JUNIT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="Borrow" timestamp="2026-01-02T03:04:05">
<testcase classname="Borrow" name="LIB-4-UC1-SC1 Limit">
<properties><property name="tag" value="LIB-4-UC1-SC1"/></properties>
<failure message="5 is not 4">E  assert 5 == 4
File "steps.py", line 3</failure>
<system-out>@scenario.begin
@happy
Given a reader ......passed
Then it is refused ... failed in 0.1s
</system-out></testcase>
<testcase name="Due" status="skipped"><skipped/></testcase>
</testsuite></testsuites>
"""

_STEP = {"name": "a reader", "result": {"status": "failed", "error_message": "no\n  at steps.js:3"}}
_ELEMENTS = [
    {"type": "background", "steps": [_STEP]},
    {"id": "due", "name": "Due", "line": 4, "tags": [{"name": "@happy"}], "steps": [_STEP], "after": [_STEP]},
]
CUCUMBER_JSON = json.dumps([{"name": "Borrow", "uri": "a.feature", "elements": _ELEMENTS}], indent=1)

_TREE = {"name": "Borrow", "children": [{"scenario": {"id": "n", "location": {"line": 4}}}]}
_COMMENT = {"text": "# @trace.scenario: LIB-4-UC1-SC1", "location": {"line": 3}}
_ENVELOPES = {
    "gherkinDocument": {"uri": "a", "feature": _TREE, "comments": [_COMMENT]},
    "pickle": {
        "id": "p",
        "uri": "a",
        "name": "Due",
        "astNodeIds": ["n"],
        "steps": [{"id": "s", "text": "a"}],
    },
    "testRunStarted": {"timestamp": {"seconds": 1700000000}},
    "testCase": {"id": "c", "pickleId": "p", "testSteps": [{"id": "t", "pickleStepId": "s"}]},
    "testCaseStarted": {"id": "r", "testCaseId": "c"},
    "testStepFinished": {"testCaseStartedId": "r", "testStepId": "t", "testStepResult": {"status": "FAILED"}},
    "testRunFinished": {},
}
MESSAGES = "".join(json.dumps({kind: message}) + "\n" for kind, message in _ENVELOPES.items())

PYTHON_STEPS = r'''
# @trace.implements=LIB-4-UC1-SC1
class Loans:
    """Lends."""

@given(parsers.parse('a reader with {count:d} "{kind}" loans'))
def reader(count): ...

# @trace.verifies=LIB-4-UC1-SC2, LIB-4-UC1-SC3
@then(parsers.re(r"^the (?:due|last) date is (?P<day>\d+)[a-z]*$"))
def test_due(day): ...
'''
SCRIPT_STEPS = r"""
/* @trace.implements=LIB-4-UC1-SC1 */
export function borrow(reader) {}
Given('a reader with {int} loan(s) at home/work', function (count) {});
// @trace.verifies=LIB-4-UC1-SC2
it("is due", () => {});
When(/^they borrow "([^"]*)"( again)?$/, async () => {});
@Then("the date is {string}")
public void due(String day) {}
"""

PAGE = """<html><head><title>Rooms</title></head><body><div id="main-content">
<h1>Rooms</h1>
<h2>Use case 1: Book a room</h2>
<p>A <b>member</b> books 10<sup>2</sup> m. <img alt="plan"><a href="#top">Top</a><br></p>
<h3>Acceptance criteria</h3>
<ol><li>When it is free, it is booked.<ul><li>At once</ul><li>Else it is <code>refused</code>.</ol>
<table><tr><th>ID</th><th colspan="2">Rule</th></tr>
<tr><td rowspan="2">BR1</td><td><p>Two hours</p><ol><li>a day</li></ol></td></tr>
<tr><td>One room</td></tr></table>
<blockquote><pre>code</pre></blockquote>
</div></body></html>
"""
MHTML = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n'
    f"--b\nContent-Type: text/html; charset=utf-8\n\n{PAGE}\n--b--\n"
)
FAILURE = """no connection to postgres://app:made-up@db.test/lib?sslmode=off&password=made-up
{"api_key": "made-up", 'Authorization': 'Bearer eyJmade-up-1.made-up-2.made-up-3'} sk-ant-made-up-0000
-----BEGIN PRIVATE KEY-----
"""

_WHEN = "2026-03-05T09:15:00+07:00"
_HEADER = {"format": 3, "recorded": _WHEN, "settles": ["58a7ebcc"]}
_SUBJECT = {"platform": "web", "content": "2a587f0e", "sc_id": "LIB-4-UC1-SC1", "wording": ["45da9196"]}
_RESULT = {"subject": _SUBJECT, "outcome": "unclear", "recorded": _WHEN, "at": _WHEN, "day": "2026-03-05"}
_TESTED = {"subject": _SUBJECT, "tests": [{"name": "Due", "outcome": "pass", "row": "#1", "rows": 2}]}
_RUN = {"report": "a.xml", "at": _WHEN, "recorded": _WHEN, "code": {"": "11e2"}, "scenarios": [_TESTED]}
RESULTS = f"{json.dumps(_HEADER)}\n{json.dumps(_RESULT)}\n"
RUNS = f"{json.dumps(_HEADER)}\n{json.dumps(_RUN)}\n"
