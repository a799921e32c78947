"""Records which passages are use cases, criteria and rules, and asks a model for that."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from uclens.agents.importer.passages import Passage, plain, section_end
from uclens.agents.llm import UnreadableReply
from uclens.agents.llm.cost import Usage
from uclens.agents.llm.request import Closed, Request, prompt, read_json, tagged
from uclens.base.i18n import _
from uclens.documents.document import Document

_TOKENS_FOR_A_PASSAGE = 8
RequirementKind = Literal["AC", "BR"]


class FiledRequirement(NamedTuple):
    """Holds the kind of a requirement and the indexes of its passages.

    If several use cases have equal values of this class, they share that one requirement.
    """

    kind: RequirementKind
    passages: tuple[int, ...]


@dataclass
class FiledUseCase:
    """Holds the indexes of a use case's passages: its opening, its details and its requirements."""

    opening: int
    name: str = ""
    """Some words of the opening passage, if they name the use case better than the whole."""
    details: list[int] = field(default_factory=list)
    requirements: list[FiledRequirement] = field(default_factory=list)

    def claims(self) -> list[int]:
        """List the numbers of all its passages: the opening, the details, and those of its requirements."""
        numbers = [self.opening, *self.details]
        for item in self.requirements:
            numbers += item.passages
        return numbers


def claimed(filed: list[FiledUseCase]) -> set[int]:
    """Return the numbers of the passages that any use case claims."""
    return set().union(*(use_case.claims() for use_case in filed))


def file_as_read(document: Document, passages: list[Passage]) -> list[FiledUseCase]:
    """Return the use cases that the parser found in a document of a known shape, as passage indexes."""

    def between(first: int, last: int) -> tuple[int, ...]:
        return tuple(at for at, passage in enumerate(passages) if first <= passage.line <= last)

    filed = []
    for use_case in document.use_cases:
        scope, own = document.scope(use_case), between(use_case.first, use_case.last)
        requirements = [FiledRequirement("AC", between(item.first, item.last)) for item in scope.criteria]
        requirements += [FiledRequirement("BR", between(item.first, item.last)) for item in scope.rules]
        if own:
            filed.append(FiledUseCase(own[0], "", list(own[1:]), requirements))
    return filed


def settled(filed: list[FiledUseCase], passages: list[Passage]) -> list[FiledUseCase]:
    """Return a copy of `filed` in which no passage is assigned twice.

    Requirements get their passages before details do, and otherwise the first claim wins. An unclaimed
    passage under a use case's heading becomes a detail of that use case.
    """
    headings = {use_case.opening for use_case in filed if passages[use_case.opening].kind == "heading"}
    taken = set(headings)
    granted: dict[frozenset[int], FiledRequirement] = {}
    result = [FiledUseCase(use_case.opening, use_case.name) for use_case in filed]
    for use_case, claims in zip(result, filed, strict=True):
        for kind, numbers in claims.requirements:
            key = frozenset(numbers)
            if free := sorted(key - taken):
                granted[key] = FiledRequirement(kind, tuple(free))
                taken.update(free)
            if key in granted and granted[key] not in use_case.requirements:
                use_case.requirements.append(granted[key])

    def grant(use_case: FiledUseCase, numbers: set[int]) -> None:
        use_case.details = sorted([*use_case.details, *(numbers - taken)])
        taken.update(numbers)

    for use_case, claims in zip(result, filed, strict=True):
        grant(use_case, {claims.opening, *claims.details})
    # From the end, so that the innermost heading has a passage. The title heads more than one use case.
    for use_case in sorted(result, key=lambda use_case: -use_case.opening):
        if use_case.opening in headings and use_case.opening > 0:
            grant(use_case, set(range(use_case.opening, section_end(passages, use_case.opening))))
    return result


class NewUseCase(Closed):
    """One use case, by the numbers of its passages."""

    opening: int
    name: str
    details: list[int]
    criteria: list[list[int]]
    rules: list[list[int]]


class Reply(Closed):
    """The use cases of one document."""

    use_cases: list[NewUseCase]


def import_request(passages: list[Passage], fault: str = "") -> Request:
    """Build the request that asks a model to sort numbered passages into use cases, criteria and rules.

    `fault` is why the last reply could not be used.
    """
    document = "\n".join(f"[{number}] {_shown(passage)}" for number, passage in enumerate(passages))
    task = "Sort these passages." + (f"\nYour last reply was of no use: {fault}" if fault else "")
    message = {"role": "user", "content": (tagged("document", document) + tagged("task", task)).strip()}
    return Request(prompt("importer", "import"), "", [message], 32_000, Reply.model_json_schema())


def _shown(passage: Passage) -> str:
    if passage.kind == "heading":
        return f"{'#' * passage.level} {passage.text}"
    if passage.kind == "item":
        return f"{'  ' * (passage.level - 1)}{passage.marker} {passage.text}"
    if passage.kind == "row":
        columns = zip(passage.header, passage.cells, strict=False)
        return "| " + " | ".join(f"{plain(name)}: {cell}" for name, cell in columns if cell)
    return " ".join(passage.text.split())


def estimate(passages: list[Passage], model: str) -> Usage:
    output = _TOKENS_FOR_A_PASSAGE * len(passages)
    return Usage(model, fresh=import_request(passages).tokens, output=output)


def read_reply(text: str, passages: list[Passage]) -> list[FiledUseCase]:
    """Parse a model's reply into use cases with the indexes of their passages.

    Raises `UnreadableReply` if the reply does not fit the schema, or names a passage that does not exist.
    """
    filed = []
    for new in read_json(text, Reply).use_cases:
        requirements = [FiledRequirement("AC", tuple(numbers)) for numbers in new.criteria]
        requirements += [FiledRequirement("BR", tuple(numbers)) for numbers in new.rules]
        use_case = FiledUseCase(new.opening, new.name, new.details, requirements)
        for number in use_case.claims():
            if not 0 <= number < len(passages):
                raise UnreadableReply(_("there is no passage {number}").format(number=number))
        filed.append(use_case)
    return filed
