"""How to reach a model, as the user has set it up. A workspace has no say in it."""

import os
from dataclasses import dataclass, field

from uclens.formats.secrets import header_secrets

ANTHROPIC = "anthropic"
PROVIDERS = (ANTHROPIC, "bedrock", "vertex", "foundry")
_AWS_SECRETS = ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK")
_SHORTEST_HEADER_KEY = 16
"""A shorter header, such as a team's name, may also be part of a PATH that the tests need."""


@dataclass(frozen=True)
class Connection:
    """The user's settings. What is left unset comes from the provider's usual sources."""

    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    model: str | None = None
    jobs: int | None = None
    provider: str | None = None

    @property
    def provider_name(self) -> str:
        return (self.provider or os.environ.get("UCLENS_PROVIDER", "")).strip().lower() or ANTHROPIC

    def qualified(self, model: str) -> str:
        """A cloud has its own prices, so its model goes by a name that has none: `vertex/claude-opus-5-6`."""
        name = self.provider_name
        return model if name == ANTHROPIC else f"{name}/{model.removeprefix(f'{name}/')}"

    def secrets(self) -> list[str]:
        """Every key that uclens could use, whether or not it does. AWS's count only with Bedrock."""
        variables = _KEYS + _AWS_SECRETS if self.provider_name == "bedrock" else _KEYS
        headers = (value for value in header_secrets() if len(value) >= _SHORTEST_HEADER_KEY)
        keys = (self.api_key, *map(os.environ.get, variables), *headers)
        return [key.strip() for key in keys if key and key.strip()]
