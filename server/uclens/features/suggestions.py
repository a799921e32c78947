"""What the model would make of a person's scenario. It waits in comments under the flag."""

from uclens.features.editor import FeatureEditor
from uclens.features.render import body_lines
from uclens.features.reply import NewScenario
from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.text import one_line

_NAME = "# @uclens.suggestion:"
_LINE = "|"


def suggestion_comments(suggestion: NewScenario | str, language: str) -> list[str]:
    """Text is the reason to remove the scenario."""
    if isinstance(suggestion, str):
        return [f"{_NAME} remove — {one_line(suggestion)}"]
    return [f"{_NAME} {_LINE} {line}".rstrip() for line in body_lines(suggestion, language)]


def reviewed(feature: Feature, scenario: Scenario) -> Feature:
    """The scenario stays as it is."""
    editor = FeatureEditor(feature)
    _drop_flag(editor, scenario)
    return editor.read()


def accepted(feature: Feature, scenario: Scenario) -> Feature:
    """The scenario keeps its comments and tags."""
    editor = FeatureEditor(feature)
    _drop_flag(editor, scenario)
    values = [comment_at(feature.lines, number).value for number in scenario.suggestion]
    title = feature.lines[scenario.line]
    indent = title.removesuffix(title.lstrip())
    body = [value.removeprefix(_LINE).removeprefix(" ") for value in values if value.startswith(_LINE)]
    if body:
        editor.replace(scenario.line, scenario.last, [(indent + line).rstrip() for line in body])
    else:
        editor.delete(scenario.first, scenario.last)
    return editor.read()


def reason_to_remove(feature: Feature, scenario: Scenario) -> str:
    """Empty unless that is the suggestion."""
    values = (comment_at(feature.lines, number).value for number in scenario.suggestion)
    return " ".join(value.partition("—")[2].strip() for value in values if not value.startswith(_LINE))


def _drop_flag(editor: FeatureEditor, scenario: Scenario) -> None:
    flags = [note.line for flagged, note in editor.feature.flagged() if flagged is scenario]
    for number in (*flags, *scenario.suggestion):
        editor.replace(number, number, [])
