"""A feature from another tool counts as a person's."""

import codecs
import unicodedata

import pytest

from tests.support.authors import tasks
from tests.support.command import edit

THEIRS = '''# ==========================================
# @trace.id: SHOP-12-UC2          # the use case
# @trace.status: draft            # draft | approved
# @trace.bdd_version: 1.9         # raised on each change
# @trace.business_rules: SHOP-12-UC2-BR4, SHOP-12-UC2-BR5, SHOP-12-UC2-BR6
# ==========================================

# === CONTEXT ===
# Actor: người mua

@checkout
Feature: Mã giảm giá
  Written before there was a ledger.

  Background:
    Given a cart of 300,000 VND

  # === NHÓM 1: Mã hợp lệ (BR4) ===

  # @trace.scenario: SHOP-12-UC2-SC3   # was SC1
  # @trace.sc_version: 1.2   # reworded
  # @trace.business_rules: SHOP-12-UC2-BR4
  Scenario: Mã hợp lệ được áp dụng
    When the shopper enters READ10
    Then the receipt reads
      """
      Receipt
      =======
      # @trace.scenario: SHOP-12-UC2-SC99
      # @uclens.format: 9
      Scenario: not one
      """

  Rule: Refusals
    Background:
      Given the code is refused

    # @trace.scenario: SHOP-12-UC2-SC5
    # @trace.business_rules: BR5, BR6
    Example: The cart stays as it was
      * the cart shows
        | subtotal | 300,000 |

# === PRE-MERGE CHECKLIST ===
# - [ ] Reviewed'''


@pytest.fixture
def theirs(empty):
    path = empty.prd.parent / "bdd/web/SHOP-12-UC2-codes.feature"
    path.parent.mkdir(parents=True)
    path.write_text(THEIRS, encoding="utf-8")
    return empty


def _lost(before, after):
    """The lines of `before` that `after` does not have in the same order."""
    rest, lost = after.splitlines(), []
    for line in before.splitlines():
        rest, lost = (rest[rest.index(line) + 1 :], lost) if line in rest else (rest, [*lost, line])
    return lost


@pytest.mark.parametrize(
    ("bom", "end", "form"), [(b"", "\n", "NFC"), (codecs.BOM_UTF8, "\r\n", "NFD"), (b"", "\r", "NFC")]
)
def test_only_what_is_missing_is_added(theirs, bom, end, form):
    before = unicodedata.normalize(form, THEIRS)
    theirs.feature.write_bytes(bom + before.replace("\n", end).encode())
    assert theirs.state == "AC7, BR7, S1:error, AC-UI2 not covered"
    (request,) = theirs.generate("--force").requests
    assert tasks(request)[theirs.uc_id]["These belong"] == ["SC3", "SC5"]
    assert _lost(before, theirs.text) == ["# @trace.bdd_version: 1.9         # raised on each change"]
    assert "bdd_version: 2.0         # raised" in theirs.text
    assert theirs.feature.read_bytes() == bom + theirs.text.replace("\n", end).encode()
    assert theirs.text.index("UC2-SC9\n") < theirs.text.index("Rule: Refusals"), (
        "outside the Rule's Background"
    )
    assert {key: row["spec_ver"] for key, row in theirs.rows.items()} == {"SC3": "1.2"} | {
        f"SC{n}": "1.0" for n in range(5, 10)
    }
    assert theirs.findings() == set()
    theirs.assert_at_rest()


def test_its_rules_are_followed_from_the_first_run_on(theirs):
    edit(
        theirs.feature, "\n\n@checkout", "\n# @uclens.waive: AC7, BR7, S1:error, AC-UI2 — later\n\n@checkout"
    )
    assert not theirs.generate("--force").requests
    edit(theirs.prd, "shows the discount and", "shows the code and")
    theirs.renumber(BR5="BR20")
    assert "SC3 needs review, because AC4 changed" in theirs.generate().out
    assert "business_rules: BR20, BR6\n" in theirs.text
    assert "UC2-BR4, SHOP-12-UC2-BR20, SHOP" in theirs.text


def test_a_complete_one_with_its_ledger_is_left_alone_until_sync(theirs):
    edit(
        theirs.feature, "\n\n@checkout", "\n# @uclens.waive: AC7, BR7, S1:error, AC-UI2 — later\n\n@checkout"
    )
    before = theirs.feature.read_bytes()
    theirs.sync()
    theirs.feature.write_bytes(before)
    theirs.assert_at_rest()
    assert "run uclens sync" in theirs.generate().out
    theirs.sync()
    theirs.change_rule()
    assert theirs.state == "BR6 changed"


def test_it_is_found_by_its_id_and_stays_where_it_is(theirs):
    elsewhere = theirs.root / "features/web/codes.feature"
    elsewhere.parent.mkdir(parents=True)
    theirs.feature.rename(elsewhere)
    theirs.generate()
    assert list(theirs.root.rglob("*.feature")) == [elsewhere]
    assert "UC2-SC6" in elsewhere.read_text(encoding="utf-8")


def test_vietnamese_keywords_are_kept_even_when_decomposed(theirs):
    text = "# language: vi\n# @trace.id: SHOP-12-UC2\nTính năng: Mã\n  Kịch bản: Của tôi\n    Khi nhập mã\n"
    theirs.feature.write_text(unicodedata.normalize("NFD", text), encoding="utf-8")
    theirs.generate()
    assert _lost(unicodedata.normalize("NFD", text), theirs.text) == []
    assert "    Biết a shopper with a cart" in theirs.blocks["SC2"]
    theirs.assert_at_rest()


def test_a_language_that_cannot_be_written_is_refused_before_any_request(theirs):
    theirs.feature.write_text(
        "# language: fr\n# @trace.id: SHOP-12-UC2\nFonctionnalité: Codes\n", encoding="utf-8"
    )
    ran = theirs.generate(code=1)
    assert "not in “fr”" in ran.out
    assert not ran.requests
