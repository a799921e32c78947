"""Slips in the example's PRDs: what is said of each, and what its fix leaves."""

import pytest

from tests.checks.marked import applied, problems_in
from tests.support.library import write
from uclens.documents.reader import read_document

PAY = "specs/checkout/pay/SHOP-12-pay.md"
POINTS = "specs/loyalty/tich-diem/SHOP-15-tich-diem.md"


class Typed:
    """One of the example's PRDs, with the first `old` retyped as `new`."""

    def __init__(self, shop, name, old, new):
        self.path = shop / name
        self.clean = self.path.read_text(encoding="utf-8")
        assert old in self.clean
        self.line = self.clean.count("\n", 0, self.clean.index(old))
        self.text = self.clean.replace(old, new, 1)
        self.problems = self.problems_of(self.text)

    def problems_of(self, text):
        found = problems_in(write(self.path, text))
        return [diagnostic for diagnostic in found if diagnostic.code.severity != "information"]

    @property
    def codes(self):
        return [diagnostic.code for diagnostic in self.problems]

    @property
    def fixed(self):
        """By the first fix on the line that was retyped."""
        here = (diagnostic for diagnostic in self.problems if diagnostic.span.line == self.line)
        return applied(self.text, next(fix for diagnostic in here for fix in diagnostic.fixes))


def section(shop, name, uc_id):
    prd = read_document((shop / name).read_text(encoding="utf-8"))
    return prd.source(prd.find(uc_id).first, prd.find(uc_id).last) + "\n\n"


@pytest.mark.parametrize(
    ("name", "uc_id", "before", "own", "rules"),
    [
        (PAY, "SHOP-12-UC2", "#### SHOP-12-UC3", "SHOP-12-UC6", ["BR17", "BR18", "BR19", "BR20"]),
        (PAY, "SHOP-12-UC3", "## 4. UI", "SHOP-12-UC6", ["BR17", "BR18", "BR19"]),
        (PAY, "SHOP-12-UC5", "#### SHOP-12-UC2", "SHOP-12-UC6", ["BR17", "BR18", "BR19"]),
        (POINTS, "SHOP-15-UC1", "#### SHOP-15-UC2", "SHOP-15-UC3", ["BR7", "BR8", "BR9"]),
    ],
)
@pytest.mark.parametrize("renamed", [False, True])
def test_one_fix_gives_a_pasted_copy_its_own_numbers(shop, name, uc_id, before, own, rules, renamed):
    original = section(shop, name, uc_id)
    copy = original.replace(f"{uc_id}:", f"{own}:") if renamed else original
    typed = Typed(shop, name, before, copy + before)
    assert typed.codes == (["wrong-ticket", "criteria-list-mismatch"] if renamed else ["duplicate-id"])
    prd = read_document(typed.fixed)
    assert prd.find(own).first == typed.line
    assert [rule.summary.mention.written for rule in prd.scope(prd.find(own)).rules] == [
        f"{own}-{rule}" for rule in rules
    ]
    assert original in typed.fixed
    (left,) = typed.problems_of(typed.fixed)
    assert "cite only rules of other use cases" in left.message


@pytest.mark.parametrize("before", ["#### SHOP-12-UC2", "#### SHOP-12-UC3", "#### SHOP-12-UC1"])
@pytest.mark.parametrize(
    ("old", "new"),
    [("a discount code", "a gift card"), ("from a newsletter", "from a friend"), ("200,000", "250,000")],
    ids=["its name", "its description", "a rule"],
)
def test_the_section_that_matches_the_feature_keeps_the_id(shop, uclens, before, old, new):
    assert uclens("generate-bdd", PAY, "--uc", "UC2", "--offline").code == 0
    original = section(shop, PAY, "SHOP-12-UC2")
    assert old in original
    typed = Typed(shop, PAY, before, original.replace(old, new, 1) + before)
    assert [(found.code, found.span.line) for found in typed.problems] == [("duplicate-id", typed.line)]
    assert original in typed.fixed
    write(typed.path, typed.fixed)
    assert "stale-feature" not in uclens("check").out


def test_what_a_copy_says_of_its_own_rules_follows_them(shop):
    typed = Typed(shop, PAY, "## 4. UI", section(shop, PAY, "SHOP-12-UC4") + "## 4. UI")
    assert "**Note BR18:**" in typed.fixed
    assert typed.fixed.count("(Q1)") == 2


def test_a_copy_keeps_numbers_that_restart_and_renumbers_its_own_criteria(shop):
    def use_case(number, criterion):
        return (
            f"#### SHOP-15-UC{number}: Tên\n\n**AC{criterion}:** Đúng (SHOP-15-UC{number}-BR1).\n\n"
            f"- **BR1:** Như AC{criterion}.\n\n"
        )

    head = "#### SHOP-15-UC2"
    typed = Typed(shop, POINTS, head, use_case(3, 7) + use_case(3, 7) + head)
    typed.line += use_case(3, 7).count("\n")
    assert use_case(3, 7) + use_case(4, 8) in typed.fixed


