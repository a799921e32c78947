"""Reads a feature file with the official Gherkin parser."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, whole_line
from uclens.formats.conflicts import conflict_to_sync, first_marker
from uclens.formats.gherkin.feature import (
    GROUP,
    OUR_TAGS,
    Background,
    Comment,
    Feature,
    Note,
    Scenario,
    StepData,
    cites_in,
    comment_at,
)
from uclens.formats.gherkin.state import FORMAT, Record, read_record
from uclens.formats.ids import has_too_many_ids, local_id, mentions, too_many_ids
from uclens.formats.text import clean, digest, spaced, with_lf
from uclens.i18n import _

_OF_A_SCENARIO = (
    "@trace.scenario", "@trace.sc_version", "@trace.business_rules", "@uclens.scenario",
    "covers", "side-effects",
)  # fmt: skip
_VERSION = re.compile(r"(?:v?\d{1,6}(?:\.\d{1,6}){0,3})?", re.I)
_IDENTITY = re.compile(r"^[^\S\n]*#[^\S\n]*@trace\.(id|platform)[^\S\n]*[:=][^\S\n]*(\S+)", re.M | re.I)


def in_todays_terms(record: Record, scenario: Scenario, feature: Feature, said: list[str]) -> Record:
    """What matched then matches now. `said` are the scenario's name, side-effects, steps and rows."""
    if not record.content:
        return record
    covered = feature.state.covered
    content = digest("\n".join(map(_squeezed, said)))
    return replace(
        record,
        content=scenario.content if record.content == content else record.content,
        generated=scenario.block
        if record.generated in block_fingerprints(scenario, feature)
        else record.generated,
        seen={cite.id: covered[cite.id] for cite in scenario.cites if cite.id in covered},
    )


def block_fingerprints(scenario: Scenario, feature: Feature) -> set[str]:
    """Of its lines as they stand, and as they would with only our tags, on one line."""
    lines = dict(enumerate(feature.lines[scenario.first : scenario.last + 1], scenario.first))
    if scenario.version_line is not None:
        lines[scenario.version_line] = comment_at(feature.lines, scenario.version_line).value[
            len(scenario.version) :
        ]
    as_written = {
        n: line for n, line in lines.items() if n >= scenario.line or not line.lstrip().startswith("@")
    }
    ours = " ".join(tag for tag in OUR_TAGS if tag in scenario.tags)
    as_written[scenario.line] = f"{ours}\n{lines[scenario.line]}"
    texts = ("\n".join(variant.values()).split("\n") for variant in (lines, as_written))
    return {digest("\n".join(filter(None, map(_squeezed, text)))) for text in texts}


def _squeezed(text: str) -> str:
    return " ".join(clean(text).split())


def line_of(node: Any) -> int:
    return int(node["location"]["line"]) - 1


def words_of_steps(node: Any) -> list[str]:
    said = []
    for step in node["steps"]:
        said += [spaced(step["keyword"] + step["text"]), step.get("docString", {}).get("content", "")]
        said += [spaced(" | ".join(_cells(row))) for row in step.get("dataTable", {}).get("rows", ())]
    return said


def steps_of(node: Any) -> tuple[tuple[str, str], ...]:
    return tuple((step["keywordType"], step["text"]) for step in node["steps"])


def step_data_of(node: Any) -> tuple[StepData, ...]:
    return tuple(
        StepData(
            tuple(map(_cells, step.get("dataTable", {}).get("rows", ()))),
            step.get("docString", {}).get("content", ""),
        )
        for step in node["steps"]
    )


def read_scenario(
    feature: Feature, node: Any, within: range, comments: set[int], backgrounds: tuple[Background, ...]
) -> Scenario:
    """`within` are the lines from the end of what stands above it to its own last."""
    *nearer, farthest = _possible_starts(feature.lines, range(within.start, line_of(node)), comments)
    scenario = _scenario(feature, node, range(farthest, within.stop), comments, backgrounds)
    # Past a blank line, the record of another text shows that its scenario was deleted or commented out.
    if nearer and scenario.record and not scenario.is_as_recorded:
        closest = _scenario(feature, node, range(nearer[-1], within.stop), comments, backgrounds)
        scenario = scenario if closest.id_line is not None or closest.record else closest
    if tags := [line_of(tag) for tag in node["tags"] if line_of(tag) < scenario.first]:
        above = _possible_starts(feature.lines, range(within.start, tags[0]), comments)
        feature.leftovers.append((above[0], tags[-1]))
    return scenario


def _possible_starts(lines: list[str], above: range, comments: set[int]) -> list[int]:
    """Where the scenario under these lines may begin: the nearest place, and one past each blank line."""
    starts, taken = [above.stop], set[str]()
    for run in _runs_upwards(lines, above, comments):
        named = {number: name for number in run if (name := comment_at(lines, number).name) in _OF_A_SCENARIO}
        # A run that repeats a nearer one was left by another scenario.
        if taken.intersection(named.values()):
            break
        taken.update(named.values())
        if own := [*named, *(number for number in run if number not in comments)]:
            is_apart = any(not lines[number].strip() for number in range(run[0], starts[-1]))
            starts = [*starts, min(own)] if is_apart else [*starts[:-1], min(own)]
    return [_with_remarks(lines, start, above, comments) for start in starts]


