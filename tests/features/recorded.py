"""What a project's files say was tested, read without uclens."""

import re
from typing import NamedTuple

from tests.support.command import rows_of


class Text(NamedTuple):
    """What a tester runs: the use case's name, and the lines of the Background and of the scenario."""

    use_case: str
    lines: tuple[str, ...]


def features(root, use_cases):
    """Without those whose use cases are gone, which no command looks after."""
    names = {use_case.name for use_case in use_cases}
    paths = sorted(root.glob("specs/**/*.feature"))
    return [path for path in paths if header_value(path.read_text(encoding="utf-8"), "title") in names]


def header_value(text, name):
    return re.search(rf"@trace\.{name}: (.*)", text)[1]


def scenario_paragraphs(text):
    return [paragraph for paragraph in text.split("\n\n") if "Scenario:" in paragraph]


def texts(root, use_cases):
    """By the scenario's full id."""
    found = {}
    for path in features(root, use_cases):
        text = path.read_text(encoding="utf-8")
        background = tuple(re.findall(r"Given (background .*)", text))
        for paragraph in scenario_paragraphs(text):
            sc_id = header_value(paragraph, "scenario")
            assert sc_id not in found
            lines = (line.strip() for line in paragraph.strip().split("\n"))
            steps = tuple(line for line in lines if not line.startswith(("#", "@")))
            found[sc_id] = Text(header_value(text, "title"), background + steps)
    return found


def rows(root):
    return [row for path in sorted(root.glob(".trace/**/*.tsv")) for row in rows_of(path).values()]


def results(root):
    """The rows that have a QC result, by its date."""
    dated = [row for row in rows(root) if row["qc_run_at"] != "—"]
    by_date = {row["qc_run_at"]: row for row in dated}
    assert len(by_date) == len(dated), "a result is in two rows"
    return by_date
