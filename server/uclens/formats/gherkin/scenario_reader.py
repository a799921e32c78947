"""Reads one scenario, with the comments and tags that are its own."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from uclens.formats.gherkin.comments import GROUP, Comment, cites_in, comment_at
from uclens.formats.gherkin.feature import OUR_TAGS, Background, Feature, Scenario, StepData
from uclens.formats.gherkin.format_1 import in_todays_terms
from uclens.formats.gherkin.state import read_record
from uclens.formats.ids import local_id, mentions
from uclens.formats.text import clean, digest, spaced

_OF_A_SCENARIO = (
    "@trace.scenario", "@trace.sc_version", "@trace.business_rules", "@uclens.scenario",
    "covers", "side-effects",
)  # fmt: skip
_VERSION = re.compile(r"(?:v?\d{1,6}(?:\.\d{1,6}){0,3})?", re.I)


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
