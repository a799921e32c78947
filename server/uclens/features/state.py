"""What uclens remembers about a feature, in its `# @uclens.*` comments."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from sys import intern

from uclens.base.text import digest
from uclens.features.slim import split_state

FORMAT = 2
STATE_LINE = re.compile(
    r"\s*#\s*@uclens\.(?:format|state|prd|written|scenario|highest|context|covered|uncovered|gone|scenarios|text)\s*:"
)
"""Matches a comment that holds state. The names from `highest` on are those of format 1."""
BY_A_PERSON = "-"
_LISTS = ("covered", "uncovered", "gone")
_NUMBERS = re.compile(r"([0-9]{1,6})(?:-([0-9]{1,6}))?")
_MOST_SCENARIOS = 10_000


@dataclass(frozen=True, slots=True)
class Record:
    """What uclens remembers of a scenario from when it was last given a version."""

    version: str
    content: str
    """A fingerprint of its Background, name, steps, tables and side-effects."""
    generated: str
    """A fingerprint of all its lines as uclens wrote them, or `BY_A_PERSON`."""
    seen: Mapping[str, str] = field(default_factory=dict)
    """The fingerprint of each requirement that it covers or rests on, when it was last looked at."""
    clauses: tuple[str, ...] = ()
    """The fingerprints of the clauses that it was written for."""

    def render(self) -> str:
        pairs = _joined({**self.seen, "clauses": ",".join(self.clauses)})
        return f"# @uclens.scenario: {self.version}/{self.content}/{self.generated}{pairs}"


def read_record(value: str) -> Record | None:
    """Parse the value of an `@uclens.scenario` comment. Return None if it is damaged."""
    first, *rest = value.split() or [""]
    if first.count("/") != 2:
        return None
    version, content, generated = first.split("/")
    seen = pairs_in(rest)
    clauses = _listed(seen.pop("clauses", ""))
    return Record(version, content, generated, seen, tuple(clauses))


@dataclass
class State:
    """The fingerprints that tell what changed since uclens last wrote a feature."""

    format: int = 0
    """The number of the format that the state is stored in, or 0 in a file from another tool.

    A slim feature, whose file says 3, holds the state of format 2 on fewer lines.
    """
    highest: int = 0
    context: dict[str, str] = field(default_factory=dict)
    covered: dict[str, str] = field(default_factory=dict)
    """Fingerprints of the requirements that had a scenario. If one has none now, a person deleted it."""
    uncovered: dict[str, str] = field(default_factory=dict)
    """Fingerprints of the requirements that had no scenario."""
    gone: dict[str, str] = field(default_factory=dict)
    """Fingerprints of the requirements that left the PRD but that a person's line still names.

    They are kept in case their ids are reused.
    """
    open_clauses: set[str] = field(default_factory=set)
    """Fingerprints of the clauses that never had a scenario. If another has none, a person deleted it."""
    scenarios: dict[int, Record] = field(default_factory=dict)
    text: set[str] = field(default_factory=set)
    """Fingerprints of the other lines that uclens wrote, and so may rewrite."""

    def copy(self) -> "State":
        """Give a state that can be changed without changing this one."""
        return State(**{name: copy(value) for name, value in vars(self).items()})

    def requirements(self) -> dict[str, str]:
        """Return the fingerprint of every requirement that is remembered, by its id."""
        return self.gone | self.uncovered | self.covered

    def wrote(self, line: str) -> bool:
        """Tell whether uclens wrote a line that is not part of a scenario, and so may rewrite it."""
        return line_fingerprint(line) in self.text or _exact_fingerprint(line) in self.text

    def forget(self, line: str) -> None:
        """Forget that uclens wrote a line."""
        self.text -= {line_fingerprint(line), _exact_fingerprint(line)}

    def read(self, name: str, value: str) -> None:
        """Take in one comment of the header. A damaged entry is forgotten."""
        words = value.split()
        if name == "format":
            self.format = number_in(words)
        elif name == "prd":
            self._read_prd(pairs_in(words))
        elif name == "written":
            self._read_written(pairs_in(words))
        elif name == "state":
            pairs = pairs_in(split_state(value)[1])
            self._read_written({key: pairs.pop(key, "") for key in ("highest", "scenarios", "lines")})
            self._read_prd(pairs)

    def _read_prd(self, pairs: dict[str, str]) -> None:
        self.open_clauses.update(_listed(pairs.pop("open", "")))
        for key in _listed(pairs.pop("covered", "")):
            self.covered.setdefault(key, "")
        for key, value in pairs.items():
            kind, colon, item_id = key.partition(":")
            if colon and kind in _LISTS:
                getattr(self, kind)[item_id] = value
            else:
                self.context[key] = value

    def _read_written(self, pairs: dict[str, str]) -> None:
        self.highest = max(self.highest, number_in([pairs.get("highest", "")]))
        self.text.update(_listed(pairs.get("lines", "")))
        for first, last in _NUMBERS.findall(pairs.get("scenarios", "")):
            numbers = range(int(first), int(last or first) + 1)[: _MOST_SCENARIOS - len(self.scenarios)]
            # Until its own line is found, nothing shows that a scenario is as it was.
            self.scenarios |= dict.fromkeys(numbers, Record("", "", BY_A_PERSON))

    def header(self) -> list[str]:
        """Render the state as the comments of a feature's header.

        A change to one requirement leaves these lines as they are, so that two such branches merge.
        """
        with_a_scenario: set[str] = set()
        for record in self.scenarios.values():
            with_a_scenario.update(record.seen)
        alone = {key: value for key, value in self.covered.items() if key not in with_a_scenario and value}
        lists = {"covered": alone, "uncovered": self.uncovered, "gone": self.gone}
        prd = self.context | {"covered": ",".join(sorted(self.covered, key=in_order))}
        prd["open"] = ",".join(sorted(self.open_clauses))
        for kind, fingerprints in lists.items():
            prd |= {f"{kind}:{key}": fingerprints[key] for key in sorted(fingerprints, key=in_order)}
        written = {
            "highest": str(self.highest),
            "scenarios": ",".join(ranges(self.scenarios)),
            "lines": ",".join(sorted(self.text)),
        }
        return [
            f"# @uclens.format: {FORMAT}",
            f"# @uclens.prd:{_joined(prd)}",
            f"# @uclens.written:{_joined(written)}",
        ]


def in_order(item_id: str) -> tuple[str | int, ...]:
    """Return a sort key that compares the numbers in an id by value, so that BR9 comes before BR10."""
    return tuple(
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,6})", item_id))
    )


def ranges(numbers: Iterable[int]) -> list[str]:
    """Write numbers in order, with each run as a range: `1-3`, `5`."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]


