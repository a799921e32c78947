"""Works out every file as it is after a rename. Nothing is written here."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from uclens.errors import InputError
from uclens.features.goal_reader import goals_with_design
from uclens.features.goals import CoverageGoals
from uclens.features.stamp import in_todays_format
from uclens.features.status import feature_status
from uclens.formats.code_references import CodeFollower, MovedPaths
from uclens.formats.design_spec import read_design_spec
from uclens.formats.documents.document import Document
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.ledger import read_ledger
from uclens.project.feature_ref import FeatureRef
from uclens.project.project import Project
from uclens.renaming import guards
from uclens.renaming.feature import Fingerprints, renamed_feature, renamed_text
from uclens.renaming.lines import LineRenamer
from uclens.renaming.paths import file_names, new_paths
from uclens.renaming.request import TICKET, Renaming, read_renaming, tickets_of
from uclens.renaming.sources import Home, Source, Sources, with_typed_ids

_NAMED_ELSEWHERE = ("sc_title", "implemented_by", "test_classes")
"""Columns that repeat a name in a scenario or in code, which a rename leaves alone."""


@dataclass(frozen=True)
class RenamedFile:
    """A file that gets another text, another path or both."""

    source: Source
    path: Path
    text: str


@dataclass(frozen=True)
class RenamePlan:
    """All that a rename changes."""

    renaming: Renaming
    files: list[RenamedFile]
    doubts: list[tuple[Path, int]]
    """The lines with a short id that may or may not be the renamed one, and stays."""
    left_in_code: list[tuple[Path, int]]
    """The lines of code that have the old id outside a tag, or a path that cannot follow."""


def plan_rename(project: Project, old_id: str, new_id: str) -> RenamePlan:
    project.files.forget_changed()
    project.refresh()
    sources = Sources(project)
    renaming = read_renaming(sources.prds, old_id, new_id)
    sources.add_code([renaming.ticket, renaming.new] if renaming.kind == TICKET else [renaming.ticket])
    guards.refuse_duplicates(sources, renaming)
    guards.refuse_leftovers(sources, renaming)
    return _Planner(sources, renaming).plan()


class _Planner:
    """Renames in the Markdown first, since the features' fingerprints are of its new text."""

    def __init__(self, sources: Sources, renaming: Renaming) -> None:
        self.sources, self.renaming = sources, renaming
        in_names = LineRenamer(renaming, tickets_of(sources.prds))
        self.moves = new_paths(sources, in_names)
        self.renamer = replace(in_names, file_names=file_names(sources, in_names, self.moves))
        markdown = [source for source in sources.files.values() if source.kind == "markdown"]
        self.markdown = {source.path: self._markdown(source) for source in markdown}
        self.doubts = [
            (source.path, number)
            for source in markdown
            for number, (line, home) in enumerate(self._lines(source))
            if self.renamer.in_doubt(line, home)
        ]
        self.prds = {path: with_typed_ids(self.markdown[path]) for path in sources.prds}
        renamed = self.renamer.renamed
        self.follower = CodeFollower(
            MovedPaths(self.moves, sources.files), [renaming.ticket], renamed, renamed
        )
        self.left_in_code: list[tuple[Path, int]] = []

    def plan(self) -> RenamePlan:
        for path, prd in self.sources.prds.items():
            guards.refuse_another_meaning(path, prd, self.prds[path], self.renaming)
        files = []
        for source in self.sources.files.values():
            file = RenamedFile(source, self.moves.get(source.path, source.path), self._text(source))
            if (file.path, file.text) != (source.path, source.text):
                if source.fault:
                    raise InputError(source.fault)
                self.sources.project.confine(source.path)
                files.append(file)
        return RenamePlan(self.renaming, files, self.doubts, self.left_in_code)

    def _text(self, source: Source) -> str:
        if source.kind == "markdown":
            return self.markdown[source.path]
        if source.kind == "feature":
            return self._feature(source)
        if source.kind == "ledger":
            return self._ledger(source)
        # A file with tags that cannot be rewritten stops the rename, as its results would be lost.
        followed = self.follower.follow(
            source.text, can_be_rewritten=not source.fault or "@trace." in source.text
        )
        self.left_in_code += [(source.path, line) for line in followed.left]
        return followed.text

    def _lines(self, source: Source) -> list[tuple[str, Home | None]]:
        home, lines = self.sources.home_of(source), source.text.split("\n")
        if prd := self.sources.prds.get(source.path):
            return [(line, Home(prd, prd.use_case_at(number))) for number, line in enumerate(lines)]
        return [(line, home) for line in lines]

    def _markdown(self, source: Source) -> str:
        return "\n".join(self.renamer.renamed(line, home) for line, home in self._lines(source))

    def _ledger(self, source: Source) -> str:
        home, lines = self.sources.home_of(source), [line.split("\t") for line in source.text.split("\n")]
        header = next((cells for cells in lines if "".join(cells).strip()), [])
        kept = {index for index, name in enumerate(header) if name.strip().lower() in _NAMED_ELSEWHERE}
        for cells in (cells for cells in lines if cells is not header):
            cells[:] = [
                cell if index in kept else self.renamer.renamed(cell, home)
                for index, cell in enumerate(cells)
            ]
        text = "\n".join("\t".join(cells) for cells in lines)
        if text != source.text:
            guards.refuse_unreadable(source, read_ledger(source.text).diagnostics)
        return text

    def _feature(self, source: Source) -> str:
        home, feature = self.sources.home_of(source), read_feature(source.text)
        rename_line = partial(self.renamer.renamed, home=home)
        fingerprints = self._fingerprints(source, home) if home else None
        is_named = renamed_text(feature, rename_line) != feature.text
        if not (is_named or (feature.state.format and fingerprints and fingerprints.differ)):
            return source.text
        guards.refuse_unreadable(source, feature.diagnostics)
        if fingerprints:
            guards.refuse_old_numbers(source, feature_status(feature, fingerprints.before))
        after = renamed_feature(in_todays_format(feature), rename_line, fingerprints)
        guards.refuse_another_status(source, feature, after, fingerprints)
        return after.text

    def _fingerprints(self, source: Source, home: Home) -> Fingerprints | None:
        if home.use_case is None:
            return None
        path = self.sources.path_of(home.prd)
        ref = FeatureRef(self.sources.project, path, home.prd, home.use_case, source.identity[1])
        if self.markdown[path] == self.sources.files[path].text and not self._design_changes(ref):
            return None
        before = ref.goals()
        item, scope = self.renaming.item, home.prd.scope(home.use_case)
        new_id = self.renaming.short_id if item in scope.criteria + scope.rules else str
        return Fingerprints(before, self._goals_after(ref), new_id)

    def _design_changes(self, ref: FeatureRef) -> bool:
        folder = ref.prd_path.parent / "design-spec"
        specs = (path for path in self.markdown if path.parent == folder)
        return any(self.markdown[path] != self.sources.files[path].text for path in specs)

    def _goals_after(self, ref: FeatureRef) -> CoverageGoals:
        prd: Document = self.prds[ref.prd_path]
        use_case = prd.use_cases[ref.prd.use_cases.index(ref.use_case)]
        design = None
        if found := ref.project.design_spec(ref.prd_path, ref.prd, ref.platform):
            design = read_design_spec(self.markdown[found[0]]) if found[0] in self.markdown else found[1]
        return goals_with_design(prd, use_case, design, screens=ref.platform != "system")