def _runs_upwards(lines: list[str], above: range, comments: set[int]) -> Iterator[list[int]]:
    """Comments with the tags under them. A blank line ends a run, and so does a tag above a comment."""
    run: list[int] = []
    for number in reversed(above):
        is_blank = not lines[number].strip()
        if run and (is_blank or (number not in comments and run[-1] in comments)):
            yield run
            run = []
        if not is_blank:
            run.append(number)
    if run:
        yield run


def _with_remarks(lines: list[str], first: int, above: range, comments: set[int]) -> int:
    while first - 1 in above and first - 1 in comments and not GROUP.match(clean(lines[first - 1])):
        if comment_at(lines, first - 1).name in _OF_A_SCENARIO:
            break
        first -= 1
    return first


def _scenario(
    feature: Feature, node: Any, own: range, comments: set[int], backgrounds: tuple[Background, ...]
) -> Scenario:
    found: dict[str, list[Comment]] = defaultdict(list)
    for comment in (comment_at(feature.lines, number) for number in own if number in comments):
        found[comment.name].append(comment)
    id_comment, version_comment, record_comment = (
        _last(found[name]) for name in ("@trace.scenario", "@trace.sc_version", "@uclens.scenario")
    )
    head = [
        spaced(clean(text)) for text in (node["name"], *(comment.value for comment in found["side-effects"]))
    ]
    tables = tuple(map(_table, node["examples"]))
    body = words_of_steps(node) + [spaced(" | ".join(row)) for table in tables for row in table]
    words = "\n".join(head + body)
    tags = tuple(tag["name"] for tag in node["tags"] if line_of(tag) in own)
    uc_id = feature.uc_id
    scenario = Scenario(
        number=_own_number(id_comment.value, uc_id) if id_comment else 0,
        name=node["name"],
        version="".join(_VERSION.findall(version_comment.value)[:1]) if version_comment else "",
        tags=tags,
        first=own.start,
        line=line_of(node),
        last=own.stop - 1,
        id_line=id_comment.line if id_comment else None,
        version_line=version_comment.line if version_comment else None,
        record_line=record_comment.line if record_comment else None,
        record=read_record(record_comment.value) if record_comment else None,
        cites=tuple(
            cite
            for comment in found["covers"] + found["@trace.business_rules"]
            for cite in cites_in(feature, comment)
        ),
        lists_criteria=bool(found["covers"]),
        suggestion=tuple(comment.line for comment in found["@uclens.suggestion"]),
        is_carried=bool(found["@uclens.carried"]),
        steps=steps_of(node),
        step_data=step_data_of(node),
        step_lines=tuple(map(line_of, node["steps"])),
        example_tables=tables,
        backgrounds=backgrounds,
        words=words,
        body="\n".join(body),
        content=digest("".join(background.words for background in backgrounds) + words),
        work_out_block=partial(_block, feature.lines, uc_id, own, line_of(node), comments, words, tags),
    )
    if scenario.is_as_recorded or not (in_header := feature.state.scenarios.get(scenario.number)):
        return scenario
    record = in_todays_terms(in_header, scenario, feature, head + body)
    return (
        replace(scenario, record=record)
        if record.content == scenario.content or not scenario.record
        else scenario
    )


def _block(
    lines: list[str],
    uc_id: str,
    own: range,
    title: int,
    comments: set[int],
    words: str,
    tags: tuple[str, ...],
) -> str:
    """A formatter may indent, pad and move tags, and the use case may get another id."""
    prefix = re.compile(rf"{re.escape(uc_id)}-", re.I)
    said = [words, *sorted(set(tags).intersection(OUR_TAGS))]
    for number in own:
        line = lines[number]
        if number in comments:
            name, _line, _start, value = comment_at(lines, number)
            if name in ("@trace.scenario", "@trace.sc_version"):
                name, value = "", value.strip().partition(" ")[2]
            line = (
                ""
                if name in ("@uclens.scenario", "@uclens.review", "@uclens.suggestion")
                else f"{name} {value.strip().lstrip('#')}"
            )
        elif number < title:
            line = line.partition(" #")[2]
        said.append("".join(prefix.sub("", clean(line)).split()))
    return digest("\n".join(filter(None, said)))


def _last(comments: list[Comment]) -> Comment | None:
    return comments[-1] if comments else None


def _own_number(value: str, uc_id: str) -> int:
    """0 unless the value is the id of one of this use case's scenarios."""
    mention = next(iter(mentions(value)), None)
    if mention is None or mention.kind != "SC" or not mention.number.isdigit():
        return 0
    return int(mention.number) if local_id(mention, uc_id) == mention.id else 0


def _table(examples: Any) -> tuple[tuple[str, ...], ...]:
    return tuple(_cells(row) for row in (examples.get("tableHeader"), *examples["tableBody"]) if row)


def _cells(row: Any) -> tuple[str, ...]:
    return tuple(cell["value"] for cell in row["cells"])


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
