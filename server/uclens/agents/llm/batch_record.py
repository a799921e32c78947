"""Records the batches whose results are still needed, so that an interrupted run pays for none twice."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from uclens.agents.llm.request import Request
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.workspace.files import shown
from uclens.workspace.project import Project


class SentBatch(BaseModel):
    """A batch that was sent, and so has to be paid for."""

    id: str | None = None
    """The service's id for it, which is None from just before it is created until the service answers."""
    is_guess: bool = False
    """Whether the id was found later by the batch's time and size, and so may be another batch's."""
    sent_at: datetime
    size: int
    entries: dict[str, str]
    """The use case and platform of each entry, by its `custom_id`."""


def entries_of(batches: list[SentBatch]) -> dict[str, str]:
    """Return the use case and platform of every entry in these batches, by its `custom_id`."""
    entries: dict[str, str] = {}
    for batch in batches:
        entries |= batch.entries
    return entries


class _File(BaseModel):
    """The contents of `pending-batches.json`."""

    format: Literal[1] = 1
    batches: list[SentBatch] = []


class BatchRecord:
    """Reads and writes a project's `pending-batches.json`, and keeps what this run learns of its batches."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.path: Path = project.trace_dir / "pending-batches.json"
        self.unread: set[str] = set()
        """The use cases whose results this run could not fetch. Their entries are kept for the next."""
        self.ended: set[str] = set()
        """The ids of the batches that this run saw end."""
        self.next_keys: dict[str, list[str]] = {}
        """For each use case, the `custom_id`s of old entries that its next requests take, in order."""
        self.batches: list[SentBatch] = []
        self.load()

    def load(self) -> None:
        try:
            self.batches = _File.model_validate_json(self.project.workspace.read(self.path) or "{}").batches
        except ValidationError:
            message = _(
                "{path}: not a record of batches that this uclens can read; delete it to start afresh"
            )
            raise InputError(message.format(path=shown(self.path))) from None

    def waiting(self) -> set[str]:
        """Return the use cases that have an entry in some batch."""
        return set(entries_of(self.batches).values())

    def key_for(self, subject: str, request: Request, attempt: int) -> str:
        """Return the `custom_id` under which a request is sent in a batch, or is found in an earlier one.

        It is the use case's next id in `next_keys`, if any, and otherwise a hash of the use case, the attempt
        and `request.purpose`. A later run therefore finds the entry even if the prompt's wording or the model
        changed.
        """
        if keys := self.next_keys.get(subject):
            return keys.pop(0)
        return "for-" + digest(f"{subject} {attempt} {request.purpose}", 48)

    def keys_of(self, subject: str) -> list[str]:
        """Return the `custom_id` of each of a use case's entries, oldest first."""
        return [key for key, owner in entries_of(self.batches).items() if owner == subject]

    def running(self) -> list[SentBatch]:
        """Return the batches that may still be running, as this run has not seen them end."""
        return [batch for batch in self.batches if batch.id not in self.ended]

    def only_for(self, subjects: set[str]) -> list[SentBatch]:
        """Return the batches that may still be running, and whose entries are all for these use cases."""
        return [batch for batch in self.running() if subjects.issuperset(batch.entries.values())]

    def intend(self, entries: dict[str, str]) -> SentBatch:
        """Save a record of a batch that is about to be sent, and return it, still without an id.

        If the run dies before the id is saved, the next run knows to look for the batch at the service.
        """
        self.batches.append(SentBatch(sent_at=datetime.now(UTC), size=len(entries), entries=entries))
        self.save()
        return self.batches[-1]

    def drop(self, batch: SentBatch) -> None:
        self.batches = [other for other in self.batches if other is not batch]
        self.save()

    def forget(self, subjects: set[str]) -> None:
        """Remove the entries of these use cases, and each batch that is then left with none."""
        for batch in self.batches:
            batch.entries = {
                key: subject for key, subject in batch.entries.items() if subject not in subjects
            }
        self.batches = [batch for batch in self.batches if batch.entries]
        self.save()

    def save(self) -> None:
        """Write the record, or delete its file if no batch is left."""
        if self.batches:
            self.project.workspace.write(
                self.project.confine(self.path), _File(batches=self.batches).model_dump_json(indent=1)
            )
        else:
            self.project.workspace.remove(self.path)
