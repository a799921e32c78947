"""Where a project's code and tests say which scenarios they implement and verify."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from uclens.formats.code_sites import NOT_CODE
from uclens.formats.code_tags import CodeTag, read_code_tags
from uclens.project.walk import Ignored, walk

_LARGEST = 1_000_000


def tagged_code(root: Path) -> list[tuple[Path, CodeTag]]:
    """Reads only the disk, and so may run on a thread."""
    texts = code_texts(walk(root, Ignored.of_project(root), nested=False))
    return [(path, tag) for path, text in texts for tag in read_code_tags(text)]


def code_texts(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """Of the files that may be code."""
    for path in paths:
        with suppress(OSError):
            if path.suffix.lower() not in NOT_CODE and path.is_file() and path.stat().st_size <= _LARGEST:
                yield path, path.read_text(encoding="utf-8-sig", errors="replace")
