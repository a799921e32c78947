"""A scripted Anthropic Messages API on loopback, for the real SDK to talk to.

    with MessagesServer(lambda request: Reply("Hello")) as server:
        client = anthropic.Anthropic(base_url=server.url, api_key=server.key)

It follows the API's documentation and the SDK's source; it was not compared with the live service.
"""

import contextlib
import json
import threading
import time
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

from tests.support.message_batches import Batch, check_batch, page_of
from tests.support.messages_clouds import is_authorized, with_model
from tests.support.messages_script import Canceled, Expired, HttpError, Refused, Reply, Request
from tests.support.messages_wire import Listener, Stopping
from tests.support.model_turns import ModelTurns
from tests.support.prompt_cache import PromptCache
from tests.support.request_rules import check_request

__all__ = ["Batch", "Canceled", "Expired", "HttpError", "MessagesServer", "Reply", "Request"]
GLOSSARY = {
    "actors": ["the shopper"],
    "screens": ["Cart", "Checkout"],
    "records": ['book: title, price. Samples: "Dune", "Emma"'],
    "given": ["the shopper is signed in", "the catalogue has these books: | title | price |"],
    "when": ['the shopper opens the "Cart" screen'],
    "then": ['the shopper sees the message "Saved"'],
    "owners": [],
}


