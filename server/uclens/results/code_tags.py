"""The `@trace` tags in source code: what each sits on, how it follows new ids, and what a ledger shows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from uclens.base.diagnostics import Span
from uclens.base.ids import has_too_many_ids, mentions
from uclens.base.text import indent_of
from uclens.features.ledger import Ledger, Row
from uclens.features.ledger_rows import updated

_ANY_TAG = re.compile(r"@trace\.\w+\s?[=:].*?(?=\*/|-->|$)")
_SEPARATOR = re.compile(r"[/\\]{1,2}\Z")
_PLAIN_NAME = re.compile(r"[\w.-]+")
"""A name that means the same inside any language's quotes, and outside them."""
_HOLE = "\0"
_TAG = re.compile(r"@trace\.(implements|verifies)\s?[=:]")
_NOT_CODE = (".md", ".markdown", ".feature", ".tsv", ".txt", ".rst", ".log")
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
COMMENTED_OUT_TEST = re.compile(
    r"""(?m)^[\s#/*;%-]*+(?:(?:async )?def test|class Test|func Test|@(?:Parameterized)?Test\b"""
    r"""|\[(?:Fact|Theory|Test)|(?:public )?function test"""
    r"""|(?:it|test|describe|context)(?:(?:\.\w+)*+\(| ["'].*\bdo$))"""
)
"""Matches, in comments, the first line of a test. A tag above that belongs to no test further down."""
_FARTHEST = 80


@dataclass
class FollowedCode:
    """A text whose tags and paths have been changed to the new ids and paths."""

    text: str
    left: list[int] = field(default_factory=list)
    """The lines that still have an old id or path, in a form that only a person can change."""


class MovedPaths:
    """Finds the paths of moved files in a line, whether they are full paths, partial ones or bare names."""

    def __init__(self, moves: Mapping[Path, Path], staying: Iterable[Path] = ()) -> None:
        """Index the moves, from old path to new path, by the old file name.

        `staying` lists files that did not move. Those with a moved file's name, such as the same feature on
        another platform, are indexed too, so that their paths are not rewritten.
        """
        self._by_name: dict[str, dict[Path, Path]] = defaultdict(dict)
        for old, new in moves.items():
            self._by_name[old.name][old] = new
        for path in staying:
            if path.name in self._by_name:
                self._by_name[path.name].setdefault(path, path)
        names = "|".join(map(re.escape, self._by_name)) or "(?!)"
        self.name = re.compile(rf"(?<![\w.-])(?:{names})(?![\w-]|\.\w)")

    def split(self, line: str) -> tuple[list[str], list[str], bool]:
        """Split a line at the paths of moved files.

        Return the pieces of text around the paths, the replacement for each path, and whether any path could
        not be updated.
        """
        around, paths, is_stuck, done = [], [], False, 0
        for match in self.name.finditer(line):
            above = line[max(done, match.start() - 1000) : match.start()]
            length, path = self._followed(above, match[0]) or (0, "")
            around.append(line[done : match.start() - length])
            paths.append(path or match[0])
            is_stuck, done = is_stuck or not path, match.end()
        return [*around, line[done:]], paths, is_stuck

    def _followed(self, above: str, name: str) -> tuple[int, str] | None:
        """Work out how to update a path, given its file `name` and `above`, the text before that name.

        Return how many characters to drop from the end of `above`, and the text that replaces them and the
        name. Return None if the path cannot be updated, or fits several files that need different updates.
        """
        moves = self._by_name[name]
        folders = {old: _folders_written(above, old) for old in moves}
        most = max(map(len, folders.values()))
        endings = {
            _new_ending(above, old, moves[old], folders[old]) for old in moves if len(folders[old]) == most
        }
        return endings.pop() if len(endings) == 1 else None


def _folders_written(above: str, path: Path) -> list[int]:
    """Return the offsets in `above` at which the parent folders of `path` start, the innermost first.

    `above` is the text before the file's name in a line. The list stops at the first folder that is not
    written there.
    """
    offsets: list[int] = []
    for folder in reversed(path.parts[:-1]):
        if not (separator := _SEPARATOR.search(above[-2:])):
            break
        above = above[: -len(separator[0])]
        if not above.endswith(folder) or _PLAIN_NAME.match(above.removesuffix(folder)[-1:]):
            break
        above = above.removesuffix(folder)
        offsets.append(len(above))
    return offsets


def _new_ending(above: str, old: Path, new: Path, written: list[int]) -> tuple[int, str] | None:
    """Return how many characters to drop from the end of `above`, and the new end of a moved file's path.

    `above` is the text before the file's name, and `written` comes from `_folders_written`. Return None if
    the move changes a folder that the text does not include, or if the new path would need quoting.
    """
    shared = next((len(folder.parts) for folder in old.parents if folder in new.parents), 0)
    changed_folders, parts = len(old.parts) - 1 - shared, new.parts[shared:]
    if changed_folders > len(written) or not all(map(_PLAIN_NAME.fullmatch, parts[:-1])):
        return None
    separator = _SEPARATOR.search(above[-2:])
    if parts[:-1] and not separator:
        return None
    start = written[changed_folders - 1] if changed_folders else len(above)
    return len(above) - start, (separator[0] if separator else "").join(parts)


