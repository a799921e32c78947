"""Any word of a use case counts, in any Markdown construct. Layout and true renumbering never do."""

import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.features.desk import renumbered
from tests.support.authors import entry, scenario
from uclens.agents.scenarios.migrations import upgrade_use_case
from uclens.documents.reader import read_numbered
from uclens.features.apply_edits import blank_feature, merge
from uclens.features.edits import Edits, plan_update
from uclens.features.goal_reader import goals_of
from uclens.features.ledger import Ledger
from uclens.features.render import Provenance
from uclens.features.reply import UseCaseReply
from uclens.features.status import feature_status

CONSTRUCTS = {
    "paragraph": "A reader with 5 loans waits **two days** or _more_ for `code 7`.",
    "field": "**Pre-condition:**\n- The card is 3 years old\n  - and has 2 stamps",
    "related list": "**Related AC:** AC1 and AC6 (adults over 18)",
    "criterion": "**AC2 (adults only):** When a reader asks, 4 books come. _(BR: BR1)_\n- Never 9 maps",
    "criterion as a heading": "##### AC3: Long loans\n\nThey last 30 days.",
    "rule": "- **BR3:** Fees are waived in Q4, but not for product SC100 or SC200-15.",
    "rule table": "| ID | Fee per day |\n|---|---|\n| BR4 | Adults pay 2 | and children 1 |",
    "pointer": "The reader goes on to UC2 under BR8, or else to BR1.",
    "table": "| Reader | Loans per week |\n|:--|--:|\n| Adult | 8 |\n| Child | 3 |",
    "html table": '<table>\n<tr><th colspan="2">Limits</th></tr>\n'
    "<tr><td>Adult</td><td>8 books</td></tr>\n</table>",
    "html list": "<ul>\n<li>Maps stay 6 days</li>\n<li>Atlases never leave</li>\n</ul>",
    "details": "<details>\n<summary>Limits for children</summary>\n"
    "A child has 2 books.\n\nA baby has 1.\n</details>",
    "inline html": 'Shown in <span title="dark red">red</span><br>for 3 seconds as <order number>.',
    "quotation": "> **Note:** Staff have 20 loans.\n>\n> > Guests have none.",
    "lists": "1. Scan the card\n2. Scan 2 books\n\n- [ ] Print 1 receipt",
    "code": '```json\n{"limit": 5}\n```\n\nOr so:\n\n    limit = 7',
    "diagram": "```mermaid\nflowchart TD\n  scan --> BR1 --> done\n```",
    "links": 'See [the tariff](https://library.example/fees/2026 "Fees of 2026") and <https://library.example/v2>.',
    "picture": "![The red banner](img/banner-3.png)",
    "reference link": "See [the rules][law].\n\n[law]: https://library.example/law/12",
    "footnote": "Fines apply[^fine].\n\n[^fine]: They start after 3 days.",
    "subheading": "###### Errors on day 2\n\nNone shows.",
    "vietnamese": "Độc giả được mượn tối đa 5 cuốn và thấy “Đã đủ số sách”.",
}
SHARED = {
    "chapter": "## The catalogue\n\n- A title has at most 200 letters.\n\n"
    "| Page | Seconds |\n|-|-|\n| Loans | 2 |",
    "scope": "## Out of scope\n\n- Loans of 3 maps",
    "wireframe": "## Wireframe\n\n### Loans screen\n\n| Part | Shows |\n|-|-|\n"
    "| Banner | 5 loans (BR1) |\n| Footer | Help |",
    "under a criterion": "## Criteria\n\n**AC5:** The receipt is printed. (BR1)\n\n```\nDue in 14 days\n```",
}
# Markup and numbering, which are no words of the text.
NOT_TEXT = re.compile(
    r"</?(?:table|t[rhd]|ul|li|details|summary|span|br)\b|(?:colspan|title)=|^\d\. |\[ \]|\*\*[\w -]+:\*\*",
    re.M,
)
PROVENANCE = Provenance(
    "L-4", "1.0", "approved", "loans", "web", "", "", "", "2026-01-01", "en", vietnamese=False
)


def prd_with(inside="", outside=""):
    return (
        f"# L-4 Loans\n\n**AC1:** When a reader borrows, a loan starts. (BR1)\n\n"
        f"**AC6:** A card is shown.\n\n{outside}\n\n"
        f"## L-4-UC1: Borrow\n\n**BR1:** At most five.\n\nWhat else holds:\n\n{inside}\n\n"
        "## L-4-UC2: Return\n\n**BR8:** Any day.\n\n## L-4-UC3: Renew\n\n**BR9:** Twice.\n"
    )


def goals(text):
    prd = read_numbered(text)
    return goals_of(prd, prd.use_cases[0], [])


def feature_for(text):
    blank = blank_feature(wanted := goals(text), PROVENANCE, offline=False)
    edits = Edits(plan_update(feature_status(blank, wanted), is_new=True))
    covering = entry("L-4-UC1", [scenario(key, [key]) for key in wanted.items])
    edits.take(UseCaseReply.model_validate(upgrade_use_case(covering)))
    return merge(blank, edits, PROVENANCE, Ledger()).feature


