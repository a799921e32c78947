import pytest

from tests.support.library import write
from uclens.agents.payload import full_context, slim_context
from uclens.workspace.workspace import Workspace


def project(root):
    return Workspace([root]).of_folder(root)


@pytest.mark.parametrize(
    ("name", "text", "summary"),
    [
        ("CLAUDE.md", "# Notes\n\n- Be kind", ""),
        (
            "AGENTS.md",
            "## 2. Kiến trúc\n\n- One\n  rule\n- {{RULE}}\n\n```\nA → B\n```\n\n## Next\n\nNo",
            "- A → B\n- One rule",
        ),
        (
            "CLAUDE.md",
            "## Architecture\n\n- a\n- b\n\n### Rules\n\n- c\n- d\n- e\n- f",
            "- a\n- b\n- c\n- d\n- e",
        ),
        (
            ".agent/project-context.yaml",
            "architecture: {style: Clean, layers: [A, B], key_rules: [c]}",
            "- Clean: A → B\n- c",
        ),
    ],
)
def test_the_architecture_is_at_most_five_bullets(tmp_path, name, text, summary):
    write(tmp_path / name, text)
    assert slim_context(project(tmp_path)).architecture_summary == summary


def test_only_the_full_context_holds_the_guide_and_the_meanings(shop):
    slim, full = slim_context(project(shop)).model_dump_json(), str(full_context(project(shop)))
    for words in ("release train", "before its publication date"):
        assert (words in slim, words in full) == (False, True)
