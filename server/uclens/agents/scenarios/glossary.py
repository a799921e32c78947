"""The glossary of a PRD: the actors, screens, sample data and steps that all of its sub-agents are to use.

Sub-agents start together and cannot see each other's work. So one small request settles those words first,
from the PRD's outline alone. It also shares out the general requirements, so that no two test the same.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from uclens.agents.llm.request import Closed, Request, all_tagged, prompt, read_json, tagged
from uclens.agents.payload import shared_references
from uclens.base.errors import InputError
from uclens.base.text import digest, one_line
from uclens.documents.document import Document
from uclens.documents.general import GeneralRequirement
from uclens.documents.outline import UseCase
from uclens.documents.platforms import family, step_words
from uclens.features.vocabulary import KINDS, StepKind
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import read_disk, replace_file, unwritable
from uclens.workspace.transaction import RUN_FOLDER, open_run_folder
from uclens.workspace.vocabulary import known_steps_near

LONGEST_ENTRY, LONGEST_LIST = 240, 700
"""The most characters that are kept of one entry, and of each of a glossary's six lists."""
_LONGEST_PART = 2500
"""The most characters of the outline's summary, of its other chapters, and of its names for screens."""
_MOST_LISTED, _ROOM_FOR_A_LIST = 150, 9000
"""The most use cases in an outline, and their most characters. The same goes for general requirements."""
_LONGEST_LEAD, _LONGEST_REQUIREMENT = 320, 160
_MAX_TOKENS = 4000
_SCREEN = re.compile(
    r"\b(?:the|an?) ((?:(?!(?:the|an?|shall|must|to|of|on|can) )[\w\"“”/-]{1,30} ){0,3}?"
    r"(?:page|screen|view|dashboard|form|dialog|modal|panel|tab))\b"
    r"|\b((?:màn hình|trang)(?: [\w\"“”]{1,30}){1,3})",
    re.I,
)


class Words(Closed):
    """Holds the words that a PRD's features share. A step may end in the columns of its table."""

    actors: list[str]
    screens: list[str]
    sample_data: list[str]
    given: list[str]
    when: list[str]
    then: list[str]

    def within_limits(self) -> "Words":
        """Return a copy with each entry on one line, and without the entries that are past the limits."""
        lists = {}
        for name in Words.model_fields:
            kept, room = [], LONGEST_LIST
            for entry in dict.fromkeys(map(one_line, getattr(self, name))):
                if 0 < len(entry) <= min(room, LONGEST_ENTRY):
                    kept.append(entry)
                    room -= len(entry)
            lists[name] = kept
        return Words(**lists)

    @property
    def steps(self) -> list[tuple[StepKind, str]]:
        """List each step's kind and text, without the columns of its table."""
        return [(kind, step.partition(" |")[0]) for kind in KINDS for step in getattr(self, kind)]

    @property
    def text(self) -> str:
        """Return the glossary as a sub-agent reads it."""
        names = {"Actors": self.actors, "Screens": self.screens, "Sample data": self.sample_data}
        lines = [f"{title}: {'; '.join(entries)}" for title, entries in names.items() if entries]
        for kind in KINDS:
            lines += [f"{kind.title()} {step}" for step in getattr(self, kind)]
        return "\n".join(lines)


class Owner(Closed):
    """Names a use case, and the general requirements that its author is to test."""

    use_case: str
    requirements: list[str]


class GlossaryReply(Words):
    """Holds the words that a PRD's features share, and who tests each general requirement."""

    owners: list[Owner]


class Glossary(BaseModel):
    """Holds what was settled for a PRD, as it is kept on disk."""

    outline: str
    """The fingerprint of the outline that it was made from."""
    words: Annotated[Words, AfterValidator(Words.within_limits)]
    owners: dict[str, str]
    """The name of the use case that tests each general requirement, by a hash of the requirement's text.

    Ids would lead elsewhere once the PRD is renumbered.
    """

    def owned_by(self, prd: Document, use_case: UseCase) -> list[str]:
        """List the ids of the general requirements that a use case's author is to test."""
        own = {key for key, name in self.owners.items() if name == use_case.name}
        return [key for key, item in prd.general.by_id.items() if own and _hash(item) in own]


def _hash(item: GeneralRequirement) -> str:
    return digest(item.definition.text, 10)


def _path(ref: FeatureRef) -> Path:
    name = digest(f"{ref.project.relative(ref.prd_path)} {family(ref.platform)}", 10)
    return ref.project.root / RUN_FOLDER / f"glossary-{name}.json"


