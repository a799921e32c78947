"""Tells the user of an editor how a command ended: in a sentence or two, with a button for the next step.

The whole report goes to the output panel, which opens by itself only for what a notification cannot hold.
"""

from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

from lsprotocol import types

from uclens.agents.job import FeatureJob, Run, report
from uclens.base.i18n import _, command_titles, ngettext
from uclens.commands.link import LinkRun
from uclens.commands.probe import Probing
from uclens.commands.recording.ledgers import Recording, results_report, totals
from uclens.features.status import few
from uclens.lsp.editor import Button, Editor
from uclens.lsp.next_step import Action, Actions, link_tests, next_action
from uclens.report.model import FeatureReport
from uclens.results.verdicts import WORST_FIRST
from uclens.workspace.feature_ref import FeatureRef, ref_of_feature

_LONGEST = 160
_CURES = {"init": "uclens.init", "link": "uclens.link", "sync": "uclens.sync", "test": "uclens.test"}
"""The commands that cure an error on the file that it is about. The others ask for what they need."""
_ASKING_CURES = {
    "generate-bdd": "uclens.ui.generateAll",
    "generate-code": "uclens.ui.generateCode",
    "import": "uclens.ui.import",
}


# Any run


def write_report(run: Run, editor: Editor, text: str = "") -> None:
    """Write the report on a run. It is brought into view for an error of several lines, as a test's output.

    Other editors have no button for the report, and are shown it after any failure.
    """
    is_extension, failures = editor.session.is_extension, run.failed_jobs(declined=editor.declined)
    has_output = any("\n" in error.strip() for job in failures for error in job.result.errors)
    # An output panel follows its last line.
    text = text or report(run, errors_last=is_extension)
    editor.report(text, reveal=has_output if is_extension else bool(failures))


def tell_of_trouble(
    run: Run, editor: Editor, again: Button | None = None, not_started: Sequence[str] = ()
) -> bool:
    """Say what failed, was cancelled or never started, and return whether the run had any such end.

    `again` is the button that takes the work up again.
    """
    failures, sentences = run.failed_jobs(declined=editor.declined), []
    if failures and not editor.session.is_extension:
        return True
    if failures:
        first = failures[0].result
        count = ngettext(
            "{count} of {all} use cases failed.", "{count} of {all} use cases failed.", len(failures)
        )
        sentences += [count.format(count=len(failures), all=len(run.jobs))] if run.jobs[1:] else []
        sentences.append(_short(run.stopped or ": ".join(filter(None, (first.uc_id, first.errors[0])))))
    cancelled = [job.result.uc_id for job in run.cancelled_jobs if not editor.declined or again]
    written = [job.result.uc_id for job in run.jobs if job.artifacts]
    lists = {
        _("Cancelled: {ids}."): cancelled,
        _("Not started: {ids}."): list(not_started),
        _("Written: {ids}."): written if cancelled or not_started else [],
    }
    sentences += [text.format(ids=few(list(dict.fromkeys(ids)))) for text, ids in lists.items() if ids]
    if any(job.needs_a_key for job in run.jobs):
        again = Button(_("Set API Key"), "uclens.setApiKey")
    if sentences:
        kind = types.MessageType.Error if failures else types.MessageType.Info
        editor.message(_joined(sentences), kind, [again] if again else [])
    return bool(sentences or run.failures or run.cancelled)


