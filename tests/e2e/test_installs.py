"""The two ways to install the package, each doing the main job away from the checkout."""

import os
import subprocess
import sys
import sysconfig

import pytest
from gherkin import Parser

from tests.e2e.code_server import REPOSITORY, clean_environment
from tests.e2e.example import PAY


def wheel():
    """The one that `make vsix` has just built."""
    [path] = (REPOSITORY / "client-vscode/bundled").glob("uclens-*.whl")
    return path


def last_commit():
    return f"git+{REPOSITORY.as_uri()}"


def prompts_in(folder):
    return {path.relative_to(folder) for path in folder.glob("uclens/*/prompts/*.txt")}


@pytest.mark.parametrize("source", [wheel, last_commit])
def test_an_installed_package_generates_with_its_prompts_and_in_vietnamese(source, shop, model, tmp_path):
    target = tmp_path / "installed"
    install = ["pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", target, source()]
    subprocess.run([sys.executable, "-m", *install], cwd=tmp_path, check=True, timeout=300)

    env = clean_environment(tmp_path) | {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": model.key}
    env |= {"LANGUAGE": "vi", "PYTHONPATH": os.pathsep.join([str(target), sysconfig.get_path("purelib")])}

    def python(*arguments):
        # Without `site`, the dependencies are there and the editable install's link to the checkout is not.
        command = [sys.executable, "-S", *arguments]
        done = subprocess.run(command, cwd=shop, env=env, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    imported, *search_path = python(
        "-c", "import sys, uclens; print(uclens.__file__, *sys.path, sep='\\n')"
    ).split("\n")
    assert imported == str(target / "uclens/__init__.py")
    assert str(REPOSITORY / "server") not in search_path

    said = python(target / "bin/uclens", "generate-bdd", PAY, "--yes")
    assert "Đang spawn 5 sub-agent (1 cho mỗi UC)..." in said
    written = sorted(shop.glob("specs/**/*.feature"))
    names = [Parser().parse(path.read_text(encoding="utf-8"))["feature"]["name"] for path in written]
    assert names == [
        "Add a book to the cart",
        "Apply a discount code",
        "Choose delivery",
        "Pay by card",
        "Confirm the order",
    ]
    assert len(list(shop.glob(".trace/**/*.tsv"))) == 5
    prompt = (target / "uclens/agents/scenarios/prompts/scenarios.txt").read_text(encoding="utf-8").strip()
    assert prompt
    assert [prompt in request.text for request in model.requests] == [True] * 5

    python(target / "bin/uclens", "trace", "--html", "trace.html")
    assert "Apply a discount code" in (shop / "trace.html").read_text(encoding="utf-8")
    assert prompts_in(target) == prompts_in(REPOSITORY / "server")