@pytest.mark.parametrize(("name", "ticket"), [(PAY, "SHOP-12"), (POINTS, "SHOP-15")])
@pytest.mark.parametrize(
    "slip",
    [
        "#### {}UC2:", "#### {}-U2:", "#### {}-UCC2:", "#### {}-CU2:", "#### {}-US2:", "#### {}-UC2;",
        "#### {}-UC:", "#### {}-UCx:", "#### {}-UC2,", "#### {}-UC22", "####{}-UC2:", "####{}UC2:",
        "###3 {}-UC2:", "# ## {}-UC2:", "{}-UC2:", "#### {}-2:", "#### {}.2", "#### [{}-2]", "#### {} 2:",
        "#### {}-UseCase2:", "#### {}-2-UC:", "#### U2:",
    ],
)  # fmt: skip
def test_a_mistyped_heading_is_one_error_whose_fix_restores_it(shop, name, ticket, slip):
    typed = Typed(shop, name, f"#### {ticket}-UC2:", slip.format(ticket))
    assert typed.codes == ["malformed-use-case-heading"]
    assert typed.fixed == typed.clean


@pytest.mark.parametrize("slip", ["####SHOP-12-UC{}:", "SHOP-12-UC{}:", "#### SHOP-12-U{}:"])
@pytest.mark.parametrize("number", [1, 2, 5])
def test_a_mistyped_heading_changes_nothing_for_the_other_use_cases(shop, slip, number):
    def others(text):
        prd = read_document(text)
        return [
            (
                uc,
                [item.id for item in prd.scope(uc).rules + prd.scope(uc).criteria],
                prd.shared_text.chapters(uc.number),
            )
            for uc in prd.use_cases
            if uc.number != str(number)
        ], prd.shared_text.chapters("")

    typed = Typed(shop, PAY, f"#### SHOP-12-UC{number}:", slip.format(number))
    assert others(typed.text) == others(typed.clean)


def test_a_draft_has_nothing_of_the_use_case_under_a_mistyped_heading(shop, uclens):
    Typed(shop, PAY, "#### SHOP-12-UC2", "####SHOP-12-UC2")
    uclens("generate-bdd", PAY, "--uc", "SHOP-12-UC1", "--offline", "--yes")
    (feature,) = shop.rglob("*.feature")
    assert "BR3" in feature.read_text(encoding="utf-8")
    assert "BR4" not in feature.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "old", "new", "code"),
    [
        (PAY, "#### SHOP-12-UC2", "#### SHOP-12-UC22", "wrong-ticket"),
        (PAY, "#### SHOP-12-UC2", "#### SHOP-12-UC3", "duplicate-id"),
        (PAY, "#### SHOP-12-UC2", "#### SHOP-21-UC2", "wrong-ticket"),
        (PAY, "AC9, AC10", "AC9, AC19", "unknown-reference"),
        (PAY, "AC9, AC10", "AC9, AC100", "unknown-reference"),
        (PAY, "** AC1, AC2", "** AC10, AC2", "criteria-list-mismatch"),
        (PAY, "AC4–AC7", "AC40–AC7", "unknown-reference"),
        (PAY, "AC4–AC7", "AC4–C7", "unknown-reference"),
        (POINTS, "AC4, AC5", "AC44, AC5", "unknown-reference"),
        (PAY, "BR: SHOP-12-UC2-BR4", "BR: SHOP-21-UC2-BR4", "unknown-reference"),
        (PAY, "BR: SHOP-12-UC2-BR4", "BR: SHOP-13-UC2-BR4", "unknown-reference"),
        (PAY, "BR: SHOP-12-UC2-BR4", "BR: SHOP-12-UC2-B4", "unknown-reference"),
        (PAY, "BR: SHOP-12-UC2-BR4", "BR: SHOP-12-UC2-BR44", "unknown-reference"),
        (POINTS, "BR: SHOP-15-UC2-BR4", "BR: SOHP-15-UC2-BR4", "unknown-reference"),
        (PAY, "(BR4, BR5,", "(BR4, B5,", "unknown-reference"),
        (PAY, "** BR13 asks", "** RB13 asks", "unknown-reference"),
        (PAY, "**AC3:**", "**A3:**", "malformed-requirement"),
        (PAY, "**AC3:**", "**AC33:**", "malformed-requirement"),
        (PAY, "**AC3:**", "**AC8:**", "duplicate-id"),
        (PAY, "- **Q1 —", "- **W1 —", "malformed-requirement"),
        (POINTS, "| SHOP-15-UC1-BR2 |", "| SHOP-15-UC1-RB2 |", "malformed-requirement"),
        (POINTS, "| SHOP-15-UC1-BR2 |", "| SHOP-15-UC1-BR2", "malformed-requirement"),
        (POINTS, "| SHOP-15-UC1-BR2 |", "| SHOP-15-UC1-BR2 ||", "malformed-requirement"),
        (POINTS, "|---|---|---|", "|---|------|", "malformed-requirement"),
    ],
)
def test_a_slip_is_underlined_and_its_fix_restores_the_prd(shop, name, old, new, code):
    typed = Typed(shop, name, old, new)
    assert code in [diagnostic.code for diagnostic in typed.problems if diagnostic.span.line == typed.line]
    assert typed.fixed == typed.clean


