import unicodedata

import pytest

from tests.checks import marked
from tests.support.library import BORROW, HEAD, RETURN, RULES, write

ONE = f"{BORROW}{RULES}| BR1 | One |\n| BR12 | Twelve |\n\n"
TWO = f"{ONE}{RETURN}{RULES}| BR2 | Two |\n\n"
BANNED = (
    "## Banned Terms\n\n| Not | But |\n|-|-|\n| lend out | loan (verb) / issue |\n| độc giả | bạn đọc |\n"
)


@pytest.fixture(params=["NFC", "NFD"])
def check(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "specs/domain-knowledge/business-dictionary.md", BANNED)

    def run(text, code=None, *, fixed=None, head=HEAD):
        return marked.check(
            tmp_path / "prd.md", unicodedata.normalize(request.param, head + text), code, fixed=fixed
        )

    return run


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("«####LIB-4-UC2: Return»", "a space"),
        ("Text\n«####LIB-4-UC2: Return»", "a space"),
        ("«####### LIB-4-UC2: Return»", "one to six"),
        ("«    #### LIB-4-UC2: Return»", "indented"),
        ("«**LIB-4-UC2: Return**»", "not a heading"),
        ("«UC2: Return»\n---", "not a heading"),
        ("«> #### LIB-4-UC2: Return»", "not a heading"),
        ("«<h4>LIB-4-UC2: Return</h4>»", "not a heading"),
        ("«#### LIB-4-UC2 Return»", "write it as"),
        ("«#### LIB-4-UC2. Return»", "write it as"),
        ("«#### LIB-4 UC 2: Return»", "write it as"),
        ("«#### LIB-4_UC2: Return»", "write it as"),
        ("«#### LIB–4–UC2: Return»", "write it as"),
        ("«#### [LIB-4-UC2] Return»", "write it as"),
        ("«#### LIB-4-UC: Return»", "write it as"),
        ("«#### Use Case 2: Return»", "write it as"),
        ("«#### Return (UC2)»", "write it as"),
        ("«#### Return – LIB-4-UC2»", "write it as"),
        ("## Change Log\n\n«####LIB-4-UC2: Return»", "a space"),
    ],
)
def test_malformed_use_case_heading(check, text, cause):
    (diagnostic,) = check(
        f"{BORROW}{text}\n", "malformed-use-case-heading", fixed="\n#### LIB-4-UC2: Return\n"
    )
    assert cause in diagnostic.message


@pytest.mark.parametrize(
    ("opener", "later"),
    [("```", ""), ("<!-- to do", ""), ("```json", "```mermaid\nA --> B\n```"), ("<!-- a", "<!-- b -->")],
)
def test_a_block_that_lacks_its_end_hides_no_use_case(check, opener, later):
    text = f"{BORROW}{opener}\n\n«#### LIB-4-UC2: Return»\n\n{later}\n"
    (diagnostic,) = check(text, "malformed-use-case-heading")
    assert "never closed" in diagnostic.message
    assert not diagnostic.fixes


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        (f'{BORROW}#### <a id="uc9"></a>📚 «LIB-4-UC01»: Trả sách', "LIB-4-UC2: "),
        (f"{ONE}**AC1:** Một\n\n- ✅ **«AC-01»:** Hai", "**AC2:** Hai"),
        (f"{BORROW}{RULES}| BR1 | One |\n| ~~BR2~~ | Gone |\n| «LIB-4-UC1-BR1» | Again |", "LIB-4-UC1-BR3 |"),
        (f"{BORROW}Related AC: AC1\n\n- **BR1:** One\n- **«BR1»:** Again\n\n**AC1:** One", "**BR2:** Again"),
    ],
)
def test_duplicate_id(check, text, fixed):
    check(text, "duplicate-id", fixed=fixed)


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("#### 📚 «LIB-5-UC1»: Mượn sách", "LIB-4-UC1: "),
        (f"{BORROW}{RULES}| «LIB-5-UC1-BR1» | One |", "| LIB-4-UC1-BR1 |"),
        (f"{BORROW}{RULES}| «LIB-4-UC7-BR1» | One |", "| LIB-4-UC1-BR1 |"),
    ],
)
def test_wrong_ticket(check, text, fixed):
    check(text, "wrong-ticket", fixed=fixed)


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("📚 Mượn sách theo «BR21».", "theo BR12."),
        ("Điều «BR11», rồi «BR11».", "BR12, r"),
        ("~~BR40~~ [«BR40»](#br40)", "~~BR40~~ [BR2](#br40)"),
        ("As in «LIB-4-UC2-BR12».", "in LIB-4-UC1-BR12."),
        ("As in «LIB\u20114\u2011UC1\u2011BR13».", "in LIB-4-UC1-BR12."),
        ("After «LIB-4-UC3».", "After LIB-4-UC2."),
        ("**AC1:** One\n\n**Related AC:** AC1, «AC2» (see PAY-7)", None),
        ("## Matrix\n\n| Rule | UC |\n|-|-|\n| «BR3» | UC2 |", "| BR2 | UC2 |"),
    ],
)
def test_unknown_reference(check, text, fixed):
    check(TWO + text, "unknown-reference", fixed=fixed)


@pytest.mark.parametrize("gone", ["- ~~**BR7:** Old~~", "#### ~~LIB-4-UC3: Old~~\n\n- **BR7:** Old"])
def test_a_withdrawn_rule_is_named_as_such(check, gone):
    (diagnostic,) = check(f"{ONE}See «BR7».\n\n{gone}", "unknown-reference")
    assert (diagnostic.message, diagnostic.fixes) == ("BR7 is withdrawn.", ())


