"""The places where pygls' own handling does not fit."""

from typing import Any

from lsprotocol import types
from pygls.protocol import JsonRPCResponseMessage, LanguageServerProtocol

# pygls splits a document at separators that no editor counts as line ends, and a cancelled command runs on.
_OURS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_EXECUTE_COMMAND,
)


class Protocol(LanguageServerProtocol):
    """The protocol as pygls has it, less its own copies of documents and its way of running commands."""

    def _get_handler(self, feature_name: str) -> Any:
        return self.fm.features[feature_name] if feature_name in _OURS else super()._get_handler(feature_name)

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        # Hundreds of lenses are already plain data, which cattrs would copy on every keystroke.
        if isinstance(data, JsonRPCResponseMessage):
            return {"jsonrpc": data.jsonrpc, "id": data.id, "result": data.result}
        return super()._serialize_message(data)
