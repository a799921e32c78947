"""The parts of the Messages API that a cloud or a gateway may lack, and how a request does without them."""

import re
from dataclasses import dataclass

from uclens.llm.request import Json, Request

_OF_SCHEMAS = re.compile(r"output_config|output_format|structured.?output|\.strict\b", re.I)


@dataclass
class Dialect:
    """What one service takes, as far as a run has learnt."""

    model_id: str
    takes_schemas: bool = True
    caches_by_itself: bool = True

    def params(self, request: Request) -> Json:
        params = (request if self.takes_schemas else request.without_schemas()).params(self.model_id)
        if not self.caches_by_itself and (mark := params.pop("cache_control", None)):
            *earlier, last = params["messages"]
            content = last["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            marked = [*blocks[:-1], {**blocks[-1], "cache_control": mark}]
            params["messages"] = [*earlier, {**last, "content": marked}]
        return params

    def learn(self, refusal: str) -> None:
        if _OF_SCHEMAS.search(refusal):
            self.takes_schemas = False
        if "cache_control" in refusal:
            self.caches_by_itself = False
