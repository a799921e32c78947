"""Whatever the document, and whatever a model says of it, the PRD has the source's words and no others."""

import re
from itertools import count
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from uclens.agents.importer.assemble import assemble
from uclens.agents.importer.by_headings import file_by_headings
from uclens.agents.importer.filing import FiledRequirement, FiledUseCase, settled
from uclens.agents.importer.passages import read_passages
from uclens.agents.importer.web_page import convert_page
from uclens.base.markdown import read_markdown
from uclens.documents.checks.outline import document_diagnostics
from uclens.documents.dictionary import Dictionary
from uclens.documents.reader import read_numbered
from uclens.workspace.settings import Options, complexity

# Each @ becomes a word that stands nowhere else.
MARKDOWN = [
    "# @", "## @ @", "### UC1: @", "## UC-01 @", "#### X-9-UC2: @", "## @ (UC3)", "#UC4: @", "**UC1: @**",
    "@\n===", "## AC1: @", "## Change log", "## Notes", "## Scope", "### Acceptance criteria", "**Rules:**",
    "**Main flow**", "@ @\n@", "**AC1:** @", "BR-2: @", "Q1: @", "**Actor:** @", "**Description:**",
    "PRD ID: @", "**@**", "> @\n> - @", "- @\n  - @\n    - @", "- AC1: @\n- AC1: @", "3. @\n\n   @\n4. @",
    "- [x] @", "- # @", "-\n  @", "- - @", "---", "| @ | @ |\n|-|-|\n| @ \\| @ | @<br>@ |\n| BR1 | @ |",
    "| @ |\n|-|\n| @ | @ |", "| @ | @ |\n|-|-|",
    "| @ | @ |\n|-|-|\n| Actor | @ |\n| Main flow | 1. @<br>2. @ |", "```\n@\n# UC5: @\n```", "```\n@",
    "    @", "```\nGiven @\nThen @\n```", "<div>@</div>", "<!-- @ -->", "- @\n  ```\n  @\n  ```\n  @",
]  # fmt: skip
HTML = [
    "<h2>@</h2>", "<p>@<br>@</p>", "<p># @ *@* &lt;@&gt; ~~@~~ `@`</p>",
    "<ul><li>@<ol><li><p>@</p></li></ol></li></ul>",
    "<table><caption>@</caption><tr><th colspan=2>@</th></tr>"
    "<tr><td rowspan=3>@</td><td>@|@</td><td>@</td></tr><tr><td><pre>@|@\n@</pre></td></tr></table>",
    "<table><tr><td>@<table><tr><td>@</td><td>@</td></tr></table></td><td>@</td></tr></table>",
    "<table><tr><td>@<td>@<tr><td>@\\<td>@</table>", "<dl><dt>@</dt><dd>@</dd></dl>", "<pre>@\n```\n@</pre>",
    "<p>[@]: @</p>", "<p>&lt;!-- @</p>", "<p><b>@</b>@ <code>@</code></p>", "@",
]  # fmt: skip
SCAFFOLD = "T 1 Field Value PRD ID Use cases Shared criteria and rules See also Related AC Appendix"


def with_words(text):
    numbers = count()
    return re.sub("@", lambda _match: f"w{next(numbers)}x", text)


def marked_words(text):
    return set(re.findall(r"w\d+x", text))


def seen(markdown):
    """What a reader of the rendered page sees, and not what markup swallows."""
    return " ".join(line.text for line in read_markdown(markdown).lines)


def filings(passages):
    numbers = st.integers(0, len(passages) - 1)
    requirement = st.builds(
        FiledRequirement, st.sampled_from(["AC", "BR"]), st.lists(numbers, max_size=3).map(tuple)
    )
    use_case = st.builds(
        FiledUseCase,
        numbers,
        st.just("made up"),
        st.lists(numbers, max_size=3),
        st.lists(requirement, max_size=4),
    )
    return st.lists(use_case, min_size=1, max_size=3)


@settings(max_examples=250)
@given(st.lists(st.sampled_from(MARKDOWN), max_size=10), st.sampled_from(["\n", "\n\n"]), st.data())
def test_nothing_is_invented_dropped_or_misread(blocks, gap, data):
    source = with_words(gap.join(["@\n", *blocks]) + "\n")
    passages = read_passages(source)
    for filed in filter(None, (data.draw(filings(passages)), file_by_headings(passages))):
        text = assemble(source, passages, filed, Path("T-1.md")).text
        assert marked_words(source) == marked_words(seen(text))
        added = set(re.findall(r"[^\W_]+", text)) - set(re.findall(r"[^\W_]+", f"{source} {SCAFFOLD}"))
        assert [word for word in added if not re.fullmatch(r"(?:UC|AC|BR)\d+", word)] == []
        prd = read_numbered(text)
        assert len(prd.use_cases) == len(filed)
        meant = {item for use_case in settled(filed, passages) for item in use_case.requirements}
        assert len(prd.requirements.all) == len(meant)
        found = document_diagnostics(prd, complexity(prd, Options()), Dictionary())
        assert [diagnostic for diagnostic in found if diagnostic.code.severity == "error"] == []


def test_a_heading_without_its_space_is_quoted_and_no_fault():
    source = "Rooms\n\n#UC4: Book\n"
    text = assemble(source, read_passages(source), [FiledUseCase(0, "", [], [])], Path("T-1.md")).text
    prd = read_numbered(text)
    assert "“#UC4: Book”" in text
    found = document_diagnostics(prd, complexity(prd, Options()), Dictionary())
    assert [diagnostic for diagnostic in found if diagnostic.code.severity == "error"] == []


@given(st.lists(st.sampled_from(HTML), max_size=6))
def test_a_page_loses_no_word_on_its_way_to_markdown(blocks):
    page = with_words("".join(blocks))
    assert marked_words(seen(convert_page(page).markdown)) == marked_words(page)