def tell_of_features(run: Run, editor: Editor, done: str = "") -> None:
    """Say what a run did to its features and where the worst of them stands, and offer the next step.

    `done` words what it did, in place of the scenarios that it changed.
    """
    jobs = [job for job in run.jobs if isinstance(job, FeatureJob)]
    written = [job for job in run.jobs if job.artifacts or job.result.outcome == "written"]
    if len(run.jobs) == 1:
        changes = done or next(iter(run.jobs[0].notes), "") or (_("updated") if written else "")
        subject = run.jobs[0].result.uc_id or run.jobs[0].name
        done = f"{subject}: {_short(changes or _('nothing to change'))}"
    elif written:
        done = ngettext("Wrote {count} feature.", "Wrote {count} features.", len(written))
        done = done.format(count=len(written))
    state, buttons = _state([job.ref for job in jobs], editor, is_named=len(run.jobs) > 1)
    warnings = _warnings(run, editor)
    # A state that asks for a decision is what the warnings are mostly about.
    leads_to_them = len(buttons) > 1 or any(button.command == "uclens.open" for button in buttons)
    if warnings and state and (leads_to_them or run.jobs[1:]):
        counted = ngettext(
            "{count} warning is in the report.", "{count} warnings are in the report.", len(warnings)
        )
        warnings = [counted.format(count=len(warnings))]
    _notify(editor, [done or _("Nothing to change."), state], buttons, warnings)


def tell_of_a_decision(run: Run, editor: Editor) -> None:
    """End a command whose effect the user sees in the file. Only what they cannot see there is told."""
    write_report(run, editor)
    is_news = _warnings(run, editor) or any(job.result.outcome == "unchanged" for job in run.jobs)
    if not tell_of_trouble(run, editor) and is_news:
        tell_of_features(run, editor)


def tell_of_an_error(error: Exception, editor: Editor, uri: str) -> None:
    """Show why a command on a file was refused. The first command that the message names is its button."""
    text, buttons = str(error), {}
    for name, title in command_titles().items():
        if (place := text.find(f"“{title}”")) >= 0 and name in _CURES:
            buttons[place] = Button(title, _CURES[name], {"uri": uri})
        elif place >= 0 and name in _ASKING_CURES:
            buttons[place] = Button(title, _ASKING_CURES[name])
    editor.say(f"uclens: {text}")
    editor.message(f"uclens: {text}", types.MessageType.Error, [buttons[min(buttons)]] if buttons else [])


# Particular commands


def tell_of_results(recording: Recording, editor: Editor, tested: dict[str, Any]) -> None:
    """Say what a run of the tests, a report or a sheet gave. `tested` names the PRD or the folder."""
    remarks, refs = recording.errors + recording.warnings, list(recording.recorded)
    outputs = [error for error in recording.errors if "\n" in error.strip()]
    if count := len(recording.unmatched_failures):
        # They explain why the command failed, so its output is no news.
        failed = ngettext("{count} unlinked test failed.", "{count} unlinked tests failed.", count)
        remarks, outputs = [failed.format(count=count), *(own for own in remarks if own not in outputs)], []
    reveal = bool(outputs if editor.session.is_extension else recording.errors)
    editor.report(results_report(recording), reveal=reveal)
    if not refs and recording.is_worth_linking:
        count = len(recording.unmatched)
        text = ngettext(
            "{count} test ran. Link it to see which requirements it proves.",
            "{count} tests ran. Link them to see which requirements they prove.",
            count,
        )
        _notify(editor, [text.format(count=count)], [_button(link_tests(tested))], remarks)
        return
    state, buttons = _state(refs, editor, is_named=True, after_the_tests=True)
    if recording.is_worth_probing and not recording.has_failures and not remarks:
        probe = Actions.on(editor.session, refs[0]).probe()
        buttons = [Button(probe.title, probe.command, tested)]
    is_bad = recording.has_failures or not refs
    _notify(editor, [totals(recording), state], buttons, remarks, is_bad=is_bad)


def tell_of_links(run: LinkRun, editor: Editor) -> None:
    write_report(run, editor, run.describe())
    if not tell_of_trouble(run, editor) and run.proof:
        _notify(editor, [run.proof.headline], [_living_report()], _warnings(run, editor))


def tell_of_probes(probing: Probing, editor: Editor) -> None:
    """Count what the probes found, and lead to the first scenario whose test lets a wrong value pass."""
    weak = list(probing.cannot_fail)
    for target, probes in probing.probes.items():
        weak += [target] if any(probe.outcome == "missed" for probe in probes) else []
    is_bad = bool(weak) or not probing.probes
    editor.report(probing.describe(), reveal=is_bad and not editor.session.is_extension)
    button = _living_report()
    if weak:
        button = _open(editor, weak[0].scenario.id, weak[0].path, weak[0].scenario.line)
    sentences = [probing.headline, probing.tally if probing.has_misses else ""]
    _notify(editor, sentences, [button] if probing.probes else [], probing.warnings, is_bad=is_bad)


