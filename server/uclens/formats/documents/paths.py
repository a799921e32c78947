"""What a document's path from the project's root says: its ticket, and whether to look at it unasked."""

import re
from pathlib import PurePosixPath

from uclens.formats.text import digest, fold

_SAYS_NOTHING = ("", "doc", "docs", "documentation", "spec", "specs", "requirements", "planning-artifacts")
_LONGEST_TICKET = 32
_A_COPY = re.compile(r"(?:^|/)openspec/changes/", re.I)
_ABOUT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:readme|change-?log|changes|history|contributing|claude|agents|todo|roadmap)(?:[.-]\w{2})?\.\w+$"
    r"|templates?(?![a-z])[^/]*$|(?:^|/)(?:templates?|archived?|examples?|samples?)/",
    re.I,
)
# Each tool keeps plans, tasks and copies of its stories beside the one file that counts.
_OF_A_TOOL = re.compile(
    r"(?:^|/)(?:\.kiro|openspec|_?bmad[\w-]*|specs/\d{3}-[^/]+)/|(?:^|/)stories/\d+[.-]\d", re.I
)


def ticket_of(path: str) -> str:
    """From the file's name, and from its folder's where that says something."""
    file = PurePosixPath(path)
    names = [name for name in (file.parent.name, file.stem) if name.lower() not in _SAYS_NOTHING]
    said = " ".join(names or [file.stem])
    # What looks like an id would be read as one wherever the ticket is written.
    ticket = re.sub(r"\b(?:uc|ac|br|sc)-?(?=\d)", "", "-".join(re.findall(r"[a-z0-9]+", fold(said))))
    if not ticket or len(ticket) > _LONGEST_TICKET or not fold(said).isascii():
        return f"{ticket[: _LONGEST_TICKET - 5].rstrip('-') or 'doc'}-{digest(fold(said), 4)}"
    return ticket


def is_a_copy(path: str) -> bool:
    """OpenSpec's proposed and archived changes repeat the requirements of its specs."""
    return bool(_A_COPY.search(path))


def is_seldom_requirements(path: str) -> bool:
    """Unless it is at a shape's usual path."""
    return bool(_ABOUT_THE_PROJECT.search(path) or _OF_A_TOOL.search(path))
