"""Writes a person's decisions into a feature: to waive a requirement, or to settle a flagged scenario.

A waiver is the comment by which a requirement, or one of its clauses, needs no scenario. A flagged scenario
is either kept as it is, or gives way to the model's suggestion.
"""

from collections.abc import Container

from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.features.editor import FeatureEditor
from uclens.features.feature import Feature, Scenario, comment_at
from uclens.features.forms import notes_end
from uclens.features.render import SUGGESTED_LINE
from uclens.features.stamp import with_state
from uclens.features.status import FeatureStatus


def waiver_line(status: FeatureStatus, gap: str, reason: str = "") -> str:
    """Render the comment that waives a requirement or a clause, or nothing if the feature has no id for it.

    It uses the feature's own numbers, which are behind the PRD's until the next sync.
    """
    item_id, slash, number = gap.partition("/")
    if not (name := status.earlier_ids().get(item_id, item_id)):
        return ""
    if slash:
        name += f"/{number}={status.goals.clause(gap).fingerprint}"
    why = one_line(reason) or _("not tested on this platform")
    return f"# @uclens.waive: {name} — {why}"


def waived(status: FeatureStatus, ids: Container[str], reason: str = "") -> Feature:
    """Return the feature with a waiver added for each of `ids` that lacks a scenario.

    A proposed waiver among them is accepted, and a stale one is renewed. All apply to the requirement's
    current text. The feature must have been synced.
    """
    wanted = [key for key in [*status.gaps(status.missing), *status.stale_waivers] if key in ids]
    editor, state = FeatureEditor(status.feature), status.feature.state.copy()
    lines = []
    for key in (key for key in wanted if key not in status.stale_waivers):
        if proposal := status.proposed.get(key):
            editor.drop(proposal.line)
        lines.append(waiver_line(status, key, reason or (proposal.remark if proposal else "")))
    editor.insert(notes_end(status.feature), list(filter(None, lines)))
    for known in (state.covered, state.uncovered):
        known.update(status.goals.fingerprints(known.keys() & wanted))
    return with_state(editor.read(), state) if wanted else status.feature


def reviewed(feature: Feature, scenario: Scenario) -> Feature:
    """Keep a flagged scenario as it is, and take away its flag and any suggestion."""
    editor = FeatureEditor(feature)
    _drop_flag(editor, scenario)
    return editor.read()


def accepted(feature: Feature, scenario: Scenario) -> Feature:
    """Return the feature with a scenario's suggestion applied, and its flag removed.

    The scenario is deleted, or its title and steps are replaced while its comments and tags stay.
    """
    editor = FeatureEditor(feature)
    _drop_flag(editor, scenario)
    values = [comment_at(feature.lines, number).value for number in scenario.suggestion]
    indent = editor.indent_of(scenario)
    body = [
        value.removeprefix(SUGGESTED_LINE).removeprefix(" ")
        for value in values
        if value.startswith(SUGGESTED_LINE)
    ]
    if body:
        editor.replace(scenario.line, scenario.last, [(indent + line).rstrip() for line in body])
    else:
        editor.delete(scenario.first, scenario.last)
    return editor.read()


def reason_to_remove(feature: Feature, scenario: Scenario) -> str:
    """Return the model's reason for removing a scenario, or nothing unless that is its suggestion."""
    values = (comment_at(feature.lines, number).value for number in scenario.suggestion)
    return " ".join(
        value.partition("—")[2].strip() for value in values if not value.startswith(SUGGESTED_LINE)
    )


def _drop_flag(editor: FeatureEditor, scenario: Scenario) -> None:
    flags = [note.line for flagged, note in editor.feature.flagged() if flagged is scenario]
    editor.drop(*flags, *scenario.suggestion)
