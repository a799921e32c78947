"""Ties a use case on one platform to its files, and finds it from a PRD, a feature or a ledger."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Span
from uclens.base.errors import InputError
from uclens.base.i18n import _, current_language
from uclens.base.ids import uc_key
from uclens.base.text import is_vietnamese
from uclens.documents.design_spec import DesignSpec
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Feature
from uclens.features.goal_reader import goals_with_design
from uclens.features.goals import CoverageGoals
from uclens.features.ledger import Ledger, read_ledger
from uclens.features.reader import read_feature, title_of
from uclens.features.render import Provenance
from uclens.features.status import FeatureStatus, feature_status
from uclens.results.code_tags import FeatureCode
from uclens.results.evidence import FeatureEvidence
from uclens.results.owner import Owner
from uclens.results.verdicts import Verdicts, verdicts_of, without_a_feature
from uclens.workspace.files import shown
from uclens.workspace.index import identity, ledger_identity
from uclens.workspace.project import Project
from uclens.workspace.rivals import RivalFeatures
from uclens.workspace.settings import UNROUTED, service_for

_File = TypeVar("_File", Feature, Ledger)
_EMPTY = Ledger()


@dataclass(frozen=True)
class FeatureRef:
    """Names a feature, whether or not it exists yet, and leads to its PRD, design spec and ledger."""

    project: Project
    prd_path: Path
    prd: Document
    use_case: UseCase
    platform: str
    known_path: Path | None = None
    """The feature's path, where the caller has found it already."""

    @property
    def feature_path(self) -> Path:
        return self.known_path or self.project.feature_path(self.prd_path, self.use_case, self.platform)

    @cached_property
    def ledger_path(self) -> Path:
        return self.project.ledger_path(self.prd_path, self.prd, self.use_case.id, self.platform)

    def feature(self) -> Feature | None:
        """Read the feature. None if there is none yet, or if `fault` says why it cannot be read."""
        return self.project.workspace.readable(self.feature_path, read_feature)

    def ledger(self) -> Ledger:
        """Read the ledger. One that is missing is empty, and one that cannot be read has a diagnostic."""
        try:
            return self.project.workspace.parsed(self.ledger_path, read_ledger) or _EMPTY
        except InputError as error:
            return Ledger(diagnostics=(Diagnostic(Code.MALFORMED_FILE, Span(0, 0, 0), str(error)),))

    def fault(self) -> str:
        """Return the error message if the feature or its design spec cannot be read, or an empty text."""
        try:
            self.project.workspace.parsed(self.feature_path, read_feature)
            self.design()
        except InputError as error:
            return str(error)
        return ""

    def design(self) -> DesignSpec | None:
        found = self.project.design_spec(self.prd_path, self.prd, self.platform)
        return found[1] if found else None

    def goals(self) -> CoverageGoals:
        screens = self.platform != "system"
        return self.sharing_out(goals_with_design(self.prd, self.use_case, self.design(), screens=screens))

    def sharing_out(self, goals: CoverageGoals) -> CoverageGoals:
        """Return the goals, less the need for general requirements that use cases cover on this platform."""
        if not goals.are_general:
            return goals
        taken: set[str] = set()
        for ref in naming_general(self.project, self.prd_path, self.prd):
            if ref.platform == self.platform and (status := ref.status()):
                taken.update(key for key, scenarios in status.covering.items() if scenarios)
                taken.update(status.waived)
        return goals.leaving(taken)

    def status(self) -> FeatureStatus | None:
        """Return how the feature compares with its current goals. None if it is missing or has a `fault`."""
        if (feature := self.feature()) is None:
            return None
        try:
            goals = self.goals()
        except InputError:
            return None
        return self.project.workspace.memo.get(
            (self.feature_path, FeatureStatus), self._tracker, feature
        ).against(goals)

    def _tracker(self, feature: Feature) -> "_StatusTracker":
        """Make the feature's tracker. The feature is read here so that the memo drops it on a change."""
        self.feature()
        return _StatusTracker(feature)

    def verdicts(self) -> Verdicts:
        """Judge the feature, its requirements and its scenarios."""
        if (status := self.status()) is None:
            with suppress(InputError):
                return without_a_feature(self.goals())
            return without_a_feature(goals_with_design(self.prd, self.use_case, None))
        memo, query = self.project.workspace.memo, (self.feature_path, Verdicts, current_language())
        if memo.get(query, self._judge, status)[0] is not status.covering:
            memo.drop(query)
        return memo.get(query, self._judge, status)[1]

    def _judge(self, status: FeatureStatus) -> tuple[object, Verdicts]:
        """Return `status.covering` and the feature's verdicts, for `verdicts` to memoise.

        `verdicts` reuses them while `covering` is the same object, as it is after an edit to another use
        case.
        """
        self.feature()
        return status.covering, verdicts_of(self.evidence(status, self.ledger()))

    def evidence(self, status: FeatureStatus, ledger: Ledger) -> FeatureEvidence:
        """Return the feature's evidence: its stored results, and those typed by hand into `ledger`."""
        feature = status.feature
        if (owner := self._owners.get(feature)) is None:
            places = self.project, self.prd_path, self.feature_path
            rivals = RivalFeatures(*places, self.platform, feature.uc_id, title_of(feature))
            owner = self._owners[feature] = Owner(feature, rivals)
        records = self.project.records
        return FeatureEvidence(status, self.platform, self.service, ledger, records, owner, self.code())

    @cached_property
    def _owners(self) -> dict[Feature, Owner]:
        return {}

    @cached_property
    def service(self) -> str:
        """The folder of the feature's code, relative to the project's root.

        It is empty if the `services` setting is absent, or gives no valid folder for the feature.
        """
        folder = self.code_folder if self.project.settings.services else None
        return self.project.relative(folder) if folder else ""

    @cached_property
    def code_folder(self) -> Path | None:
        """The folder that the feature's code goes in, or None where the settings leave it open."""
        domain, slug = self.project.place_of(self.prd_path, self.prd)
        service = service_for(self.project.settings, domain, slug, self.platform).path
        with suppress(InputError):
            return None if service == UNROUTED else self.project.configured("services", service or ".")
        return None

    def code(self) -> FeatureCode | None:
        """Return the use case's tags, or None if the code is not read yet or not in this repository."""
        index, folder = self.project.code, self.code_folder
        if index is None or folder is None or not index.has_code_in(folder):
            return None
        sites = index.sites(self.use_case.id, folder)
        others = existing_refs(self.project, self.prd_path, self.prd, self.use_case) if sites else []
        is_shared = any(other.platform != self.platform and other.code_folder == folder for other in others)
        return FeatureCode(sites, may_be_anothers=is_shared)

    def load(self) -> tuple[Feature | None, Ledger]:
        """Reread the feature and its ledger before changing them, and return both. A missing feature is None.

        Raises `InputError` if either is malformed, if the use case has two features for the platform, or if
        the file at the feature's path has another id.
        """
        self.project.workspace.changed([self.project.confine(self.feature_path)])
        paths = self.project.index.all_features_of(self.prd_path, self.use_case.id, self.platform)
        if len(paths) > 1:
            message = _("{paths} are features of one use case and platform, with one ledger; make them one")
            raise InputError(message.format(paths=", ".join(map(shown, paths))))
        feature = _well_formed(self.project, self.feature_path, read_feature)
        if feature and uc_key(feature.uc_id) != uc_key(self.use_case.id):
            message = _("{path}: is in the way; it lacks the comment “# @trace.id: {id}”")
            raise InputError(message.format(path=shown(self.feature_path), id=self.use_case.id))
        return feature, self.load_ledger()

    def load_ledger(self) -> Ledger:
        """Reread and return the ledger, which is empty if missing. Raises `InputError` if it is malformed."""
        return readable(self.project, self.ledger_path, read_ledger) or Ledger()

    def provenance(self, design_version: str | None = None) -> Provenance:
        """Return the values for a feature's `@trace` header, such as the ticket, versions and service.

        A sub-agent passes the `design_version` from its payload, so that it need not read the design spec.
        """
        if design_version is None:
            design_version = design.version if (design := self.design()) else ""
        settings = self.project.settings
        domain, slug = self.project.place_of(self.prd_path, self.prd)
        service = service_for(settings, domain, slug, self.platform)
        return Provenance(
            ticket=self.prd.ticket,
            prd_version=self.prd.version,
            prd_status=self.prd.status,
            domain=domain,
            platform=self.platform,
            service=service.path,
            module=service.module,
            design_version=design_version,
            today=date.today().isoformat(),
            gherkin_language=settings.uclens.gherkin_language,
            vietnamese=is_vietnamese(self.prd.source(self.use_case.first, self.use_case.last)),
        )


