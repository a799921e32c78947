"""What a probe's findings do to verdicts, warnings and the page, and when they end."""

import shutil
from pathlib import Path

import pytest

from tests.probing.car_park import (
    FEATURE,
    PRD,
    UC,
    behave,
    car_park,
    committed,
    configure,
    scenarios_of,
    some,
    verdicts,
)
from tests.support.command import edit
from tests.support.editor import editor_on
from tests.support.library import write

STEPS = "specs/steps/pay.py"
HOLLOW, HONEST = "    pass\n", "    assert w['fee'] == int(v), 'paid'\n"
SCENARIOS = some("A number", "An empty body") | {"Half": "Then the fee is 6\nAnd the meter reads 6"}


@pytest.fixture
def probed(root, uclens):
    car_park(root, SCENARIOS, behave(root))
    assert uclens("test", "--yes").code == 0
    ran = uclens("probe", "--yes")
    assert ran.code == 1
    return ran


def hollow(uclens):
    return verdicts(uclens)["An empty body"]


def warned(uclens):
    """The steps that `check` warns of."""
    lines = Path(FEATURE).read_text(encoding="utf-8").split("\n")
    found = uclens("check", "--format", "json").json
    return [lines[own["line"] - 1].strip() for own in found if own["code"] == "unnoticed-value"]


def test_after_a_pass_the_next_step_is_a_probe_until_there_was_one(root, uclens):
    car_park(root, some("A number"), behave(root))
    edit(STEPS, "def park", f"# @trace.verifies={UC}-SC1\n\n\ndef park")
    assert uclens("test", "--yes").out.endswith("Next: uclens probe\n")
    uclens("probe", "--yes")
    assert "Next" not in uclens("test", "--yes").out


def test_a_miss_warns_on_its_step_and_is_committed_once(probed, uclens):
    assert f"❌ {UC}-SC2 (system): An empty body — its test cannot fail" in probed.out
    assert "Probed 3 scenarios in 3 runs: 2 can fail, 1 cannot, 0 inconclusive." in probed.out
    assert verdicts(uclens) == {"A number": "passing", "An empty body": "not-covered", "Half": "passing"}
    assert warned(uclens) == ["Then the driver pays 6", "And the meter reads 6"]
    assert "wrong values for “6”" in uclens("check", "--require-passing").out

    before = committed()
    assert uclens("probe", "--yes").code == 1
    assert committed() == before

    # As in a fresh clone, whose tests pass.
    shutil.rmtree(".trace/runs")
    assert "SC2 does not pass yet" in uclens("test", "--yes").out
    assert hollow(uclens) == "not-covered"


def test_only_a_probe_that_catches_a_change_clears_a_miss(probed, uclens):
    edit(STEPS, HOLLOW, HONEST)
    edit(STEPS, "pays (?P<v>.*)", "pays (?P<v>6)")
    uclens("test", "--yes")
    assert (uclens("probe", "--yes").code, hollow(uclens)) == (1, "not-covered")

    edit(STEPS, "pays (?P<v>6)", "pays (?P<v>.*)")
    uclens("test", "--yes")
    assert hollow(uclens) == "not-covered"
    assert (uclens("probe", UC, "--yes").code, hollow(uclens)) == (0, "passing")
    assert warned(uclens) == ["And the meter reads 6"]

    # The code on which it missed is back.
    edit(STEPS, HONEST, HOLLOW)
    assert hollow(uclens) == "not-covered"


def test_a_miss_lasts_for_as_long_as_its_then_steps_do(probed, uclens):
    edit(FEATURE, "for 3 hours", "for 03 hours")
    edit(FEATURE, "An empty body\n", "An empty body\n    Given 0 more hours pass\n")
    assert uclens("test", "--yes").code == 0
    assert verdicts(uclens) == {"A number": "passing", "An empty body": "not-covered", "Half": "passing"}
    assert warned(uclens) == ["Then the driver pays 6", "And the meter reads 6"]

    edit(FEATURE, "pays 6", "pays 06")
    assert (hollow(uclens), warned(uclens)) == ("not-run", ["And the meter reads 6"])
    edit(FEATURE, "pays 06", "pays 6")
    assert hollow(uclens) == "not-covered"


def test_a_step_that_is_left_pending_has_not_run_and_keeps_its_miss(probed, uclens):
    edit(STEPS, "the driver pays", "the driver will pay")
    uclens("test", "--yes")
    ran = uclens("probe", "--yes")
    assert (ran.code, hollow(uclens), warned(uclens)) == (0, "not-run", ["And the meter reads 6"])
    assert f"pending or undefined: {UC}-SC2" in ran.out
    edit(STEPS, "the driver will pay", "the driver ?pays")
    uclens("test", "--yes")
    assert hollow(uclens) == "not-covered"


def test_a_tagged_test_that_replaces_the_steps_clears_their_miss(probed, root, uclens):
    write(root / "tests/test_fee.py", f"# @trace.verifies={UC}-SC2\ndef test_fee():\n    assert 2 * 3 == 6\n")
    configure(root, "pytest -q --junitxml=reports/out.xml")
    uclens("test", "--yes")
    assert hollow(uclens) == "not-covered"
    assert (uclens("probe", "--yes").code, hollow(uclens)) == (0, "passing")


def test_a_tag_among_the_steps_is_no_test_that_replaces_them(probed, root, uclens):
    edit(STEPS, "def park", f"# @trace.verifies={UC}-SC2\n\n\ndef park")
    configure(root, "behave specs -n Half -f json -o reports/out.json --no-skipped")
    assert f"no runner ran them from their features: {UC}-SC1, {UC}-SC2" in uclens("probe", "--yes").out
    assert hollow(uclens) == "not-covered"


def test_a_damaged_file_of_misses_shuts_the_gate(probed, uclens):
    committed()[0].write_text("<<<<<<<", encoding="utf-8")
    ran = uclens("check", "--require-passing")
    assert ran.code == 1
    assert "damaged" in ran.out


def test_the_page_tells_a_probed_pass_from_one_on_other_code(probed, uclens):
    def page():
        uclens("trace", "--html", "page.html")
        return Path("page.html").read_text(encoding="utf-8")

    assert "Shown able to fail: its test noticed 1 of 2 wrong values." in page()
    assert "by a test: 2. An optional probe confirmed that 2 of them" in uclens("trace", "--markdown").out
    edit(STEPS, "assert w['fee'] == int(v)", "assert int(v)")
    uclens("test", "--yes")
    assert "Shown able to fail" not in page()
    assert "Not probed on this code" in page()
    assert not scenarios_of(uclens)["A number"]["probe"]["able_to_fail"]


async def test_in_the_editor_it_asks_first_and_a_persons_pass_is_enough(root):
    car_park(root, SCENARIOS, behave(root))
    async with editor_on(root) as editor:
        editor.open(PRD)
        await editor.run("test", FEATURE, yes=True)
        editor.open(FEATURE)
        assert "able to fail" not in await editor.hover(PRD, "A$C1:")
        assert await editor.run("probe", FEATURE) is None
        assert "behave specs" in editor.questions[0].message

        assert len((await editor.run("probe", FEATURE, yes=True))["probes"]) == 4
        assert "Shown able to fail" in await editor.hover(PRD, "A$C1:")
        assert "passes with wrong values" in await editor.hover(FEATURE, "An e$mpty body")

        await editor.run("mark", FEATURE, scId="SC2", result="pass")
        assert "A person passed it" in await editor.hover(FEATURE, "An e$mpty body")
