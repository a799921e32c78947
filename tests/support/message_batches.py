"""The records and rules of the Message Batches API."""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.support.messages_script import Refused

CUSTOM_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@dataclass(eq=False)
class Batch:
    """`entries` are the `{custom_id, params}` that were sent; `results` are by `custom_id`."""

    id: str
    entries: list[dict]
    results: dict[str, dict] = field(default_factory=dict)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    cancel_initiated_at: datetime | None = None
    ended_at: datetime | None = None
    archived_at: datetime | None = None

    @property
    def status(self):
        if self.ended_at:
            return "ended"
        return "canceling" if self.cancel_initiated_at else "in_progress"

    @property
    def has_results(self):
        return self.ended_at and not self.archived_at

    def to_json(self, url):
        # The API counts every entry as processing until the whole batch has ended.
        kinds = [
            self.results[entry["custom_id"]]["type"] if self.ended_at else "processing"
            for entry in self.entries
        ]
        times = {
            "created_at": self.created_at,
            "expires_at": self.created_at + timedelta(days=1),
            "cancel_initiated_at": self.cancel_initiated_at,
            "ended_at": self.ended_at,
            "archived_at": self.archived_at,
        }
        return {
            "id": self.id,
            "type": "message_batch",
            "processing_status": self.status,
            "request_counts": {
                kind: kinds.count(kind)
                for kind in ("processing", "succeeded", "errored", "canceled", "expired")
            },
            "results_url": f"{url}/v1/messages/batches/{self.id}/results" if self.has_results else None,
            **{name: time and time.isoformat() for name, time in times.items()},
        }

    def results_jsonl(self):
        if not self.ended_at:
            raise Refused(f"{self.id} has not ended")
        lines = [json.dumps({"custom_id": name, "result": result}) for name, result in self.results.items()]
        random.Random(1).shuffle(lines)
        return "".join(f"{line}\n" for line in lines).encode()


def check_batch(body, size, limits):
    max_requests, max_bytes = limits
    if size > max_bytes:
        raise Refused(f"the batch has {size} bytes, and the limit is {max_bytes}", 413, "request_too_large")
    entries = body.get("requests")
    if not isinstance(entries, list) or not 1 <= len(entries) <= max_requests:
        raise Refused(f"requests: a batch holds from 1 to {max_requests} requests")
    seen = set()
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict) or not isinstance(entry.get("params"), dict):
            raise Refused(f"requests.{index}.params: Field required")
        name = entry.get("custom_id")
        if not isinstance(name, str) or not CUSTOM_ID.fullmatch(name):
            raise Refused(f"requests.{index}.custom_id: must match ^{CUSTOM_ID.pattern}$")
        if name in seen:
            raise Refused(f"requests.{index}.custom_id: {name} is not unique")
        seen.add(name)


def page_of(batches, query):
    """One page of `batches`, which are given as JSON and newest first."""
    ids = [batch["id"] for batch in batches]
    limit = int(query.get("limit", 20))
    cursor = query.get("before_id") or query.get("after_id")
    if cursor and cursor not in ids:
        raise Refused(f"no batch {cursor}")
    if query.get("before_id"):
        rest = batches[: ids.index(cursor)]
        data = rest[-limit:]
    else:
        rest = batches[ids.index(cursor) + 1 :] if cursor else batches
        data = rest[:limit]
    return {
        "data": data,
        "has_more": len(rest) > limit,
        "first_id": data[0]["id"] if data else None,
        "last_id": data[-1]["id"] if data else None,
    }