def glossary_of(ref: FeatureRef) -> Glossary | None:
    """Return the latest glossary of a use case's PRD and platform, even if the PRD has changed since.

    One that cannot be read counts as none, and is simply made again.
    """
    with suppress(InputError, ValidationError):
        if text := read_disk(_path(ref), ref.project.root):
            return Glossary.model_validate_json(text)
    return None


@dataclass(frozen=True)
class GlossaryTask:
    """Asks for the glossary of one PRD on one platform, and keeps the answer for its sub-agents."""

    ref: FeatureRef
    """Any one of the PRD's use cases."""

    @cached_property
    def _outline(self) -> dict[str, str]:
        return _outline(self.ref)

    @cached_property
    def fingerprint(self) -> str:
        return digest(all_tagged(self._outline), 10)

    @property
    def is_done(self) -> bool:
        """Tell whether there is a glossary for the PRD's outline as it is now."""
        kept = glossary_of(self.ref)
        return kept is not None and kept.outline == self.fingerprint

    def request(self, *, with_known_steps: bool = True) -> Request:
        """Build the request. An estimate goes without the project's steps, which are slow to gather."""
        project, platform = self.ref.project, self.ref.platform
        outline = tagged("prd", self._outline)
        parts = {
            "platform": step_words(platform),
            "banned_terms": project.dictionary.banned_lines,
            "known_steps": known_steps_near(project, platform, outline) if with_known_steps else "",
        }
        return Request(
            prompt("scenarios", "glossary"),
            "",
            [{"role": "user", "content": (outline + all_tagged(parts)).strip()}],
            _MAX_TOKENS,
            GlossaryReply.model_json_schema(),
            is_urgent=True,
        )

    def keep(self, answer: str) -> None:
        """Store the glossary in a model's answer, or raise `UnreadableReply`."""
        reply, prd, owners = read_json(answer, GlossaryReply), self.ref.prd, {}
        for owner in reply.owners:
            if use_case := prd.find(owner.use_case.strip()):
                for item in filter(None, map(prd.general.by_id.get, owner.requirements)):
                    owners[_hash(item)] = use_case.name
        kept = Glossary(outline=self.fingerprint, words=reply, owners=owners)
        path = _path(self.ref)
        try:
            open_run_folder(self.ref.project.root)
            replace_file(self.ref.project.confine(path), kept.model_dump_json().encode())
        except OSError as error:
            raise unwritable(path, error) from None


def _outline(ref: FeatureRef) -> dict[str, str]:
    """Return the parts of a PRD's outline by their prompt tags. It has no criterion and no rule."""
    prd, shared = ref.prd, shared_references(ref.prd, ref.project.dictionary, ref.platform)
    use_cases = [f"{own.id}: {own.name}. {_lead(prd, own)}" for own in prd.use_cases[:_MOST_LISTED]]
    general = [f"{key}: {one_line(item.definition.text)}" for key, item in prd.general.by_id.items()]
    return {
        "summary": "\n".join([shared.summary, shared.user_story, shared.scope])[:_LONGEST_PART],
        "further_requirements": shared.chapters[:_LONGEST_PART],
        "use_cases": _openings(use_cases, _LONGEST_LEAD),
        "general_requirements": _openings(general[:_MOST_LISTED], _LONGEST_REQUIREMENT),
        "screens": _screen_names(prd)[:_LONGEST_PART],
    }


def _openings(entries: list[str], longest: int) -> str:
    """List the start of each entry, which is the shorter the more of them have to share the room."""
    return "\n".join(entry[: min(longest, _ROOM_FOR_A_LIST // len(entries))] for entry in entries)


def _lead(prd: Document, use_case: UseCase) -> str:
    """Return what a use case says before its first criterion or rule, such as its actor and its story."""
    scope = prd.scope(use_case)
    starts = (item.first for item in scope.criteria + scope.rules if item.first > use_case.first)
    last = min(min(starts, default=use_case.last + 1) - 1, use_case.last)
    lines = prd.read_between(use_case.first + 1, last)
    return " ".join(line.text for _number, line in lines if line.is_prose and line.kind != "heading")


def _screen_names(prd: Document) -> str:
    """List the titles of a PRD's wireframes, and then what its text calls a screen, the commonest first."""
    titles = [screen.text.partition("\n")[0].strip("# ") for screen in prd.screens]
    mentions = Counter((english or vietnamese).lower() for english, vietnamese in _SCREEN.findall(prd.text))
    return "; ".join(titles + [name for name, _count in mentions.most_common(30)])
