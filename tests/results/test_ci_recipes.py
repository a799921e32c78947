"""The gates of the manual, with real pytest-bdd, in a fresh clone and in one that is used again."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.features.repository import Repository, seal_git
from tests.support.command import EXAMPLE, edit
from tests.support.runners import pass_the_pages_by_hand, with_runners
from tests.support.system import needs_git

pytestmark = needs_git
DOCS = Path(__file__).parents[2] / "docs"
ONE_JOB, TWO_JOBS = (
    re.search(r"(?s)```yaml\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"))[1]
    for page in ("ci.md", "reference/release.md")
)
BREAKS = [
    lambda root: edit(root / "src/shop/cart.py", "MAX_COPIES = 5", "MAX_COPIES = 6"),
    lambda root: edit(root / "src/shop/cart.py", "MAX_COPIES = 5", "def ("),
    lambda root: [path.unlink() for path in (root / "tests").rglob("test_*.py")],
    lambda root: (root / "tests/test_unit.py").write_text(
        "def test_unit():\n    assert False\n", encoding="utf-8"
    ),
]


@pytest.fixture
def origin(shop, uclens, monkeypatch):
    """The example's one use case that has code, with its passes committed."""
    seal_git(monkeypatch)
    with_runners(monkeypatch)
    shutil.copytree(EXAMPLE.with_name("shop-cart"), shop, dirs_exist_ok=True)
    shutil.rmtree(shop / "specs/loyalty")
    prd = shop / "specs/checkout/pay/SHOP-12-pay.md"
    assert uclens("generate-bdd", prd, "--offline", "--yes").code == 0
    assert uclens("test", "--yes").code == 0
    pass_the_pages_by_hand(shop, uclens)
    for feature in shop.rglob("SHOP-12-UC[2-5]-*.feature"):
        ids = re.findall(r"(?m)^#   (\S+) →", text := feature.read_text(encoding="utf-8"))
        header = text.partition("\nFeature:")[0]
        feature.write_text(
            f"{header}# @uclens.waive: {', '.join(ids)} — later\nFeature: Later\n", encoding="utf-8"
        )
    assert uclens("sync").code == 0
    (shop / ".gitignore").write_text(
        "reports/\npytest-bdd.json\ntrace.html\n.pytest_cache/\n", encoding="utf-8"
    )
    repository = Repository(shop)
    repository.commit()
    return repository


def passes(recipe, origin, workspace, uclens, monkeypatch):
    """Runs a job, after the tests' own job if it has one, and checks its page against its result."""
    if not workspace.exists():
        origin.git("clone", ".", str(workspace))
    origin.git("-C", str(workspace), "fetch")
    origin.git("-C", str(workspace), "reset", "--hard", "origin/main")
    monkeypatch.chdir(workspace)
    codes = []
    for kind, step in re.findall(r"- (run|uses): (.*)", recipe):
        if "download-artifact" in step:
            subprocess.run(
                ["pytest", f"--junitxml={workspace}/reports/tests/junit.xml"],
                cwd=origin.root,
                capture_output=True,
                check=False,
            )
        elif step.startswith("rm "):
            shutil.rmtree("reports", ignore_errors=True)
        elif kind == "run" and not step.startswith("pip install "):
            words = [
                found
                for word in shlex.split(step)[1:]
                for found in (list(Path().glob(word)) if "*" in word else []) or [word]
            ]
            codes.append(uclens(*words).code)
    assert ("<h1>Ready to release" in Path("trace.html").read_text(encoding="utf-8")) == (not any(codes))
    return not any(codes)


@pytest.mark.parametrize("is_reused", [False, True], ids=["fresh", "reused"])
@pytest.mark.parametrize("recipe", [ONE_JOB, TWO_JOBS], ids=["one-job", "two-jobs"])
def test_a_recipe_passes_on_good_code_alone(origin, uclens, monkeypatch, tmp_path, recipe, is_reused):
    def job(number):
        return passes(recipe, origin, tmp_path / f"job-{0 if is_reused else number}", uclens, monkeypatch)

    assert job(0)
    for number, break_it in enumerate(BREAKS, 1):
        break_it(origin.root)
        origin.commit()
        assert not job(number)
        origin.git("revert", "--no-edit", "HEAD")
    assert job(len(BREAKS) + 1)
