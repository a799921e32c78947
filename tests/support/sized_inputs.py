"""Input of each kind at any size, and input past each limit. Each case is tried in a copy of the example."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

DATA = Path(__file__).parents[1] / "data"
MB = 1_000_000
_FILE = "FILE"
CHECK, PLAN, RESULTS = ("check", _FILE), ("plan", _FILE), ("results", _FILE)
DRAFT = ("generate-bdd", _FILE, "--platform", "web", "--offline", "--yes")
IMPORT = ("import", _FILE, "--output", "specs/rooms/book/ROOM-1.md", "--offline", "--yes")


class Input(NamedTuple):
    name: str
    command: tuple[str, ...]
    content: Callable[..., str | bytes]

    def write(self, root, *size):
        """Gives the command's arguments."""
        content, path = self.content(*size), root / self.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [self.name if word == _FILE else word for word in self.command]


def many(template, count):
    """`№` counts up."""
    return "".join(template.replace("№", str(number)) for number in range(1, count + 1))


def _repacked(package, name, change):
    data = io.BytesIO()
    with ZipFile(DATA / package) as old, ZipFile(data, "w", ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part).decode()) if part == name else old.read(part))
    return data.getvalue()


def word_file(more):
    def longer(body):
        start, mark, end = body.rpartition("<w:sectPr")
        return start + more + mark + end

    return _repacked("import/rooms.docx", "word/document.xml", longer)


def workbook(more):
    def longer(sheet):
        return sheet.replace("</sheetData>", f"{more}</sheetData>")

    return _repacked("sheets/english.xlsx", "xl/worksheets/sheet1.xml", longer)


_CRITERION = "Given a member, when they book room №, then it is held for № minutes"
_USE_CASE = f"#### BIG-1-UC№: Book room №\n\n**AC№:** {_CRITERION}.\n\n- **BIG-1-UC№-BR№:** One a day.\n\n"
_SHAPES = {
    "specs/001-rooms/spec.md": "### User Story № - Room № (Priority: P1)\n\n**Acceptance Scenarios**:\n\n",
    ".kiro/specs/rooms/requirements.md": "### Requirement №\n\n#### Acceptance Criteria\n\n",
    "openspec/specs/rooms/spec.md": "### Requirement: Room №\n\nIt SHALL hold.\n\n#### Scenario: Free\n\n",
    "_bmad-output/planning-artifacts/epics.md": "### Story 1.№: Room №\n\n**Acceptance Criteria:**\n\n",
    "docs/stories.md": "## US-№: Room №\n\nAcceptance criteria:\n\n",
    "docs/use-cases.md": "## UC-RO-№: Room №\n\n**Main flow:**\n\n",
}
_CASE = (
    '<testcase classname="Rooms" name="Room №"><system-out>Given a member ...passed</system-out></testcase>'
)
_STEP = {"name": "a member", "result": {"status": "passed"}}
_PARAGRAPH = f"<w:p><w:r><w:t>{_CRITERION}</w:t></w:r></w:p>"
_ROW = '<row><c t="inlineStr"><is><t>Room №</t></is></c></row>'
_SECTION = f"<h2>Use case №: Room №</h2><h3>Acceptance criteria</h3><ol>{f'<li>{_CRITERION}</li>' * 5}</ol>"
_SCENARIO = "  Scenario: Room №\n    Given a member\n    When they book room №\n    Then it is held\n\n"


def _prd(count):
    return "# Rooms\n\n| PRD ID | BIG-1 |\n|---|---|\n\n" + many(_USE_CASE, count)


def _prd_with(piece):
    return Input(_PRD, CHECK, lambda count: _prd(1) + many(piece, count))


def _shape(name):
    return Input(name, PLAN, lambda count: "# Rooms\n\n" + many(f"{_SHAPES[name]}1. {_CRITERION}\n\n", count))


def _too_many_stories(name):
    """In two halves, as some shapes number their stories with three digits."""
    half = _shape(name).content(501)
    return Input(name, PLAN, lambda: half + half.replace("Room", "Hall").replace("Story 1.", "Story 2."))


def _junit(body):
    return f"<testsuite>{body}</testsuite>"


def _cucumber(count):
    elements = [{"name": f"Room {n}", "line": n, "steps": [_STEP] * 5} for n in range(count)]
    return json.dumps([{"name": "Rooms", "uri": "rooms.feature", "elements": elements}])


def _csv(count):
    return "ID,Title,Result\n" + many("BIG-1-UC1-SC№,Room №,pass\n", count)


_PRD, _FEATURE = "specs/rooms/big/BIG-1.md", "specs/checkout/pay/bdd/web/SHOP-12-UC1-rooms.feature"
_FEATURE_HEAD = "# @trace.id: SHOP-12-UC1\n# @trace.platform: web\nFeature: Rooms\n\n"

