"""Converts a file to Markdown.

The format is detected by content before extension, because a `.doc` may be Word, MHTML or HTML.
"""

import codecs
import io
import re
from pathlib import Path
from zipfile import ZipFile

from uclens.agents.importer.passages import Converted
from uclens.base.i18n import _
from uclens.base.packages import COMPOUND_FILE, ZIP, Unreadable, refuse_unfit
from uclens.base.text import clean, with_lf
from uclens.documents.reader import MAX_BYTES, too_large
from uclens.workspace.files import no_such_file
from uclens.workspace.index import MARKDOWN
from uclens.workspace.report_files import naming_the_file, read_limited

MAX_ELEMENTS = 500_000
_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {level}'] => h6:fresh" for level in (7, 8, 9)),
    ]
)
_TRACKED = re.compile(rb"<w:(?:ins|del|moveTo)\s")
_COMMENT = re.compile(rb"<w:commentReference\s")
_EQUATION = re.compile(rb"<m:oMath[\s>]")
_DRAWING = re.compile(rb"<(?:c:chart|dgm:relIds|o:OLEObject|w:altChunk)\s")
_TEXT = re.compile(rb"<w:t(?:\s[^<>]*)?>([^<]*)")
_MARGIN = re.compile(r"word/(?:header|footer)\d*\.xml")
_BODY = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_MHTML = re.compile(rb"(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*){0,20}content-type:\s*multipart/related", re.I)
_HTML = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.I)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_INVISIBLE = re.compile("[\ufeff\u200b\u00ad]")


def convert_word(data: bytes) -> Converted:
    import mammoth

    from uclens.agents.importer.web_page import convert_page

    try:
        with ZipFile(io.BytesIO(data)) as package:
            refuse_unfit(package, MAX_ELEMENTS)
            warnings = _left_out(package)
        result = mammoth.convert_to_html(
            io.BytesIO(data),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=mammoth.images.img_element(lambda _image: {}),
        )
    except (Unreadable, RecursionError):
        raise
    except Exception as error:  # Damage shows as whatever zipfile, zlib, expat or mammoth happens to raise.
        raise Unreadable(_("damaged, or no Word file; open it in Word, and save it as .docx")) from error
    page = convert_page(result.value)
    return Converted(page.markdown, page.warnings + warnings)


def _left_out(package: ZipFile) -> list[str]:
    """Return warnings about what mammoth silently drops from a Word file, such as comments and equations."""
    body = b"".join(map(package.read, filter(_BODY.fullmatch, package.namelist())))
    margins = map(package.read, filter(_MARGIN.fullmatch, package.namelist()))
    worded_margins = [xml for xml in margins if b"".join(_TEXT.findall(xml)).strip(b"0123456789 /-")]
    found = {
        _("tracked changes, which were taken as accepted: {count}"): _TRACKED.findall(body),
        _("comments, which were left out: {count}"): _COMMENT.findall(body),
        _("equations, which were left out: {count}"): _EQUATION.findall(body),
        _("charts, diagrams and embedded files, which were left out: {count}"): _DRAWING.findall(body),
        _("page headers and footers, which were left out: {count}"): worded_margins,
    }
    return [message.format(count=len(items)) for message, items in found.items() if items]


def read_source(path: Path) -> Converted:
    """Read a Word file, a web page or Markdown as clean Markdown, or raise `InputError` with why not."""
    with naming_the_file(path):
        try:
            converted = _convert(read_limited(path), path.suffix.lower())
        except FileNotFoundError:
            raise no_such_file(path) from None
        except RecursionError:
            raise Unreadable(_("nested too deeply")) from None
        markdown = _INVISIBLE.sub("", _CONTROL.sub(" ", clean(with_lf(converted.markdown))))
        if len(markdown.encode(errors="replace")) > MAX_BYTES:
            raise Unreadable(too_large())
        if not markdown.strip():
            raise Unreadable(_("has no text"))
    return Converted(markdown, converted.warnings)


def _convert(data: bytes, suffix: str) -> Converted:
    # The converters take a while to import, and no other command needs them.
    from uclens.agents.importer.web_page import convert_mhtml, convert_page

    start = data[:8000].removeprefix(codecs.BOM_UTF8)
    if data.startswith((COMPOUND_FILE, b"{\\rtf")):
        raise Unreadable(_("an old Word file (.doc or .rtf); open it in Word, and save it as .docx"))
    if _MHTML.match(start):
        return convert_mhtml(data)
    if _HTML.match(start) or suffix in (".html", ".htm"):
        return convert_page(data)
    if suffix == ".docx" or (suffix == ".doc" and data.startswith(ZIP)):
        return convert_word(data)
    if suffix not in (*MARKDOWN, ".txt"):
        raise Unreadable(_("not Word (.docx), HTML or Markdown; save it as one of these"))
    try:
        return Converted(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Unreadable(_("not UTF-8; save it as UTF-8")) from None
