"""What a team does to a project, one step at a time. After each sync, the verdicts are checked."""

import itertools
import re
import shutil
import time
from copy import deepcopy
from datetime import date, timedelta

from tests.features import backlog, recorded, suite
from tests.features.answers import answering
from tests.features.backlog import UseCase
from tests.features.desk import record
from tests.features.recorded import History, Ran
from tests.features.repository import Repository, resolve
from tests.results.sheets import as_csv, read
from tests.support.command import edit, ledger_of, snapshot


class Team:
    """Each person's result has a date and a note of its own, by which it is known wherever it goes."""

    def __init__(self, root, uclens, random):
        self.root, self.uclens, self.random = root, uclens, random
        self.repository, self.count = Repository(root), itertools.count(10)
        self.log = []
        self.history = History()
        self.held_reports, self.held_sheets = [], []
        """Those that are yet to be recorded, each with what it holds."""
        suite.install(root)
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
        self.check_verdicts()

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

    def whose(self, question, choices):
        own = [use_case.id for use_case in self.use_cases if f"“{use_case.name}”" in question]
        assert set(own) <= set(choices), question
        return own[0] if own else "none"

    @property
    def cases(self):
        return recorded.cases(self.root, self.use_cases)

    @property
    def code(self):
        return suite.code_of(self.root)

    def verdicts(self):
        use_cases = [own for prd in self.uclens("trace", "--json").json["prds"] for own in prd["use_cases"]]
        rows = [row for use_case in use_cases for own in use_case["features"] for row in own["scenarios"]]
        return {row["sc_id"]: (row["verdict"], row["why"]) for row in rows}

    def check_verdicts(self):
        history, verdicts, code = self.history, self.verdicts(), self.code
        ids = {use_case.name: use_case.id for use_case in self.use_cases}
        for sc_id, case in (cases := self.cases).items():
            assert sc_id.startswith(f"{ids[case.text.use_case]}-SC")
            verdict, why = verdicts[sc_id]
            assert verdict != "passing" or history.allows_green(case, code, cases.values()), (
                f"{sc_id} has no pass: {why}"
            )
            # Both branches of a merge may have added one text. A result is for one of those copies.
            copies = {other: own for other, own in cases.items() if own.text == case.text}
            theirs, are_alike = {verdicts[other][0] for other in copies}, len(set(copies.values())) == 1
            assert "failing" in theirs or not history.has_failed(case, code), f"{sc_id} failed: {why}"
            has_lost_it = theirs == {"not-run"} and are_alike and history.demands_green(case)
            assert not has_lost_it, f"{sc_id} lost its pass: {why}"
        stored = b"".join(snapshot(self.root / ".trace").values()).decode()
        assert [own.mark for own in history.people if own.mark not in stored] == []

    def check_at_rest(self):
        before = snapshot(self.root / "specs"), snapshot(self.root / ".trace")
        self.sync()
        assert (snapshot(self.root / "specs"), snapshot(self.root / ".trace")) == before

    # A tester

    def tested_by_hand(self):
        """Some scenarios that are up to date, each with its id, its result and its date."""
        self.sync()
        cases = self.cases
        current = sorted(cases.keys() - self.out_of_date())
        for sc_id in self.random.sample(current, len(current) // 3):
            yield sc_id, *self.persons_result(cases[sc_id], self.random.choice(["pass", "fail"]))

    def out_of_date(self):
        """The scenarios of features that are behind their PRDs."""
        use_cases = [own for prd in self.uclens("trace", "--json").json["prds"] for own in prd["use_cases"]]
        behind = [
            own for use_case in use_cases for own in use_case["features"] if own["state"] == "out-of-date"
        ]
        return {row["sc_id"] for own in behind for row in own["scenarios"]}

    def persons_result(self, case, outcome):
        number = next(self.count)
        return Ran(case, outcome, f"note-{number:05}."), (date(2020, 1, 1) + timedelta(number)).isoformat()

    def remember(self, results):
        self.history.people = sorted({*self.history.people, *results}, key=lambda own: own.mark)

    def type_results(self):
        for sc_id, ran, day in list(self.tested_by_hand()):
            uc_id, _dash, key = sc_id.rpartition("-")
            cells = {"qc_status": ran.outcome, "qc_run_at": day, "qc_owner": "qc", "qc_blocked_by": ran.mark}
            record(ledger_of(self.root, uc_id), key, **cells)
            self.remember([ran])

    def fill_in_a_sheet(self, results=None):
        results = list(self.tested_by_hand()) if results is None else results
        if not results:
            return
        path = f"reports/sheet-{next(self.count)}.csv"
        assert self.uclens("export", "--output", path).code == 0
        header, *lines = read(path)
        rows = {line[0]: dict(zip(header, line, strict=True)) for line in lines}
        filled = [
            rows[sc_id] | {"Result": ran.outcome, "Date": day, "Note": ran.mark}
            for sc_id, ran, day in results
        ]
        as_csv([header, *(row.values() for row in filled)], path)
        self.held_sheets.append((path, [ran for _id, ran, _day in results]))

    def record_held_sheets(self):
        """A pass is turned away, with a warning, if its scenario has changed since. A failure never is."""
        self.sync()
        while self.held_sheets:
            path, results = self.held_sheets.pop()
            self.note(said := self.uclens("results", path).out)
            stored = b"".join(snapshot(self.root / ".trace").values()).decode()
            turned_away = {own for own in results if own.outcome == "pass" and own.mark not in stored}
            assert not turned_away or "not recorded" in said or "no scenario" in said
            self.remember(set(results) - turned_away)
        self.check_verdicts()

    def record_a_sheet(self):
        self.fill_in_a_sheet()
        self.record_held_sheets()

    # A developer

    def edit_code(self):
        suite.write_code(self.root, next(self.count), self.random.choice([None, None, 0, 1, 2, 3]))
        self.sync()

    def edit_code_and_undo(self):
        earlier = self.code
        self.edit_code()
        self.do(Team.run_tests)
        (self.root / "src/app.py").write_text(earlier, encoding="utf-8")
        self.sync()
        self.note(self.uclens("results", suite.REPORT).out)
        self.check_verdicts()

    def about_to_run(self):
        self.sync()
        cases, code = self.cases, self.code
        suite.choose(self.root, cases)
        return [Ran(case, suite.outcome_of(case, code), code) for case in cases.values()]

    def run_tests(self):
        results = self.about_to_run()
        ran = self.uclens("test", "--yes")
        self.note(ran.out + ran.err)
        assert not results or ran.code == any(own.outcome == "fail" for own in results)
        self.history.runs += results
        self.check_verdicts()

    def run_tests_elsewhere(self):
        """As CI would, on a commit. The report is recorded later, with its commit or without."""
        results, path = self.about_to_run(), f"reports/held-{next(self.count)}.xml"
        self.repository.commit()
        suite.run_elsewhere(self.root, path)
        commit = self.repository.git("rev-parse", "HEAD").stdout.strip()
        by_id = dict(zip(self.cases, results, strict=True))
        self.held_reports.append((path, self.random.choice([[], ["--commit", commit]]), by_id))
        time.sleep(1.1)  # What changes within a second of a run is taken to be from before it.

    def record_held_reports(self):
        self.sync()
        while self.held_reports:
            path, options, results = self.held_reports.pop()
            self.note(self.uclens("results", path, *options).out)
            self.history.doubtful += results.values()
            # The report has only ids, so a failure casts doubt on whichever text has its id now.
            failed = {sc_id: own for sc_id, own in results.items() if own.outcome == "fail"}
            suspects = [
                failed[sc_id]._replace(case=case) for sc_id, case in self.cases.items() if sc_id in failed
            ]
            self.history.doubtful += suspects
        self.check_verdicts()

    def test_with_work_stashed(self, steps):
        self.sync()
        self.repository.commit()
        committed = deepcopy(self.use_cases), list(self.history.people)
        for step in [Team.edit_code, *self.random.choices(steps, k=2), Team.run_tests]:
            self.do(step)
        stashed = self.use_cases, self.history.people
        self.repository.git("stash", "--include-untracked")
        self.use_cases, self.history.people = committed
        self.do(self.random.choice([Team.sync, Team.run_tests, Team.record_held_reports]))
        self.repository.git("checkout", ".")
        self.repository.git("clean", "-d", "--force")
        self.repository.git("stash", "pop")
        self.use_cases, self.history.people = stashed
        self.sync()

    def get_ready_to_release(self):
        """Does what the gate asks for: scenarios, reviews, good code, a run, and people's retests."""
        self.record_held_reports()
        self.record_held_sheets()
        self.run("generate-bdd", "specs", "--yes", "--force")
        in_use = recorded.features(self.root, self.use_cases)
        for path in self.root.glob("specs/**/*.feature"):
            text = path.read_text(encoding="utf-8")
            text = re.sub(r".*@uclens\.(review|suggestion).*\n", "", text)
            # Git may have merged a deletion into a scenario with no steps.
            path.write_text(re.sub(r"(?m)(^ *[#@].*\n)+ *Scenario:.*\n(?= *#)", "", text), encoding="utf-8")
        suite.write_code(self.root, next(self.count), None)
        self.run_tests()
        by_people = {own.case.text.lines for own in self.history.people if own.outcome == "fail"}
        failed = {sc_id: case for sc_id, case in self.cases.items() if case.text.lines in by_people}
        self.fill_in_a_sheet([(sc_id, *self.persons_result(case, "pass")) for sc_id, case in failed.items()])
        self.record_held_sheets()
        found = self.uclens(
            "check", *in_use, *self.root.glob("specs/**/*.md"), "--require-passing", "--format=json"
        )
        assert [own["message"] for own in found.json if own["code"] == "not-passing"] == []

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
        use_case, number = self.any_use_case(), 10 * next(self.count)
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
        """What was typed for it since the last sync stays in its row, and nothing knows for which text."""

        def delete(text):
            facts = b"".join(snapshot(self.root / ".trace/results").values()).decode()
            typed = [own for own in self.history.people if own.mark not in facts]
            self.history.orphaned |= {own for own in typed if own.case.text.lines[-1] in text}
            return ""

        self.change_scenario(delete)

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
        base, base_results, ends = deepcopy(self.use_cases), list(self.history.people), []

        def work():
            self.log.append("-- on a branch")
            self.use_cases, self.history.people = deepcopy(base), list(base_results)
            for step in self.random.choices(steps, k=self.random.randint(1, 4)):
                self.do(step)
            self.do(self.random.choice([Team.sync, Team.update, Team.type_results]))
            ends.append((self.use_cases, self.history.people))

        self.repository.diverge(work, work)
        self.repository.git("config", "merge.conflictStyle", self.random.choice(["merge", "diff3"]))
        join = self.random.choice([self.repository.merge] * 2 + [self.repository.cherry_pick])
        join()
        self.log.append(f"-- {join.__name__}")
        conflicts = self.repository.git("diff", "--name-only", "--diff-filter=U").stdout
        assert ".trace/results" not in conflicts
        if "src/app.py" in conflicts:
            self.repository.git("checkout", "--theirs", "src/app.py")
        (theirs, their_results), (ours, _our_results) = ends
        self.use_cases = backlog.merged(base, ours, theirs)
        self.remember(their_results)
        self.sync()
        self.check_at_rest()
        self.repository.commit()
