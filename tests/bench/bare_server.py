"""A pygls server that answers with one fixed lens: what the library costs before uclens does anything."""

from lsprotocol import types
from pygls.lsp.server import LanguageServer

server = LanguageServer("bare", "1")


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
def code_lens(_params):
    return [types.CodeLens(types.Range(types.Position(0, 0), types.Position(0, 0)))]


if __name__ == "__main__":
    server.start_io()