def test_what_a_list_lacks_is_said_once_its_slip_is_mended(shop):
    typed = Typed(shop, PAY, "AC8, AC9, AC10", "AC9, AC100")
    assert typed.codes == ["unknown-reference"]
    (left,) = typed.problems_of(typed.fixed)
    assert left.message.startswith("The list lacks AC8,")


def test_a_heading_without_uc_needs_no_id_that_cites_it(shop):
    typed = Typed(shop, PAY, "## 4. UI", "#### SHOP-12-6: Ask for a refund\n\n## 4. UI")
    assert typed.codes == ["malformed-use-case-heading"]
    assert read_document(typed.fixed).find("SHOP-12-UC6").name == "Ask for a refund"


def test_a_fix_never_repeats_an_id_of_its_list(shop):
    (diagnostic,) = Typed(shop, POINTS, "AC5, AC6", "AC5, AC6, AC7").problems
    assert diagnostic.fixes == ()


def test_the_fix_of_a_ticket_reaches_the_ids_that_are_built_on_it(shop):
    clean = (shop / PAY).read_text(encoding="utf-8")
    typed = Typed(shop, PAY, clean, clean.replace("SHOP-12-UC2", "PAY-7-UC2"))
    assert applied(typed.text, typed.problems[0].fixes[0]) == clean


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (PAY, "set (Q1)", "set (Q7)"),
        (PAY, "set (Q1)", "set (Q1, Q7)"),
        (PAY, "set (Q1)", "set, see Q7"),
        (POINTS, "một lần.", "một lần (xem Giả định Q7)."),
    ],
)
def test_an_undefined_assumption(shop, name, old, new):
    (diagnostic,) = Typed(shop, name, old, new).problems
    assert diagnostic.message.startswith("Q7 is not defined")


@pytest.mark.parametrize(
    "text",
    [
        "Due in Q3, or in Q4 2027. In the third quarter (Q3). An Audi Q7.",
        "Giao tới Q7, Q10 và quận Tân Bình (Q7).",
        "See SHOP-15-UC2-BR4, SHOP-13-UC1, SHOP-13-UC2-BR4 and PAY-7-UC2-BR4.",
        "**AC17:** Points as well (SHOP-12-UC1-BR1, SHOP-15-UC2-BR4).",
        "On A4 paper, at level B2, in SHOP-12-pay.md and SHOP-12-UC2-apply-a-discount-code.feature.",
        "SHOP-12-UC2's rules, SHOP-12-UC2 BR4, SHOP-12-UC1/UC2, SHOP-12-UC1-SC3 and SHOP-12 UC2.",
        "Ids look like SHOP-12-UCn or SHOP-12-UC1-BRx. Tests: SHOP-12-TC1, SHOP-12-US2, (BR1, FR2).",
        "### SHOP-12-US7: A story\n\n### SHOP-12-TC9: A test\n\n### SHOP-12 UI 2\n\n### SHOP-12 Upsell",
        "#### SHOP-12-3: Notes on it\n\n##### SHOP-12-7: A task\n\n#### SHOP-128: Next",
        "#### SHOP-13-7: Theirs",
        "#### SHOP-12 7 ways to pay\n\n#### 7: Seven\n\n#### C7: A cell\n\n#### SHOP-12-7.1: A part",
        "- **FR16:** One\n- **FR17:** Two\n\n| BR1 | a |\n\n#hashtag",
    ],
)
def test_no_false_alarm(shop, text):
    typed = Typed(shop, PAY, "## 4. UI", f"## Other\n\n{text}\n\n## 4. UI")
    assert set(typed.codes) <= {"criteria-list-mismatch"}


@pytest.mark.parametrize(
    ("name", "words", "mended"),
    [
        (PAY, "vouchers in baskets", "discount codes in carts"),
        (PAY, "a coupon code", "a discount code"),
        (PAY, "Coupon codes", "Discount codes"),
        (PAY, "a discount voucher", "a discount code"),
        (PAY, "the Customers' shipping", "the Shoppers' delivery"),
        (POINTS, "5 xu thưởng", "5 điểm thưởng"),
        (POINTS, "điểm xu và vouchers", "điểm thưởng và discount codes"),
    ],
)
def test_banned_terms_in_the_plural_and_beside_their_replacement(shop, name, words, mended):
    typed = Typed(shop, name, "**Actor:** ", f"**Actor:** {words}, ")
    text = typed.text
    for diagnostic in reversed(typed.problems):
        text = applied(text, diagnostic.fixes[0])
    assert f"**Actor:** {mended}, " in text
