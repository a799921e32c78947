"""Splits a run in two: its requests go to an outside assistant, and the replies come back later."""

import base64
import binascii
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, cast

from uclens.agents.job import Job, Run
from uclens.agents.llm.request import Request
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.text import digest, one_line
from uclens.documents.document import Document
from uclens.workspace.files import absolute, read_disk, replace_file, unwritable
from uclens.workspace.finding import load_prd, refuse_duplicates
from uclens.workspace.project import Project
from uclens.workspace.transaction import RUN_FOLDER, open_run_folder, remove_run_files
from uclens.workspace.workspace import Workspace

_HANDLE = re.compile(
    r"(?P<command>bdd|glossary|link|review|tests):(?P<subject>[\w.-]{1,120}):"
    r"(?:(?P<platform>[a-z-]{3,12}):)?(?P<asks>[0-9a-f]{10})"
    r"(?P<force>:force)?(?::repair(?P<round>[1-9])(?:-(?P<replies>[0-9a-f]{10}))?)?(?::in-(?P<path>[\w-]{1,2000}))?"
)
HandleKind = Literal["bdd", "glossary", "link", "review", "tests"]
_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Handle:
    """Identifies a request to an outside assistant, which sends the handle back as text with its reply.

    The request can be rebuilt from the handle, so only the earlier replies of a repair are stored on disk.
    """

    command: HandleKind
    subject: str
    """A use case's id, or a PRD's ticket."""
    platform: str
    asks: str
    """A fingerprint of what was asked. A reply is refused if the fingerprint has changed since."""
    force: bool = False
    round: int = 0
    """How many replies have come before."""
    replies: str = ""
    """The hash that names the file of earlier replies. It is empty if none of them was readable."""
    path: str = ""
    """The document's path from the working folder, or nothing if the id alone leads to it."""

    def __str__(self) -> str:
        parts = [self.command, self.subject, self.platform, self.asks, "force" if self.force else ""]
        if self.round:
            parts.append("-".join(filter(None, (f"repair{self.round}", self.replies))))
        if self.path:
            parts.append("in-" + base64.urlsafe_b64encode(self.path.encode()).decode().rstrip("="))
        return ":".join(filter(None, parts))


def read_handle(text: str) -> Handle:
    match = _HANDLE.fullmatch(text.strip(" \n`\"'"))
    with suppress(binascii.Error, UnicodeDecodeError):
        if match and (match["command"] != "review") == bool(match["platform"]):
            return Handle(
                cast("HandleKind", match["command"]),
                match["subject"],
                match["platform"] or "",
                match["asks"],
                bool(match["force"]),
                int(match["round"] or 0),
                match["replies"] or "",
                base64.urlsafe_b64decode(f"{match['path'] or ''}===").decode(),
            )
    raise InputError(_("“{handle}” is no handle of a request").format(handle=one_line(text)[:200]))


class KeptReplies:
    """Stores an outside assistant's earlier replies to a request, which are needed to apply its repair.

    They are files in the run folder, which git ignores.
    """

    def __init__(self, root: Path) -> None:
        self._root = root

    def of(self, handle: Handle) -> list[str]:
        """Return the earlier replies to a handle's request, with an empty text for each unreadable one.

        Raises `InputError` if their file is missing or has been altered.
        """
        if not handle.replies:
            return [""] * handle.round
        texts = None
        with suppress(ValueError):
            texts = json.loads(read_disk(self._path(handle, handle.replies), self._root) or "")
        if not isinstance(texts, list) or digest(json.dumps(texts), 10) != handle.replies:
            raise InputError(_("the replies that this repair builds on are gone; make the request again"))
        return list(map(str, texts))

    def keep(self, handle: Handle, texts: list[str]) -> Handle:
        """Store the replies so far, and return the handle of the next repair."""
        name = digest(json.dumps(texts), 10) if any(texts) else ""
        if name:
            path = self._path(handle, name)
            try:
                open_run_folder(self._root)
                replace_file(path, json.dumps(texts).encode(), None)
            except OSError as error:
                raise unwritable(path, error) from None
        return replace(handle, round=len(texts), replies=name)

    def forget(self, handle: Handle) -> None:
        """Delete the stored replies to this request, and those of any request that are over a week old."""
        remove_run_files(self._root, f"replies-{handle.asks}-*.json")
        remove_run_files(self._root, "replies-*.json", older_than=_KEPT_SECONDS)

    def _path(self, handle: Handle, name: str) -> Path:
        return self._root / RUN_FOLDER / f"replies-{handle.asks}-{name}.json"


