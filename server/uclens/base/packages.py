"""Guards for reading files such as Word documents and workbooks: refuses locked and oversized ones.

There are limits on a file's size, on its size when unzipped, and on the count and depth of its XML elements.
"""

from contextlib import suppress
from xml.parsers import expat
from zipfile import ZipFile

from uclens.base.i18n import _

MAX_DEPTH = 200
MEGABYTE = 1_000_000
MAX_FILE_MB = 100
"""The size limit for a file, and for all that a Word file or a workbook unpacks to."""
MAX_MARKUP_MB = 30
"""The size limit for XML, HTML and CSV, which take many times their size in memory."""

ZIP = b"PK"
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
"""The first bytes of the old Office formats, and of the new ones when they are locked."""
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class Unreadable(Exception):
    """The file cannot be used. The message says why, without the file's name."""


class XmlBudget:
    """Limits how many XML elements one file may have, in all its parts."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._elements = self._depth = 0

    def spend(self, data: bytes) -> None:
        """Count the elements of one XML part towards the file's total. Raise `Unreadable` past a limit.

        Malformed XML raises nothing here, and is left for the code that reads the file to report.
        """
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
            raise Unreadable(_("nested too deeply"))
        if self._elements > self._limit:
            raise Unreadable(too_many_elements(self._limit))

    def _end(self, _name: str) -> None:
        self._depth -= 1


def too_many_elements(limit: int) -> str:
    return _("has more than {limit:,} elements; split it").format(limit=limit)


def _refuse_declarations(_name: str, _system: str | None, _public: str | None, has_own: bool) -> None:
    """Refuse a DOCTYPE with declarations: entities and defaults can make a short text a huge one."""
    if has_own:
        raise Unreadable(_("its XML has a DOCTYPE that declares entities or defaults, which are not read"))


def refuse_locked(data: bytes) -> None:
    """Raise `Unreadable` if the data is an Office file that is locked with a password."""
    if data.startswith(COMPOUND_FILE) and _ENCRYPTED in data:
        raise Unreadable(_("locked with a password; save a copy without one"))


def too_large(limit: int) -> str:
    return _("larger than {limit} MB; split it").format(limit=limit)


def refuse_unfit(package: ZipFile, elements: int) -> None:
    """Raise `Unreadable` if a package is locked, unpacks to too much, or has XML that breaks a limit.

    The sizes that the package states are checked first. They can be trusted, as zipfile unpacks no more than
    those.
    """
    parts = package.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise Unreadable(_("locked with a password; save a copy without one"))
    markup = [part for part in parts if part.filename.endswith((".xml", ".rels"))]
    for counted, limit in ((parts, MAX_FILE_MB), (markup, MAX_MARKUP_MB)):
        if sum(part.file_size for part in counted) > limit * MEGABYTE:
            raise Unreadable(_("unpacks to more than {limit} MB; split it").format(limit=limit))
    budget = XmlBudget(elements)
    # A part's name need not end in .xml for it to be read as XML.
    for part in parts:
        if "/media/" not in part.filename:
            budget.spend(package.read(part))
