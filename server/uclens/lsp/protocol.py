"""Open documents and their places, and wherever else the protocol needs more than pygls does."""

import asyncio
import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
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
from pygls.uris import to_fs_path

from uclens.base.diagnostics import Span
from uclens.base.text import with_lf
from uclens.report.findings import FileDiagnostic
from uclens.workspace.files import absolute

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
# pygls splits a document at separators that no editor counts as line ends, and a cancelled command runs on.
_OURS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_EXECUTE_COMMAND,
)


@lru_cache(maxsize=256)
def path_of(uri: str) -> Path | None:
    """`file:///c%3A/x` and `file:///C:/x` are one path. None for what is not on disk."""
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return absolute(name) if name else None


class Units:
    """Columns in the encoding that the client chose."""

    def __init__(self, encoding: str) -> None:
        self._codec, self._width = _CODECS[encoding]

    def count(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._width

    def column(self, line: str, units: int) -> int:
        encoded = line.encode(self._codec, "replace")[: units * self._width]
        return len(encoded.decode(self._codec, "ignore"))

    def range(self, lines: list[str], span: Span) -> types.Range:
        line = lines[span.line] if span.line < len(lines) else ""
        start = types.Position(span.line, self.count(line[: span.start]))
        if span.end > len(line):
            return types.Range(start, types.Position(span.line + 1, 0))
        return types.Range(start, types.Position(span.line, self.count(line[: span.end])))


@dataclass
class OpenBuffer:
    """The text of a file as the editor has it."""

    uri: str
    version: int
    lines: list[str] = field(default_factory=list)
    findings: list[FileDiagnostic] | None = None
    """As they were last worked out."""
    published: list[types.Diagnostic] | None = None

    def replace(self, text: str) -> None:
        self.lines = with_lf(text).split("\n")

    def change(self, change: types.TextDocumentContentChangeEvent, units: Units) -> None:
        if isinstance(change, types.TextDocumentContentChangeWholeDocument):
            self.replace(change.text)
            return
        (first, start), (last, end) = (
            self._place(place, units) for place in (change.range.start, change.range.end)
        )
        self.lines[first : last + 1] = (
            self.lines[first][:start] + with_lf(change.text) + self.lines[last][end:]
        ).split("\n")

    def _place(self, position: types.Position, units: Units) -> tuple[int, int]:
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        return position.line, units.column(self.lines[position.line], position.character)


def escaped(text: str) -> str:
    """Markdown that shows exactly this text: no link, no image, no HTML."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text).replace("\n", "  \n")


class Encoded(bytes):
    """A result that is JSON already, as it is sent at each keystroke and is mostly the same."""

    @classmethod
    def of(cls, plain: object) -> "Encoded":
        return cls(json.dumps(plain, separators=(",", ":"), check_circular=False).encode())


class Protocol(LanguageServerProtocol):
    """The protocol as pygls has it, less its own copies of documents and its way of running commands.

    pygls answers no request that it cannot read, and serves one before `initialize`, so `receive` reads them.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.ended = asyncio.Event()
        self.exit_status = 0

    def end(self) -> None:
        """As for `exit`: without a `shutdown` before it, this is a failure."""
        self.exit_status = 0 if self._shutdown else 1
        self.ended.set()

    def receive(self, body: bytes) -> None:
        """Takes any bytes. All but a notification or a reply gets an answer."""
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
        """Raises unless this request is served now."""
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
        """A request or a notification, with typed params."""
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
        """One that cannot be read fails the request, which would otherwise wait for ever."""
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
