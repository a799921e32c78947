"""Converts a feature between its two forms.

The full form is the SDD Framework's, with a comment for each field. The slim one says the same in a short
header and two comments to a scenario, with waivers and questions under the title and links at the end.
The reader takes both, and any mixture. Edits are made in the full form, so nothing else knows the slim one.

Only comments change. One that would lose anything by being folded stays as it is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from uclens.base.ids import uc_key
from uclens.features.editor import FeatureEditor
from uclens.features.feature import COVERAGE_LINE, COVERAGE_TITLE, Comment, Feature, Scenario, comment_at
from uclens.features.links import LINK
from uclens.features.render import DRAFT_AUTHOR, MODEL_AUTHOR
from uclens.features.slim import (
    CARRIED,
    CARRIED_COMMENT,
    FOLDED_FIELDS,
    QUESTION,
    SHARED,
    SLIM_FORMAT,
    LinkOwner,
    Summary,
    marks_in,
    read_summary,
    split_link,
    state_comment,
)
from uclens.features.state import STATE_LINE, State

_MOST_HEADER_LINES = 6
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def notes_end(feature: Feature) -> int:
    """Return the line for a new waiver or question, which is after those that the feature has."""
    if feature.is_slim and not "".join(feature.lines[feature.body_start : feature.body_start + 1]).strip():
        return max((number + 1 for number in _notes_under_the_title(feature)), default=feature.body_start)
    after_ours = [number + 1 for number in range(feature.line) if "@uclens." in feature.lines[number]]
    return max([feature.header_end, *after_ours])


def _notes_under_the_title(feature: Feature) -> list[int]:
    notes, found = {note.line for note in feature.notes_on_requirements}, []
    end = feature.scenarios[0].first if feature.scenarios else len(feature.lines)
    for number in range(feature.body_start, end):
        if number in notes:
            found.append(number)
        elif feature.lines[number].strip():
            break
    return found


def _delete(editor: FeatureEditor, numbers: Iterable[int]) -> None:
    """Delete some lines, with the blank line above each paragraph that goes whole."""
    left = set(numbers)
    for first in [number for number in left if number - 1 not in left]:
        last = first
        while last + 1 in left:
            last += 1
        editor.delete(first, last)


def _state_lines(feature: Feature) -> list[int]:
    return [number for number in range(feature.line) if STATE_LINE.match(feature.lines[number])]


# To the full form


def expanded(feature: Feature) -> Feature:
    """Return a feature in the full form. One that is so already, or cannot be read, stays as it is."""
    if feature.diagnostics:
        return feature
    editor = FeatureEditor(feature)
    if feature.is_slim:
        _expand_header(editor)
    for scenario in feature.scenarios:
        _expand_scenario(editor, scenario)
    _delete(editor, _links_to_take_away(feature))
    return editor.read()


def _expand_header(editor: FeatureEditor) -> None:
    feature = editor.feature
    state_lines, notes = _state_lines(feature), _notes_under_the_title(feature)
    folded = [(name, value) for name, (number, value) in feature.trace.items() if number in state_lines]
    editor.drop(*state_lines)
    editor.insert(state_lines[0], [f"# @trace.{name}: {value}" for name, value in folded])
    editor.insert(state_lines[0], feature.state.header())
    editor.insert(state_lines[-1] + 1, [feature.lines[number].strip() for number in notes])
    _delete(editor, notes)


def _expand_scenario(editor: FeatureEditor, scenario: Scenario) -> None:
    lines, indent = editor.feature.lines, editor.indent_of(scenario)
    record = "" if scenario.record_line is None else lines[scenario.record_line]
    marks = marks_in(record)
    version = scenario.version if scenario.version_line is None else ""
    # Its id and its record are among its steps if the title under them was deleted.
    among_the_steps = {number for number in (scenario.id_line, scenario.record_line) if number is not None}
    for number in sorted(among_the_steps.union(range(scenario.first, scenario.line))):
        if summary := read_summary(lines[number]):
            full = summary.in_full(version if number == scenario.id_line else "", marks)
            editor.replace(number, number, [indent + line for line in full])
        elif number == scenario.id_line and version:
            editor.insert(number + 1, [f"{indent}# @trace.sc_version: {version}"])
        elif number == scenario.record_line and marks:
            editor.set_line(number, indent + " ".join(word for word in record.split() if word not in marks))
    values = {number: split_link(comment_at(lines, number).value) for number, _link in scenario.links}
    present = [value for owner, value in values.values() if owner is None]
    for value in dict.fromkeys(value for _owner, value in values.values() if value not in present):
        editor.comment_on(scenario, f"# {LINK}: {value}")


def _links_to_take_away(feature: Feature) -> list[int]:
    """List the lines of the links that name their scenario, but for those of one that is commented out."""
    taken: set[int] = set()
    for scenario in feature.scenarios:
        taken.update(number for number, _link in scenario.links)
    owners = feature.link_owners.items()
    return [number for number, own in owners if number in taken or f"/{own.content}/" not in feature.text]


# To the slim form


def slimmed(feature: Feature, stored: Feature | None = None) -> Feature:
    """Return a feature of the full form and format 2 in the slim form: `stored`, if that is the same."""
    editor, links = FeatureEditor(feature), []
    _slim_header(editor)
    for scenario in feature.scenarios:
        _slim_scenario(editor, scenario)
        if scenario.number and scenario.record and scenario.record.content:
            owner = LinkOwner(scenario.number, scenario.record.content)
            for number, _link in scenario.links:
                links.append(f"# {LINK}: {owner.put_into(comment_at(feature.lines, number).value)}")
                editor.drop(number)
    _delete(editor, _coverage_block(feature))
    end = max(number + 1 for number, line in enumerate(feature.lines) if line.strip())
    editor.insert(end, ["", *links] if links else [])
    return editor.read(stored)


def _coverage_block(feature: Feature) -> list[int]:
    """List the lines of the `PRD COVERAGE` block, less any comment that a person put into it."""
    lines = dict(enumerate(feature.lines))
    for scenario in feature.scenarios:
        for number in range(scenario.line, scenario.last + 1):
            del lines[number]
    title = max((number for number, line in lines.items() if line.strip() == COVERAGE_TITLE), default=None)
    if title is None:
        return []
    return [title, *(number for number in lines if number > title and COVERAGE_LINE.fullmatch(lines[number]))]


def _slim_header(editor: FeatureEditor) -> None:
    feature, lines = editor.feature, editor.feature.lines
    state, state_lines = feature.state.copy(), _state_lines(feature)
    fields, taken = _fold_fields(feature, state)
    notes = sorted(note.line for note in feature.notes_on_requirements if note.line < feature.line)
    editor.drop(*state_lines, *taken, *notes)
    _format, *values = state.header()
    editor.insert(state_lines[0], [f"# @uclens.format: {SLIM_FORMAT}", state_comment(fields, values)])
    height = feature.line - len(state_lines) - len(taken) - len(notes) + 2
    # The `# language:` line takes the place of the blank one.
    if height == _MOST_HEADER_LINES + 1 and feature.language != "en" and not lines[feature.line - 1].strip():
        editor.drop(feature.line - 1)
    if notes:
        gap = [""] if "".join(lines[feature.body_start : feature.body_start + 1]).strip() else []
        editor.insert(feature.body_start, ["", *(f"  {lines[number].strip()}" for number in notes), *gap])


def _fold_fields(feature: Feature, state: State) -> tuple[dict[str, str], list[int]]:
    """Return the header's fields for the state comment, and the lines that are no longer needed.

    A field that a person added, or has typed into, keeps its line.
    """
    names = Counter(comment_at(feature.lines, number).name for number in range(feature.line))
    fields, taken = {}, []
    for name, (number, value) in feature.trace.items():
        line = feature.lines[number]
        if names[f"@trace.{name}"] > 1:
            continue
        if _says_nothing(name, value, feature) or (name == "business_rules" and state.wrote(line)):
            state.forget(line)
            taken.append(number)
        elif state.wrote(line) if name == "title" else _is_a_setting(name, value):
            fields[name] = value
            taken.append(number)
    return fields, taken


def _says_nothing(name: str, value: str, feature: Feature) -> bool:
    """Tell whether one of uclens's own fields is empty, the same in every feature, or known otherwise."""
    if name == "created_at":
        return bool(_DATE.fullmatch(value))
    usual = {"revision": "1", "domain": "general", "author": MODEL_AUTHOR, "prd": uc_key(feature.uc_id)[0]}
    is_ours = name in (*FOLDED_FIELDS, *usual, "business_rules")
    return is_ours and value.casefold() in ("", "—", usual.get(name, "").casefold())


