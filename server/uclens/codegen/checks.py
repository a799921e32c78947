"""What code, and not the model, says of an agent's changes. Faults are worded for the model."""

from collections import Counter
from collections.abc import Mapping, Sequence

from uclens.codegen.task import CodeTask, spec_version
from uclens.formats.code_sites import Site, tagged_names
from uclens.formats.code_tags import read_code_tags
from uclens.formats.ids import uc_key

Mark = tuple[str, tuple[str, str], int | None]
_LEAST_KEPT = 0.2
_FEW_LINES = 5


def _marks(text: str | None) -> Counter[Mark]:
    return Counter((tag.kind, tag.use_case, tag.scenario) for tag in read_code_tags(text or ""))


def _written(marks: Sequence[Mark]) -> str:
    return ", ".join(
        f"@trace.{kind}={ticket.upper()}-UC{number}" + (f"-SC{scenario}" if scenario else "")
        for kind, (ticket, number), scenario in marks
    )


def change_fault(task: CodeTask, original: str | None, before: str | None, after: str) -> str:
    """Why one change to a file cannot be staged. `original` is the file before the agent first touched it."""
    own, had, has = uc_key(task.uc_id), _marks(before), _marks(after)
    if lost := [mark for mark in had - has if mark[1] != own]:
        return f"that would drop a tag of another use case: {_written(lost)}. Keep it where it is"
    parted = tagged_names(before or "") - tagged_names(after)
    if names := ", ".join(sorted(name for use_case, name in parted if use_case != own)):
        return f"that would part {names} from the tags of another use case. Put new code above those tags"
    allowed = {(task.kind, own, number) for number in task.rows}
    if foreign := [mark for mark in has - had - _marks(original) if mark not in allowed]:
        return f"{_written(foreign)} is not a tag of your task"
    old = {line.strip() for line in (original or "").split("\n")} - {""}
    kept = old & {line.strip() for line in after.split("\n")}
    if old and len(kept) < (len(old) * _LEAST_KEPT if len(old) >= _FEW_LINES else 1):
        return "that would replace an existing file whole. Change only the lines that must change"
    return ""


def faults(task: CodeTask, sites: list[Site], entry_points: Mapping[int, str]) -> list[str]:
    """What keeps the work from being finished."""
    found = _lost_tags(task) or _moved_entry_points(task, sites)
    for number in task.wanted:
        own = [site for site in sites if site.scenario == number]
        if not own:
            found.append(f"SC{number} has no tag; put {task.tag(number)} in a comment")
        elif task.is_code:
            found += _entry_point_faults(task, number, own, entry_points.get(number, ""))
        else:
            found += _test_faults(task, number, own)
    return list(dict.fromkeys(found))


def _lost_tags(task: CodeTask) -> list[str]:
    """Those of this use case may move from file to file, and go with their scenario."""
    overlay, own = task.overlay, uc_key(task.uc_id)
    had = {mark for text in overlay.originals.values() for mark in _marks(text)}
    has = {mark for path in overlay.originals for mark in _marks(overlay.read(path))}
    lost = [
        (kind, use_case, number)
        for kind, use_case, number in sorted(had - has, key=str)
        if use_case == own and number in task.rows and (kind != task.kind or number not in task.wanted)
    ]
    return [f"these tags were lost; put them back: {_written(lost)}"] if lost else []


def _moved_entry_points(task: CodeTask, sites: list[Site]) -> list[str]:
    """The ledger must stay true of the scenarios that were not asked for."""

    def holds(found: list[Site], number: int, name: str) -> bool:
        return any(site.scenario == number and site.is_named(name) for site in found)

    names = {n: row.get("implemented_by") for n, row in task.rows.items() if n not in task.wanted}
    return [
        f"the tag of SC{number} must stay directly above {name}"
        for number, name in names.items()
        if task.is_code and holds(task.sites, number, name) and not holds(sites, number, name)
    ]


def _entry_point_faults(task: CodeTask, number: int, sites: list[Site], name: str) -> list[str]:
    if not name:
        return [f"SC{number} is missing from entry_points"]
    site = next((site for site in sites if site.is_named(name)), None)
    if site is None:
        where = "; ".join(f"{_place(task, site)} is on “{site.declaration or 'no code'}”" for site in sites)
        return [
            f"SC{number}: no tag sits directly above {name} ({where}). Name it as Class.method, or outside "
            "a class as the file's name without its extension, a dot and the function"
        ]
    text = task.overlay.read(site.path) or ""
    missing = " and ".join(tag for tag in task.origin_tags if tag not in text)
    return [f"{name} lacks {missing} after its tags"] if missing else []


def _test_faults(task: CodeTask, number: int, sites: list[Site]) -> list[str]:
    version = spec_version(task.rows[number])
    found = [
        f"{_place(task, site)} is tagged for version {site.version} of SC{number}. Bring the test in line "
        f"with the scenario, and make its tag {task.tag(number)}"
        for site in sites
        if site.version != version and task.is_a_test(site)
    ]
    if not any(map(task.is_a_test, sites)):
        found.append(
            f"SC{number}: the tag at {_place(task, sites[0])} is not in a comment directly above a test"
        )
    return found


def _place(task: CodeTask, site: Site) -> str:
    return f"{task.ref.project.relative(site.path)}:{site.line + 1}"


def tests_of(task: CodeTask, sites: list[Site], number: int) -> tuple[int, list[str]]:
    """How many tests carry a scenario's tag, and their classes."""
    tests = {
        (site.path, site.line): site.owner
        for site in sites
        if site.scenario == number and task.is_a_test(site)
    }
    return len(tests), list(dict.fromkeys(tests.values()))
