"""`rename`: an id changes in every file of a project, or in none."""

from uclens.project.project import Project


def rename(project: Project, old_id: str, new_id: str) -> str:
    raise NotImplementedError
