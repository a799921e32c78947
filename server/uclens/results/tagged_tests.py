"""Works out which tests each `@trace.verifies` tag is on, also in languages that the finder cannot parse."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from uclens.results.code_tags import Site
from uclens.results.definitions import TestDefinition
from uclens.results.locating import method_readings
from uclens.results.reports import ReportedTest
from uclens.results.sources import Member, Sources, path_parts
from uclens.results.titles import Fit, own_titles, squashed

_MARKS_A_TEST = re.compile(
    r"^\s*(?:#\[[\w:]*test|@Test\b|(?:it|test|testWidgets)\s*[(\"']|(?:func|def) test)", re.M
)
_PATH_WORD = re.compile(r"[^./\\:$+ ]+")
_MOST_WORDS = 100


class TaggedTests:
    """The tests that some tags are on. A file is parsed only once one of its tags is asked about."""

    def __init__(self, root: Path, sources: Sources, sites: Iterable[Site]) -> None:
        self._sources = sources
        self._files = {site: site.path.relative_to(root).as_posix() for site in sites}
        self._sites: dict[str, list[Site]] = defaultdict(list)
        self._files_by_name: dict[str, dict[str, None]] = defaultdict(dict)
        """The files in which a tag is directly above each name, in order."""
        for site, file in self._files.items():
            self._sites[file].append(site)
            self._files_by_name[squashed(site.title or site.method)][file] = None
        self._unparsed: dict[TestDefinition, Site] = {}
        """The tests that are known only from the line below their tag."""
        self._by_line: dict[tuple[str, int], TestDefinition] = {}
        self._under, self._in_file = cache(self._tests_under), cache(self._tags_in)
        self._by_own_title = cache(self._index_own_titles)

    def sites_of(self, member: Member) -> list[Site]:
        """List the tags on a test, on what it is in, and on the class that has inherited it."""
        sites = self._in_file(member.test.file).get(Member(member.test), [])
        return sites + (self._in_file(member.owner.file).get(member, []) if member.owner else [])

    def expected(self, site: Site) -> list[TestDefinition]:
        """List the tests under a tag that a report must name. A tag on step definitions has none."""
        tests = [member.test for member in self._under(site) if not member.test.runs_scenarios]
        if tests and tests[0] in self._unparsed:
            lines = self._sources.text(self._files[site]).split("\n")[site.tag_line : site.line + 1]
            return tests if _MARKS_A_TEST.search("\n".join(lines)) else []
        return tests

    def _tags_in(self, file: str) -> dict[Member, list[Site]]:
        found = defaultdict(list)
        for site in self._sites.get(file, ()):
            for member in self._under(site):
                found[member].append(site)
        return found

    def _tests_under(self, site: Site) -> list[Member]:
        """List the tests that a tag is on. Only an inherited one has an owner, which is the tagged class."""
        file = self._files[site]
        tests, classes = self._sources.parsed(file).tagged_at(site.tag_line)
        members = list(map(Member, tests))
        for owner in classes:
            members += (own for own in self._sources.members(owner) if own.test not in owner.tests)
        if members or classes or not (name := site.title or site.method):
            return members
        lines = site.tag_line, site.line, site.line
        test = TestDefinition(file, (name,), *lines, tuple, titles=((name,),), is_method=not site.title)
        test = self._by_line.setdefault((file, site.line), test)
        self._unparsed[test] = site
        return [Member(test)]

    def _index_own_titles(self, file: str) -> dict[str, list[TestDefinition]]:
        index = defaultdict(list)
        unparsed = [own.test for own in self._in_file(file) if own.test in self._unparsed]
        for test in (*self._sources.parsed(file).tests, *unparsed):
            index[own_titles(test)[0]].append(test)
        return index

    def loosely(self, test: ReportedTest, understood: set[str]) -> Fit:
        """Find a tagged test by its own name, where the rest of a report's names is of no known form.

        The tests of the `understood` files have been found by their whole names, so this is none of them.
        """
        if not self._sites:
            return Fit()
        readings = [(name, True) for name in method_readings(test.name.rpartition("::")[2].partition("/")[0])]
        # A title may follow those of the blocks around it. The longest that fits is the test's own.
        words = test.name.split()[-_MOST_WORDS:]
        readings += [(squashed(" ".join(words[start:])), False) for start in range(len(words))]
        for name, is_method in readings:
            named: list[TestDefinition] = []
            for file in self._files_by_name.get(name, ()):
                named += (own for own in self._by_own_title(file).get(name, ()) if own.is_method == is_method)
            unknown = (own for own in named if own in self._unparsed or own.file not in understood)
            members = tuple(Member(own) for own in unknown if self._may_be(test, own))
            if any(map(self.sites_of, members)):
                return Fit(members, is_literal=True)
        return Fit()

    def _may_be(self, reported: ReportedTest, test: TestDefinition) -> bool:
        """Tell whether what a report says of a test's class or file agrees with a definition."""
        path = PurePosixPath(test.file)
        if not test.is_method:
            file = reported.file or (reported.group if reported.group.endswith(path.suffix) else "")
            parts = path_parts(file)[-2:]
            is_in_its_file = not parts or parts[-len(path.parts) :] == path_parts(test.file)[-len(parts) :]
            # The names of Go and node:test are known, and leave no doubt.
            return (
                is_in_its_file
                and path.suffix != ".go"
                and (reported.group != "test" or test in self._unparsed)
            )
        words = _PATH_WORD.findall(f"{reported.group} {reported.file} {reported.name.rpartition('.')[0]}")
        owner = self._unparsed[test].owner if test in self._unparsed else (path.stem, *test.names)[-2]
        return not words or (owner in words and (path.suffix != ".py" or path.stem in words))
