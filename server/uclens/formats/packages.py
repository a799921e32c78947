"""The limits on a file that comes from an office program, packed and unpacked."""

from zipfile import ZipFile

from uclens.formats.bounded_xml import UnfitXml, XmlBudget
from uclens.i18n import _

MEGABYTE = 1_000_000
MAX_FILE_MB = 100
"""For a file, and for all that a Word file or a workbook unpacks to."""
MAX_MARKUP_MB = 30
"""For XML, HTML and CSV, which take many times their size in memory."""

ZIP = b"PK"
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
"""How the old Office formats start, and the new ones when they are locked."""
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class Unreadable(Exception):
    """The file cannot be used. The message says why, without the file's name."""


def refuse_locked(data: bytes) -> None:
    if data.startswith(COMPOUND_FILE) and _ENCRYPTED in data:
        raise Unreadable(_("locked with a password; save a copy without one"))


def too_large(limit: int) -> str:
    return _("larger than {limit} MB; split it").format(limit=limit)


def refuse_unfit(package: ZipFile, elements: int) -> None:
    """By the sizes that the package states, as zipfile unpacks no more than those, and then by its XML."""
    parts = package.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise Unreadable(_("locked with a password; save a copy without one"))
    markup = [part for part in parts if part.filename.endswith((".xml", ".rels"))]
    for counted, limit in ((parts, MAX_FILE_MB), (markup, MAX_MARKUP_MB)):
        if sum(part.file_size for part in counted) > limit * MEGABYTE:
            raise Unreadable(_("unpacks to more than {limit} MB; split it").format(limit=limit))
    budget = XmlBudget(elements)
    try:
        # A part's name need not end in .xml for it to be read as XML.
        for part in (part for part in parts if "/media/" not in part.filename):
            budget.spend(package.read(part))
    except UnfitXml as error:
        raise Unreadable(str(error)) from None
