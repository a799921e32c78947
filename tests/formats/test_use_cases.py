import pytest

from tests.support.library import BORROW, HEAD, RETURN, library
from uclens.documents.reader import MAX_BYTES, read_document, read_numbered


def ids(prd):
    return [one.id for one in prd.use_cases]


@pytest.mark.parametrize(
    ("heading", "uc_id"),
    [
        ("# LIB-4-UC2: Return", "LIB-4-UC2"),
        ("###### LIB-4-uc02 — Return ######", "LIB-4-UC02"),
        ("### **LIB-4-UC2**: Return", "LIB-4-UC2"),
        ("### `LIB-4-UC2` - Return", "LIB-4-UC2"),
        ("### 3.2. LIB-4-UC2：Return", "LIB-4-UC2"),
        ("### 📚 Use case LIB-4-UC2: Return", "LIB-4-UC2"),
        ("### [LIB-4-UC2](https://example.com): Return", "LIB-4-UC2"),
        ('### <a id="return"></a>LIB-4-UC2: Return', "LIB-4-UC2"),
        ("### <b>LIB-4</b>-UC2: Return", "LIB-4-UC2"),
        ("### LIB-4-UC2: Return {#return}", "LIB-4-UC2"),
        ("### LIB\u20114\u2011UC2: Return", "LIB-4-UC2"),
        ("### LIB\\-4\\-UC2: Return", "LIB-4-UC2"),
        ("###\u00a0LIB-4-UC2:\u00a0Return\u00a0", "LIB-4-UC2"),
        ("  ## UC2: Return", "LIB-4-UC2"),
        ("### UC-002 – Return", "LIB-4-UC002"),
        ("LIB-4-UC2: Return\n=====", "LIB-4-UC2"),
        ("</details>\n#### LIB-4-UC2: Return", "LIB-4-UC2"),
        ("## Change Log\n\n| 1.0 | First |\n\n#### LIB-4-UC2: Return", "LIB-4-UC2"),
    ],
)
def test_a_heading_opens_a_use_case(heading, uc_id):
    prd = library(f"{BORROW}{heading}\n\nText.\n")
    assert [(one.id, one.name) for one in prd.use_cases] == [("LIB-4-UC1", "Borrow"), (uc_id, "Return")]
    assert not prd.outline.malformed


@pytest.mark.parametrize("ticket", ["AB-02", "PAY", "R8.3", "MY_APP-2024-7", "ĐH-5"])
def test_a_ticketed_heading_alone_makes_a_prd(ticket):
    prd = read_numbered(f"## {ticket}-UC1: Borrow\n")
    assert (prd.ticket, ids(prd)) == (ticket, [f"{ticket}-UC1"])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Read me\n\n## UC1: no ticket, and no PRD ID",
        "# Minutes\n\n## Notes on LIB-4-UC1\n\nLIB-4-UC1: discussed.",
        "```\n#### LIB-4-UC1: Borrow\n```",
        "| PRD ID | {TICKET} |\n|---|---|\n\n#### {TICKET}-UC{N}: {name}",
        "| PRD ID | N/A |\n|---|---|",
    ],
)
def test_other_markdown_is_no_prd(text):
    assert read_numbered(text).ticket == ""


@pytest.mark.parametrize(
    "heading",
    [
        "#### ~~LIB-4-UC2: Return~~ (dropped)",
        "#### ~~LIB-4-UC2~~: Return",
        "#### <del>LIB-4-UC2: Return</del>",
    ],
)
def test_a_struck_use_case_is_withdrawn_and_ends_the_one_before(heading):
    prd = library(f"{BORROW}Kept.\n\n{heading}\n\nGone.\n")
    assert [prd.lines[one.last] for one in prd.use_cases] == ["Kept."]
    assert [one.id for one in prd.outline.withdrawn] == ["LIB-4-UC2"]


@pytest.mark.parametrize(
    "after", ["", "\n\n", "\n---\n", "\n\n* * *\n \n", "\n## Next\n\nNo.", "\n#### Next", "\n##### UC2: B"]
)
def test_a_section_holds_its_subheadings_and_no_trailing_rules(after):
    prd = library(f"{BORROW}Text\n---\n\n##### Flow\n\nLast{after}")
    assert prd.lines[prd.use_cases[0].last] == "Last"


