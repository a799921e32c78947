"""`make reference`: the files that are made from the source. A test fails while one is behind."""

import json
import re
from functools import partial
from pathlib import Path
from typing import get_args

from uclens import __version__
from uclens.base.codes import Code, Severity
from uclens.workspace.settings import Settings

ROOT = Path(__file__).parents[1]
HEADINGS = {
    "prd": "In a PRD",
    "feature": "In a feature",
    "prd and feature": "In both",
    "ledger or any file": "In a ledger, or any file",
}


def diagnostics_page():
    page = (ROOT / "docs/reference/diagnostics.md").read_text(encoding="utf-8")
    lines = []
    for place, heading in HEADINGS.items():
        lines += [f"## {heading}", "", "| Code | Severity | Meaning | Quick fix |", "|---|---|---|---|"]
        codes = [code for code in Code if code.place == place]
        lines += [f"| `{code}` | {code.severity} | {code.meaning} | {code.quick_fix} |" for code in codes]
        lines.append("")
    return re.sub(r"(?s)## In a PRD.*", lambda _old: "\n".join(lines), page)


def settings_schema():
    schema = Settings.model_json_schema()
    sections = schema.pop("$defs")
    for section in (schema, *sections.values()):
        # A key with nothing under it is null to YAML, and unset to uclens.
        section["type"] = ["object", "null"]
        for key in section["properties"].values():
            key.pop("title", None)
    sections["Architecture"]["type"].append("string")
    for key in (key for section in (schema, *sections.values()) for key in section["properties"].values()):
        if key.get("type") == "array":
            key |= {"type": ["array", "string", "null"], "items": {}}
    sections["Options"]["properties"]["severity"]["properties"] = {
        code.value: {"enum": get_args(Severity), "default": code.severity, "description": code.meaning}
        for code in Code
    }
    schema |= {"title": "Project context", "$defs": sections}
    return json.dumps({"$schema": "http://json-schema.org/draft-07/schema#"} | schema, indent=2) + "\n"


def with_the_version(name):
    """A manifest with the server's version. A lock file has it twice, above its dependencies'."""
    text = (ROOT / name).read_text(encoding="utf-8")
    count = 2 if "lock" in name else 1
    return re.sub(r'"version": "[^"]*"', f'"version": "{__version__}"', text, count=count)


MANIFESTS = (
    "client-vscode/package.json",
    "client-vscode/package-lock.json",
    "plugin/.claude-plugin/plugin.json",
)
FILES = {
    "docs/reference/diagnostics.md": diagnostics_page,
    "client-vscode/schemas/project-context.json": settings_schema,
} | {name: partial(with_the_version, name) for name in MANIFESTS}

if __name__ == "__main__":
    for name, make in FILES.items():
        (ROOT / name).write_text(make(), encoding="utf-8")
