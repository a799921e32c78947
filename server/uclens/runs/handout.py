"""A run that is split in two: its requests go to an outside assistant, and the replies come back later."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uclens.errors import InputError
from uclens.formats.documents.document import Document
from uclens.formats.ids import uc_key
from uclens.i18n import _
from uclens.llm.request import Request
from uclens.project.files import absolute
from uclens.project.project import Project, Projects
from uclens.runs.handles import Handle
from uclens.runs.job import Job, Run
from uclens.runs.selection import load_prd, refuse_duplicates


@dataclass(frozen=True)
class Handout:
    """One request, for whoever answers it."""

    handle: Handle
    uc_ids: list[str]
    must_cover: list[str]
    request: Request

    def as_json(self) -> dict[str, Any]:
        return {
            "handle": str(self.handle),
            "uc_ids": self.uc_ids,
            "must_cover": self.must_cover,
            "instructions": self.request.instructions,
            "prompt": self.request.prompt,
            "schema": self.request.schema,
        }


@dataclass
class SplitRun(Run):
    """Either half. Its jobs are what was done at once, and its handouts what is still to be answered."""

    handouts: list[Handout] = field(default_factory=list)
    findings: list[dict[str, Any]] | None = None
    """Of a review."""

    def as_json(self) -> dict[str, Any]:
        known = {key: value for key, value in super().as_json().items() if key != "usage"}
        known["requests"] = [handout.as_json() for handout in self.handouts]
        return known if self.findings is None else known | {"findings": self.findings}

    def send_back(self, job: Job, repair: Handout, faults: list[str]) -> None:
        self.handouts.append(repair)
        job.rerun = ""
        job.finish(
            "incomplete",
            _("nothing was written; a repair is needed: {faults}").format(faults="; ".join(faults)),
        )

    def overtaken(self, job: Job, fresh: Handout) -> None:
        self.handouts.append(fresh)
        job.rerun = ""
        job.finish(
            "failed", _("nothing was written: this changed after the request was made; answer the new one")
        )


def path_for_a_handle(projects: Projects, folder: Path, path: Path, prd: Document) -> str:
    """Empty where the project of the working folder finds the document by itself."""
    project = projects.of(path)
    tickets = {prd.ticket, *(use_case.ticket for use_case in prd.use_cases)}
    is_indexed = all(path in project.index.naming(ticket) for ticket in tickets)
    is_found = project is projects.of_folder(folder) and is_indexed and not prd.is_foreign
    return "" if is_found else Path(os.path.relpath(path, folder)).as_posix()


def document_of(projects: Projects, folder: Path, handle: Handle) -> tuple[Project, Path, Document]:
    if handle.path:
        path = absolute(folder / handle.path)
    else:
        project = projects.of_folder(folder)
        path = _path_of(project, handle.subject)
    project = projects.of(path)
    prd = load_prd(project, path)
    refuse_duplicates(project, path, prd)
    return project, path, prd


def _path_of(project: Project, subject: str) -> Path:
    """Of the PRD that has this use case or this ticket, or else of one that may, which then says why not."""
    ticket = uc_key(subject)[0]
    project.index.complete()
    prds = project.readable_prds(sorted(project.index.naming(ticket)))
    having = [path for path, prd in prds if prd.find(subject) or prd.ticket == subject]
    alike = [path for path, prd in prds if prd.refusal or prd.ticket.casefold() == ticket]
    if not having + alike:
        message = _("no PRD of this project has {id}; reply from the folder of the request")
        raise InputError(message.format(id=subject))
    return (having + alike)[0]
