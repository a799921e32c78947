"""A project's evidence on disk: committed results, this machine's runs, and the state of its code."""

import json
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from pydantic import TypeAdapter

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.packages import MEGABYTE, too_large
from uclens.base.text import digest, one_line
from uclens.features.reader import read_feature
from uclens.results.definitions import scenarios_as_tests
from uclens.results.facts import Result, ResultFile, Results, Subject, now
from uclens.results.links import TestFile
from uclens.results.probes import Probed, ProbeRun, Probes
from uclens.results.runs import CodeState, RecordedRun, Runs, Test
from uclens.workspace import migrations
from uclens.workspace.code_state import CodeRules
from uclens.workspace.files import absolute, leads_outside, shown, size_of
from uclens.workspace.git import commit_time
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.settings import service_folders

if TYPE_CHECKING:
    from uclens.workspace.project import Project

T = TypeVar("T")

FORMAT = 3
_LARGEST_MB = 100
_NEVER = datetime(2999, 1, 1, tzinfo=UTC)
_STATES_KEPT = 5
_PROBE_RUNS = "runs/probes"
_PROBES_KEPT = 20
_REPLACED_KEPT = 2
"""How many recordings stay once their tests have all run again, so that a flaky test is still known."""


class _Stored(NamedTuple, Generic[T]):
    """The files of one folder of evidence."""

    files: dict[Path, T]
    damaged: dict[Path, str]
    """The files that cannot be read, each with the cause."""


