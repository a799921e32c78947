"""Input past a limit is refused in one line, and no file changes."""

import pytest

from tests.support.command import PAY, feature_of, snapshot
from tests.support.sized_inputs import PAST_A_LIMIT, RESULTS

DRAFT = ("generate-bdd", PAY, "--offline", "--yes")
DESIGN = "specs/checkout/pay/design-spec/SHOP-12-design-spec-web-pay.md"


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def refused(uclens, shop, arguments, cause, status=2):
    before = snapshot(shop)
    ran = uclens(*arguments)
    assert ran.code == status
    assert cause in ran.out + ran.err
    assert snapshot(shop) == before


@pytest.mark.parametrize(
    "ranges",
    ["BR1-200 " * 600, "**BR1**–**BR200**\n\n" * 600, "## Note\n\nAC1 to AC200\n" * 600, "BR1-BR200 " * 600],
    ids=["on one line", "in bold", "in many sections", "with a hyphen"],
)
@pytest.mark.parametrize("name", [PAY, DESIGN])
def test_ranges_that_stand_for_too_many_ids(shop, uclens, name, ranges):
    append(shop / name, f"\n{ranges}")
    refused(uclens, shop, DRAFT, f"{name}: its ranges of ids")


def test_such_ranges_in_a_document_of_another_shape(shop, uclens):
    story = "## US-1: Hire\n\nAcceptance criteria:\n\n- When it is free, it opens.\n\n"
    append(shop / "stories.md", story + "BR1-200 " * 600)
    refused(uclens, shop, ("plan", "stories.md"), "more than 100,000 ids")


@pytest.mark.parametrize(("arguments", "status"), [(("check",), 1), (("sync",), 1), (DRAFT, 1)])
def test_such_ranges_in_a_feature(shop, uclens, arguments, status):
    uclens(*DRAFT)
    append(feature_of(shop, "SHOP-12-UC1"), "# covers: BR1-200\n" * 600)
    refused(uclens, shop, arguments, "more than 100,000 ids", status)


@pytest.mark.parametrize(("given", "cause"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_each_limit(shop, uclens, given, cause):
    if given.command == RESULTS:
        uclens(*DRAFT, "--uc", "UC1")
    refused(uclens, shop, given.write(shop), cause)
    (shop / given.name).unlink()  # pytest keeps the folder, and this may be 200 MB.


def test_a_reply_that_is_too_long(shop, uclens):
    [request] = uclens("request", PAY, "--uc", "UC1", "--json").json["requests"]
    append(shop / "reply.json", " " * 2_000_001)
    refused(uclens, shop, ("reply", request["handle"], "reply.json"), "2,000,000 characters")


def test_ranges_within_the_limit_are_read(shop, uclens):
    append(shop / PAY, "\n" + "BR1-200 " * 490)
    assert uclens("plan", PAY).code == 0
