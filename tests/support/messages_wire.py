"""One HTTP exchange of the Messages server: JSON, event streams, pauses and faults."""

import json
import math
import selectors
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.messages_clouds import aws_message
from tests.support.messages_script import HttpError
from tests.support.model_turns import stream_events

OVERLOADED = HttpError(529, "overloaded_error", "Overloaded")
POLL_SECONDS = 0.01
PING_SECONDS = 0.05
END_OF_BODY = b"0\r\n\r\n"


class Stopping(Exception):
    """The server is shutting down while a reply is held."""


class Listener(ThreadingHTTPServer):
    # With the default of 5, a burst of agents would wait a second for TCP to try again.
    request_queue_size = 128

    def __init__(self, serve, stopping):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.serve = serve
        self.stopping = stopping


class Exchange(BaseHTTPRequestHandler):
    # Only with HTTP/1.1 chunks can a client tell a cut connection from a tidy end.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.close_connection = True
        length = int(self.headers.get("Content-Length", 0))
        self.payload = self.rfile.read(length)
        if len(self.payload) == length:
            self.server.serve(self)

    do_GET = do_POST

    def log_message(self, *_):
        """Requests are recorded, not printed."""

    def send(self, status, data, content_type, headers=()):
        self._begin(status, {"Content-Type": content_type, "Content-Length": len(data), **dict(headers)})
        self.wfile.write(data)

    def send_json(self, value, status=200, headers=()):
        self.send(status, json.dumps(value).encode(), "application/json", headers)

    def send_failure(self, error):
        headers = {} if error.retry_after is None else {"retry-after": error.retry_after}
        self.send_json(error.to_json(), error.status, headers)

    def send_whole(self, message, reply, on_begin, on_end):
        self._pause(reply.delay)
        if reply.hold:
            self._pause(until=reply.hold)
        if reply.fault in ("stall", "pings"):
            self._pause()
        on_end()
        if reply.fault == "error_event":
            self.send_failure(OVERLOADED)
        elif reply.fault is None:
            on_begin()
            self.send_json(message)

    def send_stream(self, message, reply, on_begin, on_end):
        """Each callback runs just before its bytes go out, so a client never gets ahead of the record."""
        first, *content, ending, stop = stream_events(message, reply.chunk)
        for name, holder in (("message_start", first["message"]), ("message_delta", ending)):
            if name in reply.no_usage:
                del holder["usage"]
        self._pause(reply.delay / 10)
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        on_begin()
        self.wfile.write(self._frame(first))
        if reply.hold:
            self._pause(until=reply.hold)
        for _ping in range(round(reply.ponders / PING_SECONDS)):
            self._pause(PING_SECONDS)
            self.wfile.write(self._frame({"type": "ping"}))
        began, rest = time.monotonic(), reply.delay * 0.9
        sent = content[: (len(content) + 1) // 2] if reply.fault else content
        for number, event in enumerate(sent, 1):
            self._pause(began + rest * number / len(content) - time.monotonic())
            self.wfile.write(self._frame(event))
        if reply.fault is None:
            self._pause(began + rest - time.monotonic())
        elif reply.fault == "stall":
            self._pause()
        while reply.fault == "pings":
            self.wfile.write(self._frame({"type": "ping"}))
            self._pause(PING_SECONDS)
        on_end()
        if reply.fault != "drop":
            last = {None: [ending, stop], "error_event": [OVERLOADED.to_json()], "ends_early": []}
            self.wfile.write(b"".join(map(self._frame, last[reply.fault])) + END_OF_BODY)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _pause(self, seconds=math.inf, until=None):
        """Wait, and raise as soon as the client hangs up or the server stops."""
        deadline = time.monotonic() + seconds
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            while not self.server.stopping.is_set():
                left = 0 if until and until.is_set() else deadline - time.monotonic()
                # The whole request has been read, so the only thing left to read is the end.
                if selector.select(min(left, POLL_SECONDS)):
                    raise ConnectionResetError
                if left <= 0:
                    return
        raise Stopping

    def _frame(self, event):
        text = f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n"
        data = (
            aws_message(event) if self.path.startswith("/model/") else text.encode(errors="backslashreplace")
        )
        return b"%x\r\n%s\r\n" % (len(data), data)
