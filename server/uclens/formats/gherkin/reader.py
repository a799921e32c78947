"""Reads a feature file with the official Gherkin parser."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Span, whole_line
from uclens.formats.gherkin.feature import Cite, Feature, Note, Scenario
from uclens.formats.gherkin.state import FORMAT
from uclens.formats.ids import local_id, mentions
from uclens.formats.ledger import CONFLICT_MARKER
from uclens.formats.text import clean, digest, with_lf
from uclens.i18n import _

_COMMENT = re.compile(r"\s*#\s*(@trace\.\w+|@uclens\.\w+|covers|side-effects)\s*[:=]\s*", re.I)
_IDENTITY = re.compile(r"^[^\S\n]*#[^\S\n]*@trace\.(id|platform)[^\S\n]*[:=][^\S\n]*(\S+)", re.M | re.I)
_OF_A_SCENARIO = ("@trace.scenario", "@trace.sc_version", "@trace.business_rules", "covers", "side-effects")
_VERSION = re.compile(r"(?:v?\d{1,6}(?:\.\d{1,6}){0,3})?", re.I)
GROUP = re.compile(r"\s*#[\s=─-]*(?:GROUP|NHÓM) (\d{1,4})\s?:\s?(.*)", re.I)


def read_identity(text: str) -> tuple[str, str]:
    """The use case and the platform that a feature says it is for. Much faster than reading it."""
    found = {match[1].lower(): match[2] for match in reversed(list(_IDENTITY.finditer(text)))}
    return found.get("id", ""), found.get("platform", "").strip("—").lower()


def read_feature(text: str) -> Feature:
    # Only a project that has features pays for this import.
    from gherkin.errors import CompositeParserException, ParserException
    from gherkin.parser import Parser

    feature = Feature(with_lf(text).removeprefix("\ufeff").split("\n"))
    document: Any = {}
    try:
        document = Parser().parse(clean(feature.text))
    except (CompositeParserException, ParserException) as error:
        first: Any = error.errors[0] if isinstance(error, CompositeParserException) else error
        _fail(feature, first.location["line"] - 1, _syntax_message(first))
    tree = document.get("feature")
    if markers := [number for number, line in enumerate(feature.lines) if CONFLICT_MARKER.match(line)]:
        feature.diagnostics.clear()
        _fail(feature, markers[0], _("an unresolved merge conflict starts here"))
    elif not tree and not feature.diagnostics:
        _fail(feature, 0, _("the file has no Feature"))
    if feature.diagnostics:
        _read_comments(feature, range(len(feature.lines)), len(feature.lines))
        return feature
    feature.line, feature.name, feature.language = _line(tree), tree["name"], tree["language"]
    comments = [_line(comment) for comment in document["comments"]]
    _read_comments(feature, comments, feature.line)
    _read_children(feature, tree, set(comments))
    return feature


def _fail(feature: Feature, line: int, message: str, code: Code = Code.GHERKIN_SYNTAX) -> None:
    feature.diagnostics.append(Diagnostic(code, whole_line(feature.lines, line), message))


def _syntax_message(error: Exception) -> str:
    detail = re.sub(r"^\(\d+:\d+\): ", "", str(error))
    if detail.startswith("expected:"):
        return _("not valid Gherkin: a step, a table row, a tag or a scenario was expected here")
    return _("not valid Gherkin: {detail}").format(detail=detail)


def _line(node: Any) -> int:
    return int(node["location"]["line"]) - 1


def _comment(line: str) -> tuple[str, int]:
    """The name of a comment that means something, and where its value starts."""
    match = _COMMENT.match(line)
    return (match[1].lower(), match.end()) if match else ("", 0)


def _cites(feature: Feature, number: int, start: int, end: int | None = None) -> tuple[Cite, ...]:
    value = feature.lines[number][start:end].split(" #")[0]
    return tuple(
        Cite(
            local_id(mention, feature.uc_id),
            Span(number, start + mention.start, start + mention.end),
            mention,
        )
        for mention in mentions(value)
        if mention.kind in ("AC", "BR", "AC-UI", "S")
    )


def _read_comments(feature: Feature, numbers: range | list[int], title: int) -> None:
    named = [(number, *_comment(feature.lines[number])) for number in numbers]
    for number, name, start in named:
        if name.startswith("@trace.") and number < title:
            feature.trace.setdefault(name[7:], (number, clean(feature.lines[number][start:]).strip()))
    for number, name, start in named:
        if name == "@trace.business_rules" and number == feature.trace.get(name[7:], (None,))[0]:
            feature.rules = _cites(feature, number, start)
        if not name.startswith("@uclens."):
            continue
        value = feature.lines[number][start:]
        if name[8:] in feature.notes:
            about, *remark = re.split(r"—|\s[–-]{1,2}\s", value, maxsplit=1)
            cites = _cites(feature, number, start, start + len(about))
            feature.notes[name[8:]].append(Note(number, about.strip(), clean("".join(remark)).strip(), cites))
        elif number < title:
            feature.state.read(name[8:], value)
        if name == "@uclens.format" and feature.state.format > FORMAT:
            message = _("the feature was written by a newer uclens, in format {format}; update uclens")
            _fail(feature, number, message.format(format=value.strip()), Code.MALFORMED_FILE)


def _nodes(children: list[Any]) -> Iterator[tuple[str, Any]]:
    for child in children:
        kind, node = next(iter(child.items()))
        yield kind, node
        if kind == "rule":
            yield from _nodes(node["children"])


def _read_children(feature: Feature, tree: Any, comments: set[int]) -> None:
    lines = feature.lines
    nodes = [("feature", tree), *_nodes(tree["children"])]
    starts = [min(_line(item) for item in (node, *node.get("tags", ()))) for _kind, node in nodes]
    previous_end = -1
    for (kind, node), start, following in zip(nodes, starts, [*starts[1:], len(lines)], strict=True):
        last = following - 1
        while last in comments or not lines[last].strip():
            last -= 1
        first = _first_line(lines, range(previous_end + 1, start), comments)
        if kind == "feature":
            feature.body_start = last + 1
        elif kind == "rule" and feature.rules_start is None:
            feature.rules_start = first
        elif kind == "scenario":
            feature.scenarios.append(_scenario(feature, node, first, last, comments))
        previous_end = last


def _first_line(lines: list[str], above: range, comments: set[int]) -> int:
    """Where the comments of the scenario under these lines begin."""
    first = above.stop
    taken: set[str] = set()
    for _blank, run in groupby(reversed(above), lambda number: not lines[number].strip()):
        named = {number: name for number in run if (name := _comment(lines[number])[0]) in _OF_A_SCENARIO}
        # A paragraph that repeats a nearer one was left by a scenario that is deleted or commented out.
        if taken.intersection(named.values()):
            break
        taken.update(named.values())
        first = min(named, default=first)
    while first - 1 in above and first - 1 in comments and not GROUP.match(clean(lines[first - 1])):
        first -= 1
    return first


def _scenario(feature: Feature, node: Any, first: int, last: int, comments: set[int]) -> Scenario:
    lines = feature.lines
    found = _named_comments(lines, (number for number in range(first, last + 1) if number in comments))
    id_comment, version_comment = _last(found["@trace.scenario"]), _last(found["@trace.sc_version"])
    version = "".join(_VERSION.findall(version_comment.value)[:1]) if version_comment else ""
    citing = found["covers"] + found["@trace.business_rules"]
    words = _words(node, [comment.value for comment in found["side-effects"]])
    block = lines[first : last + 1]
    if version_comment:
        block[version_comment.line - first] = version_comment.value[len(version) :]
    return Scenario(
        number=_own_number(id_comment.value, feature.uc_id) if id_comment else 0,
        name=node["name"],
        version=version,
        tags=tuple(tag["name"] for tag in node["tags"]),
        first=first,
        line=_line(node),
        last=last,
        id_line=id_comment.line if id_comment else None,
        version_line=version_comment.line if version_comment else None,
        cites=tuple(cite for comment in citing for cite in _cites(feature, comment.line, comment.start)),
        lists_criteria=bool(found["covers"]),
        steps=tuple((step["keywordType"], step["text"]) for step in node["steps"]),
        examples=tuple(_examples(node)),
        words=words,
        content=digest(words),
        block=digest("\n".join(filter(None, map(_squeezed, block)))),
    )


class _Comment(NamedTuple):
    """The value of a comment that means something, and where it starts."""

    line: int
    start: int
    value: str


def _named_comments(lines: list[str], numbers: Iterable[int]) -> dict[str, list[_Comment]]:
    found: dict[str, list[_Comment]] = defaultdict(list)
    for number in numbers:
        name, start = _comment(lines[number])
        found[name].append(_Comment(number, start, lines[number][start:]))
    return found


def _last(comments: list[_Comment]) -> _Comment | None:
    return comments[-1] if comments else None


def _own_number(value: str, uc_id: str) -> int:
    """0 unless the value is the id of one of this use case's scenarios."""
    mention = next(iter(mentions(value)), None)
    if mention is None or mention.kind != "SC" or not mention.number.isdigit():
        return 0
    return int(mention.number) if local_id(mention, uc_id) == mention.id else 0


def _words(node: Any, side_effects: list[str]) -> str:
    said = [node["name"], *side_effects]
    for step in node["steps"]:
        said += [step["keyword"] + step["text"], step.get("docString", {}).get("content", "")]
        said += [" | ".join(_cells(row)) for row in step.get("dataTable", {}).get("rows", ())]
    said += [" | ".join(row) for row in _examples(node)]
    return "\n".join(map(_squeezed, said))


def _squeezed(text: str) -> str:
    return " ".join(clean(text).split())


def _examples(node: Any) -> Iterator[tuple[str, ...]]:
    for table in node["examples"]:
        yield from (_cells(row) for row in (table.get("tableHeader"), *table["tableBody"]) if row)


def _cells(row: Any) -> tuple[str, ...]:
    return tuple(cell["value"] for cell in row["cells"])
