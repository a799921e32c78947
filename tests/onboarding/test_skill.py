"""`init` offers the assistants' skill, and never overwrites an edited copy."""

from pathlib import Path

import pytest

from tests.support.library import write
from tests.support.system import needs_links
from uclens.agents.frontend import Frontend
from uclens.commands import skill
from uclens.commands.skill import SKILL_FILE, offer_the_skill
from uclens.workspace.workspace import Workspace

PLUGINS = (Path(__file__).parents[2] / "plugin/skills/generate-bdd/SKILL.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder


def test_yes_writes_it_only_where_the_project_has_a_folder_for_assistants(root, uclens):
    assert (".agents" in uclens("init", "--yes").out, SKILL_FILE.exists()) == (False, False)
    (root / ".agents").mkdir()
    assert (uclens("init").code, SKILL_FILE.exists()) == (0, False)
    assert f"Wrote {SKILL_FILE.as_posix()}." in uclens("init", "--yes").out
    assert SKILL_FILE.read_text(encoding="utf-8").startswith(PLUGINS)
    assert "skill" not in uclens("init", "--yes").out


def test_an_earlier_versions_copy_is_updated(root, uclens, monkeypatch):
    (root / ".agents").mkdir()
    with monkeypatch.context() as earlier:
        earlier.setattr(skill, "skill_text", lambda: "An earlier skill.\n")
        uclens("init", "--yes")
    uclens("init", "--yes")
    assert SKILL_FILE.read_text(encoding="utf-8").startswith(PLUGINS)


@pytest.mark.parametrize("change", ["Ours.\n{}", "{}Ours.\n", "Ours.\n", ""])
def test_an_edited_copy_is_kept(root, uclens, change):
    (root / ".agents").mkdir()
    uclens("init", "--yes")
    edited = write(SKILL_FILE, change.format(SKILL_FILE.read_text(encoding="utf-8"))).read_bytes()
    assert "was edited, and is kept" in uclens("init", "--yes").out
    assert SKILL_FILE.read_bytes() == edited


@needs_links
def test_it_is_not_written_through_a_link_out_of_the_project(root, uclens):
    (outside := root.parent / "outside").mkdir()
    (root / ".agents").symlink_to(outside)
    ran = uclens("init", "--yes")
    assert (ran.code, "leads outside the project" in ran.out, list(outside.iterdir())) == (0, True, [])


class Person(Frontend):
    def __init__(self, answer):
        self.answer = answer

    async def confirm(self, question):
        assert SKILL_FILE.as_posix() in question
        return self.answer()


@pytest.mark.parametrize("agrees", [True, False])
async def test_a_person_is_asked_in_any_project(root, agrees):
    await offer_the_skill(Workspace([root]).of_folder(root), Person(lambda: agrees), yes=False)
    assert SKILL_FILE.exists() == agrees


async def test_a_file_that_is_written_while_the_question_is_open_is_kept(root):
    person = Person(lambda: write(SKILL_FILE, "Ours."))
    await offer_the_skill(Workspace([root]).of_folder(root), person, yes=False)
    assert SKILL_FILE.read_text(encoding="utf-8") == "Ours."
