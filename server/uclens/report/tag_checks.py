"""Reports the tags in source code that name no scenario, and offers the scenarios that they may mean."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Fix
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import GENERAL, Mention, uc_key
from uclens.base.text import fold, one_line
from uclens.documents.checks.citations import change_to
from uclens.documents.document import Document
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.features.feature import Scenario
from uclens.features.ledger import read_ledger
from uclens.identity.moved_features import has_an_unread_prd
from uclens.results.typed_tags import TypedId, typed_ids
from uclens.workspace.feature_ref import existing_refs, refs_of_prd
from uclens.workspace.project import Project

_SCENARIO_ID = re.compile(
    r"(?:@trace\.scenario\s*[:=]|#(?=\s*\S+ +covers\s*:))\s*(\S+)-SC-?(\d{1,6})\b", re.I
)
_WORD = re.compile(r"[^\W\d_]{3,}")
_LINES_UNDER_A_TAG = 4
_MOST_USE_CASES = 20
"""How many use cases' features are read for one suggestion."""
_MOST_FIXES = 10

_Prd = tuple[Path, Document]


class _Choice(NamedTuple):
    """A scenario that a tag may be meant to name."""

    use_case: UseCase
    scenario: Scenario

    @property
    def id(self) -> str:
        return f"{self.use_case.id}-{self.scenario.id}"

    def fix(self, typed: TypedId) -> Fix:
        title = _("Change to {id}: {name}").format(id=self.id, name=one_line(self.scenario.name))
        return Fix(title, typed.span, self.id)


def unknown_tag(project: Project, path: Path) -> Iterator[Diagnostic]:
    """Report each id in a source file's tags that is neither a scenario's nor a use case's."""
    text = project.workspace.legible(path)
    ids = typed_ids(text)
    if doubted := [typed for typed in ids if not _is_in_a_feature(project, typed)]:
        check = _TagCheck(project, path, text.split("\n"), {typed.use_case for typed in ids})
        yield from filter(None, map(check.diagnostic, doubted))


def _is_in_a_feature(project: Project, typed: TypedId) -> bool:
    """Tell by a skim of the features whether an id is theirs, so that a good tag has no document parsed."""
    features = project.index.complete().features.get(typed.use_case, {})
    if typed.names == "use case":
        return bool(features)
    skims = (project.workspace.readable(path, _scenario_ids) or () for path in features.values())
    return typed.names == "scenario" and any((typed.use_case, typed.scenario) in ids for ids in skims)


def _scenario_ids(text: str) -> set[tuple[tuple[str, str], int]]:
    return {(uc_key(uc_id), int(number)) for uc_id, number in _SCENARIO_ID.findall(text)}


def _words(text: str) -> set[str]:
    """Split a sentence, or a name in any case style, into its words."""
    return set(_WORD.findall(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))))


