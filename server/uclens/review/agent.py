"""One review: a request to a model, its reply checked, and the findings stored and reported."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from uclens.checks.review import Located
from uclens.i18n import _, ngettext
from uclens.llm.asking import ask_and_read
from uclens.llm.request import Transport
from uclens.project.lock import UseCaseLock
from uclens.project.project import Project
from uclens.project.reviews import ReviewFile
from uclens.review.material import Material
from uclens.review.reply import Checked, check_reply
from uclens.review.request import review_request
from uclens.review.store import store
from uclens.runs.job import Job
from uclens.runs.payload import Result


class ReviewJob(Job):
    """A job for a whole PRD. Its id is the ticket."""

    def __init__(
        self, project: Project, path: Path, material: Material, rerun: str, notify: Callable[[Job], None]
    ) -> None:
        prd = material.prd
        name = prd.outline.title.removeprefix(prd.ticket).lstrip(" :–—-")
        super().__init__(project, path, name, Result(uc_id=prd.ticket), rerun, notify)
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


def conclude(job: ReviewJob, checked: Checked) -> None:
    """Store the findings, and put them in the job's report."""
    file = ReviewFile(job.project, job.path, job.material.prd)
    is_new = not file.path.exists()
    job.findings, changed = store(file, checked, job.material)
    if changed:
        job.wrote(file.path, created=is_new)
    job.notes.append(_count(len(job.findings)))
    if dismissed := len(checked.findings) - len(job.findings):
        job.notes.append(_("left out, as dismissed before: {count}").format(count=dismissed))
    job.notes += [_described(job.project, located) for located in job.findings]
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


def _described(project: Project, located: Located) -> str:
    finding = located.finding
    quotes = (
        f"  {project.relative(place.source.path)}:{place.stretch.first + 1}: “{quote.text}”"
        for quote, place in zip(finding.quotes, located.places, strict=True)
    )
    return "\n".join(["", finding.heading, *quotes, f"  {finding.question}"])