@dataclass(frozen=True)
class CodeFollower:
    """Applies one set of new ids and paths to any number of source files."""

    paths: MovedPaths
    tickets: list[str]
    """The tickets of the old ids. A line with none of them and no moved file's name is passed over."""
    renamed: Callable[[str], str]
    """Returns a text with the new ids in place of the old."""
    in_tags: Callable[[str], str]
    """Returns a `@trace` tag with its ids updated, except for the ids that must stay as they are."""

    def follow(self, text: str, *, can_be_rewritten: bool = True) -> FollowedCode:
        """Change the ids in a text's tags, and the paths of moved files.

        A text that cannot be rewritten stays as it is, and each line that would have changed is listed in
        `left`.
        """
        if _HOLE in text or not self._may_be_named(text):
            return FollowedCode(text)
        lines, left = text.split("\n"), []
        for number, line in enumerate(lines):
            if self._may_be_named(line):
                followed, is_left = self._follow_line(line)
                lines[number] = followed if can_be_rewritten else line
                if is_left or lines[number] != followed:
                    left.append(number)
        return FollowedCode("\n".join(lines), left)

    def _may_be_named(self, text: str) -> bool:
        folded = text.casefold()
        return any(ticket.casefold() in folded for ticket in self.tickets) or bool(
            self.paths.name.search(text)
        )

    def _follow_line(self, line: str) -> tuple[str, bool]:
        """Return a line with its ids and paths updated, and whether an old id or path remains in it.

        Paths are masked while the ids are replaced, so that swapping two ids does not change a path twice.
        """
        around, paths, is_stuck = self.paths.split(line)
        holed = _HOLE.join(around)
        followed = _ANY_TAG.sub(lambda tag: self.in_tags(tag[0]), holed)
        is_left = is_stuck or followed != self.renamed(holed)
        pieces = zip(followed.split(_HOLE), [*paths, ""], strict=True)
        return "".join(text + path for text, path in pieces), is_left


@dataclass(frozen=True, slots=True)
class CodeTag:
    """One scenario or use case that a comment in source code names."""

    kind: str
    """The tag's name, which is `implements` or `verifies`."""
    use_case: tuple[str, str]
    """The ticket and the number of the use case, as `uc_key` gives them."""
    scenario: int | None
    """The scenario's number, or None where an older test names only the use case."""
    span: Span


def read_code_tags(text: str) -> list[CodeTag]:
    """List the `@trace.implements` and `@trace.verifies` tags in a text, with an entry for each id.

    Return none if the text's id ranges expand to more ids than the limit, since no person wrote such a text.
    """
    if "@trace." not in text or has_too_many_ids(text):
        return []
    tags = []
    for number, line in enumerate(text.split("\n")):
        for match in _TAG.finditer(line):
            owner = None
            for mention in mentions(line[match.end() : match.end() + 1000].split("@trace.")[0]):
                span = Span(number, match.end() + mention.start, match.end() + mention.end)
                if mention.kind == "UC" and mention.ticket:
                    tags.append(CodeTag(match[1], (mention.ticket.casefold(), mention.number), None, span))
                elif mention.kind == "SC" and mention.number.isdigit():
                    owner = (mention.ticket.casefold(), mention.uc) if mention.ticket else owner
                    if owner:
                        tags.append(CodeTag(match[1], owner, int(mention.number), span))
    return tags


@dataclass(frozen=True)
class Site:
    """A tag for one scenario, and the declaration below it as far as the text's lines tell.

    That needs no parser, and is enough for an entry point and a ledger's cells. `tagged_tests` finds the
    tests that a tag is on.
    """

    path: Path
    kind: str
    """The tag's name, which is `implements` or `verifies`."""
    use_case: tuple[str, str]
    scenario: int
    """The scenario's number, or 0 where the tag names only the use case."""
    line: int
    """The line of the declaration, or else that of the tag, counted from 0."""
    declaration: str
    """The code that the tag sits on. It is empty where the tag is in no comment, or no code follows it."""
    enclosing: str
    """The line that opens the class around the declaration, if there is one."""
    stated_version: str
    """The scenario's version, if the tag gives one."""
    tag_line: int

    @property
    def version(self) -> str:
        return self.stated_version or "1.0"

    @property
    def method(self) -> str:
        found = _ASSIGNED_NAME.match(self.declaration) or _NAME.search(self.declaration)
        return found[1] if found else ""

    @property
    def title(self) -> str:
        """The title of a test that is named by a string, as in `it("refuses a sixth copy", …)`."""
        found = _TITLE.search(self.declaration)
        return re.sub(r"\\(.)", r"\1", found["title"]) if found else ""

    @property
    def is_callable(self) -> bool:
        return bool(_CALLABLE.search(self.declaration)) and not _TYPE.match(self.declaration)

    @property
    def owner(self) -> str:
        """The name of the declaration's class, or else that of its file."""
        found = _TYPE.match(self.enclosing) or _TYPE.match(self.declaration)
        return found[1] if found else self.path.stem

    def is_named(self, entry_point: str) -> bool:
        """Tell whether the tagged declaration is `entry_point`, which has the form `Class.method`.

        For a function outside any class, `Class` is the file's name without its extension.
        """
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


