"""Finds the secrets that a project's `.env` files give its tests, so that they can be masked."""

from collections.abc import Iterable
from io import StringIO
from pathlib import Path

from uclens.formats.secrets import secrets_among
from uclens.project.files import glimpse

_TEMPLATES = (".example", ".sample", ".template", ".dist")
"""Their values are placeholders, which are often ordinary words."""


def env_file_secrets(root: Path, folders: Iterable[Path]) -> list[str]:
    """List the secrets in the `.env` files of the project's root, and on the way down to each of `folders`.

    A link out of the project is followed, as the tests follow it too. What is read is never shown.
    """
    from dotenv.parser import parse_stream

    above = {place for folder in folders for place in (folder, *folder.parents)}
    places = {root, *(place for place in above if place.is_relative_to(root))}
    paths = [path for place in places for path in place.glob(".env*") if path.suffix not in _TEMPLATES]
    secrets = []
    for path in paths:
        lines = parse_stream(StringIO(glimpse(path, None)))
        secrets += secrets_among((line.key, line.value) for line in lines if line.key and line.value)
    return secrets
