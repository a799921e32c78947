"""Reads a text as a `Document`: detects its shape, and refuses one that is too large or has a merge conflict.

It also tells from a file's path whether the file is likely to hold requirements.
"""

import re
from itertools import islice
from pathlib import PurePosixPath

from uclens.base.conflicts import conflict_message
from uclens.base.i18n import _
from uclens.base.ids import MAX_IDS_IN_RANGES, too_many_ids
from uclens.base.text import digest, fold, with_lf
from uclens.documents.changes import change_at
from uclens.documents.chunk import Chunks
from uclens.documents.chunk_cache import ChunkCache
from uclens.documents.document import Document, Refusal
from uclens.documents.labels import block_named
from uclens.documents.outline import Outline, read_outline
from uclens.documents.shapes import requirement_list, sdd, story_list
from uclens.documents.shapes.page import Page, Stories
from uclens.documents.shapes.stories import document_of
from uclens.documents.shapes.tools import SHAPES, Shape
from uclens.documents.use_case_heading import lacks_a_space

MAX_BYTES = 5_000_000
MAX_USE_CASES = 1000
_MOST_HEADINGS = 3 * MAX_USE_CASES
"""The number of use case headings at which reading stops early.

It is well over the limit, since some headings only refer to a use case.
"""
_SAYS_NOTHING = ("", "doc", "docs", "documentation", "spec", "specs", "requirements", "planning-artifacts")
_LONGEST_TICKET = 32
_ABOUT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:readme|change-?log|changes|history|contributing|claude|agents|todo|roadmap)(?:[.-]\w{2})?\.\w+$"
    r"|templates?(?![a-z])[^/]*$|(?:^|/)(?:templates?|archived?|examples?|samples?)/",
    re.I,
)
# Each tool keeps plans, tasks and copies of its stories beside the one file that counts.
_OF_A_TOOL = re.compile(
    r"(?:^|/)(?:\.kiro|openspec|_?bmad[\w-]*|specs/\d{3}-[^/]+)/|(?:^|/)stories/\d+[.-]\d", re.I
)
_BUILDS_ON_REQUIREMENTS = re.compile(
    r"(?<![a-z])(?:architecture|design|adrs?|plans?|tasks?|tests?|testing|reports?|review|status|trace\w*)(?![a-z])"
    r"[^/]*(?:/[^/]*)?$",
    re.I,
)
_CODE_BLOCK = re.compile(
    r"^ {0,3}(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?P<end>\n {0,3}(?P=fence)|\Z)", re.M
)
_SIGNS = (
    r"[^\w\n]{0,8}(?:prd[\W_]{0,3}id|m[aã]\W{0,2}prd)",
    r" {0,3}#.{0,120}?(?<![^\W_])uc[ _-]?[\d:]",
    r"#.{0,120}?(?:story|requirement|use.?case|ca sử dụng|câu chuyện)",
    r"#.{0,120}?\d",
)
"""Patterns for the start of a line that may show a text to be a document, the surest first."""
_PASSAGES = [re.compile(rf"^{sign}.*(?:\n.*){{0,40}}", re.I | re.M) for sign in _SIGNS]
_TOP = re.compile(r".*(?:\n.*){0,200}")
_PASSAGES_FOR_A_SIGN = 20
_LONGEST_LINE = 300


def ticket_of(path: str) -> str:
    """Make up a ticket from a file's name, and from its folder's where that says something."""
    change = change_at(path)
    file = PurePosixPath(change.ticket_path if change and change.main_spec else path)
    names = [name for name in (file.parent.name, file.stem) if name.lower() not in _SAYS_NOTHING]
    said = " ".join(names or [file.stem])
    # What looks like an id would be read as one wherever the ticket is written.
    ticket = re.sub(r"\b(?:uc|ac|br|sc)-?(?=\d)", "", "-".join(re.findall(r"[a-z0-9]+", fold(said))))
    if not ticket or len(ticket) > _LONGEST_TICKET or not fold(said).isascii():
        return f"{ticket[: _LONGEST_TICKET - 5].rstrip('-') or 'doc'}-{digest(fold(said), 4)}"
    return ticket


