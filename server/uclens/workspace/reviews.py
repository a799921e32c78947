"""What a review of a PRD reads, and where its findings are kept."""

import re
from pathlib import Path, PurePosixPath

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest, one_line
from uclens.documents.document import Document
from uclens.documents.platforms import PLATFORMS
from uclens.results.reviews import Finding, Quotable, ReviewedFile, StoredReview, read_findings
from uclens.workspace.feature_ref import ref_of_feature, refs_of_prd
from uclens.workspace.files import shown
from uclens.workspace.project import Project


def design_specs(project: Project, path: Path, prd: Document) -> dict[Path, str]:
    """Return a PRD's design specs, each with the first platform that it serves."""
    found: dict[Path, str] = {}
    for platform in PLATFORMS:
        if design := project.design_spec(path, prd, platform):
            found.setdefault(design[0], platform)
    return found


def sources_of(project: Project, path: Path, prd: Document) -> list[ReviewedFile]:
    """List what a review reads: the PRD, its design specs, the dictionary, and its readable features."""
    designs = {design: f"design {platform}" for design, platform in design_specs(project, path, prd).items()}
    names = {path: "prd"} | designs | {project.dictionary_path: "dictionary"}
    sources = [
        ReviewedFile(name, source_path, content)
        for source_path, name in names.items()
        if (content := project.workspace.parsed(source_path, Quotable))
    ]
    for ref in refs_of_prd(project, path, prd):
        feature, content = ref.feature(), project.workspace.readable(ref.feature_path, Quotable)
        if feature and content and not feature.diagnostics:
            sources.append(ReviewedFile(f"feature {ref.platform}", ref.feature_path, content, feature))
    return sources


def prds_behind(project: Project, path: Path) -> list[tuple[Path, Document]]:
    """List the PRDs whose reviews may quote this file."""
    if path.suffix == ".feature":
        ref = ref_of_feature(project, path)
        return [(ref.prd_path, ref.prd)] if ref else []
    is_design = path.parent.name == "design-spec"
    return project.readable_prds(project.index.markdown_in(path.parent.parent) if is_design else [path])


def review_files(project: Project) -> list[Path]:
    return project.workspace.files_in(_folder(project), (".jsonl",))


def _folder(project: Project) -> Path:
    return project.trace_dir / "reviews"


class ReviewFile:
    """The stored findings of one PRD. They are found even after the PRD has moved, or has a new ticket."""

    def __init__(self, project: Project, prd_path: Path, prd: Document) -> None:
        self._project, self._ticket = project, prd.ticket
        self._prd_path = one_line(project.relative(prd_path))
        name = re.sub(r"[^\w.-]", "-", prd.ticket)
        self.path = _folder(project) / f"{name}-{digest(self._prd_path, 6)}.jsonl"

    def findings(self) -> tuple[Finding, ...]:
        """Return the stored findings. Raises `InputError` if the file is damaged, or in a newer format."""
        path = self._present_path()
        stored = self._read(path) if path else None
        return stored.findings if stored else ()

    def load(self) -> tuple[Finding, ...]:
        """Read the findings as they are this instant, in order to change them."""
        self._project.workspace.changed([self._project.confine(self.path), *review_files(self._project)])
        if self._project.workspace.is_unsaved(self.path):
            raise InputError(
                _("{path}: has unsaved edits that could not be merged").format(path=shown(self.path))
            )
        return self.findings()

    def write(self, findings: tuple[Finding, ...]) -> bool:
        """Store the findings, and tell whether that changed anything.

        A PRD that never had a finding gets no file.
        """
        project, earlier = self._project, self._present_path()
        text = StoredReview(self._ticket, self._prd_path, findings).render()
        if not (findings or earlier) or text == project.workspace.read(self.path):
            return False
        project.workspace.write(project.confine(self.path), text)
        if earlier and earlier != self.path:
            project.workspace.remove(earlier)
        return True

    def _present_path(self) -> Path | None:
        paths = review_files(self._project)
        return self.path if self.path in paths else next(filter(self._was_left_behind, paths), None)

    def _was_left_behind(self, path: Path) -> bool:
        try:
            stored = self._read(path)
        except InputError:
            return False
        if stored is None or stored.prd_path == self._prd_path:
            return stored is not None
        same_folder = PurePosixPath(stored.prd_path).parent == PurePosixPath(self._prd_path).parent
        is_alike = stored.ticket == self._ticket or (same_folder and self._has_its_name(stored))
        return is_alike and not (self._project.root / stored.prd_path).exists()

    def _has_its_name(self, stored: StoredReview) -> bool:
        """Tell whether a stored review's PRD has this PRD's file name once the ticket in it is updated.

        That is the case after `rename` has changed the ticket.
        """
        name = PurePosixPath(stored.prd_path).name.replace(stored.ticket, self._ticket)
        return name == PurePosixPath(self._prd_path).name

    def _read(self, path: Path) -> StoredReview | None:
        return self._project.workspace.parsed(path, lambda text: read_findings(text, shown(path)), "review")
