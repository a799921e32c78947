"""Speaks JSON-RPC over standard input and output, doing itself what pygls does not do well enough.

It has its own reader, since pygls' hands every header line and body to a thread and back: six round trips
for a keystroke, each behind whatever else the event loop has to do.
"""

import asyncio
import json
import os
import re
import sys
import threading
from contextlib import suppress
from typing import Any

from cattrs import transform_error
from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcMethodNotFound,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
)

_CONTENT_LENGTH = re.compile(rb"content-length:\s*(\d{1,18})\s", re.I)
# pygls splits a document at separators that no editor counts as line ends, and a cancelled command runs on.
_OURS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_EXECUTE_COMMAND,
)


class Encoded(bytes):
    """A response's result that is already encoded as JSON, and is sent as it is.

    Lenses are requested at each keystroke and seldom change, so their encoded form is cached.
    """

    @classmethod
    def of(cls, plain: object) -> "Encoded":
        return cls(json.dumps(plain, separators=(",", ":"), check_circular=False).encode())


class Protocol(LanguageServerProtocol):
    """pygls' protocol, with our own handlers for document changes and for commands.

    `receive` parses and checks the messages too, since pygls does not answer a malformed request, and serves
    requests before `initialize`.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.ended = asyncio.Event()
        self.exit_status = 0

    def end(self) -> None:
        """End the server as `exit` does. Without a `shutdown` before it, the exit status is a failure."""
        self.exit_status = 0 if self._shutdown else 1
        self.ended.set()

    def plain(self, value: object) -> Any:
        """Turn lsprotocol's objects into plain data."""
        return self._converter.unstructure(value)

    def receive(self, body: bytes) -> None:
        """Parse and dispatch one JSON-RPC message, which may be malformed.

        Anything that is not a notification or a reply gets a response, if only an error.
        """
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            self._refuse(None, JsonRpcParseError())
            return
        fields = message if isinstance(message, dict) else {}
        key = fields["id"] if type(fields.get("id")) in (int, str) else None
        is_call = fields.get("jsonrpc") == self.VERSION and isinstance(fields.get("method"), str)
        if is_call and key is not None:
            self._request(key, fields)
        elif is_call and "id" not in fields:
            self._notification(fields)
        elif "method" not in fields and ("result" in fields or "error" in fields or self._awaits(key)):
            self._reply(key, fields)
        else:
            self._refuse(key, JsonRpcInvalidRequest())

    def _request(self, key: int | str, fields: dict[str, Any]) -> None:
        try:
            self._admit(fields["method"])
            request = self._call(fields)
        except JsonRpcException as error:
            self._refuse(key, error)
        else:
            self.handle_message(request)

    def _admit(self, method: str) -> None:
        """Raise a JSON-RPC error if a request for `method` cannot be served now.

        That is before `initialize` or after `shutdown`, for a second `initialize`, and for an unknown method.
        """
        if self._shutdown:
            raise JsonRpcInvalidRequest("the server has been shut down")
        if self._workspace is None and method != types.INITIALIZE:
            raise JsonRpcServerNotInitialized
        if self._workspace is not None and method == types.INITIALIZE:
            raise JsonRpcInvalidRequest("the server is initialized already")
        if not self._serves(method) or (self.get_message_type(method) and not self.get_result_type(method)):
            raise JsonRpcMethodNotFound.of(method)

    def _notification(self, fields: dict[str, Any]) -> None:
        method = fields["method"]
        if method == types.EXIT:
            self.end()
        elif self._workspace is not None and not self._shutdown and self._serves(method):
            try:
                notification = self._call(fields)
            except JsonRpcException as error:
                self._server.report_server_error(error, JsonRpcException)
            else:
                self.handle_message(notification)

    def _serves(self, method: str) -> bool:
        return (
            method in self.fm.features or method in self.fm.builtin_features or method == types.CANCEL_REQUEST
        )

    def _call(self, fields: dict[str, Any]) -> Any:
        """Turn a message's fields into a request or a notification with typed params."""
        method = fields["method"]
        call: dict[str, Any] = {name: fields[name] for name in ("jsonrpc", "id", "method") if name in fields}
        # It takes none, but some editors send an empty object.
        call["params"] = None if method == types.SHUTDOWN else fields.get("params")
        untyped = JsonRPCRequestMessage if "id" in call else JsonRPCNotification
        try:
            return self._converter.structure(call, self.get_message_type(method) or untyped)
        except Exception as error:
            raise JsonRpcInvalidParams(f"{method}: {transform_error(error)[0]}") from None

    def _awaits(self, key: int | str | None) -> bool:
        return key in self._result_types

    def _reply(self, key: int | str | None, fields: dict[str, Any]) -> None:
        """Hand a reply to its request. One that cannot be read fails it, lest it wait for ever."""
        if key is None or not self._awaits(key):
            return
        try:
            reply = self.structure_message({"result": None} | fields | {"jsonrpc": self.VERSION})
        except JsonRpcException as error:
            self._handle_response(key, error=error.to_response_error())
        else:
            self.handle_message(reply)

    def _refuse(self, key: int | str | None, error: JsonRpcException) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": key, "error": error.to_response_error()})

    def _get_handler(self, feature_name: str) -> Any:
        return self.fm.features[feature_name] if feature_name in _OURS else super()._get_handler(feature_name)

    def _send_data(self, data: Any) -> None:
        if isinstance(data, JsonRPCResponseMessage) and isinstance(data.result, Encoded) and self.writer:
            body = b'{"jsonrpc":"2.0","id":%s,"result":%s}' % (json.dumps(data.id).encode(), data.result)
            self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        else:
            super()._send_data(data)

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        # Most results are already plain data, which cattrs would copy.
        if isinstance(data, JsonRPCResponseMessage):
            return {"jsonrpc": data.jsonrpc, "id": data.id, "result": data.result}
        return super()._serialize_message(data)


class _Output:
    """Writes to standard output, and drops what is said once the editor has left, as by a run winding down.

    pygls would report the failed write to the editor, fail at that too, and never end.
    """

    def __init__(self) -> None:
        self._open = True

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        with suppress(OSError):
            while self._open and rest:
                rest = rest[os.write(sys.stdout.fileno(), rest) :]

    def close(self) -> None:
        self._open = False


def serve_stdio(protocol: Protocol) -> None:
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(protocol))


async def _serve(protocol: Protocol) -> None:
    output = _Output()
    protocol.set_writer(output)
    reading = asyncio.create_task(_read(_input(), protocol))
    reading.add_done_callback(lambda _task: protocol.ended.set())
    await protocol.ended.wait()
    output.close()
    if reading.done():
        reading.result()


async def _read(reader: asyncio.StreamReader, protocol: Protocol) -> None:
    """Pass each message to the protocol until `exit` or the end of the input. Skip any without a length."""
    with suppress(asyncio.IncompleteReadError):
        while not protocol.ended.is_set():
            if length := _CONTENT_LENGTH.search(await reader.readuntil(b"\r\n\r\n")):
                protocol.receive(await reader.readexactly(int(length[1])))


def _input() -> asyncio.StreamReader:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=sys.maxsize)

    def feed() -> None:
        # A loop that has closed refuses the call.
        with suppress(RuntimeError):
            with suppress(OSError):
                while data := os.read(sys.stdin.fileno(), 1 << 16):
                    loop.call_soon_threadsafe(reader.feed_data, data)
            loop.call_soon_threadsafe(reader.feed_eof)

    # A thread, because on Windows the event loop cannot wait on standard input.
    threading.Thread(target=feed, daemon=True).start()
    return reader
