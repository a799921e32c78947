"""Turns a checked proposal into files, and into what the report says of them."""

import textwrap
from itertools import count

from uclens.bdd.agent import Proposal
from uclens.bdd.assignment import Assignment
from uclens.bdd.offline.drafter import TODO
from uclens.bdd.reply_checks import unused_values
from uclens.errors import InputError
from uclens.features.goals import Needs, needs_of
from uclens.features.ledger_rows import highest_number
from uclens.features.merge import Merged, blank_feature, merge
from uclens.features.render import body_lines
from uclens.features.status import standing_of
from uclens.formats.documents.document import Prd
from uclens.formats.gherkin.feature import Feature
from uclens.i18n import _
from uclens.llm.request import FatalError, ServiceError
from uclens.project.files import shown
from uclens.runs.frontend import Frontend
from uclens.runs.job import Job
from uclens.runs.writer import file_feature, note_changes


async def deliver(job: Job, frontend: Frontend, assignment: Assignment, proposal: Proposal) -> None:
    if proposal.malformed:
        raise ServiceError(_("nothing was written: {faults}").format(faults="; ".join(proposal.malformed)))
    target, work, facts = job.target, assignment.work, assignment.facts
    seen = work.standing.feature
    try:
        current, ledger = target.load()
        if current is None and seen.scenarios:
            raise InputError(_("{path}: was deleted during the run").format(path=shown(target.feature_path)))
        current = current or blank_feature(assignment.needs, facts, offline=work.offline)
        merged = merge(current, proposal.edits, facts, highest_number(ledger))
        await file_feature(job, frontend, merged.feature, facts, merged.changes.changed)
    except InputError as error:
        if work.offline or job.artifacts:
            raise
        raise InputError(
            f"{error}; {_set_aside(job, merge(seen, proposal.edits, facts, 0).feature)}"
        ) from None
    note_changes(job, merged.changes, merged.feature)
    job.result.warnings += [fault.message for fault in proposal.faults if fault.kind == "wording"]
    _warn(job, assignment, merged)
    if isinstance(proposal.interruption, FatalError):
        raise proposal.interruption


def _set_aside(job: Job, feature: Feature) -> str:
    """Keep generated text that cannot go where it belongs."""
    project, path = job.target.project, job.target.feature_path
    names = (
        path.with_name(f"{path.name}.proposed{f'-{number}' if number > 1 else ''}") for number in count(1)
    )
    spare = next(name for name in names if not name.exists())
    try:
        project.files.write(project.confine(spare), feature.text)
    except InputError:
        job.result.warnings.append(feature.text)
        return _("the generated text is in the report")
    job.wrote(spare, created=True)
    return _("the generated text is in {path}").format(path=project.relative(spare))


def _warn(job: Job, assignment: Assignment, merged: Merged) -> None:
    work, feature, warnings = assignment.work, merged.feature, job.result.warnings
    standing = standing_of(feature, assignment.needs)
    if merged.lost_approval:
        warnings.append(_("the feature was approved and its scenarios changed, so its status is draft again"))
    for number, suggestion in merged.suggestions.items():
        if isinstance(suggestion, str):
            message = _("{id} was left as it is; the model suggests removing it: {reason}")
            warnings.append(message.format(id=f"SC{number}", reason=suggestion))
        else:
            text = textwrap.indent("\n".join(body_lines(suggestion, feature.language)), "  ")
            warnings.append(
                _("{id} was left as it is; the model suggests:").format(id=f"SC{number}") + f"\n{text}"
            )
    if work.offline:
        todo = [
            one.id
            for one in feature.scenarios
            if any(text.startswith(f"{TODO}:") for _kind, text in one.steps)
        ]
        warnings += [_("TODO steps to fill in: {ids}").format(ids=", ".join(todo))] if todo else []
        if standing.is_stale:
            message = _("still out of date ({changes}): an offline run never replaces a model's scenarios")
            warnings.append(message.format(changes=standing.changes()))
    else:
        looked_at = [item_id for item_id in assignment.needs.items if work.broad or item_id in work.wanted]
        warnings += unused_values(standing, looked_at)
    if gaps := ", ".join(
        assignment.needs.full_id(key) for key in standing.missing if key not in standing.deleted
    ):
        message = _("no scenario covers {id}").format(id=gaps)
        if work.offline:
            warnings.append(message)
        else:
            job.result.fail("incomplete", message)
    warn_of_open_points(job, feature, assignment.needs)
    _warn_if_overtaken(job, assignment)


def warn_of_open_points(job: Job, feature: Feature, needs: Needs) -> None:
    """What waits for a person, whether or not this run wrote anything."""
    warnings = job.result.warnings
    if not job.artifacts and (written := job.target.feature()) and not written.state.format:
        job.notes.append(
            _("another tool wrote this feature; run uclens sync to have changes to its rules noticed")
        )
    if deleted := standing_of(feature, needs).deleted:
        message = _("the scenarios of {ids} were deleted; waive them, or bring them back with --force")
        warnings.append(message.format(ids=", ".join(deleted)))
    for scenario, note in feature.flagged():
        warnings.append(_("{id} needs review, because {ids} changed").format(id=scenario.id, ids=note.remark))
    for note in feature.notes["question"]:
        warnings.append(
            _("open question ({about}): {question}").format(about=note.about or "—", question=note.remark)
        )


def _warn_if_overtaken(job: Job, assignment: Assignment) -> None:
    target = assignment.target
    target.project.files.forget_changed(target.prd_path)
    for _path, prd in target.project.readable_prds([target.prd_path]):
        if prd.text != target.prd.text and _said(prd, assignment.uc_id) != _said(
            target.prd, assignment.uc_id
        ):
            job.result.warnings.append(_("the use case was edited during the run; run it again to catch up"))


def _said(prd: Prd, uc_id: str) -> tuple[dict[str, str], dict[str, str]] | None:
    if (use_case := prd.find(uc_id)) is None:
        return None
    needs = needs_of(prd, use_case, None)
    return needs.context, {key: item.fingerprint() for key, item in needs.items.items()}
