"""Has a release write features for random documents, and lists those that today's code finds out of date.

python -m tests.upgrade PATH/TO/RELEASED/uclens [--seed N] [--count N] [--pin FILE.zip]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.support.authors import covering
from tests.support.messages_server import MessagesServer
from tests.upgrade.documents import documents

CONTEXT = 'uclens:\n  platform: web\n  documents: ["*.md"]\n'


def write_project(release, root, texts):
    for name, text in (texts | {".agent/project-context.yaml": CONTEXT}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    with MessagesServer(covering) as service:
        environment = {name: value for name, value in os.environ.items() if "ANTHROPIC" not in name.upper()}
        environment |= {"ANTHROPIC_API_KEY": service.key, "ANTHROPIC_BASE_URL": service.url}
        environment["UCLENS_PROVIDER"] = "anthropic"
        subprocess.run(
            [release, "generate-bdd", ".", "--yes"], cwd=root, env=environment, capture_output=True
        )


def stale_features(root):
    """Give today's findings on what is out of date."""
    command = [sys.executable, "-m", "uclens", "check", "--format", "json"]
    findings = json.loads(subprocess.run(command, cwd=root, capture_output=True).stdout)
    return [one for one in findings if one["code"] == "stale-feature" and one["path"].endswith(".feature")]


def pin(root, archive):
    with ZipFile(archive, "w", ZIP_DEFLATED) as file:
        for path in sorted(root.rglob("*")):
            if path.suffix in (".md", ".feature", ".yaml"):
                file.write(path, path.relative_to(root))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="the program of an earlier release")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=80, help="of documents")
    parser.add_argument("--pin", type=Path, help="keep the documents and features in this archive")
    options = parser.parse_args()
    root = Path(tempfile.mkdtemp(prefix="uclens-upgrade-"))
    write_project(options.release, root, documents(options.seed, options.count))
    if options.pin:
        pin(root, options.pin)
    stale = stale_features(root)
    for finding in stale:
        print(f"{finding['path']}: {finding['message']}")
    print(f"{len(stale)} of {len(list(root.rglob('*.feature')))} features in {root} are out of date")
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main())
