"""`init` looks at a repository, and adds what it finds to the project context without changing the rest."""

import asyncio
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from uclens.agents.frontend import Frontend
from uclens.agents.job import command_line
from uclens.agents.preflight import has_a_model
from uclens.base.errors import Declined, InputError
from uclens.base.i18n import _, ngettext
from uclens.commands.ignore_reports import lines_to_ignore
from uclens.commands.runners import PYTEST_BDD, how_to_get_a_report, reports_written_by, runner_named_in
from uclens.commands.skill import offer_the_skill
from uclens.commands.stack import (
    Documents,
    Stack,
    feature_folders,
    find_documents,
    find_stacks,
    globs_of,
    has_a_gherkin_library,
    quoted,
    refuses_unknown_tags,
)
from uclens.commands.suite_commands import Need
from uclens.commands.suites import Suites, find_suites
from uclens.documents.platforms import PLATFORMS, described, platform_of_module
from uclens.features.status import few
from uclens.workspace.files import not_saved, read_disk, shown
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.project import Project
from uclens.workspace.settings import PLACEHOLDER, Settings, load_yaml

_MOST_NAMED = 8
_GITIGNORE = ".gitignore"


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
    """Tells what `init` found, what it adds and warns of, and which command comes next."""

    path: Path
    documents: Documents
    suites: Suites
    added: list[Setting] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """The lines for .gitignore."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    next: str = ""

    def outcome(self) -> list[str]:
        """Say which files were written, and give the warnings."""
        outcome = _("Wrote {path}.") if self.added else _("{path} needs no change.")
        lines = [outcome.format(path=shown(self.path))]
        if self.ignored:
            lines.append(_("Wrote {path}.").format(path=shown(self.path.parents[1] / _GITIGNORE)))
        return lines + [f"⚠️ {warning}" for warning in self.warnings]

    def describe(self) -> str:
        return "\n".join([*self.outcome(), *self.notes, _("Next: {command}").format(command=self.next)])


async def init(project: Project, frontend: Frontend, *, yes: bool) -> SetUp:
    """Find a project's documents, stack and tests, and add the missing settings if the user agrees."""
    result = await propose(project, frontend, yes=yes)
    if result.added or result.ignored:
        await _agree(project, result, frontend, yes=yes)
        write(project, result)
    else:
        frontend.say("\n".join(findings(project, result)))
    result.notes += await offer_the_skill(project, frontend, yes=yes)
    result.next = await next_command(project, result, frontend)
    return result


async def propose(project: Project, frontend: Frontend, *, yes: bool) -> SetUp:
    """Look at a project, and return the settings that it lacks. Nothing is written."""
    path = project.confine(project.root / CONTEXT_FILE)
    if project.workspace.is_unsaved(path):
        raise not_saved(path)
    settings = project.settings
    await asyncio.to_thread(project.index.complete)
    documents = find_documents(project)
    listed = await _agreed_documents(project, documents, frontend, yes=yes)
    suites = await asyncio.to_thread(
        find_suites, project, feature_folders(project, [*documents.read, *listed])
    )
    result, stacks = SetUp(path, documents, suites), _stacks(suites)
    wanted = [Setting("tech_stack", key, value) for key, value in stacks[0]._asdict().items() if value]
    wanted += _test_settings(project, suites, result.warnings)
    wanted += await _platform_setting(project, stacks, frontend, yes=yes)
    wanted += _id_tags_setting(project, suites, result.warnings)
    wanted += [Setting("uclens", "documents", globs_of(project, listed))] if listed else []
    missing = [item for item in wanted if not _is_set(settings, item)]
    _text, result.added = _add(read_disk(path, project.root) or "", missing)
    message = _("this would change what the file says, so set it yourself: {setting}")
    result.warnings += [message.format(setting=item) for item in missing if item not in result.added]
    _plan_ignoring(project, result)
    return result


def write(project: Project, result: SetUp) -> None:
    """Add what was agreed to the files as they are now, since they may have been edited meanwhile."""
    if result.added:
        text, _added = _add(read_disk(result.path, project.root) or "", result.added)
        project.workspace.write(result.path, text)
    if result.ignored:
        text = read_disk(project.root / _GITIGNORE, project.root) or ""
        text += "\n" if text and not text.endswith("\n") else ""
        project.workspace.write(project.root / _GITIGNORE, text + "\n".join(result.ignored) + "\n")


