"""What a project's files say, and a plain model of what really ran. Neither uses uclens."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple


class Text(NamedTuple):
    """What a tester runs: the use case's name, and the lines of the Background and of the scenario."""

    use_case: str
    lines: tuple[str, ...]


class Case(NamedTuple):
    """A scenario, with what its rules say today."""

    text: Text
    wording: frozenset[tuple[str, int]]


class Ran(NamedTuple):
    """What a run, or a person, found. `mark` is the code of a run, and the note of a person."""

    case: Case
    outcome: str
    mark: str


@dataclass
class History:
    """What was recorded, oldest first. Runs stay on the machine, and people's results on a branch."""

    runs: list[Ran] = field(default_factory=list)
    people: list[Ran] = field(default_factory=list)
    doubtful: list[Ran] = field(default_factory=list)
    """Runs in reports that were recorded late, which uclens may have refused."""
    orphaned: set[Ran] = field(default_factory=set)
    """People's results that were typed for a scenario which was deleted before the next sync."""

    def allows_green(self, case, code, cases):
        """A pass belongs to its own use case for as long as that has the text, and after that to a copy."""
        passes = self.people + [own for own in self.runs + self.doubtful if own.mark == code]
        texts = {own.text for own in cases}
        return any(
            (own.case.text.lines, own.outcome) == (case.text.lines, "pass")
            and own.case.wording >= case.wording
            and (own.case.text == case.text or own.case.text not in texts)
            for own in passes
        )

    def has_failed(self, case, code):
        """The last word of people is a failure, or that of the tests on a recent state of the code."""
        people = [own for own in self.people if own.case.text == case.text]
        recent = list(dict.fromkeys(own.mark for own in reversed(self.runs)))[:3]
        runs = [own for own in self.runs if own.case.text == case.text and own.mark == code in recent]
        return any(
            own[-1].outcome == "fail" and own[-1] not in self.orphaned for own in (people, runs) if own
        )

    def demands_green(self, case):
        """A person passed it last, no test ever failed it, and nobody failed a copy of it."""
        people = [own for own in self.people if own.case.text == case.text]
        others = [own for own in self.people + self.runs + self.doubtful if own not in people]
        has_failed = any(own.outcome == "fail" and own.case.text.lines == case.text.lines for own in others)
        is_known = bool(people) and people[-1] not in self.orphaned
        return is_known and people[-1][:2] == (case, "pass") and not has_failed


def features(root, use_cases):
    """Without those whose use cases are gone, which no command looks after."""
    names = {use_case.name for use_case in use_cases}
    paths = sorted(root.glob("specs/**/*.feature"))
    return [path for path in paths if header_value(path.read_text(encoding="utf-8"), "title") in names]


def header_value(text, name):
    return re.search(rf"@trace\.{name}: (.*)", text)[1]


def scenario_paragraphs(text):
    return [paragraph for paragraph in text.split("\n\n") if "Scenario:" in paragraph]


def cases(root, use_cases):
    """The scenarios of synced features, by their full id."""
    found, rules = {}, {}
    for path in root.glob("specs/**/*.md"):
        for section in path.read_text(encoding="utf-8").split("## ")[1:]:
            said = re.findall(r'BR(\d+):\*\* The answer is "(\w+) v(\d+)"', section)
            rules |= {
                (section.partition(":")[0], number): (topic, int(edition)) for number, topic, edition in said
            }
    for path in features(root, use_cases):
        text = path.read_text(encoding="utf-8")
        background = tuple(re.findall(r"Given (background .*)", text))
        for paragraph in scenario_paragraphs(text):
            sc_id = header_value(paragraph, "scenario")
            assert sc_id not in found
            lines = (line.strip() for line in paragraph.strip().split("\n"))
            steps = tuple(line for line in lines if not line.startswith(("#", "@")))
            cited = re.findall(r"(?:Covers|business_rules): .*?(?:AC|BR)(\d+)", paragraph)
            wording = frozenset(rules.get((sc_id.rpartition("-SC")[0], number)) for number in cited) - {None}
            found[sc_id] = Case(Text(header_value(text, "title"), background + steps), wording)
    return found
