"""Where a domain's code goes."""

from dataclasses import dataclass
from typing import Any

from uclens.formats.labels import family
from uclens.formats.settings import Settings

UNROUTED = "unrouted"


@dataclass(frozen=True, slots=True)
class Route:
    """The folder and the stack of one service."""

    path: str
    """Empty where code goes in the project itself, and `UNROUTED` where the settings leave it open."""
    module: str


def service_for(settings: Settings, domain: str, slug: str, platform: str) -> Route:
    module = settings.tech_stack.module
    if settings.services is None:
        return Route("", module)
    entry: Any = settings.services.get(domain.lower())
    while isinstance(entry, dict):
        by_slug = entry.get("by_prd_slug")
        narrower = by_slug.get(slug.lower()) if isinstance(by_slug, dict) else None
        narrower = narrower or entry.get(platform) or entry.get(family(platform))
        if not narrower and isinstance(entry.get("path"), str):
            return Route(entry["path"], str(entry.get("module", module)))
        entry = narrower
    return Route(entry if isinstance(entry, str) else UNROUTED, module)


def service_folders(entry: Any) -> set[str]:
    """List the folders that `services`, or a part of it, routes anything to."""
    if isinstance(entry, dict):
        routes = (
            value
            for key, value in entry.items()
            if key == "path" or "path" not in entry or isinstance(value, dict)
        )
        return {folder for route in routes for folder in service_folders(route)}
    return {entry} if isinstance(entry, str) else set()
