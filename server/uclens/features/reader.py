"""Reads a feature file into the model: its body, and the comments that go with each part."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from sys import intern
from typing import NamedTuple

from uclens.base.codes import Code
from uclens.base.conflicts import conflict_to_sync, first_marker
from uclens.base.diagnostics import Diagnostic, whole_line
from uclens.base.i18n import _
from uclens.base.ids import has_too_many_ids, local_id, mentions, too_many_ids
from uclens.base.text import clean, digest, fold, spaced, with_lf
from uclens.features.feature import (
    GROUP,
    OUR_TAGS,
    Background,
    Cite,
    Comment,
    Feature,
    Note,
    Scenario,
    cites_in,
    comment_at,
)
from uclens.features.links import LINK, read_link
from uclens.features.migrations import read_format_1_line, upgrade_flags, upgraded_record
from uclens.features.slim import (
    CARRIED,
    SLIM_FORMAT,
    STATE,
    SUMMARY,
    LinkOwner,
    marks_in,
    read_summary,
    split_link,
    split_state,
)
from uclens.features.state import FORMAT, read_record
from uclens.features.syntax import GherkinError, Parsed, Part, parse, row_words

_OF_A_SCENARIO = (
    "@trace.scenario", "@trace.sc_version", "@trace.business_rules", "@uclens.scenario",
    "covers", "side-effects",
)  # fmt: skip
_VERSION = re.compile(r"(?:v?\d{1,6}(?:\.\d{1,6}){0,3})?", re.I)
_TITLE = re.compile(r"^[^\S\n]*#[^\S\n]*@trace\.title[^\S\n]*[:=](.*)", re.M | re.I)
_SLIM_TITLE = re.compile(r"^[^\S\n]*#[^\S\n]*@uclens\.state:.*? title=(.*)", re.M)
_IDENTITY = re.compile(r"^[^\S\n]*#[^\S\n]*@trace\.(id|platform)[^\S\n]*[:=][^\S\n]*(\S+)", re.M | re.I)


class _ScenarioReader:
    """Joins each scenario of a feature's body to the comments and tags that go with it."""

    def __init__(self, feature: Feature, parsed: Parsed, comments: dict[int, Comment]) -> None:
        self._feature, self._lines, self._comments = feature, parsed.lines, comments
        self._uc_id, self._numbers = feature.uc_id, parsed.comments

    def read(self, part: Part, within: range, backgrounds: tuple[Background, ...]) -> Scenario:
        """Read a scenario. Add any comments and tags that a deleted one left above it to the `leftovers`.

        `within` runs from the line after the previous part of the feature to this scenario's last line.
        """
        lines, comments = self._feature.lines, self._comments
        *nearer, farthest = _possible_starts(lines, range(within.start, self._lines[part.place]), comments)
        scenario = self._on_lines(part, range(farthest, within.stop), backgrounds)
        # Past a blank line, the record of another text shows that its scenario was deleted or commented out.
        if nearer and scenario.record and not scenario.is_as_recorded:
            closest = self._on_lines(part, range(nearer[-1], within.stop), backgrounds)
            scenario = scenario if closest.id_line is not None or closest.record else closest
        if tags := [self._lines[place] for place, _name in part.tags if self._lines[place] < scenario.first]:
            above = _possible_starts(lines, range(within.start, tags[0]), comments)
            self._feature.leftovers.append((above[0], tags[-1]))
        return scenario

    def _on_lines(self, part: Part, own: range, backgrounds: tuple[Background, ...]) -> Scenario:
        """Read a scenario with the comments and tags on these lines."""
        feature, line = self._feature, self._lines[part.place]
        found = _by_name(feature.lines, filter(None, map(self._comments.get, own)))
        id_comment, version_comment = _last(found["@trace.scenario"]), _last(found["@trace.sc_version"])
        record_comment = _last(found["@uclens.scenario"])
        record = read_record(record_comment.value) if record_comment else None
        marks = marks_in(record_comment.value) if record_comment else []
        version = version_comment.value if version_comment else ""
        if (
            record
            and not version_comment
            and id_comment
            and (feature.is_slim or SUMMARY.match(feature.lines[id_comment.line]))
        ):
            version = record.version
        cites: tuple[Cite, ...] = ()
        for comment in found["covers"] + found["@trace.business_rules"]:
            cites += cites_in(self._uc_id, comment)
        head = [spaced(part.name), *(spaced(clean(comment.value)) for comment in found["side-effects"])]
        body = list(part.steps.said)
        for table in part.examples:
            body += map(row_words, table)
        words = "\n".join(head + body)
        tags = tuple([name for place, name in part.tags if self._lines[place] in own])
        links = [comment for comment in found[LINK] if comment.line not in feature.link_owners]
        scenario = Scenario(
            number=_own_number(id_comment.value, self._uc_id) if id_comment else 0,
            name=part.name,
            version="".join(_VERSION.findall(version)[:1]),
            tags=tags,
            first=own.start,
            line=line,
            last=own.stop - 1,
            id_line=id_comment.line if id_comment else None,
            version_line=version_comment.line if version_comment else None,
            record_line=record_comment.line if record_comment else None,
            record=record,
            cites=cites,
            lists_criteria=bool(found["covers"]),
            suggestion=tuple([comment.line for comment in found["@uclens.suggestion"]]),
            links=tuple([(comment.line, read_link(comment.value)) for comment in links]),
            is_carried=bool(found["@uclens.carried"]) or CARRIED in marks,
            steps=part.steps.texts,
            step_data=part.steps.data,
            step_lines=tuple([self._lines[place] for place in part.steps.places]),
            example_tables=part.examples,
            backgrounds=backgrounds,
            words=words,
            body="\n".join(body),
            content=digest("".join([background.words for background in backgrounds]) + words),
            work_out_block=partial(
                _block, feature.lines, self._uc_id, own, line, self._numbers, words, tags, marks
            ),
        )
        if scenario.is_as_recorded or not (in_header := feature.state.scenarios.get(scenario.number)):
            return scenario
        record = upgraded_record(in_header, scenario, feature, head + body)
        is_better = record.content == scenario.content or not scenario.record
        return replace(scenario, record=record) if is_better else scenario


