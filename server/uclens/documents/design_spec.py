"""Reads a design spec for the screen states and interface criteria that scenarios can cover."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from uclens.base.ids import Mention, leading_mention, mentions, text_fingerprint
from uclens.base.markdown import Line, read_markdown
from uclens.base.text import fold, label
from uclens.documents.labels import read_metadata, status_of, version_of

_SCREEN = re.compile(r"(?:screen|man hinh|man) ?(\d{1,3})[a-z]?\b")
_DEFAULT = re.compile(r"S\d+:(?:default|mac-dinh)")
_STATES = re.compile(r"(?:screen |ui |cac )?(?:states?\b|trang thai)")
_VISUAL = re.compile(r"\b(?:figma|contrast|colou?rs?|pixel|typography|tương phản|màu)\b", re.I)
_ACTION = re.compile(
    r"\b(?:choos|select|pick|click|tap|press|chọn|bấm|nhấn|nhấp|chạm)(?:e|e?s|p?ing)?\b", re.I
)
_TESTERS = re.compile(r"\b(?:po|qa|qc|product owner|tester)\b")
_NOT_APPLICABLE = re.compile(r"(?:^|\()[^\w(]*(?:n/a|khong ap dung)\b")


class DesignItem(NamedTuple):
    """A screen state or an interface criterion."""

    id: str
    """The item's id, such as `S2:loading` or `AC-UI3`."""
    text: str
    line: int
    cites: tuple[Mention, ...]


@dataclass(frozen=True, slots=True)
class DesignSpec:
    """The design of one PRD on one platform."""

    status: str
    version: str
    built_from: str
    missing_screens: tuple[str, ...]
    items: tuple[DesignItem, ...]
    defaults: tuple[DesignItem, ...]
    """Each screen's default state, which the main path shows anyway."""
    examples: frozenset[str]
    """Text fingerprints of the rows of example content that look like states.

    Features in format 1 counted these rows as states, so upgrading such a feature needs them.
    """


def read_design_spec(text: str) -> DesignSpec:
    lines = read_markdown(text).lines
    items: dict[str, DesignItem] = {}
    repeats: Counter[str] = Counter()
    missing, examples = [], set()
    screen, name, level = "", "", 0
    defining = _defining_rows(lines)
    for line in lines:
        if line.kind == "heading" and (match := _SCREEN.match(label(line.text))):
            screen, level = match[1], line.level
            name = re.split(r":|\s[–—-]\s", line.text, maxsplit=1)[-1].strip() or line.text
        elif line.kind == "heading" and line.level <= level:
            screen = name = ""
        if line.is_prose and not line.quoted and re.search(r"❌\W{0,3}missing", line.text, re.I):
            words = [cell for cell in line.cells if not cell.isdigit()]
            missing += [name] if name else words[:1]
        state = _state(line, screen, name) if _is_in_a_table_of_states(line) else None
        if state and line.number not in defining:
            examples.add(text_fingerprint(state.text))
            state = None
        if line.kind == "row" and (item := _ui_criterion(line) or state):
            repeats[item.id] += 1
            item_id = f"{item.id}-{repeats[item.id]}" if item.id in items and item.id[0] == "S" else item.id
            items.setdefault(item_id, item._replace(id=item_id))
    metadata = read_metadata(lines)
    return DesignSpec(
        status_of(metadata.get("status", "")),
        version_of(metadata.get("version", "")),
        version_of(metadata.get("built_from", "")),
        tuple(dict.fromkeys(missing)),
        tuple(item for item in items.values() if not _DEFAULT.match(item.id)),
        tuple(item for item in items.values() if _DEFAULT.match(item.id)),
        frozenset(examples),
    )


def _is_in_a_table_of_states(line: Line) -> bool:
    return line.kind == "row" and bool(_STATES.match(label(line.header[0])))


def _defining_rows(lines: tuple[Line, ...]) -> set[int]:
    """Return the line numbers of the table rows that define each screen's states.

    A table of example content may have the same header. So only a screen's tables under a heading such as
    `States` count, or, if it has no such heading, those under the first heading that has any.
    """
    tables: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    screen, heading = 0, ""
    for line in lines:
        if line.kind == "heading":
            is_a_screen = _SCREEN.match(label(line.text))
            screen, heading = (line.number, "") if is_a_screen else (screen, label(line.text))
        elif _is_in_a_table_of_states(line):
            tables[screen][heading].append(line.number)
    rows: set[int] = set()
    for by_heading in tables.values():
        named = [heading for heading in by_heading if _STATES.match(heading)]
        rows.update(*(by_heading[heading] for heading in named or list(by_heading)[:1]))
    return rows


def _state(row: Line, screen: str, name: str) -> DesignItem | None:
    slug = "-".join(re.findall(r"[a-z0-9]+", fold(row.cells[0]))[:8])
    if not (screen and slug) or any(_NOT_APPLICABLE.search(fold(cell)) for cell in row.cells):
        return None
    text = " — ".join(filter(None, (name, *row.cells)))
    return DesignItem(f"S{int(screen)}:{slug}", text, row.number, mentions(row.text))


def _ui_criterion(row: Line) -> DesignItem | None:
    mention = leading_mention(row.cells[0])
    if not mention or mention.kind != "AC-UI" or len(row.cells) < 2:
        return None
    named = (
        index for index, name in enumerate(row.header) if re.search("verif|xac nhan|nguoi kiem", fold(name))
    )
    verifier = label(row.cells[next(named, -1)].replace("(", " ")) if len(row.cells) > 2 else ""
    # `Choosing a colour changes the price` is behaviour.
    visual = _VISUAL.search(row.cells[1]) and not _ACTION.search(row.cells[1])
    if visual or (verifier and not _TESTERS.search(verifier)):
        return None
    return DesignItem(mention.id, row.cells[1], row.number, mentions(row.text)[1:])
