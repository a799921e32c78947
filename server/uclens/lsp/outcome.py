"""Tells the user of an editor how a run ended, and offers what to do next."""

from textwrap import shorten
from typing import Any

from lsprotocol import types

from uclens.agents.job import FeatureJob, Job, Run, report
from uclens.base.i18n import _, ngettext
from uclens.features.status import few
from uclens.lsp.editor import Button, Editor
from uclens.lsp.next_step import Actions

_LONGEST = 200
_MOST_NAMED = 3


def conclude(run: Run, editor: Editor, *, wrote_scenarios: bool = False) -> None:
    """Show a run's report, and tell the user of its failures or of what it changed."""
    # What the user cancelled or rejected is no news to them.
    chosen = ("cancelled", "skipped") if editor.declined else ("cancelled",)
    failures = [job for job in run.failures if job.result.outcome not in chosen]
    # An output panel follows its last line.
    text = report(run, errors_last=editor.session.is_extension)
    editor.report(text, reveal=bool(failures) or (wrote_scenarios and len(run.jobs) > 1))
    if failures and editor.session.is_extension:
        tell_of_failures(run, failures, editor, can_rerun=wrote_scenarios)
    if run.cancelled:
        return
    if len(run.jobs) == 1:
        _tell_of_one(run.jobs[0], editor, wrote_scenarios=wrote_scenarios)
    elif wrote_scenarios and not failures and editor.session.is_extension:
        editor.message(_changes(run.jobs) or _("Nothing to change."))


def tell_of_failures(run: Run, failures: list[Job], editor: Editor, *, can_rerun: bool = False) -> None:
    first = failures[0].result
    cause = _short(run.stopped or ": ".join(filter(None, (first.uc_id, first.errors[0]))))
    count = ngettext(
        "{count} of {all} use cases failed.", "{count} of {all} use cases failed.", len(failures)
    )
    opening = count.format(count=len(failures), all=len(run.jobs)) if len(run.jobs) > 1 else "uclens:"
    buttons = []
    if any(job.needs_a_key for job in run.jobs):
        buttons.append(Button(_("Set API Key"), "uclens.setApiKey"))
    elif can_rerun:
        buttons.append(Button(_("Rerun Failures"), "uclens.ui.rerunFailures"))
    editor.message(f"{opening} {cause}", types.MessageType.Error, buttons)


def _tell_of_one(job: Job, editor: Editor, *, wrote_scenarios: bool) -> None:
    result = job.result
    changes = _changes([job]) if wrote_scenarios else ""
    if wrote_scenarios and result.status == "success" and (offer := _offer(job, editor)):
        question, buttons = offer
        editor.message(f"{changes or result.uc_id + ':'} {question}", types.MessageType.Warning, buttons)
    elif result.outcome == "unchanged":
        editor.message(_("{id}: nothing to change.").format(id=result.uc_id))
    elif result.warnings and result.status == "success":
        more = f" (+{len(result.warnings) - 1})" if len(result.warnings) > 1 else ""
        text = f"{changes or result.uc_id + ':'} {_short(result.warnings[0])}{more}"
        editor.message(text, types.MessageType.Warning)
    elif changes and result.status == "success":
        editor.message(changes)
    has_a_feature = result.outcome in ("written", "incomplete", "unchanged")
    if wrote_scenarios and isinstance(job, FeatureJob) and has_a_feature:
        # Not awaited: a client that never answers must not hold back the command's result.
        editor.session.spawn(editor.show(job.ref.feature_path, take_focus=False))


def _offer(job: Job, editor: Editor) -> tuple[str, list[Button]] | None:
    """Return a message and buttons for what the user must decide about a job's feature, or None.

    That is deleted scenarios to restore or waive, or else scenarios that are flagged for review.
    """
    if not isinstance(job, FeatureJob) or not (status := job.ref.status()):
        return None
    if deleted := status.gaps(status.deleted):
        message = _("The scenarios of {ids} were deleted.").format(ids=few(deleted))
        return message, [
            Button(*own[:3]) for own in Actions.on(editor.session, job.ref).for_the_deleted(status)
        ]
    if flagged := [scenario for scenario, _note in status.feature.flagged()]:
        place: dict[str, Any] = {"uri": editor.session.uri(job.ref.feature_path), "line": flagged[0].line}
        message = _("Please review {ids}.").format(ids=few([scenario.id for scenario in flagged]))
        return message, [Button(_("Open {id}").format(id=flagged[0].id), "uclens.open", place)]
    return None


def _changes(jobs: list[Job]) -> str:
    said = [f"{job.result.uc_id}: {_short(job.notes[0])}." for job in jobs if job.artifacts and job.notes]
    more = [f"(+{len(said) - _MOST_NAMED})"] if len(said) > _MOST_NAMED else []
    return " ".join(said[:_MOST_NAMED] + more)


def _short(text: str) -> str:
    """Shorten a text to its first line. The rest, such as a test run's output, is in the report."""
    return shorten(text.strip().partition("\n")[0], _LONGEST, placeholder="…")