USUAL = {
    "PRD, use cases": (Input(_PRD, CHECK, _prd), 50),
    **{f"{name}, stories": (_shape(name), 50) for name in _SHAPES},
    "Stories, drafted": (_shape("docs/stories.md")._replace(command=DRAFT), 30),
    "PRD, ids on one line": (_prd_with("AC№ "), 1000),
    "PRD, lists of criteria": (_prd_with("**Related AC:** AC№\n"), 300),
    "PRD, malformed headings": (_prd_with("####BIG-1-UC№: Room\n\nAC1.\n\n"), 100),
    "PRD, comments that never end": (_prd_with("x <!--"), 3000),
    "Feature, scenarios": (Input(_FEATURE, CHECK, lambda count: _FEATURE_HEAD + many(_SCENARIO, count)), 100),
    "JUnit XML, tests": (Input("a.xml", RESULTS, lambda count: _junit(many(_CASE, count))), 5000),
    "Cucumber JSON, tests": (Input("a.json", RESULTS, _cucumber), 5000),
    "CSV, rows": (Input("a.csv", RESULTS, _csv), 2000),
    "Workbook, rows": (Input("a.xlsx", RESULTS, lambda count: workbook(many(_ROW, count))), 2000),
    "Word, paragraphs": (Input("a.docx", IMPORT, lambda count: word_file(many(_PARAGRAPH, count))), 1000),
    "HTML, use cases": (Input("a.html", IMPORT, lambda count: many(_SECTION, count)), 50),
}
"""Each kind, with a size that is already large among what teams have."""

_LAUGHS = '<!DOCTYPE t [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]><testsuite name="&b;"/>'
_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))
_SPANS = "<table><tr><td>a<td>b" + '<tr><td rowspan="100" colspan="100">c' * 300

PAST_A_LIMIT = {
    "PRD, size": (Input(_PRD, PLAN, lambda: _prd(3) + "Words.\n" * MB), "5 MB"),
    "PRD, use cases": (Input(_PRD, PLAN, lambda: _prd(1001)), "1,000 use cases"),
    "PRD, ranges": (Input(_PRD, PLAN, lambda: _prd(3) + "BR1-200 " * 600), "100,000 ids"),
    **{f"{name}, stories": (_too_many_stories(name), "1,000 use cases") for name in _SHAPES},
    "Context, aliases": (Input(".agent/project-context.yaml", ("check",), lambda: _ALIASES), "200,000"),
    "Report, size": (Input("a.xml", RESULTS, lambda: bytes(200 * MB + 1)), "200 MB"),
    "Report, entities": (Input("a.xml", RESULTS, lambda: _LAUGHS), "DOCTYPE"),
    "Report, depth of XML": (
        Input("a.xml", RESULTS, lambda: _junit("<a>" * 300 + "</a>" * 300)),
        "too deeply",
    ),
    "HTML, depth": (Input("a.html", IMPORT, lambda: "<table><tr><td>Room" * 20_000), "too deeply"),
    "Report, depth of JSON": (Input("a.json", RESULTS, lambda: "[" * 100_000), "too deeply"),
    "Report, elements": (Input("a.xml", RESULTS, lambda: _junit("<a/>" * 5 * MB)), "5,000,000"),
    "Report, values": (Input("a.json", RESULTS, lambda: "[" + "0," * 5 * MB + "0]"), "5,000,000"),
    "CSV, size": (Input("a.csv", RESULTS, lambda: "a" * (30 * MB + 1)), "30 MB"),
    "CSV, cells": (
        Input("a.csv", RESULTS, lambda: _csv(1) + ("a," * 99 + "a\n") * 10_001),
        "1,000,000 cells",
    ),
    "Workbook, unpacked": (Input("a.xlsx", RESULTS, lambda: workbook(" " * 31 * MB)), "30 MB"),
    "Workbook, elements": (Input("a.xlsx", RESULTS, lambda: workbook("<row/>" * 2 * MB)), "2,000,000"),
    "Word, size": (Input("a.docx", IMPORT, lambda: bytes(100 * MB + 1)), "100 MB"),
    "Word, unpacked": (Input("a.docx", IMPORT, lambda: word_file(" " * 31 * MB)), "30 MB"),
    "Word, elements": (Input("a.docx", IMPORT, lambda: word_file("<w:p/>" * 500_000)), "500,000"),
    "HTML, size": (Input("a.html", IMPORT, lambda: "<p>" + "a" * 30 * MB), "30 MB"),
    "HTML, elements": (Input("a.html", IMPORT, lambda: "<br>" * 200_001), "200,000"),
    "HTML, spans": (Input("a.html", IMPORT, lambda: _SPANS), "200,000"),
}
"""Each with words from its refusal."""
