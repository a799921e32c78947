"""Whatever a team does, in whatever order, green is evidence: nothing passes without a pass on its text,
its wording and this code; no failure and no person's result is lost; and a true green run opens the gate.

A seed gives one sequence. `UCLENS_SEQUENCES=300` runs that many.
"""

import os
from random import Random

import pytest

from tests.features.repository import seal_git, start_project
from tests.features.team import Team
from tests.support.system import needs_git

STEPS_IN_A_SEQUENCE = 12
EDITS = [
    Team.change_rule,
    Team.add_rule,
    Team.remove_rule,
    Team.edit_step,
    Team.tag_scenario,
    Team.add_scenario,
    Team.copy_scenario,
    Team.delete_scenario,
    Team.change_background,
    Team.reformat,
]
MOVES = [Team.insert_use_case, Team.remove_use_case, Team.swap_use_cases, Team.move_to_another_ticket]
RENAMES = [Team.rename_use_case, Team.rename_ticket]
COPIES = [Team.copy_prd, Team.copy_feature]
COMMANDS = [Team.sync, Team.update, Team.type_results, Team.record_a_sheet, Team.edit_code, Team.run_tests]
LATE = [Team.fill_in_a_sheet, Team.record_held_sheets, Team.run_tests_elsewhere, Team.record_held_reports]


def merge_edits(team):
    team.branch_and_merge([*EDITS, *COMMANDS])


def merge_moves(team):
    team.branch_and_merge([*EDITS, *MOVES, *MOVES, *RENAMES, *COMMANDS])


def stash(team):
    team.test_with_work_stashed([*EDITS, *COMMANDS])


WITH_GIT = [merge_edits, merge_moves] * 4 + [stash] * 2
STEPS = [*EDITS, *MOVES, *RENAMES, *COPIES, *COMMANDS * 2, *LATE * 2, Team.edit_code_and_undo, *WITH_GIT]


@pytest.mark.parametrize("seed", range(int(os.environ.get("UCLENS_SEQUENCES", "4"))))
@needs_git
def test_green_is_evidence(seed, tmp_path, monkeypatch, service, uclens):
    seal_git(monkeypatch)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    root = start_project(tmp_path / f"seed-{seed}")
    monkeypatch.chdir(root)
    random = Random(seed)
    team = Team(root, uclens, random)
    try:
        first = [Team.type_results, random.choice([Team.run_tests, Team.run_tests_elsewhere])]
        for step in [*first, *random.choices(STEPS, k=STEPS_IN_A_SEQUENCE), Team.get_ready_to_release]:
            team.do(step)
        team.check_at_rest()
    finally:
        print("\n".join(team.log))
