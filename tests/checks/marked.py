"""Diagnostics as inline text: «these marks» show each range that is expected."""

import re
from pathlib import Path

from tests.support.library import write
from uclens.report.check import check as check_paths
from uclens.workspace.workspace import Workspace


def problems_in(path):
    found = check_paths(Workspace([Path.cwd()]), [path])
    return [finding.diagnostic for finding in found if finding.path == path]


def applied(text, fix):
    for edit in sorted((fix, *fix.also), key=lambda edit: (edit.span.line, edit.span.start), reverse=True):
        start = sum(len(line) + 1 for line in text.split("\n")[: edit.span.line])
        text = text[: start + edit.span.start] + edit.text + text[start + edit.span.end :]
    return text


def check(path, marked, code=None, *, fixed=None):
    """The file has exactly the marked findings. The first fix of the first leaves `fixed`, and one fewer."""
    text = re.sub("[«»]", "", marked)
    diagnostics = problems_in(write(path, text))
    lines = text.split("\n")
    for span in reversed(dict.fromkeys(diagnostic.span for diagnostic in diagnostics)):
        line = lines[span.line]
        lines[span.line] = f"{line[: span.start]}«{line[span.start : span.end]}»{line[span.end :]}"
    assert "\n".join(lines) == marked
    assert {diagnostic.code for diagnostic in diagnostics} == {code} - {None}
    if fixed is not None:
        after = applied(text, diagnostics[0].fixes[0])
        assert fixed in after
        assert len(problems_in(write(path, after))) == len(diagnostics) - 1
    return diagnostics
