"""A project's evidence on disk: committed results, this machine's runs, and the state of its code."""

import json
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter

from uclens.errors import InputError
from uclens.formats.packages import MEGABYTE, too_large
from uclens.formats.secrets import masked
from uclens.formats.text import digest, one_line
from uclens.i18n import _
from uclens.project.code_state import CodeRules
from uclens.project.files import shown, stamp
from uclens.project.git import commit_time
from uclens.project.index import CONTEXT_FILE
from uclens.project.services import service_folders
from uclens.results.facts import Result, ResultFile, Results, Subject, now
from uclens.results.runs import CodeState, Run, Runs

if TYPE_CHECKING:
    from uclens.project.project import Project

T = TypeVar("T")

FORMAT = 3
_LARGEST_MB = 100
_STATES_KEPT = 5
_REPLACED_KEPT = 2
"""Of the recordings whose tests have all run again, so that a flaky test is still known for one."""


class Records:
    """Reads each kind once, and again when `refresh` finds that its files changed."""

    def __init__(self, project: "Project") -> None:
        self._project = project
        self._known: dict[str, Any] = {}
        self._listed: object = None
        self._damaged: dict[Path, str] = {}
        self._code: CodeState | None = None
        self.reads_code = True
        """False in the editor, which reads it on a thread and hands it to `set_code`."""
        self.version = object()
        """Is replaced when anything here changes."""

    def _remembered(self, name: str, read: Callable[[], T]) -> T:
        if name not in self._known:
            self._listed = self._listed or self._listing()
            self._known[name] = read()
        found: T = self._known[name]
        return found

    def _listing(self) -> object:
        paths = [*self._paths("results"), *self._paths("runs")]
        return self._project.settings, {path: stamp(path) for path in paths}

    def refresh(self) -> None:
        self._code = None if self.reads_code else self._code
        with suppress(InputError):
            if self._listed is None or (self._listed == self._listing() and not self.reads_code):
                return
        self._forget()

    def _forget(self) -> None:
        self._known, self._damaged, self._listed, self.version = {}, {}, None, object()

    def _paths(self, folder: str) -> list[Path]:
        return sorted((self._project.trace_dir / folder).glob("*.jsonl"))

    def _read(self, folder: str, reader: Callable[[str], T]) -> dict[Path, T]:
        found = {}
        for path in self._paths(folder):
            try:
                if (stamp(path) or (0, 0))[1] > _LARGEST_MB * MEGABYTE:
                    raise InputError(too_large(_LARGEST_MB))
                if (parsed := self._project.files.parsed(path, reader)) is not None:
                    found[path] = parsed
            except InputError as error:
                self._damaged[path] = str(error).removeprefix(f"{shown(path)}: ")
        return found

    def results(self) -> Results:
        def read() -> Results:
            results = Results()
            for file in sorted(self._read("results", read_results).values(), key=lambda file: file.recorded):
                results.add(file)
            return results

        return self._remembered("results", read)

    def runs(self) -> Runs:
        return self._remembered("runs", lambda: Runs(chain(*self._read("runs", read_runs).values())))

    def damaged(self) -> dict[Path, str]:
        """Give the files that cannot be read, each with the cause. They may hold failures."""
        self.results()
        self.runs()
        self.manual_since()
        return self._damaged

    def rules(self) -> CodeRules:
        project, settings = self._project, self._project.settings
        folders = (project.configured("services", folder) for folder in service_folders(settings.services))
        services = frozenset(map(project.relative, folders))
        not_code = [project.relative(project.trace_dir), settings.setup.spec_source]
        not_code += [
            f"{folder}/{pattern}" for folder in (".", *services) for pattern in settings.uclens.test_reports
        ]
        from_the_root = ["/" + posixpath.normpath(name.replace("\\", "/")) for name in not_code if name]
        return CodeRules(project.root, (*from_the_root, *settings.uclens.not_code), services)

    def code(self) -> CodeState | None:
        if self._code is None and self.reads_code:
            self._code = self.rules().read()
        return self._code

    def set_code(self, code: CodeState | None) -> bool:
        """Tell whether it differs from the one that was known."""
        is_news = code != self._code
        self._code, self.version = code, object() if is_news else self.version
        return is_news

    def manual_since(self) -> datetime | None:
        """Where the setting cannot be read, no person's pass is known to be recent enough."""
        since = self._project.settings.uclens.manual_since
        return self._remembered("since", lambda: self._moment(since)) if since else None

    def _moment(self, since: str) -> datetime:
        with suppress(ValueError, OverflowError):
            return datetime.combine(date.fromisoformat(since), datetime.min.time()).astimezone()
        if seconds := commit_time(self._project.root, since):
            return datetime.fromtimestamp(seconds, UTC)
        message = _(
            "uclens.manual_since: “{text}” is no date like 2026-12-01, and no ref that git has fetched"
        )
        self._damaged[self._project.root / CONTEXT_FILE] = message.format(text=one_line(since))
        return datetime(2999, 1, 1, tzinfo=UTC)

    def add_results(self, results: Iterable[Result], settles: tuple[str, ...] = ()) -> None:
        """Store them as one new file, which no other branch has."""
        moment = now()
        file = ResultFile(moment, settles, tuple(replace(result, recorded=moment) for result in results))
        if file.results or settles:
            known = self.results()
            self._write("results", file, _lines(Result, file.results))
            known.add(file)
            self.version = object()

    def add_runs(self, runs: list[Run]) -> None:
        """Store a recording, and drop those that are no longer needed."""
        self._ignored_folder()
        self.migrate()
        self._write("runs", ResultFile(runs[0].recorded), _lines(Run, runs))
        files = self._read("runs", read_runs)
        for path in {*_outdated(files), *self._paths("runs") - files.keys()}:
            self._project.files.remove(self._project.confine(path))
        self._forget()

    def _write(self, folder: str, file: ResultFile, lines: list[str]) -> None:
        header = {"format": FORMAT, "recorded": file.recorded.isoformat(), "settles": file.settles}
        text = "\n".join([json.dumps(header), *lines, ""])
        path = self._project.trace_dir / folder / f"{now():%Y%m%d-%H%M%S}-{digest(text)}.jsonl"
        self._project.files.write(self._project.confine(path), text)

    def _ignored_folder(self) -> Path:
        folder = self._project.trace_dir / "runs"
        if not (folder / ".gitignore").exists():
            self._project.files.write(self._project.confine(folder / ".gitignore"), "*\n")
        return folder

    # Format 2 committed each failure's message, in `failures`.

    def stored_message(self, subject: Subject) -> str:
        for folder in ("failures", "runs"):
            path = self._project.trace_dir / folder / f"{subject.platform}-{subject.content}.json"
            with suppress(InputError, ValueError, RecursionError, TypeError, KeyError):
                stored = json.loads(self._project.files.read(path) or "{}")
                return masked(one_line(": ".join(filter(None, (stored["step"], stored["message"])))))
        return ""

    def migrate(self) -> None:
        """Take the messages out of git's sight."""
        project = self._project
        for path in (project.trace_dir / "failures").glob("*.json"):
            project.files.write(
                project.confine(self._ignored_folder() / path.name), project.files.read(path) or ""
            )
            project.files.remove(project.confine(path))
            with suppress(OSError):
                path.parent.rmdir()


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


