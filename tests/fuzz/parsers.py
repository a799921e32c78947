"""Each parser, with samples of what it reads. All take text; a package's is that of its main part."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from tests.fuzz import samples
from tests.fuzz.samples import files, in_conflict
from tests.support.messages_server import GLOSSARY
from uclens.agents.importer.assemble import assemble
from uclens.agents.importer.by_headings import file_by_headings
from uclens.agents.importer.passages import read_passages
from uclens.agents.importer.source import read_source
from uclens.agents.link.candidates import citations_in, words_of
from uclens.agents.llm import UnreadableReply
from uclens.agents.llm.request import read_json
from uclens.agents.scenarios.glossary import GlossaryReply
from uclens.agents.scenarios.migrations import UpgradedReply
from uclens.agents.scenarios.offers import offered_to
from uclens.base.conflicts import conflict_with, sides
from uclens.base.errors import InputError
from uclens.base.packages import Unreadable
from uclens.base.secrets import masked
from uclens.commands.agent import read_payload
from uclens.commands.init import Setting, with_setting
from uclens.documents.checks.outline import Complexity, document_diagnostics
from uclens.documents.design_spec import read_design_spec
from uclens.documents.dictionary import Dictionary, read_dictionary
from uclens.documents.reader import read_document
from uclens.features.expected_values import expectations
from uclens.features.feature import pickles_of
from uclens.features.goal_reader import goals_with_design
from uclens.features.ledger import day_meant, read_ledger, read_result
from uclens.features.links import read_link
from uclens.features.mutants import Mutant, copy_number, with_mutants
from uclens.features.reader import read_feature, read_identity
from uclens.features.stamp import as_stored
from uclens.features.step_definitions import known_steps, read_step_definitions, read_step_lines
from uclens.results.code_tags import CodeFollower, MovedPaths, read_code_tags, read_sites
from uclens.results.definitions import Statement
from uclens.results.facts import Results
from uclens.results.finder import SourceFile
from uclens.results.links import quoted_statements
from uclens.results.reports import read_report
from uclens.results.reviews import read_findings
from uclens.results.runs import Runs, combined
from uclens.results.sheets.columns import Column
from uclens.results.sheets.sheet import entries_in, read_grids
from uclens.workspace.records import read_results, read_runs
from uclens.workspace.settings import read_settings

REFUSALS = (InputError, Unreadable, UnreadableReply)
"""The errors that a user sees as one clear line."""
_DESIGNS = files("examples/shop/specs/**/design-spec/*.md")
_DESIGN = read_design_spec(_DESIGNS[0])
_DICTIONARY = Dictionary({"basket": "cart"})
_LINK = (
    'partly 3f09a1/be71c4,01/e3 "a.py › test_b" "No \\"c\\".": assert b == 1  # Req 2.3, 4.1\nassert b == 1'
)
_OUTLINE = """\
Feature: Fees
  @slow
  Scenario Outline: A stay of <hours>
    Then the sign shows "<sign>" and 'Bye' on 2026-03-14 at 14:30
    And the receipt has:
      | item | amount | note  |
      | fee  | <fee>  | a\\|b |
    And the log ends with:
      ```json
      {"fee": <fee>, "paid": "true"}
      ```
    Examples:
      | hours | fee | sign |
      | 1     | 2.5 |      |