def is_seldom_requirements(path: str) -> bool:
    """Tell whether a path is unlikely to hold requirements, like a README, a template or a tool's plan.

    A tool's real spec, as under `.kiro/`, matches too, so callers must also check `shapes_at`.
    """
    return bool(_ABOUT_THE_PROJECT.search(path) or _OF_A_TOOL.search(path))


def only_quotes_requirements(path: str, document: Document) -> bool:
    """Tell whether a document is a mere list of requirements, in a file such as a design or a test plan."""
    if not _BUILDS_ON_REQUIREMENTS.search(path):
        return False
    return any(item.summary.role == "statement" for item in document.requirements.all)


def is_too_large(text: str) -> bool:
    return len(text) * 4 > MAX_BYTES and len(text.encode(errors="replace")) > MAX_BYTES


def too_large() -> str:
    return _("the document is larger than 5 MB; split it")


def excerpt(text: str) -> str:
    """Return a sample of a large text that is enough to tell whether it is a requirements document.

    It holds the top of the text, and the passages that start at the first matches of each of `_SIGNS`. Closed
    code blocks are left out, as they are only examples.
    """
    text = _CODE_BLOCK.sub(lambda block: "" if block["end"] else block[0], text)
    passages = list(islice(_TOP.finditer(text), 1))
    for pattern in _PASSAGES:
        passages += islice(pattern.finditer(text), _PASSAGES_FOR_A_SIGN)
    lines: list[str] = []
    done = 0
    for start, end in sorted(passage.span() for passage in passages):
        lines += [line[:_LONGEST_LINE] for line in text[max(start, done) : end].split("\n")]
        done = max(done, end)
    return "\n".join(lines)


_MAY_BE_A_PRD = re.compile(r"(?i)uc[ _-]?[\d:]|prd[\W_]{0,3}id|m[aã]\W{0,2}prd")
_MAY_HAVE_STORIES = re.compile(
    r"^#[^\n]*\d|UC|FR|REQ|^#[^\n]*(?i:requirement|behavio)|[A-Z]-\d|(?i:acceptance|criteri|flow|scenario)|[^\x00-\x7f\W]",
    re.M,
)
_MAY_BE_A_LABEL = re.compile(
    r"^[\W\d]{0,12}?(?:#+ |\*\*|__|\| ?)([^\n*|:]{2,60})|^[\W\d]{0,12}([^\n*|:]{2,60}):", re.M
)
_PLACEHOLDER = re.compile(r"^\[[^\[\]]*\](?: \(.*\))?$|\{\{|^<[^<>]*>$|^\{[^{}]*\}$")


def read_document(text: str, cache: ChunkCache | None = None, path: str = "") -> Document:
    """Read any text as a `Document`, in whichever shape it has.

    `path` is relative to the project's root. It decides which shape is tried first, and a document that names
    no ticket gets one made from it.
    """
    text, cache = with_lf(text).removeprefix("\ufeff"), cache or ChunkCache()
    if is_too_large(text):
        return _past_the_limit(text, path)
    if cache.is_empty and not (_MAY_BE_A_PRD.search(text) or _may_have_stories(text)):
        return Document(text)
    chunks = _chunks_of(text, cache)
    prd = read_numbered(text, cache, chunks)
    if prd.refusal or (prd.use_cases and not sdd.has_stories(prd)):
        return prd
    if prd.use_cases:
        return document_of(prd, chunks, prd.ticket, sdd.stories(Page(chunks, cache.latest), prd), cache)
    if _has_too_many_headings(chunks):
        chunks = list(cache.read(text))
    stories = _stories(Page(chunks, cache.latest), path) if _may_have_stories(text) else []
    if not (stories or prd.outline.malformed or change_at(path)) and requirement_list.MAY_BE_A_LIST.search(
        text
    ):
        stories = requirement_list.stories(chunks)
    if not stories:
        is_mistyped = not prd.ticket and shapes_at(path) and _has_a_glued_heading(chunks)
        return (
            Document(text, Outline(ticket=ticket_of(path)), chunks, is_foreign=True) if is_mistyped else prd
        )
    if refusal := _conflict_in(chunks) or _past_a_limit(len(stories), chunks):
        return Document(text, is_foreign=not prd.ticket, refusal=refusal)
    return document_of(prd, chunks, prd.ticket or stories[0][1].ticket or ticket_of(path), stories, cache)


