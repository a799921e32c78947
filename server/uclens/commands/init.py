"""`init` looks at a repository, and adds what it finds to the project context without changing the rest."""

import asyncio
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from uclens.agents.frontend import Frontend
from uclens.agents.job import command_line
from uclens.base.errors import Declined, InputError
from uclens.base.i18n import _
from uclens.commands.runners import how_to_get_a_report
from uclens.commands.stack import (
    Documents,
    Manifests,
    Runner,
    Stack,
    feature_folders,
    find_documents,
    find_runners,
    find_stacks,
    globs_of,
    refuses_unknown_tags,
    reports_written_by,
)
from uclens.workspace.files import read_disk, shown
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.project import Project
from uclens.workspace.settings import PLACEHOLDER, Settings, load_yaml

_MOST_NAMED = 8


class Setting(NamedTuple):
    """Holds a value for one key of one section of the project context."""

    section: str
    key: str
    value: str | bool | list[str]

    @property
    def entry(self) -> str:
        """Return the key and its value as YAML. The value is JSON, which is YAML and quotes what needs it."""
        return f"{self.key}: {json.dumps(self.value, ensure_ascii=False)}"

    def __str__(self) -> str:
        return f"{self.section}.{self.entry}"


def with_setting(text: str, setting: Setting) -> str | None:
    """Return the text of a project context with a setting added, and all else as it was.

    Return None if the key is there with some value, even `N/A`, or if the text has no place for it.
    """
    try:
        # YAML has many ways to be written. Reading it back shows whether this was one that we can add to.
        expected = _data(text)
        added = _inserted(text, setting)
        section = next((name for name in expected if name.lower() == setting.section), setting.section)
        keys = expected.get(section) or {}
        if not isinstance(keys, dict) or setting.key in map(str.lower, keys):
            return None
        expected[section] = keys | _data(setting.entry)
        return added if _data(added) == expected else None
    except yaml.YAMLError:
        return None


def _masked(text: str) -> str:
    """Replace each placeholder with plain text of the same length.

    Unquoted, `{{PLACEHOLDER}}` would be a map whose key is a map.
    """
    return PLACEHOLDER.sub(r"__\1__", text)


def _data(text: str) -> dict[str, Any]:
    data = load_yaml(_masked(text))
    return data if isinstance(data, dict) else {}


