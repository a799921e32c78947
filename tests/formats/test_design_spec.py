import pytest

from uclens.documents.design_spec import read_design_spec

STATES = "\n\n### Screen States\n\n| State | Trigger | Behaviour |\n|-|-|-|\n"


@pytest.mark.parametrize(
    "heading",
    ["## Screen 2: Shelf", "## Màn hình 02: Shelf", "## 3.1 SCREEN 2 – Shelf", "## **Screen 2a: Shelf**"],
)
def test_states_other_than_the_default(heading):
    rows = [
        "default (đang học) | Opens | The list",
        "**Loading** | Waits | A spinner",
        "Lỗi mạng | Fails | A banner",
        "error | One | A",
        "error | Two | B",
        "empty | — | N/A: never",
        "offline (N/A) | |",
        "~~old~~ | x | y",
    ]
    spec = read_design_spec(
        heading + STATES + "".join(f"| {row} |\n" for row in rows) + f"\n## Other{STATES}| x | y | z |"
    )
    assert [item.id for item in spec.items] == ["S2:loading", "S2:loi-mang", "S2:error", "S2:error-2"]
    assert spec.items[0].text == "Shelf — Loading — Waits — A spinner"


@pytest.mark.parametrize(
    ("criterion", "verifier", "kept"),
    [
        ("Enter submits", "QA", True),
        ("Enter submits", "Designer + PO", True),
        ("Enter submits", "Designer (with QA)", True),
        ("Enter submits", "Product Owner", True),
        ("Enter submits", "—", True),
        ("Choosing a colour changes the price", "QA", True),
        ("Biểu mẫu giữ nội dung đã nhập", "QA", True),
        ("Enter submits", "Designer", False),
        ("Matches the Figma frame", "PO", False),
        ("The selected tab has the brand colour", "QA", False),
        ("Nút có màu xanh", "QA", False),
        ("Độ tương phản đạt 4.5:1", "QA", False),
    ],
)
def test_interface_criteria(criterion, verifier, kept):
    text = (
        f"| ID | Criterion | Verified by | Done |\n|-|-|-|-|\n| **AC-UI01** | {criterion} | {verifier} | no |"
    )
    assert [(item.id, item.text) for item in read_design_spec(text).items] == [("AC-UI1", criterion)] * kept


@pytest.mark.parametrize(
    ("built", "version"), [("v1.1", "1.1"), ("LIB-4 v1.1 (2 May)", "1.1"), ("N/A", ""), ("{{VERSION}}", "")]
)
def test_metadata_and_missing_screens(built, version):
    spec = read_design_spec(
        "| Status | Approved |\n|-|-|\n| Version | 2.0 |\n"
        f"| Built from PRD | {built} |\n\n> ❌ Missing means no frame\n\n"
        "| # | Screen | Frame |\n|-|-|-|\n| 1 | Shelf | ❌ Missing |\n\n"
        "## Screen 2: Desk\n\nFigma: ❌ **Missing**"
    )
    assert (spec.status, spec.version, spec.built_from) == ("approved", "2.0", version)
    assert spec.missing_screens == ("Shelf", "Desk")


@pytest.mark.parametrize("defining", ["### Screen States\n\n", ""])
def test_a_table_of_example_content_defines_no_state(defining):
    states = "| State | Trigger |\n|-|-|\n| loading | Waits |\n\n"
    examples = (
        "### Example content\n\n| State (as above) | Text |\n|-|-|\n| loading | Wait |\n| late | Sorry |\n"
    )
    spec = read_design_spec(
        f"## Screen 1: Shelf\n\n{defining}{states}{examples}\n## Screen 2: Desk\n\n{states}"
    )
    assert [item.id for item in spec.items] == ["S1:loading", "S2:loading"]
