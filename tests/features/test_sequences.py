"""Whatever the order of PRD edits, manual edits and runs, nothing is lost."""

import itertools
import os
import re

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.features.desk import Desk, record
from tests.support.command import edit, snapshot

PLACE = st.integers(0, 11)
MODEL, OFFLINE = ("generate",), ("generate", "--offline")
RUNS = [MODEL, ("sync",), OFFLINE, (*MODEL, "--force"), (*OFFLINE, "--force")]
MANUAL = {
    "step": ("    When ", "    When by-hand-{n} "),
    "name": ("Scenario: ", "Scenario: by-hand-{n} "),
    "tag": ("  Scenario:", "  @tag-{n}\n  Scenario:"),
    "comment": ("    Then ", "    # by-hand-{n}\n    Then "),
}


def _steps(block):
    return [line for line in block.split("\n") if not line.strip().startswith(("#", "@"))]


def _by_hand(text):
    """The paragraphs that a person had a hand in, less the comments that uclens keeps, and the waivers."""
    parts = (part for part in text.partition("\n\n")[2].split("\n\n") if "by-hand" in part)
    bookkeeping = r"  # (?:@trace|Covers|@uclens\.scenario|@uclens\.(?:review|suggestion)).*\n"
    waivers = re.findall(r"— by-hand.*", text)
    return [re.sub(bookkeeping, "", part) for part in parts] + waivers


def _tags(blocks):
    """Those that a person added. They leave a scenario to uclens, which keeps them when it rewrites it."""
    return {key: set(re.findall(r"@tag-\d+", block)) for key, block in blocks.items()}


def _tested_texts(desk):
    """What a result is for, by scenario."""
    background = re.findall(r"Background:\n.*", desk.text)
    return {key: background + _steps(block) for key, block in desk.blocks.items()}


