"""Documents of the other shapes, beside and as the source of an import."""

import shutil
from pathlib import Path

import pytest

from tests.support.library import write
from uclens.documents.reader import read_document

SHAPES = Path(__file__).parents[1] / "data/shapes"
SPEC = "specs/004-bike-hire/spec.md"


def counts(path):
    document = read_document(Path(path).read_text(encoding="utf-8"))
    return [len(document.scope(use_case).criteria) for use_case in document.use_cases]


@pytest.mark.parametrize(
    "source", sorted(SHAPES.rglob("*.md")), ids=lambda path: str(path.relative_to(SHAPES))
)
def test_a_known_shape_becomes_a_prd_with_no_model(shop, uclens, source):
    assert uclens("import", source, "--output", "BIKE-1.md").code == 0
    assert counts("BIKE-1.md") == counts(source)
    assert uclens("check", "BIKE-1.md", "--strict").code == 0
    assert uclens("generate-bdd", "BIKE-1.md", "--offline").code == 0


def test_a_first_prd_tells_of_the_documents_that_it_hides_and_init_lists_them(folder, uclens):
    shutil.copytree(SHAPES / "specs", "specs")
    write(Path("README.md"), (SHAPES / "docs/story-list.md").read_text(encoding="utf-8"))
    assert "uclens.documents" not in uclens("init", "--yes").err
    assert f"offers: {SPEC}\n" in uclens("import", "rooms.docx", "--output", "ROOM-1.md", "--offline").out
    assert "needs no change" in uclens("init").out
    assert f'uclens.documents: ["{SPEC}"]' in uclens("init", "--yes").err
    assert SPEC in [prd["path"] for prd in uclens("trace", "--json").json["prds"]]
