"""`import` turns a Word file, a web page or free Markdown into a PRD."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from uclens.agents import preflight
from uclens.agents.frontend import Frontend
from uclens.agents.importer.assemble import Assembled, assemble
from uclens.agents.importer.by_headings import completed, file_by_headings, strays
from uclens.agents.importer.filing import FiledUseCase, estimate, file_as_read, import_request, read_reply
from uclens.agents.importer.passages import Passage, read_passages
from uclens.agents.importer.source import read_source
from uclens.agents.job import Job, Run, command_line, flags
from uclens.agents.llm.provider import Provider
from uclens.agents.llm.request import Transport, ask_and_read
from uclens.agents.payload import JobResult
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.commands.stack import find_documents
from uclens.documents.checks.outline import document_diagnostics
from uclens.documents.document import Document
from uclens.documents.reader import read_document
from uclens.workspace.files import shown
from uclens.workspace.finding import defined_twice
from uclens.workspace.project import Project
from uclens.workspace.settings import complexity
from uclens.workspace.workspace import Workspace


@dataclass(frozen=True)
class _Import:
    """Holds the job, the converted Markdown and the output path of one document that is being imported."""

    job: Job
    markdown: str
    passages: list[Passage]
    output: Path

    def assembled(self, filed: list[FiledUseCase]) -> Assembled:
        return assemble(self.markdown, self.passages, filed, self.output)


async def import_document(
    workspace: Workspace, source: Path, output: Path, frontend: Frontend, *, offline: bool, yes: bool
) -> Run:
    """Convert a document to a new PRD at `output`.

    A document of a known shape is converted without a model. For any other, a model finds the use cases or,
    offline, they are taken from the headings.
    """
    project = workspace.of(output)
    _refuse_unfit(project, output)
    if source.is_relative_to(project.root):
        project.confine(source)
    converted = await asyncio.to_thread(read_source, source)
    folder = frontend.folder or project.root
    rerun = command_line("import", source, "--output", output, *flags(offline=offline), folder=folder)
    job = Job(project, source, shown(output), JobResult(uc_id=source.name), rerun, frontend.progress)
    job.result.warnings += converted.warnings
    run = Run(jobs=[job], next=command_line("generate-bdd", output, folder=folder))
    work = _Import(job, converted.markdown, read_passages(converted.markdown), output)
    if known := _of_a_known_shape(work):
        _write(work, known)
    elif provider := None if offline else await preflight.connect(frontend, offline_possible=True):
        await _with_a_model(run, work, provider, frontend, yes=yes)
    else:
        run.offline = True
        _by_headings(work)
    job.finish()
    return run


def _refuse_unfit(project: Project, output: Path) -> None:
    if output.exists() or output.is_symlink() or output in project.workspace.buffers:
        raise InputError(
            _("{path}: exists, and import replaces no file; name another").format(path=shown(output))
        )
    if not project.may_be_a_prd(project.confine(output)):
        message = _("{path}: a PRD's name ends in .md, and it is not in design-spec, tech-docs or changelog")
        raise InputError(message.format(path=shown(output)))


def _of_a_known_shape(work: _Import) -> Assembled | None:
    """Assemble a PRD from a document whose shape uclens reads. Return None for any other."""
    document = read_document(work.markdown)
    if document.refusal:
        raise InputError(f"{shown(work.job.path)}: {document.refusal}")
    if document.outline.malformed or not document.use_cases:
        return None
    if not document.is_foreign:
        return Assembled(work.markdown)
    return _by_code(work, completed(file_as_read(document, work.passages), work.passages))


def _by_code(work: _Import, filed: list[FiledUseCase]) -> Assembled:
    if count := len(strays(work.passages, filed)):
        message = _("criteria and rules in the appendix, as nothing shows which use case has them: {count}")
        work.job.result.warnings.append(message.format(count=count))
    return work.assembled(filed)


def _by_headings(work: _Import) -> None:
    if not (filed := file_by_headings(work.passages)):
        message = _(
            "{path}: its headings and lists show no use case; give each a heading, or let a model look"
        )
        raise InputError(message.format(path=shown(work.job.path)))
    work.job.result.warnings.append(
        _("without a model, only what headings, labels and lists show was found; rules in prose were not")
    )
    _write(work, _by_code(work, filed))


async def _with_a_model(
    run: Run, work: _Import, provider: Provider, frontend: Frontend, *, yes: bool
) -> None:
    model = preflight.model_name(work.job.project, None, await frontend.connection())
    async with provider.transport(model) as transport:
        question = _("Have a model sort the passages of {name}?").format(name=work.job.path.name)
        await preflight.get_consent(frontend, estimate(work.passages, model), question, [], yes=yes)
        run.usage = transport.usage
        frontend.progress(work.job)
        await run.until_done(work.job.perform(_ask_and_write(work, transport)))


async def _ask_and_write(work: _Import, transport: Transport) -> None:
    request_for = partial(import_request, work.passages)
    read = partial(read_reply, passages=work.passages)
    filed = await ask_and_read(transport, request_for, read, work.job.caller)
    if not filed:
        raise InputError(_("the model found no use case in it"))
    _write(work, work.assembled(filed))


def _write(work: _Import, assembled: Assembled) -> None:
    job, output = work.job, work.output
    prd = read_document(assembled.text)
    if prd.refusal:
        raise InputError(f"{shown(job.path)}: {prd.refusal}")
    read_before = find_documents(job.project).read
    # The file may have appeared while the model was at work.
    _refuse_unfit(job.project, output)
    job.project.workspace.write(output, assembled.text.encode(errors="replace").decode())
    job.wrote(output, created=True)
    job.notes += _contents(prd)
    if assembled.left_over:
        job.notes.append(_("passages in the appendix: {count}").format(count=assembled.left_over))
    job.result.warnings += _faults(job.project, output, prd)
    hidden = [path for path in read_before if path != job.path and not job.project.prd(path)]
    if hidden:
        message = _(
            "now that the project has a PRD, documents of other shapes are read only if uclens.documents "
            "lists them, as `uclens init` offers: {paths}"
        )
        job.result.warnings.append(message.format(paths=", ".join(map(job.project.relative, hidden[:5]))))


def _contents(prd: Document) -> list[str]:
    line = _("{id}: {name} (criteria: {criteria}, rules: {rules})")
    scopes = ((use_case, prd.scope(use_case)) for use_case in prd.use_cases)
    return [
        line.format(id=use_case.id, name=use_case.name, criteria=len(scope.criteria), rules=len(scope.rules))
        for use_case, scope in scopes
    ]


def _faults(project: Project, output: Path, prd: Document) -> list[str]:
    """List what `check` would say of the new PRD.

    The source may cite an id that it lacks, or have been imported before.
    """
    found = document_diagnostics(prd, complexity(prd, project.settings.uclens), project.dictionary)
    faults = [
        f"{shown(output)}:{diagnostic.span.line + 1}: {diagnostic.message}"
        for diagnostic in found
        if diagnostic.code.severity in ("error", "warning")
    ]
    twins = [defined_twice(twin, project.relative(path)) for _own, path, twin in project.rivals(output, prd)]
    return twins[:1] + faults
