import sys

import pytest

from tests.support.command import PAY, snapshot

CONTEXT = ".agent/project-context.yaml"
DICTIONARY = "specs/domain-knowledge/business-dictionary.md"
DRAFT = ("generate-bdd", "--offline", "--yes")
UCLENS = (sys.executable, "-m", "uclens")
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


def refused(uclens, shop, arguments, *words):
    before = snapshot(shop)
    ran = uclens(*arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert [word for word in words if word not in ran.err] == []
    assert snapshot(shop) == before


@pytest.mark.parametrize("command", [("plan",), DRAFT, ("trace",)], ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (PAY, None, "no such file"),
        (PAY, b"# Only a title", "no use cases"),
        (PAY, b"####SHOP-12-UC1: Pay", ":1: this use case heading is malformed"),
        (PAY, "## SHOP-12-UC1: Pay".encode("utf-16"), "not UTF-8"),
        (PAY, b"## SHOP-12-UC1: Pay\n" * 1001, "1,000 use cases"),
        (CONTEXT, b"project: [", "not valid YAML"),
        (CONTEXT, b"uclens: {max_lines: -1}", "uclens.max_lines"),
        (CONTEXT, ALIASES.encode(), "200,000 characters"),
    ],
    ids=lambda value: value[-12:] if isinstance(value, str) else "",
)
def test_a_bad_file(uclens, shop, command, name, content, cause):
    (shop / name).unlink() if content is None else (shop / name).write_bytes(content)
    refused(uclens, shop, (*command, PAY), name, cause)


@pytest.mark.parametrize(
    ("arguments", "name", "content", "cause"),
    [
        ((*DRAFT, "."), PAY, b"## SHOP-12-UC1: A\n## SHOP-12-UC01: B", ":2: SHOP-12-UC01 repeats"),
        ((*DRAFT, "."), PAY, b"####SHOP-12-UC1: Pay", "malformed"),
        ((*DRAFT, "."), DICTIONARY, b"caf\xe9", "not UTF-8"),
        ((*DRAFT, PAY, "--platform", "web"), CONTEXT, b"paths: {trace_dir: ../out}", "leads outside"),
        (("check",), CONTEXT, b"a: b: c", "not valid YAML"),
    ],
)
def test_one_bad_file_stops_the_whole_run(uclens, shop, arguments, name, content, cause):
    (shop / name).write_bytes(content)
    refused(uclens, shop, arguments, name, cause)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*DRAFT, PAY, "--uc", "UC9"), (PAY, "no use case UC9", "SHOP-12-UC5")),
        ((*DRAFT, PAY, "--platform", "tv"), ("unknown platform",)),
        ((*DRAFT, "src"), ("src: holds no PRD",)),
        (("plan", "pyproject.toml"), ("pyproject.toml: not a PRD",)),
        (("check", "nowhere"), ("nowhere: no such file",)),
        (("agent", "{", "--offline"), ("payload",)),
        (("agent", '{"_agent_mode": true, "command": "generate-bdd"}', "--offline"), ("payload", "uc_id")),
    ],
)
def test_bad_arguments(uclens, shop, arguments, words):
    refused(uclens, shop, arguments, *words)
