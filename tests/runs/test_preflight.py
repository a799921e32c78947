"""What is resolved once, before any sub-agent starts."""

import asyncio
from pathlib import Path

import pytest

from tests.support.authors import tasks
from tests.support.command import LOYALTY, PAY, edit, feature_of, snapshot
from uclens.cli.terminal import Terminal
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.workspace import files
from uclens.workspace.workspace import Workspace

SETTINGS = ".agent/project-context.yaml"
DESIGN = "specs/checkout/pay/design-spec/SHOP-12-design-spec-web-pay.md"


class Answering(Terminal):
    def __init__(self):
        super().__init__()
        self.questions = []

    async def choose(self, question, choices):
        self.questions.append(question)
        return "app"

    async def confirm(self, question):
        self.questions.append(question)
        return True


def generate(shop, frontend, *uc_ids):
    return asyncio.run(generate_bdd(Workspace([shop]), [shop / PAY], BddOptions(uc_ids), frontend))


def unset_platform():
    edit(SETTINGS, "platform: web", "")
    edit(SETTINGS, '"python-service"', "N/A")


@pytest.mark.parametrize(
    ("path", "old", "new", "warning"),
    [
        (PAY, "| approved |", "| in review |", "SHOP-12 is not approved"),
        (DESIGN, "| approved |", "| draft |", "design spec of SHOP-12 is not approved"),
        (PAY, "| 1.2 |", "| 1.3 |", "was built from version 1.2, not 1.3"),
        (
            DESIGN,
            "## Screen 2: Checkout\n",
            "## Screen 2: Checkout\n\nFigma: ❌ Missing\n",
            "as missing: Checkout",
        ),
    ],
)
def test_a_warning_stops_a_run_that_cannot_ask_and_yes_accepts_it(
    shop, service, uclens, path, old, new, warning
):
    edit(path, old, new)
    before = snapshot(shop)
    stopped = uclens("generate-bdd", PAY, "--uc", "UC1")
    assert (stopped.code, service.requests, snapshot(shop)) == (2, [], before)
    assert warning in stopped.err
    accepted = uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")
    assert accepted.code == 0
    assert warning in accepted.out
    # With nothing to do there is no question, and offline neither.
    assert uclens("generate-bdd", PAY, "--uc", "UC1").code == 0
    assert uclens("generate-bdd", PAY, "--uc", "UC2", "--offline").code == 0


def test_the_platform_is_asked_first_then_all_warnings_at_once_and_neither_again(shop, service):
    unset_platform()
    edit(PAY, "| approved |", "| draft |")
    frontend = Answering()
    generate(shop, frontend, "UC1")
    platform, warnings = frontend.questions
    assert "platform" in platform
    assert all(words in warnings for words in ("not approved", "no design spec for app", "Estimate", "$"))
    generate(shop, frontend, "UC2")
    assert len(frontend.questions) == 2
    edit(PAY, "| draft |", "| rejected |")
    generate(shop, frontend, "UC3")
    assert "rejected" in frontend.questions[2]


def test_the_order_in_which_a_platform_is_settled(shop, uclens):
    def settled(*flags):
        return uclens("plan", PAY, "--json", *flags).json["payloads"][0]["active_platform"]

    assert (settled("--platform", "App"), settled()) == ("app", "web")
    edit(SETTINGS, "platform: web", "")
    assert settled() == "system"
    uclens("generate-bdd", PAY, "--uc", "UC2", "--offline", "--platform", "app")
    assert settled() == "app"
    uclens("generate-bdd", PAY, "--uc", "UC2", "--offline", "--platform", "web")
    edit(SETTINGS, '"python-service"', "N/A")
    assert settled() is None


def test_no_platform_and_no_terminal_is_exit_2_even_with_yes(shop, service, uclens):
    unset_platform()
    ran = uclens("generate-bdd", PAY, "--yes")
    assert (ran.code, service.requests) == (2, [])
    assert "--platform" in ran.err


def test_a_prd_without_metadata_has_no_guard(tmp_path, monkeypatch, service, uclens):
    monkeypatch.chdir(tmp_path)
    Path("loans.md").write_text("#### LIB-4-UC1: Borrow\n\nA reader borrows a book.\n")
    assert uclens("generate-bdd", "loans.md", "--platform", "system").code == 0
    assert Path(".trace/general/loans/LIB-4-UC1-system.tsv").exists()


def test_design_coverage_reaches_the_requests_and_the_features_from_one_reading(
    shop, service, uclens, monkeypatch
):
    reads, read_disk = [], files.read_disk
    monkeypatch.setattr(
        "uclens.workspace.workspace.read_disk", lambda path, root: reads.append(path) or read_disk(path, root)
    )
    ran = uclens("generate-bdd", PAY)
    blocks = "".join(
        path.read_text(encoding="utf-8").split("PRD COVERAGE")[1] for path in shop.glob("**/*.feature")
    )
    sent = "".join(request.text for request in service.requests)
    assert reads.count(shop / DESIGN) == 1
    for state in ("S1:loading", "S2:error", "S1:empty", "AC-UI1"):
        assert f"{state}: " in sent
        assert f"{state} → SC" in blocks
    assert "AC-UI5" not in sent + blocks
    assert "AC-UI6" not in sent + blocks
    assert "no use case of SHOP-12 covers these design items: S2:offline, AC-UI4" in ran.out


def test_system_gets_no_design_but_the_other_platforms_scenarios(shop, service, uclens):
    uclens("generate-bdd", PAY, "--uc", "UC1", "--uc", "UC2", "--offline")
    edit(feature_of(shop, "SHOP-12-UC1"), "Scenario: ", "Scenario: On the web ")
    assert uclens("generate-bdd", PAY, "--uc", "UC1", "--platform", "system").code == 0
    (request,) = service.requests
    assert "Scenario: On the web " in request.text
    assert "SHOP-12-UC2-SC1" not in request.text
    assert "<design>" not in request.text
    assert "<wireframe>" not in request.text
    clauses = [f"BR{rule}/{number}" for rule in (1, 2, 3) for number in (1, 2, 3)]
    assert tasks(request)["SHOP-12-UC1"]["Must cover"] == ["AC1", "AC2", "AC3", *clauses]


def test_a_configured_dictionary_that_is_absent_is_mentioned(shop, uclens):
    Path("specs/domain-knowledge/business-dictionary.md").unlink()
    warnings = uclens("generate-bdd", LOYALTY, "--offline", "--json").json["warnings"]
    assert "the dictionary specs/domain-knowledge/business-dictionary.md was not found" in warnings