def _by_name(lines: list[str], comments: Iterable[Comment]) -> dict[str, list[Comment]]:
    """Sort a scenario's comments by name. A summary counts as each of the comments that it stands for."""
    found: dict[str, list[Comment]] = defaultdict(list)
    for comment in comments:
        if comment.name != "@trace.scenario" or not (summary := read_summary(lines[comment.line])):
            found[comment.name].append(comment)
            continue
        after_the_colon = lines[comment.line].index(":", comment.start + len(summary.id))
        start = lines[comment.line].index(summary.covers, after_the_colon)
        found["@trace.scenario"].append(comment._replace(value=summary.id))
        found["covers"].append(comment._replace(start=start, value=summary.covers))
        if summary.side_effects is not None:
            found["side-effects"].append(comment._replace(value=summary.side_effects))
    return found


def _possible_starts(lines: list[str], above: range, comments: dict[int, Comment]) -> list[int]:
    """List the lines at which a scenario's comments and tags may start, the nearest to its title first.

    `above` has the lines before the title. Each further candidate is separated from the last by a blank line.
    """
    starts, taken = [above.stop], set[str]()
    for run in _runs_upwards(lines, above, comments):
        named = {
            at: comments[at].name for at in run if at in comments and comments[at].name in _OF_A_SCENARIO
        }
        names = set(named.values())
        if (
            "@trace.scenario" in names
            and "covers" not in names
            and any(SUMMARY.match(lines[at]) for at in named)
        ):
            names.update(("covers", "@trace.sc_version", "@trace.business_rules"))
        # A run that repeats a nearer one was left by another scenario.
        if taken & names:
            break
        taken |= names
        if own := [*named, *(number for number in run if number not in comments)]:
            is_apart = any(not lines[number].strip() for number in range(run[0], starts[-1]))
            starts = [*starts, min(own)] if is_apart else [*starts[:-1], min(own)]
    return [_with_remarks(lines, start, above, comments) for start in starts]


