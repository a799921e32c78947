"""Steps as patterns, the ones nearest to a use case, and those that differ only in wording."""

import random
import unicodedata

import pytest

from uclens.features.step_definitions import read_step_definitions
from uclens.features.vocabulary import KINDS, KnownStep, Vocabulary, step_pattern


def knowing(*texts):
    return Vocabulary().with_steps(("given", text) for text in texts)


def defined_by(source, uses=()):
    return Vocabulary(uses, [definition.step for definition in read_step_definitions(source)])


def patterns(steps):
    return [step.pattern for step in steps]


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ('the cart holds 2 copies of "Book 7"', "the cart holds {number} copies of {string}"),
        ('she sees “Hết hàng”, "" and "<message>"', "she sees {string}, {string} and {string}"),
        (r'she sees "a \"b\" c" in "C:\"', "she sees {string} in {string}"),
        ("250,000 or 250.000 or 1.5 or -3.", "{number} or {number} or {number} or {number}."),
        ("a fee of $1,250.50, 10% or 250.000đ", "a fee of ${number}, {number}% or {number}đ"),
        ("<unit price> is < 5 and > 2", "{number} is < {number} and > {number}"),
        ("PL-004217, MP3, 3D, 2FA, 1.5x, v1.2 and 1.2.3", "PL-004217, MP3, 3D, 2FA, 1.5x, v1.2 and 1.2.3"),
        ("on 2026-01-05 or 5/1/2026 at 10:30", "on 2026-01-05 or 5/1/2026 at 10:30"),
        (unicodedata.normalize("NFD", " giỏ  có\u00a03 cuốn"), "giỏ có {number} cuốn"),
    ],
)
def test_values_become_parameters(text, pattern):
    assert step_pattern(text) == pattern


@pytest.mark.parametrize(
    ("source", "kind", "pattern"),
    [
        ("Given('I have {int} book(s) by {string}', f)", "given", "I have {number} books by {string}"),
        ("When('I click/press {string}', f)", "when", "I click {string}"),
        (r"Then('it\'s {float} \\(net\\)', f)", "then", "it's {number} (net)"),
        ("""@given(parsers.parse('{n:d} of "{name}"'))""", "given", "{number} of {string}"),
        ('@then(parsers.cfparse("it is {n:Number}", extra_types=T))', "then", "it is {number}"),
        ('@when("she pays (cash and/or card)")', "when", "she pays (cash and/or card)"),
        ("""@when(parsers.re(r'(?P<n>\\d+) of "(?P<name>.+)"'))""", "when", "{number} of {string}"),
        (r'@Given("^I have (\\d+) \"([^\"]*)\" items?$")', "given", "I have {number} {string} items"),
        (r"Then(/^it is (?:not )?(-?\d+(?:\.\d+)?)\.$/, f)", "then", "it is {number}."),
        ('[When(@"I click ""(.*)""")]', "when", "I click {string}"),
        ("ctx.Step(`^(?:I|we) eat (\\d+)$`, eat)", None, "I eat {number}"),
        ('@And("giỏ có {int} cuốn")', None, "giỏ có {number} cuốn"),
        ("Given('I am {word}', f)", "given", ""),
        ("Given('order PL-{int}', f)", "given", ""),
        ('@given(parsers.parse("I am {name}"))', "given", ""),
        ("Given(/^I am (.*)$/, f)", "given", ""),
        ("Given(/^I am (a+)+(b$/, f)", "given", ""),
        ('@given(\n    "the first half "\n    "and the second"\n)', "given", ""),
    ],
)
def test_a_definition_has_the_same_form_or_none(source, kind, pattern):
    (definition,) = read_step_definitions(source)
    assert (definition.step.kind, definition.step.pattern) == (kind, pattern)