def read_numbered(text: str, cache: ChunkCache | None = None, chunks: Chunks | None = None) -> Document:
    """Read a text as a plain PRD, with only the use cases and requirements that have ids like `UC1` or `AC1`.

    Unlike `read_document`, this tries no other shape and numbers no criteria itself.
    """
    text, cache = with_lf(text).removeprefix("\ufeff"), cache or ChunkCache()
    read = chunks or _chunks_of(text, cache)
    outline = read_outline(read, cache.latest)
    count = MAX_USE_CASES + 1 if _has_too_many_headings(read) else len(outline.use_cases)
    if not outline.ticket or not _MAY_BE_A_PRD.search(text):
        return Document(text)
    if refusal := _past_a_limit(count, read) or _conflict_in(read):
        return Document(text, refusal=refusal)
    return Document(text, outline, read, latest=cache.latest)


def _has_a_glued_heading(chunks: Chunks) -> bool:
    return any(any(lacks_a_space(heading.line) for heading in chunk.headings) for _top, chunk in chunks)


def _may_have_stories(text: str) -> bool:
    """Tell, without parsing it, whether Markdown may have a numbered heading or a label of criteria."""
    labels = ((match[1] or match[2]).strip("_ ") for match in _MAY_BE_A_LABEL.finditer(text))
    return bool(_MAY_HAVE_STORIES.search(text)) or any(map(block_named, labels))


def _chunks_of(text: str, cache: ChunkCache) -> Chunks:
    """Read a text's chunks, and stop early in one with far more use cases than a document may have."""
    chunks, headings = [], 0
    for entry in cache.read(text):
        chunks.append(entry)
        if (headings := headings + entry[1].use_case_count) > _MOST_HEADINGS:
            break
    return chunks


def _has_too_many_headings(chunks: Chunks) -> bool:
    return sum([chunk.use_case_count for _top, chunk in chunks]) > _MOST_HEADINGS


def _past_the_limit(text: str, path: str) -> Document:
    """Return the `Document` for a text over the size limit, which is not parsed in full.

    It has a refusal if an excerpt reads as a requirements document. Other Markdown may be of any size, and
    gets none.
    """
    sample = read_document(excerpt(text), None, path)
    if sample.ticket or sample.refusal:
        return Document(text, is_foreign=sample.is_foreign, refusal=Refusal(too_large()))
    return Document(text)


def _conflict_in(chunks: Chunks) -> Refusal | None:
    markers = [top + chunk.conflict_marker for top, chunk in chunks if chunk.conflict_marker is not None]
    return Refusal(conflict_message(), markers[0]) if markers else None


def _past_a_limit(use_cases: int, chunks: Chunks) -> Refusal | None:
    if use_cases > MAX_USE_CASES:
        return Refusal(_("the document has more than 1,000 use cases; split it"))
    if sum([chunk.ids_in_ranges for _top, chunk in chunks]) > MAX_IDS_IN_RANGES:
        return Refusal(too_many_ids())
    return None


def shapes_at(path: str) -> list[Shape]:
    """List the shapes whose tools usually keep their documents at this path."""
    return [shape for shape in SHAPES if re.search(shape.usual_path, path, re.I)]


def _stories(page: Page, path: str) -> Stories:
    """Return the stories from the first reader that finds any, leaving out template placeholders.

    The readers of the shapes that are usual at `path` go first, then the story list's, then the rest. One
    of OpenSpec's changes may only remove requirements, so no other reader is tried on it.
    """
    readers = [
        *(shape.stories for shape in shapes_at(path)),
        story_list.stories,
        *(shape.stories for shape in SHAPES),
    ]
    for read in readers[:1] if change_at(path) else dict.fromkeys(readers):
        if stories := [found for found in read(page) if not _PLACEHOLDER.search(found[1].name)]:
            folder = PurePosixPath(path).parent.name.replace("-", " ").capitalize() or "Bugfix"
            return [own if own[1].name else (own[0], own[1]._replace(name=folder)) for own in stories]
    return []
