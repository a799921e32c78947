"""The glossary of a PRD: the actors, screens, records and steps that all of its sub-agents are to use.

Sub-agents start together and cannot see each other's work. So one small request settles those words first,
from the PRD's outline alone. It also shares out the general requirements, so that no two test the same.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from uclens.agents.llm.cost import estimate_tokens
from uclens.agents.llm.request import Closed, Request, all_tagged, prompt, read_json, tagged
from uclens.agents.scenarios.offers import stems
from uclens.agents.scenarios.outline import LONGEST_OUTLINE, outline_of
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
_MAX_TOKENS, _TOKENS_OF_A_REPLY = 4000, 800
_NAMED_CONTROL = re.compile(
    r'"([^"]+)" (?:field|button|page|screen|tab)\b|\b(?:trường|nút|trang|màn hình) "([^"]+)"', re.I
)
_OF_ANY_TABLE = "field value name trường giá trị tên"


class Words(Closed):
    """Holds the words that a PRD's features share. A step may end in the columns of its table."""

    actors: list[str]
    screens: list[str]
    records: list[str]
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
        return [(kind, _text_of(step)) for kind in KINDS for step in getattr(self, kind)]

    @property
    def text(self) -> str:
        """Return the glossary as a sub-agent reads it."""
        names = {"Actors": self.actors, "Screens": self.screens}
        lines = [f"{title}: {'; '.join(entries)}" for title, entries in names.items() if entries]
        lines += [f"Record: {record}" for record in self.records]
        for kind in KINDS:
            for step in getattr(self, kind):
                columns = step.partition("|")[2].strip(" |")
                lines.append(f"{kind.title()} {_text_of(step)}" + (f" [table: {columns}]" if columns else ""))
        return "\n".join(lines)


def _text_of(step: str) -> str:
    return step.partition("|")[0].rstrip(" :")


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
        return outline_of(self.ref)

    @cached_property
    def fingerprint(self) -> str:
        return digest(all_tagged(self._outline), 10)

    @property
    def is_done(self) -> bool:
        """Tell whether there is a glossary for the PRD's outline as it is now."""
        kept = glossary_of(self.ref)
        return kept is not None and kept.outline == self.fingerprint

    def request(self) -> Request:
        project, platform = self.ref.project, self.ref.platform
        outline = tagged("prd", self._outline)
        parts = {
            "platform": step_words(platform),
            "banned_terms": project.dictionary.banned_lines,
            "known_steps": known_steps_near(project, platform, outline),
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
        kept = Glossary(outline=self.fingerprint, words=_as_in_the_prd(reply, prd.text), owners=owners)
        path = _path(self.ref)
        try:
            open_run_folder(self.ref.project.root)
            replace_file(self.ref.project.confine(path), kept.model_dump_json().encode())
        except OSError as error:
            raise unwritable(path, error) from None


def _as_in_the_prd(reply: Words, text: str) -> Words:
    """Drop the steps that name a column or a control with a word that the PRD lacks.

    Its author has seen only the outline. A guess, such as a title for a record that has none, would be
    copied into every feature.
    """
    known = stems(f"{text} {_OF_ANY_TABLE}")

    def is_known(step: str) -> bool:
        controls = chain.from_iterable(_NAMED_CONTROL.findall(step))
        return stems(" ".join([step.partition("|")[2], *controls])) <= known

    return reply.model_copy(update={kind: list(filter(is_known, getattr(reply, kind))) for kind in KINDS})


def estimate_of_a_glossary(prd: Document) -> tuple[int, int]:
    """Estimate the tokens of a glossary's request and of its reply, with no need to build the outline."""
    outline = prd.text[: min(len(prd.text) // 2, LONGEST_OUTLINE)]
    return estimate_tokens(prompt("scenarios", "glossary") + outline), _TOKENS_OF_A_REPLY
