"""Words the links that a model found, for the person who is to accept them."""

from collections import Counter

from uclens.agents.link.agent import Found, LinkJob
from uclens.base.i18n import _

_WORST_FIRST = ("contradicts", "partly", "", "proves")


def links_in_words(jobs: list[LinkJob]) -> str:
    """Count the scenarios by what their tests do, and then list each with its tests, the worst first."""
    counts: Counter[str] = Counter()
    paragraphs = []
    for job in jobs:
        for question, found in job.found:
            counts[relation := _deciding(found)] += 1
            if found or question.scenario.links:
                title = f"{job.ref.use_case.id}-{question.scenario.id} {question.scenario.name}"
                paragraphs.append((_WORST_FIRST.index(relation), "\n".join([title, *_tests(found)])))
    tally = _(
        "Scenarios that a test proves: {proves}; proves in part: {partly}; contradicts: {contradicts}. "
        "With no test: {none}."
    ).format(
        proves=counts["proves"], partly=counts["partly"], contradicts=counts["contradicts"], none=counts[""]
    )
    effect = _("The links are a model's reading. They go in the .feature files; no code or test is changed.")
    paragraphs.sort(key=lambda paragraph: paragraph[0])
    return "\n\n".join([f"{tally}\n{effect}", *(text for _rank, text in paragraphs)])


def _deciding(found: list[Found]) -> str:
    """Give the relation that decides a scenario's verdict, or an empty one if it has no test."""
    relations = {own.link.relation for own in found}
    return next((relation for relation in ("contradicts", "proves", "partly") if relation in relations), "")


def _tests(found: list[Found]) -> list[str]:
    verbs = {"proves": _("proven by"), "partly": _("partly proven by"), "contradicts": _("contradicted by")}
    is_proven = any(own.link.relation == "proves" for own in found)
    lines = []
    for link, test, line in found:
        verb = _("also checked by") if is_proven and link.relation == "partly" else verbs[link.relation]
        lines.append(f"  {verb} {test.file.name}:{line + 1}{test.names}")
        lines += [f"      {text}" for text in (link.note, link.quote) if text]
    return lines or ["  " + _("no test was found")]
