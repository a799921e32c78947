"""Everything works on a document of another shape, where it lies."""

import pytest

from tests.features.desk import Desk
from tests.shapes.test_readers import EXPECTED, SAMPLES, sample
from tests.support.authors import tasks
from tests.support.command import edit, rows_of, snapshot
from tests.support.editor import editor_on
from tests.support.library import write
from uclens.documents.reader import read_numbered

KIRO, SPEC_KIT = ".kiro/specs/bike-hire/requirements.md", "specs/004-bike-hire/spec.md"
OPENSPEC = "openspec/specs/bike-hire/spec.md"
DRAFT = ("--offline", "--platform", "web", "--yes")


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def put(root, name, at=None):
    return write(root / (at or name), sample(name))


def documents(uclens):
    return [prd["ticket"] for prd in uclens("trace", "--json").json["prds"]]


def steps(root):
    (path,) = (path for path in root.rglob("*.feature"))
    lines = map(str.strip, path.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line.startswith(("Given", "When", "Then", "And", "|"))]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_drafts_and_passes_check_untouched(root, uclens, name):
    path = put(root, name)
    assert uclens("generate-bdd", ".", *DRAFT).code == 0
    assert len(list(root.rglob("*.feature"))) == len(EXPECTED[name]) + (name == SPEC_KIT)
    findings = uclens("check", "--format", "json").json
    # No draft is credited with the sentence that says SHALL.
    expected = ["No scenario covers bike-hire-UC7539-BR1."] if name == OPENSPEC else []
    assert [own["message"] for own in findings if own["severity"] != "information"] == expected
    before = snapshot(root)
    uclens("generate-bdd", ".", *DRAFT)
    assert snapshot(root) == before
    assert path.read_bytes() == (SAMPLES / name).read_bytes()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            '1. **Given** a bike and a dock, **When** I say "then go", **Then** it opens, and beeps.',
            ["Given a bike and a dock", 'When I say "then go"', "Then it opens, and beeps"],
        ),
        (
            "**When** I scan\n**And** I pull\n**Then** it opens\n**But** slowly",
            ["When I scan", "And I pull", "Then it opens", "And slowly"],
        ),
        (
            "1. WHILE it rains, THE Dock SHALL warn",
            ["Given it rains", "When TODO: the action or event", "Then THE Dock SHALL warn"],
        ),
        (
            "```\nScenario Outline: Fees\nGiven bikes\n| a |\nWhen I ride <n>\nThen I pay\n"
            "Examples:\n| n |\n| 1 |\n```",
            ["Given bikes", "| a |", "When I ride <n>", "Then I pay", "| n |", "| 1 |"],
        ),
    ],
)
def test_steps_are_carried_over_word_for_word(root, uclens, body, expected):
    write(root / "stories.md", f"## US-1: Hire\n\n**Acceptance Criteria:**\n\n{body}\n")
    assert uclens("generate-bdd", "stories.md", *DRAFT).code == 0
    assert steps(root) == expected


def test_criteria_that_are_scenarios_need_no_model_now_or_after_a_change(root, service, uclens):
    write(root / SPEC_KIT, sample(SPEC_KIT).partition("### Edge Cases")[0])
    desk = Desk(root, service, uclens, SPEC_KIT, "004-bike-hire-UC1")
    desk.generate(*DRAFT)
    assert uclens("check", "--require-features").code == 0
    desk.assert_at_rest()
    edit(desk.prd, "stays locked", "stays shut")
    desk.generate("--offline")
    assert "Then it stays shut" in desk.blocks["SC2"]
    assert desk.state == "2 scenarios · nothing to change"


def test_a_flow_and_its_branch_are_drafted(root, uclens):
    text = (
        sample("docs/flow-after-precondition.md") + "\n**Exceptions:**\n- If it is broken, it stays locked\n"
    )
    write(root / "hire.md", text)
    uclens("generate-bdd", "hire.md", *DRAFT)
    signed_in = "Given the rider is signed in"
    main = [signed_in, "When The rider scans a bike", "Then The system opens the lock"]
    assert steps(root) == [*main, signed_in, "When it is broken", "Then it stays locked"]


@pytest.fixture
def hire(root, service, uclens):
    put(root, KIRO)
    desk = Desk(root, service, uclens, KIRO, "bike-hire-UC1")
    desk.generate("--platform", "web")
    for key in ("SC1", "SC2", "SC3"):
        desk.passed(key)
    return desk


def results(desk):
    return {key: row["qc_status"] for key, row in rows_of(desk.ledger).items()}


def test_a_criterion_inserted_at_the_top_is_all_that_needs_work(hire):
    edit(hire.prd, "1. WHEN", "1. WHEN a guest scans THEN the system SHALL ask for a card\n1. WHEN")
    (request,) = hire.generate().requests
    task = tasks(request)[hire.uc_id]
    assert (task["Not covered"], "Check and" in task) == (["AC1"], False)
    assert results(hire) == {"SC1": "pass", "SC2": "pass", "SC3": "pass", "SC4": "—"}
    assert "-SC1 covers: AC2\n" in hire.blocks["SC1"]


