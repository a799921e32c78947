"""Set Up in an editor: says what it found in plain words, and leads on with a button.

Run Tests comes through here too, in a project that cannot run its tests yet.
"""

import asyncio
from pathlib import Path

from uclens.agents.verify import Verifier
from uclens.base.errors import Dismissed, InputError
from uclens.base.i18n import _, ngettext
from uclens.commands import init
from uclens.commands.init import SetUp
from uclens.commands.recording.ledgers import features_of
from uclens.commands.recording.running import with_output
from uclens.commands.skill import has_skills, offer_the_skill
from uclens.commands.stack import feature_folders, find_documents
from uclens.commands.suite_commands import Need
from uclens.commands.suites import find_suites
from uclens.features.status import few
from uclens.lsp.editor import Button, Editor
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.project import Project
from uclens.workspace.report_files import env_file_secrets


async def set_up(project: Project, editor: Editor, *, yes: bool) -> SetUp:
    """Add the settings that a project lacks if the user agrees, and offer the next step."""
    result = await init.propose(project, editor, yes=yes)
    await _write_if_agreed(project, result, editor, _("Set up this project for uclens?"), yes=yes)
    # Most people who set up in an editor have never heard of skills, and are not asked about them.
    if has_skills(project):
        for line in await offer_the_skill(project, editor, yes=yes):
            editor.say(line)
    advice, buttons = _next_step(project, result, editor)
    editor.message(" ".join([_("uclens is set up."), *_found(project, result), advice]), buttons=buttons)
    result.next = await init.next_command(project, result, editor)
    return result


async def prepare_tests(project: Project, editor: Editor) -> None:
    """Lead through what a project lacks to run its tests: Set Up, and then the runner's packages.

    Raises `Dismissed` if the user stops, or has been told that there is nothing to run.
    """
    settings = project.settings
    is_set_up = bool(settings.conventions.test_command and settings.uclens.test_reports)
    # Tests that have run have what they need, and looking costs a walk through the project.
    if not (is_set_up and project.records.runs().all):
        await _before_the_first_run(project, editor, is_set_up=is_set_up)
    editor.stage(_("Running the tests…"))


async def _before_the_first_run(project: Project, editor: Editor, *, is_set_up: bool) -> None:
    folders = feature_folders(project, list(find_documents(project).read))
    suites = await asyncio.to_thread(find_suites, project, folders)
    if not (project.settings.conventions.test_command or suites.chosen):
        _tell_of_no_runner(project, editor)
        raise Dismissed
    if not is_set_up:
        result = await init.propose(project, editor, yes=False)
        question = _("Set up this project, so that uclens can run its tests?")
        await _write_if_agreed(project, result, editor, question, yes=False)
    for folder, need in init.needs_of(project, suites):
        if need.command:
            await _offer_to_install(project, folder, need, editor)


async def lead_to_testing_by_hand(project: Project, editor: Editor) -> None:
    """Show how to get a verdict with no model, at the project's first feature."""
    refs = features_of(project)
    text = _(
        "Without a model, try each scenario yourself, and click “Mark…” above it to record the result. "
        "A scenario that has TODO steps needs them filled in first."
    )
    editor.message(text, buttons=[Button(_("Export test cases"), "uclens.ui.export")])
    if refs:
        editor.session.spawn(editor.show(refs[0].feature_path))


async def _write_if_agreed(
    project: Project, result: SetUp, editor: Editor, question: str, *, yes: bool
) -> None:
    """Show what was found and what would be written, and write it unless the user declines.

    The settings themselves go to the report.
    """
    if (result.added or result.ignored) and not yes:
        lines = [question, *_found(project, result), ""]
        if result.added:
            lines.append(_("The settings go in {path}.").format(path=project.relative(result.path)))
            kept = _(
                "Scenarios will go in a bdd folder beside each document, and results in {folder}. "
                "Commit all three."
            )
            lines.append(kept.format(folder=project.relative(project.trace_dir)))
        if result.ignored:
            lines.append(_("Test reports are added to .gitignore: {lines}").format(lines=few(result.ignored)))
        lines += [f"⚠️ {warning}" for warning in result.warnings]
        if await editor.choose("\n".join(lines), [_("Set Up"), _("Cancel")]) != _("Set Up"):
            raise Dismissed
    init.write(project, result)
    editor.session.rescan()
    editor.say("\n".join([*init.findings(project, result), *result.outcome()]))


