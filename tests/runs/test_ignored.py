"""What git ignores is not found by looking, and so is never sent."""

import pytest

from tests.support.command import LOYALTY, PAY, edit
from tests.support.library import write


def generated(ran):
    return {result["uc_id"].rpartition("-")[0] for result in ran.json["results"]}


@pytest.mark.parametrize("folder", [".", "specs"])
@pytest.mark.parametrize("pattern", ["specs/loyalty/", "/specs/loyalty/tich-diem", "SHOP-15-*.md"])
def test_a_named_folder_keeps_the_rules_above_it(shop, uclens, folder, pattern):
    write(shop / ".gitignore", pattern)
    assert generated(uclens("generate-bdd", folder, "--offline", "--json")) == {"SHOP-12"}


def test_so_does_a_folder_inside_an_ignored_one(shop, uclens):
    write(shop / ".gitignore", "specs/loyalty/")
    ran = uclens("generate-bdd", "specs/loyalty/tich-diem", "--offline")
    assert ran.code == 2
    assert "git ignores" in ran.err


def test_the_rules_of_the_repository_around_the_project_count(shop, uclens):
    (shop.parent / ".git").mkdir()
    write(shop.parent / ".gitignore", "loyalty/")
    assert generated(uclens("generate-bdd", "specs", "--offline", "--json")) == {"SHOP-12"}


def test_a_project_that_is_ignored_as_a_whole_still_works(shop, uclens):
    (shop.parent / ".git").mkdir()
    write(shop.parent / ".gitignore", "shop/")
    assert generated(uclens("generate-bdd", "specs", "--offline", "--json")) == {"SHOP-12", "SHOP-15"}


def test_a_file_that_is_named_outright_is_read(shop, uclens):
    write(shop / ".gitignore", "specs/loyalty/")
    assert generated(uclens("generate-bdd", LOYALTY, "--offline", "--json")) == {"SHOP-15"}


def test_an_ignored_guide_is_not_sent(shop, service, uclens):
    write(shop / "CLAUDE.md", "# Notes\n\nMy private remark.\n")
    write(shop / ".gitignore", "CLAUDE.md")
    uclens("generate-bdd", LOYALTY, "--yes")
    assert "private remark" not in service.requests[0].text


def test_an_ignored_design_spec_is_not_sent(shop, service, uclens):
    edit(next(shop.rglob("*design-spec-web*")), "| loading", "| private remark")
    write(shop / ".gitignore", "design-spec/")
    uclens("generate-bdd", PAY, "--yes")
    assert not any("private remark" in request.text for request in service.requests)