def read_runs(text: str) -> tuple[Run, ...]:
    return _parse(text, Run)[1]


def _outdated(files: dict[Path, tuple[Run, ...]]) -> Iterator[Path]:
    """Find the recordings for all but the last few states of the code, and most that were repeated."""
    by_state: dict[frozenset[tuple[str, str]], list[Path]] = defaultdict(list)
    for path in sorted(filter(files.get, files), key=lambda path: files[path][0].recorded, reverse=True):
        by_state[frozenset(pair for run in files[path] for pair in run.code.items())].append(path)
    states: Counter[frozenset[str]] = Counter()
    for state, latest_first in by_state.items():
        states[services := frozenset(dict(state))] += 1
        later: list[Run] = []
        repeated = []
        for path in latest_first:
            repeated += [path] if all(_was_repeated(run, later) for run in files[path]) else []
            later += files[path]
        repeated.sort(
            key=lambda path: not any(test.outcome == "fail" for run in files[path] for test in run.tests)
        )
        yield from latest_first if states[services] > _STATES_KEPT else repeated[_REPLACED_KEPT:]


def _was_repeated(run: Run, later: list[Run]) -> bool:
    def ran(runs: Iterable[Run]) -> set[object]:
        return {
            (own.suite, own.label, own.row, own.outcome == "not_run") for run in runs for own in run.tests
        }

    return ran([run]) <= ran(other for other in later if other.replaces(run) and not other.is_too_old)