def _is_a_setting(name: str, value: str) -> bool:
    """Tell whether a field has the kind of value that uclens writes: a version, or a word of the settings."""
    return value == DRAFT_AUTHOR if name == "author" else name in FOLDED_FIELDS and len(value.split()) == 1


class _Head:
    """The comments above a scenario, by name."""

    def __init__(self, feature: Feature, scenario: Scenario) -> None:
        self._named: dict[str, list[Comment]] = defaultdict(list)
        for number in range(scenario.first, scenario.line):
            comment, line = comment_at(feature.lines, number), feature.lines[number].strip()
            if line.startswith(f"# {QUESTION}"):
                comment = Comment(QUESTION, number, 0, line.removeprefix(f"# {QUESTION}"))
            elif line == CARRIED_COMMENT:
                comment = comment._replace(name=CARRIED)
            self._named[comment.name].append(comment._replace(value=comment.value.strip()))
        self.taken: list[int] = []
        """The lines of the comments that were handed out."""

    def take_all(self, name: str) -> list[str]:
        self.taken += [comment.line for comment in self._named[name]]
        return [comment.value for comment in self._named[name]]

    def take(self, name: str) -> str | None:
        """Hand out the value of the only comment with a name. None if there are several, or it is empty."""
        comments = self._named[name]
        return self.take_all(name)[0] if len(comments) == 1 and comments[0].value else None