class _StatusTracker:
    """Keeps a feature's status from one keystroke to the next, when nearly every use case asks the same."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._last: tuple[CoverageGoals, FeatureStatus] | None = None

    def against(self, goals: CoverageGoals) -> FeatureStatus:
        """Return the feature's status against a use case's goals and the general requirements it names."""
        earlier, status = self._last or (None, None)
        if not (earlier and status and (earlier is goals or earlier.is_the_same(goals))):
            named = goals.named_by(self._feature)
            if status and status.goals.asks_the_same(named):
                status = copy(status)  # Unlike `replace`, a copy keeps what the status has worked out.
                status.goals = named
            else:
                status = feature_status(self._feature, named)
        self._last = goals, status
        return status


def readable(project: Project, path: Path, reader: Callable[[str], _File]) -> _File | None:
    """Reread and parse a feature or a ledger that is about to be changed. None if there is no such file.

    Raises `InputError`, with the file and line, if it is malformed.
    """
    project.workspace.reread(project.confine(path))
    return _well_formed(project, path, reader)


def _well_formed(project: Project, path: Path, reader: Callable[[str], _File]) -> _File | None:
    found = project.workspace.parsed(path, reader)
    if found and found.diagnostics:
        diagnostic = found.diagnostics[0]
        raise InputError(f"{shown(path)}:{diagnostic.span.line + 1}: {diagnostic.message}")
    return found


def keep_typed_results(ref: FeatureRef, feature: Feature | None, ledger: Ledger) -> None:
    """Copy the results that exist only in a ledger, such as those a tester typed in, to the stored results.

    Call it before the feature is rewritten, because a result is stored against the text that was tested.
    """
    if feature and not feature.diagnostics and any(row.results for row in ledger.rows):
        ref.project.records.add_results(ref.evidence(feature_status(feature, ref.goals()), ledger).typed())


def existing_refs(project: Project, prd_path: Path, prd: Document, use_case: UseCase) -> list[FeatureRef]:
    """List a use case's features, one for each platform that it has a feature for."""
    features = project.index.features_of(prd_path, use_case.id)
    return [
        FeatureRef(project, prd_path, prd, use_case, platform, features[platform])
        for platform in sorted(features)
    ]


