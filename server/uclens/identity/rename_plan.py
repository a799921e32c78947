"""Works out every file's path and text after a rename, and refuses one that would change their meaning.

Nothing is written here.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from uclens.base.diagnostics import Diagnostic
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.design_spec import read_design_spec
from uclens.documents.document import Document
from uclens.features.feature import Feature, Scenario
from uclens.features.goal_reader import goals_with_design
from uclens.features.goals import CoverageGoals, outdated
from uclens.features.ledger import read_ledger
from uclens.features.reader import read_feature
from uclens.features.stamp import as_stored, in_todays_format, with_flags, with_state
from uclens.features.state import Record, in_order, line_fingerprint
from uclens.features.status import FeatureStatus, feature_status
from uclens.identity.rename_lines import LineRenamer, untested_lines
from uclens.identity.rename_request import (
    TICKET,
    Home,
    ProjectFile,
    ProjectFiles,
    Renaming,
    read_renaming,
    refuse_duplicates,
    refuse_given_ids,
    refuse_leftovers,
    tickets_of,
    with_typed_ids,
)
from uclens.results.code_tags import CodeFollower, MovedPaths
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import shown
from uclens.workspace.project import Project

_NAMED_ELSEWHERE = ("sc_title", "implemented_by", "test_classes")
"""Columns that repeat a name in a scenario or in code, which a rename leaves alone."""


def renamed_text(feature: Feature, rename_line: Callable[[str], str]) -> str:
    lines = list(feature.lines)
    for number in untested_lines(feature):
        lines[number] = rename_line(lines[number])
    return "\n".join(lines)


@dataclass(frozen=True)
class Fingerprints:
    """Converts the goal fingerprints that a feature stores from before a rename to after it.

    A rename can change a goal's id, and also its fingerprint if its text has the renamed id.
    """

    before: CoverageGoals
    after: CoverageGoals
    new_id: Callable[[str], str]

    @property
    def differ(self) -> bool:
        return self.before.fingerprints() != self.after.fingerprints()

    def carried(self, recorded: Mapping[str, str]) -> dict[str, str]:
        return {self.new_id(key): self._carried(key, fingerprint) for key, fingerprint in recorded.items()}

    def _carried(self, key: str, recorded: str) -> str:
        """Return the fingerprint to store for one goal after the rename.

        One that was up to date becomes the goal's new fingerprint. One that was out of date is kept, and is
        marked as outdated if the rename would make it match.
        """
        new_key = self.new_id(key)
        if not (recorded and _has(self.before, key) and _has(self.after, new_key)):
            return recorded
        if self.before.is_unchanged(key, recorded, {}):
            is_spelt_alike = self.before.fingerprint(key) == self.after.fingerprint(new_key)
            return recorded if is_spelt_alike else self.after.fingerprint(new_key)
        return outdated(recorded) if self.after.is_unchanged(new_key, recorded, {}) else recorded


def _has(goals: CoverageGoals, key: str) -> bool:
    return key in goals.items or key in goals.context


def renamed_feature(
    feature: Feature, rename_line: Callable[[str], str], fingerprints: Fingerprints | None
) -> Feature:
    """Return a feature with the id renamed, and its stored fingerprints updated to match.

    The feature must be in the current format. `fingerprints` is None if its use case is gone, or if neither
    its PRD nor a design spec changes.
    """
    after = read_feature(renamed_text(feature, rename_line), feature)
    if not feature.state.format:
        return after
    carried = fingerprints.carried if fingerprints else dict

    def record(before: Scenario, now: Scenario, old: Record) -> Record:
        seen = carried(old.seen)
        generated = now.block if feature.is_untouched(before) else old.generated
        return replace(old, generated=generated, seen={key: seen[key] for key in sorted(seen, key=in_order)})

    pairs = list(zip(feature.scenarios, after.scenarios, strict=True))
    records = {now: record(before, now, before.record) for before, now in pairs if before.record}
    state = replace(
        feature.state,
        context=carried(feature.state.context),
        covered=carried(feature.state.covered),
        uncovered=carried(feature.state.uncovered),
        scenarios={
            number: replace(old, seen=carried(old.seen)) for number, old in feature.state.scenarios.items()
        },
        text=_written_lines(feature, after),
    )
    # A scenario that has lost its record gets no made-up one.
    after = with_state(after, state, {now: kept for now, kept in records.items() if kept.content})
    reasons = {scenario.number: rename_line(note.remark) for scenario, note in feature.flagged()}
    return with_flags(after, reasons) if reasons else after


def _written_lines(before: Feature, after: Feature) -> set[str]:
    """Return the fingerprints of the lines that uclens generated, updated for the rename.

    Without this, a renamed line would look as if a person had edited it.
    """
    pairs = list(zip(before.lines, after.lines, strict=True))
    for asked, renamed in zip(before.notes["question"], after.notes["question"], strict=True):
        pairs.append((asked.remark, renamed.remark))
    ours = [(old, new) for old, new in pairs if old != new and before.state.wrote(old)]
    outworn = {line_fingerprint(old) for old, _new in ours} - set(map(line_fingerprint, after.lines))
    return before.state.text - outworn | {line_fingerprint(new) for _old, new in ours}


def refuse_unreadable(source: ProjectFile, diagnostics: Sequence[Diagnostic]) -> None:
    if diagnostics:
        first = diagnostics[0]
        raise InputError(source.fault or f"{shown(source.path)}:{first.span.line + 1}: {first.message}")


def refuse_old_numbers(source: ProjectFile, status: FeatureStatus) -> None:
    if status.renumbered:
        message = _("{path}: has ids that the PRD has changed since; run uclens sync first")
        raise InputError(message.format(path=shown(source.path)))


def refuse_another_meaning(path: Path, before: Document, after: Document, renaming: Renaming) -> None:
    if _structure(before) != _structure(after):
        message = _(
            "{path}: with {id}, its use cases would not have the criteria and rules that they have now; "
            "write the ids that cite {old} in full and on one line, or choose another id"
        )
        raise InputError(message.format(path=shown(path), id=renaming.ids[1], old=renaming.ids[0]))


def _structure(prd: Document) -> list[object]:
    """Return the line of each requirement of a PRD, and the lines of the requirements of each use case.

    It has no ids, so it can be compared before and after a rename.
    """
    lines = {}
    for use_case in prd.use_cases:
        scope = prd.scope(use_case)
        lines[use_case.first] = [item.first for item in scope.criteria + scope.rules]
    return [[item.first for item in prd.requirements.all], lines]


def refuse_another_status(
    source: ProjectFile, before: Feature, after: Feature, fingerprints: Fingerprints | None
) -> None:
    """Raise `InputError` if a rename would change a feature's scenario texts or its status.

    This final check keeps a rename from invalidating results, or changing whether a feature is up to date.
    """
    is_alike = _tested_texts(before) == _tested_texts(after) and not after.diagnostics
    if is_alike and fingerprints:
        was, now = feature_status(before, fingerprints.before), feature_status(after, fingerprints.after)
        is_alike = was.state == now.state
    if not is_alike:
        message = _("{path}: would not stay as it is with the new id; run uclens sync, and try again")
        raise InputError(message.format(path=shown(source.path)))


def _tested_texts(feature: Feature) -> list[tuple[int, str]]:
    return [(scenario.number, scenario.content) for scenario in feature.scenarios]


def new_paths(sources: ProjectFiles, renamer: LineRenamer) -> dict[Path, Path]:
    """Map each Markdown file, feature and ledger that moves to its new path.

    Source files are never renamed, since other code imports them by name.
    """
    moves = {}
    for path, source in sources.files.items():
        if source.kind != "code":
            moves[path] = path.with_stem(renamer.renamed(path.stem, sources.home_of(source)))
    project = sources.project
    for path, prd in sources.prds.items():
        # The ledgers of a PRD that has no folder of its own lie in one that is named after its file.
        folder = project.trace_dir.joinpath(*project.place_of(moves[path], prd))
        for ledger in project.ledgers_of(path, prd):
            moves[ledger] = folder / moves.get(ledger, ledger).name
    moves = {old: new for old, new in moves.items() if old != new}
    _refuse_obstacles(moves)
    return moves


def file_names(sources: ProjectFiles, renamer: LineRenamer, moves: dict[Path, Path]) -> dict[str, str]:
    """Map each file or folder name that contains the old id to the name that links must use afterwards.

    A name that does not change maps to itself. Folder names end in a slash.
    """
    root = sources.project.root
    paths = [*sources.paths, *sources.files]
    names = {path.name for path in paths if path.suffix}
    for path in paths:
        names.update(f"{folder}/" for folder in path.parts[len(root.parts) : -1])
    staying = {name: name for name in names if renamer.renamed(name) != name}
    return staying | {old.name: new.name for old, new in moves.items()}


def _refuse_obstacles(moves: dict[Path, Path]) -> None:
    arrivals = Counter(moves.values())
    for old, new in moves.items():
        if old.is_symlink():
            raise InputError(_("{path}: is a link, and cannot be renamed").format(path=shown(old)))
        if new.exists() or new.is_symlink() or arrivals[new] > 1:
            raise InputError(_("{path}: is in the way of {old}").format(path=shown(new), old=shown(old)))


@dataclass(frozen=True)
class RenamedFile:
    """A file that gets another text, another path or both."""

    source: ProjectFile
    path: Path
    text: str


@dataclass(frozen=True)
class RenamePlan:
    """All that a rename changes."""

    renaming: Renaming
    files: list[RenamedFile]
    doubts: list[tuple[Path, int]]
    """The lines with an ambiguous short id that may be the renamed one. Such an id is left unchanged."""
    left_in_code: list[tuple[Path, int]]
    """The lines of code that have the old id outside a tag, or a path that cannot be updated."""


def plan_rename(
    project: Project, old_id: str, new_id: str, moved: Mapping[Path, Path] | None = None
) -> RenamePlan:
    """Plan a rename or, with `moved`, the rest of one that an editor has begun by making these moves."""
    project.workspace.changed()
    sources = ProjectFiles(project)
    refuse_given_ids(sources, old_id)
    renaming = read_renaming(sources.prds, old_id, new_id)
    sources.add_code([renaming.ticket, renaming.new] if renaming.kind == TICKET else [renaming.ticket])
    refuse_duplicates(sources, renaming)
    if moved is None:
        refuse_leftovers(sources, renaming)
    return _Planner(sources, renaming, moved or {}).plan()


class _Planner:
    """Builds the `RenamePlan` for one rename.

    Markdown is renamed first, since the features' new fingerprints are computed from its new text.
    """

    def __init__(self, sources: ProjectFiles, renaming: Renaming, moved: Mapping[Path, Path]) -> None:
        self.sources, self.renaming = sources, renaming
        in_names = LineRenamer(renaming, tickets_of(sources.prds))
        self.moves = {**moved, **new_paths(sources, in_names)}
        self.renamer = replace(in_names, file_names=file_names(sources, in_names, self.moves))
        self.named = {
            path
            for path, source in sources.files.items()
            if source.kind != "code" and self.renamer.may_change(source.text, sources.home_of(source))
        }
        self.markdown: dict[Path, str] = {}
        """The new text of each Markdown file that changes."""
        self.doubts: list[tuple[Path, int]] = []
        for source in sources.files.values():
            if source.kind == "markdown" and source.path in self.named:
                self._rename_in_markdown(source)
        self.prds = {
            path: with_typed_ids(text) for path, text in self.markdown.items() if path in sources.prds
        }
        renamed = self.renamer.renamed
        self.follower = CodeFollower(
            MovedPaths(self.moves, sources.files), [renaming.ticket], renamed, renamed
        )
        self.left_in_code: list[tuple[Path, int]] = []

    def plan(self) -> RenamePlan:
        for path, prd in self.prds.items():
            refuse_another_meaning(path, self.sources.prds[path], prd, self.renaming)
        files = []
        for source in self.sources.files.values():
            file = RenamedFile(source, self.moves.get(source.path, source.path), self._text(source))
            if (file.path, file.text) != (source.path, source.text):
                if source.fault:
                    raise InputError(source.fault)
                self.sources.project.confine(source.path)
                files.append(file)
        return RenamePlan(self.renaming, files, self.doubts, self.left_in_code)

    def _text(self, source: ProjectFile) -> str:
        if source.kind == "markdown":
            return self.markdown.get(source.path, source.text)
        if source.kind == "feature":
            return self._feature(source)
        if source.kind == "ledger":
            return self._ledger(source) if source.path in self.named else source.text
        # A file with tags that cannot be rewritten stops the rename, as its results would be lost.
        followed = self.follower.follow(
            source.text, can_be_rewritten=not source.fault or "@trace." in source.text
        )
        self.left_in_code += [(source.path, line) for line in followed.left]
        return followed.text

    def _rename_in_markdown(self, source: ProjectFile) -> None:
        home, prd, lines = self.sources.home_of(source), self.sources.prds.get(source.path), []
        for number, line in enumerate(source.text.split("\n")):
            here = Home(prd, prd.use_case_at(number)) if prd else home
            lines.append(self.renamer.renamed(line, here))
            if self.renamer.in_doubt(line, here):
                self.doubts.append((source.path, number))
        if (text := "\n".join(lines)) != source.text:
            self.markdown[source.path] = text

    def _ledger(self, source: ProjectFile) -> str:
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
            refuse_unreadable(source, read_ledger(source.text).diagnostics)
        return text

    def _feature(self, source: ProjectFile) -> str:
        home = self.sources.home_of(source)
        fingerprints = self._fingerprints(source, home) if home else None
        if not (fingerprints or source.path in self.named):
            return source.text
        feature, rename_line = read_feature(source.text), partial(self.renamer.renamed, home=home)
        is_named = renamed_text(feature, rename_line) != feature.text
        if not (is_named or (feature.state.format and fingerprints and fingerprints.differ)):
            return source.text
        refuse_unreadable(source, feature.diagnostics)
        if fingerprints:
            refuse_old_numbers(source, feature_status(feature, fingerprints.before))
        after = renamed_feature(in_todays_format(feature), rename_line, fingerprints)
        refuse_another_status(source, feature, after, fingerprints)
        return as_stored(after, slim=feature.is_slim).text

    def _fingerprints(self, source: ProjectFile, home: Home) -> Fingerprints | None:
        if home.use_case is None:
            return None
        path = self.sources.path_of(home.prd)
        ref = FeatureRef(self.sources.project, path, home.prd, home.use_case, source.identity[1])
        if path not in self.markdown and not self._design_changes(ref):
            return None
        before, after = (goals.including(goals.general) for goals in (ref.goals(), self._goals_after(ref)))
        after = after.leaving(
            [key for key, goal in before.items.items() if goal.is_general and not goal.required]
        )
        item, scope = self.renaming.item, home.prd.scope(home.use_case)
        new_id = self.renaming.short_id if item in scope.criteria + scope.rules else str
        return Fingerprints(before, after, new_id)

    def _design_changes(self, ref: FeatureRef) -> bool:
        folder = ref.prd_path.parent / "design-spec"
        return any(path.parent == folder for path in self.markdown)

    def _goals_after(self, ref: FeatureRef) -> CoverageGoals:
        prd = self.prds.get(ref.prd_path, ref.prd)
        use_case = prd.all_use_cases[ref.prd.all_use_cases.index(ref.use_case)]
        design = None
        if found := ref.project.design_spec(ref.prd_path, ref.prd, ref.platform):
            design = read_design_spec(self.markdown[found[0]]) if found[0] in self.markdown else found[1]
        return goals_with_design(prd, use_case, design, screens=ref.platform != "system")
