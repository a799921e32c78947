import re

import pytest

from tests.support.command import edit
from tests.support.library import BORROW, HEAD, RULES, write
from uclens.documents.template import BLANK, new_use_case
from uclens.features.reader import read_feature
from uclens.workspace.workspace import Workspace

NO_GIVEN, NO_WHEN, NO_THEN = "TODO: the state before", "TODO: the action or event", "TODO: the outcome"


@pytest.fixture
def draft(tmp_path, monkeypatch, uclens):
    monkeypatch.chdir(tmp_path)

    def run(section):
        prd = write(tmp_path / "prd.md", f"{HEAD}{BORROW}{section}\n\n{RULES}| BR1 | 5 |\n")
        assert uclens("generate-bdd", prd, "--offline", "--platform", "web").code == 0
        (path,) = tmp_path.glob("bdd/web/*")
        return read_feature(path.read_text(encoding="utf-8")).scenarios

    return run


def steps(scenarios):
    """`given | when | then` for each scenario, with & for And."""
    marks = {"Context": "", "Conjunction": " & "}
    return ["".join(marks.get(kind, " | ") + text for kind, text in one.steps) for one in scenarios]


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ("Ann asks → a loan starts. _(BR: LIB-4-UC1-BR1)_", ["| Ann asks | a loan starts"]),
        ("Ann asks -> a loan starts; a slip prints", ["| Ann asks | a loan starts & a slip prints"]),
        ("Ann asks → yes; Bo asks → no", ["| Ann asks | yes", "| Bo asks | no"]),
        ("Ann asks → yes. Bo asks → no.", ["| Ann asks | yes", "| Bo asks | no"]),
        ("Fees:\n- Ann asks → yes\n- Bo asks → no", ["| Ann asks | yes", "| Bo asks | no"]),
        ("If Ann asks then a loan starts", ["| Ann asks | a loan starts"]),
        (
            'When Ann pays 1,500, she sees "Paid; then → go"',
            ['| Ann pays 1,500 | she sees "Paid; then → go"'],
        ),
        (
            "When Ann takes a book, a map or a film, it is lent",
            ["| Ann takes a book, a map or a film | it is lent"],
        ),
        ("When Ann asks, it moves from held → lent", ["| Ann asks | it moves from held → lent"]),
        ("When Ann asks:\n- it is lent\n- a slip prints", ["| Ann asks | it is lent & a slip prints"]),
        ("Quick loan: when Ann asks (see BR1), it is lent", ["| Ann asks | it is lent"]),
        ("It is lent only if Ann asks", ["| Ann asks | It is lent"]),
        ("Given a card, when Ann asks, then it is lent", ["a card | Ann asks | it is lent"]),
        ("Given a card. When Ann asks. Then it is lent.", ["a card | Ann asks | it is lent"]),
        (
            "Given a card\nAnd a pin\nWhen Ann asks\nThen yes\nAnd a slip",
            ["a card & a pin | Ann asks | yes & a slip"],
        ),
        (
            "Loans\n- Given a card\n- When Ann asks\n- Then yes\n- Given a ban\n- When Bo asks\n- Then no",
            ["a card | Ann asks | yes", "a ban | Bo asks | no"],
        ),
        ("Ann has a fine, Ann asks → no", ["Ann has a fine | Ann asks | no"]),
        ("Hà mượn sách thì máy in phiếu", ["| Hà mượn sách | máy in phiếu"]),
        ("Khi Hà trả sách, máy in phiếu", ["| Hà trả sách | máy in phiếu"]),
        ("Trước khi hết hạn, máy nhắc Hà", ["| Trước khi hết hạn | máy nhắc Hà"]),
        ("Ngay sau mỗi lần mượn, kho giảm", ["| Ngay sau mỗi lần mượn | kho giảm"]),
        ("Loans are free", [f"| {NO_WHEN} | Loans are free"]),
        ("It shows if a book is in", [f"| {NO_WHEN} | It shows if a book is in"]),
        ("It is free even if Ann asks twice", [f"| {NO_WHEN} | It is free even if Ann asks twice"]),
        ("If Ann has a fine then no", [f"Ann has a fine | {NO_WHEN} | no"]),
        ("If Ann pays, yes; otherwise no", ["| Ann pays | yes", f"| {NO_WHEN} | no"]),
        ("It lasts:\n- 14 days\n- or 3", [f"| {NO_WHEN} | It lasts 14 days & It lasts or 3"]),
    ],
)
def test_steps_are_the_criterions_own_words(draft, criterion, expected):
    scenarios = draft(f"**AC1:** {criterion}")
    found = [re.sub(f"^({NO_GIVEN}|TODO: trạng thái ban đầu) ", "", text) for text in steps(scenarios)]
    assert found == expected
    assert all("@draft" in one.tags and one.cites[0].id == "AC1" for one in scenarios)