def _runs_upwards(lines: list[str], above: range, comments: dict[int, Comment]) -> Iterator[list[int]]:
    """Yield each run of comments with the tags under them, from the bottom up.

    A blank line ends a run, and so does a tag above a comment.
    """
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


def _with_remarks(lines: list[str], first: int, above: range, comments: dict[int, Comment]) -> int:
    while first - 1 in above and first - 1 in comments and not GROUP.match(clean(lines[first - 1])):
        if comments[first - 1].name in _OF_A_SCENARIO:
            break
        first -= 1
    return first


def _block(
    lines: list[str],
    uc_id: str,
    own: range,
    title: int,
    comments: list[int],
    words: str,
    tags: tuple[str, ...],
    marks: list[str],
) -> str:
    """Hash a scenario's lines, leaving out what may change without anyone editing it.

    A formatter may indent, pad and move tags, and the use case may get another id.
    """
    prefix = re.compile(rf"{re.escape(uc_id)}-", re.I)
    said: list[str] = []
    own_comments = comments[bisect_left(comments, own.start) : bisect_left(comments, own.stop)]
    for number in own:
        line = lines[number]
        if number not in own_comments:
            said.append(line.partition(" #")[2] if number < title else line)
        elif summary := read_summary(line):
            said += map(_counted, summary.in_full("", marks))
        else:
            said.append(_counted(line))
    squeezed = ("".join(prefix.sub("", clean(line)).split()) for line in said)
    return digest("\n".join(filter(None, [words, *sorted(set(tags).intersection(OUR_TAGS)), *squeezed])))


def _counted(comment: str) -> str:
    """Return the part of a scenario's comment that counts for its `block`."""
    name, _line, _start, value = comment_at([comment], 0)
    if name in ("@uclens.scenario", "@uclens.review", "@uclens.suggestion", LINK):
        return ""
    if name in ("@trace.scenario", "@trace.sc_version"):
        name, value = "", value.strip().partition(" ")[2]
    return f"{name} {value.strip().lstrip('#')}"


def _last(comments: list[Comment]) -> Comment | None:
    return comments[-1] if comments else None


def _own_number(value: str, uc_id: str) -> int:
    """Return the number in a scenario id, or 0 if `value` is not a scenario id of the use case `uc_id`."""
    mention = next(iter(mentions(value)), None)
    if mention is None or mention.kind != "SC" or not mention.number.isdigit():
        return 0
    return int(mention.number) if local_id(mention, uc_id) == mention.id else 0


def read_identity(text: str) -> tuple[str, str]:
    """Find the use case and the platform that a feature says it is for, much faster than reading it."""
    found: dict[str, str] = {}
    for match in _IDENTITY.finditer(text):
        found.setdefault(match[1].lower(), match[2])
        if len(found) == 2:
            break
    return found.get("id", ""), found.get("platform", "").strip("—").lower()


def read_feature(text: str, earlier: Feature | None = None) -> Feature:
    """Parse any text as a feature, with diagnostics for its faults.

    If the text differs from the `earlier` feature only in comments and blank lines, the Gherkin parse is
    reused.
    """
    # Half of the lines recur from scenario to scenario, and an editor keeps hundreds of features in memory.
    feature = Feature(list(map(intern, with_lf(text).removeprefix("\ufeff").split("\n"))))
    if has_too_many_ids(text):
        _fail(feature, 0, too_many_ids(), Code.MALFORMED_FILE)
        uc_id, platform = read_identity(text)
        feature.trace = {"id": (0, uc_id), "platform": (0, platform)}
        return feature
    if (parsed := _parsed(feature, earlier)) is None:
        _read_comments(feature, range(len(feature.lines)), len(feature.lines))
        return feature
    body = feature.body = parsed.body
    feature.line, feature.name = parsed.lines[body.parts[0].place], body.parts[0].name
    _read_parts(feature, parsed, _read_comments(feature, parsed.comments, feature.line))
    _hand_out_links(feature)
    _gather_records(feature)
    upgrade_flags(feature)
    return feature