def tell_of_an_import(run: Run, editor: Editor, output: Path) -> None:
    write_report(run, editor)
    if tell_of_trouble(run, editor):
        return
    prd = editor.session.workspace.of(output).readable_prd(output)
    count = len(prd.use_cases) if prd else 0
    text = ngettext(
        "{path} has {count} use case. Compare it with the original.",
        "{path} has {count} use cases. Compare it with the original.",
        count,
    )
    button = Button(_("Generate BDD"), "uclens.generateBdd", {"uri": editor.session.uri(output)})
    _notify(editor, [text.format(path=output.name, count=count)], [button], _warnings(run, editor))
    editor.session.spawn(editor.show(output, take_focus=False))


# Parts of a notification


def _state(
    refs: list[FeatureRef], editor: Editor, *, is_named: bool, after_the_tests: bool = False
) -> tuple[str, list[Button]]:
    """Give the state of the worst of some features, as its lens has it, and the buttons for its next step."""
    # The PRD may have been edited since the command began.
    now = [ref_of_feature(ref.project, ref.feature_path) or ref for ref in refs if ref.feature()]
    if not now:
        return "", []
    ref = min(now, key=lambda own: WORST_FIRST.index(own.verdicts().feature))
    feature, action = FeatureReport(ref), next_action(editor.session, ref)
    state = f"{ref.use_case.id}: {feature.headline}" if is_named else feature.headline
    deleted = Actions.on(editor.session, ref).for_the_deleted(feature.status) if feature.status else []
    if action in deleted:
        return state, list(map(_button, deleted))
    if after_the_tests and action.command == "uclens.test":
        for scenario in feature.verdicts.having("failing"):
            return state, [_open(editor, scenario.id, ref.feature_path, scenario.line)]
        return state, [_living_report()]
    return state, [_button(action)]


def _notify(
    editor: Editor, sentences: list[str], buttons: list[Button], warnings: list[str], *, is_bad: bool = False
) -> None:
    """Show a notification that ends with the first warning. The others are in the report."""
    if warnings:
        sentences = [*sentences, _short(warnings[0]), _("The report has more.") if warnings[1:] else ""]
    kind = types.MessageType.Warning if warnings or is_bad else types.MessageType.Info
    editor.message(_joined(sentences), kind, buttons)


def _warnings(run: Run, editor: Editor) -> list[str]:
    """List a run's warnings, but for those that the user accepted before it."""
    warnings = []
    for job in run.jobs:
        prefix = f"{job.result.uc_id}: " if run.jobs[1:] and job.result.uc_id else ""
        warnings += [prefix + warning for warning in job.result.warnings]
    accepted = {text for _path, text in editor.memory.accepted}
    return warnings + [warning for warning in run.warnings if warning not in accepted]


def _button(action: Action) -> Button:
    return Button(action.title, action.command, action.argument)


def _open(editor: Editor, sc_id: str, path: Path, line: int) -> Button:
    place = {"uri": editor.session.uri(path), "line": line}
    return Button(_("Open {id}").format(id=sc_id), "uclens.open", place)


def _living_report() -> Button:
    return Button(_("Open living report"), "uclens.ui.livingReport")


def _joined(sentences: list[str]) -> str:
    """Join sentences, with a stop after each that another follows."""
    *firsts, last = filter(None, sentences)
    return " ".join([*(text if text.endswith((".", "…", "?")) else f"{text}." for text in firsts), last])


def _short(text: str) -> str:
    """Shorten a text to its first line. The rest, such as a test run's output, is in the report."""
    return shorten(text.strip().partition("\n")[0], _LONGEST, placeholder="…")
