"""Builds a review's request. Pure: the same material always gives the same bytes."""

import re
from collections.abc import Iterator

from uclens.formats.text import clean, digest
from uclens.llm.cost import Usage
from uclens.llm.request import Request, prompt
from uclens.llm.tags import tagged
from uclens.review.material import Material, ShownFeature
from uclens.review.reply import Reply
from uclens.runs.handles import Handle
from uclens.runs.handout import Handout

_DOC_STRING = re.compile(r'"""|```')
_TOKENS_FOR_A_USE_CASE = 200
"""About one finding."""


def review_request(material: Material, fault: str = "") -> Request:
    """`fault` is why the last reply could not be read."""
    prd = material.prd
    parts = [
        tagged("prd", prd.source(0, prd.line_count)),
        *(tagged("design_spec", clean(source.content.text)) for source in material.designs),
        tagged("dictionary", "\n".join(f"{term}: {meaning}" for term, meaning in material.terms.items())),
        *(tagged("feature", _feature(shown)) for shown in material.features),
        tagged("existing_questions", "\n".join(item.finding.question for item in material.dismissed)),
        tagged("task", _task(material, fault)),
    ]
    message = {"role": "user", "content": "".join(parts).strip()}
    return Request(prompt("review", "review"), "", [message], 32_000, Reply.model_json_schema())


def review_handout(material: Material, path: str, fault: str = "") -> Handout:
    """For an outside assistant. Its reply counts while the documents and the features stay as they are."""
    prd = material.prd
    asks = digest("".join(source.content.text for source in material.sources), 10)
    handle = Handle("review", prd.ticket, "", asks, path=path)
    return Handout(handle, [use_case.id for use_case in prd.use_cases], [], review_request(material, fault))


def estimate(material: Material, model: str) -> Usage:
    output = _TOKENS_FOR_A_USE_CASE * len(material.prd.use_cases)
    return Usage(model, fresh=review_request(material).tokens, output=output)


def _task(material: Material, fault: str) -> str:
    task = f"Review {material.prd.ticket}."
    if material.features:
        task += " Then check each claim of each scenario."
    return f"{task}\nYour last reply was of no use: {fault}" if fault else task


def _feature(shown: ShownFeature) -> str:
    head = [f"# {shown.use_case.id}, on the platform {shown.platform or 'of the project'}"]
    head += [f"# {item_id} is: {text}" for item_id, text in shown.meanings.items()]
    return clean("\n".join([*head, *_gherkin(shown)]))


def _gherkin(shown: ShownFeature) -> Iterator[str]:
    """The file's own lines. Its comments give way to one for each scenario, with its id and its claims."""
    feature = shown.source.feature
    assert feature
    starts = {scenario.line: scenario for scenario in shown.scenarios}
    unchecked = (scenario for scenario in feature.scenarios if scenario.line not in starts)
    left_out = {number for scenario in unchecked for number in range(scenario.first, scenario.last + 1)}
    fence = ""
    for number, line in enumerate(feature.lines):
        text = line.strip()
        if number in left_out or not (fence or text) or (not fence and text.startswith(("#", "@"))):
            continue
        if scenario := starts.get(number):
            claims = ", ".join(shown.claims[scenario])
            yield f"\n  # {shown.id_of(scenario)} claims: {claims}"
        if (mark := _DOC_STRING.match(text)) and fence in ("", mark[0]):
            fence = "" if fence else mark[0]
        yield line.rstrip()
