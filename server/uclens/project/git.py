"""What git knows of a merge that is under way, and of what changed when. Without git, it knows nothing."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from uclens.errors import InputError
from uclens.formats.text import one_line, with_lf
from uclens.i18n import _

_SECONDS = 60
_SETTINGS = (
    "core.fsmonitor=false", f"core.hooksPath={os.devnull}", "protocol.allow=never",
    "core.splitIndex=false", "core.safecrlf=false",
)  # fmt: skip
"""A repository's own must not have git start a program, write beside an index, or refuse a file."""
_INCOMING_HEADS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
_SUFFIXES = (".feature", ".tsv")
_PLAIN_FILE = "100"
"""How the mode of a file starts that is neither a link nor a submodule."""

Texts = dict[Path, str]
_Blobs = dict[Path, str]


class Merge(NamedTuple):
    """The features and ledgers where the two branches parted, on each, and as git merged them."""

    base: Texts
    ours: Texts
    theirs: Texts
    merged: Texts
    """Empty where git keeps no record of that."""


class Move(NamedTuple):
    """An entry of HEAD's reflog."""

    time: int
    commit: str
    kind: str
    """Such as `clone`, `checkout`, `commit` or `reset`."""


def moves_of_head(folder: Path) -> list[Move]:
    """List them with the oldest first."""
    log = _output(
        folder, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"
    )
    entries = re.findall(r"(?m)^(\w+) \S*@\{(\d+)\} ?(\w*)", log)
    return [Move(int(time), commit, kind) for commit, time, kind in reversed(entries)]


def commit_named(folder: Path, ref: str) -> str:
    """Give a commit's short hash, or nothing if there is no such commit."""
    options = ("--short", "--verify", "--quiet", "--end-of-options")
    return _output(folder, "rev-parse", *options, f"{ref}^{{commit}}").strip()


def commit_time(folder: Path, ref: str) -> int:
    """Give 0 if there is no such commit."""
    name = commit_named(folder, ref)
    return int(_output(folder, "log", "-1", "--no-show-signature", "--format=%ct", name) or 0) if name else 0


def text_of(folder: Path, blob: str) -> str | None:
    return _texts(folder, [blob]).get(blob)


def user_name(folder: Path) -> str:
    """Empty where git knows none."""
    return _output(folder, "config", "user.name").strip()


def texts_before(folder: Path, ref: str, suffixes: tuple[str, ...]) -> dict[Path, str | None]:
    """Each file that has changed since this branch left `ref`, as it was. None for one that is new."""
    commit = _merge_base(folder, ref, "HEAD")
    if not commit:
        message = _("git knows no commit that “{ref}” and this branch share; in CI, fetch the whole history")
        raise InputError(message.format(ref=one_line(ref)))
    new = _names(folder, "ls-files", "--others", "--exclude-standard", "-z")
    edited = _names(folder, "diff", "--name-only", "--relative", "--no-renames", "-z", commit, "--")
    changed = [path for path in sorted(edited | new) if path.name.lower().endswith(suffixes)]
    blobs = _blobs_in(folder, commit, suffixes)
    texts = _texts(folder, {blobs[path] for path in changed if path in blobs})
    return {path: texts.get(blobs.get(path, "")) for path in changed}


def earlier_texts(folder: Path, paths: list[Path], since_added: list[Path]) -> list[str]:
    """Give what `paths` held before each change, committed or not, since the other files got their names.

    There is nothing if one of those other files is not committed under its present name.
    """
    if not paths or not since_added or not set(since_added) <= _blobs_in(folder, "HEAD").keys():
        return []
    log = ("--literal-pathspecs", "log", "--no-show-signature", "--no-renames")
    added = _output(folder, *log, "-1", "--diff-filter=A", "--format=%H", "--", *map(str, since_added))
    as_blobs = ("--raw", "--no-abbrev", "--diff-filter=M", "--", *map(str, paths))
    committed = _output(folder, *log, "--format=", f"{added.strip()}..HEAD", *as_blobs)
    uncommitted = _output(folder, "--literal-pathspecs", "diff", "HEAD", *as_blobs)
    changes = (committed + uncommitted).split("\n")
    return list(_texts(folder, {change.split()[2] for change in changes if change.startswith(":")}).values())


def _names(folder: Path, *command: str) -> set[Path]:
    return {folder / name for name in _output(folder, *command).split("\0") if name}


def incoming_head(folder: Path) -> str | None:
    """Return git's name for the commit that a merge, cherry-pick or rebase is bringing in, or None.

    Git is asked, because a reftable repository has no files for these names. That takes one process, a second
    where there is a REBASE_HEAD, and none outside a repository.
    """
    if not any((above / ".git").exists() for above in (folder, *folder.parents)):
        return None
    names = "".join(f"{head}\n" for head in _INCOMING_HEADS).encode()
    kinds = run_git(folder, "cat-file", "--batch-check=%(objecttype)", given=names) or b""
    for head, kind in zip(_INCOMING_HEADS, kinds.splitlines(), strict=False):
        if kind == b"commit" and (head != "REBASE_HEAD" or _is_rebasing(folder)):
            return head
    return None


