"""A Word file as Markdown, by way of HTML: mammoth's own Markdown has no tables."""

import io
import re
from zipfile import ZipFile

import mammoth

from uclens.formats.packages import Unreadable, refuse_unfit
from uclens.i18n import _
from uclens.importing.passages import Converted
from uclens.importing.web_page import convert_page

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


def convert_word(data: bytes) -> Converted:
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
    """mammoth passes over these without a word."""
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
