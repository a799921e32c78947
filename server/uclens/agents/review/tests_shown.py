"""Finds the step definitions and tests behind a PRD's scenarios, and picks those that fit in a request."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from uclens.agents.code.sandbox import Confinement, Refusal
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.secrets import masked
from uclens.base.text import digest
from uclens.features.feature import TODO, Feature, Scenario, pickles_of
from uclens.features.status import few
from uclens.features.step_definitions import StepDefinition, read_step_definitions
from uclens.features.vocabulary import step_pattern, topic_words
from uclens.results.automation import AutomationFile, CodeDefinition
from uclens.results.code_tags import read_code_tags
from uclens.results.evidence import AUTOMATED
from uclens.results.links import file_of
from uclens.results.reviews import ReviewedFile
from uclens.workspace.code_index import code_texts, files_of_project, is_source
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.project import Project
from uclens.workspace.reviews import code_source

BUDGET = 120_000
"""The most characters of definitions, with their helpers and their files' set-up, that one request holds."""
LONGEST = 10_000
"""The most characters of one definition. A longer one is left out, since a cut might hide its assertion."""
_LONGEST_SET_UP, _HEADING, _MOST_NAMED = 1_500, 20, 12


class Reliance(NamedTuple):
    """Ties a scenario to one step definition or test that its pass rests on."""

    feature: ReviewedFile
    scenario: Scenario
    scenario_id: str
    words: str
    """The step that the definition runs, or else the scenario's name."""
    is_an_outcome: bool
    """Whether it should assert something: it is a test, or runs a Then step."""
    code: ReviewedFile
    definition: CodeDefinition
    may_be_sent: bool


class _Step(NamedTuple):
    written: str
    texts: set[str]
    """The step with the values of each example filled in."""
    is_an_outcome: bool


def _steps_of(scenario: Scenario) -> Iterator[_Step]:
    """Yield a scenario's steps, after those of its Backgrounds, but none that is still to be written."""
    steps = [*chain.from_iterable(own.steps for own in scenario.backgrounds), *scenario.steps]
    pickles, is_an_outcome = pickles_of(scenario), False
    for index, (kind, text) in enumerate(steps):
        is_an_outcome = is_an_outcome if kind == "Conjunction" else kind in ("Outcome", "Unknown")
        if not text.startswith(f"{TODO}:"):
            yield _Step(text, {pickle.steps[index] for pickle in pickles}, is_an_outcome)


class _Pattern(NamedTuple):
    """One pattern of a step definition, with the file and the line that it is on."""

    file: str
    written: StepDefinition
    quoted: list[str]
    """The plain texts that it has in quotes, which its globs take for parameters."""


class _StepIndex:
    """Finds the definitions that may run a step. A project's own regular expressions are never run."""

    def __init__(self) -> None:
        self._exact: dict[str, list[_Pattern]] = defaultdict(list)
        self._globs: list[tuple[str, _Pattern]] = []
        self._by_words: dict[frozenset[str], list[_Pattern]] = defaultdict(list)
        self.matching, self._fitting = cache(self._matching), cache(self._fitting_globs)

    def add(self, file: str, written: StepDefinition) -> None:
        quoted = [text for text in written.pattern.split('"')[1::2] if re.fullmatch(r"[\w ]+", text)]
        pattern = _Pattern(file, written, quoted)
        for glob in written.step.globs:
            if "*" in glob or "[" in glob:
                self._globs.append((glob, pattern))
            else:
                self._exact[glob].append(pattern)
            if words := frozenset(topic_words(glob)):
                self._by_words[words].append(pattern)

    def _fitting_globs(self, step: str) -> list[_Pattern]:
        return self._exact.get(step, []) + [own for glob, own in self._globs if fnmatchcase(step, glob)]

    def _matching(self, text: str) -> list[_Pattern]:
        """List the patterns that match a step or, if none does, the one with most words that it has all of.

        The latter finds a definition whose parameters are written in a way that the globs do not know.
        """
        fitting = self._fitting(step_pattern(text))
        if found := [own for own in fitting if all(quoted in text for quoted in own.quoted)]:
            return found
        words, unquoted = set(topic_words(text)), set(topic_words(re.sub(r"""(["']).*?\1""", "", text)))
        likely = (own for own in self._by_words if own <= words and len(own) * 3 >= len(unquoted) * 2)
        return [
            own
            for own in self._by_words.get(max(likely, key=len, default=frozenset()), [])
            if own not in fitting
        ]


