"""Runs a trial through `request` and `reply`, with files, so that any model can answer the exact requests.

python -m tests.trial ask PROJECT PRD FOLDER
    Writes each request that is due to FOLDER/NAME.txt: first the glossary's, then the use cases', and then
    those for general requirements. Run it again when they are handed in, until it writes none.
python -m tests.trial reply PROJECT FOLDER/NAME.json
    Hands in the reply to NAME.txt. If that needs a repair, writes its request to NAME-repair.txt.
python -m tests.trial blind FEATURE...
    Prints the features without comments and tags for a judge, and counts their steps.
python -m tests.trial tokens FILE...
    Estimates the tokens of some requests or replies, as uclens does.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from uclens.agents.llm.cost import estimate_tokens
from uclens.agents.llm.request import Request
from uclens.features.vocabulary import step_pattern

STEP = re.compile(r"\s*(?:Given|When|Then|And|But) (.*)")


def _uclens(project, *words):
    command = [sys.executable, "-m", "uclens", *words, "--json"]
    return json.loads(subprocess.run(command, cwd=project, stdout=subprocess.PIPE, check=False).stdout)


def _write(request, path):
    turn = {"role": "user", "content": request["prompt"]}
    text = Request(request["instructions"], "", [turn], schema=request["schema"]).as_one_text()
    path.write_text(f"{text}\n", encoding="utf-8")
    path.with_suffix(".handle").write_text(request["handle"], encoding="utf-8")
    print(path)


def ask(project, prd, folder):
    run = _uclens(project, "request", prd, "--platform", "web")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for request in run.get("glossaries") or run["requests"]:
        number = len(list(Path(folder).glob("*.txt")))
        name = request["uc_ids"][0].rpartition("-")[2] if request["uc_ids"] else "glossary"
        _write(request, Path(folder, f"{number:02}-{name}.txt"))


def reply(project, file):
    path = Path(file).resolve()
    run = _uclens(project, "reply", path.with_suffix(".handle").read_text(encoding="utf-8"), str(path))
    for request in run["requests"]:
        _write(request, path.with_name(f"{path.stem}-repair.txt"))


def blind(*features):
    texts = [Path(path).read_text(encoding="utf-8") for path in features]
    lines = [
        line
        for text in texts
        if re.search(r"(?m)^\s*Scenario", text)
        for line in text.splitlines()
        if not line.lstrip().startswith(("#", "@", "```"))
    ]
    print(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)))
    steps = [step_pattern(match[1]) for line in lines if (match := STEP.match(line))]
    scenarios = sum(line.lstrip().startswith("Scenario") for line in lines)
    print(f"{scenarios} scenarios, {len(steps)} steps, {len(set(steps))} distinct", file=sys.stderr)


def tokens(*files):
    print(sum(estimate_tokens(Path(file).read_text(encoding="utf-8")) for file in files))


if __name__ == "__main__":
    {"ask": ask, "reply": reply, "blind": blind, "tokens": tokens}[sys.argv[1]](*sys.argv[2:])
