"""Builds the language server, a feature to a module."""

import gc

from pygls.lsp.server import LanguageServer

from uclens import __version__
from uclens.lsp import actions, commands, diagnostics, hover, lenses, navigation, synchronisation, views
from uclens.lsp.protocol import Protocol
from uclens.lsp.session import Session


def create_server() -> LanguageServer:
    server = LanguageServer("uclens", __version__, protocol_cls=Protocol)
    session = Session(server)
    for feature in (synchronisation, lenses, diagnostics, actions, hover, navigation, commands, views):
        feature.register(session)
    return server


def serve() -> int:
    server = create_server()
    # What the imports built lives for good, and need not be walked by a collection during a keystroke.
    gc.freeze()
    gc.enable()
    server.start_io()
    return 0