def _plan_ignoring(project: Project, result: SetUp) -> None:
    """Note the lines that .gitignore lacks for the reports, or a warning if that file cannot be added to."""
    reports = project.settings.uclens.test_reports
    for setting in result.added:
        reports = (
            setting.value if setting.key == "test_reports" and isinstance(setting.value, list) else reports
        )
    lines, path = lines_to_ignore(project, reports), project.root / _GITIGNORE
    try:
        read_disk(path, project.root)
        can_add = not (path.is_symlink() or project.workspace.is_unsaved(path))
    except InputError:
        can_add = False
    if can_add:
        result.ignored = lines
    elif lines:
        result.warnings.append(_("add {lines} to .gitignore yourself").format(lines=", ".join(lines)))


def _stacks(suites: Suites) -> list[Stack]:
    """List the stacks in a project's folders, that of its first suite first. The list is never empty."""
    stacks = [find_stacks(suite.files).get(suite.runner.ecosystem) for suite in suites.chosen]
    for files in suites.parts:
        stacks += find_stacks(files).values()
    return list(filter(None, stacks)) or [Stack()]


async def _platform_setting(
    project: Project, stacks: list[Stack], frontend: Frontend, *, yes: bool
) -> list[Setting]:
    """Settle the platform by the features that there are, or by the stack, or else by asking.

    A project with features for several platforms gets none, as each document then keeps its own.
    """
    present: set[str] = set()
    for features in project.index.complete().features.values():
        present.update(name for name in features if name in PLATFORMS)
    if "platform" in project.settings.uclens.model_fields_set or len(present) > 1:
        return []
    own_module = platform_of_module(project.settings.tech_stack.module)
    modules = [own_module] if own_module else [platform_of_module(stack.module) for stack in stacks]
    told = list(present or dict.fromkeys(filter(None, modules)))
    platform = next((name for name in told if name != "system"), "system")
    if len(told) != 1 and not yes and frontend.can_ask():
        choices = described([platform, *PLATFORMS])
        question = _("Which platform are this project's scenarios for?")
        platform = await frontend.pick(question, choices) or platform
    return [Setting("uclens", "platform", platform)]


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


def _test_settings(project: Project, suites: Suites, warnings: list[str]) -> list[Setting]:
    """Propose the settings for running tests, and add to `warnings` what the user must still do.

    A command and its reports belong together, so neither is added where it would not fit the other.
    """
    command, reports = project.settings.conventions.test_command, project.settings.uclens.test_reports
    names = list(dict.fromkeys(suite.runner.name for suite in suites.chosen))
    wanted = [Setting("tech_stack", "test_framework", name) for name in names[:1]]
    if command:
        if written := suites.reports if command == suites.command else reports_written_by(command):
            wanted.append(Setting("uclens", "test_reports", written))
        elif not reports:
            warnings.append(how_to_get_a_report(project, " ".join(names[:1])))
    elif suites.chosen and (not reports or set(suites.reports) <= set(reports)):
        wanted.append(Setting("conventions", "test_command", suites.command))
        wanted.append(Setting("uclens", "test_reports", suites.reports))
        if left_out := [suite.label for suite in suites.left_out]:
            warnings.append(_("the test command leaves out {names}").format(names=few(left_out)))
    return wanted


def _id_tags_setting(project: Project, suites: Suites, warnings: list[str]) -> list[Setting]:
    """Turn on id tags where a runner runs features, unless it would refuse them."""
    command = project.settings.conventions.test_command
    runners = [suite.runner for suite in suites.found] + list(filter(None, [runner_named_in(command)]))
    if not (any(runner.runs_features for runner in runners) or any(map(has_a_gherkin_library, suites.parts))):
        return []
    with_marks = (suite.files for suite in suites.found if suite.runner is PYTEST_BDD)
    id_tags = Setting(
        "uclens", "id_tags", not any(refuses_unknown_tags(files, command) for files in with_marks)
    )
    if not (id_tags.value or _is_set(project.settings, id_tags)):
        warnings.append(_("id_tags is off, as pytest here refuses marks that are not registered"))
    return [id_tags]


def _is_set(settings: Settings, setting: Setting) -> bool:
    return setting.key in getattr(settings, setting.section).model_fields_set


def _add(text: str, settings: list[Setting]) -> tuple[str, list[Setting]]:
    """Return the text with some settings in it, and those of them that did fit."""
    added = []
    for setting in settings:
        if longer := with_setting(text, setting):
            text = longer
            added.append(setting)
    return text, added


def _named(project: Project, counts: dict[Path, int]) -> list[str]:
    lines = [f"  {project.relative(path)} ({count} UC)" for path, count in counts.items()]
    return lines[:_MOST_NAMED] + ([f"  (+{len(lines) - _MOST_NAMED})"] if len(lines) > _MOST_NAMED else [])


