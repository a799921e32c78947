"""The manual's commands run, its links lead somewhere, and it lists what the product has."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from tests import reference
from tests.features.repository import seal_git
from tests.linking import library
from tests.support.messages_server import Reply
from tests.support.model_written import model_written
from tests.support.runners import with_runners
from tests.support.system import needs_git
from tests.walks import Reader
from uclens import __version__
from uclens.workspace.settings import Options

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted((ROOT / "docs").rglob("*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", read(name))


def commands(name):
    return [shlex.split(line, comments=True) for block in blocks(name, "sh") for line in block.splitlines()]


def linking_the_library(request):
    return Reply(library.answer_to(request.text, (library.REFUSES, library.FOURTEEN, library.ENDS)))


WALKS = {"docs/new-prd.md": model_written, "docs/existing-tests.md": linking_the_library, "docs/ci.md": None}
"""Each walk, and what answers for the model in it."""

SHOP = "$ cp -r examples/shop ~/shop\n$ cd ~/shop\n"
PARKING = """\
$ cp -r examples/parking ~/parking
$ cd ~/parking
$ uclens generate-bdd specs --offline --platform system
$ git init -q -b main
$ git add .
$ git commit -q -m Start
"""
EXAMPLES = {"generation": SHOP, "ids": PARKING, "diagnostics": PARKING, "release": PARKING}
"""The pages of the reference that show output, and the commands that lead to their project."""


@pytest.fixture
def reader(tmp_path, monkeypatch, service, uclens):
    seal_git(monkeypatch)
    with_runners(monkeypatch)
    return Reader(tmp_path, monkeypatch, uclens, service)


def follow_and_compare(reader, page):
    followed = reader.follow(read(page))
    if os.environ.get("UCLENS_REWRITE_WALKS"):
        (ROOT / page).write_text(followed, encoding="utf-8")
    assert read(page) == followed, "run `make reference`, and see that the page's sentences still hold"


@needs_git
@pytest.mark.parametrize("page", WALKS)
def test_a_walk_prints_what_its_page_shows(reader, service, page):
    service.respond = WALKS[page]
    follow_and_compare(reader, page)
    assert bool(service.requests) == bool(WALKS[page])


@needs_git
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_walk_in_the_reference_prints_what_its_page_shows(reader, name):
    reader.follow(f"```console\n{EXAMPLES[name]}```")
    follow_and_compare(reader, f"docs/reference/{name}.md")


def test_the_readmes_commands_run_in_order(shop, service, uclens):
    service.respond = model_written
    ours = [words for words in commands("README.md") if words[0] != "make"]
    for program, *arguments in ours:
        ran = uclens(*arguments)
        assert (program, ran.code) == ("uclens", 0), ran
    assert len(list(shop.rglob("*.feature"))) >= 5


def test_the_commands_for_manual_testing_run_in_order(shop, uclens):
    page = "docs/reference/results.md"
    assert uclens("generate-bdd", "specs", "--offline", "--yes").code == 0
    assert commands(page)
    for program, *arguments in commands(page):
        ran = uclens(*arguments)
        assert (program, ran.code) == ("uclens", 0), ran
    assert uclens("check").code == 0


def test_ci_runs_the_readmes_make_commands():
    stages = re.findall(r"(?m)^stage (\w+)$", read(".ci/run"))
    targets = {words[1] for words in commands("README.md") if words[0] == "make"}
    assert "test" in targets
    assert targets <= set(stages)


def test_the_sample_prd_is_clean(tmp_path, monkeypatch, uclens):
    monkeypatch.chdir(tmp_path)
    Path("loans.md").write_text(blocks("docs/reference/documents.md", "markdown")[0], encoding="utf-8")
    assert uclens("generate-bdd", "loans.md", "--offline", "--platform", "web").code == 0
    assert uclens("check", "--format", "json").json == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                target
            )


@pytest.mark.parametrize("name", reference.FILES)
def test_what_is_made_from_the_source_is_up_to_date(name):
    assert read(name) == reference.FILES[name](), "run `make reference`"


def test_the_changelog_opens_with_this_version():
    assert re.search(r"(?m)^## (.*)", read("CHANGELOG.md"))[1] == __version__


def test_every_setting_is_listed():
    assert [
        name for name in Options.model_fields if f"`{name}`" not in read("docs/reference/configuration.md")
    ] == []


def test_the_editors_commands_are_named_as_in_its_palette():
    manifest = json.loads(read("client-vscode/package.json"))["contributes"]
    texts = json.loads(read("client-vscode/package.nls.json"))
    hidden = {item["command"] for item in manifest["menus"]["commandPalette"] if item.get("when") == "false"}
    titles = {texts[own["title"].strip("%")] for own in manifest["commands"] if own["command"] not in hidden}
    assert [title for title in titles if title not in read("docs/reference/editors.md")] == []
    for page in (*PAGES, ROOT / "client-vscode/README.md"):
        if page.name != "CHANGELOG.md":
            assert set(re.findall(r"\*\*uclens: (.*?)\*\*", read(page))) <= titles, page


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(r"`([\w/]+\.(?:py|txt))`", read("docs/architecture.md"))
    assert named
    assert [
        name for name in named if not any((base / name).exists() for base in (ROOT, ROOT / "server/uclens"))
    ] == []