def _parsed(feature: Feature, earlier: Feature | None) -> Parsed | None:
    """Parse a feature's Gherkin. If that fails, add a diagnostic to the feature and return None."""
    if (marker := first_marker(feature.text)) is not None:
        feature.diagnostics = [conflict_to_sync(Code.GHERKIN_SYNTAX, feature.lines, marker)]
        return None
    try:
        parsed = parse(feature.lines, earlier.body if earlier else None)
    except GherkinError as error:
        _fail(feature, error.line, _syntax_message(error.detail))
        return None
    if not parsed.body.parts:
        _fail(feature, 0, _("the file has no Feature"))
        return None
    return parsed


def _fail(feature: Feature, line: int, message: str, code: Code = Code.GHERKIN_SYNTAX) -> None:
    feature.diagnostics.append(Diagnostic(code, whole_line(feature.lines, line), message))


def _syntax_message(detail: str) -> str:
    if detail.startswith("expected:"):
        return _("not valid Gherkin: a step, a table row, a tag or a scenario was expected here")
    return _("not valid Gherkin: {detail}").format(detail=detail)


def _read_comments(feature: Feature, numbers: range | list[int], title: int) -> dict[int, Comment]:
    """Store the header's values and the notes in the feature, and return every comment by its line number."""
    comments = [comment_at(feature.lines, number) for number in numbers]
    for name, number, _start, value in comments:
        if name.startswith("@trace.") and number < title:
            feature.trace.setdefault(name.removeprefix("@trace."), (number, clean(value).strip()))
    # A field that has a line of its own was typed since, and goes before the one in the state.
    for comment in (comment for comment in comments if comment.name == STATE and comment.line < title):
        for name, value in split_state(clean(comment.value))[0].items():
            feature.trace.setdefault(name, (comment.line, value))
    for comment in comments:
        if (
            comment.name == "@trace.business_rules"
            and comment.line == feature.trace.get("business_rules", (None,))[0]
        ):
            feature.rules = cites_in(feature.uc_id, comment)
        elif comment.name.startswith("@uclens.") and comment.name != "@uclens.scenario":
            _read_ours(feature, comment, in_header=comment.line < title)
    return dict(zip(numbers, comments, strict=True))


def _read_ours(feature: Feature, comment: Comment, *, in_header: bool) -> None:
    name = comment.name.removeprefix("@uclens.")
    if name in feature.notes:
        about, *remark = re.split(r"—|\s[–-]{1,2}\s", comment.value, maxsplit=1)
        cites = cites_in(feature.uc_id, comment, len(about))
        feature.notes[name].append(Note(comment.line, about.strip(), clean("".join(remark)).strip(), cites))
    elif comment.name == LINK:
        if owner := split_link(comment.value)[0]:
            feature.link_owners[comment.line] = owner
    elif in_header:
        feature.state.read(name, comment.value)
        read_format_1_line(feature.state, name, comment.value)
        if name == "format":
            _check_format(feature, comment)


def _check_format(feature: Feature, comment: Comment) -> None:
    if feature.state.format == SLIM_FORMAT:
        feature.state.format, feature.is_slim = FORMAT, True
    elif not 0 < feature.state.format <= FORMAT:
        feature.state.format = feature.state.format or SLIM_FORMAT + 1
        message = _("the feature was written by a newer uclens, in format {format}; update uclens")
        _fail(feature, comment.line, message.format(format=comment.value.strip()), Code.MALFORMED_FILE)