class TestCode:
    """A project's step definitions and tagged tests. A file is parsed only if a scenario leads to it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._unsaved = {path: own.text for path, own in project.workspace.edited_buffers().items()}
        self._steps = _StepIndex()
        self._tagged: dict[tuple[tuple[str, str], int | None], dict[str, None]] = defaultdict(dict)
        """The files that have a tag for each scenario, by its use case and its number."""
        self._is_searched = False
        self._may_be_sent = cache(self._is_readable)

    def search(self) -> None:
        """Read the source files that git does not ignore, once. This may run on a thread."""
        if self._is_searched:
            return
        root, self._is_searched = self._project.root, True
        for path, saved in code_texts(filter(is_source, files_of_project(root)), root):
            name, text = path.relative_to(root).as_posix(), self._unsaved.get(path, saved)
            for written in read_step_definitions(text):
                self._steps.add(name, written)
            for tag in read_code_tags(text):
                if tag.kind == "verifies":
                    self._tagged[tag.use_case, tag.scenario][name] = None

    def _is_readable(self, folder: Path, name: str) -> bool:
        try:
            Confinement(self._project, folder).readable(name)
        except Refusal:
            return False
        return True

    def behind(self, ref: FeatureRef, source: ReviewedFile) -> list[Reliance]:
        """List what each numbered scenario that claims a requirement relies on, in the feature's service."""
        feature, folder, found = source.feature, ref.code_folder or self._project.root, []
        assert feature
        for scenario in (own for own in feature.scenarios if own.cites and own.number):
            name = f"{ref.use_case.id}-{scenario.id}"
            for words, is_an_outcome, code, definition in self._definitions_of(feature, scenario):
                if code.path.is_relative_to(folder):
                    may_be_sent = self._may_be_sent(folder, definition.file.name)
                    found.append(
                        Reliance(source, scenario, name, words, is_an_outcome, code, definition, may_be_sent)
                    )
        return found

    def not_found(self, ref: FeatureRef, feature: Feature, found: list[Reliance]) -> list[str]:
        """List the scenarios whose automated tests last passed, and whose assertions are not in `found`."""
        passed = {row.number for row in ref.ledger().rows if row.get(AUTOMATED) == "pass"}
        tested = {own.scenario for own in found if own.definition.kind == "test"}
        defined = {(own.scenario, own.words) for own in found}
        missing = []
        for scenario in feature.scenarios:
            if scenario.cites and scenario.number in passed and scenario not in tested:
                outcomes = (step for step in _steps_of(scenario) if step.is_an_outcome)
                if any((scenario, step.written) not in defined for step in outcomes):
                    missing.append(f"{ref.use_case.id}-{scenario.id}")
        return missing

    def _definitions_of(
        self, feature: Feature, scenario: Scenario
    ) -> Iterator[tuple[str, bool, ReviewedFile, CodeDefinition]]:
        self.search()
        linked = (file_of(link.test) for _line, link in scenario.links if link.relation == "proves")
        for name in dict.fromkeys([*linked, *self._tagged.get((uc_key(feature.uc_id), scenario.number), ())]):
            code, file = self._file(name)
            for test in (own for own in file.tests if own.is_test_of(feature, scenario)):
                yield scenario.name, True, code, test
                # A scenario that the team wrote by hand has step definitions of its own.
                for theirs in file.feature.scenarios if file.feature else ():
                    for step in _steps_of(theirs) if theirs.line == test.line else ():
                        yield from ((scenario.name, step.is_an_outcome, *own) for own in self._running(step))
        for step in () if feature.is_draft(scenario) else _steps_of(scenario):
            yield from ((step.written, step.is_an_outcome, *own) for own in self._running(step))

    def _running(self, step: _Step) -> Iterator[tuple[ReviewedFile, CodeDefinition]]:
        for text in sorted(step.texts):
            for pattern in self._steps.matching(text):
                code, file = self._file(pattern.file)
                yield from ((code, own) for own in file.steps if pattern.written in own.patterns)

    def _file(self, name: str) -> tuple[ReviewedFile, AutomationFile]:
        source = code_source(self._project, name)
        assert source.code
        return source, source.code


