"""What a team does to a project, one step at a time. Every command is checked for what it does to results."""

import itertools
import re
import shutil
from copy import deepcopy
from datetime import date, timedelta

from tests.features import backlog, recorded
from tests.features.answers import answering
from tests.features.backlog import UseCase
from tests.features.desk import record
from tests.features.repository import Repository, resolve
from tests.support.command import edit, ledger_of, snapshot


class Team:
    """Each QC result has a date of its own, by which it is known wherever it goes."""

    def __init__(self, root, uclens, random):
        self.root, self.uclens, self.random = root, uclens, random
        self.repository, self.count = Repository(root), itertools.count(10)
        self.log = []
        self.said = ""
        """What the commands have said since the results were last checked."""
        self.tested = {}
        """The text of every result that was ever recorded."""
        self.kept = {}
        """The results that the project must have, each with whether it is on a scenario."""
        self.use_cases = [self.new_use_case("T-1", 1), self.new_use_case("T-1", 2)]
        self.use_cases.append(self.new_use_case("T-2", 1))
        self.update()

    def do(self, step):
        self.log.append(step.__name__)
        step(self)

    def new_use_case(self, ticket, number):
        rules = {f"topic{next(self.count)}": 0 for _ in range(2)}
        return UseCase(ticket, number, f"Handle thing{next(self.count)}", rules)

    def any_use_case(self):
        return self.random.choice(self.use_cases)

    def any_feature(self):
        if not recorded.features(self.root, self.use_cases):
            self.update()
        return self.random.choice(recorded.features(self.root, self.use_cases))

    # Commands

    def sync(self):
        self.run("sync")
        self.check_results(self.said)
        self.said = ""

    def update(self):
        self.run("generate-bdd", "specs", "--yes")
        self.sync()

    def run(self, *arguments):
        """Until it succeeds, doing what it asks of a person."""
        backlog.write_prds(self.root, self.use_cases)
        for _attempt in range(20):
            ran = self.uclens(*arguments)
            self.note(said := ran.out + ran.err)
            if conflict := re.search(r"(\S+):(\d+): this merge conflict needs a person", said):
                resolve(self.root / conflict[1], int(conflict[2]), self.random.choice(["ours", "theirs"]))
            elif "may or may not be for" in said:
                with answering(self.whose):
                    self.note(self.uclens("sync").out)
            else:
                break
        assert ran.code == 0, said

    def note(self, said):
        self.log.append(said)
        self.said += said

    def whose(self, question, choices):
        own = [use_case.id for use_case in self.use_cases if f"“{use_case.name}”" in question]
        assert set(own) <= set(choices), question
        return own[0] if own else "none"

    def check_results(self, said):
        texts, results = recorded.texts(self.root, self.use_cases), recorded.results(self.root)
        ids = {use_case.name: use_case.id for use_case in self.use_cases}
        for sc_id, text in texts.items():
            assert sc_id.startswith(f"{ids[text.use_case]}-SC")
        placed = {day: texts[row["sc_id"]] for day, row in results.items() if row["sc_id"] in texts}
        for day, text in placed.items():
            assert text == self.tested[day], f"the result of {day} is on another text"
        for day, was_placed in self.kept.items():
            text = self.tested[day]
            if any(later > day and self.tested[later] == text for later in results):
                continue
            if was_placed and text in texts.values():
                assert day in placed, f"the result of {day} left its text"
            elif day not in results:
                assert was_placed, f"the result of {day} was lost, after it had been set aside"
                assert "was reset" in said, f"the result of {day} was lost without a word"
        self.kept = {day: day in placed for day in results}

    def check_at_rest(self):
        before = snapshot(self.root / "specs"), snapshot(self.root / ".trace")
        self.sync()
        assert (snapshot(self.root / "specs"), snapshot(self.root / ".trace")) == before

    # A tester

    def record_results(self):
        self.sync()
        texts = recorded.texts(self.root, self.use_cases)
        for sc_id in self.random.sample(sorted(texts), len(texts) // 3):
            day = (date(2020, 1, 1) + timedelta(next(self.count))).isoformat()
            uc_id, _dash, key = sc_id.rpartition("-")
            status = self.random.choice(["pass", "fail"])
            record(ledger_of(self.root, uc_id), key, qc_status=status, qc_run_at=day)
            self.tested[day] = texts[sc_id]
        self.kept = {day: row["sc_id"] in texts for day, row in recorded.results(self.root).items()}

    # A product owner

    def change_rule(self):
        rules = self.any_use_case().rules
        rules[self.random.choice(list(rules))] = next(self.count)

    def add_rule(self):
        use_case = self.any_use_case()
        use_case.rules = {f"topic{next(self.count)}": 0} | use_case.rules

    def remove_rule(self):
        rules = self.any_use_case().rules
        if len(rules) > 1:
            del rules[self.random.choice(list(rules))]

    def insert_use_case(self):
        place = deepcopy(self.any_use_case())
        for use_case in self.use_cases:
            if use_case.ticket == place.ticket and use_case.number >= place.number:
                use_case.number += 1
        self.use_cases.append(self.new_use_case(place.ticket, place.number))

    def remove_use_case(self):
        """Those after it close up."""
        if len(self.use_cases) > 3:
            self.use_cases.remove(gone := self.any_use_case())
            for use_case in self.use_cases:
                if use_case.ticket == gone.ticket and use_case.number > gone.number:
                    use_case.number -= 1

    def swap_use_cases(self):
        first, second = self.random.sample(self.use_cases, 2)
        first.ticket, second.ticket = second.ticket, first.ticket
        first.number, second.number = second.number, first.number

    def move_to_another_ticket(self):
        use_case, ticket = self.any_use_case(), self.random.choice(["T-1", "T-2", "T-3"])
        use_case.ticket, use_case.number = ticket, backlog.next_number(self.use_cases, ticket)

    def rename_use_case(self):
        self.sync()
        use_case, number = self.any_use_case(), next(self.count)
        self.rename(use_case.id, f"UC{number}")
        use_case.number = number
        self.sync()

    def rename_ticket(self):
        """Its folder is named after it, and a person moves that."""
        self.sync()
        old, new = self.any_use_case().ticket, f"T-{next(self.count)}"
        self.rename(old, new)
        for use_case in self.use_cases:
            use_case.ticket = new if use_case.ticket == old else use_case.ticket
        self.sync()

    def rename(self, old, new):
        ran = self.uclens("rename", old, new)
        self.note(ran.out + ran.err)
        assert ran.code == 0, ran.err

    def copy_prd(self):
        """As a template: it is refused until it has a ticket of its own, and then gets its own names."""
        self.sync()
        old, new = self.any_use_case().ticket, f"T-{next(self.count)}"
        folder = backlog.copy_folder(self.root, old, new)
        ledgers = snapshot(self.root / ".trace")
        assert self.uclens("sync").code != 0
        assert snapshot(self.root / ".trace") == ledgers
        shutil.rmtree(folder / "bdd", ignore_errors=True)
        for original in [use_case for use_case in self.use_cases if use_case.ticket == old]:
            name = f"Manage item{next(self.count)}"
            self.use_cases.append(UseCase(new, original.number, name, dict(original.rules)))
        self.update()

    # Whoever edits features

    def change_scenario(self, change):
        path = self.any_feature()
        if paragraphs := recorded.scenario_paragraphs(path.read_text(encoding="utf-8")):
            paragraph = self.random.choice(paragraphs)
            edit(path, f"{paragraph}\n\n", change(f"{paragraph}\n\n"))

    def edit_step(self):
        self.change_scenario(lambda text: text.replace("When ", f"When step{next(self.count)} "))

    def tag_scenario(self):
        self.change_scenario(lambda text: text.replace("Scenario:", f"@tag{next(self.count)}\n  Scenario:"))

    def delete_scenario(self):
        self.change_scenario(lambda _text: "")

    def copy_scenario(self):
        def with_a_copy(text):
            both = [text, text.replace("When ", f"When copy{next(self.count)} ")]
            return "".join(self.random.sample(both, 2))

        self.change_scenario(with_a_copy)

    def add_scenario(self):
        number = next(self.count)
        scenario = f"  Scenario: Mine {number}\n    When it runs\n    Then it gives {number}\n\n"
        edit(self.any_feature(), "# === PRD", f"{scenario}# === PRD")

    def change_background(self):
        path, step = self.any_feature(), f"Given background {next(self.count)}"
        text = path.read_text(encoding="utf-8")
        if old := re.search(r"Given background \d+", text):
            edit(path, old[0], step)
        else:
            title = next(paragraph for paragraph in text.split("\n\n") if paragraph.startswith("Feature:"))
            edit(path, title, f"{title}\n\n  Background:\n    {step}")

    def reformat(self):
        path, indent = self.any_feature(), " " * self.random.choice([2, 3, 6])
        path.write_text(re.sub(r"(?m)^ +", indent, path.read_text(encoding="utf-8")), encoding="utf-8")

    def copy_feature(self):
        """Two features would share a ledger, so nothing is written until one goes."""
        self.sync()
        path = self.any_feature()
        copy = shutil.copy(path, path.with_name(f"{self.random.choice('AZ')}-copy.feature"))
        copy.write_text(path.read_text(encoding="utf-8").replace("When ", "When again "), encoding="utf-8")
        ledgers = snapshot(self.root / ".trace")
        self.uclens("sync")
        assert snapshot(self.root / ".trace") == ledgers
        copy.unlink()

    # Two branches

    def branch_and_merge(self, steps):
        self.sync()
        base, base_results, ends = deepcopy(self.use_cases), dict(self.kept), []

        def work():
            self.log.append("-- on a branch")
            self.use_cases, self.kept = deepcopy(base), dict(base_results)
            for step in self.random.choices(steps, k=self.random.randint(1, 4)):
                self.do(step)
            self.do(self.random.choice([Team.sync, Team.update, Team.record_results]))
            ends.append((self.use_cases, self.kept))

        self.repository.diverge(work, work)
        self.repository.git("config", "merge.conflictStyle", self.random.choice(["merge", "diff3"]))
        self.repository.merge()
        self.log.append("-- merged")
        (theirs, their_results), (ours, our_results) = ends
        self.use_cases = backlog.merged(base, ours, theirs)
        self.kept = _merged_results(base_results, our_results, their_results)
        self.sync()
        self.check_at_rest()
        self.repository.commit()


def _merged_results(base, ours, theirs):
    """One that a branch reset, or recorded over, need not come back."""
    on_both = {day: ours[day] and theirs[day] for day in ours.keys() & theirs.keys()}
    new = {day: is_placed for day, is_placed in (ours | theirs).items() if day not in base}
    return on_both | new
