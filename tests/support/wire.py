"""A language client that sends whatever it is told to, valid or not, and reads plain JSON."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path

SERVE = (sys.executable, "-m", "uclens", "serve", "--stdio", "--verbose")
PATIENCE = 60


def document(path):
    return {"textDocument": {"uri": Path(path).absolute().as_uri()}}


class Wire:
    def __init__(self, process):
        self.process = process
        self.unread = []
        self._ids = count(1)

    def write(self, body, header=b"Content-Length"):
        self.process.stdin.write(b"%s: %d\r\n\r\n%s" % (header, len(body), body))

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0"} | message).encode())

    def notify(self, method, params=None):
        self.send(method=method, params=params)

    async def next(self, holds):
        """The first unread message for which this holds."""
        async with asyncio.timeout(PATIENCE):
            while not (found := next(filter(holds, self.unread), None)):
                header = await self.process.stdout.readuntil(b"\r\n\r\n")
                self.unread.append(json.loads(await self.process.stdout.readexactly(int(header.split()[1]))))
        self.unread.remove(found)
        return found

    async def answer(self, key):
        return await self.next(lambda message: "method" not in message and message["id"] == key)

    async def told(self, method):
        return await self.next(lambda message: message.get("method") == method)

    async def logged(self, text):
        return await self.next(lambda message: text in message.get("params", {}).get("message", ""))

    async def ask(self, method, params=None):
        self.send(id=(key := next(self._ids)), method=method, params=params)
        return await self.answer(key)

    async def result(self, method, params=None):
        return (await self.ask(method, params))["result"]

    async def error_code(self, method, params=None):
        return (await self.ask(method, params))["error"]["code"]

    async def initialize(self, folder, capabilities=None, **params):
        await self.result(
            "initialize", {"rootUri": folder.as_uri(), "capabilities": capabilities or {}} | params
        )
        self.notify("initialized", {})

    def open(self, path):
        opened = {"languageId": "", "version": 1, "text": Path(path).read_text(encoding="utf-8")}
        self.notify("textDocument/didOpen", {"textDocument": document(path)["textDocument"] | opened})

    async def status(self):
        """The exit status, with the server's input still open."""
        return await asyncio.wait_for(self.process.wait(), PATIENCE)


@asynccontextmanager
async def wire_to(command=SERVE):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
    try:
        yield Wire(process)
    finally:
        process.stdin.close()
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
