"""Reads a project's source code, for its tags and for what else names a use case."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from uclens.formats.code_sites import NOT_CODE
from uclens.formats.code_tags import CodeTag, read_code_tags
from uclens.formats.text import with_lf
from uclens.i18n import _
from uclens.project.files import leads_outside, shown
from uclens.project.walk import Ignored, walk

_LARGEST = 1_000_000
_CONFIGURATION = (".agent", ".ci", ".circleci", ".github", ".gitlab", ".vscode")
"""The hidden folders whose commands may name a feature."""
_SHEETS_AND_REPORTS = (".csv", ".jsonl", ".ndjson")
_MOST_PLACES = 10


def tagged_code(root: Path) -> list[tuple[Path, CodeTag]]:
    """Reads only the disk, and so may run on a thread."""
    texts = code_texts(walk(root, Ignored.of_project(root), nested=False), root)
    return [(path, tag) for path, text in texts for tag in read_code_tags(text)]


def code_texts(paths: Iterable[Path], root: Path) -> Iterator[tuple[Path, str]]:
    """Read those of a project's files that may be code."""
    is_outside = cache(partial(leads_outside, root=root))
    for path in paths:
        if path.suffix.lower() in NOT_CODE:
            continue
        with suppress(OSError):
            # A file that is no link is where its folder is, and a folder is looked at only once.
            status, place = path.lstat(), os.path.dirname(path)  # noqa: PTH120 - a Path would cost more.
            if stat.S_ISLNK(status.st_mode):
                status, place = path.stat(), str(path)
            if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST and not is_outside(place):
                yield path, with_lf(path.read_bytes().decode("utf-8-sig", errors="replace"))


def code_naming(root: Path, paths: Iterable[Path], ignored: Ignored, tickets: list[str]) -> dict[Path, str]:
    """Read the code among `paths`, and the configuration, that has one of the tickets or names a feature.

    A file that is also reached through a link is read once, under its own name.
    """
    words = [".feature", *map(str.casefold, tickets)]
    configuration = [path for name in _CONFIGURATION for path in walk(root / name, ignored)]
    found: dict[Path, tuple[Path, str]] = {}
    for path, read in code_texts([*paths, *configuration], root):
        text = read.replace("\0", "")  # What is legible of UTF-16.
        folded = text.casefold()
        is_wanted = any(word in folded for word in words) and not _is_a_record(path, text)
        if is_wanted and not (path.is_symlink() and path.resolve() in found):
            found[path.resolve()] = path, text
    return dict(found.values())


def _is_a_record(path: Path, text: str) -> bool:
    """Tell a report, a sheet or a page of results, which says what was and so must not change."""
    from uclens.formats.reports.reader import read_report
    from uclens.formats.reports.report import BrokenReport

    suffix = path.suffix.lower()
    if suffix in (".xml", ".json"):
        with suppress(BrokenReport):
            return bool(read_report(text.encode()).tests)
    return suffix in _SHEETS_AND_REPORTS or (suffix == ".html" and "@trace." not in text)


def left_in_code(places: list[tuple[Path, int]]) -> list[str]:
    """Word the warning, if any is due, about the lines of code that could not follow new ids."""
    if not places:
        return []
    listed = ", ".join(f"{shown(path)}:{line + 1}" for path, line in places[:_MOST_PLACES])
    more = f" +{len(places) - _MOST_PLACES}" if len(places) > _MOST_PLACES else ""
    return [
        _("these lines still have an old id or path; change them by hand: {places}").format(
            places=listed + more
        )
    ]
