"""How Bedrock, Vertex and Foundry carry a Messages request. It follows the SDK's source, not the clouds."""

import base64
import json
import struct
import zlib
from urllib.parse import unquote

AWS_KEY_ID = "DUMMYKEYID"


def is_authorized(headers, key):
    """A bearer token, Foundry's header, or a signature in the dummy key's name, which is not verified."""
    authorization = headers.get("Authorization", "")
    signed = authorization.startswith(f"AWS4-HMAC-SHA256 Credential={AWS_KEY_ID}/")
    return signed or authorization == f"Bearer {key}" or headers.get("api-key") == key


def with_model(body, model):
    """Bedrock and Vertex have the model in the address, and the API's version in the body."""
    fields = {name: value for name, value in body.items() if name != "anthropic_version"}
    return {**fields, "model": unquote(model), "stream": True}


def aws_message(event):
    """An event in the binary framing of AWS event streams."""
    headers = b"".join(
        struct.pack(">B", len(name)) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in ((b":message-type", b"event"), (b":event-type", b"chunk"))
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