@pytest.mark.parametrize(
    "table",
    [
        "| ID | Given | When | Then |\n|-|-|-|-|\n| AC1 | a card | Ann asks | it is lent |",
        "| ID | Title | Text | Rule |\n|-|-|-|-|\n"
        "| AC1 | Loan | Given a card when Ann asks then it is lent | BR1 |",
    ],
)
def test_a_criterion_in_a_table(draft, table):
    assert steps(draft(table)) == ["a card | Ann asks | it is lent"]


def test_fitting_preconditions_are_givens_and_asides_are_not(draft):
    scenarios = draft(
        "**Pre-condition:**\n- A valid card (see UC1)\n- *(To be agreed.)*\n- Open doors\n\n"
        "**AC1:** Ann asks → yes\n\n**AC2:** Ann asks without a card → no"
    )
    assert steps(scenarios) == [
        "a valid card & Open doors | Ann asks | yes",
        "Open doors | Ann asks without a card | no",
    ]
    assert [one.tags[0] for one in scenarios] == ["@happy", "@alternative"]


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("**Description:** Ann asks.\n\n**Post-condition:** It is lent.", "Ann asks | It is lent"),
        ("Actor: Ann\n\nWhen Ann asks, it is lent.", "Ann asks | it is lent"),
        ("Ann asks for\na book.\n\nMore.", f"Ann asks for a book | {NO_THEN}"),
        ("Actor: Ann", f"{NO_WHEN} | {NO_THEN}"),
    ],
)
def test_a_use_case_without_criteria_is_drafted_from_its_description(draft, section, expected):
    assert steps(draft(section)) == [f"{NO_GIVEN} | {expected}"]


def test_a_long_name_loses_its_given_and_not_the_end_of_its_message(draft):
    (scenario,) = draft(f'**AC1:** Given {"very " * 20}old cards, when Ann asks, then she sees "Renew it"')
    assert scenario.name == 'Ann asks → she sees "Renew it"'


@pytest.mark.parametrize(
    ("criterion", "tag"),
    [
        ("When Ann asks for a sixth book, the loan is refused", "@negative"),
        ("WHEN Ann submits a blank form THEN the system SHALL display an error", "@negative"),
        ("Given 5 loans, when Ann asks, then she cannot borrow", "@negative"),
        ("When Ann asks twice, the service returns 409", "@negative"),
        ("Khi An mượn cuốn thứ sáu thì hệ thống từ chối", "@negative"),
        ("Khi An nhập sai mã thì thấy thông báo lỗi", "@negative"),
        ("When Ann asks, the loan starts with no error", "@happy"),
        ("When Ann asks, she gets a list with 500 books", "@happy"),
    ],
)
def test_a_refusal_is_tagged_negative(draft, criterion, tag):
    assert [one.tags[0] for one in draft(f"**AC1:** {criterion}")] == [tag]


def test_an_edge_case_with_its_answer_is_a_condition_and_an_outcome(draft):
    (scenario,) = draft("**AC1:** What happens when the card expires? — The loan is refused.")
    assert steps([scenario]) == [f"{NO_GIVEN} | the card expires | the loan is refused"]


@pytest.mark.parametrize(
    "language", ["The reader borrows a book.", "Bạn đọc được mượn sách ở thư viện. " * 9]
)
def test_a_new_use_case_is_not_drafted_while_it_has_the_templates_requirements(
    tmp_path, monkeypatch, uclens, language
):
    monkeypatch.chdir(tmp_path)
    prd = write(tmp_path / "prd.md", f"{HEAD}{BORROW}{language}\n\n")
    _uc_id, template = new_use_case(Workspace([tmp_path]).of(prd).readable_prd(prd))
    write(prd, prd.read_text(encoding="utf-8") + BLANK.sub(r"\1", template))
    command = ("generate-bdd", prd, "--offline", "--platform", "web", "--uc", "UC2", "--json")
    (result,) = uclens(*command).json["results"]
    assert (result["outcome"], list(tmp_path.rglob("*.feature"))) == ("failed", [])
    assert result["errors"][0].startswith("AC1, BR1: still the template's placeholder")
    for placeholder in BLANK.findall(template)[-2:]:
        edit(prd, placeholder, "When Ann asks, it is lent.")
    assert uclens(*command).code == 0
    (path,) = tmp_path.rglob("*.feature")
    drafted = read_feature(path.read_text(encoding="utf-8")).scenarios
    assert [[text for _kind, text in one.steps][1:] for one in drafted] == [["Ann asks", "it is lent"]]
    assert drafted[0].has_a_todo