class Records:
    """Reads and stores a project's evidence."""

    def __init__(self, project: "Project") -> None:
        self._project, self._workspace, self._memo = project, project.workspace, project.workspace.memo
        self._gathered: tuple[list[ResultFile], Results] = [], Results()
        self._code: CodeState | None = None

    def _paths(self, folder: str) -> list[Path]:
        return self._workspace.files_in(self._project.trace_dir / folder, (".jsonl",))

    def _stored(self, folder: str, reader: Callable[[str], T]) -> _Stored[T]:
        return self._memo.get((self, folder), self._read, folder, reader)

    def _read(self, folder: str, reader: Callable[[str], T]) -> _Stored[T]:
        found = _Stored[T]({}, {})
        for path in self._paths(folder):
            try:
                if self._workspace.probe(path, _is_too_large):
                    raise InputError(too_large(_LARGEST_MB))
                if (parsed := self._workspace.parsed(path, reader)) is not None:
                    found.files[path] = parsed
            except InputError as error:
                found.damaged[path] = str(error).removeprefix(f"{shown(path)}: ")
        return found

    def results(self) -> Results:
        """Give the results that are committed."""
        return self._memo.get((self, Results), self._gather_results)

    def _gather_results(self) -> Results:
        """Combine the committed result files into one `Results`.

        If the only change is newer files, as during a sync, they are added to the previous `Results`.
        """
        files = sorted(self._stored("results", read_results).files.values(), key=lambda file: file.recorded)
        known, results = self._gathered
        if files[: len(known)] != known:
            known, results = [], Results()
        for file in files[len(known) :]:
            results.add(file)
        self._gathered = files, results
        return results

    def runs(self) -> Runs:
        """Give this machine's runs."""
        return self._memo.get(
            (self, Runs), lambda: Runs(chain(*self._stored("runs", read_runs).files.values()))
        )

    def current_runs(self, service: str) -> list[RecordedRun]:
        """List the runs that tested a service's code as it is now."""
        runs = [run for run in self.runs().all if not run.is_too_old]
        code = self.code() if runs else None
        return [run for run in runs if code and code.was_tested_by(run, service)]

    def probes(self) -> Probes:
        """Give the misses that are committed, and this machine's probes."""
        return self._memo.get((self, Probes), self._gather_probes)

    def _gather_probes(self) -> Probes:
        committed, here = self._stored("probes", read_probes), self._stored(_PROBE_RUNS, read_probe_runs)
        return Probes(chain(*committed.files.values()), chain(*here.files.values()))

    def damaged(self) -> dict[Path, str]:
        """Return the files of evidence that cannot be read, each with the cause. They may hold failures.

        The settings file is included if its `manual_since` is invalid.
        """
        found = self._stored("results", read_results).damaged | self._stored("runs", read_runs).damaged
        found |= self._stored("probes", read_probes).damaged
        if self.manual_since() == _NEVER:
            message = _(
                "uclens.manual_since: “{text}” is no date like 2026-12-01, and no ref that git has fetched"
            )
            since = one_line(self._project.settings.uclens.manual_since)
            found[self._project.root / CONTEXT_FILE] = message.format(text=since)
        return found

    def test_file(self, name: str) -> TestFile:
        """Give the tests in a file, by its path from the root. One that cannot be read has none."""
        return self._memo.get((self, TestFile, name), self._read_tests, name)

    def _read_tests(self, name: str) -> TestFile:
        from uclens.results.finder import find_tests  # Most commands read no test.

        path = absolute(self._project.root / name)
        if "\0" in name or leads_outside(path, self._project.root):
            return TestFile("", [])
        text = self._workspace.legible(path)
        if path.suffix == ".feature":
            return TestFile(text, scenarios_as_tests(name, read_feature(text)))
        return TestFile(text, find_tests(name, text))

    def rules(self) -> CodeRules:
        """Gather from the settings which files count as the project's code."""
        project, settings = self._project, self._project.settings
        folders = (project.configured("services", folder) for folder in service_folders(settings.services))
        services = frozenset(map(project.relative, folders))
        not_code = [project.relative(project.trace_dir), settings.setup.spec_source]
        for folder in (".", *services):
            not_code += [f"{folder}/{pattern}" for pattern in settings.uclens.test_reports]
        from_the_root = ["/" + posixpath.normpath(name.replace("\\", "/")) for name in not_code if name]
        return CodeRules(project.root, (*from_the_root, *settings.uclens.not_code), services)

    def code(self) -> CodeState | None:
        """Give the state of the code. None in the editor, while its thread is still reading it."""
        if self._code is None and self._workspace.reads_code:
            self.set_code(self.rules().read())
        self._memo.read((self, CodeState))
        return self._code

    def set_code(self, code: CodeState | None) -> bool:
        """Take a new state of the code, and tell whether it differs from the one that was known."""
        if is_news := code != self._code:
            self._code = code
            self._memo.drop((self, CodeState))
        return is_news

    def manual_since(self) -> datetime | None:
        """Return the time before which manual passes do not count, or None if `manual_since` is not set.

        A value that is neither a date nor a git ref gives a time far in the future, so that no manual pass
        counts.
        """
        since = self._project.settings.uclens.manual_since
        return self._memo.get((self, "since", since), self._moment, since) if since else None

    def _moment(self, since: str) -> datetime:
        with suppress(ValueError, OverflowError):
            return datetime.combine(date.fromisoformat(since), datetime.min.time()).astimezone()
        seconds = self._workspace.probe(self._project.root, _time_of(since))
        return datetime.fromtimestamp(seconds, UTC) if seconds else _NEVER

    def add_results(self, results: Iterable[Result], settles: tuple[str, ...] = ()) -> None:
        """Store results in one new file, whose unique name keeps it from conflicting in a merge."""
        moment = now()
        file = ResultFile(moment, settles, tuple(replace(result, recorded=moment) for result in results))
        if file.results or settles:
            self._write("results", file, _lines(Result, file.results))

    def add_runs(self, runs: list[RecordedRun]) -> None:
        """Store the runs of one recording in a new file, and delete outdated or unreadable run files."""
        self.open_runs_folder()
        self.migrate()
        self._write("runs", ResultFile(runs[0].recorded), _lines(RecordedRun, runs))
        files = self._stored("runs", read_runs).files
        for path in {*_outdated(files), *self._paths("runs") - files.keys()}:
            self._workspace.remove(self._project.confine(path))

    def add_probes(self, run: ProbeRun, news: list[Probed]) -> None:
        """Keep a probe on this machine, commit its `news`, and delete the oldest probes of other code."""
        if news:
            self._write("probes", ResultFile(now()), _lines(Probed, news))
        if not run.scenarios:
            return
        self.open_runs_folder()
        self._write(_PROBE_RUNS, ResultFile(now()), _lines(ProbeRun, [run]))
        files = self._stored(_PROBE_RUNS, read_probe_runs).files
        for path in self._paths(_PROBE_RUNS)[:-_PROBES_KEPT]:
            if not any(own.code == run.code for own in files.get(path, ())):
                self._workspace.remove(self._project.confine(path))

    def _write(self, folder: str, file: ResultFile, lines: list[str]) -> None:
        header = {"format": FORMAT, "recorded": file.recorded.isoformat(), "settles": file.settles}
        text = "\n".join([json.dumps(header), *lines, ""])
        path = self._project.trace_dir / folder / f"{now():%Y%m%d-%H%M%S}-{digest(text)}.jsonl"
        self._workspace.write(self._project.confine(path), text)

    def open_runs_folder(self) -> Path:
        """Return the folder of this machine's runs, after making sure that it exists and git ignores it."""
        folder = self._project.trace_dir / "runs"
        if not (folder / ".gitignore").exists():
            self._workspace.write(self._project.confine(folder / ".gitignore"), "*\n")
        return folder

    def stored_message(self, subject: Subject) -> str:
        """Return the message of a failure that was recorded in format 2, or an empty text."""
        return migrations.failure_message(self._project, subject)

    def migrate(self) -> None:
        """Move what format 2 stored to where it belongs today."""
        migrations.move_failure_messages(self._project)


