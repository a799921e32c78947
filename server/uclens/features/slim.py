"""The comments of a slim feature, each of which stands for several of the full form.

This module knows single lines. `forms.py` converts whole features.
"""

import re
from typing import NamedTuple

SLIM_FORMAT = 3
STATE = "@uclens.state"
FOLDED_FIELDS = ("bdd_version", "prd_version", "author", "domain", "service", "module", "title")
"""The header's `@trace` fields that go into `@uclens.state`. The title is the rest of that line."""
QUESTION = "Open question: "
SIDE_EFFECTS = "Side-effects: "
CARRIED_COMMENT = "# @uclens.carried: word for word"
CARRIED = "carried"
"""Ends the record of a scenario whose steps are a criterion's own."""
SHARED = "shared:"
"""Starts a word of a record that names a rule of the whole document, whose id has no use case in front."""
NOTHING = "nothing"

SUMMARY = re.compile(
    r"[^\S\n]*#[^\S\n]*@trace\.scenario[^\S\n]*[:=][^\S\n]*+(\S+-SC\d{1,6})[^\S\n]+covers[^\S\n]*:[^\S\n]*",
    re.I,
)
"""Matches the start of a scenario's summary, which other tools read as its id with a remark after it."""
_IS_SLIM = re.compile(rf"^[^\S\n]*#[^\S\n]*@uclens\.format[^\S\n]*[:=][^\S\n]*{SLIM_FORMAT}\b", re.M | re.I)
_SIDE_EFFECTS = re.compile(r"\|\s*side-effects\s*:\s*", re.I)
_QUESTION = re.compile(r"\|\s*open question\s*:\s*", re.I)
_RULE = re.compile(r"(?P<use_case>\S+-)?BR\d[\w./=]*")
_OWNER = re.compile(r"(?:\S+\s+)??(SC([0-9]{1,6})=(\w+)\s*)")


def has_a_slim_header(text: str) -> bool:
    """Tell whether a text is a slim feature or, if it has merge conflicts, whether either side is."""
    return bool(_IS_SLIM.search(text))


class Summary(NamedTuple):
    """What a slim scenario's first comment says: `# @trace.scenario: T-UC1-SC2 covers: AC1, BR2`."""

    id: str
    covers: str
    question: str = ""
    side_effects: str | None = None

    def render(self) -> str:
        is_empty = not self.covers.partition(" #")[0]
        parts = [f"# @trace.scenario: {self.id} covers: {NOTHING if is_empty else ''}{self.covers}"]
        if self.question:
            parts.append(QUESTION + self.question)
        if self.side_effects is not None:
            parts.append(SIDE_EFFECTS + self.side_effects)
        return " | ".join(parts)

    def in_full(self, version: str, marks: list[str]) -> list[str]:
        """Render the comments that the full form has in its place. `marks` are those of the record."""
        listed, hash_sign, remark = self.covers.partition(" #")
        criteria, rules = [item.strip() for item in listed.split(",")], list[str]()
        while criteria and (rule := _RULE.fullmatch(criteria[-1])):
            is_whole = rule["use_case"] or SHARED + rule[0] in marks
            rules.insert(0, rule[0] if is_whole else f"{self.id.rpartition('-')[0]}-{rule[0]}")
            criteria.pop()
        lines = [
            f"# {QUESTION}{self.question}" if self.question else "",
            CARRIED_COMMENT if CARRIED in marks else "",
            "" if self.side_effects is None else f"# {SIDE_EFFECTS}{self.side_effects}",
            f"# Covers: {', '.join(criteria) or '—'}{hash_sign}{remark}",
            f"# @trace.scenario: {self.id}",
            f"# @trace.sc_version: {version}" if version else "",
            f"# @trace.business_rules: {', '.join(rules) or '—'}",
        ]
        return list(filter(None, lines))


def read_summary(line: str) -> Summary | None:
    """Parse a scenario's summary, or return None for any other line."""
    if not (match := SUMMARY.match(line)):
        return None
    rest, *side_effects = _SIDE_EFFECTS.split(line[match.end() :], maxsplit=1)
    covers, *question = map(str.strip, _QUESTION.split(rest, maxsplit=1))
    if covers.partition(" #")[0].lower() == NOTHING:
        covers = covers[len(NOTHING) :]
    return Summary(match[1], covers, "".join(question), side_effects[0].strip() if side_effects else None)


def marks_in(record: str) -> list[str]:
    """List the words at the end of a slim scenario's record that its summary needs to be read in full."""
    return [word for word in record.split() if word == CARRIED or word.startswith(SHARED)]


def id_comment_in(comment: str) -> str:
    """Return the part of a comment that gives a scenario its id, in either form. Empty if it gives none."""
    if match := SUMMARY.match(comment):
        return match[1]
    return comment if "@trace.scenario" in comment else ""


def split_state(value: str) -> tuple[dict[str, str], list[str]]:
    """Split the value of an `@uclens.state` comment into the header's fields and the words of the state."""
    rest, has_a_title, title = f" {value}".partition(" title=")
    fields, words = {}, []
    for word in rest.split():
        name, _equals, own = word.partition("=")
        if name in FOLDED_FIELDS:
            fields[name] = own
        else:
            words.append(word)
    return fields | ({"title": title.strip()} if has_a_title else {}), words


def state_comment(fields: dict[str, str], state_lines: list[str]) -> str:
    """Join some of the header's fields, and the values of the full form's state comments, on one line."""
    words = [f"{name}={fields[name]}" for name in FOLDED_FIELDS[:-1] if name in fields]
    for line in state_lines:
        words += line.partition(":")[2].split()
    if "title" in fields:
        words.append(f"title={fields['title']}")
    return f"# {STATE}: {' '.join(words)}"


class LinkOwner(NamedTuple):
    """The scenario that a link after the last scenario is for, as in `proves SC2=7a53a56f …`."""

    number: int
    content: str
    """The content that the scenario's record had. It tells copies apart, and survives a new number."""

    def put_into(self, value: str) -> str:
        relation, *rest = value.split(maxsplit=1) or [""]
        return " ".join(filter(None, [relation, f"SC{self.number}={self.content}", *rest]))


def split_link(value: str) -> tuple[LinkOwner | None, str]:
    """Split the value of a link's comment into the scenario that it names, if any, and the link itself."""
    if not (match := _OWNER.match(value)):
        return None, value
    return LinkOwner(int(match[2]), match[3]), value[: match.start(1)] + value[match.end() :]
