"""A pass over XML that builds nothing, and refuses what would be too costly to build."""

from contextlib import suppress
from xml.parsers import expat

from uclens.i18n import _

MAX_DEPTH = 200


class UnfitXml(Exception):
    """The message says why, without the file's name."""


class XmlBudget:
    """How many elements one file may have, in all its parts."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._elements = self._depth = 0

    def spend(self, data: bytes) -> None:
        """Raises `UnfitXml`. What is malformed is left for its reader to name."""
        parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler = _refuse_declarations
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        self._depth = 0
        with suppress(expat.ExpatError, LookupError, ValueError):
            parser.Parse(data, True)

    def _start(self, _name: str, _attributes: object) -> None:
        self._elements += 1
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnfitXml(_("nested too deeply"))
        if self._elements > self._limit:
            raise UnfitXml(too_many_elements(self._limit))

    def _end(self, _name: str) -> None:
        self._depth -= 1


def too_many_elements(limit: int) -> str:
    return _("has more than {limit:,} elements; split it").format(limit=limit)


def _refuse_declarations(_name: str, _system: str | None, _public: str | None, has_own: bool) -> None:
    """Entities and default attributes can make a short text stand for a huge one."""
    if has_own:
        raise UnfitXml(_("its XML has a DOCTYPE that declares entities or defaults, which are not read"))
