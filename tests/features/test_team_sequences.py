"""Whatever a team does, in whatever order, no QC result is lost and none lands on another text.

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
COMMANDS = [Team.sync, Team.update, Team.record_results]


def merge_edits(team):
    team.branch_and_merge([*EDITS, *COMMANDS])


def merge_moves(team):
    team.branch_and_merge([*EDITS, *MOVES, *MOVES, *RENAMES, *COMMANDS])


STEPS = [*EDITS, *MOVES * 2, *RENAMES * 2, *COPIES, *COMMANDS * 2, *[merge_edits] * 4, *[merge_moves] * 4]


@pytest.mark.parametrize("seed", range(int(os.environ.get("UCLENS_SEQUENCES", "6"))))
@needs_git
def test_results_stay_with_their_text(seed, tmp_path, monkeypatch, service, uclens):
    seal_git(monkeypatch)
    root = start_project(tmp_path / f"seed-{seed}")
    monkeypatch.chdir(root)
    random = Random(seed)
    team = Team(root, uclens, random)
    try:
        for step in [Team.record_results, *random.choices(STEPS, k=STEPS_IN_A_SEQUENCE), Team.update]:
            team.do(step)
        team.check_at_rest()
    finally:
        print("\n".join(team.log))
