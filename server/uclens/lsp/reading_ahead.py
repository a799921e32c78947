"""Reads a large PRD's features one by one, so that no request waits for all of them."""

from collections.abc import Callable
from contextlib import suppress

from uclens.errors import InputError
from uclens.formats.gherkin.reader import read_feature
from uclens.project.feature_ref import FeatureRef
from uclens.runs.turns import let_requests_in

_READ_AT_ONCE = 16


def has_many_unread(refs: list[FeatureRef]) -> bool:
    return sum(map(_is_unread, refs)) > _READ_AT_ONCE


async def read_ahead(refs: list[FeatureRef], then: Callable[[], None]) -> None:
    for ref in filter(_is_unread, refs):
        await let_requests_in()
        with suppress(InputError):
            ref.verdicts()
    then()


def _is_unread(ref: FeatureRef) -> bool:
    return not ref.project.files.has_parsed(ref.feature_path, read_feature)
