"""A document that is not in the SDD Framework's shape gets slim features, which lose nothing."""

import json
import re
import subprocess
from contextlib import contextmanager

import pytest

from tests.features.desk import record, rewrite
from tests.features.repository import seal_git
from tests.linking.library import ENDS, FOURTEEN, LIMIT, REFUSES, SPEC, Library, copy_example
from tests.support.authors import entry, reply, scenario
from tests.support.command import edit, ledger_of, snapshot
from tests.support.library import write
from tests.support.runners import install_cucumber, with_runners
from uclens.features.forms import expanded, notes_end
from uclens.features.reader import glance, read_feature
from uclens.features.stamp import as_stored
from uclens.results.reports import read_report

UC = "loans-UC1"
SIXTH = scenario(
    "A reader with 5 loans is refused",
    ["AC1"],
    given=["a reader with 5 loans"],
    side_effects='the refusal is counted | as "no loan"',
)
DUE = scenario("A book is due in 21 days", ["AC2"], needs_decision="Do holidays count?")
WRITTEN = entry(UC, [SIXTH, DUE], questions=[(["AC2"], "Do holidays count?")], story=["As a reader"])


def write_scenarios(library):
    library.service.respond = lambda _request: reply(WRITTEN)
    assert library.uclens("generate-bdd", SPEC, "--uc", "UC1", "--yes").code == 0
    library.says(REFUSES, FOURTEEN, ENDS)


@pytest.fixture
def library(tmp_path, monkeypatch, uclens, service):
    seal_git(monkeypatch)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.chdir(root := copy_example(tmp_path / "library"))
    return Library(root, uclens, service)


