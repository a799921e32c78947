"""The server reads the grammar samples as they say.

The extension has copies of parts of the grammar, and its own tests hold those to the same samples.
When the server learns a new spelling, add a sample of it.
"""

import json
import re
from pathlib import Path

import pytest
from gherkin.dialect import Dialect

from uclens.base.i18n import _, use_language
from uclens.features.reader import read_feature
from uclens.features.render import KEYWORDS
from uclens.results.code_tags import read_code_tags
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.workspace import Workspace

ROOT = Path(__file__).parents[1]
SAMPLES = json.loads((ROOT / "tests/grammar_samples.json").read_text(encoding="utf-8"))
SNIPPETS = json.loads((ROOT / "client-vscode/snippets/prd.json").read_text(encoding="utf-8"))
PRD_FOLDER = ROOT / SAMPLES["prdFolder"]
PRD_FILES = sorted(path.relative_to(PRD_FOLDER).as_posix() for path in PRD_FOLDER.rglob("*.md"))


@pytest.fixture
def read_prd(tmp_path):
    """Read a text as the only file of a project. The result is None if it is no PRD."""

    def read(text, name="docs/bike.md"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
        return Workspace([tmp_path]).of(path).prd(path)

    return read


@pytest.mark.parametrize("sample", SAMPLES["prds"], ids=lambda sample: sample["why"])
def test_a_prd_is_read_with_its_ticket(read_prd, sample):
    prd = read_prd(sample["text"], sample["path"])
    assert prd is not None
    numbered_ticket = prd.ticket if not prd.is_foreign and re.search(r"-\d+$", prd.ticket) else None
    assert numbered_ticket == sample.get("ticket")


@pytest.mark.parametrize("label", SAMPLES["labels"])
def test_a_label_of_criteria_or_of_a_flow_makes_a_use_case(read_prd, label):
    prd = read_prd(SAMPLES["labelledPrd"].replace("LABEL", label))
    assert [use_case.name for use_case in prd.use_cases] == ["Hire a bike"]


@pytest.mark.parametrize("name", PRD_FILES)
def test_each_file_in_the_folder_is_a_prd(read_prd, name):
    assert read_prd((PRD_FOLDER / name).read_text(encoding="utf-8"), name) is not None


@pytest.mark.parametrize("sample", SAMPLES["otherMarkdown"], ids=lambda sample: sample["why"])
def test_other_markdown_is_no_prd(read_prd, sample):
    assert read_prd(sample["text"], sample["path"]) is None


@pytest.mark.parametrize("name", SNIPPETS)
def test_the_extensions_snippet_is_a_prd_with_a_criterion_and_a_rule(read_prd, name):
    body = "\n".join(SNIPPETS[name]["body"]).replace("$1", "SHOP-1").replace("$0", "")
    prd = read_prd(re.sub(r"\$\{\d+[:|]([^}|]*)\|?\}", r"\1", body))
    (use_case,) = prd.use_cases
    scope = prd.scope(use_case)
    assert (use_case.id, len(scope.criteria), len(scope.rules)) == ("SHOP-1-UC1", 1, 1)


@pytest.mark.parametrize("sample", SAMPLES["useCaseIds"], ids=lambda sample: sample["id"])
def test_a_heading_gives_its_id(read_prd, sample):
    assert [use_case.id for use_case in read_prd(sample["heading"]).use_cases] == [sample["id"]]


def test_only_tagged_code_has_tags():
    lines = SAMPLES["taggedCode"] + SAMPLES["untaggedCode"]
    assert [line for line in lines if read_code_tags(line)] == SAMPLES["taggedCode"]


@pytest.mark.parametrize("sample", SAMPLES["features"])
def test_a_features_title_is_on_its_line(sample):
    feature = read_feature(sample["text"])
    assert (feature.diagnostics, feature.line) == ([], sample["titleLine"])


@pytest.mark.parametrize("language", KEYWORDS)
def test_the_keywords_are_all_that_gherkin_has_in_a_language_that_uclens_writes(language):
    titles, steps = set(), set()
    spec = Dialect.for_name(language).spec
    for kind in ("feature", "rule", "background", "scenario", "scenarioOutline", "examples"):
        titles.update(spec[kind])
    for kind in ("given", "when", "then", "and", "but"):
        steps.update(map(str.strip, spec[kind]))
    sample = SAMPLES["gherkinKeywords"][language]
    assert (set(sample["titles"]), set(sample["steps"])) == (titles, steps)


@pytest.mark.parametrize(("language", "word"), SAMPLES["cancel"].items())
def test_the_word_for_cancel(language, word):
    use_language(language)
    assert _("Cancel") == word


def test_the_place_of_the_project_context():
    assert CONTEXT_FILE.as_posix() == SAMPLES["contextFile"]