class Team(RuleBasedStateMachine):
    def __init__(self, desk):
        super().__init__()
        self.desk, self.count = desk, itertools.count(10)
        self.rules = {number: [f"topic{number}", 0] for number in (1, 2, 3)}
        self.description = 0
        self.filed, self.highest, self.passed = {}, 0, set()

    def write_prd(self):
        lines = ["## T-1-UC1: Do things", f"Edition {self.description} of what a user does."]
        for number, (topic, edition) in sorted(self.rules.items()):
            lines.append(f"**AC{number}:** When a user asks for {topic}, the user sees it. (BR{number})")
            lines.append(f'**BR{number}:** The answer is "{topic} v{edition}".')
        self.desk.prd.write_text("\n\n".join(lines) + "\n", encoding="utf-8")

    def pick(self, items, place):
        return list(items)[place % len(items)]

    def scenarios(self):
        return [part for part in self.desk.text.split("\n\n") if "  Scenario:" in part]

    @initialize(how=st.sampled_from([MODEL, OFFLINE]))
    def begin(self, how):
        self.write_prd()
        self.desk.generate(*how[1:])
        self.check_ledger()

    @rule(kind=st.sampled_from(["reword", "add", "remove", "swap", "close up", "describe"]), place=PLACE)
    def edit_prd(self, kind, place):
        rules, number = self.rules, self.pick(self.rules, place)
        if kind == "reword":
            rules[number][1] += 1
        elif kind == "add":
            self.rules = {n + (n >= number): said for n, said in rules.items()}
            self.rules[number] = [f"topic{next(self.count)}", 0]
        elif kind == "remove" and len(rules) > 1:
            del rules[number]
        elif kind == "swap":
            rules[number], rules[min(rules)] = rules[min(rules)], rules[number]
        elif kind == "close up":
            self.rules = dict(enumerate((rules[n] for n in sorted(rules)), 1))
        else:
            self.description += 1
        self.write_prd()

    @precondition(lambda self: self.scenarios())
    @rule(kind=st.sampled_from([*MANUAL, "copy", "delete"]), place=PLACE)
    def edit_scenario(self, kind, place):
        block = self.pick(self.scenarios(), place)
        old, new = MANUAL.get(kind, MANUAL["name"])
        edited = block.replace(old, new.format(n=next(self.count)), 1)
        after = {"copy": f"{block}\n\n{edited}\n\n", "delete": ""}.get(kind, f"{edited}\n\n")
        edit(self.desk.feature, f"{block}\n\n", after)

    @rule(kind=st.sampled_from(["scenario", "background", "comment", "waiver"]), place=PLACE)
    def write_by_hand(self, kind, place):
        mark, number, text = f"by-hand-{next(self.count)}", self.pick(self.rules, place), self.desk.text
        if kind == "scenario":
            self.desk.append(
                f"  # Covers: BR{number}\n  Scenario: {mark}\n    When it runs\n    Then it ends\n"
            )
        elif kind == "waiver":
            edit(self.desk.feature, "\n\nFeature:", f"\n# @uclens.waive: BR{number} — {mark}\n\nFeature:")
        elif kind == "background" and "Background:" not in text:
            title = next(part for part in text.split("\n\n") if part.startswith("Feature:"))
            edit(self.desk.feature, title, f"{title}\n\n  Background:\n    Given {mark}")
        else:
            self.desk.append(f"  # {mark}\n")

    @precondition(lambda self: self.filed)
    @rule(place=PLACE)
    def test_by_hand(self, place):
        self.passed.add(key := self.pick(self.filed, place))
        record(self.desk.ledger, key, qc_status="pass")

    @rule(how=st.sampled_from(RUNS))
    def run(self, how):
        desk, theirs = self.desk, _by_hand(self.desk.text)
        tags = self.tags_of_the_only_holders()
        getattr(desk, how[0])(*how[1:])
        assert _by_hand(desk.text) == theirs
        assert all(now == tags[key] for key, now in _tags(desk.blocks).items() if key in tags)
        self.check_ledger()
        if how[:1] == MODEL and "--offline" not in how:
            self.check_meaning()
        files = snapshot(desk.root)
        assert not getattr(desk, how[0])(*(flag for flag in how[1:] if flag != "--force")).requests
        assert snapshot(desk.root) == files

    def tags_of_the_only_holders(self):
        """Without those of a number that a copy has too."""
        text = self.desk.text
        return {key: tags for key, tags in _tags(self.desk.blocks).items() if text.count(f"-{key}\n") == 1}

    def check_ledger(self):
        blocks, rows, texts = self.desk.blocks, self.desk.rows, _tested_texts(self.desk)
        assert len(blocks) == len(self.scenarios())
        assert all(int(key[2:]) > self.highest for key in blocks.keys() - self.filed.keys())
        self.highest = max([self.highest, *(int(key[2:]) for key in blocks)])
        assert {key for key, row in rows.items() if row["status"] != "ORPHANED"} == blocks.keys()
        for key, block in blocks.items():
            assert f"sc_version: {rows[key]['spec_ver']}\n" in block
            assert f"Scenario: {rows[key]['sc_title']}\n" in block
            assert block.count("# @uclens.scenario:") == 1
            text, version = self.filed.get(key, (texts[key], "1.0"))
            assert (text == texts[key]) == (version == rows[key]["spec_ver"])
            if text != texts[key]:
                self.passed.discard(key)
        assert {key for key, row in rows.items() if row["qc_status"] == "pass"} == self.passed
        self.filed = {key: (text, rows[key]["spec_ver"]) for key, text in texts.items()}

    def check_meaning(self):
        """After a model's run, each of its scenarios says what the rule that it cites says today."""
        assert "stale-feature" not in self.desk.findings()
        for block in (block for block in self.scenarios() if "by-hand" not in block):
            assert "@draft" not in block
            for number in re.findall(r"UC1-BR(\d+)", block):
                assert '"{} v{}"'.format(*self.rules[int(number)]) in block

    def teardown(self):
        if self.highest:
            self.run(MODEL)


def test_any_sequence_of_edits_and_runs(tmp_path_factory, monkeypatch, service, uclens):
    def team():
        monkeypatch.chdir(root := tmp_path_factory.mktemp("team"))
        (root / ".agent").mkdir()
        (root / ".agent/project-context.yaml").write_text("uclens: {platform: web}\n", encoding="utf-8")
        return Team(Desk(root, service, uclens, "things.md", "T-1-UC1"))

    examples = int(os.environ.get("UCLENS_SEQUENCES", "12"))
    # Shrinking a sequence of whole runs takes longer than a test may.
    limits = settings(max_examples=examples, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(team, settings=limits)
