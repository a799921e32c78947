"""What a conversion to Markdown gives, and its limits."""

from dataclasses import dataclass, field

MEGABYTE = 1_000_000
MAX_FILE_MB = 100
"""For a file, and for all that a Word file unpacks to."""
MAX_MARKUP_MB = 30
"""For XML and HTML, which take many times their size in memory."""


class Unreadable(Exception):
    """The file cannot be converted. The message says why, without the file's name."""


@dataclass(frozen=True)
class Converted:
    """A document as Markdown, and what of it Markdown could not hold."""

    markdown: str
    warnings: list[str] = field(default_factory=list)