def test_any_definition_can_be_read():
    chance = random.Random(1)
    for _round in range(2000):
        pattern = "".join(chance.choices(r"ab ()[]{}|?*+\/^$.:<>d", k=chance.randint(1, 14)))
        for source in (f"Given('{pattern} ')", f"@given(r'{pattern} ')", f"Given('^{pattern} $')"):
            assert len(read_step_definitions(source)) == 1


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("the shopper has an empty cart", "A shopper has empty cart."),
        ('the cart holds 2 copies of "A"', 'the cart contains 1 copy of "B"'),
        ('the shopper sees "A"', 'the shopper is shown "B"'),
        ('the shopper sees "A"', 'the shopper should see "B"'),
        ('the shopper does not see "A"', 'the shopper doesn’t see "B"'),
        ('the shopper does not see "A"', 'the shopper is not shown "B"'),
        ("the total is shown", "the total is displayed"),
        ('the shopper clicks "A"', 'the shopper presses "B"'),
        ('the shopper clicks "A"', 'the shopper clicked on "B"'),
        ('the shopper enters "A"', 'the shopper types "B"'),
        ("the shopper views the cart", "the shopper is viewing the cart"),
        ("the shopper saves the address", "the shopper has already saved the addresses"),
        ("the order is cancelled", "the order has been cancelled"),
        ("the order is not cancelled", "the order has not been cancelled"),
        ("the shopper is signed in", "the shopper is logged in"),
        ('the shopper clicks "A"', "the shopper clicks Add to cart"),
        ('the order "A" costs 5 VND', "the order PL-004217 costs 7 VND"),
        ('the shopper opens "A"', "the shopper opens The Silent River"),
        ('the shopper enters "A"', "the shopper enters an@example.com"),
        ("the cart has 3 lines", "the cart has two lines"),
        ("khách thấy các đơn hàng", "Khách sẽ nhìn thấy những đơn hàng"),
        ('khách nhấp "A"', 'khách bấm vào "B"'),
        ('khách nhấn nút "A"', "khách nhấn nút Thanh toán"),
        ("khách đang ở trang chủ", "khách đã ở trang chủ"),
        ("khách xóa một địa chỉ", unicodedata.normalize("NFD", "khách đã xoá địa chỉ")),
    ],
)
def test_a_step_that_differs_only_in_wording_is_found(known, new):
    assert knowing(known).lookalike("given", new) == KnownStep("given", step_pattern(known))


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ('the cart holds 2 copies of "A"', 'the cart holds 7 copies of "B"'),
        ('the shopper sees "A"', 'the shopper does not see "A"'),
        ('the shopper sees "A"', 'the shopper still sees "A"'),
        ('the shopper sees "A"', 'the admin sees "A"'),
        ('the shopper sees "A"', "the shopper sees an empty cart"),
        ('the shopper sees "A"', "the shopper sees Checkout disabled"),
        ('the shopper sees "A"', "the shopper sees Nothing"),
        ('the shopper clicks "A"', "the shopper clicks Save twice"),
        ("the shopper can pay", "the shopper can't pay"),
        ("the total is above 5", "the total is below 5"),
        ("the total is at least 5", "the total is at most 5"),
        ("the total is > 5", "the total is >= 5"),
        ("the total is = 5", "the total is != 5"),
        ("the discount is 5", "the discount is 5%"),
        ("the price is 5", "the price was 5"),
        ("it is before noon", "it is after noon"),
        ("the buyer pays the seller", "the seller pays the buyer"),
        ("the user blocks", "the user is blocked"),
        ("the order is processed", "the order is processing"),
        ("the order is processed", "the order is being processed"),
        ("the user has a book", "the user has a booking"),
        ("the user has a plan", "the user has a plane"),
        ("the user opens the new page", "the user opens the news page"),
        ("the user opens the save list", "the user opens the saved list"),
        ("the user has the plan", "the user has plan A"),
        ("the user is logged in", "the user is logged out"),
        ("the account is locked", "the account is unlocked"),
        ("order PL-1 is paid", "order PL-11 is paid"),
        ("khách đã thanh toán", "khách chưa thanh toán"),
        ("khách thấy nút", "khách không thấy nút"),
        ("khách thấy đơn", "khách tìm thấy đơn"),
        ("đơn hàng đã giao", "đơn hàng đang giao"),
        ("khách xóa một đơn", "khách xóa các đơn"),
        ("giỏ chỉ có sách", "giỏ chỉ có một sách"),
        ("khách chọn bàn", "khách chọn bán"),
        ("khách nhấn đơn", "khách nhận đơn"),
        ("khách nhấp đơn", "khách nhập đơn"),
        ('khách nhấn nút "A"', "khách nhấn nút Lưu hai lần"),
    ],
)
def test_a_step_that_is_known_or_says_something_else_has_no_lookalike(known, new):
    assert knowing(known).lookalike("given", new) is None