def _is_too_large(path: Path) -> bool:
    return size_of(path) > _LARGEST_MB * MEGABYTE


@cache
def _time_of(ref: str) -> Callable[[Path], int]:
    return partial(commit_time, ref=ref)


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def _lines(kind: type[T], values: Iterable[T]) -> list[str]:
    return [_adapter(kind).dump_json(value, exclude_defaults=True).decode() for value in values]


def _parse(text: str, kind: type[T]) -> tuple[ResultFile, tuple[T, ...]]:
    """Read a header, and a value on each further line."""
    try:
        first, *lines = filter(str.strip, text.split("\n"))
        if json.loads(first)["format"] > FORMAT:
            raise InputError(_("it was written by a newer uclens; update uclens"))
        return _adapter(ResultFile).validate_json(first), tuple(map(_adapter(kind).validate_json, lines))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(_("it is damaged; restore it, or delete it")) from None


def read_results(text: str) -> ResultFile:
    header, results = _parse(text, Result)
    return replace(header, results=results)


def read_runs(text: str) -> tuple[RecordedRun, ...]:
    return _parse(text, RecordedRun)[1]


def read_probes(text: str) -> tuple[Probed, ...]:
    return _parse(text, Probed)[1]


def read_probe_runs(text: str) -> tuple[ProbeRun, ...]:
    return _parse(text, ProbeRun)[1]


def _outdated(files: dict[Path, tuple[RecordedRun, ...]]) -> Iterator[Path]:
    """Yield the run files that can be deleted.

    Only the latest `_STATES_KEPT` states of the code are kept for each set of services. Of a state's files
    whose tests have all run again, `_REPLACED_KEPT` are kept, those with failures first.
    """
    by_state: dict[frozenset[tuple[str, str]], list[Path]] = defaultdict(list)
    for path in sorted(filter(files.get, files), key=lambda path: files[path][0].recorded, reverse=True):
        by_state[_code_tested(files[path])].append(path)
    states: Counter[frozenset[str]] = Counter()
    for state, latest_first in by_state.items():
        states[services := frozenset(dict(state))] += 1
        later: list[RecordedRun] = []
        repeated = []
        for path in latest_first:
            repeated += [path] if all(_was_repeated(run, later) for run in files[path]) else []
            later += files[path]
        repeated.sort(key=lambda path: not _has_a_failure(files[path]))
        yield from latest_first if states[services] > _STATES_KEPT else repeated[_REPLACED_KEPT:]


def _code_tested(runs: Iterable[RecordedRun]) -> frozenset[tuple[str, str]]:
    """Return each service that some runs tested, with the fingerprint of its code."""
    return frozenset(chain.from_iterable(run.code.items() for run in runs))


def _has_a_failure(runs: Iterable[RecordedRun]) -> bool:
    return any(test.outcome == "fail" for test in _tests_of(runs))


def _tests_of(runs: Iterable[RecordedRun]) -> Iterator[Test]:
    for run in runs:
        yield from run.tests


def _was_repeated(run: RecordedRun, later: list[RecordedRun]) -> bool:
    def ran(runs: Iterable[RecordedRun]) -> set[object]:
        return {(test.suite, test.label, test.row, test.outcome == "not_run") for test in _tests_of(runs)}

    return ran([run]) <= ran(other for other in later if other.replaces(run) and not other.is_too_old)