def _read_parts(feature: Feature, parsed: Parsed, comments: dict[int, Comment]) -> None:
    """Find the lines of the title, the Backgrounds and the scenarios."""
    lines, parts, reader = feature.lines, parsed.body.parts, _ScenarioReader(feature, parsed, comments)
    starts = [parsed.lines[part.start] for part in parts]
    previous_end = -1
    backgrounds: tuple[Background, ...] = ()
    """The feature's Background, and then that of the Rule that is being read."""
    for part, start, following in zip(parts, starts, [*starts[1:], len(lines)], strict=True):
        last = following - 1
        while last in comments or not lines[last].strip():
            last -= 1
        if part.kind == "feature":
            feature.body_start = last + 1
        elif part.kind == "background":
            words = "".join(f"{said}\n" for said in part.steps.said)
            backgrounds += (Background(start, last, part.steps.texts, part.steps.data, words),)
            if feature.rules_start is None:
                feature.background = backgrounds[0]
        elif part.kind == "rule":
            backgrounds = (feature.background,) if feature.background else ()
            while start - 1 in comments and start - 1 > previous_end:
                start -= 1
            feature.rules_start = start if feature.rules_start is None else feature.rules_start
        else:
            feature.scenarios.append(reader.read(part, range(previous_end + 1, last + 1), backgrounds))
        previous_end = last


def _hand_out_links(feature: Feature) -> None:
    """Give each link that names its scenario to that scenario."""
    lines_by_owner: dict[LinkOwner, list[int]] = defaultdict(list)
    for number, owner in feature.link_owners.items():
        lines_by_owner[owner].append(number)
    by_content: dict[str, list[int]] = defaultdict(list)
    for index, scenario in enumerate(feature.scenarios if lines_by_owner else ()):
        by_content[scenario.record.content if scenario.record else ""].append(index)
    for owner, numbers in lines_by_owner.items():
        if candidates := by_content[owner.content] or _later_versions(feature.scenarios, owner):
            index = max(candidates, key=lambda own: _claim(owner, feature.scenarios[own]))
            scenario = feature.scenarios[index]
            values = (split_link(comment_at(feature.lines, number).value)[1] for number in numbers)
            links = scenario.links + tuple(zip(numbers, map(read_link, values), strict=True))
            feature.scenarios[index] = replace(scenario, links=links)


def _later_versions(scenarios: list[Scenario], owner: LinkOwner) -> list[int]:
    """List the indexes of the scenarios that have a link's number, and may once have had its text.

    A first version with another text is another scenario, as when two branches used one number.
    """
    return [
        index
        for index, scenario in enumerate(scenarios)
        if scenario.number == owner.number and not (scenario.record and scenario.record.version == "1.0")
    ]


def _claim(owner: LinkOwner, scenario: Scenario) -> tuple[bool, bool]:
    return scenario.number == owner.number, scenario.is_as_recorded


def _gather_records(feature: Feature) -> None:
    """Copy each scenario's `@uclens.scenario` record, and its requirements' fingerprints, into the state."""
    state = feature.state
    # Of two with one number, the first that is as it was recorded has the last word.
    for scenario in sorted(feature.scenarios, key=lambda scenario: (scenario.is_as_recorded, -scenario.line)):
        if scenario.number and scenario.record:
            state.scenarios[scenario.number] = scenario.record
            state.covered.update(scenario.record.seen)


class Glance(NamedTuple):
    """A feature's title, and whether its scenarios have the header's id."""

    title: str
    has_own_ids: bool


def glance(text: str) -> Glance:
    """Skim a feature for its title and its scenarios' ids, which is much faster than reading it."""
    title = _TITLE.search(text) or _SLIM_TITLE.search(text)
    has_ids = "@trace.scenario" in text
    has_own_ids = not has_ids or f"{read_identity(text)[0]}-SC" in text
    return Glance(plain_name(clean(title[1])) if title else "", has_own_ids)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Reduce a name to its words, in lower case and without accents, for comparing."""
    return " ".join(re.findall(r"[^\W_]+", fold(name)))


def title_of(feature: Feature) -> str:
    return feature.trace.get("title", (0, ""))[1] or feature.name
