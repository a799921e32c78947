"""Tells from its path which of OpenSpec's changes a file belongs to, and which main spec it will go into."""

import re
from typing import NamedTuple

_IN_A_CHANGE = re.compile(
    r"(?P<home>(?:.*/)?openspec)/changes/(?P<archive>archive(?:/|$))?(?P<name>[^/]*)"
    r"(?:/specs/(?P<capability>.+?)/(?P<file>spec\.md|bdd/.+)|/.*)?",
    re.I,
)


class Change(NamedTuple):
    """One of OpenSpec's changes, as the path of one of its files tells of it."""

    name: str
    is_archived: bool
    main_spec: str
    """The path of the spec that the file's requirements go into. Empty unless it is a spec or its feature."""
    ticket_path: str
    """A path to make a ticket from, which differs from the main spec's and from any other change's."""


def change_at(path: str) -> Change | None:
    """Return the change that a path from the project's root lies in, if any."""
    if not (match := _IN_A_CHANGE.fullmatch(path)):
        return None
    capability = match["capability"] or ""
    main_spec = capability and f"{match['home']}/specs/{capability}/spec.md"
    return Change(
        match["name"], bool(match["archive"]), main_spec, f"{match['name']}/{capability.replace('/', '-')}.md"
    )


def open_change_at(path: str) -> str:
    """Return the name of the change that a path lies in, or nothing if there is none or it is archived."""
    change = change_at(path)
    return change.name if change and not change.is_archived else ""


def is_a_copy(path: str) -> bool:
    """Tell whether a document only repeats or explains others: it is in a change, and no open one's spec."""
    change = change_at(path)
    return bool(change and (change.is_archived or not change.main_spec))