def _inserted(text: str, setting: Setting) -> str:
    """Insert a setting's entry into the text of its section, which is added if it is missing."""
    text += "\n" if text and not text.endswith("\n") else ""
    root = yaml.compose(_masked(text), Loader=yaml.BaseLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    places = [at for at, (key, _value) in enumerate(pairs) if str(key.value).lower() == setting.section]
    if not places and isinstance(root, yaml.MappingNode) and root.flow_style:
        return _in_braces(text, root, f"{setting.section}: {{{setting.entry}}}")
    if not places:
        gap = "\n" if text.strip() and not text.endswith("\n\n") else ""
        return f"{text}{gap}{setting.section}:\n  {setting.entry}\n"
    section = pairs[places[-1]][1]
    is_map = isinstance(section, yaml.MappingNode)
    if is_map and section.flow_style:
        return _in_braces(text, section, setting.entry)
    later = pairs[places[-1] + 1 :]
    end = later[0][0].start_mark.index if later else len(text)
    lines = text[:end].split("\n")[:-1]
    # A comment at the margin is about the next section.
    while not lines[-1].strip() or lines[-1].startswith(("#", "...")):
        lines.pop()
    above = "\n".join(lines) + "\n"
    indent = section.value[0][0].start_mark.column if is_map else 2
    return f"{above}{' ' * indent}{setting.entry}\n{text[len(above) :]}"


def _in_braces(text: str, node: yaml.Node, entry: str) -> str:
    inside = text.index("{", node.start_mark.index) + 1
    return f"{text[:inside]}{entry}{', ' if node.value else ''}{text[inside:]}"


@dataclass
class SetUp:
    """Tells what `init` added and warned of, and which command comes next."""

    path: Path
    added: list[Setting] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    next: str = ""

    def describe(self) -> str:
        outcome = _("Wrote {path}.") if self.added else _("{path} needs no change.")
        lines = [outcome.format(path=shown(self.path)), *(f"⚠️ {warning}" for warning in self.warnings)]
        return "\n".join([*lines, _("Next: {command}").format(command=self.next)])


async def init(project: Project, frontend: Frontend, *, yes: bool) -> SetUp:
    """Find a project's documents, stack and test runner, and add the missing settings if the user agrees."""
    result = SetUp(project.confine(project.root / CONTEXT_FILE))
    if project.workspace.is_unsaved(result.path):
        raise InputError(_("{path}: has unsaved edits; save it first").format(path=shown(result.path)))
    settings, files = project.settings, Manifests(project.root)
    await asyncio.to_thread(project.index.complete)
    documents = find_documents(project)
    listed = await _agreed_documents(project, documents, frontend, yes=yes)
    runners = find_runners(files, feature_folders(project, [*documents.read, *listed]))
    stacks = find_stacks(files)
    stack = stacks.get(runners[0].ecosystem if runners else next(iter(stacks), ""), Stack())
    wanted = [Setting("tech_stack", key, value) for key, value in stack._asdict().items() if value]
    wanted += _test_settings(project, files, runners, result.warnings)
    wanted += [Setting("uclens", "documents", globs_of(project, listed))] if listed else []
    _add(
        read_disk(result.path, project.root) or "",
        [item for item in wanted if not _is_set(settings, item)],
        result,
    )
    found = _found(project, documents, stack, runners)
    if result.added:
        await _agree(found, result.added, frontend, yes=yes)
        # The file may have been edited while the question was open.
        text = _add(read_disk(result.path, project.root) or "", result.added, SetUp(result.path))
        project.workspace.write(result.path, text)
    else:
        frontend.say("\n".join(found))
    result.next = _next_command(project, documents, frontend.folder or project.root)
    return result


async def _agreed_documents(
    project: Project, documents: Documents, frontend: Frontend, *, yes: bool
) -> list[Path]:
    """Ask whether to read the documents that are not in PRD format too, and return their paths if so.

    Return none, without asking, if the project already sets `uclens.documents`.
    """
    if not documents.unlisted or "documents" in project.settings.uclens.model_fields_set:
        return []
    question = _("Read these documents of other shapes too, beside the project's PRDs?")
    is_agreed = yes or await frontend.confirm("\n".join([*_named(project, documents.unlisted), question]))
    return list(documents.unlisted) if is_agreed else []


def _test_settings(
    project: Project, files: Manifests, runners: list[Runner], warnings: list[str]
) -> list[Setting]:
    """Propose the settings for running tests, and add to `warnings` what the user must still do.

    A command and its reports belong together, so neither is added where it would not fit the other.
    """
    command, reports = project.settings.conventions.test_command, project.settings.uclens.test_reports
    wanted = [Setting("tech_stack", "test_framework", runner.name) for runner in runners[:1]]
    if command:
        if written := reports_written_by(command, runners):
            wanted.append(Setting("uclens", "test_reports", written))
        elif not reports:
            warnings.append(how_to_get_a_report(project))
    elif runners and (not reports or runners[0].report in reports):
        runner = runners[0]
        wanted.append(Setting("conventions", "test_command", runner.command))
        wanted.append(Setting("uclens", "test_reports", [runner.report]))
        if runner.needs:
            warnings.append(_("the test command needs {name} to write its report").format(name=runner.needs))
    else:
        warnings.append(_("tests are run by conventions.test_command; set it in the project context"))
    id_tags = Setting("uclens", "id_tags", not refuses_unknown_tags(files, command))
    if not (id_tags.value or _is_set(project.settings, id_tags)):
        warnings.append(_("id_tags is off, as pytest here refuses marks that are not registered"))
    return [*wanted, id_tags]


def _is_set(settings: Settings, setting: Setting) -> bool:
    return setting.key in getattr(settings, setting.section).model_fields_set


def _add(text: str, missing: list[Setting], result: SetUp) -> str:
    """Return the text with the missing settings in it, and note in `result` which did and did not fit."""
    for setting in missing:
        if longer := with_setting(text, setting):
            text = longer
            result.added.append(setting)
        else:
            message = _("this would change what the file says, so set it yourself: {setting}")
            result.warnings.append(message.format(setting=setting))
    return text


def _named(project: Project, counts: dict[Path, int]) -> list[str]:
    lines = [f"  {project.relative(path)} ({count} UC)" for path, count in counts.items()]
    return lines[:_MOST_NAMED] + ([f"  (+{len(lines) - _MOST_NAMED})"] if len(lines) > _MOST_NAMED else [])


def _found(project: Project, documents: Documents, stack: Stack, runners: list[Runner]) -> list[str]:
    names = [runner.name for runner in runners]
    return [
        _("Documents: {count}").format(count=len(documents.read)),
        *_named(project, documents.read),
        _("Stack: {names}").format(names=", ".join(filter(None, stack[:2])) or _("none")),
        _("Test runners: {names}").format(names=", ".join(names) or _("none")),
    ]


async def _agree(found: list[str], added: list[Setting], frontend: Frontend, *, yes: bool) -> None:
    lines = [*found, _("Settings:"), *(f"  {setting}" for setting in added)]
    question = _("Add these settings to {path}?").format(path=CONTEXT_FILE.as_posix())
    if yes or not frontend.can_ask():
        frontend.say("\n".join(lines))
    if not (yes or frontend.can_ask()):
        raise Declined(_("nothing was written; --yes accepts these settings"))
    if not (yes or await frontend.confirm("\n".join([*lines, question]))):
        raise Declined(_("nothing was written"))


def _next_command(project: Project, documents: Documents, folder: Path) -> str:
    if not documents.read:
        source = next(iter(documents.word_files), None)
        output = source and project.specs_dir / f"{source.stem}.md"
        return command_line("import", source or "FILE", "--output", output or "PRD.md", folder=folder)
    if not project.index.complete().features:
        return command_line("generate-bdd", next(iter(documents.read)), folder=folder)
    can_test = project.settings.conventions.test_command and project.settings.uclens.test_reports
    return command_line("test" if can_test else "check", folder=folder)