def refs_of_prd(project: Project, path: Path, prd: Document) -> list[FeatureRef]:
    """List the features of all of a PRD's use cases, and of its general requirements."""
    refs = []
    for use_case in prd.all_use_cases:
        refs += existing_refs(project, path, prd, use_case)
    return refs


def naming_general(project: Project, path: Path, prd: Document) -> list[FeatureRef]:
    """List the features of a PRD's own use cases that name any general requirement."""
    refs = []
    for use_case in prd.use_cases:
        for platform, feature_path in project.index.features_of(path, use_case.id).items():
            feature = project.workspace.readable(feature_path, read_feature)
            if feature and feature.general_requirements:
                refs.append(FeatureRef(project, path, prd, use_case, platform, feature_path))
    return refs


def ref_of_feature(project: Project, path: Path) -> FeatureRef | None:
    """Find a feature's use case. None if it names none that a PRD has, or cannot be read."""
    uc_id, platform = project.workspace.readable(path, partial(identity, path), identity) or ("", "")
    found = project.prd_of(uc_id, path) if uc_id else None
    use_case = found[1].find(uc_id) if found else None
    return FeatureRef(project, *found, use_case, platform, path) if found and use_case else None


def use_case_lost_by(project: Project, path: Path) -> str:
    """Return the use case id that a feature names if no PRD has it, and else an empty string."""
    named = project.workspace.readable(path, partial(identity, path), identity)
    return named[0] if named and ref_of_feature(project, path) is None else ""


def ref_of_ledger(project: Project, path: Path) -> FeatureRef | None:
    """Find a ledger's feature by its name. None unless the use case has a feature for that platform."""
    uc_id, platform = ledger_identity(path) or ("", "")
    beside = project.specs_dir.joinpath(*path.parts[-3:])
    found = project.prd_of(uc_id, beside) if uc_id else None
    use_case = found[1].find(uc_id) if found else None
    refs = existing_refs(project, *found, use_case) if found and use_case else []
    return next((ref for ref in refs if ref.platform == platform), None)


def uncovered_design(project: Project, path: Path, prd: Document) -> dict[str, list[str]]:
    """Return the ids of the design items that no use case of a PRD covers, by platform.

    A platform is left out until every use case has a feature for it, since a feature that is still to be
    written may cover the items.
    """
    if not prd.use_cases:
        return {}
    found = {}
    for platform in project.index.features_of(path, prd.use_cases[0].id):
        refs = [FeatureRef(project, path, prd, use_case, platform) for use_case in prd.use_cases]
        # A file that cannot be read has a diagnostic of its own.
        if not refs[0].fault() and refs[0].design() and (ids := _uncovered(refs)):
            found[platform] = ids
    return found


def _uncovered(refs: list[FeatureRef]) -> list[str]:
    free = [goal.id for goal in refs[0].goals().items.values() if not goal.required]
    for ref in refs if free else ():
        if (status := ref.status()) is None or status.feature.diagnostics:
            return []
        free = [key for key in free if not (status.covering.get(key) or key in status.waived)]
    return free


def uncovered_design_message(prd: Document, ids: list[str]) -> str:
    return _("no use case of {ticket} covers these design items: {ids}").format(
        ticket=prd.ticket, ids=", ".join(ids)
    )
