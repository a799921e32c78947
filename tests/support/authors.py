"""Scripted authors: replies built by code from what a BDD request asks for."""

import json
import re
import zlib

from tests.support.messages_server import Reply


def scenario(name, covers, **fields):
    steps = {"given": ["a shopper with a cart"], "when": "the shopper goes on", "then": [f"{name} holds"]}
    blank = {"group": "Main", "kind": "happy", "examples": [], "side_effects": "", "needs_decision": ""}
    return {"name": name, "covers": covers} | steps | blank | fields


def step(text, table=(), doc_string=""):
    return {"text": text, "table": list(table), "doc_string": doc_string}


def entry(uc_id, add=(), replace=None, remove=(), questions=(), story=(), **more):
    """One use case's part of a reply. `replace` maps ids to scenarios; `questions` are (ids, text) pairs.

    Without a `background`, it is in the schema of format 1.
    """
    return more | {
        "uc_id": uc_id,
        "story": list(story),
        "open_questions": [{"about": about, "question": text} for about, text in questions],
        "add": list(add),
        "replace": [{"id": key, "scenario": new} for key, new in (replace or {}).items()],
        "remove": [{"id": key, "reason": "its rule is gone"} for key in remove],
    }


def reply(*entries, **options):
    return Reply(json.dumps({"use_cases": list(entries)}, ensure_ascii=False), **options)


def tasks(request):
    """For each use case asked about, its task's lists by their first words, and its existing scenarios."""
    found = {}
    message = request.body["messages"][0]["content"]
    for before, task in re.findall(r"(?s)(.*?)<task>\n(.*?)\n</task>", message):
        lines = dict(line.rsplit(": ", 1) for line in task.split("\n") if ": " in line)
        lists = {" ".join(name.replace(",", "").split()[:2]): ids.split(", ") for name, ids in lines.items()}
        own = before.partition("<existing_feature>")[2]
        blocks = re.findall(r"# Covers: (.*)\n.*-(SC\d+)\n.*business_rules: (.*)", own)
        covers = {
            key: re.findall(r"AC-UI\d+|[AB][CR]\d+|S\d+:[\w-]+|(?:N?FR|SC|EC|GR)-?\d+", f"{a} {b}")
            for a, key, b in blocks
        }
        found[lines["Use case"]] = lists | {"existing": covers}
    return found


def covering(request, **options):
    """A scenario for each requirement that lacks one, and a rewrite of each that it is told to check.

    A scenario repeats a checksum of its requirement's line, and so changes when that line does.
    """

    data = request.text.removeprefix(request.body["system"][0]["text"])

    def written(ids):
        lines = [re.search(rf"(?m)^.*\b{re.escape(key)}\b(?::| \||\*\*)(.*)", data) for key in ids]
        said = re.sub(r"\W|\b[\w-]*(?:BR|AC)\d+", "", "".join(line[1] for line in lines if line))
        numbers = " ".join(re.findall(r'"[^"]+"|\b\d[\d,.]*\b', " ".join(line[1] for line in lines if line)))
        mark = zlib.crc32(said.encode())
        covers = [clause for key in ids for clause in re.findall(rf"(?m)^({key}/\d+): ", data) or [key]]
        given, then = f"a shopper with a cart for case {mark}", f"outcome {mark} follows {numbers}".strip()
        return scenario(f"Case {mark}", covers, given=[given], then=[then])

    entries = []
    for uc_id, task in tasks(request).items():
        existing, gone = task["existing"], task.get("No longer", [])
        missing = (
            task.get("Not covered", [])
            if existing or "These belong" in task
            else task.get("Must cover", []) + task.get("May cover", [])[:1]
        )
        named = [key for name in ("Check and", "Rewrite from", "Suggest a") for key in task.get(name, [])]
        kept = {key: [one for one in existing.get(key, []) if one not in gone] for key in named}
        replace = {key: written(ids) for key, ids in kept.items() if ids}
        requirements = dict.fromkeys(key.partition("/")[0] for key in missing)
        add = [written([key]) for key in requirements] if missing or existing else [scenario("It works", [])]
        story = ["As a shopper", "I want to buy", "So that I can read"]
        entries.append(entry(uc_id, add, replace, [key for key, ids in kept.items() if not ids], story=story))
    return reply(*entries, **options)
