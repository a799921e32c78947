"""Upgrades what format 1 kept in a feature's comments, as the feature is read."""

import re
from dataclasses import replace

from uclens.formats.gherkin.feature import OUR_TAGS, Feature, Scenario, comment_at
from uclens.formats.gherkin.state import Record, State, number_in, pairs_in, read_record
from uclens.formats.text import clean, digest


def read_format_1_line(state: State, name: str, value: str) -> None:
    """Take in one comment of format 1's header, which had a line for each kind of fingerprint."""
    words = value.split()
    if name == "highest":
        state.highest = max(state.highest, number_in(words))
    elif name in ("context", "covered", "uncovered", "gone"):
        getattr(state, name).update(pairs_in(words))
    elif name == "text":
        state.text.update(words)
    elif name == "scenarios":
        for key, entry in pairs_in(words).items():
            if re.fullmatch(r"SC[0-9]{1,6}", key) and (record := read_record(entry)):
                state.scenarios[int(key[2:])] = record


def upgraded_record(record: Record, scenario: Scenario, feature: Feature, said: list[str]) -> Record:
    """Give a record from format 1's header today's fingerprints, so that what matched then matches now.

    `said` are the scenario's name, side-effects, steps and rows.
    """
    if not record.content:
        return record
    covered = feature.state.covered
    is_unedited = record.content == digest("\n".join(map(_squeezed, said)))
    is_untouched = record.generated in _block_fingerprints(scenario, feature)
    return replace(
        record,
        content=scenario.content if is_unedited else record.content,
        generated=scenario.block if is_untouched else record.generated,
        seen={cite.id: covered[cite.id] for cite in scenario.cites if cite.id in covered},
    )


def upgrade_flags(feature: Feature) -> None:
    """Point format 1's flags for review, which named all of a scenario's lines, at its steps."""
    for index, note in enumerate(feature.notes["review"] if feature.state.format == 1 else ()):
        for scenario in feature.scenarios:
            if note.about in {f"{scenario.id}={old}" for old in _block_fingerprints(scenario, feature)}:
                feature.notes["review"][index] = replace(note, about=scenario.flag)


def _block_fingerprints(scenario: Scenario, feature: Feature) -> set[str]:
    """Hash a scenario's lines as format 1 did: as they stand, and with only our tags, on one line."""
    lines = dict(enumerate(feature.lines[scenario.first : scenario.last + 1], scenario.first))
    if scenario.version_line is not None:
        value = comment_at(feature.lines, scenario.version_line).value
        lines[scenario.version_line] = value[len(scenario.version) :]
    as_written = {
        n: line for n, line in lines.items() if n >= scenario.line or not line.lstrip().startswith("@")
    }
    ours = " ".join(tag for tag in OUR_TAGS if tag in scenario.tags)
    as_written[scenario.line] = f"{ours}\n{lines[scenario.line]}"
    texts = ("\n".join(variant.values()).split("\n") for variant in (lines, as_written))
    return {digest("\n".join(filter(None, map(_squeezed, text)))) for text in texts}


def _squeezed(text: str) -> str:
    return " ".join(clean(text).split())
