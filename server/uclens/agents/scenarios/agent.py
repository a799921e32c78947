"""The BDD agent: asks for scenarios, sends back what is wrong, and turns the rest into files."""

import logging
import textwrap
from dataclasses import dataclass, field
from itertools import count

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob
from uclens.agents.llm import FatalError, OverBudget, ServiceError, UnreadableReply
from uclens.agents.scenarios.assignment import Assignment, Author, Repair
from uclens.agents.scenarios.reply_checks import ReplyFault, check, check_style, unused_values
from uclens.agents.writer import hand_edits, note_changes, write_feature
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.document import Document
from uclens.features.apply_edits import Merged, blank_feature, merge
from uclens.features.edits import Edits
from uclens.features.feature import Feature
from uclens.features.goal_reader import goals_of
from uclens.features.goals import CoverageGoals
from uclens.features.ledger import Ledger
from uclens.features.placement import lift_shared_givens
from uclens.features.render import body_lines
from uclens.features.status import feature_status
from uclens.results.verdicts import why_proposed
from uclens.workspace.files import shown

_log = logging.getLogger(__name__)


@dataclass
class Proposal:
    """Holds an author's edits to one feature, with the faults that are still in them."""

    edits: Edits
    faults: list[ReplyFault] = field(default_factory=list)
    interruption: Exception | None = None
    """The error that cut the repairs short, if there was one."""

    @property
    def malformed(self) -> list[str]:
        """Return the messages of the faults that keep the edits from being written at all."""
        return [fault.message for fault in self.faults if fault.kind == "malformed"]


async def propose(assignment: Assignment, author: Author) -> Proposal:
    """Ask an author for edits and return them, with any faults that remain. Nothing is written.

    Faults are sent back for repair, up to `author.repairs` times. If only faults of style remain after a
    repair, no further one is asked for.
    """
    proposal, repair = Proposal(Edits(assignment.update)), None
    answered = False
    for next_round in range(1, author.repairs + 2):
        try:
            reply = await author.reply(assignment, repair)
        except UnreadableReply as error:
            if not answered:
                proposal.faults = [ReplyFault("malformed", str(error))]
        except (ServiceError, OverBudget) as error:
            # What was paid for is kept, if it can be written.
            if proposal.malformed or not answered:
                raise
            proposal.interruption = error
            break
        else:
            answered = True
            proposal.edits.take(reply)
            proposal.edits.settle()
            proposal.faults = check(proposal.edits, assignment.dictionary, assignment.ref.platform)
            if author.heeds_style:
                proposal.faults += check_style(proposal.edits, assignment.vocabulary())
        _log.info(
            "%s: reply %d has the faults %s",
            assignment.uc_id,
            next_round,
            [fault.kind for fault in proposal.faults],
        )
        only_style = all(fault.kind == "style" for fault in proposal.faults)
        if not proposal.faults or (only_style and repair):
            break
        faults = [f"{fault.handle} {fault.message}".lstrip() for fault in proposal.faults]
        repair = Repair(next_round, proposal.edits, faults)
    if not assignment.update.offline:
        if proposal.edits.would_empty() and not proposal.malformed:
            proposal.faults.append(ReplyFault("malformed", _("the reply has no scenario")))
        proposal.edits.spare()
        lift_shared_givens(proposal.edits)
    return proposal


async def apply_proposal(
    job: FeatureJob, frontend: Frontend, assignment: Assignment, proposal: Proposal
) -> None:
    """Merge a proposal into the feature's current text, write it, and add warnings to the job's report.

    If the feature cannot be written, a model's text is saved elsewhere by `_set_aside`, since it was paid
    for.
    """
    if proposal.malformed:
        raise ServiceError(_("nothing was written: {faults}").format(faults="; ".join(proposal.malformed)))
    ref, update, provenance = job.ref, assignment.update, assignment.provenance
    seen = update.status.feature
    try:
        current, ledger = ref.load()
        if current is None and seen.scenarios:
            raise InputError(_("{path}: was deleted during the run").format(path=shown(ref.feature_path)))
        current = current or blank_feature(assignment.goals, provenance, offline=update.offline)
        merged = merge(current, proposal.edits, provenance, ledger)
        await write_feature(job, frontend, merged.feature, provenance, merged.changes)
    except InputError as error:
        if update.offline or job.artifacts:
            raise
        raise InputError(
            f"{error}; {_set_aside(job, merge(seen, proposal.edits, provenance, Ledger()).feature)}"
        ) from None
    note_changes(job, merged.changes, merged.feature, by_hand=hand_edits(current, assignment.goals, ledger))
    job.result.warnings += [fault.message for fault in proposal.faults if fault.kind in ("wording", "style")]
    if spared := ", ".join(f"SC{number}" for number in sorted(proposal.edits.spared)):
        job.result.fail(
            "incomplete", _("the reply gave nothing in place of {ids}, which stay").format(ids=spared)
        )
    _warn(job, assignment, merged)
    if isinstance(proposal.interruption, FatalError):
        raise proposal.interruption