@dataclass(frozen=True)
class ExternalRequest:
    """Holds one request, for whoever answers it."""

    handle: Handle
    uc_ids: list[str]
    must_cover: list[str]
    request: Request

    @property
    def wants_reply(self) -> bool:
        """Tell whether the assistant answers with `reply`. For tests it edits the files itself instead."""
        return self.handle.command != "tests"

    def as_json(self) -> dict[str, Any]:
        return {
            "handle": str(self.handle),
            "uc_ids": self.uc_ids,
            "must_cover": self.must_cover,
            "instructions": self.request.instructions,
            "prompt": self.request.prompt,
            "schema": self.request.schema,
        } | ({} if self.wants_reply else {"wants_reply": False})


@dataclass
class SplitRun(Run):
    """A run that hands requests to an outside assistant, or that processes the assistant's replies.

    `jobs` has the work that this command did itself, and `handouts` the requests that still need a reply.
    """

    handouts: list[ExternalRequest] = field(default_factory=list)
    glossaries: list[ExternalRequest] = field(default_factory=list)
    """Requests that are best answered first, as `handouts` carry their answers when they are made again."""
    findings: list[dict[str, Any]] | None = None
    """The findings of a review, or None in any other run."""
    links: list[dict[str, Any]] | None = None
    """The links that a reply gave, or None in any other run."""
    summary: str = ""
    """Where the requirements stand, in a run that links tests."""
    is_partial: bool = False
    """Whether there may be further requests once those in `handouts` are answered."""

    def as_json(self) -> dict[str, Any]:
        known = {key: value for key, value in super().as_json().items() if key != "usage"}
        known["requests"] = [handout.as_json() for handout in self.handouts]
        known |= {"glossaries": [own.as_json() for own in self.glossaries]} if self.glossaries else {}
        known |= {"more": True} if self.is_partial else {}
        others = {"findings": self.findings, "links": self.links, "summary": self.summary or None}
        return known | {key: value for key, value in others.items() if value is not None}

    def send_back(self, job: Job, repair: ExternalRequest, faults: list[str]) -> None:
        """End a job as incomplete because its reply has faults, and add the repair request to `handouts`."""
        self.handouts.append(repair)
        job.rerun = ""
        job.finish(
            "incomplete",
            _("nothing was written; a repair is needed: {faults}").format(faults="; ".join(faults)),
        )

    def overtaken(self, job: Job, fresh: ExternalRequest) -> None:
        """Fail a job whose inputs changed after its request was made, and add a new request to `handouts`."""
        self.handouts.append(fresh)
        job.rerun = ""
        job.finish(
            "failed", _("nothing was written: this changed after the request was made; answer the new one")
        )


def path_for_a_handle(workspace: Workspace, folder: Path, path: Path, prd: Document) -> str:
    """Return the document's path relative to the working folder, to be stored in a handle.

    Return an empty text if the working folder's project can find the document by its ticket alone.
    """
    project = workspace.of(path)
    tickets = {prd.ticket, *(use_case.ticket for use_case in prd.use_cases)}
    is_indexed = all(path in project.index.naming(ticket) for ticket in tickets)
    is_found = project is workspace.of_folder(folder) and is_indexed and not prd.is_foreign
    return "" if is_found else Path(os.path.relpath(path, folder)).as_posix()


def document_of(workspace: Workspace, folder: Path, handle: Handle) -> tuple[Project, Path, Document]:
    """Find and load the PRD that a handle is about."""
    if handle.path:
        path = absolute(folder / handle.path)
    else:
        project = workspace.of_folder(folder)
        path = _path_of(project, handle.subject)
    project = workspace.of(path)
    prd = load_prd(project, path)
    refuse_duplicates(project, path, prd)
    return project, path, prd


def _path_of(project: Project, subject: str) -> Path:
    """Return the path of the PRD that has this use case or ticket, or raise `InputError`.

    Failing an exact match, it returns a PRD that has the same ticket or that uclens refuses to read, so that
    the caller can report a more specific error.
    """
    ticket = uc_key(subject)[0]
    project.index.complete()
    prds = project.readable_prds(sorted(project.index.naming(ticket)))
    having = [path for path, prd in prds if prd.find(subject) or prd.ticket == subject]
    alike = [path for path, prd in prds if prd.refusal or prd.ticket.casefold() == ticket]
    if not having + alike:
        message = _("no PRD of this project has {id}; reply from the folder of the request")
        raise InputError(message.format(id=subject))
    return (having + alike)[0]