def _found(project: Project, result: SetUp) -> list[str]:
    """Say in a sentence each which documents and which test runners a project has."""
    counts = result.documents.read
    use_cases = ngettext("{count} use case", "{count} use cases", sum(counts.values()))
    place = project.relative(next(iter(counts))) if len(counts) == 1 else ""
    documents = _("Found {use_cases} in {place}.").format(
        use_cases=use_cases.format(count=sum(counts.values())),
        place=place or _("{count} documents").format(count=len(counts)),
    )
    command = project.settings.conventions.test_command
    runners = few([suite.label for suite in result.suites.chosen])
    if command and command != result.suites.command:
        runners = f"“{command}”"
    return [
        documents if counts else _("There is no requirements document yet."),
        _("Tests run with {runners}.").format(runners=runners) if runners else _("No test runner was found."),
    ]


def _next_step(project: Project, result: SetUp, editor: Editor) -> tuple[str, list[Button]]:
    """Choose what comes after Set Up: a sentence that says it, and the buttons that do it."""
    uri = editor.session.uri
    if not result.documents.read:
        buttons = [
            Button(_("New PRD"), "uclens.newPrd"),
            Button(_("Import a document"), "uclens.ui.import"),
        ]
        return _("Next, start a PRD or import one."), buttons[
            ::-1
        ] if result.documents.word_files else buttons
    has_features = bool(project.index.complete().features)
    # This command asks which PRD, where there are several.
    generate = Button(_("Generate BDD"), "uclens.ui.generateAll")
    if init.can_run_tests(project, result.suites):
        run = Button(_("Run tests"), "uclens.test", {"uri": uri(project.root)})
        advice = _("Next, run the tests. A model can then match them to your requirements.")
        return advice, [run] if has_features else [run, generate]
    if has_features:
        report = Button(_("Open living report"), "uclens.ui.livingReport")
        return _("Next, see where the requirements stand."), [report]
    return _("Next, have scenarios written for the use cases."), [generate]


def _tell_of_no_runner(project: Project, editor: Editor) -> None:
    path = project.root / CONTEXT_FILE
    text = _(
        "No test runner was found. You can mark each scenario as passed or failed by hand, in the Use Cases "
        "view. If the project does have tests, put their command in {path}, as conventions.test_command."
    )
    if path.exists():
        button = Button(_("Open the settings"), "uclens.open", {"uri": editor.session.uri(path)})
    else:
        button = Button(_("Set up this project"), "uclens.init", {"uri": editor.session.uri(project.root)})
    editor.message(text.format(path=CONTEXT_FILE.as_posix()), buttons=[button])


async def _offer_to_install(project: Project, folder: Path, need: Need, editor: Editor) -> None:
    """Install what a runner lacks, if the user agrees. They may know that it is there, and go on without."""
    if (folder, need.command) in editor.memory.accepted:
        return
    install, skip = _("Install"), _("Run without it")
    question = _("The tests need {name}. Install it?\nThis runs in {folder}:\n{command}")
    details = {"name": need.name, "folder": folder, "command": need.command}
    if await editor.choose(question.format(**details), [install, skip]) == install:
        editor.stage(_("Installing {name}…").format(name=need.name))
        verifier = Verifier(need.command, folder, project.settings.uclens.max_verify_seconds)
        secrets = (await editor.connection()).secrets()
        ended = await verifier.run(secrets, also_masked=env_file_secrets(project.root, [folder]))
        if ended.failure:
            message = _("`{command}` failed: {cause}").format(command=need.command, cause=ended.failure)
            editor.say(with_output(message, ended))
            raise InputError(message)
        # Installing changes the manifests, and the run must be recorded for the code as it is then.
        project.workspace.changed()
        await editor.session.read_code_state(project)
    editor.memory.accepted.add((folder, need.command))
