"""Works out how tags and paths in code follow the features that move. Nothing is written here."""

import re
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from uclens.errors import InputError
from uclens.features.relabel import id_pattern
from uclens.formats.code_references import CodeFollower, MovedPaths
from uclens.formats.code_tags import read_code_tags
from uclens.formats.conflicts import first_marker
from uclens.formats.ids import uc_key
from uclens.project.git import earlier_texts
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
    by_hand = _is_renumbered_by_hand(project, ids, list(moves), texts)
    follower = CodeFollower(
        MovedPaths({old: new for old, new in moves.items() if old != new}, staying),
        tickets,
        _renaming(ids),
        _renaming(_sure(ids, set(staying.values()), by_hand=by_hand)),
    )
    changes = CodeChanges()
    for path, text in texts.items():
        followed = follower.follow(text, can_be_rewritten=_can_be_rewritten(project, path, text))
        if followed.text != text:
            changes.files[path] = NewText(followed.text, path)
        changes.left += [(path, line) for line in followed.left]
    return changes


def _is_renumbered_by_hand(
    project: Project, ids: list[tuple[str, str]], features: list[Path], texts: dict[Path, str]
) -> bool:
    """Tell whether a person has begun to give the tags their new ids, where an id changes hands.

    A tag with a brand-new id shows that. A swap has no such id, so git is asked whether a tag has changed.
    """
    old_keys, new_keys = {uc_key(old) for old, _new in ids}, {uc_key(new) for _old, new in ids}
    if not old_keys & new_keys:
        return False
    tagged = {path: {tag.use_case for tag in read_code_tags(text)} for path, text in texts.items()}
    if any(keys & (new_keys - old_keys) for keys in tagged.values()):
        return True
    paths = [path for path, keys in tagged.items() if keys & new_keys]
    present = _tags_in_place(texts[path] for path in paths)
    gone = _tags_in_place(earlier_texts(project.root, paths, features)) - present
    successors = {uc_key(old): uc_key(new) for old, new in ids}
    return any((successors[old], code) in present for old, code in gone if old in successors)


def _tags_in_place(texts: Iterable[str]) -> set[tuple[Key, str]]:
    """Pair each tag's use case with the code that it stands on, less any number, which may be an id's."""
    places: set[tuple[Key, str]] = set()
    for text in texts:
        lines = text.split("\n")
        for tag in read_code_tags(text):
            code = "".join(lines[tag.span.line + 1 : tag.span.line + 3])
            places.add((tag.use_case, re.sub(r"[\d\s]", "", code)))
    return places


def _sure(ids: list[tuple[str, str]], kept: Container[Key], *, by_hand: bool) -> list[tuple[str, str]]:
    """Keep the old ids that can mean only one thing in a tag.

    One that a feature keeps, or that two leave for different ids, has two meanings. So has one that another
    feature takes over, once a person has been renumbering the tags `by_hand`.
    """
    taken_over = {uc_key(new) for _old, new in ids} if by_hand else set()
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
