"""`rename` changes an id in every file of a project, or in none."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from uclens.base.i18n import _, ngettext
from uclens.documents.platforms import PLATFORMS
from uclens.identity.rename_plan import RenamedFile, RenamePlan, plan_rename
from uclens.identity.rename_undo import EditorRename
from uclens.workspace.code_index import left_in_code
from uclens.workspace.files import changed_during_the_run, shown
from uclens.workspace.project import Project
from uclens.workspace.transaction import NewText, all_locked, change_together, undo_unfinished
from uclens.workspace.workspace import Workspace


def rename(project: Project, old_id: str, new_id: str) -> str:
    """Change an id in the files on disk, and return a report of which files changed."""
    with planned(project, old_id, new_id) as plan:
        _write(project, plan.files)
    return "\n".join([*_changes(plan), *doubts(plan)])


def finish(begun: EditorRename, workspace: Workspace) -> None:
    """Change an id in the files that an editor's Undo or Redo has left out, or has failed to save.

    The rename is planned as if those still had their earlier texts, which `workspace` is given as buffers.
    """
    project, turned = workspace.of_folder(begun.root), begun.turned_texts()
    # A file that is saved while VS Code moves it can lose its new text.
    if dropped := begun.unsaved_texts():
        change_together(project, {path: NewText(text, path) for path, text in dropped.items()})
    if begun.is_new:
        return  # What is missing was left out in the preview.
    if len(turned) < len(begun.turned):
        return  # The editor has gone on to another rename of them.
    for path, text in turned.items():
        workspace.open(path, text)
    old_id, new_id = reversed(begun.ids) if begun.is_applied else begun.ids
    moved = {old: new for old, new in begun.moves().items() if not old.exists()}
    with planned(project, old_id, new_id, moved) as plan:
        for path in turned:
            workspace.close(path)
        rest = [file for file in plan.files if file.source.path not in turned]
        for file in plan.files:
            if file.source.path in turned and file.path != file.source.path:
                rest.append(replace(file, text=workspace.read(file.source.path) or ""))
        _write(project, rest)


def _write(project: Project, files: list[RenamedFile]) -> None:
    # The old files go last, so that a reader never finds neither.
    changes: dict[Path, NewText | None] = {file.path: NewText(file.text, file.source.path) for file in files}
    left = [file.source.path for file in files if file.path != file.source.path]
    change_together(project, changes | dict.fromkeys(left))
    for path in left:
        with suppress(OSError):
            path.parent.rmdir()  # Only one that is empty now.


@contextmanager
def planned(
    project: Project, old_id: str, new_id: str, moved: Mapping[Path, Path] | None = None
) -> Iterator[RenamePlan]:
    """Plan a renaming, and hold the locks that keep any run from writing to its features and ledgers."""
    undo_unfinished(project)
    plan = plan_rename(project, old_id, new_id, moved)
    _refuse_during_a_run(project, plan)
    with all_locked(project.root, [file.source.identity for file in plan.files if file.source.identity[0]]):
        for source in (file.source for file in plan.files):
            if project.workspace.read(source.path) != source.text:
                raise changed_during_the_run(shown(source.path))
        yield plan


def doubts(plan: RenamePlan) -> list[str]:
    """Describe the places that a renaming leaves as they are, which a person has to look at."""
    message = _("{path}:{line}: left as it is, since its short id may be another use case's")
    short_ids = [message.format(path=shown(path), line=line + 1) for path, line in plan.doubts]
    return short_ids + left_in_code(plan.left_in_code)


def _refuse_during_a_run(project: Project, plan: RenamePlan) -> None:
    """Raise if a run holds the lock of any use case of the PRD, as it may be about to create a feature.

    Each lock is taken and released at once, because a large PRD has too many to hold together.
    """
    for use_case in plan.renaming.prd.use_cases:
        with all_locked(project.root, [(use_case.id, platform) for platform in PLATFORMS]):
            pass


def _changes(plan: RenamePlan) -> list[str]:
    (old, new), count = plan.renaming.ids, len(plan.files)
    title = ngettext("{old} is {new} now, in {count} file:", "{old} is {new} now, in {count} files:", count)
    lines = [title.format(old=old, new=new, count=count)]
    for file in sorted(plan.files, key=lambda file: file.source.path):
        name = file.path.name if file.path.parent == file.source.path.parent else shown(file.path)
        lines.append(f"  {shown(file.source.path)}" + (f" → {name}" if file.path != file.source.path else ""))
    return lines
