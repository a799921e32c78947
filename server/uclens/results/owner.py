"""Tells whose a result is, where several scenarios have the same text."""

from functools import cache
from typing import Protocol

from uclens.features.feature import Feature, Scenario
from uclens.features.sync import unnumbered
from uclens.results.facts import Result, Results, Subject
from uclens.results.runs import RecordedRun, Runs, Tested


class Rivals(Protocol):
    """The other features of a project, which may have scenarios with the same texts as one feature's."""

    def claim(self, uc_id: str, use_case: str) -> set[str] | None:
        """Take the id and the name of the use case that some results were recorded for.

        Return the fingerprints of the texts whose results belong to another feature, or None if all do.
        """

    def results(self, content: str) -> list[Result]:
        """List the committed results for a text, less any that plainly are another feature's."""

    def runs(self, content: str) -> list[tuple[RecordedRun, Tested]]:
        """List the runs of a text, less any that plainly are another feature's."""


class Owner:
    """Decides which scenario a result belongs to when several scenarios have the same text.

    Results are looked up by text, so a copy in this or another feature would otherwise share them.
    """

    def __init__(self, feature: Feature, rivals: Rivals) -> None:
        self._rivals, self._claim = rivals, cache(rivals.claim)
        self._results: dict[tuple[Scenario, Results, int], list[Result]] = {}
        self._runs: dict[tuple[Scenario, Runs], list[tuple[RecordedRun, Tested]]] = {}
        self._by_content: dict[str, list[Scenario]] = {}
        for scenario in sorted(feature.scenarios, key=unnumbered(feature).__contains__):
            self._by_content.setdefault(scenario.content, []).append(scenario)

    def is_anothers(self, subject: Subject) -> bool:
        """Tell whether the results for a subject belong to another feature."""
        claimed = self._claim(subject.uc_id, subject.use_case)
        return claimed is None or subject.content in claimed

    def owns(self, subject: Subject, scenario: Scenario) -> bool:
        """Tell whether the results recorded for `subject` belong to this scenario.

        If several scenarios of the feature have the same text, the results belong to the one with the
        subject's scenario number, or else to the first of them.
        """
        if self.is_anothers(subject):
            return False
        first, *copies = self._by_content[scenario.content]
        return next((copy for copy in copies if copy.id == subject.short_id != first.id), first) is scenario

    def results_of(self, scenario: Scenario, results: Results) -> list[Result]:
        """List those of the project's committed `results` that belong to a scenario."""
        key = scenario, results, results.file_count
        if key not in self._results:
            candidates = self._rivals.results(scenario.content)
            self._results[key] = [result for result in candidates if self.owns(result.subject, scenario)]
        return self._results[key]

    def runs_of(self, scenario: Scenario, runs: Runs) -> list[tuple[RecordedRun, Tested]]:
        """List those of the project's `runs` that tested a scenario, each with its tests of it."""
        if (scenario, runs) not in self._runs:
            candidates = self._rivals.runs(scenario.content)
            self._runs[scenario, runs] = [pair for pair in candidates if self.owns(pair[1].subject, scenario)]
        return self._runs[scenario, runs]
