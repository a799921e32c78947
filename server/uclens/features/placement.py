"""Places new scenarios, their group headings and a Background in a feature."""

import re

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import clean
from uclens.features import render
from uclens.features.editor import FeatureEditor
from uclens.features.edits import Edits, UpdatePlan
from uclens.features.feature import GROUP, Feature, Scenario
from uclens.features.reply import NewScenario, Step
from uclens.features.state import State, line_fingerprint
from uclens.features.tidy import PLACEHOLDER

GROUPED_FROM = 3


def may_set_background(feature: Feature, update: UpdatePlan) -> bool:
    """Tell whether the author may add or replace a feature's Background.

    A Background affects every scenario, so all must be unedited and `editable`, or `disposable` if there is
    no Background yet. One that a person wrote is never replaced.
    """
    if feature.background and not feature.state.wrote(feature.background_text):
        return False
    open_to_change = update.editable if feature.background else update.disposable
    return all(
        feature.is_untouched(scenario) and scenario.number in open_to_change for scenario in feature.scenarios
    )


def lift_shared_givens(edits: Edits) -> None:
    """Move the Givens that all of a feature's scenarios begin with into the author's Background.

    A Given that follows one of a scenario's own may depend on it, and stays. Nothing moves in a feature that
    has more than drafts, since a new Background would take the results from scenarios that are unchanged.
    """
    feature, proposed = edits.update.status.feature, edits.proposed()
    kept = {scenario.number for scenario in feature.scenarios} - edits.gone() - edits.replace.keys()
    is_afresh = all(map(feature.is_draft, feature.scenarios))
    if kept or len(proposed) < 2 or not is_afresh or not may_set_background(feature, edits.update):
        return
    if feature.background and not edits.background:
        return
    own = ([step for step in new.given if step not in edits.background] for new in proposed.values())
    shared = []
    for first, *others in zip(*own, strict=False):
        has_a_column = PLACEHOLDER.search(" ".join([first.text, first.doc_string, *first.cells]))
        if has_a_column or any(step != first for step in others):
            break
        shared.append(first)
    edits.background = edits.background + shared


def with_background(feature: Feature, edits: Edits) -> Feature:
    """Return the feature with the author's Background.

    Return the same object if there is no new Background, or if it may not be set.
    """
    # A scenario that stays for want of a rewrite was not written for the new one.
    if not edits.background or edits.spared or not may_set_background(feature, edits.update):
        return feature
    meant = render.as_parsed(edits.background, "Context")
    if _steps(feature) == meant:
        return feature
    editor, lines = FeatureEditor(feature), render.background_lines(edits.background, feature.language)
    if feature.background:
        editor.replace(feature.background.first, feature.background.last, lines)
    else:
        editor.insert(feature.body_start, ["", *lines])
    after = editor.read()
    if _steps(after) != meant:
        raise InputError(_("the rendered feature does not parse back to the scenarios meant"))
    return after


def fitted(new: NewScenario, counted_on: list[Step], feature: Feature) -> NewScenario:
    """Return a scenario with its Givens adjusted to the feature's actual Background.

    `counted_on` is the Background that the author assumed. Its steps are put before the Givens, and then any
    step that the actual Background has is dropped.
    """
    present = {(text.casefold(), data) for (_kind, text), data in _steps(feature)}
    given = counted_on + [step for step in new.given if step not in counted_on]
    return new.model_copy(
        update={"given": [step for step in given if (step.text.casefold(), step.data) not in present]}
    )


def _steps(feature: Feature) -> list[render.ParsedStep]:
    background = feature.background
    return list(zip(background.steps, background.step_data, strict=True)) if background else []


def _groups(feature: Feature) -> list[tuple[int, int, str, list[Scenario]]]:
    """List the line, number, name and scenarios of each group."""
    inside: set[int] = set()
    for scenario in feature.scenarios:
        inside.update(range(scenario.line, scenario.last + 1))
    body = (number for number in range(feature.body_start, len(feature.lines)) if number not in inside)
    found = [(number, match) for number in body if (match := GROUP.match(clean(feature.lines[number])))]
    ends = [number for number, _match in found[1:]] + [len(feature.lines)]
    groups = []
    for (line, match), end in zip(found, ends, strict=False):
        members = [scenario for scenario in feature.scenarios if line < scenario.line < end]
        groups.append((line, int(match[1]), match[2].strip(), members))
    return groups


def _theme(name: str) -> str:
    """Reduce a group's name for comparing, without the rules that its heading may list."""
    return name.split(" (")[0].casefold()


def _after(feature: Feature, last: int) -> int:
    """Return the line at which to insert text after line `last`.

    Indented comments right after `last` are skipped, if a blank line or the end of the file follows them.
    """
    lines, end = feature.lines, last + 1
    while end < len(lines) and re.match(r"\s+#", lines[end]):
        end += 1
    return last + 1 if "".join(lines[end : end + 1]).strip() else end


def place(
    editor: FeatureEditor,
    state: State,
    blocks: list[tuple[str, list[str]]],
    rewritten: dict[Scenario, str],
    *,
    vietnamese: bool,
) -> None:
    """Insert new scenarios at the end of their groups, or else of the feature, with any new group headings.

    `blocks` has the group name and the lines of each. `rewritten` has the group of each replaced scenario, so
    that a feature without groups gains headings when all its scenarios are replaced.
    """
    feature = editor.feature
    # Under a Gherkin Rule a scenario would inherit a Background that its author never counted on.
    limit = len(feature.lines) if feature.rules_start is None else feature.rules_start
    end = _after(feature, max(n for n in range(limit) if feature.lines[n].strip()[:1] not in ("", "#")))
    groups = _groups(feature)
    ends = {_theme(name): _after(feature, members[-1].last) for _line, _n, name, members in groups if members}
    count = max((number for _line, number, _name, _members in groups), default=0)
    all_new = len(rewritten) == len(feature.scenarios) and len(rewritten) + len(blocks) >= GROUPED_FROM
    latest = ""

    def heading(name: str) -> list[str]:
        nonlocal count, latest
        if not name or _theme(name) == latest or not (groups or all_new):
            return []
        count, latest = count + 1, _theme(name)
        line = f"  # {'NHÓM' if vietnamese else 'GROUP'} {count}: {name}"
        state.text.add(line_fingerprint(line))
        return [line, ""]

    if all_new and not groups:
        for scenario, name in rewritten.items():
            editor.insert(scenario.first, heading(name))
            ends[_theme(name)] = _after(feature, scenario.last)
    known = {name: line for name, line in ends.items() if line <= end}
    for name, lines in sorted(blocks, key=lambda block: _theme(block[0]) not in known):
        if _theme(name) in known:
            editor.insert(known[_theme(name)], ["", *lines])
        else:
            editor.insert(end, ["", *heading(name), *lines])


def drop_empty_groups(feature: Feature, state: State) -> Feature:
    """Delete the group headings that uclens wrote and that have no scenario left."""
    editor = FeatureEditor(feature)
    for line, _number, _name, members in _groups(feature):
        if not members and state.wrote(feature.lines[line]):
            editor.delete(line, line)
    return editor.read()
