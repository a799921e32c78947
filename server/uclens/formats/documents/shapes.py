"""The shapes of document that uclens reads."""

from collections.abc import Callable

from uclens.formats.documents.chunk_cache import ChunkCache
from uclens.formats.documents.document import Document
from uclens.formats.documents.prd import Prd

SHAPES: tuple[Callable[[str, ChunkCache | None], Document], ...] = (Prd,)
"""The first that finds a ticket in a text, or refuses it, has it."""


def read_document(text: str, cache: ChunkCache | None = None) -> Document:
    readings = (read(text, cache) for read in SHAPES)
    return next((found for found in readings if found.ticket or found.refusal), None) or Document(text)
