"""A feature's Background: when an author may set it, and how new scenarios fit the one that is there."""

from uclens.errors import InputError
from uclens.features import render
from uclens.features.editor import FeatureEditor
from uclens.features.edits import Edits
from uclens.features.reply import NewScenario, Step
from uclens.features.update_plan import UpdatePlan
from uclens.formats.gherkin.feature import Feature
from uclens.i18n import _


def may_set_background(feature: Feature, update: UpdatePlan) -> bool:
    """It changes every scenario, so all must be open to the author. A person's is never changed."""
    if feature.background and not feature.state.wrote(feature.background_text):
        return False
    open_to_change = update.editable if feature.background else update.disposable
    return all(
        feature.is_untouched(scenario) and scenario.number in open_to_change for scenario in feature.scenarios
    )


def with_background(feature: Feature, edits: Edits) -> Feature:
    """The same feature, unless it takes the author's Background."""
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
    """Its Givens repeat nothing of the Background, and gain what its author counted on and is not there."""
    present = {(text.casefold(), data) for (_kind, text), data in _steps(feature)}
    given = counted_on + [step for step in new.given if step not in counted_on]
    return new.model_copy(
        update={"given": [step for step in given if (step.text.casefold(), step.data) not in present]}
    )


def _steps(feature: Feature) -> list[render.ParsedStep]:
    background = feature.background
    return list(zip(background.steps, background.step_data, strict=True)) if background else []