@contextmanager
def in_the_full_form():
    """Has uclens write as it did before there was a slim form."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("uclens.agents.writer", "uclens.agents.link.agent"):
            patch.setattr(f"{module}.as_stored", lambda feature, **_form: feature)
        yield


def text_of(library):
    return library.feature().read_text(encoding="utf-8")


def test_a_model_s_feature_keeps_both_limits_and_slims_with_every_result_in_place(library, uclens):
    with in_the_full_form():
        write_scenarios(library)
        assert (library.test().code, library.link().code) == (0, 0)
        record(ledger_of(library.root, UC, "system"), "SC2", qc_status="fail", qc_run_at="2026-01-03")
        uclens("approve", library.feature(), "--yes")
    assert "@trace.sc_version" in text_of(library)

    def standing():
        return re.sub(r'"line": \d+|\.feature:\d+', "", json.dumps(uclens("trace", "--json").json["prds"]))

    before, files = standing(), snapshot(library.root)
    assert library.verdict(LIMIT) == "passing"
    uclens("check")
    assert snapshot(library.root) == files
    assert uclens("sync").code == 0
    assert standing() == before
    shown = re.sub(r"(@uclens\.(?:state|scenario):| SC\d=).*", r"\1", text_of(library))
    assert shown == (
        "# @trace.id: loans-UC1\n# @trace.platform: system\n# @trace.status: approved\n"
        "# @uclens.format: 3\n# @uclens.state:\n\n"
        "Feature: Borrow a book\n  As a reader\n\n"
        "  # @uclens.question: AC2 — Do holidays count?\n\n"
        "  # @trace.scenario: loans-UC1-SC1 covers: AC1"
        ' | Side-effects: the refusal is counted | as "no loan"\n'
        "  # @uclens.scenario:\n  @happy\n  Scenario: A reader with 5 loans is refused\n"
        "    Given a reader with 5 loans\n    When the shopper goes on\n"
        "    Then A reader with 5 loans is refused holds\n\n"
        "  # @trace.scenario: loans-UC1-SC2 covers: AC2 | Open question: Do holidays count?\n"
        "  # @uclens.scenario:\n  @happy @needs-decision\n  Scenario: A book is due in 21 days\n"
        "    Given a shopper with a cart\n    When the shopper goes on\n"
        "    Then A book is due in 21 days holds\n\n"
        "# @uclens.link: proves SC1=\n# @uclens.link: contradicts SC2=\n"
    )
    files = snapshot(library.root)
    uclens("sync")
    assert snapshot(library.root) == files


def test_a_model_is_asked_the_same_of_both_forms(library, uclens):
    with in_the_full_form():
        write_scenarios(library)
        assert (library.test().code, library.link().code) == (0, 0)

    def request():
        edit(SPEC, "due in 21 days", "due in 28 days")
        asked = uclens("request", SPEC, "--uc", "UC1").out
        edit(SPEC, "due in 28 days", "due in 21 days")
        return asked

    before = request()
    uclens("sync")
    assert "@trace.sc_version" not in text_of(library)
    assert "# Covers: AC1\n" in before
    assert request() == before


@pytest.mark.parametrize("language", ["en", "vi"])
def test_three_runners_read_it(library, uclens, monkeypatch, language):
    root, context = library.root, library.root / ".agent/project-context.yaml"
    edit(context, '"platform"', f'"gherkin_language": "{language}", "platform"')
    write_scenarios(library)
    rewrite(library.feature(), lambda text: text + LINK.replace("SC1=", "SC9="))
    assert read_feature(text_of(library)).line == 6
    write(root / "run/loans.feature", text_of(library))
    write(root / "run/steps/none.py", "")
    write(root / "run/test_run.py", "from pytest_bdd import scenarios\n\nscenarios('loans.feature')\n")
    with_runners(monkeypatch)
    install_cucumber(root)

    def output(command):
        return subprocess.run(command, shell=True, capture_output=True, check=False).stdout

    assert b"2 tests collected" in output("pytest --collect-only -q run/test_run.py")
    assert output("behave --dry-run -f json run").count(b'"type": "scenario"') == 2
    tests = read_report(output("cucumber-js --dry-run -f message run")).tests
    assert [test.labels[-1] for test in tests] == [f"{UC}-SC1", f"{UC}-SC2"]


def test_a_rename_in_another_prd_leaves_it_slim(shop, uclens):
    write(
        shop / "stories.md",
        "## US-1: Hire\n\n**Acceptance Criteria:**\n\n1. WHEN I scan THEN it SHALL open\n",
    )
    assert uclens("generate-bdd", "stories.md", "--offline", "--yes").code == 0
    (path,) = shop.rglob("stories-*.feature")
    before = path.read_text(encoding="utf-8") + "\n# See SHOP-12-UC1\n"
    write(path, before)
    assert uclens("rename", "SHOP-12-UC1", "SHOP-12-UC9").code == 0
    assert path.read_text(encoding="utf-8") == before.replace("SHOP-12-UC1", "SHOP-12-UC9")


# Merges


def reword(library, old, new):
    edit(library.feature(), old, new)
    assert library.uclens("sync").code == 0


@pytest.mark.parametrize("slims_first", [True, False])
def test_a_branch_in_the_full_form_merges_with_a_slim_one(library, uclens, slims_first):
    with in_the_full_form():
        write_scenarios(library)
        assert (library.test().code, library.link().code) == (0, 0)

    def slim():
        reword(library, "Then A book is due", "Then the book is due")

    def full():
        with in_the_full_form():
            edit(library.feature(), "\n\nFeature:", "\n# @uclens.waive: AC2 — by hand\n\nFeature:")
            reword(library, "link: proves", "link: unrelated")

    library.repository.diverge(*((slim, full) if slims_first else (full, slim)))
    assert library.repository.merge()
    assert uclens("sync").code == 0
    feature = read_feature(text_of(library))
    assert (feature.is_slim, feature.line, [note.about for note in feature.notes["waive"]]) == (
        True,
        6,
        ["AC2"],
    )
    assert [(own.version, own.is_as_recorded) for own in feature.scenarios] == [("1.0", True), ("1.1", True)]
    assert [link.relation for _line, link in feature.scenarios[0].links] == ["unrelated"]


def test_two_branches_add_a_scenario_under_one_number_and_each_keeps_its_link(library, uclens):
    write_scenarios(library)

    def add(name):
        mine = f'  # Covers: AC1\n  # @uclens.link: unrelated "{name}"\n  Scenario: {name}\n    Then {name}\n'
        rewrite(library.feature(), lambda text: f"{text}\n{mine}")
        assert uclens("sync").code == 0

    library.repository.diverge(lambda: add("ours"), lambda: add("theirs"))
    assert library.repository.merge()
    assert uclens("sync").code == 0
    added = read_feature(text_of(library)).scenarios[2:]
    links = [(own.id, own.name, [link.test for _line, link in own.links]) for own in added]
    assert links == [("SC3", "ours", ["ours"]), ("SC4", "theirs", ["theirs"])]
    assert "@trace.business_rules" not in text_of(library)


# The two forms of one text

HEADER = """\
# @trace.id: loans-UC1
# @trace.platform: web
# @trace.bdd_version: 1.2
# @uclens.format: 2
# @uclens.prd: covered=AC1
# @uclens.written: highest=1 scenarios=1

