"""Keeping comments from the official parser changes neither its tree nor its first error."""

from random import Random

from gherkin.errors import CompositeParserException
from gherkin.parser import Parser

from tests.fuzz.mutations import mutated
from tests.fuzz.samples import FEATURES
from uclens.base.text import clean, with_lf
from uclens.features.syntax import GherkinError, _parts, parse

_BETWEEN_STEPS = (
    'Feature: A\n Scenario Outline: B\n  Given a\n\n  # one\n  """\n\n  # two\n  """\n  When b\n  # three\n'
    "  | c |\n  Then d\n\n # language: vi\n @tag\n # four\n Examples:\n  | e |\n"
)
_LANGUAGES = (
    "# a\n# language: e n\n# language: vi\n# language: fr\nTính năng: A\n # b\n c\n Kịch bản: D\n  Biết e"
)


def official(text):
    """Each part with its line and steps, and the lines of the comments; or the first error's line."""
    try:
        document = Parser().parse(clean(text))
    except CompositeParserException as error:
        return error.errors[0].location["line"] - 1
    tree = document.get("feature")
    parts = [
        (part.kind, part.name, part.place, part.tags, part.steps, part.examples)
        for part in (_parts("feature", tree) if tree else ())
    ]
    return parts and (parts, [comment["location"]["line"] - 1 for comment in document["comments"]])


def ours(text, earlier=None):
    try:
        body, lines, comments = parse(text.split("\n"), earlier)
    except GherkinError as error:
        return error.line
    parts = []
    for part in body.parts:
        tags = tuple((lines[place], name) for place, name in part.tags)
        steps = part.steps._replace(places=tuple(lines[place] for place in part.steps.places))
        parts.append((part.kind, part.name, lines[part.place], tags, steps, part.examples))
    return parts and (parts, comments)


def test_it_agrees_with_the_official_parser():
    random = Random(0)
    for sample in [*FEATURES * 3, *[_BETWEEN_STEPS, _LANGUAGES] * 150]:
        earlier = parse(sample.split("\n")).body
        for text in (sample, with_lf(mutated(sample, random))):
            assert ours(text) == ours(text, earlier) == official(text), text


def test_a_body_is_parsed_once_whatever_happens_to_its_comments():
    first = parse(["Feature: A", "Scenario: B", "Given c"]).body
    assert parse(["# one", "Feature: A", "", "# two", "Scenario: B", "Given c"], first).body is first
    assert parse(["Feature: A", "Scenario: B", "Given d"], first).body.parts[1].steps.texts == (
        ("Context", "d"),
    )
