"""Builds the language server, a feature to a module."""

import gc
import linecache
from typing import cast

from pygls.lsp.server import LanguageServer

from uclens import __version__
from uclens.log import logging_to
from uclens.lsp import (
    actions,
    commands,
    diagnostics,
    hover,
    lenses,
    navigation,
    rename,
    synchronisation,
    views,
)
from uclens.lsp.log import EditorLog
from uclens.lsp.protocol import Protocol
from uclens.lsp.session import Session
from uclens.lsp.stdio import serve_stdio


def create_session() -> Session:
    server = LanguageServer("uclens", __version__, protocol_cls=Protocol)
    session = Session(server)
    for feature in (
        synchronisation,
        lenses,
        diagnostics,
        actions,
        hover,
        navigation,
        rename,
        commands,
        views,
    ):
        feature.register(session)
    return session


def serve(*, verbose: bool) -> int:
    # attrs keeps the source of every method that it generated for lsprotocol, for debuggers.
    linecache.clearcache()
    session = create_session()
    # What the imports built lives for good, and need not be walked by a collection during a keystroke.
    gc.freeze()
    # A keystroke makes and drops thousands of objects, which by default would set off collections.
    gc.set_threshold(50_000, 10)
    protocol = cast("Protocol", session.server.protocol)
    with logging_to(EditorLog(session, verbose=verbose)):
        serve_stdio(protocol)
    return protocol.exit_status
