"""Plays the service's part for a batch that a release sent and did not wait for."""

import json
from datetime import UTC, datetime
from pathlib import Path

from tests.support.messages_server import Batch

RECORD = Path(".trace/pending-batches.json")


def end_the_batch(service, texts):
    """Give the service the answers to the last recorded batch. `texts` are by use case and platform."""
    *_earlier, sent = json.loads(RECORD.read_text(encoding="utf-8"))["batches"]
    results = {key: _succeeded(texts[subject]) for key, subject in sent["entries"].items()}
    entries = [{"custom_id": key} for key in results]
    service.batches.append(Batch(sent["id"], entries, results, ended_at=datetime.now(UTC)))


def _succeeded(text):
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-5-6",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 5000, "output_tokens": 2000},
    }
    return {"type": "succeeded", "message": message}


def outcomes(ran):
    return {result["uc_id"]: result["outcome"] for result in ran.json["results"]}
