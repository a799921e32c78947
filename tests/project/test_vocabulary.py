"""The steps that a project has in its features and its code."""

import os
import unicodedata

import pytest

from tests.support.system import needs_links
from uclens.features.vocabulary import KINDS
from uclens.workspace.vocabulary import project_vocabulary
from uclens.workspace.workspace import Workspace

WHOLE = '''\
Feature: Cart
  When this line is a description, it is no step.

  Background:
    Given the shop is open
    And it lists:
      | title |
      | A     |

  @happy @draft
  Scenario: Drafted
    Given the words of a PRD

  Scenario Outline: Written
    When she adds <count> of "<title>"
    # And a comment
    But she writes:
      """
      Then a doc string is text
      ```
      Scenario: and so is this
      """
    Then TODO: the outcome
    * it costs 250,000 VND

    Examples:
      | count | title |
      | 1     | A     |
'''


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".git").mkdir()
    return Workspace([tmp_path]).of_folder(tmp_path)


def write(project, name, text):
    path = project.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def feature(*steps):
    return "Feature: F\n  Scenario: S\n" + "".join(f"    {step}\n" for step in steps)


def lines(project, platform="web"):
    vocabulary = project_vocabulary(project, platform)
    return [step.line for kind in KINDS for step in vocabulary.of_kind(kind)]


def settle(project):
    """As if all was written long ago, so that it is remembered."""
    for path in (project.root, *project.root.rglob("*")):
        os.utime(path, (1000, 1000))
    lines(project)


def test_the_steps_of_a_feature(project):
    write(project, "cart.feature", WHOLE)
    assert lines(project) == [
        "Given it lists: [table]",
        "Given the shop is open",
        "When she adds {number} of {string}",
        "When she writes: [doc string]",
        "Then it costs {number} VND",
    ]


def test_vietnamese_keywords_in_a_file_as_windows_saves_it(project):
    text = (
        "# language: vi\nTính năng: G\nBối cảnh:\nBiết giỏ trống\nKịch bản: K\nThì có 2 dòng\nVà hết hàng\n"
    )
    write(project, "gio.feature", "\ufeff" + unicodedata.normalize("NFD", text).replace("\n", "\r\n"))
    assert lines(project) == ["Given giỏ trống", "Then có {number} dòng", "Then hết hàng"]


def test_the_platforms_own_steps_come_first_and_never_the_words_of_another(project):
    write(project, "bdd/web/a.feature", feature(*["Given a big cart"] * 3, 'When she clicks "Pay"'))
    write(project, "b.feature", "# @trace.platform: app-ios\n" + feature("Given a small cart"))
    write(project, "steps.js", "When('she clicks twice', f)\nWhen('she taps {string}', f)")
    assert lines(project, "app") == ["Given a small cart", "Given a big cart", "When she taps {string}"]
    assert lines(project, "system") == ["Given a big cart", "Given a small cart"]


@pytest.mark.parametrize(
    "name",
    [
        "secret/a.feature",
        "own/hidden.feature",
        "node_modules/a.feature",
        ".cache/a.feature",
        "inner/a.feature",
    ],
)
def test_ignored_files_and_other_projects_are_not_read(project, name):
    write(project, ".gitignore", "secret/\n")
    write(project, "own/.gitignore", "hidden.*\n")
    write(project, "inner/.agent/project-context.yaml", "")
    write(project, name, feature("Given a secret"))
    write(project, name.replace(".feature", ".py"), '@given("another secret")')
    assert lines(project) == []


@needs_links
def test_a_link_and_an_unreadable_file_are_skipped(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "a.feature").write_text(feature("Given a secret"), encoding="utf-8")
    (project.root / "link.feature").symlink_to(outside / "a.feature")
    (project.root / "linked").symlink_to(outside)
    (project.root / "utf16.feature").write_text(feature("Given é"), encoding="utf-16")
    write(project, "good.feature", feature("Given a cart"))
    assert lines(project) == ["Given a cart"]


def test_it_is_remembered_while_no_step_changes(project):
    write(project, "a/a.feature", feature("Given a cart"))
    first = project_vocabulary(project, "web")
    write(project, "a/code.py", "x = 1")
    assert project_vocabulary(project, "web") is first


def test_it_follows_new_changed_and_deleted_files(project):
    path = write(project, "a/b/a.feature", feature("Given a cart"))
    settle(project)
    write(project, "a/b/steps.py", '@when("she pays")')
    assert lines(project) == ["Given a cart", "When she pays"]
    settle(project)
    path.write_text(feature("Given a card"), encoding="utf-8")
    assert lines(project) == ["Given a card", "When she pays"]
    path.unlink()
    assert lines(project) == ["When she pays"]


def test_it_follows_unsaved_edits(project):
    path = write(project, "a.feature", feature("Given a cart"))
    settle(project)
    project.workspace.open(path, feature("Given a card"))
    assert lines(project) == ["Given a card"]
    project.workspace.close(path)
    assert lines(project) == ["Given a cart"]


@pytest.mark.parametrize("rules", [".gitignore", "a/.gitignore", ".git/info/exclude"])
def test_it_follows_what_git_ignores(project, rules):
    write(project, "a/b/a.feature", feature("Given a cart"))
    write(project, ".gitignore", "")
    settle(project)
    write(project, rules, "*.feature\n")
    assert lines(project) == []