def test_unassigned_criterion(check):
    check(f"📚 **«AC1»:** Không ai có.\n\n**AC2:** Has a rule (BR1).\n\n{ONE}", "unassigned-criterion")


@pytest.mark.parametrize(
    ("listing", "fixed"),
    [
        ("«**AC liên quan:** AC1»", "** AC1, AC2\n"),
        ("«Related AC: AC1, ~~AC7~~»", "AC1, AC2, ~~AC7~~"),
        ("«**Related AC:**»\n- AC1", "- AC1, AC2"),
        ("**AC liên quan:** AC1, AC2, «AC3»", None),
        ("**Related AC:**\n- AC1–AC2\n- 📚 «AC3»", None),
    ],
)
def test_criteria_list_mismatch(check, listing, fixed):
    criteria = "**AC1:** One (BR1)\n\n**AC2:** Two (BR12)\n\n**AC3:** Three (BR2)\n\n"
    check(criteria + TWO.replace(BORROW, f"{BORROW}{listing}\n\n"), "criteria-list-mismatch", fixed=fixed)


@pytest.mark.parametrize(
    ("text", "fixed"),
    [
        ("📚 Thủ thư «lend out» sách.", " loan s"),
        ("| a |\n|-|\n| **«Lend\u00a0out»** |", "**Loan**"),
        ("😀 Mỗi «độc giả» và «ĐỘC GIẢ» khác.", "bạn đọc v"),
        ("So <!-- lend out --> we «lend out».", "we loan."),
    ],
)
def test_banned_term(check, text, fixed):
    check(ONE + text, "banned-term", fixed=fixed)


def test_design_spec_outdated(check, tmp_path):
    design = tmp_path / "design-spec/LIB-4-design-spec-app-loans.md"
    write(design, "| Built from PRD | v1.0 |\n|-|-|")
    head = HEAD.replace("| **Version** | 1.1 |", "«| **Version** | 1.1 |»")
    (diagnostic,) = check(ONE, "design-spec-outdated", head=head)
    assert design.name in diagnostic.message
    write(design, "| Built from PRD | v1.1 |\n|-|-|")
    check(ONE)


def test_the_thresholds(check):
    check(f"{TWO}## UC3: C\n«## UC4: Gia hạn 📚»\n## UC5: E", "too-many-use-cases")
    check(ONE + "\n" * 300, "prd-too-long", head="\n" + HEAD.replace("# LIB-4 Loans", "«# LIB-4 Loans»"))


@pytest.mark.parametrize(
    "text",
    [
        "# Appendix\n\n# Another title\n\n## 3. Use Cases\n\n"
        "## Use case diagram\n\n### UC1–UC2: overview\n\n### UC1-2: both",
        "> ⚠️ **Status: a prototype.** See PAY-7.\n\n> **Note BR2:** as agreed.\n\n> **BR2:** quoted.",
        "```mermaid\nflowchart TD\n  A[BR77] --> B[lend out UC9]\n"
        "```\n\n<!-- BR78: lend out\n#### LIB-4-UC9: Later -->",
        "````md\n#### LIB-4-UC9: Sample\n```js\nx\n```\n````",
        "See PAY-7-UC9-BR40, PAY-UC3, and AC30 of PAY-7.\n\n"
        "AC31 in [the other](../pay.md).\n\nBR41 of ACME-3.",
        "## Dependencies\n\n### PAY-7-UC9 card payments\n\nPAY-7-UC8: refunds\n\n## Links to PAY-7-UC5",
        "## Change Log\n\n| 1.1 | Dropped BR40, AC9 and LIB-4-UC7, and lend out |\n\n- **BR1:** reworded",
        "## Lịch sử thay đổi\n\n### LIB-4-UC7: removed\n\n#### LIB-4-UC1: renamed\n\nUC8: gone",
        "## Contents\n\n- [LIB-4-UC1: Borrow](#lib-4-uc1-borrow)\n1. LIB-4-UC2: Return\n\nUC1: Borrow",
        "## Matrix\n\n| Rule | UC |\n|-|-|\n| BR1 | UC1 |\n| BR1 | LIB-4-UC2 |\n\n- BR1: UC1\n- BR2: UC2",
        "## Summary\n\n| UC | Name |\n|-|-|\n| LIB-4-UC1 | Borrow |\n\n"
        "| Rule | Owner |\n|-|-|\n| BR1 | Finance |",
        "## Wireframe\n\n### UC1: the desk\n\n### Flow of LIB-4-UC2\n\n### LIB-4-UC2 flow\n\n- BR1: a badge",
        "## Assumptions\n\n- **Q1 — BR1:** open until Q3 2027.\n- **BR2:** to be confirmed.",
        "| BR1 | x |\n|-|-|\n\n| Rule | Message |\n|-|-|\n| BR2 | Too late |\n\nAll of BR1–BR12.",
        f"#### LIB-4-UC3: Renew\n\n{RULES}| BR2 | Restarts |\n| BR1 | Out of order, unlike BR2 |",
        "#### ~~LIB-4-UC3: Renew~~\n\nRelated AC: AC9\n\nWe lend out.\n\n## Later\n\nLIB-4-UC3 is gone.",
        "`lend out`, ~~lend out~~, [x](lend out), **Domain:** y\n\n**Domain:** độc giả",
    ],
)
def test_no_false_alarm(check, text):
    check(TWO + text)


def test_front_matter_and_a_title_are_no_chapters(check):
    head = "---\nprd_id: LIB-4\nnote: BR40\n# LIB-4-UC9: a comment\n---\n# LIB-4 – Notes\n\n"
    check(f"**AC1:** One (BR1)\n\n{ONE}Related AC: AC1", head=head)