Feature: Borrow

"""
COMMENTS = """\
  # Covers: AC1
  # @trace.scenario: loans-UC1-SC1
  # @trace.sc_version: 1.1
  # @trace.business_rules: —
"""
STEPS = "  @happy\n  Scenario: One\n    When it rains\n    Then it pours\n"
LINK = '\n# @uclens.link: proves SC1=7a53a56f 3f09a1/be71c4/e3b0 "test_a.py › test_a": assert a\n'


def recorded(comments=COMMENTS, header=HEADER, link=""):
    """A feature in the full form, with one scenario that uclens wrote."""
    (own,) = read_feature(header + comments + STEPS).scenarios
    return read_feature(
        f"{header}{comments}  # @uclens.scenario: 1.1/{own.content}/{own.block}\n{link}{STEPS}"
    )


def meaning(feature):
    return [
        (own.id, own.version, own.content, own.cited(), own.is_carried, feature.is_untouched(own))
        for own in feature.scenarios
    ]


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ("—", "loans-UC1-BR2, loans-UC1-BR3", "AC1, BR2, BR3"),
        ("—", "BR2, loans-UC2-BR3", "AC1, BR2, loans-UC2-BR3"),
        ("AC1", "—", "nothing"),
        ("AC1", "— # on purpose", "nothing # on purpose"),
        ("AC1", "AC1/2, FR-001 # the second half, BR9", "AC1/2, FR-001 # the second half, BR9"),
        ("  # Covers", "  # @uclens.carried: word for word\n  # Covers", "AC1"),
        (
            "  # Covers",
            "  # Side-effects: AC7 | Open question: no\n  # Covers",
            "AC1 | Side-effects: AC7 | Open question: no",
        ),
        ("  # Covers", "  # Open question: a | Side-effects: b\n  # Covers", None),
        ("-SC1", "-SC1 # was SC7", None),
    ],
)
def test_a_scenario_comes_back_from_the_slim_form_as_it_was(old, new, summary):
    full = recorded(COMMENTS.replace(old, new))
    slim = as_stored(full, slim=True)
    assert re.findall(r"-SC1 covers: (.*)", slim.text) == ([summary] if summary else [])
    assert meaning(slim) == meaning(full)
    assert sorted(expanded(slim).lines) == sorted(full.lines)
    assert as_stored(slim, slim=True).text == slim.text


def test_what_a_person_typed_keeps_its_line():
    typed = [
        "# @trace.author: Lan",
        "# @trace.jira: —",
        "# @trace.revision: 3",
        "# @trace.title: Mine",
        "# Ask Mai",
    ]
    header = HEADER.replace(
        "# @uclens.format", "\n".join([*typed, "# @trace.service: —", "# @uclens.format"])
    )
    full = recorded("  # Seen in May\n" + COMMENTS.replace("1.1", "2.0"), header)
    footer = "\n# === PRD COVERAGE ===\n#   AC1 → SC1\n# AC2 comes later\n"
    slim = as_stored(read_feature(full.text + footer), slim=True)
    assert {*typed, "  # Seen in May", "  # @trace.sc_version: 2.0", "# AC2 comes later"} <= set(slim.lines)
    assert not re.search("service|→|COVERAGE", slim.text)
    assert (meaning(slim), glance(slim.text).title) == (meaning(full), "mine")


def test_a_covered_id_is_found_at_its_column():
    slim = as_stored(recorded(COMMENTS.replace("—", "loans-UC1-BR2")), slim=True)
    spans = [cite.span for cite in slim.scenarios[0].cites]
    assert [slim.lines[span.line][span.start : span.end] for span in spans] == ["AC1", "BR2"]


def test_a_new_waiver_goes_under_the_title_and_is_no_part_of_a_scenario():
    full = slim = recorded()
    for reason in ("first", "second"):
        lines = as_stored(slim, slim=True).lines
        lines.insert(notes_end(read_feature("\n".join(lines))), f"  # @uclens.waive: AC2 — {reason}")
        slim = read_feature("\n".join(lines))
    assert [(note.line - slim.line, note.remark) for note in slim.notes["waive"]] == [
        (2, "first"),
        (3, "second"),
    ]
    assert meaning(slim) == meaning(full)


def commented_out(block):
    return "".join(f"# {line}\n" for line in block.splitlines())


@pytest.mark.parametrize(
    ("slip", "links", "lines"),
    [
        (lambda block: block.replace("-SC1", "-SC5"), [1], 1),
        (lambda block: block.replace("rains", "snows") + "\n" + block, [0, 1], 1),
        (lambda block: re.sub(r".*@uclens.scenario.*\n", "", block), [1], 1),
        (lambda block: "", [], 0),
        (commented_out, [], 1),
    ],
    ids=["renumbered", "copied", "without-its-record", "deleted", "commented-out"],
)
def test_a_link_follows_its_scenario(slip, links, lines):
    slim = as_stored(recorded(link='  # @uclens.link: unrelated "test_a"\n'), slim=True)
    block = "\n".join(slim.lines[slim.scenarios[0].first : slim.scenarios[0].last + 1]) + "\n"
    after = as_stored(read_feature(slim.text.replace(block, slip(block))), slim=True)
    assert ([len(own.links) for own in after.scenarios], after.text.count("@uclens.link")) == (links, lines)


def test_the_comments_of_a_deleted_scenario_do_not_pass_to_one_that_says_what_it_covers():
    slim = as_stored(recorded(), slim=True).text
    (own,) = read_feature(slim.replace(STEPS, "\n  # Covers: AC2\n  Scenario: Mine\n    Then so\n")).scenarios
    assert (own.number, own.cited()) == (0, {"AC2"})


@pytest.mark.parametrize(
    ("slip", "instead"),
    [(r"  @\w+ @draft\n  Scenario: A reader borrows.*\n", ""), (r"(    When .*\n)", r"\1{other}\n")],
    ids=["title deleted", "id pasted among the steps"],
)
def test_an_id_among_the_steps_gives_the_same_scenarios_in_both_forms(library, uclens, slip, instead):
    def after_a_sync():
        other = re.search(r".*@trace.scenario: \S+-SC2.*", text_of(library))[0]
        rewrite(library.feature(), lambda text: re.sub(slip, instead.format(other=other), text, count=1))
        assert uclens("sync").code == 0
        once = text_of(library)
        assert (uclens("sync").code, text_of(library)) == (0, once)
        scenarios = read_feature(once).scenarios
        return sorted(own.number for own in scenarios), [own.content for own in scenarios]

    draft = "generate-bdd", SPEC, "--uc", "UC1", "--offline", "--yes"
    with in_the_full_form():
        uclens(*draft)
        in_full = after_a_sync()
    library.feature().unlink()
    ledger_of(library.root, UC, "system").unlink()
    uclens(*draft)
    assert after_a_sync() == in_full
