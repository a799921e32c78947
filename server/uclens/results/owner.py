"""Tells whose a result is, where several scenarios have the same text."""

from collections.abc import Callable
from functools import cache

from uclens.features.feature import Feature, Scenario
from uclens.features.sync import unnumbered
from uclens.results.facts import Result, Results, Subject
from uclens.results.runs import RecordedRun, Runs, Tested


class Owner:
    """Decides which scenario a result belongs to when several scenarios have the same text.

    Results are looked up by text, so a copy in this or another feature would otherwise share them.
    """

    def __init__(self, feature: Feature, platform: str, claim: Callable[[str, str], set[str] | None]) -> None:
        """Index a feature's scenarios by the fingerprint of their text.

        `claim` takes the id and the name of the use case that a result was recorded for. It returns the
        fingerprints of the texts whose results belong to another feature, or None if all of them do.
        """
        self._platform, self._claim = platform, cache(claim)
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
        """List the committed results that belong to a scenario."""
        key = scenario, results, results.file_count
        if key not in self._results:
            self._results[key] = [
                result
                for result in results.by_text.get((self._platform, scenario.content), ())
                # A text may have hundreds of copies, and the use case alone rules most of them out.
                if self._claim(result.subject.uc_id, result.subject.use_case) is not None
                and self.owns(result.subject, scenario)
            ]
        return self._results[key]

    def runs_of(self, scenario: Scenario, runs: Runs) -> list[tuple[RecordedRun, Tested]]:
        """List the runs that tested a scenario, each with its tests of it."""
        if (scenario, runs) not in self._runs:
            every = runs.by_text.get((self._platform, scenario.content), ())
            self._runs[scenario, runs] = [
                (run, tested)
                for run, tested in every
                if self._claim(tested.subject.uc_id, tested.subject.use_case) is not None
                and self.owns(tested.subject, scenario)
            ]
        return self._runs[scenario, runs]