def test_a_lookalike_is_of_the_same_kind():
    assert knowing("the cart is empty").lookalike("then", "a cart is empty") is None


def test_a_lookalike_takes_the_same_argument():
    step = KnownStep("then", "she sees the orders:", "table")
    vocabulary = Vocabulary([(step, 1)])
    assert vocabulary.lookalike("then", "she sees the order", "") is None
    assert vocabulary.lookalike("then", "she sees orders", "table") == step


@pytest.mark.parametrize(
    "source",
    ["Given('the cart has/holds {int} book(s)', f)", "Given(/^the cart (.*) (\\d+) books?$/, f)"],
)
def test_a_step_that_a_definition_matches_has_no_lookalike(source):
    vocabulary = defined_by(source).with_steps([("given", "the cart has 2 books")])
    assert vocabulary.lookalike("given", "the cart holds 1 book") is None
    assert vocabulary.lookalike("given", "a cart holds 1 book").pattern == "the cart has {number} books"


def test_a_number_in_place_of_a_quoted_value_is_another_step():
    assert knowing('the code is "A"').lookalike("given", "the code is 1234") is None


def test_of_two_lookalikes_the_defined_one_wins():
    vocabulary = defined_by("Given('the cart is empty', f)", [(KnownStep("given", "a cart is empty"), 2)])
    assert vocabulary.lookalike("given", "cart is empty").pattern == "the cart is empty"


def test_a_definition_for_any_keyword_has_the_kind_that_it_is_used_as():
    vocabulary = defined_by('@step("she waits")', [(KnownStep("when", "she waits"), 1)])
    assert vocabulary.nearest("waits", 100) == [KnownStep("when", "she waits")]


def test_adding_steps_leaves_the_vocabulary_as_it_was():
    before = knowing("the cart is empty")
    assert patterns(before.nearest("a cart with a coupon", 100)) == ["the cart is empty"]
    after = before.with_steps([("when", "she enters a coupon")])
    assert len(after.nearest("a cart with a coupon", 100)) == 2
    assert after.lookalike("when", "she types the coupon")
    assert before.lookalike("when", "she types the coupon") is None
    assert [step.pattern for kind in KINDS for step in before.of_kind(kind)] == ["the cart is empty"]


def test_rare_shared_words_count_most():
    vocabulary = knowing("the shopper waits", "the shopper leaves", "a coupon expires", "the sun shines")
    assert patterns(vocabulary.nearest("The shopper enters coupons", 1000)) == [
        "a coupon expires",
        "the shopper leaves",
        "the shopper waits",
    ]


def test_a_step_that_is_defined_or_often_used_ranks_higher():
    uses = [(KnownStep("given", "the cart is big"), 1), (KnownStep("given", "the cart is full"), 3)]
    vocabulary = defined_by("Given('the cart is old', f)", uses)
    assert patterns(vocabulary.nearest("cart", 1000)) == [
        f"the cart is {word}" for word in ("old", "full", "big")
    ]


def test_only_steps_in_the_language_of_the_text_are_offered():
    vocabulary = knowing("the voucher is valid", "khách có voucher")
    assert patterns(vocabulary.nearest("Khách nhập voucher để được giảm giá", 1000)) == ["khách có voucher"]
    assert patterns(vocabulary.nearest("Enter a voucher", 1000)) == ["the voucher is valid"]


@pytest.mark.parametrize("budget", [0, 10, 24, 100, 300])
def test_the_lines_fit_the_budget(budget):
    steps = knowing(*(f"the cart is x{number:03}" for number in range(50))).nearest("cart", budget)
    assert len(steps) == budget // len("Given the cart is x000\n")


def test_the_order_in_which_steps_were_found_does_not_matter():
    texts = [f"the {a} has a {b}" for a in ("cart", "order", "shop") for b in ("book", "fee", "note")]
    assert knowing(*texts).nearest("book order", 999) == knowing(*reversed(texts)).nearest("book order", 999)


def test_states_do_not_crowd_out_actions():
    states = knowing(*(f"the shopper has coupon {word}" for word in ("one", "two", "six", "ten")))
    vocabulary = states.with_steps([("when", 'the shopper clicks "Apply"')])
    assert [step.kind for step in vocabulary.nearest("A shopper has a coupon", 80)] == ["given", "when"]
