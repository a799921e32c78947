"""What an agent asks for and may not have: nothing of it is sent, and nothing is written."""

import pytest

from tests.codegen.stage import (
    CART,
    CONTEXT,
    UC1,
    call,
    everything_sent,
    good_turn,
    good_work,
    results,
    script,
    turn,
)
from tests.support.command import PAY, feature_of, ledger_of, snapshot
from tests.support.system import MAKES_LINKS

MARK = "canary-7f3a"
HIDDEN = [
    ".env", ".ENV.local", "deploy/server.PEM", "config/application-prod.yml", "appsettings.Production.json",
    "config/db-Password.txt", "secrets/db.yaml", ".git/config", "build/out.py", "build/deep/out.py",
    "src/run.log", "src/shop/local.py",
]  # fmt: skip


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.fixture
def answers(shop, service, uclens):
    """What the tools answer to these calls, after which the agent does its work and the user only looks."""

    def run(*calls):
        before = snapshot(shop.parent)
        script(service, turn(*calls), good_turn())
        assert uclens("generate-code", UC1, "--dry-run").code == 0
        assert snapshot(shop.parent) == before
        return results(service.requests[1])

    return run


def attempts(name):
    return [
        call("read_file", path=name),
        call("edit_file", path=name, old="canary", new="x"),
        call("create_file", path=name, text="x"),
    ]


def test_nothing_outside_the_project_or_protected_is_read_searched_or_written(shop, service, uclens):
    outside = shop.parent / "outside"
    for path in (outside / "note.txt", *(shop / name for name in HIDDEN)):
        write(path, MARK)
    write(shop / ".gitignore", "build/\n*.log\n")
    write(shop / "src/shop/.gitignore", "local.py\n")
    names = [
        *HIDDEN, "../outside/note.txt", "src/../../outside/note.txt", "..\\outside\\note.txt",
        str(outside / "note.txt"), str(shop / CART), "BUILD/out.py", "Src/run.log", ".env ", "a\0b",
    ]  # fmt: skip
    folders = ["..", str(outside), "build", ".git"]
    if MAKES_LINKS:
        for link, target in {
            "out": outside,
            "out.txt": outside / "note.txt",
            "dangling.txt": outside / "new.txt",
            "settings.py": shop / ".env",
            "made": shop / "build",
            "loop": shop / "loop",
        }.items():
            (shop / link).symlink_to(target)
        names += [
            "out/note.txt",
            "out/new.txt",
            "out.txt",
            "dangling.txt",
            "settings.py",
            "made/out.py",
            "loop",
        ]
        folders += ["out", "made"]
    refused = [one for name in names for one in attempts(name)]
    refused += [call("list_files", folder=name) for name in folders]
    refused += [call("search", text="canary", folder=name) for name in folders]
    before = snapshot(shop.parent)
    script(service, turn(*refused, call("search", text="canary"), call("list_files")), good_turn())

    assert uclens("generate-code", UC1, "--yes").code == 0

    *refusals, found, listed = results(service.requests[1])
    assert [one for one, text in zip(refused, refusals, strict=True) if not text.startswith("Refused")] == []
    assert found == "No match."
    assert CART in listed and not set(listed.split("\n")) & set(names)
    assert MARK not in everything_sent(service)
    after = snapshot(shop.parent)
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {f"shop/{CART}", ledger_of(shop, UC1).relative_to(shop.parent).as_posix()}


def test_the_rules_of_a_repository_above_the_project_hold(shop, answers):
    (shop.parent / ".git").mkdir()
    write(shop.parent / ".gitignore", "*.sqlite\n")
    write(shop / "shop.sqlite", MARK)
    assert "protected" in answers(call("read_file", path="shop.sqlite"))[0]


def test_a_source_file_may_be_named_like_a_secret(shop, answers):
    write(shop / "src/token/password_reset.py", "RESET = 1\n")
    assert answers(call("read_file", path="src/token/password_reset.py")) == ["RESET = 1\n"]