def findings(project: Project, result: SetUp) -> list[str]:
    """List the documents, the stack and the test runners that were found, and what is to be added."""
    names, stack = [suite.label for suite in result.suites.found], _stacks(result.suites)[0]
    lines = [
        _("Documents: {count}").format(count=len(result.documents.read)),
        *_named(project, result.documents.read),
        _("Stack: {names}").format(names=", ".join(filter(None, stack[:2])) or _("none")),
        _("Test runners: {names}").format(names=", ".join(names) or _("none")),
    ]
    if result.added:
        lines += [_("Settings:"), *(f"  {setting}" for setting in result.added)]
    if result.ignored:
        lines += [_("To be added to .gitignore:"), *(f"  {line}" for line in result.ignored)]
    return lines


async def _agree(project: Project, result: SetUp, frontend: Frontend, *, yes: bool) -> None:
    lines = findings(project, result)
    question = _("Add these settings to {path}?") if result.added else _("Add these lines?")
    question = question.format(path=CONTEXT_FILE.as_posix())
    if yes or not frontend.can_ask():
        frontend.say("\n".join(lines))
    if not (yes or frontend.can_ask()):
        raise Declined(_("nothing was written; --yes accepts these settings"))
    if not (yes or await frontend.confirm("\n".join([*lines, question]))):
        raise Declined(_("nothing was written"))


def can_run_tests(project: Project, suites: Suites) -> bool:
    """Tell whether a project has a test command with a report, and something for it to run."""
    settings = project.settings
    is_ours = settings.conventions.test_command == suites.command
    has_tests = any(suite.has_tests for suite in suites.chosen) if is_ours else suites.has_tests
    is_named = settings.conventions.test_command and settings.uclens.test_reports
    return bool(is_named and (has_tests or project.index.complete().features))


def needs_of(project: Project, suites: Suites) -> list[tuple[Path, Need]]:
    """List what the test command lacks, each with its folder. Only a command that `init` wrote is known."""
    if project.settings.conventions.test_command != suites.command:
        return []
    return [(suite.files.folder, suite.call.need) for suite in suites.chosen if suite.call.need]


async def next_command(project: Project, result: SetUp, frontend: Frontend) -> str:
    """Choose a next step that works with what the user has, and add notes on it to `result`."""
    folder, documents = frontend.folder or project.root, result.documents
    result.notes += _hand_written(project)
    if not project.settings.conventions.test_command:
        result.warnings.append(_("tests are run by conventions.test_command; set it in the project context"))
    install = _installing(needs_of(project, result.suites), folder, result.warnings)
    if not documents.read:
        source = next(iter(documents.word_files), None)
        output = source and project.specs_dir / f"{source.stem}.md"
        return command_line("import", source or "FILE", "--output", output or "PRD.md", folder=folder)
    if can_run_tests(project, result.suites):
        if install:
            result.notes.append(_("Once that is installed, `uclens test` runs the tests."))
        return install or command_line("test", folder=folder)
    if project.index.complete().features:
        return command_line("check", folder=folder)
    first = next(iter(documents.read))
    if await has_a_model(frontend):
        return command_line("generate-bdd", first, folder=folder)
    message = _("With no key, the next step drafts offline. To use your own assistant instead: {command}")
    result.notes.append(message.format(command=command_line("request", first, folder=folder)))
    return command_line("generate-bdd", first, "--offline", folder=folder)


def _hand_written(project: Project) -> list[str]:
    paths = [project.relative(path) for path in project.index.complete().other_features]
    message = ngettext(
        "{count} feature was written by hand: {paths}. `uclens link` ties it to the requirements.",
        "{count} features were written by hand: {paths}. `uclens link` ties them to the requirements.",
        len(paths),
    )
    return [message.format(count=len(paths), paths=few(paths))] if paths else []


def _installing(needs: list[tuple[Path, Need]], folder: Path, warnings: list[str]) -> str:
    """Warn of what the test command lacks, and return the command that installs it when typed in `folder`."""
    steps, here = [], folder
    for place, need in needs:
        warnings.append(_("the test command needs {name}").format(name=need.name))
        if need.command:
            steps += [*_going(here, place), need.command]
            here = place
    return " && ".join([*steps, *_going(here, folder)])


def _going(start: Path, end: Path) -> list[str]:
    return [] if start == end else [f"cd {quoted(os.path.relpath(end, start))}"]
