"""A scenario's id as a Gherkin tag, by which a runner can select it and report it."""

import re

from uclens.features.editor import FeatureEditor
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.ids import UC_NUMBER

_ID_TAG = re.compile(rf"(?<!\S)@[^\s@]+-UC-?{UC_NUMBER}-SC\d+(?!\S)", re.I)


def with_id_tags(feature: Feature) -> Feature:
    """Each scenario has its own id, and no other, such as that of the one it was copied from."""
    editor = FeatureEditor(feature)
    for scenario in feature.scenarios:
        tag = f"@{feature.uc_id}-{scenario.id}"
        if scenario.number and list(filter(_ID_TAG.fullmatch, scenario.tags)) != [tag]:
            _retag(editor, scenario, tag)
    return editor.read()


def _retag(editor: FeatureEditor, scenario: Scenario, tag: str) -> None:
    lines = editor.feature.lines
    indent = lines[scenario.line].removesuffix(lines[scenario.line].lstrip())
    tag_lines = [
        number for number in range(scenario.first, scenario.line) if lines[number].lstrip().startswith("@")
    ]
    if not tag_lines:
        editor.insert(scenario.line, [indent + tag])
    for number in tag_lines:
        tags, hash_sign, remark = lines[number].partition(" #")
        kept = _ID_TAG.sub("", tags).split() + ([tag] if number == tag_lines[-1] else [])
        line = f"{indent}{' '.join(kept)}{hash_sign}{remark}"
        editor.replace(number, number, [line] if line.strip() else [])
