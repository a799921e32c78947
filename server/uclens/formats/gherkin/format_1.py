"""Format 1's fingerprints of a scenario. They had no Background, and every tag and line end counted."""

from dataclasses import replace

from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import OUR_TAGS, Feature, Scenario
from uclens.formats.gherkin.state import Record
from uclens.formats.text import clean, digest


def in_todays_terms(record: Record, scenario: Scenario, feature: Feature, said: list[str]) -> Record:
    """What matched then matches now. `said` are the scenario's name, side-effects, steps and rows."""
    if not record.content:
        return record
    covered = feature.state.covered
    content = digest("\n".join(map(_squeezed, said)))
    return replace(
        record,
        content=scenario.content if record.content == content else record.content,
        generated=scenario.block
        if record.generated in block_fingerprints(scenario, feature)
        else record.generated,
        seen={cite.id: covered[cite.id] for cite in scenario.cites if cite.id in covered},
    )


def block_fingerprints(scenario: Scenario, feature: Feature) -> set[str]:
    """Of its lines as they stand, and as they would with only our tags, on one line."""
    lines = dict(enumerate(feature.lines[scenario.first : scenario.last + 1], scenario.first))
    if scenario.version_line is not None:
        lines[scenario.version_line] = comment_at(feature.lines, scenario.version_line).value[
            len(scenario.version) :
        ]
    as_written = {
        n: line for n, line in lines.items() if n >= scenario.line or not line.lstrip().startswith("@")
    }
    ours = " ".join(tag for tag in OUR_TAGS if tag in scenario.tags)
    as_written[scenario.line] = f"{ours}\n{lines[scenario.line]}"
    texts = ("\n".join(variant.values()).split("\n") for variant in (lines, as_written))
    return {digest("\n".join(filter(None, map(_squeezed, text)))) for text in texts}


def _squeezed(text: str) -> str:
    return " ".join(clean(text).split())