def may_be_code(path: Path) -> bool:
    """Tell whether a file may be code, as any may that is no document, feature, ledger or log."""
    return path.suffix.lower() not in _NOT_CODE


def read_sites(path: Path, text: str) -> list[Site]:
    """List the tags in a source file, each with the declaration that it belongs to."""
    tags = read_code_tags(text) if may_be_code(path) else []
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
        tag_line=tag.span.line,
    )


def tagged_names(text: str) -> set[tuple[tuple[str, str], str]]:
    """Pair each use case that has a tag in the text with the name of each method that such a tag sits on."""
    names = ((site.use_case, _NAME.search(site.declaration)) for site in read_sites(Path(), text))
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
        if _COMMENT.match(line) and not line.lstrip().startswith("#[") and COMMENTED_OUT_TEST.match(line):
            return None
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
    """Return the declaration at line `at`, joined with the next line if `at` may hold only a return type."""
    ended = re.search(r"""[({=:;"']|\bdef\s""", lines[at])
    return " ".join(line.strip() for line in lines[at : at + (1 if ended else 2)])


def _enclosing(lines: list[str], at: int) -> str:
    indent = indent_of(lines[at])
    for line in reversed(lines[:at] if indent else ()):
        if re.match(r"\s*[\w@]", line) and indent_of(line) < indent:
            if _TYPE.match(line):
                return line
            indent = indent_of(line)
    return ""


class FeatureCode:
    """The tags that one use case has in the folder of its code."""

    def __init__(self, sites: Iterable[Site], *, may_be_anothers: bool = False) -> None:
        self.may_be_anothers = may_be_anothers
        """Whether the tags may be for the use case's feature on another platform, which has the same ids."""
        self._sites: dict[tuple[str, int], list[Site]] = defaultdict(list)
        for site in sites:
            self._sites[site.kind, site.scenario].append(site)

    def sites(self, kind: str, number: int) -> list[Site]:
        return self._sites.get((kind, number), [])

    def code_is_gone(self, row: Row) -> bool:
        return bool(row.get("implemented_by")) and not self._has("implements", row)

    def tests_are_gone(self, row: Row) -> bool:
        return row.get("test_count") not in ("", "0") and not self._has("verifies", row)

    def _has(self, kind: str, row: Row) -> bool:
        """Tell whether the code has a tag of this kind for a ledger row's scenario.

        A tag for the whole use case counts too, since step definitions and older tests name only the use
        case.
        """
        return bool(self.sites(kind, row.number) or self.sites(kind, 0))

    def with_what_is_there(self, row: Row) -> Row:
        """Fill in a row with the code and the tests that somebody tagged."""
        if self.may_be_anothers:
            return row
        code = self.sites("implements", row.number)
        if code and not row.get("implemented_by"):
            name = ".".join(filter(None, (code[0].owner, code[0].method)))
            row = row.changed(implemented_by=name, gen_ver=code[0].stated_version or row.get("spec_ver"))
        elif any(site.stated_version == row.get("spec_ver") for site in code):
            row = row.changed(gen_ver=row.get("spec_ver"))
        tests = {(site.path, site.line): site.owner for site in self.sites("verifies", row.number)}
        if tests and row.get("test_count") in ("", "0"):
            row = row.changed(
                test_count=str(len(tests)), test_classes=",".join(dict.fromkeys(tests.values()))
            )
        return row

    def without_what_is_gone(self, row: Row) -> Row:
        """Clear a row's cells for the code and the tests that no tag names any longer."""
        if self.code_is_gone(row):
            row = row.changed(implemented_by="", gen_ver="")
        if self.tests_are_gone(row):
            row = row.changed(test_count="", test_classes="")
        return row


def with_typed_tags(ledger: Ledger, code: FeatureCode | None, today: str) -> Ledger:
    """Return the ledger with the code and tests that `@trace` tags name filled in, for a sync to write.

    No cell is cleared, since a tag may be missing only on this branch, or by mistake.
    """
    if code is None:
        return ledger
    return updated(ledger, {row.number: code.with_what_is_there(row) for row in live_rows(ledger)}, today)


def as_in_the_repository(ledger: Ledger, code: FeatureCode | None, today: str) -> Ledger:
    """Return the ledger with its code and test cells updated to match the `@trace` tags in the code.

    Tagged code and tests are filled in, and cells whose tags no longer exist are cleared.
    """
    if code is None:
        return ledger
    rows = {row.number: code.with_what_is_there(code.without_what_is_gone(row)) for row in live_rows(ledger)}
    return updated(ledger, rows, today)


def live_rows(ledger: Ledger) -> list[Row]:
    """List a ledger's rows, less those marked `ORPHANED` because their scenario was removed."""
    return [row for row in ledger.rows if not row.is_orphaned]
