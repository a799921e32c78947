"""Gives a feature and its ledger another use case's id, and changes nothing that a result depends on."""

import re
from copy import deepcopy
from dataclasses import replace

from uclens.features.editor import FeatureEditor
from uclens.features.ledger_rows import with_number
from uclens.features.stamp import COVERAGE_LINE, in_todays_format, with_state
from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.state import line_fingerprint
from uclens.formats.ids import mentions, uc_key
from uclens.formats.ledger import Ledger
from uclens.formats.text import one_line


def id_in_scenarios(feature: Feature) -> str:
    """The use case that its scenarios' ids name. It is the header's, unless a person changed only that."""
    if any(scenario.number for scenario in feature.scenarios):
        return feature.uc_id
    values = (
        comment_at(feature.lines, scenario.id_line).value
        for scenario in feature.scenarios
        if scenario.id_line is not None
    )
    named = {
        mention.written.rpartition("-")[0]
        for value in values
        for mention in mentions(value)[:1]
        if mention.uc
    }
    return named.pop() if len(named) == 1 else feature.uc_id


def with_id(feature: Feature, uc_id: str, title: str | None = None) -> Feature:
    """Only comments change, as steps are text that was tested."""
    old = id_in_scenarios(feature)
    if old != feature.uc_id:
        editor = FeatureEditor(feature)
        editor.set_trace("id", old)
        feature = editor.read()
    feature = in_todays_format(feature)
    editor, state = FeatureEditor(feature), deepcopy(feature.state)
    typed = id_pattern(old)
    for number, line in enumerate(feature.lines):
        name = comment_at(feature.lines, number).name
        is_ours = name.startswith("@") or name == "covers" or COVERAGE_LINE.fullmatch(line)
        if is_ours and name != "@trace.title" and (new := typed.sub(lambda _old: uc_id, line)) != line:
            editor.set_line(number, new)
    if feature.value("prd").casefold() == uc_key(old)[0]:
        editor.set_trace("prd", uc_id.rpartition("-UC")[0])
    if title is not None:
        line = f"# @trace.title: {one_line(title)}"
        if "title" in feature.trace:
            editor.set_line(feature.trace["title"][0], line)
        else:
            editor.insert(editor.header_end, [line])
        state.text.add(line_fingerprint(line))
    after = editor.read()
    return with_state(after, state, {}) if state.format else after


def id_pattern(uc_id: str) -> re.Pattern[str]:
    """However it is spelt, and not as the start of a longer id."""
    ticket, number = uc_key(uc_id)
    return re.compile(rf"(?<![\w.-]){re.escape(ticket)}-UC-?0*{re.escape(number)}(?![^\W_]|\.\d)", re.I)


def ledger_with_id(ledger: Ledger, uc_id: str) -> Ledger:
    return replace(ledger, rows=tuple(with_number(row, row.number, uc_id) for row in ledger.rows))
