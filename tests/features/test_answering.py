"""A sentence goes into a requirement of any shape, and into no other."""

from functools import partial
from pathlib import Path

import pytest

from uclens.commands.answer import in_requirement, in_use_case
from uclens.documents.reader import read_document
from uclens.features.status import decides, decision

ROOT = Path(__file__).parents[2]
SHAPES = ROOT / "tests/data/shapes"
DOCUMENTS = [
    *sorted(SHAPES.rglob("*.md")),
    *sorted((ROOT / "tests/data/cases").glob("*.md")),
    *sorted((ROOT / "examples/shop/specs").glob("*/*/SHOP-*.md")),
]
MARKUP = r"a | b \| *c* <br> <li> <!-- d --> ~~e~~ [f](g) `h` &amp; \ ends it."


def answerable(prd):
    """A question about a sentence of the description is answered in the use case."""
    own = [item for item in prd.requirements.all if item.summary.role != "sentence"]
    return [*own, *prd.general.by_id.values()]


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_requirement_and_use_case_takes_an_answer_that_stays_text(path):
    read = partial(read_document, path=path.as_posix().removeprefix(f"{SHAPES.as_posix()}/"))
    prd = read(path.read_text(encoding="utf-8-sig"))
    sentence = decision(MARKUP, "", vietnamese=False)
    for index, item in enumerate(answerable(prd)):
        answered = read(in_requirement(prd, item, sentence, read))
        after = answerable(answered)
        assert [sentence in answered.text_of(other) for other in after] == [
            n == index for n in range(len(after))
        ]
        assert [other.full_id for other in after] == [other.full_id for other in answerable(prd)]
    for index, use_case in enumerate(prd.use_cases):
        after = read(in_use_case(prd, use_case, sentence, read))
        assert (
            sentence
            in after.line_range(after.use_cases[index].first, after.use_cases[index].last).narrative()
        )


@pytest.mark.parametrize(
    ("typed", "answered"),
    [
        ("- **BR1:** A loan ends.", "- **BR1:** A loan ends.\n  - Decided: It is so."),
        ("**BR1:** A loan:\n* ends\n  * soon", "**BR1:** A loan:\n* ends\n  * soon\n* Decided: It is so."),
        ("**BR1:** It ends.  \n**BR2:** Fine.", "**BR1:** It ends. Decided: It is so.  \n**BR2:** Fine."),
        (
            "|ID|Rule|Rank|\n|-|-|-|\n| BR1 | • It ends<br>• It is due | High |",
            "|ID|Rule|Rank|\n|-|-|-|\n| BR1 | • It ends<br>• It is due<br>• Decided: It is so. | High |",
        ),
    ],
)
def test_the_answer_takes_the_form_of_what_stands_around_it(typed, answered):
    head = "# LIB-4 Loans\n\n#### LIB-4-UC1: Borrow\n\n"
    prd = read_document(f"{head}{typed}\n")
    text = in_requirement(prd, prd.requirements.all[0], "Decided: It is so.", read_document)
    assert text == f"{head}{answered}\n"


def test_an_answer_that_names_its_question_answers_no_other_and_cites_nothing_new():
    worded = decision("Năm  ngày.\n", "Bao lâu (BR2)?", vietnamese=True)
    assert worded == "Đã chốt (Bao lâu): Năm ngày."
    assert [decides(worded, asked) for asked in ("Bao lâu (BR7)?", "Bao xa?", "")] == [True, False, False]
