import pytest

from tests.support.library import BORROW, HEAD, write
from tests.support.system import MAKES_LINKS, needs_links
from uclens.base.errors import InputError
from uclens.documents.reader import read_numbered
from uclens.workspace.code_index import tagged_code
from uclens.workspace.index import CONTEXT_FILE, Ignored, walk
from uclens.workspace.settings import read_settings, service_for
from uclens.workspace.workspace import Workspace

PRD = read_numbered(HEAD + BORROW)


def project(root, settings):
    write(root / CONTEXT_FILE, settings)
    return Workspace([]).of_folder(root)


@pytest.mark.parametrize(
    ("markers", "workspace", "root"),
    [
        ([f"a/{CONTEXT_FILE}", "a/b/.git"], ".", "a"),
        ([".git", "a/b/.git"], "a", "a/b"),
        ([], "a", "a"),
        ([], "z", "a/b/c"),
    ],
)
def test_the_root(tmp_path, markers, workspace, root):
    for marker in markers:
        write(tmp_path / marker, "")
    assert Workspace([tmp_path / workspace]).of(tmp_path / "a/b/c/prd.md").root == tmp_path / root


@pytest.mark.parametrize(
    ("settings", "prd", "ledger"),
    [
        ("", "specs/loans/desk/x.md", ".trace/loans/desk"),
        ("", "docs/My PRD.md", ".trace/general/My-PRD"),
        ("setup: {spec_source: hub}", "hub/specs/loans/desk/x.md", "hub/.trace/loans/desk"),
        (
            "setup: {spec_source: hub}\npaths: {trace_dir: a\\b}",
            "hub/specs/loans/desk/x.md",
            "a/b/loans/desk",
        ),
    ],
)
def test_where_a_ledger_goes(tmp_path, settings, prd, ledger):
    path = project(tmp_path, settings).ledger_path(tmp_path / prd, PRD, "LIB-4-UC1", "web")
    assert path == tmp_path / ledger / "LIB-4-UC1-web.tsv"


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ("paths: {trace_dir: ../t}", "trace_dir"),
        pytest.param("paths: {trace_dir: link/t}", "trace_dir", marks=needs_links),
        ("setup: {spec_source: ..}", "spec_source"),
    ],
)
def test_a_path_that_leads_outside_is_refused_by_its_key(tmp_path, settings, key):
    inner = project(tmp_path / "inner", settings)
    if MAKES_LINKS:
        (inner.root / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match=f"{key} .* leads outside the project"):
        inner.ledger_path(inner.root / "prd.md", PRD, "LIB-4-UC1", "web")


@pytest.mark.parametrize(
    ("platform", "found"),
    [("app", "app"), ("app-ios", "app-ios"), ("app-android", "app"), ("web", None), ("system", None)],
)
def test_the_design_spec_of_a_platform(tmp_path, platform, found):
    for name in ("app", "app-ios", "webview", "system"):
        write(tmp_path / f"design-spec/LIB-4-design-spec-{name}-loans.md", f"Status: {name}")
    design = project(tmp_path, "").design_spec(tmp_path / "prd.md", PRD, platform)
    assert (design and design[1].status) == found


@pytest.mark.parametrize(
    ("services", "path", "module"),
    [
        ("", "", "vue"),
        ("services: {pay: {path: p}}", "unrouted", "vue"),
        ("services: {Loans: {path: p, module: golang}}", "p", "golang"),
        ("services: {loans: {web: {path: w}, app: {path: a, module: flutter}}}", "a", "flutter"),
        ("services: {loans: {web: {path: w}}}", "unrouted", "vue"),
        ("services: {loans: {path: p, by_prd_slug: {desk: {app-ios: {path: d}}}}}", "d", "vue"),
        ("services: {loans: {path: p, by_prd_slug: {hall: {path: h}}}}", "p", "vue"),
    ],
)
def test_routing(services, path, module):
    service = service_for(
        read_settings("tech_stack: {module: vue}\n" + services, ""), "loans", "desk", "app-ios"
    )
    assert (service.path, service.module) == (path, module)


def test_a_walk_passes_over_what_git_ignores(tmp_path):
    write(tmp_path / ".gitignore", "bin\\\n[z-a]\n!\nout/\n*.gen.py\n")
    write(tmp_path / "src/.gitignore", "!kept.gen.py")
    for name in (
        "a.py",
        "b.gen.py",
        "out/c.py",
        "node_modules/d.py",
        ".venv/e.py",
        "src/kept.gen.py",
        "f.md",
    ):
        write(tmp_path / name, "# @trace.implements=LIB-4-UC1-SC1")
    assert [path.name for path in walk(tmp_path, Ignored(tmp_path), (".py",))] == ["a.py", "kept.gen.py"]
    assert [path.name for path, _tag in tagged_code(tmp_path)] == ["a.py", "kept.gen.py"]
