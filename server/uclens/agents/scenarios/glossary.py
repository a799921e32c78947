"""The glossary of a PRD: the actors, screens, sample data and steps that all of its sub-agents are to use.

Sub-agents start together and cannot see each other's words. So one small request settles those first, from
the PRD's outline alone.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from uclens.agents.llm.request import Closed, Request, all_tagged, prompt, read_json, tagged
from uclens.agents.payload import shared_references
from uclens.base.errors import InputError
from uclens.base.text import digest, one_line
from uclens.documents.document import Document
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
_ROOM_FOR_USE_CASES, _LONGEST_LEAD = 8000, 300
_MAX_TOKENS = 4000
_SCREEN = re.compile(
    r"\b(?:the|an?) ((?:(?!(?:the|an?|shall|must|to|of|on|can) )[\w\"“”/-]{1,30} ){0,3}?"
    r"(?:page|screen|view|dashboard|form|dialog|modal|panel|tab))\b"
    r"|\b((?:màn hình|trang)(?: [\w\"“”]{1,30}){1,3})",
    re.I,
)


class Glossary(Closed):
    """Holds the words that a PRD's features share. A step may end in the columns of its table."""

    actors: list[str]
    screens: list[str]
    sample_data: list[str]
    given: list[str]
    when: list[str]
    then: list[str]

    def within_limits(self) -> "Glossary":
        """Return a copy with each entry on one line, and without the entries that are past the limits."""
        lists = {}
        for name, entries in self:
            kept, room = [], LONGEST_LIST
            for entry in dict.fromkeys(map(one_line, entries)):
                if 0 < len(entry) <= min(room, LONGEST_ENTRY):
                    kept.append(entry)
                    room -= len(entry)
            lists[name] = kept
        return Glossary(**lists)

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


class _Kept(BaseModel):
    """The contents of a glossary's file."""

    outline: str
    """The fingerprint of the outline that it was made from."""
    glossary: Glossary


def _path(ref: FeatureRef) -> Path:
    name = digest(f"{ref.project.relative(ref.prd_path)} {family(ref.platform)}", 10)
    return ref.project.root / RUN_FOLDER / f"glossary-{name}.json"


def _kept(ref: FeatureRef) -> _Kept | None:
    """Read a PRD's latest glossary. One that cannot be read counts as none, and is simply made again."""
    with suppress(InputError, ValidationError):
        return _Kept.model_validate_json(read_disk(_path(ref), ref.project.root) or "")
    return None


def glossary_of(ref: FeatureRef) -> Glossary | None:
    """Return the latest glossary of a use case's PRD and platform, even if the PRD has changed since."""
    kept = _kept(ref)
    return kept.glossary.within_limits() if kept else None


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
        kept = _kept(self.ref)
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
            Glossary.model_json_schema(),
            purpose=f"glossary {self.fingerprint}",
        )

    def keep(self, answer: str) -> None:
        """Store the glossary in a model's answer, or raise `UnreadableReply`."""
        kept = _Kept(outline=self.fingerprint, glossary=read_json(answer, Glossary).within_limits())
        path = _path(self.ref)
        try:
            open_run_folder(self.ref.project.root)
            replace_file(self.ref.project.confine(path), kept.model_dump_json().encode())
        except OSError as error:
            raise unwritable(path, error) from None


def _outline(ref: FeatureRef) -> dict[str, str]:
    """Return the parts of a PRD's outline by their prompt tags. It has no criterion and no rule."""
    prd, shared = ref.prd, shared_references(ref.prd, ref.project.dictionary, ref.platform)
    room = min(_LONGEST_LEAD, _ROOM_FOR_USE_CASES // len(prd.use_cases))
    use_cases = (f"{use_case.name}: {_lead(prd, use_case)}"[:room] for use_case in prd.use_cases)
    return {
        "summary": "\n".join([shared.summary, shared.user_story, shared.scope])[:_LONGEST_PART],
        "further_requirements": shared.chapters[:_LONGEST_PART],
        "use_cases": "\n".join(use_cases),
        "screens": _screen_names(prd)[:_LONGEST_PART],
    }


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
