"""Works out how tags and paths in code follow the features that move. Nothing is written here."""

import re
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from uclens.errors import InputError
from uclens.features.relabel import id_pattern
from uclens.formats.code_references import CodeFollower, MovedPaths
from uclens.formats.code_tags import read_code_tags
from uclens.formats.conflicts import first_marker
from uclens.formats.ids import uc_key
from uclens.project.index import Key
from uclens.project.project import Project
from uclens.project.tagged_code import code_naming
from uclens.project.transaction import NewText
from uclens.project.walk import walk


@dataclass
class CodeChanges:
    """The files of code that follow, and the lines that cannot."""

    files: dict[Path, NewText] = field(default_factory=dict)
    left: list[tuple[Path, int]] = field(default_factory=list)


def code_changes(project: Project, ids: list[tuple[str, str]], moves: dict[Path, Path]) -> CodeChanges:
    """`ids` pairs each feature's old id with its new one. `moves` are those features' paths, if they move."""
    ids = [(old, new) for old, new in ids if uc_key(old) != uc_key(new)]
    tickets = [uc_key(uc_id)[0] for pair in ids for uc_id in pair]
    paths = walk(project.root, project.ignored, nested=False)
    texts = code_naming(project.root, paths, project.ignored, tickets)
    features = project.index.complete().features
    staying = {path: key for key in features for path in features[key].values() if path not in moves}
    tagged = {tag.use_case for text in texts.values() for tag in read_code_tags(text)}
    follower = CodeFollower(
        MovedPaths({old: new for old, new in moves.items() if old != new}, staying),
        tickets,
        _renaming(ids),
        _renaming(_sure(ids, set(staying.values()), tagged)),
    )
    changes = CodeChanges()
    for path, text in texts.items():
        followed = follower.follow(text, can_be_rewritten=_can_be_rewritten(project, path, text))
        if followed.text != text:
            changes.files[path] = NewText(followed.text, path)
        changes.left += [(path, line) for line in followed.left]
    return changes


def _sure(ids: list[tuple[str, str]], kept: Container[Key], tagged: set[Key]) -> list[tuple[str, str]]:
    """Keep the old ids that can mean only one thing in a tag.

    One that a feature keeps, or that two leave for different ids, has two meanings. So has one that another
    feature takes over, once a tag with a brand-new id shows that a person has been renumbering the tags.
    """
    old_keys, new_keys = {uc_key(old) for old, _new in ids}, {uc_key(new) for _old, new in ids}
    taken_over = old_keys & new_keys if tagged & (new_keys - old_keys) else set()
    sure = []
    for old, new in ids:
        destinations = {uc_key(other) for same, other in ids if uc_key(same) == uc_key(old)}
        if len(destinations) == 1 and uc_key(old) not in kept and uc_key(old) not in taken_over:
            sure.append((old, new))
    return sure


def _renaming(ids: list[tuple[str, str]]) -> Callable[[str], str]:
    """Make a function that replaces all the ids in one pass, so that two can swap."""
    new_ids = {uc_key(old): new for old, new in ids}
    pattern = re.compile("|".join(id_pattern(old).pattern for old, _new in ids) or "(?!)", re.I)
    return lambda text: pattern.sub(lambda old: new_ids.get(uc_key(old[0]), old[0]), text)


def _can_be_rewritten(project: Project, path: Path, text: str) -> bool:
    """Tell whether it is UTF-8, saved, and not in the middle of a merge."""
    with suppress(InputError):
        is_saved = project.files.read(path) == text and not project.files.is_unsaved(path)
        return is_saved and first_marker(text) is None
    return False
