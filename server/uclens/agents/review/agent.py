"""Reviews one PRD: asks a model or an outside assistant, and stores the findings that hold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from uclens.agents.external import ExternalRequest, Handle
from uclens.agents.job import Job
from uclens.agents.llm.request import Transport, ask_and_read
from uclens.agents.payload import JobResult
from uclens.agents.review.material import Material
from uclens.agents.review.reply_checks import CheckedReview, check_reply
from uclens.agents.review.request import review_request
from uclens.base.i18n import _, ngettext
from uclens.base.text import digest
from uclens.results.reviews import (
    CODE,
    HOLLOW,
    Finding,
    Located,
    locate,
    without_repeats,
)
from uclens.workspace.project import Project
from uclens.workspace.reviews import ReviewFile, located
from uclens.workspace.transaction import UseCaseLock


def review_handout(material: Material, path: str, fault: str = "") -> ExternalRequest:
    """Build the request for a review by an outside assistant.

    Its handle has a fingerprint of the documents, features and tests, so a reply is refused if any changed.
    """
    prd = material.prd
    asks = digest(
        "".join(source.content.text for source in material.sources) + material.tests.fingerprint, 10
    )
    handle = Handle("review", prd.ticket, "", asks, path=path)
    return ExternalRequest(
        handle, [use_case.id for use_case in prd.use_cases], [], review_request(material, fault)
    )


def store(
    project: Project, file: ReviewFile, checked: CheckedReview, material: Material
) -> tuple[list[Located], bool]:
    """Replace the stored open findings with a reply's, leaving out any that a person dismissed before.

    Return the new open findings, and whether the file changed. If the checks dropped every finding of the
    reply, the file is left as it is. A finding about a test that the model was not shown is kept.
    """
    if checked.dropped and not checked.findings:
        # A reply of which nothing holds is no evidence that the earlier findings are settled.
        return [], False
    # A person may have dismissed one while the model was at work.
    stored = file.load()
    dismissed = [finding for finding in stored if finding.dismissed]
    standing, keys = locate(dismissed, material.sources), {finding.key for finding in dismissed}
    news = [
        found
        for found in checked.findings
        if found.finding.key not in keys and not any(map(found.repeats, standing))
    ]
    kept = news + _not_looked_at(project, stored, material)
    return news, file.write(without_repeats([*dismissed, *(found.finding for found in kept)]))


def _not_looked_at(project: Project, stored: tuple[Finding, ...], material: Material) -> list[Located]:
    """List the open findings about hollow tests that were left out of this review."""
    hollow = (finding for finding in stored if finding.kind == HOLLOW and not finding.dismissed)
    shown = {(CODE + own.file.name, own.fingerprint) for own in material.tests.definitions}
    unseen = (own for own in hollow if (own.quotes[0].source, own.quotes[0].definition) not in shown)
    return located(project, unseen, material.sources)


def dismiss(file: ReviewFile, key: str) -> bool:
    """Mark a stored finding as dismissed. Return False if the file has no such finding."""
    findings = file.load()
    if all(finding.key != key for finding in findings):
        return False
    file.write(
        tuple(replace(finding, dismissed=True) if finding.key == key else finding for finding in findings)
    )
    return True


class ReviewJob(Job):
    """Tracks the review of a whole PRD. Its id is the ticket."""

    def __init__(
        self, project: Project, path: Path, material: Material, rerun: str, notify: Callable[[Job], None]
    ) -> None:
        prd = material.prd
        name = prd.outline.title.removeprefix(prd.ticket).lstrip(" :–—-")
        super().__init__(project, path, name, JobResult(uc_id=prd.ticket), rerun, notify)
        self.material = material
        self.findings: list[Located] = []


async def run_review(job: ReviewJob, transport: Transport) -> None:
    lock = UseCaseLock(job.project.root, job.project.relative(job.path), "review")
    if not lock.acquire():
        job.finish("skipped", _("another run is reviewing this PRD"))
        return
    try:
        request_for = partial(review_request, job.material)
        read = partial(check_reply, material=job.material)
        conclude(job, await ask_and_read(transport, request_for, read, job.caller))
    finally:
        lock.release()


def conclude(job: ReviewJob, checked: CheckedReview) -> None:
    """Store the findings, and put them in the job's report."""
    file = ReviewFile(job.project, job.path, job.material.prd)
    is_new = not file.path.exists()
    job.findings, changed = store(job.project, file, checked, job.material)
    if changed:
        job.wrote(file.path, created=is_new)
    if count := len(job.material.tests.by_id):
        job.notes.append(_("step definitions and tests read: {count}").format(count=count))
    job.notes.append(_count(len(job.findings)))
    if dismissed := len(checked.findings) - len(job.findings):
        job.notes.append(_("left out, as dismissed before: {count}").format(count=dismissed))
    job.notes += [_described(job.project, found) for found in job.findings]
    if checked.dropped:
        message = ngettext(
            "{count} finding was dropped, as what it quotes or names is not there",
            "{count} findings were dropped, as what they quote or name is not there",
            checked.dropped,
        )
        job.result.warnings.append(message.format(count=checked.dropped))


def _count(count: int) -> str:
    if not count:
        return _("no findings")
    return ngettext("{count} finding", "{count} findings", count).format(count=count)


def _described(project: Project, found: Located) -> str:
    finding = found.finding
    quotes = (
        f"  {project.relative(place.source.path)}:{place.stretch.first + 1}: “{quote.text}”"
        for quote, place in zip(finding.quotes, found.places, strict=True)
    )
    return "\n".join(["", finding.heading, *quotes, f"  {finding.question}"])
