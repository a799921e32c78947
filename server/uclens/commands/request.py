"""`request`: the first half of a run, which hands its requests to an outside assistant."""

from collections.abc import Sequence
from pathlib import Path

from uclens.bdd.outside import handout, what_is_asked
from uclens.commands.generate_bdd import BddOptions, set_up
from uclens.commands.review import review_jobs
from uclens.project.project import Projects
from uclens.review.request import review_handout
from uclens.runs.frontend import Frontend
from uclens.runs.handles import Handle
from uclens.runs.handout import SplitRun, path_for_a_handle


async def request_scenarios(
    projects: Projects, paths: Sequence[Path], options: BddOptions, frontend: Frontend
) -> SplitRun:
    """One request for each use case that needs an author. A mere renumbering is done at once."""
    run = SplitRun()
    setup = await set_up(projects, paths, options, frontend, run)
    folder = frontend.folder or setup.project.root
    assignments = [assignment for of_a_plan in setup.asking for assignment in of_a_plan]
    for assignment in assignments:
        ref = assignment.ref
        path = path_for_a_handle(projects, folder, ref.prd_path, ref.prd)
        handle = Handle(
            "bdd", assignment.uc_id, ref.platform, what_is_asked(assignment), options.force, path=path
        )
        run.handouts.append(handout(assignment, handle))
    handed_out = {assignment.uc_id for assignment in assignments}
    run.jobs = [job for job in run.jobs if job.result.uc_id not in handed_out]
    rest = [([entry], False) for unit, _single in setup.units for entry in unit if entry[0] in run.jobs]
    await run.until_done(setup.fan_out.all(rest, jobs=1))
    return run


def request_reviews(projects: Projects, paths: Sequence[Path], frontend: Frontend) -> SplitRun:
    run = SplitRun()
    for job in review_jobs(projects, paths, frontend):
        path = path_for_a_handle(projects, frontend.folder or job.project.root, job.path, job.material.prd)
        run.handouts.append(review_handout(job.material, path))
        run.warnings += job.material.warnings
    return run
