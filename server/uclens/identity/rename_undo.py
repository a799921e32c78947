"""Follows an editor's renames through its Undo and Redo, which may change only some of the files.

An editor takes back the texts that have not changed since. It knows nothing of a ledger that has had a
result, or of a feature or a tag that is new.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from uclens.base.errors import InputError
from uclens.identity.rename_plan import RenamedFile, RenamePlan
from uclens.workspace.files import read_disk

_MOST_RENAMES = 20


class Version(NamedTuple):
    """A file's name and text on one side of a rename."""

    path: Path
    text: str


@dataclass(eq=False)
class EditorRename:
    """A rename that an editor was given, and how far it has applied it or taken it back."""

    root: Path
    ids: tuple[str, str]
    files: list[RenamedFile]
    saved_before: dict[RenamedFile, str | None]
    """What the disk had of each file before the rename, which lacks any unsaved edits. Empty once applied."""
    is_applied: bool = False
    """Whether the project had the new id when it was last whole."""
    is_new: bool = True
    """Whether the editor has yet to apply it for the first time."""
    turned: set[RenamedFile] = field(default_factory=set)
    """The files whose text the editor has taken to the other side since the project was last whole."""

    @property
    def paths(self) -> set[Path]:
        return {file.path for file in self.files} | {file.source.path for file in self.files}

    def sides(self, file: RenamedFile) -> tuple[Version, Version]:
        """Return a file as it was when the project was last whole, and as it is on the other side."""
        old, new = Version(file.source.path, file.source.text), Version(file.path, file.text)
        return (new, old) if self.is_applied else (old, new)

    def moves(self) -> dict[Path, Path]:
        """Map the path of each file that moves to its path on the other side."""
        pairs = map(self.sides, self.files)
        return {here.path: there.path for here, there in pairs if here.path != there.path}

    def turned_texts(self) -> dict[Path, str]:
        """Give the text that each turned file had, by its present path. One that is gone is left out."""
        texts = {}
        for here, there in map(self.sides, self.turned):
            if path := next(filter(Path.exists, (there.path, here.path)), None):
                texts[path] = here.text
        return texts

    def unsaved_texts(self) -> dict[Path, str]:
        """Give the new text of each turned file that is still as it was on disk, by its present path."""
        texts = {}
        for file in self.turned:
            here, there = self.sides(file)
            path = there.path if there.path.exists() else here.path
            with suppress(InputError):
                if (text := read_disk(path, self.root)) and text in (here.text, self.saved_before.get(file)):
                    texts[path] = there.text
        return texts

    def is_sure_to_move(self) -> bool:
        """Tell whether the editor is applying the whole edit, which ends with the moves."""
        changing = {file for file in self.files if file.text != file.source.text}
        return not self.is_applied and self.turned == changing

    def flip(self) -> None:
        """Take note that the whole project is on the other side now."""
        self.is_applied, self.is_new, self.turned = not self.is_applied, False, set()
        self.saved_before = {}


class RenameHistory:
    """The latest renames that an editor was given."""

    def __init__(self) -> None:
        self._renames: list[EditorRename] = []

    def add(self, root: Path, plan: RenamePlan) -> EditorRename:
        # One that was only previewed is forgotten.
        earlier = [rename for rename in self._renames if rename.turned or not rename.is_new]
        saved = {file: read_disk(file.source.path, root) for file in plan.files}
        self._renames = [*earlier, EditorRename(root, plan.renaming.ids, plan.files, saved)][-_MOST_RENAMES:]
        return self._renames[-1]

    def note(self, path: Path, text: str) -> EditorRename | None:
        """Take a file's text after an Undo or a Redo, and return the rename that the step was part of."""
        for rename in reversed(self._renames):
            file = next((file for file in rename.files if path in (file.path, file.source.path)), None)
            if file is None or file.text == file.source.text or text not in (file.text, file.source.text):
                continue
            if (text == rename.sides(file)[1].text) != (file in rename.turned):
                rename.turned ^= {file}
                return rename
            if text == file.text:
                break  # An editor takes back an earlier rename only after this one.
        return None
