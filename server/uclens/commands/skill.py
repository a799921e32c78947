"""Offers to put the assistants' skill in a project, and keeps that copy current unless someone edited it."""

from pathlib import Path

from uclens.agents.frontend import Frontend
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.workspace.project import Project

SKILL_FILE = Path(".agents/skills/generate-bdd/SKILL.md")
_MARK = "\n<!-- `uclens init` updates this file unless it is edited: "


def skill_text() -> str:
    """Read the plugin's skill. A wheel has it in the package, and a clone in the plugin's folder."""
    package, name = Path(__file__).parents[1], SKILL_FILE.relative_to(".agents")
    path = package / name if (package / name).exists() else package.parents[1] / "plugin" / name
    return path.read_text(encoding="utf-8")


def has_skills(project: Project) -> bool:
    """Tell whether a project has the folder in which assistants look for skills."""
    return (project.root / SKILL_FILE.parts[0]).is_dir()


async def offer_the_skill(project: Project, frontend: Frontend, *, yes: bool) -> list[str]:
    """Write or update a project's copy of the skill if the user agrees, and return the lines for the report.

    A skill instructs everyone's assistant. So `yes` agrees only in a project that has the folder `.agents`.
    """
    path, name, wanted = project.root / SKILL_FILE, SKILL_FILE.as_posix(), _marked(skill_text())
    try:
        before = project.workspace.read(path)
        if before == wanted:
            return []
        if before is not None and before != _marked(before.rpartition(_MARK)[0]):
            return [_("{path} was edited, and is kept. Delete it to get this version's.").format(path=name)]
        if yes and not has_skills(project):
            return []
        question = _(
            "It tells Codex, Gemini CLI, opencode and other assistants how to use uclens.\n"
            "Put the uclens skill in {path}?"
        )
        if not (yes or await frontend.confirm(question.format(path=name))):
            return []
        # It may have been edited while the question was open.
        project.workspace.changed([path])
        if project.workspace.read(path) != before:
            return await offer_the_skill(project, frontend, yes=yes)
        project.workspace.write(project.confine(path), wanted)
    except InputError as error:
        return [f"⚠️ {error}"]
    return [_("Wrote {path}.").format(path=name)]


def _marked(text: str) -> str:
    """End a text with its own fingerprint, by which an unedited copy of any version is known."""
    return f"{text}{_MARK}{digest(text)} -->\n"
