"""The comment by which a requirement, or one of its clauses, needs no scenario."""

from collections.abc import Iterable

from uclens.features.editor import FeatureEditor
from uclens.features.status import FeatureStatus
from uclens.features.sync import notes_end
from uclens.formats.gherkin.feature import Feature
from uclens.formats.text import one_line
from uclens.i18n import _


def waiver_line(status: FeatureStatus, gap: str, reason: str = "") -> str:
    """In the feature's own numbers, which are behind the PRD's until the next sync. Empty if it has none."""
    item_id, slash, number = gap.partition("/")
    if not (name := status.earlier_ids().get(item_id, item_id)):
        return ""
    if slash:
        name += f"/{number}={status.goals.clause(gap).fingerprint}"
    why = one_line(reason) or _("not tested on this platform")
    return f"# @uclens.waive: {name} — {why}"


def waived(status: FeatureStatus, gaps: Iterable[str], reason: str) -> Feature:
    editor = FeatureEditor(status.feature)
    lines = (waiver_line(status, gap, reason) for gap in gaps)
    editor.insert(notes_end(status.feature), list(filter(None, lines)))
    return editor.read()
