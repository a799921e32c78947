"""Reads a feature file with the official Gherkin parser."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, whole_line
from uclens.formats.conflicts import conflict_to_sync, first_marker
from uclens.formats.gherkin.comments import Comment, cites_in, comment_at
from uclens.formats.gherkin.feature import Background, Feature, Note
from uclens.formats.gherkin.format_1 import block_fingerprints
from uclens.formats.gherkin.scenario_reader import (
    line_of,
    read_scenario,
    step_data_of,
    steps_of,
    words_of_steps,
)
from uclens.formats.gherkin.state import FORMAT
from uclens.formats.ids import has_too_many_ids, too_many_ids
from uclens.formats.text import clean, with_lf
from uclens.i18n import _

_IDENTITY = re.compile(r"^[^\S\n]*#[^\S\n]*@trace\.(id|platform)[^\S\n]*[:=][^\S\n]*(\S+)", re.M | re.I)


def read_identity(text: str) -> tuple[str, str]:
    """The use case and the platform that a feature says it is for. Much faster than reading it."""
    found: dict[str, str] = {}
    for match in _IDENTITY.finditer(text):
        found.setdefault(match[1].lower(), match[2])
        if len(found) == 2:
            break
    return found.get("id", ""), found.get("platform", "").strip("—").lower()


def read_feature(text: str) -> Feature:
    # Only a project that has features pays for this import.
    from gherkin.errors import CompositeParserException, ParserException

    from uclens.formats.gherkin.syntax import parse

    feature = Feature(with_lf(text).removeprefix("\ufeff").split("\n"))
    if has_too_many_ids(text):
        _fail(feature, 0, too_many_ids(), Code.MALFORMED_FILE)
        feature.trace = {
            name: (0, value) for name, value in zip(("id", "platform"), read_identity(text), strict=True)
        }
        return feature
    document: Any = {}
    try:
        document = parse(feature.text)
    except (CompositeParserException, ParserException) as error:
        first: Any = error.errors[0] if isinstance(error, CompositeParserException) else error
        _fail(feature, first.location["line"] - 1, _syntax_message(first))
    tree = document.get("feature")
    if (marker := first_marker(feature.text)) is not None:
        feature.diagnostics = [conflict_to_sync(Code.GHERKIN_SYNTAX, feature.lines, marker)]
    elif not tree and not feature.diagnostics:
        _fail(feature, 0, _("the file has no Feature"))
    if feature.diagnostics:
        _read_comments(feature, range(len(feature.lines)), len(feature.lines))
        return feature
    feature.line, feature.name, feature.language = line_of(tree), tree["name"], tree["language"]
    comments = [line_of(comment) for comment in document["comments"]]
    _read_comments(feature, comments, feature.line)
    _read_children(feature, tree, set(comments))
    _gather_records(feature)
    return feature


def _fail(feature: Feature, line: int, message: str, code: Code = Code.GHERKIN_SYNTAX) -> None:
    feature.diagnostics.append(Diagnostic(code, whole_line(feature.lines, line), message))


def _syntax_message(error: Exception) -> str:
    detail = re.sub(r"^\(\d+:\d+\): ", "", str(error))
    if detail.startswith("expected:"):
        return _("not valid Gherkin: a step, a table row, a tag or a scenario was expected here")
    return _("not valid Gherkin: {detail}").format(detail=detail)


def _read_comments(feature: Feature, numbers: range | list[int], title: int) -> None:
    comments = [comment_at(feature.lines, number) for number in numbers]
    for name, number, _start, value in comments:
        if name.startswith("@trace.") and number < title:
            feature.trace.setdefault(name.removeprefix("@trace."), (number, clean(value).strip()))
    for comment in comments:
        if (
            comment.name == "@trace.business_rules"
            and comment.line == feature.trace.get("business_rules", (None,))[0]
        ):
            feature.rules = cites_in(feature, comment)
        elif comment.name.startswith("@uclens."):
            _read_ours(feature, comment, in_header=comment.line < title)


def _read_ours(feature: Feature, comment: Comment, *, in_header: bool) -> None:
    name = comment.name.removeprefix("@uclens.")
    if name in feature.notes:
        about, *remark = re.split(r"—|\s[–-]{1,2}\s", comment.value, maxsplit=1)
        cites = cites_in(feature, comment, len(about))
        feature.notes[name].append(Note(comment.line, about.strip(), clean("".join(remark)).strip(), cites))
    elif in_header:
        feature.state.read(name, comment.value)
    if name == "format" and feature.state.format > FORMAT:
        message = _("the feature was written by a newer uclens, in format {format}; update uclens")
        _fail(feature, comment.line, message.format(format=comment.value.strip()), Code.MALFORMED_FILE)


def _nodes(children: list[Any]) -> Iterator[tuple[str, Any]]:
    for child in children:
        kind, node = next(iter(child.items()))
        yield kind, node
        if kind == "rule":
            yield from _nodes(node["children"])


def _read_children(feature: Feature, tree: Any, comments: set[int]) -> None:
    lines = feature.lines
    nodes = [("feature", tree), *_nodes(tree["children"])]
    starts = [min(line_of(item) for item in (node, *node.get("tags", ()))) for _kind, node in nodes]
    previous_end = -1
    backgrounds: tuple[Background, ...] = ()
    """The feature's, and then that of the Rule that is being read."""
    for (kind, node), start, following in zip(nodes, starts, [*starts[1:], len(lines)], strict=True):
        last = following - 1
        while last in comments or not lines[last].strip():
            last -= 1
        if kind == "feature":
            feature.body_start = last + 1
        elif kind == "background":
            words = "".join(f"{said}\n" for said in words_of_steps(node))
            backgrounds += (Background(start, last, steps_of(node), step_data_of(node), words),)
            if feature.rules_start is None:
                feature.background = backgrounds[0]
        elif kind == "rule":
            backgrounds = (feature.background,) if feature.background else ()
            while start - 1 in comments and start - 1 > previous_end:
                start -= 1
            feature.rules_start = start if feature.rules_start is None else feature.rules_start
        else:
            within = range(previous_end + 1, last + 1)
            feature.scenarios.append(read_scenario(feature, node, within, comments, backgrounds))
        previous_end = last


def _gather_records(feature: Feature) -> None:
    """What stands with each scenario joins what the header has."""
    state = feature.state
    # Of two with one number, the first that is as it was recorded has the last word.
    for scenario in sorted(feature.scenarios, key=lambda scenario: (scenario.is_as_recorded, -scenario.line)):
        if scenario.number and scenario.record:
            state.scenarios[scenario.number] = scenario.record
            state.covered.update(scenario.record.seen)
    for index, note in enumerate(feature.notes["review"] if state.format == 1 else ()):
        for scenario in feature.scenarios:
            if note.about in {f"{scenario.id}={old}" for old in block_fingerprints(scenario, feature)}:
                feature.notes["review"][index] = replace(note, about=scenario.flag)
