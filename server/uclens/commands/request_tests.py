"""`request --command dev-gen-test` asks an outside assistant for a use case's step definitions.

The assistant edits the files itself, and sends no reply. `test` and `probe` then judge its work.
"""

import asyncio
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from uclens.agents import preflight
from uclens.agents.code.agent import outside_request
from uclens.agents.code.sandbox import Confinement, UnchangingOverlay
from uclens.agents.code.steps import Wiring
from uclens.agents.code.task import code_task, left_out_warnings, read_code
from uclens.agents.external import ExternalRequest, Handle, SplitRun, document_of, path_for_a_handle
from uclens.agents.frontend import Frontend
from uclens.agents.job import command_line
from uclens.agents.payload import slim_context
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.commands.wiring import plan_wiring, settings_to_make
from uclens.documents.platforms import known_platform
from uclens.features.status import few
from uclens.identity.follow import refuse_if_moved
from uclens.workspace.feature_ref import FeatureRef, existing_refs
from uclens.workspace.finding import find_prds, refuse_duplicates
from uclens.workspace.workspace import Workspace


async def request_tests(
    workspace: Workspace,
    paths: Sequence[Path],
    use_cases: Sequence[str],
    platform: str | None,
    frontend: Frontend,
) -> SplitRun:
    """Return a run with a request for each feature that has scenarios without working tests.

    The requests may share files, such as the runner's configuration, so they are for one after the other.
    """
    run = SplitRun()
    chosen = preflight.select(find_prds(workspace, paths), use_cases)
    project = preflight.common_project(workspace, [entry.path for entry in chosen])
    project.index.complete()
    refs, missing = [], []
    for path, prd, own_use_cases in chosen:
        refuse_duplicates(project, path, prd)
        for use_case in own_use_cases:
            found = _of_platform(existing_refs(project, path, prd, use_case), platform)
            refs += found
            missing += [] if found or use_case not in prd.use_cases else [use_case.id]
    if missing or not refs:
        names = few(missing or [entry.prd.ticket for entry in chosen])
        run.warnings.append(_no_feature(names, platform))
    if not refs:
        raise InputError(run.warnings[0])
    await read_code(project)
    requests = _Requests(frontend.folder or project.root, run.warnings)
    for ref in refs:
        try:
            request = await requests.of(ref)
        except InputError as error:
            if len(refs) == 1:
                raise
            run.warnings.append(f"{ref.use_case.id}: {error}")
        else:
            run.handouts += [request] if request else []
    return run


async def tests_request_of(workspace: Workspace, folder: Path, handle: Handle) -> ExternalRequest | None:
    """Make a handle's request from the files as they are now, or return None if no scenario needs tests."""
    project, path, prd = document_of(workspace, folder, handle)
    project.index.complete()
    use_case = preflight.select([(path, prd)], [handle.subject])[0].use_cases[0]
    if not (refs := _of_platform(existing_refs(project, path, prd, use_case), handle.platform)):
        raise InputError(_no_feature(use_case.id, handle.platform))
    await read_code(project)
    return await _Requests(folder, []).of(refs[0])


def _of_platform(refs: list[FeatureRef], platform: str | None) -> list[FeatureRef]:
    wanted = known_platform(platform) if platform else None
    return [ref for ref in refs if ref.platform and wanted in (None, ref.platform)]


def _no_feature(names: str, platform: str | None) -> str:
    message = _("{id} has no feature; run generate-bdd first")
    return message.format(id=f"{names} ({platform})" if platform else names)


class _Requests:
    """Makes the requests of one run, which writes nothing, and so looks through the code once for all."""

    def __init__(self, folder: Path, warnings: list[str]) -> None:
        """`folder` is the working folder. The scenarios that are left out are named in `warnings`."""
        self._folder, self._warnings = folder, warnings
        self._overlay_of = cache(lambda project, code: UnchangingOverlay(Confinement(project, code)))
        self._wirings: dict[tuple[Path, Path | None, str], Wiring] = {}

    async def of(self, ref: FeatureRef) -> ExternalRequest | None:
        """Make the request for one feature, or return None if none of its scenarios needs tests."""
        refuse_if_moved(ref)
        context, warnings = slim_context(ref.project), self._warnings
        task = await code_task("dev-gen-test", ref, context, await self._wiring_of(ref), self._overlay_of)
        warnings += [f"{task.uc_id}: {warning}" for warning in left_out_warnings(task)]
        if not task.wanted:
            warnings += [warning for warning in settings_to_make(task.wiring) if warning not in warnings]
            return None
        root = ref.project.root
        test = command_line("test", ref.feature_path, "--yes", folder=root)
        probe = command_line("probe", ref.feature_path, "--yes", folder=root)
        asks = digest(" ".join(scenario.content for scenario in task.feature.scenarios), 10)
        path = path_for_a_handle(ref.project.workspace, self._folder, ref.prd_path, ref.prd)
        handle = Handle("tests", task.uc_id, ref.platform, asks, path=path)
        ids = [f"SC{number}" for number in task.wanted]
        return ExternalRequest(handle, [task.uc_id], ids, outside_request(task, test, probe))

    async def _wiring_of(self, ref: FeatureRef) -> Wiring:
        place = ref.feature_path.parent, ref.code_folder, ref.platform
        if place not in self._wirings:
            self._wirings[place] = await asyncio.to_thread(plan_wiring, ref, may_add_a_runner=True)
        return self._wirings[place]