def with_one_change(text):
    """The text with each of its words in turn made another, and with each of its digits."""
    markup = {at for match in NOT_TEXT.finditer(text) for at in range(*match.span())}
    ids = {at for match in re.finditer(r"(?:AC[1-5]|BR[2-5])\b|AC1 and", text) for at in range(*match.span())}
    for match in re.finditer(r"[^\W\d_]+|\d", text):
        if match.start() not in markup | ids:
            other = str((int(match[0]) + 1) % 10) if match[0].isdigit() else "zebra"
            yield text[: match.start()] + other + text[match.end() :]


@pytest.mark.parametrize("name", [*CONSTRUCTS, *SHARED])
def test_every_word_and_digit_counts(name):
    text, place = (CONSTRUCTS[name], "inside") if name in CONSTRUCTS else (SHARED[name], "outside")
    feature = feature_for(prd_with(**{place: text}))
    changed = list(with_one_change(text.partition("\n")[2] if name == "under a criterion" else text))
    changed = [f"## Criteria\n{one}" for one in changed] if name == "under a criterion" else changed
    assert len(changed) > 3
    assert [
        one for one in changed if not feature_status(feature, goals(prd_with(**{place: one}))).is_stale
    ] == []


SECTIONS = st.lists(st.sampled_from(list(CONSTRUCTS.values())), min_size=2, max_size=6, unique=True)


def joined(constructs):
    return "\n\nAlso:\n\n".join(constructs)


@settings(max_examples=150)
@given(SECTIONS, st.data())
def test_so_it_does_among_other_constructs(constructs, data):
    feature = feature_for(prd_with(joined(constructs)))
    at = data.draw(st.integers(0, len(constructs) - 1))
    constructs[at] = data.draw(st.sampled_from(list(with_one_change(constructs[at]))))
    assert feature_status(feature, goals(prd_with(joined(constructs)))).is_stale


def rewrapped(line, width):
    if line.startswith("|"):
        return (
            re.sub(r" ?\| ?", " " * (width % 4) + "|" + " " * (width % 3), line).strip().replace("-|", "---|")
        )
    if not re.match(r"[^\W\d]|\*\*|- \S|> [^>]|  - ", line) or line.startswith("flowchart"):
        return line
    indent = "> " if line.startswith(">") else " " * len(re.match(r" *(?:- )?", line)[0])
    label = re.match(r"[ >-]*(?:\[ \] )?(?:\*\*.*?:\*\* )?\S+", line)[0]
    # A line that starts with `<`, `1.` or a label may start another block.
    rest = re.sub(r" (?=<|\d+\.|BR\d)", "\0", line[len(label) :])
    lines = textwrap.wrap(rest.lstrip(" "), width, break_long_words=False, break_on_hyphens=False)
    gap = " " if rest.startswith(" ") else ""
    return (label + gap + f"\n{indent}".join(lines) + "  " * (width % 2)).replace("\0", " ")


@settings(max_examples=150)
@given(SECTIONS, st.sampled_from(list(SHARED.values())), st.integers(12, 60))
def test_wrapping_and_padding_never_count(constructs, outside, width):
    text = prd_with(joined(constructs), outside)
    laid_out = "\n".join(rewrapped(line, width) for line in text.split("\n")).replace("\n\n", "\n\n\n")
    assert feature_status(feature_for(text), goals(laid_out)).state == "up-to-date"


@given(SECTIONS, st.sampled_from(list(SHARED.values())), st.integers(1, 9))
def test_a_true_renumbering_needs_no_model(constructs, outside, shift):
    text = prd_with(joined(constructs), outside)
    names = {f"{kind}{number}": f"{kind}{number + shift}" for kind in ("AC", "BR") for number in range(1, 10)}
    moved = re.sub(r"UC(\d)", lambda match: f"UC{int(match[1]) + shift}", renumbered(text, names))
    status = feature_status(feature_for(text), goals(moved.replace("L-4", "M-7")))
    assert (status.is_stale, status.renamed["BR1"]) == (False, f"BR{1 + shift}")


@pytest.mark.parametrize(
    "outside",
    [
        "## Change Log\n\nVersion 2 has more.",
        "## Metadata\n\n| Field | Value |\n|-|-|\n| Author | A team |",
        "## Contents\n\n- [Borrow](#borrow)",
        "## References\n\n- The old handbook",
        "## Performance\n\n- UC2 answers in a second.\n- So does BR9.",
        "<!-- Ask the library. -->",
        "~~Loans are free.~~",
    ],
)
def test_what_is_about_the_document_or_another_use_case_does_not_count(outside):
    assert feature_status(feature_for(prd_with()), goals(prd_with(outside=outside))).state == "up-to-date"


def test_spaces_inside_a_quoted_value_count():
    text = prd_with('**BR3:** The title "  Buy milk " is trimmed.')
    assert goals(text).items["BR3"].text == 'The title "  Buy milk " is trimmed.'
    assert feature_status(feature_for(text), goals(text.replace('"  Buy', '" Buy'))).changed == ["BR3"]
