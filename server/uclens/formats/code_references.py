"""Makes a file of code follow new ids: in its `@trace` tags, and in the paths of files that move."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

_TAG = re.compile(r"@trace\.\w+\s?[=:].*?(?=\*/|-->|$)")
_SEPARATOR = re.compile(r"[/\\]{1,2}\Z")
_PLAIN_NAME = re.compile(r"[\w.-]+")
"""Means the same in any language's quotes, and in none."""
_HOLE = "\0"


@dataclass
class FollowedCode:
    """A text after its tags and paths have followed."""

    text: str
    left: list[int] = field(default_factory=list)
    """The lines that still have an old id or path, in a form that only a person can change."""


class MovedPaths:
    """Finds the paths of moved files in a line, however much of each is written out."""

    def __init__(self, moves: Mapping[Path, Path], staying: Iterable[Path] = ()) -> None:
        """Of the `staying` files, those matter that have a moved one's name, as on another platform."""
        self._by_name: dict[str, dict[Path, Path]] = defaultdict(dict)
        for old, new in moves.items():
            self._by_name[old.name][old] = new
        for path in staying:
            if path.name in self._by_name:
                self._by_name[path.name].setdefault(path, path)
        names = "|".join(map(re.escape, self._by_name)) or "(?!)"
        self.name = re.compile(rf"(?<![\w.-])(?:{names})(?![\w-]|\.\w)")

    def split(self, line: str) -> tuple[list[str], list[str], bool]:
        """Give the text around the paths, each path as it is to be, and whether one could not follow."""
        around, paths, is_stuck, done = [], [], False, 0
        for match in self.name.finditer(line):
            above = line[max(done, match.start() - 1000) : match.start()]
            length, path = self._followed(above, match[0]) or (0, "")
            around.append(line[done : match.start() - length])
            paths.append(path or match[0])
            is_stuck, done = is_stuck or not path, match.end()
        return [*around, line[done:]], paths, is_stuck

    def _followed(self, above: str, name: str) -> tuple[int, str] | None:
        """Give the new end of the path that ends in `name`, and how much of `above` that replaces too."""
        moves = self._by_name[name]
        folders = {old: _folders_written(above, old) for old in moves}
        most = max(map(len, folders.values()))
        endings = {
            _new_ending(above, old, moves[old], folders[old]) for old in moves if len(folders[old]) == most
        }
        return endings.pop() if len(endings) == 1 else None


def _folders_written(above: str, path: Path) -> list[int]:
    """Give the offset of each of a path's folders that the text before its name ends in, nearest first."""
    offsets: list[int] = []
    for folder in reversed(path.parts[:-1]):
        if not (separator := _SEPARATOR.search(above[-2:])):
            break
        above = above[: -len(separator[0])]
        if not above.endswith(folder) or _PLAIN_NAME.match(above.removesuffix(folder)[-1:]):
            break
        above = above.removesuffix(folder)
        offsets.append(len(above))
    return offsets


def _new_ending(above: str, old: Path, new: Path, written: list[int]) -> tuple[int, str] | None:
    """None if a folder changes that is not written out, or the new path would need quoting."""
    shared = next((len(folder.parts) for folder in old.parents if folder in new.parents), 0)
    changed_folders, parts = len(old.parts) - 1 - shared, new.parts[shared:]
    if changed_folders > len(written) or not all(map(_PLAIN_NAME.fullmatch, parts[:-1])):
        return None
    separator = _SEPARATOR.search(above[-2:])
    if parts[:-1] and not separator:
        return None
    start = written[changed_folders - 1] if changed_folders else len(above)
    return len(above) - start, (separator[0] if separator else "").join(parts)


@dataclass(frozen=True)
class CodeFollower:
    """One set of new ids and paths, for any number of files."""

    paths: MovedPaths
    tickets: list[str]
    """Those of the old ids. A line with none of them and no moved file's name is passed over."""
    renamed: Callable[[str], str]
    """Gives a text with the new ids."""
    in_tags: Callable[[str], str]
    """The same for a tag, less the ids that are not to follow."""

    def follow(self, text: str, *, can_be_rewritten: bool = True) -> FollowedCode:
        """A text that cannot be rewritten stays, and each line that would have changed is left."""
        if _HOLE in text or not self._may_be_named(text):
            return FollowedCode(text)
        lines, left = text.split("\n"), []
        for number, line in enumerate(lines):
            if self._may_be_named(line):
                followed, is_left = self._follow_line(line)
                lines[number] = followed if can_be_rewritten else line
                if is_left or lines[number] != followed:
                    left.append(number)
        return FollowedCode("\n".join(lines), left)

    def _may_be_named(self, text: str) -> bool:
        folded = text.casefold()
        return any(ticket.casefold() in folded for ticket in self.tickets) or bool(
            self.paths.name.search(text)
        )

    def _follow_line(self, line: str) -> tuple[str, bool]:
        """The paths are taken out while the ids change, so that nothing changes twice in a swap."""
        around, paths, is_stuck = self.paths.split(line)
        holed = _HOLE.join(around)
        followed = _TAG.sub(lambda tag: self.in_tags(tag[0]), holed)
        is_left = is_stuck or followed != self.renamed(holed)
        pieces = zip(followed.split(_HOLE), [*paths, ""], strict=True)
        return "".join(text + path for text, path in pieces), is_left
