"""What uclens remembers about a feature, in its `# @uclens.*` comments."""

import re
import textwrap
from dataclasses import dataclass, field

from uclens.formats.text import digest

FORMAT = 1
STATE_LINE = re.compile(
    r"\s*#\s*@uclens\.(?:format|highest|context|covered|uncovered|gone|scenarios|text)\s*:"
)
BY_A_PERSON = "-"


@dataclass(frozen=True, slots=True)
class Record:
    """A scenario when it was last versioned."""

    version: str
    content: str
    """A fingerprint of its name, steps, tables and side-effects."""
    generated: str
    """A fingerprint of all its lines as uclens wrote them, or `BY_A_PERSON`."""


@dataclass
class State:
    """The fingerprints that tell what changed since uclens last wrote a feature."""

    format: int = 0
    """0 in a file from another tool."""
    highest: int = 0
    context: dict[str, str] = field(default_factory=dict)
    covered: dict[str, str] = field(default_factory=dict)
    """Fingerprints of the requirements that had a scenario. One that has none now lost it to a person."""
    uncovered: dict[str, str] = field(default_factory=dict)
    gone: dict[str, str] = field(default_factory=dict)
    """Of those that left the PRD but that a person's line still names, in case their ids are reused."""
    scenarios: dict[int, Record] = field(default_factory=dict)
    text: set[str] = field(default_factory=set)
    """Fingerprints of the other lines that uclens wrote, and so may rewrite."""

    def requirements(self) -> dict[str, str]:
        """The fingerprint of every requirement that is remembered."""
        return self.gone | self.uncovered | self.covered

    def wrote(self, line: str) -> bool:
        return line_fingerprint(line) in self.text

    def read(self, name: str, value: str) -> None:
        """Take in one comment. A damaged entry is forgotten, which makes its scenario a person's."""
        words = value.split()
        pairs = dict(word.split("=", 1) for word in words if "=" in word)
        number = int(words[0]) if words and re.fullmatch(r"[0-9]{1,6}", words[0]) else 0
        if name == "format":
            self.format = number or FORMAT + 1
        elif name == "highest":
            self.highest = max(self.highest, number)
        elif name in ("context", "covered", "uncovered", "gone"):
            getattr(self, name).update(pairs)
        elif name == "text":
            self.text.update(words)
        elif name == "scenarios":
            for key, entry in pairs.items():
                if re.fullmatch(r"SC[0-9]{1,6}", key) and entry.count("/") == 2:
                    self.scenarios[int(key[2:])] = Record(*entry.split("/"))

    def render(self) -> list[str]:
        records = sorted(self.scenarios.items())
        entries = {
            "format": [str(FORMAT)],
            "highest": [str(self.highest)],
            "context": [f"{key}={value}" for key, value in self.context.items()],
            "covered": [f"{key}={value}" for key, value in self.covered.items()],
            "uncovered": [f"{key}={value}" for key, value in self.uncovered.items()],
            "gone": [f"{key}={value}" for key, value in self.gone.items()],
            "scenarios": [f"SC{number}={r.version}/{r.content}/{r.generated}" for number, r in records],
            "text": sorted(self.text),
        }
        return [
            f"# @uclens.{name}: {line}"
            for name, words in entries.items()
            for line in textwrap.wrap(" ".join(words), 100, break_long_words=False, break_on_hyphens=False)
        ]


def outdated(fingerprint: str) -> str:
    """A fingerprint that still tells which requirement is meant, and that no text of it matches."""
    wording = fingerprint.partition(".")[0]
    return f"{wording}.outdated"


def line_fingerprint(line: str) -> str:
    return digest(" ".join(line.split()), 6)


def version_key(version: str) -> tuple[int, ...]:
    """For comparing. A spreadsheet saves 1.0 as 1, which is the same version."""
    return tuple(map(int, re.findall(r"\d{1,6}", re.sub(r"(?:\.0+)+$", "", version))))


def next_version(version: str) -> str:
    """1.0 → 1.1, and 1.9 → 2.0."""
    match = re.match(r"v?(\d{1,6})(?:\.(\d{1,6}))?", version, re.I)
    major, minor = (int(match[1]), int(match[2] or 0)) if match else (1, 0)
    return f"{major + 1}.0" if minor == 9 else f"{major}.{minor + 1}"
