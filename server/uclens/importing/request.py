"""Asks a model which passages are what, and reads its reply. Pure."""

from uclens.i18n import _
from uclens.importing.filing import FiledRequirement, FiledUseCase
from uclens.importing.passages import Passage, plain
from uclens.llm.asking import Closed, UnreadableReply, read_json
from uclens.llm.cost import Usage
from uclens.llm.request import Request, prompt
from uclens.llm.tags import tagged

_TOKENS_FOR_A_PASSAGE = 8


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
    """`fault` is why the last reply could not be used."""
    document = "\n".join(f"[{number}] {_shown(passage)}" for number, passage in enumerate(passages))
    task = "Sort these passages." + (f"\nYour last reply was of no use: {fault}" if fault else "")
    message = {"role": "user", "content": (tagged("document", document) + tagged("task", task)).strip()}
    return Request(prompt("importing", "import"), "", [message], 32_000, Reply.model_json_schema())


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
    """Raises `UnreadableReply`."""
    filed = []
    for new in read_json(text, Reply).use_cases:
        requirements = [FiledRequirement("AC", tuple(numbers)) for numbers in new.criteria]
        requirements += [FiledRequirement("BR", tuple(numbers)) for numbers in new.rules]
        for number in (new.opening, *new.details, *(at for item in requirements for at in item.passages)):
            if not 0 <= number < len(passages):
                raise UnreadableReply(_("there is no passage {number}").format(number=number))
        filed.append(FiledUseCase(new.opening, new.name, new.details, requirements))
    return filed
