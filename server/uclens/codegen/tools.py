"""The tools of the code and test agents. Their docstrings are the descriptions that the model reads."""

import asyncio
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from uclens.codegen.checks import change_fault
from uclens.codegen.sandbox.confinement import Refusal
from uclens.codegen.sandbox.overlay import LARGEST
from uclens.codegen.task import CodeTask
from uclens.formats.text import with_lf
from uclens.llm.request import Json
from uclens.llm.tags import from_data

_MOST_FILES, _MOST_MATCHES, _LONGEST_MATCH, _LONGEST_READ = 300, 100, 240, 40_000


Copied = Annotated[str, AfterValidator(from_data)]
"""A text that the model may have copied from a file that it was shown."""


class Tool(BaseModel):
    """One call of a tool. Its fields are the input that the model gives."""

    model_config = ConfigDict(extra="forbid")

    async def run(self, task: CodeTask) -> str:
        raise NotImplementedError


class ListFiles(Tool):
    """List the files under a folder, at any depth."""

    folder: str = Field("", description="Empty for everything.")

    async def run(self, task: CodeTask) -> str:
        paths = await asyncio.to_thread(task.overlay.paths, _folder(task, self.folder))
        return _some([task.ref.project.relative(path) for path in paths], _MOST_FILES) or "No files."


class Search(Tool):
    """Find the lines that hold a text, in any letter case. It is not a regular expression."""

    text: Copied = Field(min_length=1)
    folder: str = Field("", description="Empty for everything.")

    async def run(self, task: CodeTask) -> str:
        matches = await asyncio.to_thread(self._matches, task, _folder(task, self.folder))
        return _some(matches, _MOST_MATCHES) or "No match."

    def _matches(self, task: CodeTask, folder: Path) -> list[str]:
        sought = self.text.casefold()
        return [
            f"{task.ref.project.relative(path)}:{number}: {line.strip()[:_LONGEST_MATCH]}"
            for path, text in task.overlay.texts(folder)
            if sought in text.casefold()
            for number, line in enumerate(text.split("\n"), 1)
            if sought in line.casefold()
        ]


class ReadFile(Tool):
    """Read a text file, with your changes in it. A long file comes in parts."""

    path: str
    first_line: int = Field(1, ge=1)

    async def run(self, task: CodeTask) -> str:
        text = _existing(task, task.overlay.confinement.readable(self.path))
        rest = "\n".join(text.split("\n")[self.first_line - 1 :])
        if len(rest) <= _LONGEST_READ:
            return rest if rest.strip() else "[nothing but white space]"
        part = rest[:_LONGEST_READ].rpartition("\n")[0] or rest[:_LONGEST_READ]
        following = self.first_line + part.count("\n") + 1
        return f"{part}\n[cut short; go on with first_line={following}]"


class CreateFile(Tool):
    """Create a file, and any folders above it. A file that was there before you began can only be edited."""

    path: str
    text: Copied

    async def run(self, task: CodeTask) -> str:
        overlay = task.overlay
        path = overlay.confinement.writable(self.path)
        if (overlay.originals.get(path, overlay.read(path)) or "").strip():
            raise Refusal(f"{self.path} exists, and is never replaced whole; use edit_file")
        _stage(task, path, with_lf(self.text))
        return "Created."


class EditFile(Tool):
    """Replace a text that occurs exactly once in a file, white space included."""

    path: str
    old: Copied = Field(min_length=1, description="As few lines as make it unique.")
    new: Copied

    async def run(self, task: CodeTask) -> str:
        path = task.overlay.confinement.writable(self.path)
        text, old, new = _existing(task, path), with_lf(self.old), with_lf(self.new)
        if old not in text:
            raise Refusal(f"`old` is not in {self.path}; read the file, and copy the text exactly")
        if text.find(old) != text.rfind(old):
            raise Refusal(f"`old` is in {self.path} more than once; include a line before or after it")
        is_whole = old.strip() == text.strip() and old.strip() not in new
        if is_whole and task.overlay.originals.get(path, text):
            raise Refusal("that would replace an existing file whole. Change only the lines that must change")
        _stage(task, path, text.replace(old, new))
        return "Edited."


class EntryPoint(BaseModel):
    """The method that carries out a scenario."""

    scenario: str = Field(description="Such as SC3.")
    name: str = Field(
        pattern=r"^[\w$.\[\]-]+\.[\w$?!]{1,100}$",
        description="Class.method. Outside a class, the file's name without its extension is the class.",
    )


class Finish(Tool):
    """Hand in your work. It is checked, and faults come back to you."""

    summary: str = Field(description="For a commit message: imperative, lower case, under 60 characters.")
    concerns: list[str] = Field([], description="What the user must know or decide, a sentence each.")


class FinishCode(Finish):
    """Hand in your work. It is checked, and faults come back to you."""

    entry_points: list[EntryPoint] = Field(description="One for each scenario in the task.")


def tools_for(task: CodeTask) -> dict[str, type[Tool]]:
    return {
        "list_files": ListFiles,
        "search": Search,
        "read_file": ReadFile,
        "create_file": CreateFile,
        "edit_file": EditFile,
        "finish": FinishCode if task.is_code else Finish,
    }


def definition(name: str, tool: type[Tool]) -> Json:
    schema = tool.model_json_schema()
    return {"name": name, "description": schema.pop("description"), "input_schema": schema}


def _folder(task: CodeTask, name: str) -> Path:
    confinement = task.overlay.confinement
    if name in ("", ".", "./"):
        return confinement.folder
    if (folder := confinement.readable(name, is_folder=True)).is_file():
        raise Refusal(f"{name} is a file; name a folder, or use read_file")
    return folder


def _existing(task: CodeTask, path: Path) -> str:
    if (text := task.overlay.read(path)) is None:
        raise Refusal(f"there is no file {task.ref.project.relative(path)}")
    return text


def _stage(task: CodeTask, path: Path, text: str) -> None:
    if "\0" in text or len(text.encode(errors="replace")) > LARGEST:
        raise Refusal("a file must be text, and at most 1 MB")
    before = task.overlay.read(path)
    if fault := change_fault(task, task.overlay.originals.get(path, before), before, text):
        raise Refusal(fault)
    task.overlay.stage(path, text)


def _some(lines: list[str], most: int) -> str:
    if len(lines) > most:
        lines = [*lines[:most], f"… and {len(lines) - most} more; narrow it down"]
    return "\n".join(lines)
