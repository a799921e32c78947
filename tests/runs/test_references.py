from tests.support.library import BORROW, RETURN, RULES, library
from uclens.agents.payload import references, shared_references
from uclens.documents.dictionary import Dictionary

NONE = Dictionary()
USE_CASES = f"{BORROW}Own words.\n\n{RULES}| BR1 | One |\n\n{RETURN}Other words.\n\n{RULES}| BR2 | Two |\n\n"


def of_each(text, platform="web"):
    prd = library(text)
    shared = shared_references(prd, NONE, platform)
    return [references(prd, one, shared, NONE, platform) for one in prd.use_cases]


def test_no_chapter_runs_on_into_a_use_case():
    for chapter in ("# Summary", "# Scope", "## Conventions", "# Wireframe", "**User Story:**"):
        said = of_each(f"{chapter}\n\nShared words.\n\n{USE_CASES}")[0].model_dump_json()
        assert "Shared words." in said
        assert "Other words" not in said
        assert "Two" not in said


def test_what_is_out_of_scope_is_still_said_to_be():
    apart = "## In scope\n\n- Loans\n\n## Out of scope\n\n- Fines"
    assert of_each(f"{apart}\n\n## Use cases\n\n{USE_CASES}")[0].shared.scope == apart
    nested = apart.replace("##", "###")
    assert of_each(f"## b. Phạm vi\n\n{nested}\n\n{USE_CASES}")[0].shared.scope == nested


def test_a_long_wireframe_is_cut_to_the_screens_of_each_use_case():
    desk, slot, other = (
        "### Screen 1: Desk\n\nSee BR1.",
        "### Screen 2: Return slot\n\nA flap.",
        "### Screen 3\n\n",
    )
    text = f"{USE_CASES}## Wireframe\n\n{desk}\n\n{slot}\n\n{other}"
    short = of_each(text)[0]
    assert (short.screens, slot in short.shared.wireframe) == ("", True)
    text += "word " * 800
    assert [(one.screens, one.shared.wireframe) for one in of_each(text)] == [(desk, ""), (slot, "")]
    assert [(one.screens, one.shared.wireframe) for one in of_each(text, "system")] == [("", "")] * 2


def test_a_long_table_of_screens_is_cut_to_rows():
    rows = f"| Screen | Shows |\n|-|-|\n| Desk | BR1 |\n| Slot | UC2 |\n| Hall | {'word ' * 800} |"
    assert [one.screens for one in of_each(f"{USE_CASES}## Màn hình\n\n{rows}")] == [
        "Desk | BR1",
        "Slot | UC2",
    ]
