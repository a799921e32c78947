"""The batches that a project has sent and not yet used up, so that an interrupted run pays nothing twice."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from uclens.errors import InputError
from uclens.formats.text import digest
from uclens.i18n import _
from uclens.llm.request import Request
from uclens.project.files import shown
from uclens.project.project import Project


class SentBatch(BaseModel):
    """A batch that is paid for."""

    id: str | None = None
    """None from just before the batch is created until the service has named it."""
    is_guess: bool = False
    """The id was found later, by the batch's time and size."""
    sent_at: datetime
    size: int
    entries: dict[str, str]
    """For each `custom_id`, the use case and the platform."""


def entries_of(batches: list[SentBatch]) -> dict[str, str]:
    """Return the use case and platform of every entry in these batches, by its `custom_id`."""
    entries: dict[str, str] = {}
    for batch in batches:
        entries |= batch.entries
    return entries


class _File(BaseModel):
    """The record as it is stored."""

    format: Literal[1] = 1
    batches: list[SentBatch] = []


class BatchRecord:
    """The project's `pending-batches.json`."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.path: Path = project.trace_dir / "pending-batches.json"
        self.unread: set[str] = set()
        """Use cases whose results this run could not fetch."""
        self.ended: set[str] = set()
        """The ids of the batches that this run saw end."""
        self.next_keys: dict[str, list[str]] = {}
        """The recorded entries that are to answer a use case's next requests, whatever those ask."""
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
        return set(entries_of(self.batches).values())

    def key_for(self, subject: str, request: Request, attempt: int) -> str:
        """Return the `custom_id` of the entry that answers a request.

        It follows from the request's purpose, and not from the prompt's words or the model, so a later run
        finds the entry even after those have changed.
        """
        if keys := self.next_keys.get(subject):
            return keys.pop(0)
        return "for-" + digest(f"{subject} {attempt} {request.purpose}", 48)

    def keys_of(self, subject: str) -> list[str]:
        """Oldest first."""
        return [key for key, owner in entries_of(self.batches).items() if owner == subject]

    def running(self) -> list[SentBatch]:
        """The batches that may still be running."""
        return [batch for batch in self.batches if batch.id not in self.ended]

    def only_for(self, subjects: set[str]) -> list[SentBatch]:
        """The batches that may still be running, and have no other use case."""
        return [batch for batch in self.running() if subjects.issuperset(batch.entries.values())]

    def intend(self, entries: dict[str, str]) -> SentBatch:
        self.batches.append(SentBatch(sent_at=datetime.now(UTC), size=len(entries), entries=entries))
        self.save()
        return self.batches[-1]

    def drop(self, batch: SentBatch) -> None:
        self.batches = [other for other in self.batches if other is not batch]
        self.save()

    def forget(self, subjects: set[str]) -> None:
        for batch in self.batches:
            batch.entries = {
                key: subject for key, subject in batch.entries.items() if subject not in subjects
            }
        self.batches = [batch for batch in self.batches if batch.entries]
        self.save()

    def save(self) -> None:
        if self.batches:
            self.project.workspace.write(
                self.project.confine(self.path), _File(batches=self.batches).model_dump_json(indent=1)
            )
        else:
            self.project.workspace.remove(self.path)
