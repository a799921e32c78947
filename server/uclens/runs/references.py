"""What a use case refers to outside its own section."""

import re

from uclens.features.goal_reader import design_items
from uclens.formats.design_spec import DesignSpec
from uclens.formats.dictionary import Dictionary
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.documents.shared_text import shared_text
from uclens.formats.labels import Part, labelled
from uclens.runs.payload import DesignCoverage, DesignEntry, Item, References, SharedReferences, UseCaseName

SHARED_WIREFRAME_LIMIT = 4000


def shared_references(prd: Document, dictionary: Dictionary, platform: str | None) -> SharedReferences:
    wireframe = _part(prd, "wireframe") if platform != "system" else ""
    return SharedReferences(
        summary=_summary(prd),
        user_story=_part(prd, "story"),
        scope=_part(prd, "scope"),
        dependencies=_part(prd, "dependencies"),
        conventions=_part(prd, "conventions"),
        wireframe=wireframe if len(wireframe) <= SHARED_WIREFRAME_LIMIT else "",
        chapters=shared_text(prd).chapters(""),
        use_cases=[UseCaseName(uc_id=use_case.id, uc_name=use_case.name) for use_case in prd.use_cases],
        replacements=dictionary.banned,
    )


def references(
    prd: Document, use_case: UseCase, shared: SharedReferences, dictionary: Dictionary, platform: str | None
) -> References:
    scope = prd.scope(use_case)
    found = References(
        criteria=_items(scope.criteria),
        rules=_items([rule for rule in scope.rules if prd.use_case_at(rule.first) != use_case]),
        assumptions=_items(scope.assumptions),
        background_rules=_items(scope.background),
        chapters=shared_text(prd).chapters(use_case.number),
        screens="" if shared.wireframe or platform == "system" else _screens(prd, use_case),
        shared=shared,
    )
    own = found.criteria + found.rules + found.assumptions + found.background_rules
    material = [prd.source(use_case.first, use_case.last), found.screens, *(item.text for item in own)]
    material += [text for _name, text in shared if isinstance(text, str)]
    material.append(found.chapters)
    found.dictionary = dictionary.entries_used("\n".join(material))
    return found


def design_coverage(prd: Document, use_case: UseCase, design: DesignSpec | None) -> dict[str, object]:
    if design is None:
        return {}
    items = [
        DesignEntry(id=i.id, text=i.text, required=required)
        for i, required in design_items(prd, use_case, design)
    ]
    return DesignCoverage(
        version=design.version,
        screen_states=[item for item in items if item.id.startswith("S")],
        ui_criteria=[item for item in items if not item.id.startswith("S")],
    ).model_dump()


def screen_defaults(prd: Document, use_case: UseCase, design: DesignSpec | None) -> list[str]:
    """Of the screens that have a state which this use case must cover."""
    own = {item.id.partition(":")[0] for item, required in design_items(prd, use_case, design) if required}
    return [item.text for item in design.defaults if item.id.partition(":")[0] in own] if design else []


def _items(requirements: list[Requirement]) -> list[Item]:
    return [Item(id=item.full_id, text=item.text) for item in requirements]


def _is_mere_heading(prd: Document, number: int) -> bool:
    """`Out of scope` is more: without it, the list under it says the opposite."""
    headings = (line.text for _number, line in prd.read_between(number, number) if line.kind == "heading")
    return any(not re.search(r"\b(?:in|out|trong|ngoài)\b", text, re.I) for text in headings)


def _part(prd: Document, part: Part) -> str:
    texts = (
        prd.source(first + _is_mere_heading(prd, first), last).strip() for first, last in prd.places(part)
    )
    return "\n\n".join(filter(None, texts))


def _summary(prd: Document) -> str:
    """The prose under a summary's heading, or else under the title, down to the next heading."""
    for places in (prd.places("summary"), [(prd.outline.title_line, prd.line_count)]):
        said = []
        for first, last in places:
            for number, line in prd.read_between(first, last):
                if line.kind == "heading" and (number > first or prd.use_case_at(number)):
                    break
                named = labelled(line)
                if (
                    line.kind in ("paragraph", "item")
                    and not line.quoted
                    and (not named or named[0] == "summary")
                ):
                    said.append((" " if line.continues else "\n") + line.text)
        if said:
            return "".join(said).strip()
    return ""


def _screens(prd: Document, use_case: UseCase) -> str:
    """The screens that cite this use case's ids, or else the one whose words are closest to its name."""
    scope = prd.scope(use_case)
    own = {*scope.criteria, *scope.rules}
    if citing := [
        screen.text for screen in prd.screens if use_case.number in screen.use_cases or own & screen.cites
    ]:
        return "\n\n".join(citing)

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{3,}", text.partition("\n")[0].lower())) - {"the", "and", "for", "screen"}

    name = words(use_case.name)
    closest = max(
        (screen.text for screen in prd.screens), key=lambda text: len(name & words(text)), default=""
    )
    return closest if name & words(closest) else ""
