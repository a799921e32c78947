"""The example means the same however it was saved."""

import re
import shutil
import unicodedata
from pathlib import Path

import pytest

from tests.support.command import LOYALTY, PAY

PRETTIER = Path(__file__).parents[1] / "data/prettier"
LABELS = r"(?m)^(?:\| )?\*\*[^*]+\*\*|^#+ (?!SHOP|Screen \d).*|^\s*\w+:(?=\s)|^\| (?:State|ID|❌).*"
CHANGES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "nfd": lambda text: unicodedata.normalize("NFD", text),
    "no-break-spaces": lambda text: text.replace(" ", "\u00a0"),
    "trailing-spaces": lambda text: text.replace("\n", "  \n"),
    "upper-case": lambda text: re.sub(LABELS, lambda match: match[0].upper(), text),
    "lower-case": lambda text: re.sub(LABELS, lambda match: match[0].lower(), text),
}


def result(uclens):
    """Everything but line numbers, layout and letter case."""
    plans = [uclens("plan", prd, "--json", "--uc", "UC1", "--uc", "UC2").json for prd in (PAY, LOYALTY)]
    payloads = [payload for plan in plans for payload in plan["payloads"]]
    words = [
        re.findall(
            r"[^\W_]+",
            str([one[key] for key in ("context", "references", "design_coverage")])
            .replace("\\n", " ")
            .lower(),
        )
        for one in payloads
    ]
    scopes = [
        (one["uc_name"], one["acceptance_criteria"], one["business_rules"])
        for plan in plans
        for one in plan["use_cases"]
    ]
    findings = [
        (row["path"], row["code"], row["message"]) for row in uclens("check", "--format", "json").json
    ]
    return words, scopes, findings


@pytest.fixture
def expected(uclens, shop):
    """With drafted features, which a change of meaning would put out of date."""
    assert uclens("generate-bdd", ".", "--offline").code == 0
    return result(uclens)


@pytest.mark.parametrize("name", CHANGES)
def test_saved_another_way(uclens, shop, expected, name):
    for path in [*shop.glob("specs/**/*.md"), shop / ".agent/project-context.yaml"]:
        path.write_bytes(CHANGES[name](path.read_text(encoding="utf-8")).encode())
    assert result(uclens) == expected


def test_after_prettier(uclens, shop, expected):
    """When the example changes, copy these files again and run `npx prettier --write` on the copies."""
    shutil.copytree(PRETTIER, shop, dirs_exist_ok=True)
    assert result(uclens) == expected


def test_in_a_folder_with_spaces_and_accents(uclens, shop, expected, monkeypatch):
    monkeypatch.chdir(shutil.copytree(shop, shop.with_name("Nhà sách [mới]")))
    assert result(uclens) == expected