@pytest.mark.parametrize(
    ("text", "count"), [("", 0), ("a", 1), ("a\n", 1), ("a\r\nb\rc\n\n", 4), ("a\u2028b\x0cc\x85", 1)]
)
def test_line_count(text, count):
    assert read_numbered(text).line_count == count


@pytest.mark.parametrize(
    "top",
    [
        "---\nprd_id: LIB-4\nversion: '1.10'\nstatus: Approved # by the PO\n---\n# Loans",
        "| PRD ID | LIB-4 |\n|---|---|\n| VERSION | v1.10 |\n| Status | ✅ **Approved** |",
        "| Trường | Giá trị |\n|---|---|\n| Mã PRD | `LIB-4` |\n"
        "| Phiên bản | 1.10 |\n| Trạng thái | Đã duyệt |",
        "| Field | Value | Note |\n|-|-|-|\n| PRD ID | LIB-4 | x |\n"
        "| Version | 1.10 | |\n| Status | approved | PO |",
        "- **PRD ID:** LIB-4\n- **Version**: 1.10\n- **Status** – approved",
        "**Status: a prototype**\n\n## Metadata\n\nPRD ID: LIB-4\nVersion: 1.10\nStatus: approved",
        "Status: see below\n\n| PRD ID | LIB-4 |\n|-|-|\n| Version | 1.10 |\n| Status | approved |",
        "| Version | Date |\n|-|-|\n| 1.0 | May |\n\nPRD ID: LIB-4\nVersion: 1.10\nStatus: approved",
    ],
)
def test_metadata(top):
    prd = read_numbered(f"{top}\n\n## UC1: Borrow\n\n**Status:** draft\n")
    assert (ids(prd), prd.version, prd.status) == (["LIB-4-UC1"], "1.10", "approved")


def test_the_status_of_a_use_case_is_not_the_prds():
    assert read_numbered("## LIB-4-UC1: Borrow\n\n**Status:** draft\n").status == ""


@pytest.mark.parametrize(
    "text",
    [
        "**Actor:** Reader\n\n**Description:** Takes a book\n"
        "at 9:30.\n\n**Pre-condition:**\n- A card\n- No fine",
        "Actor: Reader\nDescription: Takes a book at 9:30.\nPreconditions:\n- A card\n- No fine",
        "- **Tác nhân**: Reader\n- **MÔ TẢ**: Takes a book at 9:30.\n"
        "- **Điều kiện trước**:\n  - A card\n  - No fine",
        "**Actor** – Reader\n\n**Description** – Takes a book at 9:30.\n\n"
        "**Pre-condition**\n\n1. A card\n2. No fine",
        "##### a. Actor\nReader\n##### Mô tả (Description)\n"
        "Takes a book at 9:30.\n##### Pre-condition\n- A card\n- No fine",
        "| Actor | Reader |\n|-|-|\n| Description | Takes a book at 9:30. |\n"
        "| Pre-condition | A card |\n| Pre-condition | No fine |",
    ],
)
def test_the_fields_of_a_use_case(text):
    prd = library(f"{BORROW}{text}\n\n{RETURN}**Actor:** Clerk\n")
    values = [
        [value for _line, field in prd.fields(prd.use_cases[0], part) for value in field.values]
        for part in ("actor", "description", "precondition")
    ]
    assert values == [["Reader"], ["Takes a book at 9:30."], ["A card", "No fine"]]


@pytest.mark.parametrize(("count", "read"), [(1000, 1000), (1001, 0), (3500, 0)])
def test_at_most_a_thousand_use_cases(count, read):
    prd = library("".join(f"#### LIB-4-UC{number}: Step\n" for number in range(count)))
    assert (len(prd.use_cases), "1,000 use cases" in prd.refusal) == (read, not read)


def test_at_most_five_megabytes_counted_in_bytes():
    text = HEAD + BORROW + "ế" * (MAX_BYTES // 3 - 100)
    text += "x" * (MAX_BYTES - len(text.encode()))
    assert ids(read_document(text)) == ["LIB-4-UC1"]
    assert "5 MB" in read_document(text + "x").refusal
