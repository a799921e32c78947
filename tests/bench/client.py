"""A bare LSP client over stdio, the same for every server."""

import itertools
import json
import subprocess
import threading
import time
from collections import defaultdict
from concurrent.futures import Future

import psutil

PATIENCE = 60


class Client:
    def __init__(self, command, environment, root):
        self.started = time.monotonic()
        self.diagnosed = defaultdict(Future)
        """For each version of a document, the time when its diagnostics first arrived."""
        self.questions = []
        """The server's, which are all dismissed."""
        self._ids = itertools.count(1)
        self._waiting = {}
        self._writing = threading.Lock()
        self._process = subprocess.Popen(
            command,
            cwd=root,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        folders = [{"uri": root.as_uri(), "name": root.name}]
        capabilities = {
            "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}},
            "workspace": {"codeLens": {"refreshSupport": True}},
        }
        params = {"processId": None, "rootUri": root.as_uri(), "workspaceFolders": folders}
        self.request("initialize", params | {"capabilities": capabilities}).result(PATIENCE)
        self.notify("initialized", {})

    def close(self):
        self._process.kill()
        self._reader.join()
        self._process.communicate()

    def megabytes(self):
        """Resident, with any child processes."""
        process = psutil.Process(self._process.pid)
        return sum(one.memory_info().rss for one in (process, *process.children(recursive=True))) / 1e6

    def notify(self, method, params):
        self._send({"method": method, "params": params})

    def request(self, method, params):
        """A future of the result and of the time when its last byte arrived."""
        key = next(self._ids)
        future = self._waiting[key] = Future()
        self._send({"id": key, "method": method, "params": params})
        return future

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        with self._writing:
            self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self._process.stdin.flush()

    def _read(self):
        stream, length = self._process.stdout, 0
        for line in stream:
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif not line.strip() and len(body := stream.read(length)) == length:
                arrived = time.monotonic()
                self._take(json.loads(body), arrived)
        for future in self._waiting.values():
            future.set_exception(RuntimeError("the server has ended"))

    def _take(self, message, arrived):
        if message.get("method") == "textDocument/publishDiagnostics":
            if not (waiting := self.diagnosed[message["params"].get("version")]).done():
                waiting.set_result(arrived)
        elif "method" in message:
            if message["method"] == "window/showMessageRequest":
                self.questions.append(message["params"]["message"])
            if "id" in message:
                self._send({"id": message["id"], "result": None})
        elif "error" in message:
            self._waiting.pop(message["id"]).set_exception(RuntimeError(message["error"]))
        else:
            self._waiting.pop(message["id"]).set_result((message.get("result"), arrived))
