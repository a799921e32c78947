"""Step definitions from model-written turns, in real runners; and the verdicts that follow from them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.codegen.stage import (
    CART,
    NEED_A_PAGE,
    UC1,
    UC2,
    column,
    conversation,
    everything_sent,
    not_passed,
    script,
)
from tests.support.authors import entry, reply
from tests.support.command import EXAMPLE, PAY, edit, feature_of, ledger_of
from tests.support.runners import pass_the_pages_by_hand, rewrite_in_javascript, use_pytest_bdd, with_runners

DEMO = EXAMPLE.with_name("shop-cart")


@pytest.fixture(autouse=True)
def _runners(features, monkeypatch):
    with_runners(monkeypatch)


def write_steps(service, uclens, runner):
    turns = conversation(f"uc1-steps-{runner}")
    script(service, *turns)
    ran = uclens("dev-gen-test", UC1, "--yes", "--verify")
    assert (ran.code, len(service.requests)) == (0, len(turns)), ran.out
    return ran


@pytest.fixture
def with_steps(shop, service, uclens, implemented):
    use_pytest_bdd(shop)
    write_steps(service, uclens, "pytest-bdd")


def requirements(uclens, verdict):
    feature = uclens("trace", PAY, "--json").json["prds"][0]["use_cases"][0]["features"][0]
    return [found["id"] for found in feature["requirements"] if found["verdict"] == verdict]


def test_pytest_bdd_runs_the_feature_itself(shop, with_steps):
    assert not_passed(shop) == NEED_A_PAGE
    assert len(list(shop.rglob("*UC1*.feature"))) == 1
    for name in (
        ".gitignore",
        ".agent/project-context.yaml",
        "tests/test_shop_12_uc1_add_a_book_to_the_cart.py",
    ):
        assert (shop / name).read_text(encoding="utf-8") == (DEMO / name).read_text(encoding="utf-8")


def test_cucumber_reuses_a_step_and_is_not_held_up_by_other_features(shop, service, uclens):
    rewrite_in_javascript(shop)
    ran = write_steps(service, uclens, "cucumber-js")
    assert "test/steps/catalogue.js:13: the catalogue lists {string} at {vnd}" in everything_sent(service)
    assert not_passed(shop) == NEED_A_PAGE
    assert "the report shows only that other scenarios did not run" in ran.out


def test_broken_code_fails_exactly_the_requirements_under_it(shop, uclens, with_steps):
    pass_the_pages_by_hand(shop, uclens)
    assert uclens("check", feature_of(shop, UC1), "--require-passing").code == 0
    edit(shop / CART, "MAX_COPIES = 5", "MAX_COPIES = 6")
    ran = uclens("test", "--yes")
    assert ran.code == 1
    assert requirements(uclens, "failing") == ["AC2", f"{UC1}-BR2"]
    assert "failing: AC2, BR2\n" in ran.out
    assert uclens("check", feature_of(shop, UC1), "--require-passing").code == 1


def test_a_changed_rule_is_out_of_date_though_its_tests_pass(shop, uclens, with_steps):
    edit(shop / PAY, "A cart holds at most 5", "A cart holds at most 6")
    assert uclens("test", "--yes").code == 0
    assert f"{UC1}-BR2" in requirements(uclens, "out-of-date")
    assert requirements(uclens, "failing") == []


def test_verifying_notices_broken_code_when_no_test_needs_writing(shop, service, uclens, with_steps):
    edit(shop / CART, "MAX_COPIES = 5", "MAX_COPIES = 6")
    service.requests.clear()
    assert uclens("dev-gen-test", UC1, "--verify").code == 1
    assert service.requests == []
    assert [key for key, result in column(shop, "dev_selftest").items() if result == "fail"] == ["SC5"]


def only_the_first_use_case(shop, service, uclens):
    shutil.rmtree(shop / "specs/loyalty")
    feature_of(shop, UC2).unlink()
    ledger_of(shop, UC2).unlink()
    text = (shop / PAY).read_text(encoding="utf-8")
    text = re.sub(r"(?s)#### SHOP-12-UC2.*?(?=\n## )", "", text)
    (shop / PAY).write_text(re.sub(r".*SHOP-12-UC[2-5].*\n", "", text), encoding="utf-8")
    script(service, reply(entry(UC1)))
    assert uclens("generate-bdd", PAY, "--yes").code == 0


def test_the_release_gate_works_as_printed(shop, service, uclens, with_steps):
    page = (Path(__file__).parents[2] / "docs/ci.md").read_text(encoding="utf-8")
    commands = re.findall(r"- run: (uclens .*)", page)

    def statuses():
        return [subprocess.run([sys.executable, "-m", *command.split()]).returncode for command in commands]

    assert statuses() == [0, 1, 0]
    only_the_first_use_case(shop, service, uclens)
    pass_the_pages_by_hand(shop, uclens)
    assert statuses() == [0, 0, 0]
    edit(shop / CART, "MAX_COPIES = 5", "MAX_COPIES = 6")
    assert statuses() == [1, 1, 0]