def _slim_scenario(editor: FeatureEditor, scenario: Scenario) -> None:
    feature, record = editor.feature, scenario.record
    if scenario.id_line is None or scenario.record_line is None or record is None:
        return
    if max(scenario.id_line, scenario.record_line) > scenario.line:
        return
    head = _Head(feature, scenario)
    summary, marks = _summary(head) if scenario.lists_criteria else (None, [])
    if summary and _says_the_same(summary, marks, feature, scenario, head.taken):
        editor.drop(*head.taken)
        editor.set_line(scenario.id_line, editor.indent_of(scenario) + summary.render())
        editor.set_line(
            scenario.record_line, " ".join([feature.lines[scenario.record_line].rstrip(), *marks])
        )
    version_line = scenario.version_line
    if version_line is not None and comment_at(feature.lines, version_line).value.strip() == record.version:
        editor.drop(version_line)


def _summary(head: _Head) -> tuple[Summary, list[str]]:
    """Fold a scenario's comments into its summary, and the marks that go at the end of its record."""
    scenario_id = head.take("@trace.scenario") or ""
    prefix = f"{scenario_id.rpartition('-')[0]}-"
    marks = [CARRIED] if head.take(CARRIED) else []
    listed, remarks = [], ""
    for name in ("covers", "@trace.business_rules"):
        for value in head.take_all(name):
            ids, hash_sign, remark = value.partition(" #")
            remarks += hash_sign + remark
            for item in (item.strip() for item in ids.split(",") if item.strip() not in ("", "—")):
                if name != "covers" and re.fullmatch(r"BR\S+", item):
                    marks.append(SHARED + item)
                listed.append(item.removeprefix(prefix) if item.startswith(f"{prefix}BR") else item)
    covers = ", ".join(listed) + remarks
    return Summary(scenario_id, covers, head.take(QUESTION) or "", head.take("side-effects")), marks


def _says_the_same(
    summary: Summary, marks: list[str], feature: Feature, scenario: Scenario, taken: list[int]
) -> bool:
    """Tell whether a summary reads back as it is meant, and leaves an unedited scenario unedited."""
    line = summary.render()
    read = read_summary(line)
    if read is None or read.render() != line or read.side_effects != summary.side_effects:
        return False
    before = ["".join(feature.lines[number].split()) for number in sorted(taken)]
    after = ["".join(own.split()) for own in read.in_full("", marks)]
    return before == after or not feature.is_untouched(scenario)