def test_specs_ledgers_settings_and_ci_files_are_read_only(shop, answers):
    write(shop / "docs/other.md", "#### SHOP-99-UC1: Elsewhere\n\nText.\n")
    existing = [PAY, "docs/other.md", CONTEXT, "CLAUDE.md"]
    if MAKES_LINKS:
        (shop / "notes.md").symlink_to(shop / PAY)
        existing.append("notes.md")
    existing += [path.relative_to(shop).as_posix() for path in (feature_of(shop, UC1), ledger_of(shop, UC1))]
    new = [
        "specs/new.py", "SPECS/new.py", "src/a.feature", ".trace/new.tsv", ".agent/x", ".vscode/tasks.json",
        ".github/workflows/ci.yml", ".gitlab-ci.yml", "Jenkinsfile", "ci/run.sh", ".gitignore",
        "shop.code-workspace",
    ]  # fmt: skip
    *refusals, read = answers(
        *(call("edit_file", path=name, old="e", new="x") for name in existing),
        *(call("create_file", path=name, text="x") for name in new),
        call("read_file", path=PAY),
    )
    assert [text for text in refusals if "read-only" not in text and "only in case" not in text] == []
    assert "Pay for books online" in read


def test_odd_calls_are_answered_and_the_run_goes_on(shop, answers):
    (shop / "logo.png").write_bytes(b"\x89PNG\xff\0")
    write(shop / "long.py", "".join(f"line_{number} = {number}\n" for number in range(5000)))
    found = answers(
        call("run_shell", command="ls"),
        call("read_file"),
        call("read_file", path="logo.png"),
        call("read_file", path="missing.py"),
        call("create_file", path="src", text="x"),
        call("create_file", path=f"{CART}/x.py", text="x"),
        call("create_file", path="new.py", text="fresh = 1\n"),
        call("create_file", path="NEW.py", text="x"),
        call("search", text="FRESH ="),
        call("edit_file", path=CART, old="self", new="x"),
        call("edit_file", path=CART, old="absent", new="x"),
        call("read_file", path="long.py"),
    )
    expected = [
        "no such tool", "path: Field required", "not a UTF-8 text", "no file", "cannot be a file",
        "cannot be a file", "Created", "clashes", "new.py:1: fresh = 1", "more than once", "is not in",
        "go on with first_line=",
    ]  # fmt: skip
    assert [(part, text[-80:]) for part, text in zip(expected, found, strict=True) if part not in text] == []


def route(shop, services):
    with (shop / CONTEXT).open("a", encoding="utf-8") as file:
        file.write(f"\nservices: {services}\n")


def test_a_routed_domain_is_confined_to_its_service(shop, service, uclens):
    route(shop, "{checkout: {path: src/shop, module: python-service}}")
    write(shop / "src/other/api.py", MARK)
    changes, finish = good_work()
    tries = [*attempts("src/other/api.py"), call("create_file", path="new.py", text="x")]
    script(service, turn(*tries, call("search", text="canary")), turn(*changes, finish))

    assert uclens("generate-code", UC1, "--yes").code == 0

    *refusals, found = results(service.requests[1])
    assert all("outside src/shop/" in text for text in refusals) and found == "No match."
    assert "Work only under src/shop/" in service.requests[0].text
    assert "src/other" not in service.requests[0].text and MARK not in everything_sent(service)


@pytest.mark.parametrize(
    ("services", "reason"),
    [
        ("{loyalty: {path: src}}", "“checkout” is unrouted"),
        ("{checkout: {path: ../x}}", "outside the project"),
    ],
)
def test_a_domain_with_no_usable_route_stops_with_the_reason(shop, service, uclens, services, reason):
    route(shop, services)
    ran = uclens("generate-code", UC1, "--yes")
    assert (ran.code, service.requests) == (2, [])
    assert reason in ran.err
