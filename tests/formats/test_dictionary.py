import pytest

from uclens.documents.dictionary import read_dictionary


def table(heading, header, *rows):
    lines = [header, "|".join("-" for _cell in header.split("|")), *rows]
    return f"{heading}\n\n" + "".join(f"| {line} |\n" for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        table(
            "## Banned Terms",
            "❌ Do NOT use | ✅ Use instead | Reason",
            "**Basket** / `bag` | cart | Screens",
        ),
        table(
            "### 3. BANNED TERMS", "Old | New", '"basket", bag (UK) | ✅ cart', "{banned} | {use}", "N/A | —"
        ),
        table("## Từ bị cấm", "Từ | Thay bằng", "basket/bag | cart", "~~trolley~~ | cart"),
        table(
            "## Words", "# | ❌ Không dùng | Lý do | ✅ Dùng", "1 | basket | x | cart", "2 | bag | y | cart"
        ),
        table("## Banned Terms", "✅ Use | ❌ Do NOT use", "cart | basket / bag / cart"),
        table(
            "## Terms", "Term | Meaning | Don’t use", "cart | Chosen books | basket; bag", "order | Paid | —"
        ),
    ],
)
def test_banned_terms(text):
    assert read_dictionary(text).banned == {"basket": "cart", "bag": "cart"}


@pytest.mark.parametrize("heading", ["## Terms", "## Cam kết", "## Cảm biến", "## Banned Terms\n\n## Others"])
def test_other_tables_give_meanings(heading):
    dictionary = read_dictionary(table(heading, "Term | Meaning | Note", "**Loan** | A lent book | Free"))
    assert (dictionary.banned, dictionary.entries) == ({}, {"Loan": "A lent book — Free"})


def test_whole_words_outside_approved_terms_are_banned():
    banned = table("## Banned Terms", "No word | Word", "user | reader", "xu | điểm", "A/B test | trial")
    dictionary = read_dictionary(banned + table("## Terms", "Term | Meaning", "User story | A wish"))
    found = dictionary.banned_in("A USER, a user story, xuất, superuser, an a/b test, 5 xu.")
    assert [match[0] for match in found] == ["USER", "a/b test", "xu"]


def test_only_the_entries_that_a_text_uses():
    dictionary = read_dictionary(table("", "Term | Meaning", "Loan / Mượn | Lent", "Fine | Owed"))
    assert dictionary.entries_used("We define mượn.") == {"Loan / Mượn": "Lent"}


def test_a_plural_is_banned_unless_it_is_approved():
    banned = table(
        "## Banned Terms", "Old | New", "user | reader", "good | item", "box / entry | line", "us | we"
    )
    dictionary = read_dictionary(banned + table("## Terms", "Term | Meaning", "User story | x", "Goods | y"))
    found = dictionary.banned_in("Users, user stories, goods, boxes, entries, uses.")
    assert [match[0] for match in found] == ["Users", "boxes", "entries"]
