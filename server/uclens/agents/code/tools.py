"""Defines the tools of the code and test agents, whose docstrings a model reads, and checks their changes."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from uclens.agents.code.sandbox import LARGEST, Refusal
from uclens.agents.code.task import CodeTask, at_most, spec_version
from uclens.agents.llm.request import Json, from_data
from uclens.base.ids import uc_key
from uclens.base.text import with_lf
from uclens.results.code_tags import Site, read_code_tags, tagged_names

Mark = tuple[str, tuple[str, str], int | None]
_LEAST_KEPT = 0.2
_FEW_LINES = 5
_MOST_FILES, _MOST_MATCHES, _LONGEST_MATCH, _LONGEST_READ = 300, 100, 240, 40_000


Copied = Annotated[str, AfterValidator(from_data)]
"""A tool's text input, in which prompt tags are unescaped, as the model may have copied it from a file."""


def _marks(text: str | None) -> Counter[Mark]:
    return Counter((tag.kind, tag.use_case, tag.scenario) for tag in read_code_tags(text or ""))


def _written(marks: Sequence[Mark]) -> str:
    return ", ".join(
        f"@trace.{kind}={ticket.upper()}-UC{number}" + (f"-SC{scenario}" if scenario else "")
        for kind, (ticket, number), scenario in marks
    )


def change_fault(task: CodeTask, original: str | None, before: str | None, after: str) -> str:
    """Say why one change to a file cannot be staged, or nothing if it can.

    `original` is the file before the agent first touched it.
    """
    own, had, has = uc_key(task.uc_id), _marks(before), _marks(after)
    if lost := [mark for mark in had - has if mark[1] != own]:
        return f"that would drop a tag of another use case: {_written(lost)}. Keep it where it is"
    parted = tagged_names(before or "") - tagged_names(after)
    if names := ", ".join(sorted(name for use_case, name in parted if use_case != own)):
        return f"that would part {names} from the tags of another use case. Put new code above those tags"
    allowed = {(task.kind, own, number) for number in task.rows}
    if foreign := [mark for mark in has - had - _marks(original) if mark not in allowed]:
        return f"{_written(foreign)} is not a tag of your task"
    old = {line.strip() for line in (original or "").split("\n")} - {""}
    kept = old & {line.strip() for line in after.split("\n")}
    if old and len(kept) < (len(old) * _LEAST_KEPT if len(old) >= _FEW_LINES else 1):
        return "that would replace an existing file whole. Change only the lines that must change"
    return ""


def faults(task: CodeTask, sites: list[Site], entry_points: Mapping[int, str]) -> list[str]:
    """List what keeps the work from being finished, in words for the model."""
    found = _lost_tags(task) or _moved_entry_points(task, sites)
    for number in task.wanted:
        own = [site for site in sites if site.scenario == number]
        if not own:
            found.append(f"SC{number} has no tag; put {task.tag(number)} in a comment")
        elif task.is_code:
            found += _entry_point_faults(task, number, own, entry_points.get(number, ""))
        else:
            found += _test_faults(task, number, own)
    return list(dict.fromkeys(found))


def _lost_tags(task: CodeTask) -> list[str]:
    """Return a fault message, in a list, if the agent removed tags of this use case that must stay.

    A tag may move to another file, and may be removed if its scenario no longer exists. The tags that the
    task asks for are checked separately, in `faults`.
    """
    overlay, own = task.overlay, uc_key(task.uc_id)
    had: set[Mark] = set()
    has: set[Mark] = set()
    for path, original in overlay.originals.items():
        had.update(_marks(original))
        has.update(_marks(overlay.read(path)))
    lost = [
        (kind, use_case, number)
        for kind, use_case, number in sorted(had - has, key=str)
        if use_case == own and number in task.rows and (kind != task.kind or number not in task.wanted)
    ]
    return [f"these tags were lost; put them back: {_written(lost)}"] if lost else []


def _moved_entry_points(task: CodeTask, sites: list[Site]) -> list[str]:
    """Return a fault message for each scenario outside the task whose tag left its entry point.

    The ledger names that method in `implemented_by`, and would otherwise become wrong.
    """

    def holds(found: list[Site], number: int, name: str) -> bool:
        return any(site.scenario == number and site.is_named(name) for site in found)

    names = {n: row.get("implemented_by") for n, row in task.rows.items() if n not in task.wanted}
    return [
        f"the tag of SC{number} must stay directly above {name}"
        for number, name in names.items()
        if task.is_code and holds(task.sites, number, name) and not holds(sites, number, name)
    ]


def _entry_point_faults(task: CodeTask, number: int, sites: list[Site], name: str) -> list[str]:
    if not name:
        return [f"SC{number} is missing from entry_points"]
    site = next((site for site in sites if site.is_named(name)), None)
    if site is None:
        where = "; ".join(f"{task.place(site)} is on “{site.declaration or 'no code'}”" for site in sites)
        return [
            f"SC{number}: no tag sits directly above {name} ({where}). Name it as Class.method, or outside "
            "a class as the file's name without its extension, a dot and the function"
        ]
    text = task.overlay.read(site.path) or ""
    missing = " and ".join(tag for tag in task.origin_tags if tag not in text)
    return [f"{name} lacks {missing} after its tags"] if missing else []


def _test_faults(task: CodeTask, number: int, sites: list[Site]) -> list[str]:
    version = spec_version(task.rows[number])
    found = [
        f"{task.place(site)} is tagged for version {site.version} of SC{number}. Bring the test in line "
        f"with the scenario, and make its tag {task.tag(number)}"
        for site in sites
        if site.version != version and task.is_a_test(site)
    ]
    if not any(map(task.is_a_test, sites)):
        found.append(
            f"SC{number}: the tag at {task.place(sites[0])} is not in a comment directly above a test"
        )
    return found


def tests_of(task: CodeTask, sites: list[Site], number: int) -> tuple[int, list[str]]:
    """Count the tests that carry a scenario's tag, and list their classes."""
    tests = {
        (site.path, site.line): site.owner
        for site in sites
        if site.scenario == number and task.is_a_test(site)
    }
    return len(tests), list(dict.fromkeys(tests.values()))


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
        names = [task.ref.project.relative(path) for path in paths]
        return at_most(names, _MOST_FILES, "narrow it down") or "No files."


class Search(Tool):
    """Find the lines that hold a text, in any letter case. It is not a regular expression."""

    text: Copied = Field(min_length=1)
    folder: str = Field("", description="Empty for everything.")

    async def run(self, task: CodeTask) -> str:
        matches = await asyncio.to_thread(self._matches, task, _folder(task, self.folder))
        return at_most(matches, _MOST_MATCHES, "narrow it down") or "No match."

    def _matches(self, task: CodeTask, folder: Path) -> list[str]:
        sought, matches = self.text.casefold(), []
        for path, text in task.overlay.texts(folder):
            if sought not in text.casefold():
                continue
            name = task.ref.project.relative(path)
            for number, line in enumerate(text.split("\n"), 1):
                if sought in line.casefold():
                    matches.append(f"{name}:{number}: {line.strip()[:_LONGEST_MATCH]}")
        return matches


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
    """Describe a tool as the API takes it, with its docstring for the description."""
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