def _set_aside(job: FeatureJob, feature: Feature) -> str:
    """Save generated text that cannot go where it belongs, and return a phrase that says where it is.

    It goes into a `.proposed` file beside the feature or, if that fails too, into the job's warnings.
    """
    project, path = job.project, job.ref.feature_path
    names = (
        path.with_name(f"{path.name}.proposed{f'-{number}' if number > 1 else ''}") for number in count(1)
    )
    spare = next(name for name in names if not name.exists())
    try:
        project.workspace.write(project.confine(spare), feature.text)
    except InputError:
        job.result.warnings.append(feature.text)
        return _("the generated text is in the report")
    job.wrote(spare, created=True)
    return _("the generated text is in {path}").format(path=project.relative(spare))


def _warn(job: FeatureJob, assignment: Assignment, merged: Merged) -> None:
    """Add warnings about a feature that was just written, such as suggestions, TODO steps and unused values.

    A requirement that no scenario covers fails the job as incomplete, but is only a warning in an offline
    run.
    """
    update, feature, warnings = assignment.update, merged.feature, job.result.warnings
    status = feature_status(feature, assignment.goals)
    if kept := ", ".join(merged.confirmed):
        warnings.append(
            _("{ids} changed, and the model found that its scenarios still hold").format(ids=kept)
        )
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
    if update.offline:
        todo = [scenario.id for scenario in feature.scenarios if scenario.has_a_todo]
        if todo:
            warnings.append(_("TODO steps to fill in: {ids}").format(ids=", ".join(todo)))
        if status.is_stale:
            message = _("still out of date ({changes}): an offline run never replaces a model's scenarios")
            warnings.append(message.format(changes=status.changes()))
    else:
        looked_at = [
            item_id for item_id in assignment.goals.items if update.broad or item_id in update.wanted
        ]
        warnings += unused_values(status, looked_at)
    not_asked_for = {*status.deleted, *status.proposed, *update.deferred}
    left_out = status.gaps(key for key in status.missing if key not in not_asked_for)
    if gaps := ", ".join(map(assignment.goals.full_id, left_out)):
        message = _("no scenario covers {id}").format(id=gaps)
        if update.offline:
            warnings.append(message)
        else:
            job.result.fail("incomplete", message)
    warn_of_open_points(job, feature, assignment.goals)
    _warn_if_overtaken(job, assignment)


def warn_of_open_points(job: FeatureJob, feature: Feature, goals: CoverageGoals) -> None:
    """Add a warning for each thing in a feature that needs a person's decision.

    Those are deleted scenarios, proposed waivers, scenarios flagged for review, and open questions. They are
    reported even if this run wrote nothing.
    """
    warnings = job.result.warnings
    if not job.artifacts and (written := job.ref.feature()) and not written.state.format:
        job.notes.append(
            _("another tool wrote this feature; run uclens sync to have changes to its rules noticed")
        )
    status = feature_status(feature, goals)
    if deleted := status.gaps(status.deleted):
        message = _("the scenarios of {ids} were deleted; waive them, or bring them back (with `--force`)")
        warnings.append(message.format(ids=", ".join(deleted)))
    for item_id, note in status.proposed.items():
        warnings.append(f"{item_id}: {why_proposed(note.remark)}")
    for scenario, note in feature.flagged():
        warnings.append(_("{id} needs review, because {ids} changed").format(id=scenario.id, ids=note.remark))
    for note in status.open_questions:
        warnings.append(
            _("open question ({about}): {question}").format(about=note.about or "—", question=note.remark)
        )


def _warn_if_overtaken(job: FeatureJob, assignment: Assignment) -> None:
    """Warn if the use case was edited during the run, which leaves the new feature out of date."""
    ref = assignment.ref
    if ref.prd_path not in ref.project.workspace.edited_buffers():
        ref.project.workspace.changed([ref.prd_path])
    prd = ref.project.readable_prd(ref.prd_path) or ref.prd
    if prd.text != ref.prd.text and _said(prd, assignment.uc_id) != _said(ref.prd, assignment.uc_id):
        job.result.warnings.append(_("the use case was edited during the run; run it again to catch up"))


def _said(prd: Document, uc_id: str) -> dict[str, str] | None:
    """Return the fingerprints of a use case's coverage goals in `prd`, or None if it has no such use case."""
    use_case = prd.find(uc_id)
    return goals_of(prd, use_case, None).fingerprints() if use_case else None
