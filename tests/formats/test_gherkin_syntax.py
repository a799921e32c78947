"""Our shorter way through the official parser changes neither its tree nor its errors."""

from random import Random

from gherkin.errors import CompositeParserException
from gherkin.parser import Parser

from tests.fuzz.mutations import mutated
from tests.fuzz.samples import FEATURES
from uclens.formats.gherkin.syntax import parse
from uclens.formats.text import clean

_BETWEEN_STEPS = (
    'Feature: A\n Scenario Outline: B\n  Given a\n\n  # one\n  """\n\n  # two\n  """\n  When b\n  # three\n'
    "  | c |\n  Then d\n\n # language: vi\n @tag\n # four\n Examples:\n  | e |\n"
)


def outcome(parser, text):
    try:
        return parser(text)
    except CompositeParserException as error:
        return str(error)


def test_it_agrees_with_the_official_parser():
    random = Random(0)
    damaged = [mutated(sample, random) for sample in FEATURES * 3 + [_BETWEEN_STEPS] * 300]
    for text in [*FEATURES, _BETWEEN_STEPS, *damaged]:
        assert outcome(parse, text) == outcome(Parser().parse, clean(text))
