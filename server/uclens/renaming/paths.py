"""Where each file is after a rename."""

from pathlib import Path

from uclens.errors import InputError
from uclens.i18n import _
from uclens.project.files import shown
from uclens.renaming.lines import LineRenamer
from uclens.renaming.sources import Sources


def new_paths(sources: Sources, renamer: LineRenamer) -> dict[Path, Path]:
    """Of the Markdown files, features and ledgers that move. Code is imported by its name, and keeps it."""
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


def file_names(sources: Sources, renamer: LineRenamer, moves: dict[Path, Path]) -> dict[str, str]:
    """What a link has to call each file and folder that has the id in its name. A folder has its slash."""
    root = sources.project.root
    paths = [*sources.paths, *sources.files]
    folders = {f"{name}/" for path in paths for name in path.parts[len(root.parts) : -1]}
    names = folders | {path.name for path in paths if path.suffix}
    staying = {name: name for name in names if renamer.renamed(name) != name}
    return staying | {old.name: new.name for old, new in moves.items()}


def _refuse_obstacles(moves: dict[Path, Path]) -> None:
    for old, new in moves.items():
        if old.is_symlink():
            raise InputError(_("{path}: is a link, and cannot be renamed").format(path=shown(old)))
        if new.exists() or new.is_symlink() or list(moves.values()).count(new) > 1:
            raise InputError(_("{path}: is in the way of {old}").format(path=shown(new), old=shown(old)))