def _is_rebasing(folder: Path) -> bool:
    """Tell whether a rebase is under way. REBASE_HEAD does not say, as git may leave it behind at the end.

    No plumbing command answers this, so it reads how `git branch` describes HEAD, in English. `git status`
    and `git rebase --show-current-patch` know too, but may start programs that the repository names.
    """
    head = run_git(folder, "branch", "--list", "--format=%(refname)", "HEAD", variables={"LC_ALL": "C"})
    return (head or b"").startswith(b"(no branch, rebasing")


def merge_in(folder: Path, head: str | None) -> Merge:
    """A squashed merge and a stash name no other commit, and show their sides only in the index."""
    if head:
        revisions = (_base_of(folder, head), "HEAD", head, "AUTO_MERGE")
        listings = [_blobs_in(folder, revision) for revision in revisions]
    else:
        listings = [*_blobs_in_the_index(folder), {}]
    blobs: set[str] = set()
    for listing in listings:
        blobs.update(listing.values())
    texts = _texts(folder, blobs)
    sides = []
    for listing in listings:
        sides.append({path: texts[blob] for path, blob in listing.items() if blob in texts})
    return Merge(*sides)


def merged_text(base: str, ours: str, theirs: str) -> str | None:
    """With markers where they conflict. None if git fails."""
    with tempfile.TemporaryDirectory() as name:
        texts = {"ours": ours, "base": base, "theirs": theirs}
        for side, text in texts.items():
            Path(name, side).write_bytes(text.encode())
        # Its status is the number of conflicts.
        output = run_git(Path(name), "merge-file", "--stdout", *texts, highest_status=127)
    return None if output is None else output.decode()


def _base_of(folder: Path, head: str) -> str:
    """A rebase and a cherry-pick apply what one commit changed."""
    return _merge_base(folder, "HEAD", head) if head == "MERGE_HEAD" else f"{head}^"


def _merge_base(folder: Path, one: str, other: str) -> str:
    return _output(folder, "merge-base", "--end-of-options", one, other).strip()


def _blobs_in(folder: Path, revision: str, suffixes: tuple[str, ...] = _SUFFIXES) -> _Blobs:
    entries = _entries(folder, "ls-tree", "-r", "-z", revision, suffixes=suffixes) if revision else []
    return {path: blob for path, (_mode, _kind, blob) in entries}


def _blobs_in_the_index(folder: Path) -> list[_Blobs]:
    """Of the base and of each side. A file without a conflict is the same in all."""
    stages: dict[str, _Blobs] = {stage: {} for stage in "0123"}
    for path, (_mode, blob, stage) in _entries(folder, "ls-files", "--stage", "-z"):
        stages[stage][path] = blob
    if not stages["3"]:
        return [{}, {}, {}]
    return [stages["0"] | stages[stage] for stage in "123"]


def _entries(
    folder: Path, *command: str, suffixes: tuple[str, ...] = _SUFFIXES
) -> list[tuple[Path, list[str]]]:
    """Each file of these kinds that git lists, with the fields before its name."""
    entries = []
    for entry in _output(folder, *command).split("\0"):
        fields, _tab, name = entry.partition("\t")
        if name.lower().endswith(suffixes) and fields.startswith(_PLAIN_FILE):
            entries.append((folder / name, fields.split()))
    return entries


def _texts(folder: Path, blobs: Iterable[str]) -> dict[str, str]:
    request = "".join(f"{blob}\n" for blob in blobs).encode()
    output = io.BytesIO(run_git(folder, "cat-file", "--batch", given=request) or b"")
    texts = {}
    while fields := output.readline().decode().split():
        if fields[-1] != "missing":
            blob, _kind, size = fields
            texts[blob] = with_lf(output.read(int(size)).decode("utf-8-sig", errors="replace"))
            output.readline()
    return texts


def git_program() -> Path | None:
    """From the PATH alone. Windows would look in the working folder first, where a workspace may have one."""
    name = "git.exe" if sys.platform == "win32" else "git"
    programs = (Path(folder, name) for folder in os.get_exec_path())
    return next((path for path in programs if path.is_absolute() and shutil.which(path)), None)


def without_local_filters(folder: Path) -> dict[str, str]:
    """Give the variables under which git hashes a file without a program that its repository names."""
    listed = run_git(folder, "config", "--show-scope", "--name-only", "--get-regexp", r"^filter\.") or b""
    keys = re.findall(r"(?m)^(?:local|worktree)\t(.+)", os.fsdecode(listed))
    variables = {"GIT_CONFIG_COUNT": str(len(keys))} if keys else {}
    for index, key in enumerate(keys):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": ""}
    return variables


def _output(folder: Path, *arguments: str) -> str:
    """Run git and return what it prints as text, which is empty if it fails."""
    return (run_git(folder, *arguments) or b"").decode(errors="replace")


def run_git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    highest_status: int = 0,
    variables: dict[str, str] | None = None,
) -> bytes | None:
    """Give git's output, or None if it fails or is not there."""
    if (program := git_program()) is None:
        return None
    command = [str(program)]
    for setting in _SETTINGS:
        command += ["-c", setting]
    environment = os.environ | variables if variables else None
    try:
        done = subprocess.run(
            [*command, *arguments],
            cwd=folder,
            input=given,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
            env=environment,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout if 0 <= done.returncode <= highest_status else None