def pairs_in(words: list[str]) -> dict[str, str]:
    """Parse `key=value` words into a dict. The strings are interned, as most recur in many features."""
    pairs = (word.split("=", 1) for word in words if "=" in word)
    return {intern(key): intern(value) for key, value in pairs}


def _listed(value: str) -> list[str]:
    return list(filter(None, value.split(",")))


def _joined(pairs: Mapping[str, str]) -> str:
    return "".join(f" {key}={value}" for key, value in pairs.items() if value)


def number_in(words: list[str]) -> int:
    """Read the first word as a number, or return 0 if it is none."""
    return int(words[0]) if words and re.fullmatch(r"[0-9]{1,6}", words[0]) else 0


def line_fingerprint(line: str) -> str:
    """Hash a line, ignoring its spacing and the use case prefix of rule ids, as in `SHOP-12-UC1-BR2`."""
    return _exact_fingerprint(re.sub(r"(?<![^\s,])[^\s,]{1,60}-UC[\w.]{1,20}-(?=BR)", "", line))


def _exact_fingerprint(line: str) -> str:
    return digest(" ".join(line.split()), 6)


@lru_cache(maxsize=256)  # Each row of a ledger has several, and they are nearly all alike.
def version_key(version: str) -> tuple[int, ...]:
    """Return a key for comparing versions. A spreadsheet saves 1.0 as 1, which is the same version."""
    return tuple(map(int, re.findall(r"\d{1,6}", re.sub(r"(?:\.0+)+$", "", version))))


def next_version(*versions: str) -> str:
    """Return the version after the highest of these: 1.0 → 1.1, and 1.9 → 2.0."""
    match = re.match(r"v?(\d{1,6})(?:\.(\d{1,6}))?", max(versions, key=version_key), re.I)
    major, minor = (int(match[1]), int(match[2] or 0)) if match else (1, 0)
    return f"{major + 1}.0" if minor == 9 else f"{major}.{minor + 1}"
