"""The code that automates scenarios: a file's step definitions and tests, and the helpers that they call."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from uclens.base.ids import uc_key
from uclens.base.text import digest, indent_of
from uclens.features.feature import Feature, Scenario
from uclens.features.reader import read_feature
from uclens.features.step_definitions import StepDefinition, read_step_definitions
from uclens.results.code_tags import Site, read_sites
from uclens.results.definitions import Extent, Statement, TestDefinition, scenarios_as_tests
from uclens.results.links import fingerprint_of

if TYPE_CHECKING:
    from uclens.results.finder import SourceFile

_MOST_HELPERS = 12
"""How many functions are followed from one definition, the nearest first."""
_CLOSES = re.compile(r"\s*(?:[)}\]]|end\b)")


@dataclass(eq=False)
class CodeDefinition:
    """A step definition, a test or a helper function, as it is written."""

    file: "AutomationFile" = field(repr=False)
    kind: Literal["step", "test", "helper"]
    name: str
    """A step's first pattern, a test's key, or a function's name."""
    first: int
    line: int
    last: int
    statements: tuple[Statement, ...]
    patterns: list[StepDefinition] = field(default_factory=list)
    """The steps that it defines. One function may have several decorators."""
    tags: set[tuple[tuple[str, str], int]] = field(default_factory=set)
    """The use case and the scenario's number of each `@trace.verifies` tag on a test."""

    @cached_property
    def text(self) -> str:
        return textwrap.dedent("\n".join(self.file.lines[self.first : self.last + 1]))

    @cached_property
    def fingerprint(self) -> str:
        """A fingerprint of its name and its code, which comments and a formatter leave as it is."""
        parts = [self.name, *map(fingerprint_of, self.statements)]
        if self.file.name.endswith(".py"):
            # Whether an assertion is inside an `if` shows only in its indentation.
            indents = [indent_of(self.file.lines[own.line]) for own in self.statements]
            parts += map(str, map(sorted(set(indents)).index, indents))
        return digest("|".join(parts), 10)

    def is_test_of(self, feature: Feature, scenario: Scenario) -> bool:
        """Tell whether it is tagged for a scenario, or linked to it as a proof."""
        is_linked = any(
            link.relation == "proves" and link.test == self.name for _line, link in scenario.links
        )
        return is_linked or (uc_key(feature.uc_id), scenario.number) in self.tags

    @cached_property
    def helpers(self) -> list["CodeDefinition"]:
        """The functions of its file that it names, and those that they name. A fixture is one too."""
        found = [self]
        for caller in found:
            for word in dict.fromkeys(re.findall(r"\w+", caller.text)):
                if len(found) <= _MOST_HELPERS:
                    found += (own for own in self.file.functions.get(word, ()) if own not in found)
        return found[1 : _MOST_HELPERS + 1]


class AutomationFile:
    """The definitions in one source file, or the scenarios of a feature that a team wrote by hand."""

    def __init__(self, name: str, text: str) -> None:
        """`name` is the file's path from the project's root. Nothing is parsed until it is asked for."""
        self.name, self.text, self.lines = name, text, text.split("\n")

    @cached_property
    def _source(self) -> "SourceFile":
        from uclens.results.finder import SourceFile  # Most commands read no test.

        return SourceFile(self.name, self.text)

    @cached_property
    def feature(self) -> Feature | None:
        return read_feature(self.text) if self.name.endswith(".feature") else None

    @cached_property
    def steps(self) -> list[CodeDefinition]:
        by_line: dict[int, CodeDefinition] = {}
        for pattern in [] if self.feature else read_step_definitions(self.text):
            if self._source.is_no_code(pattern.line):
                continue
            first, last, inside = self._source.statement_at(pattern.line) or self._by_indentation(
                pattern.line
            )
            if first not in by_line:
                by_line[first] = CodeDefinition(
                    self, "step", pattern.pattern, first, pattern.line, last, inside
                )
            by_line[first].patterns.append(pattern)
        return list(by_line.values())

    @cached_property
    def tests(self) -> list[CodeDefinition]:
        """The tests, each with its tags. In a language with no grammar here, only the tagged ones."""
        written = scenarios_as_tests(self.name, self.feature) if self.feature else self._source.tests
        tests: dict[TestDefinition | int, CodeDefinition] = {
            own: CodeDefinition(self, "test", own.key, own.first, own.line, own.last, own.statements)
            for own in written
            if not own.runs_scenarios
        }
        for site in read_sites(Path(self.name), self.text):
            if site.kind != "verifies":
                continue
            tagged: list[TestDefinition | int] = [*self._source.tagged_at(site.tag_line)[0]]
            if not self._source.is_parsed and site.is_callable:
                tests.setdefault(site.line, self._unparsed_test(site))
                tagged = [site.line]
            for key in tests.keys() & tagged:
                tests[key].tags.add((site.use_case, site.scenario))
        return list(tests.values())

    def _unparsed_test(self, site: Site) -> CodeDefinition:
        _first, last, statements = self._by_indentation(site.line)
        return CodeDefinition(
            self, "test", site.title or site.method, site.tag_line, site.line, last, statements
        )

    @cached_property
    def functions(self) -> dict[str, list[CodeDefinition]]:
        """The functions that are in no step definition and no test, by their names."""
        taken = _lines_of((*self.steps, *self.tests))
        found = defaultdict(list)
        for name, (first, last, statements) in self._source.functions():
            if first not in taken and last not in taken:
                found[name].append(CodeDefinition(self, "helper", name, first, first, last, statements))
        return found

    @cached_property
    def by_fingerprint(self) -> dict[str, CodeDefinition]:
        definitions = [*self.steps, *self.tests]
        for namesakes in self.functions.values():
            definitions += namesakes
        return {own.fingerprint: own for own in definitions}

    def outside(self, helpers: Iterable[CodeDefinition]) -> str:
        """Return the lines that are in no step definition, no test and none of `helpers`, less the tags."""
        taken = _lines_of((*self.steps, *self.tests, *helpers))
        lines = (line for number, line in enumerate(self.lines) if number not in taken)
        return "\n".join(line for line in lines if line.strip() and "@trace." not in line)

    def _by_indentation(self, first: int) -> Extent:
        """Work out the lines of a definition that no parser has read, from how they are indented."""
        statements = tuple(self._indented_from(first))
        return Extent(first, statements[-1].line, statements)

    def _indented_from(self, first: int) -> Iterator[Statement]:
        indent, is_inside = indent_of(self.lines[first]), False
        yield Statement(first, self.lines[first])
        for number in range(first + 1, len(self.lines)):
            line = self.lines[number]
            if not line.strip():
                if not is_inside:
                    return
            elif indent_of(line) > indent:
                is_inside = True
                yield Statement(number, line)
            elif _CLOSES.match(line) or not (is_inside or read_step_definitions(line)):
                yield Statement(number, line)
            else:
                return


def _lines_of(definitions: Iterable[CodeDefinition]) -> set[int]:
    lines: set[int] = set()
    for definition in definitions:
        lines.update(range(definition.first, definition.last + 1))
    return lines
