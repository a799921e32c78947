"""The comment by which a requirement, or one of its clauses, needs no scenario."""

from collections.abc import Container

from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.features.editor import FeatureEditor
from uclens.features.feature import Feature
from uclens.features.stamp import with_state
from uclens.features.status import FeatureStatus
from uclens.features.sync import notes_end


def waiver_line(status: FeatureStatus, gap: str, reason: str = "") -> str:
    """In the feature's own numbers, which are behind the PRD's until the next sync. Empty if it has none."""
    item_id, slash, number = gap.partition("/")
    if not (name := status.earlier_ids().get(item_id, item_id)):
        return ""
    if slash:
        name += f"/{number}={status.goals.clause(gap).fingerprint}"
    why = one_line(reason) or _("not tested on this platform")
    return f"# @uclens.waive: {name} — {why}"


def waived(status: FeatureStatus, ids: Container[str], reason: str = "") -> Feature:
    """Waive those of the ids that lack a scenario, and renew the stale waivers among them.

    Either is for today's wording. The feature must be synced.
    """
    wanted = [key for key in [*status.gaps(status.missing), *status.stale_waivers] if key in ids]
    editor, state = FeatureEditor(status.feature), status.feature.state.copy()
    lines = (waiver_line(status, key, reason) for key in wanted if key not in status.stale_waivers)
    editor.insert(notes_end(status.feature), list(filter(None, lines)))
    for known in (state.covered, state.uncovered):
        known.update(status.goals.fingerprints(known.keys() & wanted))
    return with_state(editor.read(), state) if wanted else status.feature
