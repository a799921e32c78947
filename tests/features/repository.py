"""A project under real git, which needs none of the developer's configuration."""

import os
import re
import subprocess

_SETTINGS = {"user.name": "Tester", "user.email": "tester@example.com", "gc.auto": "0"}


def start_project(root):
    (root / ".agent").mkdir(parents=True)
    (root / ".agent/project-context.yaml").write_text("uclens: {platform: web}\n", encoding="utf-8")
    return root


def seal_git(monkeypatch):
    """A hook that runs the tests sets GIT_DIR, which would lead git to the developer's repository."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_EDITOR", "true")


class Repository:
    def __init__(self, root, *options):
        self.root = root
        self.git("init", "--initial-branch=main", *options)
        for name, value in _SETTINGS.items():
            self.git("config", name, value)

    def git(self, *arguments, codes=(0,)):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True, check=False)
        assert done.returncode in codes, done.stdout + done.stderr
        return done

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Work")

    def diverge(self, ours, theirs):
        """Does the work of each branch, from what is there now. It ends on `main`, beside `other`."""
        self.commit()
        self.git("checkout", "-B", "other")
        theirs()
        self.commit()
        self.git("checkout", "main")
        ours()
        self.commit()

    def merge(self):
        """Whether git met a conflict. Either way the merge is left under way."""
        return self.git("merge", "--no-commit", "--no-ff", "other", codes=(0, 1)).returncode == 1

    def cherry_pick(self):
        self.git("cherry-pick", "--allow-empty", "--keep-redundant-commits", "other", codes=(0, 1))


def resolve(path, line, side):
    """Takes `ours` or `theirs` in the conflict that starts on this line, and leaves the others."""
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    hunk = r"(?s)<{7}[^\n]*\n(?P<ours>.*?)(?:\|{7}.*?)?={7}\n(?P<theirs>.*?)>{7}[^\n]*\n"
    rest = "".join(lines[line - 1 :])
    conflict = re.match(hunk, rest)
    assert conflict, f"no conflict starts at {path}:{line}"
    path.write_text("".join(lines[: line - 1]) + conflict[side] + rest[conflict.end() :], encoding="utf-8")
