"""Runs `generate-bdd` with replies from files, so that any model can answer the exact requests.

python -m tests.trial answer PROJECT PRD FOLDER
    Writes each request that has no reply yet to FOLDER/NAME.txt. Put the reply in NAME.json, and run again.
python -m tests.trial blind FEATURE...
    Prints the features without comments and tags for a judge, and counts their steps.
"""

import os
import re
import shutil
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path

from tests.support.authors import tasks
from tests.support.messages_server import HttpError, MessagesServer, Reply
from uclens.cli.main import main
from uclens.features.vocabulary import step_pattern

STEP = re.compile(r"\s*(?:Given|When|Then|And|But) (.*)")


def answer(project, prd, folder):
    folder = Path(folder).resolve()
    copy = folder / "project"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(project, copy)
    rounds = Counter()

    def respond(request):
        first, *others = tasks(request)
        subject = first.rpartition("-")[0] if others else first
        rounds[subject] += 1
        is_repair = "Faults in your last answer" in request.text
        path = folder / (f"{subject}-repair-{rounds[subject]}.json" if is_repair else f"{subject}.json")
        if path.exists():
            return Reply(path.read_text(encoding="utf-8"))
        # The server counts as a gateway, so the schema is in the text.
        path.with_suffix(".txt").write_text(f"{request.text}\n", encoding="utf-8")
        return HttpError(400, "invalid_request_error", f"{path.name} is still to be written")

    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    with MessagesServer(respond) as server, chdir(copy):
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=server.key)
        main(["generate-bdd", prd, "--platform", "web", "--yes"])


def blind(*features):
    lines = [
        line
        for path in features
        for line in Path(path).read_text(encoding="utf-8").splitlines()
        if not line.lstrip().startswith(("#", "@", "```"))
    ]
    print(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)))
    steps = [step_pattern(match[1]) for line in lines if (match := STEP.match(line))]
    scenarios = sum(line.lstrip().startswith("Scenario") for line in lines)
    print(f"{scenarios} scenarios, {len(steps)} steps, {len(set(steps))} distinct", file=sys.stderr)


if __name__ == "__main__":
    {"answer": answer, "blind": blind}[sys.argv[1]](*sys.argv[2:])
