"""What a tag in source code sits on, in any language, judged by comments, brackets and indentation."""

import re
from dataclasses import dataclass
from pathlib import Path

from uclens.formats.code_tags import CodeTag, read_code_tags

NOT_CODE = (".md", ".markdown", ".feature", ".tsv", ".txt", ".rst", ".log")
_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*|--|;|%|<!--|\{/\*|\{-|\(\*|'(?:''|\s))")
_ANNOTATION = re.compile(r"\s*(?:@\w|\[[A-Z])")
_TYPE = re.compile(
    r"\s*(?:[\w@]+(?:\(\w+\))?\s+){0,5}?"
    r"(?:class|struct|impl|object|interface|trait|module|defmodule|enum|record|extension)\b[\s<]+(\w+)"
)
_CALLABLE = re.compile(r"""\w\s*(?:<.*>)?[(`]|=>|=\s*(?:async\s*)?\(|\bdef\s|\w\s+["']|["']\s*\{""")
_NAME = re.compile(r"\b(?!func\b|async\b)(\w+)\s*(?:<[^()]*>)?\(")

_ASSIGNED_NAME = re.compile(r"(?:(?:export|const|let|var|val|def)\s+)+(\w+)")
_TITLE = re.compile(
    r"""(?:\b(?:it|test|specify|scenario|describe|testWidgets)(?:\.\w+)*\s*\(?|\bfun)\s*"""
    r"""(?P<quote>["'`])(?P<title>(?:\\.|[^\\])*?)(?P=quote)"""
)
_IMPORT = re.compile(r"\s*(?:import|from|using|package|use|require|namespace)\b")
_VERSION = re.compile(r"@trace\.sc_version\s?[=:]\s?(\d+(?:\.\d+)*)")
_FARTHEST = 80


@dataclass(frozen=True)
class Site:
    """A tag for one scenario, and the declaration that it belongs to."""

    path: Path
    kind: str
    """`implements` or `verifies`."""
    use_case: tuple[str, str]
    scenario: int
    """0 where the tag names only the use case."""
    line: int
    """From 0: that of the declaration, or else that of the tag."""
    declaration: str
    """Empty where the tag is in no comment, or no code follows it."""
    enclosing: str
    """The line that opens the class around it."""
    stated_version: str
    """Of the scenario, if the tag gives one."""

    @property
    def version(self) -> str:
        return self.stated_version or "1.0"

    @property
    def method(self) -> str:
        found = _ASSIGNED_NAME.match(self.declaration) or _NAME.search(self.declaration)
        return found[1] if found else ""

    @property
    def title(self) -> str:
        """Of a test that is named by a string, as in `it("refuses a sixth copy", …)`."""
        found = _TITLE.search(self.declaration)
        return re.sub(r"\\(.)", r"\1", found["title"]) if found else ""

    @property
    def proves_nothing(self) -> bool:
        """Tell a test that is still to be written, or is expected to fail. Reports show some as passed."""
        return bool(re.match(r"(?:it|test)(?:\.\w+)*\.(?:todo|fail|fails|failing)\b", self.declaration))

    @property
    def is_callable(self) -> bool:
        return bool(_CALLABLE.search(self.declaration)) and not _TYPE.match(self.declaration)

    @property
    def owner(self) -> str:
        """Its class, or else its file."""
        found = _TYPE.match(self.enclosing) or _TYPE.match(self.declaration)
        return found[1] if found else self.path.stem

    def is_named(self, entry_point: str) -> bool:
        """Whether `Class.method` is what the tag sits on. Outside a class, the file's name stands in."""
        owner, _dot, method = entry_point.rpartition(".")
        if not (owner and _has_word(self.declaration, method)):
            return False
        if self.enclosing:
            return _has_word(self.enclosing, owner.rpartition(".")[2])
        # Go names the type in the declaration itself.
        receiver = self.declaration.partition(method)[0]
        return owner == self.path.stem or (receiver.startswith("func (") and _has_word(receiver, owner))


def _has_word(text: str, word: str) -> bool:
    return bool(word and re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text))


def read_sites(path: Path, text: str) -> list[Site]:
    tags = [] if path.suffix.lower() in NOT_CODE else read_code_tags(text)
    lines = [line[:1000] for line in text.split("\n")] if tags else []
    return [_site(path, lines, tag) for tag in tags]


def _site(path: Path, lines: list[str], tag: CodeTag) -> Site:
    at = _declared_at(lines, tag.span.line)
    version = _VERSION.search(lines[tag.span.line], tag.span.end)
    return Site(
        path=path,
        kind=tag.kind,
        use_case=tag.use_case,
        scenario=tag.scenario or 0,
        line=tag.span.line if at is None else at,
        declaration="" if at is None else _whole(lines, at),
        enclosing="" if at is None else _enclosing(lines, at),
        stated_version=version[1] if version else "",
    )


def titles_in(text: str) -> set[str]:
    """List the titles of the tests, and of their blocks, in a file of source code."""
    found = (_TITLE.search(line[:1000]) for line in text.split("\n"))
    return {re.sub(r"\\(.)", r"\1", match["title"]) for match in found if match}


def tagged_names(text: str) -> set[tuple[tuple[str, str], str]]:
    """Each use case that has a tag in the text, with the name of each method that such a tag sits on."""
    lines = [line[:1000] for line in text.split("\n")]
    places = ((tag.use_case, _declared_at(lines, tag.span.line)) for tag in read_code_tags(text))
    names = ((use_case, _NAME.search(_whole(lines, at))) for use_case, at in places if at is not None)
    return {(use_case, name[1]) for use_case, name in names if name}


def _declared_at(lines: list[str], tag: int) -> int | None:
    if not _COMMENT.match(lines[tag]):
        before = "\n".join([*lines[:tag], lines[tag].partition("@trace.")[0]])
        if before.count('"""') % 2 == 0:
            return None
        above = range(tag, max(-1, tag - _FARTHEST), -1)
        return next((n for n in above if re.match(r"\s*(?:async def|def|class)\s", lines[n])), None)
    depth = 0
    for number in range(tag + 1, min(len(lines), tag + _FARTHEST)):
        line = lines[number]
        if not line.strip() or _COMMENT.match(line):
            continue
        # `@Test void pays() {` is an annotation and a declaration in one.
        if depth > 0 or (_ANNOTATION.match(line) and not re.search(r"\)[\w\s,]*\{\s*$", line)):
            code = re.sub(r'"[^"]*"|\'[^\']*\'', "", line)
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        else:
            return None if _IMPORT.match(line) else number
    return None


def _whole(lines: list[str], at: int) -> str:
    """A return type may stand on a line of its own."""
    ended = re.search(r"""[({=:;"']|\bdef\s""", lines[at])
    return " ".join(line.strip() for line in lines[at : at + (1 if ended else 2)])


def _enclosing(lines: list[str], at: int) -> str:
    indent = _indent(lines[at])
    for line in reversed(lines[:at] if indent else ()):
        if re.match(r"\s*[\w@]", line) and _indent(line) < indent:
            if _TYPE.match(line):
                return line
            indent = _indent(line)
    return ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
