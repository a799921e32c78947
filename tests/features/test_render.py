"""Whatever a reply says stays text: in the feature, in the runs made from it, and in the ledger."""

import re
from dataclasses import replace

import pytest
from gherkin.parser import Parser
from gherkin.pickles.compiler import Compiler
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.authors import entry, scenario
from uclens.agents.scenarios.migrations import upgrade_use_case
from uclens.agents.scenarios.reply_checks import check
from uclens.base.text import one_line, step_text
from uclens.documents.dictionary import Dictionary
from uclens.documents.reader import read_numbered
from uclens.features.apply_edits import blank_feature, merge
from uclens.features.edits import Edits, plan_update
from uclens.features.goal_reader import goals_of
from uclens.features.ledger import Ledger, read_ledger
from uclens.features.ledger_rows import reconcile
from uclens.features.reader import read_feature, read_identity
from uclens.features.render import Provenance
from uclens.features.reply import UseCaseReply
from uclens.features.status import feature_status
from uclens.features.sync import Changes

PRD = read_numbered("## T-1-UC1: Pay\n\n**BR1:** Cards only.\n")
NEEDS = goals_of(PRD, PRD.use_cases[0], [])
FACTS = Provenance("T-1", "1.0", "approved", "pay", "web", "", "", "", "2026-01-01", "en", vietnamese=False)
AWKWARD = [
    *"\n\r\t\x00\x85\u2028\u00a0\ufeff\u0301\u0338|\\@#*<>=+-\"'—:([.$",
    *('"""', "```", "\\n", "\\1", "\\g<0>", "<a>", "<<<<<<< ", "=======", " (USD)", "price", "số tiền"),
    *("Given ", "And ", "Khi ", "Và ", "Scenario: ", "Examples:", "Background:", "Rule: ", "Kịch bản: "),
    *("# language: fr", "# @trace.id: X-UC9", "@trace.scenario: SC9", "@uclens.format: 9", "GROUP 2: "),
    "=== PRD COVERAGE ===",
]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=4).map("".join)
FILLED = st.tuples(TEXT, TEXT).map("x".join)
LANGUAGE = st.sampled_from(["en", "vi"])
STEPS = st.lists(FILLED, min_size=1, max_size=2)


@st.composite
def scenarios(draw):
    fields = {name: draw(TEXT) for name in ("group", "side_effects", "needs_decision")}
    header = [f"{draw(TEXT)} c{n}" for n in range(draw(st.integers(0, 2)))]
    rows = [[draw(TEXT) for _name in header] for _row in range(2)]
    steps = {"given": draw(STEPS), "when": draw(FILLED), "then": draw(STEPS)}
    return scenario(draw(FILLED), ["BR1"], examples=[header, *rows], **fields, **steps)


def written(language, *arguments, **parts):
    provenance = replace(FACTS, gherkin_language=language, vietnamese=language == "vi")
    blank = blank_feature(NEEDS, provenance, offline=False)
    edits = Edits(plan_update(feature_status(blank, NEEDS), is_new=True))
    edits.take(UseCaseReply.model_validate(upgrade_use_case(entry("T-1-UC1", *arguments, **parts))))
    assert [fault for fault in check(edits, Dictionary(), "web") if fault.kind == "malformed"] == []
    return merge(blank, edits, provenance, Ledger()).feature.text, edits


@settings(max_examples=100)
@given(LANGUAGE, st.lists(scenarios(), min_size=1, max_size=3), st.lists(TEXT, max_size=3), FILLED)
def test_any_reply_reads_back_as_it_was_meant(language, add, story, question):
    text, edits = written(language, add, story=story, questions=[([], question)])
    tree = Parser().parse(text)["feature"]
    assert (tree["language"], tree["name"], tree["tags"]) == (language, "Pay", [])
    assert len(tree["description"].splitlines()) == len(edits.story)
    assert all(line in tree["description"] for line in edits.story)
    found = [
        (
            node["name"],
            [step["text"] for step in node["steps"]],
            [
                [cell["value"] for cell in row["cells"]]
                for table in node["examples"]
                for row in (table["tableHeader"], *table["tableBody"])
            ],
        )
        for node in (child["scenario"] for child in tree["children"])
    ]
    assert sorted(found) == sorted(
        (new.name, [step.text for step in new.steps], new.examples) for new in edits.add.values()
    )

    feature = read_feature(text)
    assert read_identity(text) == ("T-1-UC1", "web")
    assert [note.remark for note in feature.notes["question"]] == [one_line(question)]
    assert all(map(feature.is_untouched, feature.scenarios))
    assert feature_status(feature, NEEDS).state == "up-to-date"

    sheet = reconcile(Ledger(), feature, FACTS, Changes()).render()
    assert not read_ledger(sheet).diagnostics
    for line, one in zip(sheet.splitlines()[1:], feature.scenarios, strict=True):
        assert line.split("\t")[1] in (one_line(one.name), f"'{one_line(one.name)}")
        assert not re.search(r'\t[=+\-@"]', line)


@settings(max_examples=100)
@given(LANGUAGE, TEXT.map("x{}".format), TEXT)
def test_a_run_of_an_outline_has_its_value_in_place(language, header, value):
    # A longer placeholder, or one with a bracket in it, is sent back for repair as an unused column.
    header = one_line(re.sub("[<>\u0338]", "", header)[:80])
    text, _edits = written(
        language, [scenario("Pays", ["BR1"], when=f"pays <{header}> now", examples=[[header], [value]])]
    )
    (pickle,) = Compiler().compile({**Parser().parse(text), "uri": "pay.feature"})
    assert pickle["steps"][1]["text"] == f"pays {step_text(value)} now"


@pytest.mark.parametrize("header", ["age > 18", "a " * 40 + "very long (name)"])
def test_a_placeholder_that_would_stay_unfilled_is_sent_back(header):
    new = scenario("Pays", ["BR1"], when=f"pays <{header}> now", examples=[[header], ["1"]])
    _text, edits = written("en", [new])
    assert any("which no step uses" in fault.message for fault in check(edits, Dictionary(), "web"))


@pytest.mark.parametrize(
    ("when", "examples"),
    [
        ('types  "  Buy  milk  "', []),
        ('types "<title>"', [["title"], ["  Buy  milk  "]]),
        ("types <title>", [["title"], ['"  Buy  milk  "']]),
    ],
)
def test_spaces_inside_a_quoted_value_reach_the_runner(when, examples):
    text, _edits = written("en", [scenario("Trims", ["BR1"], when=when, examples=examples)])
    (pickle,) = Compiler().compile({**Parser().parse(text), "uri": "pay.feature"})
    assert pickle["steps"][1]["text"] == 'types "  Buy  milk  "'
