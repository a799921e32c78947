"""The real language server, forked from a process that has its imports behind it. POSIX only.

Importing takes longer than most tests do.
"""

import multiprocessing
import os
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from uclens.cli.main import main

_IMPORTED = ["anthropic", "httpcore2", "uclens.cli.main", "uclens.lsp.server", "uclens.lsp.outcome"]


def _serve(listener, environment, folder):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    connection, _address = listener.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    sys.stdin, sys.stdout = connection.makefile("r"), connection.makefile("w")
    sys.exit(main(["serve", "--stdio"]))


@asynccontextmanager
async def forked_for(client):
    """Its standard input and output are a socket, which the client is connected to."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = context.Process(target=_serve, args=(listener, dict(os.environ), Path.cwd()))
        server.start()
        await client.start_tcp(*listener.getsockname())
    try:
        yield
    finally:
        server.join(10)
        server.kill()
        client.protocol.writer.close()
