"""The id that Rename in an editor is about."""

import re
from pathlib import Path
from typing import NamedTuple

from uclens.diagnostics import Span
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.text import clean, raw_columns
from uclens.project.feature_ref import ref_of_feature
from uclens.project.project import Project
from uclens.renaming.lines import Citation, citations
from uclens.renaming.plan import untested_lines
from uclens.renaming.request import Home, tickets_of


class IdAtCursor(NamedTuple):
    """An id where it is typed, and in full."""

    span: Span
    full_id: str


def id_at(project: Project, path: Path, line: int, column: int) -> IdAtCursor | None:
    """In a PRD, or in a feature's comments and tags."""
    lines, home = (project.workspace.read(path) or "").split("\n"), _home(project, path, line)
    if home is None or line >= len(lines):
        return None
    text, columns = clean(lines[line]), raw_columns(lines[line])
    tickets = tickets_of(dict(project.readable_prds([*project.index.markdown, path])))
    found = [named for citation in citations(text, home, tickets) for named in _ids(citation, home)]
    for ticket in sorted(tickets, key=len, reverse=True):
        matches = re.finditer(rf"(?<![^\W_]){re.escape(ticket)}(?![^\W_])", text, re.I)
        found += [(slice(*match.span()), match[0]) for match in matches]
    for place, full_id in found:
        if columns[place.start] <= column <= columns[place.stop]:
            return IdAtCursor(Span(line, columns[place.start], columns[place.stop]), full_id)
    return None


def _home(project: Project, path: Path, line: int) -> Home | None:
    if path.suffix != ".feature":
        prd = project.prd(path)
        return Home(prd, prd.use_case_at(line)) if prd and prd.ticket else None
    ref, feature = ref_of_feature(project, path), project.workspace.parsed(path, read_feature)
    return Home(ref.prd, ref.use_case) if ref and feature and line in untested_lines(feature) else None


def _ids(citation: Citation, home: Home) -> list[tuple[slice, str]]:
    """Of a scenario's id, only the use case can be renamed."""
    first = citation.mention
    ticket = first.ticket or (home.use_case.ticket if home.use_case else home.prd.ticket)
    if first.kind == "SC" and citation.uc:
        return [(slice(first.start, citation.uc.stop), f"{ticket}-UC{first.uc}")]
    found = []
    for end in filter(None, (citation, citation.last) if first.kind in ("UC", "AC", "BR") else ()):
        mention = first._replace(number=end.mention.number)
        items = home.prd.requirements.candidates(mention, home.use_case)
        if len(items) == 1 and items[0].home:
            mention = mention._replace(uc=items[0].home.number)
        found.append((slice(end.mention.start, end.number.stop), mention._replace(ticket=ticket).written))
    return found
