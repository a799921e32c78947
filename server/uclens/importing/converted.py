"""What a conversion to Markdown gives."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Converted:
    """A document as Markdown, and what of it Markdown could not hold."""

    markdown: str
    warnings: list[str] = field(default_factory=list)
