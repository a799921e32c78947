"""`plan`: what a run would do and cost. It calls no model."""

from collections.abc import Sequence
from pathlib import Path

from uclens.bdd.plan import Plan
from uclens.project.project import Projects
from uclens.runs.preflight import settled_platform
from uclens.runs.selection import load_prd, select


def plan(projects: Projects, path: Path, uc_ids: Sequence[str], platform: str | None) -> Plan:
    project = projects.of(path)
    prd = load_prd(project, path)
    project.index.complete()
    use_cases = select([(path, prd)], uc_ids)[0].use_cases
    return Plan(
        project, path, prd, use_cases, settled_platform(project, path, prd, platform), apart=bool(uc_ids)
    )