@dataclass
class ShownTests:
    """The definitions that a model is shown, and the warnings about those that it is not."""

    by_id: dict[str, list[Reliance]] = field(default_factory=dict)
    """What relies on each definition, by the id that the model knows the definition by."""
    warnings: list[str] = field(default_factory=list)

    @property
    def definitions(self) -> list[CodeDefinition]:
        return [reliances[0].definition for reliances in self.by_id.values()]

    @property
    def fingerprint(self) -> str:
        """A fingerprint of the definitions and their helpers, by their ids. It is empty if there are none."""
        parts = []
        for definition in self.definitions:
            parts += [definition.file.name, *(own.fingerprint for own in (definition, *definition.helpers))]
        return digest("|".join(parts)) if parts else ""

    @cached_property
    def text(self) -> str:
        """Each file's set-up, helpers and definitions, with secrets masked."""
        by_file: dict[AutomationFile, list[str]] = defaultdict(list)
        for key, reliances in self.by_id.items():
            by_file[reliances[0].definition.file].append(key)
        parts = []
        for file, keys in by_file.items():
            helpers = {helper for key in keys for helper in _helpers(self.by_id[key][0].definition)}
            parts.append(f"\n# File {file.name}\n{_set_up(file.outside(helpers))}")
            parts += [masked(own.text) for own in sorted(helpers, key=lambda own: own.first)]
            for key in keys:
                reliances = self.by_id[key]
                parts.append(f"\n## {key}, {_heading(reliances)}\n{masked(reliances[0].definition.text)}")
        return "\n".join(parts)


def _helpers(definition: CodeDefinition) -> list[CodeDefinition]:
    return [own for own in definition.helpers if len(own.text) <= LONGEST]


def _set_up(text: str) -> str:
    """Return the start of what stands outside a file's definitions, which shows its imports and mocks."""
    text = masked(text)
    return text if len(text) <= _LONGEST_SET_UP else text[:_LONGEST_SET_UP].rpartition("\n")[0] + "\n[cut]"


def _heading(reliances: list[Reliance]) -> str:
    kind = "a test" if reliances[0].definition.kind == "test" else "a step definition"
    ids = list(dict.fromkeys(own.scenario_id for own in reliances))
    return f"{kind} for {', '.join(ids[:_MOST_NAMED])}{' and others' if ids[_MOST_NAMED:] else ''}"


def choose_tests(reliances: list[Reliance], not_found: list[str]) -> ShownTests:
    """Pick the definitions that fit in `BUDGET`, each once: first those that should assert, then the others.

    The scenarios take turns, so that one with many tests leaves room for the rest. `not_found` are the ids
    of the scenarios that pass by code which was not found.
    """
    relying: dict[CodeDefinition, list[Reliance]] = defaultdict(list)
    turns: dict[Scenario, list[Reliance]] = defaultdict(list)
    for own in dict.fromkeys(own for own in reliances if own.may_be_sent):
        relying[own.definition].append(own)
        turns[own.scenario].append(own)
    in_turns = filter(None, chain.from_iterable(zip_longest(*turns.values())))
    ranked = dict.fromkeys(own.definition for own in sorted(in_turns, key=lambda own: not own.is_an_outcome))
    chosen = _within_budget({definition: relying[definition] for definition in ranked})
    shown = ShownTests()
    for number, definition in enumerate(sorted(chosen, key=lambda own: (own.file.name, own.first)), 1):
        shown.by_id[f"T{number}"] = relying[definition]
    if left_out := [f"{own.file.name}:{own.line + 1}" for own in ranked if own not in chosen]:
        message = _(
            "{count} of {all} step definitions and tests are not checked, as a review holds {budget:,} "
            "characters of them and {longest:,} of each: {places}"
        )
        counts = {"count": len(left_out), "all": len(ranked), "budget": BUDGET, "longest": LONGEST}
        shown.warnings.append(message.format(places=few(left_out), **counts))
    if held_back := sorted({own.definition.file.name for own in reliances if not own.may_be_sent}):
        message = _("the tests in {paths} are not checked, as git ignores them or they may hold secrets")
        shown.warnings.append(message.format(paths=few(held_back)))
    if not_found:
        message = _("the tests of {ids} are not checked in full, as a step definition or test was not found")
        shown.warnings.append(message.format(ids=few(not_found)))
    return shown


def _within_budget(relying: dict[CodeDefinition, list[Reliance]]) -> set[CodeDefinition]:
    chosen: set[CodeDefinition] = set()
    paid_for: set[CodeDefinition | AutomationFile] = set()
    room = BUDGET
    for definition, reliances in relying.items():
        if len(definition.text) > min(room, LONGEST):
            continue
        file, helpers = definition.file, [own for own in _helpers(definition) if own not in paid_for]
        size = len(_heading(reliances)) + _HEADING + sum(len(own.text) + 1 for own in (definition, *helpers))
        if file not in paid_for:
            size += len(file.name) + _HEADING + min(len(file.text), _LONGEST_SET_UP)
        if size <= room:
            chosen.add(definition)
            paid_for.update((file, *helpers))
            room -= size
    return chosen
