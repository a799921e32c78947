"""Asks git about a merge that is under way, and about what changed when.

Where there is no git or no repository, the answers are empty.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import one_line, with_lf

_SECONDS = 60
_SETTINGS = (
    "core.fsmonitor=false", f"core.hooksPath={os.devnull}", "protocol.allow=never",
    "core.splitIndex=false", "core.safecrlf=false",
)  # fmt: skip
"""Overrides for a repository's git config.

They keep git from running a program, writing extra index files or refusing a file.
"""
_INCOMING_HEADS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
_SUFFIXES = (".feature", ".tsv")
_PLAIN_FILE = "100"
"""The start of git's mode for a file that is neither a link nor a submodule."""

Texts = dict[Path, str]
_Blobs = dict[Path, str]


class Merge(NamedTuple):
    """The texts of the features and ledgers in a merge: at the merge base, on each side, and as merged."""

    base: Texts
    ours: Texts
    theirs: Texts
    merged: Texts
    """The files as git itself merged them. It is empty where git keeps no record of that."""


class Move(NamedTuple):
    """An entry of HEAD's reflog, which says when HEAD came to a commit, and how."""

    time: int
    commit: str
    kind: str
    """The command that moved HEAD, such as `clone`, `checkout`, `commit` or `reset`."""


def moves_of_head(folder: Path) -> list[Move]:
    """List the entries of HEAD's reflog, oldest first."""
    log = _output(
        folder, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"
    )
    entries = re.findall(r"(?m)^(\w+) \S*@\{(\d+)\} ?(\w*)", log)
    return [Move(int(time), commit, kind) for commit, time, kind in reversed(entries)]


def commit_named(folder: Path, ref: str) -> str:
    """Return the short hash of the commit that `ref` names, or an empty text if there is none."""
    options = ("--short", "--verify", "--quiet", "--end-of-options")
    return _output(folder, "rev-parse", *options, f"{ref}^{{commit}}").strip()


def commit_time(folder: Path, ref: str) -> int:
    """Return when a commit was made, in Unix seconds, or 0 if there is no such commit."""
    name = commit_named(folder, ref)
    return int(_output(folder, "log", "-1", "--no-show-signature", "--format=%ct", name) or 0) if name else 0


def text_of(folder: Path, blob: str) -> str | None:
    """Return the text of the blob with this hash, or None if git does not have it."""
    return _texts(folder, [blob]).get(blob)


def user_name(folder: Path) -> str:
    """Return git's `user.name`, or an empty text if none is set."""
    return _output(folder, "config", "user.name").strip()


def fork_point(folder: Path, ref: str) -> str:
    """Return the commit where this branch left `ref`. It raises if git knows none that the two share."""
    if commit := _merge_base(folder, ref, "HEAD"):
        return commit
    message = _("git knows no commit that “{ref}” and this branch share; in CI, fetch the whole history")
    raise InputError(message.format(ref=one_line(ref)))


def changed_after(folder: Path, commit: str) -> set[Path]:
    """Return the files that came, changed or went after a commit, whether or not that is committed."""
    new = _names(folder, "ls-files", "--others", "--exclude-standard", "-z")
    return new | _names(folder, "diff", "--name-only", "--relative", "--no-renames", "-z", commit, "--")


def texts_in(folder: Path, commit: str, is_wanted: Callable[[Path], bool]) -> Texts:
    """Return the texts that some of the files under a folder had in a commit."""
    blobs = {path: blob for path, blob in _blobs_in(folder, commit, ("",)).items() if is_wanted(path)}
    texts = _texts(folder, set(blobs.values()))
    return {path: texts[blob] for path, blob in blobs.items() if blob in texts}


def earlier_texts(folder: Path, paths: list[Path], since_added: list[Path]) -> list[str]:
    """Return the earlier texts of `paths`, back to the last commit that added one of `since_added`.

    A rename counts as adding, and uncommitted changes count too. The list is empty if one of `since_added` is
    not committed under its present name.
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
    """Run a command that lists file names with `-z`, and return them as paths."""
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
    """Read every side of the merge that is under way. `head` is what `incoming_head` gave.

    A squashed merge and a stash have no such head, so their sides are read from the index.
    """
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
    """Merge three texts as git does, with markers where they conflict. Return None if git fails."""
    with tempfile.TemporaryDirectory() as name:
        texts = {"ours": ours, "base": base, "theirs": theirs}
        for side, text in texts.items():
            Path(name, side).write_bytes(text.encode())
        # Its status is the number of conflicts.
        output = run_git(Path(name), "merge-file", "--stdout", *texts, highest_status=127)
    return None if output is None else output.decode()


def _base_of(folder: Path, head: str) -> str:
    """Name the commit that the incoming changes are measured from.

    A rebase and a cherry-pick apply what one commit changed, so for them it is that commit's parent.
    """
    return _merge_base(folder, "HEAD", head) if head == "MERGE_HEAD" else f"{head}^"


def _merge_base(folder: Path, one: str, other: str) -> str:
    """Return the hash of the commit where two others parted, or an empty text if they share none."""
    return _output(folder, "merge-base", "--end-of-options", one, other).strip()


def _blobs_in(folder: Path, revision: str, suffixes: tuple[str, ...] = _SUFFIXES) -> _Blobs:
    """Return the blob of each file with these suffixes in a revision, by its path."""
    entries = _entries(folder, "ls-tree", "-r", "-z", revision, suffixes=suffixes) if revision else []
    return {path: blob for path, (_mode, _kind, blob) in entries}


def _blobs_in_the_index(folder: Path) -> list[_Blobs]:
    """Return the blobs of the base, of our side and of theirs, as the index has them during a conflict.

    A file without a conflict is the same in all three. They are empty if there is no conflict.
    """
    stages: dict[str, _Blobs] = {stage: {} for stage in "0123"}
    for path, (_mode, blob, stage) in _entries(folder, "ls-files", "--stage", "-z"):
        stages[stage][path] = blob
    if not stages["3"]:
        return [{}, {}, {}]
    return [stages["0"] | stages[stage] for stage in "123"]


def _entries(
    folder: Path, *command: str, suffixes: tuple[str, ...] = _SUFFIXES
) -> list[tuple[Path, list[str]]]:
    """Run a command that lists files, and return those with these suffixes, each with git's fields for it."""
    entries = []
    for entry in _output(folder, *command).split("\0"):
        fields, _tab, name = entry.partition("\t")
        if name.lower().endswith(suffixes) and fields.startswith(_PLAIN_FILE):
            entries.append((folder / name, fields.split()))
    return entries


def _texts(folder: Path, blobs: Iterable[str]) -> dict[str, str]:
    """Read the texts of many blobs in one process, leaving out those that git does not have."""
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
    """Find git on the PATH, or return None.

    Windows would look in the working folder first, where a workspace may have put a program of that name.
    """
    name = "git.exe" if sys.platform == "win32" else "git"
    programs = (Path(folder, name) for folder in os.get_exec_path())
    return next((path for path in programs if path.is_absolute() and shutil.which(path)), None)


def without_local_filters(folder: Path) -> dict[str, str]:
    """Return environment variables that turn off the filters in a repository's own git config.

    Otherwise hashing a file could run a program that the repository chose.
    """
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
    """Run git with `given` as its input and return its output, or None if it fails or is not installed.

    An exit status up to `highest_status` counts as success, and `variables` are added to the environment.
    """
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
