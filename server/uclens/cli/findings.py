"""`check`: its findings as text, JSON or GitHub annotations."""

import os
from argparse import Namespace

from uclens.cli.output import show, show_json
from uclens.commands.check import check
from uclens.i18n import _
from uclens.project.project import Projects

_GITHUB_LEVELS = {"error": "error", "warning": "warning"}


def check_command(projects: Projects, options: Namespace) -> int:
    found = check(
        projects,
        options.paths,
        require_features=options.require_features,
        require_passing=options.require_passing,
        cores=_cores(),
    )
    rows = [finding.as_json() for finding in found]
    errors, warnings = (
        sum(finding.severity == severity for finding in found) for severity in ("error", "warning")
    )
    if options.format == "json":
        show_json(rows)
    elif options.format == "github":
        for row in rows:
            show(_annotation(row))
    else:
        for row in rows:
            show("{path}:{line}:{column}: {severity}: {message} [{code}]".format(**row))
        show(_("Errors: {errors}, warnings: {warnings}").format(errors=errors, warnings=warnings))
    return int(bool(errors or (options.strict and warnings)))


def _cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _annotation(row: dict[str, str | int]) -> str:
    def escaped(value: str | int, characters: str = "") -> str:
        return "".join(
            f"%{ord(character):02X}" if character in f"%\r\n{characters}" else character
            for character in str(value)
        )

    place = f"file={escaped(row['path'], ':,')},line={row['line']},col={row['column']},title={row['code']}"
    return f"::{_GITHUB_LEVELS.get(str(row['severity']), 'notice')} {place}::{escaped(row['message'])}"