class MessagesServer:
    """Answers each valid request with `respond(request)`, which runs on a server thread.

    A request for a glossary is answered with `settle(request)` instead, and is recorded in `glossaries`.
    A request with the wrong key only adds to `unauthorized`, and an invalid one only to `rejected`.
    A batch's entries are recorded and answered when a client first looks at it while
    `batches_may_end` is set. An exception in a callback is raised again on leaving the `with` block.
    """

    def __init__(self, respond):
        self.respond = respond
        self.key = "dummy-key-for-the-scripted-server"
        self.models = {"claude-sonnet-5-6", "claude-opus-5-6"}
        self.cache_minimum = 1024
        self.settle = lambda _request: Reply(json.dumps(GLOSSARY))
        self.requests = []
        self.glossaries = []
        self.rejected = []
        self.unauthorized = 0
        self.max_overlap = 0
        self.batches = []
        self.batch_limits = (100_000, 256_000_000)
        self.batches_may_end = threading.Event()
        self.batches_may_end.set()
        self.on_batch_created = None
        self._cache = PromptCache()
        self._turns = ModelTurns()
        self._open = set()
        self._failures = []
        self._lock = threading.Lock()
        self._batch_lock = threading.Lock()

    def __enter__(self):
        self._listener = Listener(self._serve, threading.Event())
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.stopping.set()
        self._listener.shutdown()
        self._listener.server_close()
        if self._failures:
            raise self._failures[0]

    def _serve(self, exchange):
        with contextlib.suppress(ConnectionError, Stopping):
            try:
                self._route(exchange)
            except Refused as refusal:
                self.rejected.append(refusal.error.message)
                exchange.send_failure(refusal.error)
            except (ConnectionError, Stopping):
                raise
            except BaseException as failure:  # pytest.fail raises no ordinary Exception.
                self._failures.append(failure)
                error = HttpError(500, "api_error", f"the test's script raised {failure!r}")
                exchange.send_json(error.to_json(), 500, {"x-should-retry": "false"})

    def _route(self, exchange):
        if not is_authorized(exchange.headers, self.key):
            with self._lock:
                self.unauthorized += 1
            exchange.send_failure(HttpError(401, "authentication_error", "invalid API key"))
            return
        address = urlsplit(exchange.path)
        match exchange.command, *address.path.strip("/").split("/"):
            case ("POST", "v1", "messages") | ("POST", "anthropic", "v1", "messages"):
                self._answer(exchange, _parse(exchange.payload))
            case "POST", "model", model, "invoke-with-response-stream":
                self._answer(exchange, with_model(_parse(exchange.payload), model))
            case "POST", "v1", "projects", _, "locations", _, "publishers", "anthropic", "models", call:
                model = call.removesuffix(":streamRawPredict")
                self._answer(exchange, with_model(_parse(exchange.payload), model))
            case "POST", "v1", "messages", "batches":
                exchange.send_json(self._create_batch(exchange.payload))
            case "GET", "v1", "messages", "batches":
                batches = [self._advance(batch).to_json(self.url) for batch in reversed(self.batches)]
                exchange.send_json(page_of(batches, dict(parse_qsl(address.query))))
            case "GET", "v1", "messages", "batches", batch_id:
                exchange.send_json(self._advance(self._batch(batch_id)).to_json(self.url))
            case "GET", "v1", "messages", "batches", batch_id, "results":
                exchange.send(200, self._batch(batch_id).results_jsonl(), "application/x-jsonl")
            case "POST", "v1", "messages", "batches", batch_id, "cancel":
                batch = self._batch(batch_id)
                if batch.status == "in_progress":
                    batch.cancel_initiated_at = datetime.now(UTC)
                exchange.send_json(batch.to_json(self.url))
            case _:
                raise Refused(f"no route for {exchange.command} {address.path}", 404, "not_found_error")

    def _admit(self, body, batch_id=None):
        check_request(body, self.models)
        self._turns.check_history(body["messages"])
        usage, cache_keys = self._cache.look_up(body, self.cache_minimum)
        with self._lock:
            request = Request(body, batch_id, cache_read=usage["cache_read_input_tokens"])
            (self.glossaries if request.is_for_a_glossary else self.requests).append(request)
            if batch_id is None:
                self._open.add(request)
                self.max_overlap = max(self.max_overlap, len(self._open))
        return request, usage, cache_keys

    def _reply(self, request):
        return self.settle(request) if request.is_for_a_glossary else self.respond(request)

    def _end(self, request):
        with self._lock:
            self._open.discard(request)
            request.ended = request.ended or time.monotonic()

    def _answer(self, exchange, body):
        request, usage, cache_keys = self._admit(body)
        request.path, request.headers = exchange.path, dict(exchange.headers)
        try:
            reply = self._reply(request)
            if isinstance(reply, HttpError):
                self._end(request)
                exchange.send_failure(reply)
                return
            if not isinstance(reply, Reply):
                raise TypeError(f"outside a batch, respond must return a Reply or an HttpError: {reply!r}")
            message = self._turns.build(request.body, reply, usage)
            send = exchange.send_stream if request.body.get("stream") else exchange.send_whole
            send(message, reply, lambda: self._cache.store(cache_keys), lambda: self._end(request))
        except ConnectionError:
            request.closed_early = True
        finally:
            self._end(request)

    def _create_batch(self, payload):
        body = _parse(payload)
        check_batch(body, len(payload), self.batch_limits)
        with self._lock:
            batch = Batch(f"msgbatch_{len(self.batches) + 1:04}", body["requests"])
            self.batches.append(batch)
        created = batch.to_json(self.url)
        if self.on_batch_created:
            self.on_batch_created(batch)
        return created

    def _batch(self, batch_id):
        for batch in self.batches:
            if batch.id == batch_id:
                return batch
        raise Refused(f"no batch {batch_id}", 404, "not_found_error")

    def _advance(self, batch):
        with self._batch_lock:
            if batch.status == "canceling":
                batch.results = {entry["custom_id"]: {"type": "canceled"} for entry in batch.entries}
                batch.ended_at = datetime.now(UTC)
            elif batch.status == "in_progress" and self.batches_may_end.is_set():
                for entry in batch.entries:
                    batch.results[entry["custom_id"]] = self._entry_result(entry["params"], batch.id)
                batch.ended_at = datetime.now(UTC)
        return batch

    def _entry_result(self, params, batch_id):
        try:
            if params.get("stream"):
                raise Refused("stream: a batch entry cannot stream")
            request, usage, cache_keys = self._admit(params, batch_id)
        except Refused as refusal:
            self.rejected.append(refusal.error.message)
            return {"type": "errored", "error": refusal.error.to_json()}
        reply = self._reply(request)
        self._end(request)
        match reply:
            case Expired():
                return {"type": "expired"}
            case Canceled():
                return {"type": "canceled"}
            case HttpError():
                return {"type": "errored", "error": reply.to_json()}
        self._cache.store(cache_keys)
        message = self._turns.build(params, reply, {**usage, "service_tier": "batch"})
        return {"type": "succeeded", "message": message}


def _parse(payload):
    try:
        body = json.loads(payload)
    except ValueError as error:
        raise Refused(f"the body is not JSON: {error}") from error
    if not isinstance(body, dict):
        raise Refused("the body must be a JSON object")
    return body