"""


class Parser(NamedTuple):
    read: Callable[[str], object]
    samples: list[str]


def document(text):
    prd = read_document(text, path="docs/loans.md")
    document_diagnostics(prd, Complexity(len(prd.use_cases), prd.line_count, 3, 300), _DICTIONARY)
    for use_case in prd.all_use_cases:
        goals_with_design(prd, use_case, _DESIGN)
        offered_to(prd, use_case)


def dictionary(text):
    read_dictionary(text).banned_in("The client puts a voucher in the basket.")


def settings(text):
    read_settings(text, "context.yaml")
    with_setting(text, Setting("uclens", "id_tags", True))


def feature(text):
    read_identity(text)
    known_steps(read_step_lines(text))
    if not (read := read_feature(text)).diagnostics:
        list(map(pickles_of, read.scenarios))


def forms(text):
    """In either form, a feature has the same scenarios, with the same ids and the same text."""
    if (read := read_feature(text)).diagnostics:
        return
    full = as_stored(read, slim=False)
    for form in (full, as_stored(full, slim=True)):
        assert [(own.number, own.content) for own in form.scenarios] == [
            (own.number, own.content) for own in read.scenarios
        ]


def mutants(text):
    """Each copy is a scenario with the steps that it should have, and the originals are as they were."""
    if (read := read_feature(text)).diagnostics:
        return
    copies = []
    for scenario, expected in expectations(read).items():
        copies += [
            Mutant(scenario, value, is_second_try=own, is_cut=not own)
            for value in expected.values
            for own in (False, True)
        ]
    changed = read_feature(with_mutants(read, dict(enumerate(copies)), []))
    made = [len(own.steps) for own in changed.scenarios if copy_number(own.name) is not None]
    assert made == [mutant.step_count for mutant in copies]
    kept = [own.body for own in changed.scenarios if copy_number(own.name) is None]
    assert kept == [own.body for own in read.scenarios]


def conflicts(text):
    sides(text)
    conflict_with(text, {"x"})


def code_tags(text):
    read_code_tags(text)
    for name in ("loans.py", "loans.js"):
        read_sites(Path(name), text)


def found_tests(text):
    """The first line names the file, and so the language."""
    file = SourceFile(text.partition("\n")[0], text.replace("WANT ", "@trace.verifies="))
    for test in file.tests:
        assert test.first <= test.line <= test.last and test.key
        assert all(statement.text for statement in test.statements)
        file.tagged_at(test.first)


def link(text):
    """A link's comment, and the same text as a test's words, as its statements and as a quote of them."""
    own = read_link(text.partition("\n")[0])
    assert not (own.statements and own.test) or read_link(own.render().partition(": ")[2]) == own
    words_of(text)
    citations_in(text)
    quoted_statements(text[:200], [Statement(*pair) for pair in enumerate(text.split("\n"))])


def sheet(data):
    for entry in entries_in(read_grids(data)):
        with suppress(Unreadable):
            assert entry.note is not None
            day_meant(entry.get(Column.DATE), date(2030, 1, 1))
        with suppress(Unreadable):
            entry.result()


def imported(name, data):
    with TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data)
        markdown = read_source(path).markdown
    passages = read_passages(markdown)
    if filed := file_by_headings(passages):
        assemble(markdown, passages, filed, Path("ROOM-1-rooms.md"))


def repacked(package, name, text):
    """The package with another text in one of its parts."""
    data = io.BytesIO()
    with ZipFile(samples.ROOT / package) as old, ZipFile(data, "w") as new:
        for part in old.namelist():
            new.writestr(part, text if part == name else old.read(part))
    return data.getvalue()


def workbook(text):
    sheet(repacked(samples.WORKBOOK, samples.WORKSHEET, text))


def word_file(text):
    imported("a.docx", repacked(samples.WORD_FILE, samples.WORD_BODY, text))


def report(text):
    return read_report(text.encode())


def runs(text):
    for tested in Runs(read_runs(text)).by_text.values():
        combined(tested)


_CODE = [samples.PYTHON_STEPS, samples.SCRIPT_STEPS]
_TESTS = []
for _suffix in ("js", "ts", "py", "go", "rb", "php", "java", "kt", "cs"):
    _TESTS.append(f"a.{_suffix}\n" + max(files(f"tests/data/idioms/**/*.{_suffix}"), key=len))
_OLD = Path("a/bdd/web/A-1-UC1-x.feature")
_FOLLOWER = CodeFollower(
    MovedPaths({_OLD: Path("b/bdd/web/A-1-UC2-x.feature")}), ["A-1"], str.upper, str.upper
)
_IN_CONFLICT = list(map(in_conflict, samples.FEATURES + samples.LEDGERS))
_LINK = '# @uclens.link: proves SC1=7a53a56f 3076ed/71a517/e3b0 "a.py › test_a" "A note.": assert a\n'
_SLIM = [as_stored(read_feature(text), slim=True).text + _LINK for text in samples.FEATURES]
PARSERS = {
    "prd": Parser(document, samples.PRDS),
    "shapes": Parser(document, samples.SHAPES),
    "design-spec": Parser(read_design_spec, _DESIGNS),
    "dictionary": Parser(dictionary, files("examples/shop/specs/**/business-dictionary.md")),
    "settings": Parser(settings, files("examples/shop/.agent/*.yaml", "tests/data/*/.agent/*.yaml")),
    "feature": Parser(feature, samples.FEATURES),
    "slim": Parser(forms, _SLIM),
    "mutants": Parser(mutants, [*samples.FEATURES, _OUTLINE]),
    "ledger": Parser(read_ledger, samples.LEDGERS),
    "conflicts": Parser(conflicts, _IN_CONFLICT),
    "findings": Parser(lambda text: read_findings(text, "a"), [samples.REVIEW, in_conflict(samples.REVIEW)]),
    "junit": Parser(report, [samples.JUNIT]),
    "cucumber-json": Parser(report, [samples.CUCUMBER_JSON]),
    "messages": Parser(report, [samples.MESSAGES]),
    "results": Parser(lambda text: Results().add(read_results(text)), [samples.RESULTS]),
    "runs": Parser(runs, [samples.RUNS]),
    "result-words": Parser(read_result, ["Fail - BUG-7", "Pass (fails on Safari)", "Không đạt: xem lại"]),
    "secrets": Parser(masked, [samples.FAILURE]),
    "csv": Parser(lambda text: sheet(text.encode()), files("tests/data/sheets/*.csv")),
    "workbook": Parser(workbook, [samples.part(samples.WORKBOOK, samples.WORKSHEET)]),
    "step-definitions": Parser(read_step_definitions, _CODE),
    "code-tags": Parser(code_tags, _CODE),
    "tests": Parser(found_tests, _TESTS),
    "link": Parser(link, [_LINK]),
    "code-references": Parser(
        _FOLLOWER.follow, [*_CODE, f'# @trace.source={_OLD}\nload("..\\\\{_OLD.name}")']
    ),
    "reply": Parser(lambda text: read_json(text, UpgradedReply), files("tests/data/replies/*UC1.json")),
    "glossary": Parser(
        lambda text: read_json(text, GlossaryReply).within_limits().text, [json.dumps(GLOSSARY)]
    ),
    "payload": Parser(
        read_payload,
        ['{"_agent_mode": true, "command": "generate-bdd", "uc_id": "A-UC1", "target_file": "a.md"}'],
    ),
    "import-markdown": Parser(lambda text: imported("a.md", text.encode()), samples.SHAPES),
    "import-html": Parser(lambda text: imported("a.html", text.encode()), [samples.PAGE, samples.MHTML]),
    "import-word": Parser(word_file, [samples.part(samples.WORD_FILE, samples.WORD_BODY)]),
}