def test_a_moved_criterion_needs_no_model(hire):
    last = "3. THE Dock SHALL log each scan\n"
    edit(hire.prd, last, "")
    edit(hire.prd, "1. WHEN", f"{last}1. WHEN")
    assert not hire.generate().requests
    assert set(results(hire).values()) == {"pass"}


def test_a_reworded_criterion_keeps_its_id_and_its_scenario(hire):
    edit(hire.prd, "keep it locked", "keep it shut")
    assert hire.state == "AC2 changed"
    hire.generate()
    assert results(hire) == {"SC1": "pass", "SC2": "not_run", "SC3": "pass"}


def test_one_conversation_is_told_the_ids_that_the_document_lacks(root, service, uclens):
    put(root, KIRO)
    assert uclens("generate-bdd", KIRO, "--platform", "web").code == 0
    assert "bike-hire-UC1 is “### Requirement 1”\nAC1: WHEN a rider" in service.requests[0].text


def test_a_use_case_is_found_by_the_id_that_is_typed(root, uclens):
    put(root, "docs/story-list.md")
    assert uclens("generate-bdd", "docs", "--uc", "us-xe-001", *DRAFT).code == 0


def test_copies_plans_and_readmes_are_no_documents(root, uclens):
    put(root, OPENSPEC)
    for copy in (
        "openspec/changes/add/design.md",
        "openspec/changes/archive/1/specs/b/spec.md",
    ):
        put(root, OPENSPEC, copy)
    for other in ("README.md", "CHANGELOG.md", "docs/story-template.md", "specs/004-bike-hire/tasks.md"):
        put(root, "docs/story-list.md", other)
    assert documents(uclens) == ["bike-hire"]
    assert "an archived change" in uclens("plan", copy).err


def test_a_project_of_prds_gains_other_documents_only_when_asked(shop, uclens):
    put(shop, KIRO)
    put(shop, SPEC_KIT)
    assert documents(uclens) == ["SHOP-12", "SHOP-15"]
    edit(".agent/project-context.yaml", "uclens:\n", "uclens:\n  documents: [.kiro/**/*.md]\n")
    assert sorted(documents(uclens)) == ["SHOP-12", "SHOP-15", "bike-hire"]
    assert uclens("generate-bdd", SPEC_KIT, *DRAFT).code == 0
    assert "004-bike-hire" in documents(uclens)


@pytest.mark.parametrize("name", ["notes.md", "notes.docx"])
def test_a_file_that_cannot_be_read_points_to_import(root, uclens, name):
    write(root / name, "# Notes\n\nRiders want bikes.\n")
    ran = uclens("plan", name)
    assert (ran.code, "uclens import" in ran.err) == (2, True)


def test_a_use_case_with_no_criteria_is_said_to_have_none(root, uclens):
    put(root, "docs/no-ticket.md")
    assert [found["code"] for found in uclens("check", "--format", "json").json] == ["no-criteria"] * 2


def test_two_stories_with_one_id_are_refused(root, uclens):
    write(root / "stories.md", "## US-1: Hire\n\n**AC:**\n- One\n\n## US-1: Return\n\n**AC:**\n- Two\n")
    assert "repeats the use case id on line 1" in uclens("generate-bdd", ".", *DRAFT).err


def test_a_feature_from_before_unnumbered_criteria_were_read_stays_as_it_is(
    root, service, uclens, monkeypatch
):
    name = "docs/unnumbered-criteria.md"
    put(root, name)
    desk = Desk(root, service, uclens, name, "BIKE-7-UC1")
    with monkeypatch.context() as release:
        release.setattr("uclens.workspace.project.read_document", lambda text, *_rest: read_numbered(text))
        desk.generate("--platform", "web")
    desk.sync()
    desk.assert_at_rest()
    assert desk.findings() == set()
    edit(desk.prd, "stays locked", "stays shut")
    assert tasks(desk.generate().requests[0])[desk.uc_id]["Must cover"] == ["AC1", "AC2"]
    desk.assert_at_rest()


async def test_the_editor_has_a_lens_and_a_hover_with_no_configuration(root):
    put(root, KIRO)
    put(root, "docs/story-list.md", "README.md")
    async with editor_on(root) as editor:
        editor.open(KIRO)
        editor.open("README.md")
        assert list(await editor.lenses(KIRO, "### Requirement 1")) == ["Generate BDD for this UC", "More…"]
        assert "AC2" in await editor.hover(KIRO, "the bike is bro$ken")
        assert await editor.lenses("README.md") == {}


def test_a_copy_that_is_passed_over_stays_so_once_the_original_has_features(root, uclens):
    put(root, "docs/story-list.md")
    put(root, "docs/story-list.md", at="_bmad-output/planning-artifacts/story-list.md")
    assert len(before := documents(uclens)) == 1
    assert uclens("generate-bdd", ".", *DRAFT).code == 0
    assert documents(uclens) == before
    assert "duplicate-id" not in uclens("check").out
