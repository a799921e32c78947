"""How a recorded batch is let go. One that nobody will read is cancelled, or its bill would run on."""

from contextlib import suppress

from uclens.errors import InputError
from uclens.i18n import _
from uclens.llm.batch_record import BatchRecord, SentBatch
from uclens.llm.provider import cancel_batch
from uclens.llm.request import ServiceError
from uclens.project.lock import UseCaseLock
from uclens.runs.frontend import Frontend
from uclens.runs.job import Run


async def offer_to_give_up(run: Run, record: BatchRecord, subjects: set[str], frontend: Frontend) -> None:
    """The batches that hold up any of these use cases, unless another run is waiting for them."""
    lock = UseCaseLock(record.project.root, "batch", "")
    if subjects.isdisjoint(record.waiting()) or not lock.acquire():
        return
    try:
        record.load()
        batches = [batch for batch in record.batches if not subjects.isdisjoint(batch.entries.values())]
        held = {subject for batch in batches for subject in batch.entries.values()}
        lines = [
            _("Use cases in a batch that was sent earlier: {count}. --batch picks their answers up."),
            _("Cancel that batch, lose its answers, and generate now?"),
        ]
        if batches and await frontend.confirm("\n".join(lines).format(count=len(held))):
            await _give_up(run, record, batches, frontend)
    finally:
        lock.release()


async def close_record(run: Run, record: BatchRecord, frontend: Frontend) -> None:
    """Forget the use cases that are done with, and keep those that a later run can still pick up."""
    ended = (job for job in run.jobs if job.result.outcome not in ("cancelled", "skipped") and not job.fatal)
    done = {job.subject for job in ended} - record.unread
    await _give_up(run, record, record.only_for(done), frontend)
    record.forget(done)
    if record.waiting():
        run.warnings.append(_("the batch goes on at Anthropic; run the same command again to pick it up"))


async def _give_up(run: Run, record: BatchRecord, batches: list[SentBatch], frontend: Frontend) -> None:
    for batch in batches:
        cancelled = False
        with suppress(ServiceError, InputError):
            cancelled = await cancel_batch(await frontend.connection(), record, batch)
        if not cancelled:
            message = _(
                "batch {id} could not be cancelled; if it still runs, cancel it in the Claude Console"
            )
            run.warnings.append(message.format(id=batch.id or f"{batch.sent_at:%Y-%m-%d %H:%M} UTC"))
        record.drop(batch)
