"""How to reach a model, as the user has set it up. A workspace has no say in it."""

import os
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Connection:
    """The user's settings. What is left unset comes from the provider's usual sources."""

    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    model: str | None = None
    jobs: int | None = None
    provider: str | None = None

    def secrets(self) -> list[str]:
        """Every key that uclens could use, whether or not it does."""
        keys = (self.api_key, os.environ.get("ANTHROPIC_API_KEY"), os.environ.get("ANTHROPIC_AUTH_TOKEN"))
        return [key.strip() for key in keys if key and key.strip()]
