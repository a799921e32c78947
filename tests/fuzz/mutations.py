"""Ways to damage a sample, and to make it long."""

import re
from typing import NamedTuple

MARKS = [
    *" \t\n\r\0.,:;|-–—_*~`#>=<[](){}\"'\\/&@$%+?!aA019é²٣İß\u00a0\u0301\u2028\ufeff\ue000😀",
    "\n\n", "- ", "> ", "1. ", "**", "~~", "```", "<!--", "<b>", "<br>", "a ", "a-", "1.", ", ", " | ",
    "AC1 ", "BR1-200 ", "UC1-", "1e999", "-1", "9" * 30, "null", "[]", "{}", "&a ", "*a ", "? ", "\\ud800",
]  # fmt: skip
_TOKEN = re.compile(r"<[^<>\n]{1,40}>|\w+|\s+|.")


def mutated(sample, random):
    """With a few tokens or lines dropped, doubled, swapped or replaced."""
    pieces = _TOKEN.findall(sample) if random.random() < 0.7 else sample.splitlines(keepends=True)
    for _change in range(random.randint(1, 5)):
        at = random.randrange(len(pieces) + 1)
        dropped = random.choice([0, 0, 1, 1, 1, 2, 8])
        pieces[at : at + dropped] = [random.choice(random.choice([MARKS, MARKS, pieces or MARKS, [""]]))]
    return "".join(pieces)


class Run(NamedTuple):
    """A text with a place in which something is repeated."""

    before: str
    unit: str
    after: str

    def of_length(self, length):
        """`№` in the unit is a number that counts up."""
        numbers = range(length // len(self.unit))
        return self.before + "".join(self.unit.replace("№", str(number)) for number in numbers) + self.after


def run_in(sample, random):
    """What is repeated is a mark, or the tokens or lines that stand there."""
    by_line = random.random() < 0.25
    pieces = sample.splitlines(keepends=True) if by_line else _TOKEN.findall(sample)
    at = random.randrange(len(pieces))
    unit = "".join(pieces[at : at + random.randint(1, 4)])
    if random.random() < 0.4:
        unit = re.sub(r"\d+", "№", unit)
    if not by_line and random.random() < 0.5:
        unit = "".join(random.choices(MARKS, k=random.choice([1, 1, 2])))
    return Run("".join(pieces[:at]), unit, random.choice(["", "", "!", "\n"]) + "".join(pieces[at:]))
