"""The `custom_id` of a batch's entry. A run that is started again finds its answers by it."""

from uclens.formats.text import digest
from uclens.llm.batch_record import BatchRecord
from uclens.llm.cost import PRICES
from uclens.llm.request import Request

_PREFIX = "for-"
_RELEASED_ROOM = 16_000


def is_inherited(key: str) -> bool:
    return not key.startswith(_PREFIX)


class BatchKeys:
    """Names each request by its purpose, and knows the entries that uclens 0.1 named by their words."""

    def __init__(self, record: BatchRecord, model: str) -> None:
        self._record = record
        self._models = {model, record.project.settings.uclens.model, *PRICES}
        self._inherited: dict[str, list[str]] = {}

    def key(self, subject: str, request: Request, attempt: int) -> str:
        if subject not in self._inherited:
            self._inherited[subject] = self._released_keys(subject, request)
        if inherited := self._inherited[subject]:
            return inherited.pop(0)
        return _PREFIX + digest(f"{subject} {attempt} {request.purpose}", 48)

    def _released_keys(self, subject: str, first_request: Request) -> list[str]:
        """The entry that answers a use case's first request, and after it its retries and repairs."""
        released = [key for key in self._record.keys_of(subject) if is_inherited(key)]
        if not (released and first_request.released_purpose):
            return []
        purpose = first_request.released_purpose()
        first = {digest(f"{subject} {model} {_RELEASED_ROOM} 0 {purpose}", 48) for model in self._models}
        return next((released[index:] for index, key in enumerate(released) if key in first), [])