class _TagCheck:
    """Says what is wrong with the ids of one source file that were not found in a feature."""

    def __init__(self, project: Project, path: Path, lines: list[str], named: set[tuple[str, str]]) -> None:
        """`named` has the use cases that the file's tags name, which its other tags are likely to mean."""
        self._project, self._path, self._lines, self._named = project, path, lines, named

    def diagnostic(self, typed: TypedId) -> Diagnostic | None:
        """Report an id, unless it is good after all, or the documents that would tell cannot be read."""
        ticket, number = typed.use_case
        if not (self._prds_of(ticket) or self._prds):
            return None
        if ticket and has_an_unread_prd(self._project, self._path, f"{ticket}-UC{number or 0}"):
            return None
        if typed.names == "requirement" and typed.mention:
            return self._for_a_requirement(typed, typed.mention)
        if typed.names == "nothing":
            message = _("{id} is not a whole scenario id, which has a ticket, a use case and a number.")
        elif not (message := self._what_is_missing(typed)):
            return None
        fixes = self._likeliest(typed)
        hint = " " + _("Did you mean {id}?").format(id=fixes[0].text) if fixes else ""
        return Diagnostic(Code.UNKNOWN_TAG, typed.span, message.format(id=typed.text) + hint, fixes)

    @cached_property
    def _prds(self) -> list[_Prd]:
        prds = self._project.readable_prds(self._project.index.markdown)
        return [(path, prd) for path, prd in prds if prd.all_use_cases]

    def _prds_of(self, ticket: str) -> list[_Prd]:
        """List the PRDs that have a ticket. The others are read only if the scan knows of none."""

        def having_it(prds: list[_Prd]) -> list[_Prd]:
            return [own for own in prds if any(uc_key(uc.id)[0] == ticket for uc in own[1].all_use_cases)]

        likely = self._project.readable_prds(sorted(self._project.index.naming(ticket)))
        return having_it(likely) or having_it(self._prds)

    def _what_is_missing(self, typed: TypedId) -> str:
        """Return the message for a whole id, with an `{id}` field, or an empty text if it needs none."""
        if self._is_orphaned_code(typed):
            return ""
        if not (prds := self._prds_of(typed.use_case[0])):
            return _("No PRD of this project has the ticket of {id}.")
        for path, prd in prds:
            if use_case := prd.find("{}-UC{}".format(*typed.use_case)):
                return "" if typed.names == "use case" else self._missing_scenario(typed, path, prd, use_case)
        if typed.names == "use case":
            return _("No PRD of this project has the use case {id}.")
        return _("No PRD of this project has the use case of {id}.")

    def _missing_scenario(self, typed: TypedId, path: Path, prd: Document, use_case: UseCase) -> str:
        features = [ref.feature() for ref in existing_refs(self._project, path, prd, use_case)]
        for feature in features:
            if feature is None or feature.diagnostics:
                return ""
            if any(scenario.number == typed.scenario for scenario in feature.scenarios):
                return ""
        if not features:
            return _("There is no scenario {id}, since its use case has no feature yet.")
        return _("There is no scenario {id}.")

    def _is_orphaned_code(self, typed: TypedId) -> bool:
        """Tell whether a ledger names this code for a scenario that is gone, as `orphaned-code` reports."""
        ledgers = self._project.index.ledgers() if typed.tag == "implements" else {}
        for (use_case, _platform), paths in ledgers.items():
            for path in paths if use_case == typed.use_case else ():
                ledger = self._project.workspace.readable(path, read_ledger)
                rows = ledger.rows if ledger else ()
                if any(row.number == typed.scenario and row.get("implemented_by") for row in rows):
                    return True
        return False

    # Suggestions

    def _prds_meant(self, typed: TypedId) -> list[_Prd]:
        """List the PRDs that an id may be meant for: by its ticket, or else by the file's other tags."""
        ticket = typed.use_case[0] if typed.mention else typed.text.casefold()
        if not ticket:
            named = [own for other, _number in sorted(self._named) if other for own in self._prds_of(other)]
            return list(dict(named).items()) or self._prds
        if own := self._prds_of(ticket):
            return own
        tickets = sorted({prd.ticket.casefold() for _path, prd in self._prds})
        cut_short = [whole for whole in tickets if whole.startswith(f"{ticket}-")]
        closest = cut_short if len(cut_short) == 1 else get_close_matches(ticket, tickets, 1, 0.7)
        return self._prds_of(closest[0]) if closest else []

    def _likeliest(self, typed: TypedId) -> tuple[Fix, ...]:
        """Offer the one id that a mistaken one most likely means, if any is near."""
        line = typed.span.line
        words = _words(" ".join([self._path.stem, *self._lines[line + 1 : line + 1 + _LINES_UNDER_A_TAG]]))
        use_cases = self._use_cases_meant(typed, words)
        if typed.names == "use case":
            return change_to(typed.span, use_cases[0][2].id) if use_cases else ()
        choices: list[_Choice] = []
        for path, prd, use_case in use_cases[:_MOST_USE_CASES]:
            for ref in existing_refs(self._project, path, prd, use_case):
                feature = ref.feature()
                choices += _numbered(use_case, feature.scenarios if feature else ())

        def likeness(choice: _Choice) -> tuple[bool, int, float]:
            spelling = SequenceMatcher(None, typed.text.upper(), choice.id.upper()).ratio()
            return (
                choice.scenario.number == typed.scenario,
                len(words & _words(choice.scenario.name)),
                spelling,
            )

        return (max(choices, key=likeness).fix(typed),) if choices else ()

    def _use_cases_meant(self, typed: TypedId, words: set[str]) -> list[tuple[Path, Document, UseCase]]:
        """List the use cases that an id may be meant for. Those whose names have more `words` come first."""
        every = []
        for path, prd in self._prds_meant(typed):
            every += [(path, prd, use_case) for use_case in prd.all_use_cases]
        numbered = [own for own in every if uc_key(own[2].id)[1] == typed.use_case[1]]
        named = [own for own in numbered or every if uc_key(own[2].id) in self._named]
        return sorted(named or numbered or every, key=lambda own: -len(words & _words(own[2].name)))

    # Criteria and rules

    def _for_a_requirement(self, typed: TypedId, mention: Mention) -> Diagnostic:
        found: list[tuple[Path, Document, Requirement]] = []
        for path, prd in self._prds_of(typed.use_case[0]) if mention.ticket else self._prds_meant(typed):
            found += [(path, prd, item) for item in _requirements(prd, mention)]
        choices: dict[str, _Choice] = {}
        for path, prd, item in found:
            for choice in self._covering(path, prd, item):
                choices.setdefault(choice.id, choice)
        # In `SHOP-12-UC1-AC2`, the use case says which of a shared criterion's scenarios are meant.
        own = [choice for choice in choices.values() if uc_key(choice.use_case.id)[1] == mention.uc]
        covering = own or list(choices.values())
        fixes = [choice.fix(typed) for choice in covering[:_MOST_FIXES]]
        if len(covering) > 1 and len(found) == 1:
            title = _("Change to all the scenarios that cover {id}").format(id=typed.text)
            fixes.append(Fix(title, typed.span, ", ".join(choice.id for choice in covering)))
        if not found:
            message = _("{id} is not a scenario's id, and no PRD of this project has such a requirement.")
        elif not covering:
            message = _("{id} is a requirement, but a tag must name a scenario. No scenario covers it yet.")
        else:
            message = _(
                "{id} is a requirement, but a tag must name a scenario. It is covered by {scenarios}."
            )
        listed = ", ".join(choice.id for choice in covering[:3]) + (", …" if covering[3:] else "")
        return Diagnostic(
            Code.UNKNOWN_TAG, typed.span, message.format(id=typed.text, scenarios=listed), tuple(fixes)
        )

    def _covering(self, path: Path, prd: Document, item: Requirement) -> list[_Choice]:
        choices: list[_Choice] = []
        with suppress(InputError):
            for ref in refs_of_prd(self._project, path, prd):
                is_its_own = ref.prd.open_to(ref.use_case).get(item.id) == item
                if is_its_own and (status := ref.status()):
                    choices += _numbered(ref.use_case, status.covering.get(item.id, ()))
        return choices


def _numbered(use_case: UseCase, scenarios: Iterable[Scenario]) -> list[_Choice]:
    """Make a choice of each scenario that has an id."""
    return [_Choice(use_case, scenario) for scenario in scenarios if scenario.number]


def _requirements(prd: Document, mention: Mention) -> list[Requirement]:
    """List the requirements of a PRD that an id may mean. There are several where numbers restart."""
    if mention.kind != GENERAL:
        return prd.requirements.candidates(mention, None)
    general = prd.general.by_id.get(mention.id)
    return [general] if general else prd.requirements.named(mention.id)
