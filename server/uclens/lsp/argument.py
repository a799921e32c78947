"""The one object that an editor command takes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Argument(BaseModel):
    """Each command reads the fields that it knows."""

    model_config = ConfigDict(alias_generator=to_camel)

    uri: str
    uc_id: str | None = None
    uc_ids: list[str] | None = None
    platform: str | None = None
    offline: bool = False
    force: bool = False
    yes: bool = False
    restore: bool = False
    ask_first: bool = False
    ids: list[str] = []
    line: int | None = None
    finding: str = ""
    uris: list[str] = []
    """Further files, for `results` and `test`."""
    output: str = ""
    """The address of what `import` or `export` writes."""
    question: str = ""
    answer: str = ""
    sc_id: str = ""
    result: Literal["pass", "fail", "blocked"] | None = None
    note: str = ""

    @property
    def named(self) -> list[str]:
        return [self.uc_id] if self.uc_id else self.uc_ids or []
